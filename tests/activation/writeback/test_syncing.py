"""What does not depend on the platform, tried on one."""

import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import pytest

from assets import watchers
from assets.writeback import synced_lists
from tagging_platform.activation.writeback.automatic_syncs import due_syncs
from tagging_platform.activation.writeback.removal import remove_from_synced_lists
from tagging_platform.activation.writeback.run_history import last_run
from tagging_platform.activation.writeback.sync_run import AlreadyRunningError
from tagging_platform.core.errors import InputError
from tagging_platform.ingest.suppression.privacy_requests import record_requests
from tagging_platform.ingest.suppression.suppression_hashes import ERASURE
from tagging_platform.marts.segments.catalogue import find_segment
from tagging_platform.marts.segments.published_members import export_members
from tagging_platform.marts.segments.segment_store import create_segment
from tagging_platform.marts.segments.syntax import parse_rule
from tagging_platform.operations.privacy.erasure import carry_out_requests
from tagging_platform.operations.privacy.objections import add_to_list
from tests.activation.writeback.lab import SEGMENT, people
from tests.activation.writeback.platforms import SECRET, RefusalError
from tests.activation.writeback.rest_platforms import HubSpot, Klaviyo, Mailchimp
from tests.activation.writeback.soap_platform import TOKEN_LIFE_S, MarketingCloud
from tests.ingest.consent.statuses import event
from tests.logs import load
from tests.pipeline import COMMAND, records

SYNC = (SEGMENT, "mailchimp")


def on(kind):
    return pytest.mark.parametrize("platform", [kind], indirect=True)


def down(_call):
    raise RefusalError(503, "Down")


@on(Mailchimp)
def test_the_difference_is_shown_and_a_large_removal_waits_for_confirmation(lab, platform, tagging):
    lab.start_with(40)
    assert lab.run(people(10, 50)).summary() == "10 added, 10 removed."
    lab.publish(people(21, 51))
    writes = platform.writes

    shown = records(tagging("syncs", "diff", *SYNC, "--format", "jsonl").stdout)
    held = tagging("syncs", "run", *SYNC)
    too_few = tagging("syncs", "run", *SYNC, "--confirm-removals", 10)

    assert {row["email"]: row["action"] for row in shown} == {
        **dict.fromkeys(people(10, 21), "remove"),
        "person50@example.org": "add",
    }
    assert (held.exit_code, too_few.exit_code, platform.writes) == (1, 1, writes)
    assert "Removing 11 of the 40" in held.stderr
    assert tagging("syncs", "run", *SYNC, "--confirm-removals", 11).exit_code == 0
    assert platform.synced == set(people(21, 51))
    history = records(tagging("syncs", "history", *SYNC, "--format", "jsonl").stdout)
    assert [run["status"] for run in history[:3]] == ["done", *["needs_confirmation"] * 2]


@on(Mailchimp)
def test_nobody_who_opted_out_is_added_and_the_platform_decides_for_those_on_the_list(
    lab, platform
):
    lab.start_with(12)
    lab.publish(people(0, 15))
    [on_list], [left, bounced] = people(0, 1), people(12, 14)
    load(
        lab.home,
        [event("unsubscribe", on_list), event("unsubscribe", left), event("bounce", bounced)],
    )

    run = lab.run(allow_stale=True)

    assert platform.synced == {*people(0, 12), *people(14, 15)}
    assert run.summary() == "1 added. Members who are never added: 2 unsubscribed, 1 bounced."


@on(Mailchimp)
def test_a_small_segment_gains_nobody_and_still_loses_leavers_and_opt_outs(lab, platform):
    lab.start_with(12)
    add_to_list(lab.home, ["person0@example.org"], "test")
    lab.publish(people(0, 12))
    assert len(export_members(lab.home, find_segment(lab.home, SEGMENT)).people) == 11

    held = lab.run([*people(0, 3), "person20@example.org"])
    assert (held.status, held.counts.removed) == ("needs_confirmation", 1)
    assert platform.synced == set(people(1, 12))

    assert lab.run(confirmed_removals=9).status == "withheld"
    assert platform.synced == set(people(1, 3))


@on(Mailchimp)
def test_no_list_is_made_for_a_segment_of_whom_the_platform_knows_too_few(lab, platform):
    platform.enrol(*people(0, 9))

    assert lab.run(people(0, 50)).status == "withheld"
    assert platform.writes == 0


@on(Mailchimp)
def test_a_few_joiners_are_looked_up_without_reading_a_large_audience(lab, platform):
    platform.enrol(*people(100, 2200))
    lab.start_with(12)
    platform.requests.clear()

    run = lab.run([*people(0, 13), "stranger@example.org"])

    assert (run.counts.added, run.counts.no_contact) == (1, 1)
    assert len(platform.hits("/3.0/lists/a1b2/members")) == 1


@on(Mailchimp)
def test_stale_marts_are_synced_only_on_request(lab, platform):
    platform.enrol(*people(0, 20))
    lab.publish(people(0, 20))
    create_segment(lab.home, "Another", parse_rule("goal()"), "test")

    assert "out of date" in lab.run().summary()
    assert platform.writes == 0
    assert lab.run(allow_stale=True).counts.added == 20


@on(Klaviyo)
def test_erasure_reaches_a_list_without_the_marts_and_is_finished_later_if_it_fails(lab, platform):
    lab.start_with(12)
    (lab.home.marts / "interest.duckdb").unlink()
    platform.requests.clear()

    [removal] = lab.erase("Person1@example.org", "other@example.org")
    assert (removal.removed, removal.error) == (1, None)
    assert not any("other" in f"{each.path}{each.body}" for each in platform.requests)

    record_requests(lab.home, ERASURE, ["person2@example.org"], "test")
    platform.before = down
    assert "may remain" in " ".join(carry_out_requests(lab.home).notes)
    assert last_run(lab.home, lab.sync).status == "failed"
    platform.before = lambda _call: None
    remove_from_synced_lists(lab.home)
    assert platform.synced == {"person0@example.org", *people(3, 12)}


@on(Klaviyo)
def test_long_runs_keep_within_the_rate_and_bad_addresses_stop_nobody_else(lab, platform):
    platform.enrol(*people(0, 12))

    bad = [f"person{number}@nowhere" for number in range(8)]

    run = lab.run([*people(0, 8000), *bad])

    assert len(platform.hits("/api/profiles")) > 75
    assert (run.status, run.counts.added) == ("partial", 12)
    assert list(lab.outcome.failures) == bad


@on(Klaviyo)
def test_a_wait_of_hours_or_a_reply_in_no_known_form_ends_the_run(lab, platform):
    def tomorrow(_call):
        raise RefusalError(429, "Daily limit", retry_after="Fri, 01 Jan 2100 00:00:00 GMT")

    platform.before = tomorrow
    assert "asks for a wait" in lab.run(people(0, 20)).summary()

    platform.routes = {}
    platform.add("/api/lists", "<html>Sign in to the guest network</html>")
    assert "not in the form that it documents" in lab.run().summary()


@on(HubSpot)
def test_a_contact_known_by_another_address_is_added_once_and_can_be_erased(lab, platform):
    lab.start_with(12)
    platform.person("person20@example.org").other_addresses = ("a@old.example", "b@old.example")

    assert lab.run([*people(0, 12), "a@old.example", "b@old.example"]).summary() == "1 added."
    assert lab.run().summary() == "No change."
    assert lab.erase("b@old.example")[0].removed == 1


@on(MarketingCloud)
def test_twin_subscribers_are_one_row_or_none_and_a_token_is_renewed(lab, platform, time):
    platform.enrol(*people(0, 14), *people(0, 2))
    platform.person("person1@example.org").is_subscribed = False
    platform.after = lambda call: call.path == "/v2/token" or time.sleep(TOKEN_LIFE_S / 3)

    run = lab.run(people(0, 14))

    assert (run.status, run.counts.added, run.counts.unsubscribed) == ("done", 13, 1)
    assert len(platform.tokens) > 1


@pytest.mark.slow
@on(Mailchimp)
def test_a_killed_sync_keeps_others_out_while_it_lives_and_is_then_resumed(lab, platform):
    platform.enrol(*people(0, 1201))
    lab.publish(people(0, 1201))
    is_halfway, is_dead = threading.Event(), threading.Event()

    def hang_after_one_batch(_call):
        if platform.writes == 2:
            is_halfway.set()
            is_dead.wait(60)

    platform.after = hang_after_one_batch
    with subprocess.Popen([*COMMAND, "syncs", "run", *SYNC]) as process:
        try:
            assert is_halfway.wait(60)
            assert last_run(lab.home, lab.sync).status == "running"
            with pytest.raises(AlreadyRunningError):
                lab.run()
            with ThreadPoolExecutor(1) as thread:
                erasure = thread.submit(lab.erase, "person0@example.org")
                with pytest.raises(TimeoutError):
                    erasure.result(timeout=0.3)
                process.send_signal(signal.SIGKILL)
                is_dead.set()
        finally:
            process.kill()

    assert erasure.result()[0].removed == 1
    assert lab.run(people(0, 1201)).counts.added == 1201 - 500
    assert platform.synced == set(people(1, 1201))


@on(Mailchimp)
def test_a_following_sync_runs_once_for_each_build_and_its_failure_fails_no_run(
    lab, platform, tagging
):
    def materialise():
        result = dg.materialize([synced_lists], resources={"home": lab.home})
        return str(result.all_events), last_run(lab.home, lab.sync).status

    platform.enrol(*people(0, 20))
    lab.publish(people(0, 20))
    assert due_syncs(lab.home) == []
    tagging("syncs", "follow", *SYNC)
    with dg.DagsterInstance.ephemeral() as instance:
        tick = watchers.write_back_sensor(dg.build_sensor_context(instance), home=lab.home)
    assert tick.asset_events

    platform.before = down
    assert materialise()[1] == "failed"
    platform.before = lambda _call: None
    events, status = materialise()

    assert (status, platform.synced) == ("done", set(people(0, 20)))
    assert "'added': 20" in events
    assert SECRET not in events
    assert "example.org" not in events
    assert due_syncs(lab.home) == []
    create_segment(lab.home, "Another", parse_rule("goal()"), "test")
    assert due_syncs(lab.home) == []
    lab.publish(people(0, 19))
    assert due_syncs(lab.home) == [lab.sync]


@on(Mailchimp)
def test_a_segment_outlives_its_sync_which_empties_its_list_when_it_goes(lab, platform, tagging):
    lab.start_with(12)
    assert "Remove the sync first" in tagging("segments", "delete", SEGMENT).stderr
    assert "already" in tagging("syncs", "add", *SYNC).stderr
    unready = tagging("syncs", "add", SEGMENT, "klaviyo")
    assert "set TAGGING_WRITEBACK__KLAVIYO_API_KEY" in unready.stderr

    platform.before = down
    assert tagging("syncs", "remove", *SYNC, "--yes").exit_code == 1
    platform.before = lambda _call: None
    assert tagging("syncs", "remove", *SYNC, "--yes").exit_code == 0

    assert platform.synced == set()
    assert tagging("segments", "delete", SEGMENT).exit_code == 0


def test_a_secret_is_never_sent_unencrypted_to_another_machine(open_home):
    with pytest.raises(InputError, match=r"klaviyo_url: it must be an https://"):
        open_home(writeback__klaviyo_url="http://klaviyo.invalid")
