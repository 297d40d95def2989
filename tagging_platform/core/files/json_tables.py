"""JSON and JSON Lines: a record a line, a list of records, or the pages of an API's reply."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import polars as pl
from more_itertools import chunked
from pydantic_core import from_json

from tagging_platform.core.errors import FileError
from tagging_platform.core.files import limits
from tagging_platform.core.files.envelopes import records_in
from tagging_platform.core.files.fields import FieldPicker, field_key
from tagging_platform.core.files.table import FAULT, LINE, SAMPLE_ROWS, Table, sample_of
from tagging_platform.core.files.text import TextFile

# Comments and code fences come with text that was pasted.
_FILLER = r"(?:[\s,]+|//[^\n]*\n|```\w*)*+"
_BETWEEN_VALUES = re.compile(_FILLER)
_START = re.compile(_FILLER + r'(\{\s*["}]|\[\s*([\[\]{"]|$))')
_CUT_SHORT = "the file is cut short in the middle of its JSON"
_TOO_DEEP = f"its JSON is nested over {limits.MAX_JSON_DEPTH} deep"
# Parsed records are large, so few are held at once.
_RECORDS_AT_ONCE = 2_000
_BATCH_RECORDS = 200_000


def is_json(text: TextFile) -> bool:
    return bool(_START.match(text.head))


class JsonTable(Table):
    """A line that is not JSON is a faulty row, unless it is the last: then the file is cut."""

    def __init__(self, text: TextFile) -> None:
        self.name, self._text = text.name, text
        first = [record for _, record in islice(self._records(), SAMPLE_ROWS * 5) if record]
        self.header = list(dict.fromkeys(name for record in first for name in record))
        self.first_records, self.sample = first, sample_of(first)

    def _read(self, picker: FieldPicker, rows_in: str | None) -> Iterator[pl.DataFrame]:
        rows = self._records() if rows_in is None else self._rows_in(field_key(rows_in))
        pieces = []
        for some in chunked(rows, _RECORDS_AT_ONCE):
            lines, records = zip(*some, strict=True)
            faults = ["text that is no JSON record" if r is None else None for r in records]
            places = pl.DataFrame({LINE: lines, FAULT: faults}, {LINE: pl.Int64, FAULT: pl.String})
            pieces.append(places.with_columns(picker.pick(records)))
            if len(pieces) * _RECORDS_AT_ONCE >= _BATCH_RECORDS:
                yield pl.concat(pieces, how="diagonal", rechunk=True)
                pieces = []
        if pieces:
            yield pl.concat(pieces, how="diagonal", rechunk=True)

    def _rows_in(self, key: str) -> Iterator[tuple[int, dict[str, Any] | None]]:
        """Each row with the fields of its record, and the record's first row beside it."""
        for line, record in self._records():
            if record is None:
                yield line, None
                continue
            for name, rows in record.items():
                if field_key(name) == key and isinstance(rows, list):
                    for row in rows:
                        yield line, record | {name: row, f"first {name}": rows[0]}

    def _records(self) -> Iterator[tuple[int, dict[str, Any] | None]]:
        first_line, has_end, _ = self._text.head.lstrip().partition("\n")
        is_line_by_line = False
        with suppress(ValueError):
            is_line_by_line = bool(has_end) and isinstance(from_json(first_line), dict | list)
        for line, value in self._lines() if is_line_by_line else self._stream():
            for record in records_in(value):
                yield line, record

    def _lines(self) -> Iterator[tuple[int, object]]:
        broken_line = None
        for first, block in self._text.blocks():
            for line, text in enumerate(block.split(b"\n"), first):
                if not text or text.isspace():
                    continue
                try:
                    values, broken_line = [from_json(text)], None
                except ValueError as error:
                    if "recursion limit" in str(error):
                        raise FileError(self.name, _TOO_DEEP, line) from None
                    values = self._mend(text.decode())
                    broken_line = line if None in values and "EOF" in str(error) else None
                for value in values:
                    yield line, value
        if broken_line:
            raise FileError(self.name, _CUT_SHORT, broken_line)

    def _mend(self, text: str) -> list[object]:
        """The values of a line that holds several or none; `[None]` if it is not JSON."""
        try:
            return [value for _, value in _Stream(self.name, iter([text]))]
        except FileError:
            return [None]

    def _stream(self) -> Iterator[tuple[int, object]]:
        return iter(_Stream(self.name, (chunk.decode() for chunk in self._text.chunks())))


class _Stream:
    """The values in a text, each with its line. A list at the top gives its items one by one."""

    def __init__(self, name: str, chunks: Iterator[str]) -> None:
        self._name, self._chunks = name, chunks
        self._decoder = json.JSONDecoder(strict=False)
        self._text, self._position, self._line = "", 0, 1

    def __iter__(self) -> Iterator[tuple[int, object]]:
        is_in_list = False
        while self._skip_to_value():
            if self._text[self._position] == ("]" if is_in_list else "["):
                is_in_list = not is_in_list
                self._position += 1
            else:
                yield self._line, self._value()
        if is_in_list:
            raise FileError(self._name, _CUT_SHORT, self._line)

    def _skip_to_value(self) -> bool:
        while True:
            if filler := _BETWEEN_VALUES.match(self._text, self._position):
                self._move_to(filler.end())
            if self._position < len(self._text):
                return True
            if not self._read_more():
                return False

    def _value(self) -> object:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                is_at_end = "Unterminated" in error.msg or error.pos > len(self._text) - 8
                if is_at_end and self._read_more():
                    continue
                self._move_to(error.pos)
                cause = _CUT_SHORT if is_at_end else f"it is not valid JSON: {error.msg}"
                raise FileError(self._name, cause, self._line) from None
            except RecursionError:
                raise FileError(self._name, _TOO_DEEP, self._line) from None
            except ValueError:
                raise FileError(self._name, "a number is too long", self._line) from None
            self._refuse_deep_nesting(self._text[self._position : end])
            self._move_to(end)
            return value

    def _refuse_deep_nesting(self, text: str) -> None:
        """Python's parser goes deeper than the one for lines, and both must take the same files."""
        if text.count("{") + text.count("[") > limits.MAX_JSON_DEPTH:
            try:
                from_json(text)
            except ValueError as error:
                if "recursion limit" in str(error):
                    raise FileError(self._name, _TOO_DEEP, self._line) from None

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        if len(self._text) - self._position > limits.MAX_JSON_VALUE_BYTES:
            limit = limits.megabytes(limits.MAX_JSON_VALUE_BYTES)
            cause = f"one JSON value is over {limit}; export JSON Lines or smaller pages"
            raise FileError(self._name, cause, self._line)
        chunk = next(self._chunks, None)
        if chunk is not None:
            self._text, self._position = self._text[self._position :] + chunk, 0
        return chunk is not None
