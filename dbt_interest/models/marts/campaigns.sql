with campaigns as (
    select * from {{ ref('stg_lake__campaigns') }}
),

unsubscribes as (
    select * from {{ ref('stg_lake__unsubscribes') }}
),

events as (
    select * from {{ ref('stg_lake__events') }}
),

identities as (
    select * from {{ ref('stg_lake__identities') }}
),

touches as (
    select * from {{ ref('int_touches') }}
),

reached as (
    select * from {{ ref('int_sends') }}
    where is_delivered or has_clicked
),

sends as (
    select
        campaign_number,
        min(delivered_at) as sent_at,
        -- A click shows a delivery that the log missed, which keeps the click rate at 1 or below.
        case when bool_or(is_delivered) then count(*) end as delivered,
        count(case when has_clicked then 1 end) as clickers
    from reached
    group by campaign_number
),

first_clicks as (
    select
        campaign_number,
        min(occurred_at) as clicked_at
    from events
    where event = 'click' and status = 'counted'
    group by campaign_number
),

leavers as (
    select
        unsubscribes.campaign_key,
        unsubscribes.names_no_send,
        identities.recipient_number,
        count(case when not unsubscribes.names_no_send then 1 end)
            over (partition by identities.recipient_number)
            as sends_left
    from unsubscribes
    inner join identities on unsubscribes.source_id = identities.source_id
    left join campaigns on unsubscribes.campaign_key = campaigns.campaign_key
    left join sends on campaigns.campaign_number = sends.campaign_number
    left join reached
        on
            campaigns.campaign_number = reached.campaign_number
            and identities.recipient_number = reached.recipient_number
    where sends.delivered is null or reached.recipient_number is not null
),

-- A platform's list of who has left repeats those who left by a send, often under another date.
unsubscribers as (
    select
        campaign_key,
        count(distinct recipient_number) as people
    from leavers
    where not names_no_send or sends_left = 0
    group by campaign_key
),

attribution as (
    select
        campaign_number,
        count(distinct recipient_number) as converters,
        sum(linear_touch) as conversions,
        sum(linear_touch * value) as conversion_value
    from touches
    group by campaign_number
)

select
    campaigns.campaign_key,
    campaigns.name as campaign,
    case when campaigns.kind = 'site' then 'site' else 'email' end as channel,
    campaigns.kind <> 'list' as is_sent,
    coalesce(sends.sent_at, first_clicks.clicked_at) as sent_at,
    sends.delivered,
    coalesce(sends.clickers, 0) as clickers,
    1e0 * sends.clickers / sends.delivered as click_rate,
    coalesce(unsubscribers.people, 0) as unsubscribes,
    coalesce(attribution.converters, 0) as converters,
    coalesce(attribution.conversions, 0) as conversions,
    coalesce(attribution.conversion_value, 0) as conversion_value
from campaigns
left join sends on campaigns.campaign_number = sends.campaign_number
left join first_clicks on campaigns.campaign_number = first_clicks.campaign_number
left join unsubscribers on campaigns.campaign_key = unsubscribers.campaign_key
left join attribution on campaigns.campaign_number = attribution.campaign_number
