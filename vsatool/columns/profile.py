"""The evidence from which a column's kind is told. Each segment gives a profile, and profiles add up."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from vsatool.analysis.placeholders import is_missing
from vsatool.core.arrays import Floats, Ints
from vsatool.core.errors import setting

if TYPE_CHECKING:
    from vsatool.analysis.roles import Header

# The tags that profiling gives by itself. Each kind's module names its own.
FILLED = "filled"
MISSING = "missing"  # such as n/a
NEUTRAL = "neutral"  # odd, but no sign of text
OTHER = "other"  # no kind has claimed the cell
SHAPED = "shaped"  # no kind has claimed the cell, but it starts with a number, as 3 kg does
NUMBER = "number"
ZERO = "zero"
POINT = "point"  # a number that can only have a decimal point
COMMA = "comma"
EITHER_MARK = "either mark"  # such as 1.200
TYPED_FRACTION = "typed fraction"  # a number that its source gives as one, and that is not whole
DATE = "date"
OFFSET = "offset"  # a date whose clock is not that of UTC
COMPACT_DATE = "compact date"  # a number such as 20201231

_MOST_PLACEHOLDERS = 2
MOST_DISTINCT = 20_000  # a column with more is no category
ROLE_CELLS = 200
_SAMPLE_CELLS = 500
_SAMPLE_CHARACTERS = 500
OFTEN_REPEATED = 10  # rows to a cell, from which any strings are a category
_MOST_SHAPES = 200  # a column with more holds no quantities

_NINES = [float("9" * digits + fraction) for digits in range(2, 10) for fraction in ("", ".9", ".99", ".999")]
_NEGATIVE_NINES = [-nines for nines in _NINES]
_OTHER_CODES = [-1, -9, -888, -8888, -7777, -32768]
_CANDIDATES = np.sort([*_NINES, *_NEGATIVE_NINES, *_OTHER_CODES])
_FEWEST_ROWS = 5  # of ordinary numbers, to show what is ordinary
_ENOUGH_ROWS = 20  # for a code that is less plain than -999


class EarlierYears(Struct, frozen=True):
    """How the last store read a column's two-digit years."""

    full_years: tuple[int, ...] = ()
    century_old_days: tuple[int, ...] = ()
    days_by_year: dict[int, list[int]] = {}  # for the years whose two digits have come round again


class Profile:
    """Kinds give each cell some *tags*, such as "date" or "day first"."""

    header: "Header"  # given once the profile is whole, to settle what the cells leave in doubt

    def __init__(self) -> None:
        self.rows: Counter[str] = Counter()  # by tag
        self.examples: dict[str, str] = {}  # the first cell with each tag, and its place
        self.widths: Counter[int] = Counter()  # how many rows have a cell of each length
        self.words = 0  # in all rows
        self.others: set[str] = set()  # a few of the cells that no kind has claimed
        self.marks: set[str] = set()  # those of `PROGRAMS_MARKS` that it holds
        self.distinct: set[str | float] | None = set()  # bare numbers, and other cells' labels; None if too many
        self.shapes: Counter[str] = Counter()  # rows by cell, with 1 for each number; empty if there are too many
        self.number_shapes: set[str] = set()  # those that are numbers in any column, such as $1
        self._has_too_many_shapes = False
        self.spread = Spread()
        self.sample: dict[str, None] = {}  # the first distinct cells that are no bare numbers
        self.first_cells: list[str] = []  # distinct and of any sort, for telling the role
        self.earlier = EarlierYears()

    def add(self, later: "Profile") -> None:
        self.rows.update(later.rows)
        self.add_to_sample(later.sample)
        self.first_cells = list(dict.fromkeys(self.first_cells + later.first_cells))[:ROLE_CELLS]
        self.examples = later.examples | self.examples
        self.widths.update(later.widths)
        self.words += later.words
        self.add_others(later.others)
        self.marks |= later.marks
        self.spread.add(later.spread)
        self._has_too_many_shapes |= later._has_too_many_shapes
        self.add_shapes(later.shapes, later.number_shapes)
        if self.distinct is not None and later.distinct is not None:
            self.distinct |= later.distinct
        if later.distinct is None or len(self.distinct or ()) > MOST_DISTINCT:
            self.distinct = None

    def add_shapes(self, shapes: Counter[str], number_shapes: set[str]) -> None:
        self.shapes.update(shapes)
        self.number_shapes |= number_shapes
        if self._has_too_many_shapes or len(self.shapes) > _MOST_SHAPES:
            self._has_too_many_shapes = True
            self.shapes.clear()
            self.number_shapes.clear()

    def add_others(self, cells: Iterable[str]) -> None:
        """Keeps just enough to tell whether there are more than placeholders."""
        for cell in cells:
            if len(self.others) > _MOST_PLACEHOLDERS:
                return
            self.others.add(cell)

    def add_to_sample(self, cells: Iterable[str]) -> None:
        for cell in cells:
            if len(self.sample) == _SAMPLE_CELLS:
                return
            self.sample[cell[:_SAMPLE_CHARACTERS]] = None

    def numbers_tagged(self, tag: str) -> list[int]:
        """The numbers that follow this tag in others, such as the 98 of "short year 98"."""
        return [int(other.removeprefix(tag)) for other in self.rows if other.startswith(f"{tag} ")]

    def example(self, tag: str) -> str:
        """The first cell with a tag, as a message names it."""
        return f"{self.examples.get(tag, 'a cell')} in column {self.header.name!r}"

    def kind_note(self, guess: str) -> str:
        return f"column {self.header.name!r}: {guess}; {setting('type')} overrides the kind"

    @property
    def written_cells(self) -> list[str]:
        """The sample without its placeholders."""
        return [cell for cell in self.sample if not is_missing(cell)]

    @property
    def labels(self) -> set[str]:
        """Every distinct cell that is no bare number, or the sample of them where there are too many."""
        return {label for label in self.distinct or self.sample if isinstance(label, str)}

    @property
    def judged(self) -> int:
        """The rows that say something about the column's kind."""
        return self.rows[FILLED] - self.rows[MISSING] - self.rows[NEUTRAL]

    @property
    def without_unit(self) -> int:
        """The rows whose bare numbers speak against a unit. A zero needs none."""
        return self.rows[NUMBER] - self.rows[ZERO]

    @property
    def repeats(self) -> float:
        """How many rows share a cell, on average."""
        if self.distinct is None:
            return 1
        return self.rows[FILLED] / max(len(self.distinct), 1)

    @property
    def has_fractions(self) -> bool:
        return any(self.rows[tag] for tag in (POINT, COMMA, TYPED_FRACTION))

    def is_nearly_all(self, rows: int) -> bool:
        """Whether so many rows are all but a few, or all but those with a word or two that means "none"."""
        odd = self.judged - rows
        are_few = odd <= max(2, self.judged / 10)
        are_placeholders = odd == self.rows[OTHER] and len(self.others) <= _MOST_PLACEHOLDERS
        return rows > odd and (are_few or are_placeholders)


class Hints(Struct, frozen=True):
    """What is known beyond one column, for settling how its cells are read."""

    decimal: str | None
    date_order: str | None
    missing: dict[str, str]  # the setting, under the columns' own names
    latest_year: int | None
    suggests_decimal_comma: bool  # the file has semicolons between its cells
    numeric_rows: Counter[str]  # by tag, over all the columns that hold numbers
    marks_differ: bool  # some of those columns have decimal points, and others decimal commas
    notes: list[str]  # for what is guessed


class Spread:
    """Tells numbers such as -999 that stand for no value, from how often each occurs and the extent of all others.

    When in doubt, a number is kept.
    """

    def __init__(self) -> None:
        self.candidates: Counter[float] = Counter()
        self.low = math.inf
        self.high = -math.inf
        self.rows = 0

    def count(self, values: Floats, rows: Ints) -> None:
        nearest = _CANDIDATES.take(np.searchsorted(_CANDIDATES, values), mode="clip")
        is_candidate = nearest == values
        for value, count in zip(values[is_candidate].tolist(), rows[is_candidate].tolist(), strict=True):
            self.candidates[value] += count
        is_ordinary = ~is_candidate & ~np.isnan(values)
        self.low = float(values[is_ordinary].min(initial=self.low))
        self.high = float(values[is_ordinary].max(initial=self.high))
        self.rows += int(rows[is_ordinary].sum())

    def add(self, later: "Spread") -> None:
        self.candidates.update(later.candidates)
        self.low = min(self.low, later.low)
        self.high = max(self.high, later.high)
        self.rows += later.rows

    def codes(self, may_soar: bool, may_be_negative: bool) -> list[float]:
        """From the smallest outwards, since a candidate that is kept widens what is ordinary."""
        low, high = self.low, self.high
        codes = []
        for value in sorted(self.candidates, key=lambda value: (abs(value), value)):
            if value > 0:
                is_code = not may_soar and self._is_far_above(value, max(high, -low))
            else:
                is_code = self._is_far_below(value, low, high, may_be_negative)
            if is_code and self.rows >= _FEWEST_ROWS:
                codes.append(value)
            else:
                low, high = min(low, value), max(high, value)
        return sorted(codes)

    def codes_outside(self, least: float, most: float) -> list[float]:
        """The candidates beyond limits that all the other numbers keep."""
        if self.rows < _FEWEST_ROWS or self.low < least or self.high > most:
            return []
        return [value for value in self.candidates if not least <= value <= most]

    def _recurs(self, value: float) -> bool:
        return self.candidates[value] > 1 and self.rows >= _ENOUGH_ROWS

    def _is_far_above(self, value: float, largest: float) -> bool:
        if self._recurs(value):
            return value > 8 * largest
        return value >= 999 and value > 20 * largest and self.rows >= _ENOUGH_ROWS

    def _is_far_below(self, value: float, low: float, high: float, may_be_negative: bool) -> bool:
        gap, span = low - value, high - low
        is_lone_negative = low >= 0 and not may_be_negative and self._recurs(value)
        if value > -99:
            return is_lone_negative and low >= 2 and gap > span / 10
        is_plain = value <= -999 or self._recurs(value) or not may_be_negative
        is_far = gap > 2 * span and value < 2 * low
        return is_lone_negative or (is_plain and is_far)
