"""Queries on a TE store."""

from collections.abc import Mapping, Sequence

import numpy as np

from vsatool.core.errors import VsaError, shown
from vsatool.store.reader import Store
from vsatool.words.measures import MEASURES, Scores
from vsatool.words.memory import Memory
from vsatool.words.search import WordIndex


class TensorIndex(WordIndex):
    description = "TE store"
    zero_is_unrelated = True

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.memory = Memory(store)

    def measures(self, command: str) -> tuple[str, ...]:
        return tuple(MEASURES)

    def scores(self, priming: Mapping[int, int], targets: Sequence[int] | None, measure: str) -> Scores:
        return MEASURES[measure](self.memory, priming, targets)

    def storage_vector(self, word: str) -> list[tuple[int, int, str]]:
        from vsatool.words.pruning import signed_pairs

        ids = self._known(word)
        if len(ids) > 1:
            raise VsaError(f"--word takes one word, and {shown(word)} is {len(ids)}")
        _, terms, counts = signed_pairs(self.memory.entries(ids[0]), np.array(ids))
        found = sorted(zip(terms.tolist(), counts.tolist(), strict=True), key=lambda pair: -pair[1])
        return [(term, count, self.vocabulary[abs(term) - 1]) for term, count in found]
