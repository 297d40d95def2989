"""What `console.common` does for any screen, shown on a few routes made for the purpose."""

from typing import Annotated

import httpx2
import pytest
from fastapi import APIRouter, File, Form, Response, UploadFile

from tagging_platform.cli.servers.console_server import serving_console
from tagging_platform.console.app import create_app
from tagging_platform.console.auth.roles import Role
from tagging_platform.console.auth.tokens import create_token
from tagging_platform.console.common import AsAdmin, AsViewer, page_router, template_filters
from tagging_platform.console.common.guarded_routes import BODY_LIMIT_MB
from tagging_platform.console.common.template_filters import without_commands
from tagging_platform.console.routers import ROUTERS
from tagging_platform.core.errors import InputError
from tagging_platform.core.files.limits import MB
from tagging_platform.storage.home import Home
from tests.console.clients import Client, live_console, shared_app, text_of
from tests.console.homes import PASSWORD

trial = page_router("/trial")


@trial.post("/{recipient_id}/notes/{number}")
def add_note(context: AsAdmin, recipient_id: str, number: int, text: Annotated[str, Form()] = ""):
    """Add a note."""
    if number < 0:
        raise InputError(f"No note for {recipient_id}.")
    return context.done("/account", text)


@trial.post("/upload")
def upload(context: AsAdmin, file: Annotated[UploadFile, File()]):
    return context.done("/account", f"{file.size} bytes")


@trial.get("/crash")
def crash(_context: AsViewer):
    raise RuntimeError("a secret")


@trial.get("/new-mart")
def new_mart(context: AsViewer):
    context.marts.execute("from a_later_releases_mart")


@pytest.fixture
def app(home):
    return shared_app("trial", home, [*ROUTERS, trial])


def test_a_route_that_declares_no_role_stops_the_console_from_starting(home):
    unguarded = APIRouter()
    unguarded.get("/open")(lambda: "anyone")

    with pytest.raises(TypeError, match="must take one of"):
        page_router().get("/open")(lambda: "anyone")
    with pytest.raises(TypeError, match="/open must be on"):
        create_app(home, [unguarded])


def test_a_change_is_logged_unasked_and_without_the_person(admin):
    admin.post("/trial/abc123/notes/7")
    admin.post("/trial/abc123/notes/7", data={"text": "Wrote to ada@example.org today"})
    admin.post("/trial/abc123/notes/-1")

    logged = admin.get("/api/changes?search=note").json()["items"]

    assert [(each["author"], each["action"], each["detail"]) for each in logged] == [
        ("admin", "Add a note", "Wrote to [address] today"),
        ("admin", "Add a note", "/trial/…/notes/7"),
    ]


def test_a_message_is_shown_once_and_as_text(admin):
    shown = admin.post("/trial/a/notes/1", data={"text": "<b>Saved</b>; é\r\n"})

    assert "<b>Saved</b>; é" in text_of(shown)
    assert "Saved" not in admin.read("/account")


def test_a_refused_form_cannot_be_used_to_open_a_page_above_ones_role(viewer):
    typed = {"current": "wrong", "password": PASSWORD, "_page": "/people"}

    assert viewer.post("/account/password", data=typed).status_code == 403


def test_a_stranger_learns_only_that_the_console_is_up(stranger):
    assert stranger.get("/healthz").json() == {"status": "ok"}
    assert stranger.get("/no-such-page").url.path == "/sign-in"
    for path in ("/api/no-such-route", "/api/openapi.json"):
        assert stranger.get(path).status_code == 401
    assert stranger.get("/static/%2e%2e/app.py").status_code == 404
    assert (
        stranger.post("/sign-in", data={"name": "admin", "password": PASSWORD}).status_code == 403
    )


def test_only_our_own_host_names_are_answered_and_settings_apply_at_once(home, admin):
    team = {"Host": "tags.example.edu"}
    assert admin.get("/sign-in", headers=team).status_code == 400

    with home.settings_file.open("a") as settings:
        settings.write('[serve]\nconsole_url = "https://tags.example.edu"\n')

    response = Client(admin.app).get("/sign-in", headers=team)
    assert response.status_code == 200
    assert "Secure" in response.headers["Set-Cookie"]
    assert admin.get("/sign-in", headers={"Host": "tags.example.edu.test"}).status_code == 400


def test_broken_settings_are_reported_to_admins_and_the_console_goes_on(home, admin, viewer):
    home.settings_file.write_text("[crawl]\nper_hots = 2\n")

    assert "did you mean per_host" in admin.read("/account")
    assert "per_host" not in viewer.read("/account")
    home.settings_file.write_text("")
    assert "per_host" not in admin.read("/account")


def test_even_a_crash_has_the_security_headers_and_tells_nothing(app, original):
    client = Client(app, original.sessions["viewer"], raise_server_exceptions=False)

    response = client.get("/trial/crash")

    assert response.status_code == 500
    assert "a secret" not in response.text
    assert "script-src 'self';" in response.headers["Content-Security-Policy"]
    assert response.headers["Cache-Control"] == "no-store"


def test_marts_from_before_an_upgrade_give_a_wait_and_not_a_crash(home, viewer):
    (home.marts / ".inputs").write_text("an earlier release's")

    assert "being rebuilt" in text_of(viewer.get("/trial/new-mart"))


def test_only_an_upload_may_be_large_and_only_up_to_its_limit(home, admin):
    home.settings_file.write_text(f"[serve]\nmax_upload_mb = {BODY_LIMIT_MB + 1}\n")
    large = b"x" * (BODY_LIMIT_MB * MB + 1)

    assert f"{len(large)} bytes" in text_of(admin.post("/trial/upload", files={"file": large}))
    assert "limit of 5 MB" in text_of(admin.post("/trial/upload", files={"file": large * 2}))
    assert admin.post("/trial/a/notes/1", files={"file": large}).status_code == 413


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(home, monkeypatch):
    token = create_token(home.state, "test", Role.ADMIN, "test")
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    chunks = (b" " * MB for _ in range(BODY_LIMIT_MB + 1))

    with live_console(home, monkeypatch) as origin:
        response = httpx2.post(f"{origin}/api/imports/links", content=chunks, headers=headers)
        with pytest.raises(InputError, match="CONSOLE_PORT"), serving_console(Home(home.path)):
            pass

    assert response.status_code == 413
    assert response.json()["detail"] == "That is more than the limit of 4 MB."


def test_the_api_documents_each_route_with_its_role_and_answer(app, viewer):
    document = viewer.get("/api/openapi.json").json()
    words = viewer.read("/api-reference")

    for route in (route for route in app.state.routes if route.path.startswith("/api/")):
        [method] = route.methods
        operation = document["paths"][route.path_format][method.lower()]
        assert operation["x-role"] == route.role
        assert f"{method} {route.path_format} {operation['description'][:10]}" in words
        # A download, or another protocol, says so by its class.
        is_record = route.status_code != 204 and route.response_class is not Response
        assert route.response_model or not is_record, route.path


@pytest.mark.parametrize(
    ("share", "written"),
    [(0, "0%"), (0.004, "<1%"), (0.005, "<1%"), (0.5, "50%"), (0.995, ">99%"), (1, "100%")],
)
def test_a_share_is_never_rounded_to_none_or_all(share, written):
    assert template_filters.percent(share) == written


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("There is no rule 3. See `tagging rules list`.", "There is no rule 3."),
        ("Rows are under “May”. --campaign or ingest.files renames them.", "Rows are under “May”."),
        ("It failed. `tagging doctor` checks it. Nothing is lost.", "It failed. Nothing is lost."),
        ("Raise the cap (model.monthly_cap_usd), or wait.", "Raise the cap, or wait."),
        ("It is empty. Check lake.url. See state.csv.", "It is empty. See state.csv."),
        ("There is no topic 'a --flag'.", "There is no topic 'a --flag'."),
    ],
)
def test_advice_for_a_terminal_is_left_out_of_a_message(message, shown):
    assert without_commands(message) == shown
