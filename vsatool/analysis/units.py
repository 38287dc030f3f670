"""Units as people spell them. pint converts them, and is loaded only when two different ones meet."""

import math
import re
import unicodedata
from collections.abc import Collection
from functools import cache
from itertools import product
from typing import Any

from vsatool.analysis.numbers import LARGEST

# pint's name for a unit, and its spellings in lower case. pint itself minds case, and knows no "KG".
_SPELLINGS = {
    "microgram": "μg ug mcg",
    "milligram": "mg",
    "gram": "g gr gm gms gramme",
    "kilogram": "kg kgs kilo",
    "tonne": "t ton",
    "pound": "lb lbs",
    "ounce": "oz",
    "stone": "st",
    "carat": "ct",
    "nanometer": "nm",
    "micrometer": "μm um micron",
    "millimeter": "mm millimetre",
    "centimeter": "cm cms centimetre",
    "meter": "m metre mtr",
    "kilometer": "km kms kilometre",
    "inch": "in inches \" ” ′′ ''",
    "foot": "ft feet ' ’ ′",
    "yard": "yd yds",
    "mile": "mi",
    "meter**2": "sqm qm",
    "foot**2": "sqft sf",
    "hectare": "ha",
    "acre": "ac",
    "milliliter": "ml cc millilitre",
    "centiliter": "cl",
    "deciliter": "dl",
    "liter": "l litre ltr",
    "gallon": "gal",
    "fluid_ounce": "floz",
    "byte": "b",
    **{f"{prefix}byte": f"{prefix[0]}b" for prefix in ("kilo", "mega", "giga", "tera", "peta")},
    **{f"{prefix}byte": f"{prefix[0]}ib" for prefix in ("kibi", "mebi", "gibi", "tebi")},
    **{f"{prefix}bit/second": f"{prefix[0]}bps {prefix[0]}bit/s" for prefix in ("kilo", "mega", "giga")},
    "kilometer/hour": "km/h kmh kph kmph km/hr",
    "mile/hour": "mph",
    "meter/second": "m/s",
    "knot": "kn kt kts",
    "watt": "w",
    "kilowatt": "kw",
    "megawatt": "mw",
    "gigawatt": "gw",
    "horsepower": "hp bhp",
    "metric_horsepower": "ps",
    "joule": "j",
    "kilojoule": "kj",
    "kilocalorie": "kcal",
    "watt_hour": "wh",
    "kilowatt_hour": "kwh",
    "megawatt_hour": "mwh",
    "gigawatt_hour": "gwh",
    "degC": "°c c celsius degc",
    "degF": "°f f fahrenheit degf",
    "kelvin": "k °k",
    "hertz": "hz",
    "kilohertz": "khz",
    "megahertz": "mhz",
    "gigahertz": "ghz",
    "volt": "v",
    "kilovolt": "kv",
    "millivolt": "mv",
    "ampere": "a amp",
    "milliampere": "ma",
    "ampere_hour": "ah",
    "milliampere_hour": "mah",
    "pascal": "pa",
    "hectopascal": "hpa mbar",
    "kilopascal": "kpa",
    "megapascal": "mpa",
    "ohm": "ω",
    "decibelmilliwatt": "dbm",
    "decibelwatt": "dbw",
    "bar": "",
    "psi": "",
    "degree": "° deg",
    "month": "mo mos",
    "year": "y yr yrs",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in [unit.lower(), *spellings.split()]}

# Symbols whose case carries their meaning, with pint's names.
_PREFIXES = {"μ": "micro", "m": "milli", "k": "kilo", "K": "kilo", "M": "mega", "G": "giga", "T": "tera"}
_SYMBOLS = {
    "W": "watt", "Wh": "watt_hour", "V": "volt", "A": "ampere", "Ah": "ampere_hour", "Pa": "pascal", "Ω": "ohm",
    "Ohm": "ohm", "L": "liter", "Hz": "hertz", "J": "joule", "eV": "electron_volt", "Sv": "sievert", "B": "byte",
    "b": "bit", "Bps": "byte/second", "B/s": "byte/second", "bps": "bit/second", "b/s": "bit/second",
}  # fmt: skip
_SELDOM_MEANT = ("kb", "mb", "mB", "mbps", "mBps", "mb/s", "mB/s", "TV", "TL", "TA", "GA", "KL")
_BY_CASE = {
    prefix + symbol: _PREFIXES[prefix] + _SYMBOLS[symbol]
    for prefix, symbol in product(_PREFIXES, _SYMBOLS)
    if prefix + symbol not in _SELDOM_MEANT
}
_BY_CASE |= {symbol: _SYMBOLS[symbol] for symbol in ("Bps", "B/s", "bps")}
_BY_CASE |= {
    "Nm": "newton*meter", "mN": "millinewton", "kN": "kilonewton", "MN": "meganewton", "mH": "millihenry",
    "MH": "megahenry", "mF": "millifarad", "μF": "microfarad", "nF": "nanofarad", "pF": "picofarad",
}  # fmt: skip
_OFTEN_MISTYPED = ("ML", "MA", "MAh", "MH", "MN", "mHz", "Kb", "Mb", "Gb", "Tb")  # as for mL, millions, MHz and bytes
_ZERO_DECIBELS = {"decibelmilliwatt": "milliwatt", "decibelwatt": "watt"}
_POWERS = ((r"(?:square|sq)(.+)|(.+)2", 2), (r"(?:cubic|cu)(.+)|(.+)3", 3))
_UNIT_LIKE = re.compile(r"[^\W\d][\w°/*^ ]{1,24}")


def common_unit(spelling: str) -> str | None:
    """pint's name for an everyday unit, found without loading pint."""
    spelling = unicodedata.normalize("NFKC", spelling.replace("º", "°"))
    if spelling in _BY_CASE and spelling not in _OFTEN_MISTYPED:
        return _BY_CASE[spelling]
    plain = re.sub(r"[ .^]", "", spelling.lower())
    if plain in _UNITS:
        return _UNITS[plain]
    if len(plain) > 3 and plain.removesuffix("s") in _UNITS:
        return _UNITS[plain.removesuffix("s")]
    for pattern, power in _POWERS:
        found = re.fullmatch(pattern, plain)
        if found is None:
            continue
        length = common_unit(found[1] or found[2])
        if length and length.endswith(("meter", "inch", "foot", "yard", "mile")):
            return f"{length}**{power}"
    return None


def meant_as_typed(spellings: Collection[str]) -> dict[str, str]:
    """pint's names for symbols that are often slips, if these spellings show that case is minded: Mb beside MB."""
    doubtful = [spelling for spelling in spellings if spelling in _OFTEN_MISTYPED]
    others = {spelling.lower() for spelling in spellings if spelling in _BY_CASE and spelling not in doubtful}
    is_minded = any(spelling.lower() in others for spelling in doubtful)
    return {spelling: _BY_CASE[spelling] for spelling in doubtful if is_minded}


def linear(number: float, spelling: str, target: str) -> float:
    """The number to which `conversion` applies: for decibels into a linear unit, the ratio that they stand for."""
    if common_unit(spelling) in _ZERO_DECIBELS and common_unit(target) not in _ZERO_DECIBELS:
        if number < 10 * math.log10(LARGEST):
            return 10 ** (number / 10)
        return math.nan
    return number


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@cache
def conversion(spelling: str, target: str) -> tuple[float, float] | None:
    """The factor and the offset that turn one unit into another, if they measure the same thing."""
    source_name, target_name = common_unit(spelling) or spelling, common_unit(target) or target
    if target_name not in _ZERO_DECIBELS:
        source_name = _ZERO_DECIBELS.get(source_name, source_name)
    if source_name.lower().removesuffix("s") == target_name.lower().removesuffix("s"):
        return 1.0, 0.0
    if not all(_UNIT_LIKE.fullmatch(name) for name in (source_name, target_name)):
        return None
    registry = _registry()
    try:
        source_unit, target_unit = registry.Unit(source_name), registry.Unit(target_name)
        if registry.get_root_units(source_unit)[1] != registry.get_root_units(target_unit)[1]:
            return None  # to pint, bytes and degrees have one dimension: none
        low, middle, high = (registry.Quantity(step, source_unit).to(target_unit).magnitude for step in (1, 2, 3))
        if not math.isclose(low + high, 2 * middle):
            return None  # one of the two is logarithmic
        offset = registry.Quantity(0.0, source_unit).to(target_unit).magnitude
        hundred = registry.Quantity(100.0, source_unit).to(target_unit).magnitude
    except Exception:  # pint's parser fails on a non-unit with errors of many unrelated types
        return None
    return float(hundred - offset) / 100, float(offset)
