"""A segment's vocabulary: its terms in UTF-8 byte order, where a term's id is its rank.

The dictionary is searched where it lies, so opening one costs nothing. kernels/terms.py describes its bytes.
"""

from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Bytes, Ints
from vsatool.kernels.terms import count_terms, pack_terms, seek_term, unpack_terms

# A command line that is not UTF-8 gives lone surrogates. Such a word is looked for like any other.
_SURROGATES = "surrogatepass"
_AFTER_ANY_TEXT = b"\xff"  # a byte that UTF-8 never uses


class SortedTerms(NamedTuple):
    order: Ints  # for each term, its index among the words given
    data: Bytes  # what `TermDictionary` reads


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
        return range(self._count_before(key), self._count_before(key + _AFTER_ANY_TEXT))

    def words(self, span: range) -> list[str]:
        """The terms of some consecutive ids."""
        if span.step != 1:
            raise ValueError("term ids must be consecutive")
        if not span:
            return []
        joined = unpack_terms(self._data, span.start, span.stop)
        try:
            words = joined.decode("utf-8", _SURROGATES).split("\0")[:-1]
        except UnicodeDecodeError:
            raise IndexError("a term is not UTF-8") from None
        if len(words) != len(span):
            raise IndexError("a term holds a NUL")
        return words

    def _count_before(self, key: bytes) -> int:
        term_id = seek_term(self._data, key)
        return term_id if term_id >= 0 else ~term_id
