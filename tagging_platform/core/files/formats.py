"""Chooses the reader for a file, from its content."""

from collections.abc import Collection, Sequence

from tagging_platform.core.files.delimited import DelimitedTable
from tagging_platform.core.files.json_tables import JsonTable, is_json
from tagging_platform.core.files.parquet import ParquetTable
from tagging_platform.core.files.table import Table
from tagging_platform.core.files.text import TextFile
from tagging_platform.core.files.unpacked_files import Member
from tagging_platform.core.files.workbooks import read_sheets


def open_tables(member: Member, known: Collection[str]) -> list[Table]:
    """The tables in `member`; none if it is empty. `known` field keys help to find a header."""
    if member.form == "workbook":
        return [*read_sheets(member, known)]
    if member.form == "parquet":
        return [ParquetTable(member)]
    text = TextFile(member)
    return [text_table(text, known)] if text.head.strip() else []


def text_table(text: TextFile, known: Collection[str], headerless: Sequence[str] = ()) -> Table:
    return JsonTable(text) if is_json(text) else DelimitedTable(text, known, headerless)
