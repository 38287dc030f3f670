"""Queries on a store with one dense vector for each word: built by build-space, or imported."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from vsatool.analysis.tokens import fold
from vsatool.core.arrays import Array, ratio
from vsatool.core.errors import VsaError
from vsatool.core.threads import spread
from vsatool.kernels import bits
from vsatool.store.reader import Store
from vsatool.store.vectors import StoredVectors
from vsatool.words.measures import Scores
from vsatool.words.search import WordIndex


class SpaceIndex(WordIndex):
    description = "word-space store"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.vectors = StoredVectors(store)
        self._binary = store.untyped["field"] == "binary"

    def measures(self, command: str) -> tuple[str, ...]:
        return ("hamming", "cosine") if self._binary else ("cosine",)

    def keyed_vectors(self) -> tuple[list[str], Iterator[Array]]:
        return self.vocabulary.words, self.vectors.parts()

    def lookup(self, text: str) -> list[tuple[str, int | None]]:
        """Another tool's keys may hold capitals, spaces and punctuation, so those are tried before the tokenizer."""
        if "model" in self.store.settings:
            return super().lookup(text)
        if (whole := self._key(text)) is not None:
            return [(text, whole)]
        found: list[tuple[str, int | None]] = []
        for piece in text.split():
            number = self._key(piece)
            found += super().lookup(piece) if number is None else [(piece, number)]
        return found

    def _key(self, text: str) -> int | None:
        number = self.vocabulary.id(text)
        return self._folded.get(fold(text)) if number is None else number

    @cached_property
    def _folded(self) -> dict[str, int]:
        return {fold(word): number for number, word in reversed(list(enumerate(self.vocabulary.words)))}

    def scores(self, priming: Mapping[int, int], targets: Sequence[int] | None, measure: str) -> Scores:
        """The cosine with the sum of the priming words' unit vectors."""
        packed = self.vectors.take(list(priming))
        own = bits.unpack(packed) * 2.0 - 1 if self._binary else packed.view(np.float32).astype(float)
        units = ratio(own, np.linalg.norm(own, axis=1, keepdims=True))
        times = np.array(list(priming.values()))
        length = np.linalg.norm(times @ units)
        probe = ratio(times @ units, length).astype(np.float32)

        def cosines(part: Array) -> Array:
            if self._binary:
                return ratio((1 - bits.hamming(part, packed) * 2 / own.shape[1]) @ times, length)
            return np.einsum("ij,j->i", part.view(np.float32), probe).astype(float)

        if targets is None:
            parts = range(self.store.count("vectors"))
            values = np.concatenate(spread(lambda part: cosines(self.store.part("vectors", part)), parts))
        else:
            values = cosines(self.vectors.take(targets))
        if not self._binary:
            values = ratio(values, self.store.part("lengths")[slice(None) if targets is None else list(targets)])
        return Scores(values, _no_shares)


def _no_shares(word: int) -> tuple[Array, Array]:
    raise VsaError("--explain needs a TE store: dense vectors do not keep their contexts")
