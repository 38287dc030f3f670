"""A build's first pass over text: shards of words, and the vocabulary that they add up to."""

from typing import NamedTuple

import numpy as np

from vsatool.analysis.tokens import Tokens
from vsatool.core.arrays import Array
from vsatool.kernels.strings import WordNumbers
from vsatool.kernels.texts import tally


class Counted(NamedTuple):
    """A shard as a worker returns it: its own word ids, each word's occurrences and the documents that hold it."""

    words: bytes  # with a NUL after each
    ids: Array
    starts: Array
    counts: Array
    holders: Array


class Numbered(NamedTuple):
    """A shard between passes: `known[id]` is the id in the whole vocabulary."""

    known: Array
    ids: Array
    starts: Array


def counted(tokens: Tokens) -> Counted:
    size = len(tokens.words)
    ids = tokens.ids.astype(np.uint16) if size <= 1 << 16 else tokens.ids
    counts, holders, *_ = tally(tokens.ids, tokens.starts, np.zeros(size))
    return Counted("\0".join([*tokens.words, ""]).encode(), ids, tokens.starts, counts, holders)


class Lexicon:
    """Words in order of first sight, with their counts."""

    def __init__(self) -> None:
        self._index = WordNumbers()
        self._tallies = np.zeros((2, 0), np.int64)
        self.documents = 0  # those that have words
        self.tokens = 0

    def add(self, shard: Counted) -> Numbered:
        index = self._index
        known = index.of(shard.words)
        if len(index) > self._tallies.shape[1]:
            self._tallies = np.pad(self._tallies, ((0, 0), (0, len(index))))
        self._tallies[0, known] += shard.counts
        self._tallies[1, known] += shard.holders
        self.documents += int(np.count_nonzero(np.diff(shard.starts)))
        self.tokens += len(shard.ids)
        return Numbered(known, shard.ids, shard.starts)

    @property
    def words(self) -> list[str]:
        return self._index.joined().decode().split("\0")[:-1]

    @property
    def counts(self) -> Array:
        return self._tallies[0, : len(self._index)]

    @property
    def holders(self) -> Array:
        return self._tallies[1, : len(self._index)]
