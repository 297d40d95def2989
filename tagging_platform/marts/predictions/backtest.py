"""Scores the model and simpler rankers on the latest campaigns, each predicted from its past."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from tagging_platform.marts.predictions.catalogue import Floats, Integers
from tagging_platform.marts.predictions.exposure import ratio
from tagging_platform.marts.predictions.replay import Replay, Send

RANKERS = ("model", "activity", "topic_counts", "random")
MOST_HELD_OUT = 12
FEWEST_HELD_OUT = 2
FEWEST_CLICKERS = 50
PREDICTED_CAMPAIGNS = 24
_TOP_SHARE = 0.2
_Z_95, _Z_99 = 1.96, 2.58

_COUNTS = dict.fromkeys(("campaigns", "people", "clickers"), pl.Int64())
_GAINS = ("gain", "gain_low", "gain_high", "link_gain", "link_gain_low", "link_gain_high")
_FIGURES = dict.fromkeys((*_GAINS, "first_day", "last_day"), pl.Float64())
_SUMMARY = pl.Schema({"verdict": pl.String(), **_COUNTS, **_FIGURES})
_SCORES = ("auc", "top_20_share", "top_20_share_low", "top_20_share_high")
_RANKERS = pl.Schema({"ranker": pl.String(), **dict.fromkeys(_SCORES, pl.Float64())})
_PREDICTIONS = pl.Schema(
    {
        "campaign": pl.Int32(),
        "people": pl.Int64(),
        "expected_clickers": pl.Float64(),
        "clickers": pl.Int64(),
        "top_20_share": pl.Float64(),
    }
)


class Verdict(StrEnum):
    """Whether the model was shown to beat ranking people by their activity."""

    MODEL_WINS = "model_wins"
    WINS_BY_LINK = "wins_by_link"
    """An email with something for everyone hides a gain that each of its links shows."""
    NO_GAIN = "no_gain"
    TOO_LITTLE_HISTORY = "too_little_history"

    @property
    def uses_model(self) -> bool:
        return self in {Verdict.MODEL_WINS, Verdict.WINS_BY_LINK}


@dataclass(frozen=True)
class Backtest:
    """The verdict, with one row of `summary` and a row for each of the `rankers`."""

    verdict: Verdict
    summary: pl.DataFrame
    rankers: pl.DataFrame


def backtest(replay: Replay) -> Backtest:
    """Holds out the later half of the campaigns, or the latest `MOST_HELD_OUT`."""
    campaigns = replay.campaigns()
    sends = [replay.send(each) for each in campaigns[(len(campaigns) + 1) // 2 :][-MOST_HELD_OUT:]]
    clickers = [send.people[send.clicks > 0] for send in sends]
    summary: dict[str, object] = {
        "campaigns": len(sends),
        "people": len({person for send in sends for person in send.people.tolist()}),
        "clickers": (count := len({person for each in clickers for person in each.tolist()})),
    }
    rankers: list[dict[str, object]] = [{"ranker": ranker} for ranker in RANKERS]
    verdict = Verdict.TOO_LITTLE_HISTORY
    if len(sends) >= FEWEST_HELD_OUT and count >= FEWEST_CLICKERS:
        scores = [_scores(replay, send) for send in sends]
        rankers = [_figures(sends, [each[name] for each in scores], name) for name in RANKERS]
        whole = _share_of_clicks(sends, map(_campaign_gains, sends, scores))
        by_link = _share_of_clicks(sends, (_link_gains(replay, send) for send in sends))
        verdict = _verdict(whole, by_link)
        figures = (*whole.interval(), *by_link.interval(), sends[0].day, sends[-1].day)
        summary |= dict(zip(_FIGURES, figures, strict=True))
    used = "model" if verdict.uses_model else "activity"
    return Backtest(
        verdict,
        pl.DataFrame([summary | {"verdict": verdict.value}], _SUMMARY),
        pl.DataFrame(rankers, _RANKERS).with_columns(is_used=pl.col("ranker") == used),
    )


def campaign_predictions(replay: Replay) -> pl.DataFrame:
    """What the model would have said of each of the latest campaigns, beside what happened."""
    rows = []
    for campaign in replay.campaigns()[-PREDICTED_CAMPAIGNS:]:
        send = replay.send(campaign)
        chances, clicks = replay.model(send.as_of).chances(send.signals, send.links), send.clicks
        clickers = replay.history.reads.filter(campaign=campaign, is_site=False)["person"].unique()
        rows.append(
            (
                campaign,
                send.recipients,
                chances.mean() * send.recipients,
                clickers.is_in(pl.Series(replay.history.recipients(campaign)).implode()).sum(),
                _in_top(chances) @ clicks / clicks.sum() if clicks.any() else None,
            )
        )
    return pl.DataFrame(rows, _PREDICTIONS, orient="row")


class _Estimate(NamedTuple):
    value: float
    error: float
    """Its standard error."""

    def interval(self) -> tuple[float, float, float]:
        return self.value, self.value - _Z_95 * self.error, self.value + _Z_95 * self.error


def _verdict(whole: _Estimate, by_link: _Estimate) -> Verdict:
    """With nothing to find, the first test passes in 2.5% of homes and the second in 0.5%."""
    if whole.value > _Z_95 * whole.error:
        return Verdict.MODEL_WINS
    if by_link.value > _Z_99 * by_link.error:
        return Verdict.WINS_BY_LINK
    return Verdict.NO_GAIN


def _scores(replay: Replay, send: Send) -> dict[str, Floats]:
    return {
        "model": replay.model(send.as_of).chances(send.signals),
        "activity": replay.model(send.as_of, with_taste=False).chances(send.signals),
        "topic_counts": send.topic_counts,
        # Everyone tied gives what a random order gives on average.
        "random": np.zeros(len(send.people)),
    }


def _ranks(scores: Floats) -> tuple[Integers, Integers]:
    """How many people are below each one, and how many are below or level."""
    order = np.sort(scores)
    return np.searchsorted(order, scores), np.searchsorted(order, scores, side="right")


def _in_top(scores: Floats) -> Floats:
    """1 for the top fifth, and a fair fraction for those who tie at its edge."""
    below, up_to = _ranks(scores)
    return np.asarray(((up_to - (1 - _TOP_SHARE) * len(scores)) / (up_to - below)).clip(0, 1))


def _figures(sends: list[Send], scores: list[Floats], ranker: str) -> dict[str, object]:
    right, pairs, tops = 0.0, 0, []
    for send, each in zip(sends, scores, strict=True):
        has_clicked = send.clicks > 0
        hits = int(has_clicked.sum())
        right += np.mean(_ranks(each), axis=0)[has_clicked].sum() - hits**2 / 2
        pairs += hits * (len(each) - hits)
        tops.append(_in_top(each) * send.clicks)
    share, low, high = _share_of_clicks(sends, tops).interval()
    figures = (right / pairs if pairs else None, share, max(low, 0), min(high, 1))
    return {"ranker": ranker, **dict(zip(_SCORES, figures, strict=True))}


def _campaign_gains(send: Send, scores: dict[str, Floats]) -> Floats:
    return _gains(scores["model"], scores["activity"], send.clicks)


def _link_gains(replay: Replay, send: Send) -> Floats:
    """As if each link had gone to a top fifth of its own."""
    model, activity = (
        replay.model(send.as_of, with_taste=each).link_log_odds(send.signals)
        for each in (True, False)
    )
    clicks = np.isfinite(send.click_days).astype(int)
    return np.asarray(np.sum([*map(_gains, model.T, activity.T, clicks.T)], axis=0))


def _gains(model: Floats, activity: Floats, clicks: Integers) -> Floats:
    """The clicks that each person brings to the model's top fifth, or takes from it."""
    swap = _in_top(model) - _in_top(activity)
    # As many people enter the top fifth as leave it, so their common click rate cancels out.
    return np.asarray(swap * (clicks - ratio(abs(swap) @ clicks, abs(swap).sum())))


def _share_of_clicks(sends: list[Send], parts: Iterable[Floats]) -> _Estimate:
    """People repeat across campaigns, so each person is one observation."""
    people = np.concatenate([send.people for send in sends])
    theirs = np.bincount(people, np.concatenate([*parts]))
    clicks = np.bincount(people, np.concatenate([send.clicks for send in sends]))
    share = theirs.sum() / clicks.sum()
    return _Estimate(float(share), float(np.linalg.norm(theirs - share * clicks) / clicks.sum()))
