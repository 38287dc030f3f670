"""Number formats. Where one gives a currency or a unit, the cell is read as if it were typed."""

import re
import unicodedata
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from vsatool.analysis.currencies import HOMONYMS, SIGNS, is_currency, meanings_of
from vsatool.analysis.durations import read_duration
from vsatool.analysis.quantities import CREDITS, DEBITS, MULTIPLIERS, split_quantity
from vsatool.analysis.units import common_unit
from vsatool.readers.typed_cells import Cell, Labelled, cell_of

SIDES = (*CREDITS, *DEBITS)
_AROUND_A_LABEL = ".,'’+-−() "
_MULTIPLE = re.compile(rf"\b(k|K|[mM](?:io|rd|n)?|bn|T)\.?(?=[{SIGNS}]|[A-Z]{{3}}\b)")  # k€, MSEK
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')  # quoted, escaped, padding, filling, or a colour or locale
_DIGIT_MASK = re.compile(r"0+(?:[- ]0+)*")  # as for a postcode: 00000, or 00000-0000
_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])+')  # for positive numbers, negative ones, zero and text
_SHOWN = re.compile(  # [$€-407] is a sign with a locale
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<sign>[^\]-]*)[^\]]*\]|[_*].|\[[^\]]*\]|(?P<digits>[0#?][0#?.,]*|General)'
)
_SCALING = re.compile(r"(?<=[0#?]),+(?![0#?,])")  # each comma after the digits divides by a thousand
_MOMENT = re.compile(r"(?i)\W*[ymdhs](?:[ymdhs\W0]|AM/PM)*")
EPOCH_1900, EPOCH_1904 = datetime(1899, 12, 30), datetime(1904, 1, 1)
_LAST_DAY = 2_957_000  # near the end of the year 9999
_DAY_SECONDS = 86_400


class NumberFormat(NamedTuple):
    """A workbook keeps 15% as 0.15, and 00501 as 501."""

    is_percentage: bool = False
    digit_mask: str = ""
    epoch: datetime | None = None  # for a date that calamine takes for a number
    is_time: bool = False  # for a time that calamine takes for a number
    label: str = ""  # a currency or a unit
    factor: float = 1  # that turns the stored number into a count of the label
    sides: tuple[str, str] = ("", "")  # the CR or DR of a positive number, and of a negative one

    def show(self, value: float) -> Cell | None:
        """The cell as this format shows the value, or None if the format makes no difference."""
        if self.is_percentage:
            percentage = f"{value * 100:.15g}"
            return Cell(f"{percentage}%", cell_of(float(percentage)).number)
        if self.digit_mask:
            return self._padded(value)
        side = self.sides[value < 0]
        if self.label or side:
            return Labelled(labelled(value * self.factor, self.label, side), value)
        if not 0 <= value < _LAST_DAY:
            return None
        elapsed = timedelta(seconds=round(value * _DAY_SECONDS))
        if self.is_time and value < 1:
            return cell_of(elapsed)
        return cell_of(self.epoch + elapsed) if self.epoch else None

    def _padded(self, value: float) -> Cell | None:
        if value < 0 or value % 1 != 0:
            return None
        width = self.digit_mask.count("0")
        text = str(int(value)).zfill(width)
        if len(text) > width:
            return Cell(text)
        return Cell(self.digit_mask.replace("0", "{}").format(*text))


@lru_cache(maxsize=1024)
def format_of(code: str, epoch: datetime) -> NumberFormat:
    """What a format code, such as 0.0" kg", says of its numbers."""
    pattern = _LITERAL.sub("", code.replace("\\-", "-"))
    for_positives, _, _ = pattern.partition(";")
    if "%" in for_positives:
        return NumberFormat(is_percentage=True)
    if _MOMENT.fullmatch(for_positives):
        return NumberFormat(epoch=epoch, is_time=not re.search("(?i)[yd]|mmm", for_positives))
    sections = _SECTION.findall(code) or [""]
    positive, negative, *_ = 2 * [_literal_text(section) for section in sections]
    commas = "".join(_SCALING.findall(for_positives))
    label, factor = label_in(positive, 1000 ** len(commas))
    sides = side_in(positive), side_in(negative)
    if label or any(sides):
        return NumberFormat(label=label, factor=factor, sides=sides)
    if len(for_positives) > 1 and _DIGIT_MASK.fullmatch(for_positives):
        return NumberFormat(digit_mask=for_positives)
    return NumberFormat()


def _literal_text(section: str) -> str:
    """What a section of a format shows besides the number, with a space in the number's place."""

    def shown(token: re.Match[str]) -> str:
        if token["digits"]:
            return " "
        return token["quoted"] or token["escaped"] or token["sign"] or ""

    return _SHOWN.sub(shown, section)


@lru_cache(maxsize=1024)
def label_in(literal: str, divisor: int = 1) -> tuple[str, float]:
    """The currency, unit or multiplier in the text, or "", and the factor that makes the stored number a count of it.

    The number is shown divided by `divisor`. With no multiplier or unit to say why, that is only for show.
    """
    label = unicodedata.normalize("NFKC", literal).strip(_AROUND_A_LABEL)
    words = [word.strip(_AROUND_A_LABEL) for word in _MULTIPLE.sub(_set_apart, label).split()]
    lowered = [word.lower() for word in words if word not in SIDES]
    multipliers = [MULTIPLIERS[word] for word in lowered if word in MULTIPLIERS]
    factor = multipliers[0] / divisor if multipliers else 1
    if currency := next(filter(is_currency, words), ""):
        if "/" in label:  # a rate, such as EUR / kg
            return "", 1
        return meanings_of(currency)[0] if currency in HOMONYMS else currency, factor
    is_multiplier = len(multipliers) == len(words) == 1
    if is_multiplier and factor == 1:
        return "", 1
    is_unit = label == "%" or common_unit(label)
    is_measure = is_unit or (len(label) > 1 and read_duration(f"1 {label}"))
    return (label, 1 / divisor) if is_measure or is_multiplier else ("", 1)


def _set_apart(multiplier: re.Match[str]) -> str:
    """The T of T€ and TEUR is the German for a thousand."""
    return "k " if multiplier[1] == "T" else f"{multiplier[1]} "


def side_in(literal: str) -> str:
    """The CR or DR that ends a ledger's format, or ""."""
    *_, last_word = literal.split() or [""]
    side = last_word.rstrip(".")
    return side if side in SIDES else ""


def labelled(value: float, label: str, side: str) -> str:
    """The number with all its stored digits, as someone would type it. A side stands in place of its sign."""
    number = f"{abs(value):.15g}"
    _, _, fraction = number.partition(".")
    is_short_price = len(fraction) == 1 and bool(side or is_currency(label))
    if fraction.isdigit() and (len(fraction) == 3 or is_short_price):  # 1.125 could be taken for thousands
        number += "0"
    minus = "-" if value < 0 and not side else ""
    if label == "%":
        return f"{minus}{number}%"
    ends_in_letter = label[-1:].isalpha()
    if _may_lead(label) and (side or not ends_in_letter):
        space = " " if ends_in_letter else ""
        return f"{minus}{label}{space}{number} {side}".rstrip()
    return f"{minus}{number} {side or label}"


@lru_cache(maxsize=1024)
def _may_lead(label: str) -> bool:
    return is_currency(label) and split_quantity(f"{label} 1") is not None
