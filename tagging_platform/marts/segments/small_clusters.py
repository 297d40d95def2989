"""The clusters that have too few pages for anyone to lean to them.

Counting pages takes seconds in a large home, so each build does it for the catalogue.
"""

import json

import polars as pl

from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.markers import read_marker, write_marker

FEWEST_PAGES = 5

_MARKER = "small_clusters"


def record_small_clusters(state: State, topics: pl.DataFrame, tag_sets: pl.DataFrame) -> None:
    """Takes the frozen sources of those names. Where every cluster is small, the larger stay."""
    pages = (
        topics.join(tag_sets.filter("is_current"), ["scheme", "topic_id"], "left")
        .group_by("scheme", "cluster_id")
        .agg(pages=pl.col("link_id").drop_nulls().n_unique())
    )
    count = pl.col("pages")
    small = pages.filter(count < FEWEST_PAGES, 2 * count < count.max().over("scheme"))
    write_marker(state, _MARKER, json.dumps(sorted(small.select("scheme", "cluster_id").rows())))


def read_small_clusters(state: State) -> set[tuple[str, str]]:
    """Each small cluster's scheme and id, as of the last build."""
    return {(scheme, name) for scheme, name in json.loads(read_marker(state, _MARKER) or "[]")}
