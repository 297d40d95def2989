import re
from pathlib import Path

import polars as pl
import yaml

from tagging_platform.core import clock
from tagging_platform.core.bundled_data import DBT_PROJECT, EXAMPLES
from tagging_platform.ingest.attributes.attribute_import import store_attributes
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.imports.importer import import_file
from tagging_platform.marts.build.frozen_sources import freeze_sources
from tagging_platform.marts.segments.holdout_store import HoldoutPlan, start_holdout
from tagging_platform.marts.segments.segment_store import create_segment
from tagging_platform.marts.segments.syntax import parse_rule
from tagging_platform.operations.demo import simulated_year
from tagging_platform.operations.demo.demo_home import write_logs
from tests.marts.building import seed_profile
from tests.seeds import seed_page

PAGE = (Path(__file__).parents[2] / "docs" / "marts.md").read_text(encoding="utf-8")
ORIGIN = "http://127.0.0.1:8765"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_every_mart_is_listed_with_its_columns(project):
    listed = {
        name: re.findall(r"`(\w+)`", columns)
        for name, columns in re.findall(r"^\| `(\w+)` \|[^|]+\|([^|]+)\|$", PAGE, re.MULTILINE)
    }

    for mart in (name for name in project.marts if not name.startswith("filter_")):
        assert listed[mart] == list(project.models[mart]["columns"])


def test_the_examples_fill_every_mart_and_answer_every_query(
    project, home, tagging, tmp_path, monkeypatch
):
    tagging("taxonomy", "import", "university")
    labels = pl.read_csv(EXAMPLES / "labels.csv").select("topic_id", url=ORIGIN + pl.col("path"))
    labels.write_csv(tmp_path / "reviews.csv")
    tagging("review", "import", tmp_path / "reviews.csv")
    seed_profile(home, seed_page(home, labels["url"][0], "Title", "Text"), 70, 20, 5, 5)
    monkeypatch.setattr(simulated_year, "SUBSCRIBERS", 300)
    monkeypatch.setattr(simulated_year, "WEEKS", 9)
    write_logs(year := simulated_year.simulate_year(ORIGIN, clock.now()), home.inbox)
    for log in home.inbox.glob("*simulated*"):
        import_file(home, log, ImportOptions())
    create_segment(home, "Readers", parse_rule("engaged()"), "test")
    start_holdout(home, "readers", HoldoutPlan(), "test")

    readers = pl.DataFrame({"email": [row.recipient for row in year.email], "tier": 1}).unique()
    store_attributes(home, readers, ["tier"], source="CRM")

    with project.built(freeze_sources(home, tmp_path / "sources").folder) as marts:
        assert len(blocks("sql")) > 8
        for query in (*blocks("sql"), *(f"from {mart}" for mart in project.marts)):
            assert marts.execute(query).fetchall(), query


def test_the_connection_recipe_reads_the_published_file(empty_build, monkeypatch, tmp_path):
    (tmp_path / "tagging_home").symlink_to(empty_build.home.path)
    monkeypatch.chdir(tmp_path)
    [recipe] = blocks("python")

    exec(recipe, names := {})  # noqa: S102 - the documented code is what is being tested

    assert names["rows"] == []


def test_each_source_has_a_staging_model():
    models = DBT_PROJECT / "models"
    [lake] = yaml.safe_load((models / "staging" / "_sources.yml").read_text())["sources"]

    readers = {
        (file.stem, source)
        for file in (models / "staging").glob("*.sql")
        for source in re.findall(r"source\('lake', '(\w+)'\)", file.read_text())
    }

    assert readers >= {(f"stg_lake__{table['name']}", table["name"]) for table in lake["tables"]}


def test_the_front_page_of_the_dbt_docs_links_to_marts(project):
    page = (DBT_PROJECT / "models" / "overview.md").read_text(encoding="utf-8")
    linked = set(re.findall(r"\(#!/model/model\.dbt_interest\.(\w+)\)", page))

    assert linked
    assert linked <= set(project.marts)
