"""One link's visit: follows it hop by hop, under one deadline, to the page that it shows."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar
from weakref import WeakValueDictionary

from ada_url import URL

from tagging_platform.core.settings.host_list import HostList
from tagging_platform.core.urls.link_wrappers import find_wrapper
from tagging_platform.core.urls.tracking_parameters import without_person
from tagging_platform.pages.crawl.capture import Capturer
from tagging_platform.pages.crawl.deadline import Deadline
from tagging_platform.pages.crawl.fetch_errors import FetchError, NoEvidenceError, PermanentError
from tagging_platform.pages.crawl.fetched_document import FetchedDocument
from tagging_platform.pages.crawl.guarded_client import MAX_REDIRECTS, Client, Session, redirect_of
from tagging_platform.pages.crawl.iframes import is_same_site, own_frames, with_frames
from tagging_platform.pages.crawl.markup import ENOUGH_TEXT
from tagging_platform.pages.crawl.outcomes import Capture, PageVersion, Redirect
from tagging_platform.pages.crawl.page_budget import PageBudget
from tagging_platform.pages.crawl.politeness import Politeness
from tagging_platform.pages.crawl.responses import HTML, read_document
from tagging_platform.pages.crawl.shared_hosts import SharedHosts
from tagging_platform.pages.crawl.snapshot_store import (
    Arrival,
    is_in_hand,
    last_version,
    shows_a_page,
    store_files,
)
from tagging_platform.pages.links.link_verdicts import LinkVerdict, judge_link
from tagging_platform.storage.exclusions import load_exclusions
from tagging_platform.storage.home import Home
from tagging_platform.storage.link_ids import link_id
from tagging_platform.storage.work.queue import Task

_ACCEPT = "text/html,application/xhtml+xml,application/pdf;q=0.9,*/*;q=0.8"
# A site may send a reader away for a cookie and back again, so one return is not yet a loop.
_MAX_REQUESTS_FOR_ONE_ADDRESS = 2
_MAX_FRAME_HOPS = 3
# Of the time that is left, so that a frame that hangs does not cost the page.
_FRAME_SHARE = 0.3
_WALL = re.compile(
    r"/(wp-)?(log[_-]?in|sign[_-]?in|sso|saml2?|idp|oauth2?|accounts|404|error|(page-)?not-?found)"
    r"([/.]|$)",
    re.IGNORECASE,
)

_T = TypeVar("_T")


class Visitor:
    """Visits the links of one run."""

    def __init__(self, home: Home, client: Client, capturer: Capturer, worker_id: str) -> None:
        self._state, self._lake = home.state, home.lake
        self._settings = home.settings.crawl
        self._exclusions = load_exclusions(home.exclusions_file)
        self._own_hosts = HostList(self._settings.own_hosts)
        self._client = client
        self._capturer = capturer
        shared = SharedHosts(home.state, worker_id, self._settings.per_host)
        self._sites = Politeness(client, self._settings, shared if home.state.is_shared else None)
        self._target_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def visit(self, task: Task) -> AsyncIterator[Arrival]:
        """Other links to the same target wait until the block has recorded the arrival."""
        async with self._client.session() as session, AsyncExitStack() as target_lock:
            yield await self._walk(task, session, target_lock)

    async def _walk(self, task: Task, session: Session, target_lock: AsyncExitStack) -> Arrival:
        deadline = Deadline(self._settings.page_timeout_s)
        url, page, target = task.url, task.link_id, None
        requested: Counter[str] = Counter()
        while requested.total() <= MAX_REDIRECTS and requested[url] < _MAX_REQUESTS_FOR_ONE_ADDRESS:
            requested[url] += 1
            last = await self._read(last_version, page)
            try:
                result = await self._fetch(url, last, session, deadline)
            except NoEvidenceError as error:
                if task.attempts + 1 < self._settings.max_attempts:
                    raise
                result = error.capture  # A page without its evidence is better than a dead letter.
            if isinstance(result, Capture):
                if result.version.is_unchanged_since(last):
                    return Arrival(target, result.version)
                files = await asyncio.to_thread(store_files, self._lake, result)
                return Arrival(target, result.version, files)

            await target_lock.aclose()
            verdict = judge_link(result.url, self._exclusions)
            if verdict.canonical is None:
                raise PermanentError(f"it redirects to {verdict.reason}")
            url, page = self._next_hop(result.url, verdict.canonical), link_id(verdict.canonical)
            target = None if page == task.link_id else verdict
            if target:
                # A withdrawn page counts as a failed recrawl, so that its last good tags stay.
                dead_end = _dead_end(target)
                if dead_end is not None and await self._read(shows_a_page, task.link_id):
                    raise PermanentError(f"it now redirects elsewhere ({dead_end})")
                lock = self._target_locks.setdefault(verdict.canonical, asyncio.Lock())
                await target_lock.enter_async_context(lock)
                is_held = self._client.held.found_in(url)
                is_barred = is_held or not target.is_crawlable
                if is_barred or await self._read(is_in_hand, page, task.link_id):
                    return Arrival(target, is_held=is_held)
        raise PermanentError("it redirects in a loop")

    def _next_hop(self, given: str, canonical: str) -> str:
        """The URL to request: unwrapped and without personal parameters, but otherwise as given."""
        url = without_person(given)
        if find_wrapper(URL(given)) or self._client.held.found_in(url):
            return canonical
        return url

    async def _fetch(
        self, url: str, last: PageVersion | None, session: Session, deadline: Deadline
    ) -> Capture | Redirect:
        session.check(url)
        headers = {"Accept": _ACCEPT}
        if last and last.etag:
            headers["If-None-Match"] = last.etag
        if last and last.last_modified:
            headers["If-Modified-Since"] = last.last_modified
        async with self._sites.seat(url):
            async with deadline.running(), session.request(url, headers) as response:
                if location := redirect_of(url, response):
                    return Redirect(location)
                if last and response.status == 304:
                    return Capture(last)
                document = await read_document(url, response, self._settings)
            async with deadline.running():
                source = await asyncio.to_thread(FetchedDocument.read, document)
            if not (frames := own_frames(source, self._own_hosts)):
                return await self._capturer.capture(source, last, session, deadline)
        # Each frame waits for a seat of its own, so the page must have given up its seat.
        source = await self._with_frames(source, frames, session, deadline)
        async with self._sites.seat(url):
            return await self._capturer.capture(source, last, session, deadline)

    async def _with_frames(
        self, source: FetchedDocument, frames: dict[str, str], session: Session, deadline: Deadline
    ) -> FetchedDocument:
        framed = {}
        for written, url in frames.items():
            try:
                if frame := await self._fetch_frame(source.document.url, url, session, deadline):
                    framed[written] = frame
            except PermanentError:
                continue
            except FetchError:
                # The frame may hold all that the page has to say, and is then worth a retry.
                if source.markup.text_size < ENOUGH_TEXT:
                    raise
        return await asyncio.to_thread(with_frames, source, framed) if framed else source

    async def _fetch_frame(
        self, page: str, url: str, session: Session, deadline: Deadline
    ) -> FetchedDocument | None:
        """Under the rules for a link, so an action link or an excluded page is never read."""
        for _ in range(_MAX_FRAME_HOPS):
            verdict = judge_link(url, self._exclusions)
            is_ours = verdict.is_crawlable and is_same_site(page, url, self._own_hosts)
            if not (verdict.canonical and is_ours):
                return None
            url = self._next_hop(url, verdict.canonical)
            session.check(url)
            PageBudget(HostList(self._settings.blocked_hosts)).admit(url)
            async with (
                self._sites.seat(url),
                deadline.running(_FRAME_SHARE),
                session.request(url, {"Accept": HTML}) as response,
            ):
                if location := redirect_of(url, response):
                    url = location
                    continue
                if response.ok and response.content_type not in (HTML, "application/xhtml+xml"):
                    return None
                document = await read_document(url, response, self._settings)
                return await asyncio.to_thread(FetchedDocument.read, document)
        return None

    async def _read(self, query: Callable[..., _T], *link_ids: int) -> _T:
        def read() -> _T:
            with self._state.read() as connection:
                return query(connection, *link_ids)

        return await asyncio.to_thread(read)


def _dead_end(target: LinkVerdict) -> str | None:
    """Why a page cannot have moved to `target`, as far as its address tells."""
    if not target.is_taggable:
        return target.reason
    is_wall = _WALL.search((target.canonical or "").partition("?")[0])
    return "a sign-in or error page" if is_wall else None
