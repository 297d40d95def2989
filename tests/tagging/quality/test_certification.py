import numpy as np
import pytest

from benchmarks.certification import WORLDS, World, simulate
from tagging_platform.core.settings.tagging import TaggingSettings
from tagging_platform.tagging.quality.certificates import certify_answers
from tagging_platform.tagging.quality.thresholds import NEVER, Certificate
from tagging_platform.tagging.tags.answers import AbstainReason, Answer
from tests.tagging.campus import TREE, suggest


def certify(*groups, hands_on=False, **settings):
    """Each group is a count of audits, the confidence in `life` and in `housing`, and the truth."""
    pages = [group[1:] for group in groups for _ in range(group[0])]
    answers = [Answer((suggest("housing", cluster, leaf),)) for cluster, leaf, _ in pages]
    labels = [[page[2]] for page in pages]
    return certify_answers(TaggingSettings(**settings), TREE, answers, labels, hands_on=hands_on)


@pytest.mark.parametrize(
    ("target", "wrong", "enough"), [(0.9, 0, 29), (0.95, 0, 59), (0.95, 1, 93), (0.9, 5, 103)]
)
def test_the_test_is_the_exact_binomial_one(target, wrong, enough):
    for audits in (enough - 1, enough):
        groups = (audits - wrong, 0.9, 0.9, "housing"), (wrong, 0.9, 0.9, "drones")
        assert certify(*groups, target_precision=target)[0].is_certified is (audits == enough)


def test_too_few_audits_leave_the_setting_and_say_how_many_more():
    assert certify()[0].verdict == "uncertified: needs about 49 more audits"
    first = certify((20, 0.9, 0.9, "housing"))[0]
    assert (first.threshold, first.audits_needed) == (None, 29)


def test_each_depth_gets_the_threshold_that_it_has_earned():
    cluster, leaf, _ = certify((100, 0.99, 0.99, "housing"), (100, 0.9, 0.9, "dining"))
    assert (cluster.is_certified, cluster.threshold, cluster.accepted) == (True, 0.5, 200)
    assert (leaf.is_certified, leaf.threshold, leaf.accepted) == (True, 0.905, 100)


def test_a_certificate_that_would_cost_many_tags_waits_for_more_audits():
    def audits(times):
        """The surest 60 are all right, the next 60 nearly, and the last 20 are poor."""
        counts = {(0.99, "housing"): 60, (0.9, "housing"): 55, (0.9, "drones"): 5}
        counts |= {(0.82, "housing"): 14, (0.82, "drones"): 6}
        return [(n * times, sure, sure, truth) for (sure, truth), n in counts.items()]

    few = certify(*audits(1))[0]
    assert (few.is_certified, few.threshold, few.accepted) == (False, 0.825, 120)
    assert 120 < few.audits_needed < 4 * 140
    many = certify(*audits(5))[0]
    assert (many.is_certified, many.threshold, many.accepted) == (True, 0.825, 600)
    before_a_paid_model = certify(*audits(1), hands_on=True)[0]
    assert (before_a_paid_model.is_certified, before_a_paid_model.accepted) == (True, 60)


def test_no_threshold_is_raised_for_a_certificate_that_cannot_be_given():
    groups = (50, 0.99, 0.99, "housing"), (6, 0.99, 0.85, "housing"), (2, 0.99, 0.85, "dining")
    cluster, leaf, _ = certify(*groups, (4, 0.99, 0.4, "drones"))
    assert (cluster.is_certified, leaf.is_certified) == (False, False)
    assert (leaf.threshold, leaf.accepted, leaf.wrong) == (None, 58, 2)


def test_a_setting_that_the_audits_refute_stops_accepting():
    cluster = certify((50, 0.99, 0.99, "housing"), (50, 0.99, 0.99, "drones"))[0]
    assert (cluster.is_certified, cluster.accepted, cluster.audits_needed) == (False, 0, None)
    assert cluster.threshold == NEVER


def test_a_depth_is_not_certified_beneath_one_that_is_not():
    cluster, leaf, _ = certify((50, 0.99, 0.99, "housing"), (9, 0.99, 0.4, "drones"))
    assert (leaf.accepted, leaf.wrong) == (50, 0)
    assert (cluster.is_certified, leaf.is_certified) == (False, False)


def test_a_page_is_one_trial_and_a_vetoed_page_none():
    two = (suggest("housing", 1, 1), suggest("dining", 1, 1))
    answers = [Answer(two)] * 30 + [Answer(two, AbstainReason.LANGUAGE)] * 30
    found = certify_answers(TaggingSettings(), TREE, answers, [["housing", "dining"]] * 60)[0]
    assert (found.audits, found.accepted, found.is_certified) == (60, 30, False)


@pytest.mark.slow
def test_an_overconfident_model_is_certified_and_seldom_wrongly():
    random = np.random.default_rng(1)
    # Fewer trials cannot tell 4% from 8%.
    shares = simulate(World(WORLDS["overconfident"], random), 1000, 500, random)
    assert shares["certified"][0] > 0.8
    assert shares["missed"].max() <= 0.05 < shares["observed precision missed"]


@pytest.mark.parametrize(
    ("audits", "pages", "said"),
    [
        (0, 27, "too few pages, 27 of the 49 that a certificate takes"),
        (30, 94, "may need all 64 pages that are left, and new ones too"),
        (94, 94, "every page is audited, so it waits for new ones"),
        (30, 102, "needs about 72 more audits"),
    ],
)
def test_no_more_audits_are_asked_for_than_there_are_pages(audits, pages, said):
    found = Certificate(
        1, None, is_certified=False, target_precision=0.94,
        audits=audits, accepted=0, wrong=0, audits_needed=72,
    )  # fmt: skip

    assert found.verdict_among(pages) == f"uncertified: {said}"
