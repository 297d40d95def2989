"""One build of the marts: a new DuckDB file that dbt fills and one switch publishes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

import duckdb
import polars as pl
import psutil
from duckdb import DuckDBPyConnection

from tagging_platform.core import clock
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.permissions import PRIVATE_FOLDER
from tagging_platform.ingest.consent.consent_backfill import backfill_consent
from tagging_platform.marts.build import reuse
from tagging_platform.marts.build.atomic_switch import remove_all_builds, switch_to
from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.build.compiled_sql import BuiltModel, keep_statements, run_statements
from tagging_platform.marts.build.frozen_sources import FrozenSources, freeze_sources
from tagging_platform.marts.build.lasting_sources import (
    LastingSources,
    keep_sources,
    register_sources,
    sensitive_links,
)
from tagging_platform.marts.build.parquet_files import write_parquet
from tagging_platform.marts.build.source_versions import topic_versions
from tagging_platform.marts.dbt_project import (
    DATABASE_NAME,
    DbtProject,
    build_folder,
    project_fingerprint,
)
from tagging_platform.marts.freshness import published_database, write_stamps
from tagging_platform.marts.holdouts.enrolments import record_newcomers
from tagging_platform.marts.sql_quoting import literal, parquet_reader
from tagging_platform.storage.home import Home

LOCK = "marts"
# Unit tests check the SQL rather than the user's data, so they belong to `make test`.
DBT_BUILD = ("build", "--exclude-resource-type", "unit_test")
_DBT_PROCESS = "dbt.pid"
_OF_PEOPLE = ("recipients", "engagements", "recipient_attributes")


class MartsBuild:
    """One build. Its steps are `sources`, `lasting_sources`, `plan`, dbt, `export` and `publish`.

    Each of the first three is done once, when it is first asked for.
    """

    def __init__(self, home: Home, epoch: str) -> None:
        self.home = home
        self.folder = build_folder(home)
        self.database = self.folder / DATABASE_NAME
        self.began_at = clock.now()
        self.may_reuse = True
        self.broken_models: dict[str, str] = {}
        self._epoch = epoch

    @property
    def is_frozen(self) -> bool:
        return "sources" in self.__dict__

    @cached_property
    def sources(self) -> FrozenSources:
        return freeze_sources(self.home, self.folder / "sources")

    @cached_property
    def lasting_sources(self) -> LastingSources:
        return keep_sources(self.home, self.sources, self._epoch)

    @cached_property
    def plan(self) -> reuse.Plan:
        """Makes the build's file, with the sources and the marts that need not be built again."""
        basis = fingerprint(
            project_fingerprint(),
            duckdb.__version__,
            self._epoch,
            self.lasting_sources.sensitive_links,
        )
        models = reuse.read_models(DbtProject(self.home).manifest())
        last = reuse.Versions()
        if self.may_reuse:
            last = reuse.take_last_build(self.home, basis, self.folder)
        topics = topic_versions(self.sources.folder)
        plan = reuse.plan_build(models, self.sources.versions, topics, basis, last)
        reuse.carry_over_marts(self.home, plan, self.folder, self._configure)
        with duckdb.connect(self.database) as connection:
            register_sources(connection, self.sources.folder)
            reuse.mark_stale_topics(plan, connection, self.folder)
        return plan

    @cached_property
    def unbuilt(self) -> list[str]:
        """The stale models that have yet to be built and tested."""
        return list(self.plan.stale)

    def run_compiled_sql(self) -> Iterator[BuiltModel]:
        """Builds as many of them as it can from the statements that dbt ran before."""
        for model in run_statements(DbtProject(self.home), self.folder, [*self.unbuilt]):
            self.unbuilt.remove(model.name)
            yield model

    @contextmanager
    def leaving_to_dbt(self) -> Iterator[list[str]]:
        """Yields the arguments with which dbt must build and test the rest, within the block."""
        yield [*DBT_BUILD, "--select", " ".join(self.unbuilt)]
        keep_statements(DbtProject(self.home), self.unbuilt)
        self.unbuilt.clear()

    def run_dbt(self) -> None:
        """Builds and tests the stale models outside Dagster's view, unless that has been done."""
        if self.unbuilt:
            list(self.run_compiled_sql())
        if self.unbuilt:
            with self.leaving_to_dbt() as arguments:
                DbtProject(self.home).run(*arguments, on_start=self.adopt)

    def adopt(self, dbt_pid: int) -> None:
        """Notes dbt's process, so that if this run is killed the next build can end it."""
        with suppress(psutil.NoSuchProcess):
            started = psutil.Process(dbt_pid).create_time()
            (self.folder / _DBT_PROCESS).write_text(f"{dbt_pid} {started}", encoding="utf-8")

    def export(self, connection: DuckDBPyConnection) -> dict[str, int]:
        """Leaves only the marts in the file, writes each as Parquet, and counts their rows."""
        connection.execute("drop schema if exists lake cascade")
        self._configure(connection)
        rows = {}
        for (mart,) in connection.execute("show tables").fetchall():
            if not (path := self.folder / f"{mart}.parquet").exists():
                write_parquet(connection, mart, path)
            count = f"select count(*) from {parquet_reader(path)}"  # noqa: S608 - quoted
            [(rows[mart],)] = connection.execute(count).fetchall()
        connection.execute("checkpoint")
        return rows

    def publish(self) -> None:
        """Switches to the new files. Readers keep the old ones that they have open."""
        # First, so that nobody can be exported whose group and date are not on record.
        record_newcomers(
            self.home, self.folder / "holdout_members.parquet", self.sources.folder / "enrolments"
        )
        plan: reuse.Plan | None = self.__dict__.get("plan")
        stamps = write_stamps(self.folder, self.sources.inputs, self.began_at, self.broken_models)
        files = [*self.folder.glob("*.parquet"), self.database, *stamps]
        # Nothing is reused after an erasure or a new flag, and then nothing older may stay.
        may_keep = bool(plan and plan.reused) and not any(map(self._has_shrunk, _OF_PEOPLE))
        switch_to(self.home.marts, files, may_keep_previous=may_keep)
        if plan:
            has_any = not sensitive_links(self.sources.folder).is_empty()
            reuse.remember_build(self.home, plan, self.folder, has_sensitive_pages=has_any)

    def _has_shrunk(self, mart: str) -> bool:
        """Rows that were taken back must not stay in the build before."""
        files = [folder / f"{mart}.parquet" for folder in (self.home.marts, self.folder)]
        rows = [pl.scan_parquet(f, glob=False).select(pl.len()) for f in files if f.exists()]
        counts = [each.collect().item() for each in rows]
        return counts != sorted(counts)

    def _configure(self, connection: DuckDBPyConnection) -> None:
        # Keeping rows in order would hold much of a large mart in memory.
        connection.execute("set preserve_insertion_order = false; set enable_progress_bar = false")
        connection.execute(f"set memory_limit = {literal(self.home.settings.marts.memory_limit)}")


@contextmanager
def building_marts(home: Home) -> Iterator[MartsBuild]:
    """Holds a lock from reading fingerprints to publishing, so an older build never lands last."""
    folder = build_folder(home)
    with home.local_lock(LOCK):
        clear_dead_build(home)
        backfill_consent(home)
        # The sources say who read sensitive pages, which no reader of the marts may see.
        folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        try:
            with BuildCache(home).writing() as epoch:
                yield MartsBuild(home, epoch)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def clear_dead_build(home: Home) -> None:
    """Ends the dbt process of a killed build, and removes its files. The caller holds `LOCK`."""
    folder = build_folder(home)
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        pid, started = (folder / _DBT_PROCESS).read_text(encoding="utf-8").split()
        process = psutil.Process(int(pid))
        if process.create_time() == float(started):
            process.kill()
    shutil.rmtree(folder, ignore_errors=True)


def delete_marts(home: Home) -> None:
    """Deletes what is published, and all that builds have kept. The caller holds `LOCK`."""
    clear_dead_build(home)
    BuildCache(home).clear()
    remove_all_builds(home.marts)
    for path in (*home.marts.glob("*.parquet"), published_database(home)):
        path.unlink(missing_ok=True)
