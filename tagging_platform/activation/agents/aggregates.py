"""Runs an agent's SQL on a copy of the allowed marts, in a sandboxed subprocess."""

import json
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from tagging_platform.activation.agents import sandbox
from tagging_platform.activation.agents.allow_list import ALLOWED_MARTS
from tagging_platform.core.errors import InputError
from tagging_platform.marts.queries.date_range import check_day_order
from tagging_platform.marts.queries.goals_and_gaps import choose_goal, list_goals
from tagging_platform.marts.redaction import open_redacted_marts
from tagging_platform.marts.sql_quoting import literal
from tagging_platform.storage.home import Home

LONGEST_SQL = 20_000
_PROCESSES = threading.Semaphore(2)


class MartDescription(BaseModel):
    """A table that an agent can query."""

    name: str
    one_row_per: str
    follows_range: bool
    columns: dict[str, str]
    """Each column's type, and its description if the marts have one."""


class QueryResult(BaseModel):
    """The result of a query."""

    columns: list[str]
    rows: list[list[Any]]
    is_cut_short: bool
    note: str


def describe_marts(home: Home) -> list[MartDescription]:
    described = []
    with open_redacted_marts(home) as marts:
        comments = "select (table_name, column_name), comment from duckdb_columns()"
        meanings = dict(marts.execute(comments).fetchall())
        for name, allowed in ALLOWED_MARTS.items():
            shape = marts.execute(
                f"describe {_selection(home, name, (None, None), None)}"
            ).fetchall()
            columns = {
                column: f"{kind}. {meanings.get((name, column)) or ''}".strip()
                for column, kind, *_ in shape
            }
            described.append(
                MartDescription(
                    name=name,
                    one_row_per=allowed.grain,
                    follows_range=allowed.follows_range,
                    columns=columns,
                )
            )
    return described


def query_aggregates(
    home: Home,
    sql: str,
    first_day: date | None = None,
    last_day: date | None = None,
    goal: str | None = None,
) -> QueryResult:
    """Runs one SELECT. The days and the goal apply to the overviews; other marts cover all time."""
    if len(sql) > LONGEST_SQL:
        raise InputError(f"A query may have up to {LONGEST_SQL:,} characters.")
    check_day_order(first_day, last_day)
    with _PROCESSES, tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "aggregates.duckdb"
        with open_redacted_marts(home) as marts:
            marts.execute(f"attach {literal(copy)} as aggregates")
            goal = choose_goal(list_goals(marts), goal)
            for name in ALLOWED_MARTS.keys() & set(re.findall(r"\w+", sql.lower())):
                selection = _selection(home, name, (first_day, last_day), goal)
                marts.execute(f"create table aggregates.{name} as {selection}")
        reply = _ask_sandbox(home, copy, sql)
    if "error" in reply:
        raise InputError(
            f"{reply['error']}\nThe marts that may be read: {', '.join(ALLOWED_MARTS)}."
        )
    note = (
        f"Rows about fewer than {home.settings.privacy.min_cell_size} people are left out, and "
        "such cells are null, so a sum can fall short of the true total."
    )
    return QueryResult(**reply, note=note)


def _selection(home: Home, name: str, days: Sequence[date | None], goal: str | None) -> str:
    allowed = ALLOWED_MARTS[name]
    ends = ", ".join(literal(str(day)) if day else "null" for day in days)
    source = f"{name}({ends}, $goal)" if allowed.follows_range else name
    selection = f"select {allowed.columns} from {source} where {allowed.where}"  # noqa: S608 - ours
    selection = selection.replace("$fewest", str(home.settings.privacy.min_cell_size))
    return selection.replace("$goal", literal(goal) if goal else "null")


def _ask_sandbox(home: Home, copy: Path, sql: str) -> dict[str, Any]:
    """Runs the query in a subprocess, because some steps of a query cannot be interrupted."""
    limits = home.settings.agents
    try:
        finished = subprocess.run(  # noqa: S603 - the query goes in as data
            [sys.executable, "-P", sandbox.__file__],
            input=json.dumps({"database": copy.name, "sql": sql, "rows": limits.query_rows}),
            capture_output=True,
            text=True,
            cwd=copy.parent,
            env={},
            timeout=limits.query_timeout_s,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"The query was stopped after {limits.query_timeout_s:g} s.") from None
    except subprocess.CalledProcessError:
        raise InputError("The query could not be finished; it may need too much memory.") from None
    reply: dict[str, Any] = json.loads(finished.stdout)
    return reply
