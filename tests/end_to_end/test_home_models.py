"""An analyst's models: tried with `tagging dbt`, and published with the marts by `tagging run`."""

from contextlib import closing

import dagster as dg
import polars as pl

from assets.launch import Launcher
from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.freshness import are_marts_current, broken_home_models
from tests.marts.build.test_reuse import EVENTS, PERSON, import_log, review, use_taxonomy
from tests.marts.world import PAGES
from tests.operations.privacy.people import erase
from tests.pipeline import run_tagging, select

SENSITIVE = PAGES[2]
MODELS = {
    "fans.sql": "select topic_id, count(*)::int as people, [1] as list "
    "from {{ ref('recipient_interest') }} group by all",
    "readers.sql": "select url, count(distinct source_id) as people "
    "from {{ ref('stg_lake__events') }} join {{ ref('stg_lake__links') }} using (link_id) "
    "group by all",
    "bad_ref.sql": "select * from {{ ref('nowhere') }}",
    "bad_sql.sql": "select email::int as number from {{ ref('recipients') }}",
    "after_bad.sql": "select * from {{ ref('bad_sql') }}",
    "circle.sql": "select * from {{ ref('circle') }}",
    "untrue.sql": "select null as id",
    "models.yml": "models: [{name: untrue, columns: [{name: id, data_tests: [not_null]}]}]",
}


def test_the_homes_models_are_published_and_the_broken_ones_hold_nothing_back(home):
    use_taxonomy(home, sensitive={"astronomy"})
    import_log(home, EVENTS)
    review(home, (PAGES[0], "robotics"), (SENSITIVE, "astronomy"))
    (models := home.dbt / "models").mkdir(parents=True)
    for name, text in MODELS.items():
        (models / name).write_text(text)

    said = run_tagging("run", "--stage", "marts")

    assert set(broken_home_models(home)) == {"bad_ref", "bad_sql", "after_bad", "circle", "untrue"}
    assert "Your model untrue is not published: its test not_null_untrue_id" in said.stdout
    assert "@" not in "".join(broken_home_models(home).values())
    [(people,)] = select(
        home, "select count(*) from recipient_interest where topic_id = 'robotics'"
    )
    assert ("robotics", people, "[1]") in pl.read_parquet(home.marts / "fans.parquet").rows()
    assert set(dict(select(home, "from readers"))) == set(PAGES) - {SENSITIVE}
    assert select(home, f"select reach > 0 from page_overview() where url = '{SENSITIVE}'") == [
        (True,)
    ]
    with closing(Launcher(home)) as dagster:
        fans = dagster.definitions.resolve_asset_graph().get(dg.AssetKey(["marts", "fans"]))
        [seen] = dagster.instance.fetch_observations(dg.AssetKey(["marts", "bad_sql"]), 2).records
    assert fans.parent_keys == {dg.AssetKey(["marts", "recipient_interest"])}
    assert seen.asset_observation.metadata["status"].value == "Not published: its SQL failed"

    published = (home.marts / "current").resolve()
    for name in ("bad_ref.sql", "circle.sql"):
        (models / name).unlink()
    assert not are_marts_current(home)
    shown = run_tagging("dbt", "show", "--select", "readers", "--limit", 20)
    built = run_tagging("dbt", "build", "--select", "fans", "bad_sql", "topic_days", expect=1)

    assert "sensitive pages" in shown.stderr
    assert shown.stdout.count("| https://example.") == len(PAGES) - 1
    assert "Conversion Error" in built.stdout
    assert "ERROR=1" in built.stdout
    assert (home.marts / "current").resolve() == published

    erase(home, PERSON)

    assert not BuildCache(home).analyst.exists()
