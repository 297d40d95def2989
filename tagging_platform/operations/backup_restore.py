"""Restores a backup into a home's own stores. Erasures and opt-outs since then still hold."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import polars as pl
import tomlkit

from tagging_platform.core.atomic_files import replacing
from tagging_platform.core.errors import InputError
from tagging_platform.core.settings.loader import read_settings_text
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.consent_events import add_events, read_events
from tagging_platform.ingest.consent.consent_backfill import backfill_consent
from tagging_platform.ingest.consent.statuses import orphaned_opt_outs
from tagging_platform.ingest.suppression import replica
from tagging_platform.ingest.suppression.opt_out_replica import (
    opt_outs_key,
    read_opt_outs,
    replicate_opt_outs,
)
from tagging_platform.ingest.suppression.privacy_requests import replay_erasures
from tagging_platform.marts.build import marts_build
from tagging_platform.marts.holdouts.enrolments import carry_over
from tagging_platform.operations.backups import IMMUTABLE, LAKE, STATE, THREADS, Manifest
from tagging_platform.operations.idle_checks import is_in_use, require_idle
from tagging_platform.operations.privacy import erasure
from tagging_platform.operations.restore_safeguards import carry_over_access, carry_over_flags
from tagging_platform.operations.state_copy import copy_state
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake import Lake, layout
from tagging_platform.storage.lake_owner import take_lake
from tagging_platform.storage.scratch import import_scratch
from tagging_platform.storage.state.database import State

# A home that is restored beside the first must not write to the first one's stores.
_OTHER_STORES = (
    "state",
    "lake",
    "workers",
    "clickhouse",
    "publish",
    "alerts",
    "writeback",
    "agents",
)


def restore(
    home: Home, folder: Path, *, may_replace: bool = False, privacy_list: Path | None = None
) -> list[str]:
    """Restores the backup and returns notes for the user. The next run rebuilds the rest.

    `privacy_list` is either replica in a lost home's `lake/privacy/`. The other is read too.
    """
    manifest = Manifest.verified(folder)
    if not may_replace:
        _require_empty(home)
    # Damaged files may be the reason for the restore, so they must not prevent it.
    with suppress(pl.exceptions.PolarsError):
        backfill_consent(home)
    with (
        require_idle(home, home.state),
        home.local_lock(marts_build.LOCK),
        home.lock(erasure.LOCK),
        home.lock(import_files.LOCK),
        import_scratch(home.cache) as scratch,
    ):
        # Opening an older state migrates it, and the backup itself stays as it is.
        shutil.copyfile(folder / STATE, scratch / STATE)
        with closing(State.open(None, scratch / STATE)) as backup:
            notes = _add_later_requests(home, backup, privacy_list)
            notes += _add_later_opt_outs(home, backup, manifest, privacy_list)
            notes += carry_over_access(home.state, backup)
            notes += carry_over_flags(home.state, backup)
            if lost := carry_over(home.state, backup):
                notes.append(f"Holdouts that were started since the backup are gone: {lost:,}.")
            # Reopened first, so that restored files are swept even if the restore is killed.
            replay_erasures(home.state)
            marts_build.delete_marts(home)
            _restore_lake(home, folder, manifest)
            with backup.read() as source, home.state.write() as target:
                copy_state(source, target)
        take_lake(home.lake, home.state)
        replicate_opt_outs(home.state, home.lake)
        _drop_later_files(home, manifest)
        notes += _restore_files(home, folder)
    return [f"Restored the backup of {manifest.taken_at:%Y-%m-%d %H:%M} UTC.", *notes]


def _require_empty(home: Home) -> None:
    advice = "To lose it for the backup's, add --replace."
    if any(map(home.lake.keys, import_files.FOLDERS)):
        raise InputError(f"The lake {home.settings.lake.url or 'of this home'} has data. {advice}")
    if is_in_use(home.state):
        raise InputError(f"The state of {home.path} has data. {advice}")


def _add_later_requests(home: Home, backup: State, privacy_list: Path | None) -> list[str]:
    replica.sync_replica(home)
    key = replica.replica_key(backup)
    if privacy_list:
        if privacy_list.name not in (Path(key).name, Path(opt_outs_key(backup)).name):
            raise InputError(f"The list that belongs to this backup is named {Path(key).name}.")
        if not privacy_list.is_file():
            raise InputError(f"There is no file {privacy_list}.")
    lists = _replicas(home.lake, key, privacy_list)
    entries = {entry for path in lists for entry in replica.read_entries(path)}
    with backup.write() as connection:
        replica.add_entries(connection, entries)
    erasures = replay_erasures(backup)
    notes = [f"Erasures to carry out again: {erasures:,}."] if erasures else []
    is_informed = lists or _replicas(home.lake, opt_outs_key(backup), privacy_list)
    if not is_informed and key != replica.replica_key(home.state):
        notes.append(
            "This home knows of no erasure or opt-out since the backup. If there were any, restore "
            f"again with --replace --privacy-list, and the first home's lake/{key} or "
            f"lake/{opt_outs_key(backup)}."
        )
    return notes


def _add_later_opt_outs(
    home: Home, backup: State, manifest: Manifest, privacy_list: Path | None
) -> list[str]:
    replicate_opt_outs(home.state, home.lake)
    known = read_events(backup)
    replicas = _replicas(home.lake, opt_outs_key(backup), privacy_list)
    events = pl.concat([known, *map(read_opt_outs, replicas)]).unique()
    later = events.join(known, known.columns, "anti")
    with backup.write() as connection:
        add_events(connection, later)
        # A later import may be all that says which address an opt-out by id stands against.
        with suppress(pl.exceptions.PolarsError):
            claims = import_files.stored_parts(home.lake, import_files.IDENTITY_CLAIMS)
            kept = {key.split("/")[1] for key in manifest.lake_keys(import_files.IDENTITY_CLAIMS)}
            orphaned = orphaned_opt_outs(events, claims, claims.keys() - kept)
            add_events(connection, orphaned.with_columns(source_id="address_id"))
    people = later["source_id"].n_unique()
    return [f"Opt-outs since the backup that still stand: {people:,}."] if people else []


def _replicas(lake: Lake, key: str, privacy_list: Path | None) -> list[Path]:
    """The replica `key` in the lake and beside `privacy_list`, wherever there is one."""
    found = [lake.local_path(key)] if lake.exists(key) else []
    if privacy_list and (beside := privacy_list.with_name(Path(key).name)).exists():
        found.append(beside)
    return found


def _restore_lake(home: Home, folder: Path, manifest: Manifest) -> None:
    def put(key: str) -> None:
        with home.lake.writing(key) as path:
            shutil.copyfile(folder / LAKE / key, path)

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(put, manifest.lake_keys(*import_files.FOLDERS, *IMMUTABLE)))


def _drop_later_files(home: Home, manifest: Manifest) -> None:
    """Deletes the lake's files that the backup lacks, since no erasure would find them."""
    for folder in (*import_files.FOLDERS, *IMMUTABLE, layout.EVENTS, layout.INTEREST_MATRIX):
        for key in set(home.lake.keys(folder)).difference(manifest.lake_keys(folder)):
            home.lake.delete(key)


def _restore_files(home: Home, folder: Path) -> list[str]:
    shutil.copyfile(folder / home.exclusions_file.name, home.exclusions_file)
    for version in home.taxonomy_versions.glob("*.v[0-9]*.csv"):
        version.unlink()
    for version in (folder / home.taxonomy_versions.name).glob("*"):
        if version.is_file():
            shutil.copyfile(version, home.taxonomy_versions / version.name)
    # Models that are there already may be newer, and are often in version control.
    if (folder / home.dbt.name).is_dir() and not home.dbt.exists():
        shutil.copytree(folder / home.dbt.name, home.dbt)
    own = tomlkit.parse(read_settings_text(home.settings_file))
    saved = tomlkit.parse(read_settings_text(folder / home.settings_file.name))
    missing = [name for name in saved if name not in own]
    own.update({name: saved[name] for name in missing if name not in _OTHER_STORES})
    with replacing(home.settings_file) as draft:
        draft.write_text(tomlkit.dumps(own), encoding="utf-8", newline="")
    if left := [f"[{name}]" for name in missing if name in _OTHER_STORES]:
        return [f"Settings that reach other systems were left in the backup: {', '.join(left)}."]
    return []
