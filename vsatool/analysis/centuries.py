"""Choosing the centuries of a column's two-digit years: nobody is born in 2048, yet a bond may mature then."""

import re
from collections.abc import Collection
from typing import NamedTuple

from vsatool.analysis.dates import full_year
from vsatool.analysis.tokens import fold

PRESENT_YEAR = 2026  # of the release: the clock must not decide a store's bytes

_PAST_NAME = (
    r"birth|\b(?:born|dob|dod|bday|died|death|deceased|founded|built|hired?|joined|married|created|released?|published"
    r"|issued|geb|geboren|nato|nata)\b|geburt|geboorte|naissance|nacimiento|nascimento|nascita|urodz|рожд|出生|生年"
)
_FUTURE_NAME = (
    r"matur|expir|deadline|renew|retire|forecast|projected|redemption|ablauf|fällig|échéance|vencim|scadenza"
    r"|\b(?:due|until|exp|ends?|target|planned)\b"
)

# A reading costs the years that it spans, and these for each year between its last and the present.
_COST_OF_PAST = 0.75
_COST_OF_FUTURE = 1.5
_COST_OF_EXPECTED_FUTURE = 0.25
_COST_OF_PARTING_NEIGHBOURS = 30  # as when 26 is 2026 and 27 is 1927
_NEIGHBOURING = 2  # years apart
_CLEAR_LEAD = 10
_CENTURY = 100


class Years(NamedTuple):
    first: int
    last: int


class Centuries(NamedTuple):
    years: Years
    latest_year: int  # which gives those years, and reads a query's year as the nearest to them
    rival: Years | None  # a reading in the past that is about as good as this one in the future


def names_the_past(column_name: str) -> bool:
    words = _words_of(column_name)
    return bool(re.search(_PAST_NAME, words)) and not re.search(_FUTURE_NAME, words)


def choose_centuries(column_name: str, short_years: Collection[int]) -> Centuries:
    """The reading that best keeps the years together, near the present, and out of the future."""
    is_past = names_the_past(column_name)
    expects_future = bool(re.search(_FUTURE_NAME, _words_of(column_name)))
    future_cost = _COST_OF_EXPECTED_FUTURE if expects_future else _COST_OF_FUTURE
    horizon = PRESENT_YEAR if is_past else PRESENT_YEAR + _CENTURY
    costs = {}
    for latest_year in range(PRESENT_YEAR - _CENTURY, horizon + 1):
        years = [full_year(year, latest_year) for year in short_years]
        reading = Years(min(years), max(years))
        costs[reading] = _cost(reading, future_cost)
    best = min(costs, key=costs.__getitem__)

    rival = None
    if best.last > PRESENT_YEAR and not expects_future:
        past_readings = [reading for reading in costs if reading.last <= PRESENT_YEAR]
        best_past = min(past_readings, key=costs.__getitem__)
        is_far = abs(best.last - best_past.last) > _CLEAR_LEAD
        if is_far and costs[best_past] - costs[best] < _CLEAR_LEAD:
            rival = best_past
    unused_years = _CENTURY - 1 - (best.last - best.first)
    return Centuries(best, min(best.last + unused_years // 2, horizon), rival)


def _cost(reading: Years, future_cost: float) -> float:
    span = reading.last - reading.first
    years_ahead = reading.last - PRESENT_YEAR
    distance = future_cost * years_ahead if years_ahead > 0 else _COST_OF_PAST * -years_ahead
    parting = _COST_OF_PARTING_NEIGHBOURS if _CENTURY - span <= _NEIGHBOURING else 0
    return span + distance + parting


def _words_of(column_name: str) -> str:
    return fold(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", column_name))
