"""What the judge sees of a pair: numbers near 0 to 1 that mean the same in any table.

A change here needs `make judge`, since the judge's weights go by each number's place.
"""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from vsatool.core.arrays import ArrayOf, Floats, Ints, ratio
from vsatool.core.parallel import spread
from vsatool.linkage.attributes import BLANK, ROLES, Attribute
from vsatool.linkage.comparisons import EQUAL, NO_EVIDENCE, Levels
from vsatool.linkage.fellegi_sunter import Weighed
from vsatool.linkage.leftovers import FEATURES
from vsatool.linkage.pairs import NOBODY, Ranking
from vsatool.linkage.rows import DistinctRows

GROUPS = (*ROLES, "other text", "other number")
_LARGEST_TRAINED_ON = 10_000  # rows
_MOST_COPIES, _MOST_RECURRENCES = 100, 1000  # of a row and of a cell. Far more would be outside the trained range
_RIVAL_RANKS = (3, 9)
_QUANTILES = (0.1, 0.5, 0.9, 0.99)
_BANDS = {"equal": (EQUAL, EQUAL), "near": (7, EQUAL - 1), "between": (4, 6), "far": (0, 3)}  # of levels

NAME_WORDS = {name: place - 2 * len(FEATURES) for place, name in enumerate(FEATURES)}  # their places, from the end

_SIMILARITY = np.append(np.arange(EQUAL + 1) / EQUAL, 0).astype(np.float32)  # by level

Feature: TypeAlias = ArrayOf[Any] | np.number[Any] | float


def squashed(values: Feature) -> Floats:
    """Brings counts and log-odds of any size to about ±1. It is arcsinh / 4, for which NumPy has no fast loop."""
    numbers = np.asarray(values, np.float32)
    arcsinh = np.log(np.abs(numbers) + np.sqrt(numbers * numbers + 1))
    return np.copysign(arcsinh, numbers) / 4


class _Column:
    """What the features need of one attribute."""

    def __init__(self, attribute: Attribute) -> None:
        self.attribute = attribute
        self.group, self.entropy = attribute.group, attribute.entropy
        counts = attribute.counts[BLANK + 1 :]
        self.distinctness = np.float32(np.count_nonzero(counts) / max(counts.sum(), 1))
        recurrences = np.minimum(attribute.counts, _MOST_RECURRENCES)
        self.recurrence = squashed(recurrences).take(attribute.codes)  # for each row, of its cell
        self.is_blank = attribute.codes == BLANK
        self.values = np.zeros(0) if attribute.values is None else attribute.values.take(attribute.codes)

    def log_ratios(self, right: Ints, left: Ints) -> Floats:
        """Of the sizes of two rows' values, each of which counts as at least a cent."""
        ones, others = (np.maximum(np.abs(self.values.take(rows)), 0.01) for rows in (right, left))
        return np.log(ones / others)


class PairFeatures:
    """Works out what all pairs share at once, and each pair's features a few pairs at a time."""

    def __init__(self, rows: DistinctRows, weighed: Weighed) -> None:
        self._rows = rows
        self._weighed = weighed
        self._pairs = pairs = weighed.pairs
        self._columns = [_Column(attribute) for attribute in rows.attributes]
        self._measures = [pairs.cosines, self._mean_similarities(), squashed(weighed.evidence.sum(axis=0))]
        self._rankings = spread(lambda values: Ranking(pairs.right, pairs.left, values, rows.size), self._measures)
        self._best_cosines = np.sort(self._rankings[0].value_at(np.arange(rows.right.start, rows.size), 0))
        self._of_the_table = list(self._table_features())
        self._patterns = _agreement_patterns(pairs.levels)
        self._pattern_shares = self._shares_of_patterns()
        self._log_ratios = self._usual_log_ratios()

    def of(self, some: slice | Ints) -> Floats:
        """(pairs, features)."""
        right, left = self._ends(some)
        levels = self._pairs.levels[:, some]
        features = [
            *self._own_model_features(some),
            *self._of_the_table,
            *self._neighbourhood_features(some),
            *self._summary_features(levels),
            *self._role_features(levels, right, left),
            *self._pattern_shares[:, self._patterns[some]],
            *self._difference_features(levels, right, left),
            *self._gap_features(right, left),
            *self._aside_features(right, left),
            *self._word_features(levels, right, left),
        ]
        matrix = np.empty((len(features), len(right)), np.float32)
        for row, feature in zip(matrix, features, strict=True):
            row[:] = feature  # which is one number, if it is of the whole table
        return matrix.T

    def _ends(self, some: slice | Ints) -> tuple[Ints, Ints]:
        """The pairs' rows, in the type that NumPy would otherwise convert them to at every look-up."""
        return self._pairs.right[some].astype(np.intp), self._pairs.left[some].astype(np.intp)

    def _mean_similarities(self) -> Floats:
        """Over the columns that both rows fill, of which the more varied count for more."""
        sums, weights = np.zeros((2, len(self._pairs)), np.float32)
        for column, levels in zip(self._columns, self._pairs.levels, strict=True):
            sums += (column.entropy * _SIMILARITY).take(levels)
            weights += column.entropy * (levels != NO_EVIDENCE)
        return ratio(sums, weights).astype(np.float32)

    def _table_features(self) -> Iterator[Feature]:
        rows = self._rows
        main = self._columns[rows.main]
        yield rows.has_other
        yield from (squashed(min(len(side), _LARGEST_TRAINED_ON)) / 2 for side in (rows.right, rows.left))
        yield squashed(len(rows.attributes))
        yield from np.quantile(self._best_cosines, _QUANTILES)
        yield float(np.mean(rows.copies > 1))
        yield squashed(self._weighed.probabilities.sum() / len(rows.right) * 4)
        yield from (main.distinctness, squashed(main.attribute.mean_length), main.attribute.values is None)
        yield float(np.mean([column.attribute.values is None for column in self._columns]))
        yield max(
            squashed(column.attribute.mean_length) * (column.attribute.values is None) for column in self._columns
        )

    def _shares_of_patterns(self) -> Floats:
        """(2, patterns): how often rows agree in just those columns, with any candidate and with their nearest.

        Slips fall anywhere, but the rows of a panel or a log differ in the same few columns again and again.
        """
        is_nearest = np.any(self._rankings[1].ranks == 0, axis=0)
        counts = np.array([np.bincount(self._patterns), np.bincount(self._patterns, is_nearest)])
        return squashed(100 * np.maximum(counts - 1, 0) / len(self._rows.right))

    def _own_model_features(self, some: slice | Ints) -> Iterator[Feature]:
        yield squashed(self._weighed.log_odds[some])
        yield self._weighed.probabilities[some]
        evidence = self._weighed.evidence[:, some]
        yield from (squashed(evidence.min(axis=0)), squashed(evidence.max(axis=0)))

    def _neighbourhood_features(self, some: slice | Ints) -> Iterator[Feature]:
        """How far the pair stands out among each row's other candidates."""
        ends = self._ends(some)
        yield ends[0] == ends[1]
        yield np.searchsorted(self._best_cosines, self._pairs.cosines[some]) / len(self._best_cosines)
        other_copies = np.minimum(self._rows.copies.take(ends) - 1, _MOST_COPIES)
        yield from self._sides(*squashed(other_copies))
        for measure, ranking in zip(self._measures, self._rankings, strict=True):
            values, ranks = measure[some], ranking.ranks[:, some]
            yield values
            yield from self._sides(*squashed(2 * ranks))
            rivals = [ranking.value_at(rows, rank == 0) for rows, rank in zip(ends, ranks, strict=True)]
            yield from self._sides(*(_lead(values, rival) for rival in rivals))
            for rank in _RIVAL_RANKS:
                yield from self._sides(*(_lead(values, ranking.value_at(rows, rank)) for rows in ends))
        yield from self._likeness_to_rivals(some, ends)

    def _likeness_to_rivals(self, some: slice | Ints, ends: tuple[Ints, Ints]) -> Iterator[Feature]:
        """In a join, a rival that is nearly the same row as the candidate may be its duplicate, and so no rival."""
        ranking = self._rankings[0]
        for rows, candidates, ranks in zip(ends, ends[::-1], ranking.ranks[:, some], strict=True):
            cosines = np.zeros(len(rows), np.float32)
            if self._rows.has_other:
                rivals = ranking.partner_at(rows, ranks == 0)
                close = np.flatnonzero((rivals != NOBODY) & (ranks < _RIVAL_RANKS[0]))
                cosines[close] = self._rows.vectors.cosines(candidates[close], rivals[close])
            yield cosines

    def _sides(self, of_right: Floats, of_left: Floats) -> tuple[Floats, Floats]:
        """Within one table, neither row comes first."""
        if self._rows.has_other:
            return of_right, of_left
        return np.minimum(of_right, of_left), np.maximum(of_right, of_left)

    def _summary_features(self, levels: Levels) -> Iterator[Feature]:
        """How much of the rows agrees and how much does not, in text and in numbers."""
        entropies = np.array([column.entropy for column in self._columns])
        is_text = np.array([column.attribute.values is None for column in self._columns])
        weights = np.stack([entropies * is_text, entropies * ~is_text, np.ones(len(entropies), np.float32)])
        filled = entropies @ (levels != NO_EVIDENCE) + np.float32(1e-6)
        yield filled / entropies.sum()
        distinctness = np.array([column.distinctness for column in self._columns])[:, None]
        for lowest, highest in _BANDS.values():
            is_in_band = (levels >= lowest) & (levels <= highest)
            of_text, of_numbers, count = weights @ is_in_band.astype(np.float32)
            yield from (of_text / filled, of_numbers / filled, squashed(count))
            yield squashed((of_text + of_numbers) / np.log(self._rows.size + 1))
            yield (distinctness * is_in_band).max(axis=0)

    def _role_features(self, levels: Levels, right: Ints, left: Ints) -> Iterator[Feature]:
        for group in GROUPS:
            numbers = [number for number, column in enumerate(self._columns) if column.group == group]
            yield from self._group_features(numbers, levels, right, left)
        yield from self._group_features([self._rows.main], levels, right, left)

    def _group_features(self, numbers: Sequence[int], levels: Levels, right: Ints, left: Ints) -> Iterator[Feature]:
        """Whether both rows fill such a column, how its worst and best agree, and how often its cells recur."""
        if not numbers:
            yield from (0,) * 6
            return
        columns = [self._columns[number] for number in numbers]
        its_levels = levels[numbers]
        worst = its_levels.min(axis=0)
        is_filled = worst != NO_EVIDENCE
        yield is_filled
        yield worst == EQUAL
        yield is_filled - _SIMILARITY.take(worst)
        yield _SIMILARITY.take(its_levels).max(axis=0)
        yield is_filled * max(column.distinctness for column in columns)
        recurrences = [np.minimum(column.recurrence.take(right), column.recurrence.take(left)) for column in columns]
        yield is_filled * np.min(recurrences, axis=0)

    def _difference_features(self, levels: Levels, right: Ints, left: Ints) -> Iterator[Feature]:
        """Whether the cells that differ are values that other rows have too, or rare ones, as slips are."""
        usual, strays, most_usual, half_blank = np.zeros((4, len(right)), np.float32)
        for column, its_levels in zip(self._columns, levels, strict=True):
            recurrences = np.minimum(column.recurrence.take(right), column.recurrence.take(left))
            differs = its_levels < EQUAL
            recurs = recurrences > squashed(2)
            usual += differs & recurs
            strays += (differs & ~recurs) * (1 - column.distinctness)
            np.maximum(most_usual, differs * recurrences, out=most_usual)
            half_blank += column.is_blank.take(right) != column.is_blank.take(left)
        yield from (squashed(usual), squashed(strays), most_usual, squashed(half_blank))

    def _usual_log_ratios(self) -> dict[_Column, float]:
        """For each column of amounts in a join, the median among nearest rows: one list may add a tax or a margin."""
        nearest = self._ends(np.flatnonzero(np.all(self._rankings[0].ranks == 0, axis=0)))
        usual = {}
        for column in self._columns:
            if column.group == "amount" and column.attribute.values is not None:
                ratios = column.log_ratios(*nearest)
                ratios = ratios[np.isfinite(ratios)]
                is_measured = self._rows.has_other and len(ratios) > 0
                usual[column] = float(np.median(ratios)) if is_measured else 0
        return usual

    def _gap_features(self, right: Ints, left: Ints) -> Iterator[Feature]:
        """How far apart the rows' times lie in hours, and their amounts in percent, which levels do not say."""
        hours, percent, unusual_percent = np.zeros((3, len(right)), np.float32)
        for column in self._columns:
            if column.group == "time" and column.attribute.is_date:
                np.fmax(hours, np.abs(column.values.take(right) - column.values.take(left)) / 3600, out=hours)
        for column, usual in self._log_ratios.items():
            ratios = column.log_ratios(right, left)
            np.fmax(percent, 100 * np.abs(ratios), out=percent)
            np.fmax(unusual_percent, 100 * np.abs(ratios - usual), out=unusual_percent)
        yield from (squashed(hours), squashed(percent), squashed(unusual_percent))

    def _aside_features(self, right: Ints, left: Ints) -> Iterator[Feature]:
        """Whether the rows differ in an id that was set aside, and in any other such column."""
        firsts = self._rows.first_copies.take(right)
        seconds = np.where(right == left, self._rows.other_copies.take(left), self._rows.first_copies.take(left))
        differences = np.zeros((2, len(right)), bool)
        for attribute in self._rows.aside:
            is_id = attribute.group == "id"
            differences[int(is_id)] |= attribute.codes.take(firsts) != attribute.codes.take(seconds)
        yield from differences

    def _word_features(self, levels: Levels, right: Ints, left: Ints) -> Iterator[Feature]:
        for group in self._rows.aligned:
            greatest = np.zeros((len(FEATURES), len(right)), np.float32)
            for number, leftovers in group.items():
                features = leftovers.of_pairs(right, left).T
                # Cells that nearly agree and yet share few words have changed places with others.
                are_swapped = (levels[number] == EQUAL - 1) & (features[FEATURES.index("share_min")] > 0.5)
                np.maximum(greatest, features * ~are_swapped, out=greatest)
            yield from greatest


def _agreement_patterns(levels: Levels) -> Ints:
    """For each pair, a small hash of which columns differ."""
    hashes = np.zeros(levels.shape[1], np.uint16)
    for its_levels in levels:
        hashes = 3 * hashes + (its_levels < EQUAL)
    return hashes


def _lead(values: Floats, rivals: Floats) -> Floats:
    """Small leads are stretched, since it matters whether there is one at all."""
    return squashed(20 * (values - rivals))
