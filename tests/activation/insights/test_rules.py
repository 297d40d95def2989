import re
from datetime import date

import numpy as np
import pytest

from tagging_platform.activation.insights.cached_insights import NOTHING_STANDS_OUT, recommend
from tagging_platform.activation.insights.embedded_recommender import EmbeddedRecommender
from tagging_platform.activation.insights.fact_writer import FactWriter
from tagging_platform.activation.insights.insight_requests import InsightRequest
from tagging_platform.activation.insights.payload import InsightSubject, Payload, Relation, quoted
from tagging_platform.activation.insights.payload_builder import build_payload
from tagging_platform.activation.insights.recommendation_drafts import render
from tagging_platform.activation.insights.rules import RULES
from tagging_platform.activation.insights.significance import (
    Baseline,
    Rate,
    compare,
    compare_counts,
)
from tagging_platform.marts.segments.segment_store import checked_rule
from tagging_platform.marts.segments.syntax import parse_rule
from tests.activation.insights.world import url

APRIL = {"first_day": date(2026, 4, 1), "last_day": date(2026, 5, 1)}
NUMBER = re.compile(r"\d[\d,.]*\d%?|\d%?")


@pytest.fixture
def writer():
    return FactWriter(Payload(InsightSubject(kind="topic", name="Music"), None, None), 5)


def titles(writer):
    return [each.title for each in EmbeddedRecommender().recommend(writer.payload).recommendations]


@pytest.mark.parametrize(
    ("question", "title"),
    [
        (InsightRequest("robotics"), "Lead with “Top 10 robot arms”"),
        (InsightRequest("research"), "Lead with “Robotics”"),
        (InsightRequest("sport"), "Rethink how “Sport” is emailed"),
        (
            InsightRequest("careers", goal="Application"),
            "Try “Careers” in emails that aim for “Application”",
        ),
        (InsightRequest("careers"), "Pair “Careers” with the goal “Application”"),
        (InsightRequest("music"), "Test “Music” together with “Astronomy”"),
        (InsightRequest("theatre", **APRIL), "Follow up on “Theatre”"),
        (InsightRequest(url=url("swarm")), "Give visitors somewhere to go"),
        (InsightRequest(url=url("arm")), "Treat it as a landing page"),
    ],
)
def test_a_planted_habit_is_found_and_each_number_has_its_evidence(home, question, title):
    insight, payload = recommend(home, question), build_payload(home, question)

    drafts = (draft for rule in RULES for draft in rule(payload))
    drafted = {render(draft, payload, quoted, str).title: draft.point.aim for draft in drafts}
    assert drafted[title] in [each.point.split()[0] for each in insight.recommendations]
    assert "by rules" in insight.label
    for each in insight.recommendations:
        told = NUMBER.findall(re.sub("“.*?”", "", each.finding))
        assert told
        assert set(told) <= set(NUMBER.findall(" ".join(fact.text for fact in each.evidence)))
        if re.search("convert|conversion|to a goal", each.finding):
            assert "association, not cause" in " ".join(each.caveats)


def test_an_ordinary_topic_gets_no_advice(home):
    insight = recommend(home, InsightRequest("theatre"))

    assert (insight.recommendations, insight.note) == ([], NOTHING_STANDS_OUT)


def test_every_step_is_a_rule_that_can_be_saved_and_no_ready_made_segment_is_offered(home):
    topics = ("research", "robotics", "astronomy", "music", "sport", "careers")
    given = [each for t in topics for each in recommend(home, InsightRequest(t)).recommendations]
    rules = {each.step.target for each in given if each.step}

    assert "engaged(careers, 90 days) and not goal(Application)" in rules
    for rule in rules:
        checked_rule(home, parse_rule(rule))
    assert not any("Offer" in each.title for each in given)


def clicked(writer, entity, hits, peers_hits):
    writer.add(entity, "links_sent", 10_000)
    peers = Baseline("the others", Rate(peers_hits, 10_000))
    writer.add_comparison(entity, "click_rate", Rate(hits, 10_000), peers)


def in_demand(writer, entity):
    entity.is_gap = True
    for measure, value in {"pages": 9, "read_for_sent": 2}.items():
        writer.add(entity, measure, value)


def test_findings_that_make_one_point_are_merged_and_the_best_part_is_named(writer):
    clicked(writer, writer.subject, 900, 300)
    in_demand(writer, writer.subject)

    [only] = EmbeddedRecommender().recommend(writer.payload).recommendations

    assert (only.title, str(only.at_stake)) == ("Lead with “Music”", "About 600 clicks at stake")
    assert all(words in only.finding for words in ("9.0% were clicked", "read 2.0 times as much"))
    clicked(writer, writer.add_topic("taxonomy", "jazz", "Jazz", Relation.SUBTOPIC), 1200, 800)
    [only] = EmbeddedRecommender().recommend(writer.payload).recommendations
    assert (only.title, "Links to “Jazz”" in only.finding) == ("Lead with “Music”", True)


def test_a_subtopic_in_demand_is_to_be_sent_more(writer):
    in_demand(writer, jazz := writer.add_topic("taxonomy", "jazz", "Jazz", Relation.SUBTOPIC))
    writer.add(jazz, "reach", 400)

    assert titles(writer) == ["Send more on “Jazz”"]


def test_a_gap_whose_links_are_now_clicked_less_than_others_is_not_to_be_sent_more(writer):
    clicked(writer, writer.subject, 270, 310)
    in_demand(writer, writer.subject)

    assert titles(writer) == []


def test_a_topic_that_no_segment_may_name_is_not_to_be_targeted(writer):
    writer.subject.may_segment = False
    clicked(writer, writer.subject, 100, 900)

    [only] = EmbeddedRecommender().recommend(writer.payload).recommendations

    assert (only.action, only.step) == ("Test a new headline or angle for it.", None)


def test_what_is_seldom_clicked_is_not_also_to_be_sent_more_nor_is_its_best_part(writer):
    clicked(writer, writer.subject, 100, 900)
    in_demand(writer, writer.subject)
    clicked(writer, writer.add_topic("taxonomy", "jazz", "Jazz", Relation.SUBTOPIC), 300, 50)

    assert titles(writer) == ["Rethink how “Music” is emailed"]


@pytest.mark.parametrize(("clicks_per_conversion", "first"), [(5, "Lead"), (50, "Try")])
def test_clicks_and_conversions_are_ranked_at_the_homes_own_rate(
    writer, clicks_per_conversion, first
):
    writer.payload.clicks_per_conversion = clicks_per_conversion
    writer.add_target("Gift")
    clicked(writer, writer.subject, 900, 300)
    writer.add(writer.subject, "reach", 500)
    peers = Baseline("the others", Rate(200, 10_000))
    writer.add_comparison(writer.subject, "conversion_rate", Rate(50, 500), peers)

    assert [title.split()[0] for title in titles(writer)].index(first) == 0


def test_a_review_is_advised_where_much_of_the_reading_waits_for_one(writer):
    writer.add(writer.subject, "engagements", 1000)
    writer.add(writer.subject, "pages_in_review", 4)
    writer.add(writer.subject, "engagements_in_review", 100)
    assert titles(writer) == []

    writer.add(writer.subject, "engagements_in_review", 400)
    assert titles(writer) == ["Review the pages that may be on “Music”"]


@pytest.mark.parametrize(("trials", "chance"), [(20, 0.3), (120, 0.05), (5000, 0.01)])
def test_noise_among_equal_pages_is_seldom_a_difference(trials, chance):
    families = np.random.default_rng(0).binomial(trials, chance, (500, 10))

    alarms = sum(
        any(
            compare(Rate(hits, trials), Rate(sum(family) - hits, 9 * trials), 10) != "within chance"
            for hits in family
        )
        for family in families.tolist()
    )

    assert alarms <= 10


def test_a_difference_must_be_sure_and_large_and_from_many_people():
    assert compare(Rate(200, 1000), Rate(1000, 10_000)) == "above"
    assert compare(Rate(4, 20), Rate(1000, 10_000)) == "within chance"
    assert compare(Rate(110_000, 10**6), Rate(100_000, 10**6)) == "within chance"
    assert compare(Rate(200, 1000, repeats=50), Rate(1000, 10_000)) == "within chance"
    assert (compare_counts(9, 3), compare_counts(30, 90)) == ("within chance", "below")


def test_a_runaway_peer_does_not_make_an_ordinary_topic_a_failure(writer):
    peers = Baseline("the others", Rate(1500, 10_000), median=0.06)

    writer.add(writer.subject, "links_sent", 1000)
    writer.add_comparison(writer.subject, "click_rate", Rate(60, 1000), peers)

    assert titles(writer) == []


def test_an_opener_and_a_keen_segment_are_told(writer):
    goal = writer.add_entity("goal", "Gift", Relation.GOAL)
    writer.add(goal, "first_touch", 90, compare_counts(90, 30))
    writer.add(goal, "last_touch", 30)
    segment = writer.add_entity("segment", "Alumni", Relation.AUDIENCE)
    writer.add_comparison(segment, "share_of_segment", Rate(60, 100), Baseline("", Rate(90, 900)))
    writer.add(segment, "people", 60)

    assert titles(writer) == ["Offer “Music” to the segment “Alumni”", "Open with “Music”"]


def test_no_rate_is_told_of_a_group_smaller_than_a_cell():
    writer = FactWriter(
        Payload(InsightSubject(kind="topic", name="Music"), None, None), min_cell_size=100
    )

    writer.add_comparison(
        writer.subject, "conversion_rate", Rate(0, 60), Baseline("", Rate(500, 999))
    )

    assert writer.payload.facts == {}
