import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from tagging_platform.marts.predictions import norms, replay
from tagging_platform.marts.predictions.backtest import Verdict, backtest, campaign_predictions
from tagging_platform.marts.predictions.forecaster import Forecaster
from tagging_platform.marts.predictions.history import History
from tagging_platform.marts.predictions.memo import Memo
from tagging_platform.marts.predictions.replay import Replay
from tests.marts.predictions.audience import Audience

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def replayed():
    return Replay(Audience().history)


def predicted(history, campaign):
    """All that any ranker makes of a campaign."""
    again = Replay(history)
    send = again.send(campaign)
    models = [again.model(send.as_of, with_taste=each) for each in (True, False)]
    return np.array([send.people, send.topic_counts, *(m.chances(send.signals) for m in models)])


@pytest.mark.parametrize("has_deliveries", [True, False])
def test_nothing_from_the_future_leaks_in(monkeypatch, has_deliveries):
    # Who is sampled must not depend on the future either.
    monkeypatch.setattr(norms, "_MOST_PEOPLE", 250)
    monkeypatch.setattr(norms, "MOST_READERS", 100)
    monkeypatch.setattr(replay, "MOST_PEOPLE", 200)
    audience, other = Audience(sends=9), Audience(seed=1, sends=12, pull=2)
    campaign, is_past = 6, pl.col("day") < 6 * 14
    offers, deliveries, reads = audience.frames

    def with_reads(offers, deliveries, *parts):
        sent = deliveries if has_deliveries else deliveries.clear()
        rows = pl.concat(parts).unique(["person", "campaign", "page"], keep="first")
        return predicted(History.of(audience.catalogue, 500, offers, sent, rows), campaign)

    # The first click dates a campaign that has no deliveries.
    first = reads.filter(campaign=campaign).head(1).with_columns(day=6 * 14.0)
    later = pl.col("campaign") > campaign
    visits = other.frames[2].with_columns(campaign=pl.lit(99, pl.Int32), is_site=True)
    as_it_was = with_reads(offers, deliveries, first, reads)
    with_another_future = with_reads(
        pl.concat([offers.filter(~later), other.frames[0].filter(later)]),
        other.frames[1],
        *(first, reads.filter(is_past), other.frames[2].filter(later), visits.filter(~is_past)),
    )
    with_another_past = with_reads(offers, deliveries, first, reads, visits.filter(is_past).tail(9))

    assert np.array_equal(with_another_future, as_it_was)
    assert not np.array_equal(with_another_past, as_it_was)


def test_campaigns_of_one_date_are_predicted_from_before_the_first_of_them():
    audience = Audience(sends=9)
    offers, *events = audience.frames
    # The seventh send moves to the afternoon of the sixth.
    moved = pl.col("day") - (pl.col("campaign") == 6) * 13.5
    deliveries, reads = (each.with_columns(moved) for each in events)
    history = History.of(audience.catalogue, 500, offers, deliveries, reads)
    unread = History.of(
        audience.catalogue, 500, offers, deliveries, reads.filter(pl.col("campaign") != 5)
    )

    send = Replay(history).send(6)

    assert (send.as_of, send.day) == (70, 70.5)
    assert history.reads.filter(pl.col("day").is_between(70, 70.5), campaign=5).height
    assert np.array_equal(predicted(history, 6), predicted(unread, 6))


def test_a_replay_of_an_earlier_day_is_the_same_for_reusing_sends(replayed, tmp_path):
    backtest(whole := Replay(replayed.history, Memo(tmp_path)))

    reused, fresh = whole.before(130), Replay(replayed.history.before(130))

    assert reused.model() == fresh.model() != whole.model()
    assert backtest(reused).summary.equals(backtest(fresh).summary)


def test_real_tastes_are_found_and_the_figures_are_those_of_a_plain_count(replayed):
    result = backtest(replayed)

    rankers = {row["ranker"]: row for row in result.rankers.to_dicts()}
    sends = [replayed.send(campaign) for campaign in range(8, 14)]
    in_top, aucs, pairs = 0, [], []
    for send in sends:
        chances, has_clicked = replayed.model(send.as_of).chances(send.signals), send.clicks > 0
        in_top += send.clicks[np.argsort(-chances)[:100]].sum()
        aucs.append(roc_auc_score(has_clicked, chances))
        pairs.append(has_clicked.sum() * (~has_clicked).sum())
    clicks = replayed.history.reads.filter(pl.col("campaign") >= 8).height
    model, activity, random = (rankers[name] for name in ("model", "activity", "random"))
    assert result.verdict == Verdict.MODEL_WINS
    assert [name for name, row in rankers.items() if row["is_used"]] == ["model"]
    assert model["top_20_share"] == pytest.approx(in_top / clicks, abs=0.003)
    assert model["auc"] == pytest.approx(np.average(aucs, weights=pairs))
    assert (random["top_20_share"], random["auc"]) == pytest.approx((0.2, 0.5))
    gain = model["top_20_share"] - activity["top_20_share"]
    assert result.summary["gain"].item() == pytest.approx(gain)


def test_each_campaign_is_predicted_near_its_result(replayed):
    latest = campaign_predictions(replayed).tail(6)

    assert latest["expected_clickers"].sum() == pytest.approx(latest["clickers"].sum(), rel=0.1)


def test_an_email_with_something_for_everyone_does_not_hide_the_gain():
    forecaster = Forecaster.of(Replay(Audience(is_mixed=True).history))

    assert forecaster.backtest.verdict == Verdict.WINS_BY_LINK
    assert forecaster.for_audiences is forecaster.model


@pytest.mark.parametrize("seed", range(3))
def test_with_no_tastes_no_gain_is_claimed_and_activity_is_used(seed):
    forecaster = Forecaster.of(Replay(Audience(seed, pull=1, sends=10).history))

    assert forecaster.backtest.verdict == Verdict.NO_GAIN
    assert forecaster.backtest.rankers.filter("is_used")["ranker"].item() == "activity"
    assert forecaster.for_audiences is forecaster.for_next_pages is forecaster.by_activity


@pytest.mark.parametrize("size", [{"sends": 4}, {"people": 30}, {"people": 1, "sends": 1}])
def test_too_little_history_gives_no_figures(size):
    forecaster = Forecaster.of(Replay(Audience(**size).history))

    assert forecaster.backtest.verdict == Verdict.TOO_LITTLE_HISTORY
    assert forecaster.backtest.rankers["top_20_share"].is_null().all()
    assert forecaster.for_audiences is forecaster.by_activity
