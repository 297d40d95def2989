import json
from dataclasses import asdict
from datetime import date

import pytest

from tagging_platform.activation.insights.insight_requests import InsightRequest
from tagging_platform.activation.insights.measures import Period
from tagging_platform.activation.insights.payload import Relation
from tagging_platform.activation.insights.payload_builder import build_payload
from tagging_platform.activation.insights.retrieval import top_pages
from tagging_platform.core.errors import InputError
from tagging_platform.marts.connection import open_marts
from tests.activation.insights import world
from tests.activation.insights.world import url

APRIL = {"first_day": date(2026, 4, 1), "last_day": date(2026, 4, 30)}


def test_a_merged_id_leads_to_its_heir_with_both_topics_pages_best_first(home):
    payload = build_payload(home, InsightRequest("drones"))

    assert (payload.subject.topic_id, payload.subject.merged) == ("robotics", ("Drones",))
    read = [each.url for each in world.events()]
    expected = sorted(map(url, ("arm", "walker", "swarm")), key=read.count, reverse=True)
    assert [page.url for page in payload.related(Relation.TOP_PAGE)] == expected


@pytest.mark.parametrize(("fewest", "pages"), [(2, [url("gambit")]), (3, [])])
@pytest.mark.usefixtures("planted")
def test_a_page_that_few_were_sent_or_opened_is_not_retrieved(open_home, fewest, pages):
    home = open_home(privacy__min_cell_size=fewest)
    with open_marts(home) as marts:
        assert top_pages(home, marts, "taxonomy", "chess", (date.min, date.max)) == pages


@pytest.mark.usefixtures("planted")
def test_the_number_of_pages_and_their_markdown_are_capped(open_home):
    home = open_home(insights__pages=2, insights__page_tokens=100)

    first, _ = build_payload(home, InsightRequest("research")).related(Relation.TOP_PAGE)

    assert first.markdown == ("On arm. " * 100)[:350]


def test_the_facts_of_a_range_equal_a_count_of_its_events(home):
    facts = build_payload(home, InsightRequest("careers", **APRIL)).facts

    april = [each for each in world.events() if each.time >= world.APRIL]
    readers = {each.person for each in april if each.url == url("fair")}
    converters = readers & {each.person for each in april if each.goal == "Application"}
    assert facts["subject.conversion_rate"].phrase.endswith("reaching the goal “Application”")
    assert facts["subject.reach"].value == len(readers)
    assert facts["subject.links_sent"].value == len(world.PEOPLE)
    assert facts["subject.click_rate"].shown == f"{len(readers) / len(world.PEOPLE):.1%}"
    assert facts["subject.conversion_rate"].shown == f"{len(converters) / len(readers):.1%}"


def test_a_fact_follows_the_range_exactly_when_it_says_so(home):
    whole, april = (
        build_payload(home, InsightRequest("careers", **days)).facts for days in ({}, APRIL)
    )

    lasting = [f for f in whole.values() if f.period in (Period.ALL_TIME, Period.TODAY)]
    assert {"influenced", "read_for_sent", "consideration", "people"} <= {
        f.measure for f in lasting
    }
    assert [april[fact.ref] for fact in lasting] == lasting
    for measure in ("reach", "engagements", "links_sent", "click_rate", "conversion_rate"):
        assert whole[f"subject.{measure}"].period is Period.RANGE
        assert whole[f"subject.{measure}"].value != april[f"subject.{measure}"].value


def test_a_range_that_runs_past_the_data_has_no_trend(home):
    days = {"first_day": date(2026, 4, 1), "last_day": date(2026, 5, 1)}
    facts = build_payload(home, InsightRequest("theatre", **days)).facts

    assert "subject.share_before" in facts
    assert "subject.trend" not in facts


def test_a_page_is_found_by_any_spelling_with_its_journeys_and_main_topic(home):
    payload = build_payload(home, InsightRequest(url=url("swarm") + "?utm_source=x"))

    assert payload.facts["subject.exit_rate"].value == 0.8
    assert payload.facts["subject.consideration"].value == 70
    assert [page.url for page in payload.related(Relation.NEXT_PAGE)] == [url("walker")]
    assert payload.topic.name == "Robotics"


@pytest.mark.parametrize("topic", ["research", "careers", "sport", "chess"])
def test_no_person_and_no_lone_gift_is_in_a_payload(home, topic):
    text = json.dumps(asdict(build_payload(home, InsightRequest(topic))), default=str)

    assert "@" not in text
    assert str(world.LONE_GIFT) not in text.replace(",", "")


@pytest.mark.usefixtures("planted")
def test_a_rate_of_too_few_people_is_given_as_a_bound(open_home):
    facts = build_payload(open_home(privacy__min_cell_size=90), InsightRequest("sport")).facts

    assert facts["subject.click_rate"].shown == "under 5.0%"
    assert "subject.reach" not in facts


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"topic_id": "nope"}, "no topic 'nope'"),
        ({"topic_id": "music", "scheme": "discovered"}, "discovered scheme"),
        ({"url": url("nope")}, "no page"),
        ({}, "either a topic or a page"),
        ({"topic_id": "music", "first_day": date(2027, 1, 1), "last_day": date.min}, "comes after"),
    ],
)
def test_a_bad_question_is_told_its_fault(home, question, message):
    with pytest.raises(InputError, match=message):
        build_payload(home, InsightRequest(**question))


def test_the_widest_range_is_answered(home):
    payload = build_payload(home, InsightRequest("music", first_day=date.min, last_day=date.max))

    assert (
        payload.facts["subject.reach"]
        == build_payload(home, InsightRequest("music")).facts["subject.reach"]
    )


def test_a_home_page_is_not_said_to_be_unread(home):
    assert "earns no interest" in build_payload(home, InsightRequest(url=url(""))).why_empty
