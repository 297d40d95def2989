with events as (
    select * from {{ ref('stg_lake__events') }}
),

identities as (
    select * from {{ ref('stg_lake__identities') }}
),

sensitive_links as (
    select * from {{ ref('int_sensitive_links') }}
    where is_wholly_withheld
)

-- Any event, not only a delivery, shows that the campaign reached the person.
select
    identities.recipient_number,
    events.campaign_number,
    cast(min(case when events.event in ('delivered', 'click') then events.occurred_at end) as date)
        as emailed_on,
    cast(min(
        case
            when events.event in ('delivered', 'click') and sensitive_links.link_id is null
                then events.occurred_at
        end
    ) as date) as profiled_on,
    count(sensitive_links.link_id) = count(*) as is_withheld,
    min(case when events.event = 'delivered' then events.occurred_at end) as delivered_at,
    bool_or(events.event = 'delivered') as is_delivered,
    bool_or(events.event = 'click' and events.status = 'counted') as has_clicked
from events
inner join identities on events.source_id = identities.source_id
left join sensitive_links on events.link_id = sensitive_links.link_id
where events.status <> 'rejected'
group by identities.recipient_number, events.campaign_number
