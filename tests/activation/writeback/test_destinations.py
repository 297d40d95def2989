"""What must hold on each of the four platforms."""

import logging

import pytest

from tagging_platform.activation.writeback import sync_store
from tests.activation.writeback.lab import people, settings_for
from tests.activation.writeback.platforms import SECRET, RefusalError

pytestmark = pytest.mark.slow


def test_1201_members_arrive_leavers_go_and_a_second_sync_writes_nothing(lab, platform):
    platform.page_size = 500
    platform.enrol(*people(0, 1300), "Mixed.Case@Example.org")
    theirs = platform.make_list("Keen readers")
    platform.change(theirs, add=[platform.person("person1299@example.org").id])
    members = [*people(0, 1200), "mixed.case@example.org"]

    first = lab.run([*members, "stranger@example.org"])

    assert (first.status, first.counts.added, first.counts.no_contact) == ("done", 1201, 1)
    assert platform.synced == set(members)

    writes = platform.writes
    assert lab.run().summary() == "No change. Left out: 1 not a contact there."
    assert platform.writes == writes

    third = lab.run(people(1100, 1250), confirmed_removals=1101)

    assert (third.status, third.counts.added, third.counts.removed) == ("done", 50, 1101)
    assert platform.synced == set(people(1100, 1250))
    assert [each.address for each in platform.members_of(theirs)] == ["person1299@example.org"]
    assert b"example.org" not in lab.stored_bytes()


def test_an_unsubscribed_person_stays_so_on_staying_leaving_and_rejoining(lab, platform):
    lab.start_with(20)
    person = platform.person("person0@example.org")
    person.is_subscribed = False
    writes = platform.writes

    assert lab.run().status == "done"
    assert platform.writes == writes
    assert lab.run(people(1, 20)).counts.removed == 1
    rejoined = lab.run(people(0, 20))

    assert (rejoined.counts.added, rejoined.counts.unsubscribed) == (0, 1)
    assert platform.synced == set(people(1, 20))
    assert not person.is_subscribed


def test_a_rate_limit_is_waited_out_for_as_long_as_the_platform_asks(lab, platform, time):
    platform.enrol(*people(0, 20))
    times = []

    def every_other_call(_call):
        times.append(time.now)
        if len(times) % 2:
            raise RefusalError(429, "Slow down", retry_after=90)

    platform.before = every_other_call

    assert lab.run(people(0, 20)).status == "done"
    assert platform.synced == set(people(0, 20))
    assert min(b - a for a, b in zip(times[::2], times[1::2], strict=True)) >= 90


def test_partial_failures_are_reported_and_tried_again_by_the_next_run(lab, platform):
    platform.enrol(*people(0, 60))
    platform.unwelcome = {platform.person(f"person{n}@example.org").id for n in (7, 33)}
    platform.lost = {platform.person("person50@example.org").id}

    run = lab.run(people(0, 60))

    failed = {f"person{number}@example.org" for number in (7, 33, 50)}
    assert (run.status, run.counts.added, run.counts.failed) == ("partial", 57, 3)
    assert set(lab.outcome.failures) == failed
    assert [note[:6] for note in run.notes] == ["For 2:", "For 1:"]
    assert "did not show it" in lab.outcome.failures["person50@example.org"]
    assert platform.synced == set(people(0, 60)) - failed
    assert b"example.org" not in lab.stored_bytes()

    platform.unwelcome, platform.lost = set(), set()
    assert lab.run().summary() == "3 added."


def test_a_sync_that_fails_halfway_resumes_with_only_the_rest(lab, platform):
    platform.enrol(*people(0, 1100))

    def down_after_the_first_batch(_call):
        if any(each.members for each in platform.lists.values()):
            raise RefusalError(503, "Down")

    platform.before = down_after_the_first_batch
    assert lab.run(people(0, 1100)).status == "failed"
    arrived = len(platform.synced)
    assert 0 < arrived < 1100

    platform.before = lambda _call: None
    assert lab.run().counts.added == 1100 - arrived
    assert platform.synced == set(people(0, 1100))


def test_a_list_whose_making_was_never_acknowledged_is_found_and_not_made_twice(lab, platform):
    platform.enrol(*people(0, 20))
    for number in range(30):
        platform.make_list(f"Their list {number}")

    def lose_the_reply(_call):
        if len(platform.lists) > 30:
            raise RefusalError(504, "Gateway timeout")

    platform.after = lose_the_reply
    assert lab.run(people(0, 20)).status == "failed"
    assert lab.sync.list_id is None

    platform.after = lambda _call: None
    assert lab.run().counts.added == 20
    assert len(platform.lists) == 31


def test_a_list_that_is_not_ours_is_never_touched_and_a_deleted_one_is_made_anew(lab, platform):
    lab.start_with(20)
    ours, theirs = lab.sync.list_id, platform.make_list("Major donors")
    platform.change(theirs, add=platform.people)
    sync_store.remember_list(lab.home, lab.sync, theirs)

    run = lab.run(confirmed_removals=100)
    [removal] = lab.erase("person1@example.org")

    assert run.status == "failed"
    assert "not touched" in run.summary()
    assert "not touched" in removal.error
    assert len(platform.members_of(theirs)) == 40

    sync_store.remember_list(lab.home, lab.sync, ours)
    del platform.lists[ours]
    assert "no longer in" in lab.run(people(0, 20)).summary()
    assert platform.synced == set(people(0, 20)) - {"person1@example.org"}


@pytest.mark.parametrize("status", [401, 500])
def test_no_secret_or_address_reaches_errors_logs_or_state(lab, platform, caplog, tagging, status):
    caplog.set_level(logging.DEBUG)
    lab.start_with(12)

    def echo(call):
        if call.path != "/v2/token":
            token = max(getattr(platform, "tokens", [""]))
            raise RefusalError(status, f"Key {SECRET} {token} may not see person3@example.org")

    platform.before = echo
    result = tagging("syncs", "run", "keen-readers", platform.name)

    assert result.exit_code == 1
    assert f"answered {status}: Key [secret]" in result.stderr
    settings = tagging("settings").output
    for text in (result.output, caplog.text, settings, lab.stored_bytes().decode("latin-1")):
        assert SECRET not in text
        assert "token-1" not in text
        assert "person3" not in text


def test_a_wrong_secret_fails_at_once_and_says_where_to_look(lab, platform, open_home):
    wrong = {key: "wrong-us21" for key, value in settings_for(platform).items() if value == SECRET}
    lab.home = open_home(**wrong)

    run = lab.run(people(0, 20))

    assert run.status == "failed"
    assert "401" in run.summary()
    assert "`writeback` settings" in run.summary()
    assert len(platform.requests) == 1
