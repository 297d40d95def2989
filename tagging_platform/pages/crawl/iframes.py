"""Puts the pages of a site's own frames into the page that shows them, as their `srcdoc`."""

import html
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from ada_url import URL, join_url

from tagging_platform.core.settings.host_list import HostList, port_of
from tagging_platform.pages.crawl.fetched_document import FetchedDocument

MOST_FRAMES = 3
_FRAME = re.compile(
    r"""(<i?frame)(?=\s)(?=[^<>]{0,2000}?\ssrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+)))""",
    re.IGNORECASE,
)


def is_same_site(page: str, other: str, own_hosts: HostList) -> bool:
    """Whether one host is the other or lies beneath it, or both are the user's own."""
    first, second = URL(page), URL(other)
    names = sorted((f".{url.hostname.removeprefix('www.')}" for url in (first, second)), key=len)
    are_own = all(own_hosts.has(url.hostname, port_of(url)) for url in (first, second))
    return second.protocol in ("http:", "https:") and (names[1].endswith(names[0]) or are_own)


def own_frames(source: FetchedDocument, own_hosts: HostList) -> dict[str, str]:
    """The URL of each frame to read, by its address as written. Others' are embeds or adverts."""
    page, found = source.document.url, {}
    for written in source.markup.frames:
        with suppress(ValueError):
            url = join_url(page, written).partition("#")[0]
            if url != page.partition("#")[0] and is_same_site(page, url, own_hosts):
                found[written] = url
    return dict(list(found.items())[:MOST_FRAMES])


def with_frames(source: FetchedDocument, framed: Mapping[str, FetchedDocument]) -> FetchedDocument:
    left = dict(framed)

    def filled(tag: re.Match[str]) -> str:
        frame = left.pop(html.unescape(tag[2] or tag[3] or tag[4] or ""), None)
        if frame is None:
            return tag[0]
        content = f'<base href="{html.escape(frame.document.url)}">{frame.text}'
        return f'{tag[1]} srcdoc="{html.escape(content)}"'

    body = _FRAME.sub(filled, source.text).encode(errors="replace")
    # A frame can change while the page does not, so the page's validators are not kept.
    return FetchedDocument.read(
        replace(source.document, body=body, charset="utf-8", etag=None, last_modified=None)
    )
