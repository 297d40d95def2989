"""A circuit breaker for each site, so that one that is down or throttling cannot use up the run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from tagging_platform.pages.crawl.fetch_errors import (
    FetchError,
    HostPausedError,
    PageTimeoutError,
    PermanentError,
)
from tagging_platform.storage.work.queue import backoff

# Longer than a run waits for a retry. Meanwhile the site's links fail without a request.
DOWN_FOR = timedelta(minutes=10)
CHECKS_BEFORE_DOWN = 3
# A cache can answer for robots.txt while the site behind it hangs. So a site is also down once
# this many different pages in a row have stalled, over this many page timeouts.
STALLS_BEFORE_DOWN = 12
_TIMEOUTS_BEFORE_DOWN = 3
_FAILURES_BEFORE_CHECK = 3


class CircuitBreaker:
    """One site's failures in this run. A few prompt a check, and failed checks pause the site."""

    def __init__(self, page_timeout_s: float) -> None:
        self._longest_stall_s = _TIMEOUTS_BEFORE_DOWN * page_timeout_s
        self._failed_checks = 0
        self._failed_pages = 0
        self._stalled: set[str] = set()
        self._stalled_since = 0.0
        self._pause: tuple[type[FetchError], str] = (HostPausedError, "")
        self._paused_until = 0.0

    @property
    def is_doubtful(self) -> bool:
        return self._failed_pages >= _FAILURES_BEFORE_CHECK

    def raise_if_paused(self) -> None:
        if (wait_s := self._paused_until - time.monotonic()) > 0:
            error, reason = self._pause
            raise error(reason, timedelta(seconds=wait_s))

    def check_passed(self) -> None:
        self._failed_checks = self._failed_pages = 0

    def check_failed(self, error: FetchError) -> None:
        self._failed_checks += 1
        if self._failed_checks >= CHECKS_BEFORE_DOWN:
            self._pause_for(max(DOWN_FOR, error.retry_after), type(error), str(error))
        else:
            wait = max(backoff(self._failed_checks - 1), error.retry_after)
            self._pause_for(wait, HostPausedError, str(error))

    @contextmanager
    def watching(self, url: str) -> Iterator[None]:
        """Records how the fetch of `url` ends. Raises at once if the site is paused."""
        self.raise_if_paused()
        started = time.monotonic()
        try:
            yield
        except PermanentError:
            self._answered()
            raise
        except FetchError as error:
            self._failed_pages += 1
            if error.retry_after:
                reason = f"the host asked for a pause ({error})"
                self._pause_for(error.retry_after, HostPausedError, reason)
            if error.retry_after or isinstance(error, PageTimeoutError):
                self._stall(url, started)
            raise
        self._answered()

    def _answered(self) -> None:
        self._failed_pages = 0
        self._stalled.clear()

    def _stall(self, url: str, started: float) -> None:
        if not self._stalled:
            self._stalled_since = started
        self._stalled.add(url)
        is_long = time.monotonic() - self._stalled_since >= self._longest_stall_s
        if is_long and len(self._stalled) >= STALLS_BEFORE_DOWN:
            self._pause_for(DOWN_FOR, FetchError, "the host has stopped serving pages")

    def _pause_for(self, wait: timedelta, error: type[FetchError], reason: str) -> None:
        until = time.monotonic() + wait.total_seconds()
        if until > self._paused_until:
            self._pause, self._paused_until = (error, reason), until
