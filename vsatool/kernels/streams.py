"""Loops that walk text in order and update a word's state in place. An id of -1 only holds its place."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Array
from vsatool.kernels import packed


class StorageVectors(NamedTuple):
    """Lists of (T CF) pairs. Word w has room from `bounds[w]` to `bounds[w + 1]`, and fills `sizes[w]` of it."""

    bounds: Array
    terms: Array
    counts: Array
    sizes: Array
    seen: Array


def evict_pairs(ids: Array, starts: Array, radius: int, threshold: float, state: StorageVectors) -> None:
    """Binds text into storage vectors of fixed size, as §3.4 of the TE paper does.

    When a list is full, a new pair replaces the first whose CF, over the word's frequency so far, is below
    `threshold`, and goes to the end. If there is none, the new pair is dropped.
    """
    if kernels.native:
        text = packed(ids, np.int32), packed(starts, np.int64)
        kernels.native.evict_pairs(*text, state.bounds, packed([threshold], float), *state[1:], radius)
        return
    for start, stop in pairwise(starts.tolist()):
        words = ids[start:stop].tolist()
        for i, word in enumerate(words):
            if word < 0:
                continue
            state.seen[word] += 1
            first, last = state.bounds[word], state.bounds[word] + state.sizes[word]
            pairs = dict(zip(state.terms[first:last].tolist(), state.counts[first:last].tolist(), strict=True))
            for j in range(max(i - radius, 0), min(i + radius + 1, len(words))):
                if j == i or words[j] < 0 or (j < i and words[j] == word):  # a word's pair with itself counts once
                    continue
                term = (words[j] + 1) * (-1 if j < i else 1)
                if term not in pairs and first + len(pairs) == state.bounds[word + 1]:
                    weak = next((old for old, count in pairs.items() if count < threshold * state.seen[word]), None)
                    if weak is None:
                        continue
                    del pairs[weak]
                pairs[term] = pairs.get(term, 0) + radius + 1 - abs(i - j)
            state.sizes[word] = len(pairs)
            state.terms[first : first + len(pairs)] = list(pairs)
            state.counts[first : first + len(pairs)] = list(pairs.values())


def bind_in_order(left: Array, right: Array) -> Array:
    """BEAGLE's binding, on spectra whose bins are phases in quarter turns.

    Adding phases is circular convolution. Turning the two sides by different steps keeps it from commuting.
    """
    return (np.roll(left, 1) + np.roll(right, len(right) // 2)) & 3


def order_sums(ids: Array, starts: Array, phases: Array, radius: int, out: Array, lane: int, lanes: int) -> None:
    """Adds to each word's row of `out` every n-gram around it within `radius`: real parts, then imaginary ones.

    The last row of `phases` is the placeholder that stands for the word itself. Only words whose id is `lane` modulo
    `lanes` are updated, so that threads can share `out`.
    """
    if kernels.native:
        text = packed(ids, np.int32), packed(starts, np.int64)
        kernels.native.order_sums(*text, phases, out, phases.shape[1], radius, lane, lanes)
        return
    circle = np.array([[1, 0, -1, 0], [0, 1, 0, -1]], np.float32)
    for start, stop in pairwise(starts.tolist()):
        words = ids[start:stop].tolist()
        for i, word in enumerate(words):
            if word < 0 or word % lanes != lane:
                continue
            for first in range(max(i - radius, 0), i + 1):
                gram = phases[-1 if first == i else words[first]]
                for last in range(first + 1, min(i + radius + 1, len(words))):
                    if words[first] < 0 or words[last] < 0:
                        break
                    gram = bind_in_order(gram, phases[-1 if last == i else words[last]])
                    if last >= i:
                        out[word] += circle[:, gram].ravel()
