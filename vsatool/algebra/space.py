"""What the three fields share. Vectors are the rows of arrays."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from hashlib import shake_256
from typing import Any, ClassVar

import numpy as np

from vsatool.core.arrays import Array

SCHEME = 1  # changes whenever a name would give another vector
_CACHE_BYTES = 1 << 26


def random_bytes(seed: int, role: str, name: str, size: int) -> bytes:
    """Bytes that depend on nothing but the arguments. A NumPy generator's stream may change between releases."""
    return shake_256(f"{SCHEME}\0{seed}\0{role}\0{name}".encode(errors="replace")).digest(size)


class _Drawn(dict[str, bytes]):
    """The random bytes of one role's names. Shard after shard asks for the same common words."""

    def __init__(self, seed: int, role: str, size: int) -> None:
        self._seed, self._role, self._size = seed, role, size

    def __missing__(self, name: str) -> bytes:
        data = random_bytes(self._seed, self._role, name, self._size)
        if len(self) * (self._size + 200) < _CACHE_BYTES:
            self[name] = data
        return data


class Space(ABC):
    dtype: ClassVar[Any]
    measures: ClassVar[tuple[str, ...]]  # the names of `similarity`; the first is the default
    width: int  # array elements in a vector

    def __init__(self, dim: int, seed: int, random_size: int) -> None:
        self.dim, self.seed = dim, seed
        self._random_size = random_size
        self._drawn: dict[str, _Drawn] = {}

    @property
    def vector_bytes(self) -> int:
        return self.width * np.dtype(self.dtype).itemsize

    def elemental(self, role: str, names: Iterable[str]) -> Array:
        """E(name) for each name. Roles keep a column called "omega" apart from ω."""
        drawn = self._drawn.setdefault(role, _Drawn(self.seed, role, self._random_size))
        data = b"".join(map(drawn.__getitem__, names))
        return self._from_random(np.frombuffer(data, np.uint8).reshape(-1, self._random_size))

    @cached_property
    def poles(self) -> Array:
        """α and ω."""
        return self.elemental("demarcator", ["alpha", "omega"])

    @abstractmethod
    def _from_random(self, data: Array) -> Array:
        """One elemental vector from each row of random bytes."""

    @abstractmethod
    def demarcator(self, positions: Array) -> Array:
        """D(t) of §4, which runs from α at 0 to ω at 1."""

    @abstractmethod
    def bind(self, a: Array, b: Array) -> Array:
        """a ⊗ b, broadcast over rows."""

    @abstractmethod
    def release(self, bound: Array, key: Array) -> Array:
        """bound ⊘ key, which undoes binding with an elemental key."""

    @abstractmethod
    def bundle(self, vectors: Array, ids: Array, weights: Array, bounds: Array, positions: Array) -> Array:
        """Equation 1, for each group of items: the normalised sum of weight · vectors[id] ⊗ D(position).

        An item whose position is NaN is added unbound. Weights are below 4,096; binary ones count to a quarter.
        """

    @abstractmethod
    def similarity(self, vectors: Array, probes: Array) -> Array:
        """The cosine of every vector with every probe: (vectors, probes)."""

    def superpose(self, vectors: Array, weights: Array) -> Array:
        """The bundle of some vectors, as one row."""
        count = len(vectors)
        return self.bundle(vectors, np.arange(count), weights, np.array([0, count]), np.full(count, math.nan))

    def projections(self, vectors: Array, keys: Array) -> Array:
        """Where each vector, with each key released, falls on the αω plane of §6: (vectors, keys, 2).

        Binding with an elemental key keeps angles, so ⟨S ⊘ E | α⟩ is ⟨S | E ⊗ α⟩, and nothing need be released.
        """
        probes = self.bind(keys[:, None], self.poles[None]).reshape(-1, self.width)
        return self.similarity(vectors, probes).reshape(len(vectors), len(keys), 2)


def sp(points: Array) -> Array:
    """§6's scalar product of projections, summed over adjacent keys."""
    return (points[:, :-1] * points[:, 1:]).sum(axis=(1, 2))


def ed(points: Array) -> Array:
    """§6's Euclidean distance between projections, summed over adjacent keys."""
    return np.sqrt(np.square(points[:, :-1] - points[:, 1:]).sum(axis=2)).sum(axis=1)


PLANE_MEASURES = {"sp": sp, "ed": ed}
