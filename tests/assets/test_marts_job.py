"""The job `build_marts`, as a sensor or the UI would run it."""

import json
from contextlib import closing

import dagster as dg
import polars as pl
import pytest

from assets.jobs import marts_job
from assets.launch import Launcher
from tagging_platform.cli.servers.activity import watch_activity
from tagging_platform.core.errors import PlatformError
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.events.builder import build_events
from tagging_platform.ingest.imports.importer import import_file
from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.dbt_project import DbtProject
from tagging_platform.marts.freshness import published_database
from tagging_platform.storage.lake.layout import EVENTS, partition_key
from tests.marts.build.test_reuse import import_log, review, use_taxonomy
from tests.marts.world import PAGES, invent_events
from tests.pipeline import write_rows

pytestmark = pytest.mark.slow
URL = "https://example.edu/robots"


@pytest.fixture
def campaign(home, tmp_path):
    rows = [("A", f"{name}@example.org", URL, "2026-03-10T09:00:00Z", "click") for name in "ab"]
    return import_file(home, write_rows(tmp_path / "a.csv", *rows), ImportOptions()).campaign_keys[
        0
    ]


@pytest.fixture
def launcher(home):
    with closing(Launcher(home)) as launcher:
        yield launcher


def build(launcher, *assets):
    return launcher.definitions.resolve_job_def(marts_job.name).execute_in_process(
        instance=launcher.instance,
        raise_on_error=False,
        asset_selection=[dg.AssetKey.from_user_string(key) for key in assets] or None,
    )


def shorten(home, campaign):
    build_events(home, [campaign])
    file = home.lake.local_path(partition_key(EVENTS, campaign))
    pl.read_parquet(file.read_bytes()).head(1).write_parquet(file)


def test_a_short_partition_blocks_the_marts_however_they_are_asked_for(home, campaign, launcher):
    shorten(home, campaign)
    activity = watch_activity(home, "http://dagster")
    assert next(activity) == []

    whole = build(launcher)
    [news], last_step = next(activity), build(launcher, "published_marts")

    checks = {each.check_name: each.passed for each in whole.get_asset_check_evaluations()}
    assert checks == {"row_accounting": False, "tag_ids": True}
    assert not (whole.success)
    assert news.endswith(f"failed; the cause is at http://dagster/runs/{whole.run_id}")
    assert not (last_step.success)
    assert not (published_database(home).exists())
    assert not (BuildCache(home).sources.exists())


def test_a_blocked_build_is_explained_and_materialising_the_partition_mends_it(
    home, campaign, launcher
):
    shorten(home, campaign)
    with pytest.raises(PlatformError, match=f"row_accounting.*{campaign} has 1 of its 2 imported"):
        launcher.build_marts()

    launcher.run_campaigns([campaign], ["events"])

    assert build(launcher, "mart_sources").success
    # The blocked build had made this from the short file.
    assert pl.read_parquet(BuildCache(home).sources / "interest_matrix").height == 2


def test_the_sources_last_and_the_partitions_rebuilt_for_them_are_recorded(
    home, campaign, launcher
):
    run = build(launcher, "mart_sources")

    assert run.success
    [matrix] = launcher.instance.fetch_materializations(dg.AssetKey("interest_matrix"), 1).records
    made_from = materialized(run)["mart_sources"].tags
    assert made_from["dagster/input_event_pointer/interest_matrix"] == str(matrix.storage_id)
    assert pl.read_parquet(BuildCache(home).sources / "events").height == 2
    for asset in ("events", "links", "interest_matrix"):
        assert launcher.instance.get_materialized_partitions(dg.AssetKey(asset)) == {campaign}


def materialized(run):
    events = run.get_asset_materialization_events()
    return {each.asset_key.to_user_string(): each.materialization for each in events}


@pytest.mark.usefixtures("campaign")
def test_each_model_and_test_is_reported_once_whoever_ran_it(home, launcher):
    statements = json.loads(DbtProject(home).statements.read_bytes())
    del statements["models"]["topic_days"]
    DbtProject(home).statements.write_text(json.dumps(statements))
    graph = launcher.definitions.resolve_asset_graph()
    layers = ("staging", "intermediate", "marts")
    models = {key.to_user_string() for key in graph.get_all_asset_keys() if key.path[0] in layers}
    ours = [
        key for key in graph.asset_check_keys if key.asset_key.path[0] not in ("events", "tags")
    ]

    first, second = build(launcher), build(launcher)

    for run in (first, second):
        assert models <= materialized(run).keys()
        checks = [each.asset_check_key for each in run.get_asset_check_evaluations() if each.passed]
        assert sorted(checks) == sorted(ours)
    assert "invocation_id" in materialized(first)["marts/topic_days"].metadata
    assert "is_from_compiled_sql" in materialized(first)["staging/stg_lake__events"].metadata
    assert "is_reused" in materialized(second)["marts/topic_days"].metadata
    assert "topic_days" in json.loads(DbtProject(home).statements.read_bytes())["models"]


def test_a_working_table_that_was_not_kept_is_still_reported(home, launcher):
    use_taxonomy(home, sensitive={"astronomy"})
    import_log(home, invent_events(0))
    review(home, (PAGES[0], "astronomy"))

    first, second = (materialized(build(launcher)) for _ in range(2))

    assert first.keys() - second.keys() <= {"events", "links", "interest_matrix"}
    assert "is_not_needed" in second["intermediate/int_all_engagements"].metadata


@pytest.mark.usefixtures("campaign")
def test_models_that_are_chosen_by_hand_are_built_and_tested_but_not_published(home, launcher):
    run = build(launcher, "marts/topic_days", "staging/stg_lake__events")

    assert run.success
    models = {name for name in materialized(run) if "/" in name}
    assert models == {"marts/topic_days", "staging/stg_lake__events"}
    assert "topic_days_grain" in {each.check_name for each in run.get_asset_check_evaluations()}
    assert not published_database(home).exists()


@pytest.mark.usefixtures("campaign")
def test_publishing_alone_records_the_models_that_it_had_to_build(home, launcher):
    run = build(launcher, "published_marts")

    assert published_database(home).exists()
    assert {"mart_sources", "marts/topic_days", "staging/stg_lake__events"} <= {*materialized(run)}
