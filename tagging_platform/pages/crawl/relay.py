"""Answers a page's requests from the guarded client, since the browser has no network.

This uses the DevTools protocol directly: Playwright's own routing does not see redirect hops.
"""

import asyncio
import time
from base64 import b64decode, b64encode
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from ada_url import URL
from playwright import async_api as playwright

from tagging_platform.core.machine_faults import MachineError, machine_fault
from tagging_platform.core.settings.crawl import CrawlSettings
from tagging_platform.core.settings.host_list import HostList
from tagging_platform.pages.crawl.asset_cache import AssetCache, Reply
from tagging_platform.pages.crawl.fetch_errors import FetchError
from tagging_platform.pages.crawl.fetched_document import FetchedDocument
from tagging_platform.pages.crawl.guarded_client import MEGABYTE, Session, read_body
from tagging_platform.pages.crawl.page_budget import PageBudget
from tagging_platform.pages.crawl.render_progress import Traffic
from tagging_platform.pages.crawl.websockets import bridge

# Even refusing requests keeps the driver that all pages share busy, so a flood closes the page.
FLOOD = 3_000
# Each kind has its own slots, so that slow images cannot keep a script waiting.
_AT_ONCE = 6
_FOLLOW_UP_S = 0.05
# These can bring text. Beacons, media, event streams and prefetches are never loaded.
_CONTENT = frozenset({"Script", "XHR", "Fetch", "Preflight", "Other"})
_LOOKS = frozenset({"Stylesheet", "Image", "Font", "Document"})
_ASSETS = frozenset({"Script", "Stylesheet", "Image", "Font"})
# Pages read data by POST too. The other methods only ever change something.
_METHODS = frozenset({"GET", "HEAD", "POST", "OPTIONS"})
_NOT_SENT = frozenset({"accept-encoding", "content-length", "host", "user-agent"})
_NOT_RETURNED = frozenset({"content-encoding", "content-length", "transfer-encoding"})
_NO_STYLES = Reply(200, [("Content-Type", "text/css"), ("Access-Control-Allow-Origin", "*")])


class Relay:
    """The network of one page. The page itself is served from the copy already fetched."""

    def __init__(
        self,
        source: FetchedDocument,
        session: Session,
        assets: AssetCache,
        settings: CrawlSettings,
        *,
        has_scripts: bool,
    ) -> None:
        self.url = source.document.url
        self.navigation: str | None = None
        """Where the page's scripts tried to go. The browser is kept from going there."""
        self.has_scripts = has_scripts
        self._source = source
        self._session = session
        self._assets = assets
        self._settings = settings
        self._origin = URL(self.url).origin
        self._allowance = PageBudget(HostList(settings.blocked_hosts))
        self._slots = {kind: asyncio.Semaphore(_AT_ONCE) for kind in _CONTENT | _LOOKS}
        self._main_frame: str | None = None
        self._tasks: dict[asyncio.Task[None], str] = {}
        self._last_answer_at = time.monotonic()
        self._asked = 0
        self._is_closed = False
        self._fault: MachineError | None = None

    @property
    def is_leaving(self) -> bool:
        """Whether the page tried to go to another one, rather than to reload."""
        return self.navigation not in (None, self.url)

    @property
    def is_flooded(self) -> bool:
        return self.has_scripts and self._asked > FLOOD

    async def attach(self, page: playwright.Page) -> None:
        devtools = await page.context.new_cdp_session(page)
        devtools.on("Fetch.requestPaused", partial(self._on_request, page, devtools))
        await devtools.send("Fetch.enable")
        if self.has_scripts:
            await page.route_web_socket("**", partial(self._on_websocket, page))

    def traffic(self) -> Traffic:
        kinds = set(self._tasks.values())
        return Traffic(not kinds.isdisjoint(_CONTENT), "WebSocket" in kinds, self._last_answer_at)

    async def finish(self, within_s: float) -> None:
        """Gives styles, images and fonts that long to arrive, then fails all that is left."""
        with suppress(TimeoutError):
            async with asyncio.timeout(within_s):
                # One answer can lead to more requests, as a stylesheet does to its fonts.
                while loading := [task for task, kind in self._tasks.items() if kind in _LOOKS]:
                    await asyncio.wait(loading)
                    await asyncio.sleep(_FOLLOW_UP_S)
        self._allowance.end()
        await self._cancel_all()

    async def aclose(self) -> None:
        """Raises if this machine failed a request, since the page may then lack its text."""
        self._is_closed = True
        await self._cancel_all()
        if self._fault:
            raise self._fault

    async def _cancel_all(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _on_request(
        self, page: playwright.Page, devtools: playwright.CDPSession, event: dict[str, Any]
    ) -> None:
        if self._is_heard(page):
            self._spawn(self._answer(devtools, event), event["resourceType"])

    def _on_websocket(self, page: playwright.Page, route: playwright.WebSocketRoute) -> None:
        if self._is_heard(page):
            self._spawn(bridge(route, self._session, self._allowance, self._origin), "WebSocket")

    def _is_heard(self, page: playwright.Page) -> bool:
        self._asked += 1
        if self.is_flooded and not self._is_closed:
            self._is_closed = True
            self._spawn(page.context.close(), "closing")
        return not self._is_closed

    def _spawn(self, work: Coroutine[None, None, None], kind: str) -> None:
        task = asyncio.create_task(work)
        self._tasks[task] = kind
        task.add_done_callback(self._tasks.pop)

    async def _answer(self, devtools: playwright.CDPSession, event: dict[str, Any]) -> None:
        reply = None
        try:
            reply = await self._reply_to(event)
        except (FetchError, TimeoutError, ValueError) as error:
            self._fault = self._fault or machine_fault(error)
        finally:
            # A cancelled request is answered too, or the page would go on waiting for it.
            if not self._is_closed:
                with suppress(playwright.Error):
                    await devtools.send(*_command(event["requestId"], reply))
        if reply and event["resourceType"] in _CONTENT:
            self._last_answer_at = time.monotonic()

    async def _reply_to(self, event: dict[str, Any]) -> Reply | None:
        request, kind = event["request"], event["resourceType"]
        url, method = request["url"], request["method"]
        headers = {name.lower(): value for name, value in request["headers"].items()}
        if self._main_frame is None:
            self._main_frame = event["frameId"]
            return _page(self._source)
        if kind == "Document" and event["frameId"] == self._main_frame:
            if method == "GET":
                self.navigation = url + request.get("urlFragment", "")
                self._session.keep_cookies(url, headers.get("cookie", ""))
            return None
        if kind in _LOOKS - {"Document"} and self._settings.evidence == "html":
            # Some pages show nothing until their styles have loaded.
            return _NO_STYLES if kind == "Stylesheet" else None
        # A frame from another site is an embed or an advertisement, and one posted is a form.
        is_foreign = kind == "Document" and (URL(url).origin != self._origin or method != "GET")
        is_prefetch = "prefetch" in headers.get("sec-purpose", "")
        if kind not in self._slots or method not in _METHODS or is_foreign or is_prefetch:
            return None
        self._allowance.admit(url)
        reply = self._assets.get(self._origin, url) if kind in _ASSETS else None
        reply = reply or await self._forward(kind, request, headers)
        if kind in _ASSETS:
            self._assets.offer(self._origin, url, reply)
        return reply

    async def _forward(self, kind: str, request: dict[str, Any], headers: dict[str, str]) -> Reply:
        sent = {name: value for name, value in headers.items() if name not in _NOT_SENT}
        parts = [b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", [])]
        self._allowance.spend(sum(map(len, parts)))
        async with (
            # A script that never arrives would otherwise keep the rest of the page from loading.
            asyncio.timeout(self._settings.page_timeout_s / 3),
            self._slots[kind],
            self._session.request(
                request["url"], sent, request["method"], b"".join(parts) or None
            ) as response,
        ):
            max_bytes = int(self._settings.max_page_mb * MEGABYTE)
            body = await read_body(response, max_bytes, on_chunk=self._allowance.spend)
        returned = [
            (name, value)
            for name, value in response.headers.items()
            if name.lower() not in _NOT_RETURNED and value.isprintable()
        ]
        return Reply(response.status, returned, body)


def _page(source: FetchedDocument) -> Reply:
    headers = [("Content-Type", f"{source.document.media_type}; charset=utf-8")]
    headers += [("Set-Cookie", cookie) for cookie in source.document.cookies]
    return Reply(200, headers, source.text.encode(errors="replace"))


def _command(request_id: str, reply: Reply | None) -> tuple[str, dict[str, object]]:
    if reply is None:
        # Unlike other reasons, this one leaves the page in place when a navigation fails.
        return "Fetch.failRequest", {"requestId": request_id, "errorReason": "Aborted"}
    return "Fetch.fulfillRequest", {
        "requestId": request_id,
        "responseCode": reply.status,
        # Without a phrase, Chromium refuses a status that it does not know.
        "responsePhrase": "Relayed",
        "responseHeaders": [{"name": name, "value": value} for name, value in reply.headers],
        "body": b64encode(reply.body).decode(),
    }
