import lxml.html
import pytest

from tagging_platform.console.auth.audit_log import list_changes
from tagging_platform.core.pagination import Paging
from tagging_platform.ingest.sources.pull_runner import pull_source
from tagging_platform.ingest.sources.source_store import find_source, list_sources
from tests.activation.writeback.conftest import time  # noqa: F401 - a fixture
from tests.activation.writeback.platforms import SECRET, RefusalError
from tests.console.clients import Client, text_of
from tests.console.test_every_route import check_markup
from tests.ingest.sources.accounts import Mailchimp
from tests.logs import row


@pytest.fixture
def account(time, empty_home):  # noqa: F811
    with Mailchimp(time) as server:
        empty_home.settings_file.write_text(f'[writeback]\nmailchimp_url = "{server.url("")}"\n')
        del empty_home.settings
        yield server


@pytest.fixture
def address(empty_admin):
    made = empty_admin.submit("/connect/webhook", "Make its address", name="Send Grid")
    document = lxml.html.fromstring(made.text)
    check_markup("the address", document)
    return document.get_element_by_id("secret").value.removeprefix("http://127.0.0.1:8000")


@pytest.mark.usefixtures("account")
def test_an_admin_connects_tests_pauses_and_removes_and_never_sees_the_key(empty_admin, empty_home):
    here, connect = "/sources/mailchimp", ("/connect/mailchimp", "Test and connect")
    refused = empty_admin.submit(*connect, mailchimp_api_key="wrong-us1")
    assert "Mailchimp answered 401" in text_of(refused)
    assert refused.status_code == 400
    assert "wrong-us1" not in refused.text

    answers = [
        empty_admin.submit(*connect, mailchimp_api_key=SECRET),
        empty_admin.submit(here, "Test and save", every_minutes="30"),
        empty_admin.submit(here, "Test"),
    ]
    assert all("Mailchimp accepts the key" in text_of(each) for each in answers)
    assert "Pulled every 30 minutes" in text_of(answers[-1])
    assert empty_admin.get(connect[0]).url.path == here
    answers.append(empty_admin.submit(here, "Pause"))
    assert empty_admin.get("/api/sources").json()[0]["status"] == "paused"
    answers += [empty_admin.submit(here, "Resume"), empty_admin.get("/api/sources")]
    assert find_source(empty_home, "mailchimp").requested_at
    check_markup(here, empty_admin.document(here))
    empty_admin.submit(here, "Remove")

    assert list_sources(empty_home) == []
    assert not any(SECRET in each.text for each in answers)
    assert SECRET not in str(list_changes(empty_home.state, "", Paging()))


def test_a_refused_key_shows_on_the_start_screen(account, empty_admin, empty_home):
    def refuse(_call):
        raise RefusalError(401, "API key has been disabled")

    empty_admin.submit("/connect/mailchimp", "Test and connect", mailchimp_api_key=SECRET)
    account.before = refuse
    pull_source(empty_home, "mailchimp")

    assert "Mailchimp is failing. Mailchimp answered 401: API key" in empty_admin.read("/")
    assert "Failing Mailchimp answered 401" in empty_admin.read("/sources")
    seen_by_viewer = Client(empty_admin.app, empty_home.sessions["viewer"]).read("/")
    assert "Mailchimp is failing, so recent events may be missing" in seen_by_viewer


def test_the_endpoint_takes_the_secret_in_three_ways_and_no_other(empty_admin, empty_home, address):
    provider = Client(empty_admin.app)
    path, _, secret = address.partition("?secret=")
    assert path == "/hooks/send-grid"

    answers = [
        provider.post(address, json=row(page="a")),
        provider.post(path, json=row(page="b"), auth=("any", secret)),
        provider.post(path, json=row(page="c"), headers={"Authorization": f"Bearer {secret}"}),
        provider.post(path, json=row()),
        provider.post(address + "x", json=row()),
        provider.post(f"/hooks/other?secret={secret}", json=row()),
        provider.post(address, json={"hello": "world"}),
        provider.post(address, content=b" " * (4 * 2**20 + 1)),
    ]

    assert [each.status_code for each in answers] == [200, 200, 200, 403, 403, 403, 422, 413]
    assert pull_source(empty_home, "send-grid").rows == 3
    assert "Fresh 3 rows" in empty_admin.read("/sources")
    assert secret not in empty_admin.get("/sources/send-grid").text
    empty_admin.submit("/sources/send-grid", "Make a new address")
    assert provider.post(address, json=row()).status_code == 403


def test_a_post_that_cannot_be_stored_is_not_acknowledged(empty_admin, empty_home, address):
    empty_home.spool.write_text("in the way")

    assert Client(empty_admin.app).post(address, json=row()).status_code == 503


def test_a_key_in_the_settings_is_not_asked_for(empty_admin, empty_home):
    empty_home.settings_file.write_text('[writeback]\nklaviyo_api_key = "pk_1"\n')

    assert "The server has its key already" in empty_admin.read("/connect/klaviyo")


def test_a_sensitive_attribute_is_asked_about_and_the_url_is_not_shown(empty_admin, tmp_path):
    (database := tmp_path / "crm.db").touch()
    form = {
        "name": "CRM",
        "url": f"sqlite:///{database}",
        "query": "select 1 as id, 'ada@example.org' as email, 'Gold' as tier, 'x' as religion",
        "cursor": "id",
        "attributes": "tier, religion",
    }
    asked = empty_admin.submit("/connect/sql", "Test and connect", **form)
    assert "Sensitive columns that you may lawfully profile by" in text_of(asked)

    saved = empty_admin.submit("/connect/sql", "Test and connect", **form, confirmed="religion")

    assert "It gives tier, religion for each email. Not kept: id." in text_of(saved)
    assert "crm.db" not in asked.text + saved.text
