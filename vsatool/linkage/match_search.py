"""For each distinct row that `match` is asked about, the left ones that score best."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from rapidfuzz import distance, process

from vsatool.core.arrays import ArrayOf, Floats, Ints, ratio
from vsatool.core.parallel import threaded_map
from vsatool.linkage.attributes import BLANK, Attribute
from vsatool.linkage.comparisons import PAIRS_AT_ONCE
from vsatool.linkage.numerics import ALL_BUT_CERTAIN
from vsatool.linkage.rows import DistinctRows

BestRows = list[tuple[int, float]]  # with their scores, best first. Of equal scores, the earlier row comes first

_CANDIDATES, _CANDIDATES_OF_SHORT_ROWS = 20, 100
_LEAST_OF_KTH_COSINE = 0.5  # that a candidate needs, if its score is to overtake the k-th
_WIDENING = 4
_MARGIN = 0.8  # of the threshold. While many candidates score this much, others may lie beyond them
_UNASKED_WEIGHT = 0.1
# How far the score moves from the rows' cosine towards their cells' similarity. It falls less than it rises, as the
# cosine alone sees a value that has slipped into another column.
_RISE, _FALL = 0.5, 0.25
_COSINE_POWER = 0.8
# How much edit distance counts, by a row's number of words. One typo spoils most grams of a lone word; but in a longer
# row, words get dropped and moved, which grams survive and edits do not.
_EDIT_SHARES = np.array([0, 0.9, 0.6, 0.3, 0])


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
            yield list(zip(its_rows[:count].tolist(), its_scores[:count].tolist(), strict=True))


class MatchScores:
    """How alike two rows are spelt, from 0 to 1. Unlike a probability, it owes nothing to the rival rows."""

    def __init__(self, rows: DistinctRows) -> None:
        self._rows = rows
        self._comparisons = rows.comparison.by_attribute
        attributes = rows.attributes
        self._hashes = np.column_stack([attribute.hashes.take(attribute.codes) for attribute in attributes])
        self._weights = np.column_stack([_cell_weights(attribute) for attribute in attributes])
        word_counts = np.sum([_word_counts(attribute) for attribute in attributes], axis=0)
        self.edit_shares: Floats = _EDIT_SHARES.take(word_counts, mode="clip")
        if any(attribute.values is not None for attribute in attributes):  # 737.19 is spelt like 937.19, to no purpose
            self.edit_shares[:] = 0

    def of_pairs(self, right: Ints, left: Ints, cosines: Floats) -> Floats:
        right_weights, left_weights = self._weights[right], self._weights[left]
        unasked_share = ratio((left_weights * (right_weights == 0)).sum(axis=1), left_weights.sum(axis=1))
        scores = np.minimum(cosines / np.sqrt(1 - (1 - _UNASKED_WEIGHT) * unasked_share), 1) ** _COSINE_POWER
        gaps = self._similarity(right, left, np.sqrt(right_weights * left_weights)) - scores
        scores += np.where(gaps > 0, _RISE, _FALL) * gaps

        short = np.flatnonzero(self.edit_shares.take(right))
        if len(short):
            gaps = self._edit_similarity(right[short], left[short]) - scores[short]
            scores[short] += self.edit_shares.take(right[short]) * gaps
        scores *= ALL_BUT_CERTAIN
        scores[(self._hashes[right] == self._hashes[left]).all(axis=1)] = 1
        return scores

    def _similarity(self, right: Ints, left: Ints, weights: Floats) -> Floats:
        """The weighted mean over the cells that both rows fill."""
        sums = np.zeros(len(right))
        for comparison, its_weights in zip(self._comparisons, weights.T, strict=True):
            filled = np.flatnonzero(its_weights)
            sums[filled] += its_weights[filled] * comparison.similarities(right[filled], left[filled])
        return ratio(sums, weights.sum(axis=1))

    def _edit_similarity(self, right: Ints, left: Ints) -> Floats:
        """Of whole rows, in either order of the right row's words."""
        left_texts = self._texts.take(left)
        similarity = _similarity_by_edits(self._texts.take(right), left_texts)
        can_swap = np.flatnonzero(self.edit_shares.take(right) < _EDIT_SHARES[1])
        if len(can_swap):
            swapped = _similarity_by_edits(self._backwards.take(right[can_swap]), left_texts[can_swap])
            similarity[can_swap] = np.maximum(similarity[can_swap], swapped)
        return similarity

    @cached_property
    def _texts(self) -> ArrayOf[np.object_]:
        columns = [np.array(attribute.texts, object).take(attribute.codes) for attribute in self._rows.attributes]
        texts = [" ".join(filter(None, cells)) for cells in zip(*columns, strict=True)]
        return np.array(texts, object)

    @cached_property
    def _backwards(self) -> ArrayOf[np.object_]:
        return np.array([" ".join(reversed(text.split())) for text in self._texts], object)


def _cell_weights(attribute: Attribute) -> Floats:
    """For each row. A column counts for more if its cells seldom repeat, and a blank for nothing."""
    counts = attribute.counts[BLANK + 1 :]
    mean_idf = attribute.idf(counts, len(attribute.codes)) @ counts / max(counts.sum(), 1)
    return (attribute.codes != BLANK) * np.float32(mean_idf**2)


def _word_counts(attribute: Attribute) -> Ints:
    return np.array([len(text.split()) for text in attribute.texts]).take(attribute.codes)


def _similarity_by_edits(right: ArrayOf[np.object_], left: ArrayOf[np.object_]) -> Floats:
    """The mean of two measures, of which Jaro-Winkler favours a shared start."""
    osa = process.cpdist(right, left, scorer=distance.OSA.normalized_similarity, dtype=np.float64)
    jaro_winkler = process.cpdist(right, left, scorer=distance.JaroWinkler.normalized_similarity, dtype=np.float64)
    return (osa + jaro_winkler) / 2
