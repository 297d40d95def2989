from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from tagging_platform.marts.predictions.audiences import curve, rank_people
from tagging_platform.marts.predictions.catalogue import Catalogue
from tagging_platform.marts.predictions.click_model import (
    ClickModel,
    _Default,
    _imagined,
    _regression,
    _Rows,
)
from tagging_platform.marts.predictions.forecaster import Forecaster
from tagging_platform.marts.predictions.history import History
from tagging_platform.marts.predictions.next_pages import Shortlist, next_pages
from tagging_platform.marts.predictions.norms import Norms
from tagging_platform.marts.predictions.ordering import sorting_order
from tagging_platform.marts.predictions.predicted_interest import likeliest_topics
from tagging_platform.marts.predictions.profiles import Profiles
from tagging_platform.marts.predictions.replay import Replay
from tests.marts.predictions.audience import THEMES, TOPICS, Audience

pytestmark = pytest.mark.slow


def profiles_of(history):
    return Profiles.of(history, Norms.of(history))


@pytest.fixture(scope="module")
def audience():
    return Audience(sends=18)


@pytest.fixture(scope="module")
def profiles(audience):
    return profiles_of(audience.history)


@pytest.fixture(scope="module")
def forecaster(audience):
    return Forecaster.of(Replay(audience.history))


def test_readers_like_them_make_up_for_wrong_tags(audience, profiles):
    alone = replace(profiles.norms.groups, topic_lifts=1 + 0 * profiles.norms.groups.topic_lifts)
    plain = Profiles.of(audience.history, replace(profiles.norms, groups=alone))

    found, without = ((p.lifts.argmax(1) == audience.favourite).mean() for p in (profiles, plain))

    assert found > max(0.75, without + 0.03)


def test_a_change_of_mind_is_followed():
    audience = Audience(sends=26, is_mixed=True, changes_at=15)

    is_found = profiles_of(audience.history).lifts.argmax(axis=1) == audience.favourite

    assert is_found[:100].mean() > 0.5


def test_a_drafts_top_readers_are_its_fans_and_their_chances_are_calibrated(
    audience, profiles, forecaster
):
    fans, chances, truths = [], [], []
    for theme in range(THEMES):
        is_fan, draft = audience.favourite == theme, audience.draft(theme)
        chances.append(forecaster.chances(profiles, draft)[0])
        truths.append(1 - (1 - audience.chances(draft)).prod(axis=1))
        fans.append(is_fan[np.argsort(-chances[-1])[: is_fan.sum() // 2]].mean())

    assert np.mean(fans) > 0.8
    for fifth in np.split(np.argsort(np.ravel(chances)), 5):
        assert np.ravel(chances)[fifth].mean() == pytest.approx(
            np.ravel(truths)[fifth].mean(), abs=0.1
        )


@pytest.mark.parametrize("true_weight", [0.5, -8], ids=["near the default", "far from it"])
def test_the_regression_agrees_with_scikit_learns(true_weight):
    rng = np.random.default_rng(0)
    defaults = {"intercept": _Default(0, 1), "signal": _Default(1, 3)}
    inputs = np.array([np.ones(3000), rng.normal(0, 3, 3000)])
    clicked = rng.random(3000) < expit(true_weight * inputs[1] - 2)
    rows = _Rows(inputs, clicked, rng.uniform(1, 20, 3000))
    every, outcomes, counts = map(np.hstack, zip(rows, _imagined(defaults), strict=True))
    reference = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cg", tol=1e-10)

    weights = _regression(defaults, [rows])

    expected = reference.fit(every.T, outcomes, sample_weight=counts).coef_[0]
    assert [*weights.values()] == pytest.approx(expected, abs=1e-5)


def test_links_beyond_those_that_are_scored_still_add_to_the_chance(profiles, forecaster):
    sixty, all_of_them = (forecaster.chances(profiles, np.arange(0, 240, n))[0] for n in (4, 1))

    assert all_of_them.mean() > sixty.mean()


def test_neither_batches_nor_the_order_of_rows_change_a_prediction(audience, profiles, forecaster):
    shuffled = (frame.sample(fraction=1, shuffle=True, seed=1) for frame in audience.frames)
    history = History.of(audience.catalogue, audience.people, *shuffled)
    norms, draft = Norms.of(history), audience.draft(0)

    batches = [forecaster.chances(Profiles.of(h, norms), draft) for _, h in history.in_batches(170)]

    assert np.hstack(batches) == pytest.approx(np.array(forecaster.chances(profiles, draft)), 1e-5)


def test_the_groups_do_not_depend_on_how_a_home_numbers_its_people(audience, profiles):
    history = audience.history
    shuffled = history.among(np.random.default_rng(0).permutation(history.people))

    lifts = Norms.of(shuffled).groups.page_lifts

    assert lifts == pytest.approx(profiles.norms.groups.page_lifts, rel=0.01)


def test_being_sent_only_one_topic_is_no_interest_in_it():
    audience = Audience(pull=1)
    offers, deliveries, reads = audience.frames
    on_a = offers.filter(pl.col("page") % THEMES == 0)["campaign"].implode()
    is_sent = (pl.col("person") >= 250) | pl.col("campaign").is_in(on_a)
    history = History.of(
        audience.catalogue, 500, offers, deliveries.filter(is_sent), reads.filter(is_sent)
    )

    assert profiles_of(history).lifts[:250, 0].mean() == pytest.approx(1, abs=0.1)


def test_the_confirmed_share_is_that_of_the_reads_under_accepted_tags():
    audience = Audience(people=1, sends=1)
    offers, deliveries, reads = audience.frames
    chances = audience.catalogue.chances[:, [0]].toarray().ravel()
    on_a = np.flatnonzero(chances)
    pages = [on_a[on_a % 5 == 0][0], *on_a[on_a % 5 > 0][:3]]
    reads = pl.DataFrame({"page": pages, "person": 0, "campaign": 9, "day": 1, "is_site": True})

    history = History.of(audience.catalogue, 1, offers, deliveries, reads)

    topics = likeliest_topics(profiles_of(history))
    assert topics.select("topic_id", "confirmed_share").rows() == [("a", pytest.approx(0.25))]


def odd_history(oddity):
    audience = Audience(people=150, sends=6)
    catalogue, (offers, deliveries, reads) = audience.catalogue, audience.frames
    match oddity:
        case "no topics or text":
            no_tags = TOPICS.clear().with_columns(page=0, chance=1.0, is_confirmed=True)
            catalogue = Catalogue.of(TOPICS.clear(), no_tags, catalogue.vectors[:, :0])
        case "only a site":
            deliveries, reads = deliveries.clear(), reads.with_columns(is_site=True)
        case "no clicks":
            reads = reads.clear()
        case "half the deliveries lost":
            deliveries = deliveries.filter(pl.col("person") % 2 == 0)
        case "everyone clicks everything":
            reads = deliveries.join(offers.drop("day"), "campaign").with_columns(is_site=False)
        case "years between sends":
            deliveries, reads = (f.with_columns(pl.col("day") * 100) for f in (deliveries, reads))
    return History.of(catalogue, audience.people, offers, deliveries, reads)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "oddity",
    [
        *("no topics or text", "only a site", "no clicks", "half the deliveries lost"),
        *("everyone clicks everything", "years between sends"),
    ],
)
def test_an_odd_history_still_gives_chances(oddity):
    history = odd_history(oddity)
    profiles, forecaster = profiles_of(history), Forecaster.of(Replay(history))
    shortlist = Shortlist.of(history, profiles.norms, np.arange(len(history.catalogue)))

    chances = np.array(forecaster.chances(profiles, np.array([200, 206])))
    picks = next_pages(profiles, shortlist, forecaster.for_next_pages)

    assert ((chances > 0) & (chances < 1)).all()
    assert picks["probability"].is_between(0, 1).all()
    assert likeliest_topics(profiles)["lift"].is_between(0, 20).all()
    assert np.isfinite(forecaster.backtest.summary["gain"].drop_nulls().to_numpy()).all()


@pytest.mark.parametrize("kept", [0, 3, 6], ids=["no deliveries", "some", "all"])
def test_each_campaigns_recipients_are_counted_as_they_are_listed(kept):
    audience = Audience(people=150, sends=6)
    offers, deliveries, reads = audience.frames
    deliveries = deliveries.filter(pl.col("campaign") >= 6 - kept, pl.col("person") % 3 > 0)
    history = History.of(audience.catalogue, audience.people, offers, deliveries, reads)

    listed = [len(history.recipients(campaign)) for campaign in history.campaigns["campaign"]]

    assert history.recipient_counts().to_list() == listed


def test_the_curve_adds_up_the_likeliest_first():
    ranked = rank_people(np.arange(4), np.array([0.1, 0.4, 0.1, 0.2]), np.array([0, 0, 1, 0]))

    assert ranked["person"].to_list() == [1, 3, 2, 0]
    assert curve(ranked).to_numpy() == pytest.approx(
        np.array([[1, 0.4, 0.2], [2, 0.6, 0.4], [3, 0.7, 0.6], [4, 0.8, 0.8]])
    )


def test_next_pages_are_unread_fresh_varied_and_to_their_taste(audience, profiles, forecaster):
    history = audience.history
    shortlist = Shortlist.of(history, profiles.norms, np.arange(len(history.catalogue)))

    picks = next_pages(profiles, shortlist, forecaster.model).cast({"page": pl.Int32})

    assert picks.join(history.reads.cast({"person": pl.Int64}), ["person", "page"]).is_empty()
    stale = history.offers.filter(pl.col("campaign") < 2)["page"]
    assert not set(stale) & set(picks["page"])
    firsts = picks.filter(choice=1)
    assert (firsts["page"].to_numpy() % THEMES == audience.favourite).mean() > 0.7
    to_their_taste = firsts.filter(firsts["page"].to_numpy() % THEMES == audience.favourite)
    assert (to_their_taste["basis"] == "popularity").mean() < 0.05
    named = picks.filter(basis="topic")
    assert profiles.lifts[named["person"], named["topic"]].min() >= 1.25
    topics = pl.col("topic").n_unique()
    unvaried = next_pages(
        profiles,
        replace(shortlist, penalties=np.where(np.isinf(shortlist.penalties), np.inf, 0)),
        forecaster.model,
    )
    varied, plain = (p.group_by("person").agg(topics)["topic"].mean() for p in (picks, unvaried))
    assert varied > plain + 0.5


def test_someone_who_has_read_nothing_gets_what_is_popular(audience):
    history = replace(audience.history, people=501)
    profiles = profiles_of(history)
    shortlist = Shortlist.of(history, profiles.norms, np.arange(len(history.catalogue)))

    picks = next_pages(profiles, shortlist, ClickModel.fit([])).filter(person=500)

    assert set(picks["basis"]) == {"popularity"}
    assert profiles.norms.appeal[picks["page"][0]] > np.quantile(profiles.norms.appeal, 0.95)


def test_rows_are_put_in_order_however_close_their_times():
    rng = np.random.default_rng(0)
    rows = pl.DataFrame(
        {
            "person": rng.choice([0, 1, 999_999], 500),
            "day": rng.choice([-3, 20_000, 20_000 + 1e-8, 20_000 + 4e-12, 20_001], 500),
            "page": rng.integers(50, size=500),
        }
    )

    order = sorting_order(*(column.to_numpy() for column in rows))

    assert order.tolist() == rows.with_row_index().sort(*rows.columns, "index")["index"].to_list()
