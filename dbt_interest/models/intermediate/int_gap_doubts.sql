{{ config(tags=['by_topic', 'incremental']) }}

with engagements as (
    select * from {{ ref('int_content_engagements') }}
),

tag_set_topics as (
    select * from {{ ref('int_tag_set_topics') }}
    where {{ is_stale_topic() }}
),

campaign_pages as (
    select * from {{ ref('int_campaign_pages') }}
),

tagged_sets as (
    select * from {{ ref('stg_lake__tag_periods') }}
    where has_topic
),

goal_pages as (
    select * from {{ ref('int_goal_pages') }}
),

profiles as (
    select * from {{ ref('int_recipient_offers') }}
    where {{ is_stale_topic() }}
),

-- A profile has counted the person's reading, unless it leaves some out or takes in a goal's page.
recounted as (
    select distinct recipient_number
    from {{ ref('int_all_engagements') }}
    where
        is_withheld
        or link_id in (select goal_pages.link_id from goal_pages)
        or tag_set_id in (
            select tag_set_topics.tag_set_id from tag_set_topics
            where tag_set_topics.is_withheld
        )
),

by_person as (
    select
        profiles.topic_number,
        profiles.engagements
    from profiles
    left join recounted on profiles.recipient_number = recounted.recipient_number
    where recounted.recipient_number is null

    union all

    select
        tag_set_topics.topic_number,
        count(*) as engagements
    from engagements
    inner join recounted on engagements.recipient_number = recounted.recipient_number
    inner join tag_set_topics on engagements.tag_set_id = tag_set_topics.tag_set_id
    group by tag_set_topics.topic_number, engagements.recipient_number
),

-- 1 if everyone read it once; 20 if its reading came in runs of twenty.
runs as (
    select
        topic_number,
        1e0 * sum(engagements * engagements) / sum(engagements) as dispersion
    from by_person
    group by topic_number
),

clicked as (
    select
        campaign_number,
        link_id,
        tag_set_id,
        count(*) as clicks
    from engagements
    where session_hash is null
    group by campaign_number, link_id, tag_set_id
),

-- A link is compared with the others in its own email, which went to the same people.
emailed as (
    select
        campaign_pages.tag_set_id,
        coalesce(clicked.clicks, 0) as clicks,
        avg(coalesce(clicked.clicks, 0)) over (partition by campaign_pages.campaign_number)
            as usual_clicks
    from campaign_pages
    left join clicked
        on
            campaign_pages.campaign_number = clicked.campaign_number
            and campaign_pages.link_id = clicked.link_id
            and campaign_pages.tag_set_id = clicked.tag_set_id
    left join goal_pages on campaign_pages.link_id = goal_pages.link_id
    where
        goal_pages.link_id is null
        and campaign_pages.tag_set_id in (select tagged_sets.tag_set_id from tagged_sets)
),

appeal as (
    select
        tag_set_topics.topic_number,
        sum(emailed.clicks) as clicks,
        sum(emailed.usual_clicks) as usual_clicks
    from emailed
    inner join tag_set_topics on emailed.tag_set_id = tag_set_topics.tag_set_id
    group by tag_set_topics.topic_number
)

select
    runs.topic_number,
    runs.dispersion,
    coalesce(appeal.clicks < 8e-1 * appeal.usual_clicks - 2 * sqrt(appeal.usual_clicks), false)
        as is_passed_over
from runs
left join appeal on runs.topic_number = appeal.topic_number
