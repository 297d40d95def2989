"""Posts each new task to a webhook, retrying with backoff until it is accepted."""

import json
from collections.abc import Mapping
from datetime import timedelta

import sqlalchemy as sa

from tagging_platform.activation.agents.task_models import Delivery, TaskConflictError, TaskRecord
from tagging_platform.activation.agents.tasks import get_task
from tagging_platform.core import clock
from tagging_platform.core.errors import InputError
from tagging_platform.core.webhook_sender import WebhookResult, post
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.insights import agent_tasks

# The backoff after each failed attempt but the last.
WAITS = tuple(timedelta(seconds=each) for each in (5, 300, 1800, 7200, 18_000, 36_000, 36_000))
# An attempt whose process died is made again after this long.
_ATTEMPT_LEASE = timedelta(minutes=2)
_GONE = 410


def due_deliveries(home: Home) -> list[str]:
    """The ids of the tasks whose next attempt is due, the oldest first."""
    if home.settings.agents.webhook_url is None:
        return []
    due_at = agent_tasks.c.delivery_due_at
    query = sa.select(agent_tasks.c.task_id).where(due_at <= clock.now()).order_by(due_at)
    with home.state.read() as connection:
        return list(connection.scalars(query))


def deliver_due(home: Home) -> list[TaskRecord]:
    return [deliver(home, task_id) for task_id in due_deliveries(home)]


def deliver_again(home: Home, task_id: str) -> TaskRecord:
    """Resets the delivery attempts of an unfinished task, and makes the first one."""
    if home.settings.agents.webhook_url is None:
        raise InputError("agents.webhook_url is not set, so there is nowhere to deliver to.")
    is_unfinished = agent_tasks.c.unfinished_id.is_not(None)
    fresh = {"delivery": Delivery.PENDING, "delivery_attempts": 0, "delivery_due_at": clock.now()}
    if not _update(home, task_id, is_unfinished, fresh):
        raise TaskConflictError(f"The task has ended: it is {get_task(home, task_id).status}.")
    return deliver(home, task_id)


def deliver(home: Home, task_id: str) -> TaskRecord:
    """Makes one attempt, if one is due and no other process is making it."""
    settings, now = home.settings.agents, clock.now()
    lease = {
        "delivery_due_at": now + _ATTEMPT_LEASE,
        "delivery_attempts": agent_tasks.c.delivery_attempts + 1,
    }
    if settings.webhook_url and _update(home, task_id, agent_tasks.c.delivery_due_at <= now, lease):
        task = get_task(home, task_id)
        url, body = settings.webhook_url.get_secret_value(), _event(home, task)
        answer = post(url, settings.webhook_key, f"msg_{task_id}", body, settings.webhook_timeout_s)
        _record(home, task, answer)
    return get_task(home, task_id)


def _event(home: Home, task: TaskRecord) -> bytes:
    data = task.for_agents().model_dump(mode="json")
    data["api_url"] = f"{home.settings.serve.console_origin}/api/tasks/{task.task_id}"
    event = {"type": "task.created", "timestamp": data["created_at"], "data": data}
    return json.dumps(event).encode()


def _record(home: Home, task: TaskRecord, answer: WebhookResult) -> None:
    status, outcome, asked_wait = answer
    values: dict[str, object] = {"delivery_outcome": outcome, "delivery_due_at": None}
    if answer.is_accepted:
        # The receiver may have done the whole task before it answered.
        _update(home, task.task_id, sa.true(), values | {"delivery": Delivery.DELIVERED})
        return
    if status == _GONE or task.delivery_attempts > len(WAITS):
        values["delivery"] = Delivery.FAILED
    else:
        values["delivery_due_at"] = clock.now() + max(WAITS[task.delivery_attempts - 1], asked_wait)
    _update(home, task.task_id, agent_tasks.c.delivery == Delivery.PENDING, values)


def _update(
    home: Home, task_id: str, condition: sa.ColumnElement[bool], values: Mapping[str, object]
) -> bool:
    update = agent_tasks.update().where(agent_tasks.c.task_id == task_id, condition)
    with home.state.write(changes_marts=False) as connection:
        return bool(connection.execute(update.values(dict(values))).rowcount)
