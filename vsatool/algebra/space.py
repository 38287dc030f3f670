"""What the three fields share. Vectors are the rows of arrays."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import shake_256
from typing import Any, ClassVar

import numpy as np

from vsatool.core.arrays import ArrayOf, Bytes, Floats, Ints, Vectors

SCHEME = 1  # changes whenever a name would give another vector
_CACHE_BYTES = 1 << 26
_ENTRY_OVERHEAD = 200  # bytes that a cached name takes besides its data


def random_bytes(seed: int, role: str, name: str, size: int) -> bytes:
    """Bytes that depend on nothing but the arguments. A NumPy generator's stream may change between releases."""
    return shake_256(f"{SCHEME}\0{seed}\0{role}\0{name}".encode(errors="replace")).digest(size)


class _RandomCache(dict[str, bytes]):
    """The random bytes of one role's names. Shard after shard asks for the same common words."""

    def __init__(self, seed: int, role: str, size: int) -> None:
        self._seed, self._role, self._size = seed, role, size

    def __missing__(self, name: str) -> bytes:
        data = random_bytes(self._seed, self._role, name, self._size)
        if len(self) * (self._size + _ENTRY_OVERHEAD) < _CACHE_BYTES:
            self[name] = data
        return data


class BaseVectors:
    """A user's own vectors, which take the place of some elemental ones. Two are equal if their digests are."""

    def __init__(self, vectors: Vectors, rows: Mapping[str, Mapping[str, int]], digest: str) -> None:
        self.vectors = vectors
        self.rows = rows  # by role, and then by name
        self.digest = digest

    def identity(self) -> tuple[str, None]:
        return self.digest, None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseVectors) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)


class ArraySpace(ABC):
    """The algebra on bare arrays, which checks nothing. Users have it through `vectors.Space`."""

    base: BaseVectors | None = None
    dtype: ClassVar[type[np.uint64 | np.float32 | np.complex64]]
    measures: ClassVar[tuple[str, ...]]  # the names of `similarity`; the first is the default
    width: int  # array elements in a vector

    def __init__(self, dim: int, seed: int, random_size: int) -> None:
        self.dim, self.seed = dim, seed
        self._random_size = random_size
        self._caches: dict[str, _RandomCache] = {}

    @property
    def vector_bytes(self) -> int:
        return self.width * np.dtype(self.dtype).itemsize

    def elemental(self, role: str, names: Iterable[str]) -> Vectors:
        """E(name) for each name. Roles keep a column called "omega" apart from ω."""
        if self.base is None or role not in self.base.rows:
            return self._drawn(role, names)
        names = list(names)
        vectors = self._drawn(role, names).copy()
        rows = np.array([self.base.rows[role].get(name, -1) for name in names], int)
        is_given = rows >= 0
        vectors[is_given] = self.base.vectors[rows[is_given]]
        return vectors

    def _drawn(self, role: str, names: Iterable[str]) -> Vectors:
        cache = self._caches.setdefault(role, _RandomCache(self.seed, role, self._random_size))
        data = b"".join(map(cache.__getitem__, names))
        return self._from_random(np.frombuffer(data, np.uint8).reshape(-1, self._random_size))

    @cached_property
    def poles(self) -> Vectors:
        """α and ω."""
        return self.elemental("demarcator", ["alpha", "omega"])

    @abstractmethod
    def _from_random(self, data: Bytes) -> Vectors:
        """One elemental vector from each row of random bytes."""

    @abstractmethod
    def demarcator(self, positions: Floats) -> Vectors:
        """D(t) of §4, which runs from α at 0 to ω at 1. A value f(c) has t = (f(c) − f_min) / (f_max − f_min)."""

    @abstractmethod
    def circular(self, turns: Floats) -> Vectors:
        """Graded vectors on a circle, which the paper lacks. 0 and 1 are one point, and ½ is unrelated to it."""

    @abstractmethod
    def bind(self, a: Vectors, b: Vectors) -> Vectors:
        """a ⊗ b, broadcast over rows."""

    @abstractmethod
    def release(self, bound: Vectors, key: Vectors) -> Vectors:
        """bound ⊘ key, which undoes binding with an elemental key."""

    @abstractmethod
    def bundle(self, vectors: Vectors, ids: Ints, weights: Floats, offsets: Ints, positions: Floats) -> Vectors:
        """Equation 1, S(c) = Σ E(f) ⊗ D(f(c)), weighted and normalised, for each group of items.

        An item adds weight · vectors[id] ⊗ D(position), and `offsets` says where each group's items lie.
        An item whose position is NaN is added unbound. Weights are below 4,096; binary ones count to a quarter.
        """

    @abstractmethod
    def similarity(self, vectors: Vectors, probes: Vectors) -> Floats:
        """The cosine of every vector with every probe: (vectors, probes)."""

    @abstractmethod
    def lengths(self, vectors: Vectors) -> Floats:
        """What to divide `similarity` by, for vectors that may not have length 1."""

    @abstractmethod
    def add(self, stacks: Sequence[Vectors], weights: Floats) -> Vectors:
        """The bundle of equally long stacks, row by row. Weights are as in `bundle`."""

    def total(self, vectors: Vectors, weights: Floats) -> Vectors:
        """What `add` gives for the rows of one stack, each taken as a stack of its own."""
        return self.superpose(vectors, weights)

    @abstractmethod
    def negate(self, vectors: Vectors) -> Vectors:
        """The vectors whose similarity to these is −1."""

    @abstractmethod
    def permute(self, vectors: Vectors, shift: int) -> Vectors:
        """Moves each dimension up by `shift` places, and the last ones round to the start."""

    @abstractmethod
    def to_array(self, vectors: Vectors) -> ArrayOf[Any]:
        """An element for each dimension."""

    @abstractmethod
    def from_array(self, array: ArrayOf[Any]) -> Vectors:
        """Undoes `to_array`, into new memory. Raises `VsaError` for elements that are not of this field."""

    def superpose(self, vectors: Vectors, weights: Floats) -> Vectors:
        """The bundle of some vectors, as one row."""
        count = len(vectors)
        unbound = np.full(count, math.nan)
        return self.bundle(vectors, np.arange(count), weights, np.array([0, count]), unbound)

    def projections(self, vectors: Vectors, keys: Vectors) -> Floats:
        """Where each vector, with each key released, falls on the αω plane of §6: (vectors, keys, 2).

        Binding with an elemental key keeps angles, so ⟨S ⊘ E | α⟩ is ⟨S | E ⊗ α⟩, and nothing need be released.
        """
        probes = self.bind(keys[:, None], self.poles[None]).reshape(-1, self.width)
        return self.similarity(vectors, probes).reshape(len(vectors), len(keys), 2)


def sp(points: Floats) -> Floats:
    """sp(V1, V2) = ⟨V1|α⟩⟨V2|α⟩ + ⟨V1|ω⟩⟨V2|ω⟩, of §6, summed over adjacent keys of `ArraySpace.projections`."""
    v1, v2 = points[:, :-1], points[:, 1:]
    return (v1 * v2).sum(axis=(1, 2))


def ed(points: Floats) -> Floats:
    """ed(V1, V2) = √((⟨V1|α⟩ − ⟨V2|α⟩)² + (⟨V1|ω⟩ − ⟨V2|ω⟩)²), of §6, summed over adjacent keys."""
    v1, v2 = points[:, :-1], points[:, 1:]
    distances = np.sqrt(np.square(v1 - v2).sum(axis=2))
    return distances.sum(axis=1)


PLANE_MEASURES = {"sp": sp, "ed": ed}
