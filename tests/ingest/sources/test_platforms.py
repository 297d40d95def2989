import json
import logging
from datetime import timedelta

import polars as pl
import pytest
import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.core.errors import InputError, PlatformError
from tagging_platform.ingest.bronze.import_records import list_imports
from tagging_platform.ingest.campaign_links import sync_campaign_links
from tagging_platform.ingest.consent.statuses import read_consent
from tagging_platform.ingest.platforms import rest
from tagging_platform.ingest.sources import pull as pull_module
from tagging_platform.ingest.sources.pull_runner import pull_source
from tagging_platform.ingest.sources.source import Options
from tagging_platform.ingest.sources.source_setup import add_source, change_source, set_paused
from tagging_platform.ingest.sources.source_store import find_source, is_due, list_sources
from tagging_platform.storage.state.partitions import campaign_keys
from tagging_platform.storage.state.schema.campaigns import campaigns
from tagging_platform.storage.state.schema.links import campaign_links, links
from tagging_platform.storage.state.schema.sources import seen_events
from tests.activation.writeback.lab import settings_for
from tests.activation.writeback.platforms import SECRET, RefusalError
from tests.ingest.sources.accounts import HubSpot, Klaviyo, Mailchimp, MarketingCloud
from tests.logs import SITE, events, load

PEOPLE = [f"{name}@example.org" for name in ("ada", "ben", "cy", "dee", "eli", "flo")]
ADA, BEN, CY, DEE, ELI, FLO = PEOPLE
LINKS = [f"{SITE}/{page}" for page in ("robots", "choir", "unread")]

one_of_each_reader = pytest.mark.parametrize("account", [Mailchimp, HubSpot], indirect=True)
one_platform = pytest.mark.parametrize("account", [HubSpot], indirect=True)


def ago(**delay):
    return clock.now().replace(microsecond=0) - timedelta(**delay)


@pytest.fixture(params=[Mailchimp, Klaviyo, HubSpot, MarketingCloud])
def account(request, time, monkeypatch):
    """Two sends to six people, with five clicks. No test may break a documented limit."""
    monkeypatch.setattr(rest, "MAILCHIMP_PAGE_SIZE", 4)
    with request.param(time) as server:
        server.send("101", "Spring", ago(days=12), PEOPLE, LINKS)
        server.send("102", "Summer", ago(days=2), PEOPLE, LINKS[1:])
        for number, address in enumerate(PEOPLE[:4]):
            server.happen("click", "101", address, ago(days=11, minutes=number), LINKS[0])
        server.happen("click", "102", ADA, ago(minutes=5), LINKS[1])
        server.happen("open", "102", BEN, ago(minutes=9))
        yield server
    assert server.offences == []


@pytest.fixture
def home(account, open_home):
    home = open_home(**settings_for(account))
    add_source(home, account.name, None, Options(since=ago(days=20).date()), {}, "test")
    return home


@pytest.fixture
def pull(home, account):
    def _pull(**how):
        report = pull_source(home, account.name, **how)
        assert report.problem is None
        return report

    return _pull


def tally(home):
    """The number of deliveries and clicks, by status."""
    rows = events(home).filter(pl.col("event").is_in(["delivered", "click"]))
    return {
        (event, status): n for event, status, n in rows.group_by("event", "status").len().rows()
    }


def counted(deliveries, clicks):
    return {("delivered", "counted"): deliveries, ("click", "counted"): clicks}


def sent_links(home):
    sync_campaign_links(home, campaign_keys(home.state))
    query = sa.select(campaigns.c.name, links.c.url).select_from(
        campaign_links.join(campaigns).join(links, links.c.link_id == campaign_links.c.link_id)
    )
    with home.state.read() as connection:
        return set(map(tuple, connection.execute(query)))


@pytest.mark.slow
def test_a_pull_brings_everything_and_neither_a_second_nor_a_file_adds_to_it(home, account, pull):
    account.happen("unsubscribe", "101", CY, ago(days=10))
    account.happen("bounce", "101", "gone@example.org", ago(days=12))
    account.happen("soft bounce", "102", DEE, ago(days=2))
    account.happen("complaint", "102", ELI, ago(days=1))
    account.happen("unsubscribe", None, FLO, ago(days=900))

    pull()

    assert tally(home) == counted(12, 5)
    assert sent_links(home) == {("Spring", url) for url in LINKS} | {
        ("Summer", url) for url in LINKS[1:]
    }
    assert len(campaign_keys(home.state)) == 3
    assert dict(read_consent(home).opted_out().select("email", "status").rows()) == {
        CY: "unsubscribed",
        "gone@example.org": "bounced",
        ELI: "unsubscribed" if isinstance(account, MarketingCloud) else "complained",
        FLO: "unsubscribed",
    }
    before = home.state.revision()
    assert (pull().rows, pull(by_hand=True).rows) == (0, 0)
    assert home.state.revision() == before
    assert find_source(home, account.name).status == "fresh"

    load(home, json.dumps(account.export()), "export.json")

    assert tally(home) == counted(12, 5) | {("click", "duplicate"): 5}


@pytest.mark.slow
def test_new_and_late_events_are_caught_once(home, account, pull, later):
    pull()
    later(hours=1)
    account.happen("click", "102", BEN, ago(minutes=80), LINKS[1])
    assert pull().rows == 1

    account.happen("click", "101", ELI, ago(hours=45), LINKS[1])
    later(days=1)
    pull()
    later(days=5)
    account.happen("click", "102", CY, ago(hours=1), LINKS[1])

    assert pull().rows == 1
    assert tally(home) == counted(12, 8)


@pytest.mark.slow
def test_events_that_are_weeks_late_are_caught_once(home, account, pull, later):
    pull()
    account.happen("click", "101", ELI, ago(days=10), LINKS[1])
    account.happen("unsubscribe", "101", CY, ago(days=10))

    for _week in range(3):
        later(days=7)
        pull()

    assert tally(home) == counted(12, 6)
    assert read_consent(home).opted_out()["email"].to_list() == [CY]


@pytest.mark.slow
def test_an_empty_pull_costs_the_same_however_long_the_history(home, account, pull, later, time):
    def requests_of_an_empty_pull():
        later(days=4)
        pull()
        later(days=1)
        before = len(account.requests)
        assert pull().rows == 0
        return len(account.requests) - before

    pull()
    short = requests_of_an_empty_pull()
    for key in ("103", "104"):
        account.send(key, key, ago(hours=1), PEOPLE, ["mailto:us@example.edu"])

    assert requests_of_an_empty_pull() == short
    later(days=40)
    time.sleep(10)
    pull()
    with home.state.read() as connection:
        assert connection.scalar(sa.select(sa.func.count()).select_from(seen_events)) == 0


@one_of_each_reader
@pytest.mark.parametrize("calls", [4, 11])
def test_a_pull_that_fails_keeps_what_it_had_and_resumes(home, account, pull, calls):
    def refuse_after_a_while(_call):
        if len(account.requests) > calls + 1:
            raise RefusalError(429, "The daily limit is spent", 3600)

    account.before = refuse_after_a_while
    report = pull_source(home, account.name)
    assert "It asks for a wait of 60 minutes" in report.problem
    assert find_source(home, account.name).status == "failing"
    account.before = lambda _call: None

    assert report.rows + pull().rows == 17
    assert tally(home) == counted(12, 5)


@one_of_each_reader
def test_a_pull_that_dies_while_storing_a_part_loses_and_doubles_nothing(
    home, account, pull, monkeypatch
):
    advance, parts = pull_module.Pull._advance, []  # noqa: SLF001

    def die_in_the_second_part(self, connection, last):
        advance(self, connection, last)
        parts.extend([last] if last.rows else [])
        if len(parts) == 2 and last.rows:
            raise KeyboardInterrupt

    monkeypatch.setattr(pull_module, "PART_ROWS", 1)
    monkeypatch.setattr(pull_module.Pull, "_advance", die_in_the_second_part)
    with pytest.raises(KeyboardInterrupt):
        pull()
    assert list_imports(home.state).height == 1
    assert is_due(find_source(home, account.name))
    assert "cut short" in find_source(home, account.name).detail

    pull()

    assert tally(home) == counted(12, 5)
    assert find_source(home, account.name).rows_pulled == 17


@one_platform
def test_a_pull_shows_its_progress_and_stops_when_paused(home, account, pull, monkeypatch):
    seen = []

    def look_and_pause(_progress):
        seen.append(find_source(home, account.name))
        set_paused(home, account.name, is_paused=seen[-1].progress.endswith(" 6 new rows so far"))

    monkeypatch.setattr(pull_module, "_REPORT_S", 0)

    assert pull(on_progress=look_and_pause).was_stopped

    assert seen[-1].status == "pulling"
    assert seen[-1].detail == f"Reading from {ago(days=13):%Y-%m-%d}: 6 new rows so far"
    assert not is_due(find_source(home, account.name))
    pull()
    assert tally(home) == counted(12, 5)


def test_events_stand_without_links_which_are_read_once_they_can_be(home, account, pull):
    account.may_read_emails = False
    assert "only those that were clicked count as sent" in pull().note
    assert len(sent_links(home)) == 2
    account.may_read_emails = True

    assert pull().note is None
    assert len(sent_links(home)) == 5


@one_of_each_reader
def test_someone_who_subscribes_again_may_be_emailed(home, account, pull):
    account.happen("unsubscribe", "101", CY, ago(days=10))
    account.happen("subscribe", None, CY, ago(days=5))

    pull()

    assert read_consent(home).addresses["status"].to_list() == ["subscribed"]


@pytest.mark.parametrize("account", [Mailchimp, Klaviyo], indirect=True)
def test_an_automations_sends_count_only_where_they_are_dated(home, account, pull):
    account.send("103", "Welcome", ago(days=9), [BEN, CY], LINKS[2:], is_automation=True)
    account.happen("click", "103", BEN, ago(days=3), LINKS[0])

    pull()

    assert tally(home) == counted(12 if isinstance(account, Mailchimp) else 14, 6)
    assert ("Welcome", LINKS[2]) in sent_links(home)


@one_platform
def test_older_opt_outs_make_no_campaign_and_an_earlier_start_reads_more(home, account, pull):
    account.send("100", "Winter", ago(days=25), [ADA, BEN], LINKS)
    account.happen("bounce", "100", BEN, ago(days=25))
    pull()
    assert [key for key in campaign_keys(home.state) if "100" in key] == []
    assert read_consent(home).opted_out()["email"].to_list() == [BEN]

    change_source(home, account.name, Options(since=ago(days=26).date()), {})
    pull()

    assert tally(home)["delivered", "counted"] == 14


def test_a_refused_key_is_shown_without_the_secret_or_an_address(home, account, caplog):
    def refuse(_call):
        raise RefusalError(401, f"{SECRET} of {ADA} was revoked")

    account.before = refuse
    with caplog.at_level(logging.DEBUG):
        pull_source(home, account.name)

    source = find_source(home, account.name)
    assert source.status == "failing"
    assert "answered 401: [secret] of [address] was revoked" in source.fault
    assert SECRET not in caplog.text


@one_platform
def test_a_typed_key_is_tested_then_kept_privately_for_pulls_and_syncs(account, open_home, tagging):
    home = open_home(writeback__hubspot_url=account.url(""))
    with pytest.raises(InputError, match="Service key: this is needed"):
        add_source(home, "hubspot", None, Options(), {}, "test")
    with pytest.raises(PlatformError, match="answered 401"):
        add_source(home, "hubspot", None, Options(), {"hubspot_access_token": "wrong"}, "test")
    assert (list_sources(home), home.secrets.exists()) == ([], False)

    added = add_source(home, "hubspot", None, Options(), {"hubspot_access_token": SECRET}, "test")

    assert added.source.options.since == ago(days=730).date()
    holders = [f for f in home.path.rglob("*") if f.is_file() and SECRET.encode() in f.read_bytes()]
    assert [(f.name, f.stat().st_mode & 0o777) for f in holders] == [("hubspot.json", 0o600)]
    assert tagging("sources", "test", "hubspot").stderr == "HubSpot accepts the key.\n"
    assert tagging("sources", "remove", "hubspot").exit_code == 0
    assert list(home.secrets.iterdir()) == []


@pytest.mark.parametrize("account", [MarketingCloud], indirect=True)
def test_a_saved_secret_is_never_sent_to_a_newly_typed_address(account, open_home):
    home = open_home()
    typed = {f"marketing_cloud_{key}": value for key, value in account.settings.items()}
    add_source(home, account.name, None, Options(), typed, "test")

    with pytest.raises(InputError, match="Client secret: this is needed"):
        change_source(
            home, account.name, Options(), {"marketing_cloud_auth_url": account.url("/x")}
        )
