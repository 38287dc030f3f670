"""Another given name, part number, id or birth speaks against a link, in a table whose matches otherwise agree there.

People who replace a whole value also mistype and shorten it. So the slips among a column's likely matches bound how
many of its contradictions can be in true ones, and the rest are relatives or variants.
"""

from functools import reduce

import numpy as np

from vsatool.core.arrays import Bools, Floats, Ints
from vsatool.linkage.comparisons import EQUAL, NO_EVIDENCE
from vsatool.linkage.grams import combined
from vsatool.linkage.leftovers import FEATURES, MOST_WORDS
from vsatool.linkage.pairs import Pairs
from vsatool.linkage.rows import DistinctRows

_WHOLE_VALUE_ROLES = ("id", "birth", "variant")
_DESCRIBING_ROLES = ("birth", "address", "phone", "email", "title")  # a person or a product
_CLEARING_SECONDS = 3 * 86_400  # for which one payment may bear two dates
_SLIPS = [FEATURES.index(name) for name in ("count_max", "typo", "short_form", "nickname")]


def ceilings(rows: DistinctRows, pairs: Pairs, is_likely: Bools) -> Floats:
    """The greatest probability that each pair may have."""
    likely = pairs.only(is_likely)
    aligned, _ = rows.aligned
    of_likely = np.minimum(_series_ceilings(rows, likely), _ceilings_by_ids(rows, pairs, is_likely))
    for number, (attribute, levels) in enumerate(zip(rows.attributes, likely.levels, strict=True)):
        names_the_row = attribute.role == "given-name" or (number == rows.main and attribute.role != "surname")
        if attribute.role in _WHOLE_VALUE_ROLES:
            contradicts, has_slip = levels < EQUAL / 2, levels < EQUAL
        elif names_the_row and number in aligned:
            leftovers = aligned[number].of_pairs(likely.right, likely.left)
            contradicts, has_slip = _replaces_one_word(leftovers), leftovers[:, _SLIPS].any(axis=1)
        else:
            continue
        contradictions = np.count_nonzero(contradicts)
        otherwise_agree = 2 * contradictions < np.count_nonzero(levels != NO_EVIDENCE)
        is_all_that_tells = attribute.role == "id" and rows.has_only_categories
        if contradictions and (otherwise_agree or is_all_that_tells):
            true_ones = 2 * np.count_nonzero(has_slip & ~contradicts) + 1 / 3  # at most; a third, even with no slip
            of_likely[contradicts] = np.minimum(of_likely[contradicts], true_ones / contradictions)
    of_likely[_are_two_events(rows, likely) | _are_namesakes(rows, likely)] = 0
    of_all = np.ones(len(pairs))
    of_all[is_likely] = of_likely
    return of_all


def _ceilings_by_ids(rows: DistinctRows, pairs: Pairs, is_likely: Bools) -> Floats:
    """The pairs that have ids show how often rows are the same if they agree just so in the other columns.

    An id counts only if it mostly agrees where all else does, as a tax number does and an order's number does not.
    """
    likely = np.flatnonzero(is_likely)
    ceilings = np.ones(len(likely))
    aligned, _ = rows.aligned
    for number, (attribute, levels) in enumerate(zip(rows.attributes, pairs.levels, strict=True)):
        if attribute.role != "id" or number == rows.main or rows.main not in aligned:
            continue
        leftovers = aligned[rows.main].of_pairs(pairs.right[likely], pairs.left[likely])
        of_one_name = likely[leftovers[:, FEATURES.index("count_min")] == 0]
        has_ids = levels != NO_EVIDENCE
        agree = has_ids & (levels >= EQUAL / 2)
        others = np.delete(pairs.levels, [rows.main, number], axis=0)
        closest = of_one_name[np.all(others[:, of_one_name] >= EQUAL / 2, axis=0)]
        if 2 * np.count_nonzero(agree[closest]) <= np.count_nonzero(has_ids[closest]):
            continue
        name_levels = pairs.levels[rows.main].copy()
        name_levels[of_one_name] = EQUAL
        kinds = _numbered([name_levels, *np.digitize(others, [EQUAL / 2, EQUAL - 1, NO_EVIDENCE])])
        with_ids = np.bincount(kinds, has_ids)
        shares = (np.bincount(kinds, agree) + 1) / (with_ids + 2)
        shares[2 * with_ids < has_ids.mean() * np.bincount(kinds)] = 1  # as across two lists, of which one has no ids
        ceilings = np.minimum(ceilings, np.where(agree, 1, 2 * shares.take(kinds))[likely])
    return ceilings


def _numbered(columns: list[Ints]) -> Ints:
    """A number from 0 that pairs share if they are equal in all these columns."""
    hashes = reduce(combined, (column.astype(np.uint64) for column in columns))
    return np.unique(hashes, return_inverse=True)[1]


def _series_ceilings(rows: DistinctRows, pairs: Pairs) -> Floats:
    """In one table that names nothing, likely pairs that nearly all differ in one id, date or number are a series.

    Of real duplicates, a third or more would be equal there.
    """
    ceilings = np.ones(len(pairs))
    if rows.has_other or not rows.may_be_equal_by_chance:
        return ceilings
    copies = len(np.unique(rows.first_identicals[rows.first_identicals != np.arange(len(rows.of_row))]))
    for attribute, levels in zip(rows.attributes, pairs.levels, strict=True):
        differs = levels < EQUAL
        if differs.any() and (attribute.role == "id" or attribute.values is not None):
            equal = copies + np.count_nonzero(levels == EQUAL)
            ceilings[differs] = np.minimum(ceilings[differs], 2 * (equal + 1) / np.count_nonzero(differs))
    return ceilings


def _are_two_events(rows: DistinctRows, pairs: Pairs) -> Bools:
    """In one table of sums and dates that describes no person or product, rows that lie days apart are two payments.

    So are a payment and its refund.
    """
    roles = {attribute.role for attribute in rows.attributes}
    are_apart = np.zeros(len(pairs), bool)
    if rows.has_other or "amount" not in roles or not roles.isdisjoint(_DESCRIBING_ROLES):
        return are_apart
    for attribute in rows.attributes:
        if attribute.is_date and attribute.values is not None:
            seconds = attribute.values.take(attribute.codes)
            are_apart |= np.abs(seconds.take(pairs.right) - seconds.take(pairs.left)) > _CLEARING_SECONDS
        elif attribute.role == "amount" and attribute.values is not None:
            signs = np.sign(attribute.values).take(attribute.codes)
            are_apart |= signs.take(pairs.right) * signs.take(pairs.left) < 0
    return are_apart


def _are_namesakes(rows: DistinctRows, pairs: Pairs) -> Bools:
    """In one table that has only names and places, rows whose places all differ have nothing but a name in common."""
    others = [number for number in range(len(rows.attributes)) if number != rows.main]
    are_places = (rows.attributes[number].role in ("place", "address") for number in others)
    if rows.has_other or not all(are_places):
        return np.zeros(len(pairs), bool)
    levels = pairs.levels[others]
    differ = levels < EQUAL / 2
    return differ.any(axis=0) & (differ | (levels == NO_EVIDENCE)).all(axis=0)


def _replaces_one_word(leftovers: Floats) -> Bools:
    """Whether each cell has just one word that the other cannot explain."""
    fewer, more = leftovers[:, FEATURES.index("count_min")], leftovers[:, FEATURES.index("count_max")]
    return (fewer > 0) & (np.rint(more * MOST_WORDS) == 1)
