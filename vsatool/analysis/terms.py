"""From words to terms. A term is what a family of words shares: its stem, without accents."""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from msgspec import Struct

from vsatool.analysis import tokens
from vsatool.analysis.tokens import without_accents
from vsatool.core.arrays import Bools, Numbering

STOP = " "  # starts a stop word's term, which keeps "will" apart from the stem of "willing"
NO_STEMS = "none"
# The Snowball languages that write a compound as one word.
COMPOUNDING = {"danish", "dutch", "dutch_porter", "estonian", "finnish", "german", "hungarian", "norwegian", "swedish"}
_DEFAULT_LANGUAGE = "english"
_TERMS_KEPT = 1 << 14


class Analyzer(Struct, frozen=True):
    stop_words: frozenset[str] = frozenset()
    stem: str | None = None  # a Snowball language
    tokenizer: tokens.Tokenizer = tokens.WHOLE_WORDS
    ignores_accents: bool = False

    @classmethod
    def for_search(cls, stop_words: frozenset[str], stem: str | None) -> "Analyzer":
        """`stem` is the setting of that name."""
        language = None if stem == NO_STEMS else stem or _DEFAULT_LANGUAGE
        return cls(stop_words, language, tokens.FOR_SEARCH, ignores_accents=True)

    def settings(self) -> dict[str, Any]:
        """What a store records, so that queries read words as its build did, and a change causes a rebuild."""
        recorded = {"stop_list": sorted(self.stop_words), "tokenizer": tokens.version()}
        if self.stem:
            recorded["stemmer"] = stemmer_version()
        return recorded

    def term(self, word: str) -> str:
        return _remembered_term(self, word)

    def terms(self, words: list[str]) -> list[str]:
        stop_terms = _stop_terms(self.stop_words)
        stems = self._stems(words)
        if self.ignores_accents and not all(map(str.isascii, stems)):
            stems = [without_accents(stem) or stem for stem in stems]  # one of nothing but accents keeps them
        return list(map(stop_terms.get, words, stems))

    def terms_if_unaccented(self, words: list[str]) -> list[str]:
        """The terms that the words have when typed without accents, which a stemmer may then cut elsewhere."""
        return self._stems([without_accents(word) or word for word in words])

    def apply(self, text: tokens.Tokens) -> tokens.Tokens:
        """The same texts, as terms."""
        terms = self.terms(text.words)
        numbering = Numbering()
        ids = numbering.of(terms).take(text.ids)
        return tokens.Tokens(list(numbering), ids, text.starts)

    def _stems(self, words: list[str]) -> list[str]:
        if not self.stem:
            return words
        stems = _per_thread.stemmer(self.stem).stemWords(words)
        if all(stems):
            return stems
        return [stem or word for word, stem in zip(words, stems, strict=True)]


class _PerThread(threading.local):
    """A stemmer must not be shared between threads."""

    def __init__(self) -> None:
        self.stemmer = cache(_new_stemmer)


def _new_stemmer(language: str) -> Any:
    import Stemmer

    return Stemmer.Stemmer(language, 0)


_per_thread = _PerThread()


@lru_cache(_TERMS_KEPT)
def _remembered_term(analyzer: Analyzer, word: str) -> str:
    return analyzer.terms([word])[0]


def stemmer_version() -> str:
    import Stemmer

    return Stemmer.version()


@cache
def _stop_terms(stop_words: frozenset[str]) -> dict[str, str]:
    return {word: STOP + word for word in stop_words}


def is_stop(terms: Sequence[str]) -> Bools:
    return np.fromiter((term[0] == STOP for term in terms), bool, len(terms))
