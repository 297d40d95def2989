{%- set least_ratio = 1.5 -%}
{%- set least_z = 3 -%}

with reading as (
    select * from {{ ref('int_page_days') }}
),

campaign_pages as (
    select * from {{ ref('int_campaign_pages') }}
),

goal_pages as (
    select * from {{ ref('int_goal_pages') }}
),

send_days as (
    select * from {{ ref('int_send_days') }}
),

tag_set_topics as (
    select * from {{ ref('int_tag_set_topics') }}
),

topics as (
    select * from {{ ref('stg_lake__topics') }}
),

doubts as (
    select * from {{ ref('int_gap_doubts') }}
),

audiences as (
    select
        campaign_number,
        sum(people) as people
    from send_days
    where emailed_on is not null
    group by campaign_number
),

-- A goal's form counts as neither demand for content nor supply of it.
supply as (
    select distinct
        campaign_pages.campaign_number,
        campaign_pages.link_id,
        tag_set_topics.topic_number
    from campaign_pages
    inner join tag_set_topics on campaign_pages.tag_set_id = tag_set_topics.tag_set_id
    left join goal_pages on campaign_pages.link_id = goal_pages.link_id
    where goal_pages.link_id is null
),

demand as (
    select
        reading.link_id,
        reading.tag_set_id,
        sum(reading.engagements) as engagements
    from reading
    left join goal_pages on reading.link_id = goal_pages.link_id
    where goal_pages.link_id is null
    group by reading.link_id, reading.tag_set_id
),

counts as (
    select
        tag_set_topics.topic_number,
        demand.link_id,
        demand.engagements,
        0 as links_sent
    from demand
    inner join tag_set_topics on demand.tag_set_id = tag_set_topics.tag_set_id
    union all
    select
        supply.topic_number,
        supply.link_id,
        0 as engagements,
        audiences.people as links_sent
    from supply
    inner join audiences on supply.campaign_number = audiences.campaign_number
),

by_page as (
    select
        topics.scheme,
        topics.topic_id,
        topics.depth,
        topics.topic_number,
        cast(sum(counts.engagements) as bigint) as engagements,
        cast(sum(counts.links_sent) as bigint) as links_sent
    from counts
    inner join topics on counts.topic_number = topics.topic_number
    group by topics.scheme, topics.topic_id, topics.depth, topics.topic_number, counts.link_id
),

-- With nothing sent or nothing read, there is nothing to compare.
totals as (
    select
        scheme,
        cast(sum(engagements) as double) as engagements,
        cast(sum(links_sent) as double) as links_sent
    from by_page
    where depth = 1
    group by scheme
    having sum(engagements) > 0 and sum(links_sent) > 0
),

expected as (
    select
        by_page.*,
        by_page.engagements / totals.engagements as demand_share,
        by_page.links_sent / totals.links_sent as supply_share,
        by_page.links_sent / totals.links_sent * totals.engagements as expected_engagements
    from by_page
    inner join totals on by_page.scheme = totals.scheme
),

-- One hit is not a theme, so a topic of several pages must be a gap without its best page's excess.
shares as (
    select
        scheme,
        topic_id,
        depth,
        topic_number,
        cast(sum(engagements) as bigint) as engagements,
        cast(sum(links_sent) as bigint) as links_sent,
        sum(demand_share) as demand_share,
        sum(supply_share) as supply_share,
        sum(expected_engagements) as expected_engagements,
        case when count(*) > 2 then greatest(max(engagements - expected_engagements), 0) else 0 end
            as best_excess
    from expected
    group by scheme, topic_id, depth, topic_number
)

select
    shares.scheme,
    shares.topic_id,
    shares.depth,
    shares.engagements,
    shares.links_sent,
    shares.demand_share,
    shares.supply_share,
    shares.demand_share - shares.supply_share as gap,
    coalesce(
        shares.engagements - shares.best_excess > greatest(
            {{ least_ratio }} * shares.expected_engagements,
            shares.expected_engagements
            + {{ least_z }}
            * sqrt(doubts.dispersion * (shares.expected_engagements + doubts.dispersion))
        )
        and not doubts.is_passed_over,
        false
    ) as is_gap,
    doubts.dispersion
from shares
left join doubts on shares.topic_number = doubts.topic_number
