"""Short strings such as names, compared by their spelling. Whatever no other kind claims is text."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from vsatool.columns.column import Column, Encodable, Nearness, label_of, plain_label_of

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable

    from vsatool.algebra import ArraySpace
    from vsatool.columns.profile import Profile
    from vsatool.columns.stored import StoredCells
    from vsatool.core.arrays import Ints, Vectors
    from vsatool.query.tree import Value

_SHARE_OF_ANOTHER_STRING = 0.5
_SUFFIX = r"(?<=.)(?:\.[0-9]?[A-Za-z][A-Za-z0-9]{0,7})?(?i:\.(?:gz|xz|bz2|zst))?\Z"


class TextColumn(Column, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 100
    HAS_WORDS: ClassVar[bool] = True
    ENCODES_TEXT: ClassVar[bool] = True
    IS_SPELT: ClassVar[bool] = True

    by_spelling_alone: bool = False  # accents count, and a near spelling scores the same whatever the column holds

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        return True

    def nearness(self, stored: StoredCells, wanted: Value) -> Nearness:
        """1 − edit distance / length.

        If the column holds the very string, it is no slip, and Mary Lane is somebody else than Mark Lane.
        """
        from rapidfuzz import distance, process

        wanted_label = self._label(str(wanted))
        similarities = []
        for segment in stored.segments:
            labels = list(map(self._label, stored.distinct(segment)))
            matrix = process.cdist([wanted_label], labels, scorer=distance.OSA.normalized_similarity, dtype=np.float64)
            similarities.append(matrix[0])
        is_held = any(1 in in_segment for in_segment in similarities)
        if is_held and not self.by_spelling_alone:
            for in_segment in similarities:
                in_segment[in_segment < 1] *= _SHARE_OF_ANOTHER_STRING
        return Nearness(similarities.__getitem__)

    def cell_vectors(self, space: ArraySpace, source: Encodable, chosen: Ints, style: str) -> Vectors:
        from vsatool.algebra.orthography import orthographic

        labels = [self._label(source.cells[code]) for code in chosen.tolist()]
        return orthographic(space, labels, letter_pairs=style == "full")

    def _label(self, cell: str) -> str:
        return label_of(cell) if self.by_spelling_alone else plain_label_of(cell)


class PathColumn(TextColumn, frozen=True, kw_only=True):
    """The paths of files. Bare words are looked for in the file's own name, and not in its folders or its suffix."""

    PRECEDENCE: ClassVar[int] = 110

    def groups(self, cell: str, value: float) -> Iterable[tuple[Hashable, str]]:
        """Paths that differ in letter case are two files."""
        return [(cell or None, cell)]

    def searched_texts(self, cells: list[str]) -> list[str]:
        """What follows the last dot of `minutes.2024` or `Dr. Who` is no suffix."""
        from vsatool.analysis.file_names import with_words_apart

        suffix = re.compile(_SUFFIX)
        stems = [suffix.sub("", cell.rpartition("/")[2], count=1) for cell in cells]
        return with_words_apart(stems)
