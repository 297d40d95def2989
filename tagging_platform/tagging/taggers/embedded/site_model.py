"""What a site's pages teach before anyone has reviewed one.

The zero-shot guesses on a sample of pages are taken together. They show what each topic looks like
on this site, and which names the site uses everywhere. `benchmarks.tagging_fit` fits the weights
in site_model.json.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Self

import numpy as np
from scipy import special

from tagging_platform.tagging.taggers.embedded import zero_shot
from tagging_platform.tagging.taggers.embedded.features import PageFeatures
from tagging_platform.tagging.taggers.embedded.kernels import Arrays, Similarities, TrainingCorpus
from tagging_platform.tagging.taggers.embedded.topic_space import Evidence, Scores, TopicSpace
from tagging_platform.tagging.taggers.embedded.zero_shot import Prediction, Weights

WEIGHTS = Weights(**json.loads(files(__package__).joinpath("site_model.json").read_text("utf-8")))
# Fewer pages teach too little, and more add little.
FEWEST_PAGES, MOST_PAGES = 100, 800
# A topic whose wording suits every page loses this part of that head start.
_USUAL_DISCOUNT = 0.5
_SHARPNESS = 2
_PRIOR_PAGES = 2
_NEIGHBOURS, _NEIGHBOUR_SHARPNESS = 10, 10
_PLENTY_RANGE = -2, 1
# A page must not vouch for itself, nor for a copy of itself.
_SAME_PAGE_FROM = 0.95


@dataclass(frozen=True)
class SiteModel:
    """A sample of pages, and the guesses at their topics. `guessed` holds all its parameters."""

    space: TopicSpace
    corpus: TrainingCorpus
    guessed: Arrays

    @classmethod
    def fit(
        cls,
        space: TopicSpace,
        sample: Sequence[PageFeatures],
        first_weights: Weights = zero_shot.WEIGHTS,
    ) -> Self:
        corpus, matches = TrainingCorpus.of(sample), space.matches(sample)
        guesses = _guess(space, zero_shot.weigh(matches, first_weights.ranking))
        shares, similarities = guesses.mean(axis=0), corpus.similarities(sample)
        guessed = {
            "guesses": guesses,
            "overused": (matches["mentions"].mean(axis=0) - space.roll_up(shares)).clip(min=0),
        }
        for signal in ("titled", "dwelt_on"):
            totals = (guesses * matches[signal]).sum(axis=0)
            guessed[f"usually_{signal}"] = totals / (guesses.sum(axis=0) + 1)
        votes, others = guesses - shares, _of_others(similarities)
        for view, cosines in others.items():
            spread = (votes * (getattr(similarities, view) @ votes)).sum(axis=0)
            guessed[view] = votes / np.sqrt(spread.clip(min=0) + _PRIOR_PAGES)
            guessed[f"usual_{view}"] = cosines.mean(axis=0) @ guessed[view]
        return cls(space, corpus, {name: each.astype(np.float32) for name, each in guessed.items()})

    def evidence(self, page_features: Sequence[PageFeatures]) -> Evidence:
        """How well each page matches each topic's wording, and the pages guessed to be on it."""
        similarities, guessed = self.corpus.similarities(page_features), self.guessed
        matches = self.space.matches(page_features)
        signals = {
            f"site_{view}": cosines @ guessed[view] - guessed[f"usual_{view}"]
            for view, cosines in _of_others(similarities).items()
        }
        per_topic = len(guessed["guesses"]) / (~self.space.is_grouping).sum()
        signals |= {
            "neighbours": _neighbours(similarities) @ guessed["guesses"],
            "site_share": guessed["guesses"].mean(axis=0),
            "overused": guessed["overused"],
            # Pages on "Haskell" say so, and pages on "Politics" need not.
            "unnamed": (matches["named"] == 0) * guessed["usually_dwelt_on"],
            "usually_titled": guessed["usually_titled"],
            # With few pages to a topic, even a right one has few neighbours on it.
            "plenty": np.log(per_topic / _NEIGHBOURS).clip(*_PLENTY_RANGE),
        }
        shape = len(page_features), len(self.space.ids)
        return matches | {
            name: np.broadcast_to(signal.astype(np.float64), shape)
            for name, signal in signals.items()
        }

    def predict(self, features: PageFeatures) -> Prediction:
        return zero_shot.predict(self.space, self.evidence([features]), WEIGHTS)[0]

    def arrays(self) -> Arrays:
        return {**self.corpus.arrays(), **self.guessed}

    @classmethod
    def from_arrays(cls, arrays: Arrays, space: TopicSpace) -> Self:
        return cls(space, TrainingCorpus.from_arrays(arrays), arrays)


def _guess(space: TopicSpace, wording: Scores) -> Scores:
    """The chance that each topic is each page's first. What is left over is "none of these"."""
    usual = wording.mean(axis=0)
    scores = wording - _USUAL_DISCOUNT * (usual - usual[~space.is_grouping].mean())
    none = np.full(len(scores), zero_shot.NO_TOPIC_SCORE)
    options = np.column_stack([np.where(space.is_grouping, -np.inf, scores), none])
    return np.asarray(special.softmax(_SHARPNESS * options, axis=1)[:, :-1])


def _of_others(similarities: Similarities) -> dict[str, Scores]:
    """The cosines in meaning and in words, with a page no nearer to itself than to the rest."""
    is_other = similarities.meaning < _SAME_PAGE_FROM
    others = is_other.sum(axis=1, keepdims=True).clip(min=1)
    views = {"meaning": similarities.meaning, "words": similarities.words}
    return {
        view: np.where(is_other, cosines, (cosines * is_other).sum(axis=1, keepdims=True) / others)
        for view, cosines in views.items()
    }


def _neighbours(similarities: Similarities) -> Scores:
    """For each page, the weights of its nearest pages in the sample, which add up to 1."""
    weights = np.exp(_NEIGHBOUR_SHARPNESS * similarities.kernels()["blend"])
    weights *= similarities.meaning < _SAME_PAGE_FROM
    weights *= weights >= np.sort(weights, axis=1)[:, -_NEIGHBOURS:][:, :1]
    return np.asarray(weights / weights.sum(axis=1, keepdims=True).clip(min=1))
