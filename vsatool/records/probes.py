"""The parts of a query as vectors, which are called probes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vsatool.algebra import ArraySpace
from vsatool.algebra.binary import OwnedSpace
from vsatool.columns import encoding
from vsatool.columns.column import Column, Encodable
from vsatool.columns.encoding import owned_spaces
from vsatool.columns.field import Field
from vsatool.columns.graded import GradedColumn
from vsatool.core.arrays import Bools, Floats, Vectors
from vsatool.core.errors import VsaError, setting, shown
from vsatool.kernels.bits import hamming
from vsatool.query.tree import Value
from vsatool.records.stored import Records
from vsatool.search.hits import Axis
from vsatool.search.scorers import Filter, QueryPart, Scorer, Scores
from vsatool.search.word_index import WordIndex

_HEAVIEST_WORD = 4000  # a bundle's weights stay below 4,096


class VectorProbe(NamedTuple):
    """A record's score is the sum of its similarity to each vector, with that vector's sign."""

    name: str
    weight: float
    vectors: Vectors
    signs: tuple[int, ...] = (1,)
    mask: Vectors | None = None  # the only bits that are compared
    blank: Vectors | None = None  # set if the bits are one graded column's: what they hold for a blank


class _WeightedTerms(NamedTuple):
    vectors: Vectors
    weights: Floats


def check_in_vectors(column: Column) -> None:
    if not column.is_compared:
        raise VsaError(
            f"the column {column.name!r} is not in the vectors; use {setting('measure', 'exact')}, "
            f"or build with a {setting('type')} for it other than id and a {setting('weight')} above 0"
        )


def column_key(space: ArraySpace, column: Column) -> Vectors:
    """E(column) of §5, the vector to which a column's values are bound."""
    check_in_vectors(column)
    return encoding.column_key(space, column)


def near(records: Records, field: Field, wanted: Value, weight: float) -> VectorProbe:
    """E(column) ⊗ D(value) of §5: the vector of a row that has only this cell."""
    column, style = field.column, records.settings.cell_vectors
    space = space_of(records, column)
    key = column_key(space, column)
    if column.ENCODES_WORDS and style != "elemental":
        from vsatool.search.likeness import counted_terms  # word search is slow to load

        index = field.cells.words.index
        words = counted_terms(str(wanted), index.analyzer)
        vector = space.bind(key, _bag_of_words(space, index, words))
    else:
        first, last = column.required_period(wanted)
        value = first if style == "elemental" else (first + last) / 2
        cell = Encodable([str(wanted)], np.array([value]))
        vector = encoding.row_vectors(space, [encoding.ColumnRows(column, cell, np.zeros(1, np.int32))], 1, style)
    return _column_probe(space, column, weight, vector)


def extreme(records: Records, column: Column, weight: float, high: bool, one_pole: bool) -> VectorProbe:
    """Figure 2's α − ω: the similarity to the near pole less that to the far one."""
    if column.place_in_range(np.zeros(1)) is None:
        raise VsaError(f"the vectors of {column.name!r} go round, and have no ends; use {setting('measure', 'exact')}")
    space = space_of(records, column)
    near_pole_first = space.poles[::-1] if high else space.poles
    poles = space.bind(column_key(space, column), near_pole_first)
    if one_pole:
        return _column_probe(space, column, weight, poles[:1])
    return _column_probe(space, column, weight, poles)._replace(signs=(1, -1))


def like(records: Records, record: int) -> VectorProbe:
    """A record's own vector. Its blanks are not compared, since to lack the same cell is no likeness."""
    vector = records.vectors.take([record])
    owned = _owned(records)
    filled = [space for name, space in owned.items() if is_filled(space, records.fields[name].column, vector).item()]
    if len(filled) in (0, len(owned)):
        return VectorProbe("like", 1, vector)
    return VectorProbe("like", 1, vector, mask=_joined([space.widened(space.mask) for space in filled]))


def words_in_columns(
    records: Records, fields: Sequence[Field], words: Mapping[str, float], name: str, weight: float
) -> VectorProbe:
    """The words, bound to each column. One that owns its bits and holds none is left out, as it would add noise."""

    def bound_words(space: ArraySpace, field: Field) -> Vectors:
        bag = _bag_of_words(space, field.cells.words.index, words)
        return space.bind(column_key(space, field.column), bag)

    owned = _owned(records)
    if not owned:
        bound = np.concatenate([bound_words(records.space, field) for field in fields])
        return VectorProbe(name, weight, records.space.superpose(bound, np.ones(len(bound))))
    vectors, masks = [], []
    for field in fields:
        if _term_weights(field.cells.words.index, words):
            space = owned[field.name]
            vectors.append(space.widened(bound_words(space, field)))
            masks.append(space.widened(space.mask))
    return VectorProbe(name, weight, _joined(vectors), mask=_joined(masks))


def words_in_documents(space: ArraySpace, index: WordIndex, words: Mapping[str, float], positional: bool) -> Vectors:
    """The vector of a document of these words. Any positions are at the middle, which is near to all."""
    vectors, weights = _weighted_terms(space, index, words)
    count = len(vectors)
    weights *= min(1, _HEAVIEST_WORD / weights.max())
    positions = np.full(count, 0.5 if positional else np.nan)
    return space.bundle(vectors, np.arange(count), weights, np.array([0, count]), positions)


def as_part(records: Records, probe: VectorProbe) -> QueryPart:
    return QueryPart(probe.name, probe.weight, vector_scorer(records, partial(scores, records.space, probe)))


def projections(records: Records, axes: Sequence[Axis], vectors: Vectors) -> Floats:
    """Where each vector falls on the αω plane of §6, for each word or column: (vectors, axes, 2)."""
    owned = _owned(records)
    if not owned:
        keys = np.concatenate([records.space.elemental(axis.role, [axis.name]) for axis in axes])
        return records.space.projections(vectors, keys)
    points = []
    for axis in axes:
        space = owned[axis.name]
        key = space.elemental(axis.role, [axis.name])
        points.append(space.projections(space.taken_from(vectors), key))
    return np.concatenate(points, axis=1)


def filled_filters(records: Records, columns: Sequence[Column]) -> list[Filter]:
    """Filters that pass the rows which fill the columns, as far as their vectors tell. A bundle tells nothing."""

    def filter_of(space: OwnedSpace, column: Column) -> Filter:
        def passes(segment: int) -> Bools:
            return np.concatenate([is_filled(space, column, piece) for piece in _pieces(records, segment)])

        return passes

    owned = _owned(records)
    return [filter_of(owned[column.name], column) for column in columns if column.name in owned]


def _owned(records: Records) -> Mapping[str, OwnedSpace]:
    """The bits that each column owns. None does where the vectors are bundles, as documents' are."""
    if records.body or not records.layout.columns_own_bits:
        return {}
    columns = [field.column for field in records.fields.values()]
    return owned_spaces(records.space, columns, records.settings.cell_vectors)


def space_of(records: Records, column: Column) -> ArraySpace:
    """The bits that a column owns, or else the whole space."""
    return _owned(records).get(column.name, records.space)


def _column_probe(space: ArraySpace, column: Column, weight: float, vectors: Vectors) -> VectorProbe:
    if not isinstance(space, OwnedSpace):
        return VectorProbe(column.name, weight, vectors)
    probe = VectorProbe(column.name, weight, space.widened(vectors), mask=space.widened(space.mask))
    if isinstance(column, GradedColumn):
        return probe._replace(blank=space.widened(encoding.blank_vector(space, column)))
    return probe


def is_filled(space: OwnedSpace, column: Column, vectors: Vectors) -> Bools:
    return hamming(space.taken_from(vectors), encoding.blank_vector(space, column))[:, 0] > 0


def _joined(vectors: Sequence[Vectors]) -> Vectors:
    """One vector from several whose bits do not overlap."""
    return np.bitwise_or.reduce(vectors)


def scores(space: ArraySpace, probe: VectorProbe, vectors: Vectors) -> Floats:
    if probe.mask is None:
        return space.similarity(vectors, probe.vectors) @ probe.signs
    words = np.flatnonzero(probe.mask)
    mask = probe.mask.take(words)
    compared = np.bitwise_and(vectors.take(words, axis=1), mask)
    distances = hamming(compared, np.bitwise_and(probe.vectors.take(words, axis=1), mask))
    differing = distances / int(np.bitwise_count(mask).sum())
    if probe.blank is None:
        return (1 - 2 * differing) @ probe.signs
    scores = (1 - differing) @ probe.signs  # since the ends of a range differ in all its bits, and not in half
    is_blank = hamming(compared, probe.blank.take(words, axis=1))[:, 0] == 0
    scores[is_blank] = -probe.signs.count(-1)  # the least that any value can score
    return scores


def _bag_of_words(space: ArraySpace, index: WordIndex, words: Mapping[str, float]) -> Vectors:
    vectors, weights = _weighted_terms(space, index, words)
    return space.superpose(vectors, np.minimum(weights, _HEAVIEST_WORD))


def _weighted_terms(space: ArraySpace, index: WordIndex, words: Mapping[str, float]) -> _WeightedTerms:
    weights = _term_weights(index, words)
    return _WeightedTerms(space.elemental("term", weights), np.array(list(weights.values()), float))


def _term_weights(index: WordIndex, words: Mapping[str, float]) -> dict[str, float]:
    """The words that the vectors hold, by their IDF."""
    weights: dict[str, float] = defaultdict(float)
    for word, times in words.items():
        idf = index.family(word).idf
        if idf and index.is_in_vectors(word):
            weights[index.analyzer.term(word)] += times * idf
    return weights


def vector_scorer(records: Records, score_vectors: Callable[[Vectors], Floats]) -> Scorer:
    def score(segment: int) -> Scores:
        return Scores(np.concatenate([score_vectors(piece) for piece in _pieces(records, segment)]))

    return score


def _pieces(records: Records, segment: int) -> Iterator[Vectors]:
    start, stop = records.segments.offsets[segment : segment + 2]
    return records.vectors.between(start, stop)


def words_in_vectors(words: Sequence[str], indexes: Sequence[WordIndex], notes: list[str]) -> list[str]:
    """The words that the vectors hold. Notes each known word that they lack, and stop words if there is no other."""
    usable, stop_words = [], []
    for word in words:
        knowing = [index for index in indexes if index.family(word).idf]
        if word in indexes[0].analyzer.stop_words:
            stop_words.append(word)
        elif any(index.is_in_vectors(word) for index in knowing):
            usable.append(word)
        elif knowing:
            notes.append(f"the word {shown(word)} is above {setting('max_count')}, and so not in the vectors")
    if stop_words and not usable:
        notes.append(stop_words_note(stop_words))
    return usable


def stop_words_note(words: Sequence[str]) -> str:
    return f"the vectors hold no stop words ({', '.join(map(shown, words))}); the exact measure finds them"
