{#- A page opens within minutes of its click, and the two systems' clocks can differ a little. -#}
{%- set longest_load_s = 300 -%}
{%- set clock_skew_s = 60 -%}

with matrix as (
    select * from {{ ref('stg_lake__interest_matrix') }}
),

events as (
    select * from {{ ref('stg_lake__events') }}
),

link_pages as (
    select * from {{ ref('stg_lake__link_pages') }}
),

identities as (
    select * from {{ ref('stg_lake__identities') }}
),

source_engagements as (
    select
        identities.recipient_number,
        matrix.campaign_number,
        matrix.session_hash,
        matrix.link_id,
        matrix.first_engaged_at,
        matrix.engaged_at,
        matrix.hits,
        matrix.tag_set_id,
        matrix.is_withheld
    from matrix
    inner join identities on matrix.source_id = identities.source_id
),

clicks as (
    select
        identities.recipient_number,
        events.campaign_number,
        link_pages.page_link_id as link_id,
        events.occurred_at
    from events
    inner join identities on events.source_id = identities.source_id
    inner join link_pages
        on
            events.link_id = link_pages.link_id
            and events.occurred_at >= link_pages.valid_from
            and events.occurred_at < link_pages.valid_until
    where events.event = 'click' and events.status = 'counted'
),

clicks_before_views as (
    select
        views.recipient_number,
        views.session_hash,
        views.link_id,
        clicks.campaign_number,
        row_number() over (
            partition by views.recipient_number, views.session_hash, views.link_id
            order by clicks.occurred_at desc, clicks.campaign_number asc
        ) as recency
    from source_engagements as views
    inner join clicks
        on views.recipient_number = clicks.recipient_number and views.link_id = clicks.link_id
    where
        views.session_hash is not null
        and {{ seconds_between('clicks.occurred_at', 'views.first_engaged_at') }}
        <= {{ longest_load_s }}
        and {{ seconds_between('views.engaged_at', 'clicks.occurred_at') }} <= {{ clock_skew_s }}
),

-- A view that a click caused joins that click's engagement.
placed as (
    select
        engaged.recipient_number,
        engaged.link_id,
        engaged.first_engaged_at,
        engaged.engaged_at,
        engaged.tag_set_id,
        engaged.is_withheld,
        case when engaged.session_hash is null then engaged.hits else 0 end as clicks,
        case when engaged.session_hash is null then 0 else engaged.hits end as page_views,
        coalesce(cause.campaign_number, engaged.campaign_number) as campaign_number,
        case when cause.campaign_number is null then engaged.session_hash end as session_hash
    from source_engagements as engaged
    left join clicks_before_views as cause
        on
            engaged.recipient_number = cause.recipient_number
            and engaged.session_hash = cause.session_hash
            and engaged.link_id = cause.link_id
            and cause.recency = 1
),

-- A session that runs into the next month is still one session, kept in the earlier month.
merged as (
    select
        recipient_number,
        link_id,
        session_hash,
        min(campaign_number) as campaign_number,
        min(first_engaged_at) as first_engaged_at,
        max(engaged_at) as engaged_at,
        max_by(tag_set_id, engaged_at) as tag_set_id,
        bool_or(is_withheld) as is_withheld,
        cast(sum(clicks) as int) as clicks,
        cast(sum(page_views) as int) as page_views
    from placed
    group by
        recipient_number,
        link_id,
        session_hash,
        case when session_hash is null then campaign_number end
)

-- Withheld rows are numbered last, since a gap in the numbers would reveal that they exist.
select
    merged.*,
    cast(merged.engaged_at as date) as day,
    row_number() over (
        partition by merged.recipient_number
        order by
            merged.is_withheld,
            merged.first_engaged_at,
            merged.link_id,
            merged.campaign_number,
            merged.session_hash
    ) as engagement_number
from merged
