"""A fixed rotation that spreads an embedding evenly over 1,024 dimensions, so that each sign is worth a bit.

It is three rounds of random signs and a Walsh-Hadamard transform. That takes only sums and differences in a fixed
order, so it gives the same on every machine, and for a vector alone as in a batch.
"""

from functools import cache
from hashlib import shake_128

import numpy as np

from vsatool.core.arrays import Floats

DIM = 1024

_ROUNDS = 3
_SEED = b"vsatool meaning"


def rotated(embeddings: Floats) -> Floats:
    """(n, any width) to (n, 1024). Angles are kept exactly, or, from a greater width, nearly."""
    count, width = embeddings.shape
    padded_width = max(DIM, 1 << (width - 1).bit_length())
    vectors: Floats = np.zeros((count, padded_width), np.float32)
    vectors[:, :width] = embeddings
    for signs in _signs(padded_width):
        vectors = walsh_hadamard(vectors * signs)
    return vectors[:, :DIM]


def walsh_hadamard(vectors: Floats) -> Floats:
    """Of each row, whose length must be a power of two. Lengths are kept."""
    width = vectors.shape[1]
    for _ in range(width.bit_length() - 1):
        even, odd = vectors[:, 0::2], vectors[:, 1::2]
        vectors = np.hstack([even + odd, even - odd])
    return vectors / np.float32(np.sqrt(width))


@cache
def _signs(width: int) -> Floats:
    random_bytes = shake_128(_SEED).digest(_ROUNDS * width // 8)
    bits = np.unpackbits(np.frombuffer(random_bytes, np.uint8))
    return 1 - 2 * bits.reshape(_ROUNDS, width).astype(np.float32)
