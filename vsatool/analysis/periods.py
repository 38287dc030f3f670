"""What a value stands for when it is compared. For a date that is a span of seconds since 1970, in UTC."""

from datetime import date
from typing import NamedTuple

DAY = 86_400  # seconds
INSTANT = 1e-3  # a period ends this much before the next begins
FIRST_SECOND, LAST_SECOND = -62_135_596_800, 253_402_300_799  # of the years 1 to 9999
LIKELY_YEAR = r"(?:1[5-9]|2[01])\d\d"  # narrow, so that few codes pass for dates

_ORDINAL_OF_1970 = date(1970, 1, 1).toordinal()


class Period(NamedTuple):
    """The first and last instant of a year, a quarter, a day or the like. For a time stamp they are equal."""

    first: float
    last: float


def days_from(first: date, count: int = 1) -> Period:
    midnight = float(DAY * (first.toordinal() - _ORDINAL_OF_1970))
    return Period(midnight, midnight + DAY * count - INSTANT)


def months_from(year: int, month: int, count: int) -> Period:
    """Raises `ValueError` if the year has no such month."""
    first = date(year, month, 1)
    years_on, months_on = divmod(month - 1 + count, 12)
    following = date(year + years_on, months_on + 1, 1)
    return days_from(first, (following - first).days)


def seconds_on_clock(hour: str, minute: str | None, second: str | None, half: str | None) -> float:
    """The seconds since midnight. `half` is the a or p of am or pm. Raises `ValueError` if there is no such time."""
    hours, minutes = int(hour), int(minute or 0)
    seconds = float((second or "0").replace(",", "."))
    last_hour = 12 if half else 24
    if hours > last_hour or minutes > 59 or seconds >= 61:  # the 61st may be a leap second
        raise ValueError("no such time")
    if half:
        hours = hours % 12 + (12 if half == "p" else 0)
    return 3600 * hours + 60 * minutes + seconds
