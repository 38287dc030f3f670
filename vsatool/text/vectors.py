"""Documents as vectors."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from vsatool.algebra import Space
from vsatool.algebra.orthography import positions_within
from vsatool.arrays import Array, batches
from vsatool.inputs.tokens import Tokens
from vsatool.store.vectors import PART_BYTES


def vector_batches(space: Space, starts: Array) -> Iterator[tuple[int, int]]:
    """Runs of documents whose vectors, and whose words' vectors, are few enough to hold at once."""
    return batches(starts, 32 * PART_BYTES // space.vector_bytes, PART_BYTES // space.vector_bytes)


def document_vectors(space: Space, tokens: Tokens, weights: Array, positional: bool) -> Array:
    """§6.2: the sum of each word's vector, weighted and bound to its position; or plain Random Indexing."""
    in_sum = weights > 0
    kept = np.flatnonzero(in_sum.take(tokens.ids))
    ids = tokens.ids.take(kept)
    if len(ids) < len(weights):  # a small part of a shard, perhaps as its vectors are large
        in_sum = np.bincount(ids, minlength=len(weights)) > 0
    vectors = space.elemental("term", compress(tokens.words, in_sum.tolist()))
    rows = (np.cumsum(in_sum, dtype=np.int32) - 1).take(ids)
    positions = positions_within(tokens.starts, kept) if positional else np.full(len(ids), np.nan)
    bounds = np.searchsorted(kept, tokens.starts)
    return space.bundle(vectors, rows, weights.astype(np.float32).take(ids), bounds, positions)
