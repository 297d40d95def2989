"""A file that was taken back stays so, until someone imports it on purpose."""

import os
import shutil
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from tagging_platform.cli.run_pipeline import import_and_report
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.bronze.import_records import list_imports
from tagging_platform.ingest.campaign_links import stale_link_campaigns, sync_campaign_links
from tagging_platform.ingest.inbox.inbox_import import folder_inbox, left_out_files
from tagging_platform.ingest.take_back import take_back
from tagging_platform.operations.backup_restore import restore
from tagging_platform.operations.backups import back_up
from tagging_platform.operations.pipeline.backlog import Backlog, backlog, campaigns_with_due_links
from tagging_platform.operations.privacy.maintenance import run_privacy_maintenance
from tagging_platform.pages.dead_letters import dead_letters
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.inbox import inbox_versions, taken_back_files
from tagging_platform.storage.state.schema.work import link_stages
from tagging_platform.storage.work.stages import Stage, Status
from tests.logs import ADA, BEN, SITE, row, write
from tests.operations.privacy.people import EVE, erase, import_all

WRONG = [row(EVE, "wrong"), row(BEN, "shared", 2000)]
RIGHT = [row(BEN, "shared", 2000)]


def imported(home):
    import_all(home)
    return sorted(list_imports(home.state)["file"])


def chmod_all(home):
    time.sleep(0.02)  # the clock of change times is coarse
    for path in home.inbox.rglob("*"):
        path.chmod(0o700)


@pytest.fixture
def undone(home):
    write(home.inbox, WRONG, "wrong.csv")
    write(home.inbox, RIGHT, "right.csv")
    import_all(home)
    sync_campaign_links(home, stale_link_campaigns(home))
    take_back(home, "wrong.csv")
    return home


def test_it_stays_out_after_a_chmod(undone):
    chmod_all(undone)

    assert imported(undone) == ["right.csv"]
    assert [(file.name, file.is_set_aside) for file in left_out_files(undone)] == [
        ("wrong.csv", False)
    ]
    assert folder_inbox(undone).due() == {}


@pytest.mark.parametrize("copy", [shutil.copy2, shutil.copyfile])
def test_it_stays_out_of_a_copy_of_the_home(undone, tmp_path, copy):
    shutil.copytree(undone.path, tmp_path / "moved", copy_function=copy)

    with closing(Home.open(tmp_path / "moved")) as moved:
        assert imported(moved) == ["right.csv"]


def test_it_stays_out_after_a_restore(undone, tmp_path, monkeypatch):
    back_up(undone, tmp_path / "backup")
    monkeypatch.delenv("TAGGING_STATE__URL", raising=False)
    with closing(Home.open(tmp_path / "restored")) as restored:
        restore(restored, tmp_path / "backup")
        shutil.copytree(undone.inbox, restored.inbox, dirs_exist_ok=True)

        assert imported(restored) == ["right.csv"]


def test_it_stays_out_under_another_name_and_once_an_erasure_has_rewritten_it(inbox, drop):
    drop(WRONG, "wrong.csv")
    import_all(inbox.home)
    take_back(inbox.home, "wrong.csv")
    drop(WRONG, f"{EVE}.csv")
    assert imported(inbox.home) == []

    erase(inbox.home)
    chmod_all(inbox.home)

    assert imported(inbox.home) == []
    assert [file.name for file in left_out_files(inbox.home)] == ["redacted.csv", "wrong.csv"]


def test_it_is_imported_again_when_it_is_named_but_not_with_its_folder(undone):
    import_and_report(undone, [str(undone.inbox)], ImportOptions())
    assert imported(undone) == ["right.csv"]

    import_and_report(undone, [str(undone.inbox / "wrong.csv")], ImportOptions())

    assert imported(undone) == ["right.csv", "wrong.csv"]
    assert left_out_files(undone) == []


def test_a_corrected_file_under_its_name_is_imported(undone):
    write(undone.inbox, [row(EVE, "mended")], "wrong.csv")

    assert imported(undone) == ["right.csv", "wrong.csv"]


@pytest.mark.parametrize("has_own_campaign", [False, True])
def test_only_its_own_links_leave_the_dead_letters_and_the_crawl(home, has_own_campaign):
    more = {"campaign": "Wrong"} if has_own_campaign else {}
    write(home.inbox, [each | more for each in WRONG], "wrong.csv")
    write(home.inbox, RIGHT, "right.csv")
    import_all(home)
    sync_campaign_links(home, stale_link_campaigns(home))

    def settle(**values):
        with home.state.write() as connection:
            connection.execute(link_stages.update().values(values))

    settle(status=Status.DEAD_LETTER)
    take_back(home, "wrong.csv")

    assert dead_letters(home.state)["url"].to_list() == [f"{SITE}/shared"]
    settle(status=Status.PENDING)
    assert backlog(home.state, Stage.SNAPSHOTS) == Backlog(waiting=1)
    take_back(home, "right.csv")
    settle(status=Status.DONE, updated_at=datetime(2020, 1, 1, tzinfo=UTC))
    assert campaigns_with_due_links(home) == set()


class TestAfterAnUpgrade:
    """The first release knew a file only by its size and times. `tests/upgrade` has a real home."""

    @pytest.fixture
    def upgraded(self, undone):
        path = undone.inbox / "wrong.csv"
        stat = path.stat()
        assert folder_inbox(undone).files()["wrong.csv"] == fingerprint(
            stat.st_size, stat.st_mtime_ns, stat.st_mtime_ns
        )
        values = {"content_hash": None, "upgraded_from": undone.state.revision().changed_at}
        with undone.state.write(changes_marts=False) as connection:
            connection.execute(sa.delete(taken_back_files))
            connection.execute(inbox_versions.update().values(values))
        chmod_all(undone)
        return undone

    def test_it_stays_out(self, upgraded):
        assert imported(upgraded) == ["right.csv"]
        assert "wrong.csv was taken back" in left_out_files(upgraded)[0].cause

    def test_it_stays_out_and_the_doubt_is_said_if_the_files_lost_their_times(self, upgraded):
        for path in (upgraded.exclusions_file, *upgraded.inbox.iterdir()):
            os.utime(path)

        assert imported(upgraded) == ["right.csv"]
        assert "may have been taken back" in left_out_files(upgraded)[0].cause

    def test_a_file_that_was_corrected_meanwhile_is_imported(self, upgraded):
        write(upgraded.inbox, [row(EVE, "mended")], "wrong.csv")

        assert imported(upgraded) == ["right.csv", "wrong.csv"]


def test_files_that_are_left_out_expire(inbox, drop, open_home, later):
    drop(f"colour,owner\nred,{ADA}\n", "bad.csv")
    drop([row()], "wrong.csv")
    list(inbox.import_due(ImportOptions()))
    take_back(inbox.home, "wrong.csv")
    drop([row(page="b")], "unseen.csv")
    home = open_home(privacy__retention_days=30)
    assert run_privacy_maintenance(home) == []

    later(days=32)

    assert "set aside or taken back: 2." in run_privacy_maintenance(home)[0]
    assert list(inbox.location.versions()) == ["unseen.csv"]
