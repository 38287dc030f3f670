"""Lists of tags, such as Action|Drama, compared as sets."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from vsatool.analysis.periods import Period
from vsatool.columns.column import CellTest, Column, Encodable, Nearness, code_of, plain_label_of
from vsatool.core.arrays import Ints, Numbering, Vectors, offsets_of
from vsatool.core.errors import closest, shown

if TYPE_CHECKING:
    from vsatool.algebra import ArraySpace
    from vsatool.columns.profile import Hints, Profile
    from vsatool.columns.stored import StoredCells
    from vsatool.query.tree import Sign, Value

_SEPARATORS = "|;,"  # in order of preference, since a tag may itself hold a later one
_BRACKETS = ("[]", "{}")
_MOST_WORDS = 3.5  # in a tag, on average


class TagsColumn(Column, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 60
    HAS_WORDS: ClassVar[bool] = True
    ENCODES_TEXT: ClassVar[bool] = True

    reads: str = "list"
    separator: str = ","

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        cells = list(profile.sample)
        separator = _separator(cells)
        if separator is None:
            return False
        lists = [_split(cell, separator) for cell in cells]
        quoted_lists = sum(cell.startswith(("['", '["')) for cell in cells)
        is_declared = profile.header.says("list") or quoted_lists > len(cells) / 2
        tags = [tag for tags in lists for tag in tags]
        are_short = len(" ".join(tags).split()) <= _MOST_WORDS * len(tags)
        return are_short and (is_declared or _are_lists_of_tags(lists, separator))

    @classmethod
    def settled(cls, name: str, kind: str, profile: Profile, hints: Hints) -> Column:
        return cls(name=name, kind=kind, separator=_separator(list(profile.sample)) or ",")

    def details(self) -> list[str]:
        return [f"split at {self.separator}", *super().details()]

    def read(self, text: str) -> float:
        return code_of("|".join(sorted(self._set_of(text))))

    def period(self, wanted: Value) -> Period | None:
        return super().period(self._with_own_separator(wanted))

    def why_unknown(self, stored: StoredCells, text: str, exactly: bool) -> str | None:
        known = {tag for cell in stored.all_distinct() for tag in self._set_of(cell)}
        for tag in sorted(self._set_of(self._with_own_separator(text)) - known):
            return f"the tag {shown(tag)} in the column {self.name!r}{closest(tag, sorted(known))}"
        return None

    def comparing(self, stored: StoredCells, sign: Sign, text: str) -> CellTest:
        """= passes the lists that hold all the tags asked for, and != those that lack one."""
        if sign not in ("=", "!="):
            return super().comparing(stored, sign, text)
        wanted = self._set_of(self._with_own_separator(text))

        def passes(cell: str) -> bool:
            tags = self._set_of(cell)
            return bool(tags) and (wanted <= tags) == (sign == "=")

        return stored.each(passes)

    def groups(self, cell: str, value: float) -> Iterable[tuple[Hashable, str]]:
        if math.isnan(value):
            return [(None, "")]
        return {plain_label_of(tag): tag for tag in _as_written(cell, self.separator)}.items()

    def nearness(self, stored: StoredCells, wanted: Value) -> Nearness:
        self.required_period(wanted)
        return self._jaccard(stored, self._set_of(self._with_own_separator(wanted)))

    def likeness(self, stored: StoredCells, record: int) -> Nearness:
        return self._jaccard(stored, self._set_of(stored.cell(record)))

    def cell_vectors(self, space: ArraySpace, source: Encodable, chosen: Ints, style: str) -> Vectors:
        """The bundle of an elemental vector for each tag."""
        lists = [sorted(self._set_of(source.cells[code])) for code in chosen.tolist()]
        numbering = Numbering()
        ids = numbering.of([tag for tags in lists for tag in tags])
        offsets = offsets_of([len(tags) for tags in lists])
        vectors = space.elemental("tag", list(numbering) or [""])
        return space.bundle(vectors, ids, np.ones(len(ids)), offsets, np.full(len(ids), np.nan))

    def _jaccard(self, stored: StoredCells, wanted: set[str]) -> Nearness:
        """The share of their tags that two lists have in common."""

        def similarity(cell: str) -> float:
            tags = self._set_of(cell)
            return len(tags & wanted) / len(tags | wanted)

        return Nearness(stored.each(similarity))

    def _set_of(self, cell: str) -> set[str]:
        return set() if cell in self.blanks else set(_split(cell, self.separator))

    def _with_own_separator(self, wanted: Value) -> str:
        """A query may have bars between its tags, whatever the column has."""
        return str(wanted).replace("|", self.separator)


def _as_written(cell: str, separator: str) -> list[str]:
    """The tags of a cell, which may be a list as Python, JSON or PostgreSQL prints it."""
    if cell[:1] + cell[-1:] in _BRACKETS:
        cell = cell[1:-1]
    tags = [piece.strip().strip("'\"").strip() for piece in cell.split(separator)]
    return [tag for tag in tags if tag]


def _split(cell: str, separator: str) -> list[str]:
    return list(map(plain_label_of, _as_written(cell, separator)))


def _separator(cells: Sequence[str]) -> str | None:
    for separator in _SEPARATORS:
        lists = sum(separator in cell for cell in cells)
        if lists >= max(2, len(cells) / 5):
            return separator
    return None


def _are_lists_of_tags(lists: Sequence[list[str]], separator: str) -> bool:
    """Tags come back in other lists. So do the parts of "Paris, France", but never in another place."""
    counts = Counter(tag for tags in lists for tag in set(tags))
    recurring = {tag for tag, count in counts.items() if count > 1}
    recurrences = sum(counts[tag] for tag in recurring)
    if not recurring or recurrences < counts.total() / 2:
        return False
    lengths = set(map(len, lists))
    if separator == "|" and len(lengths) > 1:
        return True
    leading = {tags[0] for tags in lists if len(tags) > 1}
    following = {tag for tags in lists for tag in tags[1:]}
    in_both_places = sum(counts[tag] for tag in leading & following)
    if separator != "," and in_both_places and recurrences >= 0.9 * counts.total():
        return True
    are_of_one_length = len(lengths - {0, 1}) == 1
    return in_both_places >= counts.total() * (0.6 if are_of_one_length else 0.3)
