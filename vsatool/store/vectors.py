"""A section that holds one vector for each item, in parts."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from vsatool.core.arrays import Floats, Vectors, offsets_of

if TYPE_CHECKING:
    from vsatool.store.reader import Store
    from vsatool.store.writer import Writer

PART_BYTES = 1 << 25  # the most that a build puts in one part


def write_vectors(writer: Writer, pieces: Iterable[Vectors]) -> int:
    """Writes dense vectors and their lengths, and returns their width."""
    lengths = []
    width = 0
    for piece in pieces:
        writer.add("vectors", piece)
        lengths.append(_lengths(piece))
        width = piece.shape[1]
    writer.add("lengths", np.concatenate(lengths))
    return width


def _lengths(vectors: Vectors) -> Floats:
    """Euclidean lengths. Bits are compared without them, and get 0."""
    if vectors.dtype == np.uint64:
        return np.zeros(len(vectors))
    reals = vectors.view(np.float32)
    return np.sqrt(np.einsum("ij,ij->i", reals, reals, dtype=float))


class StoredVectors:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._part_count = store.count("vectors")
        sizes = [store.length("vectors", index) for index in range(self._part_count)]
        self._offsets: list[int] = offsets_of(sizes).tolist()

    def __len__(self) -> int:
        return self._offsets[-1]

    def parts(self) -> Iterator[Vectors]:
        for index in range(self._part_count):
            yield self._store.part("vectors", index)

    def between(self, start: int, stop: int) -> Iterator[Vectors]:
        """The vectors of a range of items, in pieces."""
        while start < stop:
            index = bisect_right(self._offsets, start) - 1
            first_item = self._offsets[index]
            piece = self._store.checked("vectors", index, start - first_item, stop - first_item)
            start += len(piece)
            yield piece

    def take(self, items: Sequence[int]) -> Vectors:
        rows: list[Vectors] = []
        for item in items:
            rows.extend(self.between(item, item + 1))
        return np.concatenate(rows)
