"""Remembers the rows that a pull may meet again, so that looking back stores nothing twice.

A row is remembered as 8 bytes of a keyed hash, which name nobody, and only for as long as its
reader may return to it, which in a database is for ever. A stamp is the row's place in its
source's order, such as its time.
"""

import hashlib
import math
import uuid
from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.sources import seen_events

_DIGEST = np.dtype("<u8")


class SeenEvents:
    """Digests of one source's rows. They are pending until `save` puts them in the state."""

    def __init__(self, state: State, source: str) -> None:
        self._state, self._source = state, source
        self._keyed = hashlib.blake2b(key=state.identity_key(), digest_size=_DIGEST.itemsize)
        self._pending: list[tuple[float, NDArray[np.uint64]]] = []
        self._known: NDArray[np.uint64] | None = None
        self.floor = -math.inf
        """No row that is stamped below this will be met, so those are not loaded."""

    def reset(self) -> None:
        """Forgets what is pending, and goes by what the state has."""
        self._known, self._pending = None, []

    def digests_of_new(self, lines: Sequence[bytes]) -> tuple[list[int], NDArray[np.uint64]]:
        """The indices of the lines that were not had before, in order, and their digests."""
        digests, first = np.unique(
            np.frombuffer(b"".join(map(self._digest, lines)), _DIGEST), return_index=True
        )
        if self._known is None:
            self._known = self._load()
        if len(self._known):
            places = np.searchsorted(self._known, digests).clip(max=len(self._known) - 1)
            is_new = self._known[places] != digests
            digests, first = digests[is_new], first[is_new]
        return sorted(first.tolist()), digests

    def add(self, stamp: float, digests: NDArray[np.uint64]) -> None:
        self._pending.append((stamp, digests))

    def save(self, connection: sa.Connection, floor: float) -> None:
        """Stores what is pending, and drops whatever is stamped below `floor`."""
        own = seen_events.delete().filter_by(source=self._source)
        connection.execute(own.where(seen_events.c.newest_stamp < floor))
        if kept := [(stamp, digests) for stamp, digests in self._pending if stamp >= floor]:
            connection.execute(
                seen_events.insert().values(
                    batch_id=uuid.uuid4().hex,
                    source=self._source,
                    newest_stamp=max(stamp for stamp, _ in kept),
                    digests=b"".join(digests.tobytes() for _, digests in kept),
                )
            )

    def _load(self) -> NDArray[np.uint64]:
        query = sa.select(seen_events.c.digests).where(
            seen_events.c.source == self._source, seen_events.c.newest_stamp >= self.floor
        )
        with self._state.read() as connection:
            return np.sort(np.frombuffer(b"".join(connection.scalars(query)), _DIGEST))

    def _digest(self, line: bytes) -> bytes:
        digest = self._keyed.copy()
        digest.update(line)
        return digest.digest()
