"""Reads attributes from a CRM's export."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.fields import field_key, leaf_fields
from tagging_platform.core.files.formats import open_tables
from tagging_platform.core.files.small_tables import read_columns
from tagging_platform.core.files.table import Grid, Table
from tagging_platform.core.files.unpacked_files import unpacked
from tagging_platform.core.settings.ingest import DateOrder
from tagging_platform.ingest.attributes.attribute_import import (
    AttributeReport,
    PeopleTable,
    choose_columns,
    count_unknown,
    person_column,
    store_table,
)
from tagging_platform.ingest.attributes.attribute_store import attribute_name
from tagging_platform.ingest.attributes.sensitive_columns import sensitive_subject
from tagging_platform.ingest.attributes.value_types import Spelling
from tagging_platform.ingest.logs import lookups
from tagging_platform.storage.home import Home
from tagging_platform.storage.scratch import import_scratch


@dataclass(frozen=True)
class OfferedColumn:
    """A column that could be kept, judged by the file's first rows."""

    header: str
    name: str
    examples: list[str]
    sensitive_subject: str | None


def offered_columns(cache: Path, path: Path) -> list[OfferedColumn]:
    with _opened(cache, path, ()) as (table, person):
        return [
            OfferedColumn(
                header,
                name,
                list(dict.fromkeys(cells))[:3],
                sensitive_subject(name, pl.Series(cells, dtype=pl.String)),
            )
            for header, cells in _samples(table).items()
            if header != person and (name := attribute_name(header))
        ]


def import_attribute_file(
    home: Home,
    path: Path,
    columns: Sequence[str],
    confirmed: Collection[str] = (),
    date_order: DateOrder | None = None,
) -> AttributeReport:
    with _opened(home.cache, path, columns) as (table, person):
        headers = list(_samples(table))
        chosen = choose_columns(table.name, headers, columns, person)
        kept = {person, *chosen.values()}
        rows = read_columns(table, kept, as_line="_line")
    if rows.is_empty():
        raise FileError(table.name, "it has a header but no rows")
    read = PeopleTable(
        table.name,
        rows[field_key(person)],
        rows["_line"],
        {name: rows[field_key(header)] for name, header in chosen.items()},
        [header for header in headers if header not in kept],
        Spelling(date_order, table.has_decimal_commas),
    )
    report = store_table(home, read, confirmed)
    if not (unknown := count_unknown(home, read)):
        return report
    note = (
        f"People who are in no log or lookup under their {person}: {unknown:,}. Their values will "
        "count once they are."
    )
    return replace(report, notes=[note, *report.notes])


@contextmanager
def _opened(cache: Path, path: Path, columns: Sequence[str]) -> Iterator[tuple[Table, str]]:
    """The file's one table of people, and its column that names them."""
    known = set(map(field_key, [*lookups.PATHS, *columns]))
    with import_scratch(cache) as folder, unpacked(path, path.name, folder) as members:
        found, faults = [], []
        for table in (each for member in members for each in open_tables(member, known)):
            try:
                found.append((table, person_column(table.name, _samples(table))))
            except FileError as error:
                faults.append(error)
        if len(found) > 1:
            first, second, *_ = (table.name for table, _ in found)
            raise FileError(path.name, f"both {first} and {second} could be meant; keep one")
        if not found:
            raise faults[0] if faults else FileError(path.name, "it is empty")
        yield found[0]


def _samples(table: Table) -> dict[str, list[str]]:
    """Each column's first values, by its header. In JSON a header is a dotted path."""
    paths = (path for record in table.first_records for path, _ in leaf_fields(record))
    headers = table.header if isinstance(table, Grid) else paths
    return {header: table.sample.get(field_key(header), []) for header in headers if header}
