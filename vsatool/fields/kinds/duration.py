"""Lengths of time. A value is a count of the column's commonest unit."""

import math
import re
from collections import Counter
from typing import ClassVar

from vsatool.analysis.durations import SECONDS, read_duration
from vsatool.analysis.numbers import parse_number
from vsatool.core.errors import shown
from vsatool.core.messages import setting
from vsatool.fields.column import Column
from vsatool.fields.kinds.number import NumberColumn, decimal_mark
from vsatool.fields.profile import NUMBER, Hints, Profile, is_named

_LONG_CLOCK = "long clock"  # such as 26:10, which is no time of day
_NAMES = "duration|dur|dauer|elapsed|runtime|run time|running time|playtime|lap|laptime|pace|split|spent|taken|wait"
_CLOCK_NAMES = f"{_NAMES}|length|(?:chip|net|gun|race|travel|total) time"
_HOUR_NAMES = "hours?|hrs?|hh|flight|travel|trip|journey|shift|sleep|work|worked|movie|film"
_WEAK_SHAPE = re.compile(r"1 ?(?:[mwyA-Z]|mn)|1[sd]|1 [sd]")  # metres, millions, watts, 3D, the 1990s, a flag


class DurationColumn(NumberColumn, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 21

    clock_unit: str = "s"  # of the 45 in 3:45

    @staticmethod
    def tags(cell: str) -> tuple[str, ...]:
        is_long = re.fullmatch(r"(?:2[5-9]|[3-9]\d|[1-9]\d\d)(?::[0-5]\d){1,2}(?:\.\d+)?", cell)
        return (_LONG_CLOCK,) if is_long else ()

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        shapes = Counter({shape: rows for shape, rows in profile.shapes.items() if read_duration(shape)})
        bare = profile.rows[NUMBER]
        if shapes.total() < bare or not profile.is_nearly_all(shapes.total() + bare):
            return False
        clocks = sum(rows for shape, rows in shapes.items() if re.fullmatch("[1:]+", shape))
        if clocks > 0.9 * shapes.total():
            return is_named(name, _CLOCK_NAMES) or profile.rows[_LONG_CLOCK] > shapes.total() / 50
        if is_named(name, f"{_NAMES}|time|latency|timeout|interval"):
            return True
        telling = sum(rows for shape, rows in shapes.items() if not _WEAK_SHAPE.fullmatch(shape))
        has_minutes_and_seconds = {"1m", "1s"} <= shapes.keys()
        return telling > shapes.total() / 50 or has_minutes_and_seconds

    @classmethod
    def settled(cls, name: str, kind: str, profile: Profile, hints: Hints) -> Column:
        counts_hours = is_named(name, _HOUR_NAMES) and "1:1:1" not in profile.shapes
        clock_unit = "min" if counts_hours else "s"
        units: Counter[str] = Counter()
        for shape, rows in sorted(profile.shapes.items()):
            duration = read_duration(shape, clock_unit=clock_unit)
            if duration:
                units[duration.unit] += rows
        unit = max(units, key=units.__getitem__, default="s")
        note = f"column {name!r} was read as durations, in {unit}, which a bare number means too"
        if "1:1" in profile.shapes:
            note += ", and 3:45 as " + ("3 h 45 min" if counts_hours else "3 min 45 s")
        hints.notes.append(f"{note}; {setting('type')} overrides the kind")
        return cls(
            name=name,
            kind=kind,
            mark=decimal_mark(name, profile, hints),
            unit=unit,
            clock_unit=clock_unit,
            missing=cls.missing_codes(name, profile, hints),
        )

    def read(self, text: str) -> float:
        duration = read_duration(text, self.mark, self.clock_unit)
        if duration is None:
            return parse_number(text, self.mark)
        return float(f"{duration.seconds / SECONDS[self.unit]:.14g}")

    def read_foreign(self, text: str) -> float:
        return math.nan

    def why_unreadable(self, text: str) -> str:
        return f"the column {self.name!r} needs a duration, such as 90min or 1h30, not {shown(text)}"


COLUMN = DurationColumn
