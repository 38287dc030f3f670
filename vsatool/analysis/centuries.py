"""Choosing the centuries of a column's two-digit years: nobody is born in the future, yet a bond may mature then."""

import math
import time
from collections.abc import Collection
from typing import NamedTuple

from vsatool.analysis.dates import full_year
from vsatool.analysis.roles import Header

# A reading costs the years that it spans, and these for each year between its last and the present.
_COST_OF_PAST = 0.75
_COST_OF_FUTURE = 1.5
_COST_OF_EXPECTED_FUTURE = 0.5  # so a bond may mature in sixty years, but 98 was due in the past
_COST_OF_UNEXPECTED_FUTURE = 30  # so a release may be announced two years ahead, and no more
_COST_OF_PARTING_NEIGHBOURS = 30  # as when 26 is 2026 and 27 is 1927
_NEIGHBOURING = 2  # years apart
_CLEAR_LEAD = 10
_CENTURY = 100
_RECENT = 10  # years
_YEARS_LOOKED_BACK = 80  # from a column's last year; short of a century, so that later years are not taken for old


class Years(NamedTuple):
    first: int
    last: int


class Centuries(NamedTuple):
    years: Years
    rival: Years | None  # a reading in the past that is about as good as this one in the future


def present_year() -> int:
    return time.localtime(time.time()).tm_year


def has_come_round(year: int) -> bool:
    """Whether a recent year ends in the same two digits as this one, a century on."""
    return 0 <= present_year() - (year + _CENTURY) < _RECENT


def choose_centuries(header: Header, short_years: Collection[int]) -> Centuries:
    """The reading that best keeps the years together, near the present, and out of the future."""
    present = present_year()
    future_cost = _future_cost(header)
    costs = {}
    for latest_year in range(present - _CENTURY, present + _CENTURY + 1):
        years = [full_year(year, latest_year) for year in short_years]
        reading = Years(min(years), max(years))
        costs[reading] = _cost(reading, present, future_cost)
    best = min(costs, key=costs.__getitem__)

    rival = None
    if best.last > present and future_cost == _COST_OF_FUTURE:
        past_readings = [reading for reading in costs if reading.last <= present]
        best_past = min(past_readings, key=costs.__getitem__)
        is_far = abs(best.last - best_past.last) > _CLEAR_LEAD
        if is_far and costs[best_past] - costs[best] < _CLEAR_LEAD:
            rival = best_past
    return Centuries(best, rival)


def added_year(header: Header, short_year: int, known_years: Collection[int]) -> int:
    """The year of a cell that joins a column whose other years are settled."""
    return _nearest_year(short_year, known_years, _future_cost(header))


def queried_year(header: Header, short_year: int, years: Years | None) -> int:
    """The year that a query means: one among the column's years, or else the nearest to them or to the present."""
    present = present_year()
    first, last = years or (present, present)
    if last > present + _CENTURY:  # such as 9999, for "never"
        last = present
    known_years = range(max(first, last - _YEARS_LOOKED_BACK), last + 1)
    if full_year(short_year, last) in known_years:
        return full_year(short_year, last)
    return _nearest_year(short_year, known_years, math.inf if rules_out_future(header) else 0)


def rules_out_future(header: Header) -> bool:
    return _future_cost(header) == math.inf


def _nearest_year(short_year: int, known_years: Collection[int], future_cost: float) -> int:
    """The year with these last digits that lies nearest to a known year or the present; of two, the later."""
    present = present_year()
    landmarks = [*known_years, present]

    def cost(year: int) -> float:
        distance = min(abs(year - landmark) for landmark in landmarks)
        return distance + future_cost * (year - present) if year > present else distance

    latest = full_year(short_year, max(landmarks) + _CENTURY)
    return min(range(latest, min(landmarks) - _CENTURY, -_CENTURY), key=cost)


def _future_cost(header: Header) -> float:
    if header.role == "birth":
        return math.inf
    if header.says("future"):
        return _COST_OF_EXPECTED_FUTURE
    if header.says("birth", "life"):
        return math.inf
    return _COST_OF_UNEXPECTED_FUTURE if header.says("past") else _COST_OF_FUTURE


def _cost(reading: Years, present: int, future_cost: float) -> float:
    span = reading.last - reading.first
    years_ahead = reading.last - present
    distance = future_cost * years_ahead if years_ahead > 0 else _COST_OF_PAST * -years_ahead
    parting = _COST_OF_PARTING_NEIGHBOURS if _CENTURY - span <= _NEIGHBOURING else 0
    return span + distance + parting
