"""The likely audience of a campaign that has not been sent."""

from collections.abc import Iterable

import polars as pl
from duckdb import DuckDBPyConnection

from tagging_platform.marts.export_policy import PEOPLE_SCHEMA, Addressees, choose_addressees
from tagging_platform.marts.segments.catalogue import Segment
from tagging_platform.marts.segments.rules import Audience, conditions_of
from tagging_platform.storage.home import Home

# Everyone who has read on its topics, so that those who were never ranked can be accounted for.
_READERS = """
    with ranked as (
        select * from campaign_audiences where campaign_key = $key and scheme = $scheme
    )
    select recipient_id, email, affinity, rank, probability
    from recipients left join ranked using (recipient_id)
    where rank is not null or recipient_id in (
        select recipient_id
        from recipient_interest inner join campaign_topics using (scheme, topic_id)
        where campaign_key = $key and scheme = $scheme and not is_sent and profiled_links > 0
    )
    order by rank, recipient_id
"""
_SCHEMA = pl.Schema(
    {**PEOPLE_SCHEMA, "affinity": pl.Float64(), "rank": pl.Int64(), "probability": pl.Float64()}
)


def read_audience(home: Home, marts: DuckDBPyConnection, key: str, scheme: str) -> Addressees:
    """The likeliest first. Those left out are counted among all who have read on its topics."""
    rows = marts.execute(_READERS, {"key": key, "scheme": scheme}).fetchall()
    readers = pl.DataFrame(rows, _SCHEMA, orient="row")
    return choose_addressees(home, "This audience", readers, among=pl.col("rank").is_not_null())


def audiences_of(segments: Iterable[Segment], key: str) -> list[Segment]:
    """The segments that rest on this draft's ranking."""
    return [
        segment
        for segment in segments
        if any(isinstance(c, Audience) and c.campaign == key for c in conditions_of(segment.rule))
    ]
