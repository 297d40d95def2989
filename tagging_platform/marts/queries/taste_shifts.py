"""The topics to which a group of readers has turned, or from which one has turned away.

Few people click enough to show a trend alone, so the evidence is added up over a topic's readers.
Each is compared with the other readers of the same email, which cancels what was sent, how good
the links were and the season. Reading less of everything is no shift.
"""

from typing import Literal

from duckdb import DuckDBPyConnection
from scipy.special import ndtr

from tagging_platform.core.records import Record
from tagging_platform.marts.queries.typed_rows import mart_records

# For all the topics together, by Bonferroni correction.
_FALSE_ALARMS = 0.02
# With enough readers any flaw of the model is significant, so the excess must also be this large.
_SMALLEST_RATIO = 1.25
_LEAST_Z_OF_OWN_CLICKS = 1.28  # One-sided, at 10%: it only confirms.
_HANDFUL = 5
# A larger home is judged on a sample of its readers, to keep the front page quick.
_MOST_ENGAGEMENTS = 50_000
# Ids are hashes, so the lowest are a random sample.
_LAST_SAMPLED = """
    select max(recipient_id) from (select recipient_id from recipients order by 1 limit ?)
"""
_SAMPLE_SIZE = "select ? * (select count(*) from recipients) // (count(*) + 1) from engagements"

# A sitting is a person's clicks in one email, or their day on the site, since clicks come in runs.
# `drift` is how far their excess on a topic goes with recency. If their taste has not changed their
# sittings could have come in any order, and `by_chance` is its mean square over those orders.
# Clicking more on something else also makes a drift, so `move` asks the same of its own clicks.
_SHIFTS = """
    with sampled as materialized (
        select
            hash(recipient_id, channel) as reader,
            hash(campaign_key) as campaign,
            if(channel = 'site', first_engaged_at::date, null) as day_on_site,
            first_engaged_at::date as day,
            tag_set_id
        from engagements where recipient_id <= $last_id
    ),
    sittings as materialized (
        select
            reader,
            campaign,
            hash(campaign, day_on_site) as occasion,
            0.5 ** ((any_value(today) - min(day)) / 120) as recency,
            list_distinct(list(hash(topic_id))) as topics
        from (select *, max(day) over () as today from sampled)
        inner join page_topics using (tag_set_id)
        where scheme = $scheme and not is_withheld and weight > 0 and today - day <= 540
        group by reader, campaign, day_on_site
    ),
    takes as materialized (
        select reader, campaign, occasion, recency, unnest(topics) as topic from sittings
    ),
    shares as (
        select campaign, topic, count(*) / any_value(everyone) as share
        from takes
        inner join (select campaign, count(*) as everyone from sittings group by 1) using (campaign)
        group by all
        having share < 1
    ),
    timings as (
        select
            topic,
            avg(recency) as mean,
            var_pop(recency) as variance,
            count(distinct occasion) as occasions
        from takes group by topic
    ),
    moves as (
        select
            reader,
            topic,
            sum(recency - mean) ** 2 - sum(variance) * (occasions - count(*)) / (occasions - 1)
                as move
        from takes inner join timings using (topic)
        group by reader, topic, occasions
        having count(*) > 1
    ),
    choices as (
        select reader, topic, move, recency, list_contains(topics, topic)::int - share as excess
        from moves inner join sittings using (reader) inner join shares using (campaign, topic)
    ),
    readers as (
        select
            topic,
            move,
            regr_sxy(excess, recency) as drift,
            regr_sxx(excess, recency) * regr_syy(excess, recency) / (count(*) - 1) as by_chance,
            skewness(excess) * skewness(recency) * by_chance ** 1.5
            * (count(*) - 2) / count(*) / sqrt(count(*) - 1) as cube_by_chance
        from choices
        group by reader, topic, move
        having count(*) > 2 and by_chance > 1e-12
    )
    select
        topic_id,
        -- The steady majority drift a little one way, and those who changed a long way the other.
        if(sum(drift ** 3 - cube_by_chance) > 0, 'rising', 'cooling') as trend,
        sum(drift ** 2) / sum(by_chance) as ratio,
        sum(drift ** 2 - by_chance) / sqrt(sum((drift ** 2 - by_chance) ** 2) + 1e-12) as z,
        sum(move) / sqrt(sum(move ** 2) + 1e-12) as z_of_own_clicks
    from readers
    inner join topics on topic = hash(topic_id) and scheme = $scheme
    group by topic_id
    having count(*) >= greatest($fewest, 20)
    -- A cluster and its only topic differ by rounding alone, and the cluster should speak for both.
    order by round(z, 6) desc, any_value(depth), topic_id
"""
_FLAGS = """
    select topic_id, count(*) filter (trend = 'rising'), count(*) filter (trend = 'cooling')
    from recipient_interest
    where scheme = ? and trend is not null and topic_id in (select unnest(?::text[]))
    group by topic_id
"""


class Shift(Record):
    """`rising` and `cooling` count those who meet `rising(TOPIC)` and `cooling(TOPIC)` alone."""

    topic_id: str
    trend: Literal["rising", "cooling"]
    rising: int = 0
    cooling: int = 0
    ratio: float
    """How many times as far its readers have drifted as chance would take them, in variance."""
    z: float
    z_of_own_clicks: float

    @property
    def people(self) -> int:
        return self.rising if self.trend == "rising" else self.cooling


def shifts_beyond_chance(marts: DuckDBPyConnection, scheme: str, fewest: int) -> list[Shift]:
    """Among topics with at least `fewest` readers, the clearest first. Pass redacted marts."""
    if "trend" not in marts.table("recipient_interest").columns:
        return []
    [(people,)] = marts.execute(_SAMPLE_SIZE, [_MOST_ENGAGEMENTS]).fetchall()
    [(last_id,)] = marts.execute(_LAST_SAMPLED, [people]).fetchall()
    parameters = {"scheme": scheme, "fewest": fewest, "last_id": last_id}
    shifts = mart_records(marts, Shift, _SHIFTS, parameters)
    clear = {
        each.topic_id: each
        for each in shifts
        if each.ratio >= _SMALLEST_RATIO
        and each.z_of_own_clicks >= _LEAST_Z_OF_OWN_CLICKS
        and ndtr(-each.z) * len(shifts) <= _FALSE_ALARMS
    }
    for topic_id, rising, cooling in marts.execute(_FLAGS, [scheme, list(clear)]).fetchall():
        clear[topic_id] = clear[topic_id].model_copy(update={"rising": rising, "cooling": cooling})
    # When most readers rise, the rest seem to cool beside them. Their own trends say otherwise.
    return [s for s in clear.values() if s.people + _HANDFUL > max(s.rising, s.cooling)]
