"""A webhook's posts, safe on disk until they are imported together."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from tagging_platform.core.errors import UnavailableError
from tagging_platform.core.files.limits import MB
from tagging_platform.core.permissions import PRIVATE_FOLDER
from tagging_platform.storage.home import Home

LIMIT_MB = 1024

_OPEN, _SEALED = ".open", ".jsonl"
_POLL_S = 0.002


class Spool:
    """JSON Lines, in a file for each layout, since the importer reads a file by one layout."""

    def __init__(self, home: Home, name: str) -> None:
        self._home, self._name, self._folder = home, name, home.spool / name

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._home.local_lock(f"spool-{self._name}").acquire(poll_interval=_POLL_S):
            yield

    def files(self) -> list[Path]:
        return sorted(self._folder.glob("*"))

    def has_posts_from_before(self, when: datetime) -> bool:
        """Whether any post is that old. Starts new files, so that later posts cannot hide one."""
        with suppress(FileNotFoundError):
            return any(path.stat().st_mtime < when.timestamp() for path in self.seal())
        return False

    def append(self, layout: str, lines: bytes) -> None:
        """Returns once the lines would survive a power cut. The caller holds the lock."""
        if self._size() > LIMIT_MB * MB:
            raise UnavailableError(f"Over {LIMIT_MB:,} MB of posts are waiting to be imported.")
        path = self._folder / f"{layout}{_OPEN}"
        if not path.exists():
            self._home.spool.mkdir(PRIVATE_FOLDER, exist_ok=True)
            self._folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
        with path.open("ab") as file:
            if not file.tell():
                for folder in (self._folder, self._home.spool, self._home.path):
                    _sync_folder(folder)
            # The first newline ends any line that a killed writer left unfinished.
            file.write(b"\n" + lines + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def seal(self) -> list[Path]:
        """The files to import and then delete. Later posts go to new ones."""
        with self.locked():
            for path in self._folder.glob(f"*{_OPEN}"):
                path.rename(path.with_name(f"{time.time_ns()}-{path.stem}{_SEALED}"))
            return self.files()

    def delete(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self._folder)

    def _size(self) -> int:
        size = 0
        for path in self.files():
            # An import deletes its file without the lock.
            with suppress(FileNotFoundError):
                size += path.stat().st_size
        return size


def _sync_folder(folder: Path) -> None:
    """Flushes a folder, so that a new file in it is durable. Windows cannot, and need not."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
