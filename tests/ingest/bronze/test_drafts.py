import os
import runpy
from email.message import EmailMessage
from itertools import permutations
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.operations import Operations

from tagging_platform.ingest.bronze import import_records
from tagging_platform.ingest.campaign_links import stale_link_campaigns, sync_campaign_links
from tagging_platform.ingest.imports.named_inputs import expand_sources
from tagging_platform.ingest.imports.pasted_text import import_pasted
from tagging_platform.ingest.imports.sent_emails import import_sent_email
from tagging_platform.ingest.take_back import take_back
from tagging_platform.storage.state import migrations
from tagging_platform.storage.state.schema.campaigns import campaigns
from tagging_platform.storage.state.schema.links import campaign_links, links
from tests.logs import SITE, at, load, row, statuses, write


def draft(pages, subject="Spring", hidden=""):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "digest@example.edu", subject
    anchors = [f'<a href="{SITE}/{page}">Read</a>' for page in pages]
    anchors += [f'<a style="display:none" href="{SITE}/{page}">.</a>' for page in hidden]
    mail.set_content(f"<p>{''.join(anchors)}</p>", subtype="html")
    return mail.as_bytes()


def held(home):
    """Each campaign's name and kind, with the last letters of its links."""
    sync_campaign_links(home, stale_link_campaigns(home))
    query = sa.select(campaigns.c.name, campaigns.c.kind, links.c.url).select_from(
        campaigns.outerjoin(campaign_links).outerjoin(links)
    )
    found = {}
    with home.state.read() as connection:
        for name, kind, url in connection.execute(query.order_by(links.c.url)):
            found[name, kind] = found.get((name, kind), "") + url[-1]
    return found


def test_a_revision_replaces_its_draft_until_it_is_taken_back(home):
    load(home, draft("ab", hidden="c"), "first.eml")
    load(home, draft("z", "Autumn"), "other.eml")
    before = held(home)
    assert before == {("Spring", "list"): "ab", ("Autumn", "list"): "z"}

    revision = load(home, draft("bc"), "second.eml")
    assert held(home) == before | {("Spring", "list"): "bc"}
    assert "replaces the earlier draft" in revision.notes[0]
    assert "A later draft" in load(home, draft("ab", hidden="c"), "first.eml").notes[0]
    take_back(home, "second.eml")
    assert held(home) == before


def test_of_the_drafts_in_a_folder_the_newest_is_imported_last(tmp_path):
    old, new = (write(tmp_path, draft("a"), name) for name in ("may.eml", "may (1).eml"))
    os.utime(old, (0, 0))
    assert expand_sources([tmp_path]) == [old, new]


def test_lists_under_one_name_add_up(home):
    for page in "ab":
        import_pasted(home, f"{SITE}/{page}", "Spring")
    assert held(home) == {("Spring", "list"): "ab"}


@pytest.mark.parametrize(
    "add_list",
    [
        lambda home: import_pasted(home, f"{SITE}/b", "SPRING"),
        lambda home: load(home, f"{SITE}/b\n", "SPRING.txt"),
        lambda home: load(home, draft("b", "SPRING"), "draft.eml"),
    ],
    ids=["pasted", "a list", "a draft"],
)
@pytest.mark.slow
def test_a_list_never_renames_or_alters_a_send(home, add_list):
    for steps in permutations([add_list, lambda home: load(home, [row(page="a")])]):
        reports = []
        for step in steps:
            reports.append(step(home))
            found = held(home)
        assert found == {("Spring", "email"): "a", ("SPRING (draft)", "list"): "b"}
        assert statuses(home) == ["counted"]
        take_back(home, "log.csv")
        assert held(home) == {("SPRING", "list"): "b"}
        take_back(home, reports[steps.index(add_list)].import_id)
        assert held(home) == {}


def test_a_list_named_like_a_send_says_where_it_went_and_leaves_the_send_as_built(home):
    [send] = load(home, [row()]).campaign_keys
    held(home)
    report = import_pasted(home, f"{SITE}/b", "spring")
    assert '"spring (draft)"' in report.notes[0]
    assert stale_link_campaigns(home) == list(report.campaign_keys) != [send]


CLICKS = [row(page=page, second=1000 * number) for number, page in enumerate("abc", start=1)]
SENDGRID = [
    {"sg_event_id": page, "email": "ada@example.org", "event": "click", "timestamp": at(0)}
    | {"url": f"{SITE}/{page}", "singlesend_id": "s1", "singlesend_name": "Spring"}
    for page in "abc"
]


@pytest.mark.parametrize("log", [CLICKS, SENDGRID], ids=["plain", "a provider's"])
@pytest.mark.parametrize("is_log_first", [True, False])
def test_the_email_that_was_sent_adds_its_unclicked_links(home, log, is_log_first):
    files = [(log, "log.csv"), (draft("abd"), "sent.eml")]
    for content, name in files if is_log_first else reversed(files):
        load(home, content, name, campaign="SPRING" if name == "sent.eml" else None)
        found = held(home)
    assert found == {("Spring", "email"): "abcd"}
    assert "count as sent" in load(home, *files[1]).notes[0]
    take_back(home, "log.csv")
    assert held(home) == {("SPRING", "list"): "abd"}
    load(home, log)
    take_back(home, "sent.eml")
    assert held(home) == {("Spring", "email"): "abc"}


def test_a_pasted_list_of_the_same_links_still_stays_apart(home):
    load(home, CLICKS)
    import_pasted(home, "\n".join(f"{SITE}/{page}" for page in "abcd"), "Spring")
    assert held(home) == {("Spring", "email"): "abc", ("Spring (draft)", "list"): "abcd"}


def test_the_sent_email_replaces_its_drafts_and_outlasts_the_next_one(home):
    for number, pages in enumerate(["ax", "abcy", "abd", "az"]):
        load(home, draft(pages), f"{number}.eml")
    load(home, CLICKS)
    assert held(home) == {("Spring", "email"): "abcd", ("Spring (draft)", "list"): "az"}


def test_an_email_leaves_a_send_whose_later_clicks_show_it_to_be_another(home):
    load(home, draft("az"), "draft.eml")
    load(home, CLICKS[:1], "early.csv")
    assert held(home) == {("Spring", "email"): "az"}
    load(home, CLICKS[1:2], "late.csv")
    assert held(home) == {("Spring", "email"): "ab", ("Spring (draft)", "list"): "az"}


def test_a_platforms_own_email_joins_its_send_by_id(home):
    def pull(pages):
        return import_sent_email(home, "sendgrid", "s1", [f"{SITE}/{p}" for p in pages], "É 1")

    pull("y")
    assert held(home) == {("É 1", "list"): "y"}
    load(home, SENDGRID)
    assert pull("z").is_new
    assert not pull("z").is_new
    assert held(home) == {("Spring", "email"): "abcz"}


def test_an_upgrade_parts_a_send_from_a_list_and_keeps_its_email(home, monkeypatch):
    with monkeypatch.context() as first_release:
        first_release.setattr(import_records, "place_lists", lambda *_: set())
        load(home, [row(page="a")])
        load(home, draft("ac"), "sent.eml")
        import_pasted(home, f"{SITE}/b", "SPRING")

    [script] = Path(migrations.__file__).parent.glob("versions/*_lists_apart.py")
    with (
        home.state.write() as connection,
        Operations.context(MigrationContext.configure(connection)),
    ):
        connection.execute(campaigns.update().values(name="SPRING"))
        connection.execute(sa.text("alter table import_campaigns drop column moved_from"))
        runpy.run_path(str(script))["upgrade"]()
    assert held(home) == {("Spring", "email"): "ac", ("SPRING (draft)", "list"): "b"}
