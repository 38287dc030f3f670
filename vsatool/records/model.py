"""The questions that a table or corpus store answers. What only some of them need is imported late, to save time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from vsatool.core.errors import Message, NotFound, VsaError, setting, shown
from vsatool.query.parser import parse_request
from vsatool.query.tree import Extreme, Options, Query, Request, plain_words
from vsatool.records.answers import Answer, make_hits
from vsatool.records.exact import ExactSearch
from vsatool.records.resolved import Conditions, ResolvedQuery, needs_exact, nothing_asked, record_named
from vsatool.records.stored import Records
from vsatool.search.hits import Axis, Comparison, Hits

if TYPE_CHECKING:
    from vsatool.columns.field import Field
    from vsatool.core.arrays import Floats, Vectors
    from vsatool.records.breakdown import Breakdown
    from vsatool.records.by_meaning import MeaningSearch
    from vsatool.records.by_vectors import VectorSearch
    from vsatool.records.meanings import Meanings
    from vsatool.records.origins import Origins
    from vsatool.records.proximity import WordProximity
    from vsatool.store.reader import Store

    _Search = ExactSearch | MeaningSearch | VectorSearch

_PLANE_MEASURES = ("sp", "ed")
_MEASURES_WITH_PARTS = ("exact", "meaning")


class RecordsModel:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.records = Records(store)
        self.description = f"{store.kind} store"
        self.origins: Origins | None = None  # once the files have been looked for

    def measures(self, command: str) -> tuple[str, ...]:
        settings = self.records.settings
        exact: tuple[str, ...] = ("exact",) if self.records.has_source else ()
        if self.records.has_meaning and command != "proximity":
            exact += ("meaning",)
        similarities = ("hamming", "cosine") if settings.field == "binary" else ("cosine",)
        if self.records.body is None:
            return exact + (("ed", "sp") if command == "proximity" else similarities)
        on_the_plane = _PLANE_MEASURES if settings.positions and command != "compare" else ()
        if command == "proximity":
            return exact + on_the_plane + similarities
        return exact + similarities + on_the_plane

    def keyed_vectors(self) -> tuple[list[str], Iterator[Vectors]]:
        return self.records.all_keys(), self.records.vectors.parts()

    def query(self, request: Request) -> Hits:
        query = self._parse(request)
        if request.fuzzy and (request.measure not in _MEASURES_WITH_PARTS or not self.records.has_source):
            raise needs_exact(setting("fuzzy", True))
        if request.measure in _PLANE_MEASURES:
            has_weights = query.column_weights or query.words_weight is not None
            if query.like or query.preferences or has_weights or request.expand or request.explain:
                raise VsaError(f"{request.measure} takes only words and {setting('where')}")
            return self.word_proximity(request, None)
        resolved = ResolvedQuery(self.records, query)
        search = self._search(resolved, request)
        hits = make_hits(self.records, search.answer(request), request)
        hits.notes = _messages(self._notes(resolved, search, request, found_any=bool(hits)))
        if len(resolved.preferences) == 1 and not resolved.like and query.words is None:
            hits.axes = self._column_axes([resolved.preferences[0].field])
        return hits

    def count_by(self, request: Request, by: str) -> Breakdown:
        """Counts every hit; or where nothing is searched for, every record that passes the conditions."""
        from vsatool.records.breakdown import breakdown

        if request.explain or request.z_scores or request.measure in _PLANE_MEASURES:
            unfit = setting("explain" if request.explain else "z_scores" if request.z_scores else "measure")
            raise VsaError(f"{setting('by')} gives counts and no scores, so it does not go with {unfit}")
        records, query = self.records, self._parse(request)
        if not (query.text or query.like or query.preferences) and query.vector is None:
            conditions = Conditions(records, query.where)
            tallies = breakdown(records, by, None, conditions.filters)
            tallies.notes = _messages(conditions.notes(found_any=bool(tallies)))
            return tallies
        resolved = ResolvedQuery(records, query)
        search = self._search(resolved, request)
        answer = search.answer(replace(request, k=max(len(records), 1), show=False))
        items = answer.ranking.items
        found = [(segment, np.array(members), 1) for segment, members in records.segments.grouped(items).items()]
        tallies = breakdown(records, by, found, resolved.conditions.filters)
        tallies.notes = _messages(self._notes(resolved, search, request, found_any=bool(items)))
        tallies.added = answer.added
        return tallies

    def word_proximity(self, request: Request, within: int | None) -> Hits:
        query = self._parse(request)
        proximity = self._word_proximity
        words = self._words_to_place(query)
        proximity.check(words)
        conditions = Conditions(self.records, query.where)
        notes = list(query.notes)
        if request.measure == "exact":
            answer = proximity.by_position(words, within, conditions.filters, request)
        elif within is None:
            answer = proximity.by_vectors(words, conditions.filters, request, notes)
        else:
            raise needs_exact(setting("within"))
        closely = f" that closely; raise {setting('within')}" if within else ""
        hits = self._close_hits(answer, request, conditions, notes, f"no document holds all the words{closely}")
        hits.axes = proximity.axes(words)
        return hits

    def value_proximity(self, names: Sequence[str], request: Request) -> Hits:
        from vsatool.records.proximity import ValueProximity

        query = self._parse(request)
        proximity = ValueProximity(self.records, names)
        conditions = Conditions(self.records, query.where)
        rank = proximity.exactly if request.measure == "exact" else proximity.by_vectors
        answer = rank(conditions.filters, request)
        hits = self._close_hits(answer, request, conditions, [], "no row fills both columns")
        hits.axes = self._column_axes(proximity.fields)
        return hits

    def compare(self, first: str, second: str, options: Options) -> Comparison:
        records = self.records
        if options.measure in _MEASURES_WITH_PARTS:
            search = self._scored_by_parts(ResolvedQuery(records, Query(like=(first,))), options)
            score, shares = search.compare(record_named(records, second))
            return Comparison(score, shares if options.explain else None)
        if options.explain:
            raise needs_exact(setting("explain"))
        from vsatool.records import probes

        probe = probes.like(records, record_named(records, first))
        vector = records.vectors.take([record_named(records, second)])
        return Comparison(probes.scores(records.space, probe, vector).item())

    def plane(self, hits: Hits) -> Floats:
        if not hits.axes:
            raise VsaError(
                f"{setting('plot')} takes proximity, but not of stop words, "
                "or a query on one column of numbers or dates"
            )
        from vsatool.records.probes import projections

        return projections(self.records, hits.axes, self.records.vectors.take([hit.item for hit in hits]))

    def _close_hits(
        self, answer: Answer, options: Options, conditions: Conditions, notes: list[str], why_none: str
    ) -> Hits:
        hits = make_hits(self.records, answer, options)
        notes += conditions.notes(found_any=bool(hits))
        hits.notes = _messages(notes if hits or notes else [why_none])
        return hits

    def _parse(self, request: Request) -> Query:
        return parse_request(self.records.names, request, self.records.analyzer.tokenizer)

    def _notes(self, resolved: ResolvedQuery, search: _Search, options: Options, found_any: bool) -> list[str]:
        """What to tell of a query, and why it found nothing. Raises `NotFound` if the store knows none of its words."""
        query = resolved.query
        notes = list(resolved.notes)
        if options.one_pole and not any(isinstance(wish, Extreme) for wish in query.preferences):
            notes.append(f"{setting('one_pole')} changes nothing without {setting('high')} or {setting('low')}")
        is_explained = False
        passing = " that passes the filters" if resolved.has_filters else ""
        far = [f"no {self.records.noun}{passing} is near in meaning"] if search.ranks_by_meaning else []
        if search.text_query:
            understood = search.understood_words() if isinstance(search, ExactSearch) else set()
            word_notes = search.text_query.notes(found_any=found_any, understood=understood)
            notes += word_notes
            if not found_any:
                search.text_query.check_known([*query.notes, *word_notes, *far])
                is_explained = bool(word_notes) and search.text_query.matches_nothing()
        condition_notes = resolved.conditions.notes(found_any)
        if not (found_any or condition_notes or is_explained):
            condition_notes = far or [resolved.why_nothing()]
        return notes + condition_notes

    def _scored_by_parts(self, resolved: ResolvedQuery, options: Options) -> ExactSearch | MeaningSearch:
        if not self.records.has_meaning:
            return ExactSearch(resolved, has_other_ranking=options.expand)
        from vsatool.records.by_meaning import BlendedSearch, MeaningSearch

        if not self.records.has_source:
            return MeaningSearch(resolved, self._meanings)
        return BlendedSearch(resolved, self._meanings, is_alone=options.measure == "meaning")

    def _search(self, resolved: ResolvedQuery, options: Options) -> _Search:
        if options.measure in _MEASURES_WITH_PARTS:
            return self._scored_by_parts(resolved, options)
        from vsatool.records.by_vectors import VectorSearch

        return VectorSearch(resolved)

    @cached_property
    def _meanings(self) -> Meanings:
        from vsatool.records.meanings import Meanings

        return Meanings(self.records)

    @cached_property
    def _word_proximity(self) -> WordProximity:
        from vsatool.records.proximity import WordProximity

        assert self.records.body
        return WordProximity(self.records, self.records.body)

    def _words_to_place(self, query: Query) -> list[str]:
        if query.words is None:
            raise NotFound(f"{shown(query.text)} holds no words") if query.text else nothing_asked(self.records)
        words = plain_words(query.words)
        if words is None:
            raise VsaError(
                f"proximity takes words without quotes or operators, which query takes; "
                f"give {setting('plain', True)} to read {shown(query.text)} as text"
            )
        return words

    def _column_axes(self, fields: Sequence[Field]) -> tuple[Axis, ...]:
        from vsatool.columns.graded import GradedColumn

        has_graded_vectors = self.records.body is None and self.records.settings.cell_vectors != "elemental"
        are_drawable = all(isinstance(column, GradedColumn) and column.is_compared for column, _ in fields)
        if not (has_graded_vectors and are_drawable):
            return ()
        return tuple(Axis(field.name, "column", field.name) for field in fields)


def _messages(notes: Sequence[str]) -> tuple[Message, ...]:
    return tuple(map(Message, dict.fromkeys(notes)))
