with engagements as (
    select * from {{ ref('int_engagements') }}
),

links as (
    select * from {{ ref('stg_lake__links') }}
),

campaigns as (
    select * from {{ ref('stg_lake__campaigns') }}
),

withheld_campaigns as (
    select * from {{ ref('stg_lake__withheld_names') }}
    where kind = 'campaign'
),

parameters as (
    select * from {{ ref('stg_lake__parameters') }}
),

recipients as (
    select * from {{ ref('int_recipient_ids') }}
)

select
    recipients.recipient_id,
    cast(engagements.engagement_number as bigint) as engagement_number,
    case when withheld_campaigns.subject is null then campaigns.campaign_key end as campaign_key,
    case when engagements.session_hash is null then 'email' else 'site' end as channel,
    links.url,
    engagements.first_engaged_at,
    engagements.engaged_at,
    cast(engagements.clicks as bigint) as clicks,
    cast(engagements.page_views as bigint) as page_views,
    {{ decay('engagements.age_days', 'parameters.half_life_days') }} as decay,
    engagements.tag_set_id
from engagements
inner join recipients on engagements.recipient_number = recipients.recipient_number
inner join campaigns on engagements.campaign_number = campaigns.campaign_number
inner join links on engagements.link_id = links.link_id
left join withheld_campaigns on campaigns.campaign_key = withheld_campaigns.subject
cross join parameters
