"""Syncs the outbox to ClickHouse. It holds only link ids, so repeating a batch is idempotent."""

from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa
from more_itertools import chunked

from tagging_platform.activation.clickhouse.client import ClickHouse
from tagging_platform.activation.clickhouse.synced_tables import (
    KEYS,
    PAGES,
    TOPICS,
    TableDifference,
    create_tables,
    differences,
)
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.storage.exclusions import load_exclusions
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.markers import read_marker, write_marker
from tagging_platform.storage.state.schema.infrastructure import outbox
from tagging_platform.storage.state.schema.links import links
from tagging_platform.storage.work.redirects import link_pages

BATCH_LINKS = 2000

_LOCK = _BASIS = "clickhouse"
_EVERY_LINK = 0
_INSERT_ROWS = 100_000
_NEWEST_VERSION = f"""
    select greatest(
        (select max(version) from {TOPICS}), (select max(version) from {PAGES})
    )
"""  # noqa: S608 - our own words


def backlog(state: State) -> int:
    with state.read() as connection:
        return connection.execute(sa.select(sa.func.count()).select_from(outbox)).scalar_one()


def is_behind(home: Home, clickhouse: ClickHouse) -> bool:
    return backlog(home.state) > 0 or read_marker(home.state, _BASIS) != _basis(home, clickhouse)


def sync_changes(home: Home, clickhouse: ClickHouse, *, is_whole: bool = False) -> int:
    """Syncs what was in the outbox, or compares everything. Returns the rows written."""
    with home.lock(_LOCK):
        create_tables(clickhouse)
        version, basis = int(clickhouse.read(_NEWEST_VERSION).item()), _basis(home, clickhouse)
        # Read before the state is, so that an entry is cleared only after its change was seen.
        with home.state.read() as connection:
            entries = [row._asdict() for row in connection.execute(sa.select(outbox))]
        is_whole |= version == 0 or read_marker(home.state, _BASIS) != basis
        if is_whole or any(entry["link_id"] == _EVERY_LINK for entry in entries):
            written = _write(clickhouse, differences(home, clickhouse), version + 1)
            _clear(home.state, entries)
            write_marker(home.state, _BASIS, basis)
            return written
        written = 0
        for batch in chunked(entries, BATCH_LINKS):
            link_ids = _with_targets(home.state, [entry["link_id"] for entry in batch])
            version += 1
            written += _write(clickhouse, differences(home, clickhouse, link_ids), version)
            _clear(home.state, batch)
        return written


def mismatches(home: Home, clickhouse: ClickHouse) -> pl.DataFrame:
    """The `table` and `key` of each row that differs, though no change to it is on its way."""
    with home.lock(_LOCK):
        found = differences(home, clickhouse)
        with home.state.read() as connection:
            waiting = list[int](connection.scalars(sa.select(outbox.c.link_id)))
    excused = [
        link_id
        for batch in chunked(waiting, BATCH_LINKS)
        for link_id in _with_targets(home.state, batch)
    ]
    rows = pl.concat(
        part.select(table=pl.lit(table), key=pl.concat_str(KEYS[table], separator=":"))
        for table, difference in found.items()
        for part in difference
    )
    if _EVERY_LINK in waiting:
        return rows.clear()
    return rows.filter(~pl.col("key").is_in([str(link_id) for link_id in excused]))


def purge_deleted(clickhouse: ClickHouse) -> None:
    """Merges older versions away. One may hold the address of a personal link."""
    for table in KEYS:
        clickhouse.execute(f"optimize table {table} final")


def _basis(home: Home, clickhouse: ClickHouse) -> str:
    """A fingerprint of the inputs to the scores that no database trigger watches."""
    retired = load_exclusions(home.exclusions_file).retired_topics
    threshold = home.settings.tagging.accept_threshold
    return fingerprint(clickhouse.address, clickhouse.database, retired, threshold)


def _with_targets(state: State, link_ids: Sequence[int]) -> list[int]:
    """Adds the links' present and former redirect targets, to which their reviews apply."""
    shown = link_pages(links.c.link_id.in_(link_ids))
    query = sa.select(shown.c.page_link_id)
    with state.read() as connection:
        return sorted({*link_ids, *connection.scalars(query)})


def _write(clickhouse: ClickHouse, found: dict[str, TableDifference], version: int) -> int:
    for table, (changed, gone) in found.items():
        for rows, is_deleted in ((changed, 0), (gone, 1)):
            marked = rows.with_columns(version=pl.lit(version), is_deleted=pl.lit(is_deleted))
            for batch in marked.iter_slices(_INSERT_ROWS):
                clickhouse.insert(table, batch)
    return sum(difference.rows for difference in found.values())


def _clear(state: State, entries: Sequence[dict[str, int]]) -> None:
    """Deletes synced entries from the outbox, except those that were written again meanwhile."""
    delete = outbox.delete().where(*(column == sa.bindparam(column.name) for column in outbox.c))
    for batch in chunked(entries, BATCH_LINKS):
        with state.write(changes_marts=False) as connection:
            connection.execute(delete, batch)
