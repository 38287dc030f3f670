"""Third-order memory tensors, which the paper leaves to future work.

Each run of three words a, b, c adds e_a ⊗ e_b ⊗ e_c to a tensor T. M_w is zero but for T's three slices through w.
A *frame* is a run with one word taken out, such as `a _ c`. T is kept as the words that fill each frame, and their
counts. Frames are dealt to bands by the remainder of their numbers.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from vsatool.core.arrays import Floats, Ints, group_of, ragged, ratio
from vsatool.store.reader import Store
from vsatool.store.sections import read_narrowed

Ids = TypeVar("Ids", int, Ints)

# For a gap in first, second and third place: where the frame's two words stand, counted from the gap.
FRAME_OFFSETS = ((1, 2), (-1, 1), (-2, -1))
_SMALL_LOGS = np.array([-math.inf, *map(math.log, range(1, 1024))])


class Frames(NamedTuple):
    """The frames of one band. Those words that fill frame i lie between `bounds[i]` and `bounds[i + 1]`."""

    numbers: Ints  # rising
    totals: Ints  # how often each was seen, before any pruning
    bounds: Ints
    words: Ints
    counts: Ints


def frame_number(place: int, first: Ids, second: Ids, vocabulary_size: int) -> Ids:
    """`place` is that of the gap, from 0 to 2."""
    return (first * vocabulary_size + second) * len(FRAME_OFFSETS) + place


def logs(counts: Ints) -> Floats:
    """Logarithms by `math`, since NumPy's vary with the processor."""
    values = _SMALL_LOGS.take(counts, mode="clip")
    large = np.flatnonzero(counts >= len(_SMALL_LOGS))
    values[large] = list(map(math.log, counts[large].tolist()))
    return values


def share_logs(frequency: Ints) -> Floats:
    """The logarithm of each word's share of the text."""
    return logs(frequency) - math.log(frequency.sum())


def ppmi(counts: Ints, frame_logs: Floats, word_logs: Floats) -> Floats:
    """The positive part of log (P(word | frame) / P(word)), for some cells."""
    return np.maximum(logs(counts) - frame_logs - word_logs, 0)


class Triples:
    """The tensor T of a store of order 3."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._words = store.header.items
        self._band_count = store.count("triples.numbers")
        self._word_logs = share_logs(store.array("counts", np.int64))

    def fillers(self, place: int, first: int, second: int) -> Ints:
        """How often each word of the vocabulary filled a frame."""
        number = frame_number(place, first, second, self._words)
        frames = self._band(number % self._band_count)
        counts = np.zeros(self._words, np.int64)
        for frame in np.flatnonzero(frames.numbers == number).tolist():
            start, stop = frames.bounds[frame : frame + 2]
            counts[frames.words[start:stop]] = frames.counts[start:stop]
        return counts

    def cosines(self, priming: Mapping[int, int]) -> Floats:
        """The cosine of each word's PPMI weights over all frames with the sum of the priming words'."""
        products = np.zeros(self._words)
        for band in range(self._band_count):
            frames = self._band(band)
            for word, times in priming.items():
                words, parts = self._shared_frames(frames, word)
                np.add.at(products, words, times * parts)
        priming_square = sum(times * products[word] for word, times in priming.items())
        return ratio(products, np.sqrt(priming_square * self._store.array("triples.squares", np.float64)))

    def _shared_frames(self, frames: Frames, word: int) -> tuple[Ints, Floats]:
        """The words in the frames that `word` fills, each with its weight there times that of `word`."""
        own_cells = np.flatnonzero(frames.words == word)
        filled = np.searchsorted(frames.bounds, own_cells.astype(frames.bounds.dtype), side="right") - 1
        frame_logs = logs(frames.totals[filled])
        own_weights = ppmi(frames.counts[own_cells], frame_logs, self._word_logs[word])

        is_telling = own_weights > 0
        starts = frames.bounds[filled[is_telling]].astype(np.int64)
        stops = frames.bounds[filled[is_telling] + 1].astype(np.int64)
        cells, offsets = ragged(starts, stops)
        frame_of_cell = np.flatnonzero(is_telling)[group_of(offsets)]
        words = frames.words[cells]
        weights = ppmi(frames.counts[cells], frame_logs[frame_of_cell], self._word_logs[words])
        return words, weights * own_weights[frame_of_cell]

    def _band(self, band: int) -> Frames:
        store = self._store
        frame_count = store.length("triples.numbers", band)
        bounds = read_narrowed(store, "triples.bounds", band, frame_count + 1)
        cell_count = bounds.item(-1)
        return Frames(
            numbers=store.array("triples.numbers", np.int64, band),
            totals=read_narrowed(store, "triples.totals", band, frame_count),
            bounds=bounds,
            words=read_narrowed(store, "triples.words", band, cell_count),
            counts=read_narrowed(store, "triples.counts", band, cell_count),
        )
