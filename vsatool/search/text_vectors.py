"""Texts as vectors."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from vsatool.algebra import Space
from vsatool.core.arrays import Ints, Vectors, batches
from vsatool.kernels.texts import place_words
from vsatool.search.indexing import WeightedTerms
from vsatool.store.vectors import PART_BYTES

_WORDS_PER_VECTOR = 32  # words repeat, so a batch may have this many more of them than it may have vectors


def vector_batches(space: Space, starts: Ints) -> Iterator[tuple[int, int]]:
    """Runs of texts whose vectors, and whose words' vectors, are few enough to hold at once."""
    most_texts = PART_BYTES // space.vector_bytes
    return batches(starts, _WORDS_PER_VECTOR * most_texts, most_texts)


def document_vectors(space: Space, terms: WeightedTerms, positional: bool) -> Vectors:
    """§6.2: the sum of each word's vector, weighted and bound to its position; or plain Random Indexing."""
    tokens, weights = terms
    is_summed = weights > 0
    if len(tokens.ids) < len(weights):  # a small part of a segment, perhaps as its vectors are large
        is_summed &= np.bincount(tokens.ids, minlength=len(weights)) > 0
    vectors = space.elemental("term", compress(tokens.words, is_summed.tolist()))
    vector_of_term = np.cumsum(is_summed) - 1
    placed = place_words(tokens.ids, tokens.starts, vector_of_term, weights)
    if not positional:
        placed.positions.fill(np.nan)
    return space.bundle(vectors, *placed)
