"""Suppression hashes: what the do-not-profile list keeps of an id. They must never change.

Each is a keyed hash of an opaque id. Opaque ids leave the home in marts and exports, beside
addresses, so a list of them would say who is on it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl
import sqlalchemy as sa

from tagging_platform.ingest.identity.opaque_ids import OWN_SCOPE, IdHasher
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.frames import read_frame
from tagging_platform.storage.state.schema.privacy import privacy_requests, suppressed_ids

DO_NOT_PROFILE = "do_not_profile"
ERASURE = "erasure"

OPAQUE_ID = r"^(\w+\.)?[0-9a-f]{24}$"

_MARK = "~"
IS_SUPPRESSION_HASH = pl.col("source_id").str.contains(_MARK, literal=True)


@dataclass(frozen=True)
class SuppressionHashes:
    """A snapshot of the do-not-profile list, against which ids are checked."""

    hasher: IdHasher
    listed: pl.DataFrame
    """`request_id`, `kind`, `hash` and `is_device`."""

    @classmethod
    def read(cls, state: State) -> Self:
        query = sa.select(suppressed_ids, privacy_requests.c.kind).join(privacy_requests)
        with state.read() as connection:
            listed = read_frame(connection, query).rename({"seal": "hash"})
        return cls(IdHasher(state.identity_key()), listed)

    def erased(self) -> Self:
        return type(self)(self.hasher, self.listed.filter(pl.col("kind") == ERASURE))

    def hash_id(self, opaque_id: str) -> str:
        """The suppression hash of an opaque id, with its scope kept. It is idempotent."""
        if _MARK in opaque_id:
            return opaque_id
        scope, dot, digest = opaque_id.rpartition(".")
        return f"{scope}{dot}{_MARK}{self.hasher.digest(_MARK + digest)}"

    def hash_ids(self, opaque_ids: pl.Series) -> pl.Series:
        """Hashes each value. Null stays null."""
        return pl.Series(
            [each and self.hash_id(each) for each in opaque_ids.to_list()], dtype=pl.String
        )

    def contains_ids(self, opaque_ids: pl.Series) -> pl.Series:
        """Whether each opaque id is on the list."""
        if self.listed.is_empty():
            return pl.repeat(value=False, n=len(opaque_ids), eager=True)
        return self.hash_ids(opaque_ids).is_in(self.listed["hash"].implode()).fill_null(value=False)

    def contains_identifiers(self, identifiers: pl.Series) -> pl.Series:
        """Whether each address or id, spelt as an import stores it, is on the list."""
        if self.listed.is_empty():
            return self.contains_ids(identifiers)
        return self.contains_ids(self.hasher.source_ids(identifiers, OWN_SCOPE))

    def contains_word(self, word: str) -> bool:
        """Whether it is a listed address or id that is no number, or the hash in an opaque id."""
        return not self._unscoped.isdisjoint(self._hashes_of_word(word))

    def requests_of_words(self, words: Iterable[str]) -> set[str]:
        """The ids of the requests that list any of these, read as in `contains_word`."""
        hashes = [each for word in words for each in self._hashes_of_word(word)]
        is_theirs = pl.col("hash").str.split(".").list.last().is_in(hashes)
        return set(self.listed.filter(is_theirs)["request_id"])

    def _hashes_of_word(self, word: str) -> list[str]:
        own = self.hash_id(self.hasher.digest(word))
        return [own, self.hash_id(word)] if len(word) == 24 else [own]

    @cached_property
    def _unscoped(self) -> frozenset[str]:
        return frozenset(each.rpartition(".")[2] for each in self.listed["hash"])
