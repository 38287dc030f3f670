"""Scalar products of chosen pairs of sparse rows."""

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Floats, Ints, group_of, ragged
from vsatool.kernels import packed


def sparse_dots(offsets: Ints, ids: Ints, weights: Floats, firsts: Ints, seconds: Ints) -> Floats:
    """For each pair of sets of ids, the summed weights of those that both hold. `firsts` never falls."""
    dots = np.empty(len(firsts))
    if kernels.native:
        sets = packed(offsets, np.int64), packed(ids, np.int32), packed(weights, np.float32)
        kernels.native.sparse_dots(*sets, packed(firsts, np.int64), packed(seconds, np.int64), dots)
        return dots
    runs = np.unique(firsts, return_index=True, return_counts=True)
    for first, start, count in zip(*runs, strict=True):
        first_ids = ids[offsets[first] : offsets[first + 1]]
        dense = np.zeros(len(weights), np.float32)
        dense[first_ids] = weights[first_ids]
        partners = seconds[start : start + count]
        indexes, partner_offsets = ragged(offsets[partners], offsets[partners + 1])
        dots[start : start + count] = np.bincount(group_of(partner_offsets), dense[ids[indexes]], count)
    return dots
