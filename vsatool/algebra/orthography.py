"""Vectors for spelling (§3)."""

from collections.abc import Sequence

import numpy as np

from vsatool.algebra.space import Space
from vsatool.core.arrays import Array, group_of, offsets_of, positions_within


def orthographic(space: Space, strings: Sequence[str], letter_pairs: bool) -> Array:
    """For each string, the sum of its letters, each bound to its position.

    `letter_pairs` adds each pair of neighbours, unbound, which tells anagrams apart far better than the paper's form.
    """
    bounds = offsets_of([len(string) for string in strings])
    codes = np.frombuffer("".join(strings).encode("utf-32-le", "replace"), "<u4").astype(np.int64)
    positions, weights = positions_within(bounds), np.ones(len(codes))
    if letter_pairs:
        has_next = np.diff(group_of(bounds), append=-1) == 0
        pairs = np.where(has_next, codes << 21 | np.roll(codes, -1), codes)
        codes, bounds = np.column_stack([codes, pairs]).ravel(), 2 * bounds
        positions = np.column_stack([positions, np.full(len(positions), np.nan)]).ravel()
        weights = np.column_stack([weights, has_next]).ravel()
    distinct, ids = np.unique(codes, return_inverse=True)
    names = [(chr(code >> 21) if code >> 21 else "") + chr(code & (1 << 21) - 1) for code in distinct.tolist()]
    return space.bundle(space.elemental("letter", names), ids, weights, bounds, positions)
