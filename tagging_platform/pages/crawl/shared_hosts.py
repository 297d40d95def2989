"""Enforces a host's concurrency limit, crawl delay and pauses across several machines."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from ada_url import URL

from tagging_platform.pages.crawl.fetch_errors import FetchError, HostPausedError
from tagging_platform.storage.state.database import State
from tagging_platform.storage.work import locks
from tagging_platform.storage.work.queue import LONGEST_RETRY
from tagging_platform.storage.work.workers import take_over_dead_workers


class SharedHosts:
    """A host has `per_host` seats, each a lock that ends with its worker."""

    def __init__(self, state: State, worker_id: str, per_host: int) -> None:
        self._state = state
        self._worker_id = worker_id
        self._per_host = per_host

    @asynccontextmanager
    async def seat(self, address: URL, delay_s: float) -> AsyncIterator[None]:
        state, pause = self._state, f"pause of {address.origin}"
        seats = [f"seat {number} at {address.hostname}" for number in range(self._per_host)]
        while not (seat := await asyncio.to_thread(locks.take_one, state, seats, self._worker_id)):
            await asyncio.to_thread(take_over_dead_workers, state)
            await asyncio.sleep(locks.POLL_S)
        try:
            if left := await asyncio.to_thread(locks.time_left, state, pause):
                raise HostPausedError("the host asked for a pause", left)
            if delay_s:
                turn = f"turn at {address.origin}", timedelta(seconds=delay_s)
                wait = await asyncio.to_thread(locks.book_turn, state, *turn)
                await asyncio.sleep(wait.total_seconds())
            yield
        except FetchError as error:
            if error.retry_after and not isinstance(error, HostPausedError):
                asked = min(error.retry_after, LONGEST_RETRY)
                await asyncio.to_thread(locks.extend, state, pause, asked)
            raise
        finally:
            await asyncio.to_thread(locks.release, state, seat, self._worker_id)
