"""How like one text the others are, by the terms that tell most about it. docs/methods.md gives the formula.

The numbers here were chosen on books, speeches, essays and articles, and on Cranfield and MED.
"""

import math
from collections import Counter

import numpy as np

from vsatool.analysis.terms import Analyzer
from vsatool.core.arrays import Floats, Ints, ratio
from vsatool.core.parallel import spread
from vsatool.kernels.postings import Occurrences
from vsatool.search.word_index import TextField, WordIndex

_LEAST_LENGTH = 100  # at the length of one sentence, repeats in the other texts would count in full

_MOST_TERMS = 500  # twice as many rank books no better
_FEWEST_TERMS = 50  # fewer rank abstracts worse
_TERMS_PER_ROOT_OF_LENGTH = 3
_TERMS_TIMES_TOKENS = 3e9  # a term's cost grows with the store, and this much takes less than Python's start-up
_CANDIDATES_PER_TERM = 2

_DIGITS = 12  # sums in different orders differ beyond this, and an equal text must score exactly 1


class Likeness:
    """A text that those of a field are compared with. `is_stored` says that it is one of them."""

    def __init__(self, field: TextField, text: str, is_stored: bool = False) -> None:
        self.field = field
        counts = counted_terms(text, field.index.analyzer)
        self._length = max(counts.total(), _LEAST_LENGTH)
        self._words = _telling_words(counts, field.index, is_stored)
        self._groups = spread(field.index.family, self._words)
        self._idfs = np.array([group.idf for group in self._groups])
        self._weights = _weights(np.array([counts[word] for word in self._words]), counts.total(), self._length)
        self._square = self._idfs @ self._weights**2

    def scores(self, segment: int) -> Floats:
        """Each record's likeness, from 0 to 1."""
        occurrences = self.field.index.occurrences(segment, self._groups)
        return self.field.summed(segment, occurrences, self._shares(segment, occurrences)).round(_DIGITS)

    def shares_by_word(self, segment: int, text: int) -> dict[str, float]:
        """What each word adds to the likeness of one of a segment's texts."""
        occurrences = self.field.index.occurrences(segment, self._groups)
        rows = np.flatnonzero(occurrences.document == text)
        words = [self._words[group] for group in occurrences.group[rows].tolist()]
        return dict(zip(words, self._shares(segment, occurrences)[rows].tolist(), strict=True))

    def _shares(self, segment: int, occurrences: Occurrences) -> Floats:
        """Each occurrence's part of a · b / max(a · a, b · b), where every product is weighted by IDF."""
        lengths = self.field.index.postings[segment].lengths.take(occurrences.document)
        weights = _weights(occurrences.count, lengths, self._length)
        weighted = self._idfs.take(occurrences.group) * weights
        squares = np.bincount(occurrences.document, weighted * weights)
        divisors = np.maximum(squares, self._square).take(occurrences.document)
        return ratio(weighted * self._weights.take(occurrences.group), divisors)


def _weights(counts: Ints, lengths: Ints | int, common_length: int) -> Floats:
    """ln(1 + tf), with the tf that each text would have at one common length."""
    return np.log1p(ratio(counts, lengths) * common_length)


def counted_terms(text: str, analyzer: Analyzer) -> Counter[str]:
    """How often a text has each term but the stop words, under the commonest of its spellings."""
    encoded = text.replace("\0", " ").encode(errors="replace")
    tokens = analyzer.tokenizer.tokenize([encoded], lambda _: "the text to compare with")
    word_counts = np.zeros(len(tokens.words), np.int64)
    np.add.at(word_counts, tokens.ids, 1)  # `bincount` would copy the ids at twice their size
    terms = analyzer.terms(tokens.words)
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for number in np.argsort(-word_counts, kind="stable").tolist():
        word = tokens.words[number]
        if word not in analyzer.stop_words:
            counts[spellings.setdefault(terms[number], word)] += word_counts.item(number)
    return counts


def _telling_words(counts: Counter[str], index: WordIndex, is_stored: bool) -> list[str]:
    """Of a text's commonest terms, those of the greatest weight. They are chosen before any family is looked for."""
    wanted = _terms_wanted(counts.total(), index.totals.ranked_tokens)
    if len(counts) <= wanted:
        return list(counts)

    def weight(word: str) -> float:
        frequency = index.frequency_of(word)
        is_in_another_text = frequency > int(is_stored)
        return math.log1p(counts[word]) * index.idf(frequency) if is_in_another_text else 0

    candidates = [word for word, _ in counts.most_common(_CANDIDATES_PER_TERM * wanted)]
    return sorted(candidates, key=weight, reverse=True)[:wanted]


def _terms_wanted(length: int, tokens_in_store: int) -> int:
    """A long text needs more terms than a short one, and a small store can afford more than a large one."""
    needed = max(_FEWEST_TERMS, _TERMS_PER_ROOT_OF_LENGTH * math.sqrt(length))
    affordable = _TERMS_TIMES_TOKENS / max(tokens_in_store, 1)
    return int(min(_MOST_TERMS, max(needed, affordable)))
