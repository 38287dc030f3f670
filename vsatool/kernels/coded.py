"""Sums over columns that are stored as codes."""

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Floats, Ints
from vsatool.kernels import packed


def add_coded(values: Floats, codes: Ints, sums: Floats) -> None:
    """Adds to each sum the value that its code stands for. The codes are unsigned, and of any width."""
    if kernels.native:
        kernels.native.add_coded(packed(values, np.float64), codes, sums)
        return
    if len(codes) != len(sums):
        raise IndexError("a record has no code")
    sums += values[codes]
