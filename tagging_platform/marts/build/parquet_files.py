"""Writes a mart as Parquet."""
# ruff: noqa: S608 - every name is quoted

from pathlib import Path

from duckdb import DuckDBPyConnection

from tagging_platform.marts.sql_quoting import identifier, literal

_TABLES_OF_VIEWS = {"interest_evidence": ["engagements", "page_topics"]}
_FEWEST_ROWS = 100_000
# Each row group of the file lists all the values of an enum.
_MOST_VALUES = 10_000
_TEXT_OF_LARGE_MART = """
    select table_name, column_name from duckdb_columns()
    where database_name = current_database() and table_name in $tables
        and data_type = 'VARCHAR' and column_name <> 'recipient_id'
        and (select max(estimated_size) from duckdb_tables() where table_name in $tables) >= $rows
"""


def write_parquet(connection: DuckDBPyConnection, mart: str, path: Path) -> None:
    """Text with few values is written from enums, which is quicker. The file still holds text."""
    tables = _TABLES_OF_VIEWS.get(mart, [mart])
    text = connection.execute(_TEXT_OF_LARGE_MART, {"tables": tables, "rows": _FEWEST_ROWS})
    columns = text.fetchall()
    connection.execute("begin")
    for table in tables:
        _read_as_enums(connection, table, [column for owner, column in columns if owner == table])
    connection.execute(f"copy {identifier(mart)} to {literal(path)} (format parquet)")
    connection.execute("rollback")
    # A view reports the types that it had when it was last read, even after a rollback.
    connection.execute(f"from {identifier(mart)} limit 0").fetchall()


def _read_as_enums(connection: DuckDBPyConnection, table: str, columns: list[str]) -> None:
    """Puts a temporary view in the table's place."""
    stored, casts = f"interest.main.{identifier(table)}", []
    for name in columns:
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
