"""Feature extraction for the embedded tagger: embeddings, words, language and the site's filing."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.core.text.words import search_terms
from tagging_platform.storage.page import Page
from tagging_platform.tagging.models.embedder import (
    Embedder,
    Vectors,
    cached_vectors,
    read_cached_vectors,
    unit,
)
from tagging_platform.tagging.models.languages import language_of, needs_multilingual
from tagging_platform.tagging.tags.site_filing import Filing

# Two more passages cost half as much again, and add under a point of accuracy.
PASSAGES: float = 3
# The multilingual model takes nearly three times as long over each.
MULTILINGUAL_PASSAGES = 4 / 3
MAX_CHARACTERS = 8000
OPENING_WORDS = 50
_PASSAGE_DECAY = 0.8
_TITLE_WEIGHT = 0.35

_PLURAL = re.compile(r"(?<=..)(ies|s|y)$")
_SHARP = re.compile(r"(?<=\b[a-z])#")
_STEM_LETTERS = 6
_FUNCTION_WORDS = frozenset(
    search_terms(
        "about and are at be been but by can for from has have how its more not of on or other our "
        "that the their there these they this to we were what which with you your "
        "a an as i in is it s t was will"
    )
)


@dataclass(frozen=True)
class PageFeatures:
    """A page's embeddings, words and language, which depend on that page alone."""

    title: Vectors
    passages: Vectors
    title_words: list[str]
    words: list[str]
    language: str | None
    filing: Filing = field(default_factory=Filing)

    @cached_property
    def vector(self) -> Vectors:
        body = unit(_PASSAGE_DECAY ** np.arange(len(self.passages)) @ self.passages)
        return unit(body + _TITLE_WEIGHT * self.title)

    @cached_property
    def stems(self) -> list[str]:
        return stems(self.words)

    @property
    def title_stems(self) -> list[str]:
        return stems(self.title_words)

    @property
    def opening_stems(self) -> list[str]:
        return self.stems[:OPENING_WORDS]


def extract_features(
    embedder: Embedder, page: Page, cache: Path | None = None, most: float = PASSAGES
) -> PageFeatures:
    title, passages = embed_page(embedder, page, cache, most)
    title_words, words = content_words(page.title), content_words(_text(page))
    return PageFeatures(title, passages, title_words, words, language_of(page))


def embed_page(
    embedder: Embedder, page: Page, cache: Path | None = None, most: float = PASSAGES
) -> tuple[Vectors, Vectors]:
    """The vector of its title, and those of its first passages."""
    text = _text(page)

    def embed() -> Vectors:
        passages = embedder.embed_passages(text, most)
        title = embedder.embed([page.title]) if page.title.strip() else passages[:1]
        return np.vstack([title, passages])

    vectors = cached_vectors(cache, (embedder.name, most, page.title, text), embed)
    return vectors[0], vectors[1:]


def stored_vector(settings: ModelSettings, page: Page, cache: Path) -> tuple[str, Vectors] | None:
    """The name of the model that reads the page, and its vector if that is in the cache."""
    name, most = f"{settings.embedder}/{settings.embedder_file}", PASSAGES
    if needs_multilingual(settings, language_of(page)):
        name = f"{settings.multilingual_embedder}/{settings.multilingual_embedder_file}"
        most = MULTILINGUAL_PASSAGES
    vectors = read_cached_vectors(cache, (name, most, page.title, _text(page)))
    return (
        None
        if vectors is None
        else (name, PageFeatures(vectors[0], vectors[1:], [], [], None).vector)
    )


def _text(page: Page) -> str:
    return f"{page.description}\n{page.text}".strip()[:MAX_CHARACTERS] or page.title


def content_words(text: str) -> list[str]:
    """The words that carry meaning, in one form for singular and plural."""
    plain = unicodedata.normalize("NFC", text).lower().replace("++", "plusplus")
    terms = search_terms(_SHARP.sub("sharp", plain))
    return [_PLURAL.sub("", t) for t in terms if t not in _FUNCTION_WORDS and not t.isdigit()]


def stems(words: list[str]) -> list[str]:
    """The words cut short, so that "robot" and "robotics" nearly always meet."""
    return [word.removesuffix("ic")[:_STEM_LETTERS] if word[5:] else word for word in words]
