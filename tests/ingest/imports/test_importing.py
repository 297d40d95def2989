import gzip
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
import sqlalchemy as sa

from tagging_platform.core.errors import FileError, InputError
from tagging_platform.ingest.bronze.import_files import scan_claims
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.bronze.import_records import list_imports
from tagging_platform.ingest.imports.importer import import_file
from tagging_platform.ingest.imports.named_inputs import expand_sources
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.campaigns import campaigns
from tests.logs import ADA, BEN, SITE, as_csv, events, load, row, statuses, write

LOG = as_csv([row(), row(BEN, "robotics", 2000)])
LINES = "".join(json.dumps(row(second=n)) + "\n" for n in range(3))


def stored(home):
    files = (
        file for folder in ("lake", "cache/imports") for file in (home.path / folder).rglob("*")
    )
    return home.state.revision(), sorted(file for file in files if file.is_file())


def names(home):
    with home.state.read() as connection:
        return sorted(connection.execute(sa.select(campaigns.c.name, campaigns.c.kind)))


def test_a_long_log_keeps_each_address_once(home, monkeypatch):
    monkeypatch.setattr("tagging_platform.core.files.text.CHUNK_BYTES", 200)
    load(home, as_csv([row(person, second=n) for n in range(10) for person in (ADA, BEN)]))
    assert len(list((home.path / "lake/bronze/events").rglob("*.parquet"))) > 1
    assert sorted(scan_claims(home.state, home.lake).collect()["identifier"]) == [ADA, BEN]


def test_the_same_content_again_writes_nothing(home):
    first = load(home, LOG)
    before = stored(home)
    again = load(home, LOG, "renamed.csv")
    assert (first.is_new, again.is_new, again.rows_read) == (True, False, 2)
    assert (again.campaign_keys, stored(home)) == (first.campaign_keys, before)
    assert (home.inbox / "log.csv").read_text() == LOG


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        ("\n \n", "it is empty"),
        ("[]", "it is empty"),
        (LOG.splitlines()[0], "a header but no rows"),
        (bytes(range(256)) * 20, "binary file"),
        (b"%PDF-1.7\n", "binary file"),
        ("Dear all,\nplease find the report attached.\n", "not a known kind of log"),
        (f"who,target,moment\n{ADA},{SITE}/a,2026-03-10T14:00:00Z\n", "ingest.layouts"),
        (
            f"id,email,target,at\n7,{ADA},{SITE}/a,2026-03-10T14:00:00Z\n",
            "no column for url or time",
        ),
        (f"Spring,{ADA},{SITE}/a,2026-03-10T14:00:00Z\n" * 2, "not a known kind of log"),
        (as_csv([row(time="soon")]), r"line 2: no row can be used \(a time"),
        (LOG[:-30], "line 3: the file is cut short"),
        (LOG[:-6], "line 3: the file is cut short"),
        (LOG + 'Spring,"open\n', "line 4: a quote opens here"),
        (LINES[:-20], "line 3: the file is cut short"),
        (json.dumps([row(), row()], indent=1)[:-9], "cut short"),
        (gzip.compress(LOG.encode())[:-12], "damaged or cut short"),
        (b"PK\x03\x04 and no more", "damaged or cut short"),
        (b"PAR1 and no more", "damaged or cut short"),
    ],
)
def test_a_bad_file_names_its_cause_and_no_person_and_changes_nothing(home, content, message):
    before = stored(home)
    with pytest.raises(FileError, match=message) as error:
        load(home, content)
    assert str(error.value).startswith("log.csv")
    assert ADA not in str(error.value)
    assert stored(home) == before


def test_a_bad_log_or_lookup_keeps_the_other_out(home, tmp_path):
    good = write(tmp_path, f"id,email\n7,{ADA}\n", "good.csv")
    bad = write(tmp_path, "id,name\n7,Ada\n", "bad.csv")
    for log, lookup in (("", good), (LOG, bad), (LOG, tmp_path / "missing.csv")):
        with pytest.raises(FileError):
            load(home, log, lookups=[lookup])
    assert list_imports(home.state).is_empty()


def test_a_lookup_given_late_makes_the_import_new(home, tmp_path):
    load(home, LOG)
    lookup = write(tmp_path, f"id,email\n7,{ADA}\n", "leads.csv")
    assert [load(home, LOG, lookups=[lookup]).is_new for _ in range(2)] == [True, False]
    assert list_imports(home.state)["source"].to_list() == ["plain log", "lookup"]


@pytest.mark.parametrize("step", [1, -1], ids=["grown last", "grown first"])
def test_a_file_that_has_grown_supersedes_its_cut_self(home, step):
    whole = f"time,campaign,recipient,url\n2026-03-10T14:00:00Z,Spring,{ADA},{SITE}/robotics\n"
    for content in [whole[:-5], whole][::step]:
        load(home, content)
    assert statuses(home) == ["counted"]
    assert list_imports(home.state).height == len(list((home.path / "lake/raw").glob("*/*"))) == 1


def test_other_content_under_the_same_name_is_added(home):
    load(home, [row()])
    load(home, [row(BEN), row()])
    assert sorted(statuses(home)) == ["counted", "counted", "duplicate"]


def test_a_corrected_zone_replaces_the_first_reading(home):
    log = [row(time="2026-03-10 09:00:00")]
    for zone in ("UTC", "America/New_York", None):
        load(home, log, timezone=zone)
    assert events(home)["occurred_at"].dt.hour().to_list() == [13]


def test_two_imports_of_one_file_at_once_store_it_once(home):
    path = write(home.inbox, LOG)

    def run(_):
        other = Home.open(home.path)
        report = import_file(other, path, ImportOptions())
        other.close()
        return report.is_new

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(run, range(3))) == [False, False, True]
    assert statuses(home) == ["counted"] * 2


@pytest.mark.slow
def test_an_import_killed_before_it_commits_leaves_nothing_that_counts(home):
    path = write(home.inbox, LOG)
    script = (
        "import os, sys; from tagging_platform.storage.home import Home;"
        "from tagging_platform.ingest.bronze import import_records;"
        "from tagging_platform.ingest.imports import importer;"
        "import_records.settle_campaigns = lambda *_: os._exit(9);"
        "importer.import_file(Home.open(), sys.argv[1], importer.ImportOptions())"
    )
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == 9
    assert events(home).is_empty()
    assert import_file(home, path, ImportOptions()).is_new
    assert statuses(home) == ["counted"] * 2
    assert not list((home.cache / "imports").rglob("original"))


def test_taking_a_file_back_keeps_what_another_holds_and_leaves_no_trace(home, tagging):
    load(home, [row()], "right.csv")
    expected, (_, files) = events(home), stored(home)
    load(home, [row(), row(BEN, campaign="Wrong")], "wrong.csv")
    events(home)
    assert "wrong.csv" in tagging("files").stdout

    assert tagging("take-back", "wrong.csv").exit_code == 0
    assert events(home).equals(expected)
    assert (stored(home)[1], names(home)) == (files, [("Spring", "email")])
    assert tagging("take-back", "wrong.csv").exit_code == 2


def test_imports_under_one_name_are_taken_back_by_id(home, tagging):
    first = load(home, [row()])
    load(home, [row(BEN)])
    assert first.import_id in tagging("take-back", "log.csv").stderr
    tagging("take-back", first.import_id[:8])
    assert list_imports(home.state).height == 1


def test_campaign_keys_are_safe_and_distinct(home):
    odd = ["../../etc", "a/b", "a b", "日本語", "x" * 300]
    keys = load(home, [row(campaign=name) for name in [*odd, " A  B"]]).campaign_keys
    assert len(keys) == len(odd)
    assert pl.Series(keys).str.contains(r"^[a-z0-9][a-z0-9-]{9,60}$").all()


def test_a_line_of_totals_is_rejected_and_makes_no_campaign(home):
    load(home, LOG + "Total,2,,\n")
    assert (names(home), statuses(home).count("rejected")) == ([("Spring", "email")], 1)


def test_a_log_with_no_campaign_is_named_after_its_file_or_by_the_user(open_home):
    home = open_home(ingest__files='{"crm-*": {"campaign": "Reunion"}}')
    for number, name in enumerate(["May.csv", "May (1).csv", "CRM-7.csv"]):
        click = row(second=number)
        del click["campaign"]
        load(home, [click], name)
    assert names(home) == [("May", "email"), ("Reunion", "email")]


def test_naming_a_log_s_campaign_does_not_part_it_from_other_exports(home):
    load(home, [row(BEN), row()], "one.csv", campaign="Spring appeal")
    load(home, [row()], "two.csv")
    assert names(home) == [("Spring appeal", "email")]
    assert statuses(home).count("duplicate") == 1


def test_folders_give_their_files_and_addresses_stay(tmp_path):
    (tmp_path / "logs/deep").mkdir(parents=True)
    files = [write(tmp_path / "logs", "x", name) for name in ("b.csv", "deep/a.csv", ".DS_Store")]
    address = "https://www.example.edu/sitemap.xml"
    assert expand_sources([str(tmp_path / "logs"), address, files[0]]) == [*files[:2], address]
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no files"):
        expand_sources([tmp_path / "empty"])
