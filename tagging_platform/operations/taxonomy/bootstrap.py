"""Proposes a first tree from a site's menus and the folders of its URLs."""

import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

import sqlalchemy as sa

from tagging_platform.core.errors import InputError
from tagging_platform.core.files.text import TextFile
from tagging_platform.core.files.unpacked_files import unpacked
from tagging_platform.core.text.charsets import decode
from tagging_platform.ingest.imports.link_documents import read_markup, read_pasted
from tagging_platform.ingest.imports.sitemaps import download_to, follow_index
from tagging_platform.operations.taxonomy.site_menus import (
    MAX_LABEL_LENGTH,
    inside_link,
    is_chore,
    shared_menu,
)
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.links import links
from tagging_platform.storage.state.schema.pages import snapshots
from tagging_platform.taxonomy.formats.entries import ParsedTaxonomy, TopicRecord
from tagging_platform.taxonomy.formats.tree_assembly import assemble
from tagging_platform.taxonomy.names import slug
from tagging_platform.taxonomy.scheme import Scheme

MAX_LEVELS = 3
PAGES_READ = 40

# Folders that say how or when a page is stored, and not what it is about.
_PLUMBING = re.compile(
    r".|.*\d{3}.*|\d+|v\d+|(en|de|fr|es|it|nl|pt|ja|zh|ko|sv|pl)([-_][a-z]{2,4})?|index|html?"
    r"|pages?|posts?|articles?|content|sites?|default|node|files?|uploads?|wp-.*|assets|static"
    r"|images?|category|categories|tags?|topics?|authors?|wiki|amp"
    r"|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
)
_Steps = tuple[str, ...]


@dataclass
class SiteSample:
    """The URLs of a site, and some of its pages as URL and HTML."""

    urls: list[str] = field(default_factory=list)
    pages: list[tuple[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class TreeProposal:
    """A tree, the ids of those topics that a menu names, and how many URLs lie in each folder."""

    tree: Scheme
    in_menu: set[str]
    urls: dict[str, int]


def stored_site(home: Home, host: str | None = None) -> SiteSample:
    """What has been crawled of `host`, or of the host that has the most links."""
    query = (
        sa.select(links.c.host, links.c.url, *snapshots.c["body_key", "content_type"])
        .outerjoin(snapshots, snapshots.c.snapshot_id == links.c.snapshot_id)
        .where(links.c.is_crawlable, links.c.target_link_id.is_(None))
        .order_by(links.c.link_id)
    )
    with home.state.read() as connection:
        rows = connection.execute(query).all()
    hosts = Counter(row.host for row in rows)
    if not hosts:
        raise InputError("There are no links yet. Name a home page, a sitemap or a list of links.")
    host = host or hosts.most_common(1)[0][0]
    if host not in hosts:
        known = ", ".join(name for name, _ in hosts.most_common(5))
        raise InputError(f"No link is on {host}. The commonest hosts are {known}.")
    rows = [row for row in rows if row.host == host]
    stored = [row for row in rows if "html" in (row.content_type or "")][:PAGES_READ]
    pages = [(row.url, decode(home.lake.read(row.body_key), row.content_type)) for row in stored]
    return SiteSample([row.url for row in rows], pages)


def named_site(home: Home, sources: Iterable[str]) -> SiteSample:
    """Each source is the file or the address of a page, a sitemap or a list of links."""
    site = SiteSample()
    for source in sources:
        is_url = source.lower().startswith(("http://", "https://"))
        with tempfile.TemporaryDirectory(dir=home.cache) as folder:
            scratch = Path(folder)
            path = scratch / "download" if is_url else Path(source)
            if is_url:
                download_to(path, source, home.settings.crawl)
            with unpacked(path, source.partition("?")[0], scratch) as members:
                for text in map(TextFile, members):
                    document = read_markup(text) or read_pasted(text.whole())
                    origin = source if is_url else path.parent
                    follow_index(document, text.name, origin, home.settings.crawl, scratch)
                    found = [url for url, _ in document.links]
                    # The reader of documents takes any HTML for an email.
                    if document.label == "email":
                        page_url = source if is_url else _likely_address(found)
                        site.pages.append((page_url, text.whole()))
                        found = [url for href in found if (url := inside_link(page_url, href))]
                    site.urls += found
    return site


def propose(site: SiteSample, min_urls: int = 3) -> TreeProposal:
    """Menu items become topics, and so does each folder with at least `min_urls` URLs."""
    places: dict[_Steps, _Steps] = {}
    menu = [item for item in shared_menu(site.pages) if len(item.labels) <= MAX_LEVELS]
    for labels, url in sorted(menu, key=lambda item: len(item.labels)):
        places.setdefault(_section(url or ""), labels)
        places.setdefault(tuple(map(slug, labels)), labels)
    places[()] = ()
    folders: dict[_Steps, set[str]] = defaultdict(set)
    for url in site.urls:
        steps = _folders(url)
        for depth in range(1, min(len(steps), MAX_LEVELS) + 1):
            folders[steps[:depth]].add(url.partition("#")[0])
    counts: Counter[_Steps] = Counter()
    for steps, urls in sorted(folders.items()):
        if steps not in places and steps[:-1] in places and len(urls) >= min_urls:
            places[steps] = (*places[steps[:-1]], steps[-1].replace("-", " ").capitalize())
        if steps in places and len(places[steps]) <= MAX_LEVELS:
            counts[places[steps]] += len(urls)
    return _proposal([item.labels for item in menu], counts)


def _proposal(in_menu: Sequence[_Steps], counts: Counter[_Steps]) -> TreeProposal:
    listing = ParsedTaxonomy("The site")
    for labels in dict.fromkeys([*in_menu, *counts]):
        listing.add_at(labels, TopicRecord(None, labels[-1]))
    if not listing.entries:
        raise InputError(
            "No menu was found, and no folder with enough links. Try the site's sitemap, or "
            "promote topics of the discovered scheme."
        )
    tree = assemble(listing)
    labels_of = {t.id: tuple(tree[step].name for step in tree.lineage(t.id)) for t in tree}
    named = {labels[:depth] for labels in in_menu for depth in range(1, len(labels) + 1)}
    return TreeProposal(
        tree,
        {topic_id for topic_id, labels in labels_of.items() if labels in named},
        {topic_id: counts[labels] for topic_id, labels in labels_of.items()},
    )


def _likely_address(hrefs: list[str]) -> str:
    """Guesses a saved page's origin from the host that many of its links lead to."""
    origins = Counter("/".join(href.split("/")[:3]) for href in hrefs if href.startswith("http"))
    origin, uses = max(origins.items(), key=lambda item: item[1], default=("", 0))
    return f"{origin}/" if uses * 4 > len(hrefs) else "https://site.invalid/"


def _split(url: str) -> tuple[list[str], str]:
    try:
        address = urlsplit(url)
    except ValueError:
        return [], ""
    return [unquote(step) for step in address.path.split("/") if step], address.fragment


def _meaningful(steps: Iterable[str]) -> _Steps:
    return tuple(
        slug(step)
        for step in steps
        if len(step) <= MAX_LABEL_LENGTH
        and not _PLUMBING.fullmatch(step.lower())
        and not is_chore(step.replace("-", " "))
    )


def _folders(url: str) -> _Steps:
    """The folders above the page."""
    return _meaningful(_split(url)[0][:-1])


def _section(url: str) -> _Steps:
    """The folder for which a menu's link stands: /sport/, /sport.html or /#sport."""
    steps, fragment = _split(url)
    return _meaningful(re.sub(r"\.\w{2,4}$", "", step) for step in (steps or [fragment]) if step)
