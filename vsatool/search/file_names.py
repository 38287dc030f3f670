"""Finding the files that a query names in full. Each path has a hash of the words of its last part."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh32_intdigest

from vsatool.analysis.tokens import FOR_SEARCH
from vsatool.core.arrays import ArrayOf, Bools

_MOST_WORDS = 256  # in a path that is typed


def name_hashes(paths: Sequence[str]) -> ArrayOf[np.uint32]:
    names = (path.rpartition("/")[2] for path in paths)
    return np.fromiter((_hash_of(FOR_SEARCH.words_of(name)) for name in names), np.uint32, len(paths))


def _hash_of(words: Sequence[str]) -> int:
    return xxh32_intdigest(" ".join(words).encode(errors="replace"))


def may_be_named(hashes: ArrayOf[np.uint32], words: Sequence[str]) -> Bools:
    """Whether each name is the last few of the words, since those before it may be its folders."""
    if len(words) > _MOST_WORDS:
        return np.zeros(len(hashes), bool)
    endings = [_hash_of(words[start:]) for start in range(len(words))]
    return np.isin(hashes, np.array(endings, np.uint32))


def ends_with(path: str, words: Sequence[str]) -> bool:
    return FOR_SEARCH.words_of(path)[-len(words) :] == list(words)
