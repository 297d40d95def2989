"""Reads a small table, such as a taxonomy or a list of reviews."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.fields import field_key
from tagging_platform.core.files.formats import open_tables
from tagging_platform.core.files.table import FAULT, LINE, Table
from tagging_platform.core.files.unpacked_files import unpacked

MAX_ROWS = 5_000_000


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> pl.DataFrame:
    """The table in `path` as trimmed text, with empty cells null and each row's `line`.

    `columns` maps each wanted name to the other headers it may have. One that the file lacks is
    all null, unless it is `required`.
    """
    keys = {name: [field_key(n) for n in (name, *others)] for name, others in columns.items()}
    known = {key for spellings in keys.values() for key in spellings}
    with unpacked(path, str(path)) as members:
        tables = [table for member in members for table in open_tables(member, known)]
        table = _choose(str(path), tables, {name: keys[name] for name in required})
        rows = _read_whole(table, known)
    # In JSON a field may first appear far down, so presence is judged on all the rows.
    found = {name: next((key for key in keys[name] if key in rows), None) for name in columns}
    return rows.select(
        pl.col(LINE).alias("line"),
        *((_as_typed(k) if k else pl.lit(None, pl.String)).alias(n) for n, k in found.items()),
    )


def read_columns(table: Table, paths: set[str], as_line: str = "line") -> pl.DataFrame:
    """As `read_table`, for a caller that has opened the table. Columns are named by field key."""
    rows, keys = _read_whole(table, paths), set(map(field_key, paths))
    return rows.select(
        pl.col(LINE).alias(as_line),
        *(_as_typed(key) if key in rows else pl.lit(None, pl.String).alias(key) for key in keys),
    )


def _choose(file: str, tables: list[Table], required: Mapping[str, Sequence[str]]) -> Table:
    """The one sheet, or the one file of an archive, that has the required columns."""

    def missing(table: Table) -> list[str]:
        return [name for name, keys in required.items() if table.sample.keys().isdisjoint(keys)]

    if not tables:
        raise FileError(file, "it is empty")
    best, *others = sorted(tables, key=lambda table: len(missing(table)))
    if lacking := missing(best):
        raise FileError(best.name, f"it has no column {lacking[0]}", best.header_line)
    if others and not missing(others[0]):
        raise FileError(file, f"both {best.name} and {others[0].name} could be meant; keep one")
    return best


def _read_whole(table: Table, keys: set[str]) -> pl.DataFrame:
    batches, height = [pl.DataFrame(schema={LINE: pl.Int64, FAULT: pl.String})], 0
    for batch in table.batches(keys):
        for line, fault in batch.select(LINE, FAULT).drop_nulls().head(1).rows():
            raise FileError(table.name, f"this row has {fault}", line)
        batches.append(batch)
        height += batch.height
        if height > MAX_ROWS:
            raise FileError(table.name, f"it has over {MAX_ROWS:,} rows")
    return pl.concat(batches, how="diagonal")


def _as_typed(key: str) -> pl.Expr:
    """Removes the apostrophe that an export puts before text that looks like a formula."""
    return pl.col(key).str.replace(r"^'('*[=+\-@\t\r])", "$1").str.normalize("NFC")
