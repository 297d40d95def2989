"""Imports the posts that a webhook has spooled."""

import shutil
from pathlib import Path
from typing import Any

from more_itertools import chunked
from pydantic import BaseModel
from pydantic_core import from_json

from tagging_platform.core.errors import FileError
from tagging_platform.ingest.sources.pull import Pull
from tagging_platform.ingest.sources.source import USUAL_DELAY, Source
from tagging_platform.ingest.sources.spool import Spool
from tagging_platform.storage.home import Home

_LINES_AT_ONCE = 20_000


class _Position(BaseModel):
    """The spool is its own position: a file is deleted once it is imported."""


class PostsReader:
    """A repeat, whether the provider's or from a killed import, is known by its digest."""

    def __init__(self, home: Home, source: Source) -> None:
        self._home, self._source = home, source

    def check(self) -> str:
        if self._source.has_posts:
            return "Posts have arrived, and wait to be imported."
        if self._source.heard_at:
            return f"Posts have arrived, and gave {self._source.rows_pulled:,} rows so far."
        return "No post has arrived yet. Send a test event from your provider."

    def read(self, pull: Pull) -> None:
        pull.announce("Importing posts")
        floor = (pull.now - USUAL_DELAY).timestamp()
        for path in Spool(self._home, self._source.name).seal():
            try:
                self._import(pull, path, floor)
            except FileError as error:
                # It was acknowledged, so it must not be lost, nor hold up the posts behind it.
                shutil.move(path, self._home.inbox / f"{self._source.name} {path.name}")
                pull.notes.append(f"Some posts were moved to the inbox, since {error.cause}.")
            else:
                path.unlink()
        pull.checkpoint(_Position(), floor)

    def _import(self, pull: Pull, path: Path, floor: float) -> None:
        with path.open("rb") as file:
            for lines in chunked(file, _LINES_AT_ONCE):
                pull.add(list(filter(None, map(_record, lines))), pull.now.timestamp())
                pull.checkpoint(_Position(), floor)
        pull.store()


def _record(line: bytes) -> dict[str, Any] | None:
    """Parses a spooled line. A blank one is None, as is an unacknowledged post cut by a kill."""
    try:
        return dict(from_json(line))
    except ValueError:
        return None
