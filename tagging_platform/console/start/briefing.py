"""The answers that lead the front page of a home with data."""

from collections.abc import Hashable, Iterator, Sequence

from tagging_platform.activation.holdouts.holdout_result import holdout_report
from tagging_platform.console.common import RequestContext
from tagging_platform.console.start.attention import needs_attention
from tagging_platform.console.start.findings import Finding, read_findings
from tagging_platform.console.start.next_steps import Step, next_steps
from tagging_platform.core.records import Record
from tagging_platform.marts.freshness import published_inputs
from tagging_platform.marts.queries.campaigns import Campaign, latest_first, list_campaigns
from tagging_platform.marts.queries.recent_totals import RecentTotals, read_recent_totals
from tagging_platform.marts.queries.schemes import shown_scheme
from tagging_platform.marts.segments.catalogue import Segment
from tagging_platform.marts.segments.holdout_store import list_holdouts
from tagging_platform.tagging.tags.withheld_pages import decisions_fingerprint

_LATEST_SENDS = 5
_LAST_FINDINGS: dict[Hashable, list[Finding]] = {}


class Briefing(Record):
    """It names nobody, and follows the taxonomy if there is one."""

    totals: RecentTotals
    findings: list[Finding]
    latest_sends: list[Campaign]
    next_steps: list[Step]
    attention: list[Step]


def read_briefing(context: RequestContext, segments: Sequence[Segment]) -> Briefing | None:
    """None until something has been sent or read."""
    if (totals := read_recent_totals(context.marts)) is None:
        return None
    scheme = shown_scheme(context.marts, None)
    campaigns = list_campaigns(context.home.state, context.marts, "")
    findings = [*_holdouts(context, segments), *_findings(context, scheme)]
    saved = [segment for segment in segments if not segment.is_ready_made]
    return Briefing(
        totals=totals,
        findings=findings,
        latest_sends=[each for each in latest_first(campaigns) if each.sent_at][:_LATEST_SENDS],
        next_steps=next_steps(context, findings, campaigns, saved),
        attention=needs_attention(context, scheme, totals.days),
    )


def _findings(context: RequestContext, scheme: str) -> list[Finding]:
    """The last are kept, since the front page asks again every few seconds during a run."""
    home, least = context.home, context.home.settings.privacy.min_cell_size
    # Read before the marts are opened, so that findings are never older than their key.
    key = (home.path, published_inputs(home), decisions_fingerprint(home.state), scheme, least)
    if (found := _LAST_FINDINGS.get(key)) is None:
        found = read_findings(context.redacted_marts, scheme, least)
        _LAST_FINDINGS.clear()
        _LAST_FINDINGS[key] = found
    return found


def _holdouts(context: RequestContext, segments: Sequence[Segment]) -> Iterator[Finding]:
    measured = {holdout.segment_id for holdout in list_holdouts(context.home)}
    for segment in (each for each in segments if each.segment_id in measured):
        report = holdout_report(context.home, segment)
        if not context.can("admin"):
            report = report.without_small_cells(context.home.settings.privacy.min_cell_size)
        if report.verdict in ("gain", "loss"):
            yield Finding(
                kind="holdout",
                headline=f"{segment.name}: {report.headline[0].lower()}{report.headline[1:]}",
                detail=report.explanation,
                address=f"/segments/{segment.segment_id}/holdout",
            )
