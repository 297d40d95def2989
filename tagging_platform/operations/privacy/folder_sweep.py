"""Sweeps the home's folders: the inbox, the cache, Dagster's files, and whatever else is there."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import duckdb
import sqlalchemy as sa

from tagging_platform.core.errors import PlatformError
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.inbox.inbox_import import folder_inbox, forget_missing
from tagging_platform.ingest.sources.source_store import list_sources
from tagging_platform.ingest.suppression.file_redaction import (
    UnsearchableError,
    redact_file,
    requests_in_file,
)
from tagging_platform.ingest.suppression.mentions import MentionFinder
from tagging_platform.ingest.suppression.sweep_results import LEFT, SweepFinding
from tagging_platform.marts.build.atomic_switch import build_folders
from tagging_platform.marts.connection import open_marts
from tagging_platform.marts.dbt_project import build_folder
from tagging_platform.marts.freshness import published_database
from tagging_platform.operations.privacy.database_sweep import redact_sqlite, requests_in_duckdb
from tagging_platform.storage.home import Home
from tagging_platform.storage.scratch import UPLOAD_PREFIX, folders_in_use

_SQLITE = b"SQLite format 3\0"
_BESIDE_SQLITE = ("-wal", "-shm", "-journal")
# These hold only code, numbers or pages, or are swept with the lake.
_SKIPPED_IN_CACHE = ("locks", "vectors", "lake", "dbt", "builds")


def sweep_inbox(home: Home, finder: MentionFinder) -> list[SweepFinding]:
    """Imports, then deletes or redacts, each file, so that nobody else's rows are lost."""
    inbox = folder_inbox(home)
    new = [_requests_in(home.inbox / name, finder) for name in inbox.due()]
    label = "New files in the inbox that named them"
    notes = [SweepFinding(label, owners, is_counted=True) for owners in new if owners]
    # Importing it takes the person out, and a file that cannot be imported is redacted.
    list(inbox.import_due(ImportOptions()))
    inbox.delete_unretained()
    files = inbox.files()
    if busy := files.keys() - inbox.location.settled(list(files), 0):
        said = "A file is still being written to the inbox. Its import will take them out."
        notes.append(SweepFinding(said))
    seen = inbox.seen(files)
    for path in _files(home.inbox):
        if (name := path.relative_to(home.inbox).as_posix()) in busy:
            continue
        kept, renamed = _redact_name(path, finder)
        notes += [*renamed, *_redact(home, kept, finder)]
        if name in seen and seen[name].version == files[name]:
            inbox.follow_redaction(kept.relative_to(home.inbox).as_posix(), kept, seen[name])
    forget_missing(home)
    return notes


def sweep_cache(home: Home, finder: MentionFinder) -> list[SweepFinding]:
    """Deletes the waiting uploads and temporary files that mention the people."""
    # An import that is running takes the person out itself, before it stores anything.
    skipped = [*folders_in_use(home.cache), *(home.cache / name for name in _SKIPPED_IN_CACHE)]
    findings = []
    uploads: dict[Path, set[str]] = defaultdict(set)
    for path in (*_files(home.cache, *skipped), *(home.cache / "dbt").rglob("*.log*")):
        if (owners := _requests_in(path, finder)) == set():
            continue
        path.unlink(missing_ok=True)
        if upload := next((p for p in path.parents if p.match(f"imports/{UPLOAD_PREFIX}*")), None):
            uploads[upload] |= owners or set()
        elif owners:
            findings.append(SweepFinding("Temporary files deleted", owners, is_counted=True))
    # Without its lookup file, what is left of an upload would be read differently.
    for upload, owners in uploads.items():
        shutil.rmtree(upload, ignore_errors=True)
        label = "Uploads that waited for an answer, and must be sent again"
        findings.append(SweepFinding(label, owners or None, is_counted=True))
    return findings


def _requests_in(path: Path, finder: MentionFinder) -> set[str] | None:
    """The requests whose people are in the file or its name; `None` if it cannot be searched."""
    try:
        return finder.requests_in([path.name]) | requests_in_file(path, finder)
    except UnsearchableError:
        return None


def sweep_other_files(home: Home, finder: MentionFinder) -> list[SweepFinding]:
    """Redacts Dagster's history, and any other file in the home."""
    # Closing a file that SQLite has open in this process would release its locks.
    with home.state.read() as connection:
        state = Path(connection.engine.url.database or "").absolute()
    swept = [home.inbox, home.cache, home.path / "lake", state, *_replaced_by_a_build(home)]
    # Rewriting a webhook's file would lose the posts that arrive meanwhile. Its import sweeps it,
    # unless a restore has left it with no source.
    swept += (home.spool / source.name for source in list_sources(home))
    # The home may be a folder that has a repository or an environment in it too.
    swept += home.path.glob(".*/")
    return [note for path in _files(home.path, *swept) for note in _redact(home, path, finder)]


def _replaced_by_a_build(home: Home) -> list[Path]:
    marts = []
    with suppress(PlatformError), open_marts(home) as connection:
        marts = [home.marts / f"{n}.parquet" for (n,) in connection.sql("show tables").fetchall()]
    return [build_folder(home), *build_folders(home.marts), published_database(home), *marts]


def _redact_name(path: Path, finder: MentionFinder) -> tuple[Path, list[SweepFinding]]:
    if (name := finder.redact(path.name)) == path.name:
        return path, []
    while path.with_name(name).exists():
        name = f"_{name}"
    renamed = SweepFinding("Files renamed", finder.requests_in([path.name]), is_counted=True)
    return path.rename(path.with_name(name)), [renamed]


def _redact(home: Home, path: Path, finder: MentionFinder) -> list[SweepFinding]:
    if path.name.endswith(_BESIDE_SQLITE):
        return []
    path, findings = _redact_name(path, finder)
    shown = finder.redact(path.relative_to(home.path).as_posix())
    left = f"{LEFT} {shown}, which may name them and cannot be rewritten."
    owners = None
    try:
        head = _first_bytes(home, path)
        if head == _SQLITE:
            findings += redact_sqlite(path, finder)
        elif head[8:12] == b"DUCK":
            findings += (
                [SweepFinding(left, owners)] if (owners := requests_in_duckdb(path, finder)) else []
            )
        elif owners := requests_in_file(path, finder):
            redact_file(path, finder)
            said = f"Their address and ids were blanked in {shown}; the rest of it is as it was."
            findings.append(SweepFinding(said, owners))
    except FileNotFoundError:
        pass
    except (UnsearchableError, OSError, sa.exc.DatabaseError, duckdb.Error):
        findings.append(SweepFinding(left, owners))
    return findings


def _first_bytes(home: Home, path: Path) -> bytes:
    # Closing a file that SQLite has open in this process would release its locks.
    if path.suffix == ".db" and path.is_relative_to(home.dagster) and path.exists():
        return _SQLITE
    with path.open("rb") as file:
        return file.read(len(_SQLITE))


def _files(folder: Path, *skipped: Path) -> Iterator[Path]:
    """Every file beneath `folder`, except symbolic links, which may lead out of the home."""
    with suppress(FileNotFoundError):
        for path in sorted(folder.iterdir()):
            if path in skipped or path.is_symlink():
                continue
            if path.is_dir():
                yield from _files(path, *skipped)
            elif path.is_file():
                yield path
