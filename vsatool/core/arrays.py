"""Ragged data as flat arrays. *Bounds* are n + 1 offsets: group i lies between `bounds[i]` and `bounds[i + 1]`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, TypeAlias, TypeVar

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Bools: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
Bytes: TypeAlias = np.ndarray[Any, np.dtype[np.uint8]]
Ints: TypeAlias = np.ndarray[Any, np.dtype[np.integer[Any]]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.floating[Any]]]
# A vector in each row: of packed bits, or of real or complex numbers.
Vectors: TypeAlias = np.ndarray[Any, np.dtype[np.uint64 | np.float32 | np.complex64]]

Element = TypeVar("Element", bound=np.generic)
ArrayOf: TypeAlias = np.ndarray[Any, np.dtype[Element]]


def offsets_of(sizes: Any) -> Array:
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=bounds[1:])
    return bounds


def spans_of(bounds: Array) -> Array:
    """The start and end of each group: (groups, 2)."""
    return np.column_stack([bounds[:-1], bounds[1:]])


def group_of(bounds: Array) -> Array:
    """The group that each item belongs to."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def positions_within(bounds: Array) -> Array:
    """Where each item stands in its group: the first at 0 and the last at 1."""
    groups = group_of(bounds)
    return (np.arange(len(groups)) - bounds[groups]) / np.maximum(np.diff(bounds) - 1, 1)[groups]


def ragged(starts: Array, stops: Array) -> tuple[Array, Array]:
    """The ranges from `starts` to `stops`, end to end, and their bounds."""
    sizes = stops - starts
    bounds = offsets_of(sizes)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], sizes), bounds


def group_sums(values: Array, bounds: Array, dtype: Any = None) -> Array:
    """The sum of each group, and 0 for an empty one."""
    sums = np.zeros(len(bounds) - 1, dtype or values.dtype)
    filled = np.flatnonzero(np.diff(bounds))
    sums[filled] = np.add.reduceat(values[: bounds[-1]], bounds[filled], dtype=dtype)
    return sums


def batches(bounds: Array, most_items: int, most_groups: int = 1 << 62) -> Iterator[tuple[int, int]]:
    """Runs of whole groups within both limits; a group that is too large goes alone."""
    start = 0
    while start < len(bounds) - 1:
        fits = int(np.searchsorted(bounds, bounds[start] + most_items, side="right")) - 1
        stop = max(start + 1, min(fits, start + most_groups))
        yield start, stop
        start = stop


def ratio(above: Array, below: Any) -> Array:
    """above / below, and 0 where below is 0."""
    return np.divide(above, below, out=np.zeros(np.shape(above)), where=np.not_equal(below, 0))


class Numbering(defaultdict[str, int]):
    """Numbers strings in order of first sight, without a loop in Python."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def of(self, strings: Sequence[str]) -> Array:
        return np.fromiter(map(self.__getitem__, strings), np.int32, len(strings))
