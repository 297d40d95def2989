"""Mailchimp's account export: a zip of thousands of files, which only their folders explain."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from tagging_platform.core.files.formats import open_tables
from tagging_platform.core.files.unpacked_files import Member
from tagging_platform.ingest.logs.providers.mailchimp import ACCOUNT_CLICKS

_CLICKS = re.compile(r"/granular_activity/clicks/[^/]+\.csv$")
_EMAIL = re.compile(r"/campaigns_content/[^/]+\.html$")
_CONTACTS = re.compile(r"/lists/.+\.csv$")
_TITLE, _ID = "title", "uniqueid"


class MailchimpExport:
    """Says which members of an archive to read, and which send each belongs to."""

    source = ACCOUNT_CLICKS.source

    def __init__(self, members: Sequence[Member]) -> None:
        stems = [_stem(each) for each in members if _CLICKS.search(each.name)]
        slugs = Counter(map(_slug_in, stems))
        ids = _ids_by_slug(members) if stems else {}
        # Under the id that the API gives it, a send counts once however it was imported.
        self._ids = {
            stem: ids.get(_slug_in(stem), stem) if slugs[_slug_in(stem)] == 1 else stem
            for stem in stems
        }

    def is_wanted(self, member: Member) -> bool:
        """Whether to read it. Of Mailchimp's export, only the sends and contacts are read."""
        return not self._ids or bool(self.send_of(member) or _CONTACTS.search(member.name))

    def send_of(self, member: Member) -> tuple[str, str] | None:
        """The id and name of the send whose clicks or email it is."""
        stem = _stem(member)
        is_of_a_send = _CLICKS.search(member.name) or _EMAIL.search(member.name)
        return (self._ids[stem], stem) if is_of_a_send and stem in self._ids else None


def _ids_by_slug(members: Sequence[Member]) -> dict[str, str]:
    """From campaigns.csv, the ids of those campaigns whose titles tell them apart."""
    found = [
        (_slug(title), campaign_id)
        for member in members
        if member.name.endswith("/campaigns.csv")
        for table in open_tables(member, (_TITLE, _ID))
        if {_TITLE, _ID} <= table.sample.keys()
        for batch in table.batches([_TITLE, _ID])
        for title, campaign_id in batch.select(_TITLE, _ID).drop_nulls().iter_rows()
    ]
    counts = Counter(slug for slug, _ in found)
    return {slug: campaign_id for slug, campaign_id in found if counts[slug] == 1}


def _stem(member: Member) -> str:
    return PurePosixPath(member.name).stem


def _slug_in(stem: str) -> str:
    """The campaign's title in a file name such as `4101_autumn-news`, as a slug."""
    return _slug(stem.partition("_")[2])


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))
