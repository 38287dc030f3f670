"""A table query as vectors. A row's score is a weighted mean of its similarity to them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsatool.algebra import Space
from vsatool.core.arrays import Array
from vsatool.core.errors import VsaError
from vsatool.table.encoding import Field, row_vectors
from vsatool.table.rows import Rows


class Probe(NamedTuple):
    name: str
    weight: float
    vectors: Array
    signs: tuple[int, ...] = (1,)


def column_key(space: Space, rows: Rows, number: int) -> Array:
    """E(column)."""
    column = rows.columns[number]
    if not column.encoded:
        raise VsaError(
            f"the column {column.name!r} is not in the vectors; use --measure exact, "
            "or build with a --type for it other than id and a --weight above 0"
        )
    return space.elemental("column", [column.name])


def near(space: Space, rows: Rows, number: int, text: str, style: str) -> Probe:
    """E(column) ⊗ D(value) of §5: the vector of a row that has only this cell."""
    column, key = rows.columns[number], column_key(space, rows, number)
    if column.kind == "document" and style != "elemental":
        return Probe(column.name, column.weight, space.bind(key, _word_vector(space, rows, number, text)))
    first, last = column.required_period(text)
    value = first if style == "elemental" else (first + last) / 2
    field = Field(column, np.zeros(1, np.int32), np.array([value]), [text])
    return Probe(column.name, column.weight, row_vectors(space, [field], 1, style))


def extreme(space: Space, rows: Rows, number: int, high: bool, one_pole: bool) -> Probe:
    """Figure 2's α − ω: similarity to the near pole less that to the far one. With `one_pole`, the near one alone."""
    poles = space.bind(column_key(space, rows, number), space.poles[::-1] if high else space.poles)
    signs = (1,) if one_pole else (1, -1)
    return Probe(rows.names[number], rows.columns[number].weight, poles[: len(signs)], signs)


def words(space: Space, rows: Rows, numbers: Sequence[int], text: str) -> Probe:
    bound = [space.bind(column_key(space, rows, number), _word_vector(space, rows, number, text)) for number in numbers]
    weight = max(rows.columns[number].weight for number in numbers)
    return Probe("words", weight, space.superpose(np.concatenate(bound), np.ones(len(bound))))


def _word_vector(space: Space, rows: Rows, number: int, text: str) -> Array:
    index = rows.text(number)
    times = Counter(term for term in index.terms(text) if term.id is not None and not term.is_stop)
    weights = index.idf(np.array([term.id for term in times], int)) * np.array(list(times.values()))
    return space.superpose(space.elemental("term", [term.term for term in times]), np.minimum(weights, 4000))


def shares(space: Space, probes: Sequence[Probe], vectors: Array) -> Array:
    """Each probe's share of each vector's score: (vectors, probes)."""
    total = sum(probe.weight for probe in probes)
    each = [space.similarity(vectors, probe.vectors) @ probe.signs * (probe.weight / total) for probe in probes]
    return np.column_stack(each)
