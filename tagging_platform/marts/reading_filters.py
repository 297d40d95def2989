"""Decides whose reading Explore may show under a filter by channel, segment or attribute."""

from collections.abc import Collection
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from tagging_platform.core.errors import InputError, NotFoundError
from tagging_platform.ingest.attributes.attribute_store import list_attributes
from tagging_platform.marts.connection import StaleMartsError
from tagging_platform.marts.export_policy import may_hold_unprofiled
from tagging_platform.marts.freshness import are_marts_current
from tagging_platform.marts.queries.date_range import DateRange
from tagging_platform.marts.queries.filtered_reading import Channel, FilteredReading
from tagging_platform.marts.queries.groups import gather_group
from tagging_platform.marts.queries.reading import Reading
from tagging_platform.marts.redaction import is_reading_withheld_since
from tagging_platform.marts.segments.catalogue import Segment, list_segments
from tagging_platform.marts.segments.holdout_store import holdout_of
from tagging_platform.marts.segments.published_members import is_built
from tagging_platform.marts.segments.rules import HasAttribute, conditions_of
from tagging_platform.storage.home import Home

_AFTER_THE_BUILD = "This filter works again after the next build, which starts by itself."


@dataclass(frozen=True)
class Filters:
    """All that are given apply together."""

    channel: Channel | None = None
    segment_id: str | None = None
    attribute: str | None = None
    value: str | None = None

    @property
    def is_of_people(self) -> bool:
        return bool(self.segment_id or self.attribute)

    def __bool__(self) -> bool:
        return self.is_of_people or self.channel is not None


def open_reading(
    home: Home,
    marts: DuckDBPyConnection,
    filters: Filters,
    span: DateRange,
    wanted: Collection[str],
) -> Reading:
    """Raises `InputError` for a group that may not be shown, and `StaleMartsError` if not yet."""
    if not filters:
        return Reading(marts)
    # Grouping by two million small numbers, or fewer, then uses an array and not a hash table.
    marts.execute("set perfect_ht_threshold = 21")
    least = home.settings.privacy.min_cell_size
    if filters.attribute:
        _check_attribute(home, filters.attribute)
    if filters.segment_id:
        _check_segment(home, marts, filters.segment_id)
    if filters.is_of_people:
        _check_marts(home, marts)
        if why := gather_group(marts, least, filters.segment_id, filters.attribute, filters.value):
            raise InputError(why)
    return FilteredReading(
        marts, span, filters.channel, least, wanted, is_group=filters.is_of_people
    )


def _check_attribute(home: Home, name: str) -> None:
    if (attribute := list_attributes(home.state).get(name)) is None:
        raise NotFoundError("There is no such attribute. It may have been deleted.")
    if attribute.is_sensitive:
        raise InputError(f"The attribute {name} is sensitive, so no reading is broken down by it.")


def _check_segment(home: Home, marts: DuckDBPyConnection, segment_id: str) -> None:
    segment = next((each for each in list_segments(home) if each.segment_id == segment_id), None)
    if segment is None:
        raise NotFoundError("There is no such segment. It may have been deleted or merged.")
    for condition in conditions_of(segment.usable_rule()):
        if isinstance(condition, HasAttribute):
            _check_attribute(home, condition.name)
    _check_holdout(home, segment)
    if not is_built(home, marts, segment):
        raise StaleMartsError(f"{segment.name!r} is new or has changed. {_AFTER_THE_BUILD}")


def _check_holdout(home: Home, segment: Segment) -> None:
    if (holdout := holdout_of(home, segment)) and holdout.is_withheld(home):
        raise InputError(
            f"{segment.name!r} has a holdout whose people were chosen by a topic that is or may be "
            "sensitive, so its reading is withheld."
        )


def _check_marts(home: Home, marts: DuckDBPyConnection) -> None:
    """Taking rows out at once would show what they were, to anyone who kept the earlier view."""
    if are_marts_current(home):
        return
    if may_hold_unprofiled(home) or is_reading_withheld_since(home, marts):
        raise StaleMartsError(
            f"A privacy decision has yet to reach these figures. {_AFTER_THE_BUILD}"
        )
