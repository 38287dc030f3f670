"""Times of day, which wrap round at midnight. A value is seconds since midnight."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, ClassVar

from vsatool.analysis.periods import DAY, INSTANT, Period, seconds_on_clock
from vsatool.analysis.tokens import fold
from vsatool.columns.graded import CircularColumn
from vsatool.core.errors import shown

if TYPE_CHECKING:
    from vsatool.columns.profile import Profile
    from vsatool.query.tree import Value

TIME = "time of day"

_CLOCK = (
    r"t?(?P<hour>\d\d?)(?:(?P<gap>[:.h])(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?|(?P<word>uhr|hrs|o'clock))?(?: ?(?:z|utc|gmt))?"
)
_MILITARY = r"(?P<hour>\d\d?)(?P<minute>\d\d)"
_NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "0:00"}


class TimeColumn(CircularColumn, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 22
    TURN: ClassVar[float] = DAY
    GAP_NAME: ClassVar[str] = "gap_minutes"
    GAP_UNIT: ClassVar[float] = 60

    reads: str = "time"

    @staticmethod
    def tags(cell: str) -> tuple[str, ...]:
        """Without a colon or am or pm, 9.30 is a number and 9h30 a duration."""
        if not cell[0].isdigit():
            return ()
        if ":" not in cell and not re.search(r"(?i)\d ?(?:[ap]\.? ?m\.?|uhr)$", cell):
            return ()
        return (TIME,) if read_time(cell) else ()

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        return profile.is_nearly_all(profile.rows[TIME])

    def spelt(self, value: float) -> str:
        minutes, second = divmod(round(value), 60)
        hour, minute = divmod(minutes, 60)
        return f"{hour:02}:{minute:02}:{second:02}".removesuffix(":00")

    def read(self, text: str) -> float:
        period = read_time(text)
        return math.nan if period is None else period.first

    def period(self, wanted: Value) -> Period | None:
        return read_time(str(wanted))

    def why_unreadable(self, text: str) -> str:
        return f"{shown(text)} is not a time of day; for the column {self.name!r} write one like 9:30, 21:30 or 9:30 pm"


def read_time(text: str) -> Period | None:
    """An hour or a minute stands for all of it. 930 and 2130 are times too, once a column is known to hold times."""
    text = fold(text).strip()
    text = _NAMED_TIMES.get(text, text)
    clock = re.fullmatch(_CLOCK, text) or re.fullmatch(_MILITARY, text)
    if clock is None:
        return None
    parts = clock.groupdict()
    try:
        start = seconds_on_clock(parts["hour"], parts["minute"], parts.get("second"), parts.get("half"))
    except ValueError:
        return None
    if start > DAY:
        return None
    if parts.get("second"):
        return Period(start, start)
    length = 60 if parts["minute"] else 3600
    return Period(start, start + length - INSTANT)
