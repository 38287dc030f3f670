import numpy as np
import pytest
from linkage.people import pairs_within
from scipy.cluster.hierarchy import fcluster, linkage

from vsatool.linkage.clusters import clusters_of


@pytest.mark.parametrize("threshold", [0.3, 0.5, 0.8])
@pytest.mark.parametrize("seed", range(15))
def test_clusters_are_scipys_average_linkage(seed, threshold):
    chance = np.random.default_rng(seed)
    size = int(chance.integers(2, 30))
    firsts, seconds = np.triu_indices(size, 1)
    is_listed = chance.random(len(firsts)) < chance.uniform(0.1, 1)
    probabilities = chance.uniform(0.01, 1, len(firsts)) * is_listed
    expected = fcluster(linkage(1 - probabilities, "average"), 1 - threshold, "distance")
    clusters = clusters_of(size, seconds[is_listed], firsts[is_listed], probabilities[is_listed], threshold)
    assert pairs_within(clusters) == pairs_within(expected)
    assert clusters.tolist() == [expected.tolist().index(label) for label in expected]


def test_one_link_does_not_chain_two_pairs():
    clusters = clusters_of(4, np.array([1, 3, 2]), np.array([0, 2, 1]), np.array([0.99, 0.99, 0.9]), 0.5)
    assert clusters.tolist() == [0, 0, 2, 2]
