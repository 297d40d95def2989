"""Starts, ends and deletes holdouts."""

import secrets
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.core.errors import FieldError, InputError, NotFoundError
from tagging_platform.marts.segments.catalogue import Segment, find_segment
from tagging_platform.marts.segments.rule_subjects import subjects_of
from tagging_platform.marts.segments.rules import Goal, read_rule
from tagging_platform.marts.segments.segment_store import checked_rule, keep_segment
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.holdouts import holdouts
from tagging_platform.tagging.tags.withheld_pages import GOAL, withheld_subjects

SMALLEST_SHARE, LARGEST_SHARE = 0.01, 0.5
LONGEST_WINDOW_DAYS = 365

WITHHELD = (
    "The holdout rests on a topic, campaign or goal that is or may be sensitive, so it is "
    "withheld. If that stays sensitive, delete the holdout."
)


@dataclass(frozen=True)
class HoldoutPlan:
    """What is measured. It is fixed at the start: a choice made later could suit the results."""

    share: float = 0.1
    goal: str | None = None
    """None for any goal."""
    window_days: int = 30


@dataclass(frozen=True)
class Holdout:
    """A segment's holdout."""

    holdout_id: str
    segment_id: str
    share: float
    goal: str | None
    window_days: int
    topics: list[list[str]]
    started_at: datetime
    ended_at: datetime | None
    expired_before: datetime | None

    @property
    def is_running(self) -> bool:
        return self.ended_at is None

    def is_withheld(self, home: Home) -> bool:
        """Being enrolled would say that someone read on a sensitive topic, under any later rule."""
        named = {*map(tuple, self.topics), (GOAL, self.goal)}
        return not named.isdisjoint(withheld_subjects(home.state).all)


def list_holdouts(home: Home) -> list[Holdout]:
    query = sa.select(*holdouts.c[*Holdout.__dataclass_fields__]).order_by(holdouts.c.segment_id)
    with home.state.read() as connection:
        return [Holdout(**row) for row in connection.execute(query).mappings()]


def holdout_of(home: Home, segment: Segment) -> Holdout | None:
    return next((h for h in list_holdouts(home) if h.segment_id == segment.segment_id), None)


def require_holdout(home: Home, segment: Segment) -> Holdout:
    if holdout := holdout_of(home, segment):
        return holdout
    raise NotFoundError(f"{segment.name!r} has no holdout.")


def start_holdout(
    home: Home, text: str, plan: HoldoutPlan, author: str, *, started_at: datetime | None = None
) -> Holdout:
    """Starts a holdout. Each later build enrols the segment's new members."""
    _check_sizes(home, plan)
    with home.lock("segments"):
        segment = find_segment(home, text, is_exact=True)
        segment.usable_rule()
        if holdout_of(home, segment):
            raise InputError(f"{segment.name!r} has a holdout. Delete it before starting another.")
        row = vars(plan) | {
            "holdout_id": secrets.token_hex(8),
            "segment_id": segment.segment_id,
            "goal": _known_goal(home, plan.goal) if plan.goal else None,
            "topics": _topics_of(segment),
            "author": author,
            "started_at": started_at or clock.now(),
        }
        with home.state.write() as connection:
            keep_segment(connection, segment, author)
            connection.execute(holdouts.insert().values(row))
    return require_holdout(home, segment)


def end_holdout(home: Home, segment: Segment) -> None:
    """Releases those held out, and keeps the result of the windows that are already over."""
    holdout = require_holdout(home, segment)
    if not holdout.is_running:
        raise InputError(f"The holdout of {segment.name!r} has ended already.")
    with home.state.write() as connection:
        ending = holdouts.update().values(ended_at=clock.now())
        connection.execute(ending.filter_by(holdout_id=holdout.holdout_id))


def delete_holdout(home: Home, segment: Segment) -> None:
    """Releases those held out, and forgets the groups and the result."""
    holdout = require_holdout(home, segment)
    with home.state.write() as connection:
        connection.execute(holdouts.delete().filter_by(holdout_id=holdout.holdout_id))


def note_topics(home: Home, holdout: Holdout, segment: Segment) -> None:
    """Adds the topics of a rule that is about to enrol people."""
    if added := [topic for topic in _topics_of(segment) if topic not in holdout.topics]:
        with home.state.write(changes_marts=False) as connection:
            noting = holdouts.update().values(topics=holdout.topics + added)
            connection.execute(noting.filter_by(holdout_id=holdout.holdout_id))


def _topics_of(segment: Segment) -> list[list[str]]:
    return [list(subject) for subject in sorted(subjects_of(segment.rule))]


def _check_sizes(home: Home, plan: HoldoutPlan) -> None:
    if not SMALLEST_SHARE <= plan.share <= LARGEST_SHARE:
        raise FieldError(
            "percent", f"Hold out from {SMALLEST_SHARE:.0%} to {LARGEST_SHARE:.0%} of a segment."
        )
    if not 1 <= plan.window_days <= LONGEST_WINDOW_DAYS:
        raise FieldError("window_days", f"The window must be 1 to {LONGEST_WINDOW_DAYS} days.")
    retention = home.settings.privacy.retention_days
    if retention is not None and plan.window_days >= retention:
        raise FieldError(
            "window_days", f"Goals are kept for {retention:,} days, so the window must be shorter."
        )


def _known_goal(home: Home, goal: str) -> str | None:
    """The goal as the logs spell it. A misspelt one would be found out only after the window."""
    condition = checked_rule(home, read_rule({"kind": "goal", "goal": goal}))
    return condition.goal if isinstance(condition, Goal) else None
