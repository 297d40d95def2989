"""Builds the payload for a request, from one build of the marts."""

from collections.abc import Iterable

from duckdb import DuckDBPyConnection

from tagging_platform.activation.insights import all_time_facts, period_facts
from tagging_platform.activation.insights.fact_writer import FactWriter
from tagging_platform.activation.insights.insight_requests import InsightRequest, find_subject
from tagging_platform.activation.insights.payload import Payload, Relation, quoted
from tagging_platform.activation.insights.period_facts import Measured, PeerGroup
from tagging_platform.activation.insights.retrieval import attach_markdown, top_pages
from tagging_platform.marts.queries.all_time_metrics import TopicScope
from tagging_platform.marts.queries.date_range import DateRange, whole_range
from tagging_platform.marts.queries.figures import listed_pages
from tagging_platform.marts.queries.goals_and_gaps import choose_goal, list_goals
from tagging_platform.marts.queries.metric_records import MartPage
from tagging_platform.marts.queries.peers import level_and_subtopics
from tagging_platform.marts.queries.reading import Reading, Subjects
from tagging_platform.marts.queries.topics_and_pages import find_page, find_topic, topics_of
from tagging_platform.marts.redaction import open_redacted_marts
from tagging_platform.storage.home import Home
from tagging_platform.tagging.tags.withheld_pages import TopicKey, WithheldTopics
from tagging_platform.taxonomy.scheme import TAXONOMY

_MOST_SUBTOPICS = 8


def build_payload(home: Home, request: InsightRequest) -> Payload:
    """Topics that await a decision on sensitivity are left out, so no advice can name one."""
    withheld = WithheldTopics.read(home.state)
    held = withheld.held
    with open_redacted_marts(home) as marts:
        subject = find_subject(home, marts, request)
        payload = Payload(subject, request.first_day, request.last_day)
        writer = FactWriter(payload, home.settings.privacy.min_cell_size, withheld.all)
        if goal := choose_goal(list_goals(marts), request.goal):
            writer.add_target(goal)
        if days := whole_range(marts):
            payload.first_day = request.first_day or days.oldest
            payload.last_day = request.last_day or days.newest
            ends = {"first_day": payload.first_day, "last_day": payload.last_day}
            days = days.model_copy(update=ends)
            period_facts.add_scales(payload, marts, days)
        if days is None or days.first_day > days.last_day:
            payload.why_empty = "Nothing was sent or read in these days."
        elif (subject.scheme, subject.topic_id) in held:
            payload.why_empty = "It may be sensitive, and waits for a decision under Privacy."
        elif subject.url:
            page = find_page(marts, subject.url)
            if _add_page(writer, marts, days, goal, page):
                _add_main_topic(writer, marts, page, request.scheme or TAXONOMY, held)
            all_time_facts.add_page_funnel(writer, home, page)
        else:
            _add_topic(home, writer, marts, days, goal, held)
    attach_markdown(home, list(payload.things.values()))
    return payload


def _add_topic(
    home: Home,
    writer: FactWriter,
    marts: DuckDBPyConnection,
    days: DateRange,
    goal: str | None,
    held: frozenset[TopicKey],
) -> None:
    subject, name = writer.payload.subject, quoted(writer.subject)
    scheme, topic_id = str(subject.scheme), str(subject.topic_id)
    topic, reading = find_topic(marts, scheme, topic_id), Reading(marts)
    related = {each.topic_id: each for each in level_and_subtopics(marts, scheme, topic_id)}
    topics = Measured(reading, Subjects(tuple(related), scheme), days, goal)
    subtopics = topics.counts(key for key, each in related.items() if each.parent_id == topic_id)
    level = "the other topics of its level" if topic.parent_id else "the other clusters"
    if not _add_subject(writer, topics, sorted(related.keys() - subtopics.keys()), level):
        return
    period_facts.add_pages_in_review(writer, writer.subject, marts, days)
    all_time_facts.add_topic_facts(writer, TopicScope.only(marts, scheme, topic_id))

    nameable = (key for key in subtopics if (scheme, key) not in held)
    for key in sorted(nameable, key=lambda k: (-subtopics[k].engagements, k))[:_MOST_SUBTOPICS]:
        entity = writer.add_topic(scheme, key, related[key].name, Relation.SUBTOPIC)
        peers = PeerGroup(subtopics, f"the topics in {name} other than {quoted(entity)}")
        period_facts.add_rates(writer, entity, peers, key, len(subtopics))
        all_time_facts.add_funnel_and_gap(writer, entity, TopicScope.only(marts, scheme, key))
        if entity.is_gap:
            period_facts.add_pages_in_review(writer, entity, marts, days)

    urls = tuple(each.url for each in listed_pages(marts, topic))
    pages = Measured(reading, Subjects(urls), days, goal).counts(urls)
    for url in top_pages(home, marts, scheme, topic_id, (days.first_day, days.last_day)):
        entity = writer.add_entity("page", find_page(marts, url).title or url, Relation.TOP_PAGE)
        entity.url = url
        peers = PeerGroup(pages, f"the pages on {name} other than {quoted(entity)}")
        period_facts.add_rates(writer, entity, peers, url, len(pages))


def _add_page(
    writer: FactWriter, marts: DuckDBPyConnection, days: DateRange, goal: str | None, page: MartPage
) -> bool:
    """Adds the page's own facts. Returns False if there is too little data."""
    if page.status == "excluded":
        writer.payload.why_empty = "This page earns no interest, so its reading is not measured."
        return False
    urls = tuple(each.url for each in listed_pages(marts, None))
    pages = Measured(Reading(marts), Subjects(urls), days, goal)
    if _add_subject(writer, pages, urls, "all other pages"):
        all_time_facts.add_journeys(writer, marts, page)
    return writer.payload.why_empty is None


def _add_main_topic(
    writer: FactWriter,
    marts: DuckDBPyConnection,
    page: MartPage,
    scheme: str,
    held: frozenset[TopicKey],
) -> None:
    for topic in topics_of(marts, page, scheme)[:1]:
        if (topic.scheme, topic.topic_id) not in held:
            writer.add_topic(topic.scheme, topic.topic_id, topic.name, Relation.MAIN_TOPIC)
            scope = TopicScope.only(marts, topic.scheme, topic.topic_id)
            all_time_facts.add_topic_facts(writer, scope)


def _add_subject(
    writer: FactWriter, measured: Measured, peers: Iterable[str], peers_name: str
) -> bool:
    """Adds the subject's facts for the range. Returns False if there is too little data."""
    key = writer.subject.url or str(writer.payload.subject.topic_id)
    row = measured.figures.get(key)
    if row is None or not (row.reach or row.links_sent):
        writer.payload.why_empty = "It was neither sent nor read in these days."
    elif row.reach < writer.min_cell_size and row.links_sent < writer.fewest_trials:
        writer.payload.why_empty = "Too few people were sent it or read it in these days."
    else:
        group = PeerGroup(measured.counts(peers), peers_name)
        period_facts.add_rates(writer, writer.subject, group, key)
        if row.reach >= writer.min_cell_size:
            period_facts.add_overview(writer, row)
            period_facts.add_attention(writer, measured, key)
    return writer.payload.why_empty is None
