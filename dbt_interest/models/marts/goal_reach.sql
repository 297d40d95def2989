with credits as (
    select
        *,
        case when url is not null then link_id end as page_link_id
    from {{ ref('int_goal_credits') }}
    where topic_id is not null or url is not null
),

topics as (
    select * from {{ ref('stg_lake__topics') }}
),

links as (
    select * from {{ ref('stg_lake__links') }}
),

days as (
    select
        goal,
        topic_number,
        page_link_id,
        read_on as day,
        lag(read_on) over (
            partition by recipient_number, topic_number, page_link_id, goal order by read_on
        ) as previous_day
    from credits
),

reach as (
    select
        goal,
        topic_number,
        page_link_id,
        day,
        previous_day,
        count(*) as converters
    from days
    where previous_day is distinct from day
    group by goal, topic_number, page_link_id, day, previous_day
)

select
    reach.goal,
    topics.scheme,
    topics.topic_id,
    links.url,
    reach.day,
    reach.previous_day,
    reach.converters
from reach
left join topics on reach.topic_number = topics.topic_number
left join links on reach.page_link_id = links.link_id
