"""Queries on a corpus store."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from vsatool.analysis.tokens import find_words, fold
from vsatool.core import limits
from vsatool.core.arrays import Array
from vsatool.core.errors import NotFound, VsaError, closest, shown
from vsatool.core.threads import spread
from vsatool.corpus.proximity import closest_windows
from vsatool.graded import GradedIndex, Ranking
from vsatool.index import Comparison, Query
from vsatool.kernels.strings import snippet
from vsatool.search.hits import Best, Hit, Hits, shares
from vsatool.store.reader import Store
from vsatool.store.strings import Strings
from vsatool.text.ranking import Term, TextIndex, Weighted

_SNIPPET_TERMS = 3
_CONTEXT = 5  # words on each side of one that was asked for
_OPENING = 20  # words shown when there is none
_SEGMENTS_AT_ONCE = 16
_ANYWHERE = 1 << 30


class CorpusIndex(GradedIndex):
    description = "corpus store"
    options = ("within", "expand")

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.text = TextIndex(store, "text", store.untyped["text"])
        self.keys = Strings(store, "keys")
        self._positional = store.settings["positions"]

    @cached_property
    def source(self) -> Strings:
        return Strings(self.store, "source")

    def measures(self, command: str) -> tuple[str, ...]:
        plane = ("sp", "ed") if self._positional and command != "compare" else ()
        return self._exact + (plane + self._similarities if command == "proximity" else self._similarities + plane)

    def keyed_vectors(self) -> tuple[list[str], Iterator[Array]]:
        return list(self.keys), self.vectors.parts()

    def find(self, key: str) -> int:
        """The document with this key, or `row=N`; or else with this key in another case, or a path that ends alike."""
        found = self.keys.find(key)
        if not found and (row := re.fullmatch(r"row=(\d{1,18})", key)) and 1 <= int(row[1]) <= len(self):
            return int(row[1]) - 1
        if not found:
            wanted, are_files = f"/{fold(key)}", "file" in self.store.untyped["unit"]
            paths = (f"/{fold(one)}" for one in self.keys)
            found = [
                n for n, path in enumerate(paths) if path.endswith(wanted) or (are_files and wanted.endswith(path))
            ]
        if not found:
            raise NotFound(f"{self.store.path}: no document has the key {shown(key)}{closest(key, self.keys)}")
        if len(found) > 1:
            listed = "; ".join(f"row={number + 1} ({shown(self.keys.text(number))})" for number in found[:5])
            raise VsaError(f"{self.store.path}: {len(found):,} documents fit {shown(key)}: {listed}; give one's row=N")
        return found[0]

    def _query(self, query: Query) -> Hits:
        if query.measure != "exact" and (query.expand or query.explain):
            raise VsaError(f"--{'expand' if query.expand else 'explain'} needs --measure exact, and so the source")
        if query.like is not None:
            if query.words.strip() or query.expand or query.measure in ("sp", "ed"):
                raise VsaError("--like goes alone on a corpus store: without words, --expand, sp or ed")
            return self._like(self.find(query.like), query)
        if query.measure in ("sp", "ed"):
            return self._proximity([query.words], query)
        terms, notes = self._usable(self._terms(query.words), query, 1)
        weighted = self.text.weighted(terms)
        spellings = {term.id: term.word for term in terms}
        added: tuple[tuple[str, float], ...] = ()
        if query.expand:
            from vsatool.corpus import expansion

            best_hits = self._rank(weighted, Query(k=expansion.DOCUMENTS))[0]
            weighted, added, others = expansion.expand(self.text, terms, list(map(self.source.raw, best_hits)))
            spellings = others | spellings
        ranking = (
            self._rank(weighted, query)
            if query.measure == "exact"
            else self._nearest(self._probe(weighted), query, None)
        )
        hits = self._hits(ranking, query, weighted, spellings)
        hits.notes, hits.added = notes, added
        return hits

    def _like(self, document: int, query: Query) -> Hits:
        if query.measure != "exact":
            return self._hits(self._nearest(self.vectors.take([document]), query, document), query)
        terms = self.text.terms(self.source.text(document))
        weighted = self.text.weighted(terms, cosine=True)
        ranking = self._rank(weighted, query, document)
        hits = self._hits(ranking, query, weighted if query.explain else None, {term.id: term.word for term in terms})
        hits.notes = () if hits else ("no other document shares a word with it, stop words apart",)
        return hits

    def _proximity(self, terms: Sequence[str], query: Query) -> Hits:
        words = self._terms(" ".join(terms))
        if not 2 <= len(words) <= limits.PROXIMITY_WORDS:
            raise VsaError(
                f"proximity takes 2 to {limits.PROXIMITY_WORDS} words, not {len(words)}; query takes any number"
            )
        for word in words:
            if word.id is None:
                raise NotFound(self.text.unknown(word))
        hits = self._by_position(words, query) if query.measure == "exact" else self._by_plane(words, query)
        if self._positional:
            in_vectors = self.text.in_vectors
            hits.axes = tuple((word.word, "term", word.term) for word in dict.fromkeys(words) if in_vectors[word.id])
        return hits

    def _by_position(self, words: list[Term], query: Query) -> Hits:
        if query.z_scores:
            raise VsaError("--z-scores needs a measure that scores every document, such as sp")
        within = limits.check("within", _ANYWHERE if query.within is None else query.within, len(words) - 1, _ANYWHERE)
        key, text, hits = self.keys.text, self.source.raw, Hits()
        for score, (n, distance, *places) in zip(*closest_windows(self.text, words, within, query.k), strict=True):
            shown_text = snippet(text(n), places, _CONTEXT, find_words) if query.show else None
            hits.append(Hit(key(n), score, n, None, shown_text, {"distance": distance}))
        if not hits:
            hits.notes = (
                "no document holds all the words" + (" that closely; raise --within" if query.within else ""),
            )
        return hits

    def _by_plane(self, words: list[Term], query: Query) -> Hits:
        from vsatool.algebra.space import PLANE_MEASURES

        if query.within is not None:
            raise VsaError("--within needs --measure exact, and so the source")
        terms, notes = self._usable(words, query, 2)
        weighted = self.text.weighted(terms)
        if measure := PLANE_MEASURES.get(query.measure):
            keys = self.space.elemental("term", [term.term for term in terms])
            ranking = self._scan(
                lambda part: measure(self.space.projections(part, keys)), query, [(0, len(self), None)], None
            )
        else:
            ranking = self._nearest(self._probe(weighted), query, None)
        hits = self._hits(ranking, query, weighted)
        hits.notes = notes
        return hits

    def _compare(self, a: str, b: str, query: Query) -> Comparison:
        first, second = self.find(a), self.find(b)
        if query.measure != "exact":
            if query.explain:
                raise VsaError("--explain needs --measure exact, and so the source")
            return Comparison(self.space.similarity(self.vectors.take([second]), self.vectors.take([first])).item())
        terms = self.text.terms(self.source.text(first))
        found = self._shares_in([second], self.text.weighted(terms, cosine=True))[second]
        words = {term.id: term.word for term in terms}
        named = {words[term]: value for value, term, _ in found}
        return Comparison(sum(named.values(), 0.0), shares(named) if query.explain else None)

    def _terms(self, text: str) -> list[Term]:
        terms = self.text.terms(text)
        if not text.strip():
            raise VsaError("give words to look for, or --like KEY")
        if not terms:
            raise NotFound(f"{shown(text)} holds no words")
        return terms

    def _usable(self, terms: list[Term], query: Query, least: int) -> tuple[list[Term], tuple[str, ...]]:
        """The terms that the measure can use, and a note on each other one that is no mere stop word."""
        usable, notes = [], []
        for term in terms:
            if term.is_stop:
                continue
            if term.id is None:
                notes.append(self.text.unknown(term))
            elif query.measure != "exact" and not self.text.in_vectors[term.id]:
                notes.append(f"the word {shown(term.word)} is above --max-count, and so not in the vectors")
            else:
                usable.append(term)
        if len(usable) < least:
            if stop_words := [shown(term.word) for term in terms if term.is_stop]:
                notes.append(f"stop words are not ranked ({', '.join(stop_words)}); exact proximity finds them")
            raise NotFound("; ".join(dict.fromkeys(notes)))
        return usable, tuple(dict.fromkeys(notes))

    def _probe(self, weighted: Weighted) -> Array:
        """The query as a vector. Where documents have positions it stands at the middle, which is near to all."""
        count = len(weighted.ids)
        vectors = self.space.elemental("term", [self.text.vocabulary[term] for term in weighted.ids.tolist()])
        positions = np.full(count, 0.5 if self._positional else np.nan)
        weights = weighted.weights * min(1, 4000 / weighted.weights.max())
        return self.space.bundle(vectors, np.arange(count), weights, np.array([0, count]), positions)

    def _rank(self, weighted: Weighted, query: Query, skip: int | None = None) -> Ranking:
        best = Best(query.k, z_scores=query.z_scores)
        segments = range(len(self.text.bases) - 1)
        each = spread if len(weighted.ids) > 16 else map  # threads pay only for long queries
        for at in segments[::_SEGMENTS_AT_ONCE]:
            some = segments[at : at + _SEGMENTS_AT_ONCE]
            for segment, scores in zip(some, each(lambda one: self.text.scores(one, weighted), some), strict=True):
                base, eligible = self.text.bases[segment], scores > 0
                if skip is not None and 0 <= skip - base < len(scores):
                    eligible[skip - base] = False
                best.add(base, scores, eligible)
        return best.result()

    def _shares_in(self, documents: list[int], weighted: Weighted) -> dict[int, list[tuple[float, int, int]]]:
        """For each document: the share, id and first position of each query term that it holds, largest first."""
        found = defaultdict(list)
        for segment in {bisect_right(self.text.bases, document) - 1 for document in documents}:
            base, part = self.text.bases[segment], self.text.shares(segment, weighted)
            wanted = np.zeros(self.text.bases[segment + 1] - base, bool)
            wanted[[document - base for document in documents if 0 <= document - base < len(wanted)]] = True
            rows = np.flatnonzero(wanted[part.documents])
            rows = rows[np.argsort(-part.values[rows], kind="stable")]
            columns = part.documents[rows], part.values[rows], weighted.ids[part.terms[rows]], part.first[rows]
            for document, value, term, first in zip(*(column.tolist() for column in columns), strict=True):
                found[base + document].append((value, term, first))
        return found

    def _hits(
        self,
        ranking: Ranking,
        query: Query,
        weighted: Weighted | None = None,
        words: dict[int | None, str] | None = None,
    ) -> Hits:
        show = query.show and self.has_source
        found = self._shares_in(ranking[0], weighted) if weighted and (show or query.explain) else defaultdict(list)
        hits = Hits()
        hits.measure = query.measure
        for document, score in zip(*ranking, strict=True):
            own, extra = found[document], None
            places, context = ([first for *_, first in own[:_SNIPPET_TERMS]], _CONTEXT) if own else ([0], _OPENING)
            text = snippet(self.source.raw(document), places, context, find_words) if show else None
            if query.explain:
                named = {(words or {}).get(term) or self.text.vocabulary[term]: value for value, term, _ in own}
                extra = {"explain": shares(named, 10 if query.like else len(named))}
            hits.append(Hit(self.keys.text(document), score, document, None, text, extra))
        return hits
