"""Real vectors, bound by circular convolution, and complex ones, bound by the elementwise product."""

import numpy as np

from vsatool.algebra.space import Space
from vsatool.core import limits
from vsatool.core.arrays import Array, ratio


def normalised(vectors: Array) -> Array:
    """Rows scaled to length 1, in place. A zero row stays zero."""
    flat = vectors.view(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", flat, flat))
    flat *= ratio(np.ones(len(flat)), lengths).astype(np.float32)[:, None]
    return vectors


def _phasors(data: Array) -> Array:
    """A point on the unit circle for each byte."""
    return np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)[data]


class DenseSpace(Space):
    measures = ("cosine",)

    def __init__(self, dim: int, seed: int) -> None:
        super().__init__(limits.check("dim", dim, 2, limits.DENSE_DIM), seed, dim)
        self.width = dim

    def _shares(self, positions: Array) -> tuple[Array, Array]:
        """The multiples of α and ω that make up D(t), once it is normalised."""
        overlap = self.similarity(self.poles[:1], self.poles[1:]).item()
        length = np.sqrt((1 - positions) ** 2 + positions**2 + 2 * overlap * positions * (1 - positions))
        return ratio(1 - positions, length), ratio(positions, length)

    def demarcator(self, positions: Array) -> Array:
        return (np.column_stack(self._shares(positions)) @ self.poles).astype(self.dtype)

    def bundle(self, vectors: Array, ids: Array, weights: Array, bounds: Array, positions: Array) -> Array:
        # Binding is linear, so each group needs only two: one with α and one with ω.
        graded = ~np.isnan(positions)
        total = self._sums(vectors, ids, weights * ~graded, bounds)
        if graded.any():
            for pole, share in zip(self.poles, self._shares(np.nan_to_num(positions)), strict=True):
                total += self.bind(self._sums(vectors, ids, weights * graded * share, bounds), pole)
        return normalised(total)

    def _sums(self, vectors: Array, ids: Array, weights: Array, bounds: Array) -> Array:
        flat = np.ascontiguousarray(vectors, self.dtype).view(np.float32)
        if len(bounds) == 2:  # a query, which must not wait for scipy
            summed = np.bincount(ids, weights, len(flat)).astype(np.float32)
            return np.einsum("i,ij->j", summed, flat)[None].view(self.dtype)
        from scipy.sparse import csr_array

        matrix = csr_array((weights.astype(np.float32), ids, bounds), shape=(len(bounds) - 1, len(flat)), copy=True)
        matrix.eliminate_zeros()
        return np.ascontiguousarray(matrix @ flat).view(self.dtype)

    def similarity(self, vectors: Array, probes: Array) -> Array:
        """For complex vectors, the real part of the Hermitian product. All vectors have length 1 or 0."""
        probes = np.ascontiguousarray(probes, self.dtype)
        return (vectors.view(np.float32) @ probes.view(np.float32).T).astype(float)


class RealSpace(DenseSpace):
    dtype = np.float32

    def _from_random(self, data: Array) -> Array:
        """Unitary vectors, whose spectrum is flat. With Gaussian ones, release recovers a cosine of only 0.7."""
        spectrum = _phasors(data[:, : self.dim // 2 + 1])
        for real_bin in (0, -1) if self.dim % 2 == 0 else (0,):
            spectrum[:, real_bin] = np.where(spectrum[:, real_bin].real < 0, -1, 1)
        return np.fft.irfft(spectrum, self.dim)

    def bind(self, a: Array, b: Array) -> Array:
        return np.fft.irfft(np.fft.rfft(a) * np.fft.rfft(b), self.dim)

    def release(self, bound: Array, key: Array) -> Array:
        return np.fft.irfft(np.fft.rfft(bound) * np.fft.rfft(key).conj(), self.dim)


class ComplexSpace(DenseSpace):
    dtype = np.complex64

    def _from_random(self, data: Array) -> Array:
        return _phasors(data) / self.dim**0.5

    def bind(self, a: Array, b: Array) -> Array:
        return a * b * self.dim**0.5

    def release(self, bound: Array, key: Array) -> Array:
        return self.bind(bound, key.conj())
