"""Imports an inbox's files. They stay there, unless no copy of them may be kept."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import sqlalchemy as sa

from tagging_platform.core.errors import FileError
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.machine_faults import MachineError, raising_machine_faults
from tagging_platform.ingest.bronze import earlier_imports, import_files
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.imports.importer import ImportReport, import_file
from tagging_platform.ingest.inbox.inferred_take_backs import infer_take_back
from tagging_platform.ingest.inbox.locations import BucketLocation, FolderLocation, Location
from tagging_platform.ingest.suppression.file_redaction import (
    UnsearchableError,
    holds_anyone,
    redact_file,
)
from tagging_platform.ingest.suppression.mentions import MentionFinder
from tagging_platform.ingest.suppression.suppression_hashes import SuppressionHashes
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.database import upsert
from tagging_platform.storage.state.schema.inbox import inbox_versions

NOTE_SUFFIX = ".error.txt"
_NOTE_START = "This file was set aside, and nothing in it was imported.\n\n"
_NOTE_END = (
    "\n\nIt is tried again when it changes, when the [ingest] settings change, "
    "or when you delete this note.\n"
)
# What browsers, editors and transfer tools leave beside a file, or write before they rename it.
_IGNORED_PREFIXES = (".", "~$", "__macosx")
_UNFINISHED = (".crdownload", ".download", ".filepart", ".part", ".partial", ".tmp")
_IGNORED_SUFFIXES = (NOTE_SUFFIX, *_UNFINISHED, "~", "desktop.ini", "thumbs.db")


class LeftOutFile(NamedTuple):
    """A file of the inbox that is not imported: it was set aside, or else taken back."""

    name: str
    cause: str
    is_set_aside: bool

    @property
    def description(self) -> str:
        """The cause, with the file's place in the inbox where the cause does not give that."""
        return self.cause if self.name in self.cause else f"{self.name} ({self.cause})"


class InboxRecord(NamedTuple):
    """A row of `inbox_versions`."""

    version: str
    content_hash: str | None
    set_aside_under: str | None = None
    upgraded_from: datetime | None = None


class Inbox:
    """Imports a location's files. A file is read again only if its content has changed."""

    def __init__(self, home: Home, location: Location) -> None:
        self.home = home
        self.location = location
        self.settings_hash = fingerprint(home.settings.ingest.model_dump(mode="json"))

    def files(self) -> dict[str, str]:
        """The versions, by name, of all but the notes, hidden files and unfinished downloads."""
        return {name: each for name, each in self.location.versions().items() if _is_wanted(name)}

    def due(self, *, with_set_aside: bool = False) -> dict[str, str]:
        """The versions, by name, of the files that are new, changed or to be tried again."""
        versions = self.location.versions()
        seen = self.seen(versions)

        def is_due(name: str) -> bool:
            last = seen.get(name)
            if last is None or last.upgraded_from or last.version != versions[name]:
                return True
            # Deleting the note is a way to ask for another try.
            is_asked = with_set_aside or name + NOTE_SUFFIX not in versions
            under = last.set_aside_under
            return under is not None and (is_asked or under != self.settings_hash)

        return {name: versions[name] for name in filter(_is_wanted, versions) if is_due(name)}

    def import_due(
        self, options: ImportOptions, quiet_s: float = 0
    ) -> Iterator[ImportReport | LeftOutFile]:
        """Imports the due files that are fully written. After a machine fault a file stays due."""
        # An option may be just what a file that was set aside had asked for.
        due = self.due(with_set_aside=options != ImportOptions())
        seen, fault = self.seen(due), None
        for name in self.location.settled(list(due), quiet_s):
            try:
                with raising_machine_faults():
                    outcome = self._import(name, due[name], seen.get(name), options)
            except MachineError as error:
                # A file that is too large for this machine must not hold up those behind it.
                fault = error
            except FileNotFoundError:
                if name in self.location.versions():
                    raise
            else:
                if outcome:
                    yield outcome
        if due:
            self.delete_unretained(due)
        if fault:
            raise fault

    def left_out(self) -> Iterator[LeftOutFile]:
        versions = self.location.versions()
        seen, taken_back = self.seen(versions), earlier_imports.taken_back(self.home.state)
        for name in filter(_is_wanted, versions):
            content_hash = seen[name].content_hash if name in seen else None
            if name + NOTE_SUFFIX in versions:
                # It may have been imported since by its path, with the option that it lacked.
                if not (
                    content_hash and earlier_imports.same_content(self.home.state, content_hash)
                ):
                    yield LeftOutFile(_printable(name), self._read_note(name), is_set_aside=True)
            elif content_hash in taken_back and seen[name].version == versions[name]:
                yield self._taken_back(name, is_certain=taken_back[content_hash])

    def delete_unretained(self, versions: Mapping[str, str] | None = None) -> int:
        """Deletes the files whose content is imported, and whose copy was erased or expired."""
        has_retention = self.home.settings.privacy.retention_days is not None
        if not has_retention and SuppressionHashes.read(self.home.state).erased().listed.is_empty():
            return 0
        versions = self.files() if versions is None else versions
        seen = self.seen(versions)
        return self._delete(
            {n: each for n, each in versions.items() if self._is_unretained(n, each, seen.get(n))}
        )

    def expire_left_out(self, before: datetime) -> int:
        """Deletes the files that were set aside or taken back, and have lain here since `before`.

        Any event in them is older than that, and so could no longer be imported.
        """
        versions, old = self.files(), {}
        taken_back = earlier_imports.taken_back(self.home.state)
        for name, last in self.seen(versions).items():
            with suppress(FileNotFoundError):
                is_left_out = last.set_aside_under or last.content_hash in taken_back
                if is_left_out and self.location.arrived_at(name) < before:
                    old[name] = last.version
        return self._delete(old)

    def _delete(self, versions: Mapping[str, str]) -> int:
        removed = 0
        # One that is open or has changed since may hold rows that no import has.
        for name in self.location.settled(list(versions), 0):
            with suppress(FileNotFoundError):
                if self.location.version(name) == versions[name]:
                    for each in (name, name + NOTE_SUFFIX):
                        self.location.delete(each)
                    self.location.drop_old_versions(name)
                    removed += 1
        if removed:
            forget_missing(self.home)
        return removed

    def seen(self, versions: Mapping[str, str]) -> dict[str, InboxRecord]:
        """By name, what an import last knew of those files."""
        with self.home.state.read() as connection:
            rows = {
                row[0]: InboxRecord._make(row[1:])
                for row in connection.execute(inbox_versions.select())
            }
        return {name: rows[key] for name in versions if (key := self.name_hash(name)) in rows}

    def follow_redaction(self, name: str, path: Path, before: InboxRecord) -> None:
        """Updates the record of a redacted or renamed file, so that it is not imported again."""
        version = self.location.version(name)
        if version != before.version and before.content_hash:
            content_hash, taken_back = (
                earlier_imports.hash_content(path),
                earlier_imports.taken_back(self.home.state),
            )
            if (is_certain := taken_back.get(before.content_hash)) is not None:
                with self.home.state.write(changes_marts=False) as connection:
                    earlier_imports.record_take_back(
                        connection, content_hash, is_certain=is_certain
                    )
            before = before._replace(content_hash=content_hash)
        self._remember(name, before._replace(version=version))

    def name_hash(self, name: str) -> str:
        return fingerprint(self.location.key, _printable(name))

    def _remember(self, name: str, seen: InboxRecord) -> None:
        row = {"name_hash": self.name_hash(name), **seen._asdict()}
        with self.home.state.write(changes_marts=False) as connection:
            upsert(connection, inbox_versions, [row], InboxRecord._fields)

    def _import(
        self, name: str, version: str, last: InboxRecord | None, options: ImportOptions
    ) -> ImportReport | LeftOutFile | None:
        outcome: ImportReport | LeftOutFile | None = None
        with self.location.local_path(name) as path:
            content_hash = None
            try:
                content_hash = earlier_imports.hash_content(path)
                is_unchanged = last is not None and self._is_unchanged(
                    name, path, content_hash, last
                )
                if content_hash in (taken_back := earlier_imports.taken_back(self.home.state)):
                    outcome = self._taken_back(name, is_certain=taken_back[content_hash])
                elif not is_unchanged:
                    outcome = import_file(self.home, path, options)
            except FileError as error:
                known = self._read_note(name) if last and last.upgraded_from else None
                left_out = self._set_aside(name, path, InboxRecord(version, content_hash), error)
                return None if left_out.cause == known else left_out
        self.location.delete(name + NOTE_SUFFIX)
        self._remember(name, InboxRecord(version, content_hash))
        return outcome

    def _is_unchanged(self, name: str, path: Path, content_hash: str, last: InboxRecord) -> bool:
        if last.upgraded_from is None:
            return last.content_hash == content_hash and not last.set_aside_under
        if earlier_imports.same_content(self.home.state, content_hash):
            return True
        # The first release also set files aside for faults of the machine, so each is tried again.
        if not self._read_note(name):
            is_same = last.version == self.location.version(name)
            infer_take_back(
                self.home, path, content_hash, last.version, last.upgraded_from, is_same=is_same
            )
        return False

    def _is_unretained(self, name: str, version: str, last: InboxRecord | None) -> bool:
        content_hash = last.content_hash if last and last.version == version else None
        if content_hash is None:
            with suppress(FileNotFoundError, FileError), self.location.local_path(name) as path:
                content_hash = earlier_imports.hash_content(path)
        if not content_hash or not (
            held := earlier_imports.same_content(self.home.state, content_hash)
        ):
            return False
        # In a lake that has been lost or changed, the inbox may hold the only rows there are.
        raw, *others = (
            self.home.lake.keys(f"{each}/{held.import_id}") for each in import_files.FOLDERS
        )
        return not raw and any(others)

    def _set_aside(self, name: str, path: Path, seen: InboxRecord, error: FileError) -> LeftOutFile:
        """Leaves a note with the cause beside a bad file, and redacts erased people from both."""
        erased = SuppressionHashes.read(self.home.state).erased()
        finder = MentionFinder.of(erased, self.home.settings.ingest)
        with suppress(UnsearchableError, PermissionError):
            if not finder.suppressions.listed.is_empty() and holds_anyone(path, finder):
                redact_file(path, finder)
                self.location.save(path, name)
                self.location.drop_old_versions(name)
                seen = InboxRecord(self.location.version(name), earlier_imports.hash_content(path))
        cause = finder.redact(str(error).encode(errors="replace").decode())
        note = path.with_name(path.name + NOTE_SUFFIX)
        note.write_text(_NOTE_START + cause + _NOTE_END, encoding="utf-8")
        self.location.save(note, name + NOTE_SUFFIX)
        self._remember(name, seen._replace(set_aside_under=self.settings_hash))
        return LeftOutFile(finder.redact(_printable(name)), cause, is_set_aside=True)

    def _read_note(self, name: str) -> str:
        """The cause in the file's note, or nothing if it has none."""
        with suppress(FileNotFoundError), self.location.local_path(name + NOTE_SUFFIX) as note:
            text = note.read_text(encoding="utf-8", errors="replace")
            return text.removeprefix(_NOTE_START).removesuffix(_NOTE_END)
        return ""

    def _taken_back(self, name: str, *, is_certain: bool) -> LeftOutFile:
        verdict = "was taken back" if is_certain else "may have been taken back before the upgrade"
        cause = f"{_printable(self.location.address(name))} {verdict}, and is not imported."
        return LeftOutFile(_printable(name), cause, is_set_aside=False)


def folder_inbox(home: Home) -> Inbox:
    return Inbox(home, FolderLocation(home.inbox))


def bucket_inbox(home: Home) -> Inbox | None:
    url = home.settings.lake.inbox_url
    return Inbox(home, BucketLocation(home.bucket(url), home.cache)) if url else None


def inboxes(home: Home) -> Sequence[Inbox]:
    return [inbox for inbox in (folder_inbox(home), bucket_inbox(home)) if inbox]


def import_inbox(
    home: Home, options: ImportOptions, quiet_s: float = 0
) -> Iterator[ImportReport | LeftOutFile]:
    """Imports the due files of the folder and of the bucket."""
    for inbox in inboxes(home):
        yield from inbox.import_due(options, quiet_s)


def left_out_files(home: Home) -> list[LeftOutFile]:
    """Every file of the folder and of the bucket that was set aside or taken back."""
    return sorted(file for inbox in inboxes(home) for file in inbox.left_out())


def forget_missing(home: Home) -> None:
    """Drops the rows of files that are gone, since even a hashed name can point to a person."""
    present = {inbox.name_hash(name) for inbox in inboxes(home) for name in inbox.files()}
    # A row of the first release is the only trace of a take-back, and a restore has no inbox yet.
    rows = sa.select(inbox_versions.c.name_hash).filter_by(upgraded_from=None)
    with home.state.write(changes_marts=False) as connection:
        known: set[str] = set(connection.scalars(rows))
        for key in known - present:
            connection.execute(inbox_versions.delete().filter_by(name_hash=key))


def _is_wanted(name: str) -> bool:
    parts = PurePosixPath(name.lower()).parts
    is_hidden = any(part.startswith(_IGNORED_PREFIXES) for part in parts)
    return not is_hidden and not name.lower().endswith(_IGNORED_SUFFIXES)


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
