"""The schemes, as JSON."""

from typing import Annotated

from fastapi import Body, Query

from tagging_platform.console.common import AsAdmin, AsViewer, PagingQuery, api_router
from tagging_platform.console.topics import scheme_actions, scheme_models, scheme_views
from tagging_platform.console.topics.publish_screens import LONGEST_NOTE
from tagging_platform.core.pagination import Paged
from tagging_platform.core.text.words import plural
from tagging_platform.taxonomy import drafts
from tagging_platform.taxonomy.current_trees import without_excluded
from tagging_platform.taxonomy.diff import summarise
from tagging_platform.taxonomy.scheme import Scheme, SchemeName
from tagging_platform.taxonomy.three_way_merge import Side

api = api_router("/topics", "Topics")

OfDraft = Annotated[bool, Query(description="Your draft of the taxonomy instead.")]
Newest = Annotated[
    int | None, Body(embed=True, description="Refuse if this is no longer the newest version.")
]


@api.get("/tree")
def get_tree(
    context: AsViewer,
    scheme: SchemeName = "taxonomy",
    version: int | None = None,
    *,
    draft: OfDraft = False,
) -> list[scheme_models.Node]:
    """Give a tree, each parent before its children. By default, the topics on offer today."""
    if draft:
        return scheme_views.nodes(drafts.load_draft(context.home.state, context.author).tree)
    tree = scheme_views.find_tree(context.home, scheme, version)
    return scheme_views.nodes(
        tree if version else without_excluded(context.home.exclusions_file, tree)
    )


@api.post("/edit")
def edit_topic(
    context: AsAdmin, edit: scheme_models.TopicEdit, scheme: SchemeName = "taxonomy"
) -> scheme_models.Edited:
    """Edit a topic.

    An edit of the taxonomy goes to your draft. One of the discovered scheme is published at once.
    """
    outcome = scheme_actions.make_edit(context.home, scheme, edit, context.author)
    context.describe_change(f"{scheme}: {summarise(outcome.changes)}")
    return scheme_actions.reported(outcome)


@api.post("/seed")
def seed_draft(context: AsAdmin, seed: scheme_models.Seed) -> list[scheme_models.TopicChange]:
    """Bring topics into a draft.

    They come from a starter, from a site's menus and folders, or from the discovered scheme.
    """
    outcome = scheme_actions.seed_draft(context.home, context.author, seed)
    context.describe_change(f"{seed.source}: {summarise(outcome.changes)}")
    return scheme_actions.reported(outcome).changes


@api.get("/draft")
def get_draft(context: AsAdmin) -> scheme_models.DraftState:
    """Give your draft's changes, clashes and warnings."""
    draft = drafts.load_draft(context.home.state, context.author)
    return scheme_views.draft_state(context.home, context.author, draft)


@api.get("/draft/preview")
def get_preview(context: AsAdmin) -> scheme_models.Effects:
    """Work out what publishing your draft would do. It reads every event, so it can be slow."""
    draft = drafts.load_draft(context.home.state, context.author)
    return scheme_views.effects_of(context.home, draft).result()


@api.post("/draft/update")
def update_draft(
    context: AsAdmin, keep: Annotated[Side | None, Body()] = None, newest: Newest = None
) -> scheme_models.DraftState:
    """Bring a newer version into a draft.

    `keep` says whose change stands where both changed the same thing.
    """
    scheme_actions.check_newest(context.home, newest)
    draft = drafts.update_draft(context.home.state, context.author, keep)
    return scheme_views.draft_state(context.home, context.author, draft)


@api.post("/draft/undo")
def undo_change(context: AsAdmin, undoing: scheme_models.Undoing) -> scheme_models.DraftState:
    """Undo one change of a draft."""
    draft = scheme_actions.undo_change(context.home, context.author, undoing)
    context.describe_change(f"{undoing.change} {undoing.topic_id}")
    return scheme_views.draft_state(context.home, context.author, draft)


@api.post("/draft/publish")
def publish_draft(
    context: AsAdmin,
    note: Annotated[str, Body(max_length=LONGEST_NOTE)] = "",
    seen: Annotated[str | None, Body(description="The draft's `stamp`.")] = None,
) -> scheme_models.Edited:
    """Publish the taxonomy.

    Your draft becomes the next version. Nothing is tagged again.
    """
    outcome = scheme_actions.publish(context.home, context.author, note, seen)
    context.describe_change(f"Version {outcome.after.version}: {summarise(outcome.changes)}")
    return scheme_actions.reported(outcome)


@api.delete("/draft", status_code=204)
def discard_draft(context: AsAdmin) -> None:
    """Discard a draft."""
    drafts.discard_draft(context.home.state, context.author)


@api.get("/versions")
def get_versions(
    context: AsViewer, paging: PagingQuery, scheme: SchemeName = "taxonomy"
) -> Paged[scheme_models.Version]:
    """List the versions, the newest first."""
    return paging.cut(scheme_views.list_versions(context.home, scheme))


@api.get("/versions/{version}/changes")
def get_changes(
    context: AsViewer,
    version: int,
    scheme: SchemeName = "taxonomy",
    since: Annotated[int | None, Query(description="By default, the version before.")] = None,
) -> list[scheme_models.TopicChange]:
    """Say what changed up to a version."""
    tree, since = scheme_views.find_tree(context.home, scheme, version), since or version - 1
    old = scheme_views.find_tree(context.home, scheme, since) if since else Scheme([])
    return scheme_views.changes_between(old, tree)


@api.post("/versions/{version}/roll-back")
def roll_back(context: AsAdmin, version: int, newest: Newest = None) -> scheme_models.Edited:
    """Roll the taxonomy back.

    The old version is published again, as the newest.
    """
    return scheme_actions.reported(
        scheme_actions.restore(context.home, version, context.author, newest)
    )


@api.get("/fit")
def get_fit(context: AsViewer, *, draft: OfDraft = False) -> scheme_models.Fit:
    """List the links that no topic covers and the topics that no link uses. A draft's is slow."""
    own = drafts.load_draft(context.home.state, context.author)
    return scheme_views.fit_of(context.home, own, of_draft=draft).result()


@api.get("/backfill")
def get_backfill(context: AsAdmin, *, every_link: bool = False) -> scheme_models.Backfill:
    """Count the links that today's taxonomy might tag otherwise, and estimate the cost."""
    return scheme_views.quote_backfill(context.home, every_link=every_link)


@api.post("/backfill")
def start_backfill(context: AsAdmin, agreed: scheme_models.Agreement) -> scheme_models.Backfill:
    """Tag links again."""
    queued = scheme_actions.start_backfill(context.home, agreed)
    context.describe_change(plural(queued.links, "link"))
    return queued
