"""The binding process of §3.1 over a whole corpus: counting the words that stand in each other's context windows.

Each shard of text is counted alone. Its rows are cut into bands of consecutive words and kept on disk, and then one
band at a time is added up across the shards. So the whole matrix is never in memory.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

import numpy as np

from vsatool.build.job import Job, Spill
from vsatool.core.arrays import Ints, offsets_of, spans_of
from vsatool.kernels import pairs
from vsatool.words.lexicon import Numbered
from vsatool.words.text import Text

T = TypeVar("T")
_BAND_TOKENS = 1 << 20  # the words of a band have about this many occurrences
_MOST_BANDS = 2048


class Cooccurrences:
    """Each shard's counts, kept on disk until `merged` adds them up."""

    def __init__(self, job: Job, text: Text, weights: Ints) -> None:
        """Counts the text. `weights` has what a pair adds at each distance, from 1 to the radius."""
        self._job = job
        self._vocabulary_size = len(text.words)
        self._pieces: Spill[pairs.Rows] = job.spill()  # shard by shard, a piece for each band
        band_offsets = _band_offsets(text.frequency)
        self.bands = [range(first, stop) for first, stop in pairwise(band_offsets.tolist())]
        self.totals = np.zeros(self._vocabulary_size, np.int64)  # of each word's counts, before and after

        tasks = ((shard, weights, self._vocabulary_size) for shard in text.shards())
        for rows in job.map("counting", bind, tasks, text.shard_count):
            self.totals[rows.words] += rows.totals
            cuts = np.searchsorted(rows.words, band_offsets)
            for start, stop in pairwise(cuts.tolist()):
                self._pieces.append(_rows_between(rows, start, stop))

    def merged(self, finish: Callable[[pairs.Rows, range], T]) -> Iterator[T]:
        """`finish(rows, words)` for each band in turn, run on the worker that added up its rows."""
        tasks = ((self._pieces_of(band), self._vocabulary_size, finish, words) for band, words in enumerate(self.bands))
        return self._job.map("merging", _merge, tasks, len(self.bands))

    def _pieces_of(self, band: int) -> list[pairs.Rows]:
        numbers = range(band, len(self._pieces), len(self.bands))
        return [self._pieces[number] for number in numbers]


def bind(shard: Numbered, weights: Ints, vocabulary_size: int) -> pairs.Rows:
    """Equations 1 and 2, which differ in their `weights`: M_w = Σ_(k≺w) e_k ⊗ e_wᵀ + Σ_(k≻w) e_w ⊗ e_kᵀ.

    Environment vectors are unit vectors, so each Kronecker product adds to a single cell, and binding is counting.
    """
    return pairs.count_pairs(shard.text(), shard.starts, weights, vocabulary_size)


def _band_offsets(frequency: Ints) -> Ints:
    """The first word of each band, and last the size of the vocabulary."""
    tokens_before = offsets_of(frequency)
    tokens = tokens_before[-1]
    band_tokens = max(_BAND_TOKENS, tokens // _MOST_BANDS)
    first_words = np.searchsorted(tokens_before, np.arange(0, tokens, band_tokens))
    return np.unique(np.append(first_words, len(frequency)))


def _rows_between(rows: pairs.Rows, start: int, stop: int) -> pairs.Rows:
    """A run of rows, without their totals: merging has no use for those."""
    offsets = rows.bounds[start : stop + 1]
    data = rows.data[offsets[0] : offsets[-1]]
    return pairs.Rows(data, rows.words[start:stop], offsets - offsets[0], rows.totals[:0])


def _merge(pieces: list[pairs.Rows], vocabulary_size: int, finish: Callable[[pairs.Rows, range], T], words: range) -> T:
    data = np.concatenate([piece.data for piece in pieces])
    owners = np.concatenate([piece.words for piece in pieces])
    spans = _spans_when_joined(pieces)
    order = np.argsort(owners, kind="stable")
    rows = pairs.sum_rows(data, owners[order], spans[order], vocabulary_size)
    return finish(rows, words)


def _spans_when_joined(pieces: list[pairs.Rows]) -> Ints:
    """Where each row lies, once the pieces' data stand end to end."""
    spans = []
    offset = 0
    for piece in pieces:
        spans.append(spans_of(piece.bounds + offset))
        offset += len(piece.data)
    return np.concatenate(spans)
