"""The words in the name of a file, where they are often run together, and the hashes that files are found by."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from xxhash import xxh32_intdigest

from vsatool.analysis.tokens import FOR_SEARCH
from vsatool.core.arrays import ArrayOf, Bools

if TYPE_CHECKING:
    import regex

_MOST_WORDS = 256  # in a path that is typed
# Digits are parted only from three letters or more, or a random name would give many words of one character.
_JOINTS = (
    r"(?<=\p{Ll})(?=\p{Lu})",  # tax|Return
    r"(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})",  # VAT|Return
    r"(?<=\p{L}{3})(?=\d)",  # return|2023
    r"(?<=\d)(?=\p{L}{3})",  # 2023|return
)


@cache
def _joint() -> "regex.Pattern[str]":
    import regex

    return regex.compile("|".join(_JOINTS))


def with_words_apart(names: list[str]) -> list[str]:
    """Each name, followed by `Tax Return 2023` if it is `TaxReturn2023`. A name holds no NUL."""
    if not names:
        return []
    parted = _joint().sub(" ", "\0".join(names), concurrent=False).split("\0")
    spellings = zip(names, parted, strict=True)
    return [name if apart == name else f"{name}\n{apart}" for name, apart in spellings]


def name_hashes(paths: Sequence[str]) -> ArrayOf[np.uint32]:
    """What a store keeps to find files by: a hash of the words of each path's last part."""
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
