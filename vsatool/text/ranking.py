"""Reading word positions, and the two ways to weigh them: BM25, and the cosine of weighted terms."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from vsatool.analysis.terms import STOP, Analyzer, idf
from vsatool.analysis.tokens import words_of
from vsatool.core.arrays import Array, offsets_of, ratio
from vsatool.core.errors import closest, shown
from vsatool.kernels import postings
from vsatool.store.reader import Store
from vsatool.store.strings import Vocabulary

K1, B = 1.5, 0.75


class Term(NamedTuple):
    word: str  # as the query had it
    term: str
    id: int | None  # None if the store lacks it

    @property
    def is_stop(self) -> bool:
        return self.term[0] == STOP


class Shares(NamedTuple):
    """What each term adds to each document of a segment that holds it."""

    terms: Array  # indexes into the query's terms
    documents: Array
    first: Array  # the term's first position
    values: Array


class Weighted(NamedTuple):
    """A query as term ids and weights. It scores by BM25, or else by cosine."""

    ids: Array
    weights: Array
    cosine: bool


class _Segment:
    """Terms are found by bisection, in plain Python: for the few of a query that is quicker than NumPy."""

    def __init__(self, store: Store, name: str, number: int) -> None:
        self.data, self._check = store.sparse_part(f"{name}.lists", number)
        self.starts, self.lengths = store.part(f"{name}.starts", number), store.part(f"{name}.lengths", number)
        self._terms, self._bounds = store.part(f"{name}.terms", number).data, store.part(f"{name}.bounds", number).data

    def spans(self, ids: Sequence[int]) -> list[list[int]]:
        """Checked. A term that the segment lacks gets an empty span."""
        spans: list[int] = []
        for term in ids:
            at = bisect_left(self._terms, term)
            spans += self._bounds[at : at + 2] if at < len(self._terms) and self._terms[at] == term else (0, 0)
            self._check(spans[-2], spans[-1])
        return [spans[at : at + 2] for at in range(0, len(spans), 2)]


class TextIndex:
    def __init__(self, store: Store, name: str, counts: Mapping[str, int]) -> None:
        self._store, self._name = store, name
        self._documents = counts["documents"]
        self._damping = K1 * (1 - B), K1 * B * self._documents / max(counts["ranked_tokens"], 1)
        self.analyzer = Analyzer.of(store.settings)
        self.vocabulary = Vocabulary(store, f"{name}.words")
        self._segment = cache(partial(_Segment, store, name))
        self._id = lru_cache(1 << 16)(self.vocabulary.id)
        self._rarity = lru_cache(1 << 16)(lambda term: float(self.idf(term)))

    @cached_property
    def in_vectors(self) -> Array:
        """Which terms the documents' vectors hold."""
        return self._store.part(f"{self._name}.in_vectors")

    @cached_property
    def _holders(self) -> Array:
        return self._store.part(f"{self._name}.holders")

    @cached_property
    def bases(self) -> list[int]:
        """The first document of each segment, and then the number of documents."""
        name = f"{self._name}.lengths"
        return offsets_of([self._store.length(name, n) for n in range(self._store.count(name))]).tolist()

    def terms(self, text: str) -> list[Term]:
        words = words_of(text)
        terms = self.analyzer.terms(words)
        return [Term(word, term, self._id(term)) for word, term in zip(words, terms, strict=True)]

    def unknown(self, term: Term) -> str:
        return f"the word {shown(term.word)} is not in the store" + closest(term.term.strip(), self._plain_words)

    @cached_property
    def _plain_words(self) -> list[str]:
        return [word.lstrip(STOP) for word in self.vocabulary.words]

    def idf(self, ids: Array) -> Array:
        return idf(self._holders[ids].astype(float), self._documents)

    def weighted(self, terms: Sequence[Term], cosine: bool = False) -> Weighted:
        """A repeated word counts each time. Stop words and unknown words are left out."""
        return self.from_counts(Counter(term.id for term in terms if term.id is not None and not term.is_stop), cosine)

    def from_counts(self, counts: Mapping[int, float], cosine: bool = False) -> Weighted:
        ids = np.array(list(counts), np.int32)
        rarity = self.idf(ids)
        weights = np.array(list(counts.values())) * rarity
        return Weighted(ids, ratio(weights * rarity, np.sqrt(np.square(weights).sum())) if cosine else weights, cosine)

    def shares(self, segment: int, query: Weighted) -> Shares:
        lists = self._segment(segment)
        terms, documents, counts, first = postings.term_counts(
            lists.data, lists.spans(query.ids.tolist()), lists.starts
        )
        if query.cosine:
            values = counts / self._store.part(f"{self._name}.norms", segment).take(documents)
        else:
            values = (
                (K1 + 1) * counts / (counts + (self._damping[0] + self._damping[1] * lists.lengths.take(documents)))
            )
        return Shares(terms, documents, first, values * query.weights.take(terms))

    def scores(self, segment: int, query: Weighted) -> Array:
        """The score of every document in a segment."""
        found = self.shares(segment, query)
        return np.bincount(found.documents, found.values, len(self._segment(segment).lengths)).astype(float, copy=False)

    def windows(self, terms: Sequence[Term], within: int) -> Iterator[bytes]:
        """For each segment, rows of score, document, span and positions. All the terms are known."""
        ids = list(dict.fromkeys(term.id or 0 for term in terms))
        weights = [0 if term.is_stop else (K1 + 1) * self._rarity(term.id) for term in terms]
        words = [ids.index(term.id or 0) for term in terms]
        for segment, base in enumerate(self.bases[:-1]):
            lists = self._segment(segment)
            rows = postings.windows(lists.data, lists.spans(ids), lists.starts, words, within, base)
            table = np.frombuffer(rows, np.int32).reshape(-1, 3 + 2 * len(words))
            damping = self._damping[0] + self._damping[1] * lists.lengths[table[:, 0] - base]
            counts = table[:, 3 + len(words) :].T
            relevance = sum(weight * count / (count + damping) for weight, count in zip(weights, counts, strict=True))
            scores = 1 / (table[:, 1] + 2 - len(words) + table[:, 2] / 2 + 0.25 / (1 + relevance))
            yield np.column_stack([scores, table[:, :2], table[:, 3 : 3 + len(words)]]).tobytes()
