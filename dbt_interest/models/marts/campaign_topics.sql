with campaign_topics as (
    select * from {{ ref('int_campaign_topics') }}
),

campaign_pages as (
    select * from {{ ref('int_campaign_pages') }}
),

send_days as (
    select * from {{ ref('int_send_days') }}
),

campaigns as (
    select * from {{ ref('stg_lake__campaigns') }}
),

topics as (
    select * from {{ ref('stg_lake__topics') }}
),

engagements as (
    select * from {{ ref('int_all_engagements') }}
),

tag_set_topics as (
    select * from {{ ref('int_tag_set_topics') }}
),

page_clicks as (
    select
        campaign_number,
        tag_set_id,
        sum(clicks) as clicks
    from engagements
    group by campaign_number, tag_set_id
),

topic_clicks as (
    select
        page_clicks.campaign_number,
        tag_set_topics.topic_number,
        cast(sum(page_clicks.clicks) as bigint) as clicks
    from page_clicks
    inner join tag_set_topics on page_clicks.tag_set_id = tag_set_topics.tag_set_id
    group by page_clicks.campaign_number, tag_set_topics.topic_number
),

sizes as (
    select
        campaign_number,
        count(distinct link_id) as links
    from campaign_pages
    group by campaign_number
),

audiences as (
    select
        campaign_number,
        cast(sum(people) as bigint) as people
    from send_days
    group by campaign_number
)

select
    campaigns.name as campaign,
    topics.scheme,
    topics.topic_id,
    topics.depth,
    campaign_topics.links,
    1e0 * campaign_topics.links / sizes.links as share_of_links,
    campaigns.kind <> 'list' as is_sent,
    coalesce(audiences.people, 0) as people_reached,
    campaigns.campaign_key,
    campaign_topics.profiled_links,
    coalesce(topic_clicks.clicks, 0) as clicks
from campaign_topics
inner join campaigns on campaign_topics.campaign_number = campaigns.campaign_number
inner join sizes on campaign_topics.campaign_number = sizes.campaign_number
inner join topics on campaign_topics.topic_number = topics.topic_number
left join audiences on campaign_topics.campaign_number = audiences.campaign_number
left join topic_clicks
    on
        campaign_topics.campaign_number = topic_clicks.campaign_number
        and campaign_topics.topic_number = topic_clicks.topic_number
