"""The pairs of rows that are worth a judgement, and how often each level occurs among all pairs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from vsatool.core.arrays import Bools, Floats, Ints, offsets_of
from vsatool.core.parallel import Progress, spread, thread_pool
from vsatool.kernels.groups import order_in_groups
from vsatool.linkage.attributes import BLANK
from vsatool.linkage.candidates import POSTINGS, RowVectors
from vsatool.linkage.comparisons import LEVELS, Levels
from vsatool.linkage.rows import DistinctRows

NEIGHBOURS = 40  # that a row of one table gets as candidates
_MANY_ROWS = 20_000  # from which a join's backward search reads less. That cost under 0.001 of F1 on each of eight sets
_RANDOM_PAIRS = 200_000
_COUNTED_AT_ONCE = int(16 / np.log2(LEVELS))  # attributes, whose joint levels fit in 16 bits
NOBODY = -1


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


def candidate_pairs(rows: DistinctRows, progress: Progress | None) -> Pairs:
    vectors = rows.vectors
    # Preparing the comparisons holds the GIL, as making the vectors does. The search does not, so it runs beside them.
    with thread_pool(1) as pool:
        preparing = pool.submit(lambda: rows.comparison)
        cosines, crowding = _candidates(rows, vectors, progress)
        comparison = preparing.result()
    right = np.repeat(np.arange(rows.size, dtype=np.int32), np.diff(cosines.indptr))
    left = cosines.indices
    levels = comparison.levels(right, left, progress)
    counts = count_levels(levels) + _counts_among_the_rest(rows, cosines)
    return Pairs(right, left, cosines.data, levels, counts, crowding)


def _candidates(rows: DistinctRows, vectors: RowVectors, progress: Progress | None) -> tuple[sparse.csr_array, Floats]:
    """The pairs' cosines, and each row's crowding."""
    blocks = rows.blocks
    crowding = np.zeros(rows.size, np.float32)
    cosines = sparse.csr_array((rows.size, rows.size), dtype=np.float32)
    for queries, nearest, their_cosines in _nearest_rows(rows, vectors, progress):
        crowding[queries] = their_cosines[:, 1:3].mean(axis=1)
        firsts = np.repeat(queries, nearest.shape[1])
        cosines = _with_pairs(cosines, firsts, nearest.ravel(), their_cosines.ravel(), blocks)
    if not rows.has_other:
        repeated = np.flatnonzero((rows.other_copies != rows.first_copies) & ~rows.is_blank)
        cosines = _with_pairs(cosines, repeated, repeated, np.ones(len(repeated), np.float32), blocks)
    return cosines, crowding


def count_levels(levels: Levels, weights: Floats | None = None) -> Floats:
    """(attributes, levels). One pass counts the joint levels of several attributes, which costs no more."""

    def of_some(start: int) -> list[Floats]:
        some = levels[start : start + _COUNTED_AT_ONCE]
        joint = np.zeros(levels.shape[1], np.uint16)
        for its_levels in some:
            joint = LEVELS * joint + its_levels
        table = np.bincount(joint, weights, LEVELS ** len(some))
        around_places = (table.reshape(LEVELS**place, LEVELS, -1) for place in range(len(some)))
        return [around.sum(axis=(0, 2)) for around in around_places]

    return np.concatenate(spread(of_some, range(0, len(levels), _COUNTED_AT_ONCE)), dtype=float)


def differ(ones: Ints, others: Ints) -> Bools:
    """Whether rows, or clusters, have different values in some column that must match. Both are (columns, rows)."""
    return np.any((ones != others) & (ones != BLANK) & (others != BLANK), axis=0)


def _nearest_rows(
    rows: DistinctRows, vectors: RowVectors, progress: Progress | None
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Some rows, their neighbours and the cosines. A row is looked for in its own block, if it has one."""
    searches = [(rows.left, rows.left, NEIGHBOURS, POSTINGS)]
    if rows.has_other:
        backwards = POSTINGS if rows.size < _MANY_ROWS else POSTINGS // 4
        searches = [(rows.right, rows.left, 20, POSTINGS), (rows.left, rows.right, 5, backwards)]
    blocks = rows.blocks
    is_free = np.any(blocks == BLANK, axis=0) | (len(blocks) == 0)
    spaces = [(is_free, vectors)]
    if not is_free.all():
        spaces.append((~is_free, vectors.within(np.unique(blocks, axis=1, return_inverse=True)[1].ravel())))
    for searched, among, k, postings in searches:
        for is_in_space, space in spaces:
            queries = searched.start + np.flatnonzero(is_in_space[searched.start : searched.stop]).astype(np.int32)
            yield queries, *space.nearest(queries, among, k, postings, progress)


def _with_pairs(
    cosines: sparse.csr_array, firsts: Ints, seconds: Ints, added: Floats, blocks: Ints
) -> sparse.csr_array:
    """The matrix has each pair once, on or below the diagonal."""
    is_allowed = (seconds >= 0) & ~differ(blocks[:, firsts], blocks[:, seconds])
    later, earlier = np.maximum(firsts, seconds, dtype=np.int32), np.minimum(firsts, seconds, dtype=np.int32)

    def matrix_of(kept: Bools) -> sparse.csr_array:
        return sparse.csr_array((added[kept], (later[kept], earlier[kept])), cosines.shape)

    # A pair that is listed both ways round would be summed, were it in one matrix twice.
    backwards, forwards = spread(matrix_of, [is_allowed & (firsts >= seconds), is_allowed & (firsts < seconds)])
    return cosines.maximum(backwards).maximum(forwards)


def _counts_among_the_rest(rows: DistinctRows, candidates: sparse.csr_array) -> Floats:
    """Estimated from random pairs."""
    right, left = rows.random_pairs(min(_RANDOM_PAIRS, max(candidates.nnz, _RANDOM_PAIRS // 10)))
    is_other = candidates[right, left] == 0 if len(right) else np.zeros(0, bool)
    counts = count_levels(rows.comparison.levels(right[is_other], left[is_other]))
    return counts * max(rows.pair_count - candidates.nnz, 0) / max(np.count_nonzero(is_other), 1)


class Ranking:
    """The pairs of every row, from the greatest value down. An *end* is a pair as one of its rows sees it."""

    def __init__(self, right: Ints, left: Ints, values: Floats, size: int) -> None:
        self._other_rows = left, right
        self._order = order = order_in_groups(np.concatenate([right, left]), np.tile(-values.astype(float), 2), size)
        counts = np.bincount(right, minlength=size) + np.bincount(left, minlength=size)
        self._starts = offsets_of(counts)
        self._values = np.append(values.astype(np.float32).take(order, mode="wrap"), np.float32(0))
        ranks = np.empty(len(order), np.int32)
        row_starts = np.repeat(self._starts[:-1].astype(np.int32), counts)
        ranks[order] = np.arange(len(order), dtype=np.int32) - row_starts
        self.ranks = ranks.reshape(2, -1)  # from 0, as the right row and as the left row see each pair

    def value_at(self, rows: Ints, rank: Ints | int) -> Floats:
        """Each row's value at that rank, or 0 if it has fewer pairs."""
        return self._values.take(self._places(rows, rank))

    def partner_at(self, rows: Ints, rank: Ints | int) -> Ints:
        """The other row of each row's pair at that rank, or `NOBODY`."""
        return self._partners.take(self._places(rows, rank))

    @cached_property
    def _partners(self) -> Ints:
        return np.append(np.concatenate(self._other_rows).take(self._order), np.int32(NOBODY))

    def _places(self, rows: Ints, rank: Ints | int) -> Ints:
        places = self._starts.take(rows) + rank
        return np.where(places < self._starts.take(rows + 1), places, -1)
