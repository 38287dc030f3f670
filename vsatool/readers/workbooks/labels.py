"""The literal text of a number format. Where it gives a currency or a unit, the cell is read as if it were typed."""

import re
import unicodedata
from functools import lru_cache

from vsatool.analysis.currencies import HOMONYMS, SIGNS, is_currency, meanings_of
from vsatool.analysis.durations import read_duration
from vsatool.analysis.quantities import CREDITS, DEBITS, MULTIPLIERS, split_quantity
from vsatool.analysis.units import common_unit

SIDES = (*CREDITS, *DEBITS)
_AROUND_A_LABEL = ".,'’+-−() "
_MULTIPLE = re.compile(rf"\b(k|K|[mM](?:io|rd|n)?|bn|T)\.?(?=[{SIGNS}]|[A-Z]{{3}}\b)")  # k€, MSEK


@lru_cache(maxsize=1024)
def label_in(literal: str, divisor: int = 1) -> tuple[str, float]:
    """The currency, unit or multiplier in the text, or "", and the factor that makes the stored number a count of it.

    The number is shown divided by `divisor`. With no multiplier or unit to say why, that is only for show.
    """
    label = unicodedata.normalize("NFKC", literal).strip(_AROUND_A_LABEL)
    words = [word.strip(_AROUND_A_LABEL) for word in _MULTIPLE.sub(_set_apart, label).split()]
    multipliers = [MULTIPLIERS[word.lower()] for word in words if word.lower() in MULTIPLIERS and word not in SIDES]
    factor = multipliers[0] / divisor if multipliers else 1
    if currency := next(filter(is_currency, words), ""):
        if "/" in label:  # a rate, such as EUR / kg
            return "", 1
        return meanings_of(currency)[0] if currency in HOMONYMS else currency, factor
    is_multiplier = len(multipliers) == len(words) == 1
    if is_multiplier and factor == 1:
        return "", 1
    is_measure = label == "%" or common_unit(label) or (len(label) > 1 and read_duration(f"1 {label}"))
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
    if _may_lead(label) and (side or not label[-1].isalpha()):
        space = " " if label[-1].isalpha() else ""
        return f"{minus}{label}{space}{number} {side}".rstrip()
    return f"{minus}{number} {side or label}"


@lru_cache(maxsize=1024)
def _may_lead(label: str) -> bool:
    return is_currency(label) and split_quantity(f"{label} 1") is not None
