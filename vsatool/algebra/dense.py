"""Real vectors, bound by circular convolution, and complex ones, bound by the elementwise product."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from vsatool.algebra.space import ArraySpace
from vsatool.core import limits
from vsatool.core.arrays import ArrayOf, Bytes, Floats, Ints, Vectors, ratio
from vsatool.core.errors import VsaError


def _lengths(vectors: Vectors | Floats) -> Floats:
    components = vectors.view(np.float32)
    return np.sqrt(np.einsum("ij,ij->i", components, components))


def normalised(vectors: Vectors | Floats) -> Vectors:
    """Rows of float32 or complex64 scaled to length 1, in place. A zero row stays zero."""
    components = vectors.view(np.float32)
    lengths = _lengths(vectors)
    scales = ratio(np.ones(len(lengths)), lengths)
    components *= scales.astype(np.float32)[:, None]
    return cast(Vectors, vectors)


def _scaled(vectors: Vectors, factor: float) -> Vectors:
    return vectors if factor == 1 else np.multiply(vectors, factor)


def _phasors(data: Bytes, divisor: float = 1) -> ArrayOf[np.complex64]:
    """A point on the unit circle for each byte, divided by `divisor`."""
    circle = np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)
    return np.divide(circle, divisor)[data]


class DenseSpace(ArraySpace):
    measures = ("cosine",)

    def __init__(self, dim: int, seed: int) -> None:
        limits.check("dim", dim, 2, limits.DENSE_DIM)
        super().__init__(dim, seed, random_size=dim)
        self.width = dim

    def _interpolation(self, positions: Floats) -> tuple[Floats, Floats]:
        """D(t) = (1 − t) α + t ω, of §4: the multiples of α and ω that make it up once it is normalised."""
        of_alpha, of_omega = 1 - positions, positions
        cosine = self.similarity(self.poles[:1], self.poles[1:]).item()
        cross_term = 2 * cosine * of_omega * of_alpha
        length = np.sqrt(of_alpha**2 + of_omega**2 + cross_term)
        return ratio(of_alpha, length), ratio(of_omega, length)

    def demarcator(self, positions: Floats) -> Vectors:
        multiples = np.column_stack(self._interpolation(positions)).astype(np.float32)
        return (multiples @ self.poles.view(np.float32)).view(self.dtype)

    def circular(self, turns: Floats) -> Vectors:
        """A circle in the plane of α and ω, round a third vector."""
        angles = 2 * np.pi * turns
        multiples = np.column_stack([np.cos(angles), np.sin(angles), np.ones(len(angles))])
        axes = np.concatenate([self.poles, self.elemental("demarcator", ["centre"])])
        return normalised((multiples @ axes).astype(self.dtype))

    def bundle(self, vectors: Vectors, ids: Ints, weights: Floats, offsets: Ints, positions: Floats) -> Vectors:
        """Binding is linear, so Σ E ⊗ (aα + bω) = (Σ aE) ⊗ α + (Σ bE) ⊗ ω: each group needs only two bindings."""
        graded = ~np.isnan(positions)
        total = self._weighted_sums(vectors, ids, weights * ~graded, offsets)
        if graded.any():
            multiples = self._interpolation(np.nan_to_num(positions))
            for pole, multiple in zip(self.poles, multiples, strict=True):
                sums = self._weighted_sums(vectors, ids, weights * graded * multiple, offsets)
                np.add(total, self.bind(sums, pole), out=total)
        return normalised(total)

    def _weighted_sums(self, vectors: Vectors, ids: Ints, weights: Floats, offsets: Ints) -> Vectors:
        """Σ weight · vectors[id], for each group of items."""
        components = np.ascontiguousarray(vectors, self.dtype).view(np.float32)
        groups = len(offsets) - 1
        if groups == 1:  # a query, which must not wait for SciPy
            vector_weights = np.bincount(ids, weights, len(components)).astype(np.float32)
            return np.einsum("i,ij->j", vector_weights, components)[None].view(self.dtype)
        from scipy.sparse import csr_array

        matrix = csr_array((weights.astype(np.float32), ids, offsets), shape=(groups, len(components)), copy=True)
        matrix.eliminate_zeros()
        return np.ascontiguousarray(matrix @ components).view(self.dtype)

    def similarity(self, vectors: Vectors, probes: Vectors) -> Floats:
        """For complex vectors, the real part of the Hermitian product. All vectors have length 1 or 0."""
        probes = np.ascontiguousarray(probes, self.dtype)
        products = vectors.view(np.float32) @ probes.view(np.float32).T
        return products.astype(float)

    def lengths(self, vectors: Vectors) -> Floats:
        return _lengths(vectors)

    def add(self, stacks: Sequence[Vectors], weights: Floats) -> Vectors:
        shares = (weights / weights.max()).tolist()
        terms = map(_scaled, stacks, shares)
        total = np.add(next(terms), next(terms, 0))
        for term in terms:
            total += term
        return normalised(total)

    def negate(self, vectors: Vectors) -> Vectors:
        return np.negative(vectors)

    def permute(self, vectors: Vectors, shift: int) -> Vectors:
        return np.roll(vectors, shift % self.dim, axis=1)

    def to_array(self, vectors: Vectors) -> ArrayOf[Any]:
        return vectors

    def from_array(self, array: ArrayOf[Any]) -> Vectors:
        if not np.can_cast(array.dtype, self.dtype, "same_kind"):
            raise VsaError("a real vector cannot hold complex numbers")
        with np.errstate(over="ignore"):
            vectors = cast(Vectors, np.array(array, self.dtype, order="C"))
            if not np.isfinite(self.lengths(vectors)).all():
                raise VsaError("a vector holds NaN or infinity, or is too long for float32")
        return vectors


class RealSpace(DenseSpace):
    dtype = np.float32

    def _from_random(self, data: Bytes) -> Vectors:
        """Unitary vectors, whose spectrum is flat. With Gaussian ones, release recovers a cosine of only 0.7."""
        spectrum = _phasors(data[:, : self.dim // 2 + 1])
        # A real vector's spectrum is real at frequency 0, and also in its last bin if the dimension is even.
        real_bins = [0] if self.dim % 2 else [0, -1]
        for real_bin in real_bins:
            is_negative = spectrum[:, real_bin].real < 0
            spectrum[:, real_bin] = np.where(is_negative, -1, 1)
        return self._from_spectrum(spectrum)

    def bind(self, a: Vectors, b: Vectors) -> Vectors:
        """Circular convolution, which multiplies spectra."""
        return self._from_spectrum(self._spectrum(a) * self._spectrum(b))

    def release(self, bound: Vectors, key: Vectors) -> Vectors:
        """Circular correlation."""
        return self._from_spectrum(self._spectrum(bound) * self._spectrum(key).conj())

    def _spectrum(self, vectors: Vectors) -> ArrayOf[np.complexfloating]:
        return np.fft.rfft(vectors.real)

    def _from_spectrum(self, spectrum: ArrayOf[np.complexfloating]) -> Vectors:
        return np.fft.irfft(spectrum, self.dim).astype(np.float32, copy=False)


class ComplexSpace(DenseSpace):
    dtype = np.complex64

    def _from_random(self, data: Bytes) -> Vectors:
        return _phasors(data, self.dim**0.5)

    def bind(self, a: Vectors, b: Vectors) -> Vectors:
        """The elementwise product, which adds phases, scaled back to length 1."""
        return np.multiply(a, b) * self.dim**0.5

    def release(self, bound: Vectors, key: Vectors) -> Vectors:
        """Subtracts the key's phases."""
        return self.bind(bound, key.conj())
