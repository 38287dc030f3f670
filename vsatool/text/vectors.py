"""Documents as vectors."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from vsatool.algebra import Space
from vsatool.analysis.tokens import Tokens
from vsatool.core.arrays import Array, batches
from vsatool.kernels.texts import place_words
from vsatool.store.vectors import PART_BYTES


def vector_batches(space: Space, starts: Array) -> Iterator[tuple[int, int]]:
    """Runs of documents whose vectors, and whose words' vectors, are few enough to hold at once."""
    return batches(starts, 32 * PART_BYTES // space.vector_bytes, PART_BYTES // space.vector_bytes)


def document_vectors(space: Space, tokens: Tokens, weights: Array, positional: bool) -> Array:
    """§6.2: the sum of each word's vector, weighted and bound to its position; or plain Random Indexing."""
    in_sum = weights > 0
    if len(tokens.ids) < len(weights):  # a small part of a shard, perhaps as its vectors are large
        in_sum &= np.bincount(tokens.ids, minlength=len(weights)) > 0
    vectors = space.elemental("term", compress(tokens.words, in_sum.tolist()))
    placed = place_words(tokens.ids, tokens.starts, np.cumsum(in_sum) - 1, weights)
    if not positional:
        placed.positions.fill(np.nan)
    return space.bundle(vectors, *placed)
