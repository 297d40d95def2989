"""The ClickHouse sync worker. It wakes on PostgreSQL notifications, and also polls."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tagging_platform.activation.clickhouse.client import open_clickhouse
from tagging_platform.activation.clickhouse.outbox import is_behind, sync_changes
from tagging_platform.core.errors import PlatformError
from tagging_platform.core.settings import load_settings
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.database import State

LOOK_EVERY_S = 2.0
_RETRY_S = 2.0
_STOP_TIMEOUT_S = 5


def run_sync_worker(path: Path, stopping: threading.Event, say: Callable[[str], object]) -> None:
    """Syncs until stopped. Retries while either database is down, and reports each outage once."""
    problem = None
    while not stopping.is_set():
        try:
            with closing(Home.open(path)) as home:
                for _ in _rounds(home, stopping):
                    if problem:
                        say("ClickHouse has caught up.")
                    problem = None
        except Exception as error:  # noqa: BLE001 - nothing would start the worker again
            # A library's message may quote a row.
            cause = str(error) if isinstance(error, PlatformError) else type(error).__name__
            if cause != problem:
                say(f"The ClickHouse sync waits. {cause}")
            problem = cause
            stopping.wait(_RETRY_S)


@contextmanager
def sync_worker_thread(path: Path, say: Callable[[str], object]) -> Iterator[threading.Thread]:
    """Runs the worker in a thread."""
    stopping = threading.Event()
    thread = threading.Thread(target=run_sync_worker, args=(path, stopping, say), daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        stopping.set()
        thread.join(_STOP_TIMEOUT_S)


def _rounds(home: Home, stopping: threading.Event) -> Iterator[None]:
    """Yields after each sync. Ends when the settings change, so that the caller reloads them."""
    with open_clickhouse(home.settings.clickhouse) as clickhouse, _listening(home.state) as wait:
        sync_changes(home, clickhouse, is_whole=True)
        while not stopping.is_set() and load_settings(home.settings_file) == home.settings:
            yield
            wait()
            if is_behind(home, clickhouse):
                sync_changes(home, clickhouse)


@contextmanager
def _listening(state: State) -> Iterator[Callable[[], None]]:
    with state.read() as connection:
        driver: Any = connection.connection.driver_connection
        connection.detach()
        driver.autocommit = True
        # Before the first sync, or a change that is made during it would go unheard.
        driver.execute("listen outbox")

        def wait() -> None:
            try:
                list(driver.notifies(timeout=LOOK_EVERY_S, stop_after=1))
                # Drain the notifications: one sync covers them all.
                list(driver.notifies(timeout=0))
            except connection.dialect.loaded_dbapi.Error:
                connection.invalidate()
                raise PlatformError("The connection to the state database broke.") from None

        yield wait
