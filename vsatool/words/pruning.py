"""Storage vectors of fixed size (§3.4). A (T CF) pair has T = ±(id + 1), negative for a word that stood before."""

from collections.abc import Iterable

import numpy as np

from vsatool.core.arrays import Array, group_of, offsets_of, ragged, spans_of
from vsatool.kernels import pairs
from vsatool.kernels.streams import StorageVectors, evict_pairs
from vsatool.words.lexicon import Numbered


def signed_pairs(entries: pairs.Entries, words: Array) -> tuple[Array, Array, Array]:
    """Owner, T and CF of each pair in the rows of `words`. A word's pair with itself counts once, as positive."""
    owners = np.repeat(words[group_of(entries.bounds)], 2)
    terms = np.column_stack([-entries.ids - 1, entries.ids + 1]).ravel()
    counts = np.column_stack([entries.before, entries.after]).ravel()
    kept = (counts > 0) & (terms != -owners - 1)
    return owners[kept], terms[kept], counts[kept]


def _rows_of(owners: Array, terms: Array, counts: Array) -> pairs.Rows:
    ids = np.abs(terms).astype(np.int64) - 1
    return pairs.encode_rows(owners, ids, counts * ((terms < 0) | (ids == owners)), counts * (terms > 0))


def keep_strongest(rows: pairs.Rows, words: int, most: int) -> pairs.Rows:
    """Each word's `most` largest counts; of equal ones, those with the commoner word."""
    owners, terms, counts = signed_pairs(pairs.decode_rows(rows.data, spans_of(rows.bounds), words), rows.words)
    order = np.lexsort((-counts, owners))
    kept = order[np.arange(len(order)) - np.searchsorted(owners, owners) < most]
    return _rows_of(owners[kept], terms[kept], counts[kept])


def stream(shards: Iterable[Numbered], counts: Array, radius: int, most: int, threshold: float) -> StorageVectors:
    """The paper's eviction by co-occurrence frequency ratio. It depends on the order of the text, so it is serial."""
    bounds = offsets_of(np.minimum(2 * radius * counts, most))
    room = np.zeros(bounds[-1], np.int32), np.zeros(bounds[-1], np.int64)
    state = StorageVectors(bounds, *room, np.zeros_like(counts), np.zeros_like(counts))
    for shard in shards:
        evict_pairs(shard.known.take(shard.ids), shard.starts, radius, threshold, state)
    return state


def streamed_rows(state: StorageVectors, first: int, stop: int) -> pairs.Rows:
    starts = state.bounds[first:stop]
    places, bounds = ragged(starts, starts + state.sizes[first:stop])
    return _rows_of(first + group_of(bounds), state.terms[places], state.counts[places])
