"""Topics or pages over time: their totals by day, week or month, and changes in their appeal."""

# ruff: noqa: S608 - the queries are assembled from constants only

from datetime import date
from typing import Literal

from tagging_platform.marts.queries.date_range import DateRange
from tagging_platform.marts.queries.figures import APPEAL, CONVERSIONS, CREDITED, NO_CREDITS
from tagging_platform.marts.queries.metric_records import DailyMetrics
from tagging_platform.marts.queries.reading import KEYS, SUMS, Reading, Subjects
from tagging_platform.marts.queries.weekly_changes import Change, changes_beyond_chance

Step = Literal["day", "week", "month"]

_FEWEST_WEEKS = 2
_UNREAD = dict.fromkeys(("engagements", "clicks", "page_views"))
# Weeks run from the range's first day, so that those of two periods line up.
_STEPS: dict[Step, tuple[str, str]] = {
    "day": ("day", "1"),
    "week": ("day - cast((day - $first_day) % 7 as int)", "7"),
    "month": ("date_trunc('month', day)", "day(last_day(min(day)))"),
}
_POINTS = f"""
    with calendar as (
        select cast(unnest(generate_series($first_day, $last_day, interval 1 day)) as date) as day
    ),
    sums as (
        select subject, {{start}} as start, min(day) as first_day, max(day) as last_day,
            count(*) = {{length}} as is_whole, coalesce(sum(columns({SUMS})), 0)
        from calendar cross join (select unnest($keys::text[]) as subject)
        left join ({{days}}) using (subject, day)
        group by subject, start
    ),
    credited as (select subject, {{start}} as start, {CREDITED} from ({{credits}}) group by all)
    select sums.*, first_day as day, {APPEAL} as clicks_per_link_sent, {CONVERSIONS},
        $goals[1] as goal
    from sums left join credited using (subject, start)
    order by first_day
"""
_WEEKS = f"""
    select subject, day >= $first_day as is_recent,
        (sum(links_clicked) + 0.5) / sum(links_sent) as rate
    from ({{days}})
    where subject in {KEYS}
        and (day between $first_day and $last_day or day between $earlier_first and $earlier_last)
    group by subject, is_recent, (day - if(day >= $first_day, $first_day, $earlier_first)) // 7
    having sum(links_sent) > 0
"""


class Point(DailyMetrics):
    """What one subject adds up to in the day, week or month that starts on `day`."""

    subject: str
    last_day: date
    is_whole: bool
    """False if the range or the data covers only part of it."""
    links_sent: int
    clicks_per_link_sent: float | None


def read_points(
    reading: Reading, subjects: Subjects, days: DateRange, step: Step, goal: str | None
) -> list[Point]:
    """In order of time, for the days that lie within the data. Quiet ones are zero."""
    start, length = _STEPS[step]
    credits_ = reading.credits(subjects) if goal else NO_CREDITS
    sql = _POINTS.format(days=reading.days(subjects), credits=credits_, start=start, length=length)
    goals = {"goals": [goal] if goal else []}
    points = reading.records(Point, sql, subjects.parameters | days.ends_within_data | goals)
    spans = [(each.subject, each.day, each.last_day) for each in points]
    hidden = reading.read_by_too_few(subjects, spans)
    return [
        point.model_copy(update=_UNREAD) if span in hidden else point
        for point, span in zip(points, spans, strict=True)
    ]


def changes_of_appeal(
    reading: Reading, subjects: Subjects, days: DateRange, earlier: DateRange
) -> dict[str, Change]:
    """The subjects whose clicks per link sent have changed beyond chance."""
    ends = days.ends | {"earlier_first": earlier.first_day, "earlier_last": earlier.last_day}
    weeks = _WEEKS.format(days=reading.days(subjects))
    parameters = reading.used(weeks, subjects.parameters | ends)
    return changes_beyond_chance(reading.marts, weeks, parameters, _FEWEST_WEEKS)
