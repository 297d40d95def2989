"""Tells a webhook of a failed run, a bad source or more dead letters. No alert names a person."""

import json
import uuid
from contextlib import suppress

import sqlalchemy as sa
from tenacity import (
    RetryError,
    Retrying,
    retry_if_result,
    stop_after_attempt,
    wait_chain,
    wait_fixed,
)

from tagging_platform.core import clock
from tagging_platform.core.errors import NotFoundError, UnavailableError
from tagging_platform.core.settings.infrastructure import AlertsSettings
from tagging_platform.core.settings.webhook_fields import key_in
from tagging_platform.ingest.sources.source import Status
from tagging_platform.ingest.sources.source_store import find_source, update_source
from tagging_platform.pages.dead_letters import IS_DEAD
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.markers import read_marker, write_marker
from tagging_platform.storage.state.schema.work import link_stages

WAITS_S = (1, 3)

_TIMEOUT_S = 10
_KNOWN_DEAD_LETTERS = "dead_letters"


def alert_failure(settings: AlertsSettings, job: str, run_id: str | None) -> None:
    """Posts a failure without reading the state or quoting the error, which may name a file."""
    where = (
        f"Its log is in the Dagster UI, under the run {run_id}." if run_id else "See its output."
    )
    text = f"{job} failed. {where}"
    send_alert(settings, "run.failed", text, {"job": job, "run_id": run_id}, run_id)


def alert_dead_letters(home: Home) -> bool:
    """Posts an alert if dead letters have risen enough, and returns whether it did."""
    settings = home.settings.alerts
    if settings.webhook_url is None:
        return False
    query = (
        sa.select(link_stages.c.stage, sa.func.count()).where(IS_DEAD).group_by(link_stages.c.stage)
    )
    with home.lock("alerts"):
        with home.state.read() as connection:
            by_stage = {row[0]: row[1] for row in connection.execute(query)}
        now, known = sum(by_stage.values()), int(read_marker(home.state, _KNOWN_DEAD_LETTERS) or 0)
        has_risen: bool = now - known >= settings.dead_letter_rise
        if has_risen:
            text = f"Dead letters rose from {known:,} to {now:,}. See `tagging dead-letters list`."
            data = {"before": known, "now": now, "by_stage": by_stage}
            send_alert(settings, "dead_letters.rose", text, data)
        if has_risen or now < known:
            write_marker(home.state, _KNOWN_DEAD_LETTERS, str(now))
    return has_risen


def alert_source(home: Home, name: str) -> None:
    """Posts once when a source starts to fail or falls silent, and once when it has recovered."""
    if home.settings.alerts.webhook_url is None:
        return
    with home.lock("alerts"), suppress(NotFoundError):
        source = find_source(home, name)
        kind: str | None = source.status.value
        if source.status is Status.FAILING:
            news = "is failing. The console and `tagging sources list` say why."
        elif source.status is Status.SILENT:
            news = f"is silent. {source.fault}"
        elif source.status in (Status.FRESH, Status.WAITING) and source.alerted:
            kind, news = None, "has recovered."
        else:
            return
        if kind != source.alerted:
            text, data = f"The source {name} {news}", {"source": name, "kind": source.kind}
            send_alert(home.settings.alerts, f"source.{kind or 'recovered'}", text, data)
            update_source(home.state, name, alerted=kind)


def send_alert(
    settings: AlertsSettings, kind: str, text: str, data: object, alert_id: str | None = None
) -> None:
    """Posts an alert with retries, and raises `UnavailableError` if they all fail."""
    if settings.webhook_url is None:
        return
    from tagging_platform.core.webhook_sender import post  # noqa: PLC0415 - slow to import

    event = {"type": kind, "timestamp": clock.now().isoformat(), "text": text, "data": data}
    url, key = settings.webhook_url.get_secret_value(), key_in(settings.webhook_secret)
    message_id = f"msg_{alert_id or uuid.uuid4().hex}"
    retrying = Retrying(
        retry=retry_if_result(lambda answer: not answer.is_accepted),
        stop=stop_after_attempt(1 + len(WAITS_S)),
        wait=wait_chain(*map(wait_fixed, WAITS_S)),
    )
    try:
        retrying(post, url, key, message_id, json.dumps(event).encode(), _TIMEOUT_S)
    except RetryError as error:
        outcome = error.last_attempt.result().outcome
        raise UnavailableError(f"The alert was not delivered: {outcome}.") from None
