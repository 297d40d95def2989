"""Reports publishes, failed builds and rejected files while `tagging serve` runs."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tagging_platform.cli.run_summary import broken_model_lines
from tagging_platform.ingest.inbox.inbox_import import NOTE_SUFFIX
from tagging_platform.marts.freshness import failed_build_note, published_database
from tagging_platform.storage.home import Home

_POLL_S = 1


def watch_activity(home: Home, dagster_url: str) -> Iterator[list[str]]:
    """Once a second, for ever: a line for each publish, failed build and file set aside."""
    seen = _versions(home)
    while True:
        time.sleep(_POLL_S)
        earlier, seen = seen, _versions(home)
        changed = [path for path, version in seen.items() if earlier.get(path) != version]
        broken = broken_model_lines(home) if published_database(home) in changed else ()
        now = time.strftime("%H:%M:%S")
        yield [*(f"{now}  {_describe(path, home, dagster_url)}" for path in changed), *broken]


def _versions(home: Home) -> dict[Path, int]:
    versions = {}
    notes = home.inbox.rglob(f"*{NOTE_SUFFIX}")
    for path in (published_database(home), failed_build_note(home), *notes):
        try:
            versions[path] = path.stat().st_mtime_ns
        except FileNotFoundError:
            continue
    return versions


def _describe(path: Path, home: Home, dagster_url: str) -> str:
    if path == published_database(home):
        return "Published the marts."
    if path != failed_build_note(home):
        return f"A file was set aside; the cause is in {path}"
    run_id = ""
    with suppress(FileNotFoundError):  # an erasure empties the cache
        run_id = path.read_text(encoding="utf-8")
    return f"A build of the marts failed; the cause is at {dagster_url}/runs/{run_id}"
