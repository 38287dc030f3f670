"""Scalar products of chosen pairs of sparse rows."""

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Array, group_of, ragged
from vsatool.kernels import packed


def sparse_dots(bounds: Array, ids: Array, weights: Array, firsts: Array, seconds: Array) -> Array:
    """For each pair of sets of ids, the summed weights of those that both hold. `firsts` never falls."""
    out = np.empty(len(firsts))
    if kernels.native:
        sets = packed(bounds, np.int64), packed(ids, np.int32), packed(weights, np.float32)
        kernels.native.sparse_dots(*sets, packed(firsts, np.int64), packed(seconds, np.int64), out)
        return out
    for first, start, count in zip(*np.unique(firsts, return_index=True, return_counts=True), strict=True):
        own, others = ids[bounds[first] : bounds[first + 1]], seconds[start : start + count]
        dense = np.zeros(len(weights), np.float32)
        dense[own] = weights[own]
        places, groups = ragged(bounds[others], bounds[others + 1])
        out[start : start + count] = np.bincount(group_of(groups), dense[ids[places]], count)
    return out
