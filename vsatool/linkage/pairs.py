"""The pairs of rows that are worth a judgement, and how often each level occurs among all pairs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from vsatool.core.arrays import Bools, Floats, Ints
from vsatool.core.parallel import Progress, spread, thread_pool
from vsatool.linkage.attributes import BLANK
from vsatool.linkage.comparisons import LEVELS, Levels
from vsatool.linkage.ranks import NOBODY
from vsatool.linkage.rows import DistinctRows

NEIGHBOURS = {"right": 20, "left": 5, "one table": 40}  # that a row gets as candidates
_RANDOM_PAIRS = 200_000


@dataclass(frozen=True)
class Pairs:
    """In `dedupe`, a row whose copies differ in a column that was set aside is paired with itself."""

    right: Ints  # rising
    left: Ints  # rising for each `right`, and none is greater than it
    cosines: Floats
    levels: Levels  # (attributes, pairs)
    level_counts: Floats  # (attributes, levels), among all the pairs that there are
    crowding: Floats  # for each row, the mean cosine of its second and third nearest

    def __len__(self) -> int:
        return len(self.right)

    def places_of(self, left: Ints, right: Ints) -> Ints:
        """Where these pairs stand, or `NOBODY`."""
        numbers, wanted = self.right.astype(np.int64) << 32 | self.left, right.astype(np.int64) << 32 | left
        places = np.searchsorted(numbers, wanted)
        return np.where(np.append(numbers, NOBODY).take(places) == wanted, places, NOBODY)

    def only(self, kept: Bools) -> "Pairs":
        levels = np.compress(kept, self.levels, axis=1)
        return replace(self, right=self.right[kept], left=self.left[kept], cosines=self.cosines[kept], levels=levels)


class _Links(NamedTuple):
    """Pairs of rows in either order, with their cosines."""

    firsts: Ints
    seconds: Ints
    cosines: Floats


def candidate_pairs(rows: DistinctRows, progress: Progress | None) -> Pairs:
    # Preparing the comparisons holds the GIL and the search does not, so they run side by side.
    with thread_pool(1) as pool:
        preparing = pool.submit(lambda: rows.comparison)
        cosines, crowding = _candidates(rows, progress)
        comparison = preparing.result()
    right = np.repeat(np.arange(rows.size, dtype=np.int32), np.diff(cosines.indptr))
    left = cosines.indices
    levels = comparison.levels(right, left, progress)
    counts = count_levels(levels) + _counts_among_the_rest(rows, cosines)
    return Pairs(right, left, cosines.data, levels, counts, crowding)


def _candidates(rows: DistinctRows, progress: Progress | None) -> tuple[sparse.csr_array, Floats]:
    """The pairs' cosines, and each row's crowding."""
    blocks = rows.blocks
    crowding = np.zeros(rows.size, np.float32)
    cosines = sparse.csr_array((rows.size, rows.size), dtype=np.float32)
    for queries, nearest, their_cosines in _nearest_rows(rows, blocks, progress):
        crowding[queries] = their_cosines[:, 1:3].mean(axis=1)
        links = _Links(np.repeat(queries, nearest.shape[1]), nearest.ravel(), their_cosines.ravel())
        cosines = _with_links(cosines, links, blocks)
    if not rows.has_other:
        cosines = _with_links(cosines, _links_to_own_copies(rows), blocks)
    return cosines, crowding


def count_levels(levels: Levels) -> Floats:
    return np.array([np.bincount(of_attribute, minlength=LEVELS) for of_attribute in levels], float)


def differ(blocks: Ints, firsts: Ints, seconds: Ints) -> Bools:
    """Whether two rows, or clusters, have different values in some column that must match."""
    ones, others = blocks[:, firsts], blocks[:, seconds]
    return np.any((ones != others) & (ones != BLANK) & (others != BLANK), axis=0)


def _nearest_rows(rows: DistinctRows, blocks: Ints, progress: Progress | None) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Some rows, their neighbours and the cosines. A row is looked for in its own block, if it has one."""
    searches = [(rows.left, rows.left, NEIGHBOURS["one table"])]
    if rows.has_other:
        searches = [(rows.right, rows.left, NEIGHBOURS["right"]), (rows.left, rows.right, NEIGHBOURS["left"])]
    is_free = np.any(blocks == BLANK, axis=0) | (len(blocks) == 0)
    spaces = [(is_free, rows.vectors)]
    if not is_free.all():
        spaces.append((~is_free, rows.vectors.within(np.unique(blocks, axis=1, return_inverse=True)[1].ravel())))
    for searched, among, k in searches:
        for is_in_space, vectors in spaces:
            queries = searched.start + np.flatnonzero(is_in_space[searched.start : searched.stop]).astype(np.int32)
            neighbours = vectors.nearest(queries, among, k, progress)
            vectors.free_index()
            yield queries, *neighbours


def _links_to_own_copies(rows: DistinctRows) -> _Links:
    repeated = np.flatnonzero((rows.other_copies != rows.first_copies) & ~rows.is_blank)
    return _Links(repeated, repeated, np.ones(len(repeated), np.float32))


def _with_links(cosines: sparse.csr_array, links: _Links, blocks: Ints) -> sparse.csr_array:
    """The matrix has each pair once, on or below the diagonal."""
    firsts, seconds, new_cosines = links
    is_allowed = (seconds >= 0) & ~differ(blocks, firsts, seconds)
    later, earlier = np.maximum(firsts, seconds, dtype=np.int32), np.minimum(firsts, seconds, dtype=np.int32)

    def matrix_of(kept: Bools) -> sparse.csr_array:
        return sparse.csr_array((new_cosines[kept], (later[kept], earlier[kept])), cosines.shape)

    # A pair that is listed both ways round would be summed, were it in one matrix twice.
    backwards, forwards = spread(matrix_of, [is_allowed & (firsts >= seconds), is_allowed & (firsts < seconds)])
    return cosines.maximum(backwards).maximum(forwards)


def _counts_among_the_rest(rows: DistinctRows, candidates: sparse.csr_array) -> Floats:
    """Estimated from random pairs."""
    right, left = rows.random_pairs(min(_RANDOM_PAIRS, max(candidates.nnz, _RANDOM_PAIRS // 10)))
    is_other = candidates[right, left] == 0 if len(right) else np.zeros(0, bool)
    counts = count_levels(rows.comparison.levels(right[is_other], left[is_other]))
    return counts * max(rows.pair_count - candidates.nnz, 0) / max(np.count_nonzero(is_other), 1)
