"""Random Indexing (Kanerva et al.), and the permutation model (Sahlgren et al.) that adds word order to it."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from vsatool.algebra.dense import normalised
from vsatool.core.arrays import Floats, Vectors
from vsatool.words.baselines.training import ContextCounts, Training

_SEED_LENGTH = 8  # the entries of an index vector that are not 0: half are 1, and half are -1


def random_indexing(training: Training) -> Iterator[Vectors]:
    index_vectors = _IndexVectors(training).rotated(0)
    for neighbours in training.neighbours():
        yield normalised(_context_vectors(neighbours, index_vectors))


def permuted_random_indexing(training: Training) -> Iterator[Vectors]:
    """The context vector plus an order vector.

    That is the same sum, with each index vector rotated one step left for a word that stands before, and one step
    right for a word that stands after.
    """
    index_vectors = _IndexVectors(training)
    unrotated = index_vectors.rotated(0)
    left = index_vectors.rotated(-1)
    right = index_vectors.rotated(1)
    for neighbours in training.neighbours():
        vectors = _context_vectors(neighbours, unrotated)
        order_vectors = neighbours.before @ left + neighbours.after @ right
        vectors += order_vectors.toarray()
        yield normalised(vectors)


def _context_vectors(neighbours: ContextCounts, index_vectors: sparse.csr_array) -> Floats:
    """The sum of the neighbours' index vectors."""
    counts = neighbours.before + neighbours.after
    return (counts @ index_vectors).toarray()


class _IndexVectors:
    """Each word's sparse random vector, which the TE paper calls its environment vector. A stop word's is zero."""

    def __init__(self, training: Training) -> None:
        self._dim = training.dim
        self._words = training.vocabulary_size
        random = training.random_rows("index", training.text.words, 4 * _SEED_LENGTH)
        self._positions = random.view("<u4").astype(np.int64).ravel()
        signs = np.outer(training.is_context, np.resize([1, -1], _SEED_LENGTH))
        self._signs = signs.astype(np.float32).ravel()
        self._offsets = np.arange(0, len(self._positions) + 1, _SEED_LENGTH)

    def rotated(self, steps: int) -> sparse.csr_array:
        """A row for each word."""
        positions = (self._positions + steps) % self._dim
        return sparse.csr_array((self._signs, positions, self._offsets), (self._words, self._dim))
