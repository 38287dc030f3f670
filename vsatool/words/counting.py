"""The binding process of §3.1 over a whole corpus: counting the words that stand in each other's context windows.

Each shard of text is counted alone. Its rows are cut into bands of consecutive words and kept, and then one band at a
time is added up across the shards. So no task needs the whole matrix, and the client sees only finished bands.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from vsatool.build.workers import TaskOutput, together
from vsatool.core.arrays import Ints, offsets_of, spans_of
from vsatool.kernels import pairs
from vsatool.words.numbering import Shard
from vsatool.words.text import Text, in_groups

T = TypeVar("T")
_BAND_TOKENS = 1 << 20  # the words of a band have about this many occurrences
_MOST_BANDS = 2048


class Cooccurrences:
    """Each shard's counts, kept until `merged` adds them up."""

    def __init__(self, text: Text, weights: Ints, stem_of: Ints | None = None) -> None:
        """Counts the text. `weights` has what a pair adds at each distance, from 1 to the radius.

        `stem_of` has a number for each word, under which it is then counted.
        """
        self._job = text.job
        self._of_stems = "" if stem_of is None else " stems"  # which ends the names of its stages
        workers = text.job.workers
        frequency = text.frequency if stem_of is None else np.bincount(stem_of, text.frequency).astype(np.int64)
        band_offsets = _band_offsets(frequency)
        self.bands = [range(first, stop) for first, stop in pairwise(band_offsets.tolist())]
        self._pieces = workers.shuffle(len(self.bands))
        results = text.deal(
            f"counting{self._of_stems}", _count, weights, band_offsets, to=self._pieces, stem_of=stem_of
        )

        self.totals = np.zeros(len(frequency), np.int64)  # of each word's counts, before and after
        groups = in_groups([handle for result in results for handle in result.handles])
        for totals in workers.map(_add_totals, ((together(group), len(frequency)) for group in groups)):
            self.totals += totals

    def merged(self, finish: Callable[..., T], *shared: Any) -> Iterator[T]:
        """`finish(*shared, rows, words)` for each band in turn, run on the worker that added up its rows."""
        workers = self._job.workers
        arguments = len(self.totals), finish, workers.share(shared)
        tasks = ((self._pieces.column(band), words, *arguments) for band, words in enumerate(self.bands))
        return self._job.track(f"merging{self._of_stems}", workers.map(_merge, tasks), len(self.bands))


def bind(shard: Shard, weights: Ints, vocabulary_size: int) -> pairs.Rows:
    """Equations 1 and 2, which differ in their `weights`: M_w = Σ_(k≺w) e_k ⊗ e_wᵀ + Σ_(k≻w) e_w ⊗ e_kᵀ.

    Environment vectors are unit vectors, so each Kronecker product adds to a single cell, and binding is counting.
    """
    return pairs.count_pairs(shard.ids, shard.starts, weights, vocabulary_size)


def _count(shard: Shard, weights: Ints, band_offsets: Ints) -> TaskOutput:
    rows = bind(shard, weights, vocabulary_size=int(band_offsets[-1]))
    cuts = np.searchsorted(rows.words, band_offsets)
    pieces = [_rows_between(rows, start, stop) for start, stop in pairwise(cuts.tolist())]
    return TaskOutput(None, [(rows.words, rows.totals)], pieces)


def _add_totals(shards: list[tuple[Ints, Ints]], vocabulary_size: int) -> Ints:
    totals = np.zeros(vocabulary_size, np.int64)
    for words, shard_totals in shards:
        totals[words] += shard_totals
    return totals


def band_size(occurrences: int) -> int:
    """How many of a corpus's occurrences go into one band."""
    return max(_BAND_TOKENS, occurrences // _MOST_BANDS)


def _band_offsets(frequency: Ints) -> Ints:
    """The first word of each band, and last the size of the vocabulary."""
    tokens_before = offsets_of(frequency)
    tokens = tokens_before[-1]
    first_words = np.searchsorted(tokens_before, np.arange(0, tokens, band_size(tokens)))
    return np.unique(np.append(first_words, len(frequency)))


def _rows_between(rows: pairs.Rows, start: int, stop: int) -> pairs.Rows:
    """A run of rows, without their totals: merging has no use for those."""
    offsets = rows.bounds[start : stop + 1]
    data = rows.data[offsets[0] : offsets[-1]]
    return pairs.Rows(data, rows.words[start:stop], offsets - offsets[0], rows.totals[:0])


def _merge(
    pieces: list[pairs.Rows], words: range, vocabulary_size: int, finish: Callable[..., T], shared: tuple[Any, ...]
) -> T:
    data = np.concatenate([piece.data for piece in pieces])
    owners = np.concatenate([piece.words for piece in pieces])
    lengths = np.concatenate([np.diff(piece.bounds) for piece in pieces])
    spans = spans_of(offsets_of(lengths))
    order = np.argsort(owners, kind="stable")
    rows = pairs.sum_rows(data, owners[order], spans[order], vocabulary_size)
    return finish(*shared, rows, words)
