"""Reads what a response means: a document, or the reason why there is none."""

from dataclasses import dataclass
from http.client import responses as phrases

import aiohttp

from tagging_platform.core.http_client import retry_after
from tagging_platform.core.settings.crawl import CrawlSettings
from tagging_platform.pages.crawl.fetch_errors import FetchError, PermanentError
from tagging_platform.pages.crawl.guarded_client import MEGABYTE, read_body, read_start
from tagging_platform.storage.work.queue import LONGEST_RETRY

HTML, PDF, TEXT = "text/html", "application/pdf", "text/plain"

_MEDIA_TYPES = {HTML: HTML, "application/xhtml+xml": HTML, TEXT: TEXT, "text/markdown": TEXT}
_SNIFFED_BYTES = 1024
_PASSING_STATUSES = (408, 421, 425, 429)


@dataclass(frozen=True)
class Document:
    """A response worth keeping."""

    url: str
    media_type: str
    charset: str | None
    body: bytes
    etag: str | None
    last_modified: str | None
    refresh: str | None
    cookies: tuple[str, ...]

    @property
    def content_type(self) -> str:
        return f"{self.media_type}; charset={self.charset}" if self.charset else self.media_type


def raise_for_status(response: aiohttp.ClientResponse) -> None:
    status, headers = response.status, response.headers
    if headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in headers:
        raise PermanentError("a bot challenge")
    if status in (200, 202, 203):
        return
    reason = f"HTTP {status}: {phrases.get(status, 'an unknown status').lower()}"
    if status in _PASSING_STATUSES or (500 <= status < 600 and status != 501):
        raise FetchError(reason, min(retry_after(headers), LONGEST_RETRY))
    raise PermanentError(reason)


async def read_document(
    url: str, response: aiohttp.ClientResponse, settings: CrawlSettings
) -> Document:
    raise_for_status(response)
    start = await read_start(response, _SNIFFED_BYTES)
    media_type = _media_type(response.content_type, start)
    limit_mb = settings.max_pdf_mb if media_type == PDF else settings.max_page_mb
    return Document(
        url=url,
        media_type=media_type,
        charset=None if media_type == PDF else _plain(response.charset),
        body=await read_body(response, int(limit_mb * MEGABYTE), start),
        etag=_plain(response.headers.get("ETag")),
        last_modified=_plain(response.headers.get("Last-Modified")),
        refresh=response.headers.get("Refresh"),
        cookies=tuple(filter(_plain, response.headers.getall("Set-Cookie", ()))),
    )


def _media_type(declared: str, start: bytes) -> str:
    """Sniffs the media type from the first bytes, since downloads are often declared wrongly."""
    opening = start.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if opening.startswith(b"%pdf-"):
        return PDF
    if declared in _MEDIA_TYPES:
        return _MEDIA_TYPES[declared]
    if opening.startswith((b"<!doctype html", b"<html", b"<head", b"<body", b"<title")):
        return HTML
    if declared == PDF:
        return PDF
    raise PermanentError(f"not a web page or a PDF, but {(_plain(declared) or 'unknown')[:60]}")


def _plain(value: str | None) -> str | None:
    """A header's value, if it is safe to store and to send back."""
    return value if value and value.isascii() and value.isprintable() else None
