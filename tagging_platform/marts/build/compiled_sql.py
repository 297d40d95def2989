"""Keeps the statements that dbt ran, so that later builds run them without starting dbt.

In a small home, starting dbt and rendering its templates costs several times the queries. The
statements depend on the project alone, so dbt would send the same ones again.
"""

import json
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection
from pydantic import BaseModel, ValidationError

from tagging_platform.core.atomic_files import replacing
from tagging_platform.marts.build.batches import batches_of_people
from tagging_platform.marts.dbt_project import DATABASE_NAME, WORKING_DATABASE, DbtProject
from tagging_platform.marts.sql_quoting import identifier, literal

# For each of these dbt sends one statement, which it leaves in `target/run/`.
_ONE_STATEMENT = {"table", "view", "table_function", "test"}
_MORE_STATEMENTS = ("pre-hook", "post-hook", "grants", "store_failures")


@dataclass(frozen=True)
class BuiltModel:
    """A model that was built, and the tests that then passed."""

    name: str
    seconds: float
    tests: list[str]


class _Test(BaseModel):
    sql: str
    models: list[str]


class _Model(BaseModel):
    sql: str
    is_by_person: bool
    tests: dict[str, _Test]


class _Statements(BaseModel):
    models: dict[str, _Model] = {}


def keep_statements(project: DbtProject, names: Collection[str]) -> None:
    """Call it when dbt has just built and tested these models."""
    nodes = json.loads(project.manifest().read_bytes())["nodes"]
    tests = [node for node in nodes.values() if node["resource_type"] == "test"]
    kept = _read(project)
    for key, node in nodes.items():
        if node["resource_type"] != "model" or node["name"] not in names:
            continue
        own = [test for test in tests if key in test["depends_on"]["nodes"]]
        if all(map(_is_one_statement, (node, *own))):
            schema = ".".join(identifier(node[part]) for part in ("database", "schema"))
            kept.models[node["name"]] = _Model(
                sql=f"create schema if not exists {schema};\n{_statement(project, node)}",
                is_by_person="by_person" in node["tags"],
                tests={
                    test["name"]: _Test(
                        sql=_statement(project, test), models=[ref["name"] for ref in test["refs"]]
                    )
                    for test in own
                },
            )
    with replacing(project.statements) as draft:
        draft.write_text(kept.model_dump_json(), encoding="utf-8")


def run_statements(project: DbtProject, folder: Path, names: Sequence[str]) -> Iterator[BuiltModel]:
    """Builds and tests the models in turn, in the database in `folder`.

    It stops at one that has no statement, fails, or has a test that fails or warns. That one and
    the rest are left for dbt, so a fault is always reported by dbt, in its own words.
    """
    kept, waiting = _read(project).models, set(names)
    with duckdb.connect(folder / DATABASE_NAME) as connection:
        connection.execute(f"attach {literal(folder / WORKING_DATABASE)}")
        connection.execute("set enable_progress_bar = false")
        for setting, value in project.duckdb_settings.items():
            connection.execute(f"set {setting} = {literal(str(value))}")
        batches = batches_of_people(connection, project.home.settings.marts.memory_limit)
        for name in names:
            if name not in kept:
                return
            waiting.remove(name)
            due = {
                key: t.sql for key, t in kept[name].tests.items() if waiting.isdisjoint(t.models)
            }
            began = time.monotonic()
            try:
                _build(connection, kept[name], batches)
                seconds = time.monotonic() - began
                if not all(_passes(connection, sql) for sql in due.values()):
                    return
            except duckdb.Error:
                return
            yield BuiltModel(name, seconds, list(due))


def _build(connection: DuckDBPyConnection, model: _Model, batches: Sequence[range]) -> None:
    connection.execute("begin")
    if model.is_by_person:
        for people in batches:
            connection.execute(f"set variable first_recipient = {people[0]}")
            connection.execute(f"set variable last_recipient = {people[-1]}")
            connection.execute(model.sql)
        connection.execute("reset variable first_recipient; reset variable last_recipient")
    else:
        connection.execute(model.sql)
    connection.execute("commit")


def _passes(connection: DuckDBPyConnection, test: str) -> bool:
    [(_failures, should_warn, should_error)] = connection.execute(test).fetchall()
    return not (should_warn or should_error)


def _is_one_statement(node: dict[str, Any]) -> bool:
    config = node["config"]
    return config["materialized"] in _ONE_STATEMENT and not any(map(config.get, _MORE_STATEMENTS))


def _statement(project: DbtProject, node: dict[str, Any]) -> str:
    path = Path(node["original_file_path"])
    # A test that is declared in YAML is in a folder named after that file.
    path = path if path.suffix == ".sql" else path / node["path"]
    return Path(project.target_dir, "run", node["package_name"], path).read_text(encoding="utf-8")


def _read(project: DbtProject) -> _Statements:
    try:
        return _Statements.model_validate_json(project.statements.read_bytes())
    except (FileNotFoundError, ValidationError):
        return _Statements()
