"""Any database that SQLAlchemy can reach, read in the order of a cursor column."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import sqlalchemy as sa
from pydantic import BaseModel

from tagging_platform.core.errors import FieldError, FileError, InputError, UnavailableError
from tagging_platform.core.text.addresses import without_addresses
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.imports.dry_run import inspect_file
from tagging_platform.ingest.logs import lookups
from tagging_platform.ingest.logs.times import UnstatedError
from tagging_platform.ingest.sources.pull import Pull, Row, as_line
from tagging_platform.ingest.sources.readers.sql_attributes import check_attributes, keep_attributes
from tagging_platform.ingest.sources.source import USUAL_DELAY, Options
from tagging_platform.storage.home import Home
from tagging_platform.storage.scratch import import_scratch
from tagging_platform.storage.state.database import create_engine

# A transaction can commit after others that drew higher ids.
LATEST_IDS = 10_000

_CHUNK_ROWS, _SAMPLE_ROWS = 10_000, 200
_OVERLAP_S, _DELAY_S = 3600, USUAL_DELAY.total_seconds()
_LONGEST_CAUSE = 300

Scale = Literal["id", "seconds", "milliseconds", "time", "local time", "date", "text"]
_PER_SECOND: dict[Scale, int] = {"milliseconds": 1000}


class _Position(BaseModel):
    """`high` is the highest stamp read. Rows below `settled` are counted rather than read again."""

    scale: Scale | None = None
    high: int | None = None
    settled: int | None = None
    census: tuple[int, int] | None = None
    """A stamp, and the number of rows below it, all of which have been read."""


class SqlReader:
    """Runs the query in a transaction that is never committed, and read-only where it can be."""

    def __init__(self, home: Home, url: str, options: Options) -> None:
        self._home, self._options = home, options
        self._url = _parsed(url, home.state_file)
        # `text` would take a colon for the start of a parameter. A comment may end the query.
        query = (options.query or "").strip().rstrip(";").replace(":", r"\:")
        self._rows = sa.text(f"{query}\n").columns().subquery("source_rows")
        self._all: sa.Select[Any] = sa.select(sa.literal_column("*")).select_from(self._rows)

    def check(self) -> str:
        with self._connected() as connection:
            cursor = self._cursor(connection)
            latest = self._all.where(cursor.is_not(None)).order_by(cursor.desc())
            rows = [dict(row) for row in connection.execute(latest.limit(_SAMPLE_ROWS)).mappings()]
        if not rows:
            return f"The query runs, and has no row with a {cursor.name} yet."
        _scale_of(rows[0][cursor.name])
        if self._options.attributes:
            return f"The query runs. {check_attributes(self._options, rows)}"
        return f"The query runs. {self._describe_events(rows)}"

    def read(self, pull: Pull) -> None:
        position = pull.position(_Position)
        pull.announce("Reading the query's rows")
        keep = partial(keep_attributes, pull) if self._options.attributes else None
        census: tuple[int, int] | None = None
        with self._connected() as connection:
            cursor = self._cursor(connection)
            if pull.looks_back:
                self._note_unread(pull, connection, cursor)
                census = self._take_census(connection, cursor, position, pull.now)
            pull.pass_over(_floor(position))
            query = self._all.where(_unsettled(cursor, position, looks_back=pull.looks_back))
            streamed = query.order_by(cursor).execution_options(yield_per=_CHUNK_ROWS)
            for chunk in connection.execute(streamed).mappings().partitions(_CHUNK_ROWS):
                position.scale = scale = position.scale or _scale_of(chunk[-1][cursor.name])
                stamp = _stamp(chunk[-1][cursor.name], scale)
                pull.add([dict(row) for row in chunk], stamp, keep)
                stamp = _not_ahead(stamp, scale, pull.now)
                position.high = max(stamp, position.high or stamp)
                if census:
                    settled = min(stamp - _margin(scale, _DELAY_S), census[0])
                    position.settled = max(settled, position.settled or settled)
                pull.pass_over(_floor(position))
                pull.checkpoint(position)
        position.census = census or position.census
        pull.checkpoint(position)

    def _take_census(
        self,
        connection: sa.Connection,
        cursor: sa.ColumnClause[Any],
        position: _Position,
        now: datetime,
    ) -> tuple[int, int] | None:
        """Counts the rows that this pull will settle. Unsettles all if the last count has changed.

        The new count comes first, so that a row which arrives between the two is not missed.
        """
        latest = sa.select(sa.func.max(cursor)).select_from(self._rows)
        if (last := connection.scalar(latest)) is None:
            return None
        position.scale = scale = position.scale or _scale_of(last)

        def rows_below(stamp: int) -> int:
            count = sa.select(sa.func.count()).select_from(self._rows)
            return connection.execute(count.where(cursor < _bound(stamp, scale))).scalar_one()

        mark = _not_ahead(_stamp(last, scale), scale, now) - _margin(scale, _DELAY_S)
        census = mark, rows_below(mark)
        if position.census and rows_below(position.census[0]) != position.census[1]:
            position.settled = None
        return census

    def _describe_events(self, rows: Sequence[Row]) -> str:
        with import_scratch(self._home.cache) as folder:
            (file := folder / "query.jsonl").write_bytes(b"".join(map(as_line, rows)))
            try:
                found = inspect_file(
                    self._home, file, ImportOptions(timezone=self._options.timezone)
                )
            except UnstatedError:
                cause = "Its times have no zone. Name their time zone, or select them with one."
                raise FieldError("timezone", cause) from None
            except FileError as error:
                raise FieldError("query", f"Its rows cannot be read: {error.cause}.") from None
        if found.source == lookups.LABEL:
            return "Its rows are read as a lookup of ids and their addresses."
        if (found.rows["event"] == "link").any():
            raise FieldError("query", "Its rows have links, but no recipient or time.")
        counts = found.rows["status"].value_counts(sort=True).iter_rows()
        statuses = ", ".join(f"{count:,} {status}" for status, count in counts)
        return f"Its latest rows are read as {found.source}: {statuses}."

    def _cursor(self, connection: sa.Connection) -> sa.ColumnClause[Any]:
        names = list(connection.execute(self._all.where(sa.false())).keys())
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise FieldError("query", f"It has two columns called {twice}. Rename one with `as`.")
        wanted = (self._options.cursor or "").strip().casefold()
        if found := next((name for name in names if name.casefold() == wanted), None):
            return sa.column(found)
        cause = f"The query has no column {self._options.cursor}. It has {', '.join(names)}."
        raise FieldError("cursor", cause)

    def _note_unread(
        self, pull: Pull, connection: sa.Connection, cursor: sa.ColumnClause[Any]
    ) -> None:
        unread = sa.select(sa.func.count()).select_from(self._rows).where(cursor.is_(None))
        if count := connection.scalar(unread):
            pull.notes.append(f"Rows that have no {cursor.name}, and so are not read: {count:,}.")

    @contextmanager
    def _connected(self) -> Iterator[sa.Connection]:
        engine = _engine(self._url)
        try:
            with engine.connect() as connection:
                yield connection.execution_options(postgresql_readonly=True)
        except sa.exc.DBAPIError as error:
            raise UnavailableError(f"The database answered: {self._scrubbed(error)}") from None
        finally:
            engine.dispose()

    def _scrubbed(self, error: sa.exc.DBAPIError) -> str:
        cause = str(error.orig).strip().partition("\n")[0]
        values = (each for given in self._url.normalized_query.values() for each in given)
        for secret in (self._url.password, *(each for each in values if len(each) > 7)):
            cause = cause.replace(secret, "[secret]") if secret else cause
        return without_addresses(cause)[:_LONGEST_CAUSE]


def _parsed(url: str, state_file: Path) -> sa.URL:
    try:
        parsed = sa.make_url(url.strip())
    except (sa.exc.ArgumentError, ValueError):
        cause = "That is not a SQLAlchemy URL such as postgresql://user:password@host/database."
        raise FieldError("url", cause) from None
    if parsed.get_backend_name() != "sqlite":
        return parsed
    file = Path(parsed.database or "")
    if not file.is_absolute() or not file.is_file():
        raise FieldError(
            "url", "Give the full path of a SQLite file, as in sqlite:////data/crm.db."
        )
    if file.resolve() == state_file.resolve():
        raise FieldError("url", "That is the platform's own database.")
    return parsed.set(database=f"file:{quote(str(file))}", query={"mode": "ro", "uri": "true"})


def _engine(url: sa.URL) -> sa.Engine:
    try:
        if url.get_backend_name() in ("postgres", "postgresql") and "+" not in url.drivername:
            return create_engine(url, "A PostgreSQL source")
        return sa.create_engine(url)
    except (sa.exc.NoSuchModuleError, ImportError):
        cause = f"No SQLAlchemy driver for {url.drivername} is installed beside the platform."
        raise FieldError("url", cause) from None
    except (sa.exc.ArgumentError, ValueError, TypeError):
        raise FieldError("url", f"The {url.drivername} driver does not take that URL.") from None


def _scale_of(value: object) -> Scale:
    match value:
        case datetime():
            return "time" if value.tzinfo else "local time"
        case date():
            return "date"
        case int() | float() | Decimal() if not isinstance(value, bool):
            # A time as a number since 1970. An id that large merely gets a longer look back.
            if 1e12 <= value < 4e12:
                return "milliseconds"
            return "seconds" if 1e9 <= value < 4e9 else "id"
        case str() if value[4:5] == "-":
            with suppress(ValueError):
                datetime.fromisoformat(value)
                return "text"
    raise FieldError("cursor", "The cursor must be a time or a number that rises with each row.")


def _stamp(value: Any, scale: Scale) -> int:  # noqa: ANN401 - whatever the driver gives
    try:
        if scale in ("id", "seconds", "milliseconds"):
            return int(value)
        # Text is compared as text, which takes no account of its zone.
        when = datetime.fromisoformat(str(value)[:19]) if scale in ("text", "date") else value
        return int(when.replace(tzinfo=when.tzinfo or UTC).timestamp())
    except (ValueError, TypeError, AttributeError, OverflowError):
        raise InputError("The cursor column has a value of another kind than before.") from None


def _not_ahead(stamp: int, scale: Scale, now: datetime) -> int:
    """Keeps one row that is dated years ahead from carrying the cursor past all the others."""
    return stamp if scale == "id" else min(stamp, int(now.timestamp()) * _PER_SECOND.get(scale, 1))


def _margin(scale: Scale, seconds: float) -> int:
    return LATEST_IDS if scale == "id" else int(seconds) * _PER_SECOND.get(scale, 1)


def _unsettled(
    cursor: sa.ColumnClause[Any], position: _Position, *, looks_back: bool
) -> sa.ColumnElement[bool]:
    scale, start = position.scale, position.settled
    if scale is None or start is None or position.high is None:
        return cursor.is_not(None)
    if not looks_back:
        start = max(start, position.high - _margin(scale, _OVERLAP_S))
    return cursor >= _bound(start, scale)


def _bound(stamp: int, scale: Scale) -> object:
    """The stamp as a value to compare the cursor with."""
    if scale in ("id", "seconds", "milliseconds"):
        return stamp
    when = datetime.fromtimestamp(stamp, UTC)
    bounds = {
        "time": when,
        "local time": when.replace(tzinfo=None),
        "date": when.date(),
        # The day alone, since either a space or a T may follow it.
        "text": when.date().isoformat(),
    }
    return bounds[scale]


def _floor(position: _Position) -> float:
    if position.settled is None:
        return float("-inf")
    return position.settled - (86_400 if position.scale in ("date", "text") else 1)
