"""Fetches each campaign's email once, so that the links that nobody clicked count as sent."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from pydantic import BaseModel

from tagging_platform.ingest.platforms.api_connection import ApiError
from tagging_platform.ingest.sources.pull import Pull
from tagging_platform.ingest.sources.source import USUAL_DELAY

# The HTML of an email, or its links. Empty if the platform no longer has it.
Content = str | Sequence[str]

# An event that shows up this long after it happened is still caught.
_LATEST_ARRIVAL = timedelta(days=30)
_WEEK = timedelta(days=7)
_MOST_FAILURES = 3
_UNREAD = (
    "Some emails could not be read, so of their links only those that were clicked count as sent."
)


class Campaign(BaseModel):
    """`email` is what its reader needs, besides the id, to find the campaign's email."""

    name: str | None = None
    email: str | None = None


class PlatformPosition(BaseModel):
    """No event before `settled` is looked for again, and those before `recent` only once a week.

    The campaigns that are `unlinked` lack their emails as yet.
    """

    settled: datetime | None = None
    recent: datetime | None = None
    unlinked: dict[str, Campaign] = {}

    @property
    def floor(self) -> float:
        # The margin is for a platform that rounds the times in a request.
        return (self.settled - timedelta(seconds=1)).timestamp() if self.settled else 0

    def reread_from(self, pull: Pull, first: datetime) -> datetime:
        """Where the search for late events starts. A first pull starts at `first`."""
        self.settled = self.settled or first
        self.recent = self.recent or self.settled
        is_due = pull.looks_back and pull.now - self.settled >= _LATEST_ARRIVAL + _WEEK
        return self.settled if is_due else self.recent

    def note_reread(self, start: datetime, end: datetime, now: datetime) -> None:
        """Moves on, after a search for late events has covered the time from `start` to `end`."""
        self.recent = max(self.recent or start, min(end, now - USUAL_DELAY))
        if self.settled and start <= self.settled:
            self.settled = max(self.settled, min(end, now - _LATEST_ARRIVAL))


def read_emails(
    pull: Pull, position: PlatformPosition, fetch: Callable[[str, Campaign], Content]
) -> None:
    """Imports the links of campaigns that lack them. A failure is noted, and retried next pull."""
    failures, waiting = 0, list(position.unlinked)
    for number, campaign_id in enumerate(waiting, 1):
        pull.announce(f"Reading the links of email {number:,} of {len(waiting):,}")
        campaign = position.unlinked.pop(campaign_id)
        try:
            content = fetch(campaign_id, campaign)
        except ApiError as error:
            # It goes to the back, so that it cannot hold up the others for ever.
            position.unlinked[campaign_id] = campaign
            pull.notes[:] = [f"{_UNREAD} {error}"]
            failures += 1
        else:
            if content:
                pull.add_email(campaign_id, content, campaign.name)
        pull.checkpoint(position, position.floor)
        if failures == _MOST_FAILURES:
            return
