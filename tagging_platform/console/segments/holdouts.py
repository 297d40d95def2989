"""A segment's holdout: its screen and its API."""

from typing import Annotated

from fastapi import Form, Response

from tagging_platform.activation.holdouts.holdout_result import HoldoutReport, holdout_report
from tagging_platform.console.common import (
    AsAdmin,
    AsViewer,
    RequestContext,
    api_router,
    page_router,
)
from tagging_platform.console.segments.segment_models import GivenHoldout
from tagging_platform.core.errors import InputError
from tagging_platform.marts.segments import holdout_store
from tagging_platform.marts.segments.catalogue import Segment, find_segment
from tagging_platform.marts.segments.segment_store import known_goals

pages = page_router("/segments")
api = api_router("/segments", "Segments")

Seen = Annotated[str | None, Form()]


def shown_report(context: RequestContext, segment: Segment) -> HoldoutReport | None:
    """None if the segment has no holdout."""
    return _report(context, segment) if holdout_store.holdout_of(context.home, segment) else None


@pages.get("/{segment_id}/holdout")
def holdout_page(context: AsViewer, segment_id: str) -> Response:
    segment = find_segment(context.home, segment_id)
    report = shown_report(context, segment)
    return context.page(
        "segments/holdout.html",
        segment=segment,
        report=report,
        holdout=holdout_store.holdout_of(context.home, segment),
        defaults=GivenHoldout(),
        goals=[] if report else known_goals(context.home),
    )


@pages.post("/{segment_id}/holdout")
def start_holdout(
    context: AsAdmin,
    segment_id: str,
    percent: Annotated[float, Form()],
    window_days: Annotated[int, Form()],
    goal: Annotated[str, Form()] = "",
) -> Response:
    """Start a holdout."""
    plan = GivenHoldout(percent=percent, goal=goal, window_days=window_days).plan()
    holdout_store.start_holdout(context.home, segment_id, plan, context.author)
    name = _exactly(context, segment_id).name
    return context.done(f"/segments/{segment_id}/holdout", f"Started a holdout of {name}.")


@pages.post("/{segment_id}/holdout/end")
def end_holdout(context: AsAdmin, segment_id: str, seen: Seen = None) -> Response:
    """End a holdout."""
    holdout_store.end_holdout(context.home, segment := _as_seen(context, segment_id, seen))
    return context.done(f"/segments/{segment_id}/holdout", f"Ended the holdout of {segment.name}.")


@pages.post("/{segment_id}/holdout/delete")
def delete_holdout(context: AsAdmin, segment_id: str, seen: Seen = None) -> Response:
    """Delete a holdout."""
    holdout_store.delete_holdout(context.home, segment := _as_seen(context, segment_id, seen))
    return context.done(f"/segments/{segment_id}", f"Deleted the holdout of {segment.name}.")


@api.get("/{segment_id}/holdout")
def get_holdout(context: AsViewer, segment_id: str) -> HoldoutReport:
    """Give a segment's holdout, and what it shows."""
    return _report(context, find_segment(context.home, segment_id))


@api.post("/{segment_id}/holdout", status_code=201)
def post_holdout(context: AsAdmin, segment_id: str, given: GivenHoldout) -> HoldoutReport:
    """Start a holdout.

    The next build draws the groups. Until then the segment cannot be exported or synced.
    """
    holdout_store.start_holdout(context.home, segment_id, given.plan(), context.author)
    return _report(context, _exactly(context, segment_id))


@api.post("/{segment_id}/holdout/end")
def post_holdout_end(context: AsAdmin, segment_id: str) -> HoldoutReport:
    """End a holdout.

    Those held out are released, and the result of the windows that are over is kept.
    """
    holdout_store.end_holdout(context.home, segment := _exactly(context, segment_id))
    return _report(context, segment)


@api.delete("/{segment_id}/holdout", status_code=204)
def remove_holdout(context: AsAdmin, segment_id: str) -> None:
    """Delete a holdout, with its groups and its result."""
    holdout_store.delete_holdout(context.home, _exactly(context, segment_id))


def _exactly(context: RequestContext, segment_id: str) -> Segment:
    return find_segment(context.home, segment_id, is_exact=True)


def _as_seen(context: RequestContext, segment_id: str, seen: str | None) -> Segment:
    segment = _exactly(context, segment_id)
    if seen and holdout_store.require_holdout(context.home, segment).holdout_id != seen:
        raise InputError("Someone has replaced the holdout that you saw. This is the new one.")
    return segment


def _report(context: RequestContext, segment: Segment) -> HoldoutReport:
    report = holdout_report(context.home, segment)
    least = context.home.settings.privacy.min_cell_size
    return report if context.can("admin") else report.without_small_cells(least)
