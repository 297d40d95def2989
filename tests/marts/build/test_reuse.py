"""A build redoes only what a change touches, and still equals a build from nothing."""

import random
import shutil
from contextlib import suppress
from functools import partial
from unittest.mock import Mock

import duckdb
import numpy as np
import polars as pl
import pytest

from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.imports.importer import import_file
from tagging_platform.ingest.take_back import take_back
from tagging_platform.marts.build import analyst, frozen_sources, kept_predictions
from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.build.frozen_sources import freeze_sources
from tagging_platform.marts.build.marts_build import building_marts
from tagging_platform.marts.connection import open_marts
from tagging_platform.marts.dbt_project import DbtError
from tagging_platform.marts.freshness import published_database
from tagging_platform.marts.predictions import frozen_history, prediction_sources
from tagging_platform.marts.segments.segment_store import create_segment
from tagging_platform.marts.segments.syntax import parse_rule
from tagging_platform.marts.sql_quoting import literal
from tagging_platform.operations.privacy import erasure
from tagging_platform.tagging.reviews.review_import import import_reviews
from tagging_platform.taxonomy.taxonomy_files import read_taxonomy
from tests.marts import world
from tests.marts.compiled import rows_of
from tests.operations.privacy.people import erase
from tests.operations.privacy.searching import files_naming
from tests.pipeline import write_rows
from tests.schemes import publish

EVENTS = world.invent_events(0)
PERSON = next(row.row() for row in EVENTS if "@" in row.row()[1])[1]
FIRST, SECOND, *_ = world.REVIEWS


def import_log(home, events):
    rows = (event.row() for event in events)
    log = write_rows(home.path.parent / "log.csv", *rows, header=world.HEADER)
    import_file(home, log, ImportOptions())


def review(home, *rows):
    path = write_rows(home.path.parent / "r.csv", *rows, header="url,topic_id")
    import_reviews(home.state, home.exclusions_file, path, "test")


def use_taxonomy(home, *, sensitive=()):
    header, *topics = world.TAXONOMY.splitlines()
    lines = [f"{line},{str(line.partition(',')[0] in sensitive).lower()}" for line in topics]
    (path := home.path.parent / "topics.csv").write_text("\n".join([f"{header},sensitive", *lines]))
    publish(home, read_taxonomy(path), "test", "")


def every_mart(home, project):
    with open_marts(home) as marts:
        found = {name: rows_of(marts, f"from {name}") for name in project.marts}
        for name, rows in found.items():
            assert rows_of(marts, f"from {literal(home.marts / f'{name}.parquet')}") == rows, name
        return found | {"overview": rows_of(marts, "from topic_overview()")}


def add_segment(home, name, rule):
    create_segment(home, name, parse_rule(rule), "test")


def incremental(plan):
    return {name: model.relation for name, model in plan.models.items() if model.is_incremental}


@pytest.fixture
def home(home):
    use_taxonomy(home)
    import_log(home, EVENTS[::2])
    review(home, *((url, topic) for url, topics in world.REVIEWS.items() for topic in topics))
    return home


def test_a_review_redoes_no_sessions_sends_or_journeys(home, project):
    assert project.build_and_publish(home).reused == []
    review(home, (FIRST, "music"))

    plan = project.build_and_publish(home)

    assert {"recipient_interest", "topic_days"} <= set(plan.stale)
    untouched = {"int_session_steps", "int_sends", "page_journeys", "int_all_engagements"}
    assert untouched | {"int_takes", "int_exposures", "page_days"} <= set(plan.reused)
    assert {"int_page_days", "int_journey_points"} <= set(plan.reused)
    with open_marts(home) as marts:
        topics = [topic for (topic,) in rows_of(marts, "select topic_id from topics")]
    assert plan.stale_topics.keys() == incremental(plan).keys()
    replaced = [topics[number] for number in plan.stale_topics["int_recipient_offers"]]
    assert replaced == ["arts", "music", "research", "robotics"]
    assert project.build_and_publish(home).stale == []


@pytest.mark.parametrize(("seed", "sensitive"), [(0, ()), (1, ("astronomy",))])
def test_topics_replaced_one_review_after_another_equal_a_full_rebuild(
    home, project, seed, sensitive
):
    rng = random.Random(seed)
    use_taxonomy(home, sensitive=sensitive)
    project.build_and_publish(home)
    pages = [page for page in world.PAGES if "astronomy" not in world.REVIEWS.get(page, ())]
    replaced = 0
    # The last page had no topic, so its review changes what everyone was offered.
    for page in (pages[-1], *rng.sample(pages, 2)):
        topics = rng.sample(["robotics", "drones", "music", "arts"], rng.randint(1, 2))
        review(home, *((page, topic) for topic in topics))

        plan = project.build_and_publish(home)

        replaced += "int_recipient_offers" in plan.stale_topics
        sources = freeze_sources(home, home.path.parent / "sources").folder
        with (
            project.built(sources, *incremental(plan)) as rebuilt,
            duckdb.connect(BuildCache(home).working_database, read_only=True) as kept,
        ):
            for table in incremental(plan).values():
                assert rows_of(kept, f"from {table}") == rows_of(rebuilt, f"from {table}"), table
    assert replaced == 2


def test_offers_are_stored_by_person_so_that_each_batch_reads_only_its_own(home, project):
    table = incremental(project.build_and_publish(home))["int_recipient_offers"]

    with duckdb.connect(BuildCache(home).working_database, read_only=True) as kept:
        people = kept.execute(f"select recipient_number from {table} order by rowid").fetchall()
    assert len(set(people)) > 1
    assert people == sorted(people)


def test_predictions_are_made_again_only_when_what_they_read_has_changed(
    home, project, monkeypatch
):
    project.build_and_publish(home)
    published = every_mart(home, project)
    predict = Mock(wraps=prediction_sources.predict)
    monkeypatch.setattr(prediction_sources, "predict", predict)

    def predictions_after(change):
        predict.reset_mock()
        change()
        project.build_and_publish(home)
        return predict.call_count

    assert predictions_after(partial(add_segment, home, "Fans", "engaged(music)")) == 0
    assert every_mart(home, project)["predicted_interest"] == published["predicted_interest"] != []
    assert predictions_after(partial(shutil.rmtree, BuildCache(home).sources / "likely_pages")) == 1
    rule = f'audience("{max(event.campaign for event in EVENTS[::2])}") <= 5'
    assert predictions_after(partial(add_segment, home, "Likely", rule)) == 1
    assert predictions_after(partial(review, home, (FIRST, "music"))) == 1

    def with_text(_home, snapshots):
        return np.ones((len(snapshots), 2), np.float32)

    monkeypatch.setattr(frozen_history, "page_vectors", with_text)
    assert (
        predictions_after(partial(monkeypatch.setattr, kept_predictions, "page_vectors", with_text))
        == 1
    )


@pytest.mark.parametrize("seed", range(2))
def test_any_order_of_changes_equals_a_full_rebuild(home, project, seed):
    rng = random.Random(seed)
    steps = [
        partial(import_log, home, EVENTS[1::2]),
        partial(review, home, (FIRST, "music")),
        partial(use_taxonomy, home, sensitive={"astronomy"}),
        partial(erase, home, PERSON),
    ]
    rng.shuffle(steps)
    steps += [partial(review, home, (SECOND, "drones"))]
    project.build_and_publish(home)
    for step in steps:
        step()
        plan = project.build_and_publish(home)
    assert plan.reused
    assert plan.stale_topics
    assert files_naming(home.path, PERSON) == []
    published = every_mart(home, project)

    BuildCache(home).clear()

    assert project.build_and_publish(home).reused == []
    assert every_mart(home, project) == published


def test_each_kind_of_change_that_reuses_working_tables_equals_a_full_rebuild(home, project):
    project.build_and_publish(home)
    for step in (partial(import_log, home, EVENTS[1::2]), partial(review, home, (FIRST, "music"))):
        step()
        assert "stg_lake__events" in project.build_and_publish(home).reused
    published = every_mart(home, project)

    BuildCache(home).clear()
    project.build_and_publish(home)

    assert every_mart(home, project) == published


def test_the_last_file_is_copied_only_while_it_holds_nothing_that_must_go(
    home, project, monkeypatch
):
    stranger = "stranger@example.org"
    log = write_rows(
        home.path.parent / "late.csv", ("Late", stranger, FIRST, "2026-04-01T09:00:00Z", "click")
    )
    import_file(home, log, ImportOptions())
    project.build_and_publish(home)
    copy = Mock(wraps=shutil.copyfile)
    monkeypatch.setattr(shutil, "copyfile", copy)

    def is_copied_after(change):
        copy.reset_mock()
        change()
        assert "topics" in project.build_and_publish(home).reused
        return any(call.args[0] == published_database(home) for call in copy.call_args_list)

    assert is_copied_after(partial(add_segment, home, "Fans", "engaged(music)"))
    assert files_naming(home.marts, stranger)
    assert not is_copied_after(partial(take_back, home, "late.csv"))
    assert files_naming(home.marts, stranger) == []


def test_nothing_that_lasts_shows_who_read_a_sensitive_page(home, project):
    project.build_and_publish(home)
    cache = BuildCache(home)
    before = pl.read_parquet(cache.sources / "events")
    use_taxonomy(home, sensitive={"astronomy"})

    plan = project.build_and_publish(home)

    sensitive = pl.read_parquet(cache.sources / "sensitive_links")["link_id"].implode()
    after = pl.read_parquet(cache.sources / "events")
    left_out = before.filter(pl.col("link_id").is_in(sensitive)).height
    assert 0 < left_out == before.height - after.height
    for source in ("events", "interest_matrix", "withheld_engagements"):
        assert not pl.read_parquet(cache.sources / source)["link_id"].is_in(sensitive).any()
    with duckdb.connect(cache.working_database) as working:
        tables = {table for _, _, table, *_ in working.execute("show all tables").fetchall()}
        # Of people they hold only what is published: a row for each of recipient_interest's.
        of_people = "select table_name from duckdb_columns() where column_name like 'recipient%'"
        profiles = {"int_recipient_offers", "int_recipient_trends"}
        assert tables == incremental(plan).keys()
        assert {table for (table,) in rows_of(working, of_people)} == profiles
        figures = "select engagements, score, last_engaged_at from {}"
        with open_marts(home) as marts:
            shown = rows_of(marts, figures.format("recipient_interest"))
        assert rows_of(working, figures.format("main_intermediate.int_recipient_offers")) == shown
    assert len(list(home.marts.glob("*/interest.duckdb"))) == 2  # the build, and its link


def test_erasure_deletes_all_that_builds_have_kept(home, project):
    project.build_and_publish(home)
    assert BuildCache(home).working_database.exists()

    erase(home, PERSON)

    assert not BuildCache(home).folder.exists()


@pytest.mark.parametrize("is_published", [True, False])
def test_a_build_keeps_nothing_if_someone_is_erased_meanwhile(
    home, project, monkeypatch, is_published
):
    def erase_then_predict(*arguments):
        erase(home, PERSON)
        return kept_predictions.add_predictions(*arguments)

    monkeypatch.setattr(frozen_sources, "add_predictions", erase_then_predict)

    if is_published:
        project.build_and_publish(home)
    else:
        with suppress(DbtError), building_marts(home) as build:
            assert build.lasting_sources
            raise DbtError("A test failed.")

    assert not BuildCache(home).folder.exists()


def test_erasure_deletes_what_a_build_kept_between_two_of_its_stores(home, project, monkeypatch):
    def build(*_):
        project.build_and_publish(home)
        assert BuildCache(home).working_database.exists()
        return []

    monkeypatch.setattr(erasure, "STORES", (*erasure.STORES, build))

    erase(home, PERSON)

    assert not BuildCache(home).folder.exists()


def test_the_analysts_sources_are_frozen_again_if_someone_is_erased_meanwhile(home, monkeypatch):
    def erase_then_predict(*arguments):
        monkeypatch.setattr(frozen_sources, "add_predictions", kept_predictions.add_predictions)
        erase(home, PERSON)
        return kept_predictions.add_predictions(*arguments)

    monkeypatch.setattr(frozen_sources, "add_predictions", erase_then_predict)
    said = []

    analyst.current_sources(home, said.append)

    assert said == ["Freezing the sources."] * 2
    emails = pl.read_parquet(BuildCache(home).sources / "identities")["email"].drop_nulls()
    assert not emails.is_empty()
    assert PERSON not in emails
