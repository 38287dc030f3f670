"""Numbers as people write them, in cells and in queries."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache

import numpy as np

from vsatool.analysis.currencies import COMMON_CODE, DOLLAR_PREFIX, SIGNS
from vsatool.analysis.tokens import fold
from vsatool.core.arrays import Bools, Floats, Ints

LARGEST = 1e300  # differences of anything larger could overflow
_CURRENCY = rf"(?:(?:{DOLLAR_PREFIX})?[{SIGNS}]|{COMMON_CODE})".lower()
_NO_MONEY = rf"{_CURRENCY} *-|- *{_CURRENCY}"  # as accountants write zero
_FOOTNOTES = r"(?: ?(?:[*†‡§]+|\[\w{1,3}\]|\[note \d+\]|\([a-zA-Z]\))|(?<=[0-9%])[⁰¹²³⁴-⁹]+[)⁾]?)+$"
BOUNDS = ("<", ">", "≤", "≥", "~", "≈")

_NO_DIGITS = bytes(set(range(1, 256)) - set(b"0123456789"))  # NUL is not among them
_ONE_NUMERAL = r"[^\d⁰¹²³⁴-⁹]*+(?:[0-9][.,'’ \u00a0\u202f]?){1,13}+[^\d⁰¹²³⁴-⁹]*"  # conversions keep 13 digits
_EXACT_POWERS = {float(f"1e{power}") for power in range(-15, 16)}
_FEWEST_ALIKE = 10  # cells, below which a template saves no time


def without_marks(text: str) -> str:
    """Drops footnote marks, and the sign of a bound or an estimate."""
    if text.startswith(BOUNDS):
        text = text[1:].removeprefix("=").lstrip()
    if text[-1:] in "0123456789":
        return text
    return re.sub(_FOOTNOTES, "", text.removesuffix("+"))


def _other_mark(mark: str) -> str:
    return "," if mark == "." else "."


@cache
def _pattern(mark: str) -> re.Pattern[str]:
    separator = rf"[{_other_mark(mark)} '’]"
    thousands = rf"(?:{separator}[0-9]{{3}})+"
    lakhs = r"(?:,[0-9]{2})+,[0-9]{3}(?!,)"  # as in India: 12,34,567
    whole = rf"(?P<whole>[0-9]+|[1-9][0-9]{{0,2}}(?:{thousands}|{lakhs}))?"
    fraction = rf"(?:[{mark}](?P<fraction>[0-9]*))?"
    exponent = r"(?P<exponent>e[-+]?[0-9]+)?"
    sign = rf"(?P<sign>[-+]? ?(?:{_CURRENCY} ?[-+]?)?)"
    return re.compile(rf"{sign}{whole}{fraction}{exponent} ?(?:%|{_CURRENCY})?")


def read_number(text: str, mark: str) -> float | None:
    """The value of `text` if its decimal mark is `mark`. Signs of currency and percent are dropped."""
    if len(text) < 16 and text.isascii() and text.isdigit():  # as in most queries, which then compile no pattern
        return float(text)
    if not text.isascii() and re.match("-?10[⁰¹²³⁴-⁹]", text):  # a power of ten, or ten with a footnote
        return None
    text = fold(without_marks(text.strip())).strip().replace("−", "-")
    if "-" in text and re.fullmatch(_NO_MONEY, text):
        return 0.0
    number = _pattern(mark).fullmatch(_with_leading_sign(text, mark))
    if not number:
        return None
    parts = number.groupdict("")
    if not parts["whole"] and not parts["fraction"]:
        return None
    whole = re.sub("[^0-9]", "", parts["whole"])
    value = float(f"0{whole}.{parts['fraction']}{parts['exponent']}")
    if value > LARGEST:
        return None
    return 0.0 - value if "-" in parts["sign"] else value  # plain negation would make -0.0


def _with_leading_sign(text: str, mark: str) -> str:
    """Rewrites the bookkeepers' uses of brackets and dashes."""
    if text.endswith(")") and "(" in text:  # as accountants write a loss
        return text[:-1].replace("(", "-", 1)
    if f"{mark}-" in text:  # a whole price, as in 8,-
        return text.replace(f"{mark}-", mark)
    if text.endswith("-") and mark in text:  # as ledgers do; but 1990- may be a period that has not ended
        return "-" + text[:-1]
    return text


def parse_number(text: str, mark: str) -> float:
    """The value of `text`, or NaN. `mark` settles only what could be read both ways, such as 1,200."""
    value = read_number(text, mark)
    if value is None:
        value = read_number(text, _other_mark(mark))
    return math.nan if value is None else value


def by_template(cells: list[str]) -> dict[str, list[int]]:
    """The places of the cells under their templates, such as $1,111.11 for $4,250.00. No cell may hold a NUL.

    A template keeps the digits that may tell: a 0 that starts a number, and the 2 of m2.
    """
    text = np.frombuffer("\0".join(["", *cells]).encode(errors="replace"), np.uint8).copy()
    before, own = text[:-1], text[1:]
    may_be_a_power = (before >= ord("A")) & (before <= ord("z"))  # which takes in ^
    is_untelling = _are_digits(before) | ((own != ord("0")) & ~may_be_a_power)
    own[_are_digits(own) & is_untelling] = ord("1")
    _, *templates = text.tobytes().decode().split("\0")
    places = defaultdict(list)
    for place, template in enumerate(templates):
        places[template].append(place)
    return places


def _are_digits(text: Ints) -> Bools:
    return (text >= ord("0")) & (text <= ord("9"))


def read_all(cells: list[str], read: Callable[[str], float]) -> Floats:
    """`read` of each cell. Where it makes a template its digits times a power of ten, so it does all like cells."""
    values = np.empty(len(cells))
    for template, places in by_template(cells).items():
        alike = [cells[place] for place in places]
        is_worth_it = len(alike) >= _FEWEST_ALIKE and re.fullmatch(_ONE_NUMERAL, template)
        factor = _power_of_ten(read(template), _digits_of([template]).item()) if is_worth_it else None
        if factor is None:
            values[places] = list(map(read, alike))
        else:
            values[places] = _scaled(_digits_of(alike), factor)
    return values


def _digits_of(cells: list[str]) -> Floats:
    digits = "\0".join(cells).encode(errors="replace").translate(None, _NO_DIGITS)
    return np.array(list(map(float, digits.split(b"\0"))))


def _power_of_ten(value: float, digits: float) -> float | None:
    """The power of ten, perhaps negated, that turns the digits into just this value."""
    factor = float(f"{value / digits:.0e}") if digits else math.nan
    if abs(factor) not in _EXACT_POWERS:
        return None
    return factor if _scaled(np.array(digits), factor) == value else None


def _scaled(digits: Floats, factor: float) -> Floats:
    """A tenth is no exact float, and so this divides by ten. Adding 0 turns -0.0 into 0.0."""
    if abs(factor) >= 1:
        return digits * factor + 0.0
    return digits / round(1 / factor) + 0.0
