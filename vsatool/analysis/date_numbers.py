"""Dates that are written as one number: a spreadsheet's count of days, or a Unix time stamp."""

import re

from vsatool.analysis.dates import whole_days
from vsatool.analysis.periods import LIKELY_YEAR, Period

DAYS = "spreadsheet days"
SECONDS = "Unix seconds"
MILLISECONDS = "Unix milliseconds"
BY_SIZE = "spreadsheet days or Unix time, by their size"

_DAY = 86_400
_DAY_NUMBER_OF_1970 = 25_569
_FIRST_SURE_DAY = 61  # spreadsheets disagree on the days before March 1900
_LAST_DAY = 2_958_465  # of 9999
_LAST_SECOND = 253_402_300_799
_FIRST_SECOND = -62_135_596_800
_NUMBER = re.compile(r"-?[0-9]{1,15}(?:[.,][0-9]+)?(?:[eE]\+?[0-9]{1,2})?")
_YEAR = re.compile(LIKELY_YEAR)


def number_in(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def unit_of(number: float) -> str | None:
    """The unit in which a number of this size is a likely date."""
    if 10_000 <= number < 110_000:  # 1927 to 2201
        return DAYS
    if 1e8 <= abs(number) < 1e10:  # up to 2286
        return SECONDS
    if 1e11 <= abs(number) < 1e13:
        return MILLISECONDS
    return None


def numbered_period(text: str, unit: str | None) -> Period | None:
    """A whole day number stands for all of its day. None for what looks like a year, which stays one."""
    number = number_in(text)
    if number is None or _YEAR.fullmatch(text):
        return None
    if unit == BY_SIZE:
        unit = unit_of(number)
    if unit is None:
        return None
    if unit == DAYS:
        return _day_period(number)
    instant = number / 1000 if unit == MILLISECONDS else number
    return Period(instant, instant) if _FIRST_SECOND <= instant <= _LAST_SECOND else None


def _day_period(number: float) -> Period | None:
    if not _FIRST_SURE_DAY <= number <= _LAST_DAY:
        return None
    instant = float(round((number - _DAY_NUMBER_OF_1970) * _DAY))  # a saved fraction is seldom exact
    return whole_days(instant, instant + _DAY) if number.is_integer() else Period(instant, instant)
