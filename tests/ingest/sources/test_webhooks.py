import json
from pathlib import Path

import pytest

from tagging_platform.core.errors import InputError, UnavailableError
from tagging_platform.ingest.bronze.import_records import list_imports
from tagging_platform.ingest.consent.statuses import read_consent
from tagging_platform.ingest.sources import spool
from tagging_platform.ingest.sources.pull_runner import pull_source
from tagging_platform.ingest.sources.source import Options
from tagging_platform.ingest.sources.source_setup import add_source, remove_source, set_paused
from tagging_platform.ingest.sources.source_store import find_source, is_due, is_wanted_now
from tagging_platform.ingest.sources.webhook_receiver import (
    WrongSecretError,
    receive_post,
    renew_address,
)
from tagging_platform.operations import alerts
from tagging_platform.operations.backup_restore import restore
from tagging_platform.operations.backups import back_up
from tagging_platform.operations.privacy.access_export import export_person
from tagging_platform.operations.privacy.held_data import data_held_on
from tagging_platform.operations.privacy.maintenance import run_privacy_maintenance
from tagging_platform.storage.state.schema.sources import sources
from tests.logs import ADA, BEN, events, row, statuses
from tests.operations.privacy.people import erase
from tests.operations.privacy.searching import files_naming
from tests.web import Site

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def post(home):
    secret = add_source(home, "webhook", "posts", Options(), {}, "test").address.partition("=")[2]

    def _post(body):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        return receive_post(home, "posts", secret, content)

    return _post


def test_four_providers_posts_are_batched_and_repeats_count_once(home, post):
    bodies = [(SAMPLES / "sendgrid_event_webhook.json").read_bytes()]
    for name in ("mailgun", "postmark", "brevo_marketing"):
        bodies += (SAMPLES / f"{name}_webhook.jsonl").read_bytes().splitlines()
    for body in bodies * 2:
        post(body)
    pull_source(home, "posts")
    for body in bodies:
        post(body)

    assert pull_source(home, "posts").rows == 0

    sources = ["Brevo", "Mailgun", "Postmark", "SendGrid"]
    assert sorted(list_imports(home.state)["source"]) == sources
    # The four samples hold the same twelve clicks. Each is stored once for each provider.
    assert sorted(statuses(home)) == ["counted"] * 12 + ["duplicate"] * 36
    assert list(home.spool.glob("*/*")) == []


def test_a_kill_while_writing_or_importing_loses_and_doubles_nothing(home, post):
    post(row(ADA))
    [file] = home.spool.glob("*/*")
    with file.open("ab") as torn:
        torn.write(b'{"campaign": "Spr')
    post(row(BEN))
    content = file.read_bytes()
    pull_source(home, "posts")
    file.write_bytes(content)

    pull_source(home, "posts")

    assert events(home)["status"].to_list() == ["counted", "counted"]


@pytest.mark.parametrize("body", [b"a=1&b=2", b"\xff", b"[1]", b'{"hello": "world"}', b"[" * 9999])
def test_what_is_no_event_is_refused_and_not_kept(home, post, body):
    with pytest.raises(InputError):
        post(body)

    assert not find_source(home, "posts").has_posts


def test_posts_that_cannot_be_read_go_to_the_inbox_and_hold_up_no_others(home, post):
    post(row(ADA, time="2026-03-10 14:00:00"))
    assert "moved to the inbox" in pull_source(home, "posts").note
    post(row(BEN, time="never"))
    assert pull_source(home, "posts").rows == 1

    assert statuses(home) == ["rejected"]
    assert len(files_naming(home.inbox, ADA)) == 1


def test_a_full_spool_refuses_posts_until_it_is_imported(home, post, monkeypatch):
    monkeypatch.setattr(spool, "LIMIT_MB", 0)
    post(row(ADA))
    with pytest.raises(UnavailableError):
        post(row(BEN))

    pull_source(home, "posts")

    assert post(row(BEN)) == 1


def test_an_erasure_reaches_a_paused_webhook_and_keeps_the_others_posts(home, post):
    set_paused(home, "posts", is_paused=True)
    post([row(ADA), row(BEN)])
    assert data_held_on(home, ADA) == "held"
    [waiting] = export_person(home, ADA)["files"]
    assert list(map(json.loads, waiting["lines"])) == [row(ADA)]

    erase(home, ADA)
    assert not files_naming(home.path, ADA)
    post(row(ADA, "b"))
    pull_source(home, "posts")

    assert not files_naming(home.path, ADA)
    assert statuses(home).count("counted") == 1


def test_a_restore_brings_back_no_old_secret_and_keeps_the_present_one(
    home, post, open_home, tmp_path, monkeypatch
):
    back_up(home, tmp_path / "backup")
    monkeypatch.delenv("TAGGING_STATE__URL", raising=False)
    elsewhere = open_home(home=tmp_path / "new")
    assert "a new address: posts." in " ".join(restore(elsewhere, tmp_path / "backup"))
    assert find_source(elsewhere, "posts").status == "failing"
    renewed = renew_address(home, "posts").partition("=")[2]

    restore(home, tmp_path / "backup", may_replace=True)

    with pytest.raises(WrongSecretError):
        post(row(ADA))
    assert receive_post(home, "posts", renewed, json.dumps(row(BEN)).encode()) == 1


def test_a_paused_webhooks_posts_expire_but_for_their_opt_outs(post, open_home, later):
    home = open_home(privacy__retention_days=30)
    set_paused(home, "posts", is_paused=True)
    post([row(ADA, event="click"), row(BEN, event="unsubscribe")])
    run_privacy_maintenance(home)
    assert files_naming(home.spool, ADA)

    later(days=32)
    run_privacy_maintenance(home)

    assert not files_naming(home.path, ADA)
    assert read_consent(home).opted_out()["email"].to_list() == [BEN]


def test_an_erasure_reaches_posts_whose_webhook_a_restore_has_removed(open_home, tmp_path):
    home = open_home()
    back_up(home, tmp_path / "backup")
    secret = add_source(home, "webhook", "posts", Options(), {}, "test").address.partition("=")[2]
    receive_post(home, "posts", secret, json.dumps([row(ADA), row(BEN)]).encode())
    # As when the state is lost, and its backup is older than the webhook.
    with home.state.write() as connection:
        connection.execute(sources.delete())
    restore(home, tmp_path / "backup", may_replace=True)

    erase(home, ADA)

    assert not files_naming(home.path, ADA)
    assert files_naming(home.spool, BEN)


def test_removing_a_webhook_imports_what_it_acknowledged(home, post):
    post(json.dumps(row(ADA)).encode("utf-8-sig"))

    remove_source(home, "posts")

    assert statuses(home) == ["counted"]
    with pytest.raises(WrongSecretError):
        post(row(BEN))


def test_the_first_post_is_imported_at_once_and_later_ones_in_batches(home, post, later):
    assert not is_due(find_source(home, "posts"))
    post(row(ADA))
    assert is_wanted_now(find_source(home, "posts"))
    pull_source(home, "posts")
    post(row(BEN))
    assert not is_due(find_source(home, "posts"))

    later(minutes=15)

    assert is_due(find_source(home, "posts"))


def test_silence_is_alerted_once_and_so_is_its_end(post, open_home, later):
    with Site() as receiver:
        home = open_home(
            alerts__webhook_url=receiver.add("/hook"), alerts__webhook_secret=f"whsec_{'A' * 32}"
        )
        for days in (13, 2, 1):
            later(days=days)
            assert is_due(find_source(home, "posts"))
            pull_source(home, "posts")
            alerts.alert_source(home, "posts")
        post(row(ADA))
        pull_source(home, "posts")
        alerts.alert_source(home, "posts")

    assert [json.loads(each.body)["text"] for each in receiver.requests] == [
        "The source posts is silent. It has given nothing new for 15 days.",
        "The source posts has recovered.",
    ]
