{{ config(tags=['by_person']) }}

{#-
    A topic starts from a prior that would earn this many clicks at the person's usual rate, divided
    by one more than the clicks that they have on it. So two clicks on a rare topic move it little,
    and a year of reading speaks for itself. The prior is at half their usual rate, since their few
    favourites lift that rate above most topics'.
-#}
{%- set prior_takes = 5 -%}

with offers as (
    select * from {{ ref('int_recipient_offers') }}
    where {{ is_in_batch() }}
),

exposures as (
    select * from {{ ref('int_decayed_exposures') }}
    where {{ is_in_batch() }}
),

audience as (
    select * from {{ ref('int_take_rate') }}
),

trends as (
    select * from {{ ref('int_recipient_trends') }}
),

takes as (
    select * from {{ ref('int_takes') }}
    where {{ is_in_batch() }}
),

tag_set_topics as (
    select * from {{ ref('int_profile_topics') }}
),

recipients as (
    select * from {{ ref('int_recipient_ids') }}
    where {{ is_in_batch() }}
),

topics as (
    select * from {{ ref('stg_lake__topics') }}
),

parameters as (
    select * from {{ ref('stg_lake__parameters') }}
),

levels as (
    select
        topic_number,
        cast(dense_rank() over (order by scheme, depth) as smallint) as level_number
    from topics
),

totals as (
    select
        recipient_number,
        sum(takes * decay) as takes,
        sum(offers * decay) as offers
    from exposures
    group by recipient_number
),

usual as (
    select
        totals.recipient_number,
        parameters.affinity_prior_links,
        (totals.takes + parameters.affinity_prior_links * audience.rate)
        / (totals.offers + parameters.affinity_prior_links) as rate
    from totals
    cross join audience
    cross join parameters
),

priors as (
    select
        offers.*,
        usual.rate / 2 as prior_rate,
        greatest(
            usual.affinity_prior_links, {{ prior_takes }} / usual.rate / (1 + offers.decayed_takes)
        ) as prior_links
    from offers
    inner join usual on offers.recipient_number = usual.recipient_number
),

-- Figures are rounded, since floating-point sums depend on the order of their terms.
affinities as (
    select
        recipient_number,
        topic_number,
        engagements,
        score,
        last_engaged_at,
        links_sent,
        links_taken,
        round(
            (decayed_takes + prior_links * prior_rate)
            / (greatest(decayed_offers, decayed_takes) + prior_links),
            12
        ) as affinity
    from priors
),

-- One number for a person and a level sorts sooner than the pair.
ranked as (
    select
        affinities.*,
        row_number() over (
            partition by cast(affinities.recipient_number as bigint) * 65536 + levels.level_number
            order by
                affinities.affinity desc,
                cast(affinities.score as float) desc,
                affinities.topic_number asc
        ) as rank
    from affinities
    inner join levels on affinities.topic_number = levels.topic_number
),

tagged_sets as (
    select distinct
        tag_set_id,
        scheme
    from tag_set_topics
),

first_pages as (
    select
        takes.recipient_number,
        tagged_sets.scheme,
        min_by(takes.tag_set_id, takes.engagement_number) as tag_set_id
    from takes
    inner join tagged_sets on takes.tag_set_id = tagged_sets.tag_set_id
    group by takes.recipient_number, tagged_sets.scheme
),

arrivals as (
    select
        first_pages.recipient_number,
        tag_set_topics.topic_number
    from first_pages
    inner join tag_set_topics
        on
            first_pages.tag_set_id = tag_set_topics.tag_set_id
            and first_pages.scheme = tag_set_topics.scheme
    where tag_set_topics.is_primary
)

select
    recipients.recipient_id,
    topics.scheme,
    topics.topic_id,
    cast(ranked.engagements as bigint) as engagements,
    ranked.score,
    ranked.affinity,
    ranked.last_engaged_at,
    cast(ranked.links_sent as bigint) as links_sent,
    cast(ranked.links_taken as bigint) as links_taken,
    topics.depth,
    cast(ranked.rank as bigint) as rank,
    arrivals.topic_number is not null as is_arrival,
    trends.trend
from ranked
inner join recipients on ranked.recipient_number = recipients.recipient_number
inner join topics on ranked.topic_number = topics.topic_number
left join arrivals
    on
        ranked.recipient_number = arrivals.recipient_number
        and ranked.topic_number = arrivals.topic_number
left join trends
    on
        ranked.recipient_number = trends.recipient_number
        and ranked.topic_number = trends.topic_number
