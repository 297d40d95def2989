"""Connections and transactions on the state database."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.dialects import postgresql, sqlite
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from tagging_platform.core import clock
from tagging_platform.core.errors import InputError, PlatformError, UnavailableError
from tagging_platform.storage.state.migrations import migrate
from tagging_platform.storage.state.schema.base import installation

_BUSY_TIMEOUT_S = 120
# Long enough for PostgreSQL to restart or fail over.
_RECONNECT_S = 60
_CONNECT_TIMEOUT_S = 10
_WRITERS_TURN = 0x7A662


@dataclass(frozen=True)
class Revision:
    """Counts the changes to the state, so that a sensor can notice one with a single read."""

    number: int
    changed_at: datetime


class State:
    """SQLite in WAL mode, or PostgreSQL. Safe to share between threads."""

    def __init__(self, engine: sa.Engine) -> None:
        self._reader = engine
        self._writer = engine.execution_options(takes_write_lock=True)

    @classmethod
    def open(cls, url: str | None, default_file: Path) -> Self:
        """Connects to `url`, else to SQLite at `default_file`, and brings its tables up to date."""
        state = cls(create_engine(url or sa.URL.create("sqlite", database=str(default_file))))
        try:
            # SQLite's switch to WAL ignores the busy timeout, so first openings take a lock.
            with FileLock(default_file.with_suffix(".lock")):
                migrate(state._reader, state._writer)
        except sa.exc.DatabaseError as error:
            raise UnavailableError(
                f"Cannot open the state database {address_of(state._reader)}: {error.orig}"
            ) from None
        return state

    @property
    def is_shared(self) -> bool:
        """Whether other machines can use it too."""
        return self._reader.dialect.name == "postgresql"

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A consistent view of the state, which blocks nobody."""
        with self._connected(self._reader) as connection:
            if self.is_shared:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(
        self, *, changes_marts: bool = True, takes_turn: bool = True
    ) -> Iterator[sa.Connection]:
        """One transaction. Keep it short: writers take turns, on both databases alike.

        It raises the revision, and so has the marts rebuilt, unless it is mere bookkeeping. One
        that is safe beside any other, such as a claim, need not wait its turn on PostgreSQL.
        """
        with self._connected(self._writer) as connection, connection.begin():
            if takes_turn and self.is_shared:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITERS_TURN)))
            yield connection
            if changes_marts:
                connection.execute(
                    installation.update().values(
                        revision=installation.c.revision + 1, changed_at=clock.now()
                    )
                )

    def revision(self) -> Revision:
        with self.read() as connection:
            row = connection.execute(sa.select(installation)).one()
        return Revision(row.revision, row.changed_at)

    def identity_key(self) -> bytes:
        """The secret from which people's opaque ids are derived."""
        with self.read() as connection:
            return bytes(connection.execute(sa.select(installation.c.identity_key)).scalar_one())

    def compact(self) -> None:
        compact(self._reader)

    def close(self) -> None:
        self._reader.dispose()

    @contextmanager
    def _connected(self, engine: sa.Engine) -> Iterator[sa.Connection]:
        try:
            with _reconnecting(engine) if self.is_shared else engine.connect() as connection:
                yield connection
        except sa.exc.OperationalError as error:
            if not self.is_shared:
                raise
            cause = str(error.orig).partition("\n")[0]
            raise UnavailableError(
                f"The state database {address_of(engine)} failed: {cause}\n"
                "Nothing is lost. Run again once it is back."
            ) from None


@retry(
    retry=retry_if_exception_type(sa.exc.OperationalError),
    stop=stop_after_delay(_RECONNECT_S),
    wait=wait_fixed(0.5),
    reraise=True,
)
def _reconnecting(engine: sa.Engine) -> sa.Connection:
    return engine.connect()


def address_of(engine: sa.Engine) -> str:
    """The database's address for messages, without a password in the user part or the query."""
    return engine.url.set(query={}).render_as_string(hide_password=True)


def ensure_schema(connection: sa.Connection, name: str) -> None:
    """Creates the schema if it is missing.

    `if not exists` would always need the right to create.
    """
    if not sa.inspect(connection).has_schema(name):
        connection.execute(sa.schema.CreateSchema(name))


def compact(engine: sa.Engine) -> None:
    """Rewrites the database's files, so that what was deleted is no longer in them."""
    with closing(engine.raw_connection()) as raw:
        driver: Any = raw.driver_connection
        if engine.dialect.name == "postgresql":
            # It never shrinks a file unless it may lock everyone out, so old rows are only freed.
            raw.detach()
            driver.autocommit = True
            driver.execute("vacuum")
            return
        driver.execute("vacuum")
        if driver.execute("pragma wal_checkpoint(truncate)").fetchone()[0]:
            raise PlatformError(
                f"Another program keeps {engine.url.database} open for reading, so its log cannot "
                "be emptied. Close it; the next run finishes the work."
            )


def upsert(
    connection: sa.Connection,
    table: sa.Table,
    rows: Sequence[Mapping[str, Any]],
    update: Sequence[str] = (),
) -> None:
    """Inserts `rows`. Where a primary key is taken, only the columns in `update` are changed."""
    if not rows:
        return
    insert = dialect_insert(connection, table)
    statement = (
        insert.on_conflict_do_update(
            index_elements=table.primary_key.columns,
            set_={name: insert.excluded[name] for name in update},
        )
        if update
        else insert.on_conflict_do_nothing()
    )
    connection.execute(statement, rows)


def dialect_insert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that can say what to do on a conflict."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def create_engine(url: str | sa.URL, setting: str = "state.url") -> sa.Engine:
    """`setting` is where the address came from, for messages."""
    try:
        address = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(
            f"{setting} is not a SQLAlchemy URL such as postgresql://user@host/database"
        ) from None
    if address.get_backend_name() in ("postgres", "postgresql"):
        return _postgres_engine(address, setting)
    if address.get_backend_name() != "sqlite":
        raise InputError(f"{setting} must name a SQLite or PostgreSQL database")
    engine = sa.create_engine(address)
    sa.event.listen(engine, "connect", _configure_sqlite)
    sa.event.listen(engine, "begin", _begin_sqlite)
    return engine


def _postgres_engine(address: sa.URL, setting: str) -> sa.Engine:
    """Always uses psycopg, whichever driver the address names: COPY and LISTEN differ by driver."""
    try:
        from tagging_platform.storage.state.postgres_adapters import configure  # noqa: PLC0415 - an extra
    except ImportError:
        raise InputError(f"{setting} needs PostgreSQL's driver: the `postgres` extra.") from None
    query = {"connect_timeout": str(_CONNECT_TIMEOUT_S), **address.query}
    engine = sa.create_engine(
        address.set(drivername="postgresql+psycopg", query=query), pool_pre_ping=True
    )
    sa.event.listen(engine, "connect", configure)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    connection.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_S * 1000}")
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA foreign_keys = ON")


def _begin_sqlite(connection: sa.Connection) -> None:
    # A reader that later writes fails at once if another wrote meanwhile; IMMEDIATE waits instead.
    is_writer = connection.get_execution_options().get("takes_write_lock")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if is_writer else "BEGIN")
