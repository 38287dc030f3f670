"""Places, compared by distance on the globe: in one cell, or as a latitude and a longitude in a column each."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import msgspec
import numpy as np

from vsatool.analysis.coordinates import Place, read_angle, read_area, read_place
from vsatool.analysis.periods import Period
from vsatool.columns.column import AllValues, CellTest, Column, Encodable, Nearness
from vsatool.columns.graded import CircularColumn, GradedColumn, Scale, fit_scale
from vsatool.columns.profile import NUMBER, Profile
from vsatool.core.arrays import Floats, Ints, Vectors
from vsatool.core.errors import VsaError, shown
from vsatool.kernels.strings import plain_numbers

if TYPE_CHECKING:
    from vsatool.algebra import ArraySpace
    from vsatool.columns.stored import StoredCells
    from vsatool.core.batch import Cells
    from vsatool.query.tree import Sign, Value

PLACE = "place"

_EARTH_RADIUS = 6371.0088  # km, the mean
_SAME_PLACE = 0.001  # km
_FARTHEST = np.pi * _EARTH_RADIUS
_LATITUDE_CLUES = ("latitude", "latitude-or-width")  # either counts only beside a longitude
_LONGITUDE_CLUES = ("longitude", "longitude-or-length")  # the second counts only beside a latitude

# A value packs both angles into the 53 bits that a float64 holds exactly, each to about 30 cm.
_STEPS_PER_DEGREE = 360_000
_LONGITUDE_STEPS = 360 * _STEPS_PER_DEGREE
_AXES = ("x", "y", "z")
_PRECISE_ANGLE = r"\.\d{3}|°"  # or 1.5, 2.5 could be any pair of numbers


class Coordinates(NamedTuple):
    """Some places, in degrees. NaN is a blank."""

    latitudes: Floats
    longitudes: Floats

    def unit_vectors(self) -> Floats:
        """From the centre of the earth: (places, 3)."""
        latitudes, longitudes = np.radians(self.latitudes), np.radians(self.longitudes)
        from_the_axis = np.cos(latitudes)
        x, y = from_the_axis * np.cos(longitudes), from_the_axis * np.sin(longitudes)
        return np.column_stack([x, y, np.sin(latitudes)])

    def kilometres_from(self, place: Place) -> Floats:
        """Along the great circle, by the haversine formula."""
        latitudes, latitude = np.radians(self.latitudes), np.radians(place.latitude)
        north_south = np.sin((latitudes - latitude) / 2) ** 2
        east_west = np.sin(np.radians(self.longitudes - place.longitude) / 2) ** 2
        haversine = north_south + np.cos(latitudes) * np.cos(latitude) * east_west
        return 2 * _EARTH_RADIUS * np.arcsin(np.sqrt(haversine.clip(0, 1)))


def within_area(name: str, places_in: Callable[[int], Coordinates], sign: Sign, text: str) -> CellTest:
    """The test of each segment's places against a place, or against a circle round one."""
    area = read_area(text)
    if area is None or sign not in ("=", "!="):
        raise VsaError(
            f"{name!r} holds places, and takes = or != with one like 48.85,2.35 or 48.85,2.35 within 10 km, "
            f"not {shown(sign + text)}"
        )
    centre, kilometres = area
    compare = np.less_equal if sign == "=" else np.greater
    return lambda segment: compare(places_in(segment).kilometres_from(centre), kilometres + _SAME_PLACE)


def nearness_to_place(place: Place, places_in: Callable[[int], Coordinates], span: float) -> Nearness:
    """1 − distance / span. A blank must not beat any place."""
    farthest = 1 - _FARTHEST / span

    def scores(segment: int) -> Floats:
        return 1 - places_in(segment).kilometres_from(place) / span

    return Nearness(scores, blank=min(0, farthest))


def span_of(latitude_ends: list[float], longitude_degrees: float) -> float:
    """The kilometres across a region, which play the part of a column's range."""
    south, north = latitude_ends
    nearest_the_equator = min(max(0, south), north)
    width = longitude_degrees * np.cos(np.radians(nearest_the_equator))
    diagonal = float(np.radians(np.hypot(north - south, width))) * _EARTH_RADIUS
    return round(min(diagonal, _FARTHEST), 6) or _FARTHEST


class PlaceColumn(Column, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 15
    NEEDS: ClassVar[str] = "a latitude and a longitude, like 48.85,2.35"

    reads: str = "place"
    axis_scales: tuple[Scale, ...] = ()  # of x, y and z on the unit sphere
    span: float = 1  # km across a box round the places, but for outliers

    @staticmethod
    def tags(cell: str) -> tuple[str, ...]:
        has_a_gap = " " in cell or "," in cell
        may_be_a_pair = len(cell) > 8 and has_a_gap
        if not may_be_a_pair or len(re.findall(_PRECISE_ANGLE, cell)) < 2:
            return ()
        return (PLACE,) if read_place(cell) else ()

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        if profile.is_nearly_all(profile.rows[PLACE]):
            return True
        cells = profile.written_cells
        pairs = [cell for cell in cells if cell.count(".") == 2]
        if not profile.header.says("coordinates"):
            pairs = [cell for cell in pairs if re.search("[NS].*[EW]", cell)]
        places = sum(read_place(cell) is not None for cell in pairs)
        return places >= 0.9 * len(cells) and profile.rows[NUMBER] < places

    def fitted(self, all_values: AllValues) -> Self:
        values, counts = all_values()
        points = _unpacked(values).unit_vectors().round(12)
        scales = tuple(fit_scale("linear", coordinates, counts) for coordinates in points.T)
        chord = math.hypot(*(scale.high - scale.low for scale in scales))
        span = 2 * _EARTH_RADIUS * math.asin(min(chord / 2, 1))
        return msgspec.structs.replace(self, axis_scales=scales, span=round(span, 6) or 1)

    def details(self) -> list[str]:
        return [f"graded over {self.span:,.0f} km"]

    def read(self, text: str) -> float:
        place = read_place(text)
        if place is None:
            return math.nan
        northings = round((place.latitude + 90) * _STEPS_PER_DEGREE)
        eastings = round(place.longitude * _STEPS_PER_DEGREE) % _LONGITUDE_STEPS
        return float(northings * _LONGITUDE_STEPS + eastings)

    def comparing(self, stored: StoredCells, sign: Sign, text: str) -> CellTest:
        return within_area(self.name, lambda segment: _unpacked(stored.values(segment)), sign, text)

    def nearness_to_period(self, stored: StoredCells, period: Period) -> Nearness:
        latitudes, longitudes = _unpacked(np.array([period.first]))
        place = Place(latitudes.item(), longitudes.item())
        return nearness_to_place(place, lambda segment: _unpacked(stored.values(segment)), self.span)

    def cell_vectors(self, space: ArraySpace, source: Encodable, chosen: Ints, style: str) -> Vectors:
        """The bundle of x, y and z, each graded over the same length, so that no direction counts for more."""
        points = _unpacked(np.nan_to_num(source.values[chosen])).unit_vectors()
        middles = [(scale.low + scale.high) / 2 for scale in self.axis_scales]
        length = max(scale.high - scale.low for scale in self.axis_scales) or 1
        positions = (0.5 + (points - middles) / length).clip(0, 1).round(9).ravel()
        ids = np.tile(np.arange(len(_AXES)), len(points))
        offsets = np.arange(len(points) + 1) * len(_AXES)
        return space.bundle(space.elemental("axis", _AXES), ids, np.ones(len(ids)), offsets, positions)


def _unpacked(values: Floats) -> Coordinates:
    northings, eastings = np.divmod(values, _LONGITUDE_STEPS)
    return Coordinates(northings / _STEPS_PER_DEGREE - 90, eastings / _STEPS_PER_DEGREE)


class AngleColumn(GradedColumn, frozen=True, kw_only=True):
    """Degrees, as plain numbers or written as 73°58'48"W. Plain ones are told by `LongitudeColumn.revised`."""

    NEEDS: ClassVar[str] = "degrees, like -73.98 or 73.98 W"
    CLUES: ClassVar[tuple[str, ...]]  # one of which is in its header
    HEMISPHERES: ClassVar[str]

    reads: str = "number"

    @classmethod
    def recognises(cls, name: str, profile: Profile) -> bool:
        """Whether a column so named has degree signs or letters for the hemisphere, which are no units here."""
        if profile.header.without(*cls.CLUES) is None:
            return False
        cells = [cell.lower() for cell in profile.written_cells]
        with_signs = [cell for cell in cells if re.search(f"[°{cls.HEMISPHERES}]", cell)]
        marked = [cell for cell in with_signs if not math.isnan(read_angle(cell))]
        says_degrees = re.search("[°.,]", "".join(marked)) is not None
        return says_degrees and len(marked) >= 0.9 * len(cells)

    def read(self, text: str) -> float:
        return read_angle(text)

    def values(self, cells: Cells) -> Floats:
        values = plain_numbers(cells.distinct)
        unread = np.flatnonzero(np.isnan(values)).tolist()
        values[unread] = [self.read(cells.distinct[place]) for place in unread]
        return values

    def period(self, wanted: Value) -> Period | None:
        if isinstance(wanted, float) and math.isfinite(wanted):  # which may be spelt with an exponent
            return Period(wanted, wanted)
        return super().period(wanted)


class LatitudeColumn(AngleColumn, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 18
    CLUES: ClassVar[tuple[str, ...]] = _LATITUDE_CLUES
    HEMISPHERES: ClassVar[str] = "ns"


class LongitudeColumn(AngleColumn, CircularColumn, frozen=True, kw_only=True):
    PRECEDENCE: ClassVar[int] = 19
    TURN: ClassVar[float] = 360
    CLUES: ClassVar[tuple[str, ...]] = _LONGITUDE_CLUES
    HEMISPHERES: ClassVar[str] = "ew"

    latitude: str | None = None  # the name of the column that goes with it

    @staticmethod
    def revised(columns: Sequence[Column]) -> list[Column]:
        """Plain numbers are angles if their names say so and their values allow it."""
        revised = {column.name: column for column in columns}
        latitudes = [column for column in columns if _may_be(column, "latitude", _LATITUDE_CLUES, -90, 90)]
        longitudes = [column for column in columns if _may_be(column, "longitude", _LONGITUDE_CLUES, -180, 360)]
        for column in longitudes:
            partner = _partner(column, latitudes, are_the_only_two=len(latitudes) == len(longitudes) == 1)
            if partner is not None:
                revised[partner.name] = _converted(partner, LatitudeColumn, kind="latitude")
                revised[column.name] = _converted(column, LongitudeColumn, kind="longitude", latitude=partner.name)
            elif column.header.says("longitude"):
                revised[column.name] = _converted(column, LongitudeColumn, kind="longitude")
        return list(revised.values())

    def details(self) -> list[str]:
        details = super().details()
        if self.latitude is not None:
            details.append(f"on the globe with {self.latitude}")
        return details


def _may_be(column: Column, kind: str, clues: Sequence[str], least: float, most: float) -> bool:
    if column.kind == kind:
        return True
    is_inferred_number = column.kind == "number" and column.inferred
    if not (is_inferred_number and isinstance(column, GradedColumn) and column.extent):
        return False
    low, high = column.extent
    return column.header.without(*clues) is not None and least <= low and high <= most


def _partner(longitude: Column, latitudes: Sequence[Column], are_the_only_two: bool) -> Column | None:
    """pickup_lon goes with pickup_lat."""
    rest = longitude.header.without(*_LONGITUDE_CLUES)
    for column in latitudes:
        if rest is not None and column.header.without(*_LATITUDE_CLUES) == rest:
            return column
    were_both_named = are_the_only_two and not longitude.inferred and not latitudes[0].inferred
    return latitudes[0] if were_both_named else None


def _converted(column: Column, target: type[Column], **changes: str) -> Column:
    entry = msgspec.to_builtins(column) | changes
    if column.role == "none":
        entry["role"] = "place"
    return msgspec.convert(entry, target)
