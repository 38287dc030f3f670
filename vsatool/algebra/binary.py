"""The binary spatter code: binding is XOR, and a bundle is a majority vote."""

from functools import cached_property

import numpy as np

from vsatool.algebra.space import Space
from vsatool.core import limits
from vsatool.core.arrays import Array
from vsatool.core.errors import VsaError
from vsatool.kernels import bits


class BinarySpace(Space):
    dtype = np.uint64
    measures = ("hamming", "cosine")

    def __init__(self, dim: int, seed: int) -> None:
        limits.check("dim", dim, 1, limits.BINARY_DIM)
        if dim % 64:
            raise VsaError(
                f"--dim must be a multiple of 64 for binary vectors; the nearest is {max(round(dim / 64), 1) * 64}"
            )
        super().__init__(dim, seed, dim // 8)
        self.width = dim // 64

    def _from_random(self, data: Array) -> Array:
        return data.view(np.uint64)

    def demarcator(self, positions: Array) -> Array:
        """The paper leaves binary D(t) out. Here bit i takes ω's value where (i + ½) / dim is below t, and else α's.

        So similarity falls linearly with distance. α and ω are random, which lets the thresholds be in order.
        """
        alpha, omega = self.poles
        return alpha ^ ((alpha ^ omega) & bits.pack(np.arange(self.dim) < positions[:, None] * self.dim - 0.5))

    def bind(self, a: Array, b: Array) -> Array:
        return a ^ b

    def release(self, bound: Array, key: Array) -> Array:
        return bound ^ key

    @cached_property
    def _fixed(self) -> Array:
        return np.concatenate([self.poles, self.elemental("demarcator", ["tie"])])

    def bundle(self, vectors: Array, ids: Array, weights: Array, bounds: Array, positions: Array) -> Array:
        votes = np.ceil(weights * 4).astype(np.uint16)
        return bits.majority(vectors, ids, positions, votes, bounds, self._fixed)

    def similarity(self, vectors: Array, probes: Array) -> Array:
        return self.from_distance(bits.hamming(vectors, probes))

    def from_distance(self, distances: Array) -> Array:
        """1 − (2 / n) · Hamming distance, of §5."""
        return 1 - distances * 2 / self.dim
