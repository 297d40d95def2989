import numpy as np
import pytest

from benchmarks.certification import WORLDS, World, simulate
from tagging_platform.core.settings.tagging import TaggingSettings
from tagging_platform.tagging.quality.certificates import certify_answers
from tagging_platform.tagging.quality.thresholds import NEVER, Certificate
from tagging_platform.tagging.tags.answers import AbstainReason, Answer
from tests.tagging.campus import TREE, suggest


def certify(*groups, **settings):
    """Each group is a count of audits, the confidence in `life` and in `housing`, and the truth."""
    pages = [group[1:] for group in groups for _ in range(group[0])]
    answers = [Answer((suggest("housing", cluster, leaf),)) for cluster, leaf, _ in pages]
    return certify_answers(TaggingSettings(**settings), TREE, answers, [[p[2]] for p in pages])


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


def test_a_setting_that_the_audits_refute_stops_accepting():
    cluster = certify((50, 0.99, 0.99, "housing"), (50, 0.99, 0.99, "drones"))[0]
    assert (cluster.is_certified, cluster.accepted, cluster.audits_needed) == (False, 0, None)
    assert cluster.threshold == NEVER


def test_a_few_sure_but_wrong_tags_raise_the_setting_and_do_not_end_all_tagging():
    """No threshold is seen to reach 94%, but only the doubtful tags are proved to miss it."""
    sure = (55, 0.97, 0.97, "housing"), (5, 0.97, 0.97, "drones")
    doubtful = (28, 0.85, 0.85, "housing"), (12, 0.85, 0.85, "drones")
    cluster = certify(*sure, *doubtful)[0]
    assert (cluster.is_certified, cluster.threshold, cluster.accepted) == (False, 0.855, 60)


@pytest.mark.parametrize(("right", "wrong"), [(17, 4), (910, 90)])
def test_tags_stop_where_no_threshold_helps_and_the_audits_prove_a_miss(right, wrong):
    groups = (right, 0.9, 0.9, "housing"), (wrong, 0.9, 0.9, "drones")
    assert certify(*groups)[0].threshold == NEVER


def test_a_doubtful_depth_gives_way_so_that_the_one_above_is_certified():
    sure = (55, 0.99, 0.97, "housing"), (5, 0.99, 0.97, "dining")
    doubtful = (28, 0.99, 0.85, "housing"), (12, 0.99, 0.85, "dining")
    cluster, leaf, _ = certify(*sure, *doubtful)
    assert (cluster.is_certified, cluster.accepted, leaf.threshold) == (True, 100, NEVER)


def test_the_setting_is_raised_past_tags_that_are_far_from_the_target_even_if_they_are_few():
    few = (8, 0.9, 0.9, "housing"), (2, 0.9, 0.9, "drones")
    rest = (20, 0.85, 0.85, "housing"), (20, 0.85, 0.85, "drones")
    assert certify((5, 0.99, 0.99, "housing"), *few, *rest)[0].threshold == 0.905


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
