"""Dates as people write them, in cells and in queries. A date is a span of seconds since 1970, in UTC.

pandas and dateutil guess the day-month order cell by cell, and neither says what period a text names or which orders
it fits; a query also cannot wait for pandas to load.
"""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple

from vsatool.analysis.tokens import fold

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_YEAR_1, _YEAR_10000 = -62_135_596_800, 253_402_300_800
_DAY = 86_400
_INSTANT = 1e-3  # a period ends this much before the next begins
_LONGEST_DATE = 60
_FIRST_YEAR_OF_1900S = 69  # among two-digit years, by the POSIX rule


class Period(NamedTuple):
    """The first and last instant of a year, a month or a day. For a time of day they are equal."""

    first: float
    last: float


class Readings(NamedTuple):
    """What a text means in each order; None where it is no date in that order."""

    day_first: Period | None
    month_first: Period | None


_NO_DATE = Readings(None, None)


@cache
def _clock_pattern() -> re.Pattern[str]:
    lead = r"(?:t|,? (?:at )?)"
    time = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    half = r"(?:(?P<half>[ap])\.?m\.?)?"
    offset = r"(?:(?P<sign>[-+])(?P<offset_hours>\d\d?):?(?P<offset_minutes>\d\d)?)?"
    return re.compile(rf"{lead}{time} ?{half} ?(?:z|utc|gmt)?{offset}$")


@cache
def _date_patterns() -> list[re.Pattern[str]]:
    """`left` and `right` are a day and a month, in either order."""
    weekday = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    day = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
    name = r"(?P<month_name>[a-z]{3,9})\.?"
    year = r"(?P<year>\d{4}|\d\d)"
    forms = [
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        rf"(?P<left>\d\d?)(?P<gap>[-/])(?P<right>\d\d?)(?P=gap){year}",
        r"(?P<left>\d\d?)\. ?(?P<right>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<left>\d\d)\.(?P<right>\d\d)\.(?P<year>\d\d)",  # 1.2.10 is more likely a version
        rf"{day}[-/ ]?(?:of )?{name},?[-/ ]?{year}",
        rf"{name}[-/ ]{day}(?:, ?|[-/ ]){year}",
        rf"(?P<year>\d{{4}})[-/ ]{name}[-/ ]{day}",
        r"(?P<year>\d{4}) ?年 ?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?日",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<year>\d{4})[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>\d{4})",
        rf"{name},?[- ](?P<year>\d{{4}})",
        r"(?P<year>\d{3,4})",
    ]
    return [re.compile(weekday + form) for form in forms]


def read_date(text: str) -> Readings:
    """What `text` means with the day first, and with the month first."""
    if len(text) > _LONGEST_DATE:
        return _NO_DATE
    time_stamp = _iso_time_stamp(text)
    if time_stamp:
        return Readings(time_stamp, time_stamp)
    text = " ".join(fold(text).split())
    clock = _clock_pattern().search(text)
    date_text = text[: clock.start()] if clock else text
    for pattern in _date_patterns():
        date = pattern.fullmatch(date_text)
        if date:
            return _readings(date.groupdict(), clock)
    return _NO_DATE


def parse_date(text: str, order: str | None) -> Period | None:
    """The period that `text` names. Without an order (`dmy` or `mdy`), None too for a text that fits both."""
    day_first, month_first = read_date(text)
    if order:
        return day_first if order == "dmy" else month_first
    if day_first and month_first and day_first != month_first:
        return None
    return day_first or month_first


def format_date(seconds: float) -> str:
    whole_seconds = min(max(round(seconds), _YEAR_1), _YEAR_10000 - 1)
    moment = datetime(1970, 1, 1) + timedelta(seconds=whole_seconds)
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def _iso_time_stamp(text: str) -> Period | None:
    """A short cut for columns of time stamps, such as 2020-03-01T10:30."""
    if len(text) < 16:
        return None
    if text[4] + text[7] + text[13] != "--:":
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=UTC)
    instant = moment.timestamp()
    return Period(instant, instant)


def _readings(date: dict[str, str], clock: re.Match[str] | None) -> Readings:
    year = _full_year(date["year"])
    if "left" in date:
        left, right = int(date["left"]), int(date["right"])
        day_first = _period(year, right, left, clock)
        month_first = _period(year, left, right, clock)
        return Readings(day_first, month_first)
    day = int(date["day"]) if "day" in date else None
    period = _period(year, _month_of(date), day, clock)
    return Readings(period, period)


def _full_year(digits: str) -> int:
    year = int(digits)
    if len(digits) > 2:
        return year
    century = 1900 if year >= _FIRST_YEAR_OF_1900S else 2000
    return century + year


def _month_of(date: dict[str, str]) -> int | None:
    """None for a bare year, and 0, which is in no date, for a word that starts no month's name."""
    if "month" in date:
        return int(date["month"])
    if "month_name" not in date:
        return None
    for number, name in enumerate(_MONTHS, 1):
        if name.startswith(date["month_name"]):
            return number
    return 0


def _period(year: int, month: int | None, day: int | None, clock: re.Match[str] | None) -> Period | None:
    """None if there is no such day or time."""
    try:
        if month is None or day is None:
            return None if clock else _year_or_month(year, month)
        midnight = _midnight(year, month, day)
        if not clock:
            return Period(midnight, midnight + _DAY - _INSTANT)
        instant = midnight + _seconds_after_midnight(clock)
    except ValueError:
        return None
    return Period(instant, instant)


def _year_or_month(year: int, month: int | None) -> Period:
    start = _midnight(year, 1 if month is None else month, 1)
    next_year, next_month = year + 1, 1
    if month is not None and month < 12:
        next_year, next_month = year, month + 1
    return Period(start, _midnight(next_year, next_month, 1) - _INSTANT)


def _midnight(year: int, month: int, day: int) -> float:
    return datetime(year, month, day, tzinfo=UTC).timestamp()


def _seconds_after_midnight(clock: re.Match[str]) -> float:
    """In UTC, so the result may be negative, or more than a day."""
    hour = int(clock["hour"])
    minute = int(clock["minute"])
    second_text = clock["second"] or "0"
    second = float(second_text.replace(",", "."))
    last_hour = 12 if clock["half"] else 24
    if hour > last_hour or minute > 59 or second >= 61:  # the 61st may be a leap second
        raise ValueError("no such time")
    if clock["half"]:
        hour %= 12
    if clock["half"] == "p":
        hour += 12
    minutes = 60 * hour + minute - _minutes_ahead_of_utc(clock)
    return 60 * minutes + second


def _minutes_ahead_of_utc(clock: re.Match[str]) -> int:
    hours = int(clock["offset_hours"] or 0)
    minutes = 60 * hours + int(clock["offset_minutes"] or 0)
    return -minutes if clock["sign"] == "-" else minutes
