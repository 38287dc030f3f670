"""Whether two tables have nothing in common but what chance gives.

Short codes and small numbers often agree by chance: half of the states of the USA have the code of some country, and
any two columns of ages share most of their values.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np

from vsatool.analysis.roles import NO_ROLE
from vsatool.linkage.attributes import Attribute
from vsatool.linkage.grams import combined
from vsatool.linkage.rows import DistinctRows, row_hashes
from vsatool.linkage.tables import NEARLY_ALL

_LEAST_LIKENESS = 0.6  # of two names that vouch for their columns, as `len` and `length` do


def is_coincidence(rows: DistinctRows) -> bool:
    """Whether all columns were paired by their values, and those agree no more than by chance, alone or together."""
    if not all(map(_rests_on_values, rows.attributes)):
        return False
    texts = [attribute for attribute in rows.attributes if attribute.values is None]
    numbers = [attribute for attribute in rows.attributes if attribute.values is not None]
    numbers.sort(key=lambda attribute: -attribute.entropy)
    if any(_share_texts(rows, attribute) for attribute in texts):
        return False
    if any(_share_numbers(rows, attribute) for attribute in numbers):
        return False
    return not (numbers and _share_numbers(rows, numbers[0], beside=numbers[1:] + texts))


def _rests_on_values(attribute: Attribute) -> bool:
    """Whether nothing else vouches for the pairing, as like names or one role do for numbers."""
    pairing = attribute.pairing
    if not pairing.is_guessed or pairing.is_named or attribute.is_date:
        return False
    have_one_role = len(attribute.roles) == 1 and attribute.role != NO_ROLE
    return attribute.values is None or not (have_one_role or pairing.likeness_of_names >= _LEAST_LIKENESS)


def _is_beyond_chance(shared: int, by_chance: float) -> bool:
    return shared > by_chance + 3 * math.sqrt(by_chance)  # standard deviations of a Poisson count


def _share_texts(rows: DistinctRows, attribute: Attribute) -> bool:
    """Columns that have no equal cells were paired for their words, which chance does not give."""
    sides = []
    for codes in np.split(attribute.codes, [rows.left.stop]):
        sides.append({attribute.texts[code] for code in codes.tolist()} - {""})
    fewer, more = sorted(sides, key=len)
    shared = len(fewer & more)
    return not 0 < shared < NEARLY_ALL * len(fewer) or _is_beyond_chance(shared, _shared_by_chance(fewer, more))


def _shared_by_chance(these: Collection[str], those: Collection[str]) -> float:
    """How many of these texts would be among those, if each character of those were drawn at random."""
    characters = Counter(chain.from_iterable(those))
    shares = defaultdict(float, {character: count / characters.total() for character, count in characters.items()})
    as_long = Counter(map(len, those))
    expected = [as_long[len(text)] * math.prod(map(shares.__getitem__, text)) for text in these]
    return float(np.sum(1 - np.exp(np.negative(expected))))


def _share_numbers(rows: DistinctRows, attribute: Attribute, beside: Sequence[Attribute] = ()) -> bool:
    """Whether more rows are equal in these columns than would be if OTHER's numbers were all one step higher."""
    assert attribute.values is not None
    values = attribute.values.take(attribute.codes)
    known = np.flatnonzero(~np.isnan(values))
    values = values[known]
    hashes = row_hashes(beside, rows.size)[known]
    is_in_other = known >= rows.left.stop
    gaps = [np.diff(np.unique(side)) for side in (values[~is_in_other], values[is_in_other])]
    step = max((of_side.min() for of_side in gaps if len(of_side)), default=1)

    def shared(shift: int) -> int:
        _, codes = np.unique(np.round(values / step + shift * is_in_other, 3), return_inverse=True)
        keys = combined(hashes, codes.astype(np.uint64))
        return len(np.intersect1d(keys[~is_in_other], keys[is_in_other]))

    return _is_beyond_chance(shared(0), by_chance=shared(1) + 1)
