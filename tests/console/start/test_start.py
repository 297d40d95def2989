import csv
import gzip

import pytest
from playwright.sync_api import expect

from tagging_platform.ingest.bronze.consent_events import read_events
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.bronze.import_records import list_imports
from tagging_platform.ingest.inbox.inbox_import import import_inbox
from tagging_platform.storage.state.partitions import campaign_keys
from tagging_platform.taxonomy.versions import current_scheme
from tests import web
from tests.console.clients import text_of
from tests.console.homes import run_due_work
from tests.pipeline import TAXONOMY

LOG = "campaign,recipient,url,time\nMay,ada@example.org,https://example.edu/a,{}\n"


def upload(client, name, content, **typed):
    return client.submit("/", "Upload", files={"file": (name, content)}, **typed)


def held_files(home):
    return [path for path in (home.cache / "imports").rglob("*") if path.is_file()]


def test_pasted_links_become_tags_to_download(home, publish_marts, open_page):
    page = open_page("reviewer")
    with web.Site() as site:
        comets = site.add("/comets", web.article("comets, telescopes and astronomy"))
        violins = site.add("/violins", web.article("violins, concerts and orchestras"))
        page.goto("/")
        page.get_by_label("Links").fill(f"{comets}\nRead this: {violins}?utm_source=x.\nand so on")
        page.get_by_label("Name for this list").fill("Next week")
        page.get_by_role("button", name="Tag these links").click()

        expect(page.get_by_role("status")).to_contain_text("Lines with no web address: 1")
        expect(page.get_by_role("heading", name="Finding the links")).to_be_visible()
        run_due_work(home)
    publish_marts()

    expect(page.get_by_role("heading", name="Tags", exact=True)).to_be_visible(timeout=30_000)
    expect(page.get_by_role("row").filter(has_text="/comets")).to_contain_text("Astronomy")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download tags").click()
    assert download.value.suggested_filename == "Next-week-tags.csv"
    with download.value.path().open(encoding="utf-8-sig") as file:
        rows = [r for r in csv.DictReader(file) if (r["scheme"], r["rank"]) == ("taxonomy", "1")]
    assert {row["url"]: row["topic_id"] for row in rows} == {comets: "astronomy", violins: "music"}
    assert all(0 < float(row["confidence"]) <= 1 for row in rows)


def test_an_uploaded_revision_says_that_it_replaces_its_draft(empty_admin):
    for page in ("first", "second"):
        answer = upload(
            empty_admin, "May.html", f'<p><a href="https://example.edu/{page}">Read</a>'
        )

    assert "It replaces the earlier draft" in text_of(answer)


def test_the_same_hundred_links_under_two_names_are_two_campaigns(empty_home, empty_admin):
    links = [f"https://example.edu/story,{number}" for number in range(100)]

    for name in ("One", "Two/2", "One"):
        answer = empty_admin.post("/api/imports/links", json={"links": links, "campaign": name})
        assert answer.json()["rows_read"] == 100
        assert [each["name"] for each in answer.json()["campaigns"]] == [name]

    assert len(campaign_keys(empty_home.state)) == list_imports(empty_home.state).height == 2


@pytest.mark.parametrize(
    ("pasted", "rows"),
    [
        ("www.example.edu/news", 1),
        ("https://example.edu/2026-03-10/a?email=ada@example.org", 1),
        ("Title\tLink\r\nA\thttps://example.edu/a\r\nB\thttps://example.edu/b\r\n", 2),
        ("- [A](https://example.edu/a)\0, https://example.edu/b; <https://example.edu/é>", 3),
    ],
)
def test_links_are_found_however_they_were_pasted(empty_admin, pasted, rows):
    response = empty_admin.submit("/", "Tag these links", links=pasted)

    assert f"Recognised as List of links Rows {rows} " in text_of(response)
    assert "ada@" not in response.text


def test_a_sitemap_is_read_from_its_address_or_its_text(reviewer):
    sitemap = "<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>{}</urlset>".format(
        "".join(f"<url><loc>https://example.edu/{number}</loc></url>" for number in range(3))
    )
    with web.Site() as site:
        for pasted in (site.add("/sitemap.xml", sitemap, "application/xml"), sitemap):
            response = reviewer.submit("/", "Tag these links", links=pasted)

            assert "Recognised as Sitemap Rows 3" in text_of(response)


def test_a_refused_paste_names_the_cause_and_keeps_what_was_typed(empty_admin):
    response = empty_admin.submit("/", "Tag these links", links="</textarea> oops", campaign="May")

    assert response.status_code == 400
    assert "There is no web address in that" in text_of(response)
    assert "&lt;/textarea&gt; oops</textarea>" in response.text
    assert response.text.count('value="May"') == 1


def test_a_log_is_asked_about_and_read_as_answered_without_a_second_upload(empty_home, empty_admin):
    asked = upload(empty_admin, "may.csv", LOG.format("03/04/2026 09:00:00"), campaign="Mine")
    assert "Does the day or the month come first?" in text_of(asked)
    asked = empty_admin.submit(str(asked.url), "Import", date_order="day-first")
    assert "Which time zone" in text_of(asked)
    refused = empty_admin.submit(str(asked.url), "Import", timezone="Atlantis")
    assert (refused.status_code, 'value="Atlantis"' in refused.text) == (400, True)

    read = text_of(empty_admin.submit(str(asked.url), "Import", timezone="Europe/Paris"))

    assert "Campaign Mine" in read
    assert "3 Apr 2026, 07:00 UTC" in read
    assert held_files(empty_home) == []


def test_the_api_names_the_option_that_a_log_needs(empty_home, empty_admin):
    files = {"file": ("may.csv.gz", gzip.compress(LOG.format("2026-04-03 09:00:00").encode()))}

    refused = empty_admin.post("/api/imports/files", files=files)
    read = empty_admin.post("/api/imports/files", files=files, data={"timezone": "UTC"})

    assert (refused.status_code, list(refused.json()["fields"])) == (400, ["timezone"])
    assert read.json()["notes"] == ["Times with no zone were read as UTC."]
    assert held_files(empty_home) == []


@pytest.mark.parametrize("name", ["../../notes.csv", "..", "é" * 300 + ".csv"])
def test_a_file_that_cannot_be_read_is_refused_and_not_kept(empty_home, empty_admin, name):
    response = upload(empty_admin, name, "colour,size\nred,3\n", campaign="Kept")

    assert response.status_code == 400
    assert "it is not a known kind of log" in text_of(response)
    assert str(empty_home.path) not in response.text
    assert 'value="Kept"' in response.text
    assert [*held_files(empty_home), *empty_home.path.rglob("notes.csv")] == []


def test_an_email_is_imported_and_taken_back(empty_home, empty_admin):
    email = web.page("<a href='https://example.edu/news'>News</a>", "June news")

    read = upload(empty_admin, "june.html", email)
    assert "Recognised as Email Rows 1 Campaign june" in text_of(read)
    assert "imported before" in text_of(upload(empty_admin, "june.html", email))
    empty_admin.submit(str(read.url), "Take back")

    assert campaign_keys(empty_home.state) == []
    assert empty_admin.get("/api/progress").json()["is_done"]


def test_wrong_opt_outs_are_taken_back_only_when_asked(empty_home, empty_admin):
    log = "email,event,time\nada@example.org,unsubscribe,2026-05-01T09:00Z\n"
    for button, left in (("Take back", 1), ("Take back with its opt-outs", 0)):
        empty_admin.submit(str(upload(empty_admin, "left.csv", log).url), button)
        assert read_events(empty_home.state).height == left


def test_a_taxonomy_is_shown_as_read_and_published_only_when_asked(empty_home, empty_admin):
    def preview(text):
        return empty_admin.submit("/", "Read the taxonomy", files={"file": ("ours.csv", text)})

    assert "ours.csv, line" in text_of(preview("id,parent_id,name\na,a,Loop\n"))
    ours, starter = preview(TAXONOMY), empty_admin.submit("/", "University")
    assert "5 topics in 2 clusters" in text_of(ours)
    assert current_scheme(empty_home.state) is None

    assert "Published version 1" in text_of(empty_admin.submit(str(ours.url), "Publish"))

    overtaken = empty_admin.post(str(starter.url), data={"base_version": 0})
    assert overtaken.status_code == 400
    assert "It replaces the whole of version 1" in empty_admin.read(str(starter.url))
    assert len(current_scheme(empty_home.state)) == 5


def test_the_start_page_tells_admins_of_a_file_that_was_set_aside(home, admin, viewer):
    (home.inbox / "blank.csv").write_text("")
    assert "Reading" in viewer.read("/")

    run_due_work(home)

    assert "blank.csv: it is empty" in admin.read("/")
    assert "blank.csv" not in viewer.read("/")


def test_the_start_and_imports_pages_name_every_file_that_was_set_aside(home, admin, viewer):
    names = [f"blank-{number}.csv" for number in range(7)]
    for name in names:
        (home.inbox / name).write_text("")
    list(import_inbox(home, ImportOptions()))

    for path in ("/", "/imports"):
        page = admin.read(path)
        assert all(f"{name}: it is empty" in page for name in names)
        assert "blank-" not in viewer.read(path)
