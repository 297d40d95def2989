"""The topic or page, days and filters that a request selects, and the figures for them."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TypeVar, get_args

from tagging_platform.console.common import RequestContext
from tagging_platform.console.explore.parameters import DateParams, ExploreParams
from tagging_platform.core.errors import InputError, NotFoundError
from tagging_platform.core.records import Record
from tagging_platform.marts.queries import goals_and_gaps
from tagging_platform.marts.queries.all_time_metrics import TopicScope
from tagging_platform.marts.queries.date_range import DateRange
from tagging_platform.marts.queries.figures import MetricName, listed_pages, listed_topics, measure
from tagging_platform.marts.queries.metric_records import (
    ContentGap,
    DailyMetrics,
    Figures,
    GoalCredit,
    MartTopic,
    PageFigures,
    PageRef,
    TopicAudience,
    TopicFigures,
)
from tagging_platform.marts.queries.reading import EVERYTHING, Reading, Subjects
from tagging_platform.marts.queries.schemes import shown_scheme
from tagging_platform.marts.queries.timelines import read_points
from tagging_platform.marts.queries.topics_and_pages import find_topic
from tagging_platform.marts.reading_filters import open_reading
from tagging_platform.tagging.tags.withheld_pages import GOAL, WithheldNames, WithheldTopics

Row = TypeVar("Row", TopicFigures, PageFigures)

_OF_A_GOAL = {"converters", "conversion_rate", "conversions", "conversion_value"}


class ExploreSelection:
    """Reads what the parameters select. The lists are empty until there is data.

    A screen names the metrics that it shows as `wanted`, and the costly others are left blank.
    """

    def __init__(
        self,
        context: RequestContext,
        params: ExploreParams,
        page: PageRef | None = None,
        wanted: Collection[str] = (*get_args(MetricName), "clicks", "page_views"),
        *,
        measures_subtopics: bool = True,
    ) -> None:
        self.home, self.marts = context.home, context.marts
        self.params, self.page, self.filters = params, page, params.filters.of_reading
        self.scheme = shown_scheme(self.marts, params.scheme)
        topic_id = params.topic_id or None
        self.topic = find_topic(self.marts, self.scheme, topic_id) if topic_id else None
        self.scope = TopicScope(self.marts, self.scheme, topic_id)
        self.key = page.url if page else topic_id or EVERYTHING
        self.sort: MetricName = params.sort or "reach"
        self._wanted = {*wanted, self.sort}
        self._measures_subtopics = measures_subtopics
        self._days = params.dates.resolve(self.marts)
        self.has_data = self._days is not None
        self._withheld = WithheldNames.read(self.home.state).of_kind(GOAL) if self.filters else []
        self.goals = [g for g in goals_and_gaps.list_goals(self.marts) if g not in self._withheld]

    @property
    def reading_days(self) -> DateRange:
        if self._days is None:
            raise NotFoundError("Nothing has been sent or read yet. Import a log first.")
        return self._days

    @cached_property
    def days(self) -> DateRange:
        """All time also holds the goals that came after the last reading."""
        if self.params.dates == DateParams():
            return goals_and_gaps.with_all_goals(self.marts, self.reading_days)
        return self.reading_days

    @cached_property
    def goal(self) -> str | None:
        """The goal whose conversions are counted, if any are wanted."""
        asked = self.params.filters.goal
        if asked and asked in self._withheld:
            raise InputError("That goal is or may be sensitive, so it takes no other filter.")
        goal = goals_and_gaps.choose_goal(self.goals, asked)
        return goal if self._wanted & _OF_A_GOAL else None

    @cached_property
    def reading(self) -> Reading:
        earlier = self.params.dates.earlier(self.days)
        periods = (self.days, self.days.previous(), earlier.days if earlier else None)
        first = min(each.first_day for each in periods if each)
        span = self.days.model_copy(update={"first_day": first})
        return open_reading(self.home, self.marts, self.filters, span, self._wanted)

    @cached_property
    def subjects(self) -> Subjects:
        """What is selected, and the topics right beneath it."""
        if self.page:
            return Subjects((self.key,))
        beneath = (each.topic_id for each in self.subtopics if self._measures_subtopics)
        return Subjects((self.key, *beneath), self.scheme)

    @cached_property
    def figures(self) -> dict[str, Figures]:
        """Of `subjects`, less those that a filter leaves with too few readers."""
        return self.measure(self.subjects, self.days) if self.has_data else {}

    def measure(self, subjects: Subjects, days: DateRange) -> dict[str, Figures]:
        return measure(self.reading, subjects, days, self.goal)

    def own_topic(self) -> TopicFigures | None:
        own = [each for each in self._listed if each.topic_id == self.key]
        return next(iter(self._rows(TopicFigures, own, "topic_id", self.figures)), None)

    @cached_property
    def subtopics(self) -> list[MartTopic]:
        """Those of the selected topic, or the clusters."""
        return [] if self.page else [each for each in self._listed if each.topic_id != self.key]

    def topics(self) -> list[TopicFigures]:
        return self._rows(TopicFigures, self.subtopics, "topic_id", self.figures)

    @cached_property
    def listed_pages(self) -> list[PageRef]:
        return listed_pages(self.marts, self.topic)

    def pages(self) -> list[PageFigures]:
        subjects = Subjects(tuple(each.url for each in self.listed_pages))
        figures = self.measure(subjects, self.days) if self.has_data else {}
        return self._rows(PageFigures, self.listed_pages, "url", figures)

    def daily(self) -> Sequence[DailyMetrics]:
        if not self.has_data or (self.filters and self.key not in self.figures):
            return []
        own = Subjects((self.key,), self.subjects.scheme)
        return read_points(self.reading, own, self.days, "day", self.goal)

    def goal_credits(self) -> list[GoalCredit]:
        """For the goal that was asked for, or else for every goal."""
        goals = [self.goal] if self.goal and self.params.filters.goal else self.goals
        if not self.has_data:
            return []
        return goals_and_gaps.goal_credits(self.reading, self.scope, goals, self.days)

    def gaps(self) -> list[ContentGap]:
        if not self.has_data:
            return []
        gaps = goals_and_gaps.content_gaps(self.reading, self.scope, self.days)
        return [each for each in gaps if not self.filters or each.topic_id in self.figures]

    def audiences(self) -> list[TopicAudience]:
        """None for a topic that has been withheld since the build."""
        is_withheld = (self.scheme, self.key) in WithheldTopics.read(self.home.state).all
        return [] if is_withheld else self.scope.audiences()

    @cached_property
    def _listed(self) -> list[MartTopic]:
        return listed_topics(self.scope)

    def _rows(
        self, kind: type[Row], listed: Sequence[Record], key: str, figures: Mapping[str, Figures]
    ) -> list[Row]:
        """In the order asked for, with nulls last."""
        found = ((each, figures.get(getattr(each, key))) for each in listed)
        rows = [kind.model_validate(vars(each) | vars(own)) for each, own in found if own]

        def place(row: Row) -> tuple[bool, float, int]:
            value = getattr(row, self.sort)
            return value is None, -(value or 0), -row.engagements

        return sorted(rows, key=place)
