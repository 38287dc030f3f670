"""Strings that repeat, and codes such as 00501. They are equal or they are not."""

from __future__ import annotations

from typing import ClassVar

from vsatool.fields.column import Column
from vsatool.fields.profile import FILLED, NUMBER, OFTEN_REPEATED, Profile

_FEW_DISTINCT = 60
_SOMETIMES_REPEATED = 1.5  # rows to a cell


class CategoryColumn(Column, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 80
    HAS_WORDS: ClassVar[bool] = True

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        if not profile.rows[FILLED] or profile.repeats >= OFTEN_REPEATED:
            return True
        are_codes = profile.is_nearly_all(profile.rows[NUMBER])  # or they would have been taken for numbers
        are_few = profile.distinct is not None and len(profile.distinct) <= _FEW_DISTINCT
        return are_codes or (are_few and profile.repeats >= _SOMETIMES_REPEATED)


COLUMN = CategoryColumn
