with sends as (
    select * from {{ ref('int_sends') }}
),

takes as (
    select * from {{ ref('int_takes') }}
),

campaigns as (
    select * from {{ ref('stg_lake__campaigns') }}
),

anchor as (
    select * from {{ ref('int_decay_anchor') }}
),

sizes as (
    select * from {{ ref('int_campaign_sizes') }}
),

taken as (
    select
        recipient_number,
        campaign_number,
        sum(takes) as takes,
        avg(age_days) as age_days
    from takes
    group by recipient_number, campaign_number
),

starts as (
    select
        campaign_number,
        min(emailed_on) as emailed_on
    from {{ ref('int_send_days') }}
    group by campaign_number
)

{%- set sent_at = 'cast(coalesce(sends.emailed_on, starts.emailed_on) as timestamp)' %}

-- A click has the age of its send, so that the two always weigh the same.
select
    sends.recipient_number,
    sends.campaign_number,
    sizes.links,
    campaigns.kind = 'site' as is_site,
    coalesce(taken.takes, 0) as takes,
    coalesce(
        case
            when campaigns.kind <> 'site'
                then {{ seconds_between(sent_at, 'anchor.anchored_at') }} / 86400
        end,
        taken.age_days,
        0
    ) as age_days
from sends
inner join sizes on sends.campaign_number = sizes.campaign_number
inner join starts on sends.campaign_number = starts.campaign_number
inner join campaigns on sends.campaign_number = campaigns.campaign_number
cross join anchor
left join taken
    on
        sends.recipient_number = taken.recipient_number
        and sends.campaign_number = taken.campaign_number
where not sends.is_withheld or taken.takes is not null
-- In order, so that a batch of people is read without the others.
order by sends.recipient_number
