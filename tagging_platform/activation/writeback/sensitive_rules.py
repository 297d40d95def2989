"""What a sensitive topic, campaign or goal in a segment's rule means for its synced lists."""

from typing import NamedTuple

from tagging_platform.activation.writeback.run_history import Run, Status, last_run, recent_runs
from tagging_platform.activation.writeback.sync_store import Sync, list_syncs
from tagging_platform.marts.segments.catalogue import Segment, find_segment
from tagging_platform.marts.segments.rule_subjects import subjects_of
from tagging_platform.storage.home import Home
from tagging_platform.tagging.tags.withheld_pages import withheld_subjects

_AUTHOR = "privacy"
# These statuses already show that the list is out of date.
_UNFINISHED = (Status.RUNNING, Status.INTERRUPTED, Status.FAILED, Status.PARTIAL)


class Stop(NamedTuple):
    """Why a sync stops: a sensitive flag empties its list, and a proposed flag pauses it."""

    status: Status
    note: str


def stop_of(home: Home, segment: Segment) -> Stop | None:
    named, withheld = subjects_of(segment.rule), withheld_subjects(home.state)
    if named & withheld.flagged:
        return Stop(Status.EMPTIED, f"{segment.problem} The list must be empty.")
    if named & withheld.held:
        return Stop(
            Status.PAUSED,
            f"{segment.problem} Is it sensitive? Decide under Privacy: a flag empties this list, "
            "and a dismissal resumes the sync. `tagging privacy accept` or `dismiss` does too.",
        )
    return None


def syncs_to_empty(home: Home) -> list[Sync]:
    """The syncs on a flagged topic whose lists may still have members."""
    return [
        sync
        for sync in list_syncs(home)
        if (stop := stop_of(home, find_segment(home, sync.segment_id)))
        and stop.status == Status.EMPTIED
        and not ((last := last_run(home, sync)) and last.status in (stop.status, Status.RUNNING))
    ]


def runs_as_of_now(home: Home, sync: Sync) -> list[Run]:
    """`recent_runs`, led by an entry for a stop that no run has dealt with yet.

    So a list never shows as done once its topic is withheld, however that came about.
    """
    runs = recent_runs(home, sync)
    stop = stop_of(home, find_segment(home, sync.segment_id))
    last = next((run for run in runs if not run.is_dry), None)
    if stop is None or (last and last.status in (stop.status, *_UNFINISHED)):
        return runs
    if stop.status == Status.PAUSED:
        return [Run(_AUTHOR, status=Status.PAUSED, notes=[stop.note]), *runs]
    note = f"{stop.note} It may still have members, whom the next run takes off."
    return [Run(_AUTHOR, status=Status.EMPTYING, notes=[note]), *runs]


def current_run(home: Home, sync: Sync) -> Run | None:
    """The entry that says how the list stands."""
    return next((run for run in runs_as_of_now(home, sync) if not run.is_dry), None)
