"""Short strings such as names, compared by their spelling. Whatever no other kind claims is text."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from vsatool.fields.column import Column, Encodable, Nearness
from vsatool.fields.labels import label_of

if TYPE_CHECKING:
    from vsatool.algebra import Space
    from vsatool.core.arrays import Floats, Ints, Vectors
    from vsatool.fields.profile import Profile
    from vsatool.fields.stored import StoredCells
    from vsatool.query.tree import Value


class TextColumn(Column, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 100
    HAS_WORDS: ClassVar[bool] = True
    ENCODES_TEXT: ClassVar[bool] = True
    IS_SPELT: ClassVar[bool] = True

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        return True

    def nearness(self, stored: StoredCells, wanted: Value) -> Nearness:
        """1 − edit distance / length."""
        from rapidfuzz import distance, process

        wanted_label = label_of(str(wanted))

        def scores(segment: int) -> Floats:
            labels = [label_of(cell) for cell in stored.distinct(segment)]
            matrix = process.cdist([wanted_label], labels, scorer=distance.OSA.normalized_similarity, dtype=np.float64)
            return matrix[0]

        return Nearness(scores)

    def cell_vectors(self, space: Space, source: Encodable, chosen: Ints, style: str) -> Vectors:
        from vsatool.algebra.orthography import orthographic

        labels = [label_of(source.cells[code]) for code in chosen.tolist()]
        return orthographic(space, labels, letter_pairs=style == "full")


COLUMN = TextColumn
