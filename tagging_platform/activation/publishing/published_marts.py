"""The published marts, as the other stores are given them."""

import difflib
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tagging_platform.core.errors import InputError
from tagging_platform.marts.connection import open_marts
from tagging_platform.storage.home import Home

# Ends the description of each table that the platform made. No other is changed or dropped.
OURS = "Published by tagging-platform."

_DESCRIPTIONS = """
    select table_name, comment from duckdb_tables() where database_name = 'interest'
    union all
    select view_name, comment from duckdb_views() where database_name = 'interest' and not internal
    order by 1
"""
_MEANINGS = """
    select column_name, comment from duckdb_columns()
    where database_name = 'interest' and table_name = ? and comment is not null
"""


@dataclass(frozen=True)
class Mart:
    """A published mart. `meanings` holds each column's description."""

    name: str
    path: Path
    description: str
    meanings: dict[str, str]

    def scan(self) -> pl.LazyFrame:
        return scan_in_utc([self.path])


def scan_in_utc(files: list[Path]) -> pl.LazyFrame:
    """Scans with times marked as UTC, so that no reader takes them for local time."""
    rows = pl.scan_parquet(files, glob=False, hive_partitioning=False)
    return rows.with_columns(pl.selectors.datetime(time_zone=None).dt.replace_time_zone("UTC"))


def read_marts(home: Home) -> list[Mart]:
    with open_marts(home) as marts:
        return [
            Mart(
                name,
                home.marts / f"{name}.parquet",
                f"{description or ''} {OURS}".strip(),
                dict(marts.execute(_MEANINGS, [name]).fetchall()),
            )
            for name, description in marts.execute(_DESCRIPTIONS).fetchall()
        ]


def chosen_marts(home: Home) -> list[Mart]:
    """The marts that `publish.marts` names, or else all but the console's own."""
    marts = {mart.name: mart for mart in read_marts(home)}
    for name in set(home.settings.publish.marts).difference(marts):
        hint = "".join(f" Is it {each}?" for each in difflib.get_close_matches(name, marts, n=1))
        raise InputError(f"publish.marts: there is no mart named {name}.{hint}")
    usual = (name for name in marts if not name.startswith("filter_"))
    return [marts[name] for name in dict.fromkeys(home.settings.publish.marts or usual)]


def not_ours(name: str, setting: str) -> InputError:
    return InputError(f"The table {name} is there already, and is not ours. Change {setting}.")
