"""Who was sent what, and who read what. Every prediction is a function of one `History`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from tagging_platform.marts.predictions.catalogue import Catalogue, Floats, Integers
from tagging_platform.marts.predictions.ordering import sorting_order

_OFFERS = pl.Schema({"campaign": pl.Int32(), "page": pl.Int32()})
_DELIVERIES = pl.Schema({"person": pl.Int32(), "campaign": pl.Int32(), "day": pl.Float64()})
_READS = pl.Schema({**_DELIVERIES, "page": pl.Int32(), "is_site": pl.Boolean()})
# So many of the newest events are passed over, so that a misdated one cannot age everybody.
_STRAY_EVENTS = 5
_READER_FROM = 3


@dataclass(frozen=True)
class History:
    """People, pages and campaigns are numbers from 0, and a `day` is a time in days.

    Samples and ties go by a person's number, so the numbers should say nothing about people.
    """

    catalogue: Catalogue
    people: int
    campaigns: pl.DataFrame
    """Each email `campaign` with the `day` on which it began, and whether it `has_deliveries`."""
    offers: pl.DataFrame
    """Each email `campaign` and `page` in it."""
    deliveries: pl.DataFrame
    """`person`, `campaign` and `day`, by person."""
    reads: pl.DataFrame
    """`person`, `campaign`, `day`, `page` and whether it `is_site`, by person and day."""

    @classmethod
    def of(
        cls,
        catalogue: Catalogue,
        people: int,
        offers: pl.DataFrame,
        deliveries: pl.DataFrame,
        reads: pl.DataFrame,
    ) -> Self:
        """Each frame may be in any order, with one row for each thing that it lists."""
        return cls(catalogue, people, **arranged(offers, deliveries, reads))

    def before(self, day: float) -> Self:
        """The history as it stood just before `day`."""
        is_earlier = pl.col("day") < day
        campaigns = self.campaigns.filter(is_earlier)
        return replace(
            self,
            campaigns=campaigns,
            offers=self.offers.filter(pl.col("campaign").is_in(campaigns["campaign"].implode())),
            deliveries=self.deliveries.filter(is_earlier),
            reads=self.reads.filter(is_earlier),
        )

    def among(self, people: Integers) -> Self:
        """The history of `people` alone, who are numbered anew in the order given."""

        def theirs(rows: pl.DataFrame) -> pl.DataFrame:
            person = rows["person"].to_numpy()
            wanted = people.astype(person.dtype)
            starts = np.searchsorted(person, wanted)
            counts = np.searchsorted(person, wanted, side="right") - starts
            found = np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)
            numbers = np.repeat(np.arange(len(people), dtype=np.int32), counts)
            return pl.DataFrame({"person": numbers}).hstack(rows.drop("person")[found])

        return replace(
            self, people=len(people), deliveries=theirs(self.deliveries), reads=theirs(self.reads)
        )

    def within(self, pages: Integers) -> Self:
        """The same history, with a catalogue of only `pages`, which must hold all that it names.

        Its pages and campaigns are numbered anew, so that one added elsewhere leaves no trace.
        """
        frames = {
            name: getattr(self, name) for name in ("campaigns", "offers", "deliveries", "reads")
        }
        named = np.concatenate([frame["campaign"].to_numpy() for frame in frames.values()])
        places = {
            "page": np.cumsum(np.bincount(pages) > 0, dtype=np.int32) - 1,
            "campaign": np.cumsum(np.bincount(named) > 0, dtype=np.int32) - 1,
        }

        def renumbered(rows: pl.DataFrame) -> pl.DataFrame:
            return rows.with_columns(
                pl.Series(name, places[name].take(rows[name].to_numpy()))
                for name in places
                if name in rows
            )

        frames = {name: renumbered(frame) for name, frame in frames.items()}
        return type(self)(self.catalogue.within(pages), self.people, **frames)

    def in_batches(self, size: int) -> Iterator[tuple[Integers, Self]]:
        """Everyone, `size` people at a time. There is always a batch, though it may be empty."""
        for start in range(0, max(self.people, 1), size):
            people = np.arange(start, min(start + size, self.people))
            yield people, self.among(people)

    @cached_property
    def today(self) -> float:
        """The day to which ages run. It comes from the data, so that a rebuild is the same."""
        days = pl.concat([self.reads["day"], self.deliveries["day"]])
        newest = days.top_k(1 + min(_STRAY_EVENTS, len(days) // 10)).to_numpy()
        return float(newest.min()) if len(newest) else 0.0

    def seen_before(self, day: float = math.inf) -> Integers:
        """The people with any event before `day`, in order."""
        return self._first_seen.filter(pl.col("day") < day)["person"].to_numpy()

    def readers_before(self, day: float = math.inf) -> Integers:
        """The people with enough reads before `day` to show a taste, in order."""
        return self._became_readers.filter(pl.col("day") < day)["person"].to_numpy()

    def pages_before(self, day: float) -> Integers:
        """The pages that were read before `day`, or sent by the end of its date, in order."""
        return np.flatnonzero(self._pages_known_from < day)

    @cached_property
    def _pages_known_from(self) -> Floats:
        days = np.full(len(self.catalogue), np.inf)
        np.minimum.at(days, self.reads["page"].to_numpy(), self.reads["day"].to_numpy())
        sent = self.offers.join(self.campaigns, "campaign")
        eve = np.nextafter(np.floor(sent["day"].to_numpy()), -np.inf)
        np.minimum.at(days, sent["page"].to_numpy(), eve)
        return days

    @cached_property
    def _became_readers(self) -> pl.DataFrame:
        person = pl.col("person")
        return self.reads.select("person", "day").filter(
            person == person.shift(_READER_FROM - 1), person.ne_missing(person.shift(_READER_FROM))
        )

    @cached_property
    def first_emailed(self) -> pl.DataFrame:
        """Each `person` with the `day` of their first delivery or click, by person."""
        return _firsts(self.people, self.deliveries, self.reads.filter(~pl.col("is_site")))

    @cached_property
    def _first_seen(self) -> pl.DataFrame:
        return _firsts(self.people, self.deliveries, self.reads)

    def recipients(self, campaign: int) -> Integers:
        """Those who were sent it or, where the log does not say, all who were emailed before.

        Someone who is known only by their click on it is left out, since to be listed would give
        that click away.
        """
        _, day, has_deliveries = self.campaigns.filter(campaign=campaign).row(0)
        if has_deliveries:
            return (
                self.deliveries["person"].filter(self.deliveries["campaign"] == campaign).to_numpy()
            )
        return self.first_emailed.filter(pl.col("day") < day)["person"].to_numpy()

    def recipient_counts(self) -> pl.Series:
        """How many `recipients` each of `campaigns` has."""
        numbers, days, has_deliveries = self.campaigns["campaign", "day", "has_deliveries"]
        sent = self.deliveries["campaign"].value_counts()
        delivered = numbers.replace_strict(sent["campaign"], sent["count"], default=0)
        emailed_before = self.first_emailed["day"].sort().search_sorted(days, side="left")
        return delivered.cast(pl.Int64).zip_with(has_deliveries, emailed_before.cast(pl.Int64))


def arranged(
    offers: pl.DataFrame, deliveries: pl.DataFrame, reads: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """By name, the frames of a `History`."""
    offers = offers.select(_OFFERS.names()).cast(_OFFERS)
    deliveries = deliveries.select(_DELIVERIES.names()).cast(_DELIVERIES)
    reads = reads.select(_READS.names()).cast(_READS)
    starts = [
        rows.group_by("campaign").agg(pl.col("day").min(), has_deliveries=pl.lit(is_delivery))
        for rows, is_delivery in (
            (deliveries.lazy(), True),
            (reads.lazy().filter(~pl.col("is_site")), False),
        )
    ]
    campaigns = (
        pl.concat(starts)
        .group_by("campaign")
        .agg(pl.col("day").min(), pl.col("has_deliveries").any())
        .join(offers.lazy(), "campaign", how="semi")
        .sort("day", "campaign")
        .collect(engine="streaming")
    )
    is_known = pl.col("campaign").is_in(campaigns["campaign"].implode())
    return {
        "campaigns": campaigns,
        "offers": offers.filter(is_known).sort("campaign", "page"),
        "deliveries": _in_order(deliveries.filter(is_known), "person", "campaign"),
        "reads": _in_order(reads, "person", "day", "campaign", "page"),
    }


def _in_order(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    columns = {column.name: column.to_numpy() for column in rows}
    order = sorting_order(*(columns[key] for key in keys))
    return pl.DataFrame({name: columns.pop(name).take(order) for name in rows.columns})


def _firsts(people: int, *events: pl.DataFrame) -> pl.DataFrame:
    days = np.full(people, np.inf)
    for each in events:
        np.minimum.at(days, each["person"].to_numpy(), each["day"].to_numpy())
    firsts = pl.DataFrame({"person": np.arange(people, dtype=np.int32), "day": days})
    return firsts.filter(pl.col("day").is_finite())
