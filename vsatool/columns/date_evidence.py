"""What a column's cells show of how its dates are written. Only a build needs this."""

import re
from collections import Counter
from typing import Any

from vsatool.analysis import dates
from vsatool.analysis.dates import SHORT_NUMBERS, SPAN, parse_date, take_apart
from vsatool.analysis.roles import Header
from vsatool.analysis.tokens import fold
from vsatool.columns.centuries import SHORT_YEAR, present_year, settled_years, short_year_tags
from vsatool.columns.profile import COMPACT_DATE, DATE, NEUTRAL, NUMBER, OFFSET, Hints, Profile
from vsatool.core.errors import VsaError, setting

# Tags. Some have another for each number seen.
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "dmy", "mdy", "ymd"  # which are the values of `date_order` too
EITHER_ORDER = "either order"
YEAR_OR_DAY = "year or day"  # the 14 of Oct-14
LONE_MONTH = "lone month"  # a word that names a month, with no day, and so perhaps a code such as SET-2020
UNSURE_ZONE = "unsure zone"

_LARGEST_SAMPLE = 500
_WIDER_SPREAD = 10  # by which last numbers must outspread first ones, to overturn the habit of 15/03/21
_LONGEST_SHIFT = 13  # hours
_SHORTEST_DATE = 6  # characters; anything shorter is more likely a number
_SHORT_QUARTER = r"[1-4]Q\d\d|Q[1-4]['’]\d\d"
_LIKELIER_A_CODE = r"(?i)[ths]\d[-/ ]\d\d|q\d[-/]\d\d|[ts]\d-?\d{4}|\d[ts]\d{4}"
_IMPOSSIBLE_DATE = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}-\d\d-\d\d"  # such as 31/02/2020 or 0000-00-00
_BUDDHIST_YEARS = range(2400, 2700)  # 1857 to 2156
_RECENT_SECONDS = range(500_000_000, 1 << 31)  # Unix time from 1985 to 2038
_LIKELY_MILLISECONDS = (1e11, 5e12)  # the farthest from 1970 that a column's dates lie: 3 to 158 years
_FEWEST_ROUND_TIMES = 8  # at most one round amount in three is a whole number of minutes too
_COMPACT_TIME = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d[0-2]\d+"  # such as 2024010410, which is no Unix time
_NAMED_FORMS = {"week": r"\d{4}[-/][0-5]\d", "expiry": r"(?:0\d|1[0-2])/\d\d"}  # by the clue that the header must have


def date_tags(cell: str) -> tuple[str, ...]:
    if len(cell) < _SHORTEST_DATE and not re.fullmatch(_SHORT_QUARTER, cell):
        return ()
    if cell.isdigit() or not any(map(str.isdigit, cell)):
        return ()
    if dates.iso_time_stamp(cell):
        return (DATE, OFFSET) if dates.zone_offset(cell) else (DATE,)
    written = take_apart(cell)
    if written is None or ("unit" in written.parts and re.fullmatch(_LIKELIER_A_CODE, cell)):
        return ()
    day_first, month_first = written.readings(dates.posix_year)
    if not (day_first or month_first):
        return (NEUTRAL,) if re.fullmatch(_IMPOSSIBLE_DATE, cell) else ()
    tags = [DATE]
    if day_first != month_first:
        shown_order = DAY_FIRST if day_first else MONTH_FIRST
        tags.append(EITHER_ORDER if day_first and month_first else shown_order)
    if len(written.year_digits) == 2:
        tags += short_year_tags(written)
    if written.may_lack_year:
        tags += [YEAR_OR_DAY, f"{YEAR_OR_DAY} {int(written.year_digits)}"]
    if "word" in written.parts and "day" not in written.parts:
        tags += [LONE_MONTH, f"{LONE_MONTH} {written.parts['month']}"]
    if written.clock and dates.zone_offset(cell):
        tags.append(OFFSET)
    if written.clock and re.search(r"\b(?:CST|IST|BST|AST)\b", cell):
        tags.append(UNSURE_ZONE)
    return tuple(tags)


def are_dates(profile: Profile) -> bool:
    written, numbers = profile.rows[DATE], profile.rows[NUMBER]
    with_bare_years = written >= numbers / 4 and profile.is_nearly_all(written + numbers)
    are_compact = profile.rows[COMPACT_DATE] >= 0.95 * profile.judged > 0
    are_enough = profile.is_nearly_all(written) or with_bare_years or are_compact
    may_be_dates = bool(_paired_form(profile)) or (are_enough and not _may_be_no_dates(profile))
    if may_be_dates and not _has_buddhist_years(profile):
        return True
    return _unix_unit(profile) is not None


def _unix_unit(profile: Profile) -> str | None:
    """The unit of bare numbers that are Unix time.

    Their size alone would fit ids and amounts too. So the header must name a time, or they must all be whole minutes.
    """
    header = profile.header
    farthest = max(-profile.spread.low, profile.spread.high)
    if farthest < _RECENT_SECONDS.start or profile.shapes or not profile.is_nearly_all(profile.rows[NUMBER]):
        return None
    if header.says("id", "duration") or _prevails(_COMPACT_TIME, profile.first_cells):
        return None
    from vsatool.analysis import date_forms

    numbers = list(filter(None, map(date_forms.number_in, profile.first_cells)))
    is_named = header.says("time-stamp", "birth")
    if is_named and farthest < 10 * _RECENT_SECONDS.stop and _are_recent(numbers):
        return date_forms.SECONDS
    least, most = _LIKELY_MILLISECONDS
    seconds = [number / 1000 for number in numbers]
    if is_named:
        are_times = _are_recent(seconds) or all(second.is_integer() for second in seconds)
    else:
        are_minutes = all(second % 60 == 0 for second in seconds)
        are_times = are_minutes and len(seconds) >= _FEWEST_ROUND_TIMES and not header.says("amount", "count")
    return date_forms.MILLISECONDS if are_times and least <= farthest <= most else None


def _are_recent(seconds: list[float]) -> bool:
    recent = sum(int(second) in _RECENT_SECONDS for second in seconds)
    return recent >= 0.9 * len(seconds) > 0


def date_fields(profile: Profile, hints: Hints) -> dict[str, Any]:
    """The fields of a `DateColumn` that say how its cells are written. Raises `VsaError` if that cannot be told."""
    form = "year first" if _is_year_first(profile, hints.date_order) else _paired_form(profile)
    order = DAY_FIRST if form == "year first" else _order(profile, hints.date_order)
    was_asked_for = not are_dates(profile)
    short_months = profile.rows[YEAR_OR_DAY] > 0 and (was_asked_for or _shows_short_years(profile))
    number_unit = _unix_unit(profile) or _number_unit(profile)
    hints.notes.extend(_notes(profile, form, short_months, number_unit))
    fields = {"order": order, "paired_form": form, "short_months": short_months, "number_unit": number_unit}
    fields |= {"language": _language_of(profile), "has_offsets": profile.rows[OFFSET] > 0 and form != "span"}
    return fields | _year_fields(profile, form, order or DAY_FIRST, hints)


def _notes(profile: Profile, form: str | None, short_months: bool, number_unit: str | None) -> list[str]:
    name = profile.header.name
    notes = []
    if form:
        notes.append(profile.kind_note(f"read cells like {dates.PAIRED_FORMS[form].example}"))
    if _has_buddhist_years(profile):
        notes.append(f"column {name!r}: its years look Buddhist, but were read as Gregorian; subtract 543")
    if short_months:
        notes.append(
            f"{profile.example(YEAR_OR_DAY)} was read as a month and a year; "
            f"if the number is a day, give {setting('type', {name: 'category'})}"
        )
    if profile.rows[UNSURE_ZONE]:
        notes.append(
            f"{profile.example(UNSURE_ZONE)} names a zone that has namesakes; "
            "CST and AST were read as American, BST as British and IST as Indian. Write an offset for another"
        )
    if number_unit:
        notes.append(profile.kind_note(f"its numbers were read as {number_unit}"))
    return notes


def _year_fields(profile: Profile, form: str | None, order: str, hints: Hints) -> dict[str, Any]:
    """Cells of a paired form, and those like Q4-19, have no tag for their year, and so are read again."""
    short_years = set() if form == "year first" else set(profile.numbers_tagged(SHORT_YEAR))
    if form or profile.judged > profile.rows[DATE]:
        written = filter(None, (take_apart(dates.respelt(cell, form)) for cell in profile.labels))
        short_years.update(int(date.year_digits) for date in written if len(date.year_digits) == 2)
    if not short_years:
        return {"latest_year": hints.latest_year}
    latest_year = None
    old_days: list[int] = []
    if form == "expiry":
        years, old_days = settled_years(short_years, profile, Header("expiry"), order, notes=[])
    elif latest_year := hints.latest_year:
        years = sorted(dates.full_year(year, latest_year) for year in short_years)
    else:
        years, old_days = settled_years(short_years, profile, profile.header, order, hints.notes)
    fields = {"full_years": tuple(years), "century_old_days": tuple(old_days)}
    return fields | {"latest_year": latest_year, "has_short_years": True}


def _has_buddhist_years(profile: Profile) -> bool:
    matches = (re.search(r"(?<!\d)\d{4}(?!\d)", cell) for cell in profile.first_cells)
    years = [int(match[0]) for match in matches if match]
    buddhist = sum(year in _BUDDHIST_YEARS for year in years)
    return buddhist > len(years) / 2


def _is_year_first(profile: Profile, given: str | None) -> bool:
    """Whether cells like 21-03-15 start with their year. Raises `VsaError` if it seems so, and no order is given."""
    if not _prevails(SHORT_NUMBERS + ".*", profile.written_cells):
        return False
    matches = filter(None, (re.match(SHORT_NUMBERS, cell) for cell in profile.labels))
    triples = [tuple(map(int, match.group(1, 3, 4))) for match in matches]
    impossible = sum(parse_date(f"20{year:02}-{month}-{day}", None) is None for year, month, day in triples)
    if impossible > len(triples) / 100:
        return False
    has_hyphens = any(cell[2:3] == "-" for cell in profile.written_cells)
    if given is None and _suggests_year_first(triples, has_hyphens):
        raise VsaError(
            f"{profile.example(DATE)} could have its year first or last; "
            f"give {setting('date_order', YEAR_FIRST)} or {setting('date_order', DAY_FIRST)}"
        )
    return given == YEAR_FIRST


def _suggests_year_first(triples: list[tuple[int, ...]], has_hyphens: bool) -> bool:
    """Whether the first numbers keep together as years do, while the last scatter as days do."""
    firsts, months, lasts = zip(*triples, strict=True)
    if max(firsts) > 31:
        return True
    if 2000 + min(firsts) > present_year() + 1:
        return False
    lead = (max(lasts) - min(lasts)) - (max(firsts) - min(firsts))
    if has_hyphens:
        return lead >= 0
    return lead >= _WIDER_SPREAD and len(set(months)) > 1


def _order(profile: Profile, asked: str | None) -> str | None:
    """A column whose cells mostly show their order keeps it even against the setting, so one table may hold both."""
    rows = profile.rows
    given = None if asked == YEAR_FIRST else asked
    commoner, rarer = sorted((DAY_FIRST, MONTH_FIRST), key=lambda order: -rows[order])
    cells_agree = rows[commoner] > 10 * rows[rarer]
    mostly_shown = rows[commoner] > rows[EITHER_ORDER]
    if cells_agree and (mostly_shown or not given):
        return commoner
    if given or not (rows[commoner] or rows[EITHER_ORDER]):
        return given
    if rows[rarer]:
        fault = f"{profile.example(rarer)} has another day-month order than {profile.examples[commoner]}"
    else:
        fault = f"{profile.example(EITHER_ORDER)} could have its day or its month first"
    raise VsaError(f"{fault}; give {setting('date_order', DAY_FIRST)} or {setting('date_order', MONTH_FIRST)}")


def _may_be_no_dates(profile: Profile) -> bool:
    """Whether most of what reads as dates may as well be codes, or days with no year."""
    if 2 * profile.rows[LONE_MONTH] <= profile.rows[DATE]:
        return False
    if len(profile.numbers_tagged(LONE_MONTH)) == 1:
        return not profile.header.says("monthly")
    return bool(profile.rows[YEAR_OR_DAY]) and not _shows_short_years(profile)


def undecided_notes(profile: Profile) -> list[str]:
    """Why a column of cells like Oct-14 holds strings."""
    if not profile.is_nearly_all(profile.rows[YEAR_OR_DAY]) or not _may_be_no_dates(profile):
        return []
    return [
        f"{profile.example(YEAR_OR_DAY)} could hold a day or a year, so the cells stay strings; "
        f"{setting('type', {profile.header.name: 'date'})} reads years"
    ]


def _shows_short_years(profile: Profile) -> bool:
    """Whether the numbers in cells like Oct-14 are years. Years come in a run; days scatter, or fill a month."""
    numbers = profile.numbers_tagged(YEAR_OR_DAY)
    lowest, highest = min(numbers), max(numbers)
    if lowest == 0 or highest > 31:
        return True
    if lowest <= 3 and highest >= 28:
        return False
    months = profile.numbers_tagged(LONE_MONTH)
    is_run = highest - lowest <= len(numbers) and len(months) >= 3
    return is_run or profile.header.says("monthly")


def _language_of(profile: Profile) -> str | None:
    """The language in which most cells are dates, since listopad is October in Croatian and November in Polish."""
    written = filter(None, map(take_apart, profile.sample))
    if not any("language" in date.parts for date in written):
        return None
    from vsatool.analysis import date_forms

    votes: Counter[str] = Counter()
    for cell in profile.sample:
        date_text, _ = dates.split_at_clock(date_forms.with_plain_clock(fold(cell)))
        votes.update(date_forms.worded_readings(date_text).keys())
    return max(votes, key=votes.__getitem__, default=None)


def _number_unit(profile: Profile) -> str | None:
    """What the column's bare numbers count, unless they are years, dates such as 20201231, or strays among dates."""
    rows = profile.rows
    are_strays = 20 * rows[NUMBER] < profile.judged
    if are_strays or rows[COMPACT_DATE] >= 0.95 * rows[NUMBER]:
        return None
    from vsatool.analysis import date_forms

    if profile.distinct is None:
        return date_forms.BY_SIZE
    spellings = (cell if isinstance(cell, str) else f"{cell:.15g}" for cell in profile.distinct)
    cells = sorted(cell for cell in spellings if date_forms.number_in(cell) is not None)
    sample = cells[:: len(cells) // _LARGEST_SAMPLE + 1]
    unread = [cell for cell in sample if parse_date(cell, None) is None]
    numbers = sorted(date_forms.number_in(cell) or 0 for cell in unread)
    if 4 * len(numbers) <= len(sample):
        return None
    return date_forms.unit_of(numbers[(len(numbers) - 1) // 2])


def _paired_form(profile: Profile) -> str | None:
    """What two numbers stand for, if not a year and its month: a season, a week, an expiry or a span of hours."""
    cells = profile.written_cells
    if not cells or profile.rows[NUMBER] > profile.judged / 10:
        return None
    for form, pattern in _NAMED_FORMS.items():
        if profile.header.says(form) and _prevails(pattern, cells):
            return form
    if profile.is_nearly_all(profile.rows[DATE]) and _prevails(rf"\S.*{SPAN}", cells):
        return "span" if _are_spans(cells, profile.header) else None
    seasons = sum(map(_is_season, cells))
    is_no_chance = seasons > 2 or profile.header.says("season")
    are_seasons = seasons >= 0.9 * len(cells) and is_no_chance
    return "season" if are_seasons else None


def _is_season(cell: str) -> bool:
    years = re.fullmatch(r"((?:1[89]|2[01])\d\d)[-/–](\d\d)", cell)
    if years is None:
        return False
    first, second = map(int, years.groups())
    return (first + 1) % 100 == second


def _prevails(pattern: str, cells: list[str]) -> bool:
    matches = sum(re.fullmatch(pattern, cell) is not None for cell in cells)
    return matches >= 0.9 * len(cells) > 0


def _are_spans(cells: list[str], header: Header) -> bool:
    """Whether 22:00-06:00 ends at six, and is not six hours behind UTC.

    An offset has nothing to do with its time of day, whereas a span's end follows soon after its start. So does
    an American offset in the evening, and spans that pass midnight therefore need more evidence.
    """
    matches = (re.search(SPAN, cell) for cell in cells)
    spans = [match.groups() for match in matches if match]
    if any(_hours(end) > 12 for _, _, end in spans):  # no zone lies so far west
        return True
    set_apart = [(_hours(start), _hours(end)) for gap, start, end in spans if gap == " "]
    lengths = [end - start for start, end in set_apart]
    if header.says("shift") or _is_rota(set_apart):
        lengths = [length % 24 for length in lengths]
    shifts = sum(0 <= length <= _LONGEST_SHIFT for length in lengths)
    return shifts >= 0.8 * len(spans)


def _is_rota(spans: list[tuple[float, float]]) -> bool:
    """Whether a few spans recur, each with a start and an end of its own, and are not one time of day in UTC."""
    distinct = set(spans)
    starts = {start for start, _ in distinct}
    ends = {end for _, end in distinct}
    times_in_utc = {start + end for start, end in distinct}
    are_one_to_one = len(starts) == len(ends) == len(distinct)
    return are_one_to_one and len(times_in_utc) > 1 and len(distinct) < len(spans)


def _hours(clock: str) -> float:
    hour, minute = clock.split(":")
    return int(hour) + int(minute) / 60
