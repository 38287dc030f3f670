"""The algebra as users have it: vectors that know their space, and check what they are given.

docs/vectors.md is the guide. The arithmetic is in `binary.py` and `dense.py`, which also build the stores.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from bitarray import bitarray

from vsatool.algebra import make_space
from vsatool.algebra.orthography import orthographic
from vsatool.algebra.space import BaseVectors, ed, sp
from vsatool.core.arrays import ArrayOf, Floats, Vectors, ratio
from vsatool.core.errors import NotFound, VsaError, choose, closest, setting, shown

_ROLES = ("term", "column", "tag", "letter")
_HEAVIEST = 4095  # a bundle's weights stay below 4,096
_FIELD_OF_KIND = {"b": "binary", "c": "complex"}


class Match(NamedTuple):
    name: str
    similarity: float


class Space:
    """Binary, real or complex vectors of one dimension. The seed and a name decide each elemental vector.

    Given one name or number, a method makes one vector. Given several, it makes a stack.
    """

    def __init__(self, field: str = "binary", dim: int = 1024, seed: int = 0, base: BaseVectors | None = None) -> None:
        """`base` is for `Index.space`, which has the base vectors that its store was given."""
        self.field = field
        self.dim = _whole_number("dim", dim)
        self.seed = _whole_number("seed", seed)
        self.algebra = make_space(field, self.dim, self.seed, base)

    def __repr__(self) -> str:
        return f"Space({self.field!r}, dim={self.dim}, seed={self.seed})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Space) and (self.field, self.dim, self.seed) == (other.field, other.dim, other.seed)

    def __hash__(self) -> int:
        return hash((self.field, self.dim, self.seed))

    def __reduce__(self) -> tuple[Any, ...]:
        """Leaves out the random vectors that have been remembered."""
        return Space, (self.field, self.dim, self.seed, self.algebra.base)

    def elemental(self, names: str | Iterable[str], role: str = "term") -> Vector:
        """E(name), which is unrelated to any other. A store has its words as `term`, and its headers as `column`."""
        choose("role", role, _ROLES)
        return self._named(names, lambda listed: self.algebra.elemental(role, listed))

    def spelling(self, strings: str | Iterable[str], letter_pairs: bool = True) -> Vector:
        """Σ E(letter) ⊗ D(position), of §3. The paper's own form has no `letter_pairs`."""

        def spelt(listed: list[str]) -> Vectors:
            if not all(listed):
                raise VsaError("an empty string has no spelling")
            return orthographic(self.algebra, listed, letter_pairs)

        return self._named(strings, spelt)

    def graded(self, values: Any, low: float = 0, high: float = 1) -> Vector:
        """D(value) of §4, which runs from α at `low` to ω at `high`."""
        numbers = _numbers(values)
        if not -math.inf < low < high < math.inf:
            raise VsaError(f"{setting('low')} must be below {setting('high')}, and they are {low} and {high}")
        outside = numbers[(numbers < low) | (numbers > high)]
        if outside.size:
            raise VsaError(f"{outside[0]:g} is outside {low:g} to {high:g}; set {setting('low')} and {setting('high')}")
        positions = (numbers.ravel() - low) / (high - low)
        return Vector(self, self.algebra.demarcator(positions), is_stack=numbers.ndim == 1)

    def circular(self, values: Any, period: float = 1) -> Vector:
        """A graded vector for what goes round, such as an hour or an angle. Half a period away is unrelated."""
        numbers = _numbers(values)
        if not 0 < period < math.inf:
            raise VsaError(f"{setting('period')} must be above 0, not {period}")
        turns = numbers.ravel() % period / period
        return Vector(self, self.algebra.circular(turns), is_stack=numbers.ndim == 1)

    def vectors(self, source: Any, names: Iterable[str] | None = None) -> Vector:
        """One vector from an array or a `bitarray`; a stack from a matrix, a list, or a dictionary by name."""
        if isinstance(source, Mapping):
            names = source if names is None else names
            source = list(source.values())
        if isinstance(source, Iterator):
            source = list(source)
        if isinstance(source, Vector):
            vectors = self._own(source)
        elif _is_list_of_vectors(source):
            vectors = self._stacked([self.vectors(member) for member in source])
        else:
            vectors = self._from_array(_as_array(source))
        if names is None:
            return vectors
        listed = _strings(names)
        if len(listed) != len(vectors.rows):
            raise VsaError(f"there are {len(listed):,} names for {len(vectors.rows):,} vectors")
        return Vector(self, vectors.rows, is_stack=True, names=listed)

    def bundle(self, vectors: Vector | Iterable[Vector], weights: Sequence[float] | None = None) -> Vector:
        """The normalised sum of a stack or a list, which resembles each member. Stacks in a list add row by row."""
        if isinstance(vectors, Vector):
            return self._total(self._own(vectors).rows, weights)
        members = [self._own(member) for member in vectors]
        if not any(member.is_stack for member in members):
            return self._total(self._stacked(members).rows, weights)
        shape = (_common_length(members), self.algebra.width)
        stacks = []
        scaled = _scaled_weights(weights, len(members))
        for member, weight in zip(members, scaled, strict=True):
            if weight:
                signed = member if weight > 0 else -member
                stacks.append(np.broadcast_to(signed.rows, shape))
        return Vector(self, self.algebra.add(stacks, np.abs(scaled[scaled != 0])), is_stack=True)

    def _total(self, rows: Vectors, weights: Sequence[float] | None) -> Vector:
        scaled = _scaled_weights(weights, len(rows))
        if (scaled <= 0).any():
            rows = np.concatenate([rows[scaled > 0], self.algebra.negate(rows[scaled < 0])])
            scaled = np.concatenate([scaled[scaled > 0], -scaled[scaled < 0]])
        return Vector(self, self.algebra.total(rows, scaled))

    def _named(self, names: str | Iterable[str], make: Callable[[list[str]], Vectors]) -> Vector:
        listed = _strings(names)
        if isinstance(names, str):
            return Vector(self, make(listed))
        return Vector(self, make(listed), is_stack=True, names=listed)

    def _stacked(self, members: Sequence[Vector]) -> Vector:
        if not members:
            raise VsaError("give at least one vector")
        if any(member.is_stack for member in members):
            raise VsaError("a stack is made of single vectors, and not of other stacks")
        return Vector(self, np.concatenate([member.rows for member in members]), is_stack=True)

    def _from_array(self, array: ArrayOf[Any]) -> Vector:
        if array.ndim not in (1, 2) or array.shape[-1] != self.dim or not array.size:
            raise VsaError(f"{self} takes arrays of shape ({self.dim},) or (n, {self.dim}), not {array.shape}")
        return Vector(self, self.algebra.from_array(np.atleast_2d(array)), is_stack=array.ndim == 2)

    def _own(self, vector: object) -> Vector:
        if not isinstance(vector, Vector):
            raise VsaError(f"this needs a vector, not {type(vector).__name__}; `space.vectors` makes one of an array")
        if vector.space != self:
            raise VsaError(f"a vector of {vector.space} does not go with {self}")
        return vector


class Vector:
    """One vector, or a stack of them, which never changes. A `Space` makes it.

    `*` binds, `/` releases, `+` and `-` bundle, and `@` is the similarity. One vector goes with each row of a stack.
    """

    __array_ufunc__ = None  # or `array * vector` would be NumPy's product, with no check

    def __init__(self, space: Space, rows: Vectors, is_stack: bool = False, names: list[str] | None = None) -> None:
        self.space = space
        self.is_stack = is_stack
        self.names = names  # of a stack's rows
        self.rows = rows  # the vectors as a store holds them, with bits packed

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.rows), self.space.dim) if self.is_stack else (self.space.dim,)

    def bind(self, other: Vector) -> Vector:
        """self ⊗ other, which resembles neither."""
        return self._paired(other, self.space.algebra.bind)

    def release(self, key: Vector) -> Vector:
        """self ⊘ key, which undoes binding: exactly for bits or an elemental key, and otherwise roughly."""
        return self._paired(key, self.space.algebra.release)

    def permute(self, shift: int = 1) -> Vector:
        """Rolls the dimensions, as `numpy.roll` does. A negative shift undoes it."""
        return self._with_rows(self.space.algebra.permute(self.rows, _whole_number("shift", shift)))

    def similarity(self, other: Vector) -> Any:
        """The cosine: a float, with an axis more for each side that is a stack. For bits, 1 − 2 · Hamming / dim."""
        other = self.space._own(other)
        cosines = self.space.algebra.similarity(self.rows, other.rows)
        cosines *= self._inverse_lengths[:, None]
        cosines *= other._inverse_lengths
        cosines = cosines.reshape(self.shape[:-1] + other.shape[:-1])
        return cosines if cosines.ndim else cosines.item()

    def sp(self, other: Vector) -> Any:
        """The scalar product of the two vectors' projections on the αω plane (§6), row by row."""
        return self._on_the_plane(other, sp)

    def ed(self, other: Vector) -> Any:
        """The distance between the two vectors' projections on the αω plane (§6), row by row."""
        return self._on_the_plane(other, ed)

    def clean_up(self, candidates: Vector | Mapping[str, Any], k: int = 1) -> Any:
        """A list of the k nearest of some named vectors, each as a `Match`. A stack gives a list for each row."""
        named = self.space.vectors(candidates)
        if named.names is None:
            raise VsaError("the candidates need names: give a dictionary, or `space.vectors(stack, names)`")
        if _whole_number("k", k) < 1:
            raise VsaError(f"{setting('k')} must be 1 or more, not {k}")
        matches = []
        for cosines in np.atleast_2d(self.similarity(named)):
            nearest = np.argsort(-cosines, kind="stable")[:k].tolist()
            matches.append([Match(named.names[row], cosines.item(row)) for row in nearest])
        return matches if self.is_stack else matches[0]

    def to_bitarray(self) -> Any:
        """A binary vector as a `bitarray`, or a stack as a list of them."""
        if self.space.field != "binary":
            raise VsaError(f"a {self.space.field} vector has no bits; use `numpy.asarray`")
        arrays = [bitarray(buffer=row.tobytes(), endian="little").copy() for row in self.rows]
        return arrays if self.is_stack else arrays[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> ArrayOf[Any]:
        """Booleans, float32 or complex64. It is always a copy, so that the vector cannot be changed through it."""
        if copy is False:
            raise ValueError("a vector's array is always a copy")
        return np.array(self.space.algebra.to_array(self.rows), dtype).reshape(self.shape)

    __mul__ = bind
    __truediv__ = release
    __matmul__ = similarity

    def __add__(self, other: Vector) -> Vector:
        return _Sum([self, self.space._own(other)])

    def __radd__(self, other: object) -> Vector:
        """`sum` starts from 0."""
        if isinstance(other, int) and other == 0:
            return self
        return self.space._own(other) + self

    def __sub__(self, other: Vector) -> Vector:
        subtracted = self.space._own(other)._terms()
        return _Sum([self, *map(operator.neg, subtracted)])

    def __neg__(self) -> Vector:
        return self._with_rows(self.space.algebra.negate(self.rows))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vector):
            return NotImplemented
        return self.space == other.space and self.shape == other.shape and np.array_equal(self.rows, other.rows)

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return len(self._stack_rows())

    def __iter__(self) -> Iterator[Vector]:
        return (Vector(self.space, row[None]) for row in self._stack_rows())

    def __getitem__(self, chosen: Any) -> Vector:
        """A row of a stack by its number or name, or some rows by a slice, a list of numbers or a mask."""
        rows = self._stack_rows()
        if isinstance(chosen, str):
            chosen = self._row_named(chosen)
        if isinstance(chosen, Integral):
            return Vector(self.space, rows[int(chosen)][None])
        numbers = np.arange(len(rows))[chosen]
        if numbers.ndim != 1 or not numbers.size:
            raise VsaError("a stack is a list of one or more vectors, and this selects no such list")
        names = self.names and [self.names[number] for number in numbers.tolist()]
        return Vector(self.space, rows[numbers], is_stack=True, names=names)

    def __repr__(self) -> str:
        what = f"stack of {len(self):,}" if self.is_stack else "vector"
        return f"<{what} in {self.space}>"

    @cached_property
    def _inverse_lengths(self) -> Floats:
        return ratio(np.ones(len(self.rows)), self.space.algebra.lengths(self.rows))

    def _terms(self) -> list[Vector]:
        return [self]

    def _stack_rows(self) -> Vectors:
        if not self.is_stack:
            raise TypeError("this is one vector, and not a stack; `numpy.asarray` gives its elements")
        return self.rows

    def _row_named(self, name: str) -> int:
        names = self.names or []
        if name not in names:
            raise NotFound(f"no vector of the stack is named {shown(name)}{closest(name, names)}")
        if names.count(name) > 1:
            raise VsaError(f"{names.count(name):,} vectors of the stack are named {shown(name)}; give a number")
        return names.index(name)

    def _with_rows(self, rows: Vectors) -> Vector:
        return Vector(self.space, rows, self.is_stack, self.names)

    def _paired(self, other: Vector, operation: Callable[[Vectors, Vectors], Vectors]) -> Vector:
        pair = [self, self.space._own(other)]
        _common_length(pair)
        return Vector(self.space, operation(self.rows, other.rows), *_layout(pair))

    def _on_the_plane(self, other: Vector, measure: Callable[[Floats], Floats]) -> Any:
        pair = [self, self.space._own(other)]
        shape = (_common_length(pair), 2)
        poles = Vector(self.space, self.space.algebra.poles, is_stack=True)
        points = [np.broadcast_to(vector.similarity(poles), shape) for vector in pair]
        values = measure(np.stack(points, axis=1))
        return values if self.is_stack or other.is_stack else values.item()


class _Sum(Vector):
    """Keeps its terms, so that a + b + c is one bundle, in which c counts for no more than a."""

    def __init__(self, parts: Sequence[Vector]) -> None:
        self.space = parts[0].space
        self.is_stack, self.names = _layout(parts)
        self._length = _common_length(parts)
        self._parts = parts

    @cached_property
    def rows(self) -> Vectors:  # type: ignore[override]
        return self.space.bundle(self._terms()).rows

    def __len__(self) -> int:
        return self._length if self.is_stack else super().__len__()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Sum, (self._terms(),)

    def _terms(self) -> list[Vector]:
        """A loop, since a long sum nests deeper than Python can recurse."""
        terms = []
        waiting: list[Vector] = [self]
        while waiting:
            part = waiting.pop()
            if isinstance(part, _Sum):
                waiting += reversed(part._parts)
            else:
                terms.append(part)
        return terms


def as_stack(source: Any, names: Iterable[str] | None = None) -> Vector:
    """Vectors or arrays as a stack. Arrays are binary if they hold booleans that fill whole words."""
    if isinstance(source, Mapping) and not source:
        raise VsaError("give at least one vector")
    first = next(iter(source.values())) if isinstance(source, Mapping) else source
    if _is_list_of_vectors(first):
        first = first[0]
    if isinstance(first, Vector):
        return first.space.vectors(source, names)
    array = np.atleast_1d(_as_array(first))
    dim = array.shape[-1]
    field = _FIELD_OF_KIND.get(array.dtype.kind, "real")
    if field == "binary" and dim % 64:
        field = "real"
    return Space(field, dim).vectors(source, names)


def _is_list_of_vectors(source: Any) -> bool:
    if not isinstance(source, list | tuple) or not source:
        return False
    return not np.isscalar(source[0])


def _layout(vectors: Sequence[Vector]) -> tuple[bool, list[str] | None]:
    """Whether what is made of some vectors is a stack, and its names, which are those of the first stack with any."""
    is_stack = any(vector.is_stack for vector in vectors)
    return is_stack, next((vector.names for vector in vectors if vector.names), None)


def _common_length(vectors: Sequence[Vector]) -> int:
    lengths = sorted({len(vector) for vector in vectors if vector.is_stack}) or [1]
    if len(lengths) > 1:
        raise VsaError(f"stacks go together row by row, but one has {lengths[0]:,} vectors and one {lengths[-1]:,}")
    return lengths[0]


def _scaled_weights(weights: Sequence[float] | None, count: int) -> Floats:
    """Weights as large as a bundle takes. They are scaled by a power of two, so that whole ones tie exactly."""
    if weights is None:
        return np.ones(count)
    numbers = _numbers(weights)
    if numbers.shape != (count,) or not numbers.any():
        raise VsaError(f"{setting('weights')} needs a number for each of {count:,} vectors, and not all 0")
    doublings = math.floor(math.log2(_HEAVIEST) - math.log2(np.abs(numbers).max()))
    return np.ldexp(numbers, doublings)


def _as_array(source: Any) -> ArrayOf[Any]:
    if isinstance(source, bitarray):
        return np.frombuffer(source.unpack(), bool)
    try:
        array = np.asarray(source)
    except ValueError:
        raise VsaError("the rows of an array must be equally long") from None
    if array.dtype.kind not in "biufc":
        raise VsaError(f"this needs numbers, not {shown(str(source))}")
    return array


def _numbers(values: Any) -> Floats:
    array = _as_array(list(values) if isinstance(values, Iterator) else values)
    are_real = np.isrealobj(array) and np.isfinite(array).all()
    if array.ndim > 1 or not array.size or not are_real:
        raise VsaError(f"this needs a real number or a list of them, with no NaN, not {shown(str(values))}")
    return array.astype(float)


def _strings(names: str | Iterable[str]) -> list[str]:
    is_one = isinstance(names, str) or not isinstance(names, Iterable)
    listed: list[Any] = [names] if is_one else list(names)
    if not listed:
        raise VsaError("give at least one name")
    for name in listed:
        if not isinstance(name, str):
            raise VsaError(f"a name is a string, not {name!r}")
    return listed


def _whole_number(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise VsaError(f"{setting(name)} must be a whole number, not {value!r}") from None
