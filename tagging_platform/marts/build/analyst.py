"""`tagging dbt`: dbt on both projects, in a database that is the analyst's own."""

import subprocess
from collections.abc import Callable, Sequence

import duckdb

from tagging_platform.core.errors import InputError
from tagging_platform.marts.build.atomic_switch import CURRENT
from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.build.home_project import HomeProject
from tagging_platform.marts.build.lasting_sources import LastingSources, read_lasting_sources
from tagging_platform.marts.build.marts_build import building_marts
from tagging_platform.marts.dbt_project import DbtError, project_fingerprint
from tagging_platform.storage.home import Home
from tagging_platform.tagging.tags.withheld_pages import decisions_fingerprint

_BUILDERS = {"build", "run"}
_READERS = {"test", "show", "compile", "generate", "run-operation", "seed", "snapshot", "retry"}
_SELECTORS = ("-s", "--select", "-m", "--model", "--selector", "--exclude")


def run_dbt_as_analyst(home: Home, arguments: Sequence[str], say: Callable[[str], None]) -> int:
    """Runs dbt on the terminal, and returns its exit code."""
    words = set(arguments)
    needs_data = bool(words & (_BUILDERS | _READERS)) and not words & {"-h", "--help"}
    sources = current_sources(home, say) if needs_data else None
    folder = BuildCache(home).analyst
    project = HomeProject(home, folder, folder)
    with home.local_lock("analyst"):
        project.lay_out()
        if sources:
            builds_all = words & _BUILDERS and not any(w.startswith(_SELECTORS) for w in words)
            _prepare_database(project, say, with_working_tables=not builds_all)
    if sources and sources.events_left_out:
        say(
            f"The sources leave out {sources.events_left_out:,} events on sensitive pages, so "
            "totals that are built here are lower than the published ones."
        )
    command = [project.executable, *arguments]
    code = subprocess.run(command, env=project.environment, check=False).returncode  # noqa: S603 - the user's own command
    if code == 0 and "generate" in words:
        say("`tagging dbt docs serve` opens them in a browser.")
    return code


def current_sources(home: Home, say: Callable[[str], None]) -> LastingSources:
    """The last frozen sources, unless an upgrade, an erasure or a new flag may outdate them."""
    wanted = (BuildCache(home).epoch(), project_fingerprint(), decisions_fingerprint(home.state))
    sources = read_lasting_sources(home)
    if sources and (sources.epoch, sources.project, sources.decisions) == wanted:
        return sources
    say("Freezing the sources.")
    with building_marts(home) as build:
        sources = build.lasting_sources
    # An erasure meanwhile deletes them.
    return sources if read_lasting_sources(home) else current_sources(home, say)


def _prepare_database(
    project: HomeProject, say: Callable[[str], None], *, with_working_tables: bool
) -> None:
    """Every `ref` then works at once: a mart is the published one until the analyst builds it."""
    home = project.home
    published = [home.marts / file.name for file in (home.marts / CURRENT).glob("*.parquet")]
    try:
        project.register(published)
    except duckdb.IOException as error:
        raise InputError(f"Close the program that has {project.database} open: {error}") from None
    stamp = project.profiles_dir / f"built.{project_fingerprint()}"
    if stamp.exists() or not with_working_tables:
        return
    say(f"Building the staging and intermediate models in {project.profiles_dir}, this once.")
    marts = ("--exclude", *(file.stem for file in published)) if published else ()
    try:
        project.run("run", "--select", "package:dbt_interest", *marts)
    except DbtError:
        say("That failed. `tagging dbt build` says why.")
    else:
        stamp.touch()
