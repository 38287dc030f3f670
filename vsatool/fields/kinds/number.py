"""Numbers, with a decimal point or a decimal comma."""

import math
import re
from collections import Counter
from datetime import date
from typing import ClassVar, Literal

import numpy as np

from vsatool.analysis.dates import Period
from vsatool.analysis.numbers import is_missing, not_plain, parse_number, read_number
from vsatool.analysis.tokens import name_key
from vsatool.core.arrays import Floats
from vsatool.core.errors import VsaError, shown
from vsatool.core.messages import setting
from vsatool.fields.column import Column
from vsatool.fields.graded import GradedColumn
from vsatool.fields.profile import COMMA, EITHER_MARK, NUMBER, POINT, TYPED_FRACTION, Hints, Profile
from vsatool.query.tree import Value
from vsatool.readers.batch import Cells

CODE = "code"  # digits that are no amount, such as 00501

Mark = Literal[".", ","]
_MARKS: dict[str, Mark] = {POINT: ".", COMMA: ","}
_CODE_DIGITS = r"0\d\d+|\d{16,}"  # but 09 is more likely an hour or a month
_CODE_NAME = (
    r"(?:.* )?(?:zip|zipcode|postcode|plz|phone|telephone|fax|ssn|isbn|ean|upc|sku|id)"
    r"|.* (?:code|no\.?)|(?:account|order|invoice|phone|serial) number"
)


class NumberColumn(GradedColumn, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 30

    reads: str = "number"
    mark: Mark = "."  # the decimal mark

    @staticmethod
    def tags(cell: str) -> tuple[str, ...]:
        if not any(map(str.isdigit, cell)):
            return ()
        if re.fullmatch(_CODE_DIGITS, cell):
            return NUMBER, CODE
        with_point, with_comma = read_number(cell, "."), read_number(cell, ",")
        if with_point is None:
            return () if with_comma is None else (NUMBER, COMMA)
        if with_comma is None:
            return NUMBER, POINT
        return (NUMBER,) if with_point == with_comma else (NUMBER, EITHER_MARK)

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        return profile.is_nearly_all(profile.rows[NUMBER]) and not _are_codes(name, profile)

    @classmethod
    def settled(cls, name: str, kind: str, profile: Profile, hints: Hints) -> Column:
        chosen = hints.decimal or _decimal_mark(name, profile, hints)
        other = COMMA if chosen == POINT else POINT
        if other in profile.examples:
            hints.notes.append(
                f"{profile.examples[other]} was read with a decimal {other}, unlike the rest of {name!r}"
            )
        return cls(name=name, kind=kind, mark=_MARKS[chosen])

    def details(self) -> list[str]:
        details = super().details()
        if self.mark == ",":
            details.append("decimal comma")
        return details

    def values(self, cells: Cells) -> Floats:
        if cells.numbers is None:
            return self._parsed(cells.distinct)
        values = cells.numbers.copy()
        untyped = np.flatnonzero(np.isnan(values))
        values[untyped] = self._parsed([cells.distinct[code] for code in untyped.tolist()])
        return values

    def _parsed(self, cells: list[str]) -> Floats:
        """Most cells are plain digits, which `float` reads many times sooner than the parser does."""
        need_parsing = set(not_plain(cells) if self.mark == "." else cells)
        return np.array([self._parse(cell) if cell in need_parsing else float(cell) for cell in cells])

    def _parse(self, cell: str) -> float:
        return math.nan if is_missing(cell) else parse_number(cell, self.mark)

    def period(self, wanted: Value) -> Period | None:
        if isinstance(wanted, date):
            return None
        value = parse_number(wanted, self.mark) if isinstance(wanted, str) else float(wanted)
        return Period(value, value) if math.isfinite(value) else None

    def why_unreadable(self, text: str) -> str:
        return f"the column {self.name!r} needs a number, not {shown(text)}"


def _are_codes(name: str, profile: Profile) -> bool:
    if profile.has_fractions:
        return False
    code_widths = profile.tag_widths.get(CODE, ())
    rows_as_wide = sum(profile.widths[width] for width in code_widths)
    have_the_width_of_codes = rows_as_wide >= 0.8 * profile.widths.total()
    are_often_codes = profile.rows[CODE] > profile.rows[NUMBER] / 4
    return are_often_codes or have_the_width_of_codes or bool(re.fullmatch(_CODE_NAME, name_key(name)))


def _decimal_mark(name: str, profile: Profile, hints: Hints) -> str:
    """A column that shows no mark goes by the rest of the table."""
    rows = profile.rows
    shows_a_mark = rows[POINT] or rows[COMMA]
    if rows[TYPED_FRACTION] and not shows_a_mark and not rows[EITHER_MARK]:
        return POINT  # which is how its cells are shown
    mark = _trusted_mark(rows if shows_a_mark else hints.numeric_rows, hints.suggests_decimal_comma)
    if mark is None and rows[EITHER_MARK]:
        raise VsaError(
            f"{profile.examples[EITHER_MARK]} in column {name!r} could have a decimal or a thousands mark; "
            f"give {setting('decimal', POINT)} or {setting('decimal', COMMA)}"
        )
    return mark or (COMMA if rows[COMMA] else POINT)


def _trusted_mark(rows: Counter[str], expects_comma: bool) -> str | None:
    """None where it is unclear. Semicolons between cells often go with decimal commas, but not always.

    A stray cell must not overturn the expected mark: that would divide every 12,500 by a thousand.
    """
    commoner = COMMA if rows[COMMA] > rows[POINT] else POINT
    expected = COMMA if expects_comma else POINT
    at_stake = rows[EITHER_MARK]
    rows_needed = max(min(at_stake, 2), at_stake / 20, 1)
    return commoner if commoner == expected or rows[commoner] >= rows_needed else None


COLUMN = NumberColumn
