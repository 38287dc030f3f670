"""Finding line ends, to cut a file by."""

from array import array
from typing import NamedTuple

import numpy as np

from vsatool import kernels

_SURROUNDINGS = (-40, -24, -16, -8, 0, 8, 16)  # of a line end, eight bytes from each
REACH_BACK, REACH_ON = -min(_SURROUNDINGS), max(_SURROUNDINGS) + 8
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_FEW_BYTES = 1 << 16


class LineEnd(NamedTuple):
    hash: int  # of its surroundings
    offset: int  # just after the line feed


def line_feeds(data: bytes) -> int:
    if kernels.native and len(data) >= _FEW_BYTES:  # C gives up the GIL, and waiting for that again is slow
        (count,) = kernels.native.line_feeds(data)
        return array("q", count)[0]
    return data.count(b"\n")


def least_line_end(data: bytes) -> LineEnd | None:
    """The first with the least hash, of those whose surroundings lie within the data."""
    if kernels.native:
        outputs = kernels.native.least_line_end(data)
        if outputs is None:
            return None
        return LineEnd(*array("Q", outputs[0]))
    last_characters = np.frombuffer(data, np.uint8)[REACH_BACK - 1 : -REACH_ON]
    line_ends = REACH_BACK + np.flatnonzero(last_characters == ord("\n"))
    if not len(line_ends):
        return None
    eight_bytes_from = np.ndarray((len(data) - 7,), "<u8", data, strides=(1,))
    hashes = np.zeros(len(line_ends), np.uint64)
    for offset in _SURROUNDINGS:
        hashes = (hashes ^ eight_bytes_from[line_ends + offset]) * _ODD_MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    least = hashes.argmin()
    return LineEnd(int(hashes[least]), int(line_ends[least]))
