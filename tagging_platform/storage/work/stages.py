"""The stages that a link passes through, and how links are queued for them."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from functools import cache

import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.storage.state.database import upsert
from tagging_platform.storage.state.schema.holds import held_tokens
from tagging_platform.storage.state.schema.links import campaign_links, links
from tagging_platform.storage.state.schema.work import link_stages


class Stage(StrEnum):
    """A stage that links pass through, named after the asset that it fills."""

    SNAPSHOTS = "snapshots"
    CLEAN_TEXT = "clean_text"
    TAGS = "tags"
    TOPICS = "topics"
    CLUSTERS = "clusters"


STAGE_LABELS = {
    Stage.SNAPSHOTS: "Fetching",
    Stage.CLEAN_TEXT: "Extracting",
    Stage.TAGS: "Tagging",
    Stage.TOPICS: "Profiling",
    Stage.CLUSTERS: "Clustering",
}
# These read a link's page, and so pass over the links that are fetched but earn no interest.
MODEL_STAGES = (Stage.TAGS, Stage.TOPICS, Stage.CLUSTERS)
# Of a row of `links`: whether it waits for evidence that its token is shared.
IS_HELD = sa.exists().where(held_tokens.c.link_id == links.c.link_id).correlate(links)


class Status(StrEnum):
    """A link's status in one stage."""

    PENDING = "pending"
    LEASED = "leased"
    DONE = "done"
    DEAD_LETTER = "dead_letter"


def enqueue(
    connection: sa.Connection, stage: Stage, link_ids: Iterable[int], *, again: bool = False
) -> None:
    """Makes links due in `stage`. One that the stage already knows is left alone, unless `again`.

    `again` also breaks a lease, because its holder is working on what is now out of date.
    """
    fresh = _fresh_work()
    rows = [{"link_id": link_id, "stage": stage, **fresh} for link_id in link_ids]
    upsert(connection, link_stages, rows, update=list(fresh) if again else ())


def reopen(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> int:
    """Makes the rows of the state table that meet `conditions` due again, and counts them."""
    return connection.execute(
        link_stages.update().where(*conditions).values(_fresh_work())
    ).rowcount


def due_for_recrawl(fetched_before: datetime) -> sa.ColumnElement[bool]:
    """Links last fetched before that time, including those whose recrawl failed."""
    has_page = sa.exists().where(
        links.c.link_id == link_stages.c.link_id,
        links.c.snapshot_id.is_not(None) | links.c.target_link_id.is_not(None),
    )
    return sa.and_(
        link_stages.c.stage == Stage.SNAPSHOTS,
        link_stages.c.updated_at < fetched_before,
        (link_stages.c.status == Status.DONE)
        | ((link_stages.c.status == Status.DEAD_LETTER) & has_page.correlate(link_stages)),
    )


def links_of(campaigns: Collection[str] | None = None) -> sa.CompoundSelect[int]:
    """The ids of those campaigns' links, or of any's, and of the links that they redirect to."""
    used = sa.true() if campaigns is None else campaign_links.c.campaign_key.in_(campaigns)
    sources = links.alias("sources")
    return sa.union(
        sa.select(campaign_links.c.link_id).where(used),
        sa.select(sources.c.target_link_id)
        .join(campaign_links, campaign_links.c.link_id == sources.c.link_id)
        .where(used, sources.c.target_link_id.is_not(None)),
    )


def wanted_in(stage: Stage, campaigns: Sequence[str] | None = None) -> sa.ColumnElement[bool]:
    """The rows of `stage`, in those campaigns, whose links are not excluded from it or held.

    A link that no campaign has any more, as after a file was taken back, is wanted nowhere.
    """
    flag = links.c.is_taggable if stage in MODEL_STAGES else links.c.is_crawlable
    is_allowed = flag & ~IS_HELD if stage is Stage.SNAPSHOTS else flag
    is_wanted = sa.exists().where(links.c.link_id == link_stages.c.link_id, is_allowed)
    condition = (link_stages.c.stage == stage) & is_wanted.correlate(link_stages)
    if campaigns is None:
        return condition & _is_in_use()
    return condition & link_stages.c.link_id.in_(links_of(campaigns))


@cache
def _is_in_use() -> sa.ColumnElement[bool]:
    """A condition that looks each link up by index, so that a claim does not list every link."""
    uses, sources = campaign_links.alias(), links.alias()
    is_listed = sa.exists().where(uses.c.link_id == link_stages.c.link_id)
    is_target = sa.exists().where(
        sources.c.target_link_id == link_stages.c.link_id, uses.c.link_id == sources.c.link_id
    )
    return is_listed.correlate(link_stages) | is_target.correlate(link_stages)


def _fresh_work() -> dict[str, object]:
    now = clock.now()
    return {
        "status": Status.PENDING,
        "attempts": 0,
        "takeovers": 0,
        "due_at": now,
        "worker_id": None,
        "reason": None,
        "updated_at": now,
    }
