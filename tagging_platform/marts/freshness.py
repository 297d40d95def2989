"""Whether the published marts reflect everything that is stored."""

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path

import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.core.atomic_files import replacing
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.marts.dbt_project import (
    DATABASE_NAME,
    home_project_fingerprint,
    project_fingerprint,
)
from tagging_platform.marts.health_sources import CERTIFICATES, SPENDING
from tagging_platform.storage.exclusions import load_exclusions
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.segments import segments

# Settings that cannot change a number in the marts.
_INERT_SECTIONS = {
    *("agents", "alerts", "clickhouse", "crawl", "insights", "marts"),
    *("publish", "serve", "workers", "writeback"),
}
_BEGAN_AT = ".began_at"
_INPUTS = ".inputs"
_BROKEN_MODELS = ".broken_models"
_HAS_WINDOW = sa.select(sa.exists().where(segments.c.has_window, ~segments.c.is_deleted))


def published_database(home: Home) -> Path:
    return home.marts / DATABASE_NAME


def failed_build_note(home: Home) -> Path:
    """Holds the id of the last Dagster run that failed to build the marts."""
    return home.cache / "failed_build"


def inputs_fingerprint(home: Home) -> str:
    """A cheap fingerprint of the state, the settings, the exclusions and the dbt project.

    While any segment looks at "the last N days", it also changes at midnight, UTC.
    """
    # Audits and model calls are stored as bookkeeping, which leaves the revision as it is.
    with home.state.read() as connection:
        health = [list(row) for q in (SPENDING, CERTIFICATES) for row in connection.execute(q)]
        has_window = connection.scalar(_HAS_WINDOW)
    return fingerprint(
        home.state.revision(),
        health,
        home.settings.model_dump(mode="json", exclude=_INERT_SECTIONS),
        load_exclusions(home.exclusions_file).fingerprint,
        project_fingerprint(),
        home_project_fingerprint(home),
        clock.now().date() if has_window else None,
    )


def are_marts_current(home: Home) -> bool:
    published = published_inputs(home)
    return published is not None and published == inputs_fingerprint(home)


def is_rebuild_due(home: Home) -> bool:
    """Whether there are marts, and newer ones are on their way."""
    return published_inputs(home) not in (None, inputs_fingerprint(home))


def published_inputs(home: Home) -> str | None:
    """The fingerprint from which the published marts were built, if there are any."""
    stamp = _stamp(home)
    if not (stamp.exists() and published_database(home).exists()):
        return None
    return stamp.read_text(encoding="utf-8")


def seconds_since_published(home: Home) -> float | None:
    stamp = _stamp(home)
    return clock.now().timestamp() - stamp.stat().st_mtime if stamp.exists() else None


def published_began_at(home: Home) -> datetime | None:
    """When the build of the published marts began."""
    try:
        return datetime.fromisoformat((home.marts / _BEGAN_AT).read_text(encoding="utf-8"))
    except FileNotFoundError:
        return None


def last_build_duration(home: Home) -> timedelta | None:
    began_at, age_s = published_began_at(home), seconds_since_published(home)
    if began_at is None or age_s is None:
        return None
    return clock.now() - timedelta(seconds=age_s) - began_at


def broken_home_models(home: Home) -> dict[str, str]:
    """The home's models that the published marts lack, each with the reason."""
    try:
        return dict(json.loads((home.marts / _BROKEN_MODELS).read_bytes()))
    except FileNotFoundError:
        return {}


def write_stamps(
    folder: Path, inputs: str, began_at: datetime, broken_models: Mapping[str, str] | None = None
) -> list[Path]:
    """Writes the files that say what the marts in `folder` were built from, and when."""
    texts = {
        folder / _BEGAN_AT: began_at.isoformat(),
        folder / _BROKEN_MODELS: json.dumps(broken_models or {}),
        folder / _INPUTS: inputs,
    }
    for path, text in texts.items():
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
    return list(texts)


def _stamp(home: Home) -> Path:
    return home.marts / _INPUTS
