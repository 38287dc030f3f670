"""Unsigned numbers at 7 bits a byte, low bits first, for the twins."""

import numpy as np

from vsatool.core.arrays import Array, offsets_of


def encode(values: Array) -> tuple[Array, Array]:
    """The bytes of `values`, and the bounds of each among them."""
    values = values.astype(np.int64)
    sizes = np.searchsorted(1 << np.arange(7, 63, 7), values, side="right") + 1
    bounds = offsets_of(sizes)
    data = np.empty(bounds[-1], np.uint8)
    for byte in range(int(sizes.max(initial=0))):
        live = sizes > byte
        data[bounds[:-1][live] + byte] = (values[live] >> 7 * byte & 127) | (sizes[live] > byte + 1) << 7
    return data, bounds


def decode(data: Array) -> Array:
    """All the numbers in `data`."""
    if not len(data):
        return np.zeros(0, np.int64)
    bounds = np.concatenate([[0], np.flatnonzero(data < 128) + 1])
    sizes = np.diff(bounds)
    if bounds[-1] != len(data) or sizes.max() > 8:
        raise IndexError("a number is cut short")
    shifts = 7 * (np.arange(len(data)) - np.repeat(bounds[:-1], sizes))
    return np.add.reduceat((data & 127).astype(np.int64) << shifts, bounds[:-1])
