"""What the models share: the text, its words' neighbours, and random bytes for each word."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from vsatool.algebra.space import random_bytes
from vsatool.build.job import Job
from vsatool.core.arrays import Bools, Bytes, Ints, batches, spans_of
from vsatool.kernels import pairs
from vsatool.store.vectors import PART_BYTES
from vsatool.words.counting import Cooccurrences
from vsatool.words.memory import equal_weights
from vsatool.words.text import Text

_DECODED_BYTES = 1 << 22  # of coded rows, at one time


class ContextCounts(NamedTuple):
    """For consecutive words, how often each word of the vocabulary stood in their context windows."""

    words: slice
    before: sparse.csr_array
    after: sparse.csr_array


class _Band(NamedTuple):
    first_word: int
    data: Bytes
    offsets: Ints


@dataclass(frozen=True)
class Training:
    job: Job
    text: Text
    is_context: Bools  # for each word; stop words get vectors, but are never contexts
    dim: int
    radius: int
    seed: int

    @property
    def vocabulary_size(self) -> int:
        return len(self.text.words)

    def random_rows(self, role: str, names: Iterable[str], size: int) -> Bytes:
        """A row of `size` bytes for each name, which depends on nothing but the seed, the role and the name."""
        rows = [random_bytes(self.seed, role, name, size) for name in names]
        return np.frombuffer(b"".join(rows), np.uint8).reshape(-1, size)

    def neighbours(self) -> Iterator[ContextCounts]:
        """Every word's neighbours, for as many words at a time as fill one part of the store."""
        counts = Cooccurrences(self.job, self.text, equal_weights(self.radius))
        vector_bytes = 4 * self.dim
        most_words = max(PART_BYTES // vector_bytes, 1)
        for band in counts.merged(_whole_band):
            for start, stop in batches(band.offsets, _DECODED_BYTES, most_words):
                spans = spans_of(band.offsets[start : stop + 1])
                entries = pairs.decode_rows(band.data, spans, self.vocabulary_size)
                words = slice(band.first_word + start, band.first_word + stop)
                yield ContextCounts(words, self._matrix(entries, entries.before), self._matrix(entries, entries.after))

    def _matrix(self, entries: pairs.Entries, counts: Ints) -> sparse.csr_array:
        shape = (len(entries.bounds) - 1, self.vocabulary_size)
        return sparse.csr_array((counts.astype(np.float32), entries.ids, entries.bounds), shape)


def _whole_band(rows: pairs.Rows, words: range) -> _Band:
    return _Band(words.start, rows.data, rows.all_bounds(words.start, words.stop))
