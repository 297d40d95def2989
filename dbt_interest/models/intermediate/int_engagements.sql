{{ config(materialized='view') }}

select
    engagements.*,  -- noqa: AM04
    greatest({{ seconds_between('engagements.engaged_at', 'anchor.anchored_at') }}, 0) / 86400
        as age_days
from {{ ref('int_all_engagements') }} as engagements
cross join {{ ref('int_decay_anchor') }} as anchor
where not engagements.is_withheld
