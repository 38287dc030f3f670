"""A place where words are looked for: a corpus's text, or a column."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from vsatool.core.arrays import ArrayOf, Element, Floats, Ints
from vsatool.kernels.postings import Occurrences
from vsatool.search.word_index import Likeness, WordIndex

_PIECE_CHARACTERS = 1 << 18
_GAP = re.compile(r"\s")


class TextField(Struct, frozen=True):
    name: str
    index: WordIndex
    weight: float = 1.0
    codes: Callable[[int], Ints] | None = None  # each record's text in a segment; None if they are one to one
    index_if_named: WordIndex | None = None  # holds more, for a term that names this field

    def as_named(self) -> "TextField":
        """A weight of 0 only keeps bare words out."""
        return replace(self, index=self.index_if_named or self.index, weight=self.weight or 1)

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
        word_counts: Counter[str] = Counter()
        for piece in _in_pieces(text):
            word_counts.update(analyzer.tokenizer.words_of(piece))
        words = [word for word in word_counts if word not in analyzer.stop_words]
        spellings: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for word, term in zip(words, analyzer.terms(words), strict=True):
            counts[spellings.setdefault(term, word)] += word_counts[word]
        return counts

    def likeness_of(self, text: str) -> Likeness:
        return self.index.likeness(self.counted_words(text))

    def likeness_scores(self, segment: int, likeness: Likeness) -> Floats:
        occurrences = self.index.occurrences(segment, likeness.groups)
        shares = self.index.likeness_shares(segment, likeness, occurrences)
        # Stored norms are rounded, and an equal text must still score exactly 1.
        return self.summed(segment, occurrences, shares).round(self.index.likeness_digits)


def _in_pieces(text: str) -> Iterator[str]:
    """Cut between words, since a list of all the words of a long text would take many times its memory."""
    start = 0
    while start < len(text):
        gap = _GAP.search(text, start + _PIECE_CHARACTERS)
        stop = gap.end() if gap else len(text)
        yield text[start:stop]
        start = stop
