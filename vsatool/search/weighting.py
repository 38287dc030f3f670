"""How much a word counts: the one IDF and the one BM25."""

from functools import lru_cache

import numpy as np

from vsatool.core.arrays import Floats, Ints
from vsatool.kernels.ranking import Saturation

K1 = 1.5  # how slowly repeats of a word stop adding to a score
B = 0.75  # how much a text's length counts against it


def idf(document_frequency: Ints | int, documents: int) -> Floats:
    """Inverse document frequency as BM25 has it, which is positive even for a term in every document."""
    return np.log1p((documents - (document_frequency - 0.5)) / (document_frequency + 0.5))


@lru_cache
def saturation(mean_length: float) -> Saturation:
    """BM25's constants, for texts of this mean length."""
    return Saturation(gain=K1 + 1, floor=K1 * (1 - B), slope=K1 * B / mean_length)


def bm25(counts: Ints, lengths: Ints, mean_length: float) -> Floats:
    """What a term adds to texts of these lengths that hold it so often, before its IDF."""
    gain, floor, slope = saturation(mean_length)
    damping = floor + slope * lengths
    return gain * counts / (counts + damping)
