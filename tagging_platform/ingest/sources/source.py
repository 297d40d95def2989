"""A source: what an admin chose, how far it has come, and whether it is well."""

from datetime import date, timedelta
from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field, computed_field

from tagging_platform.core import clock
from tagging_platform.core.records import Record, Time
from tagging_platform.core.time_zones import check_zone
from tagging_platform.ingest.platforms.platform_accounts import PLATFORMS

SQL, WEBHOOK = "sql", "webhook"
KINDS = {name: each.title for name, each in PLATFORMS.items()} | {
    SQL: "SQL database",
    WEBHOOK: "Webhook",
}
# Nearly every late event shows up this soon after it happened, so each day looks back so far.
USUAL_DELAY = timedelta(days=3)

_INTERVAL_MINUTES, _WEBHOOK_INTERVAL_MINUTES = 60, 15
_MISSED_PULLS = 3


class Options(Record):
    """Everything about a source but its secrets."""

    model_config = ConfigDict(extra="forbid")

    every_minutes: int | None = Field(None, ge=5, le=7 * 24 * 60)
    """How often it is pulled. Unset: hourly, or every 15 minutes for a webhook."""
    silent_after_days: int = Field(14, ge=0, le=3650)
    """After so many days with nothing new, it counts as silent. With 0, it never does."""
    since: date | None = Field(None, ge=date(2000, 1, 1))
    """The first day of a platform's sends and clicks to read. Unset: two years back."""
    query: str | None = Field(None, max_length=50_000)
    """For SQL: a `select`."""
    cursor: str | None = Field(None, max_length=200)
    """For SQL: the query's column that is higher in each new or changed row."""
    attributes: list[str] = Field(default_factory=list)
    """For SQL: the columns to keep as attributes. With none, the rows are events."""
    confirmed: list[str] = Field(default_factory=list)
    """Those of the attributes that look sensitive, and are to be kept even so."""
    timezone: Annotated[str, AfterValidator(check_zone)] | None = None
    """For SQL and webhooks: the zone of times that state none."""


class Status(StrEnum):
    """The first of these that holds is a source's status."""

    PAUSED = "paused"
    PULLING = "pulling"
    FAILING = "failing"
    WAITING = "waiting"
    OVERDUE = "overdue"
    SILENT = "silent"
    FRESH = "fresh"


class Source(Record):
    """A source. It never holds a secret."""

    name: str
    kind: str
    options: Options
    is_paused: bool
    is_pulling: bool
    has_posts: bool
    """Whether a webhook holds posts that are not yet imported."""
    rows_pulled: int
    created_at: Time
    requested_at: Time | None
    """When a pull was asked for, if it has not begun."""
    started_at: Time | None
    pulled_at: Time | None
    """When the last pull that succeeded ended."""
    reread_at: Time | None
    """When it was last searched for late events."""
    heard_at: Time | None
    """When it last gave anything new."""
    progress: str | None
    """How far an unfinished pull has come."""
    problem: str | None
    """Why the last pull failed."""
    note: str | None
    """What the last pull could not read, though it succeeded."""
    alerted: str | None
    """The bad status that an alert was sent for, until it recovers."""

    @property
    def title(self) -> str:
        return KINDS[self.kind] if self.kind in PLATFORMS else self.name

    @property
    def interval(self) -> timedelta:
        usual = _WEBHOOK_INTERVAL_MINUTES if self.kind == WEBHOOK else _INTERVAL_MINUTES
        return timedelta(minutes=self.options.every_minutes or usual)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> Status:
        is_pulled, now = self.kind != WEBHOOK, clock.now()
        unpulled = now - (self.pulled_at or self.created_at)
        cases = {
            Status.PAUSED: self.is_paused,
            Status.PULLING: self.is_pulling,
            Status.FAILING: self.problem,
            Status.WAITING: not (self.pulled_at if is_pulled else self.heard_at)
            and not self.is_silent,
            Status.OVERDUE: is_pulled and unpulled > _MISSED_PULLS * self.interval,
            Status.SILENT: self.is_silent,
        }
        return next((status for status, holds in cases.items() if holds), Status.FRESH)

    @property
    def is_busy(self) -> bool:
        return self.is_pulling or self.requested_at is not None

    @property
    def is_silent(self) -> bool:
        allowed = timedelta(days=self.options.silent_after_days)
        return bool(allowed) and not self.has_posts and self._quiet > allowed

    @property
    def fault(self) -> str | None:
        """Why its events may be missing from the marts, if they may."""
        return {
            Status.FAILING: self.problem,
            Status.OVERDUE: "Its pulls are overdue. They run while `tagging serve` does.",
            Status.SILENT: f"It has given nothing new for {self._quiet.days:,} days.",
        }.get(self.status)

    @property
    def detail(self) -> str | None:
        """What there is to say beside its status."""
        if self.progress and not self.is_pulling:
            return self.fault or "Its last pull was cut short. The next carries on from there."
        return self.progress or self.fault or self.note

    @property
    def _quiet(self) -> timedelta:
        return clock.now() - (self.heard_at or self.created_at)
