"""Everyone's reading, as the relations that Explore's figures, charts, goals and gaps add up.

`filtered_reading` gives the same relations for one channel or one group of people.
"""

# ruff: noqa: S608 - the queries are assembled from constants only

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from duckdb import DuckDBPyConnection

from tagging_platform.marts.queries.date_range import DateRange
from tagging_platform.marts.queries.typed_rows import Kind, mart_records

# The keys of all pages together, and of the credit that no topic earned. No id or URL is blank.
EVERYTHING, NO_TOPIC = "", " "
KEYS = "(select unnest($keys::text[]))"
SUMS = "['engagements', 'clicks', 'page_views', 'pages_alongside', 'links_sent', 'links_clicked']"

Span = tuple[str, date, date]
"""A subject's key, a first day and a last day."""

_ALL_DAYS = f"""
    create table if not exists memory.all_days as
    select '{EVERYTHING}' as subject, day, sum(columns({SUMS})) from page_days group by day
"""
_PEOPLE = """
    select
        subject,
        sum(people) filter (previous_day is null or previous_day < $first_day) as reach,
        sum(people) filter (previous_day is not null) as returns,
        sum(people) as visits
    from ({reach}) where day between $first_day and $last_day
    group by subject
"""
_OF_GOALS = f"""
    select coalesce(topic_id, url, if(scheme is null, '{EVERYTHING}', '{NO_TOPIC}')) as subject, *
    from {{mart}}
    where goal in (select unnest($goals::text[])) and day between $first_day and $last_day
        and (scheme is null or scheme = $scheme) and subject in {KEYS}
"""
_CONVERTERS = f"""
    select subject, sum(converters) as converters from ({_OF_GOALS.format(mart="goal_reach")})
    where previous_day is null or previous_day < $first_day
    group by subject
"""
# A link is expected to do as well as the others that were emailed on its day. `page_days` does not
# say which tags a page had, so a last row makes up the difference to each topic's own days.
_TOPIC_PAGES = """
    with tags as (
        select url, topic_id, is_goal_page is true as is_goal_page
        from page_topics inner join links using (url)
        where scheme = $scheme and is_current
    ),
    emailed as (
        select url, links_sent, links_clicked,
            links_sent * sum(links_clicked) over same_day / sum(links_sent) over same_day as usual
        from page_days
        where links_sent > 0 and day between $first_day and $last_day
            and url in (select url from tags where not is_goal_page)
        window same_day as (partition by day)
    ),
    pages as (
        select * from tags
        inner join (
            select url, sum(columns(['engagements', 'links_sent'])) from page_days
            where day between $first_day and $last_day group by url
        ) using (url)
        left join (
            select url, sum(links_clicked) as links_clicked, sum(usual) as usual_clicks
            from emailed group by url
        ) using (url)
    )
    select * from pages where not is_goal_page
    union all by name
    select topic_id, sum(columns(['engagements', 'links_sent'])) from (
        select topic_id, engagements, links_sent from topic_days
        where scheme = $scheme and day between $first_day and $last_day
        union all
        select topic_id, -engagements, -links_sent from pages
    )
    group by topic_id
"""


@dataclass(frozen=True)
class Subjects:
    """Some topics of a scheme by id or, with no scheme, some pages by URL."""

    keys: tuple[str, ...]
    scheme: str | None = None

    @property
    def parameters(self) -> dict[str, object]:
        return {"keys": list(self.keys), "scheme": self.scheme}


class Reading:
    """Each relation is SQL that takes the parameters of its subjects and days, and `$goals`."""

    least = 0
    """A figure that rests on fewer people is hidden. Everyone's totals count in full."""
    is_filtered = False
    influenced = "sum(influenced)"
    """SQL for how many conversions some rows of `credits` stand for."""

    def __init__(self, marts: DuckDBPyConnection) -> None:
        self.marts = marts

    def days(self, subjects: Subjects) -> str:
        """The `SUMS` for each `subject` and `day`. It has `EVERYTHING` too."""
        self.marts.execute(_ALL_DAYS)
        own = f"select subject, day, columns({SUMS}) from ({_of(subjects, 'days')})"
        return f"{own} union all from memory.all_days"

    def periods(self, subjects: Subjects, days: DateRange) -> str:  # noqa: ARG002
        """As `days`, but it may put all of the range, or of the one before, on its first day."""
        return self.days(subjects)

    def people(self, subjects: Subjects, days: DateRange) -> str:  # noqa: ARG002
        """Each `subject`, with its `reach`, its readers' days (`visits`) and their `returns`."""
        return _PEOPLE.format(reach=_of(subjects, "reach"))

    def credits(self, subjects: Subjects) -> str:  # noqa: ARG002
        """As `goal_days`, by `subject`, and with the `recipient_number` where that is known."""
        return (
            f"select *, null::int as recipient_number from ({_OF_GOALS.format(mart='goal_days')})"
        )

    def converters(self, subjects: Subjects) -> str:  # noqa: ARG002
        """Each `subject`, with the `converters` who read it in the range."""
        return _CONVERTERS

    def topic_pages(self) -> str:
        """Each `topic_id` and `url` but a goal's page, with how much it was read and sent."""
        return _TOPIC_PAGES

    def read_by_too_few(self, subjects: Subjects, spans: Sequence[Span]) -> set[Span]:  # noqa: ARG002
        """The spans that had readers, but fewer than `least`."""
        return set()

    def records(self, kind: type[Kind], sql: str, parameters: Mapping[str, object]) -> list[Kind]:
        return mart_records(self.marts, kind, sql, self.used(sql, parameters))

    def used(self, sql: str, parameters: Mapping[str, object]) -> dict[str, object]:
        """Relations differ in the parameters that they name, and DuckDB refuses any other."""
        offered = {"least": self.least, **parameters}
        return {name: offered[name] for name in re.findall(r"\$(\w+)", sql)}


def _of(subjects: Subjects, rows: str) -> str:
    if subjects.scheme is None:
        return f"select url as subject, * from page_{rows} where url in {KEYS}"
    which = f"scheme = $scheme and topic_id in {KEYS}"
    return f"select topic_id as subject, * from topic_{rows} where {which}"
