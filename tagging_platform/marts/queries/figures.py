"""What Explore shows of topics and pages for a range of days, with conversions for one goal."""

# ruff: noqa: S608 - the queries are assembled from constants only

from typing import Literal

from duckdb import DuckDBPyConnection

from tagging_platform.marts.queries.all_time_metrics import IN_SCOPE, TopicScope
from tagging_platform.marts.queries.date_range import DateRange
from tagging_platform.marts.queries.metric_records import Figures, MartTopic, PageRef
from tagging_platform.marts.queries.reading import EVERYTHING, SUMS, Reading, Subjects
from tagging_platform.marts.queries.typed_rows import mart_records

MetricName = Literal[
    "reach",
    "engagements",
    "share_of_attention",
    "trend",
    "links_sent",
    "clicks_per_link_sent",
    "reading_depth",
    "return_rate",
    "converters",
    "conversion_rate",
    "conversions",
    "conversion_value",
]

TOO_FEW = "between 1 and $least - 1"
APPEAL = f"""if(
    links_clicked {TOO_FEW} or links_sent {TOO_FEW}, null, links_clicked / nullif(links_sent, 0)
)"""
CREDITED = f"""
    count(distinct recipient_number) {TOO_FEW} as has_few_converters,
    sum(linear_touch) as credit,
    sum(linear_touch_value) as value
"""
CONVERSIONS = """
    if(has_few_converters, null, coalesce(credit, 0)) as conversions,
    if(has_few_converters, null, coalesce(value, 0)) as conversion_value
"""
NO_CREDITS = """
    select '' as subject, null::date as day, 0 as recipient_number, 0e0 as linear_touch,
        0e0 as linear_touch_value
    limit 0
"""
_NO_CONVERTERS = "select '' as subject, 0 as converters limit 0"
_FIGURES = f"""
    with sums as (
        select
            subject,
            sum(columns({SUMS})) filter (day >= $first_day),
            sum(engagements) filter (day < $first_day and $has_trend) as before
        from ({{periods}}) where day between $since and $last_day
        group by subject
    ),
    credited as (select subject, {CREDITED} from ({{credits}}) group by subject),
    joined as (
        select * replace (
            coalesce(reach, 0) as reach,
            coalesce(engagements, 0) as engagements,
            if(converters {TOO_FEW}, null, coalesce(converters, 0)) as converters
        )
        from (select unnest($keys::text[]) as subject)
        left join sums using (subject)
        left join ({{people}}) using (subject)
        left join credited using (subject)
        left join ({{converters}}) using (subject)
    )
    select
        subject,
        reach,
        engagements,
        engagements / (select nullif(engagements, 0) from sums where subject = '{EVERYTHING}')
            as share_of_attention,
        if(before {TOO_FEW}, null, engagements / nullif(before, 0) - 1) as trend,
        coalesce(links_sent, 0) as links_sent,
        {APPEAL} as clicks_per_link_sent,
        pages_alongside / nullif(engagements, 0) as reading_depth,
        coalesce(returns, 0) / nullif(visits, 0) as return_rate,
        converters,
        converters / nullif(reach, 0) as conversion_rate,
        {CONVERSIONS},
        $goals[1] as goal
    from joined
    where reach >= $least
"""
_LISTED_TOPICS = f"""
    select * from topics
    where {IN_SCOPE} and (
        topic_id = $topic_id
        or topic_id in (select topic_id from topic_days where scheme = $scheme)
        or topic_id in (select topic_id from page_topics where scheme = $scheme and is_current)
    )
    order by path
"""
_PAGES_OF_TOPIC = """
    select * from links where url in (
        select url from page_topics where scheme = ? and topic_id = ? and is_current
    )
    order by url
"""
_ALL_PAGES = "select * from links where url in (select distinct url from page_days) order by url"


class _Measured(Figures):
    subject: str


def listed_topics(scope: TopicScope) -> list[MartTopic]:
    """The scope's topic, and those of its other topics that have ever had a page."""
    return mart_records(scope.marts, MartTopic, _LISTED_TOPICS, scope.parameters)


def listed_pages(marts: DuckDBPyConnection, topic: MartTopic | None) -> list[PageRef]:
    """The pages that carry the topic now, or without one all pages ever sent or read."""
    if topic is None:
        return mart_records(marts, PageRef, _ALL_PAGES)
    return mart_records(marts, PageRef, _PAGES_OF_TOPIC, [topic.scheme, topic.topic_id])


def measure(
    reading: Reading, subjects: Subjects, days: DateRange, goal: str | None
) -> dict[str, Figures]:
    """By key. Under a filter, a subject with too few readers is left out."""
    # All pages together have conversions, but no converters that are shown.
    is_whole = subjects.keys == (EVERYTHING,)
    sql = _FIGURES.format(
        people=reading.people(subjects, days),
        periods=reading.periods(subjects, days),
        credits=reading.credits(subjects) if goal else NO_CREDITS,
        converters=reading.converters(subjects) if goal and not is_whole else _NO_CONVERTERS,
    )
    more = {
        "goals": [goal] if goal else [],
        "since": (days.previous() or days).first_day,
        "has_trend": days.why_no_trend is None,
    }
    found = reading.records(_Measured, sql, subjects.parameters | days.ends | more)
    return {each.subject: each for each in found}
