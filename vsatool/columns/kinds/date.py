"""Dates, with or without a time. A value is seconds since 1970, in UTC."""

from __future__ import annotations

import math
import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from vsatool.analysis.dates import (
    EXPIRY,
    SHORT_NUMBERS,
    SPAN,
    Period,
    WrittenDate,
    YearOf,
    format_date,
    full_year,
    iso_time_stamp,
    parse_date,
    posix_year,
    read_date,
    take_apart,
)
from vsatool.columns.column import Column, comparison
from vsatool.columns.graded import GradedColumn
from vsatool.columns.profile import COMPACT_DATE, DATE, NEUTRAL, NUMBER, Hints, Profile
from vsatool.core.arrays import Floats
from vsatool.core.errors import VsaError, setting, shown

if TYPE_CHECKING:
    from vsatool.analysis.relative_dates import RelativePeriod
    from vsatool.columns.column import CellTest, Nearness
    from vsatool.columns.stored import StoredCells
    from vsatool.core.arrays import Bools
    from vsatool.core.batch import Cells
    from vsatool.query.tree import Sign, Value

DAY_FIRST = "dmy"
MONTH_FIRST = "mdy"
YEAR_FIRST = "ymd"
EITHER_ORDER = "either order"

# For the forms that `paired_form` tells: what to report, and how such a date is usually spelt.
_PAIRED_READINGS = {
    "season": "2003-04 as a season, which counts as its first year",
    "week": "2020-01 as an ISO week",
    "expiry": "03/27 as a month and a year",
    "span": "09:00-12:00 as a span of hours, which counts as its start",
    "year first": "21-03-15 with the year first",
}
_RESPELLINGS = {
    "season": (r"^(\d{4})[-/–]\d\d$", r"\1"),
    "week": (r"^(\d{4})[-/](\d\d)$", r"\1-W\2"),
    "span": (SPAN, r"\1\2"),
    "year first": (SHORT_NUMBERS, r"\4\2\3\2\1"),
}
_SHORTEST_DATE = 6  # characters; anything shorter is more likely a number
_SHORT_QUARTER = re.compile(r"[1-4]Q\d\d|Q[1-4]['’]\d\d")
_LIKELIER_A_CODE = re.compile(r"(?i)[ths]\d[-/ ]\d\d|q\d[-/]\d\d|[ts]\d-?\d{4}|\d[ts]\d{4}")
_UNSURE_ZONE = re.compile(r"\b(?:CST|IST|BST|AST)\b")
_ZONE = r"\d:\d\d(?:[:.,]\d+)*(?i: ?[ap]m)? ?(?:[Zz]\b|[-+]\d|[A-Z]{3,4}\b)"
_UNIX_TIME = r"^-?\d{9}"  # a spreadsheet's count of days is shorter
_BUDDHIST_YEARS = range(2400, 2700)  # 1857 to 2156
_IMPOSSIBLE_DATE = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}-\d\d-\d\d"  # such as 31/02/2020 or 0000-00-00


class DateColumn(GradedColumn, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 20
    GAP_NAME: ClassVar[str] = "gap_days"
    GAP_UNIT: ClassVar[float] = 86_400

    reads: str = "date"
    order: str | None = None  # dmy or mdy, where the cells show it
    latest_year: int | None = None  # that two digits stand for, where a setting or an older format fixes it
    full_years: tuple[int, ...] = ()  # that the cells' two-digit years stand for
    century_old_days: tuple[int, ...] = ()  # since 1970; the dates that lie a century before those
    has_short_years: bool = False
    short_months: bool = False  # whether Oct-14 is a month of 2014
    paired_form: str | None = None
    language: str | None = None  # of its months' names, unless they are English
    number_unit: str | None = None  # what bare numbers count, if they are not years

    @staticmethod
    def tags(cell: str) -> tuple[str, ...]:
        if len(cell) < _SHORTEST_DATE and not _SHORT_QUARTER.fullmatch(cell):
            return ()
        if cell.isdigit() or not any(map(str.isdigit, cell)):
            return ()
        if iso_time_stamp(cell):
            return (DATE,)
        written = take_apart(cell)
        if written is None or ("unit" in written.parts and _LIKELIER_A_CODE.fullmatch(cell)):
            return ()
        day_first, month_first = written.readings(posix_year)
        if not (day_first or month_first):
            return (NEUTRAL,) if re.fullmatch(_IMPOSSIBLE_DATE, cell) else ()
        tags = [DATE, *_evidence_tags(cell, written)]
        if month_first is None:
            tags.append(DAY_FIRST)
        elif day_first is None:
            tags.append(MONTH_FIRST)
        elif day_first != month_first:
            tags.append(EITHER_ORDER)
        return tuple(tags)

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        from vsatool.columns.date_evidence import may_be_no_dates, paired_form

        if _has_buddhist_years(profile):
            return False
        if paired_form(profile):
            return True
        dates, numbers = profile.rows[DATE], profile.rows[NUMBER]
        with_bare_years = dates >= numbers / 4 and profile.is_nearly_all(dates + numbers)
        are_compact = profile.rows[COMPACT_DATE] >= 0.95 * profile.judged > 0
        if not (profile.is_nearly_all(dates) or with_bare_years or are_compact):
            return False
        return not may_be_no_dates(profile)

    @classmethod
    def settled(cls, name: str, kind: str, profile: Profile, hints: Hints) -> Column:
        from vsatool.columns import date_evidence as evidence

        form = evidence.paired_form(profile)
        is_year_first = _is_year_first(name, profile, hints.date_order)
        if is_year_first:
            form = "year first"
        if form:
            example = _PAIRED_READINGS[form]
            hints.notes.append(f"column {name!r}: read cells like {example}; {setting('type')} overrides the kind")
        if _has_buddhist_years(profile):
            hints.notes.append(f"column {name!r}: its years look Buddhist, but were read as Gregorian; subtract 543")
        was_asked_for = not cls.recognises(name, profile)
        short_months = False
        if profile.rows[evidence.YEAR_OR_DAY]:
            short_months = was_asked_for or evidence.shows_short_years(profile)
        if short_months:
            hints.notes.append(
                f"{profile.examples[evidence.YEAR_OR_DAY]} in column {name!r} was read as a month and a year; "
                f"if the number is a day, give {setting('type', {name: 'category'})}"
            )
        if profile.rows[evidence.UNSURE_ZONE]:
            hints.notes.append(
                f"{profile.examples[evidence.UNSURE_ZONE]} in column {name!r} names a zone that has namesakes; "
                "CST and AST were read as American, BST as British and IST as Indian. Write an offset for another"
            )
        has_plain_dates = profile.rows[COMPACT_DATE] >= 0.95 * profile.rows[NUMBER]
        number_unit = None if has_plain_dates else evidence.number_unit(profile)
        if number_unit:
            hints.notes.append(
                f"the numbers in column {name!r} were read as {number_unit}; "
                f"{setting('type', {name: 'number'})} keeps them as numbers"
            )
        given_order = None if hints.date_order == YEAR_FIRST else hints.date_order
        order = DAY_FIRST if is_year_first else _order(name, profile, given_order)
        short_years = evidence.short_years(profile, form)
        is_expiry = form == "expiry"
        latest_year = None if is_expiry else hints.latest_year
        if latest_year is None:
            reading = evidence.year_reading(name, short_years, profile, is_expiry, order or DAY_FIRST, hints.notes)
        else:
            reading = evidence.YearReading([full_year(year, latest_year) for year in short_years], [])
        return cls(
            name=name,
            kind=kind,
            order=order,
            latest_year=latest_year,
            full_years=tuple(sorted(reading.full_years)),
            century_old_days=tuple(sorted(set(reading.century_old_days))),
            has_short_years=bool(short_years),
            short_months=short_months,
            number_unit=number_unit,
            paired_form=form,
            language=evidence.language_of(profile),
        )

    def spelt(self, value: float) -> str:
        return format_date(value)

    def details(self) -> list[str]:
        details = super().details()
        if self.paired_form == "year first":
            details.append("year first")
        elif self.order:
            details.append("day first" if self.order == DAY_FIRST else "month first")
        if self.has_short_years:
            details.append(f"two-digit years up to {self.latest_year or max(self.full_years)}")
        return details

    def values(self, cells: Cells) -> Floats:
        values = np.full(len(cells.distinct), np.nan) if cells.dates is None else cells.dates.copy()
        untyped = np.flatnonzero(np.isnan(values))
        values[untyped] = [self._first_instant(cells.distinct[code]) for code in untyped.tolist()]
        return values

    def _first_instant(self, cell: str) -> float:
        period = self._read(cell, self.order, self._year_in_cell)
        return math.nan if period is None else period.first

    def _year_in_cell(self, short_year: int) -> int | None:
        if self.latest_year is not None:
            return full_year(short_year, self.latest_year)
        return _by_last_digits(self.full_years).get(short_year)

    def _year_in_query(self, short_year: int) -> int:
        from vsatool.analysis.centuries import Years, queried_year

        years = [int(format_date(end)[:4]) for end in self.extent]
        extent = Years(*years) if years else None
        return self._year_in_cell(short_year) or queried_year(self.header, short_year, extent)

    def _year_a_century_before(self, short_year: int) -> int | None:
        year = self._year_in_cell(short_year)
        return year and year - 100

    def _read(self, text: str, order: str | None, year_of: YearOf) -> Period | None:
        if self.century_old_days:
            old = self._parse(text, order, self._year_a_century_before)
            if old and old.first // self.GAP_UNIT in self.century_old_days:
                return old
        return self._parse(text, order, year_of)

    def _parse(self, text: str, order: str | None, year_of: YearOf) -> Period | None:
        if self.paired_form == "expiry" and (expiry := re.fullmatch(EXPIRY, text)):
            text = f"{expiry['month']}/{year_of(int(expiry['year']))}"
        elif self.paired_form in _RESPELLINGS:
            pattern, usual_spelling = _RESPELLINGS[self.paired_form]
            text = re.sub(pattern, usual_spelling, text)
        if self.number_unit:
            from vsatool.analysis.date_numbers import numbered_period

            period = numbered_period(text, self.number_unit)
            if period:
                return period
        return parse_date(text, order, year_of, self.short_months, self.language)

    def period(self, wanted: Value) -> Period | None:
        if isinstance(wanted, datetime):
            instant = wanted.replace(tzinfo=wanted.tzinfo or UTC).timestamp()
            return Period(instant, instant)
        text = str(wanted)
        return self._read(text, self.order, self._year_in_query) or self._read(text, None, self._year_in_query)

    def required_period(self, wanted: Value) -> Period:
        relative = self._relative(wanted)
        return super().required_period(wanted) if relative is None else relative.for_cells(have_zones=False)

    def comparing(self, stored: StoredCells, sign: Sign, text: str) -> CellTest:
        relative = self._relative(text)
        if relative is None:
            return super().comparing(stored, sign, text)
        by_clock = comparison(stored, sign, relative.for_cells(have_zones=False))
        by_instant = comparison(stored, sign, relative.for_cells(have_zones=True))

        def passes(segment: int) -> Bools:
            passed = by_clock(segment)
            for code in np.flatnonzero(passed != by_instant(segment)).tolist():
                passed[code] ^= self._has_zone(stored.distinct(segment)[code])
            return passed

        return passes

    def nearness(self, stored: StoredCells, wanted: Value) -> Nearness:
        relative = self._relative(wanted)
        if relative is None:
            return super().nearness(stored, wanted)
        a_date = next((cell for cell in stored.all_distinct() if self.period(cell)), "")
        return self.nearness_to_period(stored, relative.for_cells(self._has_zone(a_date)))

    def _relative(self, wanted: Value) -> RelativePeriod | None:
        if self.period(wanted) is not None:
            return None
        from vsatool.analysis.relative_dates import relative_period  # which few queries need

        return relative_period(str(wanted))

    def _has_zone(self, cell: str) -> bool:
        """Whether a cell names an instant, wherever it is read, and not a time on the reader's own clock."""
        return re.search(_UNIX_TIME if self.number_unit else _ZONE, cell) is not None

    def why_unreadable(self, text: str) -> str:
        fault = "could have its day or its month first" if any(read_date(text)) else "is not a date"
        return f"{shown(text)} {fault}; for the column {self.name!r} write one like 1800 or 1800-02-22"


@lru_cache
def _by_last_digits(years: tuple[int, ...]) -> dict[int, int]:
    return {year % 100: year for year in years}


def _evidence_tags(cell: str, written: WrittenDate) -> list[str]:
    """The tags for what only the whole column can settle."""
    parts = written.parts
    is_short = len(written.year_digits) == 2
    is_lone_month = "word" in parts and "day" not in parts
    has_unsure_zone = written.clock and _UNSURE_ZONE.search(cell)
    if not (is_short or is_lone_month or has_unsure_zone):
        return []

    from vsatool.columns.date_evidence import LONE_MONTH, SHORT_YEAR, UNSURE_ZONE, YEAR_OR_DAY, tags_if_yet_to_come

    tags = [UNSURE_ZONE] if has_unsure_zone else []
    year = int(written.year_digits)
    if is_short:
        tags += [SHORT_YEAR, f"{SHORT_YEAR} {year}", *tags_if_yet_to_come(written)]
    if written.may_lack_year:
        tags += [YEAR_OR_DAY, f"{YEAR_OR_DAY} {year}"]
    if is_lone_month:
        tags += [LONE_MONTH, f"{LONE_MONTH} {parts['month']}"]
    return tags


def _has_buddhist_years(profile: Profile) -> bool:
    years = [int(year[0]) for cell in profile.first_cells if (year := re.search(r"(?<!\d)\d{4}(?!\d)", cell))]
    return sum(year in _BUDDHIST_YEARS for year in years) > len(years) / 2


def _is_year_first(name: str, profile: Profile, given: str | None) -> bool:
    from vsatool.columns.date_evidence import fits_year_first, suggests_year_first

    if not fits_year_first(profile):
        return False
    if given is None and suggests_year_first(profile):
        raise VsaError(
            f"{profile.examples.get(DATE, 'a date')} in column {name!r} could have its year first or last; "
            f"give {setting('date_order', YEAR_FIRST)} or {setting('date_order', DAY_FIRST)}"
        )
    return given == YEAR_FIRST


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
