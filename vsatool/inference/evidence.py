"""How far apart two rows are in one respect: the distance between their cells' vectors, worked out exactly."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from vsatool.core.arrays import ArrayOf, Bools, Floats, Ints, Numbering, offsets_of
from vsatool.inference.cells import DAY, NO_LABEL, Variable, clock_hands, fences

Distances = ArrayOf[np.float32]

_YEAR = 365.2425 * DAY
_QUANTILES = 256  # that stand for a column's distribution
_KINDS_OF_WORDS = ("text", "label", "tags", "path", "document")


class Evidence(ABC):
    @abstractmethod
    def distances(self, rows: Ints, others: Ints) -> Distances:
        """A new matrix of `rows` by `others`, whose entries are about 1 for unrelated cells."""

    @abstractmethod
    def indicators(self, rows: Ints) -> sparse.csr_array:
        """Each row's cell as a sparse vector of length 1."""

    @abstractmethod
    def is_novel(self, known: Ints) -> Bools:
        """For every row, whether its cell has nothing in common with that of any other row among `known`."""

    def trend(self, rows: Ints) -> Floats:
        """Any standardised values, by which a line carries on beyond the known rows. A blank is NaN."""
        return np.zeros(len(rows))


class Graded(Evidence):
    """Values along a line. A blank is as far from a cell as the column's values are on average."""

    def __init__(self, values: Floats, codes: Ints) -> None:
        """Row i has `values[codes[i]]`."""
        self._values, self._codes = values, codes
        self._fences = fences(values[codes])
        values = values.clip(*self._fences)
        is_known = ~np.isnan(values)
        distinct, places = np.unique(values[is_known], return_inverse=True)
        counts = np.bincount(places, np.bincount(codes, minlength=len(values))[is_known])
        standard = _standardised(distinct, counts)
        ranks = _standardised(np.cumsum(counts) - counts / 2, counts)
        positions = (standard + ranks) / 2  # ranks spread out a skewed column, and values keep its tail long
        by_code = np.full((2, len(values)), np.nan, np.float32)
        by_code[:, is_known] = standard[places], positions[places]
        self._standard, self._positions = by_code.take(codes, axis=1)
        self._is_blank = np.isnan(self._positions)
        self._has_blanks = self._is_blank.any()
        shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
        quantiles = positions[np.searchsorted(np.cumsum(counts), shares * counts.sum())]
        self._steps = (positions if len(positions) <= _QUANTILES else quantiles[::8]).astype(np.float32)
        self._gaps_to_a_blank = _mean_gaps(by_code[1], quantiles)  # by code

    def distances(self, rows: Ints, others: Ints) -> Distances:
        gaps = self._positions[rows, None] - self._positions[others]
        np.abs(gaps, out=gaps)
        if self._has_blanks:
            gaps[self._is_blank[rows]] = self._gaps_to_a_blank[self._codes[others]]
            gaps.T[self._is_blank[others]] = self._gaps_to_a_blank[self._codes[rows]]
        return gaps

    def indicators(self, rows: Ints) -> sparse.csr_array:
        """One for each value, or for each quantile where values are many."""
        steps = np.searchsorted(self._steps, self._positions[rows], side="right")
        return _one_hot(np.where(self._is_blank[rows], len(self._steps) + 1, steps))

    def is_novel(self, known: Ints) -> Bools:
        """Whether a value was drawn in, or would be among the known rows alone."""
        values = self._values[self._codes]
        seen = values[known[~self._is_blank[known]]]
        if len(seen) < 2:
            return np.zeros(len(values), bool)
        fenced = values.clip(*fences(seen)).clip(*self._fences)
        return np.abs(values - fenced) > 0

    def trend(self, rows: Ints) -> Floats:
        return self._standard[rows].astype(float)


def _mean_gaps(positions: ArrayOf[Any], quantiles: Floats) -> Distances:
    """How far each position is from a column's values on average. NaN stands for any of those values."""
    of_quantiles = np.abs(quantiles[:, None] - quantiles).mean(axis=1)
    within = positions.clip(quantiles[0], quantiles[-1])
    gaps = np.interp(within, quantiles, of_quantiles) + np.abs(positions - within)
    return np.nan_to_num(gaps, nan=of_quantiles.mean()).astype(np.float32)


def _one_hot(numbers: Ints) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(numbers)), numbers, np.arange(len(numbers) + 1)))


def _standardised(values: Floats, counts: ArrayOf[Any]) -> Floats:
    centred = values - np.average(values, weights=counts)
    centred /= np.abs(centred).max() or 1  # so that squares cannot overflow
    return centred / (np.sqrt(np.average(centred**2, weights=counts)) or 1)


class Elemental(Evidence):
    """Categories, which are equal or unrelated. A blank is one more of them."""

    def __init__(self, labels: Ints) -> None:
        self._labels = labels.astype(np.int32)

    def distances(self, rows: Ints, others: Ints) -> Distances:
        return (self._labels[rows, None] != self._labels[others]).astype(np.float32)

    def indicators(self, rows: Ints) -> sparse.csr_array:
        return _one_hot(self._labels[rows] - NO_LABEL)

    def is_novel(self, known: Ints) -> Bools:
        numbers = self._labels - NO_LABEL
        others = np.bincount(numbers[known], minlength=numbers.max() + 1)[numbers]
        others[known] -= 1
        return others == 0


class Words(Evidence):
    """Texts, as bundles of their words weighted by IDF. The distance is 1 − cosine."""

    def __init__(self, source: Variable) -> None:
        self._codes = source.column.cells.codes
        numbering = Numbering()
        texts = [dict.fromkeys(text.split() or [""]) for text in source.column.texts]
        words = np.array([numbering[word] for text in texts for word in text], int)
        starts = offsets_of(list(map(len, texts)))
        idf = np.log1p(len(texts) / np.bincount(words))
        vectors = sparse.csr_array((idf[words], words, starts))
        lengths = np.sqrt(vectors.power(2).sum(axis=1))
        self._vectors = (sparse.diags_array(1 / lengths) @ vectors).tocsr()

    def distances(self, rows: Ints, others: Ints) -> Distances:
        """Rounded last: a large weight would magnify a cosine's rounding until the kernel had no Cholesky factor."""
        cosines = self.indicators(rows) @ self.indicators(others).T
        return (1 - cosines.toarray()).astype(np.float32)

    def indicators(self, rows: Ints) -> sparse.csr_array:
        return self._vectors[self._codes[rows]]

    def is_novel(self, known: Ints) -> Bools:
        has_word = self._vectors.sign()
        rows_by_word = np.bincount(self._codes[known], minlength=has_word.shape[0]) @ has_word
        shared = (has_word @ rows_by_word)[self._codes]
        shared[known] -= has_word.sum(axis=1)[self._codes[known]]
        return shared == 0


def evidence_in(variable: Variable) -> Iterator[Evidence]:
    """Nothing comes from a column that only tells rows apart, or that is the same in all of them."""
    if variable.is_identifier or len(variable.column.cells.distinct) < 2:
        return
    if not variable.is_quantity:
        has_words = variable.column.kind.kind in _KINDS_OF_WORDS
        yield Words(variable) if has_words else Elemental(variable.labels)
        return
    yield Graded(variable.scaled(variable.column.values), variable.column.cells.codes)
    if variable.wraps_at_midnight:
        for coordinate in clock_hands(variable.column.values).T:
            yield Graded(coordinate, variable.column.cells.codes)
    if not variable.is_known.all():
        yield Elemental(variable.is_known.astype(int))
    if variable.column.kind.reads == "date":
        yield from _cycles(variable)


def _cycles(dates: Variable) -> Iterator[Evidence]:
    """The day of the week, the time of day and the season."""
    seconds, codes = dates.column.values, dates.column.cells.codes
    weekdays = np.nan_to_num(seconds // DAY % 7, nan=NO_LABEL).astype(int)
    yield Elemental(weekdays[codes])
    span = np.nanmax(seconds) - np.nanmin(seconds)
    for period in (DAY, _YEAR):
        phases = seconds % period
        if span > period and np.nanmax(phases) > np.nanmin(phases):
            yield Graded(phases, codes)
