"""Checks that a home is idle or unused, before its state is replaced."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from tagging_platform.core.errors import InputError
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema import metadata
from tagging_platform.storage.work.locks import acquire_or_raise
from tagging_platform.storage.work.workers import live_workers

_SIGNS_OF_USE = ("imports", "links", "scheme_versions", "users", "privacy_requests")


@contextmanager
def require_idle(home: Home, state: State) -> Iterator[None]:
    """Refuses while a run or the server is at work, and keeps the server from starting."""
    with acquire_or_raise(home.local_lock("serve"), InputError("Stop `tagging serve` first.")):
        if live_workers(state):
            raise InputError("A run is going on. Wait for it to end, or stop it.")
        yield


def is_in_use(state: State) -> bool:
    tables = (metadata.tables[name] for name in _SIGNS_OF_USE)
    with state.read() as connection:
        return any(connection.scalar(sa.select(table.select().exists())) for table in tables)
