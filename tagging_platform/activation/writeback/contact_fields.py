"""Keeps a segment's top interests and next pages in contact fields, for dynamic content.

No record is kept of who was written to. Each pass reads every contact, and corrects those whose
fields differ from what they should hold, which is nothing for anyone outside the segment.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl
from more_itertools import chunked

from tagging_platform.activation.writeback.difference import name_of, suppressed_contacts
from tagging_platform.activation.writeback.field_store import (
    BLANK,
    FieldContact,
    FieldStore,
    without_markup,
)
from tagging_platform.core.errors import PlatformError
from tagging_platform.ingest.platforms.api_connection import ApiError
from tagging_platform.marts.queries.top_interests import TopInterests
from tagging_platform.storage.home import Home
from tagging_platform.tagging.tags.withheld_pages import WithheldTopics

# So many are written between looks at the privacy decisions: about 40 seconds' worth.
_BATCH = 500
_UNCONFIRMED = "the contact's fields were accepted, but did not show"
_NOT_OURS = "the contact has fields of our names that someone else wrote, so they are not touched"

Wanted = Callable[[FieldContact], TopInterests]


class FieldChange(NamedTuple):
    """`is_listed` is whether the contact objected or was erased."""

    contact: FieldContact
    values: TopInterests
    is_listed: bool


@dataclass
class FieldReport:
    """Kept in memory only, since it names people."""

    changes: list[FieldChange]
    made: list[FieldChange] = field(default_factory=list)
    failures: dict[FieldChange, str] = field(default_factory=dict)

    def rows(self) -> Iterator[tuple[str, str]]:
        """Each address and what is to become of its fields. Those who opted out are not named."""
        for contact, values, is_listed in self.changes:
            if not is_listed:
                yield name_of(contact), "write_fields" if any(values) else "clear_fields"


def values_for(store: FieldStore, people: pl.DataFrame) -> Wanted:
    """`people` has `email` and the columns of `TopInterests`. Anyone else should hold nothing."""
    rows = people.select("email", *TopInterests._fields).fill_null("")
    by_address = {address: TopInterests(*values) for address, *values in rows.iter_rows()}

    def wanted(contact: FieldContact) -> TopInterests:
        values = by_address.get(name_of(contact)) if contact.is_subscribed else None
        return store.fit(without_markup(values)) if values else BLANK

    return wanted


def only_clearing(wanted: Wanted) -> Wanted:
    """Keeps each value that is still wanted, and writes no new one."""

    def kept(contact: FieldContact) -> TopInterests:
        pairs = zip(contact.values, wanted(contact), strict=True)
        return TopInterests(*(held if held == due else "" for held, due in pairs))

    return kept


def find_changes(home: Home, store: FieldStore, wanted: Wanted) -> FieldReport:
    """Finds the contacts whose fields differ. Those on the do-not-profile list are cleared."""
    changes = []
    for contacts in chunked(store.contacts(), 10 * _BATCH):
        listed = suppressed_contacts(home, contacts)
        for contact in contacts:
            is_listed = contact in listed
            values = BLANK if is_listed else wanted(contact)
            if values != contact.values and (is_listed or not contact.is_dormant):
                changes.append(FieldChange(contact, values, is_listed))
    # If the run dies, a value that is missing does less harm than one that should be gone.
    return FieldReport(sorted(changes, key=lambda each: (not each.is_listed, any(each.values))))


def make_changes(home: Home, store: FieldStore, report: FieldReport, known: WithheldTopics) -> None:
    """`known` was read before the values were worked out.

    A first run can take hours, so it holds no lock that an erasure or a flag would wait for. It
    looks for them itself, before and after each batch.
    """
    if any(any(change.values) for change in report.changes):
        store.make_fields()
    for batch in chunked(report.changes, _BATCH):
        objectors = _objectors(home, batch)
        sent = [objectors.get(change, change) for change in batch]
        for change in sent:
            _send(store, change, report)
        for change in _objectors(home, sent).values():
            _send(store, change, report)
        if WithheldTopics.read(home.state).all - known.all:
            for change in sent:
                _send(store, change._replace(values=BLANK), report)
            raise PlatformError(
                "A topic was withheld while fields were being written. They are corrected after "
                "the next build."
            )


def _objectors(home: Home, changes: Sequence[FieldChange]) -> dict[FieldChange, FieldChange]:
    """Changes that clear the fields of whoever has objected since `changes` were found."""
    writes = [change for change in changes if any(change.values)]
    listed = suppressed_contacts(home, [change.contact for change in writes])
    return {
        change: FieldChange(change.contact, BLANK, is_listed=True)
        for change in writes
        if change.contact in listed
    }


def _send(store: FieldStore, change: FieldChange, report: FieldReport) -> None:
    if change.contact.has_other_writer:
        report.failures[change] = _NOT_OURS
        return
    try:
        shown = store.write(change.contact, change.values)
    except ApiError as error:
        # A contact who was deleted meanwhile took the fields along, and is not made again.
        if error.status == 404 and not change.contact.is_dormant:
            return
        if not (error.is_about_the_batch or change.contact.is_dormant):
            raise
        advice = " Delete the contact there for good." if change.is_listed else ""
        report.failures[change] = f"{error}{advice}"
        return
    if shown == change.values:
        report.made.append(change)
    else:
        report.failures[change] = _UNCONFIRMED
