"""Column selection: setting aside those that say nothing about a match, since they would count against every pair."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from vsatool.core.arrays import Floats, Ints
from vsatool.linkage.attributes import BLANK, Attribute, Pairing, attribute_of
from vsatool.linkage.candidates import RowVectors
from vsatool.linkage.comparisons import EQUAL, NO_EVIDENCE, Levels
from vsatool.linkage.fellegi_sunter import level_evidence, level_shares, match_shares
from vsatool.linkage.pairs import count_levels
from vsatool.linkage.rows import DistinctRows
from vsatool.linkage.tables import CELLS_SAMPLED, FEW_ROWS, FEWEST

UNRELATED = "unrelated"

_LEAST_AREA = 0.58  # under the ROC curve, where chance has 0.5
_LEAST_CLOSE_ROWS = 0.1  # or they may only be namesakes
_DOUBTFUL_ROLES = ("id", "note", "none")  # any other tells look-alikes apart, and so counts however often it differs


def select_columns(
    pairings: Sequence[Pairing], blocks: Ints | None = None, labels: Ints | None = None, imagined_rows: int = FEW_ROWS
) -> tuple[DistinctRows, dict[str, str]]:
    """The rows in the columns that are compared, and by its label the reason for which each other is left out."""
    attributes = {pairing.label: replace(attribute_of(pairing), imagined_rows=imagined_rows) for pairing in pairings}
    sizes = [len(group[0].cells.codes) for group in pairings[0].groups]
    its_blocks = np.zeros((0, sum(sizes)), int) if blocks is None else blocks
    its_labels = np.zeros(sum(sizes), int) if labels is None else labels
    reasons = {label: _plain_reason(one, sizes[0]) for label, one in attributes.items()}
    left_out = {label: reason for label, reason in reasons.items() if reason}
    if len(left_out) == len(attributes):
        left_out = {}

    def rows_without_left_out() -> DistinctRows:
        compared = [one for label, one in attributes.items() if label not in left_out]
        aside = [one for label, one in attributes.items() if left_out.get(label) not in (None, "blank", "constant")]
        return DistinctRows(compared, sizes[0], aside, its_blocks, its_labels)

    rows = rows_without_left_out()
    unrelated = _unrelated(rows) | (_restated(rows) if rows.has_other else {})
    left_out |= unrelated
    return rows_without_left_out() if unrelated else rows, left_out


def _plain_reason(attribute: Attribute, table_size: int) -> str | None:
    """Why a column is of no use, if that shows without comparing rows."""
    if attribute.pairing.is_named:
        return None
    if attribute.pairing.are_row_numbers:
        return "row numbers"
    of_tables = filter(len, np.split(attribute.codes, [table_size]))
    sides = [codes[codes != BLANK] for codes in of_tables]
    if not all(map(len, sides)):
        return "blank"
    are_long_enough = min(map(len, sides)) >= FEWEST
    is_constant_in_each = are_long_enough and not any(map(np.ptp, sides))
    return "constant" if is_constant_in_each or np.ptp(attribute.codes) == 0 else None


def _unrelated(rows: DistinctRows) -> dict[str, str]:
    """The columns that agree no better than chance in the rows that the other columns match."""
    suspects = [number for number in range(len(rows.attributes)) if _may_be_unrelated(rows, number)]
    if not suspects:
        return {}
    sample = _Sample(rows)
    unrelated = {}
    for number in suspects:
        attribute = rows.attributes[number]
        levels = sample.levels_where_the_rest_is_close(number)
        are_enough = len(levels) >= max(2, _LEAST_CLOSE_ROWS * sample.filled_rows(number))
        if rows.has_other and not are_enough and not sample.agree(number, levels) and sample.standing_out.size:
            levels, are_enough = sample.standing_out[number], True
            levels = levels[levels != NO_EVIDENCE]
        needs_proof = attribute.holds_ids or (attribute.pairing.is_guessed and len(levels) > 1)
        shares_ids = attribute.group == "id" and sample.are_often_equal(number, levels)
        only_counts = attribute.holds_ids and not rows.has_other and attribute.counts[BLANK + 1 :].max() <= 1
        must_agree = (are_enough or needs_proof) and not shares_ids
        if only_counts or (must_agree and not sample.agree(number, levels)):
            unrelated[attribute.pairing.label] = f"{UNRELATED} ids" if attribute.holds_ids else UNRELATED
    return unrelated


def _restated(rows: DistinctRows) -> dict[str, str]:
    """The measures and dates that two lists give otherwise for the same things, such as a trade and a retail price."""
    right, left = _anchors(rows)
    if len(right) < max(FEWEST, min(len(rows.right), len(rows.left)) / FEWEST):
        return {}
    restated = {}
    for attribute, levels in zip(rows.attributes, rows.comparison.levels(right, left), strict=True):
        may_be_restated = attribute.values is not None and attribute.role in ("amount", "time", "none")
        filled = levels[levels != NO_EVIDENCE]
        is_judged = may_be_restated and not attribute.pairing.is_named and len(filled) >= FEWEST
        if is_judged and np.median(filled) <= EQUAL / 2:
            restated[attribute.pairing.label] = "differs in matches"
    return restated if len(restated) < len(rows.attributes) else {}


def _anchors(rows: DistinctRows) -> tuple[Ints, Ints]:
    """Rows of OTHER and of TABLE whose main cells have the same words as each other, and as no third row."""
    main = rows.attributes[rows.main]
    filled = np.flatnonzero(main.codes != BLANK)
    _, groups, sizes = np.unique(main.wordings.take(main.codes[filled]), return_inverse=True, return_counts=True)
    in_twos = np.flatnonzero(sizes.take(groups) == 2)
    earlier, later = filled[in_twos[np.argsort(groups[in_twos], kind="stable")]].reshape(-1, 2).T
    are_across = (earlier < rows.left.stop) & (later >= rows.left.stop)
    return later[are_across], earlier[are_across]


def _may_be_unrelated(rows: DistinctRows, number: int) -> bool:
    attribute = rows.attributes[number]
    if attribute.pairing.is_named or number == rows.main or _agrees_far_beyond_chance(attribute, rows):
        return False
    if rows.has_only_categories and attribute.role != "note":  # no column says what a row is, so all do together
        return False
    is_measure = attribute.values is not None and attribute.role != "id"
    is_doubtful = attribute.role in _DOUBTFUL_ROLES and not is_measure
    return attribute.pairing.is_guessed or is_doubtful


def _agrees_far_beyond_chance(attribute: Attribute, rows: DistinctRows) -> bool:
    """Whether cells are equal far more often between the tables than within either, which chance cannot bring about.

    Ids are another matter: two tables may well have counted through the same ones.
    """
    if not rows.has_other or attribute.holds_ids:
        return False
    sides = np.split(attribute.codes, [rows.left.stop])
    left, right = (np.bincount(side, minlength=len(attribute.texts))[BLANK + 1 :] for side in sides)
    share_within = np.sqrt(_share_of_equal_pairs(left) * _share_of_equal_pairs(right))
    by_chance = share_within * left.sum() * right.sum()
    return bool(left @ right > FEWEST * (by_chance + 1))


def _share_of_equal_pairs(counts: Ints) -> float:
    """As if there were one more, since a short list may have none."""
    rows = int(counts.sum())
    equal_pairs = float(counts @ (counts - 1))
    return (equal_pairs + 1) / (rows * (rows - 1) + 1)


class _Sample:
    """Some rows, each with its ten nearest, weighed by the prior alone."""

    def __init__(self, rows: DistinctRows) -> None:
        self._rows = rows
        self._queries = _evenly_spaced(rows.right)
        nearest = rows.vectors.nearest(self._queries, rows.left, 10).rows
        self._right = np.repeat(self._queries, nearest.shape[1])[nearest.ravel() >= 0]
        self._left = nearest[nearest >= 0]
        self._levels = rows.comparison.levels(self._right, self._left)
        random_counts = count_levels(rows.comparison.levels(*rows.random_pairs(nearest.size + CELLS_SAMPLED)))
        self._u = [
            level_shares(attribute, counts[:NO_EVIDENCE], rows.pair_count, CELLS_SAMPLED)
            for attribute, counts in zip(rows.attributes, random_counts, strict=True)
        ]
        self._evidence = np.array([self._evidence_of(number) for number in range(len(rows.attributes))])
        self._total = self._evidence.sum(axis=0)

    def _evidence_of(self, number: int) -> Floats:
        """A column may itself be unrelated, so it counts little against a pair."""
        u = self._u[number]
        by_level = level_evidence(match_shares(self._rows.attributes[number], u, np.zeros(NO_EVIDENCE), 1), u)
        return np.maximum(by_level, -2).take(self._levels[number])

    def filled_rows(self, number: int) -> int:
        return int(np.count_nonzero(self._rows.attributes[number].codes.take(self._queries)))

    def levels_where_the_rest_is_close(self, number: int) -> Levels:
        """One attribute's levels, in each row's best pair by the others, if those make a match of it."""
        evidence = self._total - self._evidence[number]
        close = np.flatnonzero(evidence > np.log(len(self._rows.left)) + 1)
        close = close[np.argsort(-evidence[close], kind="stable")]
        best = close[np.unique(self._right[close], return_index=True)[1]]
        ends = np.sort([self._right[best], self._left[best]], axis=0)  # two rows may each have chosen the other
        levels = self._levels[number, best[np.unique(ends, axis=1, return_index=True)[1]]]
        return levels[levels != NO_EVIDENCE]

    @cached_property
    def standing_out(self) -> Levels:
        """The levels of the pairs that are nearer in the main column than TABLE's own rows come, if there are many.

        Two tables may share most of their things, and yet spell none so alike that the prior calls it a match.
        """
        rows = self._rows
        vectors = RowVectors([rows.attributes[rows.main]])
        lookalikes = vectors.nearest(_evenly_spaced(rows.left), rows.left, 1)
        nearest = vectors.nearest(self._queries, rows.left, 1)
        stands_out = nearest.cosines[:, 0] > np.quantile(lookalikes.cosines, 1 - _LEAST_CLOSE_ROWS)
        by_chance = _LEAST_CLOSE_ROWS * len(stands_out)
        stands_out &= stands_out.sum() > FEWEST * (by_chance + FEWEST)
        return rows.comparison.levels(self._queries[stands_out], nearest.rows[stands_out, 0])

    def are_often_equal(self, number: int, levels: Levels) -> bool:
        """Whether several times as many are equal as chance would make so, though most may be of look-alikes."""
        by_chance = self._u[number][EQUAL] * len(levels)
        return bool(np.count_nonzero(levels == EQUAL) >= FEWEST * max(by_chance, 1))

    def agree(self, number: int, levels: Levels) -> bool:
        """Whether they are higher than those of random pairs, by the area under the ROC curve."""
        u = self._u[number]
        share_below = np.cumsum(u) - u / 2
        return len(levels) > 0 and share_below.take(levels).mean() >= _LEAST_AREA


def _evenly_spaced(rows: range) -> Ints:
    return np.unique(np.linspace(rows.start, rows.stop - 1, CELLS_SAMPLED).astype(int))
