"""Counts the readers of a few subjects, and their returns, among millions of engagements.

That needs each person's days. Sorting one number for each engagement finds them in a third of the
time that DuckDB takes to group by person and day.
"""

from datetime import date

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from tagging_platform.marts.queries.date_range import DateRange

_PACKED = """
    select (recipient_number::bigint * {days} + (day - $oldest)) * {kinds} + mask_number as packed
    from {rows} inner join (
        select page_number, cast(dense_rank() over (order by mask) - 1 as int) as mask_number
        from {masks}
    ) using (page_number)
    where day between $oldest and $last_day
"""


class Visits:
    """The days on which each person read, up to the end of `span`. `sort` comes before `count`.

    `rows` is SQL for some of `filter_engagements`. The table `masks` gives each `page_number` a
    `mask`, which has a bit for each of so many `subjects`.
    """

    def __init__(
        self, marts: DuckDBPyConnection, rows: str, masks: str, subjects: int, span: DateRange
    ) -> None:
        self._oldest, self._subjects = span.oldest, subjects
        distinct = marts.execute(f"select distinct mask from {masks} order by mask")  # noqa: S608
        narrowest = np.min_scalar_type((1 << subjects) - 1)
        self._lookup = np.array([mask for (mask,) in distinct.fetchall()], narrowest)
        self._day_bits = self._number(span.newest).bit_length()
        self._mask_bits = len(self._lookup).bit_length()
        sizes = {"days": 1 << self._day_bits, "kinds": 1 << self._mask_bits}
        ends = {"oldest": span.oldest, "last_day": min(span.last_day, span.newest)}
        found = marts.sql(_PACKED.format(rows=rows, masks=masks, **sizes), params=ends)
        self._packed = pl.DataFrame(found)["packed"]

    def sort(self) -> None:
        """It takes one core and no connection, so a query can run meanwhile."""
        packed = self._packed.to_numpy(writable=True)
        self._packed = self._packed.clear()
        packed.sort()
        read = self._lookup[packed & (1 << self._mask_bits) - 1]
        packed >>= self._mask_bits
        starts = _starts(packed)
        visits = packed[starts]
        self._masks = np.bitwise_or.reduceat(read, starts)
        self._days = (visits & (1 << self._day_bits) - 1).astype(np.int32)
        self._people = _starts(visits >> self._day_bits)

    def count(self, days: DateRange) -> dict[str, list[int]]:
        """For each bit in turn, its `reach`, its readers' days (`visits`) and their `returns`."""
        is_before = self._days < self._number(days.first_day)
        recent = self._masks * (~is_before & (self._days <= self._number(days.last_day)))
        readers = np.bitwise_or.reduceat(recent, self._people)
        newcomers = readers & ~np.bitwise_or.reduceat(self._masks * is_before, self._people)
        bits = [1 << place for place in range(self._subjects)]
        reach, visits, firsts = (
            [int(np.count_nonzero(masks & bit)) for bit in bits]
            for masks in (readers, recent, newcomers)
        )
        # Each of a person's days is a return, except their first ever.
        returns = [every - first for every, first in zip(visits, firsts, strict=True)]
        return {"reach": reach, "returns": returns, "visits": visits}

    def _number(self, day: date) -> int:
        return (day - self._oldest).days


def _starts(ordered: NDArray[np.int64]) -> NDArray[np.intp]:
    """Where each run of equal values begins."""
    is_start = np.ones(len(ordered), bool)
    is_start[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(is_start)
