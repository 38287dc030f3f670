"""A section that holds one vector for each item, in parts."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from vsatool.core.arrays import Array, offsets_of
from vsatool.store.reader import Store
from vsatool.store.writer import Writer

PART_BYTES = 1 << 25  # the most that a build puts in one part


def write_vectors(writer: Writer, pieces: Iterable[Array]) -> int:
    """Writes dense vectors and their lengths, and returns their width."""
    lengths = []
    for piece in pieces:
        writer.add("vectors", piece)
        flat = piece.view(np.float32) if piece.dtype != np.uint64 else np.zeros((len(piece), 0))
        lengths.append(np.sqrt(np.einsum("ij,ij->i", flat, flat, dtype=float)))
    writer.add("lengths", np.concatenate(lengths))
    return piece.shape[1]


class StoredVectors:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._bounds: list[int] = offsets_of(
            [store.length("vectors", n) for n in range(store.count("vectors"))]
        ).tolist()

    def __len__(self) -> int:
        return self._bounds[-1]

    def parts(self) -> Iterator[Array]:
        return (self._store.part("vectors", index) for index in range(len(self._bounds) - 1))

    def between(self, start: int, stop: int) -> Iterator[Array]:
        """The vectors of a range of items, in pieces."""
        while start < stop:
            index = bisect_right(self._bounds, start) - 1
            piece = self._store.checked("vectors", index, start - self._bounds[index], stop - self._bounds[index])
            start += len(piece)
            yield piece

    def take(self, items: Sequence[int]) -> Array:
        return np.concatenate([piece for item in items for piece in self.between(item, item + 1)])
