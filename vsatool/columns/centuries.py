"""The centuries of a column's two-digit years: nobody is born in the future, yet a bond may mature then.

Where some years are known, from the last store or from cells that have them in full, a short year is the one nearest
to them. Otherwise the column takes the reading that keeps its years together and near the present.
"""

import math
import time
from collections.abc import Collection, Sequence

from vsatool.analysis.dates import WrittenDate, full_year, take_apart
from vsatool.analysis.periods import DAY
from vsatool.analysis.roles import Header
from vsatool.columns.profile import DATE, EarlierYears, Profile
from vsatool.core.errors import VsaError, setting

# Tags, each followed by a number.
SHORT_YEAR = "short year"
_YET_TO_COME = "yet to come"  # later this year; with the order of day and month, and that day a century before

# A reading costs the years that it spans, and these for each year between its last and the present.
_COST_OF_PAST = 0.75
_COST_OF_FUTURE = 1.5
_COST_OF_EXPECTED_FUTURE = 0.5  # so a bond may mature in sixty years, but 98 was due in the past
_COST_OF_UNEXPECTED_FUTURE = 30  # so a release may be announced two years ahead, and no more
_COST_OF_PARTING_NEIGHBOURS = 30  # as when 26 is 2026 and 27 is 1927
_NEIGHBOURING = 2  # years apart
_CLEAR_LEAD = 10
_RECENT = 10  # years
_USUAL_AGE = 57  # years; a reading that goes back further is reported
_YEARS_LOOKED_BACK = 80  # from a column's last year; short of a century, so that later years are not taken for old


def present_year() -> int:
    return time.localtime(time.time()).tm_year


def has_come_round(year: int) -> bool:
    """Whether a recent year ends in the same two digits as this one, a century on."""
    return 0 <= present_year() - (year + 100) < _RECENT


def short_year_tags(written: WrittenDate) -> list[str]:
    """The tags of a date whose year has two digits."""
    short_year, present = int(written.year_digits), present_year()
    tags = [SHORT_YEAR, f"{SHORT_YEAR} {short_year}"]
    if short_year == present % 100:
        tomorrow = time.time() + DAY  # which it already is in some time zones
        recent_readings = written.readings(lambda _: present)
        old_readings = written.readings(lambda _: present - 100)
        for order, recent, old in zip(("dmy", "mdy"), recent_readings, old_readings, strict=True):
            if recent and old and recent.first > tomorrow:
                tags.append(f"{_YET_TO_COME} {order} {int(old.first // DAY)}")
    return tags


def settled_years(
    short_years: Collection[int], profile: Profile, header: Header, order: str, notes: list[str]
) -> tuple[list[int], list[int]]:
    """The full years, and the days that lie a century before them. Raises `VsaError` if they cannot be told."""
    future_cost, present = _future_cost(header), present_year()
    readings = _ranked_readings(short_years, future_cost)
    old_days: list[int] = []
    if any(year % 100 in short_years for year in profile.earlier.full_years):
        known_years, old_days = _continued(profile.earlier, readings[0])
    else:
        known_years = _written_years(profile)
    if known_years:
        years = sorted(_nearest_year(year, known_years, future_cost) for year in short_years)
    else:
        years = _clear_reading(readings, future_cost, profile)
    first, last = years[0], years[-1]
    days_to_come = profile.numbers_tagged(f"{_YET_TO_COME} {order}")
    if days_to_come and future_cost == math.inf:  # nobody is born later this year
        old_days += days_to_come
        first = min(first, present - 100)
    if first < present - _USUAL_AGE or last > present:
        notes.append(
            f"{profile.example(f'{SHORT_YEAR} {last % 100}')} has no century; "
            f"such years were read as {first} to {last}, which {setting('latest_year')} overrides"
        )
    return years, sorted(set(old_days))


def queried_year(header: Header, short_year: int, extent: Sequence[int]) -> int:
    """The year that a query means: one among the column's years, or else the nearest to them or to the present."""
    first, last = extent or (present_year(), present_year())
    if last > present_year() + 100:  # such as 9999, for "never"
        last = present_year()
    future_cost = math.inf if _future_cost(header) == math.inf else 0
    return _nearest_year(short_year, _last_years(first, last), future_cost)


def _future_cost(header: Header) -> float:
    if header.role != "birth" and header.says("future"):
        return _COST_OF_EXPECTED_FUTURE
    if header.says("birth", "life"):
        return math.inf
    return _COST_OF_UNEXPECTED_FUTURE if header.says("past") else _COST_OF_FUTURE


def _ranked_readings(short_years: Collection[int], future_cost: float) -> list[list[int]]:
    """Each way to put the years within one century, in order, the likeliest first."""
    present = present_year()
    readings = []
    for latest in range(present - 100, present + 101):
        if latest % 100 in short_years:
            readings.append(sorted(full_year(year, latest) for year in short_years))
    return sorted(readings, key=lambda years: _cost(years, future_cost))


def _cost(years: list[int], future_cost: float) -> float:
    span = years[-1] - years[0]
    years_ahead = years[-1] - present_year()
    distance = future_cost * years_ahead if years_ahead > 0 else _COST_OF_PAST * -years_ahead
    parting = _COST_OF_PARTING_NEIGHBOURS if 100 - span <= _NEIGHBOURING else 0
    return span + distance + parting


def _clear_reading(readings: list[list[int]], future_cost: float, profile: Profile) -> list[int]:
    """The likeliest, unless it lies in the future, the header does not say so, and one in the past is about as good."""
    best = readings[0]
    past = next(years for years in readings if years[-1] <= present_year())
    lead = _cost(past, future_cost) - _cost(best, future_cost)
    is_far = best[-1] - past[-1] > _CLEAR_LEAD
    if future_cost == _COST_OF_FUTURE and is_far and lead < _CLEAR_LEAD:
        raise VsaError(
            f"{profile.example(f'{SHORT_YEAR} {best[-1] % 100}')} does not show its century: "
            f"the years could be {best[0]} to {best[-1]}, or {past[0]} to {past[-1]}; "
            f"give {setting('latest_year', best[-1])} or {setting('latest_year', past[-1])}"
        )
    return best


def _continued(earlier: EarlierYears, fresh: list[int]) -> tuple[list[int], list[int]]:
    """The last store's years and those that have passed since, and the days that stay old though their year is new."""
    fresh_span = range(fresh[0], fresh[-1] + 1)
    come_round = [year for year in earlier.days_by_year if year + 100 in fresh_span]
    old_days = [day for year in come_round for day in earlier.days_by_year[year]]
    kept = [year + 100 if year in come_round else year for year in earlier.full_years]
    years_since = [year for year in fresh if max(earlier.full_years) < year <= present_year()]
    return kept + years_since, [*earlier.century_old_days, *old_days]


def _written_years(profile: Profile) -> list[int]:
    """The span of the years that are written in full, if most are."""
    if 2 * profile.rows[SHORT_YEAR] >= profile.rows[DATE]:
        return []
    dates = filter(None, map(take_apart, profile.sample))
    years = [int(date.year_digits) for date in dates if len(date.year_digits) == 4]
    likely_years = [year for year in years if year < present_year() + 100]  # but 9999 means "never"
    return _last_years(min(likely_years), max(likely_years)) if likely_years else []


def _last_years(first: int, last: int) -> list[int]:
    """The whole span if no two of its years end alike, and else its later part."""
    if last - first >= 100:
        first = last - _YEARS_LOOKED_BACK
    return list(range(first, last + 1))


def _nearest_year(short_year: int, known_years: list[int], future_cost: float) -> int:
    """The first known year with these digits, or else the nearest to a known one or the present; of two, the later."""
    for year in known_years:
        if year % 100 == short_year:
            return year
    present = present_year()
    landmarks = [*known_years, present]

    def cost(year: int) -> float:
        distance = min(abs(year - landmark) for landmark in landmarks)
        return distance + future_cost * (year - present) if year > present else distance

    latest = full_year(short_year, max(landmarks) + 100)
    return min(range(latest, min(landmarks) - 100, -100), key=cost)
