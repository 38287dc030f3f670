"""Passes over texts that are runs of word ids. `starts` holds the texts' bounds, from 0."""

from typing import NamedTuple

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Array, group_of, positions_within, ragged
from vsatool.kernels import packed


def expand(ids: Array, starts: Array, bounds: Array, words: Array) -> tuple[Array, Array]:
    """New ids and starts, in which each id has given way to `words[bounds[id]:bounds[id + 1]]`."""
    if kernels.native:
        new_starts = np.empty(len(starts), np.int64)
        (new_ids,) = kernels.native.expand(*_text(ids, starts), bounds, packed(words, np.int32), new_starts)
        return np.frombuffer(new_ids, np.int32), new_starts
    places, ends = ragged(bounds[ids], bounds[ids + 1])
    return words[places], ends[starts]


class Tally(NamedTuple):
    counts: Array  # of each term
    holders: Array  # the texts that each term occurs in
    lengths: Array  # of each text, in words that weigh above 0
    squares: Array  # each text's sum over its terms of (count · weight)²


def tally(ids: Array, starts: Array, weights: Array) -> Tally:
    """`weights` has one for each term."""
    terms, texts = len(weights), len(starts) - 1
    if kernels.native:
        found = Tally(np.empty(terms, np.int64), np.empty(terms, np.int64), np.empty(texts, np.uint32), np.empty(texts))
        kernels.native.tally(*_text(ids, starts), packed(weights, float), *found)
        return found
    owners = group_of(starts)
    _, first, times = np.unique(owners * terms + ids, return_index=True, return_counts=True)
    values = np.zeros(len(ids))
    values[first] = times * weights[ids[first]]
    lengths = np.bincount(owners[weights[ids] > 0], minlength=texts).astype(np.uint32)
    squares = np.bincount(owners, values * values, texts).astype(float)  # adds in order, as the kernel does
    return Tally(np.bincount(ids, minlength=terms), np.bincount(ids[first], minlength=terms), lengths, squares)


class Placed(NamedTuple):
    """The arguments of `Space.bundle`."""

    rows: Array
    weights: Array
    bounds: Array
    positions: Array


def place_words(ids: Array, starts: Array, rows: Array, weights: Array) -> Placed:
    """Each word that weighs above 0, as its term's row and weight, and its position in its text from 0 to 1."""
    weights = packed(weights, np.float32)
    if kernels.native:
        size = len(ids)
        out = Placed(
            np.empty(size, np.int32), np.empty(size, np.float32), np.empty(len(starts), np.int64), np.empty(size)
        )
        kernels.native.place_words(*_text(ids, starts), packed(rows, np.int32), weights, *out)
        size = out.bounds[-1]
        return Placed(out.rows[:size], out.weights[:size], out.bounds, out.positions[:size])
    kept = np.flatnonzero(weights[ids] > 0)
    return Placed(rows[ids[kept]], weights[ids[kept]], np.searchsorted(kept, starts), positions_within(starts)[kept])


def _text(ids: Array, starts: Array) -> tuple[Array, Array]:
    return packed(ids, np.int32), packed(starts, np.int64)
