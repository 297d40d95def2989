"""What publishers call the parts of a topic, as field keys, best first."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.fields import field_key

FIELDS: dict[str, tuple[str, ...]] = {
    "id": ("id", "topicid", "uniqueid", "categoryid", "conceptid", "termid", "uri", "newscodeuri"),
    "code": ("code", "qcode", "newscodeqcodeflat", "notation", "key", "slug"),
    "parent": (
        *("parentid", "parent", "parenttopicid", "parentcategoryid", "parentcode", "broader"),
        *("parenttopic", "parentcategory", "parentname"),
    ),
    "name": (
        *("name", "topicname", "categoryname", "preflabel", "label", "title"),
        *("term", "topic", "category"),
    ),
    "description": ("description", "definition", "scopenote", "desc"),
    "path": ("path", "fullpath", "topicpath", "categorypath", "breadcrumb", "hierarchy"),
    "retired": ("retired", "isretired", "retireddate", "retiredat", "deprecated"),
    "active": ("active", "isactive"),
    "status": ("status",),
    "merged_ids": ("mergedids",),
    "sensitive": ("issensitive", "sensitive"),
}
CHILDREN = ("children", "subtopics", "subcategories", "narrower", "topics", "categories", "items")

_KEYS = frozenset(key for keys in FIELDS.values() for key in keys)
_TRANSLATED = re.compile(r"(.+?)[ _(@.-]+([a-z]{2}(?:[-_][a-z]{2,4})?)\)?", re.IGNORECASE)
_NO = frozenset(["no", "n", "false", "f", "0", "off"])
_YES = frozenset(["yes", "y", "true", "t", "1", "1.0", "on", "x", "sensitive", "wahr", "vrai"])
_BLANK = frozenset(["", "-", "null", "none", "n/a", "na", "nan"])
_RETIRED = frozenset(["retired", "deprecated", "inactive", "archived", "obsolete", "deleted"])
_RETIRED |= {"moved from"}  # CIP's row for a code that has been given another number


def translated_field(name: str) -> tuple[str, str] | None:
    """The field and the language of a column or key such as `Name (en-GB)` or `label_fi`."""
    if field_key(name) not in _KEYS and (found := _TRANSLATED.fullmatch(name)):
        for field in ("name", "description"):
            if field_key(found[1]) in FIELDS[field]:
                return field, found[2]
    return None


def is_retired(record: Mapping[str, Any]) -> bool:
    retired, active, status = (
        (record.get(field) or "").lower() for field in ("retired", "active", "status")
    )
    return retired not in _NO | _BLANK or active in _NO or status in _RETIRED


def read_flag(file: str, text: str | None, line: int | None) -> bool | None:
    """Parses the `is_sensitive` cell. An unknown word is an error rather than a guess."""
    word = (text or "").strip().lower()
    if word in _BLANK:
        return None
    if word not in _YES | _NO | {"0.0", "falsch", "faux"}:
        raise FileError(file, f"is_sensitive should be true or false, not {text!r}", line)
    return word in _YES


def split_ids(text: str | None) -> list[str]:
    return [part.strip() for part in (text or "").split(";") if part.strip()]


def choose_language(
    file: str, offered: Collection[str], wanted: str | None, *, is_needed: bool = True
) -> list[str]:
    """The offered language tags to read, best first: English, or the only one, by default."""

    def normal(tag: str) -> str:
        return tag.lower().replace("_", "-")

    def language(tag: str) -> str:
        return normal(tag).partition("-")[0]

    languages = {language(tag) for tag in offered}
    wanted = wanted or (min(languages) if len(languages) == 1 else "en")
    chosen = [tag for tag in offered if language(tag) == language(wanted)]
    if is_needed and not chosen:
        choices = ", ".join(sorted(offered))
        raise FileError(
            file, f"it has no names in {wanted!r}. Choose one of {choices}. --language does that"
        )
    return sorted(chosen, key=lambda tag: normal(tag) != normal(wanted))
