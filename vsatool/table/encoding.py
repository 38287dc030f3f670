"""Rows as vectors: equation 1, S(c) = Σ E(f) ⊗ D(f(c)), with a vector of its own in place of D for a string."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsatool.algebra import Space
from vsatool.algebra.orthography import orthographic
from vsatool.analysis.tokens import Tokens
from vsatool.core.arrays import Array
from vsatool.table.columns import Column, label_of

_HEAVIEST = 64  # the weight of the heaviest column in a bundle, which leaves 256 steps for the others


class Field(NamedTuple):
    """Some rows of a column: row i holds the distinct cell `codes[i]`."""

    column: Column
    codes: Array
    values: Array
    cells: list[str]  # may be empty where `needs_cells` is false
    words: tuple[Tokens, Array] | None = None  # for a document column: each row's terms, and the terms' weights

    def between(self, first: int, stop: int) -> "Field":
        words = (self.words[0].between(first, stop), self.words[1]) if self.words else None
        return self._replace(codes=self.codes[first:stop], words=words)


def needs_cells(column: Column, style: str) -> bool:
    return style != "elemental" and column.kind == "text"


def row_vectors(space: Space, fields: Sequence[Field], rows: int, style: str) -> Array:
    """`style` is the `--cell-vectors` setting. A blank cell adds nothing."""
    shape = (len(fields), rows)
    ids, weights, positions = np.zeros(shape, np.int32), np.zeros(shape, np.float32), np.full(shape, np.nan)
    tables = [np.zeros((0, space.width), space.dtype)]
    heaviest = max((field.column.weight for field in fields), default=1) or 1
    count = 0
    for number, field in enumerate(fields):
        column, codes = field.column, field.codes
        vectors = space.elemental("column", [column.name])
        weights[number] = (~np.isnan(field.values) * (_HEAVIEST * column.weight / heaviest)).take(codes)
        ids[number] = count
        if column.graded and style != "elemental":
            positions[number] = column.scale.position(field.values).clip(0, 1).take(codes)
        else:
            own, which = _cell_vectors(space, field, style)
            vectors = space.bind(vectors, own)
            ids[number] += which
        tables.append(vectors)
        count += len(vectors)
    bounds = np.arange(rows + 1) * len(fields)
    return space.bundle(np.concatenate(tables), ids.T.ravel(), weights.T.ravel(), bounds, positions.T.ravel())


def _cell_vectors(space: Space, field: Field, style: str) -> tuple[Array, Array]:
    """Vectors, and which of them each row has."""
    if field.words and style != "elemental":
        from vsatool.text.vectors import document_vectors

        return document_vectors(space, *field.words, positional=False), np.arange(len(field.codes), dtype=np.int32)
    used = np.zeros(len(field.values), bool)
    used[field.codes] = True
    which = (np.cumsum(used, dtype=np.int32) - 1).take(field.codes)
    if needs_cells(field.column, style):
        labels = [label_of(field.cells[code]) for code in np.flatnonzero(used).tolist()]
        return orthographic(space, labels, letter_pairs=style == "full"), which
    return space.elemental("value", map(repr, field.values[used].tolist())), which
