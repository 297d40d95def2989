"""The two synced tables: what the state says they should hold, and what they do.

A row is replaced by a newer version of itself, and deleted by one that says so. All of a page's
scores are one row, so no reader sees half of a change. Views hide both facts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
from clickhouse_connect.driver.binding import format_str

from tagging_platform.activation.clickhouse.client import ClickHouse
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.frames import read_frame
from tagging_platform.storage.state.schema.links import links
from tagging_platform.tagging.tags.tag_history import TagHistory
from tagging_platform.tagging.tags.withheld_pages import WithheldTopics, is_among
from tagging_platform.taxonomy.current_trees import current_trees, topics_table

TOPICS = "_synced_topics"
PAGES = "_synced_pages"
KEYS = {TOPICS: ["scheme", "topic_id"], PAGES: ["link_id"]}

_VERSIONED = "version UInt64, is_deleted UInt8) engine ReplacingMergeTree(version, is_deleted)"
_DEFINITIONS = (
    f"""create table if not exists {TOPICS} (
        scheme String, topic_id String, parent_id Nullable(String), name String,
        path Nullable(String), is_sensitive Nullable(Bool), merged_into Nullable(String),
        {_VERSIONED} order by (scheme, topic_id)""",
    f"""create table if not exists {PAGES} (
        link_id Int64, url String,
        schemes Array(String), topic_ids Array(String), weights Array(Float64),
        {_VERSIONED} order by link_id""",
    f"""create view if not exists live_topics as
        select * except (version, is_deleted) from {TOPICS} final""",  # noqa: S608 - our own words
    f"""create view if not exists live_page_scores as
        select link_id, url, scheme, topic_id, weight from {PAGES} final
        array join schemes as scheme, topic_ids as topic_id, weights as weight""",  # noqa: S608
)


class TableDifference(NamedTuple):
    """The rows that a table lacks or has wrong, and the keys of those that it should not have."""

    changed: pl.DataFrame
    gone: pl.DataFrame

    @property
    def rows(self) -> int:
        return self.changed.height + self.gone.height


def create_tables(clickhouse: ClickHouse) -> None:
    clickhouse.create_database()
    for definition in _DEFINITIONS:
        clickhouse.execute(definition)


def differences(
    home: Home, clickhouse: ClickHouse, link_ids: Sequence[int] | None = None
) -> dict[str, TableDifference]:
    """How each table differs from the state, for some links or for every link and topic."""
    if link_ids is None:
        wanted = {TOPICS: _topics(home), PAGES: _pages(home, None)}
        return {table: _compare(clickhouse, table, rows, "true") for table, rows in wanted.items()}
    among = f"link_id in ({', '.join(map(str, link_ids))})"
    return {PAGES: _compare(clickhouse, PAGES, _pages(home, link_ids), among)}


def scores_of_topic(clickhouse: ClickHouse, scheme: str, topic_id: str) -> pl.DataFrame:
    """Each page's `url` and `weight`."""
    return clickhouse.read(
        "select url, weight from live_page_scores "  # noqa: S608 - quoted
        f"where scheme = {format_str(scheme)} and topic_id = {format_str(topic_id)}"
    )


def _topics(home: Home) -> pl.DataFrame:
    trees = current_trees(home.state, home.exclusions_file)
    merged = [
        (tree.name, old, tree.former[old].name, heir)
        for tree in trees
        for old, heir in tree.merges().items()
    ]
    texts = dict.fromkeys(("scheme", "topic_id", "name", "merged_into"), pl.String)
    columns = ("scheme", "topic_id", "parent_id", "name", "path", "is_sensitive")
    is_withheld = is_among(WithheldTopics.read(home.state).all)
    standing = topics_table(trees).with_columns(is_sensitive=is_withheld)
    parts = standing.select(columns), pl.DataFrame(merged, texts, orient="row")
    return pl.concat(parts, how="diagonal")


def _pages(home: Home, link_ids: Sequence[int] | None) -> pl.DataFrame:
    """Pages' scores as in `page_topics`: each topic takes the largest weight beneath it."""
    history = TagHistory.read(home, link_ids=link_ids)
    query = links.select().with_only_columns(links.c.link_id, links.c.url)
    query = query.where(links.c.target_link_id.is_(None))
    with home.state.read() as connection:
        urls = read_frame(
            connection, query if link_ids is None else query.where(links.c.link_id.in_(link_ids))
        )
    return (
        history.latest_tags()
        .filter(pl.col("weight") > 0)
        .join(history.topics, ["scheme", "topic_id"])
        .explode("lineage")
        .group_by("link_id", "scheme", "lineage")
        .agg(pl.col("weight").max())
        .sort("link_id", "scheme", "lineage")
        .group_by("link_id")
        .agg(schemes="scheme", topic_ids="lineage", weights="weight")
        .join(urls, "link_id")
    )


def _compare(
    clickhouse: ClickHouse, table: str, wanted: pl.DataFrame, where: str
) -> TableDifference:
    query = f"select {', '.join(wanted.columns)} from {table} final where {where}"  # noqa: S608
    present = clickhouse.read(query).cast(wanted.schema)
    return TableDifference(
        wanted.join(present, wanted.columns, how="anti", nulls_equal=True),
        present.select(KEYS[table]).join(wanted, KEYS[table], how="anti"),
    )
