"""Documents in which words stand close, and rows in which two values lie close."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vsatool.analysis.terms import NO_STEMS
from vsatool.core import limits
from vsatool.core.arrays import Floats, Ints
from vsatool.core.errors import NotFound, VsaError, setting, shown
from vsatool.kernels import postings
from vsatool.query.tree import Options, Phrase, Word
from vsatool.records.answers import Answer, Emphasis
from vsatool.records.stored import Body, Records
from vsatool.search import passages, scorers
from vsatool.search.hits import Axis
from vsatool.search.scorers import Filter, Ranking, Scorer, Scores, passing, top
from vsatool.search.word_index import Group, bm25
from vsatool.search.word_search import WordSearch

if TYPE_CHECKING:
    from vsatool.columns.field import Field
    from vsatool.columns.graded import GradedColumn

_ANYWHERE = 1 << 30

# The columns of the rows that the kernel gives. After these come each word's position, and then each word's count.
_DOCUMENT, _SPAN, _SHUFFLED, _POSITIONS = range(4)
_PENDING_BYTES = 1 << 20


class WordProximity:
    def __init__(self, records: Records, body: Body) -> None:
        self._records = records
        self._text = body.text
        self._index = body.text.index
        self._takes_any_form = records.settings.stem not in (None, NO_STEMS)
        self._look_up = self._index.family if self._takes_any_form else self._index.as_written

    def check(self, words: Sequence[str]) -> None:
        if not 2 <= len(words) <= limits.PROXIMITY_WORDS:
            raise VsaError(
                f"proximity, and the measures sp and ed, take 2 to {limits.PROXIMITY_WORDS} words, not {len(words)}; "
                "query, with another measure, takes any number"
            )
        for word in words:
            if not self._look_up(word).idf:
                unknown = Phrase((Word(word),), is_exact=not self._takes_any_form)
                raise NotFound(next(self._search().notes(unknown)))

    def by_position(
        self, words: Sequence[str], within: int | None, filters: Sequence[Filter], options: Options
    ) -> Answer:
        if options.z_scores:
            raise VsaError(f"{setting('z_scores')} needs a measure that scores every document, such as sp")
        if within is not None and 0 < within < len(words) - 1:
            raise VsaError(
                f"{setting('within')} must be at least {len(words) - 1}, since the query fills {len(words)} places: "
                f"{shown(' '.join(words))}"
            )
        within = _ANYWHERE if within is None else limits.check("within", within, len(words) - 1, _ANYWHERE)
        groups = list(map(self._look_up, words))
        stop_words = self._index.analyzer.stop_words
        idfs = [0 if word in stop_words else group.idf for word, group in zip(words, groups, strict=True)]
        table = self._windows(groups, idfs, within, filters, options.k)
        scores = self._scores(table, idfs)
        order = top(scores, options.k)
        best = table[order]
        ranking = Ranking(best[:, _DOCUMENT].tolist(), scores[order].tolist())
        extras = [{"distance": distance} for distance in best[:, _SPAN].tolist()]
        return Answer(ranking, extras, Emphasis(passages.sought_together(groups)))

    def _windows(self, groups: list[Group], idfs: list[float], within: int, filters: Sequence[Filter], k: int) -> Ints:
        """The tightest window in each of some documents that hold every word, among which are the k best."""
        typed_spans = [group.spans for group in groups]
        distinct = [spans for at, spans in enumerate(typed_spans) if typed_spans.index(spans) == at]
        typed_order = [distinct.index(spans) for spans in typed_spans]
        width = _POSITIONS + 2 * len(groups)
        pending = b""  # rows, kept as bytes since most segments add none, and NumPy would cost more than the kernel
        for segment, stored in enumerate(self._index.postings):
            spans = [of_word[segment] for of_word in distinct]
            first = self._records.segments.offsets[segment]
            rows = postings.windows(stored.data, spans, stored.starts, typed_order, within, first)
            passed = passing(filters, segment) if rows else None
            if passed is not None:
                table = _table(rows, width)
                rows = table[passed[table[:, _DOCUMENT] - first]].tobytes()
            if len(pending) > _PENDING_BYTES:
                table = _table(pending, width)
                pending = table[top(self._scores(table, idfs), k)].tobytes()
            pending += rows
        return _table(pending, width)

    def _scores(self, table: Ints, idfs: Sequence[float]) -> Floats:
        """1 / (1 + words in between + ½ if they are out of order + ¼ / (1 + BM25))."""
        words = len(idfs)
        lengths = self._lengths.take(table[:, _DOCUMENT], axis=0)
        relevance = bm25(table[:, -words:], lengths, self._index.mean_length).dot(idfs)
        looseness = table[:, _SPAN] + 0.5 * table[:, _SHUFFLED]
        return 1 / (looseness + (2 - words) + 0.25 / (1 + relevance))

    @cached_property
    def _lengths(self) -> Ints:
        """The length of every document, as a column."""
        return np.concatenate([stored.lengths for stored in self._index.postings])[:, None]

    def by_vectors(self, words: Sequence[str], filters: Sequence[Filter], options: Options, notes: list[str]) -> Answer:
        from vsatool.records import probes  # the algebra is slow to load

        records = self._records
        usable = probes.words_in_vectors(words, [self._index], notes)
        if len(usable) < 2:
            stop_words = [word for word in words if word in records.analyzer.stop_words]
            if stop_words:
                notes.append(probes.stop_words_note(stop_words))
            raise NotFound("; ".join(dict.fromkeys(notes)))
        counts = {word: usable.count(word) for word in usable}
        if options.measure in ("sp", "ed"):
            scorer = _plane_scorer(records, list(map(self._axis, usable)), options.measure)
        else:
            probe = probes.words_in_documents(records.space, self._index, counts, records.settings.positions)
            scorer = probes.vector_scorer(records, lambda vectors: records.space.similarity(vectors, probe)[:, 0])
        ranking = scorers.rank(scorer, filters, records.segments, options)
        if not (options.show and records.has_source):
            return Answer(ranking)
        sought = passages.sought_terms(self._search(), self._text.name, {Word(word): 1 for word in counts})
        return Answer(ranking, emphasis=Emphasis(sought))

    def axes(self, words: Sequence[str]) -> tuple[Axis, ...]:
        if not self._records.settings.positions:
            return ()
        return tuple(map(self._axis, filter(self._index.is_in_vectors, dict.fromkeys(words))))

    def _axis(self, word: str) -> Axis:
        return Axis(word, "term", self._index.analyzer.term(word))

    def _search(self) -> WordSearch:
        return WordSearch([self._text], self._records.segments, self._index.analyzer.stop_words)


class ValueProximity:
    def __init__(self, records: Records, names: Sequence[str]) -> None:
        if len(names) != 2:
            raise VsaError(
                f"proximity takes two columns on a table store, not {len(names)}; quote a name that has spaces"
            )
        self._records = records
        self.fields = [records.field(records.names.require(name, "proximity"), "proximity") for name in names]
        self._first, self._second = (field.graded("proximity") for field in self.fields)
        _check_comparable(self._first, self._second)
        self._emphasis = Emphasis(columns=(self._first.name, self._second.name))

    def exactly(self, filters: Sequence[Filter], options: Options) -> Answer:
        ranking = scorers.rank(self._closeness(), filters, self._records.segments, options)
        return Answer(ranking, [{self._first.GAP_NAME: self._gap(row)} for row in ranking.items], self._emphasis)

    def by_vectors(self, filters: Sequence[Filter], options: Options) -> Answer:
        from vsatool.records import probes  # the algebra is slow to load

        records, first, second = self._records, self._first, self._second
        if first.scale_group != second.scale_group or records.settings.cell_vectors == "elemental":
            raise VsaError(
                f"{options.measure} means something only for graded columns on one range; "
                f"build with {setting('same_scale', [[first.name, second.name]])}"
            )
        probes.check_in_vectors(first)
        probes.check_in_vectors(second)
        axes = [Axis(column.name, "column", column.name) for column in (first, second)]
        filters = [*filters, *probes.filled_filters(records, [first, second])]
        ranking = scorers.rank(_plane_scorer(records, axes, options.measure), filters, records.segments, options)
        return Answer(ranking, emphasis=self._emphasis)

    def _closeness(self) -> Scorer:
        """1 − |a − b| / range, on the columns' common scale, or else a linear one that covers both."""
        from vsatool.columns.graded import Scale  # the columns are slow to load, and words need none

        scale = self._first.scale
        if self._first.scale_group != self._second.scale_group:
            ends = [*self._first.scale.ends(), *self._second.scale.ends()]
            scale = Scale("linear", min(ends), max(ends))

        def transformed(field: Field, segment: int) -> Floats:
            return scale.transform(field.cells.values(segment)).take(field.cells.codes(segment))

        def score(segment: int) -> Scores:
            first, second = (transformed(field, segment) for field in self.fields)
            closeness = 1 - self._first.gaps(first, second) / scale.span
            return Scores(np.nan_to_num(closeness), ~np.isnan(closeness))

        return score

    def _gap(self, row: int) -> float:
        first, second = (np.array(field.cells.value(row)) for field in self.fields)
        gap = float(self._first.gaps(first, second)) / self._first.GAP_UNIT
        return float(f"{gap:.12g}")  # without the noise of binary fractions


def _check_comparable(first: GradedColumn, second: GradedColumn) -> None:
    from vsatool.columns.kinds.number import NumberColumn

    if isinstance(first, NumberColumn) and isinstance(second, NumberColumn) and second.conversion_to(first) != (1, 0):
        raise VsaError(
            f"proximity needs one unit, but {first.name!r} is in {first.unit} and {second.name!r} in {second.unit}"
        )
    if first.reads == second.reads:
        return
    fault = f"proximity cannot compare a {first.reads} with a {second.reads}"
    if {first.reads, second.reads} != {"date", "number"}:
        raise VsaError(fault)
    numbers = first.name if first.reads == "number" else second.name
    raise VsaError(f"{fault}; if {numbers!r} holds years, build with {setting('type', {numbers: 'date'})}")


def _plane_scorer(records: Records, axes: Sequence[Axis], measure: str) -> Scorer:
    """§6: releases each key, projects on α and ω, and compares the points."""
    from vsatool.algebra.space import PLANE_MEASURES
    from vsatool.records.probes import projections, vector_scorer

    compare_points = PLANE_MEASURES[measure]
    return vector_scorer(records, lambda vectors: compare_points(projections(records, axes, vectors)))


def _table(rows: bytes, width: int) -> Ints:
    return np.frombuffer(rows, np.int32).reshape(-1, width)
