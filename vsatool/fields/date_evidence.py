"""What a column's cells show of how its dates are written. Only a build needs this."""

import re
from statistics import median_low

from vsatool.analysis import date_numbers
from vsatool.analysis.centuries import PRESENT_YEAR, choose_centuries, names_the_past
from vsatool.analysis.dates import POSIX_LATEST_YEAR, parse_date
from vsatool.analysis.tokens import name_key
from vsatool.core.errors import VsaError
from vsatool.core.messages import setting
from vsatool.fields.profile import DATE, NUMBER, Hints, Profile

# Tags. Those with a number have one for each number seen.
SHORT_YEAR = "short year"
YEAR_OR_DAY = "year or day"  # the 14 of Oct-14
LONE_MONTH = "lone month"  # a word that names a month, with no day, and so perhaps a code such as SET-2020
UNSURE_ZONE = "unsure zone"

_MONTHLY_NAME = r"\b(?:months?|mon|period|year|monat|mois|mes|mese|maand|expiry)\b"
_LONGEST_MONTH, _SHORTEST_MONTH = 31, 28
_LARGEST_SAMPLE = 500


def _numbers_seen(profile: Profile, tag: str) -> list[int]:
    return [number for number in range(100) if profile.rows[f"{tag} {number}"]]


def may_be_no_dates(name: str, profile: Profile) -> bool:
    """Whether most of what reads as dates may as well be codes, or days with no year."""
    if 2 * profile.rows[LONE_MONTH] <= profile.rows[DATE]:
        return False
    if len(_numbers_seen(profile, LONE_MONTH)) == 1:
        return not re.search(_MONTHLY_NAME, name_key(name))
    return bool(profile.rows[YEAR_OR_DAY]) and not shows_short_years(name, profile)


def undecided_notes(name: str, profile: Profile) -> list[str]:
    """Why a column of cells like Oct-14 holds strings."""
    if not profile.is_nearly_all(profile.rows[YEAR_OR_DAY]) or not may_be_no_dates(name, profile):
        return []
    return [
        f"{profile.examples[YEAR_OR_DAY]} in column {name!r} could hold a day or a year, so the cells stay strings; "
        f"{setting('type', {name: 'date'})} reads years"
    ]


def shows_short_years(name: str, profile: Profile) -> bool:
    """Whether the numbers in cells like Oct-14 are years. Years come in a run; days scatter, or fill a month."""
    numbers = _numbers_seen(profile, YEAR_OR_DAY)
    lowest, highest = min(numbers), max(numbers)
    if lowest == 0 or highest > _LONGEST_MONTH:
        return True
    if highest >= _SHORTEST_MONTH and lowest <= _LONGEST_MONTH - _SHORTEST_MONTH:
        return False
    if re.search(_MONTHLY_NAME, name_key(name)):
        return True
    is_run = highest - lowest <= len(numbers)
    return is_run and len(_numbers_seen(profile, LONE_MONTH)) >= 3


def latest_year(name: str, profile: Profile, hints: Hints) -> int:
    """The last year that two digits can stand for."""
    if hints.latest_year is not None:
        return hints.latest_year
    short_years = _numbers_seen(profile, SHORT_YEAR)
    if not short_years:
        return PRESENT_YEAR if names_the_past(name) else POSIX_LATEST_YEAR
    centuries = choose_centuries(name, short_years)
    first, last = centuries.years
    example = profile.examples[f"{SHORT_YEAR} {last % 100}"]
    if centuries.rival:
        raise VsaError(
            f"{example} in column {name!r} does not show its century: the years could be {first} to {last}, "
            f"or {centuries.rival.first} to {centuries.rival.last}; "
            f"give {setting('latest_year', last)} or {setting('latest_year', centuries.rival.last)}"
        )
    is_usual = first > POSIX_LATEST_YEAR - 100 and last <= PRESENT_YEAR
    if not is_usual:
        hints.notes.append(
            f"{example} in column {name!r} has no century; such years were read as {first} to {last}, "
            f"which {setting('latest_year')} overrides"
        )
    return centuries.latest_year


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
