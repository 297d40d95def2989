{#- 99.9%, since a group is compared on many topics at once. -#}
{%- set z = 3.29 -%}

with parameters as (
    select * from {{ ref('stg_lake__parameters') }}
),

members as (
    select grouped.*
    from {{ ref('int_attribute_groups') }} as grouped
    cross join parameters
    where grouped.readers >= parameters.min_cell_size
),

scores as (
    select * from {{ ref('int_recipient_offers') }}
),

readers as (
    select * from {{ ref('int_readers') }}
),

topics as (
    select * from {{ ref('stg_lake__topics') }}
),

-- Each reader counts once, by the topic's share of their own reading. So a group that reads more of
-- everything has no lift, and one heavy reader does not speak for it.
cells as (
    select
        members.attribute,
        members.label,
        scores.topic_number,
        min(members.at_least) as at_least,
        min(members.below) as below,
        max(members.readers) as readers,
        count(*) as people,
        sum(1e0 * scores.engagements / members.engagements) as shares
    from members
    inner join scores on members.recipient_number = scores.recipient_number
    group by members.attribute, members.label, scores.topic_number
),

everyone as (
    select count(*) as readers from readers
),

totals as (
    select
        scores.topic_number,
        everyone.readers,
        sum(1e0 * scores.engagements / readers.engagements) / everyone.readers as share,
        sum(power(1e0 * scores.engagements / readers.engagements, 2)) / everyone.readers
            as squared_share
    from scores
    inner join readers on scores.recipient_number = readers.recipient_number
    cross join everyone
    where scores.topic_number in (select cells.topic_number from cells)
    group by scores.topic_number, everyone.readers
),

-- The error is that of so many readers drawn at random from everyone.
compared as (
    select
        cells.*,
        cells.shares / cells.readers / totals.share as lift,
        sqrt(
            greatest(totals.squared_share - totals.share * totals.share, 0) / cells.readers
            * (totals.readers - cells.readers) / greatest(totals.readers - 1, 1)
        ) / totals.share as standard_error
    from cells
    inner join totals on cells.topic_number = totals.topic_number
)

select
    compared.attribute,
    compared.label as value,
    topics.scheme,
    topics.topic_id,
    topics.depth,
    compared.people,
    compared.readers as group_readers,
    compared.shares / compared.readers as share_of_reading,
    compared.lift,
    abs(compared.lift - 1) > {{ z }} * compared.standard_error + 1e-9 as is_significant,
    compared.at_least,
    compared.below
from compared
inner join topics on compared.topic_number = topics.topic_number
cross join parameters
where compared.people >= parameters.min_cell_size
