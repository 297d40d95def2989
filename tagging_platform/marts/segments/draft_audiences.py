"""The likely audience of a campaign that has not been sent."""

from collections.abc import Iterable

import polars as pl
from duckdb import DuckDBPyConnection

from tagging_platform.ingest.consent.statuses import read_consent
from tagging_platform.marts.export_policy import Addressees, choose_addressees, may_hold_unprofiled
from tagging_platform.marts.segments.catalogue import Segment
from tagging_platform.marts.segments.rules import Audience, conditions_of
from tagging_platform.storage.home import Home

# Of those who have read on its topics and were never ranked, only the ones who may be left out
# need to be accounted for. Whoever has read a topic has read its cluster.
_READERS = """
    with ranked as (
        select * from campaign_audiences where campaign_key = $key and scheme = $scheme
    ),
    doubtful as (
        select recipient_id
        from recipient_interest semi join (
            from campaign_topics
            where campaign_key = $key and scheme = $scheme and not is_sent and profiled_links > 0
        ) using (scheme, topic_id)
        where depth = 1 and recipient_id in (
            select recipient_id from recipients
            where $is_anyone or email is null or email in (select unnest($opted_out::text[]))
        )
    )
    select recipient_id, email, affinity, rank, probability
    from recipients left join ranked using (recipient_id)
    where recipient_id in (select recipient_id from ranked union from doubtful)
    order by rank, recipient_id
"""


def read_audience(home: Home, marts: DuckDBPyConnection, key: str, scheme: str) -> Addressees:
    """The likeliest first. Those left out are counted among all who have read on its topics."""
    consent = read_consent(home)
    given: dict[str, object] = {
        "key": key,
        "scheme": scheme,
        "is_anyone": may_hold_unprofiled(home),
    }
    given["opted_out"] = consent.opted_out()["email"].to_list()
    readers = pl.DataFrame(marts.sql(_READERS, params=given))
    is_ranked = pl.col("rank").is_not_null()
    return choose_addressees(home, "This audience", readers, among=is_ranked, consent=consent)


def audiences_of(segments: Iterable[Segment], key: str) -> list[Segment]:
    """The segments that rest on this draft's ranking."""
    return [
        segment
        for segment in segments
        if any(isinstance(c, Audience) and c.campaign == key for c in conditions_of(segment.rule))
    ]
