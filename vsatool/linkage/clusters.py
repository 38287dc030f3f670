"""Clusters by average link. Connected components would not do: one doubtful link would chain two people together."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from vsatool.core.arrays import ArrayOf, Bools, Floats, Ints, first_of_each
from vsatool.linkage.pairs import NOBODY, Pairs, differ
from vsatool.linkage.rows import DistinctRows

# Two clusters' mean is taken over at least the pairs of this many rows of the smaller and of the larger, so that one or
# two links cannot merge them.
_ROWS_OF_THE_SMALLER, _ROWS_OF_THE_LARGER = 16, 5
_BRIDGING = 0.99  # how sure a new row must be of two old clusters. At 0.5, nightly runs merged strangers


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


class Bonds(NamedTuple):
    """What clusters must keep to: a user's answers, and the clusters of an earlier run."""

    same: Ints  # (2, pairs) of rows
    different: Ints
    earlier: Ints | None  # for each row, a number for its cluster in an earlier run, or `NOBODY`

    @property
    def rows(self) -> Ints:
        """Those that an answer or the earlier run is about."""
        old_rows = np.zeros(0, int) if self.earlier is None else np.flatnonzero(self.earlier != NOBODY)
        return np.concatenate([self.same.ravel(), self.different.ravel(), old_rows])

    def on_distinct(self, rows: DistinctRows) -> "Bonds":
        """The same bonds, which are on rows of the input, between the distinct rows."""
        first_rows = np.array([[0], [rows.first_copies[rows.right.start]]])  # of each side's table
        earlier = None if self.earlier is None else self.earlier.take(rows.first_copies)
        return Bonds(rows.of_row.take(self.same + first_rows), rows.of_row.take(self.different + first_rows), earlier)

    def places(self, rows: DistinctRows, pairs: Pairs) -> tuple[Ints, Ints]:
        """Among the candidates, those that are answered yes and those that are answered no."""
        bonds = self.on_distinct(rows)
        same, different = (pairs.places_of(*np.sort(answered, axis=0)) for answered in (bonds.same, bonds.different))
        return same[same != NOBODY], different[different != NOBODY]


def bound_clusters(links: Links, threshold: float, blocks: Ints, bonds: Bonds) -> Ints:
    """For each row, the first of its cluster.

    A yes unites two whole clusters. Where that would unite rows that must differ, or one cluster has such rows,
    they are clustered afresh. Other clusters only take in new rows, and merge where one of those is like both.
    """
    size = blocks.shape[1]
    earlier = clusters_of(links, threshold, blocks) if bonds.earlier is None else bonds.earlier
    if bonds.earlier is None and not (bonds.same.size or bonds.different.size):
        return earlier
    is_new = earlier == NOBODY
    kept = np.array([np.flatnonzero(~is_new), first_of_each(earlier)[~is_new]])
    united = components(size, *np.hstack([kept, bonds.same]))
    is_reopened = are_mixed(united, blocks) | _hold_a_pair(united, bonds.different)
    start = components(size, *np.hstack([kept[:, ~is_reopened[kept[0]]], bonds.same]))
    is_free = is_new | is_reopened
    counts = is_free.take(links.firsts) | is_free.take(links.seconds) | _are_bridged(links, start, is_new)
    open_links = links._replace(probabilities=links.probabilities * counts)
    return clusters_of(open_links, threshold, blocks, start, bonds.different)


def are_mixed(groups: Ints, blocks: Ints) -> Bools:
    """For each row, whether its group has two values in a column that must match."""
    firsts = first_of_each(groups)
    return np.isin(groups, groups[differ(blocks, shared_codes(blocks, firsts)[:, firsts])])


def _hold_a_pair(groups: Ints, pairs: Ints) -> Bools:
    ones, others = groups.take(pairs)
    return np.isin(groups, ones[ones == others])


def _are_bridged(links: Links, clusters: Ints, is_new: Bools) -> Bools:
    """For each link, whether some new row is surely the same as rows of both its clusters."""
    size = len(clusters)
    likely = np.array([links.firsts, links.seconds])[:, links.probabilities >= _BRIDGING]
    rows, others = np.hstack([likely, likely[::-1]])
    from_new = is_new.take(rows)
    if not from_new.any():
        return np.zeros(len(links.firsts), bool)
    reach = sparse.csr_array((np.ones(from_new.sum()), (rows[from_new], clusters[others[from_new]])), (size, size))
    return (reach.T @ reach).tocsr()[clusters.take(links.firsts), clusters.take(links.seconds)] > 0
