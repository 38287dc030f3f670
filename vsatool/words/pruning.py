"""Storage vectors of fixed dimension (§3.4), which are lists of (T CF) pairs.

T is the term-id, which counts from 1 and is negative for a word that stood before. CF is the co-occurrence frequency.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Ints, group_of, offsets_of, ragged, spans_of
from vsatool.kernels import pairs
from vsatool.kernels.streams import StorageVectors, evict_pairs
from vsatool.words.numbering import Shard


class SignedPairs(NamedTuple):
    """The (T CF) pairs of some words, end to end."""

    owners: Ints  # the word whose storage vector holds the pair
    terms: Ints  # T
    counts: Ints  # CF


def signed_pairs(entries: pairs.Entries, words: Ints) -> SignedPairs:
    """The storage vectors of `words`, from their rows. A word's pair with itself counts once, as positive."""
    owners = np.repeat(words[group_of(entries.bounds)], 2)
    term_ids = entries.ids + 1
    terms = np.column_stack([-term_ids, term_ids]).ravel()
    counts = np.column_stack([entries.before, entries.after]).ravel()
    before_itself = terms == -(owners + 1)
    kept = (counts > 0) & ~before_itself
    return SignedPairs(owners[kept], terms[kept], counts[kept])


def _as_rows(signed: SignedPairs) -> pairs.Rows:
    """The inverse of `signed_pairs`."""
    ids = np.abs(signed.terms).astype(np.int64) - 1
    is_before = (signed.terms < 0) | (ids == signed.owners)
    is_after = signed.terms > 0
    return pairs.encode_rows(signed.owners, ids, signed.counts * is_before, signed.counts * is_after)


def keep_strongest(rows: pairs.Rows, vocabulary_size: int, capacity: int) -> pairs.Rows:
    """Each word's `capacity` pairs with the largest CF; of equal ones, those with the commoner word."""
    signed = signed_pairs(pairs.decode_rows(rows.data, spans_of(rows.bounds), vocabulary_size), rows.words)
    kept = strongest(signed.owners, capacity, -signed.counts)
    return _as_rows(SignedPairs(*(column[kept] for column in signed)))


def strongest(owners: Ints, capacity: int, *keys: Ints) -> Ints:
    """The positions of each owner's first `capacity` items, in the order of the first key and then of the next."""
    order = np.lexsort((*reversed(keys), owners))
    first_of_owner = offsets_of(np.bincount(owners))
    ranks = np.arange(len(order)) - first_of_owner[owners[order]]
    return order[ranks < capacity]


def cfr_cut_off(
    shards: Iterable[Shard], frequency: Ints, radius: int, capacity: int, threshold: float
) -> StorageVectors:
    """§3.4's co-occurrence frequency ratio cut-off: in a full vector, a pair with CF / F_w below `threshold` gives way.

    What is kept depends on the order of the text, so this cannot be shared among workers.
    """
    most_neighbours = 2 * radius * frequency  # a rare word can never fill its vector, so it gets less room
    offsets = offsets_of(np.minimum(most_neighbours, capacity))
    terms = np.zeros(offsets[-1], np.int32)
    counts = np.zeros(offsets[-1], np.int64)
    vectors = StorageVectors(offsets, terms, counts, sizes=np.zeros_like(frequency), seen=np.zeros_like(frequency))
    for shard in shards:
        evict_pairs(shard.ids, shard.starts, radius, threshold, vectors)
    return vectors


def rows_of(vectors: StorageVectors, words: range) -> pairs.Rows:
    """The storage vectors of some words, as coded rows."""
    starts = vectors.bounds[words.start : words.stop]
    sizes = vectors.sizes[words.start : words.stop]
    positions, offsets = ragged(starts, starts + sizes)
    owners = words.start + group_of(offsets)
    return _as_rows(SignedPairs(owners, vectors.terms[positions], vectors.counts[positions]))
