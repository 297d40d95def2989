"""The topics or pages that recommendations compare a subject with."""

from duckdb import DuckDBPyConnection

from tagging_platform.marts.queries.date_range import DateRange
from tagging_platform.marts.queries.metric_records import MartTopic
from tagging_platform.marts.queries.typed_rows import mart_records

_LEVEL_AND_SUBTOPICS = """
    select * from topics
    where scheme = $scheme and (
        parent_id = $topic_id
        or depth = (select depth from topics where scheme = $scheme and topic_id = $topic_id)
    )
"""
_WITH_GOAL_PAGE = """
    select url from links where is_goal_page
    union
    select topic_id from page_topics inner join links using (url) where scheme = ? and is_goal_page
"""
_READING_PER_CONVERSION = """
    select (select sum(engagements) from page_days where day between $first_day and $last_day)
        / sum(influenced)
    from goal_days where scheme is null and url is null and day between $first_day and $last_day
"""


def level_and_subtopics(marts: DuckDBPyConnection, scheme: str, topic_id: str) -> list[MartTopic]:
    """All the topics that are as deep as this one, and those right beneath it."""
    named = {"scheme": scheme, "topic_id": topic_id}
    return mart_records(marts, MartTopic, _LEVEL_AND_SUBTOPICS, named)


def with_goal_page(marts: DuckDBPyConnection, scheme: str | None) -> set[str]:
    """The URLs of the goals' forms and thank-you pages, and the ids of their topics."""
    return {key for (key,) in marts.execute(_WITH_GOAL_PAGE, [scheme]).fetchall()}


def engagements_per_conversion(marts: DuckDBPyConnection, days: DateRange) -> float | None:
    """Of any goal. It is a scale to rank advice by, and no figure to show."""
    found: float | None = marts.execute(_READING_PER_CONVERSION, days.ends).fetchall()[0][0]
    return found
