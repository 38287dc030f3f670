"""Loops that walk text in order and update a word's state in place. An id of -1 only holds its place."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Bytes, Floats, Ints
from vsatool.kernels import packed


class StorageVectors(NamedTuple):
    """Lists of (T CF) pairs. Word w has room from `bounds[w]` to `bounds[w + 1]`, and fills `sizes[w]` of it."""

    bounds: Ints
    terms: Ints  # T: the other word's id plus 1, negated if it came first
    counts: Ints  # CF
    sizes: Ints
    seen: Ints  # each word's frequency so far


def evict_pairs(ids: Ints, starts: Ints, radius: int, threshold: float, state: StorageVectors) -> None:
    """Binds text into storage vectors of fixed size, as §3.4 of the TE paper does.

    When a list is full, a new pair replaces the first whose CF, over the word's frequency so far, is below
    `threshold`, and goes to the end. If there is none, the new pair is dropped.
    """
    if kernels.native:
        texts = packed(ids, np.int32), packed(starts, np.int64)
        updated = state.terms, state.counts, state.sizes, state.seen
        kernels.native.evict_pairs(*texts, state.bounds, packed([threshold], np.float64), *updated, radius)
        return
    for words in _texts(ids, starts):
        for focus, word in enumerate(words):
            if word >= 0:
                _store_pairs(state, word, _neighbours(words, focus, radius), threshold)


def _texts(ids: Ints, starts: Ints) -> Iterator[list[int]]:
    for start, stop in pairwise(starts.tolist()):
        yield ids[start:stop].tolist()


def _neighbours(words: list[int], focus: int, radius: int) -> Iterator[tuple[int, int]]:
    """The T and the weight of each word in the window around `focus`."""
    for position in range(max(focus - radius, 0), focus):
        word = words[position]
        if word >= 0 and word != words[focus]:  # a word's pair with itself counts once
            yield -(word + 1), radius + 1 - (focus - position)
    for distance, word in enumerate(words[focus + 1 : focus + 1 + radius], 1):
        if word >= 0:
            yield word + 1, radius + 1 - distance


def _store_pairs(state: StorageVectors, word: int, neighbours: Iterator[tuple[int, int]], threshold: float) -> None:
    state.seen[word] += 1
    weak_below = threshold * state.seen[word]
    start, stop = state.bounds[word : word + 2]
    filled = slice(start, start + state.sizes[word])
    pairs = dict(zip(state.terms[filled].tolist(), state.counts[filled].tolist(), strict=True))
    for term, weight in neighbours:
        if term not in pairs and len(pairs) == stop - start:
            evicted = next((old for old, count in pairs.items() if count < weak_below), None)
            if evicted is None:
                continue
            del pairs[evicted]
        pairs[term] = pairs.get(term, 0) + weight
    filled = slice(start, start + len(pairs))
    state.terms[filled] = list(pairs)
    state.counts[filled] = list(pairs.values())
    state.sizes[word] = len(pairs)


def bind_in_order(left: Bytes, right: Bytes) -> Bytes:
    """BEAGLE's binding, on spectra whose bins are phases in quarter turns.

    Adding phases is circular convolution. Turning the two sides by different steps keeps it from commuting.
    """
    turned_left = np.roll(left, 1)
    turned_right = np.roll(right, len(right) // 2)
    return (turned_left + turned_right) & np.uint8(3)


def order_sums(ids: Ints, starts: Ints, phases: Bytes, radius: int, out: Floats, lane: int, lanes: int) -> None:
    """Adds to each word's row of `out` every n-gram around it within `radius`: real parts, then imaginary ones.

    The last row of `phases` is the placeholder that stands for the word itself. Only words whose id is `lane` modulo
    `lanes` are updated, so that threads can share `out`.
    """
    if kernels.native:
        texts = packed(ids, np.int32), packed(starts, np.int64)
        kernels.native.order_sums(*texts, phases, out, phases.shape[1], radius, lane, lanes)
        return
    cosines_and_sines = np.array([[1, 0, -1, 0], [0, 1, 0, -1]], np.float32)
    for words in _texts(ids, starts):
        for focus, word in enumerate(words):
            if word < 0 or word % lanes != lane:
                continue
            for ngram in _ngrams(words, focus, phases, radius):
                out[word] += cosines_and_sines[:, ngram].ravel()


def _ngrams(words: list[int], focus: int, phases: Bytes, radius: int) -> Iterator[Bytes]:
    """The binding of every run of two or more words that takes in `focus`, and no id of -1."""

    def phases_at(position: int) -> Bytes:
        row = -1 if position == focus else words[position]
        return phases[row]

    stop = min(focus + radius + 1, len(words))
    for first in range(max(focus - radius, 0), focus + 1):
        ngram = phases_at(first)
        for last in range(first + 1, stop):
            if words[first] < 0 or words[last] < 0:
                break
            ngram = bind_in_order(ngram, phases_at(last))
            if last >= focus:
                yield ngram
