{#-
    Age runs to the data rather than to the clock, so that a rebuild gives the same numbers. The
    newest row alone would let one late or misdated click age everybody, so the anchor is the start
    of the last day that several people reached. A lone witness gives the time itself.
-#}
{%- set most_witnesses = 5 -%}
{%- set people_per_witness = 10 -%}

with engagements as (
    select * from {{ ref('int_all_engagements') }}
),

people as (
    select
        max(engagements.engaged_at) as engaged_at,
        row_number() over (order by max(engagements.engaged_at) desc) as recency,
        count(*) over () as people
    from engagements
    group by engagements.recipient_number
)

select
    case
        when count(*) > 1 then cast(cast(min(engaged_at) as date) as timestamp)
        else min(engaged_at)
    end as anchored_at
from people
where recency <= least({{ most_witnesses }}, 1 + floor(people / {{ people_per_witness }}))
