"""Vectors for spelling (§3)."""

from collections.abc import Sequence

import numpy as np

from vsatool.algebra.space import ArraySpace
from vsatool.core.arrays import Vectors, group_of, offsets_of, positions_within

_CODE_POINTS = 1 << 21  # the code of a pair has its two letters as digits in this base


def orthographic(space: ArraySpace, strings: Sequence[str], letter_pairs: bool) -> Vectors:
    """For each string, Σ E(letter) ⊗ D(position): the sum of its letters, each bound to its position.

    `letter_pairs` adds each pair of neighbours, unbound, which tells anagrams apart far better than the paper's form.
    """
    offsets = offsets_of([len(string) for string in strings])
    utf32 = "".join(strings).encode("utf-32-le", "replace")
    codes = np.frombuffer(utf32, "<u4").astype(np.int64)
    weights, positions = np.ones(len(codes)), positions_within(offsets)
    if letter_pairs:  # after each letter comes the pair that it begins; after a string's last, itself at weight 0
        has_next = np.diff(group_of(offsets), append=-1) == 0
        pair_codes = np.where(has_next, codes * _CODE_POINTS + np.roll(codes, -1), codes)
        codes = np.column_stack([codes, pair_codes]).ravel()
        weights = np.column_stack([weights, has_next]).ravel()
        positions = np.column_stack([positions, np.full(len(positions), np.nan)]).ravel()
        offsets = 2 * offsets
    distinct_codes, ids = np.unique(codes, return_inverse=True)
    elemental = space.elemental("letter", map(_spelling, distinct_codes.tolist()))
    return space.bundle(elemental, ids, weights, offsets, positions)


def _spelling(code: int) -> str:
    first, last = divmod(code, _CODE_POINTS)
    return chr(first) + chr(last) if first else chr(last)
