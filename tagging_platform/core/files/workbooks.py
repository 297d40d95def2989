"""Excel workbooks: each visible sheet is a table."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator

import fastexcel
import polars as pl

from tagging_platform.core.errors import FileError
from tagging_platform.core.files import limits
from tagging_platform.core.files.table import (
    BATCH_ROWS,
    FAULT,
    HEADER_SEARCH_ROWS,
    LINE,
    SAMPLE_ROWS,
    Grid,
    find_header,
)
from tagging_platform.core.files.unpacked_files import Member

_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


class Sheet(Grid):
    """A row's line is its number in the spreadsheet."""

    def __init__(self, name: str, cells: pl.DataFrame, known: Collection[str]) -> None:
        self.name = name
        rows = cells.head(HEADER_SEARCH_ROWS + SAMPLE_ROWS).fill_null("").rows()
        index, _ = find_header(rows, known)
        self.header_line = index + 1
        self._set_header(rows[index], rows[index + 1 :])
        self._rows = cells.with_columns(
            pl.int_range(1, pl.len() + 1, dtype=pl.Int64).alias(LINE),
            pl.lit(None, pl.String).alias(FAULT),
        ).slice(index + 1)

    def _cells(self) -> Iterator[pl.DataFrame]:
        return self._rows.iter_slices(BATCH_ROWS)


def read_sheets(member: Member, known: Collection[str]) -> list[Sheet]:
    try:
        _refuse_vast_sheets(member)
        workbook = fastexcel.read_excel(member.path.read_bytes())
        loaded = [
            workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in workbook.sheet_names
        ]
        filled = {s.name: s.to_polars() for s in loaded if s.visible == "visible" and s.height}
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError):
        cause = "it is not a workbook that can be opened: it may be damaged or have a password"
        raise FileError(member.name, cause) from None
    return [
        Sheet(f"{member.name}/{name}" if len(filled) > 1 else member.name, cells, known)
        for name, cells in filled.items()
    ]


def _refuse_vast_sheets(member: Member) -> None:
    """Raises on a sheet whose used range is too large: it is loaded as a full rectangle."""
    if not zipfile.is_zipfile(member.path):
        return
    with zipfile.ZipFile(member.path) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            columns, rows = {b"A"}, 0
            with archive.open(name) as sheet:
                while chunk := sheet.read(8 * limits.MB):
                    cells = _CELL.findall(chunk)
                    columns.update(column for column, _ in cells)
                    rows = max(rows, int(cells[-1][1])) if cells else rows
            if rows * max(map(_column_number, columns)) > limits.MAX_SHEET_CELLS:
                cause = f"a sheet spans over {limits.MAX_SHEET_CELLS:,} cells; save it as CSV"
                raise FileError(member.name, cause)


def _column_number(letters: bytes) -> int:
    return 26 * _column_number(letters[:-1]) + letters[-1] - ord("A") + 1 if letters else 0
