"""A history as sparse matrices, in which each event is weighted by its age."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from tagging_platform.marts.predictions.catalogue import Floats, Integers
from tagging_platform.marts.predictions.history import History


@dataclass(frozen=True)
class Decay:
    """Halves an event's weight for each `half_life` of days before `today`."""

    today: float
    half_life: float

    def __call__(self, days: pl.Series) -> Floats:
        # Whole days, so that people who did the same on the same day are equals.
        ages = np.maximum(np.floor(self.today) - np.floor(days.to_numpy()), 0)
        return np.asarray(np.exp2(-ages / self.half_life), np.float32)


@dataclass(frozen=True)
class Window:
    """Gives full weight to the events of the last so many `days`, and none to older ones."""

    today: float
    days: float

    def __call__(self, days: pl.Series) -> Floats:
        ages = np.floor(self.today) - np.floor(days.to_numpy())
        return np.asarray(ages < self.days, np.float32)


@dataclass(frozen=True)
class Exposure:
    """Who was sent which campaign, where a campaign is its row of `History.campaigns`.

    Where a log has no deliveries, a person is taken to have been sent every campaign from the one
    that first shows them. That would be a dense matrix, so it is kept as running sums.
    """

    delivered: sparse.csr_array
    joined: sparse.csr_array | None
    """Each person's first campaign, unless nothing is assumed."""
    assumed: Floats
    """Each campaign's weight if it has no deliveries, or else 0."""

    @classmethod
    def of(cls, history: History, decay: Decay | Window) -> Self:
        campaigns, deliveries = history.campaigns, history.deliveries
        shape = history.people, campaigns.height
        columns = campaign_rows(history, deliveries)
        delivered = event_matrix(deliveries, columns, decay(deliveries["day"]), shape)
        assumed = decay(campaigns["day"]) * ~campaigns["has_deliveries"].to_numpy()
        if not assumed.any():
            return cls(delivered, None, assumed)
        firsts = history.first_emailed
        latest = np.searchsorted(campaigns["day"], firsts["day"], side="right") - 1
        joined = event_matrix(firsts, latest.clip(min=0), np.ones(firsts.height, np.float32), shape)
        return cls(delivered, joined, assumed)

    def by_person(self, values: Floats) -> Floats:
        """For each person, the weighted sum of the rows of `values` of their campaigns."""
        sums = self.delivered @ values
        if self.joined is not None:
            sums += self.joined @ np.cumsum((values.T * self.assumed).T[::-1], axis=0)[::-1]
        return np.asarray(sums)

    def by_campaign(self, values: Floats) -> Floats:
        """For each campaign, the weighted sum of the rows of `values` of its people."""
        sums = self.delivered.T @ values
        if self.joined is not None:
            sums += (np.cumsum(self.joined.T @ values, axis=0).T * self.assumed).T
        return np.asarray(sums)


def campaign_rows(history: History, events: pl.DataFrame) -> Integers:
    """The row of `history.campaigns` for each event's campaign, which must be there."""
    campaigns = history.campaigns["campaign"].to_numpy()
    rows = np.zeros(campaigns.max(initial=0) + 1, np.int32)
    rows[campaigns] = np.arange(len(campaigns))
    return np.asarray(rows[events["campaign"].to_numpy()])


def pages_read(history: History, reads: pl.DataFrame, decay: Decay | Window) -> sparse.csr_array:
    """Some of the history's `reads`, as a matrix of people by pages."""
    shape = history.people, len(history.catalogue)
    return event_matrix(reads, reads["page"].to_numpy(), decay(reads["day"]), shape)


def clicks_and_views(history: History, weights: Floats) -> tuple[Floats, Floats]:
    """Each person's clicks and their views, given a weight for each of the history's reads."""
    slots = 2 * history.reads["person"].to_numpy() + history.reads["is_site"].to_numpy()
    sums = np.bincount(slots, weights, 2 * history.people).astype(np.float32)
    return sums[::2], sums[1::2]


def event_matrix(
    events: pl.DataFrame, columns: Integers, values: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """A matrix with a cell for each event. They are in order of person, so nothing is sorted."""
    counts = np.bincount(events["person"].to_numpy(), minlength=shape[0])
    starts = np.r_[0, counts.cumsum()].astype(np.int32)
    return sparse.csr_array((values, columns.astype(np.int32), starts), shape)


def ratio(above: Floats, below: Floats) -> Floats:
    """The quotient, or 0 where there is nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.inf))
