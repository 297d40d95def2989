"""From a draft to a version: checks, publishing, history and backfill."""

from typing import Annotated

from fastapi import Form, Response

from tagging_platform.console.common import (
    AsAdmin,
    AsViewer,
    PagingQuery,
    RequestContext,
    csv_download,
    page_router,
)
from tagging_platform.console.common.background_results import if_ready
from tagging_platform.console.topics import scheme_actions, scheme_views
from tagging_platform.console.topics.scheme_models import Agreement, Mismatch, Undoing
from tagging_platform.core.text.words import plural
from tagging_platform.storage.link_ids import link_id
from tagging_platform.tagging.backfill import affected_links, queued_links
from tagging_platform.tagging.discovery.cost_estimate import plan_discovery
from tagging_platform.tagging.scheme_changes import Outcome
from tagging_platform.taxonomy import drafts
from tagging_platform.taxonomy.diff import summarise
from tagging_platform.taxonomy.scheme import TAXONOMY, Scheme, SchemeName
from tagging_platform.taxonomy.sensitive_flag import keeping_flags
from tagging_platform.taxonomy.three_way_merge import Side

pages = page_router("/topics")

LONGEST_NOTE = 500


@pages.get("/draft")
def draft_page(context: AsAdmin, paging: PagingQuery) -> Response:
    draft = drafts.load_draft(context.home.state, context.author)
    state = scheme_views.draft_state(context.home, context.author, draft)
    can_publish = bool(state.changes) and not (state.clashes or state.problem)
    effects = if_ready(scheme_views.effects_of(context.home, draft)) if can_publish else None
    return context.page(
        "topics/draft.html",
        draft=state,
        has_draft=draft.tree is not draft.current,
        changes=paging.cut(state.changes),
        can_publish=can_publish,
        effects=effects,
    )


@pages.post("/draft/publish")
def publish(
    context: AsAdmin,
    seen: Annotated[str, Form()],
    newest: Annotated[int, Form()],
    note: Annotated[str, Form(max_length=LONGEST_NOTE)] = "",
) -> Response:
    """Publish the taxonomy."""
    # The preview was of the draft on top of this version.
    scheme_actions.check_newest(context.home, newest)
    return _published(context, scheme_actions.publish(context.home, context.author, note, seen))


@pages.post("/draft/update")
def update_draft(
    context: AsAdmin, newest: Annotated[int, Form()], keep: Annotated[Side | None, Form()] = None
) -> Response:
    """Bring a newer version into a draft."""
    scheme_actions.check_newest(context.home, newest)
    draft = drafts.update_draft(context.home.state, context.author, keep)
    return context.done(
        "/topics/draft", f"Your draft now starts from version {draft.base.version}."
    )


@pages.post("/draft/undo")
def undo_change(context: AsAdmin, undoing: Annotated[Undoing, Form()]) -> Response:
    """Undo one change of a draft."""
    scheme_actions.undo_change(context.home, context.author, undoing)
    context.describe_change(f"{undoing.change} {undoing.topic_id}")
    return context.done("/topics/draft", "Undone. Your other changes stay.")


@pages.post("/draft/discard")
def discard_draft(context: AsAdmin) -> Response:
    """Discard a draft."""
    drafts.discard_draft(context.home.state, context.author)
    return context.done("/topics", "Discarded the draft.")


@pages.get("/history")
def history_page(
    context: AsViewer, paging: PagingQuery, scheme: SchemeName = "taxonomy"
) -> Response:
    versions = paging.cut(scheme_views.list_versions(context.home, scheme))
    return context.page("topics/history.html", scheme=scheme, versions=versions)


@pages.get("/history/{version}")
def version_page(
    context: AsViewer,
    version: int,
    paging: PagingQuery,
    scheme: SchemeName = "taxonomy",
    *,
    restoring: bool = False,
) -> Response:
    home = context.home
    tree, newest = (
        scheme_views.find_tree(home, scheme, version),
        scheme_views.find_tree(home, scheme),
    )
    if restoring:
        sides = newest, keeping_flags(tree, newest)
    else:
        sides = (
            scheme_views.find_tree(home, scheme, version - 1) if version > 1 else Scheme([]),
            tree,
        )
    return context.page(
        "topics/version.html",
        scheme=scheme,
        version=next(v for v in scheme_views.list_versions(home, scheme) if v.version == version),
        newest=newest.version,
        is_restoring=restoring,
        changes=paging.cut(scheme_views.changes_between(*sides)),
    )


@pages.post("/history/{version}/roll-back")
def roll_back(context: AsAdmin, version: int, newest: Annotated[int, Form()]) -> Response:
    """Roll the taxonomy back."""
    return _published(
        context, scheme_actions.restore(context.home, version, context.author, newest)
    )


@pages.get("/fit")
def fit_page(context: AsViewer, paging: PagingQuery, *, draft: bool = False) -> Response:
    own = drafts.load_draft(context.home.state, context.author)
    has_tree = bool(own.tree if draft else own.current)
    fit = if_ready(scheme_views.fit_of(context.home, own, of_draft=draft)) if has_tree else None
    return context.page(
        "topics/fit.html",
        has_tree=has_tree,
        has_draft=own.tree is not own.current,
        of_draft=draft,
        fit=fit,
        link_id=link_id,
        uncovered=paging.cut(fit.uncovered if fit else []),
    )


@pages.get("/fit.csv")
def download_fit(context: AsViewer, *, draft: bool = False) -> Response:
    own = drafts.load_draft(context.home.state, context.author)
    fit = scheme_views.fit_of(context.home, own, of_draft=draft).result()
    rows = (list(row.model_dump().values()) for row in (*fit.uncovered, *fit.unused))
    return csv_download("reconciliation.csv", list(Mismatch.model_fields), rows)


@pages.get("/backfill")
def backfill_page(
    context: AsAdmin, *, every_link: bool = False, discovery: bool = False
) -> Response:
    if discovery:
        plan = plan_discovery(context.home)
        return context.page("topics/rediscover.html", quote=scheme_views.quoted(plan))
    has_tree = bool(scheme_views.find_tree(context.home, TAXONOMY))
    quote = scheme_views.quote_backfill(context.home, every_link=every_link) if has_tree else None
    queued = len(queued_links(context.home.state))
    return context.page("topics/backfill.html", quote=quote, every_link=every_link, queued=queued)


@pages.post("/backfill")
def backfill(context: AsAdmin, agreed: Annotated[Agreement, Form()]) -> Response:
    """Tag links again."""
    queued = scheme_actions.start_backfill(context.home, agreed)
    return context.done("/topics", f"Queued {plural(queued.links, 'link')} to be tagged again.")


def _published(context: RequestContext, outcome: Outcome) -> Response:
    version = outcome.after.version
    if version == outcome.before.version:
        return context.done("/topics", f"Version {version} is the same tree, so it stays in force.")
    address = "/topics/backfill" if affected_links(context.home) else "/topics"
    return context.done(address, f"Published version {version}: {summarise(outcome.changes)}.")
