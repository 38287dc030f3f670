"""A number with something around it: a currency, a multiplier, a unit or a flag."""

import re
from typing import NamedTuple

from vsatool.analysis.currencies import COMMON_CODE, DOLLAR_PREFIX, SIGNS, is_currency
from vsatool.analysis.numbers import without_marks

MULTIPLIERS = {
    **dict.fromkeys(["k", "thousand", "thousands", "tsd"], 1e3),
    **dict.fromkeys(["lakh", "lakhs", "lac", "lacs"], 1e5),
    **dict.fromkeys(["m", "mm", "mn", "mln", "mio", "mil", "million", "millions"], 1e6),
    **dict.fromkeys(["cr", "crore", "crores"], 1e7),
    **dict.fromkeys(["b", "bn", "bln", "mrd", "billion", "billions"], 1e9),
    **dict.fromkeys(["t", "tn", "trn", "trillion", "trillions"], 1e12),
}
CREDITS, DEBITS = ("CR", "Cr", "cr"), ("DR", "Dr", "dr")
_SYMBOL = rf"(?:{DOLLAR_PREFIX})?[{SIGNS.replace('¢', '')}]"  # a cent is read as a hundredth
_DIGITS = r"[.,]?[0-9]++(?:[.,][0-9]++|['’ \u00a0\u202f][0-9]{3}(?![0-9]))*+"
NUMERAL = re.compile(_DIGITS)
_OPENING = rf"(?P<sign>[-+−]?)(?P<currency>{_SYMBOL}|[A-Z]{{3}}(?=\s)|{COMMON_CODE}|Rs\.?)?\s?"
_QUANTITY = re.compile(rf"{_OPENING}(?P<number>[-+−]?{_DIGITS}(?:[eE][-+]?[0-9]+)?)(?P<space>\s*)(?P<suffix>.*)")
_SIDE = "|".join([*CREDITS, *DEBITS])
LEADING_SIDE = re.compile(rf"^({_SIDE})\.? (.+)")
_RESPELLINGS = {  # into the usual form, as in EUR 120 CR
    LEADING_SIDE: r"\2 \1",
    re.compile(rf" ?\(({_SIDE})\.?\)$"): r" \1",
    re.compile(rf"^({_DIGITS}) ?([A-Z]{{3}}|{_SYMBOL}) ({_SIDE})$"): r"\2 \1 \3",
    re.compile(r"(£.*[0-9]) ?p$"): r"\1",  # pounds and pence
    re.compile(r"^([0-9]+)m([0-9]{1,2})$"): r"\1.\2 m",  # a height
}
_START = re.compile(rf"(?:(?:{_SIDE})\.? )?[<>≤≥~≈(]?=? ?{_OPENING}[-+−]?[.,]?[0-9]|PT?[0-9]")
_CLOSING_CURRENCY = re.compile(rf"(?P<suffix>.*?)\s?(?P<currency>{_SYMBOL})")
_POWER = re.compile(r"(?<=[a-zA-Z])(?:\^?([23])|(²)|³)(?![0-9])")
_TWO_UNITS = re.compile(rf"(?P<major>[a-zA-Z]+\.?|['’′])\s?(?P<number>{_DIGITS})\s?(?P<minor>[a-zA-Z]*\.?|[\"”″]|'')")
_FEET = ("'", "’", "′", "ft", "feet", "foot")
_INCHES = ("", '"', "”", "″", "''", "in", "inch", "inches")
_SUBDIVISIONS = (  # the major unit, the minor, the minor's name, and how many of it make one of the major
    (_FEET, _INCHES, "in", 12),
    (("lb", "lbs"), ("oz",), "oz", 16),
    (("st", "stone"), ("lb", "lbs"), "lb", 14),
)


class Quantity(NamedTuple):
    number: str
    suffix: str
    currency: str
    is_spaced: bool  # whether the suffix stands apart from the number
    whole_units: float = 0  # to add to the number: the 60 inches of 5 ft 11 in


def read_fraction(text: str) -> float | None:
    """The value of 3/4 or 1 1/2."""
    found = re.fullmatch(r"(?:([0-9]{1,9})[ -])?([0-9]{1,9})/([1-9][0-9]{0,8})", text.strip())
    if found is None:
        return None
    whole, numerator, denominator = map(int, found.groups("0"))
    return whole + numerator / denominator


def shape_of(cell: str) -> str | None:
    """The cell with 1 for each number in it, if it starts as a quantity does. A column has few shapes."""
    if not _START.match(cell):
        return None
    return NUMERAL.sub("1", _POWER.sub(_as_superscript, cell))


def _as_superscript(power: re.Match[str]) -> str:
    """Raises a power that follows a unit of length. The 2 of 1h2m is no power, and stays."""
    follows_a_length = power.string[: power.start()].lower().endswith(("m", "ft", "in", "yd", "mi", "/s"))
    if not follows_a_length or power.string[power.end() :].isalpha():
        return power[0]
    return "²" if power[0][-1] in "2²" else "³"


def _loss(unbracketed: str) -> Quantity | None:
    """Brackets make money negative, but not a remark such as (12 reviews)."""
    quantity = split_quantity(f"-{unbracketed}")
    if quantity is None:
        return None
    last_word = quantity.suffix.rpartition(" ")[2]
    return quantity if quantity.currency or is_currency(last_word) else None


def split_quantity(text: str) -> Quantity | None:
    if bracketed := re.fullmatch(r"\(([^()]+)\)([^()]*)", text.strip()):
        return _loss(bracketed[1] + bracketed[2])
    text = _POWER.sub(_as_superscript, text.strip())
    for form, respelling in _RESPELLINGS.items():
        text = form.sub(respelling, text)
    found = _QUANTITY.fullmatch(without_marks(text))
    if not found:
        return None
    number = found["sign"] + found["number"]
    suffix, currency = found["suffix"], found["currency"] or ""
    closing = _CLOSING_CURRENCY.fullmatch(suffix)
    if closing and not currency:
        suffix, currency = closing["suffix"], closing["currency"]
    parts = _TWO_UNITS.fullmatch(suffix)
    if parts and number.isdecimal():
        major = parts["major"].lower().rstrip(".")
        minor = parts["minor"].lower().rstrip(".")
        for majors, minors, unit, ratio in _SUBDIVISIONS:
            if major in majors and minor in minors:
                return Quantity(parts["number"], unit, currency, True, float(number) * ratio)
    return Quantity(number, suffix.rstrip("."), currency, bool(found["space"]))
