"""Reads query results into Polars."""

from typing import Any

import polars as pl
import sqlalchemy as sa

from tagging_platform.storage.lake.layout import UTC_TIME
from tagging_platform.storage.state.schema.base import UtcTime

_POLARS_TYPES: list[tuple[type[Any], Any]] = [
    (sa.Boolean, pl.Boolean),
    (sa.Integer, pl.Int64),
    (sa.Float, pl.Float64),
    (UtcTime, UTC_TIME),
    (sa.String, pl.String),
    (sa.LargeBinary, pl.Binary),
]


def read_frame(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> pl.DataFrame:
    """The rows of `query`, typed from its columns so that an empty result has its types too."""
    schema = {
        name: next(dtype for kind, dtype in _POLARS_TYPES if isinstance(column.type, kind))
        for name, column in query.selected_columns.items()
    }
    rows = connection.execute(query).all()
    return pl.DataFrame(list(map(tuple, rows)), schema=schema, orient="row")
