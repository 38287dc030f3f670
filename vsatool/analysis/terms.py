"""From words to terms: stop words are marked, and the others are stemmed."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from vsatool.analysis import tokens
from vsatool.core.arrays import Array, Numbering

STOP = " "  # starts a stop word's term, which keeps "will" apart from the stem of "willing"


class Analyzer(NamedTuple):
    stop_words: frozenset[str] = frozenset()
    stem: str | None = None

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "Analyzer":
        return cls(frozenset(settings["stop_list"]), settings.get("stem"))

    def settings(self) -> dict[str, Any]:
        """What a store records, so that queries read words as its build did, and a change causes a rebuild."""
        recorded = {"stop_list": sorted(self.stop_words), "tokenizer": tokens.version()}
        if self.stem:
            import Stemmer

            recorded["stemmer"] = Stemmer.version()
        return recorded

    def terms(self, words: list[str]) -> list[str]:
        stems = words
        if self.stem:
            import Stemmer

            stems = Stemmer.Stemmer(self.stem, 0).stemWords(words)
            stems = [stem or word for word, stem in zip(words, stems, strict=True)]
        return list(map(_marked(self.stop_words).get, words, stems))

    def apply(self, text: tokens.Tokens) -> tokens.Tokens:
        if not self.stem:
            return text._replace(words=self.terms(text.words))
        index = Numbering()
        ids = index.of(self.terms(text.words)).take(text.ids)
        return tokens.Tokens(list(index), ids, text.starts)


@cache
def _marked(stop_words: frozenset[str]) -> dict[str, str]:
    return {word: STOP + word for word in stop_words}


def is_stop(terms: Iterable[str]) -> Array:
    return np.array([term[0] == STOP for term in terms], bool)


def idf(holders: Array, documents: int) -> Array:
    """Inverse document frequency as BM25 has it, which is positive even for a term in every document."""
    return np.log1p((documents - holders + 0.5) / (holders + 0.5))
