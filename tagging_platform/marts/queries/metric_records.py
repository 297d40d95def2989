"""The records of topic and page metrics. A topic's metrics include those of its subtopics.

A field with `exclude=True` is for recommendations, and is left out of the API and the downloads.
"""

from datetime import date

from pydantic import Field

from tagging_platform.core.records import LinkId, Record


class MartTopic(Record):
    """A row of the `topics` mart."""

    scheme: str
    topic_id: str
    parent_id: str | None
    name: str
    path: str
    description: str | None


class PlacedTopic(MartTopic):
    """A topic, with the cluster that it is in."""

    cluster_id: str
    is_sensitive: bool


class PageRef(Record):
    """The id, URL and title of a page."""

    link_id: LinkId
    url: str
    title: str | None


class MartPage(PageRef):
    """A row of the `links` mart."""

    status: str
    is_goal_page: bool | None


class ReadingTotals(Record):
    """The measures of reading that all pages have together, for a range of days."""

    engagements: int
    links_sent: int
    clicks_per_link_sent: float | None
    reading_depth: float | None


class ReadingMetrics(Record):
    """The metrics of the Impact and Engagement views, for a range of days."""

    reach: int
    """Distinct people."""
    engagements: int
    share_of_attention: float | None
    """Its engagements over all engagements."""
    trend: float | None
    """The change in engagements from as many days just before, as a share."""
    links_sent: int
    clicks_per_link_sent: float | None
    reading_depth: float | None
    """The mean number of pages read in the email or session in which it was read."""
    return_rate: float | None
    """Of the days on which a person read it, the share on which they had read it before."""


class Conversions(Record):
    """One goal's conversions in some days. Under a filter, null if they are of too few people."""

    conversions: float | None
    """By linear attribution, on the day that the goal was reached."""
    conversion_value: float | None
    goal: str | None


class Converters(Record):
    """The readers in some days whose reading led up to one goal."""

    converters: int | None
    conversion_rate: float | None
    """`converters` over `reach`."""


class TotalFigures(Conversions, ReadingTotals):
    """What Explore shows of all pages together."""


class Figures(Conversions, Converters, ReadingMetrics):
    """What Explore shows of a topic or a page."""


class TopicFigures(Figures, MartTopic):
    """A topic's figures for a range of days."""

    @property
    def key(self) -> str:
        return self.topic_id


class PageFigures(Figures, PageRef):
    """A page's figures for a range of days."""

    @property
    def key(self) -> str:
        return self.url


class DailyReading(Record):
    """The reading of one UTC day. Under a filter, null if too few people read."""

    day: date
    engagements: int | None
    clicks: int | None
    page_views: int | None


class DailyMetrics(Conversions, DailyReading):
    """The metrics of one UTC day."""


class FunnelRole(Record):
    """A model's scores for a topic's current pages, from 0 to 100 for each funnel stage."""

    topic_id: str
    name: str
    role: str
    """`attracts`, `persuades`, `closes` or `retains`."""
    role_evidence: str | None = None
    """`journeys` or `text`, whichever shows the role beyond chance. If null, it is a leaning."""
    role_lift: float | None = None
    """For `journeys`, how many times its usual share of the reading it has at that point."""
    awareness: float
    consideration: float
    conversion: float
    retention: float
    pages: int


class TopicPair(Record):
    """Two topics that people read before converting, over all time. Association, not cause."""

    topic_a: str
    name_a: str
    topic_b: str
    name_b: str
    shared_conversions: int
    lift: float
    lift_low: float | None
    """The ends of a 95% interval."""
    lift_high: float | None
    is_significant: bool
    """By a stricter test than the lift, which also uses those who did not convert."""


class GoalCredit(Record):
    """The conversions of a goal that are attributed to a topic."""

    goal: str
    goal_conversions: int
    topic_id: str | None
    """Null for the credit that no topic earned."""
    name: str | None
    influenced: int
    first_touch: float
    last_touch: float
    linear_touch: float
    linear_touch_value: float


class ContentGap(Record):
    """A topic's share of what people read beside its share of links emailed."""

    topic_id: str
    name: str
    demand_share: float
    supply_share: float
    gap: float
    is_gap: bool | None
    """Whether demand clearly exceeds supply. Null under a filter, where that is not tested."""


class TopicAudience(Record):
    """The members of a segment who have ever engaged with a topic."""

    segment_id: str
    segment: str
    people: int
    share_of_segment: float
    share_of_topic: float
    members: int = Field(exclude=True)
    rule: str = Field(exclude=True)
    is_ready_made: bool = Field(exclude=True)


class TopicSize(Record):
    """A topic's current pages other than goal pages, and its people over all time."""

    content_pages: int
    readers: int
    converters: int


class JourneyStep(Record):
    """Where visitors to a page came from or went, over all time."""

    direction: str
    """`from` or `to`."""
    link_id: LinkId | None
    url: str | None
    """Null where the session began or ended on the page."""
    title: str | None
    transitions: int


class JourneyTotals(Record):
    """The site views of several pages together, over all time."""

    page_views: int
    entries: int
    exits_without_goal: int


class PageJourney(Record):
    """A page's place in site sessions, over all time. Reloads are not steps."""

    page_views: int
    entries: int
    reloads: int
    exits: int
    exits_without_goal: int
    median_step: float
    steps: list[JourneyStep]
