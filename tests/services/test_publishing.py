"""The marts in PostgreSQL, ClickHouse and Delta tables, and an erasure's way to all of them."""

import re

import polars as pl
import psycopg
import pytest

from tagging_platform.activation.clickhouse.client import open_clickhouse
from tagging_platform.activation.clickhouse.outbox import sync_changes
from tagging_platform.activation.insights.insight_requests import InsightRequest
from tagging_platform.activation.insights.payload_builder import build_payload
from tagging_platform.activation.publishing import delta
from tagging_platform.activation.publishing import postgres as to_postgres
from tagging_platform.activation.publishing.publisher import publish_to
from tagging_platform.activation.publishing.targets import Target, due_targets
from tagging_platform.core.bundled_data import EXAMPLES
from tagging_platform.core.errors import InputError, UnavailableError
from tagging_platform.ingest.suppression.privacy_requests import has_unfinished_requests
from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.build.frozen_sources import freeze_sources
from tagging_platform.marts.holdouts.enrolments import enrol_addresses
from tagging_platform.marts.segments.holdout_store import HoldoutPlan, start_holdout
from tagging_platform.marts.segments.segment_store import create_segment
from tagging_platform.marts.segments.syntax import parse_rule
from tagging_platform.operations.state_move import move_state
from tagging_platform.storage.link_ids import link_id
from tagging_platform.tagging.reviews.verdicts import review_link, undo_review
from tagging_platform.tagging.sensitivity.proposals import decide
from tagging_platform.taxonomy.versions import current_scheme
from tests.activation.insights import world
from tests.logs import BEN, SITE, as_csv, row
from tests.marts.compiled import comparable
from tests.operations.privacy.people import CRM_ID, EVE, NAMES, drop_files, erase, opaque_ids
from tests.operations.privacy.searching import dump, files_naming, has_any, spellings
from tests.pipeline import run_tagging
from tests.seeds import seed_page
from tests.services.cluster import stores
from tests.services.comparing import every_mart


@pytest.fixture
def home(planted, postgres, with_clickhouse, open_home, tmp_path):  # noqa: ARG001
    home = open_home(
        state__url=postgres.new_database(),
        publish__postgres_url=postgres.new_database(),
        publish__delta_url=tmp_path / "delta",
        clickhouse__publish="true",
    )
    move_state(home, None)
    return home


def bi_tool(home):
    return psycopg.connect(home.settings.publish.postgres_url.get_secret_value(), autocommit=True)


def in_order(rows):
    return sorted((tuple(map(comparable, row)) for row in rows), key=repr)


def test_each_store_gets_every_row_of_every_mart(home, tmp_path):
    assert set(due_targets(home)) == set(Target)
    for target in [*Target, *Target]:
        publish_to(home, target)

    assert due_targets(home) == {}
    with bi_tool(home) as postgres, open_clickhouse(home.settings.clickhouse) as clickhouse:
        for name, rows in every_mart(home).items():
            if name.startswith("filter_"):
                assert postgres.execute(f"select to_regclass('marts.{name}')").fetchone() == (None,)
                assert not (tmp_path / "delta" / name).exists()
                continue
            assert in_order(postgres.execute(f"select * from marts.{name}")) == rows, name
            assert in_order(clickhouse.read(f"select * from {name}").rows()) == rows, name
            delta = pl.read_delta(tmp_path / "delta" / name).drop("topic_key", strict=False)
            assert in_order(delta.rows()) == rows, name
        assert clickhouse.read("select count() from events").item() == len(world.events())


def test_deltas_sources_lack_the_people_of_a_withheld_holdout(home, open_home, tmp_path):
    topic = next(iter(current_scheme(home.state))).id
    create_segment(home, "Readers", parse_rule(f"engaged({topic})"), "test")
    holdout = start_holdout(home, "readers", HoldoutPlan(), "test")
    drawn = {"email": [BEN], "is_held_out": [True], "enrolled_at": [holdout.started_at]}
    enrol_addresses(home, holdout, pl.DataFrame(drawn))

    def enrolments():
        publish_to(open_home(publish__delta_sources="true"), Target.DELTA)
        return pl.read_delta(tmp_path / "delta" / "lake_enrolments").height

    assert enrolments() == 1
    decide(home, "taxonomy", [topic], "test", is_sensitive=True)
    assert enrolments() == 0


@pytest.mark.usefixtures("home")
def test_deltas_sources_leave_nothing_behind_if_someone_is_erased_meanwhile(open_home, monkeypatch):
    home = open_home(publish__delta_sources="true")

    def erase_then_freeze(*arguments):
        erase(home)
        return freeze_sources(*arguments)

    monkeypatch.setattr(delta, "freeze_sources", erase_then_freeze)

    publish_to(home, Target.DELTA)

    assert not BuildCache(home).folder.exists()


def test_the_semantic_model_names_the_delta_tables_columns_with_their_types(home, tmp_path):
    kinds = {pl.String: "string", pl.Int64: "int64", pl.Float64: "double", pl.Boolean: "boolean"}
    kinds |= dict.fromkeys((pl.Datetime, pl.Date), "dateTime")
    publish_to(home, Target.DELTA)
    files = sorted(EXAMPLES.glob("power_bi/*/definition/tables/*.tmdl"))

    model = "".join(file.read_text() for file in EXAMPLES.glob("power_bi/**/*.tmdl"))
    assert [file.stem for file in files] == re.findall(r"ref table (\w+)", model)
    assert {"topic_days", "topic_goals", "campaigns", "segments"} < {file.stem for file in files}
    assert model.count("schemaName: dbo") == len(files)
    for name, column in re.findall(r"(\w+)\[(\w+)\]", model) + re.findall(
        r"Column: (\w+)\.(\w+)", model
    ):
        assert f"\tcolumn {column}\n" in files[0].with_stem(name).read_text(), (name, column)
    for file in files:
        [entity] = re.findall(r"entityName: (\w+)", file.read_text())
        table = pl.read_delta(tmp_path / "delta" / entity)
        columns = re.findall(
            r"dataType: (\w+)\n.*?sourceColumn: (\w+)", file.read_text(), re.DOTALL
        )
        assert columns
        assert columns == [(kinds[table[name].dtype.base_type()], name) for _, name in columns]
    assert table["topic_key"].is_unique().all()


def test_a_reader_sees_the_old_marts_until_all_the_new_ones_are_there(home, monkeypatch):
    publish_to(home, Target.POSTGRES)
    copy, seen = to_postgres._copy, set()  # noqa: SLF001
    counts = "select (select count(*) from marts.links), (select count(*) from marts.topics)"

    with bi_tool(home) as pooled:
        pooled.execute("set lock_timeout = '2s'")
        pooled.execute("delete from marts.links; create view mine as select * from marts.topics")
        old = pooled.execute(counts).fetchone()

        def copy_and_look(*arguments):
            copy(*arguments)
            seen.add(pooled.execute(counts).fetchone())

        monkeypatch.setattr(to_postgres, "_copy", copy_and_look)
        publish_to(home, Target.POSTGRES)

        assert seen == {old}
        assert pooled.execute(counts).fetchone() == (len(every_mart(home)["links"]), old[1])
        assert pooled.execute("select count(*) from mine").fetchone() == (old[1],)


def test_a_publish_that_fails_halfway_changes_nothing(home):
    publish_to(home, Target.POSTGRES)
    with bi_tool(home) as postgres:
        postgres.execute("delete from marts.links; delete from marts.topics")
        postgres.execute("alter table marts.topics add check (depth > 99)")

        with pytest.raises(UnavailableError, match="violates check constraint"):
            publish_to(home, Target.POSTGRES)

        assert postgres.execute("select count(*) from marts.links").fetchone() == (0,)


def test_a_reader_that_holds_a_mart_which_is_to_go_cannot_hang_the_publish(home, open_home):
    publish_to(home, Target.POSTGRES)
    fewer = open_home(publish__marts='["topics"]')

    with bi_tool(home) as reader:
        with reader.transaction():
            reader.execute("select * from marts.recipients")
            with pytest.raises(UnavailableError, match="lock timeout"):
                publish_to(fewer, Target.POSTGRES)
        publish_to(fewer, Target.POSTGRES)
        tables = reader.execute("select tablename from pg_tables where schemaname = 'marts'")
        assert tables.fetchall() == [("topics",)]


@pytest.mark.parametrize("target", Target)
def test_somebody_elses_table_is_left_alone(home, target, tmp_path):
    pl.DataFrame({"theirs": [1]}).write_delta(tmp_path / "delta" / "links")
    with bi_tool(home) as postgres, open_clickhouse(home.settings.clickhouse) as clickhouse:
        postgres.execute("create schema marts; create table marts.links as select 1 as theirs")
        clickhouse.create_database()
        clickhouse.execute("create table links engine Memory as select 1 as theirs")

        with pytest.raises(InputError, match="is not ours"):
            publish_to(home, target)

        assert postgres.execute("select theirs from marts.links").fetchall() == [(1,)]
        assert clickhouse.read("select theirs from links").item() == 1
    assert pl.read_delta(tmp_path / "delta" / "links").item() == 1


def test_recommendations_look_pages_up_in_clickhouse_or_else_in_the_marts(home):
    def pages(home):
        things = build_payload(home, InsightRequest(topic_id="music")).things.values()
        return {thing.url for thing in things if thing.url}

    with open_clickhouse(home.settings.clickhouse) as clickhouse:
        scheme = current_scheme(home.state)
        review = review_link(home.state, link_id(world.url("tempest")), scheme, ["music"], "test")
        sync_changes(home, clickhouse)
        undo_review(home.state, review, "test")
        assert pages(home) == {world.url("jazz"), world.url("tempest")}
        clickhouse.execute(f"drop database {clickhouse.database}")

    assert pages(home) == {world.url("jazz")}


@pytest.mark.usefixtures("with_clickhouse")
def test_an_erasure_reaches_every_store_and_is_replayed_after_a_restore(
    postgres,
    s3,
    configure,
    open_home,
    tmp_path,
):
    bucket = s3.new_bucket(keeps_versions=True)
    configure(stores(postgres, s3))
    home = open_home(
        lake__url=f"s3://{bucket}/lake",
        lake__inbox_url=f"s3://{bucket}/inbox",
        publish__delta_url=f"s3://{bucket}/delta",
        publish__delta_sources="true",
        publish__postgres_url=postgres.new_database(),
        clickhouse__publish="true",
    )
    for name, content in drop_files(home).items():
        s3.client.put_object(Bucket=bucket, Key=f"inbox/{name}", Body=content)
        (home.inbox / name).unlink()
    s3.client.put_object(Bucket=bucket, Key=f"inbox/{EVE}.csv", Body=as_csv([row(EVE)]))
    seed_page(home, f"{SITE}/profile/{CRM_ID}", "Your profile", f"Hello {EVE}")

    def stores_naming(*names):
        wanted = spellings(*names)
        found = {
            key.split("/")[0]
            for key, body in s3.every_version(bucket)
            if has_any(body, wanted) or has_any(key.encode(), wanted)
        }
        for setting in (home.settings.state.url, home.settings.publish.postgres_url):
            if has_any(dump(setting.get_secret_value()), wanted):
                found.add("state" if setting is home.settings.state.url else "postgres")
        with open_clickhouse(home.settings.clickhouse) as clickhouse:
            for table in clickhouse.read("show tables")["name"]:
                if has_any(repr(clickhouse.read(f"select * from {table}").rows()).encode(), wanted):
                    found.add("clickhouse")
        return found | ({"home"} if files_naming(home.path, *names) else set())

    # The example's links are on the open web, so none is crawled.
    run_tagging("run", "--stage", "marts")
    hers = (*NAMES, *opaque_ids(home))
    everywhere = {"lake", "inbox", "delta", "state", "postgres", "clickhouse", "home"}
    assert stores_naming(*hers) == everywhere
    run_tagging("backup", tmp_path / "backup")

    run_tagging("erase", EVE, "--yes")
    assert stores_naming(*hers) == set()
    erased = every_mart(home)

    run_tagging("restore", tmp_path / "backup", "--replace")
    assert stores_naming(*hers) == set()
    assert stores_naming(BEN) == everywhere - {"state"}
    assert every_mart(home) == erased
    assert not has_unfinished_requests(home.state)
