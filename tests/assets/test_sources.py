import json
from datetime import timedelta

import dagster as dg
import pytest

from assets.definitions import definitions_for
from assets.partitions import sync_partitions
from assets.sources import due_pulls, key_of, pull_job, source_definitions, sources_sensor
from tagging_platform.core import clock
from tagging_platform.ingest.sources.pull_runner import pull_source
from tagging_platform.ingest.sources.source import Options
from tagging_platform.ingest.sources.source_setup import add_source
from tagging_platform.operations.pipeline import order
from tagging_platform.storage.dagster_instance import prepare_dagster_home
from tagging_platform.storage.state.partitions import campaign_keys
from tests.activation.writeback.conftest import time
from tests.activation.writeback.lab import settings_for
from tests.activation.writeback.platforms import RefusalError
from tests.ingest.sources.accounts import Mailchimp
from tests.web import Site

__all__ = ["time"]

pytestmark = pytest.mark.slow


@pytest.fixture
def receiver():
    with Site() as site:
        yield site


@pytest.fixture
def account(time):
    with Mailchimp(time) as server:
        server.send("1", "Spring", clock.now() - timedelta(days=9), ["ada@example.org"], [])
        yield server


@pytest.fixture
def home(open_home, account, receiver):
    home = open_home(
        alerts__webhook_url=receiver.add("/hook"),
        alerts__webhook_secret=f"whsec_{'A' * 32}",
        **settings_for(account),
    )
    add_source(home, "mailchimp", None, Options(), {}, "test")
    return home


def test_a_source_added_since_loading_is_pulled_on_time_and_its_failure_alerted_once(
    home, account, receiver, later
):
    def refuse(_call):
        raise RefusalError(401, "API key has been disabled")

    def tick():
        return due_pulls(dg.build_schedule_context(instance), home=home)

    def run(requests):
        [request] = requests
        result = pull_job.execute_in_process(request.run_config, instance, resources={"home": home})
        [check] = result.get_asset_check_evaluations()
        materialized = [each.asset_key for each in result.get_asset_materialization_events()]
        return materialized, check.passed

    with dg.DagsterInstance.from_config(str(prepare_dagster_home(home))) as instance:
        asked = sources_sensor(dg.build_sensor_context(instance), home=home)
        assert run(asked) == ([key_of("mailchimp")], True)
        assert isinstance(
            sources_sensor(dg.build_sensor_context(instance), home=home), dg.SkipReason
        )
        assert isinstance(tick(), dg.SkipReason)
        account.before = refuse
        for _ in range(2):
            later(hours=1)
            assert run(tick()) == ([], False)

    assert [json.loads(each.body)["type"] for each in receiver.requests] == ["source.failing"]


def test_each_source_is_an_asset_with_a_freshness_check(home):
    [asset] = source_definitions(home).assets

    result = dg.materialize([asset], resources={"home": home})

    [pulled] = result.asset_materializations_for_node("sources__mailchimp")
    assert pulled.metadata["new_rows"].value == 1
    assert [(c.check_name, c.passed) for c in result.get_asset_check_evaluations()] == [
        ("freshness", True)
    ]


def test_the_lineage_runs_from_a_source_to_the_events_that_it_brought(home):
    pull_source(home, "mailchimp")
    definitions, events = definitions_for(home), dg.AssetKey("events")

    with dg.DagsterInstance.ephemeral() as instance:
        sync_partitions(instance, home)
        result = definitions.resolve_job_def(order.CAMPAIGNS.job).execute_in_process(
            instance=instance, partition_key=campaign_keys(home.state)[0], asset_selection=[events]
        )

    parents = definitions.resolve_asset_graph().get(events).parent_keys
    assert parents == {dg.AssetKey("inbox"), key_of("mailchimp")}
    assert [each.asset_key for each in result.get_asset_materialization_events()] == [events]
