"""A backup: a folder with the state as SQLite, and every file that cannot be made again.

It is the same whichever stores the home uses, so restoring one also moves a home between them.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Self

from pydantic import BaseModel, ValidationError

from tagging_platform.core import clock
from tagging_platform.core.errors import FileError, InputError
from tagging_platform.core.permissions import PRIVATE_FOLDER, make_tree_private
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.earlier_imports import hash_content
from tagging_platform.ingest.suppression.replica import sync_replica
from tagging_platform.operations.privacy import erasure
from tagging_platform.operations.state_copy import copy_state
from tagging_platform.storage.home import FORMAT_VERSION, Home
from tagging_platform.storage.lake import layout
from tagging_platform.storage.lake_owner import require_own_lake
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.campaigns import partitions

MANIFEST = "manifest.json"
STATE = "state.db"
LAKE = "lake"
THREADS = 8
# A file in these is written before the row that names it, and only an erasure deletes one.
IMMUTABLE = (layout.SNAPSHOTS, layout.PAGES, layout.MODELS)


class Manifest(BaseModel):
    """A backup's contents. `files` has each file's SHA-256, by its path in the backup."""

    format_version: int
    taken_at: datetime
    files: dict[str, str]

    @classmethod
    def verified(cls, folder: Path) -> Self:
        """Raises `InputError` unless every file is as it was written."""
        try:
            manifest = cls.model_validate_json((folder / MANIFEST).read_bytes())
        except (OSError, ValidationError):
            raise InputError(f"{folder} is not a backup: it has no readable {MANIFEST}.") from None
        if manifest.format_version > FORMAT_VERSION:
            raise InputError(f"{folder} is from a newer release. Upgrade tagging-platform.")
        for name in {STATE, *manifest.files}:
            path = PurePosixPath(name)
            if path.is_absolute() or ".." in path.parts:
                raise FileError(str(folder / MANIFEST), "it names a file outside the backup")
            if not (folder / name).is_file() or hash_content(folder / name) != manifest.files.get(
                name
            ):
                raise FileError(str(folder / name), "it is missing or damaged")
        return manifest

    def lake_keys(self, *folders: str) -> list[str]:
        starts = tuple(f"{LAKE}/{folder}/" for folder in folders)
        return [name.removeprefix(f"{LAKE}/") for name in self.files if name.startswith(starts)]


def back_up(home: Home, folder: Path) -> Manifest:
    """Writes a backup while runs go on. Erasures wait for it, and imports for a part of it."""
    if folder.resolve().is_relative_to(home.path.resolve()):
        raise InputError("A backup must lie outside the home.")
    if folder.exists():
        raise InputError(f"{folder} exists already. Name a new folder.")
    draft = folder.with_name(f"{folder.name}.unfinished")
    try:
        draft.mkdir(PRIVATE_FOLDER, parents=True)
    except OSError as error:
        raise InputError(f"{draft} cannot be made: {error.strerror}") from None
    try:
        manifest = _write(home, draft)
        # Each file too, since a copy of the backup keeps their modes and not always the folder's.
        make_tree_private(draft)
        draft.rename(folder)
    except OSError as error:
        raise InputError(f"The backup could not be written: {error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return manifest


def _write(home: Home, folder: Path) -> Manifest:
    require_own_lake(home.lake, home.state)
    with home.lock(erasure.LOCK):
        sync_replica(home)
        with home.lock(import_files.LOCK):
            taken_at = clock.now()
            _copy_state(home, folder / STATE)
            _copy_lake(home, folder / LAKE, *import_files.FOLDERS, layout.PRIVACY_LISTS)
        _copy_lake(home, folder / LAKE, *IMMUTABLE)
    for file in (home.settings_file, home.exclusions_file):
        shutil.copyfile(file, folder / file.name)
    drafts = shutil.ignore_patterns(".*")
    shutil.copytree(home.taxonomy_versions, folder / home.taxonomy_versions.name, ignore=drafts)
    if home.dbt.is_dir():
        shutil.copytree(home.dbt, folder / home.dbt.name, ignore=drafts)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    digests = {path.relative_to(folder).as_posix(): hash_content(path) for path in files}
    manifest = Manifest(format_version=FORMAT_VERSION, taken_at=taken_at, files=digests)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    return manifest


def _copy_state(home: Home, file: Path) -> None:
    with (
        closing(State.open(None, file)) as copy,
        home.state.read() as source,
        copy.write(changes_marts=False) as target,
    ):
        copy_state(source, target)
        # What is derived is left out, so none of it may count as built.
        target.execute(partitions.delete())
    file.with_suffix(".lock").unlink(missing_ok=True)


def _copy_lake(home: Home, copies: Path, *folders: str) -> None:
    def copy(key: str) -> None:
        (copies / key).parent.mkdir(parents=True, exist_ok=True)
        home.lake.copy_to(key, copies / key)

    keys = [key for folder in folders for key in home.lake.keys(folder)]
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(copy, keys))
