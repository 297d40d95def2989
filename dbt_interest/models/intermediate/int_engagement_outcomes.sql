with engagements as (
    select * from {{ ref('int_all_engagements') }}
),

sends as (
    select * from {{ ref('int_sends') }}
),

touches as (
    select * from {{ ref('int_touches') }}
),

credits as (
    select
        recipient_number,
        engagement_number,
        sum(linear_touch) as conversions,
        sum(linear_touch * value) as conversion_value
    from touches
    group by recipient_number, engagement_number
),

with_depth as (
    select
        *,
        count(*) over (
            partition by
                recipient_number,
                session_hash,
                case when session_hash is null then campaign_number end
        ) as pages_alongside
    from engagements
)

select
    with_depth.recipient_number,
    with_depth.link_id,
    with_depth.tag_set_id,
    with_depth.day,
    with_depth.clicks,
    with_depth.page_views,
    with_depth.pages_alongside,
    case when with_depth.session_hash is null then sends.emailed_on end as emailed_on,
    credits.conversions is not null as is_followed_by_goal,
    coalesce(credits.conversions, 0) as conversions,
    coalesce(credits.conversion_value, 0) as conversion_value
from with_depth
left join sends
    on
        with_depth.recipient_number = sends.recipient_number
        and with_depth.campaign_number = sends.campaign_number
left join credits
    on
        with_depth.recipient_number = credits.recipient_number
        and with_depth.engagement_number = credits.engagement_number
