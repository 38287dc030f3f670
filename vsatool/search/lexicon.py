"""The terms and aliases of a segment's words. Segments share most of their words, which are analysed only once.

What is remembered never shows in a result, so a segment's sections still depend on its own input alone.
"""

import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vsatool.analysis.terms import Analyzer, is_stop
from vsatool.core.arrays import Bools, Ints, Numbering
from vsatool.kernels.strings import WordNumbers
from vsatool.search.families import aliases_among

_MOST_WORDS = 1 << 17  # past this, all are forgotten; the common ones soon come back
_LOCK = threading.Lock()


class AnalysedWords(NamedTuple):
    terms: list[str]  # distinct, in order of first sight
    term_of_word: Ints
    is_stop: Bools  # for each term
    aliases: list[str]


def analysed(words: list[str], analyzer: Analyzer) -> AnalysedWords:
    """The words are distinct, and hold no NUL."""
    with _LOCK:
        try:
            lexicon = _lexicon_of(analyzer)
            result = lexicon.analyse(words)
        except BaseException:  # which may have left some words half learnt
            _lexicon_of.cache_clear()
            raise
        if len(lexicon) > _MOST_WORDS:
            _lexicon_of.cache_clear()
        return result


class _Lexicon:
    """Numbers the words and terms that it has seen, and keeps what it knows of them in arrays."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._word_numbers = WordNumbers()
        self._term_numbers = Numbering()
        self._term_of_word = np.zeros(0, np.int32)
        self._terms = np.zeros(0, object)
        self._is_stop = np.zeros(0, bool)
        self._aliases: dict[int, set[str]] = {}  # by word

    def __len__(self) -> int:
        return len(self._term_of_word)

    def analyse(self, words: list[str]) -> AnalysedWords:
        word_ids = self._word_numbers.of("\0".join([*words, ""]).encode())
        new_places = np.flatnonzero(word_ids >= len(self)).tolist()
        if new_places:
            self._learn([words[place] for place in new_places])
        term_ids, term_of_word = _renumbered(self._term_of_word.take(word_ids), len(self._terms))
        terms = self._terms.take(term_ids).tolist()
        return AnalysedWords(terms, term_of_word, self._is_stop.take(term_ids), self._aliases_of(word_ids))

    def _learn(self, words: list[str]) -> None:
        terms = self._analyzer.terms(words)
        for place, alias in aliases_among(words, terms, self._analyzer):
            self._aliases.setdefault(len(self) + place, set()).add(alias)
        self._term_of_word = np.concatenate([self._term_of_word, self._term_numbers.of(terms)])
        new_terms = list(self._term_numbers)[len(self._terms) :]
        self._terms = np.concatenate([self._terms, np.array(new_terms, object)])
        self._is_stop = np.concatenate([self._is_stop, is_stop(new_terms)])

    def _aliases_of(self, word_ids: Ints) -> list[str]:
        has_aliases = np.zeros(len(self), bool)
        has_aliases[list(self._aliases)] = True
        chosen = word_ids[has_aliases.take(word_ids)].tolist()
        return list({alias for word_id in chosen for alias in self._aliases[word_id]})


@lru_cache(1)
def _lexicon_of(analyzer: Analyzer) -> _Lexicon:
    return _Lexicon(analyzer)


def _renumbered(ids: Ints, id_count: int) -> tuple[Ints, Ints]:
    """The distinct ids in order of first sight, and the place of each id among them."""
    places = np.arange(len(ids))
    first_places = np.full(id_count, len(ids))
    np.minimum.at(first_places, ids, places)
    distinct = ids[first_places.take(ids) == places]
    new_ids = np.empty(id_count, np.int32)
    new_ids[distinct] = np.arange(len(distinct))
    return distinct, new_ids.take(ids)
