"""A latitude and a longitude in two columns, asked together as one place."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from vsatool.analysis.coordinates import Place, read_place
from vsatool.columns.field import Field
from vsatool.columns.kinds.place import Coordinates, LongitudeColumn, nearness_to_place, span_of, within_area
from vsatool.core.errors import VsaError, shown
from vsatool.query.tree import Condition, Value
from vsatool.search.scorers import Filter, Scorer, Scores


class PlacePair(NamedTuple):
    latitude: Field
    longitude: Field

    @property
    def name(self) -> str:
        return f"{self.latitude.name},{self.longitude.name}"

    def split(self, wanted: Value) -> Place:
        place = read_place(str(wanted))
        if place is None:
            raise VsaError(f"{self.name!r} needs a latitude and a longitude, like 48.85,2.35, not {shown(str(wanted))}")
        return place

    def where(self, condition: Condition) -> Filter:
        return within_area(self.name, self._places, condition.sign, condition.value)

    def near(self, latitude: Value, longitude: Value) -> Scorer:
        north = self.latitude.column.required_period(latitude).first
        east = self.longitude.column.required_period(longitude).first
        return self._scorer(Place(north, east))

    def like(self, record: int) -> Scorer:
        return self._scorer(Place(self.latitude.cells.value(record), self.longitude.cells.value(record)))

    def _places(self, segment: int) -> Coordinates:
        latitudes, longitudes = (cells.values(segment).take(cells.codes(segment)) for _, cells in self)
        return Coordinates(latitudes, longitudes)

    def _scorer(self, place: Place) -> Scorer:
        longitude = self.longitude.column
        assert isinstance(longitude, LongitudeColumn)
        span = span_of(self.latitude.graded(self.name).scale.ends(), longitude.farthest_apart)
        nearness = nearness_to_place(place, self._places, span)

        def score(segment: int) -> Scores:
            closeness = nearness.scores(segment)
            is_blank = np.isnan(closeness)
            return Scores(np.where(is_blank, nearness.blank, closeness), ~is_blank)

        return score


def pairs_among(fields: Mapping[str, Field]) -> dict[str, PlacePair]:
    pairs = []
    for field in fields.values():
        column = field.column
        if isinstance(column, LongitudeColumn) and column.latitude is not None:
            pairs.append(PlacePair(fields[column.latitude], field))
    return {pair.name: pair for pair in pairs}
