"""Links that a stage has given up on: listed, counted and retried."""

from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from tagging_platform.core.errors import InputError
from tagging_platform.core.pagination import Paged, Paging
from tagging_platform.core.records import LinkId, Record, Time
from tagging_platform.pages.links.link_verdicts import judge_link
from tagging_platform.storage.exclusions import load_exclusions
from tagging_platform.storage.link_ids import link_id
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.frames import read_frame
from tagging_platform.storage.state.pagination import state_page
from tagging_platform.storage.state.schema.links import campaign_links, links
from tagging_platform.storage.state.schema.work import attempts, link_stages
from tagging_platform.storage.work.stages import MODEL_STAGES, Stage, Status, enqueue, wanted_in

IS_DEAD = (link_stages.c.status == Status.DEAD_LETTER) & sa.or_(*map(wanted_in, Stage))


DEAD_LETTERS = (
    sa.select(
        links.c.url,
        link_stages.c.stage,
        link_stages.c.reason,
        link_stages.c.attempts,
        link_stages.c.updated_at.label("failed_at"),
    )
    .join_from(link_stages, links)
    .where(IS_DEAD)
    .order_by(links.c.url, link_stages.c.stage)
)


class DeadLetter(Record):
    """A link that a stage has given up on."""

    link_id: LinkId
    url: str
    stage: Stage
    reason: str | None
    attempts: int
    failed_at: Time


def list_dead_letters(state: State, search: str, paging: Paging) -> Paged[DeadLetter]:
    """The dead letters whose address or cause contains `search`."""
    query = DEAD_LETTERS.add_columns(links.c.link_id)
    if text := search.strip():
        in_url, in_reason = (
            c.icontains(text, autoescape=True) for c in (links.c.url, link_stages.c.reason)
        )
        query = query.where(in_url | in_reason)
    with state.read() as connection:
        return state_page(connection, DeadLetter, query, paging)


def dead_letters(state: State) -> pl.DataFrame:
    with state.read() as connection:
        return read_frame(connection, DEAD_LETTERS)


def failed_attempts(state: State) -> pl.DataFrame:
    """The audit of every failed attempt, oldest first."""
    query = (
        sa.select(links.c.url, *attempts.c["stage", "reason", "is_permanent", "failed_at"])
        .join_from(attempts, links)
        .order_by(attempts.c.attempt_id)
    )
    with state.read() as connection:
        return read_frame(connection, query)


def retry_dead_letters(state: State, exclusions_file: Path, urls: Collection[str] = ()) -> int:
    """Gives those links, or every dead letter, a fresh set of attempts. Returns how many."""
    exclusions = load_exclusions(exclusions_file)
    chosen = {url: _is_or_is_behind(judge_link(url, exclusions).canonical or url) for url in urls}
    is_chosen = sa.or_(*chosen.values()) if chosen else sa.true()
    with state.write() as connection:
        for url, condition in chosen.items():
            if not connection.scalar(sa.select(sa.exists().where(IS_DEAD, condition))):
                raise InputError(f"{url} is not a dead letter, so nothing was retried")
        dead = connection.execute(
            link_stages.delete()
            .where(IS_DEAD, is_chosen)
            .returning(link_stages.c.link_id, link_stages.c.stage)
        ).all()
        # The same snapshot would only give the same unusable text, so such a link is fetched anew.
        for stage in Stage:
            link_ids = [row.link_id for row in dead if row.stage == stage]
            retry_in = stage if stage in MODEL_STAGES else Stage.SNAPSHOTS
            enqueue(connection, retry_in, link_ids, again=True)
    return len({row.link_id for row in dead})


def dead_letter_shares(state: State, campaigns: Sequence[str]) -> dict[str, float]:
    """By campaign, the share of its crawlable links that are dead letters or lead to one."""
    dead = sa.select(link_stages.c.link_id).where(IS_DEAD).cte("dead")
    is_lost = links.c.link_id.in_(sa.select(dead)) | links.c.target_link_id.in_(sa.select(dead))
    query = (
        sa.select(campaign_links.c.campaign_key, sa.func.avg(sa.case((is_lost, 1.0), else_=0.0)))
        .join_from(campaign_links, links)
        .where(campaign_links.c.campaign_key.in_(campaigns), links.c.is_crawlable)
        .group_by(campaign_links.c.campaign_key)
    )
    with state.read() as connection:
        return {row[0]: float(row[1]) for row in connection.execute(query)}


def _is_or_is_behind(url: str) -> sa.ColumnElement[bool]:
    """The rows of that link, and of the link that it redirects to."""
    target = sa.select(links.c.target_link_id).where(links.c.link_id == link_id(url))
    return (link_stages.c.link_id == link_id(url)) | link_stages.c.link_id.in_(target)
