"""Mailchimp's reports, which are read one campaign at a time, and its audiences' consent.

One call lists the totals of 1,000 campaigns, and only those whose totals moved are read again.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from typing import Annotated, Any
from urllib.parse import quote

import httpx2
from pydantic import AliasPath, BaseModel, BeforeValidator, Field

from tagging_platform.core.records import Time
from tagging_platform.core.settings.writeback import WritebackSettings
from tagging_platform.ingest.platforms.api_connection import ApiError
from tagging_platform.ingest.platforms.rest import (
    connect_mailchimp,
    mailchimp_pages,
    mailchimp_total,
)
from tagging_platform.ingest.sources.pull import Pull
from tagging_platform.ingest.sources.readers.sent_links import (
    Campaign,
    Content,
    PlatformPosition,
    read_emails,
)

# Older campaigns wait for the daily look back.
_RECENT = timedelta(days=30)
# For each status, the action that it shows, the field that dates it, and that field's filter.
_STATUSES = {
    "unsubscribed": ("unsub", "last_changed", "since_last_changed"),
    "cleaned": ("bounce", "last_changed", "since_last_changed"),
    "subscribed": ("subscribe", "timestamp_opt", "since_timestamp_opt"),
}

# Mailchimp gives an empty string for a time that it lacks.
_Time = Annotated[Time | None, BeforeValidator(lambda text: text or None)]


class _Report(BaseModel):
    id: str
    type: str = ""
    list_id: str = ""
    campaign_title: str = ""
    subject_line: str = ""
    send_time: _Time = None
    emails_sent: int = 0
    unsubscribed: int = 0
    abuse_reports: int = 0
    clicks: int = Field(0, validation_alias=AliasPath("clicks", "clicks_total"))
    last_click: _Time = Field(None, validation_alias=AliasPath("clicks", "last_click"))
    bounces: int = Field(0, validation_alias=AliasPath("bounces", "hard_bounces"))

    @property
    def name(self) -> str | None:
        return self.campaign_title or self.subject_line or None

    @property
    def is_ongoing(self) -> bool:
        """Whether it is an automation's email, whose send dates the API does not give."""
        return self.type.startswith("auto")

    @property
    def totals(self) -> dict[str, int]:
        return {
            "sent": self.emails_sent,
            "activity": self.clicks + self.bounces,
            "unsubscribed": self.unsubscribed,
            "abuse": self.abuse_reports,
        }

    def changed_from(self, before: dict[str, int]) -> set[str]:
        return {name for name, total in self.totals.items() if total != before.get(name, 0)}

    def stirring_since(self, when: datetime) -> set[str]:
        """The totals that may have been ahead of the lists that they count, when last read."""
        if self.send_time and self.send_time >= when:
            return self.changed_from({})
        return {"activity"} if self.last_click and self.last_click >= when else set()


class _Activity(BaseModel):
    action: str
    timestamp: _Time = None
    url: str | None = None
    type: str | None = None


class _Member(BaseModel):
    """A person in any of the API's lists of people."""

    email_address: str
    email_id: str | None = None
    campaign_id: str | None = None
    status: str | None = None
    activity: list[_Activity] = []
    timestamp: _Time = None
    date: _Time = None
    last_changed: _Time = None
    timestamp_opt: _Time = None


class _Audience(BaseModel):
    id: str


class _Content(BaseModel):
    html: str | None = None


class _Position(PlatformPosition):
    totals: dict[str, dict[str, int]] = Field(default_factory=dict)
    audiences: list[str] = Field(default_factory=list)


_REPORT_FIELDS = (
    "id type list_id campaign_title subject_line send_time emails_sent unsubscribed abuse_reports "
    "clicks.clicks_total clicks.last_click bounces.hard_bounces"
)
_WHO = "email_address email_id"
_Events = Iterator[list[tuple[_Member, _Activity]]]


class MailchimpReader:
    """Reads every audience of the account."""

    def __init__(self, client: httpx2.Client, settings: WritebackSettings) -> None:
        self._api = connect_mailchimp(client, settings)

    def check(self) -> str:
        sent = mailchimp_total(self._api, "/reports")
        return f"Mailchimp accepts the key. Campaigns sent: {sent:,}."

    def read(self, pull: Pull) -> None:
        position = pull.position(_Position)
        first = datetime.combine(pull.source.options.since or pull.now.date(), time(), UTC)
        now = pull.now.replace(microsecond=0)
        if position.settled is None:
            # Whatever is met for the first time is read whole, so no earlier time is unread.
            position.settled = datetime.min.replace(tzinfo=UTC)
            position.note_reread(position.settled, now, now)
        start = position.reread_from(pull, first)
        asked = {} if pull.looks_back else {"since_send_time": _iso(pull.now - _RECENT)}
        pages = mailchimp_pages(self._api, _Report, "/reports", "reports", _REPORT_FIELDS, **asked)
        reports = [
            report
            for page in pages
            for report in page
            if report.emails_sent and (report.is_ongoing or (report.send_time or first) >= first)
        ]
        # The latest first, since they say most about what people care for now.
        reports.sort(key=lambda report: report.send_time or first, reverse=True)
        for number, report in enumerate(reports, 1):
            pull.announce(f"Reading campaign {number:,} of {len(reports):,}")
            self._read_campaign(pull, position, report, first, start)
        pull.announce("Reading who has opted in or out")
        for page in list(mailchimp_pages(self._api, _Audience, "/lists", "lists", "id")):
            for audience in page:
                is_known = audience.id in position.audiences
                events = self._statuses(audience.id, start if is_known else None)
                _add(pull, events, start if is_known else None, list_id=audience.id)
                position.audiences = sorted({*position.audiences, audience.id})
                pull.checkpoint(position, position.floor)
        if pull.looks_back:
            position.note_reread(start, now, now)
        pull.checkpoint(position, position.floor)
        read_emails(pull, position, self._email)

    def _read_campaign(
        self, pull: Pull, position: _Position, report: _Report, first: datetime, start: datetime
    ) -> None:
        before, settled = position.totals.get(report.id), position.settled or first
        due = report.changed_from(before or {})
        if pull.looks_back:
            due |= report.stirring_since(start)
        if not due:
            return
        since = settled if before else first if report.is_ongoing else None
        names = {"list_id": report.list_id, "campaign_id": report.id, "title": report.name}
        try:
            if "sent" in due and not report.is_ongoing:
                _add(pull, self._sends(report), None, **names)
            if "activity" in due:
                _add(pull, self._activity(report, since), since, **names)
            if "unsubscribed" in due:
                _add(pull, self._unsubscribes(report), settled if before else None, **names)
            if "abuse" in due:
                _add(pull, self._complaints(report), settled if before else None, **names)
        except ApiError as error:
            # The campaign, or its audience, has been deleted.
            if error.status != 404:
                raise
        if before is None:
            position.unlinked[report.id] = Campaign(name=report.name)
        position.totals[report.id] = report.totals
        pull.checkpoint(position, position.floor)

    def _sends(self, report: _Report) -> _Events:
        sent = _Activity(action="sent", timestamp=report.send_time)
        for page in self._people(f"/reports/{_id(report.id)}/sent-to", "sent_to", "status"):
            yield [(member, sent) for member in page if member.status == "sent"]

    def _activity(self, report: _Report, since: datetime | None) -> _Events:
        path = f"/reports/{_id(report.id)}/email-activity"
        asked = {"since": _iso(since - timedelta(seconds=1))} if since else {}
        for page in self._people(path, "emails", "activity", **asked):
            yield [(m, each) for m in page for each in m.activity if each.action != "open"]

    def _unsubscribes(self, report: _Report) -> _Events:
        path = f"/reports/{_id(report.id)}/unsubscribed"
        for page in self._people(path, "unsubscribes", "timestamp"):
            yield [(each, _Activity(action="unsub", timestamp=each.timestamp)) for each in page]

    def _complaints(self, report: _Report) -> _Events:
        # A campaign's own list of them cannot be paged.
        path = f"/lists/{_id(report.list_id)}/abuse-reports"
        for page in self._people(path, "abuse_reports", "campaign_id date"):
            own = (member for member in page if member.campaign_id == report.id)
            yield [(member, _Activity(action="abuse", timestamp=member.date)) for member in own]

    def _statuses(self, list_id: str, since: datetime | None) -> _Events:
        """Yields members' statuses as events. No report has opt-outs made by form or import."""
        for status, (action, field, filter_name) in _STATUSES.items():
            asked = {filter_name: _iso(since - timedelta(seconds=1))} if since else {}
            path, fields = f"/lists/{_id(list_id)}/members", f"email_address {field}"
            for page in mailchimp_pages(
                self._api, _Member, path, "members", fields, status=status, **asked
            ):
                events = [(m, _Activity(action=action, timestamp=getattr(m, field))) for m in page]
                yield [pair for pair in events if pair[1].timestamp or action != "subscribe"]

    def _email(self, campaign_id: str, _campaign: Campaign) -> Content:
        path = f"/campaigns/{_id(campaign_id)}/content"
        content = self._api.get_if_found(_Content, path, fields="html")
        return (content and content.html) or ""

    def _people(self, path: str, key: str, fields: str, **asked: str) -> Iterator[list[_Member]]:
        return mailchimp_pages(self._api, _Member, path, key, f"{_WHO} {fields}", **asked)


def _add(
    pull: Pull,
    pages: _Events,
    since: datetime | None,
    *,
    list_id: str | None,
    campaign_id: str | None = None,
    title: str | None = None,
) -> None:
    """Adds the events from `since` on, in the shape of the email activity report."""
    for page in pages:
        events = [(m, e) for m, e in page if not since or (e.timestamp and e.timestamp >= since)]
        rows: list[dict[str, Any]] = [
            {
                "campaign_id": campaign_id,
                "campaign_title": title,
                "list_id": list_id,
                "email_id": member.email_id,
                "email_address": member.email_address,
                "activity": [event.model_dump(exclude_none=True)],
            }
            for member, event in events
        ]
        times = (event.timestamp.timestamp() for _, event in events if event.timestamp)
        pull.add(rows, max(times, default=0))


def _iso(when: datetime) -> str:
    return when.isoformat(timespec="seconds")


def _id(given: str) -> str:
    return quote(given, safe="")
