"""The pairs of rows that are worth a judgement, and how often each level occurs among all pairs."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from vsatool.build.options import Progress
from vsatool.core.arrays import Bools, Floats, Ints, group_of, offsets_of
from vsatool.linkage.candidates import Neighbours
from vsatool.linkage.comparisons import LEVELS, Levels
from vsatool.linkage.rows import DistinctRows

_FOR_AN_ASKED_ROW = 20
_FOR_A_KNOWN_ROW = 5
_WITHIN_ONE_TABLE = 40
_RANDOM_PAIRS = 200_000


@dataclass(frozen=True)
class Pairs:
    asked: Ints  # rising
    known: Ints  # each is less than its `asked`
    cosines: Floats
    levels: Levels  # (attributes, pairs)
    level_counts: Floats  # (attributes, levels), among all the pairs that there are
    crowding: Floats  # for each row, the mean cosine of its second and third nearest

    def __len__(self) -> int:
        return len(self.asked)

    def only(self, kept: Bools) -> "Pairs":
        levels = np.compress(kept, self.levels, axis=1)
        return replace(self, asked=self.asked[kept], known=self.known[kept], cosines=self.cosines[kept], levels=levels)


def candidate_pairs(rows: DistinctRows, progress: Progress | None) -> Pairs:
    cosines, crowding = _nearest_both_ways(rows, progress)
    del rows.vectors  # which take more memory than all the rest
    asked, known = group_of(cosines.indptr).astype(np.int32), cosines.indices
    levels = rows.comparison.levels(asked, known, progress)
    counts = count_levels(levels) + _counts_among_the_rest(rows, cosines)
    return Pairs(asked, known, cosines.data, levels, counts, crowding)


def count_levels(levels: Levels) -> Floats:
    return np.array([np.bincount(of_attribute, minlength=LEVELS) for of_attribute in levels], float)


def _nearest_both_ways(rows: DistinctRows, progress: Progress | None) -> tuple[sparse.csr_array, Floats]:
    """The candidates' cosines, below the diagonal; and each row's crowding."""
    searches = [(rows.known, rows.known, _WITHIN_ONE_TABLE)]
    if rows.has_other:
        searches = [(rows.known, rows.asked, _FOR_A_KNOWN_ROW), (rows.asked, rows.known, _FOR_AN_ASKED_ROW)]
    found = [rows.vectors.nearest(np.array(queries), among, k, progress) for queries, among, k in searches]
    crowding = np.concatenate([neighbours.cosines[:, 1:3].mean(axis=1) for neighbours in found])
    cosines = sparse.vstack([_as_matrix(neighbours, rows.size) for neighbours in found], format="csr")
    del found
    below = sparse.tril(cosines, -1, format="csr").maximum(sparse.triu(cosines, 1, format="csr").T.tocsr())
    below.sort_indices()
    return below, crowding


def _as_matrix(neighbours: Neighbours, size: int) -> sparse.csr_array:
    exists = neighbours.rows >= 0
    offsets = offsets_of(exists.sum(axis=1))
    return sparse.csr_array((neighbours.cosines[exists], neighbours.rows[exists], offsets), (len(exists), size))


def _counts_among_the_rest(rows: DistinctRows, candidates: sparse.csr_array) -> Floats:
    """Estimated from random pairs."""
    asked, known = rows.random_pairs(_RANDOM_PAIRS)
    is_other = candidates[asked, known] == 0 if len(asked) else np.zeros(0, bool)
    counts = count_levels(rows.comparison.levels(asked[is_other], known[is_other]))
    return counts * (rows.pair_count - candidates.nnz) / max(np.count_nonzero(is_other), 1)
