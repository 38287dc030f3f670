"""Passes over texts that are runs of word ids. `starts` holds the texts' offsets, from 0."""

from typing import NamedTuple

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Floats, Ints, group_of, positions_within, ragged
from vsatool.kernels import packed


def expand(ids: Ints, starts: Ints, offsets: Ints, words: Ints) -> tuple[Ints, Ints]:
    """New ids and starts, in which each id has given way to `words[offsets[id]:offsets[id + 1]]`."""
    if kernels.native:
        new_starts = np.empty(len(starts), np.int64)
        texts = packed(ids, np.int32), packed(starts, np.int64)
        (new_ids,) = kernels.native.expand(*texts, packed(offsets, np.int64), packed(words, np.int32), new_starts)
        return np.frombuffer(new_ids, np.int32), new_starts
    indexes, new_offsets = ragged(offsets[ids], offsets[ids + 1])
    return words[indexes], new_offsets[starts]


class Tally(NamedTuple):
    counts: Ints  # of each term
    document_frequency: Ints  # of each term
    lengths: Ints  # of each text, in words that weigh above 0


def tally(ids: Ints, starts: Ints, weights: Floats, multiplicity: Ints | None = None) -> Tally:
    """Counts the terms of some texts. `weights` has one for each term.

    `multiplicity` says how many records each text stands for, and so how often it counts in `counts` and
    `document_frequency`.
    """
    term_count, text_count = len(weights), len(starts) - 1
    if multiplicity is not None and len(multiplicity) != text_count:
        raise IndexError("each text needs a multiplicity")
    counts = np.zeros(term_count, np.int64)
    document_frequency = np.zeros(term_count, np.int64)
    if kernels.native:
        result = Tally(counts, document_frequency, np.empty(text_count, np.uint32))
        texts = packed(ids, np.int32), packed(starts, np.int64)
        records = b"" if multiplicity is None else packed(multiplicity, np.int64)
        kernels.native.tally(*texts, packed(weights, np.float64), records, *result)
        return result

    text_of = group_of(starts)
    _, firsts = np.unique(text_of * term_count + ids, return_index=True)
    if multiplicity is None:
        multiplicity = np.ones(text_count, np.int64)
    records_of = multiplicity[text_of].astype(np.int64)
    np.add.at(counts, ids, records_of)
    np.add.at(document_frequency, ids[firsts], records_of[firsts])
    lengths = np.bincount(text_of[weights[ids] > 0], minlength=text_count)
    return Tally(counts, document_frequency, lengths.astype(np.uint32))


class Placed(NamedTuple):
    """The arguments of `Space.bundle`."""

    rows: Ints
    weights: Floats
    offsets: Ints
    positions: Floats


def place_words(ids: Ints, starts: Ints, rows: Ints, weights: Floats) -> Placed:
    """Each word that weighs above 0, as its term's row and weight, and its position in its text from 0 to 1."""
    weights = packed(weights, np.float32)
    if kernels.native:
        room = Placed(
            rows=np.empty(len(ids), np.int32),
            weights=np.empty(len(ids), np.float32),
            offsets=np.empty(len(starts), np.int64),
            positions=np.empty(len(ids)),
        )
        texts = packed(ids, np.int32), packed(starts, np.int64)
        kernels.native.place_words(*texts, packed(rows, np.int32), weights, *room)
        size = room.offsets[-1]
        return Placed(room.rows[:size], room.weights[:size], room.offsets, room.positions[:size])
    kept = np.flatnonzero(weights[ids] > 0)
    kept_ids = ids[kept]
    return Placed(rows[kept_ids], weights[kept_ids], np.searchsorted(kept, starts), positions_within(starts)[kept])
