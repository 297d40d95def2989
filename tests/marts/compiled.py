"""Runs the SQL that dbt compiled, in memory, for checks that need many builds."""

import json
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from tagging_platform.marts.build.marts_build import building_marts
from tagging_platform.marts.dbt_project import WORKING_DATABASE, DbtProject
from tagging_platform.marts.sql_quoting import literal


class CompiledProject:
    """The models of the last `dbt build` in a home."""

    def __init__(self, home):
        manifest = json.loads((DbtProject(home).target_dir / "manifest.json").read_text("utf-8"))
        nodes = manifest["nodes"].values()
        self._statements = DbtProject(home).target_dir / "run" / "dbt_interest"
        self.models = {node["name"]: node for node in nodes if node["resource_type"] == "model"}
        self.marts = [name for name, node in self.models.items() if node["fqn"][1] == "marts"]

    @contextmanager
    def connect(self, folder):
        """A database that has only the frozen sources in `folder`."""
        # On tables this small, further threads only spin.
        with duckdb.connect(config={"threads": 1}) as connection:
            connection.execute("attach ':memory:' as interest; use interest; set timezone = 'UTC'")
            connection.execute("set enable_progress_bar = false")
            connection.execute("attach ':memory:' as working")
            for schema in ("lake", "working.main_staging", "working.main_intermediate"):
                connection.execute(f"create schema {schema}")
            for source in folder.iterdir():
                # A view would open its files again for each model that reads it.
                files = f"read_parquet({literal(source / '*.parquet')})"
                connection.execute(f"create table lake.{source.name} as from {files}")
            yield connection

    @contextmanager
    def built(self, sources, *names):
        """A database with the named models, or all. `sources` is a folder, or frames by name."""
        with tempfile.TemporaryDirectory() as scratch:
            folder = sources if isinstance(sources, Path) else write_sources(sources, Path(scratch))
            with self.connect(folder) as connection:
                done = set()
                for name in names or self.models:
                    self._build(connection, name, done)
                yield connection

    def build_and_publish(self, home):
        """A whole build, reuse included, with this SQL in the place of dbt. Returns its plan."""
        with building_marts(home) as build:
            done = set(self.models).difference(build.plan.stale)
            with duckdb.connect(build.database) as connection:
                connection.execute(f"attach {literal(build.folder / WORKING_DATABASE)}")
                connection.execute("set timezone = 'UTC'")
                for schema in ("working.main_staging", "working.main_intermediate"):
                    connection.execute(f"create schema if not exists {schema}")
                for name in build.plan.stale:
                    if build.plan.models[name].is_incremental:
                        path = self._statements / self.models[name]["original_file_path"]
                        connection.execute(path.read_text("utf-8"))
                        done.add(name)
                    self._build(connection, name, done)
                build.export(connection)
            build.publish()
        return build.plan

    def _build(self, connection, name, done):
        if name in done or name not in self.models:
            return
        node = self.models[name]
        for parent in node["refs"]:
            self._build(connection, parent["name"], done)
        kind = node["config"]["materialized"]
        head = f"{kind} {node['relation_name']} as"
        if kind == "table_function":
            head = f"function {node['relation_name']}({node['config']['parameters']}) as table"
        connection.execute(f"create or replace {head} {node['compiled_code']}")
        done.add(name)


def write_sources(frames, folder):
    for name, frame in frames.items():
        (folder / name).mkdir(parents=True)
        frame.write_parquet(folder / name / "all.parquet")
    return folder


def read_sources(folder):
    return {source.name: pl.read_parquet(source / "*.parquet") for source in folder.iterdir()}


def rows_of(connection, query):
    """In a fixed order, and without the last digits, which depend on the order of a sum."""
    rows = [tuple(map(comparable, row)) for row in connection.execute(query).fetchall()]
    return sorted(rows, key=repr)


def comparable(value):
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    # Single precision has no boundaries at the round numbers that sums tend to land on.
    return float(np.float32(value)) if isinstance(value, float) else value
