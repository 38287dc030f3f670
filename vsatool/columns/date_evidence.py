"""What a column's cells show of how its dates are written. Only a build needs this."""

import re
import time
from collections import Counter
from collections.abc import Collection
from typing import Any

from vsatool.analysis import date_forms
from vsatool.analysis.centuries import added_year, choose_centuries, present_year, rules_out_future
from vsatool.analysis.dates import (
    EXPIRY,
    SHORT_NUMBERS,
    SPAN,
    WrittenDate,
    full_year,
    iso_time_stamp,
    parse_date,
    posix_year,
    split_at_clock,
    take_apart,
)
from vsatool.analysis.periods import DAY
from vsatool.analysis.roles import Header
from vsatool.analysis.tokens import fold
from vsatool.columns.profile import COMPACT_DATE, DATE, NEUTRAL, NUMBER, EarlierYears, Hints, Profile
from vsatool.core.errors import VsaError, setting

# Tags. Those with a number have one for each number seen.
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "dmy", "mdy", "ymd"  # which are the values of `date_order` too
EITHER_ORDER = "either order"
SHORT_YEAR = "short year"
YEAR_OR_DAY = "year or day"  # the 14 of Oct-14
LONE_MONTH = "lone month"  # a word that names a month, with no day, and so perhaps a code such as SET-2020
UNSURE_ZONE = "unsure zone"
YET_TO_COME = "yet to come"  # later this year; with the order of day and month, and that day a century before

_LONGEST_MONTH, _SHORTEST_MONTH = 31, 28
_LARGEST_SAMPLE = 500
_WIDER_SPREAD = 10  # by which last numbers must outspread first ones, to overturn the habit of 15/03/21
_USUAL_AGE = 57  # years; a reading that goes back further is reported
_SHORTEST_DATE = 6  # characters; anything shorter is more likely a number
_SHORT_QUARTER = re.compile(r"[1-4]Q\d\d|Q[1-4]['’]\d\d")
_LIKELIER_A_CODE = re.compile(r"(?i)[ths]\d[-/ ]\d\d|q\d[-/]\d\d|[ts]\d-?\d{4}|\d[ts]\d{4}")
_UNSURE_ZONE = re.compile(r"\b(?:CST|IST|BST|AST)\b")
_BUDDHIST_YEARS = range(2400, 2700)  # 1857 to 2156
_IMPOSSIBLE_DATE = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}-\d\d-\d\d"  # such as 31/02/2020 or 0000-00-00

# What to report of each form that `paired_form` tells.
_PAIRED_READINGS = {
    "season": "2003-04 as a season, which counts as its first year",
    "week": "2020-01 as an ISO week",
    "expiry": "03/27 as a month and a year",
    "span": "09:00-12:00 as a span of hours, which counts as its start",
    "year first": "21-03-15 with the year first",
}


def date_tags(cell: str) -> tuple[str, ...]:
    if len(cell) < _SHORTEST_DATE and not _SHORT_QUARTER.fullmatch(cell):
        return ()
    if cell.isdigit() or not any(map(str.isdigit, cell)):
        return ()
    if iso_time_stamp(cell):
        return (DATE,)
    written = take_apart(cell)
    if written is None or ("unit" in written.parts and _LIKELIER_A_CODE.fullmatch(cell)):
        return ()
    day_first, month_first = written.readings(posix_year)
    if not (day_first or month_first):
        return (NEUTRAL,) if re.fullmatch(_IMPOSSIBLE_DATE, cell) else ()
    tags = [DATE, *_evidence_tags(cell, written)]
    if month_first is None:
        tags.append(DAY_FIRST)
    elif day_first is None:
        tags.append(MONTH_FIRST)
    elif day_first != month_first:
        tags.append(EITHER_ORDER)
    return tuple(tags)


def _evidence_tags(cell: str, written: WrittenDate) -> list[str]:
    """The tags for what only the whole column can settle."""
    parts = written.parts
    tags = [UNSURE_ZONE] if written.clock and _UNSURE_ZONE.search(cell) else []
    year = int(written.year_digits)
    if len(written.year_digits) == 2:
        tags += [SHORT_YEAR, f"{SHORT_YEAR} {year}", *_tags_if_yet_to_come(written)]
    if written.may_lack_year:
        tags += [YEAR_OR_DAY, f"{YEAR_OR_DAY} {year}"]
    if "word" in parts and "day" not in parts:
        tags += [LONE_MONTH, f"{LONE_MONTH} {parts['month']}"]
    return tags


def are_dates(profile: Profile) -> bool:
    dates, numbers = profile.rows[DATE], profile.rows[NUMBER]
    with_bare_years = dates >= numbers / 4 and profile.is_nearly_all(dates + numbers)
    are_compact = profile.rows[COMPACT_DATE] >= 0.95 * profile.judged > 0
    are_enough = profile.is_nearly_all(dates) or with_bare_years or are_compact
    may_be_dates = bool(paired_form(profile)) or (are_enough and not _may_be_no_dates(profile))
    return may_be_dates and not _has_buddhist_years(profile)


def date_fields(name: str, profile: Profile, hints: Hints) -> dict[str, Any]:
    """The fields of a `DateColumn` that say how its cells are written. Raises `VsaError` if that cannot be told."""
    form = paired_form(profile)
    is_year_first = _is_year_first(name, profile, hints.date_order)
    if is_year_first:
        form = "year first"
    if form:
        example = _PAIRED_READINGS[form]
        hints.notes.append(f"column {name!r}: read cells like {example}; {setting('type')} overrides the kind")
    if _has_buddhist_years(profile):
        hints.notes.append(f"column {name!r}: its years look Buddhist, but were read as Gregorian; subtract 543")
    was_asked_for = not are_dates(profile)
    short_months = False
    if profile.rows[YEAR_OR_DAY]:
        short_months = was_asked_for or _shows_short_years(profile)
    if short_months:
        hints.notes.append(
            f"{profile.examples[YEAR_OR_DAY]} in column {name!r} was read as a month and a year; "
            f"if the number is a day, give {setting('type', {name: 'category'})}"
        )
    if profile.rows[UNSURE_ZONE]:
        hints.notes.append(
            f"{profile.examples[UNSURE_ZONE]} in column {name!r} names a zone that has namesakes; "
            "CST and AST were read as American, BST as British and IST as Indian. Write an offset for another"
        )
    has_plain_dates = profile.rows[COMPACT_DATE] >= 0.95 * profile.rows[NUMBER]
    number_unit = None if has_plain_dates else _number_unit(profile)
    if number_unit:
        hints.notes.append(
            f"the numbers in column {name!r} were read as {number_unit}; "
            f"{setting('type', {name: 'number'})} keeps them as numbers"
        )
    given_order = None if hints.date_order == YEAR_FIRST else hints.date_order
    order = DAY_FIRST if is_year_first else _order(name, profile, given_order)
    short_years = _short_years(profile, form)
    is_expiry = form == "expiry"
    latest_year = None if is_expiry else hints.latest_year
    years: dict[str, tuple[int, ...]] = {}
    if latest_year is not None:
        years = {"full_years": tuple(sorted(full_year(year, latest_year) for year in short_years))}
    elif short_years:
        years = _year_fields(name, short_years, profile, is_expiry, order or DAY_FIRST, hints.notes)
    return {
        **years,
        "order": order,
        "latest_year": latest_year,
        "has_short_years": bool(short_years),
        "short_months": short_months,
        "number_unit": number_unit,
        "paired_form": form,
        "language": _language_of(profile),
    }


def _has_buddhist_years(profile: Profile) -> bool:
    matches = (re.search(r"(?<!\d)\d{4}(?!\d)", cell) for cell in profile.first_cells)
    years = [int(match[0]) for match in matches if match]
    buddhist = sum(year in _BUDDHIST_YEARS for year in years)
    return buddhist > len(years) / 2


def _is_year_first(name: str, profile: Profile, given: str | None) -> bool:
    cells = profile.written_cells
    if not cells:
        return False
    if _count(SHORT_NUMBERS + ".*", cells) < 0.9 * len(cells):
        return False
    dates = [parse_date(f"20{year:02}-{month}-{day}", None) for year, month, day in _short_numbers(profile)]
    if dates.count(None) > len(dates) / 100:
        return False
    if given is None and _suggests_year_first(profile):
        raise VsaError(
            f"{profile.examples.get(DATE, 'a date')} in column {name!r} could have its year first or last; "
            f"give {setting('date_order', YEAR_FIRST)} or {setting('date_order', DAY_FIRST)}"
        )
    return given == YEAR_FIRST


def _order(name: str, profile: Profile, given: str | None) -> str | None:
    """A column whose cells mostly show their order keeps it even against `given`, so one table may hold both."""
    rows, examples = profile.rows, profile.examples
    commoner, rarer = sorted((DAY_FIRST, MONTH_FIRST), key=lambda order: -rows[order])
    cells_agree = rows[commoner] > 10 * rows[rarer]
    mostly_shown = rows[commoner] > rows[EITHER_ORDER]
    if cells_agree and (mostly_shown or not given):
        return commoner
    if given or not (rows[commoner] or rows[EITHER_ORDER]):
        return given
    if rows[rarer]:
        fault = f"{examples[rarer]} in column {name!r} has another day-month order than {examples[commoner]}"
    else:
        fault = f"{examples[EITHER_ORDER]} in column {name!r} could have its day or its month first"
    raise VsaError(f"{fault}; give {setting('date_order', DAY_FIRST)} or {setting('date_order', MONTH_FIRST)}")


def _numbers_seen(profile: Profile, tag: str) -> list[int]:
    return [number for number in range(100) if profile.rows[f"{tag} {number}"]]


def _may_be_no_dates(profile: Profile) -> bool:
    """Whether most of what reads as dates may as well be codes, or days with no year."""
    if 2 * profile.rows[LONE_MONTH] <= profile.rows[DATE]:
        return False
    if len(_numbers_seen(profile, LONE_MONTH)) == 1:
        return not profile.header.says("monthly")
    return bool(profile.rows[YEAR_OR_DAY]) and not _shows_short_years(profile)


def undecided_notes(name: str, profile: Profile) -> list[str]:
    """Why a column of cells like Oct-14 holds strings."""
    if not profile.is_nearly_all(profile.rows[YEAR_OR_DAY]) or not _may_be_no_dates(profile):
        return []
    return [
        f"{profile.examples[YEAR_OR_DAY]} in column {name!r} could hold a day or a year, so the cells stay strings; "
        f"{setting('type', {name: 'date'})} reads years"
    ]


def _shows_short_years(profile: Profile) -> bool:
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


def _short_years(profile: Profile, paired_form: str | None) -> set[int]:
    """The column's two-digit years. Those of 03/27 and Q4-19 have no tag, as such cells are seldom dates."""
    if paired_form == "year first":
        return {year for year, _, _ in _short_numbers(profile)}
    years = set(_numbers_seen(profile, SHORT_YEAR))
    if not (paired_form or profile.judged > profile.rows[DATE]):
        return years
    for cell in profile.labels:
        written = take_apart(cell)
        if written and len(written.year_digits) == 2:
            years.add(int(written.year_digits))
        elif paired_form == "expiry" and (expiry := re.fullmatch(EXPIRY, cell)):
            years.add(int(expiry["year"]))
    return years


def _short_numbers(profile: Profile) -> list[tuple[int, int, int]]:
    matches = filter(None, (re.match(SHORT_NUMBERS, cell) for cell in profile.labels))
    return [(int(match[1]), int(match[3]), int(match[4])) for match in matches]


def _suggests_year_first(profile: Profile) -> bool:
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


def _language_of(profile: Profile) -> str | None:
    """The language in which most cells are dates, since listopad is October in Croatian and November in Polish."""
    dates = filter(None, map(take_apart, profile.sample))
    if not any("language" in date.parts for date in dates):
        return None
    votes: Counter[str] = Counter()
    for cell in profile.sample:
        date_text, _ = split_at_clock(date_forms.with_plain_clock(fold(cell)))
        votes.update(date_forms.worded_readings(date_text).keys())
    return max(votes, key=votes.__getitem__, default=None)


def _tags_if_yet_to_come(written: WrittenDate) -> list[str]:
    """For a date whose two-digit year is the present one's, and which has not come round yet."""
    present = present_year()
    if int(written.year_digits) != present % 100:
        return []
    recent_readings = written.readings(lambda _: present)
    old_readings = written.readings(lambda _: present - 100)
    readings = zip((DAY_FIRST, MONTH_FIRST), recent_readings, old_readings, strict=True)
    tomorrow = time.time() + DAY  # which it already is in some time zones
    return [
        f"{YET_TO_COME} {order} {int(old.first // DAY)}"
        for order, recent, old in readings
        if recent and old and recent.first > tomorrow
    ]


def _year_fields(
    name: str, short_years: Collection[int], profile: Profile, is_expiry: bool, order: str, notes: list[str]
) -> dict[str, tuple[int, ...]]:
    """What the two-digit years stand for. The last store's dates stay as they were, whatever the clock says."""
    header = Header("expiry") if is_expiry else profile.header
    old_days: list[int] = []
    if any(year % 100 in short_years for year in profile.earlier.full_years):
        years, old_days = _continued_reading(header, short_years, profile.earlier)
    elif written_years := _prevailing_written_years(profile):
        years = [_among(written_years, year, header) for year in short_years]
    else:
        years = _chosen_years(name, header, short_years, profile)
    present = present_year()
    first, last = min(years), max(years)
    start = f"{YET_TO_COME} {order} "
    days_to_come = [int(tag.removeprefix(start)) for tag in profile.rows if tag.startswith(start)]
    if days_to_come and rules_out_future(profile.header):  # nobody is born later this year
        old_days += days_to_come
        first = min(first, present - 100)
    is_usual = present - _USUAL_AGE <= first and last <= present
    if not is_usual and not is_expiry:
        notes.append(
            f"{_example(profile, last)} in column {name!r} has no century; "
            f"such years were read as {first} to {last}, which {setting('latest_year')} overrides"
        )
    return {"full_years": tuple(sorted(years)), "century_old_days": tuple(sorted(set(old_days)))}


def _continued_reading(
    header: Header, short_years: Collection[int], earlier: EarlierYears
) -> tuple[list[int], list[int]]:
    """The full years and the century-old days. Where two digits have come round again, the store's days stay old."""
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
    return years, old_days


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


def _number_unit(profile: Profile) -> str | None:
    """What the column's bare numbers count, unless they are years, or dates such as 20201231."""
    if 20 * profile.rows[NUMBER] < profile.judged:  # strays among written dates
        return None
    if profile.distinct is None:
        return date_forms.BY_SIZE
    spellings = (cell if isinstance(cell, str) else f"{cell:.15g}" for cell in profile.distinct)
    cells = sorted(cell for cell in spellings if date_forms.number_in(cell) is not None)
    sample = cells[:: len(cells) // _LARGEST_SAMPLE + 1]
    unread = [cell for cell in sample if parse_date(cell, None) is None]
    if 4 * len(unread) <= len(sample):
        return None
    numbers = sorted(date_forms.number_in(cell) or 0 for cell in unread)
    return date_forms.unit_of(numbers[(len(numbers) - 1) // 2])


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
    matches = (re.search(SPAN, cell) for cell in cells)
    spans = [match.groups() for match in matches if match]
    if any(end.zfill(5) > "12:00" for _, _, end in spans):
        return True
    set_apart = [(start, end) for gap, start, end in spans if gap == " "]
    running_on = sum(end.zfill(5) > start.zfill(5) for start, end in set_apart)
    return 2 * running_on > len(spans)


def _is_season(cell: str) -> bool:
    years = re.fullmatch(r"((?:1[89]|2[01])\d\d)[-/–](\d\d)", cell)
    if years is None:
        return False
    first, second = map(int, years.groups())
    return (first + 1) % 100 == second
