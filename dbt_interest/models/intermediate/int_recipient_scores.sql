{{ config(materialized='view', tags=['by_topic']) }}

with engagements as (
    select * from {{ ref('int_decayed_takes') }}
),

tag_set_topics as (
    select * from {{ ref('int_profile_topics') }}
    where {{ is_stale_topic() }}
),

parameters as (
    select * from {{ ref('stg_lake__parameters') }}
),

decayed as (
    select
        engagements.*,
        {{ decay('engagements.age_days', 'parameters.half_life_days') }} as decay
    from engagements
    cross join parameters
)

select
    decayed.recipient_number,
    tag_set_topics.topic_number,
    cast(count(*) as int) as engagements,
    sum(tag_set_topics.weight * decayed.decay) as score,
    sum(decayed.decayed_takes) as decayed_takes,
    max(decayed.engaged_at) as last_engaged_at
from decayed
inner join tag_set_topics on decayed.tag_set_id = tag_set_topics.tag_set_id
group by decayed.recipient_number, tag_set_topics.topic_number
