"""Kernel ridge regression that also learns how far each topic's own wording can be trusted.

Every post that says "Python" may be on Python, while few that say "design" are on Design. So each
topic has its own slopes on the signals of its wording, shrunk towards those of all topics, and
similar reviewed pages explain what the slopes leave over.
"""

import numpy as np
from scipy import special

from tagging_platform.tagging.models.embedder import Vectors
from tagging_platform.tagging.taggers.embedded.kernels import Arrays
from tagging_platform.tagging.taggers.embedded.topic_space import Evidence, Scores, TopicSpace

_SIGNALS = ("dwelt_on", "titled", "subject", "early", "mentions", "whole")
_SHRINKAGE = 10


def signals(space: TopicSpace, matches: Evidence) -> Vectors:
    """An array of pages by topics by signals."""
    share = special.softmax(np.where(space.is_grouping, -np.inf, matches["wording"]), axis=1)
    columns = [*(matches[name] for name in _SIGNALS), share, np.full_like(share, 0.5)]
    return np.stack(columns, axis=-1, dtype=np.float32)


def fit(inverse: Vectors, table: Vectors, labels: Scores) -> tuple[Arrays, Scores]:
    """The parameters, and each page's scores with that page left out.

    `inverse` is that of the kernel with its ridge, and `table` is from `signals`.
    """
    solved = np.tensordot(inverse, table, axes=1).swapaxes(0, 1)
    grams = table.transpose(1, 2, 0) @ solved
    moments, identity = np.einsum("tps,pt->ts", solved, labels), np.eye(table.shape[-1], dtype="f4")
    shared = np.linalg.solve(grams.sum(axis=0) + identity, moments.sum(axis=0))
    spread = np.linalg.inv(grams + _SHRINKAGE * identity)
    slopes = shared + np.einsum("tsr,tr->ts", spread, moments - grams @ shared)
    duals = inverse @ (labels - np.einsum("pts,ts->pt", table, slopes)).astype(np.float32)
    # By Woodbury's identity, the diagonal of each topic's inverse once its slopes join the kernel.
    diagonals = np.diag(inverse)[:, None] - np.einsum("tps,tps->pt", solved @ spread, solved)
    return {"slopes": slopes, "duals": duals}, labels - duals / diagonals


def predict(arrays: Arrays, kernel: Vectors, table: Vectors) -> Scores:
    return np.asarray(kernel @ arrays["duals"] + np.einsum("pts,ts->pt", table, arrays["slopes"]))
