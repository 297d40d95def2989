"""Reduces a published vocabulary's JSON to plain records: one language, and no wrapping."""

import re
from collections.abc import Callable
from typing import Any

from tagging_platform.core.files.fields import field_key
from tagging_platform.taxonomy.formats.topic_fields import FIELDS, choose_language, translated_field

Choice = Callable[[str, dict[str, str]], str]

_LANGUAGE = re.compile(r"[a-z]{2,3}(?:[-_][A-Za-z\d]{2,8})*")
_VOCABULARY = re.compile(r"^(?:skos:|http://www\.w3\.org/2004/02/skos/core#|owl:)")
_GROUPING = re.compile(r"\b(?:ConceptScheme|(?:Ordered)?Collection|Ontology)\b")


def plain_records(file: str, value: object, language: str | None) -> object:
    """`value` with one text for each name and description, and one id for each parent."""
    offered: dict[str, None] = {}

    def survey(field: str, texts: dict[str, str]) -> str:
        offered.update(dict.fromkeys(filter(None, texts) if field == "name" else ()))
        return ""

    _reduced(value, survey)
    tags = choose_language(file, offered, language) if offered else []

    def choose(field: str, texts: dict[str, str]) -> str:
        own = tags or choose_language(file, texts, language, is_needed=False)
        # A name in another language is better than none.
        order = (*own, "", *(texts if field == "name" else ()))
        return next((texts[tag] for tag in order if texts.get(tag)), "")

    return _reduced(value, choose)


def _reduced(value: object, choose: Choice) -> object:
    if isinstance(value, list):
        return [_reduced(item, choose) for item in value if not _is_a_grouping(item)]
    if not isinstance(value, dict):
        return value
    record: dict[str, Any] = {}
    translations: dict[str, dict[str, str]] = {}
    for written, item in value.items():
        key = _VOCABULARY.sub("", written) if _VOCABULARY.match(written) else written
        field = next((f for f in ("name", "description") if field_key(key) in FIELDS[f]), None)
        if isinstance(item, str) and (found := translated_field(key)):
            translations.setdefault(found[0], {})[found[1]] = item
        elif field and (texts := _by_language(item)):
            record[key] = choose(field, texts)
        elif key == "broader":
            record[key] = _reference(next(iter(item), None) if isinstance(item, list) else item)
        elif key == "narrower":
            children = item if isinstance(item, list) else [item]
            record[key] = _reduced(list(map(_bare_reference, children)), choose)
        else:
            record[key] = _reduced(item, choose)
    for field, texts in translations.items():
        plain = record.get(field)
        record[field] = choose(field, texts | ({"": plain} if isinstance(plain, str) else {}))
    return record


def _by_language(value: object) -> dict[str, str]:
    """Texts by language tag, from IPTC's `{"en": TEXT}` or JSON-LD's values."""
    if value == {}:
        return {"": ""}
    items = value if isinstance(value, list) else [value]
    if items and all(isinstance(item, dict) and "@value" in item for item in items):
        return {str(item.get("@language", "")): str(item["@value"]) for item in items}
    if isinstance(value, dict) and all(
        _LANGUAGE.fullmatch(tag) and isinstance(text, str) for tag, text in value.items()
    ):
        # Keys of three letters alone are as likely to be words.
        return value if any(len(tag) != 3 for tag in value) else {}
    return {}


def _reference(value: object) -> object:
    if isinstance(value, dict):
        return next((value[key] for key in ("@id", "id", "uri") if key in value), value)
    return value


def _bare_reference(value: object) -> object:
    return _reference(value) if isinstance(value, dict) and len(value) == 1 else value


def _is_a_grouping(item: object) -> bool:
    """A scheme or a collection has a label too, but is no topic."""
    return isinstance(item, dict) and bool(_GROUPING.search(str(item.get("@type", ""))))
