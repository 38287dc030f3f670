"""Pairs of a join that some columns make sure of, and which so show how far another column agrees in a match.

The prior expects a match to agree in every column. But two lists may give one product a trade and a retail price, and
EM cannot learn that from matches which the price has kept it from finding.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Floats, Ints
from vsatool.linkage.attributes import BLANK, Attribute
from vsatool.linkage.comparisons import EQUAL, LEVELS, NO_EVIDENCE, AttributeComparison
from vsatool.linkage.grams import Hashes, combined
from vsatool.linkage.rows import DistinctRows

_FEWEST = 3
_LEAST_SHARE = 0.1  # of the smaller table's rows
_TIMES_CHANCE = 5
_MOST_COMPARED = 2000
_LEAST_CHANGE = 0.02  # that a factor makes. One year is nearly a steady multiple of the last
_STEADINESS = 0.05  # of that change
_LEAST_STEADY = 0.75  # of the anchors
_MOST_AGREEING = 0.5  # of the anchors, in a column that does not agree


class Anchors(NamedTuple):
    """Rows that are equal in some columns to each other, and to no third row of either table."""

    asked: Ints
    known: Ints
    # If not, they are a small part of the tables, or share only ids, which both may have counted through.
    are_sure: bool


def levels_of_disagreement(rows: DistinctRows) -> dict[int, Floats]:
    """For the number of each attribute that is unequal in most anchors, how many of them have each level."""
    found = _anchors_by_key(rows)
    counts = {}
    for number, attribute in enumerate(rows.attributes):
        if attribute.is_identity or attribute.is_birth:
            continue
        by_others = [anchors for key, anchors in found.items() if number not in key]
        by_others = [anchors for anchors in by_others if anchors.are_sure or _has_steady_factor(attribute, anchors)]
        if not by_others:
            continue
        most = max(by_others, key=lambda anchors: len(anchors.asked))
        by_level = _level_counts(rows.comparison.by_attribute[number], most)
        if by_level.sum() >= _FEWEST and by_level[EQUAL] < _MOST_AGREEING * by_level.sum():
            counts[number] = by_level
    return counts


def shows_a_steady_factor(rows: DistinctRows, number: int) -> bool:
    """Whether the anchors by this attribute have one in another, and so are real matches."""
    anchors = _anchors(rows, [number]) if rows.has_other else None
    return anchors is not None and any(_has_steady_factor(attribute, anchors) for attribute in rows.attributes)


def _has_steady_factor(attribute: Attribute, anchors: Anchors) -> bool:
    """Whether one table's values are mostly one multiple of the other's, which chance does not bring about."""
    if attribute.values is None:
        return False
    asked = attribute.values.take(attribute.codes.take(anchors.asked))
    known = attribute.values.take(attribute.codes.take(anchors.known))
    have_ratios = (np.abs(asked) > 0) & (np.abs(known) > 0)
    if len(np.unique(known[have_ratios])) < _FEWEST:
        return False
    ratios = asked[have_ratios] / known[have_ratios]
    factor = np.median(ratios)
    change = abs(factor - 1)
    tolerance = _STEADINESS * min(change, abs(factor))
    is_steady = np.abs(ratios - factor) <= tolerance
    return bool(change >= _LEAST_CHANGE and is_steady.mean() >= _LEAST_STEADY)


def _level_counts(comparison: AttributeComparison, anchors: Anchors) -> Floats:
    step = len(anchors.asked) // _MOST_COMPARED + 1
    levels = comparison.levels(anchors.asked[::step], anchors.known[::step])
    return np.bincount(levels, minlength=LEVELS)[:NO_EVIDENCE].astype(float)


def _anchors_by_key(rows: DistinctRows) -> dict[tuple[int, ...], Anchors]:
    """A key is the numbers of some attributes of text: each alone, and all together."""
    texts = tuple(number for number, attribute in enumerate(rows.attributes) if attribute.values is None)
    keys: list[tuple[int, ...]] = [(number,) for number in texts]
    if len(texts) > 1:
        keys.append(texts)
    found = {key: _anchors(rows, key) for key in keys}
    return {key: anchors for key, anchors in found.items() if anchors is not None}


def _anchors(rows: DistinctRows, numbers: Sequence[int]) -> Anchors | None:
    """By these attributes together. None if they are so few that they may be namesakes."""
    attributes = [rows.attributes[number] for number in numbers]
    keys: Hashes = reduce(combined, (attribute.wordings.take(attribute.codes) for attribute in attributes))
    filled = np.flatnonzero(np.all([attribute.codes != BLANK for attribute in attributes], axis=0))
    distinct, groups = np.unique(keys[filled], return_inverse=True)
    is_known = filled < rows.known.stop
    known_counts = np.bincount(groups[is_known], minlength=len(distinct))
    asked_counts = np.bincount(groups[~is_known], minlength=len(distinct))
    is_anchor = (known_counts == 1) & (asked_counts == 1)
    by_chance = _equal_pairs_by_chance(known_counts, asked_counts)
    if is_anchor.sum() < max(_FEWEST, _TIMES_CHANCE * by_chance):
        return None
    known, asked = np.zeros((2, len(distinct)), int)
    known[groups[is_known]] = filled[is_known]
    asked[groups[~is_known]] = filled[~is_known]
    are_many = is_anchor.sum() >= _LEAST_SHARE * min(len(rows.known), len(rows.asked))
    are_only_ids = all(attribute.holds_ids for attribute in attributes)
    return Anchors(asked[is_anchor], known[is_anchor], are_sure=bool(are_many) and not are_only_ids)


def _equal_pairs_by_chance(known_counts: Ints, asked_counts: Ints) -> float:
    """Between the tables, were that as common as within them."""
    share = np.sqrt(_share_of_equal_pairs(known_counts) * _share_of_equal_pairs(asked_counts))
    return float(share * known_counts.sum() * asked_counts.sum())


def _share_of_equal_pairs(counts: Ints) -> float:
    """Within one table. `counts` says how many rows have each key."""
    size = int(counts.sum())
    equal_pairs = counts @ (counts - 1)
    all_pairs = size * (size - 1)
    return float(equal_pairs / max(all_pairs, 1))
