"""Keeps chosen columns of a table about people. The table itself is never stored."""

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from tagging_platform.core import clock
from tagging_platform.core.errors import FileError, InputError
from tagging_platform.core.files.fields import field_key
from tagging_platform.core.text.words import plural
from tagging_platform.ingest.attributes.attribute_store import (
    Attribute,
    attribute_name,
    known_ids,
    list_attributes,
    save_values,
)
from tagging_platform.ingest.attributes.sensitive_columns import (
    SensitiveColumnsError,
    sensitive_subject,
)
from tagging_platform.ingest.attributes.value_types import (
    Spelling,
    TypedColumn,
    UnclearCellError,
    ValueType,
    type_column,
)
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.identity.opaque_ids import OWN_SCOPE, IdHasher
from tagging_platform.ingest.identity.placeholders import is_placeholder
from tagging_platform.ingest.logs.lookups import ADDRESSES, PERSON_IDS
from tagging_platform.ingest.logs.pseudonyms import tidy_identifiers
from tagging_platform.ingest.suppression.mentions import MentionFinder
from tagging_platform.ingest.suppression.suppression_hashes import SuppressionHashes
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.database import State

MAX_ATTRIBUTES = 50
LONGEST_NAME = 100
LONGEST_VALUE = 500

_MOST_NAMES_SHOWN = 40


@dataclass(frozen=True)
class AttributeReport:
    """The outcome of an import. `notes` are for the user, and name nobody."""

    people: int
    changes: int
    attributes: dict[str, ValueType]
    notes: list[str]

    def summary(self) -> str:
        kept = ", ".join(f"{name} ({kind})" for name, kind in self.attributes.items())
        people = plural(self.people, "person", "people")
        return f"Kept {kept} for {people}. Values changed: {self.changes:,}."


@dataclass(frozen=True)
class PeopleTable:
    """The columns to keep, as text, beside whom each row is about and its line."""

    source: str
    people: pl.Series
    lines: pl.Series
    columns: Mapping[str, pl.Series]
    """By attribute name."""
    left_out: Sequence[str]
    spelling: Spelling = field(default_factory=Spelling)


def store_attributes(
    home: Home,
    rows: pl.DataFrame,
    columns: Sequence[str],
    *,
    source: str,
    confirmed: Collection[str] = (),
) -> AttributeReport:
    """Keeps `columns` of a query's rows. A later row or call wins, and a null clears."""
    flat = rows.select(name for name, dtype in rows.schema.items() if not dtype.is_nested())
    texts = flat.select(pl.all().cast(pl.String).str.strip_chars().replace("", None))
    person = person_column(source, {each.name: each.drop_nulls().head(200) for each in texts})
    chosen = choose_columns(source, texts.columns, columns, person)
    table = PeopleTable(
        source,
        texts[person],
        pl.int_range(1, rows.height + 1, eager=True),
        {name: texts[header] for name, header in chosen.items()},
        [each for each in rows.columns if each not in (person, *chosen.values())],
    )
    return store_table(home, table, confirmed)


def person_column(source: str, samples: Mapping[str, Iterable[str]]) -> str:
    """The header of the addresses or, where there are none, of the ids."""
    headers = {field_key(header): header for header in samples}
    holding = [h for h, cells in samples.items() if any("@" in cell for cell in cells)]
    # An empty column of addresses still counts, or a batch with none would be keyed by its ids.
    named = [headers[key] for key in map(field_key, ADDRESSES) if key in headers]
    candidates = [
        *(header for header in named if header in holding),
        *(header for header in holding if "mail" in header.lower()),
        *(header for header in named if "mail" in header.lower()),
        *(headers[key] for key in map(field_key, PERSON_IDS) if key in headers),
    ]
    if not candidates:
        cause = "it needs a column of addresses, such as email, or of ids, such as user_id"
        raise FileError(source, cause)
    return candidates[0]


def choose_columns(
    source: str, headers: Sequence[str], wanted: Sequence[str], person: str
) -> dict[str, str]:
    """The header of each wanted column, by its attribute's name. Commas may part several."""
    keys = {header: field_key(attribute_name(header)) for header in headers}
    chosen: dict[str, str] = {}
    for text in wanted:
        is_one = field_key(attribute_name(text)) in keys.values()
        for each in [text] if is_one else filter(str.strip, text.split(",")):
            header = _find_header(source, keys, each)
            if header == person:
                raise FileError(source, f"{header} says who each row is about, so it is not kept")
            chosen[attribute_name(header)] = header
    if not chosen:
        raise InputError("Choose at least one column to keep.")
    return chosen


def store_table(home: Home, table: PeopleTable, confirmed: Collection[str]) -> AttributeReport:
    """Stores all of it or none."""
    identifiers = tidy_identifiers(table.people.alias("who")).to_frame()
    named = identifiers.select(pl.when(~is_placeholder(pl.col("who"))).then("who")).to_series()
    source_ids = IdHasher(home.state.identity_key()).source_ids(named, OWN_SCOPE)
    notes = _counted("Rows that name nobody", source_ids.is_null(), table.lines)
    # Under the lock, an import is either seen by an erasure's sweep or sees its list.
    with home.lock(import_files.LOCK):
        suppressions = SuppressionHashes.read(home.state)
        finder = MentionFinder(suppressions.erased())
        typed, described = _describe(home.state, table, confirmed, finder.redact(table.source))
        is_listed = suppressions.contains_ids(source_ids)
        rows = pl.DataFrame({name: column.values for name, column in typed.items()})
        # No attribute's name starts with an underscore.
        rows = rows.with_columns(_id=source_ids).filter(~is_listed).drop_nulls("_id")
        people = rows.group_by("_id").agg(pl.all().drop_nulls().last())
        values = people.unpivot(index="_id", variable_name="_name")
        values = values.rename({"_id": "source_id", "_name": "attribute"})
        mentions = {text: finder.redact(text) for text in finder.mentioning(values["value"])}
        values = values.with_columns(pl.col("value").replace(mentions))
        changes = save_values(home.state, described, values)
    if listed := is_listed.sum():
        notes.append(f"Rows left out for the do-not-profile list: {listed:,}.")
    if repeats := rows.height - people.height:
        notes.append(f"Rows that repeat a person, whose last value is kept: {repeats:,}.")
    for name, column in typed.items():
        label = f"Values of {name} that are not {column.type}s, and so meet no < or >"
        notes += _counted(label, column.is_stray, table.lines)
    if table.left_out:
        notes.append(finder.redact(f"Columns not kept: {_listed(table.left_out)}."))
    return AttributeReport(people.height, changes, {n: c.type for n, c in typed.items()}, notes)


def count_unknown(home: Home, table: PeopleTable) -> int:
    """How many of its people no import names. Their values wait for one that does."""
    named = tidy_identifiers(table.people.alias("who")).drop_nulls().unique()
    ids = IdHasher(home.state.identity_key()).source_ids(named, OWN_SCOPE)
    ids = ids.filter(~SuppressionHashes.read(home.state).contains_ids(ids))
    return int((~ids.is_in(known_ids(home)["source_id"].implode())).sum())


def _describe(
    state: State, table: PeopleTable, confirmed: Collection[str], source: str
) -> tuple[dict[str, TypedColumn], list[Attribute]]:
    known = list_attributes(state)
    if len({*known, *table.columns}) > MAX_ATTRIBUTES:
        raise InputError(f"There can be {MAX_ATTRIBUTES} attributes at most. Remove some first.")
    was_confirmed = {name for name, each in known.items() if each.is_sensitive}
    subjects = {
        name: subject
        for name, cells in table.columns.items()
        if name not in was_confirmed and (subject := sensitive_subject(name, cells))
    }
    allowed = set(map(field_key, map(attribute_name, confirmed)))
    if waiting := {n: subject for n, subject in subjects.items() if field_key(n) not in allowed}:
        raise SensitiveColumnsError(waiting)
    typed = {name: _typed(table, name, known.get(name)) for name in table.columns}
    described = [
        Attribute(
            name=name,
            type=column.type,
            is_sensitive=name in was_confirmed or field_key(name) in allowed,
            source=source,
            changed_at=clock.now(),
        )
        for name, column in typed.items()
    ]
    return typed, described


def _typed(table: PeopleTable, name: str, known: Attribute | None) -> TypedColumn:
    cells = table.columns[name].str.replace_all("\0", "")
    for row in (cells.str.len_chars() > LONGEST_VALUE).arg_true().head(1):
        raise FileError(
            table.source, f"{name} is over {LONGEST_VALUE} characters", table.lines[row]
        )
    try:
        return type_column(name, cells, table.spelling, known.type if known else None)
    except UnclearCellError as error:
        raise FileError(table.source, f"{name} {error}", table.lines[error.row]) from None


def _find_header(source: str, keys: Mapping[str, str], text: str) -> str:
    key = field_key(attribute_name(text))
    found = [header for header in keys if key and keys[header] == key]
    if len(found) > 1:
        raise FileError(source, f"{' and '.join(found)} would have the same name; rename one")
    if not found:
        close = difflib.get_close_matches(text, keys, n=1)
        hint = f"Is it {close[0]}?" if close else f"It has {_listed(list(keys))}."
        raise FileError(source, f"it has no column {text.strip()}. {hint}")
    if len(key) > LONGEST_NAME:
        raise FileError(source, f"a column's name can have {LONGEST_NAME} characters at most")
    return found[0]


def _counted(label: str, is_one: pl.Series, lines: pl.Series) -> list[str]:
    found = lines.filter(is_one)
    return [f"{label}: {len(found):,}, the first on line {found[0]:,}."] if len(found) else []


def _listed(headers: Sequence[str]) -> str:
    more = len(headers) - _MOST_NAMES_SHOWN
    return ", ".join(headers[:_MOST_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
