"""A column: how its cells read as values, and where a value falls on its scale."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from vsatool.analysis.dates import Period, parse_date, read_date
from vsatool.analysis.numbers import is_missing, not_plain, parse_number
from vsatool.analysis.tokens import fold, name_key
from vsatool.core.arrays import Array, offsets_of
from vsatool.core.errors import VsaError, closest, shown

_FENCE = 3  # interquartile ranges beyond the quartiles, at which a range is drawn in
_KNOTS = 1024  # of a rank scale


def label_of(cell: str) -> str:
    """What strings are compared by: case, width, spacing and a final full stop make no difference."""
    label = " ".join(fold(cell).split())
    return label.removesuffix(".") or label


def code_of(cell: str) -> float:
    """A string as a value: 53 bits of its label's hash, so that equality is one comparison of numbers."""
    return float(xxh3_64_intdigest(label_of(cell).encode(errors="replace")) >> 11) if cell else math.nan


class Scale(NamedTuple):
    """`low` and `high` bound the range, after the transform."""

    name: str = "linear"
    low: float = 0.0
    high: float = 0.0
    knots: Sequence[Sequence[float]] = ()  # values and their ranks, for `rank`

    @classmethod
    def fit(cls, name: str, values: Array, counts: Array) -> "Scale":
        """The paper's minimum to maximum, drawn in where values lie far out, so that one outlier cannot flatten it."""
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        if not len(order):
            return cls()
        values, ranks = values[order], offsets_of(counts[order])
        if name == "rank":
            edges = np.append(np.flatnonzero(np.diff(values, prepend=-np.inf)), len(values))
            middles = (ranks[edges[:-1]] + ranks[edges[1:]] - 1) / 2
            kept = np.arange(len(middles))
            if len(kept) > _KNOTS:
                kept = np.unique(np.searchsorted(middles, np.linspace(middles[0], middles[-1], _KNOTS)))
            return cls(
                name, float(middles[0]), float(middles[-1]), [values[edges[kept]].tolist(), middles[kept].tolist()]
            )
        scale = cls("log1p" if name == "log" and values[0] <= 0 else name)
        low, high = scale.transform(values[[0, -1]]).tolist()
        quartiles = []
        for place in (0.25 * (ranks[-1] - 1), 0.75 * (ranks[-1] - 1)):
            around = np.searchsorted(ranks, [math.floor(place), math.ceil(place)], side="right") - 1
            below, above = scale.transform(values[around]).tolist()
            quartiles.append(below + (above - below) * (place % 1))
        if reach := _FENCE * (quartiles[1] - quartiles[0]):
            low, high = max(low, quartiles[0] - reach), min(high, quartiles[1] + reach)
        return scale._replace(low=float(low), high=float(high))

    @property
    def span(self) -> float:
        """A constant column has no range, and takes its own size for one."""
        return self.high - self.low or max(abs(self.low), 1)

    def transform(self, values: Array) -> Array:
        if self.name == "log":
            return np.log(np.maximum(values, 1e-300))
        if self.name == "log1p":  # for a column that reaches 0 or below
            return np.sign(values) * np.log1p(np.abs(values))
        if self.name == "rank":
            return np.where(np.isnan(values), np.nan, np.interp(values, self.knots[0], self.knots[1]))
        return values

    def ends(self) -> list[float]:
        """The range in the column's own units."""
        if self.name == "rank":
            return [self.knots[0][0], self.knots[0][-1]]
        if self.name == "log1p":
            return [math.copysign(math.expm1(abs(end)), end) for end in (self.low, self.high)]
        return [math.exp(end) if self.name == "log" else end for end in (self.low, self.high)]

    def position(self, values: Array) -> Array:
        """0 at the low end of the range and 1 at the high end; not clamped."""
        return (self.transform(values) - self.low) / self.span


class Column(NamedTuple):
    name: str
    kind: str
    reads: str  # how cells become values: number, date or string
    inferred: bool = True
    is_key: bool = False
    weight: float = 1.0
    mark: str = "."  # the decimal mark
    order: str | None = None  # dmy or mdy, where cells show it
    scale: Scale = Scale()
    extent: Sequence[float] = ()  # its least and greatest value
    scale_group: int | None = None  # columns with the same number share one range
    text: dict[str, int] | None = None  # the counts of its word index, if it has one

    @classmethod
    def from_header(cls, entry: dict[str, Any]) -> "Column":
        return cls(**{**entry, "scale": Scale(**entry["scale"])})

    def to_header(self) -> dict[str, Any]:
        return {**self._asdict(), "scale": self.scale._asdict()}

    @property
    def graded(self) -> bool:
        return self.reads != "string"

    @property
    def encoded(self) -> bool:
        """Whether the column is part of the row's vector, and of what `--like` compares."""
        return self.kind != "id" and self.weight > 0 and not (self.is_key and self.inferred)

    def values(self, cells: list[str]) -> Array:
        """One float64 for each cell; NaN for a blank, or for what cannot be read."""
        if self.reads == "string":
            return np.array(list(map(code_of, cells)))
        if self.reads == "date":
            return np.array([(parse_date(cell, self.order) or (math.nan,))[0] for cell in cells])
        others = set(not_plain(cells) if self.mark == "." else cells)
        read = [(math.nan if is_missing(c) else parse_number(c, self.mark)) if c in others else float(c) for c in cells]
        return np.array(read)

    def period(self, text: str) -> Period | None:
        """The values that a query's text stands for: one, or for a date all that lie in its year, month or day."""
        if self.reads == "date":
            return parse_date(text, self.order) or parse_date(text, None)
        value = code_of(text) if self.reads == "string" else parse_number(text, self.mark)
        return None if math.isnan(value) else Period(value, value)

    def required_period(self, text: str) -> Period:
        if period := self.period(text):
            return period
        if self.reads == "date":
            fault = "could have its day or its month first" if any(read_date(text)) else "is not a date"
            raise VsaError(f"{shown(text)} {fault}; for the column {self.name!r} write one like 1800 or 1800-02-22")
        raise VsaError(f"the column {self.name!r} needs a {'number' if self.graded else 'value'}, not {shown(text)}")


def find_column(names: Iterable[str], name: str) -> int | None:
    names = list(names)
    if name in names:
        return names.index(name)
    return next((number for number, one in enumerate(names) if name_key(one) == name_key(name)), None)


def column_number(names: Sequence[str], name: str, option: str) -> int:
    number = find_column(names, name)
    if number is None:
        raise VsaError(f"{option}: there is no column {shown(name)}{closest(name, names)}")
    return number
