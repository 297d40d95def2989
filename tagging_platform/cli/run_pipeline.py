"""What `run` and `demo` both do: import, run the due work, publish, and report."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from more_itertools import peekable

from tagging_platform.activation.publishing.targets import TITLES, Target
from tagging_platform.activation.writeback.run_history import last_run
from tagging_platform.activation.writeback.sync_store import Sync
from tagging_platform.cli.output import say
from tagging_platform.cli.progress import stage_bars, step
from tagging_platform.core.errors import InputError, PlatformError, UnavailableError
from tagging_platform.core.gc_tuning import exempt_what_is_loaded
from tagging_platform.core.text.words import plural
from tagging_platform.ingest.bronze import earlier_imports
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.imports.importer import ImportReport, import_file
from tagging_platform.ingest.imports.named_inputs import expand_sources
from tagging_platform.ingest.inbox.inbox_import import LeftOutFile, folder_inbox, import_inbox
from tagging_platform.marts.dbt_project import DbtProject
from tagging_platform.operations.alerts import alert_dead_letters, alert_failure
from tagging_platform.operations.pipeline import order
from tagging_platform.operations.pipeline.backlog import campaigns_with_due_links
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake_owner import require_own_lake
from tagging_platform.storage.work.broker import workers_by_queue
from tagging_platform.storage.work.stages import Stage
from tagging_platform.storage.worker_home import QUEUES
from tagging_platform.tagging.unread_pages import queue_unread

if TYPE_CHECKING:
    from assets.launch import Launcher

# Every stage needs these two to be current, and they fetch and spend nothing.
_BOOKKEEPING = ("events", "links")


def import_and_report(home: Home, paths: Sequence[str], options: ImportOptions) -> tuple[int, int]:
    """Imports `paths`, or else the inbox. Returns how many files were read and set aside."""
    files = set_aside = 0
    for outcome in _import_paths(home, paths, options) if paths else _import_inbox(home, options):
        if isinstance(outcome, LeftOutFile) and not outcome.is_set_aside:
            say(outcome.cause)
            continue
        files += 1
        if isinstance(outcome, LeftOutFile):
            set_aside += 1
            say(f"Set aside: {outcome.cause}")
        elif outcome.is_new:
            say(
                f"Imported {outcome.name} ({outcome.source}): {outcome.rows_read:,} rows, "
                f"{plural(len(outcome.campaign_keys), 'campaign')}"
            )
            for note in outcome.notes:
                say(f"  {note}")
        else:
            say(f"{outcome.name} was imported before; nothing changed.")
    return files - set_aside, set_aside


def run_due_work(home: Home, stage: str | None = None) -> None:
    """Runs the due campaigns, or only `stage` of them, and then publishes the marts."""
    require_own_lake(home.lake, home.state)
    if stage in (None, "tags", "topics"):
        queue_unread(home)
    steps = [each for each in order.ORDER if _is_wanted(each, stage)]
    # Lazily, since what is due for a step depends on those before it.
    due = peekable((each, work) for each in steps if (work := each.due(home)))
    if not due:
        say("No work is due, and the marts are up to date.")
        return
    with step("Starting Dagster"), ThreadPoolExecutor() as meanwhile:
        # A new home's dbt project is parsed on the other core while Dagster is imported.
        parsing = meanwhile.submit(DbtProject(home).manifest)
        from assets.launch import Launcher

        parsing.result()
        launcher = Launcher(home)
    exempt_what_is_loaded()
    with closing(launcher):
        for each, work in due:
            _RUNNERS[each](launcher, work, stage)


def _is_wanted(each: order.Step, stage: str | None) -> bool:
    """Whatever the stage, the marts and their copies are brought up to date."""
    only_if = {
        order.CAMPAIGNS: stage != "marts",
        order.LEARNING: stage in (None, "tags"),
        order.WRITE_BACK: stage is None,
    }
    return only_if.get(each, True)


def _run_campaigns(launcher: "Launcher", due: Collection[str], stage: str | None) -> None:
    assets = sorted({*_BOOKKEEPING, stage}) if stage else None
    if launcher.home.settings.workers.broker_url:
        _warn_of_idle_queues(launcher.home, assets or QUEUES)
    with stage_bars(launcher.home):
        launcher.run_campaigns(due, assets)


def _learn(launcher: "Launcher", *_: object) -> None:
    with step("Learning from reviews"):
        launcher.learn_from_reviews()
    # A better model is given the pages that still wait for a review.
    with stage_bars(launcher.home):
        launcher.run_campaigns(campaigns_with_due_links(launcher.home, [Stage.TAGS]), ["tags"])


def _build_marts(launcher: "Launcher", *_: object) -> None:
    with step("Building and testing the marts"):
        launcher.build_marts()


def _write_back(launcher: "Launcher", syncs: Sequence[Sync], *_: object) -> None:
    with step("Syncing the lists that follow the marts"):
        launcher.write_back()
    for sync in syncs:
        if run := last_run(launcher.home, sync):
            say(f"{sync.list_name!r} in {sync.platform}: {run.summary()}")


def _publish_elsewhere(launcher: "Launcher", targets: Collection[Target], *_: object) -> None:
    """Publishes to each store independently, and raises the last failure at the end."""
    failures = []
    for target in targets:
        try:
            with step(f"Publishing to {TITLES[target]}"):
                launcher.publish_to(target)
        except PlatformError as error:
            failures.append(error)
    for failure in failures[:-1]:
        say(f"Error: {failure}")
    if failures:
        raise failures[-1]


_RUNNERS: dict[order.Step, Callable[..., None]] = {
    order.CAMPAIGNS: _run_campaigns,
    order.LEARNING: _learn,
    order.MARTS: _build_marts,
    order.WRITE_BACK: _write_back,
    order.PUBLISHING: _publish_elsewhere,
}


@contextmanager
def alerting(home: Home) -> Iterator[None]:
    """Sends an alert if the block fails or dead letters rise. A failed alert is printed."""
    try:
        yield
    except Exception:
        with _saying_failure():
            alert_failure(home.settings.alerts, "`tagging run`", None)
        raise
    with _saying_failure():
        alert_dead_letters(home)


@contextmanager
def _saying_failure() -> Iterator[None]:
    try:
        yield
    except UnavailableError as error:
        say(str(error))


def _warn_of_idle_queues(home: Home, queues: Sequence[str]) -> None:
    served = workers_by_queue(home.settings.workers)
    if idle := [queue for queue in queues if not served[queue]]:
        say(f"No worker serves {', '.join(idle)}. The run waits until `tagging worker` starts.")


def _import_paths(
    home: Home, paths: Sequence[str], options: ImportOptions
) -> Iterator[ImportReport | LeftOutFile]:
    """A file that was taken back is imported again if it is named, but not with its folder."""
    named, taken_back = set(map(Path, paths)), earlier_imports.taken_back(home.state)
    for source in expand_sources(paths):
        try:
            may_be_back = taken_back and isinstance(source, Path) and source not in named
            if may_be_back and earlier_imports.hash_content(Path(source)) in taken_back:
                cause = f"{source} was taken back, and is imported only if you name the file."
                yield LeftOutFile(str(source), cause, is_set_aside=False)
            else:
                yield import_file(home, source, options)
        except InputError as error:
            yield LeftOutFile(str(source), str(error), is_set_aside=True)


def _import_inbox(home: Home, options: ImportOptions) -> Iterator[ImportReport | LeftOutFile]:
    inbox = folder_inbox(home)
    due = list(inbox.due())
    # A user who runs the command has finished copying, so only files still open are skipped.
    for name in sorted(set(due).difference(inbox.location.settled(due, 0))):
        say(f"{name} is still being written, and is left for the next run.")
    yield from _import_paths(home, [str(lookup) for lookup in options.lookups], ImportOptions())
    yield from import_inbox(home, replace(options, lookups=()))
