"""The time that one page may take."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tagging_platform.pages.crawl.fetch_errors import PageTimeoutError


class Deadline:
    """Counts only the time spent on the page itself, and not the time spent queueing."""

    def __init__(self, seconds: float) -> None:
        self.left_s = seconds
        self._reason = f"the page took more than {seconds:g} s"

    @asynccontextmanager
    async def running(self, share: float = 1) -> AsyncIterator[float]:
        """Cancels the block after `share` of the time left. Gives the seconds that it has."""
        started, allowed_s = time.monotonic(), self.left_s * share
        try:
            async with asyncio.timeout(allowed_s):
                yield allowed_s
        except TimeoutError:
            raise PageTimeoutError(self._reason) from None
        finally:
            self.left_s -= time.monotonic() - started
