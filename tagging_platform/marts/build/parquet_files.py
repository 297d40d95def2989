"""Writes a mart as Parquet."""
# ruff: noqa: S608 - every name is quoted

from pathlib import Path

from duckdb import DuckDBPyConnection

from tagging_platform.marts.sql_quoting import identifier, literal

_TABLES_OF_VIEWS = {"interest_evidence": ["engagements", "page_topics"]}
_FEWEST_ROWS = 100_000
# Each row group of the file lists all the values of an enum.
_MOST_VALUES = 10_000


def write_parquet(connection: DuckDBPyConnection, mart: str, path: Path) -> None:
    """Text with few values is written from enums, which is quicker. The file still holds text."""
    copy = f"copy {identifier(mart)} to {literal(path)} (format parquet)"
    first_rows = f"from {identifier(mart)} limit {_FEWEST_ROWS}"
    [(rows,)] = connection.execute(f"select count(*) from ({first_rows})").fetchall()
    if rows < _FEWEST_ROWS:
        connection.execute(copy)
        return
    connection.execute("begin")
    for table in _TABLES_OF_VIEWS.get(mart, [mart]):
        _read_as_enums(connection, table)
    connection.execute(f"{copy}; rollback")
    # A view reports the types that it had when it was last read, even after a rollback.
    connection.execute(f"from {identifier(mart)} limit 0").fetchall()


def _read_as_enums(connection: DuckDBPyConnection, table: str) -> None:
    """Puts a temporary view in the table's place."""
    stored, casts = f"interest.main.{identifier(table)}", []
    for name, kind, *_ in connection.execute(f"describe {stored}").fetchall():
        if kind != "VARCHAR" or name == "recipient_id":
            continue
        column, enum = identifier(name), identifier(f"{table}_{name}")
        count = connection.execute(f"select approx_count_distinct({column}) from {stored}")
        if 0 < count.fetchall()[0][0] <= _MOST_VALUES:
            values = f"select distinct {column} from {stored} where {column} is not null order by 1"
            connection.execute(f"create temp type {enum} as enum ({values})")
            # It cannot fail. Unlike `cast`, it is done once for each value and not for each row.
            casts.append(f"try_cast({column} as {enum}) as {column}")
    if casts:
        rows = f"select * replace ({', '.join(casts)}) from {stored}"
        connection.execute(f"create temp view {identifier(table)} as {rows}")
