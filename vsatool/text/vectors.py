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
    used = np.zeros(len(weights), bool)
    used[tokens.ids] = True
    used &= weights > 0
    kept = np.flatnonzero(used.take(tokens.ids))
    ids = tokens.ids.take(kept)
    positions = positions_within(tokens.starts, kept) if positional else np.full(len(ids), np.nan)
    vectors = space.elemental("term", compress(tokens.words, used.tolist()))
    rows = (np.cumsum(used, dtype=np.int32) - 1).take(ids)
    return space.bundle(vectors, rows, weights.take(ids), np.searchsorted(kept, tokens.starts), positions)
