import json
from pathlib import Path

import pytest

from tagging_platform.core.errors import InputError
from tagging_platform.ingest.suppression.do_not_profile import suppressed_addresses
from tagging_platform.operations.backup_restore import restore
from tagging_platform.operations.backups import MANIFEST, back_up
from tagging_platform.operations.privacy.maintenance import run_privacy_maintenance
from tagging_platform.storage.state.schema.accounts import api_tokens
from tagging_platform.storage.work.workers import working
from tagging_platform.tagging.sensitivity.held_names import held_names
from tagging_platform.tagging.tags.withheld_pages import WithheldTopics
from tests.logs import BEN, START, load, row
from tests.operations.privacy.people import (
    EVE,
    NAMES,
    OTHERS,
    counted,
    drop_files,
    erase,
    import_all,
)
from tests.operations.privacy.searching import files_naming
from tests.pipeline import write_taxonomy

pytestmark = pytest.mark.slow


@pytest.fixture
def backup(home, tmp_path):
    drop_files(home)
    import_all(home)
    back_up(home, tmp_path / "backup")
    return tmp_path / "backup"


def test_a_restore_takes_back_what_came_after_the_backup(home, backup):
    before = counted(home)
    load(home, [row(BEN, "later", campaign="Later")], "later.csv")

    restore(home, backup, may_replace=True)

    assert counted(home) == before
    assert files_naming(home.path / "lake", "later") == []


def test_whoever_was_erased_since_the_backup_is_erased_again(home, backup):
    erase(home)

    restore(home, backup, may_replace=True)
    run_privacy_maintenance(home)

    assert counted(home) == OTHERS
    assert files_naming(home.path, *NAMES) == []


def test_a_new_home_learns_of_later_erasures_from_the_lost_homes_list(
    home, backup, open_home, tmp_path, monkeypatch
):
    erase(home)
    monkeypatch.delenv("TAGGING_STATE__URL", raising=False)
    [copy] = (home.path / "lake" / "privacy").iterdir()
    new = open_home(home=tmp_path / "new")

    assert "knows of no erasure" in restore(new, backup)[1]
    restore(open_home(), backup, may_replace=True, privacy_list=copy)
    run_privacy_maintenance(new := open_home())

    assert suppressed_addresses(new.state, [EVE, BEN]) == {EVE}
    assert files_naming(new.path, *NAMES) == []


def test_settings_come_back_but_for_those_that_reach_other_systems(home, open_home, tmp_path):
    home.settings_file.write_text("[interest]\nhalf_life_days = 7\n[publish]\ndelta_url = '/d'\n")
    back_up(home, tmp_path / "backup")

    notes = restore(open_home(home=tmp_path / "new"), tmp_path / "backup")

    settings = open_home().settings
    assert (settings.interest.half_life_days, settings.publish.delta_url) == (7, None)
    assert "[publish]" in notes[-1]


def test_a_restore_lets_in_nobody_whose_access_was_withdrawn(home, tagging, tmp_path):
    tagging("tokens", "create", "leaked", "--role", "admin")
    back_up(home, tmp_path / "backup")
    with home.state.write() as connection:
        connection.execute(api_tokens.update().values(revoked_at=START))

    restore(home, tmp_path / "backup", may_replace=True)

    with home.state.read() as connection:
        assert [each.revoked_at for each in connection.execute(api_tokens.select())] == [START]


def test_a_restore_puts_nothing_that_was_flagged_since_back_on_people(home, tagging, tmp_path):
    tagging("taxonomy", "import", write_taxonomy(tmp_path))
    load(home, [row()])
    back_up(home, tmp_path / "backup")
    tagging("privacy", "accept", "robotics", "campaign:Spring")

    restore(home, tmp_path / "backup", may_replace=True)

    assert WithheldTopics.read(home.state).held == {("taxonomy", "robotics")}
    assert [each.name for each in held_names(home.state)] == ["Spring"]


def rewrite_manifest(backup, **changes):
    manifest = json.loads((backup / MANIFEST).read_text())
    (backup / MANIFEST).write_text(json.dumps(manifest | changes))


def name_in_manifest(backup, name):
    files = json.loads((backup / MANIFEST).read_text())["files"]
    rewrite_manifest(backup, files=files | {name: ""})


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda it: (it / MANIFEST).unlink(), "is not a backup"),
        (lambda it: next(it.rglob("*.parquet")).write_text("cut"), "missing or damaged"),
        (lambda it: next(it.rglob("*.parquet")).unlink(), "missing or damaged"),
        (lambda it: rewrite_manifest(it, format_version=99), "newer release"),
        (lambda it: name_in_manifest(it, "../x"), "outside the backup"),
    ],
)
def test_a_damaged_backup_is_refused_before_anything_is_changed(home, backup, damage, cause):
    load(home, [row(BEN, "later", campaign="Later")], "later.csv")
    before = counted(home)
    damage(backup)

    with pytest.raises(InputError, match=cause):
        restore(home, backup, may_replace=True)

    assert counted(home) == before


def test_a_home_with_data_or_a_run_is_not_overwritten(home, backup):
    with pytest.raises(InputError, match="--replace"):
        restore(home, backup)
    with working(home.state), pytest.raises(InputError, match="A run is going on"):
        restore(home, backup, may_replace=True)
    with home.local_lock("serve"), pytest.raises(InputError, match="Stop `tagging serve`"):
        restore(home, backup, may_replace=True)


@pytest.mark.parametrize("folder", ["home/copy", "backup"])
def test_a_backup_goes_to_a_new_folder_outside_the_home(home, backup, folder):
    with pytest.raises(InputError, match=r"outside the home|exists already"):
        back_up(home, Path(backup.parent, folder))
