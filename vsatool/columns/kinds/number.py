"""Numbers, with a decimal point or a decimal comma, and perhaps a unit or a currency.

The modules for units are imported only where a cell or a query has one, so that a plain query does not wait for them.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from msgspec import field

from vsatool.analysis.currencies import SIGNS, may_be_rupees, possible_codes, signs_in
from vsatool.analysis.numbers import BOUNDS, LARGEST, parse_number, read_all, read_number
from vsatool.analysis.periods import Period
from vsatool.analysis.placeholders import is_missing
from vsatool.analysis.tokens import fold
from vsatool.columns.column import CellTest, Column, comparison
from vsatool.columns.graded import GradedColumn
from vsatool.columns.profile import COMMA, EITHER_MARK, NUMBER, POINT, SHAPED, TYPED_FRACTION, Hints, Profile
from vsatool.core.arrays import Floats
from vsatool.core.errors import VsaError, setting, shown

if TYPE_CHECKING:
    from vsatool.columns.stored import StoredCells
    from vsatool.core.batch import Cells
    from vsatool.query.tree import Value

CODE = "code"  # digits that are no amount, such as 00501

Mark = Literal[".", ","]
_CODE_DIGITS = r"0\d\d+|\d{16,}"  # but 09 is more likely an hour or a month
_PLAIN_DIGITS = r"(?!0\d)\d[\d.,]*"  # but 007 is a code
_IPV4 = r"(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}"
_HAIR = 1e-12  # of a number; too little to show in ten digits, and enough for a float to hold
_WORD = r"[A-Za-z]+-?\d*"  # such as mp3, for which the modules for units need not be imported
_SOARING = ("amount", "count", "id")  # the headers of numbers of which a few may be far above the rest
_LIMITS = {"age": (0, 125), "year": (1700, 2200)}  # by clue; beyond these, a few rows are enough to show a code


class NumberColumn(GradedColumn, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 30

    reads: str = "number"
    mark: Mark = "."  # the decimal mark
    unit: str = ""  # of its values, and of a bare number in a query
    conversions: dict[str, tuple[float, float]] = field(default_factory=dict)  # each suffix's factor and offset
    currencies: tuple[str, ...] = ()  # the ways in which its own currency is written
    other_currencies: tuple[str, ...] = ()  # whose amounts cannot be compared, and so are blank
    has_percentages: bool = False
    checks_signs: bool = True  # whether a % or a currency that the column does not use is refused
    has_bounds: bool = False  # such as <0.5, which is kept as a hair less than 0.5
    has_common_fractions: bool = False  # such as 1 1/2
    missing: tuple[float, ...] = ()  # the numbers that stand for no value

    @staticmethod
    def tags(cell: str) -> tuple[str, ...]:
        if not any(map(str.isdigit, cell)):
            return ()
        if re.fullmatch(_CODE_DIGITS, cell):
            return NUMBER, CODE
        marks = mark_tags(cell)
        return () if marks is None else (NUMBER, *marks)

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        numbers = profile.rows[NUMBER]
        if profile.rows[SHAPED] and profile.is_nearly_all(numbers + profile.rows[SHAPED]):
            from vsatool.columns.notation import Notation

            numbers += Notation(profile).rows
        bounds = sum(rows for shape, rows in profile.shapes.items() if shape.startswith(BOUNDS[:4]))
        are_brackets = bounds >= numbers  # such as <=50K and >50K
        return profile.is_nearly_all(numbers) and not are_brackets and not _are_codes(profile)

    @classmethod
    def settled(cls, name: str, kind: str, profile: Profile, hints: Hints) -> Column:
        fields: dict[str, Any] = {"mark": decimal_mark(profile, hints)}
        if profile.shapes:
            from vsatool.columns.notation import Notation

            notation = Notation(profile)
            fields |= notation.column_fields()
            if notation.guesses:
                hints.notes.append(profile.kind_note("; ".join(notation.guesses)))
        if kind != "id" or name in hints.missing:
            fields["missing"] = missing_codes(profile, hints)
        return cls(name=name, kind=kind, **fields)

    @staticmethod
    def revised(columns: Sequence[Column]) -> list[Column]:
        """Refuses one range for columns in different units."""
        leaders: dict[int | None, NumberColumn] = {}
        for column in columns:
            if not isinstance(column, NumberColumn) or not column.unit:
                continue
            leader = leaders.setdefault(column.scale_group, column)
            if column.conversion_to(leader) != (1, 0):
                raise VsaError(
                    f"{setting('same_scale')} needs one unit, but {leader.name!r} is in {leader.unit} "
                    f"and {column.name!r} in {column.unit}"
                )
        return list(columns)

    def conversion_to(self, other: Column) -> tuple[float, float] | None:
        """The factor and offset into another column's unit. A column without one is taken to share the other's."""
        if not isinstance(other, NumberColumn) or self.unit == other.unit or not self.unit or not other.unit:
            return 1, 0
        from vsatool.analysis.units import conversion

        return conversion(self.unit, other.unit)

    def details(self) -> list[str]:
        details = super().details()
        if self.mark == ",":
            details.append("decimal comma")
        if self.unit:
            details.append(f"in {self.unit}")
        if self.missing:
            details.append(f"{_listed(self.missing)} read as missing")
        return details

    def values(self, cells: Cells) -> Floats:
        """Most cells are plain digits, which the kernel reads many times sooner than the parser does."""
        from vsatool.kernels.strings import plain_numbers

        values = plain_numbers(cells.distinct) if self.mark == "." else np.full(len(cells.distinct), np.nan)
        if cells.numbers is not None:
            values = np.where(np.isnan(cells.numbers), values, cells.numbers)
        unread = np.flatnonzero(np.isnan(values)).tolist()
        values[unread] = read_all([cells.distinct[code] for code in unread], self._parse)
        values[np.isin(values, self.missing)] = np.nan
        return values

    def _parse(self, cell: str) -> float:
        """A cell has no value if it has a sign that the column does not use, as 7% and 7 eur have among dollars."""
        is_money = bool(self.other_currencies or (self.currencies and self.checks_signs))
        if is_missing(cell) or (is_money and self._clash(cell)):
            return math.nan
        return self._beyond_bound(cell, self.read(cell))

    def _beyond_bound(self, text: str, value: float) -> float:
        if not self.has_bounds or not re.match("[<>](?!=)", text):
            return value
        hair = _HAIR * (abs(value) or 1)
        return value - hair if text.startswith("<") else value + hair

    def read(self, text: str) -> float:
        """The value of a number that is written as some of the column's cells are, or NaN."""
        value = parse_number(text, self.mark)
        if self.currencies and text.endswith("¢"):
            return _converted(value, (0.01, 0))
        if self.has_common_fractions and "/" in text:
            from vsatool.analysis.quantities import read_fraction

            fraction = read_fraction(text)
            return math.nan if fraction is None else fraction
        if math.isnan(value) and (self.conversions or self.currencies):
            return self._read_quantity(text, self.conversions.get)
        return value

    def _read_quantity(self, text: str, conversion_of: Callable[[str], tuple[float, float] | None]) -> float:
        from vsatool.analysis.quantities import split_quantity

        quantity = split_quantity(text)
        if quantity is None or quantity.currency not in ("", *self.currencies):
            return math.nan
        if any(word in self.other_currencies for word in quantity.suffix.split()):
            return math.nan
        number = parse_number(quantity.number, self.mark) + quantity.whole_units
        if quantity.suffix.lower().startswith("db"):
            from vsatool.analysis.units import linear

            number = linear(number, quantity.suffix, self.unit)
        return _converted(number, conversion_of(quantity.suffix)) if quantity.suffix else number

    def _foreign_conversion(self, suffix: str) -> tuple[float, float] | None:
        """The factor and offset of a query's unit or multiplier that no cell has."""
        from vsatool.analysis.quantities import CREDITS, MULTIPLIERS

        if self.unit:
            from vsatool.analysis.units import conversion

            is_size = self.unit == "bytes" and suffix.lower() in ("k", "m", "g", "t")
            return conversion(f"{suffix}B" if is_size else suffix, self.unit)
        is_likelier_a_unit = suffix in ("m", "mm", "t") and not (self.conversions or self.currencies)
        may_be_crores = suffix != "CR" and may_be_rupees(self.currencies)
        if is_likelier_a_unit or (suffix in CREDITS and not may_be_crores):
            return None
        return MULTIPLIERS.get(suffix.lower(), math.nan), 0

    def period(self, wanted: Value) -> Period | None:
        if isinstance(wanted, date) or (isinstance(wanted, str) and self._clash(wanted)):
            return None
        value = self.read(wanted) if isinstance(wanted, str) else float(wanted)
        if isinstance(wanted, str) and math.isnan(value):
            value = self._read_quantity(wanted, self._foreign_conversion)
        value = self._beyond_bound(str(wanted), value)
        return Period(value, value) if math.isfinite(value) else None

    def _clash(self, text: str) -> str | None:
        """What the column holds, if the percent sign or currency in a query does not go with that."""
        if re.fullmatch(_PLAIN_DIGITS, text):
            return None
        signs = signs_in(fold(text))
        is_percentage = "%" in fold(text)
        if not signs and not is_percentage:
            return None
        if self.unit:
            return None if "%" in self.unit or signs_in(self.unit) else f"values in {self.unit}"
        if self.has_percentages and not self.currencies:
            return None if is_percentage else "percentages"
        if is_percentage and self.currencies:
            return f"amounts in {self.currencies[0]}"
        if is_percentage:
            are_shares = bool(self.extent) and max(map(abs, self.extent)) <= 1
            are_plain = self.checks_signs and not self.has_percentages
            could_be_either = are_shares and are_plain and not self.header.says("percentage")
            return "plain numbers up to 1, which may be shares or percentages" if could_be_either else None
        own_signs = self.currencies or signs_in(self.name)[:1]
        if not own_signs:
            return "plain numbers" if "¢" in signs else None
        is_foreign = any(sign in self.other_currencies for sign in signs if sign != "¢")
        if possible_codes([*own_signs, *signs]) and not is_foreign:
            return None
        return f"amounts in {own_signs[0]}, and currencies are not converted"

    def period_as_cell(self, text: str) -> Period | None:
        signs = tuple(map(str.upper, self.currencies))
        if re.fullmatch(_WORD, text) and not text.upper().startswith(signs):
            return None
        value = self._parse(text)
        has_value = math.isfinite(value) and value not in self.missing
        return Period(value, value) if has_value else None

    def whole_cells(self, stored: StoredCells, text: str) -> CellTest:
        """Plain digits find their number however a cell writes it, so 1200 finds $1,200.00."""
        period = self.period_as_cell(text) if re.fullmatch(_PLAIN_DIGITS, text) else None
        return super().whole_cells(stored, text) if period is None else comparison(stored, "=", period)

    def why_unreadable(self, text: str) -> str:
        if not self.unit and (held := self._clash(text)):
            return f"{shown(text)} cannot be compared with the column {self.name!r}, which holds {held}"
        unit = f" of {self.unit}, or of a unit like it" if self.unit else ""
        currency = f" in {self.currencies[0]}" if self.currencies else ""
        return f"the column {self.name!r} needs a number{unit}{currency}, not {shown(text)}"


def mark_tags(text: str) -> tuple[str, ...] | None:
    """What a number shows of its decimal mark; None if it is no number."""
    with_point, with_comma = read_number(text, "."), read_number(text, ",")
    if with_point is None:
        return None if with_comma is None else (COMMA,)
    if with_comma is None:
        return (POINT,)
    return () if with_point == with_comma else (EITHER_MARK,)


def decimal_mark(profile: Profile, hints: Hints) -> Mark:
    chosen = hints.decimal or _likely_mark(profile, hints)
    other = COMMA if chosen == POINT else POINT
    if other in profile.examples:
        name = profile.header.name
        hints.notes.append(f"{profile.examples[other]} was read with a decimal {other}, unlike the rest of {name!r}")
    return "." if chosen == POINT else ","


def _likely_mark(profile: Profile, hints: Hints) -> str:
    """A column that shows no mark goes by the rest of the table. Semicolons between cells often go with commas.

    A stray cell must not overturn the expected mark: that would divide every 12,500 by a thousand.
    """
    own = profile.rows
    shows_a_mark = own[POINT] or own[COMMA]
    if own[TYPED_FRACTION] and not shows_a_mark and not own[EITHER_MARK]:
        return POINT  # which is how its cells are shown
    if not shows_a_mark and _has_points(profile) and profile.header.says("latitude", "longitude"):
        return POINT  # since no angle has thousands
    rows = own if shows_a_mark else hints.numeric_rows
    commoner = COMMA if rows[COMMA] > rows[POINT] else POINT
    expected = COMMA if hints.suggests_decimal_comma else POINT
    rows_needed = max(min(rows[EITHER_MARK], 2), rows[EITHER_MARK] / 20, 1)
    is_likely = commoner == expected or rows[commoner] >= rows_needed
    if is_likely and (shows_a_mark or not _is_disputed(commoner, profile, hints)):
        return commoner
    if own[EITHER_MARK]:
        raise VsaError(
            f"{profile.example(EITHER_MARK)} could have a decimal or a thousands mark; "
            f"give {setting('decimal', POINT)} or {setting('decimal', COMMA)}"
        )
    return COMMA if own[COMMA] else POINT


def _is_disputed(mark: str, profile: Profile, hints: Hints) -> bool:
    """Whether the mark of the other columns may not be this one's. Positions and coordinates have points anywhere."""
    rows = profile.rows
    if not rows[EITHER_MARK]:
        return False
    if not hints.suggests_decimal_comma:
        return hints.marks_differ
    has_whole_numbers = rows[NUMBER] + rows[SHAPED] > rows[EITHER_MARK]
    look_grouped = has_whole_numbers and _has_points(profile)  # as 800 and 1.200 do
    return mark == POINT and (hints.marks_differ or look_grouped)


def _has_points(profile: Profile) -> bool:
    return any("." in cell for cell in profile.first_cells)


def _converted(number: float, conversion: tuple[float, float] | None) -> float:
    """Rounded, so that 12 in equals 1 ft and 32 °F equals 0 °C."""
    if conversion is None:
        return math.nan
    factor, offset = conversion
    value = number * factor + offset
    if offset:
        value = round(value, 9) + 0.0  # which turns -0.0 into 0.0
    return float(f"{value:.13g}") if abs(value) <= LARGEST else math.nan


def missing_codes(profile: Profile, hints: Hints) -> tuple[float, ...]:
    """The numbers that stand for no value, as the user gave them or as the column shows."""
    header = profile.header
    if header.name in hints.missing:
        return _given_codes(hints.missing[header.name])
    has_unlike_sizes = profile.rows[EITHER_MARK] > 0  # 1.200 may be larger than the profile took it for
    has_currency = any(re.search(f"[{SIGNS}]|[A-Z]{{3}}", shape) for shape in profile.shapes)
    may_soar = has_unlike_sizes or has_currency or profile.rows[SHAPED] > 0 or header.says(*_SOARING)
    codes = set(profile.spread.codes(may_soar, may_be_negative=header.says("signed")))
    for clue, (least, most) in _LIMITS.items():
        if header.says(clue) and not header.says(*_SOARING, "signed", "shorter-than-a-year"):
            codes.update(profile.spread.codes_outside(least, most))
    if codes:
        hints.notes.append(
            f"column {header.name!r}: took {_listed(sorted(codes))}, far outside its other values, to mean missing; "
            f"{setting('missing')} overrides this"
        )
    return tuple(sorted(codes))


def _given_codes(text: str) -> tuple[float, ...]:
    if text.strip().lower() == "none":
        return ()
    codes = tuple(parse_number(code, ".") for code in text.split())
    if not codes or any(map(math.isnan, codes)):
        raise VsaError(f"{setting('missing')} needs numbers with spaces between them, or none, not {shown(text)}")
    return codes


def _listed(codes: Iterable[float]) -> str:
    return " and ".join(f"{code:.15g}" for code in codes)


def _are_versions(profile: Profile) -> bool:
    """By the name, or because 1.1 stands beside 1.10 and the numbers after the point count on from 9."""
    if not profile.has_fractions:
        return False
    if profile.header.says("version"):
        return True
    cells = set(profile.first_cells)
    tenths = [cell for cell in cells if cell.endswith(".10")]
    has_twins = any(cell.removesuffix("0") in cells for cell in tenths)
    if not has_twins or profile.header.says("amount"):
        return False
    minors = {cell.partition(".")[2] for cell in cells}
    long_minors = {minor for minor in minors if len(minor) > 1}
    counting_on = range(10, 10 + len(long_minors))
    return "9" in minors and long_minors == set(map(str, counting_on))


def _are_codes(profile: Profile) -> bool:
    addresses = [cell for cell in profile.first_cells if cell.count(".") == 3 and re.fullmatch(_IPV4, cell)]
    if 2 * len(addresses) > len(profile.first_cells):  # few billions with points between their digits look so
        return True
    if profile.has_fractions:
        return _are_versions(profile)
    code_widths = {len(cell) for cell in profile.sample if re.fullmatch(_CODE_DIGITS, cell)}
    rows_as_wide = sum(profile.widths[width] for width in code_widths)
    have_the_width_of_codes = rows_as_wide >= 0.8 * profile.widths.total()
    are_often_codes = profile.rows[CODE] > profile.rows[NUMBER] / 4
    return are_often_codes or have_the_width_of_codes or profile.header.says("digit-code")
