"""A segment's vocabulary: its terms in UTF-8 byte order, where a term's id is its rank.

The dictionary is searched where it lies, so opening one costs nothing. kernels/terms.py describes its bytes.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Bytes, Ints
from vsatool.kernels.terms import (
    LONGEST_KEY,
    count_before,
    count_terms,
    find_terms,
    last_bytes,
    pack_terms,
    seek_term,
    sieve_terms,
    terms_between,
    unpack_terms,
)

# A command line that is not UTF-8 gives lone surrogates. Such a word is looked for like any other.
_SURROGATES = "surrogatepass"
_AFTER_ANY_TEXT = b"\xff"  # a byte that UTF-8 never uses


class SortedTerms(NamedTuple):
    order: Ints  # for each term, its index among the words given
    data: Bytes  # what `TermDictionary` reads


class Sieve(NamedTuple):
    """Lets through the terms that start with `prefix` and have `letters` in their order, and perhaps a few more."""

    letters: str
    most_lacking: int  # of those letters
    most_extra: int  # other characters
    prefix: str = ""


def sort_terms(words: list[str]) -> SortedTerms:
    """The dictionary of some words, which are distinct and hold no NUL."""
    joined = "\0".join([*words, ""]).encode("utf-8", _SURROGATES)
    dictionary = pack_terms(joined, len(words))
    if dictionary is None:
        raise ValueError("terms must be distinct and hold no NUL")
    order, data = dictionary
    return SortedTerms(order, np.frombuffer(data, np.uint8))


class TermDictionary:
    """Reads what `sort_terms` made. Bytes that cannot be a dictionary raise IndexError."""

    def __init__(self, data: Bytes) -> None:
        self._data = data.data  # a memoryview reaches C sooner than an array does
        self._count = count_terms(self._data)

    def __len__(self) -> int:
        return self._count

    def find(self, word: str) -> int | None:
        """The word's id, if it is a term."""
        term_id = seek_term(self._data, word.encode("utf-8", _SURROGATES))
        return term_id if term_id >= 0 else None

    def starting_with(self, prefix: str) -> range:
        """The ids of the terms that start with `prefix`, itself among them."""
        key = prefix.encode("utf-8", _SURROGATES)
        return range(count_before(self._data, key), count_before(self._data, key + _AFTER_ANY_TEXT))

    def sieved(self, sieve: Sieve) -> tuple[Ints, list[str]]:
        """The ids of the terms that pass, and those terms."""
        key = last_bytes(sieve.letters[:LONGEST_KEY])
        most_extra = sieve.most_extra + len(sieve.letters) - len(key)
        ids, terms = sieve_terms(self._data, key, self.starting_with(sieve.prefix), sieve.most_lacking, most_extra)
        return ids, _decoded(terms, len(ids))

    def words(self, span: range) -> list[str]:
        """The terms of some consecutive ids."""
        if span.step != 1:
            raise ValueError("term ids must be consecutive")
        if not span:
            return []
        return _decoded(unpack_terms(self._data, span.start, span.stop), len(span))


class TermDictionaries:
    """The dictionaries of all segments, searched in one call."""

    def __init__(self, parts: Iterable[Bytes]) -> None:
        self._data = [part.data for part in parts]

    def find(self, words: Sequence[str], offsets: Sequence[memoryview]) -> tuple[list[int], list[list[int]]]:
        """Looks each word up in every segment; `kernels.terms.find_terms` describes the result."""
        return find_terms(self._data, offsets, [word.encode("utf-8", _SURROGATES) for word in words])

    def words_starting_with(self, prefix: str) -> list[str]:
        """The distinct terms that start with `prefix`, in order."""
        key = prefix.encode("utf-8", _SURROGATES)
        return _decoded(terms_between(self._data, key, key + _AFTER_ANY_TEXT))


def _decoded(terms: bytes, count: int | None = None) -> list[str]:
    try:
        words = terms.decode("utf-8", _SURROGATES).split("\0")[:-1]
    except UnicodeDecodeError:
        raise IndexError("a term is not UTF-8") from None
    if count is not None and len(words) != count:
        raise IndexError("a term holds a NUL")
    return words
