"""The vector of each distinct passage of a build, wherever it comes from."""

from contextlib import suppress

import numpy as np

from vsatool.core.arrays import Ints, Vectors
from vsatool.core.errors import VsaError
from vsatool.meaning.rotation import DIM
from vsatool.meaning.working import Digests
from vsatool.records.layout import MEANING
from vsatool.store.reader import Store

DIGESTS = ".digests"  # after the name of a section of vectors


class VectorTable:
    def __init__(self, wanted: Digests) -> None:
        self._digests = np.unique(wanted)
        self._vectors = np.zeros((len(self._digests), DIM // 64), np.uint64)
        self._is_claimed = np.zeros(len(self._digests), bool)  # known, or due to be encoded

    def put(self, digests: Digests, vectors: Vectors) -> None:
        """Those that are not wanted are passed over."""
        if not len(self._digests):
            return
        rows = self._rows(digests).clip(max=len(self._digests) - 1)
        is_wanted = self._digests[rows] == digests
        self._vectors[rows[is_wanted]] = vectors[is_wanted]
        self._is_claimed[rows[is_wanted]] = True

    def put_stored(self, store: Store) -> None:
        """Whatever its settings were, since a digest covers the model. What is damaged is left out."""
        names = [name for name in store.header.sections if name.startswith(MEANING) and name.endswith(DIGESTS)]
        for name in names:
            for segment in range(store.count(name)):
                with suppress(VsaError):
                    digests = store.array(name, np.uint64, segment)
                    self.put(digests, store.array(name.removesuffix(DIGESTS), np.uint64, segment))

    def claim(self, digests: Digests) -> Ints:
        """The positions of those that nobody has provided or claimed, each once. The caller is to `put` them."""
        rows, positions = np.unique(self._rows(digests), return_index=True)
        is_new = ~self._is_claimed[rows]
        self._is_claimed[rows] = True
        return np.sort(positions[is_new])

    def vectors(self, digests: Digests) -> Vectors:
        return self._vectors[self._rows(digests)]

    def _rows(self, digests: Digests) -> Ints:
        return self._digests.searchsorted(digests)
