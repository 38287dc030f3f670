"""Texts as sets of grams. A gram is known by a hash, so that all columns number theirs alike."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from xxhash import xxh3_64_intdigest

from vsatool.core.arrays import ArrayOf, Bools, Floats, Ints, group_of, group_sums, offsets_of
from vsatool.core.parallel import spread
from vsatool.kernels.sparse import sparse_dots
from vsatool.linkage.spelling import marks_in, replaced_in_each

BITS = 22  # of a gram's number
_FEW_GRAMS = 1 << 16  # which are sorted sooner than a table of all numbers is filled
ROWS_AT_ONCE = 1 << 12  # or texts, in one task for a thread
_CODE_POINT_BITS = np.uint64(21)
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_DIGITS, _LETTER = re.compile(r"0*(\d+)"), re.compile(r"[^\d ]")
_BARE_NUMBER = re.compile(r"\b\d+\b")
_SPACE_BEFORE_UNIT = re.compile(r" (?<=\d )(?=[a-z]{1,2}\b)")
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
    first, middle, last = letters[:-2], letters[1:-1], letters[2:]
    trigrams = (first << _CODE_POINT_BITS | middle) << _CODE_POINT_BITS | last
    is_in_one_text = text_of_letter[:-2] == text_of_letter[2:]
    starts = np.flatnonzero(is_in_one_text & (middle != ord(" ")))
    return incidence(text_of_letter[starts], trigrams[starts], len(texts))


def trigrams(texts: Sequence[str]) -> Incidence:
    """Those of each word with a space at each end, and those of the words run together."""

    def of_some(start: int) -> Incidence:
        some = texts[start : start + ROWS_AT_ONCE]
        padded = [f" {text} " for text in some]
        run_together = [text.replace(" ", "") if " " in text else "" for text in some]
        return _trigrams(padded) + _trigrams(run_together)

    return sparse.vstack(spread(of_some, range(0, max(len(texts), 1), ROWS_AT_ONCE)), format="csr")


class Tokens(NamedTuple):
    """The words of some texts, end to end."""

    hashes: Hashes
    offsets: Ints  # of each text

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Tokens":
        counts = [text.count(" ") + bool(text) for text in texts]
        joined = " ".join(filter(None, texts)).encode()
        words = joined.split(b" ") if joined else []
        return cls(np.fromiter(map(xxh3_64_intdigest, words), np.uint64, len(words)), offsets_of(counts))

    def words(self) -> Incidence:
        return incidence(group_of(self.offsets), self.hashes, len(self.offsets) - 1)

    def word_pairs(self) -> Incidence:
        texts = group_of(self.offsets)
        starts = np.flatnonzero(texts[:-1] == texts[1:])
        pairs = combined(self.hashes[starts], self.hashes[starts + 1])
        return incidence(texts[starts], pairs, len(self.offsets) - 1)

    def set_hashes(self) -> Hashes:
        """Equal for texts that have the same words in any order."""
        return group_sums(self.hashes, self.offsets)


def short_text_grams(texts: Sequence[str]) -> Incidence:
    """For short texts, each pair of letters that are next to each other or next but one, in either order."""
    padded = [f" {text} " if 0 < len(text) <= _SHORT_TEXT else "" for text in texts]
    letters, text_of_letter = _code_points(padded)
    grams = incidence(np.zeros(0, int), np.zeros(0, np.uint64), len(texts))
    for gap in (1, 2):
        starts = np.flatnonzero(text_of_letter[:-gap] == text_of_letter[gap:])
        first, second = letters[starts], letters[starts + gap]
        pairs = np.minimum(first, second) << _CODE_POINT_BITS | np.maximum(first, second)
        grams = grams + incidence(text_of_letter[starts], pairs, len(texts))
    return grams


def digit_grams(texts: Sequence[str]) -> Incidence:
    """The runs of digits in texts that also have letters, such as model numbers."""
    return Tokens.of(list(map(_digits_beside_letters, texts))).words()


def _digits_beside_letters(text: str) -> str:
    return " ".join(_DIGITS.findall(text)) if _LETTER.search(text) else ""


def mark_grams(texts: Sequence[str]) -> Incidence:
    return Tokens.of([" ".join(marks_in(text)) for text in texts]).words()


def compact_numbers(grams: Ints) -> tuple[Ints, Ints]:
    """The distinct numbers, rising, and where each of `grams` stands among them."""
    if len(grams) <= _FEW_GRAMS:
        distinct, places = np.unique(grams, return_inverse=True)
        return distinct, places.astype(np.int32)
    is_used: Bools = np.zeros(1 << BITS, bool)
    is_used[grams] = True
    distinct = np.flatnonzero(is_used)
    place_of = np.empty(1 << BITS, np.int32)
    place_of[distinct] = np.arange(len(distinct))
    return distinct, place_of[grams]


def compacted(grams: Incidence) -> tuple[Ints, Incidence]:
    """The grams that some text has, and a column for each of only those."""
    distinct, places = compact_numbers(grams.indices)
    return distinct, sparse.csr_array((grams.data, places, grams.indptr), (grams.shape[0], len(distinct)))


def rows_with_each(grams: Incidence, rows_with_text: Ints) -> Ints:
    marks = sparse.csr_array((np.ones(grams.nnz, np.int32), grams.indices, grams.indptr), grams.shape)
    return marks.T @ rows_with_text.astype(np.int32)


class WeightedSets:
    """Sets of grams, of which any two can be compared. `grams` has a column for each weight."""

    def __init__(self, grams: Incidence, weights: Floats) -> None:
        self._offsets = grams.indptr.astype(np.int64)
        self._ids: Ints = grams.indices
        self._weights = weights.astype(np.float32)

    @cached_property
    def totals(self) -> Floats:
        """The weight of each set."""
        return group_sums(self._weights[self._ids], self._offsets, float)

    def shared(self, firsts: Ints, seconds: Ints) -> Floats:
        """The weight of what each pair has in common."""
        return sparse_dots(self._offsets, self._ids, self._weights, firsts, seconds)


def wording_hashes(texts: list[str]) -> Hashes:
    """Equal for texts whose words are only moved. A number moves with its unit, and bare numbers keep their order."""
    with_units = replaced_in_each(_SPACE_BEFORE_UNIT, "", texts)
    bare_numbers = list(map(" ".join, map(_BARE_NUMBER.findall, with_units)))
    return combined(Tokens.of(with_units).set_hashes(), hashes_of(bare_numbers))
