"""Sentences and longer texts, compared by their words."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from vsatool.analysis.tokens import Tokens
from vsatool.columns.column import Column, Encodable, Nearness
from vsatool.columns.profile import FILLED, MISSING, OFTEN_REPEATED, Profile
from vsatool.core.arrays import Floats, Ints, Vectors, ragged

if TYPE_CHECKING:
    from vsatool.algebra import ArraySpace
    from vsatool.columns.stored import StoredCells
    from vsatool.query.tree import Value

_LEAST_WORDS = 6  # on average, in a cell


class DocumentColumn(Column, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 70
    HAS_WORDS: ClassVar[bool] = True
    ENCODES_WORDS: ClassVar[bool] = True
    IS_SPELT: ClassVar[bool] = True

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        cells = profile.rows[FILLED] - profile.rows[MISSING]
        words = profile.words - profile.rows[MISSING]
        return words >= _LEAST_WORDS * cells > 0 and profile.repeats < OFTEN_REPEATED

    def nearness(self, stored: StoredCells, wanted: Value) -> Nearness:
        from vsatool.search.likeness import Likeness

        likeness = Likeness(stored.words, str(wanted))

        def scores(segment: int) -> Floats:
            by_cell = np.zeros(len(stored.values(segment)))
            by_cell[stored.codes(segment)] = likeness.scores(segment)
            return by_cell

        return Nearness(scores)

    def cell_vectors(self, space: ArraySpace, source: Encodable, chosen: Ints, style: str) -> Vectors:
        from vsatool.search.indexing import document_vectors

        assert source.terms
        tokens = source.terms.tokens
        places, starts = ragged(tokens.starts[chosen], tokens.starts[chosen + 1])
        chosen_tokens = Tokens(tokens.words, tokens.ids[places], starts)
        return document_vectors(space, source.terms._replace(tokens=chosen_tokens), positional=False)
