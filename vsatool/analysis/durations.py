"""Lengths of time: 2h 10m, 1h05, 3 days, PT1H5M, 26:10:00."""

import math
import re
from typing import NamedTuple

from vsatool.analysis.numbers import parse_number, without_marks

SECONDS = {"ns": 1e-9, "μs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "d": 86_400, "weeks": 604_800}
SECONDS |= {"months": 2_629_800, "years": 31_557_600}  # averages, with leap years
_SPELLINGS = {
    "ns": "ns nanosecond",
    "μs": "μs us microsecond",
    "ms": "ms msec millisecond",
    "s": "s sec second",
    "min": "m mn min minute",
    "h": "h hr hrs hour std",
    "d": "d day",
    "weeks": "w wk wks week",
    "months": "mo mos mth month",
    "years": "y yr yrs year",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_NEXT_SMALLER = {"h": "min", "min": "s"}
_PART = re.compile(r"(?P<number>[0-9]++(?:[.,][0-9]++)*+(?::[0-9.,]++)*+) ?(?P<unit>[a-zμ]*+)\.?,? ?(?:and )?")
_CLOCK = re.compile(r"[0-9]+(?::[0-5]?[0-9]){1,2}(?:[.,][0-9]+)?")
_ISO = re.compile(r"P(?P<days>(?:[0-9.,]+[YMWD])*)(?:T(?P<time>(?:[0-9.,]+[HMS])+))?")


class Duration(NamedTuple):
    seconds: float
    unit: str  # of its last part


def read_duration(text: str, mark: str = ".", clock_unit: str = "s") -> Duration | None:
    """`clock_unit` is that of the 45 in 3:45. A bare number is no duration."""
    text = without_marks(text.strip())
    iso = _ISO.fullmatch(text)
    if iso:
        text = iso["days"].replace("M", "mo") + (iso["time"] or "")
    sign = -1 if text.startswith("-") else 1
    text = text.removeprefix("-").casefold()
    parts = list(_PART.finditer(text))
    matched = "".join(part[0] for part in parts)
    if not parts or matched != text:
        return None
    seconds, unit = 0.0, ""
    for part in parts:
        read = _read_part(part["number"], part["unit"], unit, mark, clock_unit)
        if read is None or SECONDS[read.unit] >= SECONDS.get(unit, math.inf):
            return None
        seconds += read.seconds
        unit = read.unit
    return Duration(sign * seconds, unit) if math.isfinite(seconds) else None


def _read_part(number: str, spelling: str, previous_unit: str, mark: str, clock_unit: str) -> Duration | None:
    unit = _UNITS.get(spelling.removesuffix("s") if len(spelling) > 3 else spelling, "")
    if spelling and not unit:
        return None
    if _CLOCK.fullmatch(number):
        unit = "s" if number.count(":") == 2 else _NEXT_SMALLER.get(unit, clock_unit)
        count = 0.0
        for digits in number.replace(",", ".").split(":"):
            count = 60 * count + float(digits)
        return Duration(count * SECONDS[unit], unit)
    unit = unit or _NEXT_SMALLER.get(previous_unit, "")
    return Duration(parse_number(number, mark) * SECONDS[unit], unit) if unit else None
