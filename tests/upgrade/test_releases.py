"""A home and a backup that a release wrote open whole with today's code.

Each archive here comes from `make_fixture.py`, and is never written again. A release that changes
a format adds its own archive, and a migration adds an assertion of what it must keep or gain.
"""

import csv
import os
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from tagging_platform.activation.writeback.run_history import recent_runs
from tagging_platform.activation.writeback.sync_store import list_syncs
from tagging_platform.console.auth.sessions import session_account, sign_in
from tagging_platform.console.auth.users import list_users
from tagging_platform.ingest.bronze.import_records import list_imports
from tagging_platform.ingest.inbox.inbox_import import left_out_files
from tagging_platform.ingest.suppression.do_not_profile import suppressed_addresses
from tagging_platform.marts.dbt_project import DbtProject
from tagging_platform.storage.home import Home
from tests.dbt_parse import share_parse
from tests.operations.privacy.searching import files_naming
from tests.pipeline import people_who_care, run_tagging, select
from tests.upgrade.make_fixture import ERASED, LATE_ROWS, OPT_OUTS, PASSWORD, READERS

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(
    scope="module",
    params=[(archive, part) for archive in ARCHIVES for part in ("home", "backup")],
    ids=lambda param: f"{param[0].name.removesuffix('.tar.xz')}-{param[1]}",
)
def upgraded(request, tmp_path_factory):
    """The release's home, or a new one with its backup and inbox, after a first run."""
    (archive, part), folder = request.param, tmp_path_factory.mktemp("release")
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="tar")
    path = folder / ("home" if part == "home" else "restored")
    with pytest.MonkeyPatch.context() as environment:
        for name in [name for name in os.environ if name.startswith("TAGGING_")]:
            environment.delenv(name)
        environment.setenv("TAGGING_HOME", str(path))
        if part == "backup":
            share_parse(DbtProject(Home(path)))
            run_tagging("restore", folder / "backup")
            (folder / "home" / "inbox").replace(path / "inbox")
        # The site that the links lead to is gone, so nothing is crawled.
        run_tagging("run", "--stage", "marts")
        home = Home.open(path)
    with closing(home):
        yield home


@pytest.fixture
def printed(upgraded, tagging, monkeypatch):
    monkeypatch.setenv("TAGGING_HOME", str(upgraded.path))
    monkeypatch.delenv("TAGGING_STATE__URL", raising=False)

    def rows(*command):
        result = tagging(*command)
        assert result.exit_code == 0, result.output
        return list(csv.DictReader(result.stdout.splitlines()))

    return rows


def test_the_clicks_and_reviews_give_the_same_interests(upgraded):
    names = [reader.partition("@")[0] for reader in READERS]
    reviewed = "select topic_id from page_tags where status = 'reviewed'"

    assert people_who_care(upgraded, "robotics") == names
    assert people_who_care(upgraded, "music") == names[:4]
    assert set(select(upgraded, reviewed)) >= {("music",), ("robotics",)}


def test_the_users_sign_in_with_their_passwords(upgraded):
    users = [(user.name, user.role) for user in list_users(upgraded.state)]

    assert users == [("ada", "admin"), ("ben", "reviewer")]
    assert session_account(upgraded.state, sign_in(upgraded.state, "ben", PASSWORD, "127.0.0.1"))


def test_the_segment_and_its_sync_are_kept(upgraded):
    [sync] = list_syncs(upgraded)

    assert (sync.segment_id, sync.destination) == ("readers", "mailchimp")
    # A restore carries out the erasure again, which may add a run of its own.
    assert recent_runs(upgraded, sync)[-1].counts.added == len(READERS)


def test_the_segments_export_leaves_out_those_who_had_opted_out(printed):
    exported = {member["email"] for member in printed("segments", "export", "readers")}

    assert exported == set(READERS) - set(OPT_OUTS)


def test_the_erasure_holds(upgraded):
    assert suppressed_addresses(upgraded.state, [ERASED, READERS[5]]) == {ERASED}
    assert files_naming(upgraded.path, ERASED) == []


def test_the_log_that_met_a_full_disk_is_imported_and_the_one_taken_back_is_not(upgraded):
    rows = dict(list_imports(upgraded.state).select("file", "rows_read").iter_rows())
    left_out = {file.name: file.is_set_aside for file in left_out_files(upgraded)}

    assert (sorted(rows), rows["late.csv"]) == (["late.csv", "spring.csv"], LATE_ROWS)
    assert left_out == {"blank.csv": True, "wrong.csv": False}


def test_only_the_dead_letters_of_a_file_that_is_still_imported_are_listed(printed):
    dead_letters = printed("dead-letters", "list", "--format", "csv")

    assert [each["url"].rpartition("/")[2] for each in dead_letters] == ["gone", "robots"]
