"""Adds the facts for a range of days: a subject's metrics, compared with those of its peers."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from tagging_platform.activation.insights.fact_writer import FactWriter
from tagging_platform.activation.insights.payload import Entity, Payload
from tagging_platform.activation.insights.significance import FEWEST_TRIALS, Baseline, Rate
from tagging_platform.marts.queries.date_range import DateRange
from tagging_platform.marts.queries.figures import measure
from tagging_platform.marts.queries.metric_records import Figures
from tagging_platform.marts.queries.pages_in_review import pages_in_review
from tagging_platform.marts.queries.peers import engagements_per_conversion, with_goal_page
from tagging_platform.marts.queries.reading import EVERYTHING, Reading, Subjects


class RateCounts(NamedTuple):
    """The counts behind the click and conversion rates of a topic or page."""

    reach: int = 0
    engagements: int = 0
    links_sent: int = 0
    links_clicked: int = 0
    converters: int = 0
    has_goal_page: bool = False

    def click_rate(self) -> Rate:
        return Rate(self.links_clicked, self.links_sent, _repeats(self))

    def conversion_rate(self) -> Rate:
        return Rate(self.converters, self.reach)


@dataclass(frozen=True)
class PeerGroup:
    """Topics by id or pages by URL, each of which is compared with the sum of the others."""

    counts: Mapping[str, RateCounts]
    name: str

    def baseline(self, key: str, rate_of: Callable[[RateCounts], Rate]) -> Baseline:
        others = [counts for other, counts in self.counts.items() if other != key]
        pooled = rate_of(RateCounts._make(map(sum, zip(RateCounts(), *others, strict=True))))
        values = [rate.value for rate in map(rate_of, others) if rate.trials >= FEWEST_TRIALS]
        return Baseline(self.name, pooled, median(values) if values else None)


class Measured:
    """Explore's figures for some topics or pages, less those that were neither sent nor read."""

    def __init__(
        self, reading: Reading, subjects: Subjects, days: DateRange, goal: str | None
    ) -> None:
        self.reading, self.scheme, self.days = reading, subjects.scheme, days
        found = measure(reading, Subjects((EVERYTHING, *subjects.keys), self.scheme), days, goal)
        self.all_engagements = found.pop(EVERYTHING).engagements
        self.figures = {key: row for key, row in found.items() if row.engagements or row.links_sent}
        self._with_goal_page = with_goal_page(reading.marts, self.scheme)

    def counts(self, keys: Iterable[str]) -> dict[str, RateCounts]:
        return {
            key: RateCounts(
                row.reach,
                row.engagements,
                row.links_sent,
                round((row.clicks_per_link_sent or 0) * row.links_sent),
                row.converters or 0,
                key in self._with_goal_page,
            )
            for key in keys
            if (row := self.figures.get(key))
        }


def add_rates(
    writer: FactWriter, entity: Entity, peers: PeerGroup, key: str, family: int = 1
) -> None:
    """Adds reach, and the click and conversion rates with their standing among the peers."""
    row = peers.counts.get(key, RateCounts())
    if not writer.is_small(row.reach):
        writer.add(entity, "reach", row.reach)
    if not writer.is_small(row.links_sent):
        writer.add(entity, "links_sent", row.links_sent)
    # Many clicks by a few people would make the group look large enough to report.
    if not writer.is_small(row.reach) or row.links_clicked < writer.min_cell_size:
        baseline = peers.baseline(key, RateCounts.click_rate)
        writer.add_comparison(entity, "click_rate", row.click_rate(), baseline, family)
    # Those who only open a goal's form are readers and never converters, which lowers the rate.
    content = {other: each for other, each in peers.counts.items() if not each.has_goal_page}
    baseline = PeerGroup(content, peers.name).baseline(key, RateCounts.conversion_rate)
    is_above = row.converters * baseline.pooled.trials > baseline.pooled.hits * row.reach
    # Where no goals are logged, a rate of zero would read as a failure.
    if (row.converters or baseline.pooled.hits) and (is_above or not row.has_goal_page):
        writer.add_comparison(entity, "conversion_rate", row.conversion_rate(), baseline, family)


def add_scales(payload: Payload, marts: DuckDBPyConnection, days: DateRange) -> None:
    """Adds what puts every rule's stake on one scale."""
    within = min(days.last_day, days.newest) - max(days.first_day, days.oldest)
    payload.share_of_days = round((within.days + 1) / ((days.newest - days.oldest).days + 1), 3)
    if scale := engagements_per_conversion(marts, days):
        payload.clicks_per_conversion = round(scale, 1)


def add_pages_in_review(
    writer: FactWriter, topic: Entity, marts: DuckDBPyConnection, days: DateRange
) -> None:
    waiting = pages_in_review(marts, str(topic.scheme), str(topic.key), days)
    if waiting.pages:
        writer.add(topic, "pages_in_review", waiting.pages)
    if waiting.engagements >= writer.fewest_trials:
        writer.add(topic, "engagements_in_review", waiting.engagements)


def add_overview(writer: FactWriter, row: Figures) -> None:
    """Adds the subject's metrics that are not compared with anything."""
    measures = ["engagements"]
    if row.reach >= FEWEST_TRIALS:
        measures += ["reading_depth", "return_rate"]
    for name in measures:
        writer.add(writer.subject, name, getattr(row, name))


def add_attention(writer: FactWriter, now: Measured, key: str) -> None:
    """Compares the share of attention with the previous range's. Counts would follow each send."""
    row, standing = now.figures[key], None
    share = Rate(row.engagements, now.all_engagements, _repeats(row))
    if previous := now.days.previous():
        then = measure(now.reading, Subjects((EVERYTHING, key), now.scheme), previous, None)
        earlier = then[key]
        if not writer.is_small(earlier.reach):
            before = Rate(earlier.engagements, then[EVERYTHING].engagements, _repeats(earlier))
            standing = writer.standing(share, before)
            writer.add_rate(writer.subject, "share_before", before)
            if not writer.is_small(earlier.links_sent):
                writer.add(writer.subject, "links_sent_before", earlier.links_sent)
            if earlier.engagements >= FEWEST_TRIALS:
                writer.add(writer.subject, "trend", row.trend)
    writer.add_rate(writer.subject, "share_of_attention", share, standing)


def _repeats(row: RateCounts | Figures) -> float:
    return row.engagements / row.reach if row.reach else 1
