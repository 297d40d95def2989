with goals as (
    select * from {{ ref('int_goals') }}
    where recipient_number is not null
),

touches as (
    select * from {{ ref('int_touches') }}
    where not is_withheld
),

pages as (
    select * from {{ ref('int_filter_pages') }}
),

sensitive_links as (
    select * from {{ ref('int_sensitive_links') }}
    where is_wholly_withheld
),

withheld_goals as (
    select * from {{ ref('stg_lake__withheld_names') }}
    where kind = 'goal'
),

shown as (
    select
        touches.recipient_number,
        touches.goal_number,
        pages.page_number,
        touches.day as read_on,
        touches.is_on_site,
        case when touches.touched_at = min(touches.touched_at) over conversion then 1e0 else 0 end
            as is_first,
        case when touches.touched_at = max(touches.touched_at) over conversion then 1e0 else 0 end
            as is_last
    from touches
    inner join pages
        on
            touches.link_id = pages.link_id
            and touches.tag_set_id is not distinct from pages.tag_set_id
    window conversion as (partition by touches.recipient_number, touches.goal_number)
)

-- The credit is divided afresh, since a missing part of it would give away a sensitive page.
select
    goals.recipient_number,
    cast(dense_rank() over (
        partition by goals.recipient_number order by goals.goal_number
    ) as int) as goal_number,
    goals.goal,
    cast(goals.reached_at as date) as day,
    cast(goals.value as double) as value,
    coalesce(shown.page_number, 0) as page_number,
    shown.is_on_site,
    shown.read_on,
    coalesce(shown.is_first / sum(shown.is_first) over conversion, 1) as first_touch,
    coalesce(shown.is_last / sum(shown.is_last) over conversion, 1) as last_touch,
    1e0 / count(*) over conversion as linear_touch
from goals
left join shown
    on goals.recipient_number = shown.recipient_number and goals.goal_number = shown.goal_number
left join sensitive_links on goals.goal_link_id = sensitive_links.link_id
left join withheld_goals on goals.goal = withheld_goals.subject
where sensitive_links.link_id is null and withheld_goals.subject is null
window conversion as (partition by goals.recipient_number, goals.goal_number)
