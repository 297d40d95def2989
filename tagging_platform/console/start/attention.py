"""What needs someone's attention. Each role is told only of what it may see."""

from collections import Counter
from collections.abc import Iterator

from tagging_platform.activation.writeback.run_history import Status
from tagging_platform.activation.writeback.sensitive_rules import current_run
from tagging_platform.activation.writeback.sync_store import list_syncs
from tagging_platform.console.common import RequestContext
from tagging_platform.console.common.background_results import BackgroundResults, if_ready
from tagging_platform.console.common.template_filters import day, percent
from tagging_platform.console.start.next_steps import Step
from tagging_platform.core import clock
from tagging_platform.core.pagination import Paging
from tagging_platform.core.text.words import plural
from tagging_platform.marts.queries.coverage import read_coverage
from tagging_platform.marts.queries.date_range import DateRange
from tagging_platform.pages.links.holds import list_held_links
from tagging_platform.tagging.sensitivity.held_names import held_names
from tagging_platform.tagging.sensitivity.held_pages import held_pages
from tagging_platform.tagging.sensitivity.proposals import open_proposals
from tagging_platform.tagging.tags.withheld_pages import decisions_fingerprint

# A monthly newsletter is quiet for less than this.
_QUIET_DAYS = 35
_STUCK = {
    Status.FAILED: "failed",
    Status.INTERRUPTED: "was interrupted",
    Status.PARTIAL: "left some people out",
    Status.NEEDS_CONFIRMATION: "waits for a large removal to be confirmed",
}
_UNDECIDED_PAGES = BackgroundResults[int]()


def needs_attention(context: RequestContext, scheme: str, days: DateRange) -> list[Step]:
    privacy = _privacy(context) if context.can("admin") else ()
    return [*privacy, *_syncs(context), *_coverage(context, scheme), *_silence(context, days)]


def _privacy(context: RequestContext) -> Iterator[Step]:
    home = context.home
    undecided = _UNDECIDED_PAGES.ask(
        home,
        decisions_fingerprint(home.state),
        lambda: sum(not page.is_confirmed for page in held_pages(home)),
    )
    counts = {"topic": len(open_proposals(home.state)), "page": if_ready(undecided)}
    counts |= Counter(each.kind for each in held_names(home.state) if not each.is_confirmed)
    if held := [plural(count, noun) for noun, count in counts.items() if count]:
        yield Step(
            title=f"{' and '.join(held)} may be sensitive",
            reason="Until you decide, that reading is kept out of every profile and segment.",
            label="Decide",
            address="/privacy",
        )
    if links := list_held_links(home.state, "", Paging(per_page=1)).total:
        yield Step(
            title=f"{plural(links, 'link')} may be personal",
            reason="Such a link is not fetched, and so gets no topic, until you release it.",
            label="See them",
            address="/operations/held-links",
        )


def _syncs(context: RequestContext) -> Iterator[Step]:
    for sync in list_syncs(context.home):
        if (run := current_run(context.home, sync)) and run.status in _STUCK:
            yield Step(
                title=f"The sync of “{sync.list_name}” {_STUCK[run.status]}",
                reason=f"Its list in {sync.platform} may differ from the segment.",
                label="See the run",
                address=f"/segments/{sync.segment_id}/syncs/{sync.destination}",
            )


def _coverage(context: RequestContext, scheme: str) -> Iterator[Step]:
    found = read_coverage(context.marts, scheme)
    if found is None or not found.is_low:
        return
    title = f"{percent(found.untagged_share)} of {found.measure} have no accepted tag"
    if found.links_in_review:
        yield Step(
            title=title,
            reason=f"{plural(found.links_in_review, 'link waits', 'links wait')} for review.",
            label="Review" if context.can("reviewer") else None,
            address=f"/review?scheme={scheme}",
        )
    else:
        reason = "Their pages fit no topic, or could not be fetched."
        yield Step(title=title, reason=reason, label="See the topics", address="/topics")


def _silence(context: RequestContext, days: DateRange) -> Iterator[Step]:
    if (clock.now().date() - days.newest).days > _QUIET_DAYS:
        yield Step(
            title=f"There is no data since {day(days.newest)}",
            reason="Interests and predictions stand as they were then.",
            label="Add data" if context.can("admin") else None,
            address="/#add",
        )
