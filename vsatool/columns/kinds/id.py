"""Identifiers, which count only where a query names them. They are read as numbers if that is what they are."""

from typing import Any, ClassVar

import msgspec

from vsatool.columns.column import Column
from vsatool.columns.kinds.number import CODE, NumberColumn
from vsatool.columns.profile import FILLED, NUMBER, Hints, Profile


class IdColumn(Column, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 10

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        """A running number under another name is told later, once its values have been read."""
        return profile.header.says("row-id") and profile.repeats == 1 and not profile.has_fractions

    @classmethod
    def settled(cls, name: str, kind: str, profile: Profile, hints: Hints) -> Column:
        rows = profile.rows
        are_mostly_numbers = rows[NUMBER] > rows[FILLED] / 2
        if are_mostly_numbers and not rows[CODE]:
            return NumberColumn.settled(name, kind, profile, hints)
        return cls(name=name, kind=kind)

    @classmethod
    def from_header(cls, entry: dict[str, Any]) -> Column:
        return msgspec.convert(entry, NumberColumn if entry.get("reads") == "number" else cls)


def as_id(column: NumberColumn) -> NumberColumn:
    return msgspec.structs.replace(column, kind="id", role="id" if column.role == "none" else column.role)
