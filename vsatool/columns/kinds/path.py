"""The paths of files. Bare words are looked for in the file's own name, and not in its folders or its suffix."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar

from vsatool.analysis.file_names import with_words_apart
from vsatool.columns.kinds.text import TextColumn

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable

    from vsatool.columns.profile import Profile

_SUFFIX = r"(?<=.)(?:\.[0-9]?[A-Za-z][A-Za-z0-9]{0,7})?(?i:\.(?:gz|xz|bz2|zst))?\Z"


class PathColumn(TextColumn, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 110

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        return False

    def groups(self, cell: str, value: float) -> Iterable[tuple[Hashable, str]]:
        """Paths that differ in letter case are two files."""
        return [(cell or None, cell)]

    def searched_texts(self, cells: list[str]) -> list[str]:
        """What follows the last dot of `minutes.2024` or `Dr. Who` is no suffix."""
        suffix = re.compile(_SUFFIX)
        stems = [suffix.sub("", cell.rpartition("/")[2], count=1) for cell in cells]
        return with_words_apart(stems)


COLUMN = PathColumn
