"""From words to terms. A term is what a family of words shares: its stem, or without a stemmer the word itself."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from msgspec import Struct

from vsatool.analysis import tokens
from vsatool.core.arrays import Bools, Numbering

STOP = " "  # starts a stop word's term, which keeps "will" apart from the stem of "willing"


class Analyzer(Struct, frozen=True):
    stop_words: frozenset[str] = frozenset()
    stem: str | None = None  # a Snowball language

    def settings(self) -> dict[str, Any]:
        """What a store records, so that queries read words as its build did, and a change causes a rebuild."""
        recorded = {"stop_list": sorted(self.stop_words), "tokenizer": tokens.version()}
        if self.stem:
            recorded["stemmer"] = stemmer_version()
        return recorded

    def term(self, word: str) -> str:
        return self.terms([word])[0]

    def terms(self, words: list[str]) -> list[str]:
        stop_terms = _stop_terms(self.stop_words)
        return list(map(stop_terms.get, words, self._stems(words)))

    def apply(self, text: tokens.Tokens) -> tokens.Tokens:
        """The same texts, as terms."""
        terms = self.terms(text.words)
        if not self.stem:
            return text._replace(words=terms)
        numbering = Numbering()
        ids = numbering.of(terms).take(text.ids)
        return tokens.Tokens(list(numbering), ids, text.starts)

    def _stems(self, words: list[str]) -> list[str]:
        if not self.stem:
            return words
        import Stemmer

        stems = Stemmer.Stemmer(self.stem, 0).stemWords(words)  # a stemmer must not be shared between threads
        return [stem or word for word, stem in zip(words, stems, strict=True)]


def stemmer_version() -> str:
    import Stemmer

    return Stemmer.version()


@cache
def _stop_terms(stop_words: frozenset[str]) -> dict[str, str]:
    return {word: STOP + word for word in stop_words}


def is_stop(terms: Sequence[str]) -> Bools:
    return np.fromiter((term[0] == STOP for term in terms), bool, len(terms))
