"""A run of a binary vector's bits, as a space of its own."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from vsatool.algebra.binary import BinarySpace
from vsatool.core.arrays import Floats, Ints, Vectors
from vsatool.kernels import bits

_EVERY_OTHER_BIT = np.uint64(0x5555_5555_5555_5555)


class OwnedSpace(BinarySpace):
    """Bits `start` up to `stop` of the space `whole`.

    Its vectors are just the words in which those bits lie, with zeros for the words' other bits. Bits are few, so
    none is left the same in α and ω: D(t) inverts the first t · size bits of α, and each bit is a step.
    """

    def __init__(self, whole: BinarySpace, start: int, stop: int) -> None:
        first_word, first_bit = divmod(start, 64)
        self.size = stop - start
        width = (first_bit + self.size + 63) // 64
        super().__init__(64 * width, whole.seed)
        self.words = slice(first_word, first_word + width)
        self._whole = whole
        self._first_bit = first_bit
        bit_numbers = np.arange(self.dim) - first_bit
        self.mask = bits.pack((bit_numbers >= 0) & (bit_numbers < self.size))[None]

    def elemental(self, role: str, names: Iterable[str]) -> Vectors:
        return self.taken_from(self._whole.elemental(role, names))

    @cached_property
    def poles(self) -> Vectors:
        alpha = self.elemental("demarcator", ["alpha"])
        omega = self.bind(alpha, self.mask)
        return np.concatenate([alpha, omega])

    @cached_property
    def blank(self) -> Vectors:
        """α with every other bit inverted, which is no D(t) and lies about equally far from all."""
        return self.bind(self.poles[:1], self.mask & _EVERY_OTHER_BIT)

    def demarcator(self, positions: Floats) -> Vectors:
        alpha, omega = self.poles
        return bits.demarcators(self._along_the_words(positions), alpha, omega)

    def bundle(self, vectors: Vectors, ids: Ints, weights: Floats, offsets: Ints, positions: Floats) -> Vectors:
        return super().bundle(vectors, ids, weights, offsets, self._along_the_words(positions))

    def from_distance(self, distances: Ints) -> Floats:
        """The share of the bits that agree. For D(s) and D(t) it is 1 − |s − t|, as the paper's similarity is."""
        return 1 - distances / self.size

    def taken_from(self, whole_vectors: Vectors) -> Vectors:
        return np.bitwise_and(whole_vectors[:, self.words], self.mask)

    def widened(self, vectors: Vectors) -> Vectors:
        """Vectors of the whole space, with zeros for the bits that are not owned."""
        whole_vectors = np.zeros((len(vectors), self._whole.width), np.uint64)
        whole_vectors[:, self.words] = vectors
        return whole_vectors

    def _along_the_words(self, positions: Floats) -> Floats:
        """Rounds each position to a step, and measures it along all the words' bits, as the kernels do."""
        steps = np.rint(positions * self.size)
        return (self._first_bit + steps) / self.dim
