"""Takes the last build's predictions, unless something that they were made from has changed."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, get_args

import polars as pl
from pydantic import BaseModel, ValidationError

from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.build.bundles import link_or_copy
from tagging_platform.marts.predictions import prediction_sources
from tagging_platform.marts.predictions.catalogue import Floats
from tagging_platform.marts.predictions.frozen_history import EVENT_SOURCES, FrozenHistory, Source
from tagging_platform.marts.predictions.memo import Memo
from tagging_platform.marts.predictions.page_vectors import page_vectors
from tagging_platform.storage.home import Home


class Predictions(BaseModel):
    """What is known of the predicted sources. It names nobody."""

    inputs: str
    """The fingerprint of all that they were made from, except the pages' vectors."""
    snapshot_ids: list[int | None]
    vectors: str
    files: dict[str, list[str]]
    """By source, its files. Each is named after `version`, so no two builds' can be mixed."""
    verdict: str
    weights: list[dict[str, Any]]
    rankers: list[dict[str, Any]]

    @property
    def version(self) -> str:
        return fingerprint(self.inputs, self.vectors)


def add_predictions(home: Home, folder: Path, versions: Mapping[str, str]) -> Predictions:
    """Adds the predicted sources to the others in `folder`, which have these `versions`."""
    inputs = fingerprint(
        _code_fingerprint(),
        [versions[name] for name in get_args(Source)],
        prediction_sources.keys_named_by_segments(folder),
        home.settings.interest.audience_size,
    )
    return _take_last(home, folder, inputs) or _predict(home, folder, inputs, versions)


def _take_last(home: Home, folder: Path, inputs: str) -> Predictions | None:
    kept = BuildCache(home)
    try:
        last = Predictions.model_validate_json(kept.predictions_record.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    # A page may have gained its vector since, or the embedder may be another.
    snapshots = pl.Series(last.snapshot_ids, dtype=pl.Int64)
    if last.inputs != inputs or last.vectors != _digest(page_vectors(home, snapshots)):
        return None
    with suppress(FileNotFoundError):
        for source, names in last.files.items():
            (folder / source).mkdir()
            for name in names:
                link_or_copy(kept.sources / source / name, folder / source / name)
        return last
    return None


def _predict(home: Home, folder: Path, inputs: str, versions: Mapping[str, str]) -> Predictions:
    kept, size = BuildCache(home), home.settings.interest.audience_size
    memo = Memo(kept.prediction_steps, fingerprint(kept.epoch(), _code_fingerprint()))
    frozen = FrozenHistory.read(home, folder, memo.under([versions[n] for n in EVENT_SOURCES]))
    forecaster = prediction_sources.predict(frozen, folder, size, memo)
    memo.forget_unused()
    made = Predictions(
        inputs=inputs,
        snapshot_ids=frozen.snapshot_ids.to_list(),
        vectors=_digest(frozen.history.catalogue.vectors),
        files={},
        verdict=forecaster.backtest.verdict.value,
        weights=forecaster.weights().to_dicts(),
        rankers=forecaster.backtest.rankers.to_dicts(),
    )
    for source in (folder / name for name in prediction_sources.PREDICTED_SOURCES):
        made.files[source.name] = [
            file.rename(source / f"{made.version}.{file.name}").name
            for file in sorted(source.iterdir())
        ]
    return made


def _digest(vectors: Floats) -> str:
    return hashlib.sha256(vectors.tobytes()).hexdigest()


@cache
def _code_fingerprint() -> str:
    """An upgrade may predict otherwise."""
    files = sorted(Path(prediction_sources.__file__).parent.glob("*.py"))
    return fingerprint([file.read_text(encoding="utf-8") for file in files])
