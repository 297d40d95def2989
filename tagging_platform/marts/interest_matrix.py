"""The interest matrix: a campaign's engagements joined to tags, undecayed and under source ids."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl
import sqlalchemy as sa

from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake import Lake
from tagging_platform.storage.lake.layout import EVENTS, INTEREST_MATRIX, partition_key
from tagging_platform.storage.state.frames import read_frame
from tagging_platform.storage.state.partitions import built_fingerprints, record_fingerprints
from tagging_platform.storage.state.schema.links import campaign_links
from tagging_platform.tagging.sensitivity.page_screen import screened_history
from tagging_platform.tagging.tags.tag_history import TagHistory, valid_at

ASSET = "interest_matrix"
LOCK = "interest_matrix"
# Raise it when the rules or columns change, so that every stored partition is built again.
_RULES_VERSION = 4
_BATCH_BYTES = 4_000_000
# A statement can take only so many parameters.
_MOST_NAMED_KEYS = 1000
_IS_WITHHELD = pl.col("is_withheld")


def build_matrices(home: Home, campaign_keys: Sequence[str]) -> list[str]:
    """Builds those campaigns whose events or tags have changed, and returns their keys."""
    # The state is read under the lock, so that an older build never lands last.
    with home.lock(LOCK):
        return build_matrices_from(home, screened_history(home), campaign_keys)


def build_matrices_from(home: Home, history: TagHistory, campaign_keys: Sequence[str]) -> list[str]:
    """As `build_matrices`, for a caller that holds `LOCK` and read `history` under it."""
    tag_sets = history.tag_sets()
    wanted = _fingerprints(home, history.link_pages, tag_sets, campaign_keys)
    built = built_fingerprints(home.state, ASSET)
    stale = [
        key
        for key in campaign_keys
        if key in wanted
        and (
            wanted[key] != built.get(key)
            or not home.lake.exists(partition_key(INTEREST_MATRIX, key))
        )
    ]
    for batch in _in_batches(home.lake, stale):
        # Cleared first, so that a killed build leaves these campaigns stale.
        _record(home, dict.fromkeys(batch, ""))
        events = scan_partitions(home.lake, EVENTS, batch)
        _write(home.lake, batch, interest_matrix(events, history.link_pages, tag_sets))
        _record(home, {key: wanted[key] for key in batch})
    return stale


def _in_batches(lake: Lake, campaign_keys: Sequence[str]) -> Iterator[list[str]]:
    """Small campaigns share a query, whose fixed cost is many times that of their rows."""
    batch: list[str] = []
    filled = 0
    for key in campaign_keys:
        size = lake.local_path(partition_key(EVENTS, key)).stat().st_size
        if batch and filled + size > _BATCH_BYTES:
            yield batch
            batch, filled = [], 0
        batch.append(key)
        filled += size
    if batch:
        yield batch


def _write(lake: Lake, campaign_keys: Sequence[str], matrix: pl.LazyFrame) -> None:
    if len(campaign_keys) == 1:
        with lake.writing(partition_key(INTEREST_MATRIX, campaign_keys[0])) as path:
            matrix.sink_parquet(path, compression_level=1)
        return
    rows = matrix.collect()
    parts = rows.partition_by("campaign_key", as_dict=True)
    for key in campaign_keys:
        with lake.writing(partition_key(INTEREST_MATRIX, key)) as path:
            parts.get((key,), rows.clear()).write_parquet(path, compression_level=1)


def interest_matrix(
    events: pl.LazyFrame, link_pages: pl.DataFrame, tag_sets: pl.DataFrame
) -> pl.LazyFrame:
    """The `engagement_topics` that may reach a person."""
    return engagement_topics(events, link_pages, tag_sets).filter(~_IS_WITHHELD).drop("is_withheld")


def withheld_engagements(
    events: pl.LazyFrame, link_pages: pl.DataFrame, tag_sets: pl.DataFrame
) -> pl.LazyFrame:
    """One row per engagement that the matrix lacks, for the totals of pages and topics."""
    is_wholly_withheld = _IS_WITHHELD & (pl.col("tag_number") == 1)
    pages = tag_sets.filter(is_wholly_withheld)
    leading_there = link_pages.join(pages, left_on="page_link_id", right_on="link_id", how="semi")
    return engagement_topics(events, leading_there, tag_sets).filter(is_wholly_withheld)


def engagement_topics(
    events: pl.LazyFrame, link_pages: pl.DataFrame, tag_sets: pl.DataFrame
) -> pl.LazyFrame:
    """One row per engagement and topic. An engagement that earns none keeps one row.

    Its `link_id` holds the page that the link showed at the time. `hits` counts its clicks or,
    where it has a session, its page views.
    """
    time = pl.col("occurred_at")
    engagements = (
        events.filter(
            pl.col("status") == "counted",
            pl.col("event").is_in(["click", "page_view"]),
            pl.col("source_id").is_not_null(),
        )
        .join(link_pages.lazy().filter("earns_interest"), on="link_id")
        .filter(
            (time >= pl.col("valid_from")).fill_null(value=True),
            (time < pl.col("valid_until")).fill_null(value=True),
        )
        .group_by(
            "campaign_key",
            "source_id",
            session_id=pl.when(pl.col("event") == "page_view").then("session_id"),
            link_id="page_link_id",
        )
        .agg(
            first_engaged_at=time.min(),
            engaged_at=time.max(),
            hits=pl.len().cast(pl.Int32),
        )
    )
    periods = tag_sets.lazy().select("link_id", "valid_from").unique()
    # Most pages have only ever had one set of tags, and their engagements need no sorting by time.
    lasting = periods.filter(pl.len().over("link_id") == 1)
    others = engagements.join(lasting, on="link_id", how="anti")
    dated = [
        engagements.join(lasting, "link_id"),
        valid_at(others, "engaged_at", periods, ["link_id"]),
    ]
    return (
        pl.concat(dated)
        .join(tag_sets.lazy(), on=["link_id", "valid_from"], how="left")
        .with_columns(pl.col("tag_number").fill_null(1), _IS_WITHHELD.fill_null(value=False))
        .drop("valid_from")
    )


def count_engagements(home: Home, campaign_keys: Sequence[str]) -> dict[str, int]:
    is_first = pl.col("tag_number") == 1
    counts = scan_partitions(home.lake, INTEREST_MATRIX, campaign_keys).select(
        engagements=is_first.sum(),
        engagements_with_a_topic=(is_first & pl.col("topic_id").is_not_null()).sum(),
    )
    return counts.collect().row(0, named=True)


def scan_partitions(lake: Lake, folder: str, campaign_keys: Sequence[str]) -> pl.LazyFrame:
    """Those campaigns' files in `EVENTS` or `INTEREST_MATRIX`, as one table."""
    paths = [lake.local_path(partition_key(folder, key)) for key in campaign_keys]
    return pl.scan_parquet(paths, glob=False)


def _fingerprints(
    home: Home, link_pages: pl.DataFrame, tag_sets: pl.DataFrame, keys: Sequence[str]
) -> dict[str, str]:
    """For each campaign that has events, a digest of them and of all its links' pages and tags."""
    query = sa.select(campaign_links)
    if len(keys) <= _MOST_NAMED_KEYS:
        query = query.where(campaign_links.c.campaign_key.in_(keys))
    with home.state.read() as connection:
        used = read_frame(connection, query)
    # Polars may hash differently after an upgrade, which costs a rebuild and nothing more.
    by_link = (
        link_pages.join(tag_sets, left_on="page_link_id", right_on="link_id", how="left")
        .select("link_id", digest=pl.struct(pl.all()).hash())
        .group_by("link_id")
        .agg(pl.col("digest").bitwise_xor())
    )
    by_campaign = (
        used.join(by_link, on="link_id")
        .group_by("campaign_key")
        .agg(pl.col("digest").bitwise_xor())
    )
    digests, events = dict(by_campaign.iter_rows()), built_fingerprints(home.state, "events")
    return {
        key: fingerprint(_RULES_VERSION, events[key], digests.get(key))
        for key in keys
        if key in events
    }


def _record(home: Home, digests: Mapping[str, str]) -> None:
    with home.state.write(changes_marts=False) as connection:
        record_fingerprints(connection, ASSET, digests)
