"""Parquet, as warehouses export it."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
import polars.selectors as cs

from tagging_platform.core.errors import FileError
from tagging_platform.core.files import limits
from tagging_platform.core.files.table import BATCH_ROWS, FAULT, LINE, SAMPLE_ROWS, Grid
from tagging_platform.core.files.unpacked_files import Member

# A row of a real log takes several bytes at least, however well it is packed.
_MAX_ROWS_PER_BYTE = 10


class ParquetTable(Grid):
    """A row's line is its number, counted from 1."""

    def __init__(self, member: Member) -> None:
        self.name = member.name
        self._scan = pl.scan_parquet(member.path, glob=False, hive_partitioning=False)
        with self._reading():
            self._height: int = self._scan.select(pl.len()).collect().item()
            if self._height > max(member.path.stat().st_size * _MAX_ROWS_PER_BYTE, limits.MB):
                cause = f"it expands over the limit of {_MAX_ROWS_PER_BYTE} rows a byte"
                raise FileError(self.name, cause)
            first = self._as_text(self._scan.head(SAMPLE_ROWS)).collect()
        self._set_header(first.columns, first.rows())

    def _cells(self) -> Iterator[pl.DataFrame]:
        for start in range(0, self._height, BATCH_ROWS):
            with self._reading():
                cells = self._as_text(self._scan.slice(start, BATCH_ROWS)).collect()
            yield cells.with_columns(
                (pl.int_range(pl.len(), dtype=pl.Int64) + start + 1).alias(LINE),
                pl.lit(None, pl.String).alias(FAULT),
            )

    @staticmethod
    def _as_text(rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.with_columns(
            cs.binary().bin.encode("hex"),
            cs.duration().dt.to_string(),
            (~cs.nested() - cs.binary() - cs.duration()).cast(pl.String),
        )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            raise FileError(self.name, "the Parquet file is damaged or cut short") from None
