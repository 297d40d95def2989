{{ config(tags=['by_topic', 'incremental'], meta={'topic_columns': ['number_a', 'number_b']}) }}

with pages_read as (
    select * from {{ ref('int_lookback_engagements') }}
),

tag_set_topics as (
    select * from {{ ref('int_profile_topics') }}
),

topics as (
    select * from {{ ref('stg_lake__topics') }}
),

lineage as (
    select * from {{ ref('stg_lake__topic_lineage') }}
),

parameters as (
    select * from {{ ref('stg_lake__parameters') }}
),

topics_read as (
    select distinct
        pages_read.recipient_number,
        pages_read.has_converted,
        pages_read.reading_band,
        tag_set_topics.scheme,
        tag_set_topics.topic_number
    from pages_read
    inner join tag_set_topics on pages_read.tag_set_id = tag_set_topics.tag_set_id
),

band_readers as (
    select
        reading_band,
        has_converted,
        count(distinct recipient_number) as people
    from pages_read
    group by reading_band, has_converted
),

topic_readers as (
    select
        topic_number,
        reading_band,
        has_converted,
        count(*) as people
    from topics_read
    group by topic_number, reading_band, has_converted
),

-- The stale topics come first, so a pair that has one is found once, from its first topic.
placed as (
    select
        *,
        case when {{ is_stale_topic() }} then -1 - topic_number else topic_number end as place
    from topics_read
),

pair_readers as (
    select
        least(a.topic_number, b.topic_number) as number_a,
        greatest(a.topic_number, b.topic_number) as number_b,
        a.reading_band,
        a.has_converted,
        count(*) as people
    from placed as a
    inner join placed as b on a.recipient_number = b.recipient_number and a.scheme = b.scheme
    where a.place < 0 and a.place < b.place
    group by a.topic_number, b.topic_number, a.reading_band, a.has_converted
),

-- Most pairs of a large scheme have neither a lift nor enough readers for a test.
pairs as (
    select
        pair_readers.number_a,
        pair_readers.number_b
    from pair_readers
    inner join topics as a on pair_readers.number_a = a.topic_number
    inner join topics as b on pair_readers.number_b = b.topic_number
    left join lineage as up
        on a.scheme = up.scheme and a.topic_id = up.topic_id and b.topic_id = up.ancestor_id
    left join lineage as down
        on a.scheme = down.scheme and b.topic_id = down.topic_id and a.topic_id = down.ancestor_id
    cross join parameters
    where up.topic_id is null and down.topic_id is null
    group by pair_readers.number_a, pair_readers.number_b, parameters.synergy_min_support
    having
        bool_or(pair_readers.has_converted)
        or sum(pair_readers.people) >= parameters.synergy_min_support
),

shared_pages as (
    select
        a.tag_set_id,
        pairs.number_a,
        pairs.number_b
    from tag_set_topics as a
    inner join tag_set_topics as b on a.tag_set_id = b.tag_set_id
    inner join pairs on a.topic_number = pairs.number_a and b.topic_number = pairs.number_b
),

shared_page_readers as (
    select
        shared_pages.number_a,
        shared_pages.number_b,
        pages_read.reading_band,
        pages_read.has_converted,
        count(distinct pages_read.recipient_number) as people
    from pages_read
    inner join shared_pages on pages_read.tag_set_id = shared_pages.tag_set_id
    group by
        shared_pages.number_a,
        shared_pages.number_b,
        pages_read.reading_band,
        pages_read.has_converted
)

select
    pairs.number_a,
    pairs.number_b,
    bands.reading_band,
    bands.has_converted,
    bands.people,
    coalesce(a.people, 0) as read_a,
    coalesce(b.people, 0) as read_b,
    coalesce(ab.people, 0) as read_both,
    coalesce(one_page.people, 0) as read_shared_page
from pairs
cross join band_readers as bands
{% for side in ['a', 'b'] %}
    left join topic_readers as {{ side }}
        on
            pairs.number_{{ side }} = {{ side }}.topic_number
            and bands.reading_band = {{ side }}.reading_band
            and bands.has_converted = {{ side }}.has_converted
{% endfor %}
{% for readers, alias in [('pair_readers', 'ab'), ('shared_page_readers', 'one_page')] %}
    left join {{ readers }} as {{ alias }}
        on
            pairs.number_a = {{ alias }}.number_a
            and pairs.number_b = {{ alias }}.number_b
            and bands.reading_band = {{ alias }}.reading_band
            and bands.has_converted = {{ alias }}.has_converted
{% endfor %}
