"""Turns a fetched document into a capture, using the browser only where it must."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tagging_platform.pages.crawl.chromium import Chromium
from tagging_platform.pages.crawl.deadline import Deadline
from tagging_platform.pages.crawl.fetched_document import FetchedDocument
from tagging_platform.pages.crawl.guarded_client import Session
from tagging_platform.pages.crawl.outcomes import Capture, PageVersion, Redirect
from tagging_platform.pages.crawl.responses import PDF

if TYPE_CHECKING:
    from tagging_platform.pages.crawl.render import Renderer


class Capturer:
    """Imports Playwright only when a page first needs it."""

    def __init__(self, chromium: Chromium) -> None:
        self._chromium = chromium
        self._renderer: Renderer | None = None

    async def capture(
        self,
        source: FetchedDocument,
        last: PageVersion | None,
        session: Session,
        deadline: Deadline,
    ) -> Capture | Redirect:
        if redirect := source.redirect():
            return redirect
        if not source.needs_scripts:
            fetched = source.as_fetched()
            if last and last.source_digest == source.markup.digest:
                return Capture(replace(fetched.version, snapshot_digest=last.snapshot_digest))
            if self._chromium.settings.evidence == "html" or source.document.media_type == PDF:
                return fetched

        from tagging_platform.pages.crawl.render import Renderer  # noqa: PLC0415 - slow to import

        self._renderer = self._renderer or Renderer(self._chromium)
        return await self._renderer.capture(source, last, session, deadline)

    async def aclose(self) -> None:
        if self._renderer:
            await self._renderer.aclose()
