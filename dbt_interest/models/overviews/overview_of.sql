{{ config(parameters='days, reach, credits, goal_readers, first_day, last_day, goal') }}

-- Both ends are included. With no range it covers all days. The trend compares the range with as
-- many days just before it, and is null unless both lie within the data: days yet to come would
-- show as a fall.
with bounds as (
    select
        coalesce(cast(first_day as date), oldest) as since,
        coalesce(cast(last_day as date), newest) as until,
        since - cast(until - since + 1 as int) as period_before,
        period_before >= oldest and until <= newest as has_trend
    from (select min(day) as oldest, max(day) as newest from {{ beside(ref('page_days')) }})
),

everything as (
    select sum(engagements) as engagements
    from {{ beside(ref('page_days')) }}, bounds
    where day between since and until
),

totals as (
    select
        subject,
        sum(columns(* exclude (subject, day, since, until, period_before, has_trend))) filter (day >= since),
        sum(engagements) filter (day < since and has_trend) as engagements_before
    from query_table(days), bounds
    where day between period_before and until
    group by subject
),

people as (
    select
        subject,
        sum(people) filter (previous_day is null or previous_day < since) as reach,
        sum(converters) filter (previous_day is null or previous_day < since) as converters,
        sum(people) filter (previous_day is not null) as return_visits,
        sum(people) as visits
    from query_table(reach), bounds
    where day between since and until
    group by subject
),

-- A goal can be reached after all reading, so an open end stays open.
credited as (
    select subject, sum(linear_touch) as credit, sum(linear_touch_value) as credited_value
    from query_table(credits) as own
    where own.goal = goal
        and day between coalesce(cast(first_day as date), day) and coalesce(cast(last_day as date), day)
    group by subject
),

converted as (
    select subject, sum(converters) as converters
    from query_table(goal_readers) as own, bounds
    where own.goal = goal
        and day between since and until and (previous_day is null or previous_day < since)
    group by subject
)

select
    subject,
    cast(coalesce(people.reach, 0) as bigint) as reach,
    cast(coalesce(totals.engagements, 0) as bigint) as engagements,
    coalesce(totals.engagements, 0) / nullif(everything.engagements, 0) as share_of_attention,
    coalesce(totals.engagements, 0) / nullif(engagements_before, 0) - 1 as trend,
    cast(coalesce(links_sent, 0) as bigint) as links_sent,
    links_clicked / nullif(links_sent, 0) as clicks_per_link_sent,
    pages_alongside / nullif(totals.engagements, 0) as reading_depth,
    coalesce(return_visits, 0) / nullif(visits, 0) as return_rate,
    cast(coalesce(if(goal is null, people.converters, converted.converters), 0) as bigint) as converters,
    coalesce(if(goal is null, people.converters, converted.converters), 0) / nullif(people.reach, 0) as conversion_rate,
    coalesce(if(goal is null, conversions, credit), 0) as conversions,
    coalesce(if(goal is null, conversion_value, credited_value), 0) as conversion_value
from totals
full join credited using (subject)
left join people using (subject)
left join converted using (subject)
cross join everything
