"""Queries on a table store."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from vsatool.core.arrays import Array
from vsatool.core.errors import NotFound, VsaError, shown
from vsatool.graded import GradedIndex, Ranking
from vsatool.index import Comparison, Query
from vsatool.search.hits import Best, Hit, Hits
from vsatool.store.reader import Store
from vsatool.table import criteria
from vsatool.table.columns import Scale
from vsatool.table.criteria import Criterion, Scored
from vsatool.table.filters import Filter
from vsatool.table.rows import Rows, unquoted

Shares = Callable[[list[int]], list[dict[str, float]]]  # for some rows, what each part of the query adds


class Request(NamedTuple):
    """A query with its names looked up."""

    like: int | None
    near: list[tuple[int, str]]
    extremes: list[tuple[int, bool]]  # a column, and whether high is wanted
    words: str = ""
    word_columns: Sequence[int] = ()


class TableIndex(GradedIndex):
    description = "table store"
    options = ("near", "high", "low", "where", "one_pole")

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.rows = Rows(store)
        self._style = store.settings["cell_vectors"]

    def measures(self, command: str) -> tuple[str, ...]:
        return self._exact + (("ed", "sp") if command == "proximity" else self._similarities)

    def keyed_vectors(self) -> tuple[list[str], Iterator[Array]]:
        if self.rows.key is None:
            return [str(row + 1) for row in range(len(self))], self.vectors.parts()
        return self.rows.whole_column(self.rows.key), self.vectors.parts()

    def match(
        self, other: Any = None, *, k: int = 10, threshold: float | None = None, **reading: Any
    ) -> Iterator[Hits]:
        from vsatool.linkage.match import match

        self._need_source("match")
        return match(self.rows, other, self._checked(Query(k=k), ["exact"]).k, threshold, reading)

    def _query(self, query: Query) -> Hits:
        request, notes = self._request(query)
        passing = self._filter(query)
        if query.measure == "exact":
            if query.one_pole:
                raise VsaError(f"--one-pole goes with --measure {self._similarities[0]}")
            parts = self._criteria(request, passing)
            ranking = self._rank(lambda group: criteria.weighted_mean(parts, group), query, passing, request.like)
            shares: Shares = lambda rows: self._exact_shares(parts, rows)  # noqa: E731
        else:
            ranking, shares = self._by_vectors(request, query, passing)
        extras = [{"explain": found} for found in shares(ranking[0])] if query.explain and ranking[0] else None
        hits = self._hits(ranking, query, extras)
        hits.notes = (*notes, *(passing.notes or ([] if hits else ["no other row has what the query asks for"])))
        named = [number for number, _ in [*request.near, *request.extremes]]
        if len(named) == 1 and request.like is None and not request.words:
            hits.axes = self._axes(named)
        return hits

    def _request(self, query: Query) -> tuple[Request, list[str]]:
        rows = self.rows
        near, like, words = list(query.near), query.like, query.words.strip()
        word_columns = [n for n, column in enumerate(rows.columns) if column.text and column.weight > 0]
        if query.measure != "exact":
            word_columns = [n for n in word_columns if rows.columns[n].kind == "document" and rows.columns[n].encoded]
        if words and rows.split(words):  # a bare COL=VALUE, as on a line of a batch
            near, words = [*near, words], ""
        if words and not word_columns:
            raise VsaError(
                f"{self.store.path}: no column can be searched by words; use --like KEY, --near COL=VALUE, "
                "or build with --type COL=document"
            )
        extremes = [(self._graded(name, "--high"), True) for name in query.high]
        extremes += [(self._graded(name, "--low"), False) for name in query.low]
        request = Request(
            None if like is None else rows.find(like), list(map(self._near, near)), extremes, words, word_columns
        )
        if like is None and not (near or extremes or words or (query.where and query.measure == "exact")):
            raise VsaError("say what to look for: words, --like KEY, --near COL=VALUE, --high COL or --low COL")
        notes = self._check_words(words, word_columns) if words else []
        for number, text in request.near:
            by_equality = self.has_source and rows.columns[number].kind in ("category", "id")
            if by_equality and (note := rows.unknown_string(number, text)):
                if len(near) == 1 and like is None and not words and not extremes:
                    raise NotFound(note)
                notes.append(note)
        return request, notes

    def _near(self, text: str) -> tuple[int, str]:
        parts = self.rows.split(text)
        if not parts and "=" in text:
            self.rows.number(unquoted(text.split("=")[0]), "--near")
        if not parts or not parts[2]:
            raise VsaError(f"--near takes COL=VALUE, not {shown(text)}")
        return parts[0], parts[2]

    def _graded(self, name: str, option: str) -> int:
        number = self.rows.number(name, option)
        column = self.rows.columns[number]
        if not column.graded:
            raise VsaError(
                f"{option}: the column {column.name!r} is of kind {column.kind}, and has no order; see --type"
            )
        return number

    def _check_words(self, words: str, numbers: Sequence[int]) -> list[str]:
        indexes = sorted((self.rows.text(number) for number in numbers), key=lambda index: -len(index.vocabulary))
        by_word = [
            terms for terms in zip(*(index.terms(words) for index in indexes), strict=True) if not terms[0].is_stop
        ]
        notes = [indexes[0].unknown(terms[0]) for terms in by_word if all(term.id is None for term in terms)]
        if len(notes) == len(by_word):
            raise NotFound("; ".join(notes) or f"{shown(words)} holds only stop words; try --near COL=VALUE")
        return notes

    def _filter(self, query: Query) -> Filter:
        if query.where:
            self._need_source("--where")
        return Filter(self.rows, query.where)

    def _criteria(self, request: Request, passing: Filter) -> list[Criterion]:
        """A column that the query names takes the place of that column of the `--like` row."""
        rows = self.rows
        named = [criteria.near(rows, number, text) for number, text in request.near]
        named += [criteria.extreme(rows, number, high) for number, high in request.extremes]
        if request.words:
            named.append(criteria.words(rows, request.word_columns, request.words, passing.mask))
        found = [one._replace(weight=one.weight or 1) for one in named]  # weight 0 only keeps a column out of --like
        if request.like is not None:
            taken = {number for number, _ in [*request.near, *request.extremes]}
            found = [
                one for number, one in criteria.like_row(rows, request.like).items() if number not in taken
            ] + found
            if not found:
                raise NotFound(
                    f"row {request.like + 1} has no cell to compare; a key or id counts only if --type names it"
                )
        if request.words:
            return list(map(criteria.bounded, found))
        return found or [Criterion("where", 1, lambda group: (np.ones(rows.size(group)), None))]

    def _rank(self, score: Callable[[int], Scored], query: Query, passing: Filter, skip: int | None) -> Ranking:
        best = Best(query.k, z_scores=query.z_scores)
        for group in self.rows.groups:
            base, (scores, filled) = self.rows.bounds[group], score(group)
            eligible = np.ones(len(scores), bool)
            for mask in (filled, passing.mask(group)):
                if mask is not None:
                    eligible &= mask
            if skip is not None and 0 <= skip - base < len(scores):
                eligible[skip - base] = False
            best.add(base, scores, eligible)
        return best.result()

    def _exact_shares(self, parts: Sequence[Criterion], rows: list[int]) -> list[dict[str, float]]:
        total = sum(part.weight for part in parts)
        places = [self.rows.locate(row) for row in rows]
        found: list[dict[str, float]] = [{} for _ in rows]
        for group in {group for group, _ in places}:
            for part in parts:
                scores = part.scores(group)[0]
                for shares, (own, at) in zip(found, places, strict=True):
                    if own == group:
                        shares[part.name] = shares.get(part.name, 0) + float(scores[at]) * part.weight / total
        return found

    def _by_vectors(self, request: Request, query: Query, passing: Filter) -> tuple[Ranking, Shares]:
        from vsatool.table import probes

        space, rows = self.space, self.rows
        parts = [probes.near(space, rows, number, text, self._style) for number, text in request.near]
        if request.extremes and self._style == "elemental":
            raise VsaError("--high and --low need graded vectors, and this store's cells are all elemental")
        parts += [probes.extreme(space, rows, number, high, query.one_pole) for number, high in request.extremes]
        if request.words:
            parts.append(probes.words(space, rows, request.word_columns, request.words))
        if request.like is not None:
            parts.append(probes.Probe("like", 1, self.vectors.take([request.like])))

        def shares(found: list[int]) -> list[dict[str, float]]:
            each = probes.shares(space, parts, self.vectors.take(found))
            names = np.array([part.name for part in parts])
            return [{str(name): float(row[names == name].sum()) for name in names} for row in each]

        if len(parts) == 1 and len(parts[0].signs) == 1 and not query.where:
            return self._nearest(parts[0].vectors, query, request.like), shares
        return self._scan_rows(
            lambda part: probes.shares(space, parts, part).sum(axis=1), query, passing, request.like
        ), shares

    def _scan_rows(self, score: Callable[[Array], Array], query: Query, passing: Filter, skip: int | None) -> Ranking:
        bounds = self.rows.bounds
        return self._scan(score, query, ((bounds[g], bounds[g + 1], passing.mask(g)) for g in self.rows.groups), skip)

    def _proximity(self, terms: Sequence[str], query: Query) -> Hits:
        if len(terms) != 2:
            raise VsaError(
                f"proximity takes two columns on a table store, not {len(terms)}; quote a name that has spaces"
            )
        numbers = [self._graded(name, "proximity") for name in terms]
        a, b = (self.rows.columns[number] for number in numbers)
        if a.reads != b.reads:
            number_column = a.name if a.reads == "number" else b.name
            raise VsaError(
                f"proximity cannot compare a date with a number; if {number_column!r} holds years, "
                f"build with --type '{number_column}=date'"
            )
        passing, extras = self._filter(query), None
        if query.measure == "exact":
            ranking = self._rank(lambda group: self._closeness(numbers, group), query, passing, None)
            name, unit = ("gap_days", 86400) if a.reads == "date" else ("gap", 1)
            gaps = [
                abs(self.rows.value(numbers[0], row) - self.rows.value(numbers[1], row)) / unit for row in ranking[0]
            ]
            extras = [{name: float(f"{gap:.12g}")} for gap in gaps]
        else:
            from vsatool.algebra.space import PLANE_MEASURES
            from vsatool.table.probes import column_key

            if a.scale_group != b.scale_group or self._style == "elemental":
                raise VsaError(
                    f"{query.measure} means something only for graded columns on one range; "
                    f"build with --same-scale '{a.name},{b.name}'"
                )
            keys = np.concatenate([column_key(self.space, self.rows, number) for number in numbers])
            measure = PLANE_MEASURES[query.measure]
            ranking = self._scan_rows(lambda part: measure(self.space.projections(part, keys)), query, passing, None)
        hits = self._hits(ranking, query, extras)
        hits.notes = tuple(passing.notes or ([] if hits else ["no row fills both columns"]))
        hits.axes = self._axes(numbers)
        return hits

    def _closeness(self, numbers: Sequence[int], group: int) -> Scored:
        """1 − |a − b| / range, on the columns' common scale, or else a linear one that covers both."""
        a, b = (self.rows.columns[number] for number in numbers)
        scale = a.scale
        if a.scale_group != b.scale_group:
            ends = [*a.scale.ends(), *b.scale.ends()]
            scale = Scale("linear", min(ends), max(ends))
        first, second = (scale.transform(self.rows.values(n, group)).take(self.rows.codes(n, group)) for n in numbers)
        scores = 1 - np.abs(first - second) / scale.span
        return np.nan_to_num(scores), ~np.isnan(scores)

    def _compare(self, a: str, b: str, query: Query) -> Comparison:
        first, second = self.rows.find(a), self.rows.find(b)
        if query.measure != "exact":
            if query.explain:
                raise VsaError("--explain needs --measure exact, and so the source")
            return Comparison(self.space.similarity(self.vectors.take([second]), self.vectors.take([first])).item())
        shares = self._exact_shares(self._criteria(Request(first, [], []), self._filter(query)), [second])[0]
        return Comparison(sum(shares.values()), shares if query.explain else None)

    def _axes(self, numbers: Sequence[int]) -> tuple[tuple[str, str, str], ...]:
        columns = [self.rows.columns[number] for number in numbers]
        drawable = self._style != "elemental" and all(column.graded and column.encoded for column in columns)
        return tuple((column.name, "column", column.name) for column in columns) if drawable else ()

    def _hits(self, ranking: Ranking, query: Query, extras: Sequence[dict[str, Any]] | None) -> Hits:
        show = query.show and self.has_source
        # In the order of the store, so that each group's cells are unpacked once.
        cells = {row: (self.rows.key_of(row), self.rows.fields(row) if show else None) for row in sorted(ranking[0])}
        hits = Hits(
            Hit(cells[row][0], score, row, cells[row][1], None, extras[rank] if extras else None)
            for rank, (row, score) in enumerate(zip(*ranking, strict=True))
        )
        hits.measure = query.measure
        hits.key_column = None if self.rows.key is None else self.rows.names[self.rows.key]
        return hits
