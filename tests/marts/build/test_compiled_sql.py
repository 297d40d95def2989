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
from tests.marts.build.test_reuse import EVENTS, FIRST, import_log, review, use_taxonomy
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


@pytest.mark.usefixtures("dbt")
def test_topics_replaced_in_batches_equal_a_build_of_everybody_at_once(home, monkeypatch):
    def build_and_publish():
        with building_marts(home) as build:
            list(build.run_compiled_sql())
            assert build.unbuilt == []
            with duckdb.connect(build.database) as connection:
                build.export(connection)
                marts = [name for (name,) in connection.execute("show tables").fetchall()]
                rows = {name: rows_of(connection, f"from {name}") for name in marts}
            build.publish()
        return build.plan, rows

    use_taxonomy(home)
    import_log(home, EVENTS)
    review(home, *((url, topic) for url, topics in world.REVIEWS.items() for topic in topics))
    build_and_publish()
    review(home, (FIRST, "music"))
    with monkeypatch.context() as patch:
        patch.setattr(batches, "_BYTES_PER_EVENT", 4_500_000_000 // len(EVENTS))
        plan, in_batches = build_and_publish()
    BuildCache(home).clear()

    assert "int_recipient_offers" in plan.stale_topics
    assert build_and_publish()[1] == in_batches


@pytest.mark.parametrize(
    ("events", "ids", "limit", "count"),
    [(0, 0, "1GB", 1), (10**6, 9, "1 GB", 1), (10**6, 100, "256MiB", 4), (10**6, 2, "1KB", 2)],
)
def test_batches_fit_the_memory_limit_and_hold_each_person_once(events, ids, limit, count):
    with duckdb.connect() as connection:
        connection.execute(f"create schema lake; create view lake.events as from range({events})")
        connection.execute(f"create view lake.identities as from range({ids})")
        found = batches.batches_of_people(connection, limit)

    assert len(found) == count
    assert all(found)
    assert [number for batch in found for number in batch] == list(range(ids + 1))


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
