"""Scalar products of chosen pairs of sparse rows."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vsatool import kernels
from vsatool.arrays import Array, group_of, ragged
from vsatool.kernels import packed


class Sets(NamedTuple):
    """Sets of ids: set i lies between `bounds[i]` and `bounds[i + 1]`."""

    bounds: Array
    ids: Array


def sparse_dots(queries: Sets, rows: Sets, weights: Array, candidates: Array) -> Array:
    """The summed weights of the ids that each query shares with each of its candidate rows: (queries, candidates)."""
    out = np.empty(candidates.shape)
    if kernels.native:
        sets = [array for one in (queries, rows) for array in (packed(one.bounds, np.int64), packed(one.ids, np.int32))]
        kernels.native.sparse_dots(
            *sets, packed(weights, np.float32), packed(candidates, np.int64), out, candidates.shape[1]
        )
        return out
    for query, (start, stop) in enumerate(pairwise(queries.bounds.tolist())):
        dense = np.zeros(len(weights), np.float32)
        dense[queries.ids[start:stop]] = weights[queries.ids[start:stop]]
        places, bounds = ragged(rows.bounds[candidates[query]], rows.bounds[candidates[query] + 1])
        out[query] = np.bincount(group_of(bounds), dense[rows.ids[places]], candidates.shape[1])
    return out
