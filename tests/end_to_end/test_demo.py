"""The demo, run from the built wheel and outside the checkout."""

import os
import re
import subprocess
import sys
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from tagging_platform.activation.holdouts.holdout_result import holdout_report
from tagging_platform.core import clock
from tagging_platform.core.bundled_data import EXAMPLES
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.bronze.import_records import list_imports
from tagging_platform.ingest.imports.importer import import_file
from tagging_platform.marts.segments.catalogue import find_segment
from tagging_platform.marts.segments.holdout_store import list_holdouts
from tagging_platform.marts.segments.rule_preview import preview_rule
from tagging_platform.marts.segments.syntax import parse_rule
from tagging_platform.operations.demo import demo_home, simulated_year
from tagging_platform.operations.demo.demo_home import HELD_OUT_SEGMENT
from tagging_platform.operations.demo.invented_people import NEW_TASTE, OLD_TASTE, read_pages
from tagging_platform.operations.demo.simulated_year import SYNERGY
from tagging_platform.storage.home import Home
from tests.logs import row, write
from tests.pipeline import COMMAND, select

CHECKOUT = Path(__file__).parents[2]


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_the_wheels_demo_tags_the_example_site_and_writes_to_no_installed_file(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True)
    installed = tmp_path / "site-packages"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed)
    before = contents(installed)
    outside = {
        "cwd": tmp_path,
        "env": {**os.environ, "PYTHONPATH": str(installed), "PYTHONDONTWRITEBYTECODE": "1"},
        "stdout": subprocess.PIPE,
        "text": True,
    }
    locate = "from tagging_platform.core.bundled_data import DBT_PROJECT; print(DBT_PROJECT)"
    located = subprocess.run([sys.executable, "-c", locate], check=True, **outside)
    assert Path(located.stdout.strip()).is_relative_to(installed)

    demo = subprocess.run([*COMMAND, "demo", "--no-serve"], check=True, **outside)

    assert contents(installed) == before
    assert "Ask who cares about Robotics" in demo.stdout
    assert not (tmp_path / "home").exists()
    home = Home(tmp_path / "home_demo")
    path = "regexp_replace(url, '^http://[^/]+', '')"
    assert select(home, f"select {path} from links where status = 'dead_letter'") == [
        ("/news/retired-story.html",)
    ]
    unsure = (
        "select url from page_tags where scheme = 'taxonomy' "
        "group by url having max(weight) = 0 order by url"
    )
    assert select(home, unsure)
    assert select(home, "select url from links where status = 'in_review' order by url") == select(
        home, unsure
    )
    primary = f"select {path}, topic_id from page_tags where scheme = 'taxonomy' and rank = 1"
    labels = pl.read_csv(EXAMPLES / "labels.csv")
    assert len(set(select(home, primary)) & set(labels.rows())) > 0.7 * len(read_pages())
    assert_finds_the_story(home)
    assert_gives_the_readmes_backtest(home)


def assert_finds_the_story(home):
    assert preview_rule(home, parse_rule("engaged(30 days)")).people > 500
    opt_outs = select(home, "select distinct status from recipients where not is_contactable")
    assert set(opt_outs) == {("unsubscribed",), ("bounced",), ("complained",), (None,)}
    assert preview_rule(home, parse_rule("attribute(simulated_class_year) < 2000")).people > 100
    strongest = "select topic_a, topic_b from topic_synergy where is_significant order by q_value"
    assert set(select(home, strongest)[0]) == SYNERGY
    for trend, topic in (("cooling", OLD_TASTE), ("rising", NEW_TASTE)):
        commonest = f"""select mode(topic_id) from recipient_interest
            where scheme = 'taxonomy' and depth = 1 and trend = '{trend}'"""
        assert select(home, commonest) == [(topic,)]
    assert holdout_report(home, find_segment(home, HELD_OUT_SEGMENT)).verdict == "gain"
    assert select(home, "select distinct is_member, status from holdout_members") == [
        (True, "counted")
    ]


def assert_gives_the_readmes_backtest(home):
    measured = dict(select(home, "select ranker, 100 * top_20_share from backtest_rankers"))
    readme = " ".join((CHECKOUT / "README.md").read_text(encoding="utf-8").split())
    claim = r"top fifth held (\d+)% of the clicks; by activity alone, (\d+)%.* topic, (\d+)%"

    claimed = list(map(int, re.search(claim, readme).groups()))

    rankers = ("model", "activity", "topic_counts")
    assert claimed == pytest.approx([measured[ranker] for ranker in rankers], abs=1)


def test_the_demo_leaves_a_folder_that_is_not_its_own_alone(tagging, tmp_path):
    (tmp_path / "thesis.txt").write_text("Years of work")

    result = tagging("demo", "--no-serve", "--fresh", "--home", tmp_path)

    assert result.exit_code == 2
    assert (tmp_path / "thesis.txt").exists()


@pytest.fixture
def without_the_pipeline(monkeypatch):
    monkeypatch.setattr("tagging_platform.cli.pipeline._set_up", lambda _home: None)
    monkeypatch.setattr("tagging_platform.cli.run_pipeline.run_due_work", lambda _home: None)
    monkeypatch.setattr("tagging_platform.cli.run_summary.summary", lambda _home: [])
    monkeypatch.setattr(simulated_year, "SUBSCRIBERS", 40)


@pytest.mark.usefixtures("without_the_pipeline")
def test_a_start_that_was_cut_short_is_finished_on_a_later_day(tagging, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(demo_home, "import_file", interrupt)
        assert tagging("demo", "--no-serve", "--home", tmp_path / "demo").exit_code != 0
    monkeypatch.setattr(clock, "now", lambda: datetime.now(UTC) + timedelta(days=3))

    assert tagging("demo", "--no-serve", "--home", tmp_path / "demo").exit_code == 0

    with closing(Home(tmp_path / "demo")) as home:
        assert (list_imports(home.state).height, len(list_holdouts(home))) == (3, 1)


@pytest.mark.usefixtures("without_the_pipeline")
def test_the_demo_keeps_what_was_done_in_its_home_until_it_is_asked_to_start_afresh(
    tagging, tmp_path, monkeypatch
):
    monkeypatch.setenv("TAGGING_WRITEBACK__KLAVIYO_API_KEY", "a real account's")
    home = Home(tmp_path / "demo")

    def files_after(*options):
        assert tagging("demo", "--no-serve", "--home", home.path, *options).exit_code == 0
        with closing(Home(home.path)) as opened:
            return list_imports(opened.state)["file"].to_list()

    examples = files_after()
    import_file(home, write(tmp_path, [row()], "mine.csv"), ImportOptions())
    assert home.settings.writeback.klaviyo_api_key is None
    home.close()

    assert files_after() == [*examples, "mine.csv"]
    assert sorted(files_after("--fresh")) == sorted(examples)
