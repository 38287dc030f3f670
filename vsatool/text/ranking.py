"""Reading word positions, and the two ways to weigh them: BM25, and the cosine of weighted terms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from vsatool.arrays import Array, bounds_of, ratio
from vsatool.errors import closest, shown
from vsatool.inputs.tokens import words_of
from vsatool.kernels import postings
from vsatool.store.reader import Store
from vsatool.store.strings import Vocabulary
from vsatool.text.terms import STOP, Analyzer, idf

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


class TextIndex:
    def __init__(self, store: Store, name: str, counts: Mapping[str, int]) -> None:
        self._store, self._name = store, name
        self._documents = counts["documents"]
        self._mean_length = counts["ranked_tokens"] / max(self._documents, 1) or 1
        self.analyzer = Analyzer.of(store.settings)
        self.vocabulary = Vocabulary(store, f"{name}.words")
        self.part = lru_cache(4096)(lambda section, segment=0: store.part(f"{name}.{section}", segment))

    @cached_property
    def bases(self) -> list[int]:
        """The first document of each segment, and then the number of documents."""
        name = f"{self._name}.lengths"
        return bounds_of([self._store.length(name, n) for n in range(self._store.count(name))]).tolist()

    def terms(self, text: str) -> list[Term]:
        words = words_of(text)
        terms = self.analyzer.terms(words)
        ids = {term: self.vocabulary.id(term) for term in set(terms)}
        return [Term(word, term, ids[term]) for word, term in zip(words, terms, strict=True)]

    def unknown(self, term: Term) -> str:
        return f"the word {shown(term.word)} is not in the store" + closest(term.term.strip(), self._plain_words)

    @cached_property
    def _plain_words(self) -> list[str]:
        return [word.lstrip(STOP) for word in self.vocabulary.words]

    def idf(self, ids: Array) -> Array:
        return idf(self.part("holders")[ids].astype(float), self._documents)

    def weighted(self, terms: Sequence[Term], cosine: bool = False) -> Weighted:
        """A repeated word counts each time. Stop words and unknown words are left out."""
        return self.from_counts(Counter(term.id for term in terms if term.id is not None and not term.is_stop), cosine)

    def from_counts(self, counts: Mapping[int, float], cosine: bool = False) -> Weighted:
        ids = np.array(list(counts), np.int32)
        rarity = self.idf(ids)
        weights = np.array(list(counts.values())) * rarity
        return Weighted(ids, ratio(weights * rarity, np.sqrt(np.square(weights).sum())) if cosine else weights, cosine)

    def saturated(self, segment: int, documents: Array, counts: Array) -> Array:
        """BM25's weight for a term that occurs `counts` times."""
        lengths = self.part("lengths", segment).take(documents)
        return counts * (K1 + 1) / (counts + (K1 * (1 - B) + K1 * B / self._mean_length * lengths))

    def shares(self, segment: int, query: Weighted) -> Shares:
        terms, documents, counts, first = postings.term_counts(*self._lists(segment, query.ids)).T
        if query.cosine:
            values = counts / self.part("norms", segment).take(documents)
        else:
            values = self.saturated(segment, documents, counts)
        return Shares(terms, documents, first, values * query.weights.take(terms))

    def scores(self, segment: int, query: Weighted) -> Array:
        """The score of every document in a segment."""
        found = self.shares(segment, query)
        return np.bincount(found.documents, found.values, len(self.part("lengths", segment))).astype(float, copy=False)

    def windows(self, segment: int, ids: Array, words: Sequence[int]) -> Array:
        return postings.windows(*self._lists(segment, ids), words)

    def _lists(self, segment: int, ids: Array) -> tuple[Array, Array, Array]:
        """The kernels' arguments. A term that the segment lacks gets an empty span."""
        terms = self.part("terms", segment)
        spans = self.part("bounds", segment)[terms.searchsorted(ids[:, None] + np.array([0, 1], np.int32))]
        return self._store.checked_within(f"{self._name}.lists", segment, spans), spans, self.part("starts", segment)
