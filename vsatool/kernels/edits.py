"""Edit distances of chosen pairs of texts. RapidFuzz, the twin, holds the GIL while it unpacks each pair's strings."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import distance, process

from vsatool import kernels
from vsatool.core.arrays import Ints, offsets_of
from vsatool.kernels import packed

LONGEST = 128  # characters of a text that count


class EditedTexts:
    def __init__(self, texts: Sequence[str]) -> None:
        starts = [text[:LONGEST] for text in texts]
        self.offsets = offsets_of(list(map(len, starts)))
        self.letters = np.frombuffer("".join(starts).encode("utf-32-le"), "<u4")
        self._alphabet = int(self.letters.max(initial=0)) + 1

    def distances(self, firsts: Ints, seconds: Ints) -> Ints:
        """By optimal string alignment, where a swap of neighbours is one edit. Runs of equal `firsts` are quickest."""
        if kernels.native:
            distances = np.empty(len(firsts), np.int32)
            pairs = packed(firsts, np.int32), packed(seconds, np.int32)
            kernels.native.edit_distances(self.offsets, self.letters, *pairs, distances, self._alphabet)
            return distances
        return process.cpdist(self._texts(firsts), self._texts(seconds), scorer=distance.OSA.distance, dtype=np.int32)

    def _texts(self, numbers: Ints) -> list[str]:
        joined = self.letters.tobytes().decode("utf-32-le")
        spans = zip(self.offsets[numbers].tolist(), self.offsets[numbers + 1].tolist(), strict=True)
        return [joined[start:stop] for start, stop in spans]
