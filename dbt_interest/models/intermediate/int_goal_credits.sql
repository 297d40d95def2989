{{ config(materialized='view') }}

with goals as (
    select * from {{ ref('int_goals') }}
),

touches as (
    select * from {{ ref('int_touches') }}
),

tag_set_topics as (
    select * from {{ ref('int_tag_set_topics') }}
),

topics as (
    select * from {{ ref('stg_lake__topics') }}
),

links as (
    select * from {{ ref('stg_lake__links') }}
),

schemes as (
    select distinct scheme from topics
),

-- A conversion with no earlier touch takes all its own credit, on no page.
credits as (
    select
        goals.recipient_number,
        goals.goal_number,
        goals.goal,
        goals.value,
        cast(goals.reached_at as date) as reached_on,
        touches.day as read_on,
        touches.link_id,
        touches.tag_set_id,
        coalesce(touches.first_touch, 1) as first_touch,
        coalesce(touches.last_touch, 1) as last_touch,
        coalesce(touches.linear_touch, 1) as linear_touch
    from goals
    left join touches
        on
            goals.recipient_number = touches.recipient_number
            and goals.goal_number = touches.goal_number
)

-- A page's topics divide its credit. Where it has none in a scheme, the topic is null.
select
    credits.*,
    schemes.scheme,
    tag_set_topics.topic_id,
    tag_set_topics.topic_number,
    cast(null as string) as url,
    coalesce(tag_set_topics.share, 1) as share
from credits
cross join schemes
left join tag_set_topics
    on credits.tag_set_id = tag_set_topics.tag_set_id and schemes.scheme = tag_set_topics.scheme

union all

select
    credits.*,  -- noqa: AM04
    cast(null as string) as scheme,
    cast(null as string) as topic_id,
    cast(null as int) as topic_number,
    links.url,
    1e0 as share
from credits
inner join links on credits.link_id = links.link_id
