with engagements as (
    select * from {{ ref('int_content_engagements') }}
),

touches as (
    select * from {{ ref('int_touches') }}
    where goal_number = 1
),

first_goals as (
    select * from {{ ref('int_goals') }}
    where goal_number = 1
),

tagged_sets as (
    select * from {{ ref('stg_lake__tag_periods') }}
    where has_topic
),

-- A first click on an email is no arrival: the person was on the list already.
placed as (
    select
        engagements.recipient_number,
        engagements.tag_set_id,
        engagements.session_hash is not null as is_on_site,
        case
            when touches.last_touch > 0 then 'closes'
            when engagements.engagement_number = 1 and engagements.session_hash is not null
                then 'attracts'
            when touches.last_touch = 0 then 'persuades'
            when engagements.first_engaged_at > first_goals.reached_at then 'retains'
        end as role
    from engagements
    left join touches
        on
            engagements.recipient_number = touches.recipient_number
            and engagements.engagement_number = touches.engagement_number
    left join first_goals on engagements.recipient_number = first_goals.recipient_number
    where engagements.tag_set_id in (select tagged_sets.tag_set_id from tagged_sets)
),

weighted as (
    select
        tag_set_id,
        is_on_site,
        role,
        1e0 / count(*) over (partition by recipient_number, role) as people
    from placed
)

select
    tag_set_id,
    is_on_site,
    role,
    sum(people) as people
from weighted
group by tag_set_id, is_on_site, role
