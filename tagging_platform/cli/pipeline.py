"""Commands that run the pipeline."""

import os
import signal
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tagging_platform.cli.import_options import import_options
from tagging_platform.cli.lazy_home import open_home
from tagging_platform.cli.output import say, show
from tagging_platform.cli.sources import pull_and_report, refuse_unpulled
from tagging_platform.core.errors import InputError

if TYPE_CHECKING:
    from tagging_platform.storage.home import Home

_STAGES = (
    "events",
    "links",
    "snapshots",
    "clean_text",
    "tags",
    "topics",
    "clusters",
    "interest_matrix",
    "marts",
)
_STAGES_BY_VERB = {"crawl": "snapshots", "extract": "clean_text", "tag": "tags"}
# These would point the demo at the user's real stores, lists and agents, or at a model that costs
# money, or would expire its logs.
_KEPT_FROM_DEMO = (
    "TAGGING_STATE",
    "TAGGING_LAKE",
    "TAGGING_WORKERS",
    "TAGGING_CLICKHOUSE",
    "TAGGING_PUBLISH",
    "TAGGING_ALERTS",
    "TAGGING_WRITEBACK",
    "TAGGING_AGENTS",
    "TAGGING_PRIVACY__RETENTION",
    "TAGGING_MODEL__PROVIDER",
    "TAGGING_CRAWL__ALLOW",
)


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@import_options
@click.option(
    "--stage",
    type=click.Choice([*_STAGES, *_STAGES_BY_VERB]),
    help="Do only this stage's due work.",
)
def run(paths: tuple[str, ...], stage: str | None, **options: Any) -> None:  # noqa: ANN401 - Click's values
    """Import logs, run all due work and publish the marts.

    Each PATH is a file, a folder or a sitemap's URL. With none, the inbox is imported and
    the sources are pulled.
    """
    from tagging_platform.cli.run_pipeline import alerting, import_and_report, run_due_work
    from tagging_platform.cli.run_summary import left_out_lines, summary
    from tagging_platform.ingest.bronze.import_options import ImportOptions
    from tagging_platform.operations.privacy.maintenance import run_privacy_maintenance

    home = open_home()
    with alerting(home):
        imported, set_aside = import_and_report(home, paths, ImportOptions(**options))
        unpulled = [] if paths or stage else pull_and_report(home, (), by_hand=False)
        for line in run_privacy_maintenance(home):
            say(line)
        if imported or not set_aside:
            run_due_work(home, stage and _STAGES_BY_VERB.get(stage, stage))
            show(summary(home))
        else:
            show(left_out_lines(home))
    if set_aside:
        raise InputError(
            f"{set_aside} of {imported + set_aside} files could not be read; see above."
        )
    refuse_unpulled(unpulled)


@click.command()
def serve() -> None:
    """Start the console, the Dagster UI and the sensors, which run whatever lands in the inbox."""
    _serve(open_home())


@click.command()
@click.option("--no-serve", is_flag=True, help="Stop once the marts are published.")
@click.option("--fresh", is_flag=True, help="First delete all that the demo's home holds.")
@click.option(
    "--home",
    "path",
    type=click.Path(path_type=Path),
    help="Where to make the demo's home.  [default: your home's path, plus _demo]",
)
def demo(*, no_serve: bool, fresh: bool, path: Path | None) -> None:
    """Run the real pipeline on an invented university's site and a simulated year of clicks.

    Uploads, reviews and accounts stay in the demo's home from one start to the next.
    """
    from tagging_platform.cli.run_pipeline import import_and_report, run_due_work
    from tagging_platform.cli.run_summary import summary
    from tagging_platform.cli.servers.example_site import serving_example_site
    from tagging_platform.ingest.bronze.import_options import ImportOptions
    from tagging_platform.operations.demo import demo_home
    from tagging_platform.storage.home import home_path

    for name in [name for name in os.environ if name.upper().startswith(_KEPT_FROM_DEMO)]:
        del os.environ[name]
    path = (path or Path(f"{home_path()}_demo")).absolute()
    if fresh:
        demo_home.delete_demo_home(path)
    with serving_example_site(demo_home.site_port(path)) as origin:
        home = demo_home.open_demo_home(path)
        _set_up(home)
        say(f"Serving an invented university at {origin}; the clicks on it are simulated.")
        say(f"Your uploads and reviews stay in {path}, until `tagging demo --fresh` empties it.")
        year = demo_home.begin_story(home, origin)
        import_and_report(home, (), ImportOptions())
        if year:
            demo_home.finish_story(home, year)
        run_due_work(home)
        show(summary(home))
        if not no_serve:
            _serve(home)


@click.command()
def setup() -> None:
    """Find or install Chromium, and download the embedded model."""
    from tagging_platform.storage.home import Home

    _set_up(Home())


def _set_up(home: "Home") -> None:
    from tagging_platform.pages.crawl.chromium import ensure_chromium
    from tagging_platform.tagging.models.embedder import ensure_model

    ensure_chromium(home.settings.crawl, say)
    ensure_model(home.settings.model, say)


def _serve(home: "Home") -> None:
    from tagging_platform.activation.clickhouse.sync_worker import sync_worker_thread
    from tagging_platform.cli.progress import step
    from tagging_platform.cli.servers.activity import watch_activity
    from tagging_platform.cli.servers.console_server import serving_console
    from tagging_platform.cli.servers.dagster_server import only_server, serving_dagster
    from tagging_platform.console.auth.invitations import first_admin_link
    from tagging_platform.marts.dbt_project import home_project_fingerprint

    # Started in the background by a shell, the process would otherwise ignore SIGINT.
    for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        stack.enter_context(only_server(home))
        console = stack.enter_context(serving_console(home))
        show([f"Console     {home.settings.serve.console_origin}"])
        if link := first_admin_link(home):
            show([f"First admin {link}"])
            say("Open that link to create your account. It works once.")
        with step("Starting the Dagster UI"):
            server = stack.enter_context(serving_dagster(home))
        inboxes = filter(None, (home.inbox, home.settings.lake.inbox_url))
        show([f"Dagster UI  {server.url}", *(f"Inbox       {inbox}" for inbox in inboxes)])
        if home.settings.clickhouse.url:
            stack.enter_context(sync_worker_thread(home.path, say))
        say("Upload a log or drop one in the inbox, and the marts follow. Ctrl-C stops.")
        console.warm_up()
        models = home_project_fingerprint(home)
        for news in watch_activity(home, server.url):
            server.check_running()
            server.rotate_log()
            console.check_running()
            for line in news:
                say(line)
            if news and models != (models := home_project_fingerprint(home)):
                server.reload_definitions()
    say("Stopped.")


COMMANDS: list[click.Command] = [run, serve, demo, setup]
