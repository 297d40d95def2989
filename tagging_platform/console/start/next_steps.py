"""The three best things to do next."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from urllib.parse import urlencode

from tagging_platform.console.common import RequestContext
from tagging_platform.console.common.template_filters import number, percent
from tagging_platform.console.start.findings import Finding
from tagging_platform.core.records import Record
from tagging_platform.ingest.imports.feeds import FEED
from tagging_platform.marts.queries.audience_curves import read_curve, suggested_point
from tagging_platform.marts.queries.campaigns import Campaign
from tagging_platform.marts.queries.goals_and_gaps import list_goals
from tagging_platform.marts.segments.catalogue import Segment
from tagging_platform.marts.segments.draft_audiences import audiences_of
from tagging_platform.marts.segments.holdout_store import list_holdouts
from tagging_platform.marts.segments.rules import Trend, conditions_of
from tagging_platform.marts.segments.syntax import format_rule

_MOST = 3
# By the kind of finding, the best first.
_ADVICE = {
    "more_appeal": ("Give {} more room", "Its links do better than they used to."),
    "rising": ("Write to those rising on {}", "Their interest is new, so meet it while it lasts."),
    "less_appeal": ("Look at what you send on {}", "Its links do worse than they used to."),
    "cooling": ("Offer those cooling on {} something else", "More of the same may lose them."),
}


class Step(Record):
    """Something to do, and where."""

    title: str
    reason: str
    label: str | None
    """Of its button. Null if the visitor's role cannot do it."""
    address: str


def next_steps(
    context: RequestContext,
    findings: Sequence[Finding],
    campaigns: Sequence[Campaign],
    saved: Sequence[Segment],
) -> list[Step]:
    """What has a deadline comes first, then gains, then losses. What is done drops out."""
    drafts = [
        each
        for each in takewhile(lambda each: each.kind != "email", campaigns)
        if each.kind == "list" and each.source not in ("sitemap", FEED)
    ]
    steps = (
        *_for_drafts(context, drafts[:1], saved),
        *_for_findings(context, findings, saved),
        *_in_general(context, saved, has_draft=bool(drafts)),
    )
    return list(steps[:_MOST])


def _for_drafts(
    context: RequestContext, drafts: Sequence[Campaign], saved: Sequence[Segment]
) -> Iterator[Step]:
    for draft in drafts:
        curve = read_curve(context.redacted_marts, draft.campaign_key)
        if not curve or audiences_of(saved, draft.campaign_key):
            continue
        point = suggested_point(curve, context.home.settings.privacy.min_segment_size)
        share = percent(point.expected_clickers / curve[-1].expected_clickers)
        yield Step(
            title=f"Choose who gets “{draft.campaign}”",
            reason=f"The likeliest {number(point.people)} of {number(curve[-1].people)} people "
            f"should bring an estimated {share} of its clickers.",
            label="Pick the audience" if context.can("reviewer") else "See the estimate",
            address=f"/campaigns/{draft.campaign_key}",
        )


def _for_findings(
    context: RequestContext, findings: Sequence[Finding], saved: Sequence[Segment]
) -> Iterator[Step]:
    """One for each cluster, so that no two pull in opposite directions."""
    rules = [each for segment in saved for each in conditions_of(segment.rule)]
    clusters: set[str] = set()
    for finding in (each for kind in _ADVICE for each in findings if each.kind == kind):
        topic = finding.topic
        if topic is None or topic.is_sensitive or topic.cluster_id in clusters:
            continue
        clusters.add(topic.cluster_id)
        title, reason = (text.format(topic.name) for text in _ADVICE[finding.kind])
        if finding.kind not in ("rising", "cooling"):
            address = f"{finding.address}&show=pages&days=90"
            yield Step(title=title, reason=reason, label="See its pages", address=address)
            continue
        rule = Trend.model_validate(
            {"kind": finding.kind, "scheme": topic.scheme, "topic": topic.topic_id}
        )
        is_exportable = (finding.people or 0) >= context.home.settings.privacy.min_segment_size
        if is_exportable and rule not in rules:
            yield Step(
                title=title,
                reason=reason,
                label="Make the segment" if context.can("reviewer") else None,
                address=f"/segments/new?{urlencode({'rule': format_rule(rule)})}",
            )


def _in_general(
    context: RequestContext, saved: Sequence[Segment], *, has_draft: bool
) -> Iterator[Step]:
    if not has_draft:
        yield Step(
            title="Try your next email",
            reason="Paste its links before you send it, to see who is likeliest to click.",
            label="Paste links" if context.can("reviewer") else None,
            address="/#add",
        )
    usable = [segment for segment in saved if not segment.problem]
    if usable and list_goals(context.marts) and not list_holdouts(context.home):
        yield Step(
            title=f"Measure what mailing “{usable[0].name}” does",
            reason="Keep a random share of it out, and compare who reaches a goal.",
            label="Start a holdout" if context.can("admin") else None,
            address=f"/segments/{usable[0].segment_id}/holdout",
        )
