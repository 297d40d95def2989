{#-
    A topic earns a role by being read at that point of people's journeys more than it is read in
    general, on the same channel. Each person counts once at each point.
-#}
{%- set least_lift = 1.25 -%}
{%- set least_z = 3 -%}

with pages as (
    select * from {{ ref('int_journey_points') }}
),

tag_set_topics as (
    select * from {{ ref('int_tag_set_topics') }}
),

parameters as (
    select * from {{ ref('stg_lake__parameters') }}
),

points as (
    select
        is_on_site,
        role,
        sum(people) as people,
        sum(sum(people)) over (partition by is_on_site) as channel_people
    from pages
    group by is_on_site, role
),

topic_points as (
    select
        tag_set_topics.scheme,
        tag_set_topics.topic_id,
        pages.is_on_site,
        pages.role,
        sum(pages.people) as people
    from pages
    inner join tag_set_topics on pages.tag_set_id = tag_set_topics.tag_set_id
    group by tag_set_topics.scheme, tag_set_topics.topic_id, pages.is_on_site, pages.role
),

compared as (
    select
        topic_points.scheme,
        topic_points.topic_id,
        points.role,
        sum(case when topic_points.role = points.role then topic_points.people else 0 end)
            as people,
        sum(topic_points.people * points.people / points.channel_people) as expected
    from topic_points
    inner join points on topic_points.is_on_site = points.is_on_site
    where points.role is not null
    group by topic_points.scheme, topic_points.topic_id, points.role
),

-- Square roots make a count's noise the same at every size.
judged as (
    select
        compared.*,
        round(2 * (sqrt(compared.people) - sqrt(compared.expected)), 6) as z
    from compared
    cross join parameters
    where
        compared.people >= greatest(parameters.min_cell_size, {{ least_lift }} * compared.expected)
),

ranked as (
    select
        scheme,
        topic_id,
        role,
        people / expected as lift,
        row_number() over (
            partition by scheme, topic_id
            order by round(people / expected - 2 * sqrt(people) / expected, 6) desc, role asc
        ) as strength
    from judged
    where z >= {{ least_z }}
)

select
    scheme,
    topic_id,
    role,
    lift
from ranked
where strength = 1
