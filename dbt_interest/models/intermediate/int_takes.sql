with tagged_sets as (
    select * from {{ ref('stg_lake__tag_periods') }}
    where earns_topic
),

engagements as (
    select * from {{ ref('int_engagements') }}
    where tag_set_id in (select tagged_sets.tag_set_id from tagged_sets)
),

sites as (
    select distinct campaign_number
    from engagements
    where session_hash is not null
),

-- On a site one link can be taken in many sessions of a month, though it was offered once.
repeated as (
    select
        recipient_number,
        campaign_number,
        link_id,
        count(*) as times
    from engagements
    where campaign_number in (select sites.campaign_number from sites)
    group by recipient_number, campaign_number, link_id
    having count(*) > 1
)

select
    engagements.recipient_number,
    engagements.engagement_number,
    engagements.campaign_number,
    engagements.link_id,
    engagements.tag_set_id,
    engagements.engaged_at,
    engagements.age_days,
    engagements.session_hash,
    1e0 / coalesce(repeated.times, 1) as takes
from engagements
left join repeated
    on
        engagements.recipient_number = repeated.recipient_number
        and engagements.campaign_number = repeated.campaign_number
        and engagements.link_id = repeated.link_id
-- In order, so that a batch of people is read without the others.
order by engagements.recipient_number
