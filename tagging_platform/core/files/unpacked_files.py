"""Unpacks a file for reading, within limits on how far it may expand."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from tagging_platform.core.errors import FileError
from tagging_platform.core.files import archives, limits

Form = Literal["text", "workbook", "parquet"]

_FORMS: dict[archives.Format, Form] = {"xls": "workbook", "parquet": "parquet", "text": "text"}


@dataclass(frozen=True)
class Member:
    """An unpacked file. `name` is for messages; `path` holds the content."""

    name: str
    path: Path
    form: Form


def check_file(path: Path, name: str) -> None:
    """Refuses what is missing, unreadable or too large, before any time is spent on it."""
    try:
        if not path.is_file():
            raise FileError(name, "it is not a file" if path.exists() else "there is no such file")
        path.open("rb").close()
    except OSError as error:
        raise FileError(name, f"it cannot be opened: {error.strerror}") from None
    if path.stat().st_size > limits.MAX_FILE_BYTES:
        raise FileError(name, f"it is over {limits.megabytes(limits.MAX_FILE_BYTES)}; split it")


@contextmanager
def unpacked(path: Path, name: str, scratch: Path | None = None) -> Iterator[list[Member]]:
    """The file itself, or the files in it, unpacked into a temporary folder under `scratch`."""
    check_file(path, name)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        members = list(_Unpacker(Path(folder), path.stat().st_size).unpack(path, name, depth=0))
        if not members:
            raise FileError(name, "the archive is empty")
        yield members


class _Unpacker:
    """Unpacks nested archives under one size limit, so that nesting cannot multiply it."""

    def __init__(self, folder: Path, packed_bytes: int) -> None:
        self._folder = folder
        self._files = 0
        self._bytes_left = min(
            max(packed_bytes * limits.MAX_EXPANSION, limits.FREE_EXPANSION_BYTES),
            limits.MAX_FILE_BYTES,
        )

    def unpack(self, path: Path, name: str, depth: int) -> Iterator[Member]:
        if depth > limits.MAX_ARCHIVE_DEPTH:
            raise FileError(name, f"archives are nested over {limits.MAX_ARCHIVE_DEPTH} deep")
        try:
            with path.open("rb") as file:
                form = archives.format_of(file)
                if form in archives.ARCHIVES:
                    yield from self._unpack_entries(archives.entries_of(file), path, name, depth)
                else:
                    yield Member(name, path, _FORMS[form])
        except archives.DAMAGE:
            raise FileError(name, "the archive is damaged or cut short") from None
        except (OSError, NotImplementedError) as error:
            raise FileError(name, f"it cannot be unpacked: {error}") from None

    def _unpack_entries(
        self, entries: list[archives.ArchiveEntry], path: Path, name: str, depth: int
    ) -> Iterator[Member]:
        entries = [entry for entry in entries if not _is_clutter(entry.name)]
        if sum(entry.size for entry in entries) > self._bytes_left:
            raise self._too_large(name)
        if any(entry.has_password for entry in entries):
            raise FileError(name, "the archive has a password; unpack it first")
        if archives.is_workbook(entries):
            yield Member(name, path, "workbook")
            return
        if len(entries) + self._files > limits.MAX_ARCHIVE_MEMBERS:
            raise FileError(name, f"it holds over {limits.MAX_ARCHIVE_MEMBERS:,} files")
        for entry in sorted(entries, key=lambda entry: entry.name):
            inner_name = f"{name}/{entry.name}" if entry.name else name
            yield from self.unpack(self._extract(entry, name), inner_name, depth + 1)

    def _extract(self, entry: archives.ArchiveEntry, name: str) -> Path:
        # Files are numbered: a name inside an archive must never choose where it is written.
        self._files += 1
        target = self._folder / str(self._files)
        with entry.open() as stream, target.open("wb") as file:
            while chunk := stream.read(limits.MB):
                self._bytes_left -= len(chunk)
                if self._bytes_left < 0:
                    raise self._too_large(name)
                file.write(chunk)
        return target

    def _too_large(self, name: str) -> FileError:
        return FileError(
            name,
            f"it expands over the limit of {limits.MAX_EXPANSION} times its size; "
            "if it is genuine, unpack it first",
        )


def _is_clutter(name: str) -> bool:
    path = PurePosixPath(name)
    return name.endswith("/") or "__MACOSX" in path.parts or path.name.startswith(".")
