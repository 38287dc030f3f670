"""Texts as sets of grams. A gram is known by a hash, so that all columns number theirs alike."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import sparse
from xxhash import xxh3_64_intdigest

from vsatool.core.arrays import ArrayOf, Bools, Floats, Ints, group_of, group_sums, offsets_of
from vsatool.kernels.sparse import sparse_dots
from vsatool.search.weighting import idf

BITS = 22  # of a gram's number
_TEXTS_AT_ONCE = 1 << 15
_CODE_POINT_BITS = np.uint64(21)
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_IMAGINED_ROWS = 50
_SPACE = ord(" ")
_SHORT_TEXT = 12  # characters, up to which one typo may spoil every trigram

Hashes = ArrayOf[np.uint64]
Incidence: TypeAlias = sparse.csr_array  # which grams each text has


def hashes_of(strings: Sequence[str]) -> Hashes:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, strings)), np.uint64, len(strings))


def combined(first: Hashes, second: Hashes) -> Hashes:
    return (first ^ first >> np.uint64(29)) * _ODD_MULTIPLIER + second


def incidence(texts: Ints, hashes: Hashes, text_count: int) -> Incidence:
    numbers = (hashes * _ODD_MULTIPLIER >> np.uint64(64 - BITS)).astype(np.int32)
    marks = np.ones(len(numbers), bool)
    return sparse.csr_array((marks, (texts.astype(np.int32), numbers)), shape=(text_count, 1 << BITS))


def _code_points(texts: Sequence[str]) -> tuple[Hashes, Ints]:
    """All the letters, and the text that each comes from."""
    letters = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4").astype(np.uint64)
    return letters, group_of(offsets_of(list(map(len, texts))))


def _trigrams(texts: Sequence[str]) -> Incidence:
    """But for those that lie in two words."""
    letters, text_of_letter = _code_points(texts)
    trigrams = (letters[:-2] << _CODE_POINT_BITS | letters[1:-1]) << _CODE_POINT_BITS | letters[2:]
    starts = np.flatnonzero((text_of_letter[:-2] == text_of_letter[2:]) & (letters[1:-1] != _SPACE))
    return incidence(text_of_letter[starts], trigrams[starts], len(texts))


def _words(texts: Sequence[str]) -> tuple[Hashes, Ints]:
    """All the words, and the text that each comes from."""
    word_counts = [text.count(" ") + 1 if text else 0 for text in texts]
    words = " ".join(filter(None, texts)).split(" ") if any(word_counts) else []
    return hashes_of(words), group_of(offsets_of(word_counts))


def word_grams(texts: Sequence[str]) -> Incidence:
    hashes, text_of_word = _words(texts)
    return incidence(text_of_word, hashes, len(texts))


def word_pair_grams(texts: Sequence[str]) -> Incidence:
    hashes, text_of_word = _words(texts)
    starts = np.flatnonzero(text_of_word[:-1] == text_of_word[1:])
    return incidence(text_of_word[starts], combined(hashes[starts], hashes[starts + 1]), len(texts))


def spelling_grams(texts: Sequence[str]) -> Incidence:
    """Words, their trigrams with a space at each end, and the trigrams of the words run together."""
    pieces = [incidence(np.zeros(0, int), np.zeros(0, np.uint64), 0)]
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = texts[start : start + _TEXTS_AT_ONCE]
        padded = [f" {text} " for text in some]
        run_together = [text.replace(" ", "") if " " in text else "" for text in some]
        pieces.append(word_grams(some) + _trigrams(padded) + _trigrams(run_together))
    return sparse.vstack(pieces, format="csr")


def short_text_grams(texts: Sequence[str]) -> Incidence:
    """For short texts, each pair of letters that are next to each other or next but one, in either order."""
    letters, text_of_letter = _code_points([f" {text} " if 0 < len(text) <= _SHORT_TEXT else "" for text in texts])
    grams = incidence(np.zeros(0, int), np.zeros(0, np.uint64), len(texts))
    for gap in (1, 2):
        starts = np.flatnonzero(text_of_letter[:-gap] == text_of_letter[gap:])
        first, second = letters[starts], letters[starts + gap]
        pairs = np.minimum(first, second) << _CODE_POINT_BITS | np.maximum(first, second)
        grams = grams + incidence(text_of_letter[starts], pairs, len(texts))
    return grams


def digit_grams(texts: Sequence[str]) -> Incidence:
    """The runs of digits in texts that also have letters, such as model numbers."""
    runs = [" ".join(re.findall(r"0*(\d+)", text)) if re.search(r"[^\d ]", text) else "" for text in texts]
    return word_grams(runs)


class WeightedSets:
    """Sets of grams, of which any two can be compared."""

    def __init__(self, grams: Incidence, weights_by_gram: Floats | None = None) -> None:
        self._offsets = grams.indptr.astype(np.int64)
        is_used: Bools = np.zeros(grams.shape[1], bool)
        is_used[grams.indices] = True
        self._ids: Ints = (np.cumsum(is_used, dtype=np.int32) - 1).take(grams.indices)
        weights = np.ones(is_used.sum()) if weights_by_gram is None else weights_by_gram[is_used]
        self._weights = weights.astype(np.float32)

    @cached_property
    def totals(self) -> Floats:
        """The weight of each set."""
        return group_sums(self._weights.take(self._ids), self._offsets, float)

    def shared(self, firsts: Ints, seconds: Ints) -> Floats:
        """The weight of what each pair has in common."""
        return sparse_dots(self._offsets, self._ids, self._weights, firsts, seconds)


def gram_weights(rows_with_gram: Ints, rows: int) -> Floats:
    """IDF, as if there were some more rows: in a small table, a word that two rows share is no common word."""
    return idf(np.minimum(rows_with_gram, rows), rows + _IMAGINED_ROWS)


def word_set_hashes(texts: Sequence[str]) -> Hashes:
    """Equal for texts that have the same words in any order."""
    hashes, text_of_word = _words(texts)
    return group_sums(hashes, offsets_of(np.bincount(text_of_word, minlength=len(texts))))
