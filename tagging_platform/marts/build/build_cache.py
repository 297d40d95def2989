"""What lasts from one build to the next. Erasure, expiry and a restore delete all of it."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.permissions import PRIVATE_FOLDER
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.privacy import privacy_requests


class BuildCache:
    """The paths in `cache/builds/`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.folder = home.cache / "builds"
        self.sources = self.folder / "sources"
        self.sources_record = self.folder / "sources.json"
        self.predictions_record = self.folder / "predictions.json"
        self.prediction_steps = self.folder / "prediction_steps"
        self.working_database = self.folder / "working.duckdb"
        self.models_record = self.folder / "models.json"
        self.home_models = self.folder / "home_models"
        self.analyst = self.folder / "analyst"

    def epoch(self) -> str:
        """Changes whenever someone must be forgotten. Nothing passes from one epoch to the next."""
        self.folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        token = self.folder / "epoch"
        with suppress(FileExistsError), token.open("x", encoding="utf-8") as file:
            file.write(uuid.uuid4().hex)
        # Another machine may have carried out a request.
        query = sa.select(*privacy_requests.c["request_id", "swept_at"]).order_by("request_id")
        with self._home.state.read() as connection:
            requests = [list(row) for row in connection.execute(query)]
        return fingerprint(token.read_text(encoding="utf-8"), requests)

    @contextmanager
    def writing(self) -> Iterator[str]:
        """Yields the epoch. If it ends meanwhile, what was written may hold an erased person."""
        epoch = self.epoch()
        try:
            yield epoch
        finally:
            if self.epoch() != epoch:
                self.clear()

    def clear(self) -> None:
        remove(self.folder)


def remove(path: Path) -> None:
    """Deletes a file, a link or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
