"""A build from the statements that dbt ran before is the build that dbt would make."""

import json
import re

import duckdb
import pytest

from tagging_platform.core.bundled_data import DBT_PROJECT
from tagging_platform.marts.build import batches
from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.build.marts_build import building_marts
from tagging_platform.marts.dbt_project import DbtProject
from tests.dbt_parse import share_parse
from tests.marts import world
from tests.marts.build.test_reuse import EVENTS, import_log, review, use_taxonomy
from tests.marts.compiled import rows_of

pytestmark = pytest.mark.slow
CATALOGUE = (
    "select table_name, comment, sql from duckdb_tables()",
    "select view_name, sql from duckdb_views() where schema_name = 'main' and not internal",
    "select table_name, column_name, comment from duckdb_columns() where not internal",
    "select function_name, comment, macro_definition from duckdb_functions() where not internal",
)


@pytest.fixture
def dbt(home):
    share_parse(project := DbtProject(home))
    return project


def contents(build):
    with duckdb.connect(build.database) as connection:
        marts = [f"from {name}" for (name,) in connection.execute("show tables").fetchall()]
        return {query: rows_of(connection, query) for query in (*CATALOGUE, *marts)}


def edit_statements(dbt, edit):
    statements = json.loads(dbt.statements.read_bytes())
    edit(statements["models"])
    dbt.statements.write_text(json.dumps(statements))


def test_the_statements_of_an_empty_home_build_and_test_another_as_dbt_does(home, dbt, monkeypatch):
    # Then each person is a batch of their own, while dbt builds everybody at once.
    monkeypatch.setattr(batches, "_BYTES_PER_EVENT", 10**12)
    use_taxonomy(home)
    import_log(home, EVENTS)
    review(home, *((url, topic) for url, topics in world.REVIEWS.items() for topic in topics))
    with building_marts(home) as build:
        built = list(build.run_compiled_sql())
        assert build.unbuilt == []
        from_statements = contents(build)
    of_an_empty_home = json.loads(dbt.statements.read_bytes())
    dbt.statements.unlink()
    BuildCache(home).clear()

    with building_marts(home) as build:
        build.run_dbt()
        assert contents(build) == from_statements

    assert from_statements["from recipient_interest"]
    assert json.loads(dbt.statements.read_bytes()) == of_an_empty_home
    results = json.loads((dbt.target_dir / "run_results.json").read_bytes())["results"]
    ran = [name for model in built for name in (model.name, *model.tests)]
    assert sorted(ran) == sorted(result["unique_id"].split(".")[2] for result in results)


@pytest.mark.parametrize(
    "fault",
    [
        lambda models: models.pop("topic_days"),
        lambda models: models["topic_days"].update(sql="select error('no')"),
        lambda models: models["topic_days"]["tests"]["topic_days_grain"].update(
            sql="select 1, true, false"
        ),
    ],
    ids=["no statement", "an error", "a warning"],
)
def test_a_model_with_a_fault_and_those_after_it_are_left_to_dbt(home, dbt, fault):
    edit_statements(dbt, fault)

    with building_marts(home) as build:
        built = [model.name for model in build.run_compiled_sql()]

        assert build.unbuilt[0] == "topic_days"
        assert built + build.unbuilt == build.plan.stale


def test_no_template_depends_on_the_data_the_clock_or_the_environment():
    changing = r"run_query|load_result|adapter\.get_|run_started_at|invocation_id|env_var|on-run-"
    files = [file for kind in ("sql", "yml") for file in DBT_PROJECT.rglob(f"*.{kind}")]

    assert [file.name for file in files if re.search(changing, file.read_text("utf-8"))] == []
