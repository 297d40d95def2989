"""Why a link was not captured. Each message is a short sentence for users, and quotes no link."""

from datetime import timedelta

from tagging_platform.pages.crawl.outcomes import Capture


class FetchError(Exception):
    """A transient failure: the link is retried."""

    def __init__(self, reason: str, retry_after: timedelta = timedelta(0)) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class PermanentError(FetchError):
    """Trying again would give the same result."""


class RefusedError(PermanentError):
    """The SSRF guard or the page's budget refused the request."""


class UnreachableError(FetchError):
    """The host did not resolve, connect or answer. This machine may be offline."""


class PageTimeoutError(FetchError):
    """The page used up its time."""


class NoEvidenceError(FetchError):
    """The page was read, but its time ran out before its screenshot and PDF were made."""

    def __init__(self, reason: str, capture: Capture) -> None:
        super().__init__(reason)
        self.capture = capture


class HostPausedError(FetchError):
    """The link's host asked for a pause, so the link waits at no cost to its attempts."""
