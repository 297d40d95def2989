"""The goals that were reached in a range of days, and what was read more than it was sent."""

# ruff: noqa: S608 - the queries are assembled from constants only

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from tagging_platform.core.errors import NotFoundError
from tagging_platform.marts.queries.all_time_metrics import SHOWN, TopicScope
from tagging_platform.marts.queries.date_range import DateRange
from tagging_platform.marts.queries.figures import CONVERSIONS, CREDITED, TOO_FEW, listed_topics
from tagging_platform.marts.queries.metric_records import ContentGap, Conversions, GoalCredit
from tagging_platform.marts.queries.reading import EVERYTHING, NO_TOPIC, Reading, Subjects

_GOALS = """
    select goal from goal_days where scheme is null and url is null
    group by goal order by sum(influenced) desc, goal
"""
_SHOWN_CREDITS = f"""
    select goal, subject, {{influenced}} as influenced, sum(columns('_touch'))
    from ({{credits}})
    group by goal, subject
    having not count(distinct recipient_number) {TOO_FEW}
"""
_TOTALS = f"""
    select goal, {CONVERSIONS}
    from (select unnest($goals::text[]) as goal)
    left join (select goal, {CREDITED} from ({{credits}}) group by goal) using (goal)
    order by conversions desc nulls last, goal
"""
_CREDITS = f"""{SHOWN}, credited as materialized ({_SHOWN_CREDITS})
    select credited.*, topic_id, name, round(total) as goal_conversions
    from credited
    inner join (select goal, linear_touch as total from credited where subject = '{EVERYTHING}')
        using (goal)
    left join shown on subject = topic_id
    where subject <> '{EVERYTHING}'
    order by goal_conversions desc, goal, is_own desc nulls last, linear_touch desc, name, topic_id
"""
# The test of the mart `content_gaps`. Only all time tells how far reading comes in runs, and runs
# are longest there, so a short range errs towards no gap.
_GAPS = f"""{SHOWN}, pages as materialized ({{topic_pages}}),
    totals as (
        select sum(engagements) as all_read, sum(links_sent) as all_sent from pages
        where topic_id in (select topic_id from topics where scheme = $scheme and depth = 1)
        having all_read > 0 and all_sent > 0
    ),
    shares as (
        select
            topic_id,
            sum(engagements) / any_value(all_read) as demand_share,
            sum(links_sent) / any_value(all_sent) as supply_share,
            supply_share * any_value(all_read) as expected,
            sum(engagements) - if(
                count(url) > 2,
                greatest(max(engagements - links_sent / all_sent * all_read) filter (url <> ''), 0),
                0
            ) as without_best,
            sum(links_clicked) < 0.8 * sum(usual_clicks) - 2 * sqrt(sum(usual_clicks))
                as is_passed_over
        from pages, totals
        group by topic_id
        having demand_share + supply_share > 0
    )
    select *, demand_share - supply_share as gap, if($is_filtered, null, coalesce(
        without_best > 1.5 * expected
        and without_best > expected + 3 * sqrt(dispersion * (expected + dispersion))
        and is_passed_over is not true,
        false
    )) as is_gap
    from shares
    inner join shown using (topic_id)
    left join (select topic_id, dispersion from content_gaps where scheme = $scheme)
        using (topic_id)
    order by is_own desc, gap desc, name, topic_id
"""


def list_goals(marts: DuckDBPyConnection) -> list[str]:
    """The most reached first."""
    return [goal for (goal,) in marts.execute(_GOALS).fetchall()]


def choose_goal(goals: Sequence[str], asked: str | None) -> str | None:
    """Different goals are never added together, so the first stands in if none is asked for."""
    if asked and asked not in goals:
        raise NotFoundError(
            f"The results have no such goal. They have: {', '.join(goals) or 'none'}."
        )
    return asked or next(iter(goals), None)


def with_all_goals(marts: DuckDBPyConnection, data: DateRange) -> DateRange:
    """All the data's days, with any on which a goal was reached before or after all reading."""
    [(first, last)] = marts.execute("select min(day), max(day) from goal_days").fetchall()
    first, last = min(data.oldest, first or data.oldest), max(data.newest, last or data.newest)
    return DateRange(first_day=first, last_day=last, oldest=first, newest=last)


def goal_totals(
    reading: Reading, subject: Subjects, goals: Sequence[str], days: DateRange
) -> dict[str, Conversions]:
    """One subject's conversions in these days by goal, the most first."""
    sql = _TOTALS.format(credits=reading.credits(subject))
    found = reading.records(
        Conversions, sql, subject.parameters | days.ends | {"goals": list(goals)}
    )
    return {each.goal: each for each in found if each.goal}


def goal_credits(
    reading: Reading, scope: TopicScope, goals: Sequence[str], days: DateRange
) -> list[GoalCredit]:
    """The topics' credits for the conversions of these days."""
    ids = [each.topic_id for each in listed_topics(scope)]
    subjects = Subjects((EVERYTHING, *ids, *([] if scope.topic_id else [NO_TOPIC])), scope.scheme)
    given = subjects.parameters | scope.parameters | days.ends | {"goals": list(goals)}
    sql = _CREDITS.format(credits=reading.credits(subjects), influenced=reading.influenced)
    return reading.records(GoalCredit, sql, given)


def content_gaps(reading: Reading, scope: TopicScope, days: DateRange) -> list[ContentGap]:
    """Under a filter, the caller leaves out the topics that have too few readers."""
    if days.is_whole and not reading.is_filtered:
        return scope.gaps()
    given = scope.parameters | days.ends | {"is_filtered": reading.is_filtered}
    return reading.records(ContentGap, _GAPS.format(topic_pages=reading.topic_pages()), given)
