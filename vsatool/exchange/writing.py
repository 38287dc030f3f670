"""What the writers of vector files share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Floats, Vectors

_FIELD_OF_KIND = {"u": "binary", "f": "real", "c": "complex"}
_BATCH_NUMBERS = 1 << 22  # which bounds the memory that unpacking bits takes


class KeyedVectors(NamedTuple):
    """Some vectors, and their keys."""

    keys: Sequence[str]
    vectors: Vectors
    is_first: bool  # a writer learns the field and the dimension for its header from the first batch

    @property
    def field(self) -> str:
        return _FIELD_OF_KIND[self.vectors.dtype.kind]

    @property
    def dim(self) -> int:
        return _dim_of(self.vectors)


def in_batches(keys: Sequence[str], parts: Iterable[Vectors]) -> Iterator[KeyedVectors]:
    """A store's parts, cut smaller. No batch is empty."""
    start = 0
    for part in parts:
        batch_count = len(part) * _dim_of(part) // _BATCH_NUMBERS + 1
        for vectors in np.array_split(part, batch_count):
            stop = start + len(vectors)
            if stop > start:
                yield KeyedVectors(keys[start:stop], vectors, is_first=start == 0)
            start = stop


def float_text(vector: Floats, separator: str) -> str:
    """Nine digits give back the same float32."""
    template = separator.join(["%.9g"] * len(vector))
    return template % tuple(vector.tolist())


def _dim_of(vectors: Vectors) -> int:
    width = vectors.shape[1]
    return 64 * width if vectors.dtype.kind == "u" else width
