"""Splits the people into batches, for the models that dbt_interest/macros/batches.sql describes."""

import math
from itertools import pairwise

from duckdb import DuckDBPyConnection
from pydantic import ByteSize, TypeAdapter

# What the widest of those models holds for each event, with room to spare.
_BYTES_PER_EVENT = 1_000
_SIZES = "select (select count(*) from lake.events), (select count(*) from lake.identities)"


def batches_of_people(connection: DuckDBPyConnection, memory_limit: str) -> list[range]:
    """Ranges of `recipient_number` that cover everybody, each of which fits in memory.

    The numbers follow the opaque ids, so equal ranges have much the same number of events.
    """
    [(events, ids)] = connection.execute(_SIZES).fetchall()
    limit = TypeAdapter(ByteSize).validate_python(memory_limit)
    count = max(1, min(ids, math.ceil(events * _BYTES_PER_EVENT / limit)))
    starts = [(ids + 1) * number // count for number in range(count + 1)]
    return [range(start, stop) for start, stop in pairwise(starts)]
