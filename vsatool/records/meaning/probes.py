"""What stored vectors are compared with. Each gives an estimate of the cosine that the encoder's own floats would."""

from typing import Protocol

import numpy as np

from vsatool.core.arrays import Floats, Vectors
from vsatool.kernels.bits import hamming, pack, unpack

_PLANES = 4  # bits kept of each of a query's floats
_DEVIATIONS_KEPT = 2.5


class MeaningProbe(Protocol):
    def cosines(self, vectors: Vectors) -> Floats: ...


def signs_of(vectors: Vectors) -> Floats:
    """Each bit as 1 or −1."""
    return 2 * unpack(vectors).astype(np.float32) - 1


class FloatProbe:
    """A query that is not rounded to signs ranks better. Its bit planes let the Hamming kernel take the products."""

    def __init__(self, vector: Floats) -> None:
        self.vector = vector / np.linalg.norm(vector)
        dim = len(vector)
        level_count = 1 << _PLANES
        step = 2 * _DEVIATIONS_KEPT / np.sqrt(dim) / level_count
        levels = np.floor(self.vector / step + level_count / 2).clip(0, level_count - 1).astype(np.uint8)
        self._planes = pack(np.array([levels >> plane & 1 for plane in range(_PLANES)]))
        product_of_a_vector_with_its_signs = np.sqrt(2 * dim / np.pi)
        plane_weights = step / 2 * 2.0 ** np.arange(_PLANES) / product_of_a_vector_with_its_signs
        self._cosine_at_no_distance = np.float32(dim * plane_weights.sum())
        self._cost_of_a_bit = (2 * plane_weights).astype(np.float32)

    def cosines(self, vectors: Vectors) -> Floats:
        distances = hamming(vectors, self._planes).astype(np.float32)
        return np.minimum(self._cosine_at_no_distance - distances @ self._cost_of_a_bit, 1)


class BitProbe:
    """A stored text, by the majority of its passages. The share of bits that differ is the angle, as a share of π."""

    def __init__(self, passages: Vectors) -> None:
        signs = signs_of(passages)
        votes = signs.sum(axis=0) + signs[0] / 2  # the opening breaks a tie
        self._bits = pack(votes > 0)[None]
        self._angle_of_a_bit = np.float32(np.pi / len(votes))

    def cosines(self, vectors: Vectors) -> Floats:
        return np.cos(hamming(vectors, self._bits)[:, 0].astype(np.float32) * self._angle_of_a_bit)
