"""Word positions. A term's list holds the gaps between its places in a segment, as varints.

`starts` always holds the place of each document's first word, and then the number of words. `spans` holds the start
and end, in turn, of some lists. Stored arrays are uint32.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vsatool import kernels
from vsatool.core.arrays import Array
from vsatool.kernels import packed, varints


def invert(ids: Array, terms: int) -> tuple[Array, Array]:
    """The lists of all terms, end to end, and their bounds."""
    if kernels.native:
        bounds = np.empty(terms + 1, np.int64)
        return np.frombuffer(kernels.native.invert(packed(ids, np.int32), bounds)[0], np.uint8), bounds
    places = np.argsort(ids, kind="stable")
    gaps = np.where(np.diff(ids[places], prepend=-1) == 0, np.diff(places, prepend=0), places)
    data, bounds = varints.encode(gaps)
    return data, bounds[np.searchsorted(ids[places], np.arange(terms + 1))]


def term_counts(lists: Array, spans: Sequence[int], starts: Array) -> Array:
    """A row (term, document, count, first position) for each document in each of the lists at `spans`."""
    if kernels.native:
        return np.frombuffer(kernels.native.term_counts(lists, array("q", spans), starts)[0], np.int32).reshape(-1, 4)
    found = [np.zeros((0, 4), np.int32)]
    for term, (places, documents) in enumerate(_read(lists, spans, starts)):
        documents, first, counts = np.unique(documents, return_index=True, return_counts=True)
        found.append(np.column_stack([np.full(len(first), term), documents, counts, places[first] - starts[documents]]))
    return np.concatenate(found).astype(np.int32)


class Phrase(NamedTuple):
    words: Sequence[int]  # each an index into the lists
    weights: Sequence[float]  # each word's, and then a and b: BM25 damps a count n to n / (n + a + b · length)
    within: int


def windows(lists: Array, spans: Sequence[int], starts: Array, lengths: Array, phrase: Phrase, base: int) -> bytes:
    """The tightest window in each document that holds all the words, as rows of float64.

    A row is the score, `base` plus the document, the last position less the first, and each word's position. The score
    is 1 / (1 + words in between + ½ if no such window has the words in order + ¼ / (1 + BM25)).
    """
    words, weights, within = phrase
    if kernels.native:
        numbers = array("i", words), lengths, array("d", weights), base, within
        return kernels.native.windows(lists, array("q", spans), starts, *numbers)[0]
    read, rows = list(_read(lists, spans, starts)), array("d")
    for document in sorted(set.intersection(*(set(documents.tolist()) for _, documents in read))):
        own = [(places[documents == document] - int(starts[document])).tolist() for places, documents in read]
        found = [
            (max(window) - min(window), not ordered, min(window), window)
            for ordered in (True, False)
            for start in {place for places in own for place in places}
            if (window := _window_from(start, own, words, ordered))
        ]
        if found and min(found)[0] <= within:
            span, shuffled, _, window = min(found)
            relevance, damping = 0.0, weights[-2] + weights[-1] * int(lengths[document])
            for word, weight in zip(words, weights, strict=False):
                relevance += weight * len(own[word]) / (len(own[word]) + damping)
            score = 1 / (span + 2 - len(words) + shuffled / 2 + 0.25 / (1 + relevance))
            rows.extend([score, base + document, span, *window])
    return rows.tobytes()


def _window_from(start: int, places: list[list[int]], words: Sequence[int], ordered: bool) -> list[int] | None:
    """Each word's earliest free place from `start` on, or None if a word has none."""
    window: list[int] = []
    floors = dict.fromkeys(words, start)
    for word in words:
        at = bisect_left(places[word], window[-1] + 1 if ordered and window else floors[word])
        if at == len(places[word]):
            return None
        window.append(places[word][at])
        floors[word] = window[-1] + 1
    return window


def _read(lists: Array, spans: Sequence[int], starts: Array) -> Iterator[tuple[Array, Array]]:
    """Each list's places, and their documents."""
    for start, end in zip(spans[::2], spans[1::2], strict=True):
        places = np.cumsum(varints.decode(lists[start:end]))
        if len(places) and places[-1] >= starts[-1]:
            raise IndexError("a position is out of range")
        yield places, np.searchsorted(starts, places, side="right") - 1
