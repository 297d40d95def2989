"""Which opt-outs stand, whatever the order, and through expiry, take-backs and upgrades."""

import json
from dataclasses import replace
from itertools import permutations

import pytest

from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.consent_events import read_events
from tagging_platform.ingest.consent.campaign_unsubscribes import read_unsubscribes
from tagging_platform.ingest.consent.statuses import read_consent
from tagging_platform.ingest.imports import importer
from tagging_platform.ingest.logs import layout_detection, log_reader, plain_log
from tagging_platform.ingest.suppression.do_not_profile import suppressed_addresses
from tagging_platform.ingest.suppression.opt_out_replica import opt_outs_key, read_opt_outs
from tagging_platform.ingest.suppression.privacy_requests import record_requests
from tagging_platform.ingest.suppression.suppression_hashes import ERASURE
from tagging_platform.ingest.take_back import take_back
from tagging_platform.marts.export_policy import suppression_list
from tagging_platform.operations.backup_restore import restore
from tagging_platform.operations.backups import back_up
from tagging_platform.operations.privacy.access_export import export_person
from tagging_platform.operations.privacy.erasure import carry_out_requests
from tagging_platform.operations.privacy.held_data import data_held_on
from tagging_platform.operations.privacy.maintenance import run_privacy_maintenance
from tagging_platform.operations.privacy.objections import add_to_list, remove_from_list
from tagging_platform.storage.state.schema.consent import consent_backlog, consent_events
from tests.ingest.consent.statuses import event, statuses
from tests.logs import ADA, BEN, SITE, START, events, identities, load, row

WORK = "ada@work.example"
BOTH = f"user_id,email\nu1,{ADA}\nu1,{WORK}\n"


def test_statuses_are_kept_until_an_event_or_an_id_changes_and_erasure_deletes_them(
    home, monkeypatch
):
    load(home, [event("unsubscribe"), event("unsubscribe", BEN)], "left.csv")
    first = statuses(home)
    with monkeypatch.context() as patch:
        patch.delattr("tagging_platform.ingest.consent.statuses.join_identities")
        assert statuses(home) == first == {ADA: "unsubscribed", BEN: "unsubscribed"}

    load(home, BOTH, "lookup.csv")
    assert statuses(home) == first | {WORK: "unsubscribed"}
    load(home, [event("complaint", BEN)], "complained.csv")
    assert statuses(home)[BEN] == "complained"
    [kept] = (home.cache / "builds" / "consent").iterdir()
    kept.write_bytes(b"cut short")
    assert statuses(home)[BEN] == "complained"

    record_requests(home, ERASURE, [BEN], "test")
    carry_out_requests(home)
    assert not kept.exists()


@pytest.mark.parametrize(
    ("history", "status"),
    [
        ([event("unsubscribe"), event("subscribe", second=3000)], "subscribed"),
        ([event("unsubscribe"), event("subscribe", second=1000)], "unsubscribed"),
        ([event("unsubscribe"), event("subscribe")], "unsubscribed"),
        ([event("unsubscribe"), row(second=3000)], "unsubscribed"),
        ([event("unsubscribe", sender="A"), event("subscribe", second=3000)], "unsubscribed"),
        ([event("complaint"), event("subscribe", second=3000)], "complained"),
        ([event("bounce"), event("subscribe", second=3000)], "bounced"),
        ([event("complaint"), event("unsubscribe", second=3000)], "complained"),
        ([event("unsubscribe", time="soon"), event("subscribe")], "unsubscribed"),
    ],
)
@pytest.mark.slow
def test_only_a_later_subscribe_to_the_same_sender_lifts_an_unsubscribe(home, history, status):
    for order in permutations(history):
        for number, each in enumerate(order):
            load(home, [each, row(BEN, second=number)], f"{number}.csv")
        assert statuses(home) == {ADA: status}
        for number in range(len(order)):
            take_back(home, f"{number}.csv", with_opt_outs=True)
        assert statuses(home) == {}


@pytest.mark.parametrize(
    ("history", "person"),
    [
        ([event("bounce")], (WORK, "subscribed")),
        ([event("bounce", WORK)], (ADA, "subscribed")),
        ([event("unsubscribe"), event("subscribe", WORK, 3000)], (WORK, "subscribed")),
        ([event("unsubscribe")], "unsubscribed"),
        ([event("complaint", WORK), event("subscribe", second=3000)], "complained"),
        ([event("bounce", "u1")], "bounced"),
    ],
)
def test_a_bounce_stops_an_address_and_leaving_stops_the_person(home, history, person):
    load(home, history)
    load(home, BOTH, "lookup.csv")
    [found] = read_consent(home).people().select("email", "status").rows()
    assert person in (found, found[1])


def test_an_opt_out_counts_however_a_plain_log_words_it(home):
    words = {
        "Unsubscribed from list": "unsubscribed",
        "contact.global_opt_out": "unsubscribed",
        "Marked Email as Spam": "complained",
        "Hard Bounces": "bounced",
        **dict.fromkeys(["unsubscribe_page_viewed", "SMS opt-out", "Form unsubmitted", "opened"]),
    }
    people = {f"p{n}@example.org": word for n, word in enumerate(words)}
    load(home, [row(event="click"), *(event(word, to) for to, word in people.items())])
    assert statuses(home) == {to: words[word] for to, word in people.items() if words[word]}


@pytest.mark.parametrize("is_log", [True, False], ids=["beside clicks", "in a lookup"])
def test_a_column_that_says_that_someone_left_is_an_opt_out(home, is_log):
    cells = {
        ("Subscription Status", "Unsubscribed"): "unsubscribed",
        ("Subscription Status", "Never unsubscribed"): None,
        ("HasOptedOutOfEmail", "TRUE"): "unsubscribed",
        ("HasOptedOutOfEmail", "false"): None,
        ("unsubscribed_at", "2026-02-01 09:00"): "unsubscribed",
        ("unsubscribed_at", "0000-00-00"): None,
        ("status", "cleaned"): "bounced",
        ("status", "bounced"): None if is_log else "bounced",
        ("sms_opt_out", "true"): None,
        ("unsubscribe_url", "https://example.edu/u/1234"): None,
    }
    people = {f"p{n}@example.org": cell for n, cell in enumerate(cells)}
    rows = [
        (row(to) if is_log else {"id": f"c-{to[:2]}", "email": to}) | dict([cell])
        for to, cell in people.items()
        if is_log or "url" not in cell[0]
    ]
    load(home, rows)
    assert statuses(home) == {to: cells[cell] for to, cell in people.items() if cells[cell]}


def test_an_event_with_no_campaign_or_link_reaches_nobodys_reading(home):
    report = load(home, f"email,event,time\n{ADA},unsubscribe,{START.isoformat()}\n")
    assert "unsubscribe (1)" in " ".join(report.notes)
    assert events(home).select("event", "status", "source_id").rows() == [
        ("unsubscribe", "counted", None)
    ]


def test_an_opt_out_outlasts_its_events_and_still_names_the_address(open_home):
    home = open_home(privacy__retention_days=1)
    load(home, [row(BEN), event("unsubscribe", "u1", email=ADA)])
    load(home, [event("complaint", "u1")], "by id.csv")
    run_privacy_maintenance(home)
    assert events(home).is_empty()
    assert identities(home)["email"].unique().to_list() == [ADA]
    assert suppression_list(home).select("email", "status").rows() == [(ADA, "complained")]
    held = export_person(home, ADA)["consent"]
    assert [each["event"] for each in held] == ["complaint", "unsubscribe"]


def test_erasure_reaches_consent_events_and_keeps_later_ones_out(home):
    load(home, [event("unsubscribe"), event("bounce", BEN)])
    record_requests(home, ERASURE, [ADA], "test")
    assert statuses(home) == {BEN: "bounced"}
    carry_out_requests(home)
    replica = read_opt_outs(home.lake.local_path(opt_outs_key(home.state)))
    assert replica["event"].to_list() == ["bounce"]
    load(home, [event("complaint")], "later.csv")
    assert suppressed_addresses(home.state, [ADA, BEN]) == {ADA}
    assert read_events(home.state)["event"].to_list() == ["bounce"]


def test_an_opt_out_outlasts_an_objection_that_is_withdrawn(home):
    add_to_list(home, [ADA], "test")
    load(home, [event("unsubscribe")])
    carry_out_requests(home)
    remove_from_list(home, ADA)
    assert statuses(home) == {ADA: "unsubscribed"}


def test_taking_back_a_click_log_mails_nobody_who_left(home, tagging):
    returned = [event("unsubscribe", BEN), event("subscribe", BEN, 3000)]
    load(home, [row(), row(BEN)], "kept.csv")
    load(home, [row(page="b"), event("unsubscribe"), *returned])
    assert "still stand: 1." in tagging("take-back", "log.csv").stderr
    assert statuses(home) == {ADA: "unsubscribed"}

    load(home, [row(page="b"), event("unsubscribe"), *returned])
    tagging("take-back", "log.csv", "--with-opt-outs")
    assert statuses(home) == {}


def test_an_opt_out_that_outlasts_its_file_is_still_held_for_erasure(home):
    load(home, [row(BEN), event("unsubscribe")])
    take_back(home, "log.csv")
    (home.inbox / "log.csv").unlink()
    assert (data_held_on(home, ADA), data_held_on(home, BEN)) == ("held", "nothing")


def test_an_opt_out_by_id_outlasts_the_file_that_gave_its_address(home):
    load(home, [row(), event("unsubscribe", "u1")], "kept.csv")
    load(home, [row("u1", "b", email=ADA)])
    assert take_back(home, "log.csv").opted_out == 1
    assert statuses(home) == {ADA: "unsubscribed"}


@pytest.mark.parametrize(
    ("leaver", "pairs"),
    [
        ("h-1", [("h-1", f"p{n}@example.org") for n in range(4)]),
        ("smiths", [("smiths", ADA), ("smiths", BEN)]),
        ("c-0", [(f"c-{n}", "office@example.org") for n in range(12)]),
    ],
    ids=["an id of four addresses", "a word of two", "an address of many ids"],
)
def test_an_opt_out_by_an_id_that_joins_nobody_stops_each_of_its_addresses(home, leaver, pairs):
    lookup = "".join(f"{key},{to}\n" for key, to in [*pairs, ("u9", WORK)])
    load(home, f"id,email\n{lookup}", "lookup.csv")
    load(home, [event("unsubscribe", leaver), event("subscribe", leaver, 3000)])
    stopped = {to: "unsubscribed" for _, to in pairs}
    assert statuses(home) == stopped

    load(home, [event("subscribe", pairs[0][1], 3000)], "back.csv")
    assert statuses(home) == stopped | {pairs[0][1]: "subscribed"}


def test_an_opt_out_by_an_id_that_a_whole_list_has_stops_nobody(home):
    load(home, [row("9999", email=f"p{n}@example.org") for n in range(51)], "clicks.csv")
    load(home, [event("unsubscribe", "9999")])
    assert statuses(home) == {}


def test_an_opt_out_by_a_number_finds_it_in_a_lookup_that_serves_another_source(home):
    clicks = f"JobID,SubscriberKey,SubscriberID,EventDate,URL\n1,,7001,2026-03-10 09:00,{SITE}/a\n"
    load(home, clicks, "clicks.csv")
    load(home, f"id,email\n7001,{ADA}\n", "lookup.csv")
    load(home, [event("unsubscribe", "7001")])
    assert statuses(home) == {ADA: "unsubscribed"}


@pytest.mark.parametrize("lost", ["nothing", "state", "home"])
@pytest.mark.slow
def test_a_restore_keeps_the_opt_outs_since_its_backup(home, open_home, tmp_path, lost):
    load(home, [row(), row(BEN), row(WORK)])
    back_up(home, tmp_path / "backup")
    load(home, [event("unsubscribe")], "later.csv")
    load(home, [event("complaint", WORK)], "wrong.csv")
    take_back(home, "wrong.csv", with_opt_outs=True)
    replica = home.lake.local_path(opt_outs_key(home.state)) if lost == "home" else None
    if lost == "state":
        with home.state.write() as connection:
            connection.execute(consent_events.delete())
    target = open_home(home=tmp_path / "new") if replica else home

    notes = restore(target, tmp_path / "backup", may_replace=True, privacy_list=replica)

    assert statuses(target) == {ADA: "unsubscribed"}
    assert "Opt-outs since the backup that still stand: 1." in notes


def test_a_restore_keeps_an_opt_out_by_id_whose_address_came_later(home, tmp_path):
    load(home, [row(), event("unsubscribe", "u1")])
    back_up(home, tmp_path / "backup")
    load(home, f"user_id,email\nu1,{ADA}\n", "lookup.csv")
    restore(home, tmp_path / "backup", may_replace=True)
    assert statuses(home) == {ADA: "unsubscribed"}


def test_taking_back_a_file_of_consent_events_undoes_only_its_subscribes(home):
    load(home, [row(), row(BEN), event("unsubscribe")])
    load(home, [event("subscribe", second=3000), event("complaint", BEN)], "changes.csv")
    assert take_back(home, "changes.csv").opted_out == 1
    assert statuses(home) == {ADA: "unsubscribed", BEN: "complained"}


@pytest.mark.parametrize("has_originals", [True, False])
def test_an_upgraded_home_gains_statuses_from_what_it_stored(home, monkeypatch, has_originals):
    def sendgrid(name, second, **more):
        sent = {"email": f"{name}@example.org", "timestamp": int(START.timestamp()) + second}
        return sent | {"sg_event_id": f"{name}{second}", **more}

    hooks = [
        sendgrid("hard", 0, event="bounce", type="bounce"),
        sendgrid("soft", 0, event="bounce", type="blocked"),
        sendgrid("soft", 9000, event="delivered"),
    ]
    with monkeypatch.context() as earlier:
        reading = {"click": "click", "delivered": "delivered"}
        known = layout_detection.all_layouts(home.settings.ingest)
        layouts = [replace(each, events=reading, cases=()) for each in known]
        earlier.setattr(layout_detection, "all_layouts", lambda _settings: layouts)
        earlier.setattr(plain_log, "EVENTS", reading)
        earlier.setattr(importer, "READER_VERSION", 1)
        earlier.setattr(log_reader, "opt_out_named", lambda _word: None)
        reports = [
            load(home, [row(), event("unsubscribe"), event("soft_bounce", BEN)]),
            load(home, json.dumps(hooks), "hooks.json"),
        ]
    assert statuses(home) == {}
    with home.state.write() as connection:
        connection.execute(consent_backlog.insert(), [{"import_id": r.import_id} for r in reports])
    for report in () if has_originals else reports:
        home.lake.delete(import_files.original_key(report.import_id))

    assert statuses(home) == {ADA: "unsubscribed", "hard@example.org": "bounced"}
    assert "hard@example.org" in identities(home)["email"]
    assert tuple(read_unsubscribes(home)["campaign_key"]) == reports[0].campaign_keys
