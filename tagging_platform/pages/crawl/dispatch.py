"""Keeps the crawler supplied with links, spread over hosts, and records how each one ended."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from datetime import timedelta
from functools import partial
from typing import TypeVar

from tagging_platform.core.machine_faults import machine_fault, probe_machine
from tagging_platform.pages.crawl.capture import Capturer
from tagging_platform.pages.crawl.chromium import Chromium
from tagging_platform.pages.crawl.connectivity import Connectivity
from tagging_platform.pages.crawl.fetch_errors import (
    FetchError,
    HostPausedError,
    PermanentError,
    UnreachableError,
)
from tagging_platform.pages.crawl.guarded_client import Client
from tagging_platform.pages.crawl.snapshot_store import CycleError, record_arrival
from tagging_platform.pages.crawl.visit import Visitor
from tagging_platform.pages.links.holds import HeldTokens
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.links import links
from tagging_platform.storage.work.queue import Task, WorkQueue

# Longer than a run waits for a retry, so an offline run ends and the schedule tries again.
OFFLINE_WAIT = timedelta(minutes=10)

_POLL_S = 0.25

_log = logging.getLogger(__name__)
_T = TypeVar("_T")


async def work_queue(home: Home, chromium: Chromium, queue: WorkQueue) -> None:
    settings = home.settings.crawl
    # Name lookups use these threads too, and a few slow ones must not hold up the rest.
    threads = ThreadPoolExecutor(4 * settings.concurrency, "crawl")
    asyncio.get_running_loop().set_default_executor(threads)
    held = HeldTokens.read(home.state)
    async with aclosing(Client(settings, held)) as client, aclosing(Capturer(chromium)) as capturer:
        with ThreadPoolExecutor(1, "queue") as queue_thread:
            visitor = Visitor(home, client, capturer, queue.worker_id)
            dispatcher = _Dispatcher(queue, queue_thread, visitor, Connectivity(home.state, client))
            await dispatcher.run(settings.concurrency, settings.per_host)


class _Dispatcher:
    """Uses the queue from its own thread, so that a busy database does not block the event loop."""

    def __init__(
        self,
        queue: WorkQueue,
        thread: ThreadPoolExecutor,
        visitor: Visitor,
        connectivity: Connectivity,
    ) -> None:
        self._queue = queue
        self._thread = thread
        self._visitor = visitor
        self._connectivity = connectivity
        self._held: dict[asyncio.Task[None], Task] = {}

    async def run(self, concurrency: int, per_host: int) -> None:
        try:
            while True:
                if await self._claim(concurrency, per_host):
                    continue
                if self._held:
                    await self._wait_for_one()
                elif await self._call(self._queue.is_finished):
                    return
                else:
                    await asyncio.sleep(_POLL_S)
        finally:
            for visit in self._held:
                visit.cancel()
            await asyncio.gather(*self._held, return_exceptions=True)

    async def _claim(self, concurrency: int, per_host: int) -> bool:
        """Claims more links while there is capacity, from hosts that are below their limit."""
        by_host = Counter(task.host for task in self._held.values())
        if sum(min(held, per_host) for held in by_host.values()) >= concurrency:
            return False
        full = [host for host, held in by_host.items() if held >= per_host]
        tasks = await self._call(partial(self._queue.claim, concurrency, links.c.host.not_in(full)))
        self._held |= {asyncio.create_task(self._work(task)): task for task in tasks}
        return bool(tasks)

    async def _wait_for_one(self) -> None:
        ended, _ = await asyncio.wait(
            self._held, timeout=_POLL_S, return_when=asyncio.FIRST_COMPLETED
        )
        for visit in ended:
            del self._held[visit]
            visit.result()

    async def _work(self, task: Task) -> None:
        queue = self._queue
        try:
            async with self._visitor.visit(task) as arrival:
                record = partial(record_arrival, task.link_id, arrival)
                await self._call(partial(queue.complete, task, record))
        except HostPausedError as error:
            await self._call(partial(queue.defer, task, str(error), error.retry_after))
        except FetchError as error:
            await self._fail(task, error)
        except CycleError:
            await self._fail(task, FetchError("it redirects in a loop"))
        except (ValueError, LookupError, ArithmeticError, RecursionError):
            # The web holds inputs that no parser expects, and one of them must not end the run.
            _log.exception("Link %s could not be read", task.link_id)
            await self._fail(task, FetchError("the page could not be read"))

    async def _fail(self, task: Task, error: FetchError) -> None:
        """Records a failed attempt, unless this machine is at fault or offline."""
        if fault := machine_fault(error):
            raise fault
        if isinstance(error, UnreachableError) and await self._connectivity.is_offline(task.host):
            reason = f"{error}; no other host answers, so this machine may be offline"
            await self._call(partial(self._queue.defer, task, reason, OFFLINE_WAIT))
            return
        if not isinstance(error, PermanentError):
            await self._call(probe_machine)
        await self._call(
            partial(
                self._queue.fail,
                task,
                str(error),
                is_permanent=isinstance(error, PermanentError),
                retry_after=error.retry_after,
            )
        )

    async def _call(self, function: Callable[[], _T]) -> _T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, function)
