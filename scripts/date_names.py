"""Writes vsatool/analysis/date_names.tsv from Babel's locale data, which takes too long to load for a query or a build.

Run it again after a new release of Babel: python scripts/date_names.py
"""

from collections import Counter, defaultdict
from pathlib import Path

from babel import Locale, localedata
from babel.core import get_cldr_version
from babel.dates import tokenize_pattern

from vsatool.analysis.date_names import TABLE, WIDELY_USED, squeezed, without_accents

HEADING = f"""\
# Written by scripts/date_names.py. A line has a language, its forms of a date, its months and its weekdays.
# From Unicode CLDR {get_cldr_version()}, by way of Babel.
# Copyright Unicode, Inc.; Unicode License v3, https://www.unicode.org/license.txt
"""
FIELDS = {"y": "Y", "M": "M", "L": "M", "d": "D", "E": "W", "c": "W"}
PLAIN_FORMS = {"DMY", "MDY", "YMD", "MY", "YM"}  # which people write whatever their locale's patterns are
SPELLINGS = {"de": {3: ["mrz", "maerz"]}, "de_AT": {1: ["jaenner"]}}  # by Windows, and without umlauts


def plain(text: str) -> str:
    return squeezed(without_accents(text))


def form_of(pattern: str, locale: Locale) -> str:
    """The pattern without its punctuation, and with one capital for each field."""
    parts = []
    for kind, token in tokenize_pattern(pattern):
        if kind == "chars":
            parts.append(plain(token))
        elif token[0] == "G":
            parts.append(plain(locale.eras["abbreviated"][1]))
        else:
            parts.append(FIELDS[token[0]])
    return "".join(parts)


def names_in(calendar, widths: list[str]) -> list[tuple[int, str]]:
    contexts = [calendar["format"], calendar["stand-alone"]]
    return [pair for context in contexts for width in widths for pair in context[width].items()]


def line_of(language: str, locales: list[Locale]) -> str:
    forms = set(PLAIN_FORMS) if language in WIDELY_USED else set()
    months = defaultdict(set)
    weekdays = set()
    for locale in locales:
        patterns = [locale.date_formats[width].pattern for width in ("full", "long", "medium")]
        if language in WIDELY_USED:
            patterns.append(locale.datetime_skeletons["yMMMM"].pattern)
        for pattern in patterns:
            form = form_of(pattern, locale)
            has_words = bool(form.strip("YMDW"))
            if "MMM" in pattern or "LLL" in pattern:
                forms.add(form)
            elif has_words and (form.index("Y") < form.index("M") or language not in WIDELY_USED):
                forms.add(form.replace("M", "N"))
        for month, name in names_in(locale.months, ["wide", "abbreviated"]):
            months[month].update([plain(name), *SPELLINGS.get(str(locale), {}).get(month, [])])
        weekdays.update(plain(name) for _, name in names_in(locale.days, ["wide", "abbreviated", "short"]))
    uses = Counter(name for spellings in months.values() for name in spellings)
    shared = {name for name in uses if uses[name] > 1}  # which only an accent kept apart
    names = ",".join("/".join(sorted(months[month] - shared)) for month in range(1, 13))
    return "\t".join([language, ",".join(sorted(forms)), names, ",".join(sorted(weekdays))]) + "\n"


def table() -> str:
    """The widely used languages come first, as a name that several have is read in the first."""
    locales = {language: [] for language in WIDELY_USED}
    for name in sorted(localedata.locale_identifiers()):
        locale = Locale.parse(name)
        locales.setdefault(locale.language, []).append(locale)
    return HEADING + "".join(line_of(*pair) for pair in locales.items())


if __name__ == "__main__":
    Path(TABLE).write_text(table(), encoding="utf-8")
