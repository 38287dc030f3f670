"""Unsigned numbers at 7 bits a byte, low bits first, for the twins. Every byte but the last has its top bit set."""

import numpy as np

from vsatool.core.arrays import Bytes, Ints, offsets_of

_MOST_BYTES = 8


def encode(values: Ints) -> tuple[Bytes, Ints]:
    """The bytes of `values`, and the offsets of each among them."""
    values = values.astype(np.int64)
    thresholds = 1 << np.arange(7, 63, 7)
    sizes = np.searchsorted(thresholds, values, side="right") + 1
    offsets = offsets_of(sizes)
    data = np.empty(offsets[-1], np.uint8)
    for byte in range(int(sizes.max(initial=0))):
        long_enough = sizes > byte
        seven_bits = (values[long_enough] >> 7 * byte) & 127
        continues = sizes[long_enough] > byte + 1
        data[offsets[:-1][long_enough] + byte] = seven_bits | continues << 7
    return data, offsets


def decode(data: Bytes) -> Ints:
    """All the numbers in `data`."""
    if not len(data):
        return np.zeros(0, np.int64)
    offsets = np.concatenate([[0], np.flatnonzero(data < 128) + 1])
    sizes = np.diff(offsets)
    if offsets[-1] != len(data):
        raise IndexError("a number is cut short")
    if sizes.max() > _MOST_BYTES:
        raise IndexError("a number is too long")
    starts = offsets[:-1]
    byte_in_number = np.arange(len(data)) - np.repeat(starts, sizes)
    seven_bits = (data & 127).astype(np.int64)
    return np.add.reduceat(seven_bits << 7 * byte_in_number, starts)


def read(data: bytes, at: int) -> tuple[int, int]:
    """The number that starts at `at`, and the offset after it."""
    value = 0
    for index in range(_MOST_BYTES):
        byte = data[at + index]
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, at + index + 1
    raise IndexError("a number is too long")
