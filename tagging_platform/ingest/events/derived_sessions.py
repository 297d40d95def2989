"""Derives sessions where the source has none."""

import polars as pl


def derived_sessions(activity: pl.DataFrame, idle_minutes: float) -> pl.DataFrame:
    """A `derived_session` for each `row`, named after its visitor and start so that it is stable.

    `activity` has `row`, `site`, `visitor` and `occurred_at`.
    """
    time, whose = pl.col("occurred_at"), pl.col("site", "visitor")
    starts = pl.any_horizontal(whose.ne_missing(whose.shift())) | (
        time.diff() > pl.duration(seconds=idle_minutes * 60)
    )
    start = pl.when(starts).then(time.dt.epoch("s")).forward_fill()
    return activity.sort("site", "visitor", "occurred_at").select(
        "row", derived_session=pl.format("{}-{}", "visitor", start)
    )
