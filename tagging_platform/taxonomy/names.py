"""Topics' names: how they are compared, how ids are made from them, and how people type them."""

import difflib
import re
import unicodedata
from collections.abc import Callable
from itertools import count

from tagging_platform.core.errors import InputError
from tagging_platform.taxonomy.scheme import PATH_SEPARATOR, Scheme

MAX_NAME_LENGTH = 200
MAX_DESCRIPTION_LENGTH = 4000

_MAX_SLUG_LENGTH = 60
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f]")
_LATIN_ACCENTS = re.compile(r"[\u0300-\u036f]")


def tidy(text: str) -> str:
    """`text` on one line, in one Unicode form."""
    return " ".join(_storable(text).split())


def checked_name(text: str) -> str:
    if not (name := tidy(text)):
        raise InputError("the name is empty")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"the name is over {MAX_NAME_LENGTH} characters long")
    return name


def checked_description(text: str) -> str:
    description = _storable(text).strip()
    if len(description) > MAX_DESCRIPTION_LENGTH:
        raise InputError(f"the description is over {MAX_DESCRIPTION_LENGTH:,} characters long")
    return description


def name_key(name: str) -> str:
    """Equal for names that differ only in case or spacing."""
    return tidy(name).casefold()


def slug(name: str) -> str:
    """The name's words, in any script, joined by hyphens."""
    plain = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", name.casefold()))
    kept = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in plain)
    return "-".join(tidy(kept).split())[:_MAX_SLUG_LENGTH].strip("-") or "topic"


def unused_id(name: str, is_taken: Callable[[str], bool]) -> str:
    stem = slug(name)
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(candidate for candidate in candidates if not is_taken(candidate))


def find_topic(tree: Scheme, text: str) -> str:
    """The id of the one topic that has `text` as its id, path, name or end of path."""
    if text in tree:
        return text
    wanted = name_key(PATH_SEPARATOR.join(text.split(">")))
    paths = {topic.id: name_key(tree.path(topic.id)) for topic in tree}
    found = [topic_id for topic_id, path in paths.items() if path == wanted] or [
        topic.id
        for topic in tree
        if paths[topic.id].endswith(PATH_SEPARATOR + wanted)
        or name_key(topic.name) == name_key(text)
    ]
    if len(found) == 1:
        return found[0]
    if found:
        choices = "; ".join(f"{topic_id} ({tree.path(topic_id)})" for topic_id in found[:5])
        raise InputError(f"{text!r} names {len(found)} topics, so give an id: {choices}")
    if text in tree.former:
        survivor = tree.resolve(text)
        fate = f"merged into {survivor!r}" if survivor else "retired"
        raise InputError(f"The topic {text!r} was {fate}")
    close = difflib.get_close_matches(text, [topic.name for topic in tree], n=1)
    raise InputError(f"No topic is called {text!r}" + (f". Try {close[0]!r}." if close else ""))


def _storable(text: str) -> str:
    """Removes control characters and lone surrogates, which databases refuse."""
    whole = _CONTROL.sub("", text.encode(errors="replace").decode())
    return unicodedata.normalize("NFC", whole.replace("\r\n", "\n").replace("\r", "\n"))
