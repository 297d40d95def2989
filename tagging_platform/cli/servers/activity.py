"""Reports publishes and rejected files while `tagging serve` runs."""

import time
from collections.abc import Iterator
from pathlib import Path

from tagging_platform.cli.run_summary import broken_model_lines
from tagging_platform.ingest.inbox.inbox_import import NOTE_SUFFIX
from tagging_platform.marts.freshness import published_database
from tagging_platform.storage.home import Home

_POLL_S = 1


def watch_activity(home: Home) -> Iterator[list[str]]:
    """Once a second, for ever: a line for each publish, and for each file set aside."""
    seen = _versions(home)
    while True:
        time.sleep(_POLL_S)
        earlier, seen = seen, _versions(home)
        changed = [path for path, version in seen.items() if earlier.get(path) != version]
        broken = broken_model_lines(home) if published_database(home) in changed else ()
        yield [*map(_describe, changed), *broken]


def _versions(home: Home) -> dict[Path, int]:
    versions = {}
    for path in (published_database(home), *home.inbox.rglob(f"*{NOTE_SUFFIX}")):
        try:
            versions[path] = path.stat().st_mtime_ns
        except FileNotFoundError:
            continue
    return versions


def _describe(path: Path) -> str:
    is_note = path.name.endswith(NOTE_SUFFIX)
    event = f"A file was set aside; the cause is in {path}" if is_note else "Published the marts."
    return f"{time.strftime('%H:%M:%S')}  {event}"
