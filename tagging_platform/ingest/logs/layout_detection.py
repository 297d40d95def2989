"""Tells what a table is from its columns, or says what it lacks."""

import re
from typing import Literal

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.fields import field_key
from tagging_platform.core.files.table import Table
from tagging_platform.core.settings.ingest import IngestSettings
from tagging_platform.core.urls.tracking_parameters import holds_address
from tagging_platform.ingest.logs import lookups, plain_log
from tagging_platform.ingest.logs.doubts import (
    LINK,
    UnmatchedError,
    is_column_of_links,
    is_header_word,
)
from tagging_platform.ingest.logs.incomplete_exports import what_to_export_instead
from tagging_platform.ingest.logs.layout import Layout, has_any
from tagging_platform.ingest.logs.providers import (
    brevo,
    hubspot,
    klaviyo,
    listmonk,
    mailchimp,
    mailgun,
    mandrill,
    marketing_cloud,
    marketo,
    postmark,
    sendgrid,
    ses,
)
from tagging_platform.ingest.logs.web_analytics import SITES

_TIME = re.compile(r"\d:\d\d|^1\d{9}")
_MOST_NAMES_SHOWN = 12
_PROVIDERS = (
    mailchimp,
    marketing_cloud,
    hubspot,
    klaviyo,
    sendgrid,
    ses,
    marketo,
    brevo,
    mailgun,
    mandrill,
    postmark,
    listmonk,
)


class UnknownLayoutError(FileError):
    """The file is readable but matches no layout. In an archive it is skipped."""


class UnknownLogError(UnmatchedError, UnknownLayoutError):
    """A table matches no layout, but has a header, and people or times under it."""


def known_keys(settings: IngestSettings) -> set[str]:
    """Every header that could help to find the header row."""
    layouts = [*all_layouts(settings), plain_log.plain_layout({})]
    paths = [path for layout in layouts for path in layout.all_paths()]
    paths += [
        path for each in layouts for mark in each.required_columns for path in mark.split("|")
    ]
    return set(map(field_key, [*paths, *lookups.PATHS]))


def detect_layout(table: Table, settings: IngestSettings) -> Layout | Literal["lookup", "links"]:
    """Detects the table's kind. User layouts are tried first, then providers', then plain."""
    keys = table.sample
    for layout in all_layouts(settings):
        if layout.fits(keys, table.name) and _has_no_other_columns(table, layout):
            return layout
    if advice := what_to_export_instead(table):
        raise UnknownLayoutError(table.name, advice)
    cells = [*table.header, *(cell for column in keys.values() for cell in column)]
    has_links = any(LINK.search(cell) for cell in cells)
    is_about_sends = has_any(
        keys, f"{plain_log.COLUMNS.campaign}|event|JobID"
    ) or plain_log.has_consent_events(keys)
    if (
        not (is_about_sends or has_any(keys, plain_log.COLUMNS.url))
        and not _has_column_of_links(table)
        and lookups.address_column(table)
        and lookups.id_columns(table, is_known_lookup=False)
    ):
        return "lookup"
    if (layout := plain_log.plain_layout(keys)).fits(keys) and (
        has_any(keys, plain_log.COLUMNS.url) or not _has_column_of_links(table)
    ):
        return layout
    if has_links and not _looks_like_a_log(table):
        return "links"
    if _looks_like_a_log(table) and has_header(table):
        raise UnknownLogError(table, _what_is_lacking(table))
    raise UnknownLayoutError(table.name, _what_is_lacking(table), table.header_line)


def has_header(table: Table) -> bool:
    """Whether its first row names columns, rather than being an event with a person in it."""
    return not any(holds_address(name) or _TIME.search(name) for name in table.header)


def all_layouts(settings: IngestSettings) -> list[Layout]:
    """Every layout but the plain log's, in the order in which they are tried."""
    declared = [
        plain_log.declared_layout(name, layout) for name, layout in settings.layouts.items()
    ]
    return [*declared, *(each for provider in _PROVIDERS for each in provider.LAYOUTS), *SITES]


def _has_no_other_columns(table: Table, layout: Layout) -> bool:
    known = layout.known_columns
    return known is None or known.issuperset(filter(None, map(field_key, table.header)))


def _has_column_of_links(table: Table) -> bool:
    return any(is_column_of_links(table, name) for name in table.header)


def _looks_like_a_log(table: Table) -> bool:
    """Whether the table has people or times. Read as a list, it would lose its clicks."""
    if len(table.header) < 2:
        return False
    columns = [[LINK.sub("", cell) for cell in column] for column in table.sample.values()]
    return has_any(table.sample, plain_log.WHO) or any(
        sum(holds_address(cell) or bool(_TIME.search(cell)) for cell in column) * 2 > len(column)
        for column in columns
    )


def _what_is_lacking(table: Table) -> str:
    needs = {
        "recipient": plain_log.WHO,
        "url": plain_log.COLUMNS.url,
        "time": plain_log.COLUMNS.time,
    }
    lacking = [name for name, paths in needs.items() if not has_any(table.sample, paths)]
    names = list(filter(None, table.header))
    # What stands in the first row of a file with no header may be a person.
    is_header = len(lacking) < len(needs) or not any(map(holds_address, names))
    shown = [name for name in names if is_header_word(name)][:_MOST_NAMES_SHOWN]
    found = f". Its columns: {', '.join(shown)}" if is_header and len(shown) > 1 else ""
    what = " or ".join(lacking)
    return f"it is not a known kind of log, lookup or list: it has no column for {what}{found}"
