"""The home's Dagster instance: Dagster's own SQLite files, with their connections kept open.

Dagster makes a new engine for each statement, so it compiles the SQL, reads the schema and syncs
the disk every time. That was most of the cost of a partition, and of an idle daemon. The classes
that this extends are private, and `tests/assets/test_instance.py` pins them.
"""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy as sa
import yaml
from dagster._core.instance.ref import InstanceRef
from dagster._core.scheduler.instigation import TickStatus
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._core.storage.runs import SqliteRunStorage
from dagster._core.storage.schedules import SqliteScheduleStorage
from dagster._serdes import ConfigurableClassData

_INDEX = "index"
_BUSY_TIMEOUT_S = 30
_MOST_ANNOUNCED = 100
_SKIPPED_TICKS_KEPT_S = 3600
_RUN_ENDS = {
    dg.DagsterEventType.RUN_SUCCESS,
    dg.DagsterEventType.RUN_FAILURE,
    dg.DagsterEventType.RUN_CANCELED,
}
_checked_folders: set[Path] = set()


@contextmanager
def _transaction(path: Path) -> Iterator[sa.Connection]:
    with _engine(path, path.stat().st_ino).begin() as connection:
        yield connection


@lru_cache(maxsize=8)
def _engine(path: Path, _inode: int) -> sa.Engine:
    """One for each process and file. A file that was deleted and made again gets a new one."""
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _BUSY_TIMEOUT_S},
        max_overflow=-1,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        # A power cut may lose the last lines of history, but cannot damage the file.
        connection.execute("pragma synchronous = normal")

    return engine


def _is_checked(file: Path) -> bool:
    """Whether this process has checked the file's schema, which Dagster would at every tick."""
    is_checked = file.parent in _checked_folders and file.exists()
    _checked_folders.add(file.parent)
    return is_checked


def _once_true(storage: object, name: str, ask: Callable[[], bool]) -> bool:
    """Dagster asks about the schema at each step. A migration only adds, so a yes is remembered."""
    known = vars(storage).setdefault("_known", set())
    if name not in known and ask():
        known.add(name)
    return name in known


class Runs(SqliteRunStorage):
    """The runs and their tags."""

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "Runs":  # noqa: ANN401
        if _is_checked(file := Path(config_value["base_dir"], "runs.db")):
            return cls(f"sqlite:///{file}", inst_data)
        return cls.from_local(config_value["base_dir"], inst_data)

    def connect(self) -> AbstractContextManager[sa.Connection]:  # type: ignore[override]
        return _transaction(Path(self._conn_string.removeprefix("sqlite:///")))


class Schedules(SqliteScheduleStorage):
    """The ticks of sensors and schedules."""

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "Schedules":  # noqa: ANN401
        if not _is_checked(file := Path(config_value["base_dir"], "schedules.db")):
            cls.from_local(config_value["base_dir"], inst_data)
        return cls(f"sqlite:///{file}", inst_data)

    def connect(self) -> AbstractContextManager[sa.Connection]:  # type: ignore[override]
        return _transaction(Path(self._conn_string.removeprefix("sqlite:///")))

    def purge_ticks(
        self,
        origin_id: str,
        selector_id: str,
        before: float,
        tick_statuses: Sequence[TickStatus] | None = None,
    ) -> None:
        """The least that Dagster's settings can keep is a day, which is 40,000 skipped ticks."""
        if tick_statuses == [TickStatus.SKIPPED]:
            before = max(before, time.time() - _SKIPPED_TICKS_KEPT_S)
        super().purge_ticks(origin_id, selector_id, before, tick_statuses)

    def has_instigators_table(self) -> bool:
        return _once_true(self, "instigators", super().has_instigators_table)

    def has_built_index(self, migration_name: str) -> bool:
        return _once_true(self, migration_name, partial(super().has_built_index, migration_name))


class Events(SqliteEventLogStorage):
    """Each run's log, in a file of its own, and an index of the assets' events."""

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "Events":  # noqa: ANN401
        return cls(config_value["base_dir"], inst_data)

    def run_connection(self, run_id: str | None = None) -> AbstractContextManager[sa.Connection]:
        path = Path(self.path_for_shard(str(run_id)))
        # Another process may have pruned it.
        if run_id not in self._initialized_dbs or not path.exists():
            self._initialized_dbs.discard(run_id)
            with super().run_connection(run_id):
                pass
        return _transaction(path)

    def index_connection(self) -> AbstractContextManager[sa.Connection]:
        return _transaction(Path(self.path_for_shard(_INDEX)))

    def store_event(self, event: dg.EventLogEntry) -> None:
        """Of a long range, only the first partitions are shown as under way or failed.

        Announcing each one would cost as much again as recording its result.
        """
        is_plan = event.dagster_event_type is dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED
        if is_plan and event.get_dagster_event().partition:
            step = (event.run_id, event.get_dagster_event().asset_key)
            self._announced[step] += 1
            if self._announced[step] > _MOST_ANNOUNCED:
                return
        super().store_event(event)
        if event.dagster_event_type in _RUN_ENDS:
            # While any process has the file open, SQLite keeps a log several times its size.
            with self.run_connection(event.run_id) as connection:
                connection.exec_driver_sql("pragma wal_checkpoint(truncate)")

    def has_table(self, table_name: str) -> bool:
        return table_name in self._tables

    def has_secondary_index(self, name: str) -> bool:
        return _once_true(self, name, partial(super().has_secondary_index, name))

    def _has_asset_key_col_on_connection(self, conn: sa.Connection, column_name: str) -> bool:
        columns = conn.exec_driver_sql("select name from pragma_table_info('asset_keys')")
        return column_name in columns.scalars().all()

    def delete_events(self, run_id: str) -> None:
        """Removes the run's file and its checks' results too, which Dagster would leave behind."""
        super().delete_events(run_id)
        with self.index_connection() as connection:
            connection.exec_driver_sql(
                "delete from asset_check_executions where run_id = ?", (run_id,)
            )
        self._initialized_dbs.discard(run_id)
        for suffix in ("", "-wal", "-shm"):
            Path(self.path_for_shard(run_id) + suffix).unlink(missing_ok=True)

    # Dagster watches the file for changes, but an open connection writes to the log beside it.
    def watch(self, run_id: str, cursor: str | None, callback: Callable[..., None]) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Callable[..., None]) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        if watcher := self.__dict__.pop("_watcher", None):
            watcher.close()

    @cached_property
    def _announced(self) -> Counter[object]:
        return Counter()

    @cached_property
    def _watcher(self) -> SqlPollingEventWatcher:
        return SqlPollingEventWatcher(self)

    @cached_property
    def _tables(self) -> set[str]:
        with self.index_connection() as connection:
            return set(sa.inspect(connection).get_table_names())


class Instance(dg.DagsterInstance):
    """What `dagster.yaml` names as its `instance_class`. A `storage` section there still wins."""

    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        return {}

    @staticmethod
    def config_defaults(base_dir: str) -> Mapping[str, ConfigurableClassData | None]:
        defaults = InstanceRef.config_defaults(base_dir)
        kinds = {"run_storage": Runs, "event_log_storage": Events, "schedule_storage": Schedules}
        parts = {
            name: {
                "module_name": __name__,
                "class_name": kind.__name__,
                "config_yaml": data.config_yaml,
            }
            for name, kind in kinds.items()
            if (data := defaults[name])
        }
        module = "dagster._core.storage.legacy_storage"
        storage = ConfigurableClassData(module, "CompositeStorage", yaml.dump(parts))
        return {**defaults, "storage": storage}
