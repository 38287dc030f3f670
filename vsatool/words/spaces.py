"""Queries on a store with one dense vector for each word: built by `build_space`, or imported."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from vsatool.analysis.tokens import fold
from vsatool.core.arrays import Floats, Ints, Vectors, ratio
from vsatool.core.errors import VsaError, setting
from vsatool.core.parallel import spread
from vsatool.kernels import bits
from vsatool.store.reader import Store
from vsatool.store.sections import StoredVectors
from vsatool.words.header import SpaceContents
from vsatool.words.measures import (
    EPSILON_FOR_VECTORS,
    Epsilon,
    Priming,
    Shares,
    Targets,
    WordScores,
    leading_words,
    select,
)
from vsatool.words.model import LookedUp, WordModel


class SpaceModel(WordModel):
    description = "word-space store"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.vectors = StoredVectors(store)
        self._is_binary = store.header_as(SpaceContents).field == "binary"
        self._is_imported = self.settings.model is None

    def measures(self, command: str) -> tuple[str, ...]:
        return ("hamming", "cosine") if self._is_binary else ("cosine",)

    def lookup(self, text: str) -> list[LookedUp]:
        """Another tool's keys may hold capitals, spaces and punctuation, so those are tried before the tokenizer."""
        if not self._is_imported:
            return super().lookup(text)
        whole = self._id_of_key(text)
        if whole is not None:
            return [LookedUp(text, whole)]
        words = []
        for piece in text.split():
            word_id = self._id_of_key(piece)
            words += super().lookup(piece) if word_id is None else [LookedUp(piece, word_id)]
        return words

    def is_key(self, text: str) -> bool:
        return self._is_imported and self._id_of_key(text) is not None

    def subtracting(self, measure: str) -> tuple[str, Epsilon]:
        return measure, EPSILON_FOR_VECTORS

    def cosines_among(self, words: Sequence[int], seen_from: int | None = None) -> Floats:
        vectors = self.vectors.take(words)
        reals = bits.unpack(vectors) * 2.0 - 1 if self._is_binary else vectors.view(np.float32).astype(float)
        units = ratio(reals, np.linalg.norm(reals, axis=1, keepdims=True))
        return units @ units.T

    def scores(self, priming: Priming, targets: Targets, measure: str) -> WordScores:
        """The cosine with the sum of the priming words' unit vectors."""
        vectors = self.vectors.take(list(priming))
        times = np.array(list(priming.values()))
        products = _binary_cosines(vectors, times) if self._is_binary else _dot_products(vectors, times)
        targets = range(len(self.vectors)) if targets is None else targets
        if leading := leading_words(targets):
            values = np.concatenate(spread(products, self.vectors.between(0, leading)))
        else:
            values = products(self.vectors.take(targets))
        if not self._is_binary:
            values = ratio(values, select(self.store.array("lengths", np.floating), targets))
        return WordScores(values, _no_shares)

    def _id_of_key(self, text: str) -> int | None:
        word_id = self.vocabulary.id(text)
        return self._id_by_folded_key.get(fold(text)) if word_id is None else word_id

    @cached_property
    def _id_by_folded_key(self) -> dict[str, int]:
        """Where keys differ only in case, the first one is found."""
        ids: dict[str, int] = {}
        for word_id, word in enumerate(self.vocabulary.words):
            ids.setdefault(fold(word), word_id)
        return ids


def _sum_of_units(vectors: Floats, times: Ints) -> Floats:
    return times @ ratio(vectors, np.linalg.norm(vectors, axis=1, keepdims=True))


def _dot_products(priming: Vectors, times: Ints) -> Callable[[Vectors], Floats]:
    total = _sum_of_units(priming.view(np.float32).astype(float), times)
    probe = ratio(total, np.linalg.norm(total)).astype(np.float32)
    return lambda vectors: np.einsum("ij,j->i", vectors.view(np.float32), probe).astype(float)


def _binary_cosines(priming: Vectors, times: Ints) -> Callable[[Vectors], Floats]:
    """The cosine with a sum is the sum of the cosines, over the sum's length; so the bits need not be unpacked."""
    bipolar = bits.unpack(priming) * 2.0 - 1
    dim = bipolar.shape[1]
    length = np.linalg.norm(_sum_of_units(bipolar, times))

    def cosines(vectors: Vectors) -> Floats:
        with_each = 1 - bits.hamming(vectors, priming) * 2 / dim
        return ratio(with_each @ times, length)

    return cosines


def _no_shares(word: int) -> Shares:
    raise VsaError(f"{setting('explain')} needs a TE store: dense vectors do not keep their contexts")
