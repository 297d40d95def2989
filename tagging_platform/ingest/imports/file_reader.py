"""Reads one file of any kind into a staging folder."""

import tempfile
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.delimited import DelimitedTable
from tagging_platform.core.files.fields import field_key
from tagging_platform.core.files.formats import open_tables, text_table
from tagging_platform.core.files.table import FAULT, Table
from tagging_platform.core.files.text import BinaryFileError, TextFile
from tagging_platform.core.files.unpacked_files import Member, unpacked
from tagging_platform.core.settings import Settings
from tagging_platform.core.settings.ingest import FileSettings
from tagging_platform.ingest.bronze.campaign_names import (
    PLAIN_SOURCE,
    NameRank,
    named_campaign,
    tidy_name,
)
from tagging_platform.ingest.bronze.staging import Staging
from tagging_platform.ingest.imports.link_documents import (
    LinkDocument,
    NoLinksError,
    read_markup,
    read_pasted,
)
from tagging_platform.ingest.imports.link_lists import stage_links
from tagging_platform.ingest.imports.mailchimp_export import MailchimpExport
from tagging_platform.ingest.imports.named_inputs import OpenedSource
from tagging_platform.ingest.imports.sitemaps import follow_index
from tagging_platform.ingest.logs import lookups, plain_log
from tagging_platform.ingest.logs.doubts import UnmatchedError, plain_log_doubts
from tagging_platform.ingest.logs.layout import Layout, has_any
from tagging_platform.ingest.logs.layout_detection import (
    UnknownLayoutError,
    detect_layout,
    known_keys,
)
from tagging_platform.ingest.logs.log_reader import LogReader
from tagging_platform.ingest.logs.providers import mailchimp, marketing_cloud
from tagging_platform.ingest.logs.web_analytics import SNOWPLOW_HEADER

# Raise it when a file would be read differently. Each import records it beside the original.
READER_VERSION = 2
_MOST_PARTS_NAMED = 5


@dataclass
class FileReader:
    """Reads one file into `staging`. `is_lookup` says that the user gave it as a lookup."""

    source: OpenedSource
    stated: FileSettings
    settings: Settings
    staging: Staging
    is_lookup: bool = False
    _names: dict[str, str] = field(default_factory=dict)
    _unknown: list[FileError] = field(default_factory=list)
    _lists: list[tuple[LinkDocument, str]] = field(default_factory=list)

    def read(self, path: Path) -> None:
        """Raises `FileError`, unless the only fault is that some parts are of no known kind."""
        with unpacked(path, self.source.name, self.staging.folder) as members:
            export = MailchimpExport(members)
            for member in filter(export.is_wanted, members):
                try:
                    self._read_member(member, export.send_of(member))
                except (BinaryFileError, NoLinksError) as error:
                    self._unknown.append(error)
            if left := sum(not export.is_wanted(member) for member in members):
                self.staging.note(
                    f"Of this Mailchimp export, the clicks, their emails and the audiences were "
                    f"read. Other files passed over: {left:,}."
                )
        # Beside a log, a note or a summary sheet with links in it is not meant as a list.
        passed_over = [name for _, name in self._lists] if self.staging.rows_read else []
        for document, name in () if passed_over else self._lists:
            self._read_document(document, name)
        if not self.staging.rows_read:
            empty = "it has a header but no rows" if self.staging.sources else "it is empty"
            askable = (each for each in self._unknown if isinstance(each, UnmatchedError))
            raise next(chain(askable, self._unknown), FileError(self.source.name, empty))
        self._note_passed_over([*passed_over, *(error.file for error in self._unknown)])
        self._name_campaigns()

    def _note_passed_over(self, names: list[str]) -> None:
        for name in names[:_MOST_PARTS_NAMED]:
            self.staging.note(f"{name} was passed over: it is not a known kind of log or email.")
        if more := names[_MOST_PARTS_NAMED:]:
            self.staging.note(f"Further files passed over: {len(more):,}.")

    def _read_member(self, member: Member, send: tuple[str, str] | None) -> None:
        """`send` is the id and name of its campaign, in Mailchimp's account export."""
        known = known_keys(self.settings.ingest)
        if member.form != "text":
            for table in open_tables(member, known):
                self._read_table(table, None)
            return
        text = TextFile(member, self.stated.encoding or self.settings.ingest.encoding)
        for note in text.notes:
            self.staging.note(note)
        if not self.is_lookup and (document := read_markup(text)):
            if send:
                document = replace(document, send=(MailchimpExport.source, send[0]), title=send[1])
            self._read_document(document, member.name)
        elif text.head.strip():
            table = text_table(text, known, SNOWPLOW_HEADER)
            if send and mailchimp.ACCOUNT_CLICKS.fits(table.sample):
                self._read_log(table, replace(mailchimp.ACCOUNT_CLICKS, campaign=send))
            else:
                self._read_table(table, text)

    def _read_table(self, table: Table, text: TextFile | None) -> None:
        if not table.header:
            return
        if marketing_cloud.JOBS.fits(table.sample) and table.name != self.source.name:
            self._names |= _campaign_names(table, marketing_cloud.JOBS)
            return
        try:
            kind = "lookup" if self.is_lookup else detect_layout(table, self.settings.ingest)
        except UnknownLayoutError as error:
            self._unknown.append(error)
            return
        if kind == "lookup":
            self.staging.sources.append(lookups.LABEL)
            lookups.read_lookup(table, self.staging)
        elif kind == "links":
            is_pasted = isinstance(table, DelimitedTable) and not (
                len(table.header) > 1 and has_any(table.sample, plain_log.COLUMNS.url)
            )
            document = read_pasted(text.whole()) if text and is_pasted else _listed_in(table)
            self._lists.append((document, table.name))
        else:
            self._read_log(table, kind)

    def _read_log(self, table: Table, layout: Layout) -> None:
        if not self.staging.is_part and layout.source == PLAIN_SOURCE:
            is_stated = bool(self.stated.campaign)
            if doubt := next(plain_log_doubts(table, layout, is_campaign_stated=is_stated), None):
                raise UnmatchedError(table, doubt)
        self.staging.sources.append(layout.label)
        part = table.name.removeprefix(self.source.name).lstrip("/") or None
        LogReader(table, layout, self.stated, self.settings.ingest, self.staging, part).read()

    def _read_document(self, document: LinkDocument, name: str) -> None:
        if document.sitemaps:
            with tempfile.TemporaryDirectory(dir=self.staging.folder) as folder:
                follow_index(document, name, self.source.origin, self.settings.crawl, Path(folder))
        stage_links(document, name, self.stated.campaign or self.source.campaign, self.staging)
        self.staging.sources.append(document.label)

    def _name_campaigns(self) -> None:
        """Applies the user's campaign name. The key stays, so that later exports still join it."""
        for key in self._names.keys() & self.staging.campaigns.keys():
            known = self.staging.campaigns[key]
            self.staging.campaign(replace(known, name=self._names[key], name_rank=NameRank.LOG))
        if not self.stated.campaign:
            return
        name, campaigns = tidy_name(self.stated.campaign), self.staging.campaigns.values()
        for campaign in campaigns:
            if campaign.previous_key:
                campaign.name = f"{name}, {campaign.name.rpartition(', ')[2]}"
            elif len(campaigns) == 1:
                campaign.name = name
            elif campaign.name != name:
                self.staging.note("It holds several campaigns, which keep their own names.")
                continue
            campaign.name_rank = NameRank.USER


def _campaign_names(table: Table, layout: Layout) -> dict[str, str]:
    """By campaign key, the names in a table that only lists campaigns."""
    columns = layout.columns.narrowed_to(table.sample)
    paths = [columns.campaign, columns.campaign_name]
    found = (
        named_campaign(layout.source, campaign_id, name)
        for batch in table.batches(paths)
        if all(field_key(path) in batch for path in paths)
        for campaign_id, name in batch.select(*map(field_key, paths)).drop_nulls().iter_rows()
    )
    return {each.key: each.name for each in found}


def _listed_in(table: Table) -> LinkDocument:
    """The links in the table's column of links or, if it has none, in any of its cells."""
    named = [path for path in plain_log.COLUMNS.url.split("|") if has_any(table.sample, path)]
    document = read_pasted(" ".join(table.header))
    for batch in table.batches(named[:1] or table.header):
        for line, *cells in batch.drop(FAULT).iter_rows():
            found = read_pasted("\n".join(filter(None, cells))).links
            document.links += [(url, line) for url, _ in found]
    return document
