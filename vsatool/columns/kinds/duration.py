"""Lengths of time. A value is a count of the column's commonest unit."""

import re
from collections import Counter
from typing import ClassVar

from msgspec.structs import replace

from vsatool.analysis.durations import SECONDS, read_duration
from vsatool.analysis.numbers import parse_number
from vsatool.columns.column import Column
from vsatool.columns.kinds.number import NumberColumn, decimal_mark, missing_codes
from vsatool.columns.profile import NUMBER, Hints, Profile
from vsatool.core.errors import shown

_LONG_CLOCK = "long clock"  # such as 26:10, which is no time of day
_WEAK_SHAPE = re.compile(r"1 ?(?:[mwyA-Z]|mn)|1[sd]|1 [sd]")  # metres, millions, watts, 3D, the 1990s, a flag
_NO_RACE_TIME = r"(?![1-4]:)[^:]*:[^:]*:|0?[0-4]:[^:]*$"  # too many hours, or too few minutes


class DurationColumn(NumberColumn, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 21

    clock_unit: str = "s"  # of the 45 in 3:45
    has_months: bool = False  # whether 6m is months

    @staticmethod
    def tags(cell: str) -> tuple[str, ...]:
        is_long = re.fullmatch(r"(?:2[5-9]|[3-9]\d|[1-9]\d\d)(?::[0-5]\d){1,2}(?:\.\d+)?", cell)
        return (_LONG_CLOCK,) if is_long else ()

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        shapes = Counter({shape: rows for shape, rows in profile.shapes.items() if read_duration(shape)})
        durations = shapes.total()
        if durations < max(profile.without_unit, 1) or not profile.is_nearly_all(durations + profile.rows[NUMBER]):
            return False
        if profile.header.says("breadth"):
            return False
        clocks = sum(rows for shape, rows in shapes.items() if re.fullmatch("[1:]+", shape))
        if clocks > 0.9 * durations:
            are_too_long = profile.rows[_LONG_CLOCK] > durations / 50
            return are_too_long or profile.header.says("duration", "length") or _are_race_times(profile)
        if profile.header.says("duration", "interval"):
            return True
        telling = sum(rows for shape, rows in shapes.items() if not _WEAK_SHAPE.fullmatch(shape))
        has_minutes_and_seconds = {"1m", "1s"} <= shapes.keys()
        return telling > durations / 50 or has_minutes_and_seconds or _has_months(profile)

    @classmethod
    def settled(cls, name: str, kind: str, profile: Profile, hints: Hints) -> Column:
        counts_hours = profile.header.says("hours") and "1:1:1" not in profile.shapes
        clock_unit = "min" if counts_hours else "s"
        has_months = _has_months(profile)
        units: Counter[str] = Counter()
        for shape, rows in sorted(profile.shapes.items()):
            duration = read_duration(_with_months(shape) if has_months else shape, clock_unit=clock_unit)
            if duration:
                units[duration.unit] += rows
        unit = max(units, key=units.__getitem__, default="s")
        note = f"read as durations, in {unit}, which a bare number means too"
        if "1:1" in profile.shapes:
            note += ", and 3:45 as " + ("3 h 45 min" if counts_hours else "3 min 45 s")
        if has_months:
            note += ", and 6m as months"
        hints.notes.append(profile.kind_note(note))
        mark, missing = decimal_mark(profile, hints), missing_codes(profile, hints)
        column = cls(name=name, kind=kind, mark=mark, unit=unit, missing=missing)
        return replace(column, clock_unit=clock_unit, has_months=has_months)

    def read(self, text: str) -> float:
        if self.has_months:
            text = _with_months(text)
        duration = read_duration(text, self.mark, self.clock_unit)
        if duration is None:
            return parse_number(text, self.mark)
        return float(f"{duration.seconds / SECONDS[self.unit]:.14g}")

    def why_unreadable(self, text: str) -> str:
        return f"the column {self.name!r} needs a duration, such as 90min or 1h30, not {shown(text)}"


def _are_race_times(profile: Profile) -> bool:
    """Minutes and seconds, with an hour in front only where one has passed: 18:12 beside 1:02:11."""
    has_both_forms = {"1:1", "1:1:1"} <= profile.shapes.keys()
    misfits = (re.match(_NO_RACE_TIME, cell) for cell in profile.written_cells)
    return has_both_forms and not any(misfits)


def _has_months(profile: Profile) -> bool:
    """An m beside years, with no hours or seconds in sight, is months."""
    letters = set(re.findall("[a-z]+", " ".join(profile.shapes).lower()))
    has_years = bool(letters & {"y", "yr", "yrs", "year", "years"})
    has_short_units = any(unit.startswith(("h", "s", "mi", "mo", "p")) for unit in letters)
    return "m" in letters and has_years and not has_short_units


def _with_months(text: str) -> str:
    return re.sub(r"(?i)(?<=\d) ?m(?![a-z])", "mo", text)
