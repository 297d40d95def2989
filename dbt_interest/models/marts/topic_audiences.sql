with members as (
    select * from {{ ref('int_segment_members') }}
),

segments as (
    select * from {{ ref('stg_lake__segments') }}
),

scores as (
    select * from {{ ref('int_recipient_offers') }}
),

topics as (
    select * from {{ ref('stg_lake__topics') }}
),

parameters as (
    select * from {{ ref('stg_lake__parameters') }}
),

cells as (
    select
        scores.topic_number,
        members.segment_number,
        count(*) as people
    from scores
    inner join members on scores.recipient_number = members.recipient_number
    group by scores.topic_number, members.segment_number
),

segment_sizes as (
    select
        segment_number,
        count(*) as people
    from members
    group by segment_number
),

topic_sizes as (
    select
        topic_number,
        count(*) as people
    from scores
    group by topic_number
)

select
    topics.scheme,
    topics.topic_id,
    segments.segment_id,
    segments.name as segment,
    cells.people,
    1e0 * cells.people / segment_sizes.people as share_of_segment,
    1e0 * cells.people / topic_sizes.people as share_of_topic
from cells
inner join topics on cells.topic_number = topics.topic_number
inner join topic_sizes on cells.topic_number = topic_sizes.topic_number
inner join segments on cells.segment_number = segments.segment_number
inner join segment_sizes on cells.segment_number = segment_sizes.segment_number
cross join parameters
where cells.people >= parameters.min_cell_size
