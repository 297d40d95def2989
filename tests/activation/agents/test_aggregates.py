from datetime import date

import duckdb
import pytest

from tagging_platform.activation.agents.aggregates import describe_marts, query_aggregates
from tagging_platform.core import clock
from tagging_platform.core.errors import InputError
from tagging_platform.marts.connection import StaleMartsError, open_marts
from tagging_platform.marts.freshness import published_database, write_stamps
from tests.activation.insights import world


def test_an_overview_follows_the_range_and_equals_the_marts(home):
    sql = "select name, reach, conversion_rate from topic_overview{} where topic_id = 'careers'"

    answer = query_aggregates(home, sql.format(""), first_day=date(2026, 4, 1))

    with open_marts(home) as marts:
        published = marts.execute(sql.format("('2026-04-01', goal := 'Application')")).fetchone()
    assert answer.rows == [list(published)]


def test_all_that_an_agent_can_read_holds_no_person_and_no_small_cell(home):
    marts = describe_marts(home)
    everything = ", ".join(f"(select list({mart.name}) from {mart.name})" for mart in marts)

    [tables] = query_aggregates(home, f"select {everything}").rows

    assert all(tables)
    text = str(tables)
    for private in ("@", "recipient", "gambit", f"{world.LONE_GIFT}.0"):
        assert private not in text
    counts = ("reach", "converters", "people", "influenced", "shared_conversions", "transitions")
    cells = [row.get(count) for rows in tables for row in rows for count in counts]
    assert min(filter(None, cells)) >= 5


def test_marts_from_before_a_table_was_added_are_said_to_be_out_of_date(home):
    with duckdb.connect(published_database(home)) as marts:
        marts.execute("drop table campaigns")
    write_stamps(home.marts, "an earlier release's fingerprint", clock.now())

    with pytest.raises(StaleMartsError, match="out of date"):
        describe_marts(home)


def test_a_mart_that_is_not_listed_is_denied(home):
    with duckdb.connect(published_database(home)) as marts:
        marts.execute("create table newcomer as select 'secret' as word")

    for mart in ("newcomer", "recipients", "segment_members", "interest.recipient_interest"):
        with pytest.raises(InputError, match="The marts that may be read: topic_overview"):
            query_aggregates(home, f"select * from {mart}")


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("select * from '{marts}/recipients.parquet'", "disabled|does not exist"),
        ("select * from read_text('{marts}/../settings.toml')", "disabled"),
        ("select * from glob('{marts}/*')", "disabled"),
        ("attach '{marts}/interest.duckdb' as all_marts", "single SELECT"),
        ("copy topics to '{marts}/out.csv'", "single SELECT"),
        ("set enable_external_access = true; select 1", "single SELECT"),
        ("", "single SELECT"),
    ],
)
def test_a_query_reaches_no_file(home, sql, message):
    with pytest.raises(InputError, match=message):
        query_aggregates(home, sql.format(marts=home.marts))


@pytest.mark.usefixtures("planted")
def test_rows_and_time_are_limited(open_home):
    answer = query_aggregates(open_home(agents__query_rows=3), "select * from range(1000000000)")
    assert (answer.rows, answer.is_cut_short) == ([[0], [1], [2]], True)

    with pytest.raises(InputError, match="stopped after 1 s"):
        query_aggregates(
            open_home(agents__query_timeout_s=1),
            "select max(hash(range)) from range(1000000000000)",
        )
