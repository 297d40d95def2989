"""The chance that a person clicks a link, and that they click any link of a campaign.

Both are logistic regressions. They start from default weights, which count for a few clicks, so
a short history moves them a little and a long one decides them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tagging_platform.marts.predictions.catalogue import Floats
from tagging_platform.marts.predictions.signals import TASTE_SIGNALS, Signals

# Raise it with any change that gives other predictions from the same history.
VERSION = "3"


class _Default(NamedTuple):
    weight: float
    doubt: float
    """The standard deviation of the weight, before any history is seen."""


_LINK_DEFAULTS = {
    "intercept": _Default(0, 1),
    "click_rate": _Default(1, 0.02),
    "activity": _Default(1, 0.3),
    "recent_activity": _Default(0.5, 0.3),
    "site_activity": _Default(0.1, 0.2),
    "is_new": _Default(0, 0.5),
    "appeal": _Default(0.7, 0.3),
    "site_appeal": _Default(0.2, 0.1),
    "cluster_lift": _Default(0.5, 0.5),
    "topic_lift": _Default(0.3, 0.5),
    "discovered_lift": _Default(0.2, 0.5),
    "likeness": _Default(2, 3),
    "group_lift": _Default(0.7, 0.4),
    "group_lift_by_content": _Default(0.7, 0.5),
}
# One person's clicks come together, so fewer people click than independent links would imply.
_CAMPAIGN_DEFAULTS = {
    "intercept": _Default(0, 0.2),
    "any_link": _Default(1, 0.1),
    "other_links": _Default(-0.3, 0.2),
}
_CONTENT_SIGNALS = ("cluster_lift", "topic_lift", "group_lift_by_content")
_MISSES_PER_CAMPAIGN = 3000
_HAZARDS = (1e-6, 14)
_MOST_STEPS = 100
# The error that is left after so small a step is about its square.
_SETTLED_LOG_ODDS = 1e-3
_NAMED_WEIGHT = np.dtype([("name", "U40"), ("weight", float)])


class Outcome(NamedTuple):
    """One sent campaign: what was known before it, and what came of it."""

    signals: Signals
    clicked: NDArray[np.bool_]
    """By person and page."""


@dataclass(frozen=True)
class ClickModel:
    """Weights by the name of their signal."""

    link_weights: Mapping[str, float]
    campaign_weights: Mapping[str, float]

    @classmethod
    def fit(cls, outcomes: Sequence[Outcome], *, with_taste: bool = True) -> Self:
        """Without taste, it is the simpler model, which ranks people by their activity alone."""
        defaults = {k: v for k, v in _LINK_DEFAULTS.items() if with_taste or k not in TASTE_SIGNALS}
        link_weights = _regression(defaults, [_link_rows(each, defaults) for each in outcomes])
        rows = []
        for signals, clicked in outcomes:
            inputs = _campaign_inputs(signals, link_weights)
            columns = np.array([inputs[name] for name in _CAMPAIGN_DEFAULTS])
            rows.append(_Rows(columns, np.asarray(clicked.any(axis=1)), np.ones(len(clicked))))
        return cls(link_weights, _regression(_CAMPAIGN_DEFAULTS, rows))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(*(dict(arrays[stage].tolist()) for stage in ("link", "campaign")))

    def to_arrays(self) -> dict[str, np.ndarray]:
        stages = {"link": self.link_weights, "campaign": self.campaign_weights}
        return {stage: np.array([*each.items()], _NAMED_WEIGHT) for stage, each in stages.items()}

    def link_log_odds(self, signals: Signals) -> Floats:
        """By person and page."""
        return _weighted(_with_intercept(signals), self.link_weights)

    def chances(self, signals: Signals, links: int | None = None) -> Floats:
        """Each person's chance of clicking any of the pages, or of the `links` that they sample."""
        inputs = _campaign_inputs(signals, self.link_weights, links)
        return np.asarray(expit(_weighted(inputs, self.campaign_weights)))


class _Rows(NamedTuple):
    inputs: Floats
    """By signal and row."""
    clicked: NDArray[np.bool_]
    counts: Floats
    """How many cases each row stands for."""


def _with_intercept(signals: Signals) -> Signals:
    return signals | {"intercept": np.ones((1, 1), np.float32)}


def _weighted(inputs: Signals, weights: Mapping[str, float]) -> Floats:
    # The small terms first, so that few of the sums are as large as people by pages.
    names = sorted(weights, key=lambda name: inputs[name].size)
    return np.asarray(sum(weights[name] * inputs[name] for name in names))


def _campaign_inputs(
    signals: Signals, link_weights: Mapping[str, float], links: int | None = None
) -> Signals:
    log_odds = _weighted(_with_intercept(signals), link_weights)
    # A history of mixed newsletters cannot teach what a single theme adds. So it is given the
    # weight that topics have earned.
    trust = np.clip(sum(link_weights.get(name, 0) for name in _CONTENT_SIGNALS), 0, 1)
    log_odds = log_odds + float(trust) * signals["theme_lift"]
    hazards = np.log1p(np.exp(log_odds.clip(-30, 30)))
    sampled = hazards.sum(axis=1, dtype=np.float64)
    total = (sampled * (links or hazards.shape[1]) / hazards.shape[1]).clip(*_HAZARDS)
    return {
        "intercept": np.ones_like(total),
        # The log odds of any click, were the links independent.
        "any_link": np.log(np.expm1(total)),
        "other_links": (total - (hazards**2).sum(axis=1) / sampled).clip(min=0),
    }


def _link_rows(outcome: Outcome, names: Mapping[str, _Default]) -> _Rows:
    """Every click, and a sample of the far more numerous misses, weighted to stand for them all."""
    clicked, inputs = outcome.clicked, _with_intercept(outcome.signals)
    share = min(_MISSES_PER_CAMPAIGN / clicked.size, 1)
    kept = np.nonzero(clicked | (np.random.default_rng(0).random(clicked.shape) < share))
    columns = [np.broadcast_to(inputs[name], clicked.shape)[kept] for name in names]
    return _Rows(np.array(columns), clicked[kept], np.where(clicked[kept], 1, 1 / share))


def _regression(defaults: Mapping[str, _Default], parts: Sequence[_Rows]) -> dict[str, float]:
    """By Newton's method. scikit-learn's takes twice as long, and a second to import."""
    if not parts:
        return {name: float(default.weight) for name, default in defaults.items()}
    rows = [*parts, _imagined(defaults)]
    inputs = np.hstack([each.inputs for each in rows])
    clicked = np.concatenate([each.clicked for each in rows])
    counts = np.concatenate([each.counts for each in rows])
    weights = np.array([default.weight for default in defaults.values()], float)
    log_odds = weights @ inputs
    for _ in range(_MOST_STEPS):
        chances = expit(log_odds)
        scaled = inputs * np.sqrt(counts * chances * (1 - chances))
        step = np.linalg.solve(scaled @ scaled.T, inputs @ (counts * (clicked - chances)))
        moves = step @ inputs
        reach = abs(moves).max()
        # A long step may overshoot. One that is cut to this share always lowers the loss.
        share = 1 if reach < 1 else np.log1p(reach) / reach
        weights += share * step
        log_odds += share * moves
        if reach < _SETTLED_LOG_ODDS:
            break
    return dict(zip(defaults, weights.tolist(), strict=True))


def _imagined(defaults: Mapping[str, _Default]) -> _Rows:
    """Rows that hold each weight near its default."""
    weights, doubts = np.array(list(defaults.values())).T
    # Small steps keep the log loss close to the square that a normal prior would give.
    step = 0.1
    chances = expit(weights * step / doubts)
    count = 1 / (step**2 * chances * (1 - chances))
    return _Rows(
        np.tile(np.diag(step / doubts), 2),
        np.repeat([True, False], len(weights)),
        np.concatenate([count * chances, count * (1 - chances)]),
    )
