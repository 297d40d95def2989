from itertools import permutations

import pytest

from tagging_platform.ingest.events import event_batches, overlapping_exports
from tagging_platform.ingest.events.builder import stale_event_campaigns
from tagging_platform.ingest.take_back import take_back
from tests.ingest.identity.test_joining import segment
from tests.logs import ADA, BEN, delivery, events, inspect, load, row, statuses, write

LOOKUP = f"id,email\n7001,{ADA}\n"


def export(person, **more):
    return [
        delivery(person),
        row(person),
        row(person, "form", 2000, event="page_view", **more),
        row(person, None, 2100, event="goal", goal="gift", value=50, **more),
    ]


def clicks(name, people):
    return [row(name.format(n), second=1000 + 60 * n) for n in people]


@pytest.mark.slow
def test_exports_by_id_and_by_address_count_once_in_any_order(home, monkeypatch):
    monkeypatch.setattr(event_batches, "BATCH_ROWS", 4)
    files = {"ids.csv": export("7001"), "addresses.csv": export(ADA), "lookup.csv": LOOKUP}
    for order in permutations(files):
        for name in order:
            load(home, files[name], name)
            found = events(home)
        assert found.filter(status="duplicate").height == 4
        counted = found.filter(status="counted")
        assert counted["event"].to_list() == ["delivered", "click", "page_view", "goal"]
        assert (counted["value"].sum(), counted["session_id"].drop_nulls().n_unique()) == (50, 1)
        for name in order:
            take_back(home, name)


def test_a_lookup_puts_only_its_people_s_campaigns_out_of_date_and_can_be_taken_back(home):
    spring = load(home, [row("7001"), row(ADA)]).campaign_keys
    load(home, [row(ADA, campaign="Autumn"), row("7002", campaign="Autumn")], "autumn.csv")
    before = events(home)
    load(home, LOOKUP, "lookup.csv")
    assert stale_event_campaigns(home) == list(spring)
    assert statuses(home).count("duplicate") == 1
    take_back(home, "lookup.csv")
    assert events(home).equals(before)


@pytest.mark.parametrize(
    ("first", "joining"),
    [
        ("7001", [row("7001", email=ADA, campaign="Autumn", event="open")]),
        ("old@example.org", f"id,email\nc-1,{ADA}\nc-1,old@example.org\n"),
    ],
    ids=["a row of another campaign", "a changed address"],
)
def test_whatever_joins_two_names_makes_their_click_one(home, first, joining):
    load(home, [row(first)], "one.csv")
    load(home, [row(ADA)], "two.csv")
    load(home, joining, "joining.csv")
    assert sorted(statuses(home)) == ["counted", "duplicate"]


def test_a_goal_exported_with_and_without_its_visitor_counts_once(home):
    load(home, export("7001", visitor_id="v1"), "ids.csv")
    load(home, export(ADA), "addresses.csv")
    load(home, LOOKUP, "lookup.csv")
    assert sorted(statuses(home, "goal")) == ["counted", "duplicate"]


def test_a_visitor_who_signs_in_leaves_earlier_months_as_built(home):
    load(home, segment("page", 0, "v1"), "march.jsonl")
    events(home)
    june = load(home, segment("page", 90 * 86400, "v1", userId="u-1"), "june.jsonl")
    assert stale_event_campaigns(home) == list(june.campaign_keys)


def test_a_delivery_by_address_shows_a_scanner_s_click_by_id(home, tmp_path):
    lookups = [write(tmp_path, LOOKUP, "lookup.csv")]
    rows = inspect(home, [delivery(ADA), row("7001", second=3)], lookups=lookups)
    assert rows["status"].to_list() == ["counted", "scanner"]


def test_with_no_lookup_an_export_that_plainly_repeats_another_counts_once(home):
    load(home, [*clicks("c-{}", range(13)), delivery("c-1")], "ids.csv")
    load(home, [*clicks("p{}@example.org", range(12)), delivery("p1@example.org")], "to.csv")
    found = events(home)
    assert found.filter(status="duplicate")["reason"].to_list() == [overlapping_exports.REASON] * 13
    assert found.filter(status="counted").height == 13 + 1


def test_strangers_who_click_in_the_same_second_both_count(home):
    load(home, [*clicks("c-{}", range(30)), delivery("c-1")], "ids.csv")
    load(home, [*clicks("p{}@example.org", range(18, 48)), delivery(BEN)], "addresses.csv")
    assert set(events(home)["status"]) == {"counted"}


def test_a_lookup_that_shows_them_to_be_strangers_outranks_the_likeness(home):
    load(home, clicks("c-{}", range(12)), "ids.csv")
    load(home, clicks("p{}@example.org", range(12)), "addresses.csv")
    load(home, "id,email\n" + "".join(f"c-{n},q{n}@example.org\n" for n in range(12)), "ids.txt")
    assert set(statuses(home)) == {"counted"}


def test_event_ids_that_restart_in_each_file_lose_nobody_s_click(home):
    load(home, [row(ADA, event_id="1"), row(ADA, "b", 2000, event_id="2")], "monday.csv")
    load(home, [row(BEN, second=9000, event_id="1"), row(ADA, "c", 9500, event_id="2")], "tue.csv")
    assert statuses(home) == ["counted"] * 4


def test_an_event_s_id_shows_it_to_be_one_under_an_id_and_an_address(home):
    load(home, [row("7001", event_id="x"), row(ADA, event_id="x")])
    assert sorted(statuses(home)) == ["counted", "duplicate"]


def test_an_export_that_lost_its_seconds_repeats_the_one_that_has_them(home):
    load(home, [row(time="2026-03-10 14:05:42")], "exact.csv", timezone="UTC")
    saved = [row(time="2026-03-10 14:05"), row(time="2026-03-10 14:06")]
    load(home, saved, "saved.csv", timezone="UTC")
    assert statuses(home) == ["duplicate", "counted", "counted"]
