"""Latitudes, longitudes and places, as people and maps write them."""

import math
import re
from typing import NamedTuple

from vsatool.analysis.tokens import fold

_DECIMAL = r"\d+(?:\.\d+)?"
_ANGLE = (
    rf"(?:[nsew] ?)?[-+]?{_DECIMAL} ?[°o]?"
    rf"(?: ?{_DECIMAL} ?['′’](?!['′’])(?: ?{_DECIMAL} ?(?:[\"”]|['′’]{{2}}))?)?(?: ?[nsew])?"
)
_PAIR = rf"[(\[]? ?(?P<first>{_ANGLE}) ?[,; ] ?(?P<second>{_ANGLE}) ?[)\]]?"
_WELL_KNOWN_TEXT = rf"point ?\( ?(?P<second>[-+]?{_DECIMAL}) (?P<first>[-+]?{_DECIMAL}) ?\)"  # the longitude first
_KILOMETRES = {"km": 1.0, "m": 0.001, "mi": 1.609344, "mile": 1.609344, "miles": 1.609344}


class Place(NamedTuple):
    latitude: float
    longitude: float


def read_angle(text: str) -> float:
    """Degrees from `-73.98`, `73.98 W` or `73°58'48"W`; NaN from anything else."""
    text = _plain(text).replace(",", ".")
    if not re.fullmatch(_ANGLE, text):
        return math.nan
    parts = [float(part) for part in re.findall(_DECIMAL, text)]
    degrees = sum(part / 60**order for order, part in enumerate(parts))
    return -degrees if re.search("[-sw]", text) else degrees


def read_place(text: str) -> Place | None:
    """The latitude comes first, unless letters or the form say otherwise."""
    text = _plain(text)
    pair = re.fullmatch(_WELL_KNOWN_TEXT, text) or re.fullmatch(_PAIR, text)
    if pair is None:
        return None
    latitude, longitude = pair["first"], pair["second"]
    if re.search("[ew]", latitude):
        latitude, longitude = longitude, latitude
    place = Place(read_angle(latitude), read_angle(longitude))
    is_on_the_globe = abs(place.latitude) <= 90 and abs(place.longitude) <= 360
    return place if is_on_the_globe else None


def read_area(text: str) -> tuple[Place, float] | None:
    """The centre and the kilometres of `48.85,2.35 within 10 km`. A place alone has a radius of 0."""
    place_text, _, radius_text = _plain(text).partition(" within ")
    centre = read_place(place_text)
    radius = re.fullmatch(rf"(?P<amount>{_DECIMAL}) ?(?P<unit>{'|'.join(_KILOMETRES)})", radius_text or "0 km")
    if centre is None or radius is None:
        return None
    return centre, float(radius["amount"]) * _KILOMETRES[radius["unit"]]


def _plain(text: str) -> str:
    return " ".join(fold(text).replace("−", "-").split())
