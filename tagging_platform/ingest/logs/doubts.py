"""Finds reasons to ask about a table, where reading it anyway would give wrong results."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.fields import field_key
from tagging_platform.core.files.table import Table
from tagging_platform.core.urls.tracking_parameters import holds_address
from tagging_platform.ingest.logs import plain_log
from tagging_platform.ingest.logs.layout import Layout, has_any

LINK = re.compile(r"(?:https?://|www\.)\S+|^([\w-]+\.)+[a-z]{2,}/\S*$", re.IGNORECASE)
CURE = "Upload it in the console to match its columns, or declare a layout (ingest.layouts)"

_HEADER_WORD = re.compile(r"[^\W\d][^@/\d]{0,39}\d{0,2}")
_OF_A_SITE = f"{plain_log.COLUMNS.visitor}|{plain_log.COLUMNS.session}|referrer|referer|page_title"
_OF_A_SEND = re.compile(
    r"(campaign|mailing|newsletter|automation|broadcast|flow|journey|job|send|template)"
    r"(email|message)?(id|name|title|key|code)?$|subject(line)?$"
)
_TRAFFIC = {"click", "delivered", "sent", "page_view", "other"}


class UnmatchedError(FileError):
    """The table may be a log, and can be read once the user says what its columns hold."""

    def __init__(self, table: Table, doubt: str) -> None:
        super().__init__(table.name, f"{doubt}. {CURE}", table.header_line)
        self.doubt = doubt


def is_header_word(name: str) -> bool:
    """What stands in the first row of a file with no header may be a person, and is not shown."""
    return bool(_HEADER_WORD.fullmatch(name))


def is_column_of_links(table: Table, name: str) -> bool:
    rows = max(map(len, table.sample.values()), default=0)
    return sum(bool(LINK.match(cell)) for cell in _cells(table, name)) * 4 > rows


def plain_log_doubts(table: Table, layout: Layout, *, is_campaign_stated: bool) -> Iterator[str]:
    """Why the table may only seem to be a plain log, whose few columns many exports share."""
    columns = layout.columns
    used = set(map(field_key, layout.all_paths()))
    unused = [n for n in table.header if field_key(n) not in used and is_header_word(n)]
    has_campaigns = has_any(table.sample, columns.campaign)
    if columns.event and has_any(table.sample, columns.event):
        meanings = set(_meanings(_cells(table, columns.event)))
        is_read = meanings & {"click", "page_view"}
        if None in meanings and not is_read and any(map(LINK.match, _cells(table, columns.url))):
            yield "it has links, but none of its events is a known word for a click or a page view"
    elif not has_any(table.sample, columns.goal):
        for name in unused:
            found = _meanings(_cells(table, name))
            known = [meaning for meaning in found if meaning in _TRAFFIC]
            if len(set(known)) > 1 and len(known) * 2 > len(found):
                yield f"its rows may not all be clicks, since the column {name} holds events"
        has_addresses = any(map(holds_address, _cells(table, columns.address)))
        if has_any(table.sample, _OF_A_SITE) and not (has_campaigns or has_addresses):
            yield "it does not say whether its rows are clicks in emails or views of a site"
    for name in () if has_campaigns or is_campaign_stated else unused:
        if _OF_A_SEND.search(field_key(name)) and _varies(table, name):
            yield f"it names no campaign, but the column {name} may tell several apart"


def _cells(table: Table, name: str) -> Sequence[str]:
    return table.sample.get(field_key(name), ())


def _meanings(words: Sequence[str]) -> list[str | None]:
    return [plain_log.MEANINGS.get(field_key(word)) for word in words]


def _varies(table: Table, name: str) -> bool:
    """Reads the whole column, since an export is often sorted by campaign."""
    values: set[str] = set()
    for batch in table.batches([name]):
        values.update(batch.get_column(field_key(name), default=pl.Series()).drop_nulls().unique())
        if len(values) > 1:
            return True
    return False
