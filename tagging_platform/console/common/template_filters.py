"""The filters with which templates write numbers, times and addresses."""

import re
from datetime import UTC, date, datetime

from tagging_platform.core.settings.loader import Settings
from tagging_platform.storage.work.stages import STAGE_LABELS, Stage

MISSING = "\N{EN DASH}"

_SENTENCE_START = re.compile(r"(?<=[.?] )|(?<=\n)")
SETTING = "|".join(
    rf"\b{section}\.(?:{'|'.join(type(field.default).model_fields)})\b"
    for section, field in Settings.model_fields.items()
)
_COMMAND = re.compile(rf"`tagging |(?<![\w-])--[a-z]{{3}}|\bTAGGING_[A-Z]|{SETTING}")
_NAMED_SETTINGS = re.compile(rf" \((?:{SETTING})(?:(?:,| and| or) (?:{SETTING}))*\)")


def number(value: float | None, digits: int = 0) -> str:
    return MISSING if value is None else f"{value:,.{digits}f}"


def percent(share: float | None, digits: int = 0) -> str:
    """Formats a share. One between 0 and 1 is never rounded to 0% or 100%."""
    if share is None:
        return MISSING
    step = 10.0 ** -(digits + 2)
    if 0 < share <= step / 2:
        return f"<{step:.{digits}%}"
    if 1 - step / 2 <= share < 1:
        return f">{1 - step:.{digits}%}"
    return f"{share:,.{digits}%}"


def attributed(conversions: float | None) -> str:
    """Credit is shared in fractions, which would read as parts of a person."""
    return "<1" if conversions and round(conversions, 6) < 1 else number(conversions)


def dollars(amount: float | None) -> str:
    if amount is None:
        return MISSING
    return f"${amount:,.{4 if 0 < amount < 0.1 else 2}f}"


def day(value: date | None) -> str:
    return MISSING if value is None else f"{value.day} {value:%b %Y}"


def moment(time: datetime | None) -> str:
    if time is None:
        return MISSING
    utc = time.astimezone(UTC) if time.tzinfo else time
    return f"{day(utc)}, {utc:%H:%M} UTC"


def words(name: str) -> str:
    """A status or column name, as a label."""
    return name[:1].upper() + name[1:].replace("_", " ")


def short_url(url: str) -> str:
    return url.partition("://")[2].removeprefix("www.") or url


def sentence(reason: str) -> str:
    """A stored reason, as a sentence."""
    return reason[:1].upper() + reason[1:].removesuffix(".") + "."


def without_commands(message: str) -> str:
    """Drops a setting in brackets, and the later sentences that advise one, a command or a flag."""
    first, *later = _SENTENCE_START.split(_NAMED_SETTINGS.sub("", message))
    return "".join([first, *(each for each in later if not _COMMAND.search(each))]).rstrip()


def step(stage: str) -> str:
    return STAGE_LABELS[Stage(stage)]
