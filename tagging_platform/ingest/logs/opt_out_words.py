"""Recognises opt-outs in a table that no provider's layout describes, however they are worded.

To pass over a word that we had not listed would mail someone who left.
"""

import re
from collections.abc import Iterable

import polars as pl

from tagging_platform.core.files.fields import field_key
from tagging_platform.core.settings.ingest import Event
from tagging_platform.ingest.bronze.consent_events import OPT_OUTS
from tagging_platform.ingest.logs.plain_log import MEANINGS

OPT_OUT_NOTE = "People whose status or flag says that they opted out will not be exported."

_WORDS: dict[Event, re.Pattern[str]] = {
    "complaint": re.compile(r"complain|(spam|abuse)report|(marked|reported)(email)?(as)?spam"),
    "unsubscribe": re.compile(
        r"unsub(?!mit|st|sid)|opt(ed)?out|donot(email|contact)|bl[ao]cklisted"
    ),
    "bounce": re.compile(r"hardbounce"),
}
# Another channel, a step on the way, the reverse, or a fact about opt-outs that is not one.
_SOMETHING_ELSE = re.compile(
    r"sms|text|phone|call|fax|push|post|track|cookie|click|view|visit|page|link|url|token"
    r"|resub|undo|cancel|revers|^(not|non|never)|count|rate|total|reason|source|method"
)
# A column of this name may be about anything.
_NO_FLAG = re.compile(r"(has|is)?complaints?")


def opt_out_named(word: str) -> Event | None:
    """The opt-out that an event, a status or a header speaks of, if any."""
    key = field_key(word)
    if _SOMETHING_ELSE.search(key):
        return None
    return next((event for event, words in _WORDS.items() if words.search(key)), None)


def opt_out_columns(header: Iterable[str]) -> list[str]:
    """The columns that give a person's status, or say whether or when they left."""
    return [name for name in header if _is_status(name) or _flag_of(name)]


def stated_opt_outs(batch: pl.DataFrame, columns: Iterable[str], *, is_of_sends: bool) -> pl.Expr:
    """The opt-out that the `opt_out_columns` state in each row, or null."""
    found = []
    for key in (key for key in map(field_key, columns) if key in batch):
        if _is_status(key):
            words = batch[key].drop_nulls().unique()
            events = [_of_status(word, is_of_sends=is_of_sends) for word in words]
            found.append(
                pl.col(key).replace_strict(words, events, default=None, return_dtype=pl.String)
            )
        else:
            # A flag is a word for yes, or the day that they left.
            is_said = pl.col(key).str.contains(
                r"(?i)^(true|t|yes|y|x|1(\.0)?|checked)$|[1-9].*\d.*\d"
            )
            is_named = pl.col(key).str.contains(r"(?i)^(unsub|opted.?out)")
            found.append(pl.when(is_said | is_named).then(pl.lit(_flag_of(key))))
    return pl.coalesce(*found, pl.lit(None, pl.String))


def _of_status(word: str, *, is_of_sends: bool) -> Event | None:
    # Of one send, "bounced" may mean a full mailbox.
    if is_of_sends and field_key(word) in ("bounce", "bounced"):
        return None
    listed = MEANINGS.get(field_key(word))
    return listed if listed in OPT_OUTS else opt_out_named(word)


def _is_status(name: str) -> bool:
    key = field_key(name)
    return key.endswith("status") and not _SOMETHING_ELSE.search(key)


def _flag_of(name: str) -> Event | None:
    return None if _NO_FLAG.fullmatch(field_key(name)) else opt_out_named(name)
