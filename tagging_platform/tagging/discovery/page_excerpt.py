"""What discovery takes from a page, whichever provider profiles it."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tagging_platform.storage.page import Page
from tagging_platform.tagging.discovery.name_variants import stems
from tagging_platform.tagging.models.embedder import Embedder, Vectors, unit
from tagging_platform.tagging.taggers.embedded.features import embed_page

_TOP_HEADINGS = 5
_PASSAGES = 4
_PASSAGE_DECAY = 0.8
_TITLE_WEIGHT = 0.35
_SITE_NAME = re.compile(r"\s+[|\N{MIDDLE DOT}\N{EN DASH}\N{EM DASH}-]\s+")


@dataclass(frozen=True)
class PageExcerpt:
    """A page and its embeddings, weighted towards the start of the text."""

    page: Page
    """The page, with the site's name removed from its title."""
    site_name: str
    vector: Vectors
    headline: Vectors
    """The embedding of the title, description and top headings alone."""
    host: str = ""
    foreign_vector: Vectors | None = None
    """The multilingual model's, where that read the page. The other two then stand in for it."""


def excerpt_page(
    embedder: Embedder, page: Page, host: str = "", cache: Path | None = None
) -> PageExcerpt:
    """The `cache` is the tagger's, which has embedded all but the last passage."""
    _, known = embed_page(embedder, page, cache)
    own_title, site_name = split_title(page)
    page = page.model_copy(update={"title": own_title})
    opening = f"{page.description}\n{page.text}".strip() or page.title
    passages = embedder.embed_passages(opening, _PASSAGES, known)
    body = unit(_PASSAGE_DECAY ** np.arange(len(passages)) @ passages)
    title = embedder.embed([page.title])[0] if page.title.strip() else body
    rest = " ".join([page.description, *page.headings[:_TOP_HEADINGS]]).strip()
    headline = unit(title + embedder.embed([rest])[0]) if rest else title
    return PageExcerpt(page, site_name, unit(body + _TITLE_WEIGHT * title), headline, host)


def split_title(page: Page) -> tuple[str, str]:
    """The page's own title, and a part such as "| Acme Ltd" that every page may carry."""
    parts = _SITE_NAME.split(page.title)
    if len(parts) > 1 and page.headings and page.headings[0] in parts:
        parts.remove(page.headings[0])
        return page.headings[0], parts[-1]
    title, _, site_name = page.title.rpartition(" | ")
    return (title, site_name) if title else (page.title, "")


def prominence(excerpt: PageExcerpt, name: str, name_vector: Vectors) -> float:
    """How much the title, description and top headings are about a topic, from 0 to about 2."""
    page, words = excerpt.page, set(stems(name))
    places = {page.title: 0.5}
    places.setdefault(page.description, 0.3)
    places.setdefault(" ".join(page.headings[:_TOP_HEADINGS]), 0.2)
    named = sum(
        weight * (len(words.intersection(stems(text))) / len(words)) ** 2
        for text, weight in places.items()
        if words
    )
    return named + float(excerpt.headline @ name_vector)
