"""One page in the browser: loading it, waiting for its content, and taking its evidence."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from importlib.resources import files

from playwright import async_api as playwright

from tagging_platform.pages.crawl.browser import VIEWPORT
from tagging_platform.pages.crawl.fetch_errors import PermanentError
from tagging_platform.pages.crawl.guarded_client import MEGABYTE
from tagging_platform.pages.crawl.markup import ENOUGH_TEXT
from tagging_platform.pages.crawl.outcomes import Capture
from tagging_platform.pages.crawl.relay import FLOOD, Relay
from tagging_platform.pages.crawl.render_progress import RenderProgress, RenderSurvey

SCREENSHOT_HEIGHT = 4_000
PDF_PAGES = 20

_BEFORE_LOAD, _SURVEY, _SERIALISE = (
    files(__package__).joinpath(f"{name}.js").read_text(encoding="utf-8")
    for name in ("before_load", "survey", "serialise")
)
# Chromium lays out every sheet of a very long page, even those that it is not asked to print.
_CUT_OFF = """height => document.body?.scrollHeight > height
    && Object.assign(document.body.style, {height: `${height}px`, contain: "strict"}) && null"""
_PDF_PAGE_HEIGHT = 1_800
_POLL_S = 0.1
_IMAGES_S = 2


class Tab:
    """A loaded page."""

    def __init__(self, page: playwright.Page, relay: Relay) -> None:
        self._page = page
        self._relay = relay

    async def wait_for_content(self, allowed_s: float, source_size: int | None) -> bool:
        """Waits until the text has come and stopped growing, and says whether there is enough.

        `source_size` is the size of the text in a source that scripts are expected to add to.
        """
        progress = RenderProgress(source_size, allowed_s)
        while not self._relay.is_leaving:
            survey = RenderSurvey(**await self._page.evaluate(_SURVEY, ENOUGH_TEXT))
            if progress.is_over(survey, self._relay.traffic(), time.monotonic()):
                return survey.size >= ENOUGH_TEXT
            await asyncio.sleep(_POLL_S)
        return False

    async def html(self, max_mb: float) -> str:
        html: str | None = await self._page.evaluate(_SERIALISE, max_mb * MEGABYTE)
        if html is None:
            raise PermanentError(f"larger than the limit of {max_mb:g} MB once rendered")
        return html

    async def with_evidence(self, capture: Capture) -> Capture:
        """Adds a JPEG screenshot and a PDF, both of the page as it looks on a screen."""
        # Printing would wait for every image and font that is still on its way.
        await self._relay.finish(_IMAGES_S)
        await self._page.evaluate(_SURVEY, 0)
        clip = playwright.FloatRect(x=0, y=0, width=VIEWPORT["width"], height=SCREENSHOT_HEIGHT)
        screenshot = await self._page.screenshot(
            type="jpeg", quality=70, full_page=True, clip=clip, caret="initial"
        )
        await self._page.evaluate(_CUT_OFF, PDF_PAGES * _PDF_PAGE_HEIGHT)
        await self._page.emulate_media(media="screen")
        pdf = await self._page.pdf(
            format="A4", scale=0.62, print_background=True, page_ranges=f"1-{PDF_PAGES}"
        )
        return replace(capture, screenshot=screenshot, pdf=pdf)


@asynccontextmanager
async def open_tab(context: playwright.BrowserContext, relay: Relay) -> AsyncIterator[Tab]:
    # No timeout here: the page's deadline applies.
    context.set_default_timeout(0)
    async with aclosing(relay):
        page = await context.new_page()
        if relay.has_scripts:
            await page.add_init_script(_BEFORE_LOAD)
        await relay.attach(page)
        try:
            await page.goto(
                relay.url, wait_until="commit" if relay.has_scripts else "domcontentloaded"
            )
            yield Tab(page, relay)
        except playwright.Error:
            if relay.is_flooded:
                raise PermanentError(f"its scripts made more than {FLOOD:,} requests") from None
            raise
