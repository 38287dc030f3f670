"""Dates, with or without a time. A value is seconds since 1970, in UTC.

A query that names no zone means the calendar and clock that each cell shows. Offsets are not stored, but read from the
few cells that lie so near an end of the query's period that they matter.
"""

from __future__ import annotations

import math
import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from vsatool.analysis.dates import YearOf, format_date, full_year, parse_date, read_date, respelt, zone_offset
from vsatool.analysis.periods import DAY, Period
from vsatool.columns.column import COMPARISONS, CellTest, Column, Nearness, comparison
from vsatool.columns.graded import GradedColumn
from vsatool.core.arrays import Bools, Floats
from vsatool.core.errors import shown

if TYPE_CHECKING:
    from vsatool.analysis.relative_dates import RelativePeriod
    from vsatool.columns.profile import Hints, Profile
    from vsatool.columns.stored import StoredCells
    from vsatool.core.batch import Cells
    from vsatool.query.tree import Sign, Value

_TIME_OF_DAY = re.compile(r":\d\d[\d:.,]*")  # from its minutes on
_WIDEST_OFFSET = 14 * 3600  # seconds, in Kiribati
_UNIX_TIME = r"^-?\d{9}"  # a spreadsheet's count of days is shorter


class DateColumn(GradedColumn, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 20
    GAP_NAME: ClassVar[str] = "gap_days"
    GAP_UNIT: ClassVar[float] = DAY

    reads: str = "date"
    order: str | None = None  # dmy or mdy, where the cells show it
    latest_year: int | None = None  # that two digits stand for, where a setting or an older format fixes it
    full_years: tuple[int, ...] = ()  # that the cells' two-digit years stand for
    century_old_days: tuple[int, ...] = ()  # since 1970; the dates that lie a century before those
    has_short_years: bool = False
    short_months: bool = False  # whether Oct-14 is a month of 2014
    paired_form: str | None = None  # one of `PAIRED_FORMS`
    language: str | None = None  # of its months' names, unless they are English
    number_unit: str | None = None  # what bare numbers count, if they are not years
    has_offsets: bool | None = None  # whether some cell's clock is not that of UTC; None if that was not recorded

    @staticmethod
    def tags(cell: str) -> tuple[str, ...]:
        from vsatool.columns.date_evidence import date_tags  # which only a build needs

        return date_tags(cell)

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        from vsatool.columns.date_evidence import are_dates

        return are_dates(profile)

    @classmethod
    def settled(cls, name: str, kind: str, profile: Profile, hints: Hints) -> Column:
        from vsatool.columns.date_evidence import date_fields

        return cls(name=name, kind=kind, **date_fields(profile, hints))

    def spelt(self, value: float) -> str:
        return format_date(value)

    def details(self) -> list[str]:
        details = super().details()
        if self.has_offsets:
            details.append("range in UTC")
        if self.paired_form == "year first":
            details.append("year first")
        elif self.order:
            details.append("day first" if self.order == "dmy" else "month first")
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
        from vsatool.columns.centuries import queried_year

        years = [int(format_date(end)[:4]) for end in self.extent]
        return self._year_in_cell(short_year) or queried_year(self.header, short_year, years)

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
        text = respelt(text, self.paired_form)
        if self.number_unit:
            from vsatool.analysis.date_forms import numbered_period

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
        if relative is not None:
            return self._comparing_relative(stored, sign, relative)
        period = self.required_period(text)
        if not self._needs_offsets(text):
            return comparison(stored, sign, period)
        return lambda segment: COMPARISONS[sign](self._clocks_around(period, stored, segment), period)

    def _comparing_relative(self, stored: StoredCells, sign: Sign, relative: RelativePeriod) -> CellTest:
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
        if relative is not None:
            a_date = next((cell for cell in stored.all_distinct() if self.period(cell)), "")
            return self.nearness_to_period(stored, relative.for_cells(self._has_zone(a_date)))
        period = self.required_period(wanted)
        if self._needs_offsets(str(wanted)):
            ends = [end - self._offset_nearest(end, stored) for end in period]
            period = Period(min(ends), max(ends))
        return self.nearness_to_period(stored, period)

    def clocks(self, stored: StoredCells, segment: int) -> Floats:
        """For each distinct cell, the seconds since 1970 by the calendar and clock that it shows."""
        values = stored.values(segment)
        return values if self.has_offsets is False else self._with_offsets(~np.isnan(values), stored, segment)

    def _clocks_around(self, period: Period, stored: StoredCells, segment: int) -> Floats:
        """`clocks` for the cells that an offset could take across an end of the period, and the values of the rest."""
        values = stored.values(segment)
        distances = np.minimum(np.abs(values - period.first), np.abs(values - period.last))
        return self._with_offsets(distances <= _WIDEST_OFFSET, stored, segment)

    def _with_offsets(self, is_chosen: Bools, stored: StoredCells, segment: int) -> Floats:
        values = stored.values(segment).copy()
        codes = np.flatnonzero(is_chosen).tolist()
        if codes:
            cells = stored.distinct(segment)
            values[codes] += self._offsets([cells[code] for code in codes])
        return values

    def _offset_nearest(self, clock: float, stored: StoredCells) -> float:
        """The offset of the cell that shows the nearest time."""
        nearest = []
        for segment in stored.segments:
            distances = np.abs(self._clocks_around(Period(clock, clock), stored, segment) - clock)
            if not np.isnan(distances).all():
                code = int(np.nanargmin(distances))
                nearest.append((distances[code], segment, code))
        if not nearest:
            return 0
        _, segment, code = min(nearest)
        return self._offset(stored.distinct(segment)[code]) or 0

    def _needs_offsets(self, query: str) -> bool:
        return self.has_offsets is not False and not self._has_zone(query)

    def _offset(self, cell: str) -> float | None:
        return zone_offset(respelt(cell, self.paired_form))

    def _offsets(self, cells: list[str]) -> list[float]:
        """Cells that end alike after their time of day share a zone, so only one of them is parsed."""
        times = map(_TIME_OF_DAY.search, cells)
        endings = [time.string[time.end() :] if time else None for time in times]
        examples = dict(zip(endings, cells, strict=True))
        offsets = {ending: self._offset(cell) or 0 for ending, cell in examples.items()}
        return [offsets[ending] for ending in endings]

    def _relative(self, wanted: Value) -> RelativePeriod | None:
        if self.period(wanted) is not None:
            return None
        from vsatool.analysis.relative_dates import relative_period  # which few queries need

        return relative_period(str(wanted))

    def _has_zone(self, cell: str) -> bool:
        """Whether a cell names an instant, wherever it is read, and not a time on the reader's own clock."""
        is_unix_time = bool(self.number_unit and re.match(_UNIX_TIME, cell))
        return is_unix_time or self._offset(cell) is not None

    def why_unreadable(self, text: str) -> str:
        fault = "could have its day or its month first" if any(read_date(text)) else "is not a date"
        return f"{shown(text)} {fault}; for the column {self.name!r} write one like 1800 or 1800-02-22"


@lru_cache
def _by_last_digits(years: tuple[int, ...]) -> dict[int, int]:
    return {year % 100: year for year in years}
