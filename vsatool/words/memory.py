"""The memory matrices of a TE store. M_w is zero but for column w (what stood before w) and row w (after it)."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from vsatool.core.arrays import Array, group_of, offsets_of, spans_of
from vsatool.core.threads import spread
from vsatool.kernels import pairs
from vsatool.store.reader import Store

BEFORE, AFTER = 0, 1
SQUARES = ("squares.before", "squares.after", "squares.ppmi", "squares.diagonal")  # the columns of `row_norms`


def proximity_weights(radius: int) -> Array:
    """R − d + 1 of equation 2, for each distance d."""
    return np.arange(radius, 0, -1)


class Memory:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.words: int = store.untyped["items"]
        self.pruned = store.settings["storage_dim"] is not None
        sizes = [store.length("rows.bounds", band) - 1 for band in range(store.count("rows"))]
        self._edges: list[int] = offsets_of(sizes).tolist()

    def array(self, name: str) -> Array:
        return self._store.part(name)

    def entries(self, word: int) -> pairs.Entries:
        return pairs.decode_rows(*self._row(word), self.words)

    def ppmi(self, entries: pairs.Entries, words: Sequence[int] | Array) -> Array:
        return pairs.ppmi(entries, self.array("logs.word")[words], self.array("logs.context"))

    def dots(self, query: Array, targets: Sequence[int] | None, ppmi: bool = False) -> Array:
        """`pairs.row_dots` for some words, or for all."""
        logs = self.array("logs.word") if ppmi else None

        def of(rows: tuple[Array, Array], first: int) -> Array:
            return pairs.row_dots(*rows, query, None if logs is None else logs[first : first + len(rows[1])])

        if targets is not None:
            return np.concatenate([np.zeros(0), *(of(self._row(word), word) for word in targets)])
        return np.concatenate(spread(lambda band: of(self._band(band), self._edges[band]), range(len(self._edges) - 1)))

    def mirrored(self, word: int, side: int, own: pairs.Entries) -> Array:
        """What each word in the row of `word` recorded of the same pairs, which are those on `side` of `word`.

        Only pruning can make that differ from what `word` recorded itself.
        """
        if not self.pruned:
            return own.before if side == BEFORE else own.after
        unit = np.zeros((self.words, 2))
        unit[word, 1 - side] = 1
        return self.dots(unit, own.ids.tolist()) if len(own.ids) < 1000 else self.dots(unit, None)[own.ids]

    def all_entries(self) -> Iterator[tuple[Array, pairs.Entries]]:
        """Every row, a band at a time, with the words that they belong to."""
        for band, first in enumerate(self._edges[:-1]):
            yield np.arange(first, self._edges[band + 1]), pairs.decode_rows(*self._band(band), self.words)

    @cached_property
    def sums_by_frequency(self) -> Array:
        """Σ_w M_w / f_w, as two columns: all that equation 5's Z needs."""
        sums = np.zeros((self.words, 2))
        for words, entries in self.all_entries():
            shares = (1 / self.array("counts")[words]).take(group_of(entries.bounds))
            ids = entries.ids.copy()
            sums[:, BEFORE] += np.bincount(ids, entries.before * shares, self.words)
            sums[:, AFTER] += np.bincount(ids, entries.after * shares, self.words)
        return sums

    def _band(self, band: int) -> tuple[Array, Array]:
        return self._store.part("rows", band), spans_of(self._store.part("rows.bounds", band))

    def _row(self, word: int) -> tuple[Array, Array]:
        band = bisect_right(self._edges, word) - 1
        at = word - self._edges[band]
        span = self._store.checked("rows.bounds", band, at, at + 2)[None]
        data, check = self._store.sparse_part("rows", band)
        check(*span[0].tolist())
        return data, span


class SmallMemory(Memory):
    """The memory matrices of a little text, made on the spot. It serves every measure but `ppmi`."""

    def __init__(self, ids: Array, starts: Array, words: int, radius: int) -> None:
        self.words, self.pruned, self._edges = words, False, [0, words]
        rows = pairs.count_pairs(ids, starts, proximity_weights(radius), words)
        self._data, self._spans = rows.data, spans_of(rows.all_bounds(0, words))
        squares = pairs.row_norms(self._data, self._spans, np.zeros(words), np.zeros(words), 0)
        self._arrays = dict(zip(SQUARES, squares.T, strict=True))
        self._arrays["counts"] = np.maximum(np.bincount(ids[ids >= 0], minlength=words), 1)

    def array(self, name: str) -> Array:
        return self._arrays[name]

    def _band(self, band: int) -> tuple[Array, Array]:
        return self._data, self._spans

    def _row(self, word: int) -> tuple[Array, Array]:
        return self._data, self._spans[word : word + 1]
