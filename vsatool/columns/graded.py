"""Columns whose values lie along a line or round a circle, and the scale that places a value in its range."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from vsatool.columns.column import AllValues, CellTest, Column, Encodable, Nearness, comparison
from vsatool.core.arrays import Floats, Ints, Vectors, offsets_of

if TYPE_CHECKING:
    from vsatool.algebra import ArraySpace
    from vsatool.analysis.periods import Period
    from vsatool.columns.stored import StoredCells
    from vsatool.query.tree import Sign

SCALES = ("linear", "log", "rank")
_FENCE = 3  # interquartile ranges beyond the quartiles, at which a range is drawn in
_KNOTS = 1024  # of a rank scale
_TINY = 1e-300
_STEPS = 1024  # round the circle, for vectors


class Scale(Struct, frozen=True):
    """`low` and `high` bound the range, after the transform."""

    name: Literal["linear", "log", "log1p", "rank"] = "linear"  # log1p is for a column that reaches 0 or below
    low: float = 0.0
    high: float = 0.0
    knots: tuple[list[float], ...] = ()  # for `rank`: some values, and their ranks

    @property
    def span(self) -> float:
        """A constant column has no range, and takes its own size for one."""
        return self.high - self.low or max(abs(self.low), 1)

    def transform(self, values: Floats) -> Floats:
        if self.name == "log":
            return np.log(np.maximum(values, _TINY))
        if self.name == "log1p":
            return np.sign(values) * np.log1p(np.abs(values))
        if self.name == "rank":
            knot_values, knot_ranks = self.knots
            ranks = np.interp(values, knot_values, knot_ranks)
            return np.where(np.isnan(values), np.nan, ranks)
        return values

    def position(self, values: Floats) -> Floats:
        """0 at the low end of the range and 1 at the high end; not clamped."""
        return (self.transform(values) - self.low) / self.span

    def ends(self) -> list[float]:
        """The range in the column's own units."""
        return self.untransform(np.array([self.low, self.high])).tolist()

    def untransform(self, transformed: Floats) -> Floats:
        if self.name == "log":
            return np.exp(transformed)
        if self.name == "log1p":
            return np.sign(transformed) * np.expm1(np.abs(transformed))
        if self.name == "rank":
            knot_values, knot_ranks = self.knots
            return np.interp(transformed, knot_ranks, knot_values)
        return transformed


def fit_scale(name: str, values: Floats, counts: Ints) -> Scale:
    """The paper's minimum to maximum, drawn in where values lie far out, so that one outlier cannot flatten it.

    `counts` says how many rows have each value.
    """
    filled = np.count_nonzero(~np.isnan(values))
    if not filled:
        return Scale()
    order = np.argsort(values)[:filled]
    values = values[order]
    first_ranks = offsets_of(counts[order])
    if name == "rank":
        return _rank_scale(values, first_ranks)
    scale = Scale()
    if name == "log":
        scale = Scale("log" if values[0] > 0 else "log1p")
    transformed = scale.transform(values)
    low, high = transformed[[0, -1]].tolist()
    lower_quartile = _quantile(transformed, first_ranks, 0.25)
    upper_quartile = _quantile(transformed, first_ranks, 0.75)
    reach = _FENCE * (upper_quartile - lower_quartile)
    if reach:
        low = max(low, lower_quartile - reach)
        high = min(high, upper_quartile + reach)
    return Scale(scale.name, low, high)


def _quantile(values: Floats, first_ranks: Ints, share: float) -> float:
    rank = share * (first_ranks.item(-1) - 1)
    neighbours = np.searchsorted(first_ranks, [math.floor(rank), math.ceil(rank)], side="right") - 1
    below, above = values[neighbours].tolist()
    return below + (above - below) * (rank % 1)


def _rank_scale(values: Floats, first_ranks: Ints) -> Scale:
    """Equal values share their mean rank."""
    is_new = np.diff(values, prepend=-np.inf) != 0
    starts = np.flatnonzero(is_new)
    ends = np.append(starts[1:], len(values))
    mean_ranks = (first_ranks[starts] + first_ranks[ends] - 1) / 2
    lowest, highest = mean_ranks[[0, -1]].tolist()
    kept = np.arange(len(starts))
    if len(kept) > _KNOTS:
        evenly_spread = np.linspace(lowest, highest, _KNOTS)
        kept = np.unique(np.searchsorted(mean_ranks, evenly_spread))
    knot_values = values[starts[kept]]
    return Scale("rank", lowest, highest, (knot_values.tolist(), mean_ranks[kept].tolist()))


class GradedColumn(Column, frozen=True, kw_only=True):
    GAP_NAME: ClassVar[str] = "gap"  # what `proximity` calls the distance between two values
    GAP_UNIT: ClassVar[float] = 1

    scale: Scale = Scale()
    extent: tuple[float, ...] = ()  # its least and greatest value, if it has any
    scale_group: int | None = None  # columns with the same number share one range

    def gaps(self, first: Floats, second: Floats) -> Floats:
        """The distances between values, pair by pair."""
        return np.abs(first - second)

    def spelt(self, value: float) -> str:
        return f"{value:.10g}"

    def details(self) -> list[str]:
        if not self.extent:
            return []
        extent = " to ".join(map(self.spelt, self.extent))
        graded_range = " to ".join(map(self.spelt, self.scale.ends()))
        details = [extent]
        if graded_range != extent:
            details.append(f"graded over {graded_range}")
        if self.scale.name != "linear":
            details.append(f"{self.scale.name} scale")
        return details

    def comparing(self, stored: StoredCells, sign: Sign, text: str) -> CellTest:
        return comparison(stored, sign, self.required_period(text))

    def nearness_to_period(self, stored: StoredCells, period: Period) -> Nearness:
        """1 − |difference| / range."""
        scale = self.scale
        first, last = scale.transform(np.array(period))

        def closeness(values: Floats) -> Floats:
            outside = np.maximum(first - values, values - last)
            return 1 - np.maximum(outside, 0) / scale.span

        # A blank must not beat a value within the range, however far outside it the query lies.
        worst_within_range = closeness(np.array([scale.low, scale.high])).min()
        return Nearness(
            lambda segment: closeness(scale.transform(stored.values(segment))), blank=min(0, worst_within_range)
        )

    def height(self, stored: StoredCells, high: bool) -> Nearness:
        """A value's place in the range."""

        def scores(segment: int) -> Floats:
            position = self.scale.position(stored.values(segment))
            return position if high else 1 - position

        return Nearness(scores)

    def place_in_range(self, values: Floats) -> Floats | None:
        return self.scale.position(values).clip(0, 1)

    def values_at(self, positions: Floats) -> Floats:
        """Undoes `place_in_range`."""
        scale = self.scale
        return scale.untransform(scale.low + positions * (scale.high - scale.low))

    def outliers(self) -> tuple[float | None, float | None]:
        """The least value if it lies below the range, and the greatest if above. Each has the vector of its end."""
        low, high = self.scale.ends()
        least, greatest = self.extent or (low, high)
        below = least if least < low else None
        above = greatest if greatest > high else None
        return below, above


class CircularColumn(GradedColumn, frozen=True, kw_only=True):
    """Nearness goes the shorter way round. Filters, high and low take the values as they are written."""

    TURN: ClassVar[float]  # the value that is the same as 0

    arc_start: float = 0  # of the shortest arc that holds every value
    arc_length: float = 0

    @property
    def goes_round(self) -> bool:
        """If not, the values lie along a line, on which vectors can tell them apart far better."""
        return self.arc_length > self.TURN / 2

    @property
    def farthest_apart(self) -> float:
        """How far two of the column's values lie apart at most, but for outliers."""
        return min(self.scale.high - self.scale.low, self.arc_length, self.TURN / 2)

    def fitted(self, all_values: AllValues) -> Self:
        values, _ = all_values()
        angles = np.unique(values[~np.isnan(values)] % self.TURN)
        if not len(angles):
            return self
        gaps = np.diff(angles, append=angles[0] + self.TURN)
        widest = int(gaps.argmax())
        start = angles.item((widest + 1) % len(angles))
        return replace(self, arc_start=start, arc_length=self.TURN - gaps.item(widest))

    def gaps(self, first: Floats, second: Floats) -> Floats:
        return np.abs(self._offset(first - second, 0))

    def nearness_to_period(self, stored: StoredCells, period: Period) -> Nearness:
        """1 − the shorter way round / range."""
        span = self.farthest_apart or self.TURN / 2
        middle = (period.first + period.last) / 2
        half_width = (period.last - period.first) / 2

        def closeness(values: Floats) -> Floats:
            distance = np.abs(self._offset(values, middle))
            return 1 - np.maximum(distance - half_width, 0) / span

        farthest = 1 - self.TURN / 2 / span
        return Nearness(lambda segment: closeness(stored.values(segment)), blank=min(0, farthest))

    def place_in_range(self, values: Floats) -> Floats | None:
        if self.goes_round:
            return None
        from_the_middle = self._offset(values, self.arc_start + self.arc_length / 2)
        return (0.5 + from_the_middle / (self.arc_length or 1)).clip(0, 1)

    def values_at(self, positions: Floats) -> Floats:
        """Along the arc, and written as the column's own are: from 0, or else on both sides of it."""
        values = (self.arc_start + positions * self.arc_length) % self.TURN
        return self._offset(values, 0) if min(self.extent, default=0) < 0 else values

    def outliers(self) -> tuple[float | None, float | None]:
        return None, None

    def cell_vectors(self, space: ArraySpace, source: Encodable, chosen: Ints, style: str) -> Vectors:
        turns = np.nan_to_num(source.values[chosen]) / self.TURN
        steps = np.round(turns * _STEPS).astype(np.int64) % _STEPS
        used_steps, step_of_cell = np.unique(steps, return_inverse=True)
        return space.circular(used_steps / _STEPS)[step_of_cell]

    def _offset(self, values: Floats, origin: float) -> Floats:
        """From −½ to ½ a turn."""
        return (values - origin + self.TURN / 2) % self.TURN - self.TURN / 2
