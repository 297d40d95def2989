"""What a SQL source must do on any database. A test module gives it a `database` fixture."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.core.errors import FieldError, PlatformError
from tagging_platform.ingest.attributes.attribute_store import list_attributes
from tagging_platform.ingest.sources import pull as pull_module
from tagging_platform.ingest.sources.pull_runner import pull_source
from tagging_platform.ingest.sources.readers import sql
from tagging_platform.ingest.sources.source import Options
from tagging_platform.ingest.sources.source_setup import add_source
from tagging_platform.storage.state.schema.attributes import attribute_values
from tests.logs import SITE, as_csv, load, statuses
from tests.operations.privacy.searching import files_naming

CLICKS = sa.Table(
    "clicks",
    sa.MetaData(),
    sa.Column("id", sa.Integer),
    sa.Column("campaign", sa.Text),
    sa.Column("email", sa.Text),
    sa.Column("url", sa.Text),
    sa.Column("clicked_at", sa.DateTime(timezone=True)),
    sa.Column("Synced", sa.DateTime),
    sa.Column("day", sa.Date),
    sa.Column("created_ms", sa.BigInteger),
)
QUERY = "select * from clicks where url like 'https://%' and campaign <> ':none' -- all\n;"


class Database:
    def __init__(self, url, engine):
        self.url, self.engine = url, engine
        CLICKS.create(engine)

    def click(self, number, hours_ago, **more):
        when = clock.now().replace(microsecond=0) - timedelta(hours=hours_ago)
        row = {
            "id": number,
            "campaign": "Spring",
            "email": f"person{number}@example.org",
            "url": f"{SITE}/{number}",
            "clicked_at": when,
            "Synced": when.replace(tzinfo=None),
            "day": when.date(),
            "created_ms": int(when.timestamp() * 1000),
        } | more
        with self.engine.begin() as connection:
            connection.execute(CLICKS.insert(), row)
        return row

    def connect(self, home, cursor="id", query=QUERY, **options):
        chosen = Options(query=query, cursor=cursor, **{"timezone": "UTC", **options})
        return add_source(home, "sql", "Our warehouse", chosen, {"url": self.url}, "test")


def pull(home, **how):
    report = pull_source(home, "our-warehouse", **how)
    assert report.problem is None
    return report


class SqlSourceTests:
    @pytest.mark.parametrize("cursor", ["id", "clicked_at", "synced", "day", "created_ms"])
    def test_rows_come_once_whatever_the_cursor_even_if_they_commit_late(
        self, home, database, cursor
    ):
        rows = [database.click(1, 200), database.click(5, 2), database.click(6, 2)]
        assert "plain log: 3 counted" in database.connect(home, cursor).finding
        assert (pull(home).rows, pull(home).rows) == (3, 0)

        database.click(7, 2)
        assert pull(home).rows == 1
        database.click(3, 50)
        assert (pull(home, by_hand=True).rows, pull(home, by_hand=True).rows) == (1, 0)

        load(home, as_csv(rows))
        assert sorted(statuses(home)) == ["counted"] * 5 + ["duplicate"] * 3

    @pytest.mark.parametrize("cursor", ["id", "clicked_at", "day"])
    def test_a_row_comes_once_however_late(self, home, database, cursor):
        for number, hours in ((10, 5000), (30, 4000), (50_000, 2)):
            database.click(number, hours)
        database.connect(home, cursor)
        pull(home)

        database.click(20, 4500)

        assert (pull(home, by_hand=True).rows, pull(home, by_hand=True).rows) == (1, 0)
        assert statuses(home) == ["counted"] * 4

    def test_a_pull_that_dies_among_equal_cursors_loses_and_doubles_nothing(
        self, home, database, monkeypatch
    ):
        def die_after_a_part(progress):
            if "4 new rows" in progress:
                raise KeyboardInterrupt

        for number in range(5):
            database.click(number, 1, Synced=clock.now().replace(minute=0, tzinfo=None).date())
        database.connect(home, "synced")
        monkeypatch.setattr(sql, "_CHUNK_ROWS", 2)
        monkeypatch.setattr(pull_module, "_REPORT_S", 0)
        with pytest.raises(KeyboardInterrupt):
            pull(home, on_progress=die_after_a_part)

        assert pull(home).rows == 3
        assert statuses(home) == ["counted"] * 5

    def test_a_row_dated_far_ahead_hides_no_other_and_one_with_no_cursor_is_noted(
        self, home, database
    ):
        database.click(1, 1, Synced=clock.now().replace(year=2099, tzinfo=None))
        database.click(2, 1, Synced=None)
        database.connect(home, "synced")
        assert pull(home).note == "Rows that have no Synced, and so are not read: 1."

        database.click(3, 0)

        assert pull(home).rows == 1

    @pytest.mark.parametrize(
        ("options", "field", "cause"),
        [
            ({"cursor": "updated"}, "cursor", "has no column updated. It has id, campaign"),
            ({"cursor": "email"}, "cursor", "must be a time or a number"),
            ({"query": "select id, day from clicks"}, "query", "no column for recipient or url"),
            ({"query": "select id, url from clicks"}, "query", "links, but no recipient"),
            (
                {"query": 'select id, email, url, "Synced" as time from clicks', "timezone": None},
                "timezone",
                "have no zone",
            ),
        ],
    )
    def test_a_query_that_cannot_work_is_refused_with_its_field(
        self, home, database, options, field, cause
    ):
        database.click(1, 1)

        with pytest.raises(FieldError, match=cause) as refusal:
            database.connect(home, **options)

        assert refusal.value.field == field

    def test_a_query_cannot_write_and_a_dropped_table_is_the_sources_problem(self, home, database):
        database.click(1, 1)
        with pytest.raises(PlatformError, match="The database answered"):
            database.connect(home, query="delete from clicks returning *")
        assert "1 counted" in database.connect(home).finding

        CLICKS.drop(database.engine)

        assert "clicks" in pull_source(home, "our-warehouse").problem

    def test_chosen_columns_become_typed_attributes_and_a_changed_row_updates_them(
        self, home, database
    ):
        query = 'select email, campaign as tier, day, id as gifts, url, "Synced" from clicks'
        row = database.click(1, 1)
        found = database.connect(home, "synced", query, attributes=["tier", "day", "gifts"]).finding
        assert found.endswith("It gives tier, day, gifts for each email. Not kept: url, Synced.")
        pull(home)
        before = home.state.revision()
        assert (pull(home).rows, home.state.revision()) == (0, before)

        database.click(2, 0, email=row["email"], campaign="Gold", day=None)
        pull(home)

        types = {name: each.type for name, each in list_attributes(home.state).items()}
        assert types == {"tier": "text", "day": "date", "gifts": "number"}
        with home.state.read() as connection:
            kept = connection.execute(sa.select(*attribute_values.c["attribute", "value"]))
            assert dict(kept.all()) == {"tier": "Gold", "gifts": "2"}
        assert not files_naming(home.path, row["email"], row["url"])

    def test_a_sensitive_column_must_be_confirmed(self, home, database):
        database.click(1, 1)
        query = "select id, email, campaign as religion from clicks"
        with pytest.raises(FieldError, match="religion may be about"):
            database.connect(home, query=query, attributes=["religion"])

        database.connect(home, query=query, attributes=["religion"], confirmed=["religion"])

        assert pull(home).rows == 1
