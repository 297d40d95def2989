"""The demo's home. It is given the simulated year once, and then keeps what is done in it."""

import re
import shutil
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import NamedTuple

import polars as pl

from tagging_platform.core import clock
from tagging_platform.core.errors import InputError
from tagging_platform.ingest.attributes.attribute_import import store_attributes
from tagging_platform.marts.holdouts.enrolments import enrol_addresses
from tagging_platform.marts.segments.catalogue import list_segments
from tagging_platform.marts.segments.holdout_store import HoldoutPlan, holdout_of, start_holdout
from tagging_platform.marts.segments.rules import read_rule
from tagging_platform.marts.segments.segment_store import create_segment
from tagging_platform.operations.demo.simulated_year import (
    DONATION,
    HELD_OUT_SHARE,
    AppealTrial,
    Year,
    simulate_year,
)
from tagging_platform.storage.home import Home
from tagging_platform.storage.work.locks import acquire_or_raise
from tagging_platform.tagging.scheme_changes import import_file
from tagging_platform.taxonomy.taxonomy_files import starters
from tagging_platform.taxonomy.versions import current_version

USUAL_PORT = 8765
DRAFT = "Robotics special (simulated draft)"
HELD_OUT_SEGMENT = "Readers of the giving issue (simulated)"

_AUTHOR = "demo"
_MARKER = "made_by_demo"
_SETTINGS = f"""\
# The example site is served on loopback, which is refused unless it is listed.
[crawl]
allow_hosts = ["127.0.0.1"]

[ingest.goals."{DONATION}"]
events = ["donation"]
"""


def site_port(path: Path) -> int:
    """The port that the links of the demo's home at `path` have, or would have in a new one."""
    found = _in_marker(path, r":(\d+)")
    return int(found) if found else USUAL_PORT


def delete_demo_home(path: Path) -> None:
    """Deletes an earlier demo's home. Any other folder is left alone."""
    if not (path / _MARKER).exists():
        return
    busy = InputError(f"An earlier demo is still serving {path}. Stop it first.")
    with acquire_or_raise(Home(path).local_lock("serve"), busy):
        pass
    shutil.rmtree(path)


def open_demo_home(path: Path) -> Home:
    marker = path / _MARKER
    if not marker.exists():
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{path} is not a demo's home. Choose another with --home.")
        path.mkdir(parents=True, exist_ok=True)
        marker.touch()
    if not Home(path).settings_file.exists():
        Home(path).settings_file.write_text(_SETTINGS, encoding="utf-8")
    return Home.open(path)


def begin_story(home: Home, origin: str) -> Year | None:
    """Puts a year that ends today in the inbox. None if the home has had its year."""
    with home.state.read() as connection:
        if current_version(connection):
            return None
    # A start that was cut short must write the same files again, even on a later day.
    begun = _in_marker(home.path, r"ends on ([\d-]+)")
    today = date.fromisoformat(begun) if begun else clock.now().date()
    (home.path / _MARKER).write_text(
        f"`tagging demo --fresh` empties this folder. Its site is at {origin}\n"
        f"Its simulated year ends on {today}.\n"
    )
    year = simulate_year(origin, datetime.combine(today, time(), UTC))
    write_logs(year, home.inbox)
    return year


def write_logs(year: Year, folder: Path) -> None:
    logs: dict[str, Sequence[NamedTuple]] = {"Email": year.email, "Site": year.site}
    for name, rows in logs.items():
        log = pl.DataFrame(rows, rows[0]._fields, orient="row", infer_schema_length=None)
        in_order = log.sort("time", maintain_order=True)
        in_order.write_csv(folder / f"{name} (simulated).csv", datetime_format="%Y-%m-%dT%H:%M:%SZ")
    (folder / f"{DRAFT}.txt").write_text("\n".join(year.draft) + "\n", encoding="utf-8")


def finish_story(home: Home, year: Year) -> None:
    """Does what the university's marketer would have done. The logs must have been imported."""
    people = pl.DataFrame(year.attributes, infer_schema_length=None)
    store_attributes(home, people, people.drop("email").columns, source="Records (simulated)")
    _add_holdout(home, year.trial)
    # The taxonomy comes last, so a start that was cut short is made again.
    import_file(home, starters()["university"], _AUTHOR, "The university starter")


def _add_holdout(home: Home, trial: AppealTrial) -> None:
    rule = read_rule({"kind": "clicked", "campaign": trial.bulletin})
    made = [each for each in list_segments(home) if each.name == HELD_OUT_SEGMENT]
    segment = made[0] if made else create_segment(home, HELD_OUT_SEGMENT, rule, _AUTHOR)
    plan = HoldoutPlan(HELD_OUT_SHARE, DONATION)
    holdout = holdout_of(home, segment) or start_holdout(
        home, segment.segment_id, plan, _AUTHOR, started_at=trial.started_at
    )
    groups = pl.DataFrame(list(trial.is_held_out.items()), ["email", "is_held_out"], orient="row")
    enrol_addresses(home, holdout, groups.with_columns(enrolled_at=trial.started_at))


def _in_marker(path: Path, pattern: str) -> str | None:
    """The pattern's group, in the note that marks a demo's home."""
    marker = path / _MARKER
    found = re.search(pattern, marker.read_text(encoding="utf-8")) if marker.exists() else None
    return found[1] if found else None
