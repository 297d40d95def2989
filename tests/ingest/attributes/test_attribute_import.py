"""Importing attributes, and what privacy requests do to them. None of this needs the marts."""

import json
from datetime import date, timedelta

import polars as pl
import pytest
import xlsxwriter

from tagging_platform.core import clock
from tagging_platform.ingest.attributes.attribute_import import store_attributes
from tagging_platform.ingest.attributes.attribute_store import count_values, remove_attribute
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.imports.importer import import_file
from tagging_platform.ingest.suppression.privacy_requests import record_requests
from tagging_platform.ingest.suppression.suppression_hashes import ERASURE
from tagging_platform.marts.attribute_sources import attribute_source
from tagging_platform.marts.segments.catalogue import find_segment
from tagging_platform.operations.backup_restore import restore
from tagging_platform.operations.backups import back_up
from tagging_platform.operations.privacy.access_export import export_person
from tagging_platform.operations.privacy.held_data import data_held_on
from tagging_platform.operations.privacy.maintenance import run_privacy_maintenance
from tests.pipeline import write_rows

ADA, BEN, CY = (f"{name}@example.org" for name in ("ada", "ben", "cy"))
CRM = f"""\
Contact ID,Email,Donor Tier,lifetimeGiving,Last gift,Religion,Notes
1,Ada@Example.org,Zenith,"$1,200.50",31/03/2026,Quaker,Keeps bees
2,{BEN},Annual,90,04/03/2026,,
3,{CY},Nadir,,,,
4,,Annual,5,,,
"""
COLUMNS = ("--columns", "Donor Tier", "lifetime_giving", "--columns", "last_gift")


@pytest.fixture
def home(home, tmp_path):
    """Ada is in a log by her address, Ben by an id that a lookup explains, and Cy in none."""
    clicks = [
        ("May", who, "https://example.edu/", clock.now().isoformat(), "click")
        for who in (ADA, "u-22")
    ]
    lookup = write_rows(tmp_path / "ids.csv", ("u-22", BEN), header="user_id,email")
    import_file(home, write_rows(tmp_path / "log.csv", *clicks), ImportOptions(lookups=[lookup]))
    return home


@pytest.fixture
def keep(tagging, tmp_path):
    def run(text=CRM, *options):
        (tmp_path / "crm.csv").write_text(text, encoding="utf-8")
        return tagging("attributes", "import", tmp_path / "crm.csv", *(options or COLUMNS))

    return run


def values(home, name):
    return sorted(attribute_source(home).filter(attribute=name)["value"])


def is_anywhere(home, word):
    return any(word.encode() in p.read_bytes() for p in home.path.rglob("*") if p.is_file())


def test_chosen_columns_are_kept_and_typed_and_the_rest_are_only_named(home, keep):
    said = keep().stderr

    assert "donor_tier (text), last_gift (date), lifetime_giving (number) for 3 people" in said
    assert "Columns not kept: Contact ID, Religion, Notes." in said
    assert "Rows that name nobody: 1, the first on line 5." in said
    assert "in no log or lookup under their Email: 1." in said
    assert values(home, "lifetime_giving") == ["1200.5", "90"]
    assert values(home, "last_gift") == ["2026-03-04", "2026-03-31"]
    assert is_anywhere(home, "Zenith")
    assert not any(is_anywhere(home, word) for word in ("Quaker", "Keeps bees", CY))


@pytest.mark.parametrize(
    ("style", "kept"),
    [(14, "2023-07-16"), ("[$-409]mmm\\-yy;@", "2023-07-16"), ('#,##0 "days"', "45123")],
)
def test_a_cells_format_says_whether_a_count_of_days_is_a_date(
    home, tagging, tmp_path, style, kept
):
    with xlsxwriter.Workbook(tmp_path / "crm.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Email", "Last gift"])
        sheet.write_row(1, 0, [ADA, 45123], book.add_format({"num_format": style}))

    tagging("attributes", "import", tmp_path / "crm.xlsx", "--columns", "last_gift")

    assert values(home, "last_gift") == [kept]


def test_a_later_import_updates_and_clears_and_a_repeat_changes_nothing(home, keep):
    keep()
    revision = home.state.revision()
    assert "Values changed: 0." in keep().stderr
    assert home.state.revision() == revision

    keep(
        f"email,donor_tier,lifetime_giving\n{BEN},Major,\n",
        "--columns",
        "donor_tier,lifetime_giving",
    )
    assert (values(home, "donor_tier"), values(home, "lifetime_giving")) == (
        ["Major", "Zenith"],
        ["1200.5"],
    )

    rows = pl.DataFrame({"user_id": ["u-22"], "last_gift": [date(2026, 5, 1)], "other": [[1]]})
    assert store_attributes(home, rows, ["last_gift"], source="CRM").notes == [
        "Columns not kept: other."
    ]
    assert values(home, "last_gift") == ["2026-03-31", "2026-05-01"]


def test_a_sensitive_column_stops_the_import_until_it_is_confirmed_once(home, keep):
    both = ("--columns", "donor_tier", "religion")
    refused = keep(CRM, *both)

    assert refused.exit_code == 2
    assert "religion may be about religion" in refused.stderr
    assert count_values(home.state) == {}
    assert keep(CRM, *both, "--confirm-sensitive", "Religion").exit_code == 0
    assert keep(CRM, *both).exit_code == 0


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        (CRM, "donor_teir", "no column donor_teir. Is it Donor Tier?"),
        (CRM, "email", "says who each row is about"),
        ("name,tier\nAda,Major\n", "tier", "needs a column of addresses"),
        ("email,tier\n", "tier", "no rows"),
        (f"email,joined\n{ADA},03/04/2026\n", "joined", "line 2: joined could have the day or"),
        (f"email;gift\n{ADA};1.200\n", "gift", "line 2: gift could have a decimal mark"),
        (f"email,tier\n{ADA},{'x' * 501}\n", "tier", "line 2: tier is over 500"),
        (f"email,Tier,tier\n{ADA},a,b\n", "tier", "rename one"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused_with_its_cause(home, keep, text, column, cause):
    refused = keep(text, "--columns", column)

    assert (refused.exit_code, count_values(home.state)) == (2, {})
    assert cause in refused.stderr


def test_nested_json_is_read_by_its_paths(home, keep):
    record = {"properties": {"email": ADA, "line": "Gold"}}

    keep(json.dumps([record]), "--columns", "properties.line")

    assert values(home, "properties_line") == ["Gold"]


def test_a_lookup_names_the_columns_that_it_does_not_read(home, tmp_path):
    crm = write_rows(tmp_path / "crm.csv", ("7", ADA, "Major"), header="id,email,Tier")

    assert "Columns not read: Tier." in import_file(home, crm, ImportOptions()).notes[0]


def test_a_rule_must_suit_the_attribute_and_stops_when_it_goes(home, keep, tagging):
    keep()
    for rule, cause in {
        "attribute(tier) = Major": "Try 'donor_tier'",
        "attribute(donor_tier) > Major": "holds text",
        "attribute(lifetime_giving) = $1,200": "plain digits",
        "attribute(last_gift) < 3/4/2026": "holds dates",
    }.items():
        assert cause in tagging("segments", "create", "Bad", rule).stderr
    tagging("segments", "create", "Others", "not attribute(Donor Tier) = Major")

    tagging("attributes", "remove", "donor_tier")

    assert find_segment(home, "others").problem == "The attribute “donor_tier” was removed."
    assert set(count_values(home.state)) == {"lifetime_giving", "last_gift"}


def test_access_objection_and_erasure_reach_attributes(home, keep, tagging):
    keep()
    assert [each["value"] for each in export_person(home, CY)["attributes"]] == ["Nadir"]
    assert len(export_person(home, "u-22")["attributes"]) == 3
    assert data_held_on(home, CY) == "held"

    assert tagging("privacy", "do-not-profile", "u-22").exit_code == 0
    run_privacy_maintenance(home)
    assert set(count_values(home.state).values()) == {1, 2}
    record_requests(home, ERASURE, [CY], "test")

    assert "Their attributes were deleted." in run_privacy_maintenance(home)
    assert set(count_values(home.state).values()) == {1}
    assert "Rows left out for the do-not-profile list: 2." in keep().stderr
    assert not is_anywhere(home, "Nadir")


def test_a_backup_holds_attributes_but_brings_back_nobody_erased_since(home, keep, tmp_path):
    keep()
    back_up(home, tmp_path / "backup")
    record_requests(home, ERASURE, [CY], "test")
    run_privacy_maintenance(home)
    remove_attribute(home, "donor_tier")

    restore(home, tmp_path / "backup", may_replace=True)
    run_privacy_maintenance(home)

    assert count_values(home.state)["donor_tier"] == 2
    assert not is_anywhere(home, "Nadir")


def test_retention_expires_only_the_people_who_are_in_no_log(home, keep, open_home, monkeypatch):
    with monkeypatch.context() as earlier:
        then = clock.now() - timedelta(days=40)
        earlier.setattr(clock, "now", lambda: then)
        keep()

    run_privacy_maintenance(open_home(privacy__retention_days=30))

    assert count_values(home.state)["donor_tier"] == 2
