"""The rarer ways to write a date: other languages, weeks, parts of a year, and as one number.

All text here is folded, with single spaces.
"""

import re
from functools import cache

from vsatool.analysis.date_names import month_named, readings_by_language
from vsatool.analysis.periods import DAY, FIRST_SECOND, INSTANT, LAST_SECOND, LIKELY_YEAR, Period

# What a bare number may count.
DAYS = "spreadsheet days"
SECONDS = "Unix seconds"
MILLISECONDS = "Unix milliseconds"
BY_SIZE = "spreadsheet days or Unix time, by their size"

_DAY_NUMBER_OF_1970 = 25_569
_FIRST_SURE_DAY = 61  # spreadsheets disagree on the days before March 1900
_LAST_DAY = 2_958_465  # of 9999
_NUMBER = re.compile(r"-?[0-9]{1,15}(?:[.,][0-9]+)?(?:[eE]\+?[0-9]{1,2})?")

_YEAR = rf"(?P<year>{LIKELY_YEAR})"
_SHORT_YEAR = r"(?P<year>\d\d)"
_WORD = r"(?P<word>[^\d\s.,/'’-]{3,})\.?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"

# Where an abbreviation has several meanings, the commonest in English text.
_ZONES_BY_OFFSET = {
    "-1000": "hst", "-0900": "akst", "-0800": "pst akdt", "-0700": "pdt mst", "-0600": "mdt cst", "-0500": "cdt est",
    "-0400": "edt ast", "-0330": "nst", "-0300": "adt brt art", "-0230": "ndt", "+0000": "ut wet",
    "+0100": "bst cet mez west wat", "+0200": "cest mesz eet sast cat", "+0300": "eest msk eat", "+0500": "pkt",
    "+0530": "ist", "+0700": "wib ict", "+0800": "hkt sgt awst pht", "+0900": "jst kst", "+0930": "acst",
    "+1000": "aest", "+1030": "acdt", "+1100": "aedt", "+1200": "nzst", "+1300": "nzdt",
}  # fmt: skip
_OFFSETS = {zone: offset for offset, zones in _ZONES_BY_OFFSET.items() for zone in zones.split()}

_CLOCK_RESPELLINGS = [
    (r"(?<=\d) \([a-z ]+\)$", ""),  # mail repeats the zone's name
    (rf"^(?P<day>(?:[a-z]+ )?[a-z]+ \d\d?) (?P<time>{_TIME}(?: \S+){{0,2}}) (?P<year>\d{{4}})$", r"\1 \3 \2"),  # date
    (r"^\[?(\d\d/[a-z]{3}/\d{4}):(\d\d:\d\d:\d\d(?: [-+]\d{4})?)\]?$", r"\1 \2"),  # Apache
    (r"^(\d{8})t?(\d\d)(\d\d)(\d\d)(z?)$", r"\1 \2:\3:\4\5"),
    (r"(?<=[-+]\d{4}) [a-z]{3,4}$", ""),  # Go gives both the offset and the name
    (r"(\d\d?) ?[時时点시] ?(\d\d) ?[分분]$", r" \1:\2"),
    (r"(\d\d?) ?[時时点시] ?(\d\d) ?[分분] ?(\d\d) ?[秒초]$", r" \1:\2:\3"),
    (rf"(?:오전|午前|上午) ?({_TIME})$", r" \1 am"),
    (rf"(?:오후|午後|下午) ?({_TIME})$", r" \1 pm"),
    (rf"(?<!:\d\d) (?:um|à|às|a las|alle|om|kl\.?|klo|в|о|-) ({_TIME})", r" \1"),
    (r"(?<=:\d\d) (?:uhr|uur|h)$", ""),
]
# What people add that their locale's patterns lack: ordinal endings, articles and the word for "year".
_FILLERS = (
    r"(?<=\d)(?:\.?o|er|-го)(?= )|(?<= )(?:de|del|di|den|năm) |^(?:le|den|el|am|ngày) "
    r"|(?<=\d) ?(?:г|года|год|р|року|r|roku)\.?$"
)
_DIRECTION_MARK = "[\u200e\u200f\u061c]"
_ERA_STARTS = {"明治": 1868, "大正": 1912, "昭和": 1926, "平成": 1989, "令和": 2019}


def with_plain_clock(text: str) -> str:
    """The text with its time of day last, and its zone as an offset."""
    for pattern, replacement in _CLOCK_RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    *words, last_word = text.split() or [""]
    return " ".join([*words, _OFFSETS.get(last_word, last_word)])


@cache
def _patterns() -> list[re.Pattern[str]]:
    part = r"(?P<unit>[qths])(?P<part>[1-4])"
    part_reversed = r"(?P<part>[1-4])\.? ?(?P<unit>[qths])"
    ordinal = r"(?P<part>[1-4])(?:st|nd|rd|th|er|e|o|\.)?"
    unit_name = r"(?P<unit>[qths])(?:uarter|tr|uartal|rimestre|alf|albjahr|emestre)"
    forms = [
        rf"{_YEAR}[-/:._ ]?{part}",
        rf"{_YEAR}[-/ ]{part_reversed}",
        rf"{part},?[-/._ ]?{_YEAR}",
        rf"{part}(?:[-/ ]| ?['’]){_SHORT_YEAR}",
        rf"{part_reversed}[-/ ]?{_YEAR}",
        rf"(?P<part>[1-4])(?P<unit>[qh])[ '’]?{_SHORT_YEAR}",
        rf"{ordinal} {unit_name},? (?:of )?{_YEAR}",
        rf"{_YEAR},? {unit_name} (?P<part>[1-4])",
        rf"{unit_name} (?P<part>[1-4]),? {_YEAR}",
        r"(?P<year>\d{4}) ?[年년] ?第?(?P<part>[1-4]) ?(?:季度|四半期|분기)",
        rf"{_YEAR}[- ]?(?P<unit>m)(?P<part>\d\d?)",
        rf"{_YEAR}[- ]?w(?P<week>\d\d?)",
        rf"{_YEAR}-?w(?P<week>\d\d)-?(?P<weekday>[1-7])",
        rf"(?:w|kw|week) ?(?P<week>\d\d?),?[-/ ]{_YEAR}",
        r"(?P<year>\d{4})\. ?(?P<month>\d\d?)\. ?(?P<day>\d\d?)\.?",
        rf"{_YEAR}\. ?(?P<month>\d\d?)\.",
        r"(?P<left>\d\d?)\. ?(?P<right>\d\d?)\. ?(?P<year>\d{4})\.?",
        r"(?P<left>\d\d?)/(?P<right>\d\d?)/(?P<year>\d{4})",
        r"(?P<year>\d{4}) ?[年년]",
        rf"(?:[^\d\s,]+,? )?(?P<day>\d\d?)\.?[-/ ]?{_WORD},?[-/ ]?{_SHORT_YEAR}\.?",
        rf"{_WORD} ?['’]{_SHORT_YEAR}",
        rf"{_WORD}[-/ ](?P<year_or_day>\d\d)",
        rf"(?P<year_or_day>\d\d)[- ]{_WORD}",
    ]
    return [re.compile(form) for form in forms]


def rare_parts(text: str, english_months: dict[str, int], language: str | None) -> dict[str, str] | None:
    """The named parts of a date that has no time of day. A month's name is given as its number too."""
    if not text.isascii():
        text = re.sub(_DIRECTION_MARK, "", text)
        text = re.sub(rf"^({'|'.join(_ERA_STARTS)}) ?(\d\d?|元)", _common_era_year, text)
    without_fillers = re.sub(_FILLERS, "", text)
    for pattern in _patterns():
        found = pattern.fullmatch(without_fillers)
        if not found:
            continue
        parts = found.groupdict()
        if "word" not in parts:
            return parts
        month = english_months.get(parts["word"]) or month_named(parts["word"])
        if month:
            return parts | {"month": str(month)}
    return _worded_parts(text, language)


def worded_readings(text: str) -> dict[str, dict[str, str]]:
    """The parts of a date that has its year in full, in each language in which it is one."""
    return readings_by_language(text) or readings_by_language(re.sub(_FILLERS, "", text))


def _worded_parts(text: str, language: str | None) -> dict[str, str] | None:
    readings = worded_readings(text)
    if not readings:
        return None
    if language not in readings:
        language = next(iter(readings))
    parts = readings[language] | {"language": language}
    has_numbered_month = len(re.findall(r"\d+", text)) > 1 + ("day" in parts)  # as 2020年1月 has
    return parts if has_numbered_month else parts | {"word": text}


def _common_era_year(found: re.Match[str]) -> str:
    era, year = found.groups()
    years_passed = 0 if year == "元" else int(year) - 1
    return str(_ERA_STARTS[era] + years_passed)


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
    if number is None or re.fullmatch(LIKELY_YEAR, text):
        return None
    if unit == BY_SIZE:
        unit = unit_of(number)
    if unit == DAYS and _FIRST_SURE_DAY <= number <= _LAST_DAY:
        instant = float(round((number - _DAY_NUMBER_OF_1970) * DAY))  # a saved fraction is seldom exact
        return Period(instant, instant + DAY - INSTANT if number.is_integer() else instant)
    instant = number / 1000 if unit == MILLISECONDS else number
    is_instant = unit in (SECONDS, MILLISECONDS) and FIRST_SECOND <= instant <= LAST_SECOND
    return Period(instant, instant) if is_instant else None
