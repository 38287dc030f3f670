"""Word positions. A term's list holds the gaps between its places in a segment, as varints.

`starts` always holds the place of each document's first word, and then the number of words.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from vsatool import kernels
from vsatool.arrays import Array, group_of
from vsatool.kernels import packed, varints


def repeats(ids: Array, starts: Array, terms: int) -> tuple[Array, Array]:
    """How often each word's term occurs in its document, and in how many documents each term occurs."""
    if kernels.native:
        out, documents = np.empty(len(ids), np.int32), np.zeros(terms, np.int64)
        kernels.native.repeats(packed(ids, np.int32), packed(starts, np.int64), out, documents)
        return out, documents
    pairs, which, counts = np.unique(group_of(starts) * terms + ids, return_inverse=True, return_counts=True)
    return counts[which].astype(np.int32), np.bincount(pairs % max(terms, 1), minlength=terms)


def invert(ids: Array, terms: int) -> tuple[Array, Array]:
    """The lists of all terms, end to end, and their bounds."""
    if kernels.native:
        bounds = np.empty(terms + 1, np.int64)
        return np.frombuffer(kernels.native.invert(packed(ids, np.int32), bounds)[0], np.uint8), bounds
    places = np.argsort(ids, kind="stable")
    gaps = np.where(np.diff(ids[places], prepend=-1) == 0, np.diff(places, prepend=0), places)
    data, bounds = varints.encode(gaps)
    return data, bounds[np.searchsorted(ids[places], np.arange(terms + 1))]


def term_counts(lists: Array, spans: Array, starts: Array) -> Array:
    """A row (term, document, count, first position) for each document in each of the lists at `spans`."""
    if kernels.native:
        (rows,) = kernels.native.term_counts(lists, packed(spans, np.int64), packed(starts, np.uint32))
        return np.frombuffer(rows, np.int32).reshape(-1, 4)
    found = [np.zeros((0, 4), np.int32)]
    for term, span in enumerate(spans):
        places, documents = _read(lists, span, starts)
        documents, first, counts = np.unique(documents, return_index=True, return_counts=True)
        found.append(np.column_stack([np.full(len(first), term), documents, counts, places[first] - starts[documents]]))
    return np.concatenate(found).astype(np.int32)


def windows(lists: Array, spans: Array, starts: Array, words: Sequence[int]) -> Array:
    """The tightest window in each document that holds all of `words`, which are indexes into `spans`.

    A row is the document, the last position less the first, 1 if no such window has the words in order, then each
    word's position, then each word's count in the document.
    """
    if kernels.native:
        arguments = packed(spans, np.int64), packed(starts, np.uint32), packed(words, np.int32)
        return np.frombuffer(kernels.native.windows(lists, *arguments)[0], np.int32).reshape(-1, 3 + 2 * len(words))
    read = [_read(lists, span, starts) for span in spans]
    rows = []
    for document in sorted(set.intersection(*(set(documents.tolist()) for _, documents in read))):
        own = [(places[documents == document] - int(starts[document])).tolist() for places, documents in read]
        found = [
            (max(window) - min(window), not ordered, min(window), window)
            for ordered in (True, False)
            for start in {place for places in own for place in places}
            if (window := _window_from(start, own, words, ordered))
        ]
        if found:
            span, shuffled, _, window = min(found)
            rows.append([document, span, shuffled, *window, *(len(own[word]) for word in words)])
    return np.array(rows, np.int32).reshape(-1, 3 + 2 * len(words))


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


def _read(lists: Array, span: Array, starts: Array) -> tuple[Array, Array]:
    places = np.cumsum(varints.decode(lists[span[0] : span[1]]))
    if len(places) and places[-1] >= starts[-1]:
        raise IndexError("a position is out of range")
    return places, np.searchsorted(starts, places, side="right") - 1
