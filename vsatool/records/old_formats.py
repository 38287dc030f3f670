"""Adapts store formats 1 and 2. Such a store is read where it lies, and is queried as a new one is.

Other code sees only what it lacks: the flags of its layout, a word index's `caveat`, and defaults in its columns.

Word stores have not changed. In format 2, tables and corpora only lack some keys in their columns' entries.
In format 1 they also differ in their word indexes, which have one vocabulary for all segments, hold stems and not
words, and count a text column's rows and not its distinct cells.
"""

from bisect import bisect_left
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from vsatool.analysis.terms import STOP, Analyzer
from vsatool.columns.column import Column
from vsatool.columns.stored import StoredCells, words_section
from vsatool.core.arrays import Ints, offsets_of
from vsatool.search.word_index import Group, Postings, TextField, Totals, WordIndex
from vsatool.store.dictionary import Sieve
from vsatool.store.reader import Store
from vsatool.store.sections import Strings, Vocabulary

_TEXT = "text"  # the word index of a corpus's own text
_LATEST_YEAR = 2068  # that two digits stand for in format 1, as in strptime
_LATEST_EXPIRY = 2099  # format 2 reads an expiry as in the 2000s, whatever its latest year


def upgraded_column(entry: dict[str, Any], version: int) -> dict[str, Any]:
    """A column's entry in the header, as the current format has it. Each kind ignores the keys of the others."""
    upgraded = {"latest_year": _LATEST_YEAR, "checks_signs": False, "by_spelling_alone": version == 1} | entry
    if entry.get("paired_form") == "expiry":
        upgraded["latest_year"] = _LATEST_EXPIRY
    return upgraded


class _Counts(Struct):
    documents: int
    ranked_tokens: int


class _Column(Struct):
    text: _Counts | None


class _Header(Struct):
    text: _Counts | None = None
    columns: tuple[_Column, ...] = ()


class Format1Layout:
    """Stands in for `stored.Layout`."""

    keeps_spellings = False
    columns_own_bits = False

    def __init__(self, store: Store, stop_words: frozenset[str], stem: str | None) -> None:
        self.store = store
        self.analyzer = Analyzer(stop_words, stem)

    def segment_offsets(self) -> list[int]:
        store = self.store
        if store.kind == "table":
            return store.array("groups", np.int64).tolist()
        lengths = f"{_TEXT}.lengths"
        sizes = [store.length(lengths, segment) for segment in range(store.count(lengths))]
        return offsets_of(sizes or [store.header.items]).tolist()  # a store of vectors only has no segments

    def documents_with_key(self, keys: Strings, key: str) -> list[int]:
        return [document for document, stored in enumerate(keys) if stored == key]

    def text(self, name: str, common_terms: frozenset[str]) -> TextField:
        return TextField(name, self._index(_TEXT, self._header.text))

    def column_words(self, column: Column, cells: StoredCells) -> TextField:
        index = self._index(words_section(cells.number), self._header.columns[cells.number].text)
        codes = cells.codes if column.kind == "category" else None
        return TextField(column.name, index, column.weight, codes)

    @cached_property
    def _header(self) -> _Header:
        return self.store.header_as(_Header)

    def _index(self, name: str, counts: _Counts | None) -> WordIndex:
        if counts is None:
            raise self.store.damage(f"its header does not describe {name}")
        return _WordIndex(self.store, name, self.analyzer, Totals(counts.documents, counts.ranked_tokens))


class _WordIndex(WordIndex):
    def __init__(self, store: Store, name: str, analyzer: Analyzer, totals: Totals) -> None:
        super().__init__(store, name, analyzer)
        self.totals = totals
        self._vocabulary = Vocabulary(store, f"{name}.words")
        if analyzer.stem:
            self.caveat = "this older store keeps only stems, so phrases and patterns match those; build it again"

    @cached_property
    def postings(self) -> list[Postings]:
        segments = range(self._store.count(f"{self._name}.lists"))
        return [Postings(self._store, self._name, segment, data="lists", offsets="bounds") for segment in segments]

    def is_in_vectors(self, word: str) -> bool:
        term_id = self._term_id(word)
        return term_id is not None and self._store.array(f"{self._name}.in_vectors", np.bool_).item(term_id)

    def in_this_form(self, word: str) -> Group:
        return self.family(word)

    def as_written(self, word: str) -> Group:
        return self.family(word)

    def starting_with(self, prefix: str) -> list[list[int]]:
        own_term = self.analyzer.term(prefix)
        starts = (prefix, STOP + prefix)
        terms = enumerate(self._vocabulary.words)
        return self._spans([term_id for term_id, term in terms if term.startswith(starts) or term == own_term])

    def sieved(self, segment: int, sieve: Sieve) -> tuple[Ints, list[str]]:
        words = self.words_in(segment)
        return np.arange(len(words)), words

    def words_near(self, sieve: Sieve) -> set[str]:
        return {term.removeprefix(STOP) for term in self._vocabulary.words}

    def frequency_of(self, word: str) -> int:
        return self.family(word).document_frequency

    def other_forms(self, word: str) -> list[str]:
        return []

    def words_in(self, segment: int) -> list[str]:
        term_ids = self._store.array(f"{self._name}.terms", np.integer, segment).tolist()
        return [self._vocabulary.words[term_id].removeprefix(STOP) for term_id in term_ids]

    def _term_id(self, word: str) -> int | None:
        return self._vocabulary.id(self.analyzer.term(word))

    def _find_family(self, word: str) -> Group:
        term_id = self._term_id(word)
        if term_id is None:
            return self.group(self._spans([]), 0)
        document_frequency = self._store.array(f"{self._name}.holders", np.unsignedinteger).item(term_id)
        return self.group(self._spans([term_id]), document_frequency)

    def _spans(self, term_ids: list[int]) -> list[list[int]]:
        spans = []
        for segment, stored in enumerate(self.postings):
            held = self._store.array(f"{self._name}.terms", np.integer, segment).data  # ids, rising
            numbers = []
            for term_id in term_ids:
                number = bisect_left(held, term_id)
                if number < len(held) and held[number] == term_id:
                    numbers.append(number)
            spans.append(stored.spans(numbers))
        return spans
