with goals as (
    select * from {{ ref('int_goals') }}
),

engagements as (
    select * from {{ ref('int_content_engagements') }}
),

events as (
    select * from {{ ref('stg_lake__events') }}
),

identities as (
    select * from {{ ref('stg_lake__identities') }}
),

link_pages as (
    select * from {{ ref('stg_lake__link_pages') }}
),

parameters as (
    select * from {{ ref('stg_lake__parameters') }}
),

begun as (
    select
        goals.*,
        engagements.engagement_number,
        engagements.link_id,
        engagements.tag_set_id,
        engagements.day,
        engagements.campaign_number,
        engagements.is_withheld,
        engagements.session_hash as engaged_session_hash,
        engagements.first_engaged_at,
        engagements.engaged_at
    from goals
    inner join engagements on goals.recipient_number = engagements.recipient_number
    where engagements.first_engaged_at <= goals.reached_at
),

-- A link reopened after the goal still counts, at its last hit before the goal.
reopened as (
    select
        begun.*,
        identities.source_id
    from begun
    inner join identities on begun.recipient_number = identities.recipient_number
    where begun.engaged_at > begun.reached_at
),

-- They are few, so their readers' events are picked out before anything is joined to events.
hits as (
    select * from events
    where status = 'counted' and source_id in (select reopened.source_id from reopened)
),

last_hits as (
    select
        reopened.recipient_number,
        reopened.goal_number,
        reopened.engagement_number,
        max(hits.occurred_at) as hit_at
    from hits
    inner join link_pages
        on
            hits.link_id = link_pages.link_id
            and hits.occurred_at >= link_pages.valid_from
            and hits.occurred_at < link_pages.valid_until
    inner join reopened
        on hits.source_id = reopened.source_id and link_pages.page_link_id = reopened.link_id
    where
        hits.occurred_at <= reopened.reached_at
        and case hits.event
            when 'page_view'
                then {{ session_hash('hits.session_id') }} = reopened.engaged_session_hash
            when 'click'
                then
                    reopened.engaged_session_hash is null
                    and hits.campaign_number = reopened.campaign_number
        end
    group by reopened.recipient_number, reopened.goal_number, reopened.engagement_number
),

earlier as (
    select
        begun.*,
        case
            when begun.engaged_at <= begun.reached_at then begun.engaged_at
            else coalesce(last_hits.hit_at, begun.first_engaged_at)
        end as touched_at
    from begun
    left join last_hits
        on
            begun.recipient_number = last_hits.recipient_number
            and begun.goal_number = last_hits.goal_number
            and begun.engagement_number = last_hits.engagement_number
),

touches as (
    select
        earlier.*,
        case when earlier.touched_at = min(earlier.touched_at) over conversion then 1e0 else 0 end
            as is_first,
        case when earlier.touched_at = max(earlier.touched_at) over conversion then 1e0 else 0 end
            as is_last
    from earlier
    cross join parameters
    where
        {{ seconds_between('earlier.touched_at', 'earlier.reached_at') }}
        <= parameters.lookback_days * 86400
    window conversion as (partition by earlier.recipient_number, earlier.goal_number)
)

-- Touches at the same instant share the first or the last place.
select
    recipient_number,
    goal_number,
    engagement_number,
    goal,
    value,
    link_id,
    tag_set_id,
    day,
    campaign_number,
    engaged_session_hash is not null as is_on_site,
    is_withheld,
    touched_at,
    is_first / sum(is_first) over conversion as first_touch,
    is_last / sum(is_last) over conversion as last_touch,
    1e0 / count(*) over conversion as linear_touch
from touches
window conversion as (partition by recipient_number, goal_number)
