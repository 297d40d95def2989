import io
import json
import zipfile

import lxml.html
import pytest
from playwright.sync_api import expect

from tagging_platform.core.settings import load_settings
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.bronze.import_records import list_imports
from tagging_platform.ingest.imports.dry_run import inspect_file
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake.layout import BRONZE_EVENTS
from tests.console.clients import text_of
from tests.console.start.test_start import LOG, held_files, upload
from tests.console.test_every_route import check_markup

CRM = """Kontakt;Ziel;Zeitpunkt;Aktion;Art
ada@example.org;https://example.edu/a;2026-03-10 15:00:00;Mai;Klick
ben@example.org;;2026-03-10 15:01:00;Mai;Abmeldung
ben@example.org;;2026-03-10 14:00:00;Mai;delivered
"""
COLUMNS = {"recipient": "Kontakt", "url": "Ziel", "time": "Zeitpunkt", "name": "CRM"}


def layouts(home):
    return load_settings(home.settings_file).ingest.layouts


def submit(client, page, button="Import", **typed):
    return client.submit(page.url.raw_path.decode(), button, **typed)


def test_matched_columns_are_remembered_for_the_next_file(home, open_page, tmp_path):
    (file := tmp_path / "crm.csv").write_text(CRM)
    page = open_page("admin")
    page.goto("/")
    page.locator("form[action='/start/uploads'] [name=file]").set_input_files(file)
    page.get_by_role("button", name="Upload", exact=True).click()

    expect(page.get_by_role("row").filter(has_text="Art")).to_contain_text("Abmeldung")
    expect(page.get_by_label("Person")).to_have_value("Kontakt")
    expect(page.get_by_label("Link or page")).to_have_value("Ziel")
    page.get_by_label("Time", exact=True).select_option("Zeitpunkt")
    page.get_by_label("Campaign", exact=True).select_option("Aktion")
    page.get_by_label("What happened", exact=True).select_option("Art")
    page.get_by_label("Name for this layout").fill("Our CRM")
    page.get_by_role("button", name="Import").click()
    page.get_by_label("Klick").select_option("click")
    page.get_by_label("Abmeldung").select_option("unsubscribe")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("do not say which zone").first).to_be_visible()
    page.get_by_label("Time zone").fill("Europe/Berlin")
    page.get_by_role("button", name="Import").click()

    expect(page.get_by_text("Layout Our CRM")).to_be_visible()
    file.write_text(CRM.replace("Mai", "Juni"))
    rows = inspect_file(Home(home.path), file, ImportOptions()).rows
    assert rows["event"].to_list() == ["click", "unsubscribe", "delivered"]
    assert (rows["campaign"][0], rows["time"][0].hour) == ("Juni", 14)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"default_event": ""}, "Say what its rows are"),
        ({"url": "Aktion"}, "not a web address"),
        ({"time": "Aktion"}, "a time that is unreadable"),
        ({"event": "Kontakt"}, "does not hold a few words for events"),
        ({"timezone": "Mars"}, "Mars"),
    ],
)
def test_a_match_that_cannot_read_the_file_is_not_remembered(empty_home, empty_admin, typed, cause):
    asked = upload(empty_admin, "crm.csv", CRM)
    answers = COLUMNS | {"default_event": "click", "timezone": "UTC"} | typed

    refused = submit(empty_admin, asked, **answers)

    assert (refused.status_code, cause in text_of(refused)) == (400, True)
    assert (layouts(empty_home), list_imports(empty_home.state).height) == ({}, 0)


def test_json_in_a_zip_is_matched_and_its_layout_can_be_forgotten(empty_home, empty_admin):
    event = {"who": {"id": "ada@example.org"}, "<b>": "https://example.edu/a", "at": 1773154800}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("read me.txt", "Thank you.")
        archive.writestr("events.json", json.dumps([event]))
    asked = upload(empty_admin, "all.zip", content.getvalue(), campaign="May")
    check_markup("columns", lxml.html.fromstring(asked.text))
    assert "<b>" not in asked.text

    done = submit(empty_admin, asked, time="at", default_event="click", name='a "b".c')

    assert "Rows 1 Campaign May" in text_of(done)
    assert layouts(empty_home)['a "b".c'].recipient == "who.id"
    assert held_files(empty_home) == []
    empty_admin.submit("/imports", "Forget")
    assert (layouts(empty_home), list_imports(empty_home.state).height) == ({}, 1)


def test_an_upload_is_read_again_with_another_zone_and_date_order(empty_home, empty_admin):
    files = {"file": ("may.csv", LOG.format("03/04/2026 12:00:00"))}
    stated = {"timezone": "UTC", "date_order": "day-first"}
    first = empty_admin.post("/api/imports/files", files=files, data=stated).json()["import_id"]

    again = empty_admin.submit(
        f"/imports/{first}", "Read again", timezone="Asia/Tokyo", date_order="month-first"
    )

    (second,) = list_imports(empty_home.state)["import_id"]
    (row,) = import_files.scan(
        import_files.parts(empty_home.lake, BRONZE_EVENTS, second)
    ).collect()["occurred_at"]
    assert row.isoformat() == "2026-03-04T03:00:00+00:00"
    assert "nothing changed" in text_of(submit(empty_admin, again, "Read again"))
    assert submit(empty_admin, again, "Read again", timezone="Mars").status_code == 400
    empty_home.lake.delete(import_files.original_key(second))
    assert "No copy" in text_of(submit(empty_admin, again, "Read again", timezone="UTC"))
