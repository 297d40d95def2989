"""Streams a text file as UTF-8 with Unix line ends, however it was saved."""

import codecs
import re
from collections.abc import Iterator
from functools import cached_property

from tagging_platform.core.errors import FileError
from tagging_platform.core.files import limits
from tagging_platform.core.files.encoding import UTF8, detect_encoding
from tagging_platform.core.files.unpacked_files import Member

CHUNK_BYTES = 24 * limits.MB
_HEAD_BYTES = limits.MB
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")


class BinaryFileError(FileError):
    """The file is a picture, a PDF or the like."""


class TextFile:
    """`stated` is the encoding to use if the file is not Unicode; without one it is guessed."""

    def __init__(self, member: Member, stated: str | None = None) -> None:
        self.name = member.name
        self.path = member.path
        with self.path.open("rb") as file:
            self.encoding = detect_encoding(file, stated)
            start = file.read(8192).decode(self.encoding, "replace")
        self._is_guessed = not stated and not self.encoding.startswith("utf")
        if start.startswith("%PDF-") or len(_CONTROL.findall(start)) > 2 + len(start) / 50:
            raise BinaryFileError(self.name, "it is a binary file of a kind that cannot be read")

    @property
    def notes(self) -> list[str]:
        """What the user should know of how it was read."""
        guess = (
            f"It is not Unicode and does not state its encoding, so it was read as {self.encoding},"
            " the likeliest. If its accents look wrong, save it as UTF-8 and import it again."
        )
        return [guess] if self._is_guessed else []

    @cached_property
    def head(self) -> str:
        """The first megabyte or so."""
        return next(self.chunks(_HEAD_BYTES), b"").decode()

    def whole(self) -> str:
        self.check_document_size()
        return b"".join(self.chunks()).decode()

    def check_document_size(self) -> None:
        if self.path.stat().st_size > limits.MAX_DOCUMENT_BYTES:
            limit = limits.megabytes(limits.MAX_DOCUMENT_BYTES)
            raise FileError(self.name, f"it is over {limit}, the limit for a file of its kind")

    def chunks(self, size: int | None = None) -> Iterator[bytes]:
        """Pieces that end between characters. NULs, as fixed-width exports leave, are dropped."""
        is_utf8 = self.encoding == UTF8
        decoder = codecs.getincrementaldecoder(self.encoding)()
        is_first, ended_in_return = True, False
        with self.path.open("rb") as file:
            while chunk := file.read(size or CHUNK_BYTES):
                if not (is_utf8 and chunk.isascii() and not decoder.getstate()[0]):
                    chunk = self._decode(decoder, chunk, is_last=not file.peek(1))
                if is_first:
                    chunk = chunk.removeprefix(codecs.BOM_UTF8)
                if ended_in_return:
                    chunk = chunk.removeprefix(b"\n")
                is_first, ended_in_return = False, chunk.endswith(b"\r")
                if b"\r" in chunk:
                    chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                yield chunk.replace(b"\0", b"") if b"\0" in chunk else chunk

    def blocks(self) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines, each with the number of its first. Only the last may lack an end."""
        line, rest = 1, b""
        for chunk in self.chunks():
            end = chunk.rfind(b"\n") + 1
            if len(rest) + (chunk.find(b"\n") if end else len(chunk)) > limits.MAX_LINE_BYTES:
                limit = limits.megabytes(limits.MAX_LINE_BYTES)
                raise FileError(self.name, f"the line is over {limit} long", line)
            if not end:
                rest += chunk
                continue
            block, rest = rest + memoryview(chunk)[:end], chunk[end:]
            yield line, block
            line += block.count(b"\n")
        if rest:
            yield line, rest

    def _decode(self, decoder: codecs.IncrementalDecoder, chunk: bytes, *, is_last: bool) -> bytes:
        try:
            return decoder.decode(chunk, is_last).encode()
        except UnicodeError:
            raise FileError(
                self.name, f"it is damaged, cut short or not {self.encoding} text; save it as UTF-8"
            ) from None
