"""A holdout's result, as the command, the screen and the API give it."""

from typing import Literal, Self

from tagging_platform.activation.holdouts.lift import Lift, estimate_lift
from tagging_platform.activation.holdouts.result_sentences import (
    HEADLINES,
    describe_lift,
    describe_plan,
    describe_small_sample,
    describe_wait,
)
from tagging_platform.activation.writeback.run_history import Status, recent_runs
from tagging_platform.activation.writeback.sync_store import Sync, list_syncs
from tagging_platform.core import clock
from tagging_platform.core.records import Record, Time
from tagging_platform.marts.connection import open_marts
from tagging_platform.marts.freshness import published_inputs
from tagging_platform.marts.queries.holdouts import (
    HoldoutTotals,
    held_out_on_lists,
    holdout_totals,
    is_built_as_running,
)
from tagging_platform.marts.segments.catalogue import Segment, list_segments
from tagging_platform.marts.segments.holdout_store import WITHHELD, Holdout, require_holdout
from tagging_platform.storage.home import Home

Verdict = Literal["not_built", "withheld", "waiting", "too_small", "unclear", "gain", "loss"]


class Overlap(Record):
    """Counts the held-out people in other segments, whose mail can shrink the difference."""

    on_synced_lists: int
    by_synced_list: dict[str, int]
    """By the name of the segment."""
    in_saved_segments: int
    """In any other segment that was saved or synced, and so may have been exported."""


class HoldoutReport(Record):
    """A segment's holdout, and what it shows at the last build."""

    segment_id: str
    share: float
    goal: str | None
    """Null for any goal."""
    window_days: int
    started_at: Time
    ended_at: Time | None
    plan: str
    verdict: Verdict
    headline: str
    explanation: str
    notes: tuple[str, ...] = ()
    totals: HoldoutTotals | None = None
    lift: Lift | None = None
    """Null while the sample is too small. The interval holds however often it is read."""
    overlap: Overlap | None = None

    def without_small_cells(self, least: int) -> Self:
        """The report without its figures about fewer than `least` people."""
        hidden: dict[str, object] = {}
        if totals := self.totals:
            groups = (totals.treated, totals.control, totals.first_cohort)
            counts = [n for each in groups for n in (each.people, each.converters)]
            if any(0 < count < least for count in (*counts, totals.held_out)):
                why = f"Some figures are of fewer than {least:,} people, so only admins see them."
                hidden |= {"totals": None, "lift": None, "explanation": why}
        if overlap := self.overlap:
            counts = [*overlap.by_synced_list.values(), overlap.in_saved_segments]
            if any(0 < count < least for count in counts):
                hidden["overlap"] = None
        return self.model_copy(update=hidden)


def holdout_report(home: Home, segment: Segment) -> HoldoutReport:
    holdout = require_holdout(home, segment)

    def report(verdict: Verdict, explanation: str, **figures: object) -> HoldoutReport:
        words = {"headline": HEADLINES[verdict], "plan": describe_plan(holdout)}
        found = {"verdict": verdict, "explanation": explanation}
        return HoldoutReport.model_validate(vars(holdout) | words | found | figures)

    if holdout.is_withheld(home):
        return report("withheld", WITHHELD)
    if (built := _read_build(home, holdout)) is None:
        return report("not_built", "The groups are drawn when the results are next built.")
    totals, overlap = built
    figures = {"totals": totals, "overlap": overlap}
    notes = _unsynced_lists(home, holdout)
    wait = describe_wait(holdout, totals, clock.now())
    if not totals.first_cohort.people and (totals.waiting or not totals.enrolled):
        return report("waiting", wait, notes=notes, **figures)
    if totals.waiting:
        notes.append(f"Not everyone is counted yet. {wait}")
    lift = estimate_lift(totals.treated, totals.control, totals.first_cohort)
    if lift is None:
        small = describe_small_sample(holdout, totals)
        return report("too_small", small, notes=notes, **figures)
    explanation = describe_lift(holdout, totals, lift)
    return report(lift.verdict, explanation, lift=lift, notes=notes, **figures)


def _read_build(home: Home, holdout: Holdout) -> tuple[HoldoutTotals, Overlap] | None:
    if published_inputs(home) is None:
        return None
    synced = [sync.segment_id for sync in list_syncs(home)]
    saved = [segment.segment_id for segment in list_segments(home) if not segment.is_ready_made]
    with open_marts(home) as marts:
        if is_built_as_running(marts, holdout.holdout_id) is None:
            return None
        on_any, by_list = held_out_on_lists(marts, holdout.holdout_id, synced)
        in_saved, _ = held_out_on_lists(marts, holdout.holdout_id, saved + synced)
        overlap = Overlap(
            on_synced_lists=on_any, by_synced_list=by_list, in_saved_segments=in_saved
        )
        return holdout_totals(marts, holdout.holdout_id), overlap


def _unsynced_lists(home: Home, holdout: Holdout) -> list[str]:
    return [
        f"The list in {sync.platform} may still have people who are held out. Sync it before you "
        "send to it."
        for sync in list_syncs(home)
        if holdout.is_running
        and sync.segment_id == holdout.segment_id
        and sync.list_id
        and not _is_synced_since(home, sync, holdout)
    ]


def _is_synced_since(home: Home, sync: Sync, holdout: Holdout) -> bool:
    """Whether the list was synced after the holdout began, and so with its groups drawn."""
    return any(
        run.marts_inputs and run.started_at >= holdout.started_at
        for run in recent_runs(home, sync)
        if not run.is_dry and run.status in (Status.DONE, Status.WITHHELD)
    )
