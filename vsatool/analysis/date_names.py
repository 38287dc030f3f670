"""Dates with words in them, by the patterns and names of every language in the Unicode CLDR.

Case, accents, spaces and punctuation are ignored. In a form, Y, D and W are the year, the day and the weekday;
M is the month's name, and N its number.
"""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from vsatool.analysis.periods import LIKELY_YEAR
from vsatool.analysis.tokens import fold

TABLE = os.path.join(os.path.dirname(__file__), "date_names.tsv")
# Only in these is a date read that lacks its day or its century. Among all languages, too many codes would pass.
_WIDELY_USED = "en de fr es pt it nl ca ro sv da nb fi et lv lt pl cs sk sl hu tr id ms ru uk bg el he ar hi zh ja ko"
WIDELY_USED = _WIDELY_USED.split()
_ACCENT = re.compile("[\u0300-\u036f]")
_IGNORED = ("P", "S", "Z", "Cc", "Cf")  # so a script that is newer than Python's tables is kept
_MONTH_NUMBERS = {str(month): month for month in range(1, 13)}
_DIGITS = re.compile(r"\d+")


class Language(NamedTuple):
    forms: list[str]
    months: dict[str, int]
    weekdays: list[str]


def without_accents(text: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", fold(text).replace("ı", "i")))


def squeezed(text: str) -> str:
    """Only the letters, marks and numbers, the last in ASCII and with no leading zeros."""
    text = _DIGITS.sub(lambda digits: str(int(digits[0])), text)
    return "".join(character for character in text if not unicodedata.category(character).startswith(_IGNORED))


@cache
def _languages() -> dict[str, Language]:
    with open(TABLE, encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file if not line.startswith("#")]
    languages = {}
    for code, forms, months, weekdays in rows:
        numbers = {name: month for month, names in enumerate(months.split(","), 1) for name in names.split("/")}
        languages[code] = Language(forms.split(","), numbers, weekdays.split(","))
    return languages


@cache
def _languages_by_frame() -> dict[tuple[str, ...], list[str]]:
    """A frame is a form in three pieces: what stands before its month, M or N, and what stands after."""
    codes = defaultdict(list)
    for code, language in _languages().items():
        for form in language.forms:
            codes[tuple(re.split("([MN])", form))].append(code)
    return codes


def month_named(word: str) -> int | None:
    """The month that has this name, abbreviation or genitive in a widely used language."""
    name = squeezed(without_accents(word))
    months = (_languages()[code].months.get(name) for code in WIDELY_USED)
    return next(filter(None, months), None)


def readings_by_language(text: str) -> dict[str, dict[str, str]]:
    """The year, month and day that the text gives in each language in which it is a date, the likeliest first."""
    pieces = [squeezed(piece) for piece in re.split(r"(\d+)", without_accents(text))]
    numbers = range(1, len(pieces), 2)
    years = [place for place in numbers if re.fullmatch(LIKELY_YEAR, pieces[place])]
    if len(years) != 1 or not any(pieces[::2]):
        return {}
    year, pieces[years[0]] = pieces[years[0]], "Y"
    readings = {}
    for code, month in _months_in("".join(pieces)):
        readings[code] = {"year": year, "month": str(month)}
    for place in numbers:
        if place not in years and len(pieces[place]) <= 2:
            for code, month in _months_in("".join([*pieces[:place], "D", *pieces[place + 1 :]])):
                readings.setdefault(code, {"year": year, "month": str(month), "day": pieces[place]})
    return {code: readings[code] for code in _languages() if code in readings}


@lru_cache(maxsize=1024)
def _months_in(outline: str) -> list[tuple[str, int]]:
    """The languages and months of a date whose year and day are Y and D. A column has few such outlines."""
    found = []
    for variant, weekday in _with_weekday_marked(outline):
        for (before, month_form, after), codes in _languages_by_frame().items():
            if not (variant.startswith(before) and variant.endswith(after)):
                continue
            name = variant[len(before) : len(variant) - len(after)]
            for code in codes:
                language = _languages()[code]
                month = (_MONTH_NUMBERS if month_form == "N" else language.months).get(name)
                if month and weekday in ("", *language.weekdays, *_languages()["en"].weekdays):
                    found.append((code, month))
    return found


@cache
def _weekdays() -> frozenset[str]:
    return frozenset(name for language in _languages().values() for name in language.weekdays)


def _with_weekday_marked(outline: str) -> Iterator[tuple[str, str]]:
    """The outline as it is, and then with W, or with nothing, for each run of letters that may be a weekday."""
    yield outline, ""
    if "D" not in outline:
        return
    for start in range(len(outline)):
        if start > 0 and "Y" not in outline[:start]:
            continue
        for stop in range(start + 1, len(outline) + 1):
            weekday = outline[start:stop]
            if weekday in _weekdays():
                yield f"{outline[:start]}W{outline[stop:]}", weekday
                if start == 0 or stop == len(outline):
                    yield outline[:start] + outline[stop:], weekday
