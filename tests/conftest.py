import gc
import os
from datetime import timedelta
from unittest import mock

import pytest
from argon2 import PasswordHasher, profiles
from click.testing import CliRunner
from hypothesis import settings

from tagging_platform.cli.main import main
from tagging_platform.console.auth import credentials
from tagging_platform.core import clock
from tagging_platform.core.gc_tuning import collect_less_often
from tagging_platform.core.proxies import LOOPBACK_HOSTS, exempt_from_proxy
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.database import State, create_engine
from tests import dbt_parse, sharing
from tests.services.servers import Postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
collect_less_often()
# The machine's proxy may be needed to download a model, but no test's own requests go to it.
exempt_from_proxy(*LOOPBACK_HOSTS, "127.0.0.2", ".test", ".invalid", ".example")
exempt_from_proxy("example.com", "example.edu", "example.org")

CHEAP_HASHER = PasswordHasher.from_parameters(profiles.CHEAPEST)
# A test that uses one of these, even through another fixture, needs dbt or a browser.
SLOW_FIXTURES = {"browser", "crawl", "empty_build", "original", "planted", "remote_browser"}
WHOLE_RUNS = ("tests/end_to_end/", "tests/upgrade/")
# Those that mostly wait go first, while the linters can use the core. Whole runs take longest, and
# would leave a core idle if they came last.
FIRST = ("tests/end_to_end/test_serve.py", "tests/pages/crawl/", *WHOLE_RUNS)


def pytest_addoption(parser):
    parser.addoption(
        "--postgres", action="store_true", help="Keep each test's state in a PostgreSQL database."
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(WHOLE_RUNS) or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
    items.sort(key=lambda item: _place_in_order(item.nodeid))


def _place_in_order(test):
    return next((n for n, start in enumerate(FIRST) if test.startswith(start)), len(FIRST))


def pytest_collection_finish():
    """What has been imported lives to the end, so no search for cycles need go through it."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _shared_set_up(tmp_path_factory):
    """This reaches no other process, so whole runs migrate, embed and hash as a user's do."""
    with (
        sharing.copying_new_states(tmp_path_factory.mktemp("template") / "state.db"),
        sharing.quicker_states(),
        sharing.remembering_certificates(),
        sharing.remembering_embeddings(),
        dbt_parse.sharing_parses(),
        mock.patch.object(credentials, "_HASHER", CHEAP_HASHER),
    ):
        yield


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_template(postgres, tmp_path_factory):
    """The name of a database that the migrations built."""
    url = postgres.new_database()
    State.open(url, tmp_path_factory.mktemp("template") / "state.db").close()
    return url.rpartition("/")[2]


@pytest.fixture
def postgres_state(postgres, postgres_template):
    """The URL of a new state. Left to the end, hundreds of them would take minutes to delete."""
    url = postgres.new_database(postgres_template)
    engine = create_engine(url)
    sharing.renew_installation(engine)
    engine.dispose()
    yield url
    postgres.drop_database(url)


@pytest.fixture(autouse=True)
def isolated_environment(request, monkeypatch, tmp_path):
    """No test sees the developer's home, settings or keys."""
    for name in list(os.environ):
        if name.startswith(("TAGGING_", "OPENAI_", "DAGSTER_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TAGGING_HOME", str(tmp_path / "home"))
    if request.config.getoption("--postgres"):
        monkeypatch.setenv("TAGGING_STATE__URL", request.getfixturevalue("postgres_state"))


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on."""

    def _later(**delay):
        then = clock.now() + timedelta(**delay)
        monkeypatch.setattr(clock, "now", lambda: then)

    return _later


@pytest.fixture
def open_home(monkeypatch):
    """Opens the test's home with settings such as `crawl__per_host="2"`, which stay in force."""
    opened = []

    def _open(**overrides):
        for key, value in overrides.items():
            monkeypatch.setenv(f"TAGGING_{key.upper()}", str(value))
        opened.append(Home.open())
        return opened[-1]

    yield _open
    for home in opened:
        home.close()


@pytest.fixture
def home(open_home):
    return open_home()


@pytest.fixture
def tagging():
    """Runs a `tagging` command in this process."""

    def _invoke(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return _invoke
