"""Imports a file atomically and idempotently."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.core.files.limits import MB
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.machine_faults import raising_machine_faults
from tagging_platform.core.settings.ingest import FileSettings
from tagging_platform.ingest.bronze import earlier_imports, import_files, import_records
from tagging_platform.ingest.bronze.consent_events import delete_events, latest_events, save_events
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.bronze.list_placement import draft_notes
from tagging_platform.ingest.bronze.staging import Staging
from tagging_platform.ingest.identity.opaque_ids import IdHasher
from tagging_platform.ingest.imports.file_reader import READER_VERSION, FileReader
from tagging_platform.ingest.imports.named_inputs import Source, open_source
from tagging_platform.ingest.suppression.import_filter import suppress_in_staging
from tagging_platform.ingest.suppression.mentions import MentionFinder
from tagging_platform.ingest.suppression.opt_out_replica import replicate_opt_outs
from tagging_platform.ingest.suppression.retention import expire_imports
from tagging_platform.ingest.suppression.suppression_hashes import SuppressionHashes
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake import Lake
from tagging_platform.storage.lake.layout import BRONZE_EVENTS, RAW_FILES
from tagging_platform.storage.lake_owner import require_own_lake
from tagging_platform.storage.scratch import import_scratch
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.imports import import_campaigns, imports

Alongside = Callable[[sa.Connection], None]


@dataclass(frozen=True)
class ImportReport:
    """The outcome of an import. `source` is the detected layout, and `notes` are for the user."""

    import_id: str
    name: str
    source: str
    rows_read: int
    campaign_keys: tuple[str, ...]
    is_new: bool
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Reading:
    """A file that has been read and not yet stored. `original` is our own copy of it."""

    name: str
    original: Path
    content_hash: str
    stated: FileSettings
    staging: Staging

    @property
    def import_id(self) -> str:
        return fingerprint(self.content_hash, self.stated.model_dump())[:16]


def import_file(
    home: Home, path: Source, options: ImportOptions, alongside: Alongside = lambda _: None
) -> ImportReport:
    """Imports a log, lookup, email, list or sitemap, and the lookups in `options` with it.

    Raises `FileError` if one of them cannot be read, and `UnavailableError` if the machine or a
    store is at fault. Known content is read again only if options are stated that differ from
    those it was read with. `alongside` joins the transaction that stores a new file.
    """
    with raising_machine_faults(), ExitStack() as stack:
        lookups = [
            stack.enter_context(_read(home, Path(lookup), ImportOptions(), is_lookup=True))
            for lookup in options.lookups
        ]
        main = stack.enter_context(_read(home, path, options, is_lookup=False))
        with home.lock(import_files.LOCK):
            require_own_lake(home.lake, home.state)
            *joined, report = (
                _store(home, each, alongside) if isinstance(each, _Reading) else each
                for each in (*lookups, main)
            )
    notes = [f"The lookup {each.name} was imported with it." for each in joined if each.is_new]
    if notes and not report.is_new:
        return replace(report, is_new=True, notes=("Its own rows were known already.", *notes))
    return replace(report, notes=(*report.notes, *notes))


@contextmanager
def _read(
    home: Home, source: Source, options: ImportOptions, *, is_lookup: bool
) -> Iterator[_Reading | ImportReport]:
    with open_source(source, home.settings.crawl) as opened, import_scratch(home.cache) as folder:
        stated = options.stated_for(opened.name, home.settings.ingest)
        # What is hashed, read and kept is one copy, even if the user's file is still changing.
        original = folder / import_files.ORIGINAL
        content_hash = _copy(opened.path, original)
        earlier = earlier_imports.same_content(home.state, content_hash)
        if earlier is not None:
            before = FileSettings.model_validate(earlier.options)
            stated = before.model_copy(update=stated.model_dump(exclude_none=True))
            if stated == before:
                yield _report(home.state, earlier.import_id, opened.name, is_new=False)
                return
        if longer := earlier_imports.grown_from(
            home.state, home.lake, opened.name, original, content_hash
        ):
            yield _report(home.state, longer, opened.name, is_new=False)
            return
        is_part = options.is_part or bool(earlier and earlier.is_part)
        staging = Staging(folder, IdHasher(home.state.identity_key()), is_part)
        FileReader(opened, stated, home.settings, staging, is_lookup).read(original)
        staging.merge_claims()
        yield _Reading(opened.name, original, content_hash, stated, staging)


def _store(home: Home, reading: _Reading, alongside: Alongside) -> ImportReport:
    """Writes the lake and then the state, so that a killed import has no effect."""
    import_id, staging = reading.import_id, reading.staging
    earlier = earlier_imports.same_content(home.state, reading.content_hash)
    if earlier is not None and earlier.import_id == import_id:
        return _report(home.state, import_id, reading.name, is_new=False)
    outgrown = earlier_imports.outgrown_by(home.state, reading.name, reading.original)
    if earlier is not None:
        staging.note("It replaces an earlier reading of the same file, with other options.")
    if outgrown:
        staging.note("It has grown, and replaces the earlier import under its name.")
    replaced = [*outgrown, *([] if earlier is None else [earlier.import_id])]
    keeps_original = suppress_in_staging(home, import_id, staging, reading.original)
    row = {
        "import_id": import_id,
        "content_hash": reading.content_hash,
        "name": MentionFinder(SuppressionHashes.read(home.state).erased()).redact(reading.name),
        "size_bytes": reading.original.stat().st_size,
        "source": staging.source,
        "rows_read": staging.rows_read,
        "options": reading.stated.model_dump(exclude_none=True),
        "notes": staging.notes,
        "reader_version": READER_VERSION,
        "is_part": staging.is_part,
    }
    import_files.delete(home.lake, import_id)
    _move_to_lake(home.lake, f"{RAW_FILES}/{import_id}", [reading.original] * keeps_original)
    _move_to_lake(home.lake, f"{import_files.IDENTITY_CLAIMS}/{import_id}", staging.claim_parts)
    _move_to_lake(home.lake, f"{BRONZE_EVENTS}/{import_id}", staging.row_parts)
    consent = latest_events(staging.consent, clock.now())
    consent = consent.filter(
        ~SuppressionHashes.read(home.state).erased().contains_ids(consent["source_id"])
    )
    with home.state.write() as connection:
        changed = delete_events(connection, replaced)
        touched = import_records.remove_imports(connection, replaced)
        import_records.add_import(connection, row, staging.campaigns.values())
        save_events(connection, reading.content_hash, consent)
        alongside(connection)
        emptied = import_records.settle_campaigns(
            connection, home.lake, touched | staging.campaigns.keys()
        )
    if changed or consent.height:
        replicate_opt_outs(home.state, home.lake, changed)
    import_records.delete_from_lake(home.lake, replaced, emptied)
    expired = expire_imports(home, only=import_id)
    report = _report(home.state, import_id, str(row["name"]), is_new=True)
    note = f"What is older than the retention limit was not kept ({expired})."
    return replace(report, notes=(*report.notes, note)) if expired else report


def _report(state: State, import_id: str, name: str, *, is_new: bool) -> ImportReport:
    keys = sa.select(import_campaigns.c.campaign_key).filter_by(import_id=import_id)
    with state.read() as connection:
        row = connection.execute(sa.select(imports).filter_by(import_id=import_id)).one()
        found: tuple[str, ...] = tuple(sorted(connection.scalars(keys)))
        notes = (*draft_notes(connection, import_id), *row.notes)
    return ImportReport(import_id, name, row.source, row.rows_read, found, is_new, notes)


def _copy(source: Path, target: Path) -> str:
    digest = hashlib.sha256()
    with source.open("rb") as reader, target.open("wb") as writer:
        while chunk := reader.read(MB):
            digest.update(chunk)
            writer.write(chunk)
    return digest.hexdigest()


def _move_to_lake(lake: Lake, folder: str, files: Sequence[Path]) -> None:
    for file in files:
        with lake.writing(f"{folder}/{file.name}") as path:
            shutil.move(file, path)
