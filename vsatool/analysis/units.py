"""Units as people spell them. pint converts them, and is loaded only when two different ones meet."""

import re
import unicodedata
from functools import cache
from typing import Any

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
    "bar": "",
    "psi": "",
    "degree": "° deg",
    "month": "mo mos",
    "year": "y yr yrs",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in [unit.lower(), *spellings.split()]}
_BY_CASE = {"mW": "milliwatt", "mWh": "milliwatt_hour", "Nm": "newton*meter", "MV": "megavolt"}
_BY_CASE |= {f"{prefix[0].upper()}B/s": f"{prefix}byte/second" for prefix in ("kilo", "mega", "giga")}
_BY_CASE |= {f"{prefix[0].upper()}b/s": f"{prefix}bit/second" for prefix in ("kilo", "mega", "giga")}
_POWERS = ((r"(?:square|sq)(.+)|(.+)2", 2), (r"(?:cubic|cu)(.+)|(.+)3", 3))
_UNIT_LIKE = re.compile(r"[^\W\d][\w°/*^ ]{1,24}")


def common_unit(spelling: str) -> str | None:
    """pint's name for an everyday unit, found without loading pint."""
    if spelling in _BY_CASE:
        return _BY_CASE[spelling]
    plain = unicodedata.normalize("NFKC", spelling.replace("º", "°")).lower()
    plain = re.sub(r"[ .^]", "", plain)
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


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@cache
def conversion(spelling: str, target: str) -> tuple[float, float] | None:
    """The factor and the offset that turn one unit into another, if they measure the same thing."""
    source_name, target_name = common_unit(spelling) or spelling, common_unit(target) or target
    if source_name.lower().removesuffix("s") == target_name.lower().removesuffix("s"):
        return 1.0, 0.0
    if not all(_UNIT_LIKE.fullmatch(name) for name in (source_name, target_name)):
        return None
    registry = _registry()
    try:
        source_unit, target_unit = registry.Unit(source_name), registry.Unit(target_name)
        if registry.get_root_units(source_unit)[1] != registry.get_root_units(target_unit)[1]:
            return None  # to pint, bytes and degrees have one dimension: none
        offset = registry.Quantity(0.0, source_unit).to(target_unit).magnitude
        million = registry.Quantity(1e6, source_unit).to(target_unit).magnitude
    except Exception:  # pint's parser fails on a non-unit with errors of many unrelated types
        return None
    return (million - offset) / 1e6, float(offset)
