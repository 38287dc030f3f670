"""The one top-k: the best of scores that arrive in pieces."""

import math
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Bools, Floats, Ints, ratio

_SORTED_WHOLE = 256  # so few scores are sorted sooner than they are partitioned


class Ranking(NamedTuple):
    """Best first."""

    items: list[int]
    scores: list[float]


def top(scores: Floats, k: int) -> Ints:
    """The indexes of the k highest scores, best first. Ties go to the earlier one."""
    if len(scores) <= max(2 * k, _SORTED_WHOLE):
        return np.argsort(-scores, kind="stable")[:k]
    kth_best = np.partition(scores, -k)[-k]
    contenders = np.flatnonzero(scores >= kth_best)
    order = np.argsort(-scores[contenders], kind="stable")
    return contenders[order[:k]]


class Collector:
    """The k best items so far. Its memory does not grow with the number of scores."""

    def __init__(self, k: int, ascending: bool = False, z_scores: bool = False) -> None:
        self._k = k
        self._ascending = ascending
        self._moments = _Moments() if z_scores else None
        self._items: Ints = np.zeros(0, np.int64)
        self._merits: Floats = np.zeros(0)  # the scores, negated if a smaller one is better

    def add(self, first_item: int, scores: Floats, eligible: Bools | None = None) -> None:
        """Takes the scores of a run of items. The runs must come in rising order."""
        if self._moments is not None:
            self._moments.add(scores)
        merits = -scores if self._ascending else scores
        is_full = len(self._items) == self._k
        is_contender = merits > (self._merits[-1] if is_full else -np.inf)
        if eligible is not None:
            is_contender &= eligible
        contenders = np.flatnonzero(is_contender)
        if not len(contenders):
            return
        items = np.concatenate([self._items, first_item + contenders])
        merits = np.concatenate([self._merits, merits[contenders]])
        best = top(merits, self._k)
        self._items = items[best]
        self._merits = merits[best]

    def ranking(self) -> Ranking:
        """With `z_scores`, scores are standard deviations above the mean of every item, eligible or not."""
        scores = -self._merits if self._ascending else self._merits
        if self._moments is not None and len(scores):
            scores = self._moments.standardised(scores)
        return Ranking(self._items.tolist(), scores.tolist())


class _Moments:
    def __init__(self) -> None:
        self._count = 0
        self._sum = 0.0
        self._sum_of_squares = 0.0

    def add(self, scores: Floats) -> None:
        self._count += len(scores)
        self._sum += float(scores.sum())
        self._sum_of_squares += float(np.square(scores).sum())

    def standardised(self, scores: Floats) -> Floats:
        mean = self._sum / self._count
        variance = self._sum_of_squares / self._count - mean * mean
        return ratio(scores - mean, math.sqrt(max(variance, 0)))
