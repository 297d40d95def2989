"""The ranker orders a page's topics, and the calibrator gives each a probability.

Both share their weights among all topics, so a topic with few reviews borrows from the rest, and
both start from what reviews taught them on other sites, to which they keep while reviews are few.
`benchmarks.tagging_ranker` fits those weights, which are in ranker.json.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from tagging_platform.tagging.taggers.embedded import zero_shot
from tagging_platform.tagging.taggers.embedded.kernels import Arrays
from tagging_platform.tagging.taggers.embedded.site_model import WEIGHTS
from tagging_platform.tagging.taggers.embedded.topic_space import (
    Evidence,
    Scores,
    TopicSpace,
    rows_of,
)
from tagging_platform.tagging.taggers.embedded.zero_shot import Candidates, Prediction


class Prior(NamedTuple):
    """The weights of the ranker's signals and of the calibrator's features, before any review."""

    ranking: Mapping[str, float]
    confidence: Mapping[str, float]


PRIOR = Prior(**json.loads(files(__package__).joinpath("ranker.json").read_text("utf-8")))
SIGNALS = (
    *WEIGHTS.ranking,
    *("is_grouping", "filing", "meaning", "words", "opening", "blend", "blend_root", "parent"),
    *("cluster", "prototype", "words_prototype", "pages", "is_unseen"),
    *("usual_wording", "own_wording", "chance", "chance_root"),
)
_BEST_BENEATH = (
    "wording",
    "mentions",
    "in_title",
    "blend",
    "prototype",
    "words_prototype",
    "pages",
    "filing",
    "named",
    "meaning",
    "words",
    "in_opening",
    "titled",
    "early",
    "chance",
    "chance_root",
)
_SHORTLIST = 40
_RANKING_PENALTY = 100.0
_CONFIDENCE_PENALTY = 50.0
_TOPIC_PENALTY = 2.0
# A page is off topic if it is farther from every prototype than all but this share of reviews.
_OFF_TOPIC_SHARE = 0.02


@dataclass(frozen=True)
class CalibratedRanker:
    """The fitted ranker and calibrator. `arrays` holds all their parameters."""

    space: TopicSpace
    arrays: Arrays

    @classmethod
    def fit(
        cls, space: TopicSpace, evidence: Evidence, labels: Scores, is_review: NDArray[np.bool_]
    ) -> Self:
        """Only reviews move the weights.

        A model is sure of the plainest pages, so its answers would make every page seem plain.
        """
        ranking = np.array([PRIOR.ranking[name] for name in SIGNALS])
        weights, shifts = np.array([*PRIOR.confidence.values()]), np.zeros(len(space.ids))
        if is_review.any():
            seen, truth = rows_of(evidence, np.flatnonzero(is_review)), labels[is_review]
            ranking = fit_ranking(seen, truth, ranking, _RANKING_PENALTY)
            found, features = candidates(space, seen, prefer(seen, ranking))
            is_right = space.roll_up(truth, np.maximum)[found.pages, found.topics]
            weights, shifts = _fit_confidence(found, _table(features), is_right, weights, shifts)
        nearest = evidence["prototype"].max(axis=1)[labels.any(axis=1)]
        floor = np.quantile(nearest, [_OFF_TOPIC_SHARE])
        return cls(
            space, {"ranking": ranking, "weights": weights, "shifts": shifts, "floor": floor}
        )

    def predict(self, evidence: Evidence) -> list[Prediction]:
        arrays = self.arrays
        preferences = prefer(evidence, arrays["ranking"])
        found, features = candidates(self.space, evidence, preferences)
        log_odds = _table(features) @ arrays["weights"] + arrays["shifts"][found.topics]
        # A topic that no review has used yet is still known by its wording.
        is_off_topic = (evidence["prototype"].max(axis=1) < arrays["floor"]) & (
            evidence["whole"].max(axis=1) < 2 * zero_shot.OFF_TOPIC_BELOW
        )
        return found.predictions(self.space, preferences, log_odds, is_off_topic)


def _shortlist(evidence: Evidence) -> tuple[NDArray[np.intp], Scores]:
    """Each page's likeliest topics, and their signals as pages by topics by signals."""
    promise = evidence["wording"] + 15 * evidence["blend"] + 10 * evidence["prototype"]
    topics = np.argsort(-promise, axis=1, kind="stable")[:, :_SHORTLIST]
    signals = [np.take_along_axis(evidence[name], topics, axis=1) for name in SIGNALS]
    return topics, np.stack(signals, axis=-1)


def prefer(evidence: Evidence, ranking: Scores) -> Scores:
    topics, signals = _shortlist(evidence)
    preferences = np.full(evidence["blend"].shape, -np.inf)
    np.put_along_axis(preferences, topics, signals @ ranking, axis=1)
    return preferences


def fit_ranking(evidence: Evidence, labels: Scores, prior: Scores, penalty: float) -> Scores:
    """Fits softmax weights that maximise the chance of ranking any true topic first."""
    topics, signals = _shortlist(evidence)
    is_label = np.take_along_axis(labels, topics, axis=1) > 0
    signals, is_label = signals[is_label.any(axis=1)], is_label[is_label.any(axis=1)]
    rows = signals.reshape(-1, signals.shape[-1])

    def loss(weights: Scores) -> tuple[float, Scores]:
        chances = special.softmax((rows @ weights).reshape(is_label.shape), axis=1) + 1e-300
        hit = (chances * is_label).sum(axis=1, keepdims=True)
        return -np.log(hit).sum(), (chances - chances * is_label / hit).ravel() @ rows

    return _minimise(loss, prior, _spread(rows) * np.sqrt(penalty)) if len(rows) else prior


def candidates(
    space: TopicSpace, evidence: Evidence, preferences: Scores
) -> tuple[Candidates, dict[str, Scores]]:
    """The candidates, and each feature's value for each of them."""
    found = zero_shot.candidates(space, evidence, preferences)
    where = pages, topics = found.pages, found.topics
    is_primary, is_cluster = found.is_primary, space.depths[topics] == 1
    share, branch = found.clues["share"], evidence["branch"][where]
    odds, dwelt_on = found.log_odds(WEIGHTS), found.clues["dwelt_on"]
    margins = {"share": share, "branch": branch}
    further = {"odds": odds, "share": share, "dwelt_on": dwelt_on, "score": found.clues["score"]}
    return found, {
        **found.clues,
        "odds": odds,
        **{f"primary_{name}": signal * is_primary for name, signal in margins.items()},
        **{f"cluster_{name}": signal * is_cluster for name, signal in margins.items()},
        **{f"further_{name}": signal * ~is_primary for name, signal in further.items()},
        **{f"best_{n}": space.roll_up(evidence[n], np.maximum)[where] for n in _BEST_BENEATH},
        "branch": branch,
        "branch_squared": branch**2,
        "branch_root": np.sqrt(branch.clip(min=0)),
        "branch_dwelt_on": branch * dwelt_on,
        "log_share": special.log_expit(share),
        "is_primary": 1.0 * is_primary,
        "is_cluster": 1.0 * is_cluster,
        "has_children": 1.0 * space.has_children[topics],
        "wording_gap": evidence["wording"][where] - evidence["own_wording"][where],
        "top_share": special.softmax(preferences, axis=1).max(axis=1)[pages],
        "all_votes": evidence["blend"].clip(min=0).sum(axis=1)[pages],
    }


def _table(features: Mapping[str, Scores]) -> Scores:
    """A column for each feature, of which the first is the constant."""
    return np.column_stack([features[name] for name in PRIOR.confidence])


def _fit_confidence(
    found: Candidates, features: Scores, is_right: Scores, usual: Scores, shifts: Scores
) -> tuple[Scores, Scores]:
    """A logistic model, with a small shift for each topic that is often right or often wrong."""
    centre = features.mean(axis=0)
    centre[0] = 0
    centred, count, topics = features - centre, len(centre), len(shifts)

    def loss(weights: Scores) -> tuple[float, Scores]:
        log_odds = centred @ weights[:count] + weights[count:][found.topics]
        errors = special.expit(log_odds) - is_right
        gradient = np.r_[errors @ centred, np.bincount(found.topics, errors, topics)]
        return float((np.logaddexp(0, log_odds) - is_right * log_odds).sum()), gradient

    prior = np.r_[usual, shifts]
    prior[0] += centre @ usual
    stiffness = np.r_[_spread(centred) * _CONFIDENCE_PENALTY**0.5, [_TOPIC_PENALTY**0.5] * topics]
    fitted = _minimise(loss, prior, stiffness)
    return fitted[:count], fitted[count:] - centre @ fitted[:count]


def _spread(rows: Scores) -> Scores:
    spread = rows.std(axis=0)
    return np.where(spread > 1e-3, spread, 1)


def _minimise(
    loss: Callable[[Scores], tuple[float, Scores]], prior: Scores, stiffness: Scores
) -> Scores:
    """Minimises the loss with an L2 penalty on the distance from the prior."""

    def penalised(stretch: Scores) -> tuple[float, Scores]:
        value, gradient = loss(prior + stretch / stiffness)
        return value + float(stretch @ stretch) / 2, gradient / stiffness + stretch

    start = np.zeros_like(prior, dtype=float)
    found = optimize.minimize(penalised, start, jac=True, method="L-BFGS-B", tol=1e-6)
    return np.asarray(prior + found.x / stiffness)
