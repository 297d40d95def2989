with outcomes as (
    select * from {{ ref('int_engagement_outcomes') }}
)

select
    link_id,
    tag_set_id,
    day,
    count(*) as engagements,
    cast(sum(clicks) as bigint) as clicks,
    cast(sum(page_views) as bigint) as page_views,
    cast(sum(pages_alongside) as bigint) as pages_alongside,
    0 as links_clicked,
    sum(conversions) as conversions,
    sum(conversion_value) as conversion_value
from outcomes
group by link_id, tag_set_id, day

union all

-- A click is set against its send on the day of the send, so no range has more clicked than sent.
select
    link_id,
    tag_set_id,
    emailed_on as day,
    0 as engagements,
    0 as clicks,
    0 as page_views,
    0 as pages_alongside,
    count(*) as links_clicked,
    0e0 as conversions,
    0e0 as conversion_value
from outcomes
where emailed_on is not null
group by link_id, tag_set_id, emailed_on
