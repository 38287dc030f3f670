"""Dates, with or without a time. A value is seconds since 1970, in UTC."""

import math
import re
from datetime import UTC, datetime
from typing import ClassVar

import numpy as np

from vsatool.analysis.dates import Period, format_date, parse_date, read_date
from vsatool.core.arrays import Floats
from vsatool.core.errors import VsaError, shown
from vsatool.core.messages import setting
from vsatool.fields.column import Column
from vsatool.fields.graded import GradedColumn
from vsatool.fields.profile import COMPACT_DATE, DATE, NEUTRAL, NUMBER, Hints, Profile
from vsatool.query.tree import Value
from vsatool.readers.batch import Cells

DAY_FIRST = "dmy"
MONTH_FIRST = "mdy"
EITHER_ORDER = "either order"
SHORT_YEAR = "short year"  # two digits that were read as a year far ahead

_YEAR_2040 = 2_208_988_800
_SHORTEST_DATE = 6  # characters; anything shorter is more likely a number
_IMPOSSIBLE_DATE = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}-\d\d-\d\d"  # such as 31/02/2020 or 0000-00-00


class DateColumn(GradedColumn, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 20
    GAP_NAME: ClassVar[str] = "gap_days"
    GAP_UNIT: ClassVar[float] = 86_400

    reads: str = "date"
    order: str | None = None  # dmy or mdy, where the cells show it

    @staticmethod
    def tags(cell: str) -> tuple[str, ...]:
        if len(cell) < _SHORTEST_DATE or cell.isdigit() or not any(map(str.isdigit, cell)):
            return ()
        day_first, month_first = read_date(cell)
        period = day_first or month_first
        if period is None:
            return (NEUTRAL,) if re.fullmatch(_IMPOSSIBLE_DATE, cell) else ()
        tags = [DATE]
        if period.first >= _YEAR_2040 and not re.search(r"\d{4}", cell):
            tags.append(SHORT_YEAR)
        if month_first is None:
            tags.append(DAY_FIRST)
        elif day_first is None:
            tags.append(MONTH_FIRST)
        elif day_first != month_first:
            tags.append(EITHER_ORDER)
        return tuple(tags)

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        dates, numbers = profile.rows[DATE], profile.rows[NUMBER]
        with_bare_years = dates >= numbers / 4 and profile.is_nearly_all(dates + numbers)
        are_compact = profile.rows[COMPACT_DATE] >= 0.95 * profile.judged > 0
        return profile.is_nearly_all(dates) or with_bare_years or are_compact

    @classmethod
    def settled(cls, name: str, kind: str, profile: Profile, hints: Hints) -> Column:
        order = _order(name, profile, hints.date_order)
        if profile.rows[SHORT_YEAR]:
            hints.notes.append(
                f"{profile.examples[SHORT_YEAR]} in column {name!r} was read as 20xx; write years in full"
            )
        return cls(name=name, kind=kind, order=order)

    def spelt(self, value: float) -> str:
        return format_date(value)

    def details(self) -> list[str]:
        details = super().details()
        if self.order:
            details.append("day first" if self.order == DAY_FIRST else "month first")
        return details

    def values(self, cells: Cells) -> Floats:
        values = np.full(len(cells.distinct), np.nan) if cells.dates is None else cells.dates.copy()
        untyped = np.flatnonzero(np.isnan(values))
        values[untyped] = [self._first_instant(cells.distinct[code]) for code in untyped.tolist()]
        return values

    def _first_instant(self, cell: str) -> float:
        period = parse_date(cell, self.order)
        return math.nan if period is None else period.first

    def period(self, wanted: Value) -> Period | None:
        if isinstance(wanted, datetime):
            instant = wanted.replace(tzinfo=wanted.tzinfo or UTC).timestamp()
            return Period(instant, instant)
        text = str(wanted)
        return parse_date(text, self.order) or parse_date(text, None)

    def why_unreadable(self, text: str) -> str:
        fault = "could have its day or its month first" if any(read_date(text)) else "is not a date"
        return f"{shown(text)} {fault}; for the column {self.name!r} write one like 1800 or 1800-02-22"


def _order(name: str, profile: Profile, given: str | None) -> str | None:
    """A column whose cells mostly show their order keeps it even against `given`, so one table may hold both."""
    rows, examples = profile.rows, profile.examples
    commoner, rarer = sorted((DAY_FIRST, MONTH_FIRST), key=lambda order: -rows[order])
    cells_agree = rows[commoner] > 10 * rows[rarer]
    mostly_shown = rows[commoner] > rows[EITHER_ORDER]
    if cells_agree and (mostly_shown or not given):
        return commoner
    if given or not (rows[commoner] or rows[EITHER_ORDER]):
        return given
    if rows[rarer]:
        fault = f"{examples[rarer]} in column {name!r} has another day-month order than {examples[commoner]}"
    else:
        fault = f"{examples[EITHER_ORDER]} in column {name!r} could have its day or its month first"
    raise VsaError(f"{fault}; give {setting('date_order', DAY_FIRST)} or {setting('date_order', MONTH_FIRST)}")


COLUMN = DateColumn
