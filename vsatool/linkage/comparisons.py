"""How well two rows agree in one attribute, as a level from 0 to `EQUAL`."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from vsatool.core.arrays import ArrayOf, Floats, Ints, ratio
from vsatool.core.parallel import Progress, spread, spread_with_progress
from vsatool.linkage.attributes import BLANK, IDENTITY_ROLES, Attribute
from vsatool.linkage.grams import (
    Hashes,
    Incidence,
    WeightedSets,
    compacted,
    digit_grams,
    hashes_of,
    mark_grams,
    rows_with_each,
)
from vsatool.linkage.numerics import LONGEST_EDITED, EditedTexts, distinct_pairs

EQUAL = 10
NO_EVIDENCE = EQUAL + 1  # the level where either cell is blank
LEVELS = NO_EVIDENCE + 1

_NEARLY_EQUAL = EQUAL - 1
PAIRS_AT_ONCE = 1 << 16
_CONTAINMENT_SHARE = 0.75  # one table often says more than the other
_OTHER_DIGITS_COST = 0.5
_ROWS_BETWEEN_KNOTS = 8
_GAP_POWER = 0.2
_SWAP_REACH = 4  # columns of text. Trying every two would cost the square of their number

Levels = ArrayOf[np.uint8]


class AttributeComparison:
    def __init__(self, attribute: Attribute) -> None:
        self.attribute = attribute
        squashed = [text.replace(" ", "") for text in attribute.texts]
        self._lengths = np.fromiter(map(len, squashed), np.int32, len(squashed))
        self._edits = EditedTexts(squashed)

    def levels(self, first_rows: Ints, second_rows: Ints) -> Levels:
        attribute = self.attribute
        firsts, seconds = attribute.codes.take(first_rows), attribute.codes.take(second_rows)
        levels = np.full(len(firsts), EQUAL, np.uint8)
        is_blank = (firsts == BLANK) | (seconds == BLANK)
        levels[is_blank] = NO_EVIDENCE
        unequal = np.flatnonzero(~is_blank & (attribute.hashes.take(firsts) != attribute.hashes.take(seconds)))
        if len(unequal):
            levels[unequal] = self._levels_of_distinct(firsts[unequal], seconds[unequal])
        return levels

    def similarities(self, first_rows: Ints, second_rows: Ints) -> Floats:
        """From 0 to 1, of rows that are not blank."""
        attribute = self.attribute
        firsts, seconds = attribute.codes.take(first_rows), attribute.codes.take(second_rows)
        similarities = np.ones(len(firsts))
        unequal = np.flatnonzero(attribute.hashes.take(firsts) != attribute.hashes.take(seconds))
        similarities[unequal] = self._similarity(firsts[unequal], seconds[unequal])
        return similarities

    def _levels_of_distinct(self, firsts: Ints, seconds: Ints) -> Ints:
        """Where texts recur, so do their pairs, and each is compared once."""
        if 3 * len(self.attribute.texts) > len(self.attribute.codes):  # finding them would cost more than it saves
            return self._levels_of_unequal(firsts, seconds)
        distinct_firsts, distinct_seconds, places = distinct_pairs(firsts, seconds)
        return self._levels_of_unequal(distinct_firsts, distinct_seconds).take(places)

    def _are_slips(self, firsts: Ints, seconds: Ints) -> ArrayOf[np.bool_]:
        """Whether the texts differ by no more than one edit."""
        return (self._lengths.take(firsts) <= LONGEST_EDITED) & self._edits.are_within(firsts, seconds, 1)

    def _levels_of_unequal(self, firsts: Ints, seconds: Ints) -> Ints:
        raise NotImplementedError

    def _similarity(self, firsts: Ints, seconds: Ints) -> Floats:
        raise NotImplementedError


class TextComparison(AttributeComparison):
    def __init__(self, attribute: Attribute) -> None:
        super().__init__(attribute)
        filled_rows = len(attribute.codes) - attribute.counts[BLANK]
        _, grams = compacted(attribute.grams)
        self._grams = WeightedSets(grams, attribute.idf(rows_with_each(grams, attribute.counts), filled_rows) ** 2)
        self._word_sets = attribute.tokens.set_hashes()
        self._wordings = attribute.wordings
        self._digits = _unweighted(digit_grams(attribute.texts))
        is_identity = not IDENTITY_ROLES.isdisjoint(attribute.roles)
        self._marks = _unweighted(mark_grams(attribute.texts)) if is_identity else None

    def _levels_of_unequal(self, firsts: Ints, seconds: Ints) -> Ints:
        """Only moved words, added words and slips are nearly equal. A replaced word is not, however long the text."""
        levels = np.minimum(EQUAL * self._similarity(firsts, seconds, least=1 / EQUAL), _NEARLY_EQUAL).astype(np.uint8)
        near = np.flatnonzero(levels == _NEARLY_EQUAL)
        levels[near[self._differ_in_a_word(firsts[near], seconds[near])]] = _NEARLY_EQUAL - 1
        levels[self._wordings.take(firsts) == self._wordings.take(seconds)] = _NEARLY_EQUAL
        return levels

    def _differ_in_a_word(self, firsts: Ints, seconds: Ints) -> ArrayOf[np.bool_]:
        """Whether each has grams that the other lacks, and by more than a slip."""
        smaller_totals = np.minimum(self._grams.totals.take(firsts), self._grams.totals.take(seconds))
        is_contained = np.isclose(self._grams.shared(firsts, seconds), smaller_totals)
        return ~is_contained & ~self._are_slips(firsts, seconds)

    def _similarity(self, firsts: Ints, seconds: Ints, least: float = 0) -> Floats:
        """Grams survive dropped or moved words, and edits a typo in a short cell. It is rough below `least`."""
        by_grams = self._gram_similarity(firsts, seconds)
        best = np.maximum(by_grams, self._edit_similarity(firsts, seconds, np.maximum(by_grams, least)) ** 2)
        best[self._word_sets.take(firsts) == self._word_sets.take(seconds)] = 1
        unshared = _unshared(self._digits, firsts, seconds)
        if self._marks is not None:
            unshared = np.maximum(unshared, _unshared(self._marks, firsts, seconds))
        return best * (1 - _OTHER_DIGITS_COST * unshared)

    def _gram_similarity(self, firsts: Ints, seconds: Ints) -> Floats:
        shared = self._grams.shared(firsts, seconds)
        first_totals, second_totals = self._grams.totals.take(firsts), self._grams.totals.take(seconds)
        cosine = ratio(shared, np.sqrt(first_totals * second_totals))
        containment = ratio(shared, np.minimum(first_totals, second_totals))
        return (1 - _CONTAINMENT_SHARE) * cosine + _CONTAINMENT_SHARE * containment

    def _edit_similarity(self, firsts: Ints, seconds: Ints, to_beat: Floats) -> Floats:
        """Left at 0 where the lengths and letters show that its square would fall short."""
        longer = np.maximum(self._lengths.take(firsts), self._lengths.take(seconds))
        at_most = 1 - self._edits.lower_bounds(firsts, seconds) / longer
        worth = np.flatnonzero((at_most**2 > to_beat) & (longer <= LONGEST_EDITED))
        similarity = np.zeros(len(firsts))
        similarity[worth] = 1 - self._edits.distances(firsts[worth], seconds[worth]) / longer[worth]
        return similarity


def _unweighted(grams: Incidence) -> WeightedSets:
    distinct, grams = compacted(grams)
    return WeightedSets(grams, np.ones(len(distinct)))


def _unshared(sets: WeightedSets, firsts: Ints, seconds: Ints) -> Floats:
    """As a share of the smaller set."""
    fewer = np.minimum(sets.totals.take(firsts), sets.totals.take(seconds))
    both = np.flatnonzero(fewer)
    unshared = np.zeros(len(firsts))
    unshared[both] = 1 - sets.shared(firsts[both], seconds[both]) / fewer[both]
    return unshared


class DistanceComparison(AttributeComparison):
    """A level is the surprise, in bits, that two rows should lie so near, or differ by one slip of a finger."""

    def __init__(self, attribute: Attribute, values: Floats) -> None:
        super().__init__(attribute)
        self._ranks = smooth_ranks(values, attribute.codes)
        self._is_negative = values < 0
        self._exchanged = hashes_of(list(map(_day_for_month, attribute.texts))) if attribute.is_date else None

    def _levels_of_unequal(self, firsts: Ints, seconds: Ints) -> Ints:
        levels = _bits(self._gaps(firsts, seconds))
        lower = np.flatnonzero(levels < self._slip_level)
        levels[lower[self._are_slips(firsts[lower], seconds[lower])]] = self._slip_level
        return levels

    def _similarity(self, firsts: Ints, seconds: Ints) -> Floats:
        gaps = self._gaps(firsts, seconds)
        slips = self._are_slips(firsts, seconds)
        gaps[slips] = np.minimum(gaps[slips], 0.5**self._slip_level)
        return 1 - gaps**_GAP_POWER

    def _gaps(self, firsts: Ints, seconds: Ints) -> Floats:
        return np.nan_to_num(np.abs(self._ranks.take(firsts) - self._ranks.take(seconds)), nan=1)

    def _are_slips(self, firsts: Ints, seconds: Ints) -> ArrayOf[np.bool_]:
        are_slips = super()._are_slips(firsts, seconds)
        are_slips &= self._is_negative.take(firsts) == self._is_negative.take(seconds)  # a refund is no slip
        if self._exchanged is not None:
            are_slips |= self._exchanged.take(firsts) == self.attribute.hashes.take(seconds)
        return are_slips & (firsts != seconds)

    @cached_property
    def _slip_level(self) -> int:
        """The surprise that a row and a random other differ by a slip. Among short numbers it is none."""
        codes = self.attribute.codes
        filled = codes[codes != BLANK]
        share = self._are_slips(filled, np.random.default_rng(0).permutation(filled)).mean()
        return int(_bits(np.array(max(share, 1 / len(codes)))))


def _day_for_month(date: str) -> str:
    """A date that is spelt yyyymmdd, with its day and month exchanged."""
    return date[:4] + date[6:8] + date[4:6] + date[8:]


def _bits(shares: Floats) -> Ints:
    return (-np.log2(np.maximum(shares, 0.5 ** (EQUAL - 1)))).astype(np.uint8)


def smooth_ranks(values: Floats, codes: Ints) -> Floats:
    """Each value's share of the rows that lie below it. Within a few rows, distance decides and not order."""
    of_rows = values.take(codes)
    ordered = np.sort(of_rows[~np.isnan(of_rows)])
    if not len(ordered):
        return values
    knot_count = len(ordered) // _ROWS_BETWEEN_KNOTS + 2
    knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, knot_count).round().astype(int)])
    below, up_to = np.searchsorted(ordered, knots, "left"), np.searchsorted(ordered, knots, "right")
    return np.interp(values, knots, (below + up_to) / (2 * len(ordered)))


class RowComparison:
    """Compares rows in all their attributes."""

    def __init__(self, attributes: Sequence[Attribute]) -> None:
        self._attributes = attributes
        self.by_attribute = spread(comparison_of, attributes)
        self._confusable = _sharing_a_text(attributes)

    def levels(self, first_rows: Ints, second_rows: Ints, progress: Progress | None = None) -> Levels:
        """(attributes, pairs)."""
        levels = np.empty((len(self.by_attribute), len(first_rows)), np.uint8)

        def compare(start: int) -> None:
            some = slice(start, start + PAIRS_AT_ONCE)
            for number, comparison in enumerate(self.by_attribute):
                levels[number, some] = comparison.levels(first_rows[some], second_rows[some])
            self._credit_swaps(levels[:, some], first_rows[some], second_rows[some])

        spread_with_progress("comparing", compare, range(0, len(first_rows), PAIRS_AT_ONCE), progress)
        return levels

    def _credit_swaps(self, levels: Levels, first_rows: Ints, second_rows: Ints) -> None:
        """Two cells that have changed places nearly agree."""

        @cache
        def hashes(number: int) -> tuple[Hashes, Hashes]:
            attribute = self._attributes[number]
            firsts, seconds = attribute.codes.take(first_rows), attribute.codes.take(second_rows)
            return attribute.hashes.take(firsts), attribute.hashes.take(seconds)

        blank = self._attributes[0].hashes[BLANK]
        for one, other in self._confusable:
            (first_one, second_one), (first_other, second_other) = hashes(one), hashes(other)
            swapped = np.flatnonzero(
                (first_one == second_other) & (first_other == second_one) & (first_one != second_one)
            )
            levels[one, swapped[first_one[swapped] != blank]] = _NEARLY_EQUAL
            levels[other, swapped[first_other[swapped] != blank]] = _NEARLY_EQUAL


def _sharing_a_text(attributes: Sequence[Attribute]) -> list[tuple[int, int]]:
    """The numbers of each two attributes of text that stand near each other and have a text in common."""
    numbers = [number for number, attribute in enumerate(attributes) if attribute.values is None]
    hashes = [attribute.hashes[BLANK + 1 :] for attribute in attributes]
    near = [(one, other) for place, one in enumerate(numbers, 1) for other in numbers[place : place + _SWAP_REACH]]
    return [(one, other) for one, other in near if np.isin(hashes[one], hashes[other]).any()]


def comparison_of(attribute: Attribute) -> AttributeComparison:
    return TextComparison(attribute) if attribute.values is None else DistanceComparison(attribute, attribute.values)
