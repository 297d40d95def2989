"""What stands out in the marts, in words. Nothing is said that chance could well explain."""

from collections.abc import Iterator
from typing import Literal
from urllib.parse import urlencode

from duckdb import DuckDBPyConnection

from tagging_platform.console.common.template_filters import percent
from tagging_platform.core.records import Record
from tagging_platform.core.text.words import plural
from tagging_platform.marts.queries.all_time_metrics import clearest_pairs
from tagging_platform.marts.queries.appeal_changes import appeal_changes, click_rate_change
from tagging_platform.marts.queries.metric_records import PlacedTopic
from tagging_platform.marts.queries.taste_shifts import shifts_beyond_chance
from tagging_platform.marts.queries.topics_and_pages import find_topic

FindingKind = Literal[
    "click_rate", "rising", "more_appeal", "synergy", "cooling", "less_appeal", "holdout"
]

_MOST_OF_A_KIND = 2
# Stricter than Explore, since every kind of finding here adds its own false alarms.
_SYNERGY_Q_VALUE = 0.01


class Finding(Record):
    """A change or a difference that is beyond chance."""

    kind: FindingKind
    headline: str
    detail: str
    address: str
    """The screen that shows more."""
    topic: PlacedTopic | None = None
    people: int | None = None
    """How many meet `rising(TOPIC)` or `cooling(TOPIC)`. Null for a small group."""


def read_findings(marts: DuckDBPyConnection, scheme: str, min_cell_size: int) -> list[Finding]:
    """A few of each kind. A topic and those beneath it make one point, so a cluster gives one."""
    found = [*_click_rate(marts), *_appeal(marts, scheme), *_shifts(marts, scheme, min_cell_size)]
    kept: list[Finding] = []
    for finding in [*found, *_synergy(marts, scheme)]:
        clusters = [
            each.topic and each.topic.cluster_id for each in kept if each.kind == finding.kind
        ]
        is_repeat = finding.topic is not None and finding.topic.cluster_id in clusters
        if not is_repeat and len(clusters) < _MOST_OF_A_KIND:
            kept.append(finding)
    return kept


def _click_rate(marts: DuckDBPyConnection) -> Iterator[Finding]:
    if change := click_rate_change(marts):
        yield Finding(
            kind="click_rate",
            headline=f"Your click rate has {'risen' if change.ratio > 1 else 'fallen'}",
            detail=f"{percent(change.recent, 1)} in a typical week of the last three months, "
            f"against {percent(change.earlier, 1)} before.",
            address="/campaigns",
        )


def _shifts(marts: DuckDBPyConnection, scheme: str, fewest: int) -> Iterator[Finding]:
    for shift in shifts_beyond_chance(marts, scheme, fewest):
        topic = find_topic(marts, scheme, shift.topic_id)
        people = shift.people if shift.people >= fewest else None
        who = plural(people, "person clicks", "people click") if people else "Too few click"
        yield Finding(
            kind=shift.trend,
            headline=f"A group of readers is {shift.trend} on {topic.name}",
            detail=f"They choose it {'more' if shift.trend == 'rising' else 'less'} than they used "
            f"to, beside others who were offered the same. {who} often enough to be picked out.",
            address=_explore(topic),
            topic=topic,
            people=people,
        )


def _appeal(marts: DuckDBPyConnection, scheme: str) -> Iterator[Finding]:
    for topic_id, change in appeal_changes(marts, scheme).items():
        topic = find_topic(marts, scheme, topic_id)
        size = f"{change.ratio:.1f} times" if change.ratio > 1 else f"{percent(change.ratio)} of"
        yield Finding(
            kind="more_appeal" if change.ratio > 1 else "less_appeal",
            headline=f"{topic.name} has {'gained' if change.ratio > 1 else 'lost'} appeal",
            detail=f"For three months its links have had {size} the clicks that they used to, "
            "and the other links in the same emails have not.",
            address=f"{_explore(topic)}&view=engagement",
            topic=topic,
        )


def _synergy(marts: DuckDBPyConnection, scheme: str) -> Iterator[Finding]:
    for pair in clearest_pairs(marts, scheme, _SYNERGY_Q_VALUE)[:1]:
        topic = find_topic(marts, scheme, pair.topic_a)
        yield Finding(
            kind="synergy",
            headline=f"“{pair.name_a}” and “{pair.name_b}” go together before a goal",
            detail=f"{plural(pair.shared_conversions, 'person', 'people')} read both, and then "
            "reached a goal. "
            "That is an association, and may not be the cause.",
            address=f"{_explore(topic)}&show=synergy#breakdown",
            topic=topic,
        )


def _explore(topic: PlacedTopic) -> str:
    return f"/explore?{urlencode({'scheme': topic.scheme, 'topic_id': topic.topic_id})}"
