"""Strings that repeat, and codes such as 00501. They are equal or they are not."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from vsatool.columns.column import Column, Nearness, plain_label_of

if TYPE_CHECKING:
    from vsatool.columns.profile import Profile
    from vsatool.columns.stored import StoredCells
    from vsatool.query.tree import Value

_FEW_DISTINCT = 60
_SOMETIMES_REPEATED = 1.5  # rows to a cell


class CategoryColumn(Column, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 80
    HAS_WORDS: ClassVar[bool] = True

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        from vsatool.columns.profile import FILLED, NUMBER, OFTEN_REPEATED  # which only a build needs

        if not profile.rows[FILLED] or profile.repeats >= OFTEN_REPEATED:
            return True
        are_codes = profile.is_nearly_all(profile.rows[NUMBER])  # or they would have been taken for numbers
        are_few = profile.distinct is not None and len(profile.distinct) <= _FEW_DISTINCT
        return are_codes or (are_few and profile.repeats >= _SOMETIMES_REPEATED)

    def nearness(self, stored: StoredCells, wanted: Value) -> Nearness:
        """Equality, whatever the accents."""
        self.required_period(wanted)
        label = plain_label_of(str(wanted))
        is_wanted = stored.each(lambda cell: float(plain_label_of(cell) == label))
        return Nearness(is_wanted)


class LabelColumn(CategoryColumn, frozen=True, kw_only=True):
    """A category in which a query's words are not looked for, such as the type of a file."""

    PRECEDENCE: ClassVar[int] = 120
    HAS_WORDS: ClassVar[bool] = False
