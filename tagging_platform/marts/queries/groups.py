"""The people whom a filter selects, and whether their figures could single anyone out."""

from collections.abc import Callable, Iterator, Sequence

from duckdb import DuckDBPyConnection

from tagging_platform.core.records import Record
from tagging_platform.marts.queries.typed_rows import mart_records

_MEMBERS = """
    filter_members inner join (
        select group_number, segment_id is not null as is_segment from filter_groups
        where segment_id = $segment_id or (attribute = $attribute and value = lower($value))
    ) using (group_number)
"""
_CHOSEN = """
    create table memory.chosen as
    select
        recipient_number,
        bool_or(is_segment) as in_segment,
        bool_or(not is_segment) as has_value,
        count(*) = 2 as is_shared
    from {members}
    group by recipient_number
"""
_CHOSEN_BY_ONE = """
    create table memory.chosen as
    select recipient_number, is_segment as in_segment, not is_segment as has_value,
        true as is_shared
    from {members}
"""
_GROUP = """
    create table memory.group_people as select recipient_number from memory.chosen where is_shared
"""
_COUNTS = """
    coalesce(sum(in_segment::int), 0) as in_segment,
    coalesce(sum(has_value::int), 0) as with_value,
    coalesce(sum(is_shared::int), 0) as shared
"""
_OF_EVERYONE = f"""
    select null as attribute, (select count(*) from recipients) as people, {_COUNTS}
    from memory.chosen
"""  # noqa: S608 - a constant
# A single filter can be subtracted only from a group of about its size, or that of the rest.
_OF_GROUPS = f"""
    select attribute, people, coalesce(columns(['in_segment', 'with_value', 'shared']), 0)
    from filter_groups left join (
        select group_number, {_COUNTS}
        from filter_members inner join memory.chosen using (recipient_number)
        where group_number in (
            select group_number from filter_groups
            where $parts > 1 or least(abs(people - $own), abs(people - $rest)) < $least
        )
        group by group_number
    ) using (group_number)
"""  # noqa: S608 - a constant


class _Overlap(Record):
    """Some people: how many there are, and how many of them each part of the filter selects."""

    attribute: str | None
    people: int
    in_segment: int
    with_value: int
    shared: int
    """Those whom the whole filter selects."""


def gather_group(
    marts: DuckDBPyConnection,
    least: int,
    segment_id: str | None,
    attribute: str | None,
    value: str | None,
) -> str | None:
    """Fills `memory.group_people`. Returns the reason if their figures must not be shown."""
    parts = bool(segment_id) + bool(attribute)
    names = {"segment_id": segment_id, "attribute": attribute, "value": value}
    marts.execute((_CHOSEN if parts > 1 else _CHOSEN_BY_ONE).format(members=_MEMBERS), names)
    marts.execute(_GROUP)
    [everyone] = mart_records(marts, _Overlap, _OF_EVERYONE)
    if everyone.shared < least:
        return f"Fewer than {least:,} people match, which is too few to show."
    sizes = {"own": everyone.shared, "rest": everyone.people - everyone.shared, "least": least}
    groups = mart_records(marts, _Overlap, _OF_GROUPS, sizes | {"parts": parts})
    wholes: list[Callable[[_Overlap], int]] = [lambda each: each.people]
    if parts > 1:
        wholes += [lambda each: each.in_segment, lambda each: each.with_value]
    for size_of in wholes:
        if any(
            0 < rest < least for rest in _remainders(everyone, groups, size_of, attribute, least)
        ):
            return (
                "This group is not shown, because subtracting it from another would leave the "
                f"reading of fewer than {least:,} people."
            )
    return None


def _remainders(
    everyone: _Overlap,
    groups: Sequence[_Overlap],
    size_of: Callable[[_Overlap], int],
    attribute: str | None,
    least: int,
) -> Iterator[int]:
    """How many people each subtraction leaves, among those whom `size_of` counts.

    Where it takes several groups to leave a few, it is enough to hide the smallest.
    """
    whole, own = size_of(everyone), everyone.shared
    shown = [each for each in groups if size_of(each) >= least]
    yield whole - own
    for other in shown:
        yield size_of(other) + own - 2 * other.shared
        if not other.shared and own <= size_of(other):
            yield whole - own - size_of(other)
    values = [size_of(each) for each in shown if attribute and each.attribute == attribute]
    if values and own == min(values):
        yield whole - sum(values)
