"""Documents in which words stand close, from their stored positions."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from vsatool.core.arrays import Floats, Ints
from vsatool.kernels import postings
from vsatool.search import weighting
from vsatool.search.collector import Ranking, top
from vsatool.search.scorers import Filter, passing
from vsatool.search.segments import Segments
from vsatool.search.word_index import Group, WordIndex

# The columns of the rows that the kernel gives. After these come each word's position, and then each word's count.
_DOCUMENT, _SPAN, _SHUFFLED, _POSITIONS = range(4)
_PENDING_BYTES = 1 << 20


class Windows(Struct, frozen=True):
    """The tightest window of each of the best documents."""

    ranking: Ranking
    distances: list[int]  # from the first word to the last
    groups: list[Group]  # one for each word that was typed


class WindowSearch:
    def __init__(self, index: WordIndex, segments: Segments, look_up: Callable[[str], Group]) -> None:
        self._index = index
        self._look_up = look_up
        self._segments = segments

    @cached_property
    def _lengths(self) -> Ints:
        """Of every document, as a column."""
        return np.concatenate([stored.lengths for stored in self._index.postings])[:, None]

    def closest(self, words: Sequence[str], within: int, filters: Sequence[Filter], k: int) -> Windows:
        """The k best documents that hold every word: tightest first, then in the typed order, then by BM25."""
        stop_words = self._index.analyzer.stop_words
        typed_groups = list(map(self._look_up, words))
        groups = [group for at, group in enumerate(typed_groups) if typed_groups.index(group) == at]
        typed_order = [groups.index(group) for group in typed_groups]
        idfs = [0 if word in stop_words else group.idf for word, group in zip(words, typed_groups, strict=True)]
        width = _POSITIONS + 2 * len(words)

        pending = b""  # rows, kept as bytes since most segments add none, and NumPy would cost more than the kernel
        for segment, stored in enumerate(self._index.postings):
            spans = [group.spans[segment] for group in groups]
            first = self._segments.offsets[segment]
            rows = postings.windows(stored.data, spans, stored.starts, typed_order, within, first)
            passed = passing(filters, segment) if rows else None
            if passed is not None:
                table = _table(rows, width)
                rows = table[passed[table[:, _DOCUMENT] - first]].tobytes()
            if len(pending) > _PENDING_BYTES:
                table = _table(pending, width)
                pending = table[top(self._scores(table, idfs), k)].tobytes()
            pending += rows
        return self._best(_table(pending, width), typed_groups, idfs, k)

    def _scores(self, table: Ints, idfs: Sequence[float]) -> Floats:
        """1 / (1 + words in between + ½ if they are out of order + ¼ / (1 + BM25))."""
        words = len(idfs)
        lengths = self._lengths.take(table[:, _DOCUMENT], axis=0)
        relevance = weighting.bm25(table[:, -words:], lengths, self._index.mean_length).dot(idfs)
        looseness = table[:, _SPAN] + 0.5 * table[:, _SHUFFLED]
        return 1 / (looseness + (2 - words) + 0.25 / (1 + relevance))

    def _best(self, table: Ints, groups: list[Group], idfs: Sequence[float], k: int) -> Windows:
        scores = self._scores(table, idfs)
        order = top(scores, k)
        best = table[order]
        ranking = Ranking(best[:, _DOCUMENT].tolist(), scores[order].tolist())
        return Windows(ranking, best[:, _SPAN].tolist(), groups)


def _table(rows: bytes, width: int) -> Ints:
    return np.frombuffer(rows, np.int32).reshape(-1, width)
