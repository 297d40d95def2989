with days as (
    select (scheme, topic_id) as subject, * exclude (scheme, topic_id)
    from {{ beside(ref('topic_days')) }}
),

reach as (
    select (scheme, topic_id) as subject, * exclude (scheme, topic_id)
    from {{ beside(ref('topic_reach')) }}
),

credits as (
    select (scheme, topic_id) as subject, * from {{ beside(ref('goal_days')) }} where topic_id is not null
),

goal_readers as (
    select (scheme, topic_id) as subject, * from {{ beside(ref('goal_reach')) }} where topic_id is not null
)

select scheme, topic_id, name, parent_id, depth, overview.* exclude (subject)
from {{ beside(ref('overview_of')) }}(days, reach, credits, goal_readers, first_day, last_day, goal) as overview
inner join {{ beside(ref('topics')) }} on overview.subject = (topics.scheme, topics.topic_id)
