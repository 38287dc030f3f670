"""A place where words are looked for: a corpus's text, or a column."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from vsatool.analysis.tokens import words_of
from vsatool.core.arrays import ArrayOf, Element, Floats, Ints
from vsatool.kernels.postings import Occurrences
from vsatool.search.word_index import Likeness, WordIndex


class TextField(Struct, frozen=True):
    name: str
    index: WordIndex
    weight: float = 1.0
    codes: Callable[[int], Ints] | None = None  # each record's text in a segment; None if they are one to one

    def with_weight(self, weight: float) -> "TextField":
        return replace(self, weight=weight)

    def texts_in(self, segment: int) -> int:
        return len(self.index.postings[segment].lengths)

    def per_record(self, segment: int, per_text: ArrayOf[Element]) -> ArrayOf[Element]:
        return per_text if self.codes is None else per_text.take(self.codes(segment))

    def summed(self, segment: int, occurrences: Occurrences, shares: Floats) -> Floats:
        """Each record's sum of the shares of its occurrences."""
        sums = np.bincount(occurrences.document, shares, self.texts_in(segment))
        return self.per_record(segment, sums.astype(float, copy=False))

    def records_with(self, segment: int, occurrences: Occurrences) -> int:
        """How many records have these occurrences of one group."""
        if self.codes is None:
            return len(occurrences.document)
        return int(np.isin(self.codes(segment), occurrences.document).sum())

    def counted_words(self, text: str) -> dict[str, int]:
        """How often a text has each term but the stop words, under one of its spellings."""
        analyzer = self.index.analyzer
        words = [word for word in words_of(text) if word not in analyzer.stop_words]
        terms = analyzer.terms(words)
        spellings = dict(zip(terms, words, strict=True))
        return {spellings[term]: count for term, count in Counter(terms).items()}

    def likeness_of(self, text: str) -> Likeness:
        return self.index.likeness(self.counted_words(text))

    def likeness_scores(self, segment: int, likeness: Likeness) -> Floats:
        occurrences = self.index.occurrences(segment, likeness.groups)
        shares = self.index.likeness_shares(segment, likeness, occurrences)
        # Stored norms are rounded, and an equal text must still score exactly 1.
        return self.summed(segment, occurrences, shares).round(self.index.likeness_digits)
