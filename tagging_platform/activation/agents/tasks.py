"""Tasks: made from a recommendation, claimed under a lease, and ended with a result."""

import secrets
from contextlib import suppress
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from tagging_platform.activation.agents.task_models import (
    Brief,
    Claim,
    Delivery,
    Outcome,
    Task,
    TaskConflictError,
    TaskRecord,
    TaskStatus,
)
from tagging_platform.activation.insights.cached_insights import find_recommendation
from tagging_platform.activation.insights.insight_models import Insight, Recommendation
from tagging_platform.activation.insights.payload import InsightSubject
from tagging_platform.core import clock
from tagging_platform.core.errors import InputError, NotFoundError
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.text.addresses import without_addresses
from tagging_platform.core.text.words import tidy, visible
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.insights import agent_tasks

LONGEST_RESULT = 20_000
LONGEST_AGENT = 100


def hand_over(home: Home, recommendation_id: str, author: str) -> TaskRecord:
    """Creates a task. Idempotent: an unfinished task for the same advice is returned instead."""
    insight, recommendation = find_recommendation(home, recommendation_id)
    if (task := tasks_of(home, insight).get(recommendation_id)) and not task.ended_at:
        return task
    context = insight.model_dump(include={"subject", "first_day", "last_day", "source"})
    has_webhook = home.settings.agents.webhook_url is not None
    row = {
        "task_id": secrets.token_hex(6),
        "brief": Brief(**recommendation.model_dump(), **context).model_dump(mode="json"),
        "recommendation_id": recommendation_id,
        "unfinished_id": _advice_id(insight.subject, recommendation),
        "created_by": author,
        "created_at": clock.now(),
        "status": TaskStatus.OPEN,
        "delivery": Delivery.PENDING if has_webhook else None,
        "delivery_attempts": 0,
        "delivery_due_at": clock.now() if has_webhook else None,
    }
    with suppress(sa.exc.IntegrityError), home.state.write(changes_marts=False) as connection:
        connection.execute(agent_tasks.insert().values(row))
    return tasks_of(home, insight)[recommendation_id]


def get_task(home: Home, task_id: str) -> TaskRecord:
    if found := _read(home, _newest_first().where(agent_tasks.c.task_id == task_id)):
        return found[0]
    raise NotFoundError(f"There is no task {task_id[:40]!r}.")


def list_tasks(
    home: Home, status: TaskStatus | None = None, limit: int | None = None, offset: int = 0
) -> list[TaskRecord]:
    """Lists tasks, the newest first."""
    query = _newest_first().limit(limit).offset(offset)
    return _read(home, query.where(_status_now() == status) if status else query)


def count_tasks(home: Home) -> dict[TaskStatus, int]:
    statuses = sa.select(_status_now().label("status")).subquery()
    query = sa.select(statuses.c.status, sa.func.count()).group_by(statuses.c.status)
    with home.state.read() as connection:
        counts = {row[0]: row[1] for row in connection.execute(query)}
    return {status: counts.get(status, 0) for status in TaskStatus}


def tasks_of(home: Home, insight: Insight) -> dict[str, TaskRecord]:
    """By recommendation id: the unfinished task for the same advice, else its newest.

    The advice may have been handed over from another range, build or screen.
    """
    query = sa.select(agent_tasks.c.task_id, agent_tasks.c.brief).order_by(
        agent_tasks.c.ended_at.is_(None), agent_tasks.c.created_at
    )
    with home.state.read() as connection:
        briefs = [
            (row.task_id, Brief.model_validate(row.brief)) for row in connection.execute(query)
        ]
    latest = {_advice_id(brief.subject, brief): task_id for task_id, brief in briefs}
    # Release 0.1.0 stored no `point`, and worded its actions differently.
    by_title = {(b.subject, b.title): task_id for task_id, b in briefs if not b.point}
    found = {}
    for each in insight.recommendations:
        task_id = latest.get(_advice_id(insight.subject, each))
        if task_id := task_id or (each.point and by_title.get((insight.subject, each.title))):
            found[each.recommendation_id] = get_task(home, task_id)
    return found


def claim_task(home: Home, task_id: str, agent: str, claim: str | None = None) -> Claim:
    """Atomically claims an open task or, given its `claim`, renews the lease."""
    if not 0 < len(agent := tidy(agent)) <= LONGEST_AGENT:
        raise InputError(f"An agent's name needs 1 to {LONGEST_AGENT} characters.")
    may_take = _is_held_under(claim) if claim else _status_now() == TaskStatus.OPEN
    claim = claim or secrets.token_hex(16)
    lease_ends_at = clock.now() + timedelta(minutes=home.settings.agents.lease_minutes)
    values = {"agent": agent, "claim": claim, "lease_ends_at": lease_ends_at}
    task = _change(home, task_id, may_take, status=TaskStatus.CLAIMED, **values)
    return Claim(claim=claim, task=task.for_agents())


def complete_task(home: Home, task_id: str, claim: str, outcome: Outcome, result: str) -> Task:
    """Ends a task. An expired lease is accepted if no other agent has claimed the task since."""
    if not 0 < len(result := visible(result).strip()) <= LONGEST_RESULT:
        raise InputError(f"A result needs 1 to {LONGEST_RESULT:,} characters.")
    # Email addresses are removed: viewers see results, but only admins may see individuals.
    result = without_addresses(result)
    # A retry with the same result succeeds, so that completion is idempotent.
    is_repeat = sa.and_(
        agent_tasks.c.claim == claim,
        agent_tasks.c.status == outcome,
        agent_tasks.c.result == result,
    )
    may_end = _is_held_under(claim) | is_repeat
    return _change(home, task_id, may_end, result=result, **_ending(outcome)).for_agents()


def cancel_task(home: Home, task_id: str) -> TaskRecord:
    is_unfinished = agent_tasks.c.unfinished_id.is_not(None)
    return _change(home, task_id, is_unfinished, **_ending(TaskStatus.CANCELLED))


def _advice_id(subject: InsightSubject, recommendation: Recommendation) -> str:
    """Identifies advice without its finding, whose numbers change with every new click."""
    if recommendation.point:
        return fingerprint(recommendation.point)
    where = subject.scheme, subject.topic_id, subject.url
    return fingerprint(where, recommendation.title, recommendation.action)


def _ending(status: str) -> dict[str, Any]:
    delivery = agent_tasks.c.delivery
    return {
        "status": status,
        "ended_at": sa.func.coalesce(
            agent_tasks.c.ended_at, sa.literal(clock.now(), agent_tasks.c.ended_at.type)
        ),
        "unfinished_id": None,
        "lease_ends_at": None,
        "delivery": sa.func.nullif(delivery, Delivery.PENDING.value),
        "delivery_due_at": None,
    }


def _change(
    home: Home, task_id: str, is_allowed: sa.ColumnElement[bool], **values: object
) -> TaskRecord:
    """Changes a task by one conditional update, which is atomic in either database."""
    update = agent_tasks.update().where(agent_tasks.c.task_id == task_id, is_allowed)
    with home.state.write(changes_marts=False) as connection:
        is_changed = connection.execute(update.values(values)).rowcount
    task = get_task(home, task_id)
    if is_changed:
        return task
    if task.ended_at:
        raise TaskConflictError(f"The task has ended already: it is {task.status}.")
    if task.status is TaskStatus.CLAIMED:
        raise TaskConflictError(f"The task is held by {task.agent}, under another claim.")
    raise TaskConflictError("That is not the task's claim. Claim the task first.")


def _is_held_under(claim: str) -> sa.ColumnElement[bool]:
    return sa.and_(agent_tasks.c.status == TaskStatus.CLAIMED, agent_tasks.c.claim == claim)


def _status_now() -> sa.ColumnElement[str]:
    has_lapsed = agent_tasks.c.lease_ends_at <= clock.now()
    return sa.case((has_lapsed, TaskStatus.OPEN.value), else_=agent_tasks.c.status)


def _newest_first() -> sa.Select[*tuple[Any, ...]]:
    columns = [column for column in agent_tasks.c if column.name != "status"]
    query = sa.select(*columns, _status_now().label("status"))
    return query.order_by(agent_tasks.c.created_at.desc(), agent_tasks.c.task_id)


def _read(home: Home, query: sa.Select[*tuple[Any, ...]]) -> list[TaskRecord]:
    with home.state.read() as connection:
        return [TaskRecord.model_validate(row._asdict()) for row in connection.execute(query)]
