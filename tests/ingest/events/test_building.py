import json
import tempfile
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tagging_platform.ingest.events import event_batches
from tagging_platform.ingest.events.builder import build_events, stale_event_campaigns
from tagging_platform.ingest.take_back import take_back
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake.layout import EVENTS, partition_key
from tagging_platform.storage.link_ids import link_id
from tagging_platform.storage.state.schema.imports import import_campaigns
from tests.logs import ADA, BEN, SITE, delivery, events, inspect, load, row, statuses


def test_every_row_read_has_a_status_and_a_reason(home):
    home.exclusions_file.write_text('{"domains": ["social.example"]}')
    report = load(
        home,
        [
            row(page="a?utm_source=x"),
            row("ADA@example.org ", "a?utm_source=y"),
            row(page="mailto:office@example.edu", second=1100),
            row(page="unsubscribe", second=1200),
            row(page="https://social.example/us", second=1300),
            row(second=1400, user_agent="curl/8"),
            row(second=1500, url="Read more"),
            row(second=1600, event="open"),
            row(time="yesterday"),
        ],
    )
    assert events(home).select("status", "reason").sort("status", "reason").rows() == [
        ("counted", None),
        ("counted", "not a web page"),
        ("duplicate", "the same event as another row"),
        ("excluded", "an event that is not used: open"),
        ("excluded", "an unsubscribe or preference link, never opened"),
        ("excluded", "excluded domain social.example"),
        ("rejected", "a time that is unreadable or implausible"),
        ("rejected", "not a web address"),
        ("scanner", "a known scanner's user agent"),
    ]
    [counts] = build_events(home, report.campaign_keys).values()
    assert (counts.rows_read, sum(counts.clicks.values()), counts.clicks["excluded"]) == (9, 8, 2)


def test_an_event_s_own_id_outranks_its_time(home):
    rows = [row(event_id="x"), row(event_id="y"), row(second=1007, event_id="x"), row()]
    assert inspect(home, rows)["status"].to_list() == ["counted"] * 2 + ["duplicate"] * 2


def test_like_rows_with_no_person_are_two_people_yet_overlap_counts_once(home):
    nobody = row("")
    load(home, [nobody, nobody], "one.csv")
    load(home, [nobody, nobody, nobody], "two.csv")
    assert sorted(statuses(home)) == ["counted"] * 3 + ["duplicate"] * 2
    assert events(home)["source_id"].null_count() == 5


def test_an_export_by_id_overlaps_one_by_address_once_a_row_has_both(home):
    load(home, [row("7001")], "by-id.csv")
    load(home, [row("7001", email=ADA)], "both.csv")
    load(home, [row(ADA)], "by-address.csv")
    assert sorted(statuses(home)) == ["counted", "duplicate", "duplicate"]


def test_sent_stands_in_for_delivered_only_where_there_is_none(home):
    load(home, [row(page=None, event="sent")], "sent.csv")
    assert events(home).select("event", "status").rows() == [("delivered", "counted")]
    load(home, [delivery(second=1003)], "delivered.csv")
    assert events(home)["event"].to_list() == ["other", "delivered"]


def test_only_the_campaign_with_a_new_file_is_stale_and_a_second_build_writes_nothing(home):
    load(home, [row(), row(campaign="Autumn")])
    events(home)
    revision = home.state.revision()
    events(home)
    assert (home.state.revision(), stale_event_campaigns(home)) == (revision, [])
    late = load(home, [row(BEN)], "late.csv")
    assert stale_event_campaigns(home) == list(late.campaign_keys)


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: pl.read_parquet(file.read_bytes()).head(1).write_parquet(file),
        lambda file: file.write_bytes(file.read_bytes()[:200]),
        Path.unlink,
    ],
    ids=["short", "unreadable", "missing"],
)
def test_a_damaged_file_is_built_again(home, damage):
    [key] = load(home, [row(ADA), row(BEN)]).campaign_keys
    whole, revision = events(home), home.state.revision()
    damage(home.lake.local_path(partition_key(EVENTS, key)))

    assert build_events(home, [key])[key].rows_read == 2

    assert_frame_equal(events(home), whole, check_row_order=False)
    assert home.state.revision() != revision


def test_a_file_that_cannot_be_mended_gives_the_sensors_no_change_to_act_on(home):
    [key] = load(home, [row(ADA), row(BEN)]).campaign_keys
    with home.state.write() as connection:
        connection.execute(import_campaigns.update().values(event_rows=3))
    build_events(home, [key])
    revision = home.state.revision()

    assert build_events(home, [key])[key].rows_read == 2

    assert home.state.revision() == revision


def test_exclusions_reach_past_events_and_can_be_lifted(home):
    load(home, [row(page="a?ref=1"), row(page="a?ref=2"), row(page="jobs/1", second=2000)])
    before = events(home)
    home.exclusions_file.write_text(json.dumps({"parameters": ["ref"], "url_patterns": ["/jobs"]}))
    assert events(home).select("link_id", "status").rows() == [
        (link_id(f"{SITE}/a"), "counted"),
        (link_id(f"{SITE}/a"), "duplicate"),
        (link_id(f"{SITE}/jobs/1"), "excluded"),
    ]
    home.exclusions_file.write_text("{}")
    assert events(home).equals(before)


def test_a_list_of_links_has_an_empty_events_file(home):
    report = load(home, f"{SITE}/a\n", "links.txt")
    assert [each.rows_read for each in build_events(home, report.campaign_keys).values()] == [0]
    assert events(home).is_empty()


rows = st.builds(
    lambda who, page, second, event, campaign: row(
        who, page, second, event=event, campaign=campaign
    ),
    st.sampled_from([ADA, BEN, "u-7"]),
    st.sampled_from(["a", "b", "c?mc_eid=1", "unsubscribe"]),
    st.sampled_from([0, 1, 2, 5, 300, 301, 302, 5000]),
    st.sampled_from(["click", "click", "click", "delivered", "page_view"]),
    st.sampled_from(["Spring", "Autumn"]),
)


@settings(max_examples=12)
@given(st.lists(rows, min_size=8, max_size=30), st.randoms(use_true_random=False))
@pytest.mark.slow
def test_order_overlap_and_a_file_taken_back_do_not_change_what_counts(log, random):
    with tempfile.TemporaryDirectory() as folder:
        home = Home.open(Path(folder))
        load(home, log, "whole.csv")
        expected = events(home).filter(pl.col("status") != "duplicate")
        take_back(home, "whole.csv")

        shuffled = random.sample(log, len(log))
        cut = random.randrange(1, len(log))
        pieces = [shuffled[:cut], shuffled[cut // 2 :], [row("wrong@example.org"), *log[:3]]]
        for number in random.sample(range(3), 3):
            load(home, pieces[number], f"{number}.csv")
            events(home)
        take_back(home, "2.csv")
        assert events(home).filter(pl.col("status") != "duplicate").equals(expected)
        home.close()


@pytest.mark.parametrize("batch_rows", [8, 40])
def test_campaigns_cut_into_batches_give_the_same_events(home, monkeypatch, batch_rows):
    people = [f"p{n}@example.org" for n in range(6)] + [""]
    log = [row(who, page, 500 + len(page)) for who in people for page in ("a", "bb", "ccc")]
    log += [row(who, event="page_view", campaign="Site") for who in people]
    load(home, [*log, *log[::2], row(campaign="Small")])
    expected = events(home)
    for file in (home.path / "lake/silver/events").iterdir():
        file.unlink()
    monkeypatch.setattr(event_batches, "BATCH_ROWS", batch_rows)
    assert events(home).equals(expected)
