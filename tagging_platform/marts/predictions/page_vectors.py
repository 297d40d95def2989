"""Each page's text as a vector, for the likeness of one page to another."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache, partial

import numpy as np
import polars as pl
import sqlalchemy as sa

from tagging_platform.core.atomic_files import replacing
from tagging_platform.core.errors import PlatformError
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.storage.home import Home
from tagging_platform.storage.page import load_page
from tagging_platform.storage.state.frames import read_frame
from tagging_platform.storage.state.schema.pages import pages
from tagging_platform.tagging.models.embedder import Embedder, Vectors
from tagging_platform.tagging.taggers.embedded.features import extract_features

_SCHEMA = pl.Schema({"page_key": pl.String(), "vector": pl.List(pl.Float32)})


def page_vectors(home: Home, snapshot_ids: pl.Series) -> Vectors:
    """A row for each snapshot, of zeros where it is null or no vector can be had."""
    with home.state.read() as connection:
        keys = read_frame(connection, sa.select(*pages.c["snapshot_id", "page_key"]))
    wanted = snapshot_ids.to_frame("snapshot_id").join(
        keys, "snapshot_id", how="left", maintain_order="left"
    )
    known = _vectors_of(home, wanted["page_key"].drop_nulls().unique())
    found = wanted.join(known, "page_key", how="left", maintain_order="left")["vector"]
    width = len(known["vector"][0]) if known.height else 0
    vectors = np.zeros((len(found), width), np.float32)
    if width:
        vectors[found.is_not_null().to_numpy()] = found.drop_nulls().list.to_array(width).to_numpy()
    return vectors


def _vectors_of(home: Home, keys: pl.Series) -> pl.DataFrame:
    """One file holds them all, so that a build need not open every page."""
    settings = home.settings.model
    model = fingerprint(settings.embedder, settings.embedder_file, settings.embedder_languages)
    file = home.cache / "vectors" / f"pages.{model}.parquet"
    kept = pl.DataFrame(schema=_SCHEMA)
    with suppress(OSError, pl.exceptions.PolarsError):
        kept = pl.read_parquet(file, glob=False).filter(pl.col("page_key").is_in(keys.implode()))
    if missing := sorted(set(keys) - set(kept["page_key"])):
        kept = pl.concat([kept, pl.DataFrame(_embed(home, missing), _SCHEMA, orient="row")])
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file) as draft:
            kept.write_parquet(draft)
    return kept.drop_nulls()


def _embed(home: Home, keys: Sequence[str]) -> list[tuple[str, list[float] | None]]:
    """Null for a page in a language that the model cannot read. A failure is tried again later."""
    settings, rows = home.settings.model, []
    embedder, languages = _EmbedderOnDemand(settings), settings.embedder_languages
    for key in keys:
        with suppress(FileNotFoundError, PlatformError):
            features = extract_features(embedder, load_page(home.lake, key), home.cache)
            is_readable = not languages or features.language in (None, *languages)
            rows.append((key, features.vector.tolist() if is_readable else None))
    return rows


class _EmbedderOnDemand(Embedder):
    """Loads the model only for a page whose vectors the tagger has not already cached."""

    def __init__(self, settings: ModelSettings) -> None:
        self.name = f"{settings.embedder}/{settings.embedder_file}"
        self._load = cache(partial(Embedder, settings))

    def embed_passages(self, text: str, most: float, known: Collection[Vectors] = ()) -> Vectors:
        return self._load().embed_passages(text, most, known)
