"""One segment's postings, which are held to their checksums only as far as they are read."""

from collections.abc import Iterable

import numpy as np

from vsatool.core.arrays import Ints
from vsatool.store.layout import BLOCK
from vsatool.store.reader import Store


class Postings:
    """Where the words of one segment stand."""

    def __init__(self, store: Store, name: str, segment: int, data: str = "postings", offsets: str = "offsets") -> None:
        self.data, self._check = store.sparse_part(f"{name}.{data}", segment)
        self.offsets = store.array(f"{name}.{offsets}", np.uint32, segment).data
        self.starts = store.array(f"{name}.starts", np.uint32, segment)
        self.lengths = store.array(f"{name}.lengths", np.uint32, segment)
        self.is_all_checked = False
        self._spans_checked = 0

    def spans(self, word_numbers: Iterable[int]) -> list[int]:
        """The start and end of each word's postings, whose checksums then hold."""
        spans: list[int] = []
        for number in word_numbers:
            spans += self.offsets[number], self.offsets[number + 1]
        self.check(spans)
        return spans

    def check(self, spans: list[int]) -> None:
        """Holds some postings to their checksums. After a span for each block, most are read, and the rest follow."""
        self._spans_checked += len(spans) // 2
        if self._spans_checked * BLOCK > len(self.data):
            self._check_all()
            return
        for start, end in zip(spans[::2], spans[1::2], strict=True):
            self._check(start, end)

    def all_offsets(self) -> Ints:
        """The bounds of every word's postings, whose checksums then hold."""
        self._check_all()
        return np.array(self.offsets, np.int64)

    def _check_all(self) -> None:
        self._check(0, len(self.data))
        self.is_all_checked = True
