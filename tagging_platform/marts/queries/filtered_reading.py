"""The reading of one channel or one group of people, added up from the `filter_*` marts.

Those hold no sensitive page. A screen may wait for ten million of their rows, so each query makes
one pass, in which a page stands for all its subjects at once.
"""

# ruff: noqa: S608 - the queries are assembled from constants only

from collections.abc import Collection, Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from typing import Literal

from duckdb import DuckDBPyConnection

from tagging_platform.marts.queries.date_range import DateRange
from tagging_platform.marts.queries.reading import (
    EVERYTHING,
    KEYS,
    NO_TOPIC,
    SUMS,
    Reading,
    Span,
    Subjects,
)
from tagging_platform.marts.queries.return_visits import Visits

Channel = Literal["email", "site"]

# So many subjects fit the bits of one number.
_FEW = 63
_COSTLY_SUMS = {"clicks": "clicks", "page_views": "page_views", "reading_depth": "pages_alongside"}
_OF_EMAIL = {"links_sent", "clicks_per_link_sent"}
_CHANNELS = {None: "true", "email": "not is_on_site", "site": "is_on_site"}

_TOPICS = f"""
    select coalesce(topic_id, '{NO_TOPIC}') as subject, page_number, pages.url,
        coalesce(share, 1) as share
    from pages left join (from page_topics where scheme = $scheme and not is_withheld)
        using (tag_set_id)
"""
_PAGES = """
    select url as subject, page_number, url, 1 as share from pages
    where url not in (select url from page_topics where is_withheld)
"""
# Page 0 stands for a conversion that followed no reading.
_ALL_PAGES = """
    create table if not exists memory.pages as
    select page_number, any_value(url) as url, any_value(tag_set_id) as tag_set_id
    from filter_pages group by page_number
    union all select 0, null, null
"""
_SUBJECT_PAGES = f"""
    with pages as (from memory.pages)
    from ({{own}} union all select '{EVERYTHING}', page_number, url, 1 from pages)
    where subject in {KEYS}
"""
_COMBINATIONS = """
    select *, cast(dense_rank() over (order by subjects) as int) as combination
    from (
        select page_number, list(subject order by subject) as subjects
        from ({subject_pages}) group by page_number
    )
"""
_AUDIENCES = """
    create table if not exists memory.audiences as
    select campaign_number, emailed_on, count(*) as people from filter_sends {group} group by all
"""
_LINKS_SENT = """
    select subject, {emailed_on} as day, sum(people) as links_sent
    from (
        select distinct subject, campaign_number, filter_pages.url
        from ({subject_pages}) inner join filter_pages using (page_number)
        where campaign_number in (select campaign_number from memory.audiences)
    )
    inner join memory.audiences using (campaign_number)
    where emailed_on between $since and $until
    group by all
"""
# `readers` has a bit for each reader. Some share one, so it gives the fewest that there can be.
_DAYS = f"""
    with counted as (
        select combination, {{day}} as placed_on, count(*) as engagements, {{sums}},
            bit_or({{reader}}) as readers
        from {{rows}} inner join {{combinations}} using (page_number)
        where {{channel}} and day between $since and $until
        group by combination, placed_on
        union all by name
        select combination, {{emailed_on}} as placed_on, count(*) as links_clicked
        from {{rows}} inner join {{combinations}} using (page_number)
        where $is_emailed and emailed_on between $since and $until
        group by combination, placed_on
    )
    select subject, day, coalesce(sum(columns({SUMS})), 0), bit_or(readers) as readers
    from (
        select *, placed_on as day
        from counted inner join (
            select distinct combination, unnest(subjects) as subject from {{combinations}}
        ) using (combination)
        union all by name
        from ({{links_sent}})
    )
    group by subject, day
"""
_READER = "1::ubigint << cast(recipient_number & 63 as ubigint)"
_PERIOD = "if({0} >= $first_day, $first_day, $since)"
_NUMBERED = """
    select unnest($keys::text[]) as subject, generate_subscripts($keys::text[], 1) as number
"""
_BITS = f"select subject, 1::bigint << (number - 1) as bit from ({_NUMBERED})"
# Numbers are quicker to group by than URLs are.
_NUMBERS = f"""
    select page_number, cast(number as int) as number
    from ({{subject_pages}}) inner join ({_NUMBERED}) using (subject)
"""
_MASKS = f"""
    select page_number, bit_or(bit) as mask
    from ({{subject_pages}}) inner join ({_BITS}) using (subject)
    group by page_number
"""
_REACH_OF_FEW = f"""
    select subject, sum(people) as reach, null::int as returns, null::int as visits
    from (
        select mask, count(*) as people from (
            select bit_or(mask) as mask from {{rows}} inner join {{masks}} using (page_number)
            where {{channel}} and day between $first_day and $last_day
            group by recipient_number
        )
        group by mask
    )
    inner join ({_BITS}) on mask & bit > 0
    group by subject
"""
# The reach of all pages together is never shown. It only has to be enough.
_ENOUGH_READERS = f"""
    select subject, bit_count(bit_or(readers)) as reach, null::int as returns, null::int as visits
    from {{days}} where subject = '{EVERYTHING}' and day between $first_day and $last_day
    group by subject having reach >= $least
"""
_COUNTED = """
    select unnest($keys::text[]) as subject, unnest($reach::bigint[]) as reach,
        unnest($returns::bigint[]) as returns, unnest($visits::bigint[]) as visits
"""
# Most people read a page once, so each engagement is a reader and a visit. Only the others need to
# be told apart, and they correct those counts.
_PEOPLE = f"""
    with repeated as (
        select number, count(*) filter (day >= $first_day) as engagements,
            count(distinct day) filter (day >= $first_day) as days, min(day) as first_read_on
        from {{rows}} inner join {{numbers}} using (page_number)
        where {{channel}} and {{may_repeat}} and day <= $last_day
        group by number, recipient_number
        having max(day) >= $first_day
    )
    select subject, sum(columns(['reach', 'returns', 'visits'])) from (
        select subject, engagements as reach, 0 as returns, engagements as visits
        from ({{periods}}) where day between $first_day and $last_day
        union all
        select subject, 1 - engagements, days - (first_read_on >= $first_day)::int,
            days - engagements
        from repeated inner join ({_NUMBERED}) using (number)
    )
    group by subject
"""
_TOUCHES = """
    from filter_touches {group} inner join ({subject_pages}) using (page_number)
    where goal in (select unnest($goals::text[])) and {channel}
"""
_CREDITS = """
    select goal, subject, day, recipient_number, goal_number, columns('.*_touch') * share,
        linear_touch * share * value as linear_touch_value
    {touches} and day between $first_day and $last_day
"""
_CONVERTERS = """
    select subject, count(distinct recipient_number) as converters
    {touches} and read_on between $first_day and $last_day
    group by subject
"""
_TOPIC_PAGES = """
    with tags as (
        select distinct page_number, filter_pages.url, topic_id
        from filter_pages inner join page_topics using (tag_set_id)
        where scheme = $scheme and not is_withheld
            and filter_pages.url not in (select url from links where is_goal_page)
    )
    select topic_id, url, coalesce(sum(columns(['engagements', 'links_sent'])), 0),
        null::int as links_clicked, null::int as usual_clicks
    from (
        from tags inner join (
            select page_number, count(*) as engagements from {rows}
            where {channel} and day between $first_day and $last_day group by page_number
        ) using (page_number)
        union all by name
        select topic_id, url, people as links_sent
        from (
            select distinct topic_id, url, campaign_number
            from tags inner join filter_pages using (page_number, url)
        )
        inner join memory.audiences using (campaign_number)
        where emailed_on between $first_day and $last_day
    )
    group by topic_id, url
"""
_READ_BY_TOO_FEW = """
    with spans as (
        select unnest($subjects::text[]) as subject, unnest($firsts::date[]) as first_day,
            unnest($lasts::date[]) as last_day
    ),
    doubtful as (
        select subject, first_day, last_day
        from spans inner join {days} using (subject)
        where day between first_day and last_day and engagements > 0
        group by all
        having bit_count(bit_or(readers)) < $least
    ),
    calendar as (
        select *, cast(unnest(generate_series(first_day, last_day, interval 1 day)) as date) as day
        from doubtful
    )
    select subject, first_day, last_day
    from {rows} inner join (from calendar inner join ({subject_pages}) using (subject))
        using (page_number, day)
    where {channel}
    group by all
    having count(distinct recipient_number) < $least
"""


class FilteredReading(Reading):
    """For the days of `span` and, with `is_group`, the people of `memory.group_people`.

    `wanted` names the measures that will be shown. Others that would cost time are left blank.
    """

    is_filtered = True
    influenced = "count(distinct recipient_number::bigint << 31 | goal_number)"

    def __init__(
        self,
        marts: DuckDBPyConnection,
        span: DateRange,
        channel: Channel | None,
        least: int,
        wanted: Collection[str],
        *,
        is_group: bool,
    ) -> None:
        super().__init__(marts)
        self.span, self.channel, self.least, self.wanted = span, channel, least, wanted
        group = "inner join memory.group_people using (recipient_number)" if is_group else ""
        self._parts = {
            "group": group,
            "rows": f"filter_engagements {group}",
            "channel": _CHANNELS[channel],
        }
        self._days: dict[Subjects, str] = {}
        self._periods: dict[Hashable, str] = {}
        self._pages: dict[Subjects, str] = {}
        self._visits: dict[Subjects, Visits] = {}
        self._numbers = count()

    def days(self, subjects: Subjects) -> str:
        return f"from {self._days_table(subjects)}"

    def periods(self, subjects: Subjects, days: DateRange) -> str:
        if len(subjects.keys) <= _FEW:
            return self.days(subjects)
        since = (days.previous() or days).first_day
        ends = {"since": since, "first_day": days.first_day, "until": days.last_day}
        if (key := (subjects, days.first_day, days.last_day)) not in self._periods:
            self._periods[key] = self._add_up(subjects, _PERIOD, ends)
        return f"from {self._periods[key]}"

    def people(self, subjects: Subjects, days: DateRange) -> str:
        if subjects.keys == (EVERYTHING,):
            enough = self._sql(_ENOUGH_READERS, days=self._days_table(subjects))
            if self.marts.execute(enough, self.used(enough, days.ends)).fetchall():
                return enough
        if len(subjects.keys) <= _FEW:
            return self._people_of_few(subjects, days)
        numbers = self._table(self._sql(_NUMBERS, subjects), subjects.parameters)
        may_repeat, periods = (
            "true" if subjects.scheme else "is_reread",
            self.periods(subjects, days),
        )
        return self._sql(_PEOPLE, numbers=numbers, may_repeat=may_repeat, periods=periods)

    def credits(self, subjects: Subjects) -> str:
        return _CREDITS.format(touches=self._sql(_TOUCHES, subjects))

    def converters(self, subjects: Subjects) -> str:
        return _CONVERTERS.format(touches=self._sql(_TOUCHES, subjects))

    def topic_pages(self) -> str:
        self.marts.execute(self._sql(_AUDIENCES))
        return self._sql(_TOPIC_PAGES)

    def read_by_too_few(self, subjects: Subjects, spans: Sequence[Span]) -> set[Span]:
        sql = self._sql(_READ_BY_TOO_FEW, subjects, days=self._days_table(subjects))
        names = ("subjects", "firsts", "lasts")
        columns = {name: [each[place] for each in spans] for place, name in enumerate(names)}
        return set(
            self.marts.execute(sql, self.used(sql, subjects.parameters | columns)).fetchall()
        )

    def _people_of_few(self, subjects: Subjects, days: DateRange) -> str:
        if subjects not in self._visits:
            masks = self._table(self._sql(_MASKS, subjects), subjects.parameters)
            if "return_rate" not in self.wanted:
                return self._sql(_REACH_OF_FEW, masks=masks)
            rows = self._sql("(from {rows} where {channel})")
            visits = Visits(self.marts, rows, masks, len(subjects.keys), self.span)
            with ThreadPoolExecutor(1) as meanwhile:
                sorting = meanwhile.submit(visits.sort)
                self._days_table(subjects)
            sorting.result()
            self._visits[subjects] = visits
        counts = self._visits[subjects].count(days)
        return f"from {self._table(_COUNTED, subjects.parameters | counts)}"

    def _days_table(self, subjects: Subjects) -> str:
        """One that was made for more subjects will do."""
        wanted = set(subjects.keys) - {EVERYTHING}
        for made, table in self._days.items():
            if not wanted or (made.scheme == subjects.scheme and wanted <= set(made.keys)):
                return table
        ends = {"since": self.span.first_day, "until": self.span.last_day}
        return self._days.setdefault(subjects, self._add_up(subjects, "{0}", ends))

    def _add_up(self, subjects: Subjects, placed: str, ends: Mapping[str, object]) -> str:
        """`placed` is SQL for the day on which the day `{0}` is to count."""
        if EVERYTHING not in subjects.keys:
            subjects = replace(subjects, keys=(EVERYTHING, *subjects.keys))
        day, emailed_on = placed.format("day"), placed.format("emailed_on")
        is_emailed = self.channel != "site" and not _OF_EMAIL.isdisjoint(self.wanted)
        if is_emailed:
            self.marts.execute(self._sql(_AUDIENCES))
        sql = self._sql(
            _DAYS,
            sums=", ".join(
                f"{f'sum({column})' if name in self.wanted else '0'} as {column}"
                for name, column in _COSTLY_SUMS.items()
            ),
            reader="0" if placed == _PERIOD else _READER,
            day=day,
            emailed_on=emailed_on,
            combinations=self._table(self._sql(_COMBINATIONS, subjects), {}),
            links_sent=self._sql(_LINKS_SENT, subjects, emailed_on=emailed_on)
            if is_emailed
            else "select 0 as links_sent limit 0",
        )
        return self._table(sql, {**ends, "is_emailed": is_emailed})

    def _table(self, sql: str, parameters: Mapping[str, object]) -> str:
        name = f"memory.filtered_{next(self._numbers)}"
        self.marts.execute(f"create table {name} as {sql}", self.used(sql, parameters))
        return name

    def _sql(self, template: str, subjects: Subjects | None = None, **parts: str) -> str:
        pages = self._pages_of(subjects) if subjects else ""
        return template.format(**self._parts, **parts, subject_pages=pages)

    def _pages_of(self, subjects: Subjects) -> str:
        """Each `subject` and `page_number`, with the subject's `share` of the page's credit."""
        if subjects not in self._pages:
            self.marts.execute(_ALL_PAGES)
            sql = _SUBJECT_PAGES.format(own=_TOPICS if subjects.scheme else _PAGES)
            self._pages[subjects] = self._table(sql, subjects.parameters)
        return f"from {self._pages[subjects]}"
