with engagements as (
    select * from {{ ref('int_engagements') }}
),

pages as (
    select * from {{ ref('int_filter_pages') }}
),

sends as (
    select * from {{ ref('filter_sends') }}
),

reread as (
    select
        recipient_number,
        link_id
    from engagements
    group by recipient_number, link_id
    having count(*) > 1
)

select
    engagements.recipient_number,
    pages.page_number,
    engagements.day,
    engagements.session_hash is not null as is_on_site,
    case when engagements.session_hash is null then sends.emailed_on end as emailed_on,
    engagements.clicks,
    engagements.page_views,
    cast(count(*) over (
        partition by
            engagements.recipient_number,
            engagements.session_hash,
            case when engagements.session_hash is null then engagements.campaign_number end
    ) as int) as pages_alongside,
    reread.link_id is not null as is_reread
from engagements
inner join pages
    on
        engagements.link_id = pages.link_id
        and engagements.tag_set_id is not distinct from pages.tag_set_id
left join sends
    on
        engagements.recipient_number = sends.recipient_number
        and engagements.campaign_number = sends.campaign_number
left join reread
    on
        engagements.recipient_number = reread.recipient_number
        and engagements.link_id = reread.link_id
