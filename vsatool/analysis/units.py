"""Units as `units.toml` spells them. pint converts them, and is loaded only when two different ones meet."""

import math
import os
import re
import tomllib
import unicodedata
from collections.abc import Collection
from functools import cache
from itertools import product
from typing import Any

from vsatool.analysis.numbers import LARGEST

with open(os.path.join(os.path.dirname(__file__), "units.toml"), "rb") as file:
    _TABLE = tomllib.load(file)
_UNITS = {word: unit for unit, words in _TABLE["spellings"].items() for word in [unit.lower(), *words.split()]}
_BY_CASE = _TABLE["whole_symbols"] | {
    prefix + symbol: _TABLE["prefixes"][prefix] + _TABLE["symbols"][symbol]
    for prefix, symbol in product(_TABLE["prefixes"], _TABLE["symbols"])
    if prefix + symbol not in _TABLE["seldom_meant"]
}
_OFTEN_MISTYPED = _TABLE["often_mistyped"]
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
