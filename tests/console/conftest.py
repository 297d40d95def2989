import json
import os
import shutil
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

from tagging_platform.console.common.request_context import SESSION_COOKIE
from tagging_platform.core.settings.crawl import CrawlSettings
from tagging_platform.pages.crawl.chromium import Chromium
from tagging_platform.storage.home import Home
from tests.console import homes
from tests.console.clients import Client, live_console, shared_app, watch
from tests.marts.compiled import CompiledProject
from tests.sharing import default_settings


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """Built once for all workers. Name a folder in KEEP_CONSOLE_HOME to keep it between runs."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    path = Path(os.environ.get("KEEP_CONSOLE_HOME") or shared / "console_home")
    sessions = path / "sessions.json"
    with default_settings(), FileLock(f"{path}.lock"):
        if not sessions.exists():
            path.mkdir(parents=True)
            (path / "settings.toml").write_text(homes.SETTINGS)
            with closing(Home.open(path)) as home:
                sessions.write_text(json.dumps(homes.make_home(home)))
        project = CompiledProject(Home(path))
    return SimpleNamespace(path=path, sessions=json.loads(sessions.read_text()), project=project)


@pytest.fixture
def home(original, open_home, tmp_path):
    """The test's own copy of the home that `homes.make_home` describes."""
    unneeded = shutil.ignore_patterns("dbt")
    shutil.copytree(original.path, tmp_path / "home", symlinks=True, ignore=unneeded)
    return open_home()


@pytest.fixture(scope="session")
def empty_original(tmp_path_factory):
    with default_settings(), closing(Home.open(tmp_path_factory.mktemp("empty_console"))) as home:
        return home.path, homes.join_all(home)


@pytest.fixture
def empty_home(empty_original, tmp_path):
    """It has nothing but the three users, whose sessions are in `empty_home.sessions`."""
    path, sessions = empty_original
    with closing(Home.open(shutil.copytree(path, tmp_path / "empty"))) as home:
        home.sessions = sessions
        yield home


@pytest.fixture
def app(home):
    return shared_app("full", home)


@pytest.fixture
def viewer(app, original):
    return Client(app, original.sessions["viewer"])


@pytest.fixture
def reviewer(app, original):
    return Client(app, original.sessions["reviewer"])


@pytest.fixture
def admin(app, original):
    return Client(app, original.sessions["admin"])


@pytest.fixture
def stranger(app):
    return Client(app)


@pytest.fixture
def empty_admin(empty_home):
    return Client(shared_app("empty", empty_home), empty_home.sessions["admin"])


@pytest.fixture
def publish_marts(home, original):
    """Call it to rebuild the marts of `home`."""
    return lambda: homes.publish_marts(home, original.project)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=Chromium(CrawlSettings()).program())


@contextmanager
def pages_of(browser, home, sessions, monkeypatch):
    watched = []
    with ExitStack() as stack:
        origin = stack.enter_context(live_console(home, monkeypatch))

        def _open(role, **options):
            context = stack.enter_context(browser.new_context(base_url=origin, **options))
            if role:
                cookie = {"name": SESSION_COOKIE, "value": sessions[role], "url": origin}
                context.add_cookies([cookie])
            page = context.new_page()
            page.problems = watch(page)
            watched.append(page)
            return page

        yield _open
    assert [problem for page in watched for problem in page.problems] == []


@pytest.fixture
def open_page(browser, home, original, monkeypatch):
    """Gives a browser page in a role, or None's. The test fails if the page reports a problem."""
    with pages_of(browser, home, original.sessions, monkeypatch) as opener:
        yield opener


@pytest.fixture
def empty_page(browser, empty_home, monkeypatch):
    with pages_of(browser, empty_home, empty_home.sessions, monkeypatch) as opener:
        yield opener("admin")


@pytest.fixture
def page(open_page):
    return open_page("admin")
