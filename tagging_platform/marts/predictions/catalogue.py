"""The pages that predictions know, as matrices of their topics and their text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.floating]
Integers: TypeAlias = NDArray[np.integer]


@dataclass(frozen=True)
class Catalogue:
    """A page is a row number. A link whose text or tags changed is a page for each period."""

    topics: pl.DataFrame
    """`scheme`, `topic_id` and `depth` of each column, with each level's columns together."""
    chances: sparse.csr_array
    """The chance that each page is about each topic."""
    confirmed: sparse.csr_array
    """The same, under accepted and reviewed tags alone."""
    vectors: Floats
    """Each page's text as a unit vector, or zeros where it has none."""
    links: Integers
    """For each page, a number that it shares with the other periods of its link."""

    @classmethod
    def of(
        cls,
        topics: pl.DataFrame,
        tags: pl.DataFrame,
        vectors: Floats,
        links: Integers | None = None,
    ) -> Self:
        """`tags` has `page`, `scheme`, `topic_id`, `chance` and `is_confirmed`, ancestors too."""
        columns = topics.select("scheme", "topic_id", "depth").sort("scheme", "depth", "topic_id")
        placed = tags.join(columns.with_row_index("column"), ["scheme", "topic_id"])

        def matrix(rows: pl.DataFrame) -> sparse.csr_array:
            cells = rows["page"].to_numpy(), rows["column"].to_numpy()
            shape = len(vectors), columns.height
            return sparse.csr_array((rows["chance"].to_numpy(), cells), shape, dtype=np.float32)

        return cls(
            columns,
            matrix(placed),
            matrix(placed.filter("is_confirmed")),
            vectors.astype(np.float32),
            np.arange(len(vectors)) if links is None else links,
        )

    def within(self, pages: Integers) -> Self:
        """Of only `pages`, which are numbered anew, as are their links."""
        _, links = np.unique(self.links[pages], return_inverse=True)
        chances, confirmed = self.chances[pages], self.confirmed[pages]
        return type(self)(self.topics, chances, confirmed, self.vectors[pages], links)

    def __len__(self) -> int:
        return len(self.vectors)

    @cached_property
    def levels(self) -> Integers:
        """For each column, a number that it shares with the others of its scheme and depth."""
        return self.topics.select(pl.struct("scheme", "depth").rle_id()).to_series().to_numpy()

    def mix(self, pages: Integers, among: NDArray[np.bool_]) -> Floats:
        """Each page's chances for the topics `among`, scaled so that they add up to 1 at most."""
        chances = self.chances[pages].toarray() * among
        return np.asarray(chances / np.maximum(chances.sum(axis=1, keepdims=True), 1))
