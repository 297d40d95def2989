with reading as (
    select
        *,
        1 as share
    from {{ ref('int_page_days') }}
),

offers as (
    select distinct
        campaign_number,
        link_id,
        1 as links
    from {{ ref('int_campaign_pages') }}
),

links as (
    select * from {{ ref('stg_lake__links') }}
),

days as (
    {{ days('reading', 'offers', ref('int_send_days'), 'link_id') }}
)

select
    links.url,
    days.day,
    days.engagements,
    days.clicks,
    days.page_views,
    days.pages_alongside,
    days.links_sent,
    days.links_clicked,
    days.conversions,
    days.conversion_value
from days
inner join links on days.link_id = links.link_id
