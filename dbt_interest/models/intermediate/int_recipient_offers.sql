{{ config(tags=['by_person', 'by_topic', 'incremental']) }}

with scores as (
    select * from {{ ref('int_recipient_scores') }}
    where {{ is_in_batch() }}
),

takes as (
    select * from {{ ref('int_takes') }}
    where {{ is_in_batch() }}
),

tag_set_topics as (
    select * from {{ ref('int_profile_topics') }}
    where {{ is_stale_topic() }}
),

exposures as (
    select * from {{ ref('int_decayed_exposures') }}
    where {{ is_in_batch() }}
),

shares as (
    select * from {{ ref('int_offer_shares') }}
),

repeats_by_link as (
    select
        takes.recipient_number,
        tag_set_topics.topic_number,
        count(*) - 1 as repeats
    from takes
    inner join tag_set_topics on takes.tag_set_id = tag_set_topics.tag_set_id
    where takes.takes < 1
    group by
        takes.recipient_number, tag_set_topics.topic_number, takes.campaign_number, takes.link_id
),

repeats as (
    select
        recipient_number,
        topic_number,
        sum(repeats) as repeats
    from repeats_by_link
    group by recipient_number, topic_number
),

-- One small number for a campaign and a topic is found far sooner than the pair. It also keeps the
-- order of the joins: sends joined to topics first would be many times the size.
grid as (
    select max(topic_number) + 1 as width from shares
),

cells as (
    select
        cast(shares.links as int) as links,
        shares.share,
        shares.campaign_number * grid.width + shares.topic_number as cell
    from shares
    cross join grid
),

rows_sent as (
    select
        exposures.recipient_number,
        exposures.offers * exposures.decay as decayed_offers,
        exposures.campaign_number * grid.width as first_cell
    from exposures
    cross join grid
),

offers as (
    select
        scores.recipient_number,
        scores.topic_number,
        scores.engagements,
        scores.score,
        scores.last_engaged_at,
        scores.decayed_takes,
        cast(sum(cells.links) as int) as links_sent,
        sum(rows_sent.decayed_offers * cells.share) as decayed_offers
    from scores
    left join rows_sent on scores.recipient_number = rows_sent.recipient_number
    inner join cells on rows_sent.first_cell + scores.topic_number = cells.cell
    group by
        scores.recipient_number,
        scores.topic_number,
        scores.engagements,
        scores.score,
        scores.last_engaged_at,
        scores.decayed_takes
)

select
    offers.*,
    cast(offers.engagements - coalesce(repeats.repeats, 0) as int) as links_taken
from offers
left join repeats
    on
        offers.recipient_number = repeats.recipient_number
        and offers.topic_number = repeats.topic_number
-- In order, so that a batch of people is read without the others, even after a build of everybody.
order by offers.recipient_number
