"""For each distinct row that `match` is asked about, the left ones that score best."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Floats, Ints
from vsatool.core.parallel import threaded_map
from vsatool.linkage.comparisons import PAIRS_AT_ONCE
from vsatool.linkage.match_scores import MatchScores
from vsatool.linkage.rows import DistinctRows

_CANDIDATES, _CANDIDATES_OF_SHORT_ROWS = 20, 100
_LEAST_OF_KTH_COSINE = 0.5  # that a candidate needs, if its score is to overtake the k-th
_WIDENING = 4
_MARGIN = 0.8  # of the threshold. While many candidates score this much, others may lie beyond them


class BestRows(NamedTuple):
    """Best first. Of equal scores, the earlier row comes first."""

    rows: list[int]
    scores: list[float]


class MatchSearch:
    """With no `k`, it looks on for as long as many of the candidates reach the threshold."""

    def __init__(self, rows: DistinctRows, k: int | None, threshold: float) -> None:
        self._rows = rows
        self._k = k
        self._threshold = threshold
        self._scores = MatchScores(rows)
        self._index = rows.vectors.index(rows.left)

    def rankings(self, queries: Ints) -> Iterator[BestRows]:
        step = max(PAIRS_AT_ONCE // (_CANDIDATES + 2 * (self._k or 0)), 1)
        runs = (queries[start : start + step] for start in range(0, len(queries), step))
        for rankings in threaded_map(self._rankings_of_run, runs):  # so that the search goes on while the caller prints
            yield from rankings

    def _rankings_of_run(self, queries: Ints) -> list[BestRows]:
        distinct = np.unique(queries)
        is_short = self._scores.edit_shares.take(distinct) > 0
        more = 2 * (self._k or 0)
        rankings = self._ranked(distinct[is_short], _CANDIDATES_OF_SHORT_ROWS + more)
        rankings |= self._ranked(distinct[~is_short], _CANDIDATES + more)
        return [rankings[query] for query in queries.tolist()]

    def _ranked(self, queries: Ints, count: int) -> dict[int, BestRows]:
        count = min(count, len(self._rows.left))
        step = max(PAIRS_AT_ONCE // count, 1)
        rankings: dict[int, BestRows] = {}
        for start in range(0, len(queries), step):
            some = queries[start : start + step]
            candidates, scores = self._scored(some, count)
            near_enough = np.count_nonzero(scores > _MARGIN * self._threshold, axis=1)
            may_widen = self._k is None and count < len(self._rows.left)
            needs_more = may_widen & (near_enough * _WIDENING >= count)
            settled = self._in_order(candidates[~needs_more], scores[~needs_more])
            rankings.update(zip(some[~needs_more].tolist(), settled, strict=True))
            rankings.update(self._ranked(some[needs_more], _WIDENING * count))
        return rankings

    def _scored(self, queries: Ints, count: int) -> tuple[Ints, Floats]:
        """Both are (queries, count)."""
        candidates, cosines = self._rows.vectors.nearest_in(self._index, queries, count)
        is_plausible = candidates >= 0
        if self._k is not None and self._k < count:
            is_short = self._scores.edit_shares[queries, None] > 0
            is_plausible &= is_short | (cosines >= _LEAST_OF_KTH_COSINE * cosines[:, self._k - 1, None])
        right = np.repeat(queries, is_plausible.sum(axis=1))
        scores = np.zeros(candidates.shape)
        scores[is_plausible] = self._scores.of_pairs(right, candidates[is_plausible], cosines[is_plausible])
        return candidates, scores

    def _in_order(self, candidates: Ints, scores: Floats) -> Iterator[BestRows]:
        order = np.lexsort((candidates, -scores))[:, : self._k]
        candidates, scores = np.take_along_axis(candidates, order, 1), np.take_along_axis(scores, order, 1)
        counts = np.count_nonzero((scores > 0) & (scores >= self._threshold), axis=1)
        for its_rows, its_scores, count in zip(candidates, scores, counts.tolist(), strict=True):
            yield BestRows(its_rows[:count].tolist(), its_scores[:count].tolist())
