"""Ways to visit the console: in this process, or in a real browser."""

import re
import socket
from contextlib import contextmanager
from functools import partial

import lxml.html
from starlette.testclient import TestClient

from tagging_platform.cli.servers import console_server
from tagging_platform.console.app import create_app
from tagging_platform.console.common.live_home import LiveHome
from tagging_platform.console.common.request_context import SESSION_COOKIE
from tagging_platform.console.routers import ROUTERS
from tagging_platform.storage.home import Home

COMMAND = re.compile(r"(`|<code>)tagging\b|(?<![\w(-])--[a-z]{3}|\bTAGGING_[A-Z]|settings\.toml")
PATIENCE_MS = 60_000
_APPS = {}


class Client(TestClient):
    """Follows redirects, and sends the CSRF token as the console's own scripts do."""

    def __init__(self, app, session=None, **options):
        super().__init__(app, base_url="http://127.0.0.1", **options)
        if session:
            self.cookies.set(SESSION_COOKIE, session, domain="127.0.0.1")
            token = self.document("/account").xpath("//meta[@name='csrf-token']/@content")
            self.headers["X-CSRF-Token"] = token[0]

    def document(self, address):
        response = self.get(address)
        assert response.status_code == 200, text_of(response)
        return lxml.html.fromstring(response.text)

    def read(self, address):
        """The words on a page."""
        return _words(self.document(address))

    def submit(self, address, button, /, files=None, **typed):
        """Sends the first form at `address` with a button of this text or ARIA label."""
        named = "(//button[normalize-space() = $name or @aria-label = $name])[1]"
        [pressed] = self.document(address).xpath(named, name=button)
        form = next(pressed.iterancestors("form"))
        values = {}
        for name, value in form.form_values():
            values.setdefault(name, []).append(value)
        if pressed.get("name"):
            values[pressed.get("name")] = pressed.get("value")
        return self.post(pressed.get("formaction", form.action), data=values | typed, files=files)


def shared_app(name, home, routers=ROUTERS):
    """Making an application takes half a second, so each is kept and given the test's home."""
    if name not in _APPS:
        _APPS[name] = create_app(home, routers)
    _APPS[name].state.home = LiveHome(home)
    return _APPS[name]


def text_of(response):
    return _words(lxml.html.fromstring(response.text))


def _words(document):
    return " ".join(" ".join(document.xpath("//main//text()") or document.itertext()).split())


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def live_console(home, monkeypatch):
    """Yields the origin of a real server."""
    monkeypatch.setenv("TAGGING_SERVE__CONSOLE_PORT", str(free_port()))
    served = Home.open(home.path)
    monkeypatch.setattr(console_server, "create_app", partial(shared_app, f"live {home.path.name}"))
    with console_server.serving_console(served):
        yield served.settings.serve.console_origin
    served.close()


def press(page, name):
    """Presses a button in a browser, and waits for the page that it leads to."""
    with page.expect_navigation(timeout=PATIENCE_MS):
        page.get_by_role("button", name=name, exact=True).click(timeout=PATIENCE_MS)


def watch(page):
    """A list that fills with script errors, CSP violations, failed loads and stray alerts."""
    problems = []

    def on_console(message):
        # Chromium reports a refused form's own status as an error too.
        is_refusal = "status of 4" in message.text and "/static/" not in message.location["url"]
        if message.type == "error" and not is_refusal:
            problems.append(message.text)

    def on_dialog(dialog):
        if dialog.type != "confirm":
            problems.append(f"{dialog.type}: {dialog.message}")
        dialog.accept()

    page.on("console", on_console)
    page.on("dialog", on_dialog)
    page.on("pageerror", lambda error: problems.append(str(error)))
    return problems
