"""Clusters by average link. Connected components would not do: one doubtful link would chain two people together."""

import numpy as np
from scipy import sparse

from vsatool.core.arrays import Bools, Floats, Ints

_NEGLIGIBLE = 0.001  # probability


def clusters_of(size: int, firsts: Ints, seconds: Ints, probabilities: Floats, threshold: float) -> Ints:
    """For each row, the first row of its cluster. A pair that is not listed has a probability of 0.

    Two clusters merge if their pairs' mean probability reaches the threshold, and is the highest that either has.
    A merger never raises a third cluster's highest mean, so all such mergers can be made at once.
    """
    counts = (probabilities >= threshold) | (probabilities > _NEGLIGIBLE)
    sums = _summed(size, firsts[counts], seconds[counts], probabilities[counts].astype(float))
    clusters = np.arange(size)
    generator = np.random.default_rng(0)
    while True:
        sizes = np.bincount(clusters, minlength=size)
        means = sums.data / (sizes.take(sums.row) * sizes.take(sums.col))
        # Were ties settled by row, a cluster of equals would grow by one row in a round.
        links = generator.permutation(np.flatnonzero(means >= threshold))
        if not len(links):
            return clusters
        links = links[np.argsort(-means[links], kind="stable")]
        earlier, later = sums.row[links], sums.col[links]
        merges = _is_first_at_both_ends(size, earlier, later)
        merged_into = np.arange(size)
        merged_into[later[merges]] = earlier[merges]
        clusters = merged_into.take(clusters)

        may_grow = np.zeros(size, bool)
        may_grow[earlier] = may_grow[later] = True
        kept = may_grow.take(sums.row) & may_grow.take(sums.col)
        sums = _summed(size, merged_into.take(sums.row[kept]), merged_into.take(sums.col[kept]), sums.data[kept])


def _summed(size: int, firsts: Ints, seconds: Ints, probabilities: Floats) -> sparse.coo_array:
    """Between each two clusters, above the diagonal."""
    differ = firsts != seconds
    ends = np.minimum(firsts, seconds)[differ], np.maximum(firsts, seconds)[differ]
    return sparse.csr_array((probabilities[differ], ends), (size, size)).tocoo()


def _is_first_at_both_ends(size: int, firsts: Ints, seconds: Ints) -> Bools:
    """Whether no earlier link touches either of a link's clusters."""
    places = np.arange(len(firsts))
    first_place = np.full(size, len(firsts))
    np.minimum.at(first_place, firsts, places)
    np.minimum.at(first_place, seconds, places)
    return (first_place.take(firsts) == places) & (first_place.take(seconds) == places)
