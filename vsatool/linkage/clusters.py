"""Clusters by average link. Connected components would not do: one doubtful link would chain two people together."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from vsatool.core.arrays import ArrayOf, Bools, Floats, Ints
from vsatool.linkage.pairs import differ

# Two clusters' mean is taken over at least the pairs of this many rows of the smaller and of the larger, so that one or
# two links cannot merge them.
_ROWS_OF_THE_SMALLER, _ROWS_OF_THE_LARGER = 16, 5


class Links(NamedTuple):
    """The listed pairs of rows."""

    firsts: Ints
    seconds: Ints
    probabilities: Floats


def clusters_of(
    listed: Links, threshold: float, blocks: Ints, start: Ints | None = None, apart: Ints | None = None
) -> Ints:
    """For each row, the first row of its cluster. `blocks` is (columns, rows), and no cluster differs in a column.

    Two clusters merge if the mean probability of the listed pairs between them reaches the threshold, and is the
    highest that either has. Other pairs do not count, since a row of a large cluster has too many to list.
    `start` has the first rows of clusters to begin with, and `apart` is (2, pairs) of rows that none may unite.
    """
    size = blocks.shape[1]
    clusters = np.arange(size, dtype=np.int32) if start is None else start.astype(np.int32)
    firsts, seconds, probabilities = clusters.take(listed.firsts), clusters.take(listed.seconds), listed.probabilities
    blocks = shared_codes(blocks, clusters)
    # A mean cannot reach the threshold unless a pair does, so every cluster lies within a component of such pairs.
    is_likely = probabilities >= threshold
    reach = components(size, firsts[is_likely], seconds[is_likely])
    matters = reach.take(firsts) == reach.take(seconds)
    # The real part sums the probabilities, and the imaginary part counts them.
    sums = _summed(size, firsts[matters], seconds[matters], probabilities[matters] + 1j)
    generator = np.random.default_rng(0)
    while True:
        sizes = np.bincount(clusters, minlength=size).astype(np.int32)
        both_sizes = sizes.take(sums.row), sizes.take(sums.col)
        smaller, larger = np.minimum(*both_sizes), np.maximum(*both_sizes)
        least_pairs = np.minimum(smaller, _ROWS_OF_THE_SMALLER) * np.minimum(larger, _ROWS_OF_THE_LARGER)
        means = sums.data.real / np.maximum(sums.data.imag, least_pairs)
        links = np.flatnonzero(means >= threshold)
        links = links[~differ(blocks[:, sums.row[links]], blocks[:, sums.col[links]])]
        if apart is not None:
            earlier, later = np.sort(clusters.take(apart), axis=0).astype(np.int64)
            numbers = sums.row[links] * np.int64(size) + sums.col[links]
            links = links[~np.isin(numbers, earlier * size + later)]
        if not len(links):
            return clusters
        # Were ties settled by row, a cluster of equals would grow by one row in a round.
        links = generator.permutation(links)
        percentages = np.rint(100 * means[links]).astype(np.int8)
        links = links[np.argsort(-percentages, kind="stable")]
        earlier, later = sums.row[links], sums.col[links]
        merges = _is_first_at_both_ends(size, earlier, later)
        merged_into = np.arange(size, dtype=np.int32)
        merged_into[later[merges]] = earlier[merges]
        blocks[:, earlier[merges]] = np.maximum(blocks[:, earlier[merges]], blocks[:, later[merges]])
        clusters = merged_into.take(clusters)

        # A cluster that nothing reaches now is final. Reopening it once its neighbours have grown chains strangers.
        may_grow = np.zeros(size, bool)
        may_grow[earlier] = may_grow[later] = True
        kept = may_grow.take(sums.row) & may_grow.take(sums.col)
        sums = _summed(size, merged_into.take(sums.row[kept]), merged_into.take(sums.col[kept]), sums.data[kept])


def shared_codes(blocks: Ints, clusters: Ints) -> Ints:
    """A copy of `blocks` in which each cluster's first row has the values of the whole cluster."""
    shared = blocks.copy()
    for codes, own_codes in zip(shared, blocks, strict=True):
        np.maximum.at(codes, clusters, own_codes)
    return shared


def components(size: int, firsts: Ints, seconds: Ints) -> Ints:
    """For each row, the first of its connected component. SciPy's function takes longer to import than this to run."""
    roots = np.arange(size)
    while len(firsts):
        np.minimum.at(roots, np.maximum(firsts, seconds), np.minimum(firsts, seconds, dtype=roots.dtype))
        while not np.array_equal(roots, roots.take(roots)):
            roots = roots.take(roots)
        firsts, seconds = roots.take(firsts), roots.take(seconds)
        are_apart = firsts != seconds
        firsts, seconds = firsts[are_apart], seconds[are_apart]
    return roots


def _summed(size: int, firsts: Ints, seconds: Ints, values: ArrayOf[np.complexfloating]) -> sparse.coo_array:
    """Between each two clusters, above the diagonal."""
    are_two = firsts != seconds
    ends = np.minimum(firsts, seconds)[are_two], np.maximum(firsts, seconds)[are_two]
    return sparse.csr_array((values[are_two], ends), (size, size)).tocoo()


def _is_first_at_both_ends(size: int, firsts: Ints, seconds: Ints) -> Bools:
    """Whether no earlier link touches either of a link's clusters."""
    places = np.arange(len(firsts))
    first_place = np.full(size, len(firsts))
    np.minimum.at(first_place, firsts, places)
    np.minimum.at(first_place, seconds, places)
    return (first_place.take(firsts) == places) & (first_place.take(seconds) == places)
