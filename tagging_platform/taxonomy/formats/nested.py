"""YAML and JSON in which topics hold their children."""

import json
import re
from difflib import get_close_matches
from functools import partial
from typing import Any

import yaml

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.fields import field_key
from tagging_platform.taxonomy.formats.entries import (
    PATH_STEP,
    ParsedTaxonomy,
    TopicRecord,
    split_path,
)
from tagging_platform.taxonomy.formats.topic_fields import (
    CHILDREN,
    FIELDS,
    is_retired,
    read_flag,
    split_ids,
)
from tagging_platform.taxonomy.formats.vocabulary_json import plain_records
from tagging_platform.taxonomy.scheme import MAX_DEPTH, MAX_TOPICS

MAX_NESTING = 3 * MAX_DEPTH + 4
MAX_YAML_VALUES = 50 * MAX_TOPICS

# This loader builds no objects and reads every value as text, so `No` and `007` stay as written.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset(["", "~", "null", "Null", "NULL"])
_WRAPPERS = ("taxonomy", "topics", "categories", "tree", "conceptSet", "@graph")
# These may be topics too, so they wrap the list only where nothing stands beside them.
_LONE_WRAPPERS = frozenset([
    *_WRAPPERS, "data", "results", "result", "items", "records", "rows", "values", "nodes",
    "children", "terms", "tags", "concepts", "subjects", "themes", "verticals", "vocabulary",
])  # fmt: skip
_ASIDE = re.compile(r"[_$@]+[a-z]\w*|//.*|#(?:\s.*)?|meta|metadata|pagination")
_ABOUT_THE_FILE = frozenset([
    "version", "comment", "comments", "note", "notes", "created", "updated", "modified",
    "lastupdated", "generated", "copyright", "license", "licence", "locale", "lang", "schema",
])  # fmt: skip
_ID = re.compile(r"(?=.*\d)\S+|\w+:\S+")
_FIELD_OF = {key: name for name, keys in FIELDS.items() for key in keys} | dict.fromkeys(
    CHILDREN, "children"
)
_JSON_VALUE = re.compile(r"[^\s,]")
_YAML_START = re.compile(r"(?:\s*#.*\n)*+\s*(?:---|%YAML|- |[^\n,;\t|>]+:(?: |\n))")


class _Text(str):
    """A value of a YAML file, which remembers its line."""

    __slots__ = ("line",)
    line: int


def is_yaml(text: str) -> bool:
    return bool(_YAML_START.match(text))


def read_yaml(file: str, text: str, language: str | None) -> ParsedTaxonomy:
    try:
        _check_limits(file, text)
        root = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise FileError(file, f"it is not valid YAML: {error.problem}", line) from None
    except yaml.YAMLError:
        raise FileError(file, "it is not valid YAML: it holds a control character") from None
    return _read(file, _plain(file, root) if root else None, language)


def is_nested(json_text: str) -> bool:
    """Whether it is one object, or has a list in one. Read as a table, it would lose topics."""
    is_one_object = json_text.lstrip().startswith("{") and not re.search(r"\}[\s,]*\{", json_text)
    return is_one_object or bool(re.search(r'"\s*:\s*[\[{]', json_text))


def read_json(file: str, text: str, language: str | None) -> ParsedTaxonomy:
    """One JSON value, or one on each line."""
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, object_pairs_hook=partial(_mapping, file)
    )
    values, position = [], 0
    try:
        while start := _JSON_VALUE.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
        return _read(file, values[0] if len(values) == 1 else values, language)
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON, or is cut short: {error.msg}"
        raise FileError(file, cause, error.lineno) from None
    except RecursionError:
        raise FileError(file, f"it is nested over {MAX_NESTING} deep") from None


def _check_limits(file: str, text: str) -> None:
    """Reads the events alone, so that nothing is built from a file that is past a limit."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, _LOADER)):
        line = event.start_mark.line + 1 if event.start_mark else None
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            raise FileError(file, "YAML aliases are not read; write the value out", line)
        if depth > MAX_NESTING:
            raise FileError(file, f"it is nested over {MAX_NESTING} deep", line)
        if count > MAX_YAML_VALUES:
            raise FileError(file, f"it holds over {MAX_YAML_VALUES:,} values")


def _plain(file: str, node: yaml.Node) -> object:
    if isinstance(node, yaml.MappingNode):
        return _mapping(file, [(_plain(file, key), _plain(file, v)) for key, v in node.value])
    if isinstance(node, yaml.SequenceNode):
        return [_plain(file, item) for item in node.value]
    is_null = isinstance(node, yaml.ScalarNode) and not node.style and node.value in _NULLS
    text = _Text("" if is_null else node.value)
    text.line = node.start_mark.line + 1
    return text


def _mapping(file: str, pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    """Builds a mapping and refuses duplicate keys, which would silently drop a branch."""
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if not isinstance(key, str):
            raise FileError(file, "a key is a list or a mapping, where a name should be")
        if key in mapping:
            raise FileError(file, f"{key!r} appears twice in one place", _line(key))
        mapping[key] = value
    return mapping


def _read(file: str, value: object, language: str | None) -> ParsedTaxonomy:
    # Beside the list of topics there may be a title, a version and the like.
    while isinstance(value, dict) and (wrapper := _wrapper(value)):
        value = value[wrapper]
    value = plain_records(file, value, language)
    if isinstance(value, str) and value:
        raise FileError(file, "it holds one text, where a list of topics should be", _line(value))
    listing = ParsedTaxonomy(file)
    if isinstance(value, dict) and not _is_record(value, needs_name=True):
        value = _names_by_id(_without_asides(listing, value))
    _add_all(listing, value, None, 1)
    _follow_references(listing)
    return listing


def _wrapper(mapping: dict[str, Any]) -> str | None:
    branches = [key for key, item in mapping.items() if isinstance(item, dict | list)]
    if certain := [key for key in branches if key in _WRAPPERS]:
        return certain[0]
    branches = [key for key in branches if not _ASIDE.fullmatch(key) and key != "links"]
    if len(branches) != 1 or (branches[0] in CHILDREN and _is_record(mapping, needs_name=True)):
        return None
    key, inner = branches[0], mapping[branches[0]]
    has_records = _holds_topics(list(inner.values()) if isinstance(inner, dict) else inner)
    is_alone = all(other == key or not other[:1].isupper() for other in mapping)
    is_wrapper = key in _LONE_WRAPPERS or (has_records and key.lower() in _LONE_WRAPPERS)
    return key if is_wrapper and is_alone and (has_records or len(mapping) == 1) else None


def _without_asides(listing: ParsedTaxonomy, mapping: dict[str, Any]) -> dict[str, Any]:
    asides = [
        key
        for key, item in mapping.items()
        if _ASIDE.fullmatch(key)
        or (key[:1].islower() and field_key(key) in _ABOUT_THE_FILE and _is_text(item))
    ]
    if asides:
        listing.notes.append(f"Keys left out as comments: {', '.join(asides[:5])}")
    return {key: item for key, item in mapping.items() if key not in asides}


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value)


def _names_by_id(mapping: dict[str, Any]) -> object:
    """Turns `{"12": "A > B"}` into records, since its keys are ids and not names."""
    if not all(_ID.fullmatch(key) and _is_text(item) for key, item in mapping.items()):
        return mapping
    return [
        {"id": key, "name": split_path(item)[-1], "path": item} for key, item in mapping.items()
    ]


def _follow_references(listing: ParsedTaxonomy) -> None:
    """Treats a child that is only another record's id as a reference, and not as a new topic."""
    records = {
        key: entry
        for entry in listing.entries
        for key in (entry.code, entry.id)
        if key and not isinstance(entry.parent, TopicRecord)
    }
    parents = {entry.parent for entry in listing.entries}
    children = [
        entry
        for entry in listing.entries
        if isinstance(entry.parent, TopicRecord) and not entry.id and entry not in parents
    ]
    references = [e for e in children if records.get(e.name) not in (None, e.parent)]
    for reference in references:
        records[reference.name].parent = records[reference.name].parent or reference.parent
    for entry in children if references else ():
        if entry.name not in records and _ID.fullmatch(entry.name):
            raise FileError(listing.file, f"the child {entry.name!r} is not a topic", entry.line)
    followed = set(references)
    listing.entries = [entry for entry in listing.entries if entry not in followed]


def _add_all(
    listing: ParsedTaxonomy, value: object, parent: TopicRecord | None, depth: int
) -> None:
    if value and depth > MAX_NESTING:
        raise FileError(listing.file, f"it is nested over {MAX_NESTING} deep")
    if isinstance(value, list):
        _refuse_unknown_fields(listing.file, value, are_records=True)
        for item in value:
            _add_all(listing, item, parent, depth + 1)
    elif isinstance(value, dict) and _is_record(value, needs_name=True):
        _add_record(listing, None, value, parent, depth)
    elif isinstance(value, dict):
        are_ids = all(map(_ID.fullmatch, value))
        _refuse_unknown_fields(listing.file, list(value.values()), are_records=are_ids)
        _refuse_nameless(listing.file, value)
        for key, item in _without_asides(listing, value).items():
            if isinstance(item, dict) and _is_record(item, needs_name=False):
                _add_record(listing, key, item, parent, depth)
            else:
                field = "description" if isinstance(item, str) else "children"
                _add_record(listing, key, {field: item}, parent, depth)
    elif isinstance(value, str) and value and parent is None:
        steps = split_path(value)
        listing.add_at(steps, TopicRecord(_line(value), steps[-1]))
    elif value:
        listing.add(TopicRecord(_line(value), str(value), parent=parent))


def _is_record(mapping: dict[str, Any], *, needs_name: bool) -> bool:
    """Whether the keys are a topic's fields, rather than the names of topics."""
    fields = _fields(mapping)
    if "name" in map(field_key, mapping) and isinstance(fields["name"], str | None):
        return True
    # "Children" and "Status" may be topics, so capitals mark a field only among other fields.
    telling = ("name", "id") if needs_name else ("name", "id", "description", "parent")
    has_only_fields = all(field_key(key) in _FIELD_OF for key in mapping)
    if has_only_fields and any(_is_text(fields.get(name)) for name in telling):
        return True
    fields = _fields({key: value for key, value in mapping.items() if key[:1].islower()})
    if needs_name:
        return any(isinstance(fields.get(name), str) for name in ("name", "id", "path"))
    return bool(fields)


def _refuse_unknown_fields(file: str, siblings: list[Any], *, are_records: bool) -> None:
    """Keys with a text in each of several mappings are fields, or else like topics in each branch.

    They are taken for topics only if they are spelt like names, in branches that have names too.
    """
    mappings = [each for each in siblings if isinstance(each, dict)]
    if len(mappings) < 2 or any(_is_record(each, needs_name=False) for each in mappings):
        return
    for key in mappings[0]:
        is_everywhere = all(_is_text(each.get(key)) for each in mappings)
        if is_everywhere and (are_records or "_" in key or key[:1].islower()):
            cause = f"{key!r} seems to be a field; call a topic's name name, and its id id"
            raise FileError(file, cause, _line(key))


def _refuse_nameless(file: str, by_key: dict[str, Any]) -> None:
    """Raises if some records have names and another has only an id as its key."""
    records = {key: item for key, item in by_key.items() if isinstance(item, dict)}
    nameless = [key for key, item in records.items() if not _fields(item).get("name")]
    for key in nameless if len(nameless) < len(records) else ():
        if _ID.fullmatch(key):
            raise FileError(file, f"the topic {key!r} has no name", _line(key))


def _fields(mapping: dict[str, Any]) -> dict[str, Any]:
    by_key = {field_key(key): value for key, value in mapping.items()}
    return {_FIELD_OF[key]: by_key[key] for key in reversed(_FIELD_OF) if key in by_key}


def _add_record(
    listing: ParsedTaxonomy,
    key: str | None,
    record: dict[str, Any],
    parent: TopicRecord | None,
    depth: int,
) -> None:
    """`key` is what the record was filed under: its name or, if it has a name, its id."""
    fields = _fields(record)
    children = fields.pop("children", None)
    line = _line(key or next(iter(record)))
    _refuse_oddities(listing.file, record, line)
    texts = {name: str(value).strip() for name, value in fields.items() if value is not None}
    entry = TopicRecord(
        line,
        texts.get("name", str(key or "")),
        texts.get("id") or texts.get("code") or (str(key) if key and "name" in texts else None),
        parent or texts.get("parent") or None,
        texts.get("description", ""),
        is_retired(texts),
        split_ids(texts.get("merged_ids")),
        read_flag(listing.file, texts.get("sensitive"), line),
        texts.get("code") or (key if "name" in texts else None),
    )
    path = texts.get("path", "")
    if entry.parent is None and path and (PATH_STEP.search(path) or path == entry.name):
        steps = split_path(path)
        entry.name = entry.name or steps[-1]
        entry = listing.add_at(steps if steps[-1] == entry.name else [*steps, entry.name], entry)
    else:
        listing.add(entry)
    _add_all(listing, children, entry, depth + 1)


def _refuse_oddities(file: str, record: dict[str, Any], line: int | None) -> None:
    """Refuses an unknown field if ignoring it would lose part of the tree."""
    for name, value in record.items():
        field = _FIELD_OF.get(field_key(name))
        if field not in (None, "children") and isinstance(value, dict | list):
            raise FileError(file, f"a topic's {name} should be one text", line)
        if field is None and _holds_topics(value):
            raise FileError(file, f"{name!r} seems to hold topics; call it children", _line(name))
        if field is None and get_close_matches(field_key(name), ["parent", "parentid"], 1, 0.75):
            raise FileError(file, f"{name!r} seems to name a parent; call it parent", _line(name))


def _holds_topics(value: object) -> bool:
    items = value if isinstance(value, list) else []
    return any(isinstance(item, dict) and _is_record(item, needs_name=True) for item in items)


def _line(value: object) -> int | None:
    return value.line if isinstance(value, _Text) else None
