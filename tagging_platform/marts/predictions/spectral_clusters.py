"""Clusters people by what they read: k-means on the leading directions of the matrix of reads.

scikit-learn has both steps, but importing it costs a small home more than all its predictions.
"""

import numpy as np
from scipy import linalg, sparse

from tagging_platform.marts.predictions.catalogue import Floats, Integers

_SPARE_DIRECTIONS, _POWER_ROUNDS = 10, 4
_K_MEANS_ROUNDS = 20
# Of a squared distance between unit vectors, in single precision.
_ROUNDING_ERROR = 1e-5


def spectral_clusters(read: sparse.csr_array, count: int) -> Integers:
    """Each row's cluster. Some of the `count` stay empty if too few rows differ."""
    by_person = sparse.diags_array((read.sum(axis=1) + 1) ** -0.5)
    by_page = sparse.diags_array((read.sum(axis=0) + 5) ** -0.5)
    people, strengths = leading_directions(by_person @ read @ by_page, count + 1)
    # The first direction says only how much each person reads.
    places = people[:, 1:] * strengths[1:] ** 2
    lengths = np.linalg.norm(places, axis=1, keepdims=True)
    places /= np.where(lengths > 10 * np.finfo(places.dtype).eps, lengths, 1)
    # People's order differs from home to home, and must not decide where the groups start.
    in_order = places[np.argsort(places[:, 0], kind="stable")]
    return _nearest(places, k_means(in_order, count))


def leading_directions(matrix: sparse.csr_array, count: int) -> tuple[Floats, Floats]:
    """The first left singular vectors and their values, by a randomised SVD (Halko's)."""
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T if is_wide else matrix
    shape = tall.shape[1], count + _SPARE_DIRECTIONS
    basis = np.random.RandomState(0).normal(size=shape).astype(matrix.dtype)
    for factor in [tall, tall.T] * _POWER_ROUNDS + [tall]:
        basis = linalg.qr(factor @ basis, mode="economic")[0]
    left, values, right = linalg.svd(basis.T @ tall, full_matrices=False)
    vectors = (right.T if is_wide else basis @ left)[:, :count]
    # A vector's sign is arbitrary, so its largest entry is made positive.
    largest = np.take_along_axis(vectors, np.abs(vectors).argmax(axis=0)[None], axis=0)
    return vectors * np.sign(largest), values[:count]


def k_means(points: Floats, count: int) -> Floats:
    """At most `count` centres, by Lloyd's method."""
    centres = _spread_out(points, count)
    for _ in range(_K_MEANS_ROUNDS):
        members = np.eye(len(centres), dtype=points.dtype)[_nearest(points, centres)].T
        sizes = members.sum(axis=1, keepdims=True)
        np.divide(members @ points, sizes, out=centres, where=sizes > 0)
    return centres


def _spread_out(points: Floats, count: int) -> Floats:
    """Greedy k-means++: each centre is the best of a few points drawn far from the others."""
    chance = np.random.RandomState(0)
    chosen = [int(chance.uniform() * len(points))]
    [gaps] = _squared_distances(points[chosen], points)
    while len(chosen) < count and gaps.max() > _ROUNDING_ERROR:
        totals = gaps.cumsum(dtype=np.float64)
        drawn = totals.searchsorted(totals[-1] * chance.uniform(size=2 + int(np.log(count))))
        gaps_with = np.minimum(gaps, _squared_distances(points[drawn], points))
        best = gaps_with.sum(axis=1).argmin()
        chosen.append(drawn[best])
        gaps = gaps_with[best]
    return points[chosen]


def _nearest(points: Floats, centres: Floats) -> Integers:
    return np.asarray(_squared_distances(points, centres).argmin(axis=1))


def _squared_distances(rows: Floats, columns: Floats) -> Floats:
    lengths = np.add.outer((rows**2).sum(axis=1), (columns**2).sum(axis=1))
    return np.asarray((lengths - 2 * rows @ columns.T).clip(0))
