"""Tries each service that the settings name, in the way that a run would use it."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from typing import NamedTuple

import httpx2
import polars as pl
import sqlalchemy as sa

from tagging_platform.activation.clickhouse.client import open_clickhouse
from tagging_platform.activation.clickhouse.outbox import backlog
from tagging_platform.activation.clickhouse.synced_tables import create_tables
from tagging_platform.activation.publishing.delta import open_delta
from tagging_platform.activation.publishing.postgres import connected
from tagging_platform.activation.publishing.published_marts import OURS
from tagging_platform.activation.writeback.destinations import (
    DESTINATIONS,
    missing_settings,
    open_destination,
)
from tagging_platform.activation.writeback.sync_store import list_syncs
from tagging_platform.core.errors import PlatformError
from tagging_platform.core.machine_faults import raising_machine_faults
from tagging_platform.ingest.inbox.inbox_import import left_out_files
from tagging_platform.ingest.platforms.platform_accounts import PLATFORMS
from tagging_platform.ingest.sources.pull_runner import check_source
from tagging_platform.ingest.sources.source import Source
from tagging_platform.ingest.sources.source_store import list_sources
from tagging_platform.operations.alerts import send_alert
from tagging_platform.pages.crawl.chromium import Chromium
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake_owner import require_own_lake
from tagging_platform.storage.state.database import address_of, ensure_schema
from tagging_platform.storage.work.broker import workers_by_queue
from tagging_platform.storage.worker_home import QUEUES
from tagging_platform.tagging.models.api_keys import api_key
from tagging_platform.tagging.models.chat_requests import base_url, is_openai_host
from tagging_platform.tagging.models.embedder import Embedder

_LITTLE_ROOM = 2 * 1024**3
_TIMEOUT_S = 10
_S3 = "Check the bucket, lake.endpoint_url, and that the AWS credentials may"


class Health(StrEnum):
    """The outcome of a check. Only `FAILED` stops a run."""

    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


class Diagnosis(NamedTuple):
    """The result of checking one service. `mend` is the advice, and empty if all is well."""

    service: str
    status: Health
    detail: str
    mend: str


class _WarningError(PlatformError):
    """The service works, but deserves a warning."""


class _Check(NamedTuple):
    service: str
    is_configured: object
    try_it: Callable[[Home], str]
    mend: str


def diagnose(home: Home) -> Iterator[Diagnosis]:
    has_state = False
    for diagnosis in _tried(home, _checks(home)):
        has_state |= (diagnosis.service, diagnosis.status) == ("state", Health.OK)
        yield diagnosis
    mend = "Mend it under Sources in the console, or with `tagging sources add --replace`."
    for source in list_sources(home) if has_state else ():
        check = _Check(
            f"source {source.name}", not source.is_paused, partial(_source, source), mend
        )
        yield from _tried(home, [check])


def _tried(home: Home, checks: list[_Check]) -> Iterator[Diagnosis]:
    for service, is_configured, try_it, mend in checks:
        if not is_configured:
            continue
        try:
            with raising_machine_faults():
                detail = try_it(home)
        except (PlatformError, OSError) as error:
            status = Health.WARNING if isinstance(error, _WarningError) else Health.FAILED
            yield Diagnosis(service, status, str(error).partition("\n")[0], mend)
        else:
            yield Diagnosis(service, Health.OK, detail, "")


def _checks(home: Home) -> list[_Check]:
    settings = home.settings
    return [
        _Check("home", home.path, _room, "Free some space, or move the home to a larger disk."),
        _Check("state", home.path, _state, "Check state.url, and that its server is running."),
        _Check(
            "lake",
            home.path,
            _lake,
            f"{_S3} list, read, write and delete." if settings.lake.url else "Make lake/ writable.",
        ),
        _Check("state and lake", home.path, _pairing, "Both must answer, and be of one home."),
        _Check("bucket inbox", settings.lake.inbox_url, _inbox, f"{_S3} list it."),
        _Check(
            "inbox",
            home.path,
            _set_aside,
            "The state must answer. Mend or remove each file, as its note says.",
        ),
        _Check("browser", home.path, _browser, "Run `tagging setup`, or check crawl.browser_*."),
        _Check("embedder", home.path, _embedder, "Run `tagging setup`."),
        _Check(
            "model",
            settings.model.provider == "openai",
            _model,
            "Check OPENAI_API_KEY, model.base_url and model.name.",
        ),
        _Check(
            "workers",
            settings.workers.broker_url,
            _workers,
            "Check workers.broker_url, and start `tagging worker` for each stage.",
        ),
        _Check(
            "clickhouse",
            settings.clickhouse.url,
            _clickhouse,
            "Check clickhouse.url, and that its user may create tables in clickhouse.database.",
        ),
        _Check(
            "postgres marts",
            settings.publish.postgres_url,
            _postgres_marts,
            "Check publish.postgres_url, and grant its user CREATE on publish.postgres_schema.",
        ),
        _Check(
            "delta",
            settings.publish.delta_url,
            _delta,
            "Check publish.delta_url and publish.delta_options.",
        ),
        _Check("alerts", settings.alerts.webhook_url, _alerts, "Check alerts.webhook_url."),
        *(
            _Check(
                name,
                not missing_settings(home, name),
                partial(_destination, name),
                f"Check the key that {PLATFORMS[name].title} was connected with, or its settings.",
            )
            for name in DESTINATIONS
        ),
    ]


def _room(home: Home) -> str:
    free = shutil.disk_usage(home.path).free
    detail = f"{home.path}, {free / 1024**3:,.1f} GB free"
    if free < _LITTLE_ROOM:
        raise _WarningError(detail)
    return detail


def _state(home: Home) -> str:
    with home.state.write(changes_marts=False) as connection:
        version = ".".join(map(str, connection.dialect.server_version_info or ()))
        return f"{address_of(connection.engine)}, version {version}"


def _pairing(home: Home) -> str:
    require_own_lake(home.lake, home.state)
    return "the lake is this state's"


def _lake(home: Home) -> str:
    key = f"doctor/{uuid.uuid4().hex}"
    home.lake.write(key, b"probe")
    is_sound = home.lake.read(key) == b"probe" and key in home.lake.keys("doctor")
    home.lake.delete(key)
    if not is_sound:
        raise PlatformError("A file that was just written did not come back.")
    if not home.lake.drop_leftovers("doctor"):
        raise _WarningError(
            "Old versions cannot be listed or deleted, so an erasure would leave them."
        )
    return home.settings.lake.url or str(home.path / "lake")


def _inbox(home: Home) -> str:
    bucket = home.bucket(str(home.settings.lake.inbox_url))
    return f"{bucket.url}, {len(bucket.etags()):,} objects"


def _set_aside(home: Home) -> str:
    if files := [file.description for file in left_out_files(home) if file.is_set_aside]:
        raise _WarningError("Set aside: " + "; ".join(files).replace("\n", " "))
    return "no file is set aside"


def _browser(home: Home) -> str:
    from playwright.sync_api import Error, sync_playwright  # noqa: PLC0415 - slow to import

    chromium = Chromium(home.settings.crawl)
    try:
        with sync_playwright() as playwright:
            browser = (
                playwright.chromium.connect_over_cdp(chromium.endpoint, timeout=_TIMEOUT_S * 1000)
                if chromium.endpoint
                else playwright.chromium.launch(executable_path=chromium.program())
            )
            version = browser.version
            browser.close()
    except Error:
        # Its message would quote the endpoint, token and all.
        raise PlatformError("The browser did not start or answer.") from None
    return f"Chromium {version}"


def _embedder(home: Home) -> str:
    embedder = Embedder(home.settings.model)
    return f"{embedder.name}, {embedder.embed(['probe']).shape[1]} dimensions"


def _model(home: Home) -> str:
    """Checks the key by listing the models, which is free."""
    settings, key = home.settings.model, api_key(home.secrets, home.settings.model)
    if not key and is_openai_host(settings):
        raise PlatformError("OPENAI_API_KEY is not set.")
    try:
        response = httpx2.get(
            f"{base_url(settings).rstrip('/')}/models",
            headers={"Authorization": f"Bearer {key or 'unused'}"},
            timeout=_TIMEOUT_S,
        )
    except (httpx2.HTTPError, UnicodeError) as error:
        raise PlatformError(f"The server cannot be asked: {type(error).__name__}") from None
    if response.status_code in (401, 403):
        raise PlatformError("The server refused the key.")
    if f'"{settings.name}"' not in response.text:
        raise _WarningError(f"The server answers, but does not list {settings.name}.")
    return settings.name


def _workers(home: Home) -> str:
    served = workers_by_queue(home.settings.workers)
    if idle := [queue for queue in QUEUES if not served[queue]]:
        raise PlatformError(f"The broker answers, but no worker serves {', '.join(idle)}.")
    return ", ".join(f"{queue} {served[queue]}" for queue in QUEUES)


def _clickhouse(home: Home) -> str:
    with open_clickhouse(home.settings.clickhouse) as clickhouse:
        create_tables(clickhouse)
        version = clickhouse.read("select version()").item()
    return f"{clickhouse.address}, version {version}, {backlog(home.state):,} changes waiting"


def _postgres_marts(home: Home) -> str:
    settings = home.settings.publish
    probe = sa.Table(f"doctor_{uuid.uuid4().hex}", sa.MetaData(), schema=settings.postgres_schema)
    # Nothing is committed.
    with connected(settings) as connection:
        ensure_schema(connection, settings.postgres_schema)
        probe.create(connection)
        return f"{address_of(connection.engine)}, schema {settings.postgres_schema}"


def _delta(home: Home) -> str:
    with open_delta(home.settings) as folder:
        folder.overwrite("_doctor", pl.LazyFrame({"probe": [1]}), OURS)
    return folder.url


def _alerts(home: Home) -> str:
    send_alert(home.settings.alerts, "doctor.test", "A test from `tagging doctor`.", {})
    return "a test alert was taken"


def _source(source: Source, home: Home) -> str:
    finding = check_source(home, source.name)
    if source.fault:
        raise _WarningError(source.fault)
    return finding


def _destination(name: str, home: Home) -> str:
    # A key that is only for pulling need not reach lists.
    is_pulled = any(source.kind == name for source in list_sources(home))
    if is_pulled and all(sync.destination != name for sync in list_syncs(home)):
        return "no segment is synced to it"
    with open_destination(home, name) as destination:
        destination.find_list("doctor")
    return "its lists can be read"
