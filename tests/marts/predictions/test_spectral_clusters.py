import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.extmath import randomized_svd

from tagging_platform.marts.predictions.spectral_clusters import (
    k_means,
    leading_directions,
    spectral_clusters,
)

GROUPS = 5


def reads(people, pages):
    """Each person reads mostly the pages of their own group."""
    groups = np.arange(people) % GROUPS
    chances = np.where(groups[:, None] == np.arange(pages) % GROUPS, 0.6, 0.02)
    read = np.random.default_rng(0).random(chances.shape) < chances
    return groups, sparse.csr_array(read.astype(np.float32))


@pytest.mark.parametrize("shape", [(300, 100), (60, 200)])
def test_people_who_read_alike_share_a_cluster(shape):
    groups, read = reads(*shape)

    assert adjusted_rand_score(groups, spectral_clusters(read, GROUPS)) == 1


@pytest.mark.parametrize("shape", [(300, 100), (60, 200), (60, 8)])
def test_the_directions_agree_with_scikit_learns(shape):
    read = reads(*shape)[1].astype(float)

    vectors, values, _ = randomized_svd(read, GROUPS, n_iter=4, random_state=0)

    for found, expected in zip(leading_directions(read, GROUPS), (vectors, values), strict=True):
        assert found == pytest.approx(expected, abs=1e-6)


def test_the_centres_agree_with_scikit_learns():
    points = np.random.default_rng(0).normal(size=(200, 4))

    theirs = KMeans(8, n_init=1, max_iter=20, tol=0, random_state=0).fit(points)

    assert k_means(points, 8) == pytest.approx(theirs.cluster_centers_)


def test_people_who_read_the_same_or_nothing_are_not_split_to_fill_the_clusters():
    kinds = np.array([[1] * 4 + [0] * 4, [0] * 4 + [1] * 4, [0] * 8], np.float32)

    clusters = spectral_clusters(sparse.csr_array(np.repeat(kinds, 20, axis=0)), 4)

    assert [len(set(same)) for same in clusters.reshape(3, 20)] == [1, 1, 1]
    assert clusters[0] != clusters[20]
