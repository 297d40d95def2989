"""What used to need a terminal is done in a browser, and no message sends anyone to one."""

import ast
import re
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

import tagging_platform
from tagging_platform.console.common.template_filters import SETTING, without_commands
from tagging_platform.core import clock
from tagging_platform.ingest.events.builder import build_events
from tagging_platform.ingest.sources import source_setup
from tagging_platform.ingest.suppression.privacy_requests import list_requests
from tagging_platform.operations.pipeline.staleness import due_campaigns
from tagging_platform.operations.privacy.erasure import carry_out_requests
from tagging_platform.storage.home import Home
from tagging_platform.storage.work.stages import Stage
from tagging_platform.tagging.backfill import queued_links
from tagging_platform.taxonomy.versions import current_scheme
from tests.console.clients import COMMAND, press, text_of
from tests.console.homes import PEOPLE, link_at
from tests.console.review.test_review import verdicts
from tests.pipeline import select

ROOT = Path(tagging_platform.__file__).parent
# Only a terminal reaches these, or their strings are another program's arguments.
TERMINAL_ONLY = (
    "cli/",
    "core/settings/",
    "marts/build/",
    "operations/backup_restore.py",
    "operations/demo/",
    "operations/doctor.py",
    "operations/idle_checks.py",
    "pages/crawl/browser.py",
    "storage/dagster_instance.py",
    "storage/home.py",
)
# Advice that is kept apart from its message, and put after it.
ADVICE = re.compile(r"(Run )?`tagging |--|\{option\}")


def messages_in(path):
    """Its strings of several words, but for docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        text = ""
        if isinstance(node, ast.JoinedStr):
            skipped.update(node.values)
            text = "".join(v.value if isinstance(v, ast.Constant) else "it" for v in node.values)
        elif isinstance(node, ast.Constant) and node not in skipped:
            text = str(node.value)
        if text.count(" ") > 1:
            yield text


@pytest.mark.slow
def test_a_command_is_only_named_in_a_sentence_that_the_console_leaves_out():
    modules = (path.relative_to(ROOT).as_posix() for path in ROOT.rglob("*.py"))
    naming = [
        (module, text)
        for module in modules
        if not module.startswith(TERMINAL_ONLY)
        for text in messages_in(ROOT / module)
        if COMMAND.search(text) and not ADVICE.match(text)
    ]

    assert naming
    assert [each for each in naming if COMMAND.search(without_commands(each[1]))] == []


@pytest.mark.slow
def test_no_setting_is_left_in_a_message_of_the_pipeline_or_in_a_template():
    """What stops the server itself, or a copy to another store, is never shown in the console."""
    setting = re.compile(SETTING)
    folders = ("ingest", "pages", "tagging", "taxonomy", "marts")
    texts = [
        without_commands(text)
        for folder in folders
        for path in (ROOT / folder).rglob("*.py")
        if not path.relative_to(ROOT).as_posix().startswith((*TERMINAL_ONLY, "pages/crawl/chrom"))
        and setting.search(path.read_text(encoding="utf-8"))
        for text in messages_in(path)
        if not ADVICE.match(text)
    ]
    texts += [
        re.sub(r"(?s)\{[{%].*?[%}]\}", "", path.read_text(encoding="utf-8"))
        for path in ROOT.glob("console/templates/**/*.html")
    ]

    assert [text for text in texts if setting.search(text)] == []


def test_no_template_or_script_names_a_command():
    files = [*ROOT.glob("console/templates/**/*.html"), *ROOT.glob("console/static/*.js")]
    texts = {path.name: re.sub('"--', "", path.read_text(encoding="utf-8")) for path in files}

    assert [name for name, text in texts.items() if COMMAND.search(text)] == []


def test_stored_messages_lose_their_advice_too(empty_admin, empty_home, tmp_path, monkeypatch):
    (database := tmp_path / "crm.db").touch()
    query = "select 1 as id, 'ada@example.org' as email, 'Gold' as tier"
    options = source_setup.read_options({"query": query, "cursor": "id", "attributes": ["tier"]})
    source_setup.add_source(empty_home, "sql", "crm", options, {"url": f"sqlite:///{database}"}, "")
    source_setup.update_source(empty_home.state, "crm", pulled_at=clock.now() - timedelta(days=1))
    monkeypatch.setenv("TAGGING_PRIVACY__MIN_CELL_SIZE", "5")

    for address in ("/", "/sources", "/sources/crm"):
        shown = empty_admin.read(address)
        assert "Its pulls are overdue." in shown
        assert not COMMAND.search(shown)
    refusal = text_of(empty_admin.submit("/privacy/requests", "Save the limits", min_cell_size="9"))
    assert "environment sets min_cell_size" in refusal
    assert not COMMAND.search(refusal)


def test_retention_is_confirmed_and_a_colleague_s_limit_is_kept(page, admin, home):
    def limits():
        return tuple(Home(home.path).settings.privacy.model_dump().values())

    days = page.get_by_label("Days for which events are kept")
    page.goto("/privacy/requests")
    admin.submit("/privacy/requests", "Save the limits", min_cell_size="20")
    days.fill("400")
    press(page, "Save the limits")
    expect(page.get_by_role("alert")).to_contain_text("would be deleted for good")
    page.get_by_label("Delete events that are over 400 days old").check()
    days.fill("4")
    press(page, "Save the limits")
    assert limits() == (None, 10, 20)

    days.fill("4")
    page.get_by_label("Delete events that are over 4 days old").check()
    press(page, "Save the limits")
    assert limits() == (4, 10, 20)

    days.fill("")
    press(page, "Save the limits")
    assert limits() == (None, 10, 20)
    assert "retention_days: none to 4" in admin.read("/operations/changes")
    assert admin.submit("/privacy/requests", "Save the limits", min_cell_size="0").is_client_error


def test_erasures_are_carried_out_again(empty_admin, empty_home):
    empty_admin.post("/privacy/requests/erase", data={"recipient": PEOPLE[0]})
    carry_out_requests(empty_home)
    assert "waiting" not in [each.status for each in list_requests(empty_home.state)]

    empty_admin.submit("/privacy/requests", "Carry out every erasure again")

    assert [each.status for each in list_requests(empty_home.state)] == ["waiting"]


def test_a_url_rule_is_added_and_withdrawn_and_known_tags_are_imported(page, admin, home):
    url = link_at(home, "/parking")[1]
    page.goto("/review/list")
    page.get_by_text("URL rules (0)").click()
    page.get_by_label("Links under").fill("/parking")
    page.get_by_role("combobox", name="Topic for the rule").fill("mus")
    page.get_by_role("treeitem", name="Music").click()
    press(page, "Add the rule")
    expect(page.get_by_role("status")).to_contain_text("get Music: 1 link so far")

    page.get_by_text("URL rules (1)").click()
    admin.submit("/review/list", "Withdraw: /parking")
    press(page, "Withdraw: /parking")
    expect(page.get_by_role("alert")).to_have_text("There is no rule 1 in force.")

    def upload(topic):
        files = {"file": ("known.csv", f"url,topic_id\n{url},{topic}\n")}
        return text_of(admin.submit("/review/list", "Import them", files=files))

    assert upload("knitting").startswith("known.csv, line 2")
    assert "1 new or changed" in upload("music")
    assert verdicts(home) == {"parking": ["music"]}


def test_a_taxonomy_is_read_in_the_language_that_is_named(empty_admin, empty_home):
    def upload(**typed):
        files = {"file": ("topics.csv", "id,name_de,name_fr\nart,Kunst,Beaux-arts\n")}
        return empty_admin.submit("/", "Read the taxonomy", files=files, **typed)

    refusal = text_of(upload())
    assert "Choose one of de, fr." in refusal
    assert not COMMAND.search(refusal)

    empty_admin.submit(str(upload(language="fr").url), "Publish")

    assert current_scheme(empty_home.state)["art"].name == "Beaux-arts"


def test_own_sites_are_listed_and_pages_are_discovered_again_once(admin, home):
    sites = ("/operations/organisation", "Save the sites")
    assert admin.submit(*sites, sites="https://example.edu/a").is_client_error
    admin.submit(*sites, sites="example.edu, *.example.edu")
    assert Home(home.path).settings.crawl.own_hosts == ("example.edu", "*.example.edu")

    admin.submit("/topics/backfill?discovery=true", "Read 8 links again")

    assert len(queued_links(home.state, Stage.TOPICS)) == 8
    assert "no page that is not queued" in admin.read("/topics/backfill?discovery=true")


def test_a_goal_is_defined_counts_in_past_visits_and_is_removed(page, admin, home, publish_marts):
    def define(name, url_patterns):
        form = {"name": name, "url_patterns": url_patterns}
        return text_of(admin.submit("/operations/organisation", "Add the goal", **form))

    page.goto("/operations/organisation")
    page.get_by_text("Define a goal").click()
    page.get_by_label("Name of the goal").fill('Parked "here"')
    page.get_by_label("Pages whose view reaches it").fill("/parking\n/permits")
    press(page, "Add the goal")

    assert "Remove it to define it anew" in define('parked "here"', "/other")
    assert "Give a page or an event" in define("Nothing", " ")
    assert "Added" not in define("Broken", "^(")
    with closing(Home.open(home.path)) as changed:
        assert changed.settings.ingest.goals['Parked "here"'].url_patterns == (
            "/parking",
            "/permits",
        )
        build_events(changed, sorted(due_campaigns(changed)))
    del home.settings
    publish_marts()
    assert ('Parked "here"',) in select(home, "select goal from recipient_goals")

    press(page, 'Remove: Parked "here"')
    assert Home(home.path).settings.ingest.goals == {}
