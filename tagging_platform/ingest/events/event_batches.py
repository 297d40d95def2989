"""Cuts campaigns into batches that fit in memory, in one pass over their rows."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from tagging_platform.ingest.events.campaign_inputs import CampaignInputs

BATCH_ROWS = 500_000


def in_batches(
    rows: pl.LazyFrame, inputs: Mapping[str, CampaignInputs], scratch: Path
) -> Iterator[pl.DataFrame]:
    """Small campaigns share a batch. A large one is cut by `actor`, whose rows stay together."""
    if sum(each.event_rows for each in inputs.values()) <= BATCH_ROWS:
        yield rows.collect(engine="streaming")
        return
    actor = pl.coalesce("actor", pl.col("occurred_at").dt.epoch("s").cast(pl.String))
    batch = pl.col("first") + actor.hash() % pl.col("count")
    cut = rows.join(_plan(inputs).lazy(), "campaign_key").with_columns(batch=batch)
    pieces: dict[int, list[Path]] = {}
    for number, chunk in enumerate(cut.collect_batches(chunk_size=BATCH_ROWS // 2)):
        for (key,), piece in chunk.partition_by("batch", as_dict=True).items():
            path = scratch / f"bronze-{key}-{number}.arrow"
            piece.drop("first", "count", "batch").write_ipc(path, compression="lz4")
            pieces.setdefault(key, []).append(path)
    for paths in pieces.values():
        yield pl.concat(pl.read_ipc(path.read_bytes()) for path in paths)
        for path in paths:
            path.unlink()


def _plan(inputs: Mapping[str, CampaignInputs]) -> pl.DataFrame:
    """The `first` batch of each campaign, and the `count` of batches that it is cut into."""
    plan, batch, filled = [], 0, 0
    for key, each in inputs.items():
        if filled + each.event_rows > BATCH_ROWS:
            batch, filled = batch + 1, 0
        count = max(math.ceil(each.event_rows / BATCH_ROWS), 1)
        plan.append((key, batch, count))
        batch, filled = batch + count - 1, filled + each.event_rows
    schema = {"campaign_key": pl.String, "first": pl.UInt64, "count": pl.UInt64}
    return pl.DataFrame(plan, schema, orient="row")
