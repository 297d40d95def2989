{{ config(tags=['by_person', 'by_topic', 'incremental']) }}

{#-
    If nothing has changed, a person's clicks on a topic fall into the recent window as its links
    did. The evidence against that is a likelihood ratio (G), about the square of a z score.
-#}
{%- set windows_days = [60, 120, 180] -%}
{%- set history_days = 540 -%}
{%- set fewest_takes = 3 -%}
{%- set least_evidence = 7.88 -%}
{%- set least_ratio = 2 -%}

with candidates as (
    select
        recipient_number,
        topic_number
    from {{ ref('int_recipient_offers') }}
    where engagements >= {{ fewest_takes }} and {{ is_stale_topic() }} and {{ is_in_batch() }}
),

-- Nobody has yet had the time to read a send that is later than the anchor.
exposures as (
    select
        *,
        case when is_site then takes else links end as offers
    from {{ ref('int_exposures') }}
    where age_days between 0 and {{ history_days }} and {{ is_in_batch() }}
),

shares as (
    select * from {{ ref('int_offer_shares') }}
),

takes as (
    select * from {{ ref('int_takes') }}
    where {{ is_in_batch() }}
),

tag_set_topics as (
    select * from {{ ref('int_profile_topics') }}
    where {{ is_stale_topic() }}
),

-- The outer joins keep this order. Sends joined to topics first would be many times the size.
offered as (
    select
        candidates.recipient_number,
        candidates.topic_number,
        exposures.is_site,
        {% for days in windows_days %}
            sum(case when exposures.age_days < {{ days }} then exposures.offers * shares.share end)
                as offers_{{ days }},
        {% endfor %}
        sum(exposures.offers * shares.share) as offers
    from candidates
    left join exposures on candidates.recipient_number = exposures.recipient_number
    left join shares
        on
            exposures.campaign_number = shares.campaign_number
            and candidates.topic_number = shares.topic_number
    group by candidates.recipient_number, candidates.topic_number, exposures.is_site
),

dated_takes as (
    select
        takes.*,
        exposures.is_site,
        exposures.age_days as sent_days_ago
    from takes
    inner join exposures
        on
            takes.recipient_number = exposures.recipient_number
            and takes.campaign_number = exposures.campaign_number
),

sittings as (
    select
        dated_takes.recipient_number,
        tag_set_topics.topic_number,
        dated_takes.is_site,
        dated_takes.sent_days_ago as age_days,
        sum(dated_takes.takes) as takes
    from dated_takes
    inner join tag_set_topics on dated_takes.tag_set_id = tag_set_topics.tag_set_id
    inner join candidates
        on
            dated_takes.recipient_number = candidates.recipient_number
            and tag_set_topics.topic_number = candidates.topic_number
    group by
        dated_takes.recipient_number,
        tag_set_topics.topic_number,
        dated_takes.is_site,
        dated_takes.sent_days_ago,
        dated_takes.campaign_number,
        dated_takes.session_hash
),

taken as (
    select
        recipient_number,
        topic_number,
        is_site,
        {% for days in windows_days %}
            sum(case when age_days < {{ days }} then takes else 0 end) as takes_{{ days }},
        {% endfor %}
        sum(takes) as takes,
        sum(takes * takes) as squared_takes
    from sittings
    group by recipient_number, topic_number, is_site
),

-- Email and the site are each compared with their own past, so a move between them is no trend.
-- `dispersion` allows for five clicks in one email being less evidence than one in each of five.
compared as (
    select
        taken.recipient_number,
        taken.topic_number,
        {% for days in windows_days %}
            sum(taken.takes_{{ days }}) as recent_{{ days }},
            sum(taken.takes - taken.takes_{{ days }}) as earlier_{{ days }},
            sum(taken.takes * coalesce(offered.offers_{{ days }}, 0) / offered.offers)
                as recent_due_{{ days }},
            sum(taken.takes * (1 - coalesce(offered.offers_{{ days }}, 0) / offered.offers))
                as earlier_due_{{ days }},
        {% endfor %}
        sum(taken.takes) as takes,
        sum(
            taken.squared_takes - case
                when taken.is_site then 0
                else taken.takes * least(taken.takes / offered.offers, 5e-1)
            end
        ) / sum(taken.takes) as dispersion
    from taken
    inner join offered
        on
            taken.recipient_number = offered.recipient_number
            and taken.topic_number = offered.topic_number
            and taken.is_site = offered.is_site
    group by taken.recipient_number, taken.topic_number
),

-- A window with nothing due on one side of it says nothing.
tested as (
    select
        recipient_number,
        topic_number,
        {% for days in windows_days %}
            {% set recent, recent_due = 'recent_%d' % days, 'recent_due_%d' % days %}
            {% set earlier, earlier_due = 'earlier_%d' % days, 'earlier_due_%d' % days %}
            case
                when least({{ recent_due }}, {{ earlier_due }}) > 1e-9
                    then {{ recent }} > {{ recent_due }}
            end as is_rising_{{ days }},
            case
                when least({{ recent_due }}, {{ earlier_due }}) > 1e-9
                    then 2 * (
                        {{ log_ratio(recent, recent_due) }}
                        + {{ log_ratio(earlier, earlier_due) }}
                    ) / greatest(dispersion, 5e-1) >= {{ least_evidence }}
            end
            and (
                {{ recent }} * {{ earlier_due }}
                >= {{ least_ratio }} * {{ earlier }} * {{ recent_due }}
                or {{ earlier }} * {{ recent_due }}
                >= {{ least_ratio }} * {{ recent }} * {{ earlier_due }}
            ) as is_clear_{{ days }},
        {% endfor %}
        takes
    from compared
),

directed as (
    select
        *,
        coalesce(
            {% for days in windows_days %}
                is_rising_{{ days }}{{ '' if loop.last else ',' }}
            {% endfor %}
        ) as is_rising
    from tested
    where round(takes, 6) >= {{ fewest_takes }}
)

-- A burst five months ago is not rising now, so the shortest window must point the same way.
select
    recipient_number,
    topic_number,
    case when is_rising then 'rising' else 'cooling' end as trend
from directed
where (
    {% for days in windows_days %}
        (is_clear_{{ days }} and is_rising_{{ days }} = is_rising) {{ '' if loop.last else 'or' }}
    {% endfor %}
)
