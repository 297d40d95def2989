"""Tables: id and parent columns, a column per level, or a column of paths."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.fields import field_key
from tagging_platform.core.files.small_tables import read_columns
from tagging_platform.core.files.table import Table
from tagging_platform.taxonomy.formats.codes import nest_by_code, parents_by_code
from tagging_platform.taxonomy.formats.entries import (
    PATH_STEP,
    ParsedTaxonomy,
    TopicRecord,
    split_path,
)
from tagging_platform.taxonomy.formats.topic_fields import (
    FIELDS,
    choose_language,
    is_retired,
    read_flag,
    split_ids,
    translated_field,
)
from tagging_platform.taxonomy.names import name_key

_Row = dict[str, Any]

_NUMBERED = ("level", "tier", "l", "lvl", "category", "categorylevel", "topic", "topiclevel")
_LEVEL = re.compile(rf"(?:{'|'.join(_NUMBERED)})(\d\d?)(?:name|newscode)?")
_NAMED_LEVELS = (
    *("cluster", "theme", "category", "subcategory", "subsubcategory"),
    *("topic", "subtopic", "subsubtopic"),
)
# A file meant for a spreadsheet writes ="03" to keep the zero.
_AS_FORMULA = r'^="(.*)"$'
_OTHER_STEPS = ("::", " / ", "|", "/")

KNOWN_HEADERS = frozenset(
    [
        *(key for keys in FIELDS.values() for key in keys),
        *(f"{word}{number}" for word in _NUMBERED for number in range(4)),
        *_NAMED_LEVELS,
    ]
)


def is_taxonomy(table: Table) -> bool:
    """Whether the header shows both what the topics are called and where they sit."""
    found = _fields(table)
    has_names = "name" in found or bool(_translations(table, "name"))
    # With a column that is not understood, a misspelt `parent` would flatten the tree in silence.
    translated = {field_key(header) for header in table.header if translated_field(header)}
    is_flat = set(table.sample) <= KNOWN_HEADERS | translated | {""}
    is_placed = "parent" in found or is_flat or _has_nested_codes(table, found)
    return bool(_levels(table) or "path" in found or (has_names and is_placed))


def explain_header(table: Table) -> FileError:
    lacking = "parent_id" if "name" in _fields(table) else "name"
    cause = (
        f"it has no column {lacking}. A taxonomy needs the columns id, parent_id and name, a "
        "column per level (Level 1, Level 2, ...) or a column of paths such as A > B > C"
    )
    return FileError(table.name, cause, table.header_line)


def read_rows(table: Table, language: str | None) -> ParsedTaxonomy:
    found, levels = _fields(table), _levels(table)
    rows = _read(table, found, levels, language)
    listing = ParsedTaxonomy(table.name)
    paths = _level_paths(table, rows, levels) if levels else _split_paths([r["path"] for r in rows])
    needs_id = "parent" in found and "id" in found
    is_unplaced = not (levels or found.keys() & {"parent", "path"})
    has_codes = is_unplaced and _has_nested_codes(table, found)
    for row, path in zip(rows, paths, strict=True):
        steps = path if _ends_at_the_topic(row, path) else [*path, row["name"] or ""]
        entry = _entry(table, row, row["name"] or steps[-1], needs_id=needs_id)
        if "parent" in found or not entry.name or has_codes:
            listing.add(entry)
        else:
            listing.add_at(steps, entry)
    if "parent" in found:
        _note_disagreements(listing, paths)
    elif has_codes:
        codes = [row["code" if "code" in found else "id"] for row in rows]
        nest_by_code(listing, codes, are_ids=_are_ids(found))
    return listing


def _has_nested_codes(table: Table, found: dict[str, str]) -> bool:
    cells = table.sample.get(found.get("code") or found.get("id", ""), [])
    codes = [re.sub(_AS_FORMULA, r"\1", cell) for cell in cells]
    return bool(parents_by_code(codes, are_ids=_are_ids(found)))


def _are_ids(found: dict[str, str]) -> bool:
    return not found.get("code", "").endswith(("code", "notation"))


def _prefixed_fields(table: Table) -> dict[str, str]:
    """Finds columns that are named after their classification, such as CIPCode and CIPTitle."""
    endings = {"name": ("title", "name", "label"), "description": ("definition", "description")}
    for stem in (key.removesuffix("code") for key in table.sample if key.endswith("code")):
        found = {
            name: stem + ending
            for name, words in endings.items()
            for ending in reversed(words)
            if stem + ending in table.sample
        }
        if "name" in found and not stem.startswith("parent"):
            status = {"status": "action"} if "action" in table.sample else {}
            return {"code": f"{stem}code", **status, **found}
    return {}


def _fields(table: Table) -> dict[str, str]:
    """The key of the column for each field that the table has."""
    levels = _levels(table)
    found = {
        name: present[0]
        for name, keys in FIELDS.items()
        if (present := [key for key in keys if key in table.sample and key not in levels])
    }
    if not levels and "name" not in found:
        found = _prefixed_fields(table) | found
    is_coded = "code" in found and "name" in found and _has_nested_codes(table, found)
    if not levels and not found.keys() & {"parent", "path"}:
        for key, texts in table.sample.items():
            steps = sum(bool(PATH_STEP.search(text)) for text in texts)
            if steps * 3 > len(texts) and key != found.get("description") and not is_coded:
                return {name: k for name, k in found.items() if k != key} | {"path": key}
    return found


def _levels(table: Table) -> list[str]:
    numbered = {int(match[1]): key for key in table.sample if (match := _LEVEL.fullmatch(key))}
    if numbered:
        return [numbered[number] for number in sorted(numbered)]
    named = [key for key in table.sample if key in _NAMED_LEVELS]
    has_a_name = not table.sample.keys().isdisjoint(set(FIELDS["name"]) - set(_NAMED_LEVELS))
    has_parents = not table.sample.keys().isdisjoint(FIELDS["parent"])
    if has_parents or len(named) + has_a_name < 2:
        return []
    if any(PATH_STEP.search(text) for key in named for text in table.sample[key][:20]):
        return []
    # Either of "category" and "topic" may be the broader, so the columns' order decides.
    stems = [key.replace("sub", "") for key in named]
    return sorted(named, key=lambda key: (stems.index(key.replace("sub", "")), len(key)))


def _translations(table: Table, name: str) -> dict[str, str]:
    """The keys of columns such as `Name (en-GB)`, by language."""
    found = {field_key(header): translated_field(header) for header in table.header}
    return {each[1]: key for key, each in found.items() if each and each[0] == name}


def _read(
    table: Table, found: dict[str, str], levels: list[str], language: str | None
) -> list[_Row]:
    sources = {name: [found[name]] if name in found else [] for name in FIELDS}
    for name in ("name", "description"):
        translations = _translations(table, name)
        if translations and (language or name not in found):
            is_needed = name == "name" and name not in found
            chosen = choose_language(table.name, translations, language, is_needed=is_needed)
            sources[name] = [*(translations[tag] for tag in chosen), *sources[name]]
            # A name in another language is better than none.
            sources[name] += translations.values() if is_needed else ()
    sources |= {level: [level] for level in levels}
    keys = {key for group in sources.values() for key in group}
    cells = read_columns(table, keys)
    # A table that was pasted may end in a code fence, and a sheet may have a comment for a row.
    is_alone = pl.sum_horizontal(pl.col(keys).is_not_null()) == 1
    is_aside = pl.coalesce(sorted(keys)).str.contains(r"^(```$|#\s|//)") & is_alone
    cells = cells.filter(~is_aside.fill_null(value=False))
    cells = cells.with_columns(pl.col(keys).str.replace(_AS_FORMULA, "$1"))
    absent = pl.lit(None, pl.String)
    columns = {name: pl.coalesce(*group, absent) for name, group in sources.items()}
    return cells.select("line", **columns).to_dicts()


def _entry(table: Table, row: _Row, name: str, *, needs_id: bool) -> TopicRecord:
    topic_id = row["id"] or row["code"]
    if needs_id and not topic_id:
        raise FileError(table.name, "the id is empty", row["line"])
    # Annif keeps the URI of a deprecated subject, with no label.
    is_deprecated = not name and bool(row["id"]) and {"uri", "notation"} <= table.sample.keys()
    return TopicRecord(
        row["line"],
        name,
        topic_id,
        row["parent"],
        row["description"] or "",
        is_retired(row) or is_deprecated,
        split_ids(row["merged_ids"]),
        read_flag(table.name, row["sensitive"], row["line"]),
        row["code"],
    )


def _level_paths(table: Table, rows: list[_Row], levels: list[str]) -> list[list[str]]:
    """Each row's path. Empty cells on the left repeat the row above, as in an outline."""
    paths: list[list[str]] = []
    above: list[str] = []
    for row in rows:
        filled = [index for index, level in enumerate(levels) if row[level]]
        if filled and not row["parent"]:
            missing = min(set(range(filled[0], filled[-1])) - set(filled), default=None)
            if (gap := len(above) if filled[0] > len(above) else missing) is not None:
                header = next(name for name in table.header if field_key(name) == levels[gap])
                cause = f"{header} is empty, but a level beneath it is not"
                raise FileError(table.name, cause, row["line"])
        if filled:
            above = [*above[: filled[0]], *(row[levels[index]] for index in filled)]
        paths.append(above if filled or row["name"] else [])
    return paths


def _split_paths(cells: list[str | None]) -> list[list[str]]:
    texts = [cell or "" for cell in cells]
    if any(map(PATH_STEP.search, texts)):
        return [split_path(text) if text else [] for text in texts]
    mark = next((mark for mark in _OTHER_STEPS if any(mark in text for text in texts)), "/")
    bare = (text.strip(mark) for text in texts)
    return [[step.strip() for step in text.split(mark)] if text else [] for text in bare]


def _ends_at_the_topic(row: _Row, path: Sequence[str]) -> bool:
    """Whether the path's last step is the row's own name or code, rather than its parent."""
    own = {name_key(row[field]) for field in ("name", "id", "code") if row[field]}
    return bool(path) and (not row["name"] or name_key(path[-1]) in own)


def _note_disagreements(listing: ParsedTaxonomy, paths: list[list[str]]) -> None:
    names = {entry.id: entry.name for entry in listing.entries}
    listing.note(
        "Topics whose levels disagree with their parent column, which was followed",
        [
            entry
            for entry, path in zip(listing.entries, paths, strict=True)
            if isinstance(entry.parent, str)
            and entry.parent in names
            and path[-1:] == [entry.name]
            and path[-2:-1] != [names[entry.parent]]
        ],
    )
