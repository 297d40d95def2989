"""Where an inbox's files are: in the home's `inbox/`, or under `lake.inbox_url`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

import psutil

from tagging_platform.core import clock
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.ingest.bronze.campaign_names import safe_file_name
from tagging_platform.storage.lake.bucket import Bucket
from tagging_platform.storage.scratch import import_scratch


class FolderLocation:
    """An inbox in a folder. Names are relative paths, so that the home can move."""

    key = ""

    def __init__(self, root: Path) -> None:
        self.root = root

    def address(self, name: str) -> str:
        return str(self.root / name)

    def versions(self) -> dict[str, str]:
        """Each file's version by its name, oldest first."""
        stats = {}
        for path in self.root.rglob("*"):
            with suppress(FileNotFoundError):
                if path.is_file():
                    stats[path.relative_to(self.root).as_posix()] = path.stat()
        names = sorted(stats, key=lambda name: (stats[name].st_ctime, name))
        return {name: _version(stats[name]) for name in names}

    def version(self, name: str) -> str:
        return _version((self.root / name).stat())

    def arrived_at(self, name: str) -> datetime:
        return datetime.fromtimestamp((self.root / name).stat().st_ctime, UTC)

    def settled(self, names: Sequence[str], quiet_s: float) -> list[str]:
        """The files unchanged for `quiet_s` seconds that no local process has open for writing."""
        now, rested = clock.now().timestamp(), []
        for name in names:
            # A change dated far ahead comes from another machine's clock, and would never grow old.
            with suppress(FileNotFoundError):
                if abs(now - (self.root / name).stat().st_ctime) >= quiet_s:
                    rested.append(name)
        being_written = _paths_open_for_writing() if rested else set()
        return [name for name in rested if str((self.root / name).resolve()) not in being_written]

    @contextmanager
    def local_path(self, name: str) -> Iterator[Path]:
        yield self.root / name

    def save(self, path: Path, name: str) -> None:
        """Stores under `name` a file that was written at or beside a `local_path`."""
        path.replace(self.root / name)

    def delete(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)

    def drop_old_versions(self, _name: str) -> bool:
        """Returns whether no old version is left, which is always so in a folder."""
        return True


class BucketLocation:
    """Has the methods of `FolderLocation`. An object's version is its ETag."""

    def __init__(self, bucket: Bucket, cache: Path) -> None:
        self.bucket, self._cache = bucket, cache
        self.key = self.bucket.url
        self.version = self.bucket.etag
        self.arrived_at = self.bucket.modified_at
        self.save = self.bucket.upload
        self.delete = self.bucket.delete
        self.drop_old_versions = self.bucket.drop_old_versions

    def address(self, name: str) -> str:
        return f"{self.bucket.url}/{name}"

    def versions(self) -> dict[str, str]:
        etags = self.bucket.etags()
        return {key: etags[key] for key in sorted(etags) if key and not key.endswith("/")}

    def settled(self, names: Sequence[str], _quiet_s: float) -> list[str]:
        """All of them, since S3 shows an object only once it is whole."""
        return list(names)

    @contextmanager
    def local_path(self, name: str) -> Iterator[Path]:
        with import_scratch(self._cache) as folder:
            path = folder / "file" / safe_file_name(PurePosixPath(name).name)
            path.parent.mkdir()
            self.bucket.download(name, path)
            yield path


Location = FolderLocation | BucketLocation


def _version(stat: os.stat_result) -> str:
    # A copy can carry its original's old modification time, but not its change time.
    return fingerprint(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def _paths_open_for_writing() -> set[str]:
    """The files that any process is writing. Only Linux tells, so elsewhere it is empty."""
    if not psutil.LINUX:
        return set()
    paths: set[str] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            paths.update(file.path for file in process.open_files() if file.mode != "r")
    return paths
