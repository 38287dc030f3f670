"""The parts of a query as vectors, which are called probes."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vsatool.algebra import Space
from vsatool.core.arrays import Floats, Vectors
from vsatool.core.errors import VsaError, shown
from vsatool.core.messages import setting
from vsatool.fields import encoding
from vsatool.fields.column import Column, Encodable
from vsatool.fields.field import Field
from vsatool.query.tree import Value
from vsatool.records.stored import Records
from vsatool.search.scorers import Scorer, Scores
from vsatool.search.word_index import WordIndex

_HEAVIEST_WORD = 4000  # a bundle's weights stay below 4,096


class Probe(NamedTuple):
    """A record's score is the sum of its similarity to each vector, with that vector's sign."""

    name: str
    weight: float
    vectors: Vectors
    signs: tuple[int, ...] = (1,)


class _WeightedTerms(NamedTuple):
    vectors: Vectors
    weights: Floats


def column_key(space: Space, column: Column) -> Vectors:
    """E(column)."""
    if not column.is_compared:
        raise VsaError(
            f"the column {column.name!r} is not in the vectors; use {setting('measure', 'exact')}, "
            f"or build with a {setting('type')} for it other than id and a {setting('weight')} above 0"
        )
    return encoding.column_key(space, column)


def near(space: Space, field: Field, wanted: Value, style: str) -> Vectors:
    """E(column) ⊗ D(value) of §5: the vector of a row that has only this cell."""
    column = field.column
    key = column_key(space, column)
    if column.ENCODES_WORDS and style != "elemental":
        words = field.cells.words.counted_words(str(wanted))
        return space.bind(key, _bag_of_words(space, field.cells.words.index, words))
    first, last = column.required_period(wanted)
    value = first if style == "elemental" else (first + last) / 2
    cell = Encodable([str(wanted)], np.array([value]))
    return encoding.row_vectors(space, [encoding.ColumnRows(column, cell, np.zeros(1, np.int32))], 1, style)


def extreme(space: Space, column: Column, high: bool) -> Vectors:
    """The near pole and then the far one. Figure 2's α − ω is the similarity to the first less that to the second."""
    if column.place_in_range(np.zeros(1)) is None:
        raise VsaError(f"the vectors of {column.name!r} go round, and have no ends; use {setting('measure', 'exact')}")
    poles = space.poles[::-1] if high else space.poles
    return space.bind(column_key(space, column), poles)


def words_in_columns(space: Space, fields: Sequence[Field], words: Mapping[str, float]) -> Vectors:
    bound = []
    for column, cells in fields:
        bag = _bag_of_words(space, cells.words.index, words)
        bound.append(space.bind(column_key(space, column), bag))
    return space.superpose(np.concatenate(bound), np.ones(len(bound)))


def words_in_documents(space: Space, index: WordIndex, words: Mapping[str, float], positional: bool) -> Vectors:
    """Where documents have positions, the words stand at the middle, which is near to all."""
    vectors, weights = _weighted_terms(space, index, words)
    count = len(vectors)
    weights *= min(1, _HEAVIEST_WORD / weights.max())
    positions = np.full(count, 0.5 if positional else np.nan)
    return space.bundle(vectors, np.arange(count), weights, np.array([0, count]), positions)


def shares(space: Space, probes: Sequence[Probe], vectors: Vectors) -> Floats:
    """Each probe's share of each vector's score: (vectors, probes)."""
    total_weight = sum(probe.weight for probe in probes)
    columns = []
    for probe in probes:
        scores = space.similarity(vectors, probe.vectors) @ probe.signs
        columns.append(scores * (probe.weight / total_weight))
    return np.column_stack(columns)


def _bag_of_words(space: Space, index: WordIndex, words: Mapping[str, float]) -> Vectors:
    vectors, weights = _weighted_terms(space, index, words)
    return space.superpose(vectors, np.minimum(weights, _HEAVIEST_WORD))


def _weighted_terms(space: Space, index: WordIndex, words: Mapping[str, float]) -> _WeightedTerms:
    """The words that the vectors hold, by their IDF."""
    weights: dict[str, float] = defaultdict(float)
    for word, times in words.items():
        idf = index.family(word).idf
        if idf and index.is_in_vectors(word):
            weights[index.analyzer.term(word)] += times * idf
    return _WeightedTerms(space.elemental("term", weights), np.array(list(weights.values()), float))


def vector_scorer(records: Records, score_vectors: Callable[[Vectors], Floats]) -> Scorer:
    def score(segment: int) -> Scores:
        start, stop = records.segments.offsets[segment : segment + 2]
        return Scores(np.concatenate([score_vectors(piece) for piece in records.vectors.between(start, stop)]))

    return score


def words_in_vectors(words: Sequence[str], indexes: Sequence[WordIndex], notes: list[str]) -> list[str]:
    """Adds a note on each known word that the vectors lack; on stop words only if there is nothing else."""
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
