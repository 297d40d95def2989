"""A quick look at HTML: whether it needs its scripts, sends the reader on, or has changed.

It reads the parser's events and builds no tree. A thread cannot be cancelled, and lxml needs
minutes to build an element that has enough attributes.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lxml import etree

from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.pages.crawl.fetch_errors import PermanentError

# Text is measured in characters other than spaces, which treats all writing systems alike.
ENOUGH_TEXT = 400

MAX_DEPTH = 2_000
MAX_ELEMENTS = 300_000

_CHUNK_BYTES = 1 << 16
_ENOUGH_IN_MAIN = 150
# Beside this much text, an empty or loading element is a widget, and not the page.
_PLENTY_OF_TEXT = 3_000
# A later refresh is a kiosk's or a session's timer, on a page that is meant to be read.
_LONGEST_REFRESH_S = 10
_REFRESH = re.compile(r"\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"(loading|please wait)\b.{0,30}(\.\.\.|…)|loading|\{\{.+\}\}", re.IGNORECASE
)
_WRITES_PAGE = re.compile(r"innerHTML|textContent|innerText|append|insertAdjacent|\.html\(")
_ELEMENT_ID = re.compile(r"getElementById\(\s*['\"]([\w-]+)|['\"]#([\w-]+)['\"]")
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_MOUNTS = frozenset({"root", "app", "__next", "__nuxt", "___gatsby"})
_CONTAINERS = frozenset({"content", "main", "main-content", "page"})
_UNSEEN = frozenset({"script", "style", "noscript", "template", "svg"})
_FURNITURE = frozenset({"title", "nav", "header", "footer", "aside", "a", "button", "select"})


@dataclass(frozen=True)
class Markup:
    """`digest` covers what a reader sees, so a new nonce or asset hash leaves it alone."""

    digest: str
    text_size: int = 0
    has_scripts: bool = False
    needs_scripts: bool = False
    refresh: str | None = None
    frames: tuple[str, ...] = ()
    """The addresses, as written, of the frames that stand in the page's own text."""


def read_markup(html: str, *, is_framed: bool = False) -> Markup:
    reader = _Reader(is_framed=is_framed)
    parser = etree.HTMLParser(target=reader, encoding="utf-8", huge_tree=True)  # type: ignore[call-overload]  # the stubs demand methods that are optional
    content = html.encode(errors="replace") or b" "
    # Once it has a whole document, the parser goes on to its end even after an exception.
    for start in range(0, len(content), _CHUNK_BYTES):
        parser.feed(content[start : start + _CHUNK_BYTES])
    parser.close()
    metas, size = reader.metas, reader.text_size
    descriptions = [metas.get("description"), metas.get("og:description")]
    # A video's page is tagged by its title and description, which are in the source.
    is_video = metas.get("og:type", "").startswith("video") and any(descriptions)
    return Markup(
        digest=fingerprint(
            "".join("".join(reader.seen).split()),
            [*descriptions, metas.get("og:title")],
            # Structured data is full of dates, so it counts only where it may be all there is.
            reader.structured if size < ENOUGH_TEXT else None,
        ),
        text_size=size,
        has_scripts=reader.has_scripts,
        needs_scripts=reader.has_scripts and reader.is_unfilled() and not is_video,
        refresh=metas.get("refresh"),
        frames=tuple(dict.fromkeys(reader.frames)),
    )


def refresh_target(refresh: str | None) -> str | None:
    """The address in a `Refresh` header or meta tag, if it acts as a redirect."""
    match = _REFRESH.match(refresh or "")
    return match[2] if match and int(match[1]) <= _LONGEST_REFRESH_S else None


@dataclass(frozen=True, slots=True)
class _Element:
    """An element that is still open."""

    is_seen: bool = True
    is_own: bool = True
    is_main: bool = False
    id: str | None = None
    script_type: str | None = None
    seen_before: int = 0
    size_before: int = 0


class _Reader:
    """A parser target. The page's own text is what is seen, less its menus, links and controls."""

    def __init__(self, *, is_framed: bool) -> None:
        self._is_framed = is_framed
        self.frames: list[str] = []
        self.seen: list[str] = []
        self.structured: list[str] = []
        self.metas: dict[str, str] = {}
        self.text_size = 0
        self.has_scripts = False
        self._open = [_Element()]
        self._elements = 0
        self._code: list[str] = []
        self._main_sizes: list[int] = []
        self._empty_ids: set[str] = set()
        self._has_placeholder = False

    def is_unfilled(self) -> bool:
        main_size = max(self._main_sizes, default=_ENOUGH_IN_MAIN)
        if self.text_size < ENOUGH_TEXT or main_size < _ENOUGH_IN_MAIN:
            return True
        if self.text_size >= _PLENTY_OF_TEXT:
            return bool(self._empty_ids & _MOUNTS) and not self._main_sizes
        code = "".join(self._code)
        written = map("".join, _ELEMENT_ID.findall(code) if _WRITES_PAGE.search(code) else ())
        return self._has_placeholder or bool(self._empty_ids & {*_MOUNTS, *_CONTAINERS, *written})

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._elements += 1
        if len(self._open) > MAX_DEPTH:
            raise PermanentError(f"its HTML is nested more than {MAX_DEPTH:,} deep")
        if self._elements > MAX_ELEMENTS:
            raise PermanentError(f"its HTML has more than {MAX_ELEMENTS:,} elements")
        parent, script_type = self._open[-1], None
        if tag == "script":
            script_type = attributes.get("type", "").lower() or "javascript"
            self.has_scripts |= script_type == "module" or "script" in script_type
        elif tag == "body":
            self.has_scripts |= "onload" in attributes
        elif tag == "meta" and parent.is_seen:
            names = (attributes.get(key, "") for key in ("http-equiv", "property", "name"))
            self.metas[next(filter(None, names), "").lower()] = attributes.get("content", "")
        elif tag in ("iframe", "frame") and parent.is_own and not self._is_framed:
            self._read_frame(attributes)
        is_shadow_root = tag == "template" and "shadowrootmode" in attributes
        is_seen = parent.is_seen and (tag not in _UNSEEN or is_shadow_root)
        is_own = parent.is_own and is_seen and tag not in _FURNITURE
        is_main = tag in ("main", "app-root") or attributes.get("role") == "main"
        self._open.append(
            _Element(
                is_seen=is_seen,
                is_own=is_own,
                is_main=is_own and is_main,
                id=attributes.get("id") if is_own else None,
                script_type=script_type,
                seen_before=len(self.seen),
                size_before=self.text_size,
            )
        )

    def _read_frame(self, attributes: Mapping[str, str]) -> None:
        is_tiny = {attributes.get("width"), attributes.get("height")} & {"0", "1"}
        if is_tiny or "hidden" in attributes or _HIDING.search(attributes.get("style", "")):
            return
        if "srcdoc" in attributes:
            framed = read_markup(attributes["srcdoc"], is_framed=True)
            self.seen.append(framed.digest)
            self.text_size += framed.text_size
            self.has_scripts |= framed.needs_scripts
        elif address := attributes.get("src"):
            self.frames.append(address)

    def end(self, _tag: str) -> None:
        element = self._open.pop()
        if element.is_main:
            self._main_sizes.append(self.text_size - element.size_before)
        if element.id and element.seen_before == len(self.seen):
            self._empty_ids.add(element.id)

    def data(self, text: str) -> None:
        element = self._open[-1]
        if element.script_type:
            is_data = element.script_type == "application/ld+json"
            (self.structured if is_data else self._code).append(text)
        elif element.is_seen and (text := text.strip()):
            self.seen.append(text)
            if element.is_own:
                self.text_size += sum(map(len, text.split()))
                self._has_placeholder |= bool(_PLACEHOLDER.fullmatch(text))

    def close(self) -> None:
        """The parser requires it."""
