"""Dates as people write them, in cells and in queries. A date is a span of seconds since 1970, in UTC.

pandas and dateutil guess the day-month order cell by cell, and neither says what period a text names or which orders
it fits; a query also cannot wait for pandas to load.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache

from vsatool.analysis.tokens import fold

Period = tuple[float, float]  # the first and last instant

_MONTHS = re.findall(r"\w+", "january february march april may june july august september october november december")
_YEAR_1, _YEAR_10000 = -62_135_596_800, 253_402_300_800
_INSTANT = 1e-3  # a period ends this much before the next begins


@cache
def _patterns() -> tuple[re.Pattern[str], list[re.Pattern[str]]]:
    clock = re.compile(
        r"(?:t|,? (?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
        r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
    )
    weekday = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    day, name, year = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<name>[a-z]{3,9})\.?", r"(?P<year>\d{4}|\d\d)"
    forms = [
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        rf"(?P<first>\d\d?)(?P<gap>[-/])(?P<second>\d\d?)(?P=gap){year}",
        r"(?P<first>\d\d?)\. ?(?P<second>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<first>\d\d)\.(?P<second>\d\d)\.(?P<year>\d\d)",  # 1.2.10 is more likely a version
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
    return clock, [re.compile(weekday + form) for form in forms]


def read_date(text: str) -> tuple[Period | None, Period | None]:
    """What `text` means with the day first, and with the month first; None where it is no date in that order."""
    if len(text) > 60:
        return None, None
    if len(text) > 15 and text[4] == text[7] == "-" and text[13] == ":":  # a short cut for columns of time stamps
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            instant = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
            return (instant, instant), (instant, instant)
    clock_form, forms = _patterns()
    text = " ".join(fold(text).split())
    clock = clock_form.search(text)
    date = text[: clock.start()] if clock else text
    for form in forms:
        if found := form.fullmatch(date):
            parts = found.groupdict()
            if "first" in parts:
                a, b = parts["first"], parts["second"]
                return _period(parts["year"], b, a, clock), _period(parts["year"], a, b, clock)
            month = _month(parts["name"]) if "name" in parts else parts.get("month")
            period = _period(parts["year"], month, parts.get("day"), clock)
            return period, period
    return None, None


def parse_date(text: str, order: str | None) -> Period | None:
    """The period that `text` names. Without an order (`dmy` or `mdy`), None too for a text that fits both."""
    day_first, month_first = read_date(text)
    if order:
        return day_first if order == "dmy" else month_first
    return None if day_first and month_first and day_first != month_first else day_first or month_first


def format_date(seconds: float) -> str:
    moment = datetime(1970, 1, 1) + timedelta(seconds=min(max(round(seconds), _YEAR_1), _YEAR_10000 - 1))
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def _month(name: str) -> str:
    return str(next((number for number, month in enumerate(_MONTHS, 1) if month.startswith(name)), 0))


def _period(year_text: str, month: str | None, day: str | None, clock: re.Match[str] | None) -> Period | None:
    year = int(year_text)
    if len(year_text) == 2:
        year += 1900 if year >= 69 else 2000  # the POSIX rule
    try:
        start = datetime(year, int(month or 1), int(day or 1), tzinfo=UTC)
        if clock:
            return (instant := start.timestamp() + _seconds(clock), instant) if day else None
        if day:
            return start.timestamp(), start.timestamp() + 86400 - _INSTANT
        end = start.replace(month=start.month + 1) if month and start.month < 12 else start.replace(year + 1, 1)
    except ValueError:
        return None
    return start.timestamp(), end.timestamp() - _INSTANT


def _seconds(clock: re.Match[str]) -> float:
    hour, minute, second = int(clock["hour"]), int(clock["minute"]), float((clock["second"] or "0").replace(",", "."))
    if hour > (12 if clock["half"] else 24) or minute > 59 or second >= 61:
        raise ValueError
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    offset = 60 * int(clock["hours"] or 0) + int(clock["minutes"] or 0)
    return 3600 * hour + 60 * (minute + (offset if clock["sign"] == "-" else -offset)) + second
