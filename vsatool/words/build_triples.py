"""Third-order binding over a whole corpus. Like pairs, triples are cut into bands, and counted a band at a time."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from vsatool.build.workers import TaskOutput
from vsatool.core.arrays import Floats, Ints, group_of, offsets_of
from vsatool.kernels.groups import sort_keys
from vsatool.store.sections import Sections, narrowed
from vsatool.words.counting import band_size
from vsatool.words.numbering import Shard
from vsatool.words.pruning import strongest
from vsatool.words.text import Text
from vsatool.words.triples import FRAME_OFFSETS, Frames, frame_number, logs, ppmi, share_logs


class _Layout(NamedTuple):
    """A word in a frame is one key in the band `frame % bands`, namely `frame // bands * words + word`."""

    words: int
    bands: int


class _Cells(NamedTuple):
    """Words in frames, each with its count and its frame's total."""

    frames: Ints
    totals: Ints
    words: Ints
    counts: Ints


def write_triples(text: Text, min_count: int, capacity: int | None) -> None:
    """Leaves out the frames seen less than `min_count` times. A word keeps its `capacity` strongest cells, or all."""
    job, workers = text.job, text.job.workers
    layout = _layout(text.frequency)
    pieces = workers.shuffle(layout.bands)
    text.deal("binding triples", _deal, layout, to=pieces)

    word_logs = share_logs(text.frequency)
    tasks = [(pieces.column(band), band, layout, min_count) for band in range(layout.bands)]
    bands: Iterable[tuple[Sections, Floats]]
    if capacity is None:
        shared_logs = workers.share(word_logs)
        finished = workers.map(_whole_band, ((*task, shared_logs) for task in tasks))
        bands = job.track("merging triples", finished, layout.bands)
    else:
        candidates = workers.map(_cells_of_band, tasks)
        kept = _strongest_of_all(job.track("merging triples", candidates, layout.bands), capacity)
        bands = [_stored(_as_frames(kept), word_logs)]

    squares = np.zeros(layout.words)
    for sections, band_squares in bands:
        for name, part in sections.items():
            job.writer.add(name, part)
        squares += band_squares
    job.writer.add("triples.squares", squares)


def _layout(frequency: Ints) -> _Layout:
    """Enough bands for each to be small and for keys to fit in 63 bits."""
    words = len(frequency)
    cells = len(FRAME_OFFSETS) * int(frequency.sum())
    all_keys = len(FRAME_OFFSETS) * words**3
    bands = 1 + max(cells // band_size(cells), all_keys >> 62)
    while math.gcd(bands, len(FRAME_OFFSETS) * words) > 1:  # or the frames of a common word would crowd into a few
        bands += 1
    return _Layout(words, bands)


def bind_triples(shard: Shard, vocabulary_size: int) -> Iterator[tuple[Ints, Ints]]:
    """T = Σ e_a ⊗ e_b ⊗ e_c over runs of three bound words. For each place of the gap: the frames, and their words."""
    text = np.insert(shard.ids, shard.starts, -1).astype(np.int64)  # so that no run leaves its document
    is_bound = text >= 0
    starts = np.flatnonzero(is_bound[:-2] & is_bound[1:-1] & is_bound[2:])
    run = [text[place:].take(starts) for place in range(len(FRAME_OFFSETS))]
    for place, (first, second) in enumerate(FRAME_OFFSETS):
        yield frame_number(place, run[place + first], run[place + second], vocabulary_size), run[place]


def _deal(shard: Shard, layout: _Layout) -> TaskOutput:
    """The shard's keys for each band. Few triples repeat within a shard, so they are not counted yet."""
    pieces_by_place = []
    for frames, words in bind_triples(shard, layout.words):
        quotients = frames // layout.bands
        bands = (frames - quotients * layout.bands).astype(np.min_scalar_type(layout.bands))
        keys = quotients * layout.words + words
        offsets = offsets_of(np.bincount(bands, minlength=layout.bands))
        by_band = keys.take(np.argsort(bands, kind="stable"))
        pieces_by_place.append(np.split(by_band, offsets[1:-1]))
    return TaskOutput(None, [], [np.concatenate(pieces) for pieces in zip(*pieces_by_place, strict=True)])


def _counted(pieces: list[Ints], band: int, layout: _Layout, min_count: int) -> Frames:
    keys = np.concatenate(pieces, dtype=np.int64)
    sort_keys(keys)
    frame_offsets = _run_offsets(keys // layout.words)
    totals = np.diff(frame_offsets)
    is_common = totals >= min_count
    keys = keys.compress(np.repeat(is_common, totals))

    cell_offsets = _run_offsets(keys)
    keys = keys.take(cell_offsets[:-1])
    quotients = keys // layout.words
    bounds = _run_offsets(quotients)
    numbers = quotients.take(bounds[:-1]) * layout.bands + band
    words = keys - quotients * layout.words
    return Frames(numbers, totals.compress(is_common), bounds, words, np.diff(cell_offsets))


def _run_offsets(values: Ints) -> Ints:
    """The offsets of the runs of equal values."""
    is_edge = np.ones(len(values) + 1, bool)
    is_edge[1:-1] = values[1:] != values[:-1]
    return np.flatnonzero(is_edge)


def _whole_band(
    pieces: list[Ints], band: int, layout: _Layout, min_count: int, word_logs: Floats
) -> tuple[Sections, Floats]:
    return _stored(_counted(pieces, band, layout, min_count), word_logs)


def _stored(frames: Frames, word_logs: Floats) -> tuple[Sections, Floats]:
    """A band's parts of the store, and what it adds to each word's sum of squared weights."""
    frame_logs = np.repeat(logs(frames.totals), np.diff(frames.bounds))
    weights = ppmi(frames.counts, frame_logs, word_logs.take(frames.words))
    sections: Sections = {
        "triples.numbers": frames.numbers,
        "triples.totals": narrowed(frames.totals),
        "triples.bounds": narrowed(frames.bounds),
        "triples.words": narrowed(frames.words),
        "triples.counts": narrowed(frames.counts),
    }
    return sections, np.bincount(frames.words, weights * weights, len(word_logs)).astype(float)


def _cells_of_band(pieces: list[Ints], band: int, layout: _Layout, min_count: int) -> _Cells:
    frames = _counted(pieces, band, layout, min_count)
    frame_of_cell = group_of(frames.bounds)
    return _Cells(frames.numbers[frame_of_cell], frames.totals[frame_of_cell], frames.words, frames.counts)


def _strongest_of_all(bands: Iterable[_Cells], capacity: int) -> _Cells:
    """Holds little more than the store will."""
    held: list[_Cells] = []
    for band in bands:
        held.append(band)
        kept, *waiting = (len(cells.words) for cells in held)
        if 2 * sum(waiting) > kept:
            held = [_strongest(held, capacity)]
    return _strongest(held, capacity)


def _strongest(parts: list[_Cells], capacity: int) -> _Cells:
    """Each word's `capacity` cells with the largest counts; of equal ones, those whose frames have commoner words."""
    cells = _Cells(*map(np.concatenate, zip(*parts, strict=True)))
    kept = strongest(cells.words, capacity, -cells.counts, cells.frames)
    return _Cells(*(column[kept] for column in cells))


def _as_frames(cells: _Cells) -> Frames:
    order = np.lexsort((cells.words, cells.frames))
    bounds = _run_offsets(cells.frames[order])
    firsts = order[bounds[:-1]]
    return Frames(cells.frames[firsts], cells.totals[firsts], bounds, cells.words[order], cells.counts[order])
