"""What a column's cells show of how its dates are written. Only a build needs this."""

import re
import time
from collections import Counter
from collections.abc import Collection
from statistics import median_low
from typing import NamedTuple

from vsatool.analysis import date_numbers
from vsatool.analysis.centuries import added_year, choose_centuries, present_year, rules_out_future
from vsatool.analysis.dates import (
    EXPIRY,
    SHORT_NUMBERS,
    SPAN,
    WrittenDate,
    full_year,
    parse_date,
    take_apart,
    without_clock,
)
from vsatool.analysis.roles import Header
from vsatool.columns.profile import DATE, NUMBER, EarlierYears, Profile
from vsatool.core.errors import VsaError, setting

# Tags. Those with a number have one for each number seen.
SHORT_YEAR = "short year"
YEAR_OR_DAY = "year or day"  # the 14 of Oct-14
LONE_MONTH = "lone month"  # a word that names a month, with no day, and so perhaps a code such as SET-2020
UNSURE_ZONE = "unsure zone"
YET_TO_COME = "yet to come"  # later this year; with the order of day and month, and that day a century before

_LONGEST_MONTH, _SHORTEST_MONTH = 31, 28
_LARGEST_SAMPLE = 500
_SECONDS_IN_A_DAY = 86_400
_WIDER_SPREAD = 10  # by which last numbers must outspread first ones, to overturn the habit of 15/03/21
_USUAL_AGE = 57  # years; a reading that goes back further is reported


def _numbers_seen(profile: Profile, tag: str) -> list[int]:
    return [number for number in range(100) if profile.rows[f"{tag} {number}"]]


def may_be_no_dates(profile: Profile) -> bool:
    """Whether most of what reads as dates may as well be codes, or days with no year."""
    if 2 * profile.rows[LONE_MONTH] <= profile.rows[DATE]:
        return False
    if len(_numbers_seen(profile, LONE_MONTH)) == 1:
        return not profile.header.says("monthly")
    return bool(profile.rows[YEAR_OR_DAY]) and not shows_short_years(profile)


def undecided_notes(name: str, profile: Profile) -> list[str]:
    """Why a column of cells like Oct-14 holds strings."""
    if not profile.is_nearly_all(profile.rows[YEAR_OR_DAY]) or not may_be_no_dates(profile):
        return []
    return [
        f"{profile.examples[YEAR_OR_DAY]} in column {name!r} could hold a day or a year, so the cells stay strings; "
        f"{setting('type', {name: 'date'})} reads years"
    ]


def shows_short_years(profile: Profile) -> bool:
    """Whether the numbers in cells like Oct-14 are years. Years come in a run; days scatter, or fill a month."""
    numbers = _numbers_seen(profile, YEAR_OR_DAY)
    lowest, highest = min(numbers), max(numbers)
    if lowest == 0 or highest > _LONGEST_MONTH:
        return True
    if highest >= _SHORTEST_MONTH and lowest <= _LONGEST_MONTH - _SHORTEST_MONTH:
        return False
    if profile.header.says("monthly"):
        return True
    is_run = highest - lowest <= len(numbers)
    return is_run and len(_numbers_seen(profile, LONE_MONTH)) >= 3


def short_years(profile: Profile, paired_form: str | None) -> set[int]:
    """The column's two-digit years. Those of 03/27 and Q4-19 have no tag, as such cells are seldom dates."""
    if paired_form == "year first":
        return {year for year, _, _ in _short_numbers(profile)}
    years = set(_numbers_seen(profile, SHORT_YEAR))
    if not (paired_form or profile.judged > profile.rows[DATE]):
        return years
    for cell in {*profile.sample, *(profile.distinct or ())}:
        written = take_apart(cell)
        if written and len(written.year_digits) == 2:
            years.add(int(written.year_digits))
        elif paired_form == "expiry" and (expiry := re.fullmatch(EXPIRY, cell)):
            years.add(int(expiry["year"]))
    return years


def _short_numbers(profile: Profile) -> list[tuple[int, int, int]]:
    cells = {*profile.sample, *(profile.distinct or ())}
    matches = filter(None, (re.match(SHORT_NUMBERS, cell) for cell in cells))
    return [(int(match[1]), int(match[3]), int(match[4])) for match in matches]


def fits_year_first(profile: Profile) -> bool:
    """Whether the cells are like 21-03-15, and nearly all are dates with the year first."""
    cells = profile.written_cells
    if not cells or _count(SHORT_NUMBERS + ".*", cells) < 0.9 * len(cells):
        return False
    dates = [parse_date(f"20{year:02}-{month}-{day}", None) for year, month, day in _short_numbers(profile)]
    return dates.count(None) <= len(dates) / 100


def suggests_year_first(profile: Profile) -> bool:
    """Whether the first numbers keep together as years do, while the last scatter as days do."""
    firsts, months, lasts = zip(*_short_numbers(profile), strict=True)
    if max(firsts) > _LONGEST_MONTH:
        return True
    if 2000 + min(firsts) > present_year() + 1:
        return False
    lead = (max(lasts) - min(lasts)) - (max(firsts) - min(firsts))
    if any(cell[2:3] == "-" for cell in profile.written_cells):
        return lead >= 0
    return lead >= _WIDER_SPREAD and len(set(months)) > 1


def language_of(profile: Profile) -> str | None:
    """The language in which most cells are dates, since listopad is October in Croatian and November in Polish."""
    dates = filter(None, map(take_apart, profile.sample))
    if not any("language" in date.parts for date in dates):
        return None
    from vsatool.analysis.date_forms import worded_readings

    votes = Counter(language for cell in profile.sample for language in worded_readings(without_clock(cell)))
    return max(votes, key=votes.__getitem__, default=None)


def tags_if_yet_to_come(written: WrittenDate) -> list[str]:
    """For a date whose two-digit year is the present one's, and which has not come round yet."""
    present = present_year()
    if int(written.year_digits) != present % 100:
        return []
    readings = zip(
        ("dmy", "mdy"), written.readings(lambda _: present), written.readings(lambda _: present - 100), strict=True
    )
    tomorrow = time.time() + _SECONDS_IN_A_DAY  # which it already is in some time zones
    return [
        f"{YET_TO_COME} {order} {int(old.first // _SECONDS_IN_A_DAY)}"
        for order, recent, old in readings
        if recent and old and recent.first > tomorrow
    ]


def days_that_cannot_be_recent(profile: Profile, order: str) -> list[int]:
    """Someone born on a day that is still to come this year was born a century ago. Days count from 1970."""
    if not rules_out_future(profile.header):
        return []
    start = f"{YET_TO_COME} {order} "
    return [int(tag.removeprefix(start)) for tag in profile.rows if tag.startswith(start)]


class YearReading(NamedTuple):
    full_years: list[int]
    century_old_days: list[int]


def year_reading(
    name: str, short_years: Collection[int], profile: Profile, is_expiry: bool, order: str, notes: list[str]
) -> YearReading:
    """What the two-digit years stand for. The last store's dates stay as they were, whatever the clock says."""
    if not short_years:
        return YearReading([], [])
    header = Header("expiry") if is_expiry else profile.header
    if any(year % 100 in short_years for year in profile.earlier.full_years):
        reading = _continued_reading(header, short_years, profile.earlier)
    elif written_years := _prevailing_written_years(profile):
        reading = YearReading([_among(written_years, year, header) for year in short_years], [])
    else:
        reading = YearReading(_chosen_years(name, header, short_years, profile), [])
    years = reading.full_years
    cannot_be_recent = days_that_cannot_be_recent(profile, order)
    reading.century_old_days.extend(cannot_be_recent)
    if cannot_be_recent:
        years = [*years, present_year() - 100]
    present = present_year()
    is_usual = present - _USUAL_AGE <= min(years) and max(years) <= present
    if not is_usual and not is_expiry:
        notes.append(
            f"{_example(profile, max(years))} in column {name!r} has no century; "
            f"such years were read as {min(years)} to {max(years)}, "
            f"which {setting('latest_year')} overrides"
        )
    return reading


def _continued_reading(header: Header, short_years: Collection[int], earlier: EarlierYears) -> YearReading:
    """Where two digits have come round again, the days that the store had stay old, and any others are recent."""
    kept = {year % 100: year for year in earlier.full_years}
    old_days = list(earlier.century_old_days)
    first, last = choose_centuries(header, short_years).years
    for year, days in earlier.days_by_year.items():
        if first <= year + 100 <= last:
            kept[year % 100] = year + 100
            old_days += days
    years_since = range(max(first, max(earlier.full_years) + 1), min(last, present_year()) + 1)
    settled = {year % 100: year for year in years_since} | kept
    years = [settled.get(year) or added_year(header, year, earlier.full_years) for year in short_years]
    return YearReading(years, old_days)


def _prevailing_written_years(profile: Profile) -> range | None:
    """The span of the years that are written in full, if most are."""
    if 2 * profile.rows[SHORT_YEAR] >= profile.rows[DATE]:
        return None
    dates = filter(None, map(take_apart, profile.sample))
    years = [int(date.year_digits) for date in dates if len(date.year_digits) == 4]
    likely_years = [year for year in years if year < present_year() + 100]  # but 9999 means "never"
    return range(min(likely_years), max(likely_years) + 1) if likely_years else None


def _among(known_years: range, short_year: int, header: Header) -> int:
    """The span's year with these digits, or else the nearest to it. Of a span of centuries, only the end counts."""
    if len(known_years) > 100:
        known_years = known_years[-1:]
    year = full_year(short_year, known_years[-1])
    return year if year in known_years else added_year(header, short_year, known_years)


def _chosen_years(name: str, header: Header, short_years: Collection[int], profile: Profile) -> list[int]:
    (first, last), rival = choose_centuries(header, short_years)
    if rival:
        raise VsaError(
            f"{_example(profile, last)} in column {name!r} does not show its century: "
            f"the years could be {first} to {last}, "
            f"or {rival.first} to {rival.last}; "
            f"give {setting('latest_year', last)} or {setting('latest_year', rival.last)}"
        )
    return [full_year(year, last) for year in short_years]


def _example(profile: Profile, year: int) -> str:
    return profile.examples.get(f"{SHORT_YEAR} {year % 100}", f"the year {year % 100:02}")


def number_unit(profile: Profile) -> str | None:
    """What the column's bare numbers count, unless they are years, or dates such as 20201231."""
    if 20 * profile.rows[NUMBER] < profile.judged:  # strays among written dates
        return None
    if profile.distinct is None:
        return date_numbers.BY_SIZE
    cells = sorted(cell for cell in profile.distinct if date_numbers.number_in(cell) is not None)
    sample = cells[:: len(cells) // _LARGEST_SAMPLE + 1]
    unread = [cell for cell in sample if parse_date(cell, None) is None]
    if 4 * len(unread) <= len(sample):
        return None
    typical = median_low(date_numbers.number_in(cell) or 0 for cell in unread)
    return date_numbers.unit_of(typical)


def paired_form(profile: Profile) -> str | None:
    """What two numbers stand for, if not a year and its month: a season, a week, an expiry or a span of hours."""
    cells = profile.written_cells
    if not cells or profile.rows[NUMBER] > profile.judged / 10:
        return None

    def prevails(count: int) -> bool:
        return count >= 0.9 * len(cells)

    if profile.header.says("week") and prevails(_count(r"\d{4}[-/][0-5]\d", cells)):
        return "week"
    if profile.header.says("expiry") and prevails(_count(r"(?:0\d|1[0-2])/\d\d", cells)):
        return "expiry"
    if prevails(_count(rf"\S.*{SPAN}", cells)) and profile.is_nearly_all(profile.rows[DATE]):
        return "span" if _are_spans(cells) else None
    seasons = sum(map(_is_season, cells))
    is_no_chance = seasons > 2 or profile.header.says("season")
    return "season" if prevails(seasons) and is_no_chance else None


def _count(pattern: str, cells: list[str]) -> int:
    return sum(re.fullmatch(pattern, cell) is not None for cell in cells)


def _are_spans(cells: list[str]) -> bool:
    """Whether 08:00-12:00 ends at noon, and is not twelve hours behind UTC."""
    spans = [span.groups() for cell in cells if (span := re.search(SPAN, cell))]
    if any(end.zfill(5) > "12:00" for _, _, end in spans):
        return True
    running_on = sum(gap == " " and end.zfill(5) > start.zfill(5) for gap, start, end in spans)
    return 2 * running_on > len(spans)


def _is_season(cell: str) -> bool:
    found = re.fullmatch(r"((?:1[89]|2[01])\d\d)[-/–](\d\d)", cell)
    if found is None:
        return False
    first, second = map(int, found.groups())
    return (first + 1) % 100 == second
