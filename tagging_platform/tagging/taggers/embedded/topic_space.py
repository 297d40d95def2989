"""A scheme as the embedded tagger sees it, and how well a page matches each topic's wording."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tagging_platform.tagging.models.embedder import Embedder, Vectors, cached_vectors, unit
from tagging_platform.tagging.taggers.embedded.features import OPENING_WORDS, PageFeatures
from tagging_platform.tagging.taggers.embedded.section_names import section_likeness
from tagging_platform.tagging.taggers.embedded.topic_words import TopicWords
from tagging_platform.taxonomy.scheme import Scheme

Scores: TypeAlias = NDArray[np.float64]
# Each signal has a row for each page and a column for each topic.
Evidence: TypeAlias = dict[str, Scores]

_NAME_WEIGHT = 1.3
# A bare name lies far from running text. In a sentence, a broad one meets its pages more often.
_AS_SENTENCE = "This article is about {}."
_MENTIONS_FOR_HALF = 3
_WORDS_PER_MENTION, _SHORTEST_PAGE = 100, 50
_FILED_ABOVE = 0.5
_TOPICS_AT_ONCE = 500


class Match(NamedTuple):
    """How near one page is to each topic, in several senses."""

    whole: Scores
    """The cosine between the page and the topic."""
    passage: Scores
    """The same for the page's nearest passage."""
    title: Scores
    """The same for its title."""
    family: Scores
    """The same for the topic's parent and all beneath it."""
    mentions: Scores
    """From 0 to 1, how much the page uses the words of the topic's name."""
    in_title: Scores
    """The share of those words that is in the title."""
    titled: Scores
    """1 where the title has the whole name."""
    early: Scores
    """From 0 to 1, how soon the text has it."""
    subject: Scores
    """From 0 to 1, how far the title names the topic and the text then dwells on it."""
    in_opening: Scores
    """The share of the name's words that is in the opening lines."""
    named: Scores
    """From 0 to 1, how often the page has the whole name."""
    dwelt_on: Scores
    """The same, for the page's length."""
    phrase: Scores
    """As `named`, for a name of several words, which seldom comes by chance."""
    described: Scores
    """From 0 to 1, how much the page uses the words of the topic's description."""
    filed: Scores
    """1 where the site files the page under the topic's name, and less under an ancestor's."""


class TopicSpace:
    """Arrays over a scheme's topics, in the scheme's order."""

    def __init__(self, scheme: Scheme, embedder: Embedder, cache: Path | None = None) -> None:
        self.scheme = scheme
        self.ids = [topic.id for topic in scheme]
        self.index = {topic_id: position for position, topic_id in enumerate(self.ids)}
        self.lineages = [[self.index[step] for step in scheme.lineage(i)] for i in self.ids]
        self.depths = np.array([len(lineage) for lineage in self.lineages])
        self.has_children = np.array([bool(scheme.children(i)) for i in self.ids])
        self.is_described = np.array([bool(topic.description.strip()) for topic in scheme])
        # A cluster that holds topics is only ever reached by backing off from one of them.
        self.is_grouping = self.has_children & (self.depths == 1)
        self.parents = np.array([lineage[-2:][0] for lineage in self.lineages])
        self.vectors = _topic_vectors(scheme, embedder, cache)
        self.section_likeness = section_likeness(scheme, embedder, cache)
        self._families = unit(self.roll_up(self.vectors.T).T)[self.parents]
        self._words = TopicWords(scheme)
        self.is_phrase = self._words.is_phrase

    @cached_property
    def likeness(self) -> Scores:
        """Each topic's cosine with the nearest topic that is neither above nor beneath it."""
        pairs = np.array([(i, step) for i, steps in enumerate(self.lineages) for step in steps])
        rows, columns = np.vstack([pairs, pairs[:, ::-1]]).T
        nearest = []
        for start in range(0, len(self.ids), _TOPICS_AT_ONCE):
            cosines = self.vectors[start : start + _TOPICS_AT_ONCE] @ self.vectors.T
            is_here = (rows >= start) & (rows < start + _TOPICS_AT_ONCE)
            cosines[rows[is_here] - start, columns[is_here]] = 0
            nearest.append(cosines.max(axis=1))
        return np.concatenate(nearest).astype(np.float64)

    def roll_up(self, values: NDArray[np.floating], how: np.ufunc = np.add) -> Scores:
        """Joins each topic's value, on the last axis, with those of all beneath it."""
        rolled = np.array(values, dtype=np.float64).T
        for depth in range(self.depths.max(), 1, -1):
            level = self.depths == depth
            how.at(rolled, self.parents[level], rolled[level])
        return rolled.T

    def inherited(self, values: Scores) -> Scores:
        """For each page and topic, the sum of the values of the topic's ancestors."""
        sums = np.zeros_like(values)
        for depth in range(2, self.depths.max() + 1):
            level = self.depths == depth
            sums[:, level] = (sums + values)[:, self.parents[level]]
        return sums

    def matches(self, page_features: Sequence[PageFeatures]) -> Evidence:
        """Each field of `Match`, and what the tree says of each topic, for several pages."""
        fields = np.array([self._match(features) for features in page_features]).swapaxes(0, 1)
        found = dict(zip(Match._fields, fields, strict=True))
        return found | {"has_children": np.broadcast_to(1.0 * self.has_children, fields[0].shape)}

    def _match(self, features: PageFeatures) -> Match:
        vector, words = features.vector, self._words
        uses, early = words.uses(features.words)
        titled = words.named_in(features.title_words)
        named = uses / (uses + _MENTIONS_FOR_HALF)
        filed = words.among(features.filing.labels)
        for depth in range(2, self.depths.max() + 1):
            level = self.depths == depth
            filed[level] = np.maximum(
                filed[level], filed[self.parents[level]].clip(0, _FILED_ABOVE)
            )
        per_mention = (len(features.words) + _SHORTEST_PAGE) / _WORDS_PER_MENTION
        dwelt_on = uses / (uses + per_mention)
        repeated = words.own_mentions(features.stems, min(per_mention, _MENTIONS_FOR_HALF))
        announced = np.fmax(words.own_mentions(features.title_stems, 0), titled)
        return Match(
            whole=(self.vectors @ vector).astype(np.float64),
            passage=(features.passages @ self.vectors.T).max(axis=0).astype(np.float64),
            title=(self.vectors @ features.title).astype(np.float64),
            family=(self._families @ vector).astype(np.float64),
            mentions=words.mentions(features.stems, _MENTIONS_FOR_HALF),
            in_title=words.mentions(features.title_stems, 0),
            titled=titled,
            early=early,
            subject=announced**2 * np.fmax(dwelt_on, repeated),
            in_opening=words.mentions(features.stems[:OPENING_WORDS], 0),
            named=named,
            dwelt_on=dwelt_on,
            phrase=named * words.is_phrase,
            described=words.described(features.stems),
            filed=filed,
        )


def rows_of(evidence: Evidence, pages: NDArray[np.intp]) -> Evidence:
    return {name: signal[pages] for name, signal in evidence.items()}


def _topic_vectors(scheme: Scheme, embedder: Embedder, cache: Path | None) -> Vectors:
    names = [_AS_SENTENCE.format(topic.name) for topic in scheme]
    details = [f"{scheme.path(t.id)}. {t.description}".removesuffix(". ") for t in scheme]
    # Embedded apart, the name is not drowned by a long description.
    return cached_vectors(
        cache,
        (embedder.name, _NAME_WEIGHT, names, details),
        lambda: unit(_NAME_WEIGHT * embedder.embed(names) + embedder.embed(details)),
    )
