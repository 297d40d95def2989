"""Holdouts, from imported logs through the real SQL to exports, syncs and the result."""

from datetime import UTC, datetime, timedelta
from itertools import count

import polars as pl
import pytest

from tagging_platform.activation.holdouts.holdout_result import holdout_report
from tagging_platform.activation.writeback.sync_run import SyncOptions, run_sync
from tagging_platform.activation.writeback.sync_store import add_sync
from tagging_platform.core import clock
from tagging_platform.core.errors import InputError
from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.build.marts_build import building_marts
from tagging_platform.marts.connection import StaleMartsError
from tagging_platform.marts.freshness import are_marts_current
from tagging_platform.marts.holdouts.enrolments import enrol_addresses, read_enrolments
from tagging_platform.marts.segments.catalogue import find_segment
from tagging_platform.marts.segments.holdout_store import HoldoutPlan, start_holdout
from tagging_platform.marts.segments.members import count_listed, list_members
from tagging_platform.marts.segments.published_members import export_members
from tagging_platform.marts.segments.segment_store import create_segment, update_segment
from tagging_platform.marts.segments.syntax import parse_rule
from tagging_platform.operations.backup_restore import restore
from tagging_platform.operations.backups import back_up
from tagging_platform.operations.privacy.access_export import export_person
from tagging_platform.operations.privacy.maintenance import run_privacy_maintenance
from tagging_platform.operations.privacy.objections import add_to_list
from tagging_platform.tagging.sensitivity.proposals import decide
from tests.activation.writeback.lab import people, settings_for
from tests.activation.writeback.platforms import Time
from tests.activation.writeback.rest_platforms import Mailchimp
from tests.console.homes import publish_marts
from tests.logs import SITE, load
from tests.operations.privacy.people import erase
from tests.operations.privacy.searching import files_naming
from tests.pipeline import records, select, write_rows, write_taxonomy

START = datetime(2026, 3, 1, tzinfo=UTC)
READERS = people(0, 200)
PLAN = HoldoutPlan(0.5, "gift", 30)


class Trial:
    """Two hundred readers, a segment that they leave by giving, and a clock that counts days."""

    def __init__(self, home, project, monkeypatch):
        self.home, self.project, self.day, self.files = home, project, 0, count()
        monkeypatch.setattr(clock, "now", lambda: START + timedelta(days=self.day))
        self.click(READERS, -5)
        create_segment(home, "Prospects", parse_rule("engaged() and not goal()"), "test")

    @property
    def segment(self):
        return find_segment(self.home, "prospects")

    def log(self, addresses, day, **cells):
        self.day = max(self.day, day)
        time = (START + timedelta(days=day)).isoformat()
        rows = [
            {"campaign": "", "recipient": a, "url": "", "time": time} | cells for a in addresses
        ]
        load(self.home, rows, f"{next(self.files)}.csv")

    def click(self, addresses, day):
        self.log(addresses, day, campaign="Spring", event="click", url=f"{SITE}/robots")

    def give(self, addresses, day, goal="gift"):
        self.log(addresses, day, event="goal", goal=goal)

    def build(self, day=None):
        self.day = self.day if day is None else day
        publish_marts(self.home, self.project)

    def start(self, plan=PLAN):
        start_holdout(self.home, "prospects", plan, "test")
        self.build()
        return self.group(is_held_out=False), self.group(is_held_out=True)

    def members(self, columns="email, is_held_out, enrolled_at"):
        query = f"select {columns} from holdout_members left join recipients using (recipient_id)"
        return select(self.home, f"{query} order by all")

    def group(self, *, is_held_out):
        return [email for email, group, _ in self.members() if group == is_held_out]

    def report(self):
        return holdout_report(self.home, self.segment)


@pytest.fixture
def settings():
    return {}


@pytest.fixture
def trial(open_home, project, monkeypatch, settings):
    home = open_home(ingest__goals='{"gift": {"events": ["gift"]}}', **settings)
    return Trial(home, project, monkeypatch)


def test_those_held_out_leave_by_no_way(trial, tagging):
    home = trial.home
    trial.build()
    assert tagging("holdouts", "start", "prospects", "--percent", 50).exit_code == 0
    with pytest.raises(StaleMartsError):
        export_members(home, trial.segment, allow_stale=True)
    with pytest.raises(StaleMartsError):
        list_members(home, trial.segment)

    trial.build()

    mailed, held = trial.group(is_held_out=False), trial.group(is_held_out=True)
    assert are_marts_current(home)
    assert 60 < len(held) == 200 - len(mailed) < 140
    exported = export_members(home, trial.segment)
    assert exported.people["email"].to_list() == mailed
    assert exported.left_out == {"held_out": len(held)}
    assert [each.email for each in list_members(home, trial.segment, 500)] == mailed
    assert count_listed(home, trial.segment) == len(mailed)
    in_mart = "select email from segment_members join recipients using (recipient_id) order by 1"
    assert select(home, in_mart) == [(email,) for email in mailed]
    assert "held out" in tagging("segments", "why", "prospects", held[0]).stdout
    assert "held out" not in tagging("segments", "why", "prospects", mailed[0]).stdout
    assert "Delete that first" in tagging("segments", "delete", "prospects").stderr


def test_someone_who_subscribes_after_the_build_waits_for_a_group(trial):
    trial.log(READERS[:1], -3, campaign="Spring", event="unsubscribe")
    mailed, held = trial.start()
    assert len(mailed + held) == 199

    trial.log(READERS[:1], -1, campaign="Spring", event="subscribe")

    exported = export_members(trial.home, trial.segment, allow_stale=True)
    assert exported.people["email"].to_list() == mailed


def test_a_sync_takes_them_off_without_asking_and_other_lists_are_counted(trial, open_home):
    with Mailchimp(Time()) as server:
        server.enrol(*READERS)
        trial.home = home = open_home(**settings_for(server))
        trial.log(READERS[:50], -2, campaign="Gala", event="delivered")
        create_segment(home, "Guests", parse_rule("sent(Gala)"), "test")
        sync = add_sync(home, "prospects", "mailchimp", "test", follows=False)
        add_sync(home, "guests", "mailchimp", "test", follows=False)
        trial.build()
        before = run_sync(home, sync, "test", SyncOptions()).run
        assert before.counts.added == 200
        # A run is dated by the real clock.
        trial.day = (datetime.now(UTC) - START) / timedelta(days=1)
        mailed, held = trial.start()
        assert "may still have people who are held out" in trial.report().notes[0]

        run = run_sync(home, sync, "test", SyncOptions()).run

        assert run.status == "done"
        assert sorted(server.synced) == mailed
    report, guests = trial.report(), len(set(held) & set(READERS[:50]))
    assert report.notes == ()
    assert report.overlap.by_synced_list == {"Guests": guests}
    assert report.overlap.on_synced_lists == report.overlap.in_saved_segments == guests


def test_groups_and_dates_outlast_rebuilds_edits_and_restores(trial, tmp_path):
    trial.start()
    first = trial.members()
    back_up(trial.home, tmp_path / "backup")
    trial.click(people(200, 230), 2)
    trial.build(3)
    both = trial.members()
    assert set(first) < set(both)
    assert {time.day for *_, time in set(both) - set(first)} == {4}

    update_segment(trial.home, "prospects", "test", rule=parse_rule("goal()"))
    trial.build(5)
    assert trial.members() == both

    restore(trial.home, tmp_path / "backup", may_replace=True)
    trial.click(people(200, 230), 2)
    trial.build(9)
    assert trial.members() == both


def test_people_who_turn_out_to_be_one_keep_the_earlier_group(trial):
    trial.start()
    first = trial.members("is_held_out, enrolled_at")
    aliases = [f"alias.{address}" for address in READERS]
    trial.click(aliases[:100], 1)
    trial.build(2)
    assert len(trial.members()) == 300

    pairs = zip(READERS, aliases, strict=True)
    lookup = [{"user_id": f"u-{n}", "email": a} for n, pair in enumerate(pairs) for a in pair]
    load(trial.home, lookup, "lookup.csv")
    trial.build(4)

    assert select(trial.home, "select count(*) from recipients") == [(200,)]
    assert trial.members("is_held_out, enrolled_at") == first
    held = sum(group for group, _ in first)
    assert export_members(trial.home, trial.segment).left_out == {"held_out": held}


def test_only_whole_windows_count_and_only_the_goals_inside_them(trial, tagging):
    mailed, held = trial.start()
    trial.give(mailed[:45] + held[:4], 10)
    trial.give(mailed[:5], 11)
    trial.give(held[4:10], -1)
    trial.give(held[10:20], 12, goal="visit")
    trial.click(late := people(200, 240), 19)
    trial.build(20)
    assert trial.report().verdict == "waiting"
    assert "ends on 31 Mar 2026" in trial.report().explanation

    trial.build(60)
    assert trial.report().verdict == "waiting"
    assert "latest goal imported is of 12 Mar 2026" in trial.report().explanation

    trial.give(held[20:30] + late[:9], 31)
    trial.build()
    report = trial.report()
    assert report.verdict == "gain"
    assert (report.totals.treated.converters, report.totals.treated.people) == (45, len(mailed))
    assert (report.totals.control.converters, report.totals.control.people) == (4, len(held))
    assert report.totals.waiting == 40
    assert report.lift.difference == 45 / len(mailed) - 4 / len(held)
    assert report.explanation in tagging("holdouts", "show", "prospects").stdout
    [listed] = records(tagging("holdouts", "list", "--format", "jsonl").stdout)
    assert (listed["verdict"], listed["low"]) == ("gain", report.lift.low)
    assert report.without_small_cells(5).totals is None
    assert report.without_small_cells(4) == report


def test_ending_releases_everyone_and_counts_no_window_that_it_cut(trial, tagging):
    mailed, _ = trial.start()
    trial.click(people(200, 220), 19)
    trial.build(20)
    trial.day = 35
    assert tagging("holdouts", "end", "prospects", "--yes").exit_code == 0
    trial.give(mailed[:3], 5)
    trial.give(["stranger@example.org"], 90)
    trial.click(people(220, 230), 40)
    trial.build(91)

    report = trial.report()
    assert (report.verdict, report.totals.enrolled, report.totals.cut_short) == (
        "too_small",
        220,
        20,
    )
    assert "Of the 200 counted, 3 reached" in report.explanation
    assert export_members(trial.home, trial.segment).people.height == 227
    assert tagging("holdouts", "delete", "prospects", "--yes").exit_code == 0
    assert read_enrolments(trial.home.state).is_empty()


def test_erasure_objections_and_the_access_export_reach_enrolments(trial):
    home = trial.home
    _, held = trial.start()
    [(opaque_id,)] = select(home, f"select recipient_id from recipients where email = '{held[0]}'")
    assert export_person(home, held[0])["holdouts"] == [
        {"segment": "prospects", "is_held_out": True, "enrolled_at": START}
    ]

    erase(home, held[0])
    assert read_enrolments(home.state).height == 199
    add_to_list(home, [held[1]], "test")
    trial.build()
    assert len(trial.members()) == 198
    run_privacy_maintenance(home)

    assert read_enrolments(home.state).height == 198
    assert files_naming(home.path, opaque_id, held[0]) == []


@pytest.mark.parametrize("settings", [{"privacy__retention_days": 40}])
def test_expiry_drops_nobody_from_one_group_alone_and_keeps_groups_in_force(trial):
    mailed, held = trial.start()
    trial.give(mailed[:20], 10)
    trial.give(held[:2], 32)
    trial.day = 38
    run_privacy_maintenance(trial.home)
    trial.build()
    totals = trial.report().totals
    assert (totals.treated.people, totals.control.people) == (len(mailed), len(held))

    trial.day = 55
    run_privacy_maintenance(trial.home)
    trial.build()

    assert trial.members("email, is_held_out, holdout_members.status") == [
        (email, True, "expired") for email in held[:2]
    ]
    assert read_enrolments(trial.home.state).height == 2


def test_people_chosen_by_a_topic_that_turns_sensitive_are_withheld(trial, tagging, tmp_path):
    tagging("taxonomy", "import", write_taxonomy(tmp_path))
    review = write_rows(tmp_path / "r.csv", (f"{SITE}/robots", "robotics"), header="url,topic_id")
    tagging("review", "import", review)
    trial.start()
    for rule in ("engaged(robotics)", "contactable()"):
        update_segment(trial.home, "prospects", "test", rule=parse_rule(rule))
        trial.build()

    decide(trial.home, "taxonomy", ["robotics"], "test", is_sensitive=True)
    assert trial.report().verdict == "withheld"
    trial.build()

    assert trial.members() == []
    with pytest.raises(InputError, match="withheld"):
        export_members(trial.home, trial.segment)
    # What a user's dbt model can read. The state keeps the groups, in case the flag is cleared.
    with building_marts(trial.home) as build:
        assert build.lasting_sources
    assert pl.read_parquet(BuildCache(trial.home).sources / "enrolments").is_empty()
    assert read_enrolments(trial.home.state).height == len(READERS)


def test_groups_that_were_drawn_in_the_past_are_kept(trial):
    then = START - timedelta(days=4)
    holdout = start_holdout(trial.home, "prospects", PLAN, "test", started_at=then)
    drawn = {"email": [a.upper() for a in READERS[:2]], "is_held_out": [True, False]}
    enrol_addresses(trial.home, holdout, pl.DataFrame(drawn | {"enrolled_at": [then] * 2}))
    trial.build()

    earlier = [row[:2] for row in trial.members() if row[2] == then.replace(tzinfo=None)]
    assert earlier == [(READERS[0], True), (READERS[1], False)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--percent", "0.1"], "from 1% to 50%"),
        (["--percent", "nan"], "from 1% to 50%"),
        (["--window-days", "0"], "1 to 365 days"),
        (["--window-days", "90"], "kept for 90 days"),
        (["--goal", "gfit"], "gfit"),
        (["--goal", "x" * 9000], "goal"),
    ],
)
def test_a_bad_plan_is_refused(open_home, tagging, options, cause):
    home = open_home(privacy__retention_days=90)
    create_segment(home, "All", parse_rule("engaged()"), "test")

    refused = tagging("holdouts", "start", "all", *options)

    assert refused.exit_code == 2
    assert cause in refused.stderr
    assert tagging("holdouts", "list", "--format", "jsonl").stdout == ""
