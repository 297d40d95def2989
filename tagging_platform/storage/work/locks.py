"""Locks. A distributed one is a row, so it survives a restart of the database."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

from tagging_platform.core import clock
from tagging_platform.core.errors import PlatformError, UnavailableError
from tagging_platform.storage.state.database import State, dialect_insert, upsert
from tagging_platform.storage.state.schema.infrastructure import locks
from tagging_platform.storage.work.workers import take_over_dead_workers, working

POLL_S = 0.1


def local_lock(cache: Path, name: str) -> FileLock:
    """A lock between the processes that share a cache; a dead holder's is freed at once."""
    return FileLock(cache / "locks" / f"{name}.lock", thread_local=False)


def acquire_or_raise(
    lock: FileLock, error: PlatformError, wait_s: float = 0
) -> AbstractContextManager[object]:
    """Takes the lock for a `with` block, or raises if it is still held after the wait."""
    try:
        return lock.acquire(timeout=wait_s)
    except Timeout:
        raise error from None


@contextmanager
def holding(state: State, name: str) -> Iterator[None]:
    """Waits for the lock and holds it. A dead worker's locks are freed with its leases."""
    with working(state) as worker_id:
        while not take_one(state, [name], worker_id):
            take_over_dead_workers(state)
            time.sleep(POLL_S)
        yield
        if not release(state, name, worker_id):
            raise UnavailableError(
                f"This process was silent for so long that its lock on {name} was taken over."
            )


def take_one(state: State, names: Sequence[str], worker_id: str) -> str | None:
    """Takes the first of these locks that is free, and returns its name."""
    with state.write(changes_marts=False, takes_turn=False) as connection:
        held = set[str](connection.scalars(sa.select(locks.c.name).where(locks.c.name.in_(names))))
        for name in (name for name in names if name not in held):
            insert = dialect_insert(connection, locks).values(name=name, worker_id=worker_id)
            if connection.scalar(insert.on_conflict_do_nothing().returning(locks.c.name)):
                return name
    return None


def release(state: State, name: str, worker_id: str) -> bool:
    """Releases the lock, and returns whether the worker still held it."""
    with state.write(changes_marts=False, takes_turn=False) as connection:
        own = locks.delete().filter_by(name=name, worker_id=worker_id)
        return connection.execute(own).rowcount == 1


def time_left(state: State, name: str) -> timedelta:
    """The time until a lock that `extend` or `book_turn` set expires."""
    with state.read() as connection:
        return _time_left(connection, name)


def extend(state: State, name: str, duration: timedelta) -> None:
    """Keeps the lock taken, with no owner, for at least that long from now."""
    with state.write(changes_marts=False) as connection:
        _hold_for(connection, name, max(duration, _time_left(connection, name)))


def book_turn(state: State, name: str, duration: timedelta) -> timedelta:
    """Books the next free stretch of that length, and returns the wait until it starts."""
    with state.write(changes_marts=False) as connection:
        wait = _time_left(connection, name)
        _hold_for(connection, name, wait + duration)
    return wait


def _time_left(connection: sa.Connection, name: str) -> timedelta:
    now = clock.now()
    expires_at = connection.scalar(sa.select(locks.c.expires_at).filter_by(name=name)) or now
    return max(expires_at - now, timedelta(0))


def _hold_for(connection: sa.Connection, name: str, duration: timedelta) -> None:
    now = clock.now()
    connection.execute(locks.delete().where(locks.c.expires_at < now))
    upsert(connection, locks, [{"name": name, "expires_at": now + duration}], ["expires_at"])
