import numpy as np
import pytest

from tagging_platform.core.errors import PlatformError
from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.tagging.models.embedder import (
    Embedder,
    cached_vectors,
    ensure_model,
    find_model,
)


@pytest.mark.slow
def test_a_folder_serves_as_the_model_and_long_texts_are_read_past_one_passage():
    folder = find_model(ModelSettings()).tokenizer.parent
    embedder = Embedder(ModelSettings(embedder=str(folder)))
    passages = embedder.embed_passages("star " * 126 + "soup " * 126 + "end", 5)
    nearest = (passages @ embedder.embed(["astronomy", "cooking"]).T).argmax(axis=1)
    assert nearest.tolist() == [0, 1]


@pytest.mark.slow
def test_known_passages_are_kept_and_only_the_rest_are_embedded():
    embedder, text = Embedder(ModelSettings()), "star " * 126 + "soup " * 126
    first, second = embedder.embed_passages(text, 2)
    assert embedder.embed_passages(text, 2, known=[-first]).tolist() == [[*-first], [*second]]


def test_a_folder_without_the_files_names_them(tmp_path):
    with pytest.raises(PlatformError, match=r"must hold tokenizer\.json"):
        ensure_model(ModelSettings(embedder=str(tmp_path)), print)


def test_cached_vectors_are_reused_unless_damaged(tmp_path):
    cached_vectors(tmp_path, "key", lambda: np.ones(2))
    assert cached_vectors(tmp_path, "key", lambda: np.zeros(2)).tolist() == [1, 1]
    next(tmp_path.rglob("*.npy")).write_bytes(b"torn")
    assert cached_vectors(tmp_path, "key", lambda: np.zeros(2)).tolist() == [0, 0]
