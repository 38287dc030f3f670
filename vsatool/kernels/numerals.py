"""Reading numbers that are plain digits."""

import math
import re

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Floats

_PLAIN = r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?"


def plain_numbers(cells: list[str]) -> Floats:
    """The value of each cell that is digits with at most a minus sign and a point, and NaN for any other."""
    joined = "\0".join([*cells, ""]).encode(errors="replace")
    if kernels.native and joined.count(0) == len(cells):
        values = np.empty(len(cells))
        kernels.native.plain_numbers(joined, values)
        too_long = np.flatnonzero(np.isinf(values)).tolist()
        values[too_long] = [float(cells[place]) for place in too_long]
        return values
    return np.array([_plain_number(cell) for cell in cells], float)


def _plain_number(cell: str) -> float:
    return float(cell) if re.fullmatch(_PLAIN, cell) else math.nan
