"""The memory matrices of §3. M_w is zero but for column w (what stood before w) and row w (what stood after it).

So M_w is kept as one coded row of entries: each is another word's id, with its count in the column and in the row.
A store holds these rows in bands, which are runs of consecutive words.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from vsatool.core.arrays import Bytes, Floats, Ints, group_of, offsets_of, spans_of
from vsatool.core.parallel import spread
from vsatool.kernels import pairs
from vsatool.store.reader import Store
from vsatool.words.header import WordStoreSettings

BEFORE, AFTER = 0, 1  # the two sides of a word: the column of its memory matrix, and the row
SQUARES = ("squares.before", "squares.after", "squares.ppmi", "squares.diagonal")  # the columns of `row_norms`
_LANES = 4  # sums that threads may share. Their number is fixed, so that rounding is the same on any machine
_MANY_ROWS = 1000  # from here on, one scan of all the rows is quicker than finding each


def equal_weights(radius: int) -> Ints:
    """Equation 1, the binding process: each word in the context window counts once, whatever its distance."""
    return np.ones(radius, np.int64)


def proximity_weights(radius: int) -> Ints:
    """Equation 2, binding with proximity scaling: R − d + 1, for each distance d from 1 to the radius R."""
    return np.arange(radius, 0, -1)


def opposite(side: int) -> int:
    return AFTER if side == BEFORE else BEFORE


def counts_on(entries: pairs.Entries, side: int) -> Ints:
    return entries.before if side == BEFORE else entries.after


class Memory:
    """The memory matrices of a TE store, read from the file as they are needed."""

    def __init__(self, store: Store, prefix: str = "") -> None:
        """With the `prefix` "stems.", these are the matrices of stems, which serve the measure `ppmi` alone."""
        self._store = store
        self._prefix = prefix
        self.words = store.length(f"{prefix}logs.word", 0)  # N, the size of the vocabulary
        settings = store.settings_as(WordStoreSettings)
        self.pruned = settings.storage_dim is not None
        self.adjacent_weight = 1 if settings.equal_weights else settings.radius or 1  # what a pair adds at most
        sizes = [store.length(f"{prefix}rows.bounds", band) - 1 for band in range(store.count(f"{prefix}rows"))]
        self._band_offsets: list[int] = offsets_of(sizes).tolist()

    @property
    def frequency(self) -> Ints:
        """f_w, the vocabulary frequency of each word."""
        return self._store.array("counts", np.int64)

    @property
    def stop_words(self) -> Ints:
        """The ids of the stop words that are bound."""
        return self._store.array("hidden", np.integer)

    def array(self, name: str) -> Floats:
        """What the build worked out for each word: one of `SQUARES`, "logs.word" or "logs.context"."""
        return self._store.array(self._prefix + name, np.float64)

    def squares(self, side: int) -> Floats:
        """For each word, the squared length of its matrix's column (BEFORE) or row (AFTER)."""
        return self.array(SQUARES[side])

    def entries(self, word: int) -> pairs.Entries:
        """The cells of M_word that are not 0."""
        return pairs.decode_rows(*self._rows(range(word, word + 1)), self.words)

    def all_entries(self) -> Iterator[tuple[Ints, pairs.Entries]]:
        """Every row, a band at a time, with the words that they belong to."""
        for band in self._bands:
            yield np.arange(band.start, band.stop), pairs.decode_rows(*self._rows(band), self.words)

    def ppmi(self, entries: pairs.Entries, words: Sequence[int] | Ints) -> Floats:
        """The positive PMI of each entry in the rows of `words`."""
        word_logs = self.array("logs.word")[words]
        return pairs.ppmi(entries, word_logs, self.array("logs.context"))

    def contexts(self, word: int, least: int = 0) -> Ints:
        """The words with which a word has a positive PMI, and in any case the `least` with which it is greatest."""
        entries = self.entries(word)
        is_context = self.ppmi(entries, [word]) > 0
        strengths = np.log(entries.before + entries.after) - self.array("logs.context")[entries.ids]
        is_context[np.argsort(-strengths, kind="stable")[:least]] = True
        return entries.ids[is_context]

    def dots(self, query: Floats, targets: Sequence[int] | None, ppmi: bool = False) -> Floats:
        """The scalar product of `query` with the rows of some words, or of all. `pairs.row_dots` describes `query`."""
        word_logs = self.array("logs.word") if ppmi else None

        def dots_with(words: range) -> Floats:
            logs = None if word_logs is None else word_logs[words.start : words.stop]
            return pairs.row_dots(*self._rows(words), query, logs)

        if targets is None:
            products = spread(dots_with, self._bands)
        elif len(targets) >= _MANY_ROWS:
            return self.dots(query, None, ppmi).take(targets)
        else:
            products = [dots_with(range(word, word + 1)) for word in targets]
        return np.concatenate(products) if products else np.zeros(0)

    def ppmi_dots(self, contexts: Ints, weights: Floats, words: int) -> Floats:
        """The scalar product of a sparse vector with the PPMI rows of the first `words` words. `contexts` must rise.

        It reads only the rows of `contexts`, which a store that is not pruned has as its columns too.
        """
        weights_and_logs = np.column_stack([weights, self.array("logs.context")[contexts]])
        word_logs = self.array("logs.word")
        cuts = np.searchsorted(contexts, self._band_offsets).tolist()
        pieces = []
        for start, stop in pairwise(cuts):
            if start < stop:
                first, last = contexts.item(start), contexts.item(stop - 1)
                data, spans = self._rows(range(first, last + 1))
                pieces.append((data, spans[contexts[start:stop] - first], weights_and_logs[start:stop]))

        lane_sums = np.zeros((_LANES, words))  # as one block, it is large enough to be given huge pages

        def add_lane(lane: int) -> None:
            for data, spans, numbers in pieces:
                pairs.add_columns(data, spans[lane::_LANES], numbers[lane::_LANES], word_logs, lane_sums[lane])

        spread(add_lane, range(_LANES))
        return lane_sums.sum(axis=0)

    def mirrored(self, word: int, side: int, entries: pairs.Entries) -> Ints | Floats:
        """What each word in `entries`, the row of `word`, recorded of the pairs that lie on `side` of `word`.

        Only pruning can make that differ from what `word` recorded itself.
        """
        if not self.pruned:
            return counts_on(entries, side)
        selector = np.zeros((self.words, 2))
        selector[word, opposite(side)] = 1
        return self.dots(selector, entries.ids.tolist())

    @cached_property
    def sums_by_frequency(self) -> Floats:
        """Σ_w M_w / f_w, with a column for each side: all that equation 5's Z needs."""
        sums = np.zeros((self.words, 2))
        for words, entries in self.all_entries():
            row_weights = 1 / self.frequency[words]
            weights = row_weights.take(group_of(entries.bounds))
            ids = entries.ids.copy()  # contiguous, or each `bincount` would copy it
            sums[:, BEFORE] += np.bincount(ids, entries.before * weights, self.words)
            sums[:, AFTER] += np.bincount(ids, entries.after * weights, self.words)
        return sums

    @property
    def _bands(self) -> list[range]:
        return [range(first, stop) for first, stop in pairwise(self._band_offsets)]

    def _rows(self, words: range) -> tuple[Bytes, Ints]:
        """The coded rows of some words of one band, and their spans. The rest of it is neither read nor checked."""
        band = bisect_right(self._band_offsets, words.start) - 1
        start = words.start - self._band_offsets[band]
        offsets = self._store.checked(f"{self._prefix}rows.bounds", band, start, start + len(words) + 1)
        data = self._store.checked(f"{self._prefix}rows", band, offsets.item(0), offsets.item(-1))
        return data, spans_of(offsets - offsets[0])


class SmallMemory(Memory):
    """The memory matrices of a little text, made on the spot. It serves every measure but `ppmi`."""

    def __init__(self, ids: Ints, starts: Ints, words: int, radius: int) -> None:
        """`ids` is the text, with -1 for a word that is not bound, and `starts` has the offsets of its documents."""
        self.words = words
        self.pruned = False
        self.adjacent_weight = radius
        self._band_offsets = [0, words]

        rows = pairs.count_pairs(ids, starts, proximity_weights(radius), words)
        self._data, self._spans = rows.data, spans_of(rows.all_bounds(0, words))
        no_logs = np.zeros(words)
        squares = pairs.row_norms(self._data, self._spans, no_logs, no_logs, 0)
        self._squares = dict(zip(SQUARES, squares.T, strict=True))

        occurrences = np.bincount(ids[ids >= 0], minlength=words)
        self._frequency = np.maximum(occurrences, 1)  # equation 5 divides by it

    @property
    def frequency(self) -> Ints:
        return self._frequency

    @property
    def stop_words(self) -> Ints:
        return np.zeros(0, np.int64)

    def array(self, name: str) -> Floats:
        return self._squares[name]

    def _rows(self, words: range) -> tuple[Bytes, Ints]:
        return self._data, self._spans[words.start : words.stop]
