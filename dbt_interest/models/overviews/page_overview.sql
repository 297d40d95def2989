with days as (
    select * rename (url as subject) from {{ beside(ref('page_days')) }}
),

reach as (
    select * rename (url as subject) from {{ beside(ref('page_reach')) }}
),

credits as (
    select * rename (url as subject) from {{ beside(ref('goal_days')) }} where url is not null
),

goal_readers as (
    select * rename (url as subject) from {{ beside(ref('goal_reach')) }} where url is not null
)

select url, title, overview.* exclude (subject)
from {{ beside(ref('overview_of')) }}(days, reach, credits, goal_readers, first_day, last_day, goal) as overview
inner join {{ beside(ref('links')) }} on overview.subject = links.url
