with touches as (
    select * from {{ ref('int_touches') }}
),

campaigns as (
    select * from {{ ref('stg_lake__campaigns') }}
),

attribution as (
    select
        campaign_number,
        goal,
        count(distinct recipient_number) as converters,
        sum(linear_touch) as conversions,
        sum(linear_touch * value) as conversion_value
    from touches
    group by campaign_number, goal
)

select
    campaigns.campaign_key,
    campaigns.name as campaign,
    attribution.goal,
    attribution.converters,
    attribution.conversions,
    attribution.conversion_value
from attribution
inner join campaigns on attribution.campaign_number = campaigns.campaign_number
