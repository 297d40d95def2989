"""Segments as the last build worked them out. Only these members leave the platform."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl
from duckdb import DuckDBPyConnection

from tagging_platform.marts.connection import HOW_TO_REBUILD, StaleMartsError, open_marts
from tagging_platform.marts.export_policy import Addressees, choose_addressees
from tagging_platform.marts.freshness import are_marts_current, published_inputs
from tagging_platform.marts.queries.holdouts import is_built_as_running, read_groups
from tagging_platform.marts.queries.top_interests import top_interests
from tagging_platform.marts.redaction import open_redacted_marts, redact
from tagging_platform.marts.segments.catalogue import Segment
from tagging_platform.marts.segments.holdout_store import WITHHELD, holdout_of, list_holdouts
from tagging_platform.marts.segments.syntax import format_rule
from tagging_platform.storage.home import Home

_MEMBERS = """
    select recipient_id, email
    from segment_members inner join recipients using (recipient_id)
    where segment_id = ?
    order by email
"""


class PublishedSize(NamedTuple):
    """A segment's members at the last build."""

    people: int
    people_with_address: int


def published_sizes(home: Home, segments: list[Segment]) -> dict[str, PublishedSize]:
    """Sizes by id, for the segments whose rules and holdouts are the ones that were built."""
    if published_inputs(home) is None:
        return {}
    with open_marts(home) as marts:
        return _sizes(home, marts, segments)


def read_addressees(home: Home, segment: Segment, *, allow_stale: bool = False) -> Addressees:
    """The members who may be exported. `allow_stale` never allows an outdated rule's members."""
    is_current, holdout = are_marts_current(home), holdout_of(home, segment)
    with open_marts(home) as marts:
        _require_built(home, marts, segment)
        if not (is_current or allow_stale):
            raise StaleMartsError(f"The marts are out of date. {HOW_TO_REBUILD}")
        if not is_current and redact(home, marts):
            raise StaleMartsError(
                f"The marts still hold pages that are now withheld. {HOW_TO_REBUILD}"
            )
        members = pl.DataFrame(marts.sql(_MEMBERS, params=[segment.segment_id]))
        groups, problem = None, None
        if holdout and is_built_as_running(marts, holdout.holdout_id):
            groups = read_groups(marts, holdout.holdout_id)
            # The mart of members leaves them out already. They are added to be accounted for.
            members.vstack(
                groups.filter("is_held_out", "is_member").select(members.columns), in_place=True
            )
            problem = WITHHELD if holdout.is_withheld(home) else None
    members = members.select("email", "recipient_id")
    addressees = choose_addressees(home, repr(segment.name), members, noun="members", groups=groups)
    return replace(addressees, objection=segment.problem or problem or addressees.objection)


def count_not_held_out(home: Home, segment: Segment) -> int | None:
    """The members at the last build, less those held out. None unless a holdout is running."""
    if not ((holdout := holdout_of(home, segment)) and holdout.is_running):
        return None
    with open_marts(home) as marts:
        _require_built(home, marts, segment)
        query = "select count(*) from segment_members where segment_id = ?"
        return int(marts.execute(query, [segment.segment_id]).fetchall()[0][0])


def is_held_out(home: Home, segment: Segment, recipient_id: str) -> bool:
    if not ((holdout := holdout_of(home, segment)) and holdout.is_running):
        return False
    with open_marts(home) as marts:
        groups = read_groups(marts, holdout.holdout_id)
    return not groups.filter("is_held_out", recipient_id=recipient_id).is_empty()


def export_members(
    home: Home, segment: Segment, *, allow_stale: bool = False, has_interests: bool = False
) -> Addressees:
    """The file goes to other systems, so by default it has only `email` and `recipient_id`."""
    segment.usable_rule()
    addressees = read_addressees(home, segment, allow_stale=allow_stale).for_export()
    return with_interests(home, segment, addressees) if has_interests else addressees


def with_interests(home: Home, segment: Segment, addressees: Addressees) -> Addressees:
    """Adds the columns of `TopInterests` to those of the segment who may be exported."""
    with open_redacted_marts(home) as marts:
        interests = top_interests(marts, segment.segment_id).drop("email")
    people = addressees.people.join(interests, "recipient_id", "left", maintain_order="left")
    return replace(addressees, people=people)


def is_built(home: Home, marts: DuckDBPyConnection, segment: Segment) -> bool:
    """Whether the marts have the segment's members by its rule and holdout as they are now."""
    return bool(_sizes(home, marts, [segment]))


def _require_built(home: Home, marts: DuckDBPyConnection, segment: Segment) -> None:
    if not is_built(home, marts, segment):
        raise StaleMartsError(f"The marts do not have {segment.name!r} as it is. {HOW_TO_REBUILD}")


def _sizes(
    home: Home, marts: DuckDBPyConnection, segments: list[Segment]
) -> dict[str, PublishedSize]:
    undrawn = {
        holdout.segment_id
        for holdout in list_holdouts(home)
        if holdout.is_running and not is_built_as_running(marts, holdout.holdout_id)
    }
    segments = [each for each in segments if each.segment_id not in undrawn]
    query = "select segment_id, rule, problem, people, people_with_address from segments"
    rows = marts.execute(query).fetchall()
    now = {(each.segment_id, format_rule(each.rule), each.problem) for each in segments}
    return {row[0]: PublishedSize(*row[3:]) for row in rows if row[:3] in now}
