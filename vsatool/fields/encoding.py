"""Rows as vectors: equation 1, S(c) = Σ E(f) ⊗ D(f(c)), with a vector of its own in place of D for a string."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsatool.algebra import Space
from vsatool.core.arrays import Floats, Ints, Vectors
from vsatool.fields.column import Column, Encodable, value_vectors

STYLES = ("full", "paper", "elemental")
_HEAVIEST = 64  # the weight of the heaviest column in a bundle, which leaves 256 steps for the others


class ColumnRows(NamedTuple):
    """Some rows of a column. Row i holds the cell `codes[i]`."""

    column: Column
    source: Encodable
    codes: Ints


class _Summands(NamedTuple):
    """What a column adds to each row: vectors[ids] ⊗ D(positions), or without positions the vector alone."""

    vectors: Vectors
    ids: Ints | int
    positions: Floats | float = np.nan


def column_key(space: Space, column: Column) -> Vectors:
    """E(f)."""
    return space.elemental("column", [column.name])


def row_vectors(space: Space, columns: Sequence[ColumnRows], rows: int, style: str) -> Vectors:
    """`style` is one of `STYLES`. A blank cell adds nothing."""
    shape = (len(columns), rows)
    ids = np.zeros(shape, np.int32)
    weights = np.zeros(shape, np.float32)
    positions = np.full(shape, np.nan)
    vectors = [np.zeros((0, space.width), space.dtype)]
    vector_count = 0
    heaviest = max((column.weight for column, _, _ in columns), default=1) or 1
    for number, column_rows in enumerate(columns):
        column, source, codes = column_rows
        summands = _summands(space, column_rows, style)
        cell_weights = ~np.isnan(source.values) * (_HEAVIEST * column.weight / heaviest)
        weights[number] = cell_weights.take(codes)
        ids[number] = vector_count + summands.ids
        positions[number] = summands.positions
        vectors.append(summands.vectors)
        vector_count += len(summands.vectors)
    offsets = np.arange(rows + 1) * len(columns)
    return space.bundle(np.concatenate(vectors), ids.T.ravel(), weights.T.ravel(), offsets, positions.T.ravel())


def _summands(space: Space, column_rows: ColumnRows, style: str) -> _Summands:
    column, source, codes = column_rows
    key = column_key(space, column)
    positions = None if style == "elemental" else column.place_in_range(source.values)
    if positions is not None:
        return _Summands(key, 0, positions.take(codes))
    is_used = np.zeros(len(source.values), bool)
    is_used[codes] = True
    used = np.flatnonzero(is_used)
    if style == "elemental":
        cell_vectors = value_vectors(space, source.values[used])
    else:
        cell_vectors = column.cell_vectors(space, source, used, style)
    place_among_used = np.cumsum(is_used, dtype=np.int32) - 1
    return _Summands(space.bind(key, cell_vectors), place_among_used.take(codes))
