"""Turns text into vectors on this machine, with a sentence-embedding model in ONNX."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tagging_platform.core.atomic_files import replacing
from tagging_platform.core.errors import PlatformError
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.settings.tagging import ModelSettings

Vectors: TypeAlias = NDArray[np.float32]

# Sentence models are trained on about this many tokens, and attention costs their square.
PASSAGE_TOKENS = 126
_TOKENIZER_FILE = "tokenizer.json"
_MOST_CHARACTERS_PER_TOKEN = 12


@dataclass(frozen=True)
class ModelFiles:
    """Where a model lies on this machine."""

    tokenizer: Path
    weights: Path


def find_model(settings: ModelSettings) -> ModelFiles | None:
    """The model's files, in the folder that it names or in the hub's cache. Uses no network."""
    paths = [_find_file(settings.embedder, name) for name in _file_names(settings)]
    tokenizer, weights = paths
    return ModelFiles(tokenizer, weights) if tokenizer and weights else None


def ensure_model(
    settings: ModelSettings, say: Callable[[str], object], setting: str = "model.embedder"
) -> None:
    """Downloads the model from Hugging Face unless it is on this machine already."""
    if find_model(settings):
        return
    names = _file_names(settings)
    if Path(settings.embedder).expanduser().is_dir():
        raise PlatformError(f"The folder {settings.embedder} must hold {' and '.join(names)}.")
    from huggingface_hub import hf_hub_download  # noqa: PLC0415 - slow to import

    say(f"Downloading the embedding model {settings.embedder} from Hugging Face, once.")
    for name in names:
        try:
            hf_hub_download(settings.embedder, name)
        except Exception as error:  # noqa: BLE001 - the hub's errors share no base class
            cause = str(error).partition("\n")[0]
            raise PlatformError(
                f"Cannot download {name} of {settings.embedder}: {cause}\nCheck the network, or "
                f"set {setting} to a folder that holds {' and '.join(names)}."
            ) from None


class Embedder:
    """Embeds texts as unit vectors. A vector never depends on the other texts in a batch."""

    def __init__(self, settings: ModelSettings) -> None:
        self.name = f"{settings.embedder}/{settings.embedder_file}"
        files = find_model(settings)
        if files is None:
            raise PlatformError(
                f"The embedding model {settings.embedder} is not on this machine. Run `tagging "
                "setup` to download it, or set model.embedder to a folder that holds it."
            )
        self._tokenizer, self._session = _load(files, settings.embedder_threads)
        marks = self._tokenizer.encode("").ids
        self._opening, self._closing = marks[:-1], marks[-1:]
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One vector for each text, from its first passage."""
        return np.vstack([self.embed_passages(text, 1) for text in texts])

    def embed_passages(self, text: str, most: float, known: Collection[Vectors] = ()) -> Vectors:
        """A vector for each of the text's first passages, of which the earliest may be `known`.

        There is always at least one.
        """
        limit = round(most * PASSAGE_TOKENS)
        opening = text[: limit * _MOST_CHARACTERS_PER_TOKEN]
        ids = self._tokenizer.encode(opening, add_special_tokens=False).ids[:limit]
        # A last few words say too little to stand as a passage of their own.
        starts = range(0, max(len(ids) - PASSAGE_TOKENS // 4, 1), PASSAGE_TOKENS)
        new = (self._run(ids[start : start + PASSAGE_TOKENS]) for start in starts[len(known) :])
        return np.vstack([*known, *new])

    def _run(self, token_ids: list[int]) -> Vectors:
        # One text a run: a quantised model scales by the whole batch, so texts would interact.
        ids = np.array([[*self._opening, *token_ids, *self._closing]], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        return unit(np.atleast_2d(states).mean(axis=0))


@lru_cache(maxsize=2)
def _load(files: ModelFiles, threads: int) -> tuple[Any, Any]:
    """The tokenizer and the model, which the stages of a run share."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime  # noqa: PLC0415 - slow to import
    from tokenizers import Tokenizer  # noqa: PLC0415

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    try:
        tokenizer = Tokenizer.from_file(str(files.tokenizer))
        session = onnxruntime.InferenceSession(
            files.weights, options, providers=["CPUExecutionProvider"]
        )
    except Exception as error:  # noqa: BLE001 - both libraries raise bare exceptions
        raise PlatformError(
            f"The embedding model in {files.tokenizer.parent} cannot be loaded ({error}). "
            "Delete it and run `tagging setup`."
        ) from None
    # The published tokenizer silently pads and truncates every text to 128 tokens.
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer.compile(), session


def cached_vectors(cache: Path | None, inputs: object, compute: Callable[[], Vectors]) -> Vectors:
    """What `compute` gives, kept in the folder `cache` under a digest of its `inputs`."""
    if cache is None:
        return compute()
    if (known := read_cached_vectors(cache, inputs)) is not None:
        return known
    vectors, file = compute(), _cache_file(cache, inputs)
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as draft, draft.open("wb") as stream:
        np.save(stream, vectors)
    return vectors


def read_cached_vectors(cache: Path, inputs: object) -> Vectors | None:
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(_cache_file(cache, inputs)), dtype=np.float32)
    return None


def _cache_file(cache: Path, inputs: object) -> Path:
    key = fingerprint(inputs)
    return cache / "vectors" / key[:2] / f"{key}.npy"


def unit(vectors: NDArray[np.floating]) -> Vectors:
    """Each vector scaled to length 1; a zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), dtype=np.float32)


def _file_names(settings: ModelSettings) -> tuple[str, str]:
    return _TOKENIZER_FILE, settings.embedder_file


def _find_file(model: str, name: str) -> Path | None:
    if (folder := Path(model).expanduser()).is_dir():
        if (folder / name).is_file():
            return folder / name
        # Exporters name the file as they please, and where there is one there is no doubt.
        exported = list(folder.glob("**/*.onnx")) if name.endswith(".onnx") else []
        return exported[0] if len(exported) == 1 else None
    from huggingface_hub import try_to_load_from_cache  # noqa: PLC0415 - slow to import

    try:
        found = try_to_load_from_cache(model, name)
    except ValueError:
        raise PlatformError(
            f"The embedder {model!r} is neither a folder nor a Hugging Face model."
        ) from None
    return Path(found) if isinstance(found, str) else None
