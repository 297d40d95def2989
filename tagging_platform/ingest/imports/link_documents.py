"""Finds the links in an email, a sitemap, a feed or a pasted list, before anything is sent."""

import email
import email.policy
import re
from dataclasses import dataclass, field

from lxml import etree, html

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.text import TextFile
from tagging_platform.ingest.bronze.list_placement import EMAIL, SENT_EMAIL
from tagging_platform.ingest.imports.feeds import FEED, FEED_ROOTS, feed_links

_URL = re.compile(
    r"""(?:https?://|(?<![\w@./-])www\.)(?:(?![,;|]https?://)[^\s<>"])+""", re.IGNORECASE
)
_BARE_URL = re.compile(r"([\w-]+\.)+[a-z]{2,}/\S*", re.IGNORECASE)
# A report may start with "From:" and "To:" too, but then dates follow.
_HEADER = re.compile(
    r"^((from|to): .*@|(subject|mime-version|content-type|received): )",
    re.IGNORECASE | re.MULTILINE,
)
_SITEMAP = re.compile(r"<(\w+:)?(urlset|sitemapindex)[\s>]")
_ROOT = re.compile(r"(?:\s*+(?><!--.*?-->|<[?!][^>]*>))*+\s*<([\w:.-]+)", re.DOTALL)
_HTML = re.compile(r"<(!doctype html|html|body|table|div|p|a)[\s>]", re.IGNORECASE)
_LOOSE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:#\w+|amp|lt|gt|quot|apos);)", re.DOTALL
)
_HIDDEN = re.compile(
    r"display:none|visibility:hidden|(^|;)(opacity|max-height):0(px)?(;|!|$)", re.IGNORECASE
)
_TINY = re.compile(r"(^|;)font-size:[01](px|pt)?(;|!|$)", re.IGNORECASE)
_OVER_ONE = r"(?:[2-9]|[1-9]\d|[\d.]+r?em)"
_LEGIBLE = re.compile(rf"font(-size)?:{_OVER_ONE}", re.IGNORECASE)
_SHOWN = re.compile(
    rf"url\(|(^|;)((min-)?(width|height)|padding(-\w+)?):{_OVER_ONE}|(^|;)inset:0", re.IGNORECASE
)
# A mail server adds these on the way, so a draft has none.
_DELIVERY_HEADERS = ("received", "delivered-to", "return-path", "dkim-signature")
# They name the source and the campaign of the send that an email was.
SEND_HEADERS = ("X-Send-Source", "X-Send-Campaign")


class NoLinksError(FileError):
    """A document has no link to a page. In an archive it is skipped."""


@dataclass
class LinkDocument:
    """The links of an email, sitemap or list, with line numbers, and an index's `sitemaps`."""

    label: str
    links: list[tuple[str, int | None]] = field(default_factory=list)
    title: str | None = None
    hidden: set[str] = field(default_factory=set)
    sitemaps: list[str] = field(default_factory=list)
    was_delivered: bool = False
    send: tuple[str, str] | None = None
    """The source and id of the campaign that it was sent as, where its platform says so."""


def read_markup(text: TextFile) -> LinkDocument | None:
    """The email, sitemap or feed in `text`; `None` if it is none of them."""
    head = text.head[:20_000].lstrip()
    if len(_HEADER.findall(head.partition("\n\n")[0])) > 1:
        return _read_message(text)
    if not head.startswith("<"):
        return None
    root = found[1].rpartition(":")[2] if (found := _ROOT.match(head)) else ""
    if root in FEED_ROOTS:
        return LinkDocument(FEED, feed_links(_parse_xml(text, FEED)))
    if _SITEMAP.search(head):
        return _read_sitemap(text)
    if head.startswith("<?xml") and root.lower() != "html":
        raise NoLinksError(text.name, "it is XML, but neither a sitemap nor a feed")
    return _read_html(text.name, text.whole()) if _HTML.search(head) else None


def read_pasted(text: str, label: str = "list of links") -> LinkDocument:
    document = LinkDocument(label)
    for number, line in enumerate(text.split("\n"), start=1):
        urls = _URL.findall(line) or ([line.strip()] if _BARE_URL.fullmatch(line.strip()) else [])
        document.links += [(_without_punctuation(url), number) for url in urls]
    return document


def _without_punctuation(url: str) -> str:
    """Strips the punctuation of a sentence or a Markdown link from the end of a URL."""
    url = url.partition("](")[0].rstrip(".,;:!?'")
    for opening, closing in (("(", ")"), ("[", "]")):
        if url.endswith(closing) and url.count(closing) > url.count(opening):
            url = url[:-1]
    return url


def _read_message(text: TextFile) -> LinkDocument:
    content = text.whole().encode() if text.encoding[:5] in ("utf-1", "utf-3") else None
    text.check_document_size()
    try:
        message = email.message_from_bytes(
            (content or text.path.read_bytes()).removeprefix(b"\xef\xbb\xbf").lstrip(),
            policy=email.policy.default,
        )
        parts = [part for part in message.walk() if part.get_content_maintype() == "text"]
        pages = [part.get_content() for part in parts if part.get_content_subtype() == "html"]
        plain = [part.get_content() for part in parts if part.get_content_subtype() == "plain"]
        title = str(message["subject"] or "")
        source, campaign_id = (str(message[name] or "").strip() for name in SEND_HEADERS)
    except (LookupError, ValueError, RecursionError):
        raise FileError(text.name, "the email is damaged, or nested too deeply") from None
    if any(
        isinstance(fault, email.errors.CloseBoundaryNotFoundDefect) for fault in message.defects
    ):
        raise FileError(text.name, "the email is cut short")
    found = _read_html(text.name, "".join(pages)) if pages else read_pasted("\n".join(plain))
    send = (source, campaign_id) if source and campaign_id else None
    # Lines are those of a decoded part, which the file does not show.
    return LinkDocument(
        SENT_EMAIL if send else EMAIL,
        [(url, None) for url, _ in found.links],
        title or None,
        found.hidden,
        was_delivered=any(name in message for name in _DELIVERY_HEADERS),
        send=send,
    )


def _read_html(name: str, text: str) -> LinkDocument:
    try:
        page = html.document_fromstring(text.encode(), html.HTMLParser(encoding="utf-8"))
    except etree.ParserError:
        raise NoLinksError(name, "it holds no links") from None
    document = LinkDocument(EMAIL)
    shown: set[str] = set()
    for anchor in page.iter("a", "area"):
        if (url := (anchor.get("href") or "").strip()) and not url.startswith("#"):
            document.links.append((url, anchor.sourceline))
            (document.hidden if _is_hidden(anchor) else shown).add(url)
    document.hidden -= shown
    return document


def _is_hidden(anchor: html.HtmlElement) -> bool:
    def style(element: html.HtmlElement) -> str:
        return "".join(element.get("style", "").split())

    # A class can show on a phone what is hidden on a desktop.
    if any(
        ("hidden" in each.attrib or _HIDDEN.search(style(each))) and not each.get("class")
        for each in (anchor, *anchor.iterancestors())
    ):
        return True
    # A style sheet, a background or a size of its own can show a link that has nothing in it.
    if any(_SHOWN.search(style(each)) or each.get("background") for each in anchor.iter("*")):
        return False
    has_text = bool(anchor.text_content().strip())
    if pictures := list(anchor.iter("img")):
        return not has_text and all(picture.get("width") in ("0", "1") for picture in pictures)
    if anchor.tag != "a" or anchor.get("class") or anchor.get("id"):
        return False
    is_legible = any(_LEGIBLE.search(style(each)) or each.get("class") for each in anchor.iter("*"))
    return not (has_text or len(anchor)) or (bool(_TINY.search(style(anchor))) and not is_legible)


def _parse_xml(text: TextFile, kind: str) -> etree._Element:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    # Many leave the ampersands of their links bare, or use the entities of HTML.
    content = _LOOSE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text.whole().lstrip())
    try:
        return etree.fromstring(content.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise FileError(text.name, f"the {kind} is damaged or cut short", error.lineno) from None


def _read_sitemap(text: TextFile) -> LinkDocument:
    root = _parse_xml(text, "sitemap")

    def places(entry: str) -> list[tuple[str, int | None]]:
        found = root.iterfind(f"{{*}}{entry}/{{*}}loc")
        return [(place.text.strip(), place.sourceline) for place in found if place.text]

    return LinkDocument("sitemap", places("url"), sitemaps=[url for url, _ in places("sitemap")])
