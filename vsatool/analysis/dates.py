"""Dates as people write them, in cells and in queries. A date is a span of seconds since 1970, in UTC.

pandas and dateutil guess the day-month order cell by cell, and neither says what period a text names or which orders
it fits; a query also cannot wait for pandas to load.
"""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

from vsatool.analysis.currencies import SIGNS
from vsatool.analysis.periods import FIRST_SECOND, LAST_SECOND, Period, days_from, months_from, seconds_on_clock
from vsatool.analysis.tokens import fold

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_ENGLISH_MONTHS = {name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in range(3, 10)}
_MONTHS_IN = {"m": 1, "q": 3, "t": 3, "h": 6, "s": 6}  # t is for trimestre, and s for semester
_LONGEST_DATE = 60
_WESTMOST_ZONE = timedelta(hours=-12)
SHORT_NUMBERS = r"^(\d\d)([-/.])(\d\d)\2(\d\d)(?![\d/])"  # 21-03-15, with the year at either end
SPAN = r"([ T])(\d\d?:\d\d)-(\d\d?:\d\d)$"  # of hours, or a time with an offset
_POSIX_LATEST_YEAR = 2068  # that two digits stand for in strptime

# Gives the year that two digits stand for, or None if that is not known.
YearOf: TypeAlias = Callable[[int], int | None]


class PairedForm(NamedTuple):
    """Numbers whose meaning only their whole column can show."""

    pattern: str
    usual_spelling: str
    example: str  # for the note that says how they were read


PAIRED_FORMS = {
    "season": PairedForm(r"^(\d{4})[-/–]\d\d$", r"\1", "2003-04 as a season, which counts as its first year"),
    "week": PairedForm(r"^(\d{4})[-/](\d\d)$", r"\1-W\2", "2020-01 as an ISO week"),
    "expiry": PairedForm(r"^(\d\d?)/(\d\d)$", r"\1/'\2", "03/27 as a month and a year"),
    "span": PairedForm(SPAN, r"\1\2", "09:00-12:00 as a span of hours, which counts as its start"),
    "year first": PairedForm(SHORT_NUMBERS, r"\4\2\3\2\1", "21-03-15 with the year first"),
}


def respelt(text: str, form: str | None) -> str:
    """A date in one of the `PAIRED_FORMS`, as it is spelt where it leaves no doubt."""
    return re.sub(PAIRED_FORMS[form].pattern, PAIRED_FORMS[form].usual_spelling, text) if form else text


class Readings(NamedTuple):
    """What a text means in each order; None where it is no date in that order."""

    day_first: Period | None
    month_first: Period | None


_NO_DATE = Readings(None, None)


class WrittenDate(NamedTuple):
    """A text that has the form of a date, taken apart."""

    parts: dict[str, str]
    clock: str  # its time of day and zone, if it has any

    @property
    def may_lack_year(self) -> bool:
        """Whether its number may be a day, as in Oct-14."""
        return "year_or_day" in self.parts

    @property
    def year_digits(self) -> str:
        return self.parts.get("year") or self.parts["year_or_day"]

    def readings(self, year_of: YearOf) -> Readings:
        digits = self.year_digits
        number = int(digits)
        year = year_of(number) if len(digits) == 2 else number
        if year is None:
            return _NO_DATE
        parts, clock = self
        if "left" not in parts:
            period = _period(year, parts, clock)
            return Readings(period, period)
        left, right = parts["left"], parts["right"]
        day_first = _period(year, {"day": left, "month": right}, clock)
        return Readings(day_first, _period(year, {"day": right, "month": left}, clock))


@cache
def _clock_pattern() -> re.Pattern[str]:
    lead = r"(?:t|,? (?:at )?)"
    time = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    half = r"(?:(?P<half>[ap])\.?m\.?)?"
    offset = r"(?:(?P<sign>[-+])(?P<offset_hours>\d\d?):?(?P<offset_minutes>\d\d)?)?"
    until = r"(?: [-–] | ?–|-(?=1[3-9]:|2\d:))\d\d?:\d\d"  # the end of a span of hours, where it can be no offset
    return re.compile(rf"{lead}{time}(?:{until}| ?{half} ?(?P<zone>(?:z|utc|gmt)?{offset}))$")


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
        r"(?P<year>\d{4}) ?年 ?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号]",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<year>\d{4})[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?:'|(?=\d{4}))" + year,
        rf"{name},?[- ](?P<year>\d{{4}})",
        r"(?P<year>\d{3,4})",
    ]
    return [re.compile(weekday + form) for form in forms]


@cache
def _rare_outline() -> re.Pattern[str]:
    """A year, a word or a quarter, and no sign of money. This keeps amounts and times of day from the slower forms."""
    enough_digits = r"(?=.*?(?:\d{4}|\d\D+\d\d|年)|\D{3,}\d\d$|\d\d[- ]\D{3,}$)"
    no_code = r"(?![a-gi-pruvx-z]\d\w*$)"  # such as N14228, whose letter names no part of a year
    return re.compile(rf"(?!.*[{SIGNS}%]){no_code}{enough_digits}" + r".*?(?:\d{4}|[^\W\d]{3}|\d[qh]|[qths]\d|年)")


def take_apart(text: str, language: str | None = None) -> WrittenDate | None:
    """`language` settles the name of a month that means another month elsewhere."""
    if len(text) > _LONGEST_DATE:
        return None
    text = " ".join(fold(text).split())
    date_text, clock = split_at_clock(text)
    parts = _common_parts(date_text)
    if parts and not (language and "month_name" in parts):
        return WrittenDate(parts, clock)
    if not _rare_outline().match(text):
        return None

    from vsatool.analysis import date_forms  # which few queries need

    if ":" in text or text[:8].isdigit() or not text.isascii():
        date_text, clock = split_at_clock(date_forms.with_plain_clock(text))
        parts = _common_parts(date_text)
    if not parts or (language and "month_name" in parts):
        parts = date_forms.rare_parts(date_text, _ENGLISH_MONTHS, language) or parts
    return WrittenDate(parts, clock) if parts else None


def split_at_clock(text: str) -> tuple[str, str]:
    clock = _clock_pattern().search(text)
    return (text[: clock.start()], clock[0]) if clock else (text, "")


@lru_cache(1 << 14)  # the days of 45 years, each of which a column may have at many times of day
def _common_parts(text: str) -> dict[str, str] | None:
    for pattern in _date_patterns():
        found = pattern.fullmatch(text)
        if not found:
            continue
        parts = found.groupdict()
        if "month_name" not in parts:
            return parts
        month = _ENGLISH_MONTHS.get(parts["month_name"])
        return parts | {"month": str(month)} if month else None
    return None


def posix_year(short_year: int) -> int:
    """The year by the fixed rule of strptime, which is enough to tell whether a text is a date."""
    return full_year(short_year, _POSIX_LATEST_YEAR)


def read_date(
    text: str, year_of: YearOf = posix_year, short_months: bool = False, language: str | None = None
) -> Readings:
    """What `text` means with the day first, and with the month first. With `short_months`, Oct-14 is a month."""
    time_stamp = iso_time_stamp(text)
    if time_stamp:
        return Readings(time_stamp, time_stamp)
    written = take_apart(text, language)
    if written is None or (written.may_lack_year and not short_months):
        return _NO_DATE
    return written.readings(year_of)


def parse_date(
    text: str, order: str | None, year_of: YearOf = posix_year, short_months: bool = False, language: str | None = None
) -> Period | None:
    """The period that `text` names. Without an order (`dmy` or `mdy`), None too for a text that fits both."""
    day_first, month_first = read_date(text, year_of, short_months, language)
    if order:
        return day_first if order == "dmy" else month_first
    if day_first and month_first and day_first != month_first:
        return None
    return day_first or month_first


def format_date(seconds: float) -> str:
    whole_seconds = min(max(round(seconds), FIRST_SECOND), LAST_SECOND)
    moment = datetime(1970, 1, 1) + timedelta(seconds=whole_seconds)
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def iso_time_stamp(text: str) -> Period | None:
    """A short cut for columns of time stamps, such as 2020-03-01T10:30."""
    if not 16 <= len(text) <= _LONGEST_DATE:
        return None
    if text[4] + text[7] + text[13] != "--:":
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    if (moment.utcoffset() or timedelta()) < _WESTMOST_ZONE:  # the end of a span of hours
        return None
    instant = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return Period(instant, instant)


def full_year(short_year: int, latest_year: int) -> int:
    """The last year, up to `latest_year`, that ends in these two digits."""
    return latest_year - (latest_year - short_year) % 100


def _period(year: int, parts: dict[str, str], clock: str) -> Period | None:
    """None if there is no such date or time."""
    try:
        if "day" not in parts:
            return None if clock else _part_of_year(year, parts)
        whole_day = days_from(date(year, int(parts["month"]), int(parts["day"])))
        if not clock:
            return whole_day
        instant = whole_day.first + _seconds_after_midnight(clock)
    except ValueError:
        return None
    return Period(instant, instant)


def _part_of_year(year: int, parts: dict[str, str]) -> Period:
    """An ISO week, a numbered part of the year, a month, or else the whole year."""
    if "week" in parts:
        first = date.fromisocalendar(year, int(parts["week"]), int(parts.get("weekday", 1)))
        return days_from(first, 1 if "weekday" in parts else 7)
    if "part" in parts:
        length = _MONTHS_IN[parts.get("unit", "q")]
        return months_from(year, length * (int(parts["part"]) - 1) + 1, length)
    if "month" in parts:
        return months_from(year, int(parts["month"]), 1)
    return months_from(year, 1, 12)


def zone_offset(text: str) -> float | None:
    """The seconds by which a date's clock is ahead of UTC; None if it names no zone."""
    if iso_time_stamp(text):
        offset = datetime.fromisoformat(text).utcoffset()
        return None if offset is None else offset.total_seconds()
    written = take_apart(text)
    clock = written and _clock_pattern().match(written.clock)
    return _offset_of(clock) if clock and clock["zone"] else None


def _offset_of(clock: re.Match[str]) -> int:
    hours = int(clock["offset_hours"] or 0)
    minutes = int(clock["offset_minutes"] or 0)
    offset = 3600 * hours + 60 * minutes
    return -offset if clock["sign"] == "-" else offset


@lru_cache(1 << 11)  # the minutes of a day
def _seconds_after_midnight(text: str) -> float:
    """In UTC, so the result may be negative, or more than a day."""
    clock = _clock_pattern().match(text)
    assert clock
    ahead_of_utc = _offset_of(clock)
    if ahead_of_utc < _WESTMOST_ZONE.total_seconds():
        raise ValueError("no such zone")
    return seconds_on_clock(*clock.group("hour", "minute", "second", "half")) - ahead_of_utc
