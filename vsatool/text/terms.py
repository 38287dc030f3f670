"""From words to terms: stop words are marked, and the others are stemmed."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from vsatool.arrays import Array
from vsatool.inputs import tokens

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
        stop_words = self.stop_words
        return [STOP + word if word in stop_words else stem or word for word, stem in zip(words, stems, strict=True)]

    def apply(self, text: tokens.Tokens) -> tokens.Tokens:
        text = text._replace(words=self.terms(text.words))
        return tokens.merged(text) if self.stem else text


def is_stop(terms: Iterable[str]) -> Array:
    return np.array([term[0] == STOP for term in terms], bool)


def idf(holders: Array, documents: int) -> Array:
    """Inverse document frequency as BM25 has it, which is positive even for a term in every document."""
    return np.log1p((documents - holders + 0.5) / (holders + 0.5))
