"""Remembers the scripts, styles and images that a site's pages share, to spare the site."""

import re
from collections import OrderedDict
from dataclasses import dataclass

from tagging_platform.pages.crawl.guarded_client import MEGABYTE

_MAX_BYTES = 32 * MEGABYTE
_BYTES_PER_ENTRY = 2_000
_IS_PERSONAL = re.compile(r"no-store|no-cache|private|max-age=0")
_HARMLESS_VARY = frozenset({"", "accept", "accept-encoding", "origin", "user-agent"})


@dataclass(frozen=True)
class Reply:
    """An answer for the browser."""

    status: int
    headers: list[tuple[str, str]]
    body: bytes = b""


class AssetCache:
    """An LRU cache, keyed by the page's origin as well as the URL, as in a browser."""

    def __init__(self) -> None:
        self._replies: OrderedDict[tuple[str, str], Reply] = OrderedDict()
        self._size = 0

    def get(self, origin: str, url: str) -> Reply | None:
        if reply := self._replies.get((origin, url)):
            self._replies.move_to_end((origin, url))
        return reply

    def offer(self, origin: str, url: str, reply: Reply) -> None:
        if (origin, url) in self._replies or not _is_shareable(reply):
            return
        self._replies[origin, url] = reply
        self._size += len(reply.body) + _BYTES_PER_ENTRY
        while self._size > _MAX_BYTES:
            self._size -= len(self._replies.popitem(last=False)[1].body) + _BYTES_PER_ENTRY


def _is_shareable(reply: Reply) -> bool:
    def header(wanted: str) -> str:
        return ",".join(value for name, value in reply.headers if name.lower() == wanted).lower()

    return (
        reply.status == 200
        and bool("max-age" in header("cache-control") or header("last-modified"))
        and not _IS_PERSONAL.search(header("cache-control"))
        and not header("set-cookie")
        and {name.strip() for name in header("vary").split(",")} <= _HARMLESS_VARY
    )
