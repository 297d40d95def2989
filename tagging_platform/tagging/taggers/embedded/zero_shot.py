"""Scores topics from their wording alone, before anyone has reviewed a page.

`benchmarks.tagging_fit` fits the weights in zero_shot.json on unlike public collections.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tagging_platform.tagging.taggers.embedded.topic_space import Evidence, Scores, TopicSpace

# A page with a lower cosine than this to every topic is off topic.
OFF_TOPIC_BELOW = 0.22
CANDIDATES = 5
# Topics compete with "none of these", so that the best of a bad lot gets little confidence.
NO_TOPIC_SCORE = 1.5
_MEANING_SHARPNESS = 10
_TINY, _MOST_LEAD = 1e-12, 9
_LOOK_ALIKE_FROM = 0.7
_UNLIKE_BELOW, _LEAST_PAIRED_LEAD = 0.4, -1
# A topic that has a description lies nearer than this to its pages. A bare name may not.
_NEAR = 0.38
_OWN_SUBJECT, _LEAST_RIVALRY = 0.5, 0.15
# Favourable log odds are scaled by this, less any doubts. A name alone seldom says where a
# subtopic ends and its siblings begin, so with no description most such pages back off.
_KEPT, _KEPT_BY_BARE_SUBTOPIC = 1.05, 0.8
# The part that is lost to each doubt.
_UNTITLED, _UNTITLED_IF_EXPECTED, _CONTESTED, _OVERUSED = 0.15, 0.3, 0.35, 0.7
_OFTEN_TITLED = 0.2
# Most taxonomies have a few sections. Where there are more, pages are not filed by subject.
_USUAL_SECTIONS = 0.1


class Weights(NamedTuple):
    """The weight of each signal in the order of topics, and of each clue in a topic's log odds."""

    ranking: Mapping[str, float]
    primary: Mapping[str, float]
    """For the page's first topic and those above it."""
    further: Mapping[str, float]


WEIGHTS = Weights(**json.loads(files(__package__).joinpath("zero_shot.json").read_text("utf-8")))


class Prediction(NamedTuple):
    """A model's scores for one page."""

    preference: Scores
    """Orders the topics as the page's most specific one; minus infinity where it cannot be."""
    confidence: Scores
    """The chance that each topic, or one beneath it, is right."""
    is_off_topic: bool


@dataclass(frozen=True)
class Candidates:
    """The best topics of each page and their ancestors, one a row. Each is decided on its own."""

    pages: NDArray[np.intp]
    topics: NDArray[np.intp]
    is_primary: NDArray[np.bool_]
    kept: Scores
    """What its log odds are multiplied by, if they are in its favour."""
    clues: dict[str, Scores]

    def log_odds(self, weights: Weights) -> Scores:
        primary, further = weigh(self.clues, weights.primary), weigh(self.clues, weights.further)
        # Of two subjects that a title names, which comes first is chance, so each is judged as it.
        as_first = (self.clues["subject"] >= _OWN_SUBJECT) & (self.clues["look_alike"] == 0)
        is_either = np.where(self.is_primary, self.clues["paired"] > 0, as_first)
        odds = np.select(
            [is_either, self.is_primary], [np.fmax(primary, further), primary], further
        )
        return np.where(odds > 0, self.kept * odds, odds)

    def predictions(
        self, space: TopicSpace, preferences: Scores, log_odds: Scores, is_off: NDArray[np.bool_]
    ) -> list[Prediction]:
        confidences = np.zeros_like(preferences)
        confidences[self.pages, self.topics] = special.expit(log_odds)
        confidences = space.roll_up(confidences, np.maximum)
        return list(map(Prediction, preferences, confidences, is_off.tolist()))


def predict(space: TopicSpace, evidence: Evidence, weights: Weights = WEIGHTS) -> list[Prediction]:
    preferences = prefer(space, evidence, weights)
    found = candidates(space, evidence, preferences)
    is_off_topic = evidence["whole"].max(axis=1) < OFF_TOPIC_BELOW
    return found.predictions(space, preferences, found.log_odds(weights), is_off_topic)


def prefer(space: TopicSpace, evidence: Evidence, weights: Weights) -> Scores:
    return np.where(space.is_grouping, -np.inf, weigh(evidence, weights.ranking))


def weigh(signals: Mapping[str, Scores], weights: Mapping[str, float]) -> Scores:
    return np.asarray(sum(weight * signals[name] for name, weight in weights.items()))


def candidates(space: TopicSpace, evidence: Evidence, preferences: Scores) -> Candidates:
    """What can be said of a topic with no labels: margins, agreement, and the tree's own faults."""

    def with_ancestors(chosen: NDArray[np.intp]) -> NDArray[np.bool_]:
        marks = np.zeros_like(preferences)
        np.put_along_axis(marks, chosen, 1, axis=1)
        return space.roll_up(marks) > 0

    best = np.argsort(-preferences, axis=1, kind="stable")[:, :CANDIDATES]
    where = pages, topics = np.nonzero(with_ancestors(best))

    def beneath(signal: Scores) -> Scores:
        return space.roll_up(signal, np.maximum)[where]

    # A topic that the title names and the text dwells on is a further subject, and no rival.
    subject = evidence["subject"]
    is_rival = np.where(subject >= _OWN_SUBJECT, _LEAST_RIVALRY, 1 - subject)

    def lead(scores: Scores, none: float, is_rival: Scores | float) -> Scores:
        """The log odds of each candidate's branch against its rivals and "none of these"."""
        top = scores.max(axis=1, keepdims=True).clip(min=none)
        odds = np.exp(scores - top)
        rivals = odds * is_rival
        others = (rivals.sum(axis=1) + np.exp(none - top[:, 0]))[pages] - space.roll_up(rivals)[
            where
        ]
        own, others = space.roll_up(odds)[where].clip(min=_TINY), others.clip(min=_TINY)
        return np.asarray(np.log(own / others).clip(-_MOST_LEAD, _MOST_LEAD))

    # Broad topics lie far from every page and close together, so margins are taken as shares.
    cosines = np.where(space.is_grouping, -np.inf, evidence["whole"])
    meaning = (
        _MEANING_SHARPNESS * cosines / cosines.max(axis=1, keepdims=True).clip(min=OFF_TOPIC_BELOW)
    )
    is_bare = ~space.is_described[topics]
    nearness = np.where(space.is_described, evidence["whole"], _NEAR * ~space.has_children)
    own_lead = lead(preferences, NO_TOPIC_SCORE, is_rival)
    # Wording says little of sections, but the site's own filing does.
    is_unfiled = evidence["filed"][where] < 1
    sections = max(space.section_likeness.mean() - _USUAL_SECTIONS, 0)
    beneath_each = space.roll_up(np.ones(len(space.ids))) - 1
    is_leaf_phrase = space.is_phrase & ~space.is_described & ~space.has_children
    clues = {
        "constant": np.ones(len(pages)),
        "share": lead(preferences, NO_TOPIC_SCORE, 1),
        "lead": own_lead,
        "meaning_lead": lead(meaning, 0, is_rival),
        "score": beneath(preferences).clip(min=preferences.max(axis=1)[pages] - _MOST_LEAD),
        "stands_out": beneath(evidence["whole"]) - evidence["whole"].mean(axis=1)[pages],
        **{name: beneath(evidence[name]) for name in ("dwelt_on", "described")},
        "far": (_NEAR - beneath(nearness)).clip(min=0),
        "subject": beneath(subject),
        "filed": evidence["filed"][where],
        "look_alike": (space.likeness[topics] - _LOOK_ALIKE_FROM).clip(min=0) * is_bare,
        "paired": beneath(_paired(space, subject, best[:, 0])) * (own_lead > _LEAST_PAIRED_LEAD),
        "is_broad": 1.0 * (beneath_each[topics] > 1) * is_bare,
        # One word of a longer name, such as the site's own, can draw in pages on anything.
        "name_unused": 1.0 * (is_leaf_phrase[topics] & (evidence["named"][where] == 0)),
        "section": space.section_likeness[topics] * is_unfiled,
        "lead_among_sections": own_lead.clip(min=0) * sections * is_unfiled,
    }
    if "neighbours" in evidence:
        clues["neighbours"] = space.roll_up(evidence["neighbours"])[where]
        # A name that is on far more pages than are about it, such as the site's own, says little.
        clues["overused"] = evidence["overused"][where]
        clues["plenty"] = evidence["plenty"][where]
    is_primary = with_ancestors(best[:, :1])[where]
    kept = np.where(is_bare & (space.depths[topics] > 1), _KEPT_BY_BARE_SUBTOPIC, _KEPT)
    kept *= (1 - clues["section"]) * _trust(space, evidence)[where]
    return Candidates(pages, topics, is_primary, kept, clues)


def _trust(space: TopicSpace, evidence: Evidence) -> Scores:
    """From 0 to 1, how far a clear lead can be believed.

    Publishers seldom disagree where the title names the topic and no other. A lead that rests on
    anything else is less often right, however large it is.
    """
    # With a description to go by, part of the name will do.
    is_subject = space.is_described & (evidence["subject"] >= _OWN_SUBJECT)
    titled = space.roll_up(np.fmax(evidence["titled"], is_subject), np.maximum)
    early = space.roll_up(evidence["early"], np.maximum)
    in_line = space.roll_up(evidence["titled"]) + space.inherited(evidence["titled"])
    is_contested = (evidence["titled"].sum(axis=1, keepdims=True) > in_line) & ~space.is_described
    # The titles of pages on "Haskell" often say so, and those on "Politics" do not.
    expected = np.minimum(evidence.get("usually_titled", 0) / _OFTEN_TITLED, 1)
    untitled = (1 - titled) * (1 - early / 2) * (_UNTITLED + _UNTITLED_IF_EXPECTED * expected)
    overused = _OVERUSED * evidence.get("overused", 0)
    trust = (1 - untitled) * (1 - _CONTESTED * is_contested) * (1 - overused)
    return np.where(evidence["filed"] < 1, trust, 1)


def _paired(space: TopicSpace, subject: Scores, first: NDArray[np.intp]) -> Scores:
    """1 for the first topic and an unlike one, where both are subjects of the page.

    Two like topics in a title are more often one subject, said twice.
    """
    is_subject, pages = space.is_described & (subject >= _OWN_SUBJECT), np.arange(len(first))
    is_unlike = space.vectors[first] @ space.vectors.T < _UNLIKE_BELOW
    paired = is_subject & is_unlike & is_subject[pages, first, None]
    paired[pages, first] = paired.any(axis=1)
    return np.asarray(paired, dtype=np.float64)
