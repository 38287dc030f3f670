"""Dates such as `yesterday` and `3 days ago`, by the user's own clock. dateparser takes longer to load than a query."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from vsatool.analysis.periods import Period

_SECONDS = {"second": 1, "minute": 60, "hour": 3600}
_DAYS = {"day": 1, "week": 7}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_NAMED = {"now": "in 0 seconds", "today": "this day", "yesterday": "last day", "tomorrow": "next day"}
_STEPS = {"last": -1, "past": -1, "this": 0, "next": 1}
_INSTANT = timedelta(milliseconds=1)  # a period ends this much before the next begins

_UNIT = "|".join([*_SECONDS, *_DAYS, *_MONTHS])
_AMOUNT = rf"(?:\d+|an?|{'|'.join(_NUMBERS)}) (?:{_UNIT})s?"
_FORMS = [
    *_NAMED,
    f"{_AMOUNT} ago",
    f"(?:in|last|past|next) {_AMOUNT}",
    f"(?:last|past|this|next) (?:{_UNIT})",
    f"(?:last|this|next) (?:{'|'.join(_WEEKDAYS)})",
]
RELATIVE_DATE = "(?i:" + "|".join(_FORMS).replace(" ", r"[-_.\s]+") + ")"


class RelativePeriod(NamedTuple):
    """Two times on the user's clock."""

    first: datetime
    last: datetime

    def for_cells(self, have_zones: bool) -> Period:
        """A cell that names no zone is stored as if in UTC, but was written by the user's clock too."""
        start, end = self
        if not have_zones:
            start, end = start.replace(tzinfo=UTC), end.replace(tzinfo=UTC)
        return Period(start.timestamp(), end.timestamp())


def relative_period(text: str, now: datetime | None = None) -> RelativePeriod | None:
    """None if the text is no relative date, or lies outside the calendar."""
    if not re.fullmatch(RELATIVE_DATE, text):
        return None
    words = re.split(r"[-_.\s]+", _NAMED.get(text.lower(), text.lower()))
    try:
        period = _period(words, now or datetime.now())
        period.for_cells(have_zones=True)
    except (OverflowError, ValueError):
        return None
    return period


def _period(words: list[str], now: datetime) -> RelativePeriod:
    if len(words) == 2 and words[0] == "past":
        words = ["past", "1", words[1]]
    match words:
        case [step, weekday] if weekday in _WEEKDAYS:
            days = _WEEKDAYS.index(weekday) - now.weekday()
            days = {"last": days % 7 - 7, "this": days, "next": days % 7 or 7}[step]
            return _whole("day", _shifted(now, days, "day"))
        case [step, unit]:
            return _whole(unit, _shifted(now, _STEPS[step], unit))
        case [amount, unit, "ago"]:
            return _at(now, -_number(amount), unit)
        case ["in", amount, unit]:
            return _at(now, _number(amount), unit)
    step, amount, unit = words
    ends = [*_at(now, 0, unit), *_at(now, _STEPS[step] * _number(amount), unit)]
    return RelativePeriod(min(ends), max(ends))


def _number(word: str) -> int:
    if word in _NUMBERS:
        return _NUMBERS.index(word) + 1
    return 1 if word in ("a", "an") else int(word)


def _at(now: datetime, amount: int, unit: str) -> RelativePeriod:
    """An instant for hours and less, and otherwise a whole day."""
    unit = unit.removesuffix("s")
    moment = _shifted(now, amount, unit)
    return RelativePeriod(moment, moment) if unit in _SECONDS else _whole("day", moment)


def _shifted(moment: datetime, amount: int, unit: str) -> datetime:
    """Hours are those that pass, even if the clocks change. A day past the end of its month becomes the last."""
    if unit in _SECONDS:
        return datetime.fromtimestamp(moment.timestamp() + amount * _SECONDS[unit])
    if unit in _DAYS:
        return moment + timedelta(days=amount * _DAYS[unit])
    months = 12 * moment.year + moment.month - 1 + amount * _MONTHS[unit]
    last_day = _first_of(months + 1) - timedelta(days=1)
    return moment.replace(last_day.year, last_day.month, min(moment.day, last_day.day))


def _first_of(months: int) -> datetime:
    return datetime(months // 12, months % 12 + 1, 1)


def _whole(unit: str, moment: datetime) -> RelativePeriod:
    """The calendar's day, week or the like that holds a moment. Weeks start on Monday, as in ISO 8601."""
    midnight = datetime(moment.year, moment.month, moment.day)
    if unit in _SECONDS:
        start = moment - (moment - midnight) % timedelta(seconds=_SECONDS[unit])
    elif unit in _DAYS:
        start = midnight if unit == "day" else midnight - timedelta(days=moment.weekday())
    else:
        months = 12 * moment.year + moment.month - 1
        start = _first_of(months - months % _MONTHS[unit])
    return RelativePeriod(start, _shifted(start, 1, unit) - _INSTANT)
