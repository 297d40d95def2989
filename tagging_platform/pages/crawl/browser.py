"""The one running browser: started when first needed, recycled, and replaced if it crashes."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from playwright import async_api as playwright

from tagging_platform.core.errors import PlatformError
from tagging_platform.pages.crawl.chromium import Chromium
from tagging_platform.pages.crawl.fetch_errors import FetchError
from tagging_platform.pages.crawl.guarded_client import user_agent

VIEWPORT = playwright.ViewportSize(width=1280, height=800)

# The browser gets every byte from the relay. Whatever slips past it meets a proxy whose name can
# never resolve, which holds in a remote browser too, where no flag can be set.
_NO_NETWORK = playwright.ProxySettings(server="http://no-network.invalid")
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=512",
    "--disable-gpu",
    # Frames then share their page's process, and so its relay. Pages share nothing regardless.
    "--disable-site-isolation-trials",
)
_CRASH = re.compile(r"crashed|has been closed")
_START_TIMEOUT_MS = 60_000
_CLOSE_TIMEOUT_S = 10


class Browser:
    """Hands out contexts, which share no cookies, storage or process."""

    def __init__(self, chromium: Chromium) -> None:
        self._chromium = chromium
        self._settings = chromium.settings
        self._user_agent = user_agent(chromium.settings)
        self._tabs = asyncio.Semaphore(chromium.settings.browser_tabs)
        self._changed = asyncio.Condition()
        self._running: playwright.Browser | None = None
        self._cleanup = AsyncExitStack()
        self._pages_left = 0
        self._in_use = 0

    @asynccontextmanager
    async def context(self, *, has_scripts: bool) -> AsyncIterator[playwright.BrowserContext]:
        async with self._tabs, self._borrowed() as browser:
            context = None
            try:
                async with asyncio.timeout(self._settings.page_timeout_s + _CLOSE_TIMEOUT_S):
                    context = await browser.new_context(
                        proxy=_NO_NETWORK,
                        user_agent=self._user_agent,
                        viewport=VIEWPORT,
                        java_script_enabled=has_scripts,
                        service_workers="block",
                        accept_downloads=False,
                        reduced_motion="reduce",
                    )
                yield context
            except TimeoutError:
                raise FetchError("the browser stopped answering") from None
            except playwright.Error as error:
                has_crashed = not browser.is_connected() or _CRASH.search(error.message)
                raise FetchError(
                    "the browser crashed" if has_crashed else "the page could not be rendered"
                ) from None
            finally:
                if context is None or not await _closes(context):
                    self._pages_left = 0

    async def aclose(self) -> None:
        self._running = None
        await self._cleanup.aclose()

    @asynccontextmanager
    async def _borrowed(self) -> AsyncIterator[playwright.Browser]:
        async with self._changed:
            await self._changed.wait_for(lambda: self._is_fit() or not self._in_use)
            if self._running is None or not self._is_fit():
                await self.aclose()
                self._running = await self._start()
                self._pages_left = self._settings.browser_recycle_pages
            self._pages_left -= 1
            self._in_use += 1
        try:
            yield self._running
        finally:
            self._in_use -= 1
            async with self._changed:
                self._changed.notify_all()

    def _is_fit(self) -> bool:
        return self._pages_left > 0 and self._running is not None and self._running.is_connected()

    async def _start(self) -> playwright.Browser:
        endpoint = self._chromium.endpoint
        program = "" if endpoint else self._chromium.program()
        # Playwright's driver is recycled with the browser, and kills it if this process dies.
        driver = await self._cleanup.enter_async_context(playwright.async_playwright())
        browser = await (_connect(driver, endpoint) if endpoint else _launch(driver, program))
        self._cleanup.push_async_callback(_closes, browser)
        return browser


async def _connect(driver: playwright.Playwright, endpoint: str) -> playwright.Browser:
    try:
        return await driver.chromium.connect_over_cdp(endpoint, timeout=_START_TIMEOUT_MS)
    except playwright.Error:
        # Playwright's message quotes the address, which often holds a token.
        raise PlatformError(
            "Cannot connect to the remote browser. Check crawl.browser_endpoint, which must be "
            "a DevTools (CDP) address, or unset it to use a local browser."
        ) from None


async def _launch(driver: playwright.Playwright, program: str) -> playwright.Browser:
    async def launch(*, is_sandboxed: bool) -> playwright.Browser:
        return await driver.chromium.launch(
            executable_path=program,
            args=_FLAGS,
            chromium_sandbox=is_sandboxed,
            timeout=_START_TIMEOUT_MS,
        )

    # Chromium's sandbox cannot start as root, nor in many containers.
    if os.name != "posix" or os.geteuid() != 0:
        with suppress(playwright.Error):
            return await launch(is_sandboxed=True)
    try:
        return await launch(is_sandboxed=False)
    except playwright.Error as error:
        said = [line for line in error.message.splitlines() if "[err]" in line]
        cause = said[-1].partition("[err] ")[2] if said else error.message.splitlines()[0]
        raise PlatformError(
            f"The browser {program} does not start: {cause}. If it lacks libraries, `playwright "
            "install-deps chromium` adds them; crawl.browser_path names another browser."
        ) from None


async def _closes(part: playwright.Browser | playwright.BrowserContext) -> bool:
    try:
        await asyncio.wait_for(part.close(), _CLOSE_TIMEOUT_S)
    except (TimeoutError, playwright.Error):
        return False
    return True
