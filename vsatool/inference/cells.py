"""A column's cells as inference sees them: blank or not, and quantities or categories."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vsatool.analysis.placeholders import is_missing
from vsatool.columns.column import labels_of
from vsatool.core.arrays import Bools, Floats, Ints
from vsatool.linkage.tables import NEARLY_ALL, TableColumn

NO_LABEL = -1
DAY = 86_400  # seconds
MOST_SLIPS = 2

_ANSWERS = ("none", "nil")  # which `is_missing` takes for blanks, but which may well be what someone meant to say
_ROLES_OF_CODES = ("id", "phone", "place")  # whose whole numbers are names, as a postcode is
_OUTER_SHARE = 0.005  # of the values at each end, which are not trusted to say how far a column reaches
_MOST_OF_A_DAY = 0.75  # times that span less keep well clear of midnight, and lie along a line
_LONG_TAIL = 1.5  # the mean over the median. A log-normal column has this if its middle 90% spans a factor of 20
_POWERS = (0.5, 0.25, 0)  # from Tukey's ladder
_REACH = 2  # ranges of the other values, to which one is drawn in. From half as far, it may be a slip


@dataclass(slots=True)
class Cell:
    row: int
    column: str
    value: str  # as it stands
    rank: float  # the least is listed first
    inferred: str | None = None  # as the column would write it
    quantity: float | None = None  # what `inferred` reads as
    example: int | None = None  # a row that holds the inferred category
    error: float | None = None
    probability: float | None = None
    is_fit_to_fill: bool = False


class Variable:
    """Each array has an entry for each row. A quantity is modelled as its `power`, for which 0 means the logarithm."""

    def __init__(self, column: TableColumn, power: float = 1) -> None:
        self.column = column
        self.power = power
        self.name = column.name
        self._codes = column.cells.codes

    @cached_property
    def is_quantity(self) -> bool:
        """Two values, such as 0 and 1, are categories."""
        if not self.column.is_graded:
            return False
        values = np.unique(self.column.values[~np.isnan(self.column.values)])
        is_whole = self.column.kind.kind == "number" and bool(np.all(values % 1 == 0))
        are_codes = is_whole and self.column.role in _ROLES_OF_CODES
        return len(values) > 2 and not are_codes

    @cached_property
    def wraps_at_midnight(self) -> bool:
        if self.column.kind.kind != "time" or not self.is_quantity:
            return False
        earliest, latest = np.nanmin(self.values), np.nanmax(self.values)
        return bool(latest <= DAY and latest - earliest > _MOST_OF_A_DAY * DAY)

    @cached_property
    def is_identifier(self) -> bool:
        hardly_repeats = len(self.column.cells.distinct) > NEARLY_ALL * np.count_nonzero(self.is_known)
        return self.column.is_serial or (self.column.kind.kind == "id" and bool(hardly_repeats))

    @cached_property
    def is_blank(self) -> Bools:
        """The cells that may be filled. One that cannot be read, such as `12B` or `-999`, is not among them."""
        return self.column.per_row(map(self._says_nothing, self.column.cells.distinct))

    def _says_nothing(self, cell: str) -> bool:
        if not is_missing(cell) or cell.lower() in _ANSWERS:
            return False
        if self.column.is_graded:
            return True
        may_be_a_code = cell == "NA" and self.column.letter_code_length == len(cell)  # Namibia, or North America
        may_be_a_symbol = cell in ("-", "--", "–", "—", "Na", "Nan", "Nat")
        return not (may_be_a_code or may_be_a_symbol)

    @cached_property
    def is_known(self) -> Bools:
        return ~np.isnan(self.values) if self.is_quantity else ~self.is_blank

    @cached_property
    def values(self) -> Floats:
        """A quantity's values on the scale of the model, with NaN for what is unknown."""
        return self.scaled(self.column.values)[self._codes]

    def scaled(self, quantities: Floats) -> Floats:
        return quantities**self.power if self.power else np.log(quantities + self._shift)

    def unscaled(self, values: Floats) -> Floats:
        return values ** (1 / self.power) if self.power else (np.exp(values) - self._shift).clip(0)

    @cached_property
    def _shift(self) -> float:
        """What is added before taking logarithms, so that 0 has one."""
        quantities = self.column.values
        if not np.any(quantities == 0):
            return 0.0
        return float(quantities[quantities > 0].min())

    @cached_property
    def evening_power(self) -> float:
        """For sizes with a long tail, the power under which they are least skewed. For any other column, 1."""
        if self.power != 1:
            return self.power
        if not self.is_quantity or self.column.kind.reads != "number" or np.nanmin(self.values) < 0:
            return 1
        sizes = np.delete(self.values, self.slips)
        sizes = sizes[sizes > 0]
        if not len(sizes) or sizes.mean() < _LONG_TAIL * np.median(sizes):
            return 1
        return min(_POWERS, key=lambda power: _skew(Variable(self.column, power).scaled(sizes)))

    @cached_property
    def labels(self) -> Ints:
        """A number from 0 that equal cells share, or `NO_LABEL`."""
        _, label_of_cell = np.unique(np.array(labels_of(self.column.cells.distinct), object), return_inverse=True)
        labels = label_of_cell[self._codes]
        is_used = np.bincount(labels[self.is_known], minlength=len(label_of_cell)) > 0
        return np.where(self.is_known, np.cumsum(is_used)[labels] - 1, NO_LABEL)

    @cached_property
    def slips(self) -> Ints:
        """The rows of a value or two that lie very far from all others. More of them are a long tail."""
        if not self.is_quantity:
            return np.zeros(0, int)
        low, high = fences(self.values, _REACH / 2)
        far = np.flatnonzero((self.values < low) | (self.values > high))
        return far if len(far) <= MOST_SLIPS else far[:0]

    def text(self, row: int) -> str:
        return self.column.cells.distinct[self._codes[row]]

    def cells(self, rows: Ints) -> list[Cell]:
        return [Cell(row, self.name, self.text(row), rank=row) for row in rows.tolist()]


def _skew(values: Floats) -> float:
    """The size of the third standardised moment."""
    standard = (values - values.mean()) / values.std()
    return float(abs(np.mean(standard**3)))


def clock_hands(seconds: Floats) -> Floats:
    """Times of day as points on a circle: a row of cosine and sine for each."""
    angles = seconds * (2 * np.pi / DAY)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def fences(values: Floats, ranges: float = _REACH) -> tuple[float, float]:
    """Where to draw in values that lie very far from all others, so that one slip cannot flatten the rest."""
    ordered = np.sort(values[~np.isnan(values)])
    outer = int(_OUTER_SHARE * len(ordered)) + 1
    low, high = ordered[outer], ordered[-1 - outer]
    reach = ranges * (high - low)
    if reach > 0:
        return low - reach, high + reach
    return ordered[0], ordered[-1]
