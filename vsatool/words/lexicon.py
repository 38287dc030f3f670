"""A build's first pass over text: shards of words, and the vocabulary that they add up to."""

from typing import NamedTuple

import numpy as np

from vsatool.analysis.tokens import Tokens
from vsatool.core.arrays import Ints
from vsatool.kernels.strings import WordNumbers
from vsatool.kernels.texts import tally


class Counted(NamedTuple):
    """A shard as a worker returns it. It numbers its words by itself, so that no worker waits for another."""

    words: bytes  # with a NUL after each
    ids: Ints  # the text
    starts: Ints  # the offsets of the documents in `ids`
    counts: Ints  # of each word
    document_frequency: Ints


class Numbered(NamedTuple):
    """A shard between passes."""

    known: Ints  # for each of the shard's ids, the id in the whole vocabulary
    ids: Ints
    starts: Ints

    def text(self) -> Ints:
        """The shard's text, in the ids of the whole vocabulary."""
        return self.known.take(self.ids)


def counted(tokens: Tokens) -> Counted:
    size = len(tokens.words)
    ids = tokens.ids.astype(np.uint16) if size <= 1 << 16 else tokens.ids  # half as much to keep between passes
    tallied = tally(tokens.ids, tokens.starts, np.zeros(size))
    words = "\0".join([*tokens.words, ""]).encode()
    return Counted(words, ids, tokens.starts, tallied.counts, tallied.document_frequency)


class Lexicon:
    """Words in order of first sight, with their counts."""

    def __init__(self) -> None:
        self._numbers = WordNumbers()
        self._counts: Ints = np.zeros(0, np.int64)
        self._document_frequency: Ints = np.zeros(0, np.int64)
        self.documents = 0  # those that have words
        self.tokens = 0

    def add(self, shard: Counted) -> Numbered:
        known = self._numbers.of(shard.words)
        self._make_room(len(self._numbers))
        self._counts[known] += shard.counts
        self._document_frequency[known] += shard.document_frequency
        self.documents += int(np.count_nonzero(np.diff(shard.starts)))
        self.tokens += len(shard.ids)
        return Numbered(known, shard.ids, shard.starts)

    def _make_room(self, size: int) -> None:
        """Grows to at least double, so that the arrays are seldom copied."""
        if size > len(self._counts):
            self._counts = np.pad(self._counts, (0, size))
            self._document_frequency = np.pad(self._document_frequency, (0, size))

    @property
    def words(self) -> list[str]:
        return self._numbers.joined().decode().split("\0")[:-1]

    @property
    def counts(self) -> Ints:
        return self._counts[: len(self._numbers)]

    @property
    def document_frequency(self) -> Ints:
        return self._document_frequency[: len(self._numbers)]
