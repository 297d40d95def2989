"""Captures a page with the browser."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from tagging_platform.pages.crawl.asset_cache import AssetCache
from tagging_platform.pages.crawl.browser import Browser
from tagging_platform.pages.crawl.chromium import Chromium
from tagging_platform.pages.crawl.deadline import Deadline
from tagging_platform.pages.crawl.fetch_errors import FetchError, NoEvidenceError, PageTimeoutError
from tagging_platform.pages.crawl.fetched_document import FetchedDocument
from tagging_platform.pages.crawl.guarded_client import Session
from tagging_platform.pages.crawl.markup import read_markup
from tagging_platform.pages.crawl.outcomes import Capture, PageVersion, Redirect
from tagging_platform.pages.crawl.relay import Relay
from tagging_platform.pages.crawl.responses import HTML
from tagging_platform.pages.crawl.tab import open_tab

# Where the source holds the text, scripts get this share of the time and the rest is kept back.
_SCRIPTS_SHARE = 0.6
# Scripts supply a page's text if they make it this many times as long, and wreck it if as short.
_TEXT_FACTOR = 1.5


class Renderer:
    """Owns the run's browser."""

    def __init__(self, chromium: Chromium) -> None:
        self._settings = chromium.settings
        self._browser = Browser(chromium)
        self._assets = AssetCache()

    async def capture(
        self,
        source: FetchedDocument,
        last: PageVersion | None,
        session: Session,
        deadline: Deadline,
    ) -> Capture | Redirect:
        if source.needs_scripts:
            return await self._with_scripts(source, last, session, deadline)
        if source.markup.has_scripts:
            # The source has the text, so a script that hangs or breaks need not cost the page.
            with suppress(FetchError):
                return await self._with_scripts(source, last, session, deadline)
        return await self._without_scripts(source, session, deadline)

    async def aclose(self) -> None:
        await self._browser.aclose()

    async def _with_scripts(
        self,
        source: FetchedDocument,
        last: PageVersion | None,
        session: Session,
        deadline: Deadline,
    ) -> Capture | Redirect:
        relay = Relay(source, session, self._assets, self._settings, has_scripts=True)
        is_needed, capture = source.needs_scripts, None
        try:
            async with (
                self._browser.context(has_scripts=True) as context,
                deadline.running(1 if is_needed else _SCRIPTS_SHARE) as allowed_s,
                open_tab(context, relay) as tab,
            ):
                source_size = source.markup.text_size if is_needed else None
                has_text = await tab.wait_for_content(allowed_s, source_size)
                if relay.navigation and (relay.is_leaving or not has_text):
                    return Redirect(relay.navigation)
                html = await tab.html(self._settings.max_page_mb)
                capture = await asyncio.to_thread(_as_rendered, source, html)
                if self._settings.evidence == "html" or capture.version.is_unchanged_since(last):
                    return capture
                return await tab.with_evidence(capture)
        except PageTimeoutError as error:
            if capture is None:
                raise
            raise NoEvidenceError(str(error), capture) from None

    async def _without_scripts(
        self, source: FetchedDocument, session: Session, deadline: Deadline
    ) -> Capture:
        relay = Relay(source, session, self._assets, self._settings, has_scripts=False)
        try:
            async with (
                self._browser.context(has_scripts=False) as context,
                deadline.running(),
                open_tab(context, relay) as tab,
            ):
                return await tab.with_evidence(source.as_fetched())
        except PageTimeoutError as error:
            raise NoEvidenceError(str(error), source.as_fetched()) from None


def _as_rendered(source: FetchedDocument, html: str) -> Capture:
    rendered, source_size = read_markup(html), source.markup.text_size
    if source.needs_scripts or rendered.text_size > source_size * _TEXT_FACTOR:
        # The same source can render new text tomorrow, so its HTTP validators are not kept.
        version = PageVersion(None, None, None, rendered.digest)
    elif rendered.text_size * _TEXT_FACTOR < source_size:
        raise FetchError("the page's scripts removed its text")
    else:
        version = replace(source.as_fetched().version, snapshot_digest=rendered.digest)
    return Capture(version, f"{HTML}; charset=utf-8", html.encode())
