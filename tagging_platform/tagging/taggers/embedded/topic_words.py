"""Finds the words of topics' names and descriptions in a page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tagging_platform.tagging.taggers.embedded.features import content_words, stems
from tagging_platform.taxonomy.scheme import Scheme

_ALTERNATIVES = re.compile(r",|&|/| and | or ")
_LONGEST_NAME = 4  # words
_EARLY_WORDS = 20
_DESCRIPTION_USES_FOR_HALF = 2
# Keeps one word of a very short description from counting as the whole of it.
_DESCRIPTION_PRIOR = 10


class TopicWords:
    """Each method gives one number for each topic, in the scheme's order."""

    def __init__(self, scheme: Scheme) -> None:
        names = [stems(content_words(topic.name)) for topic in scheme]
        details = [set(stems(content_words(topic.description))) for topic in scheme]
        spread = Counter(term for n, d in zip(names, details, strict=True) for term in {*n, *d})
        self._terms = {term: column for column, term in enumerate(sorted(spread))}
        rarity = {term: np.log((1 + len(names)) / (1 + n)) for term, n in spread.items()}
        self._names = self._shares([{t: 1 + rarity[t] for t in name} for name in names], 0)
        above = [
            set(stems(content_words(scheme.path(t.parent_id)))) if t.parent_id else set()
            for t in scheme
        ]
        own = [set(name) - said or name for name, said in zip(names, above, strict=True)]
        self._own_names = self._shares([{t: 1 + rarity[t] for t in name} for name in own], 0)
        self._details = self._shares(
            [{t: rarity[t] for t in d.difference(n)} for n, d in zip(names, details, strict=True)],
            _DESCRIPTION_PRIOR,
        )
        # "Poetry and opera" is named by either word. Spaces are dropped, so "e-mail" is "email".
        self._topics_named: defaultdict[str, list[int]] = defaultdict(list)
        shortest = []
        for position, topic in enumerate(scheme):
            parts = [content_words(part) for part in (topic.name, *_ALTERNATIVES.split(topic.name))]
            shortest.append(min(map(len, parts)))
            for key in filter(None, map("".join, parts)):
                self._topics_named[key].append(position)
        self.is_phrase = np.array(shortest) > 1

    def mentions(self, text: Sequence[str], for_half: int) -> NDArray[np.float64]:
        """From 0 to 1, how much these stems use those of the name. Rare ones count for more."""
        return self._covered(self._names, text, for_half)

    def own_mentions(self, text: Sequence[str], for_half: float) -> NDArray[np.float64]:
        """As `mentions`, but under "Degrees", "undergraduate" names "Undergraduate degrees"."""
        return self._covered(self._own_names, text, for_half)

    def described(self, text: Sequence[str]) -> NDArray[np.float64]:
        return self._covered(self._details, text, _DESCRIPTION_USES_FOR_HALF)

    def uses(self, words: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """How many times the whole name stands among these words, and from 0 to 1 how early."""
        starts = self._starts(words)
        counts = {key: len(each) for key, each in starts.items()}
        earliness = {key: _EARLY_WORDS / (_EARLY_WORDS + each[0]) for key, each in starts.items()}
        return self._by_name(counts), self._by_name(earliness)

    def named_in(self, words: Sequence[str]) -> NDArray[np.float64]:
        """1 where the whole name stands among these words."""
        return self._by_name(dict.fromkeys(self._starts(words), 1))

    def among(self, labels: Iterable[str]) -> NDArray[np.float64]:
        """1 where one of the labels is the name."""
        parts = (part for label in labels for part in (label, *_ALTERNATIVES.split(label)))
        keys = ("".join(content_words(part.replace("_", " "))) for part in parts)
        return self._by_name(dict.fromkeys(keys, 1))

    def _starts(self, words: Sequence[str]) -> Mapping[str, list[int]]:
        """Where each name stands. "React Native" is no use of "React", where both are topics."""
        longest: dict[int, tuple[int, str]] = {}
        for length in range(1, _LONGEST_NAME + 1):
            runs = map("".join, zip(*(words[i:] for i in range(length)), strict=False))
            longest |= {i: (i + length, k) for i, k in enumerate(runs) if k in self._topics_named}
        starts, reached = defaultdict[str, list[int]](list), 0
        for start, (end, key) in sorted(longest.items()):
            if end > reached:
                starts[key].append(start)
                reached = end
        return starts

    def _by_name(self, counts: Mapping[str, float]) -> NDArray[np.float64]:
        found = np.zeros(len(self.is_phrase))
        for key in counts.keys() & self._topics_named.keys():
            np.maximum.at(found, self._topics_named[key], counts[key])
        return found

    def _covered(
        self, shares: sparse.csr_array, text: Sequence[str], for_half: float
    ) -> NDArray[np.float64]:
        columns = np.array([self._terms[term] for term in text if term in self._terms], np.intp)
        counts = np.bincount(columns, minlength=len(self._terms))
        return np.asarray(shares @ (counts / np.maximum(counts + for_half, 1)))

    def _shares(self, weights: Sequence[Mapping[str, float]], prior: float) -> sparse.csr_array:
        shares = sparse.dok_array((len(weights), len(self._terms)))
        for row, terms in enumerate(weights):
            total = sum(terms.values()) + prior
            for term, weight in terms.items():
                shares[row, self._terms[term]] = weight / total
        return shares.tocsr()
