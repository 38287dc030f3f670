"""A row of cells as it stands in a file, and the types of cells and columns before any column has a kind."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from vsatool.analysis.currencies import SIGNS
from vsatool.analysis.dates import read_date
from vsatool.analysis.numbers import read_number
from vsatool.analysis.placeholders import is_missing
from vsatool.analysis.roles import Header

BLANK, TEXT, NUMBER, DATE = "blank", "text", "number", "date"
QUANTITIES = {NUMBER, DATE}
ODD_CELL = 6  # the most bits of surprise that a cell of data costs

_WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
_ODD_BLANK = 2
_ODD_YEAR = 3  # in a row of years, above numbers that are none
_UNSEEN = 0.05  # the count of a type that a column has not shown
_TYPICAL_ROWS = 20
_LONGEST_QUANTITY = 59
_LONGEST_SHAPE = 2000
_DIGIT = re.compile(r"\d")
# Names have digits too, as Q1 and ICD-10 do, but seldom three.
_CODE = re.compile(r"(?=(?:\D*\d){3})#?[A-Za-z\d]+(?:[-_/][A-Za-z\d]+)*")
YEAR = re.compile(r"(?:1[789]|2[01])\d\d")


@cache
def any_of(entry: str) -> str:
    """A regular expression for the words that an entry of `words.toml` lists."""
    words = "|".join(_WORDS[entry]).replace(r"\p{Sc}", f"[{SIGNS}]")
    return f"(?i:{words})"


def is_listed(cell: str, entry: str) -> bool:
    return re.fullmatch(any_of(entry), cell) is not None


class Row(NamedTuple):
    first_line: int  # in a sheet, both are the row's number
    last_line: int
    cells: list[str]

    @property
    def key(self) -> str:
        return self.cells[0]

    @property
    def width(self) -> int:
        return len(self.cells)

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))

    @property
    def has_quantity(self) -> bool:
        return any(map(is_quantity, self.cells))

    @property
    def may_be_names(self) -> bool:
        """Whether it holds no quantities, or else several that are all years."""
        quantities = list(filter(is_quantity, self.cells))
        return len(quantities) != 1 and all(map(YEAR.fullmatch, quantities))

    @property
    def starts_with_hash(self) -> bool:
        return self.key.startswith("#")

    @property
    def is_like_comment(self) -> bool:
        return self.key.startswith("# ")

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def touches(self, below: "Row") -> bool:
        """Whether no blank line lies between the two."""
        return below.first_line == self.last_line + 1


def is_quantity(cell: str) -> bool:
    """Whether the cell is a number or a date."""
    return type_of(cell) in QUANTITIES


def is_usual_name(cell: str) -> bool:
    return is_listed(cell, "column_name") or bool(Header(cell).proposed_roles)


def is_number(cell: str) -> bool:
    return any(read_number(cell, mark) is not None for mark in ".,")


def type_of(cell: str) -> str:
    """One of the four plain types, the name of a shape, or a code's pattern, such as `AAA-9` for INV-001."""
    return TEXT if len(cell) > _LONGEST_SHAPE else _type_of_short(cell)


@lru_cache(maxsize=1 << 16)  # enough for the first rows of a wide table, which every split looks at
def _type_of_short(cell: str) -> str:
    if is_missing(cell) or is_listed(cell, "no_value"):
        return BLANK
    if cell.isalpha() or is_listed(cell, "thousands"):
        return TEXT
    if len(cell) <= _LONGEST_QUANTITY and _DIGIT.search(cell):
        if is_number(cell):
            return NUMBER
        if any(read_date(cell)):
            return DATE
    for name, pattern in _WORDS["shapes"].items():
        if re.fullmatch(pattern, cell):
            return name
    if not _CODE.fullmatch(cell):
        return TEXT
    without_digits = re.sub(r"\d+", "9", cell)
    return re.sub("[A-Z]", "A", without_digits)  # small letters stay, so that sales2020 is unlike north2020


class Body:
    """Some rows of data, and the types in their columns, as the first of them show."""

    def __init__(self, rows: list[Row], width: int) -> None:
        self.rows = [row for row in rows if not row.is_like_comment] or rows
        first_rows = _first_block(self.rows[:_TYPICAL_ROWS])
        typical = [row for row in first_rows if row.filled > 1] or first_rows
        self.columns = [[row.cell(column) for row in typical] for column in range(width)]
        self.types = [Counter(map(type_of, cells)) for cells in self.columns]
        filled_types = [counts.keys() - {BLANK} for counts in self.types]
        self.quantities = [column for column, types in enumerate(filled_types) if types and types <= QUANTITIES]

    def surprise(self, row: Row) -> float:
        """What it costs, in bits, to take the row for one more row of this data."""
        cost = 0.0
        for column, counts in enumerate(self.types):
            cell_type = type_of(row.cell(column))
            commonest = max(counts.values(), default=0)
            bits = math.log2((commonest + _UNSEEN) / (counts[cell_type] + _UNSEEN))
            is_about_blanks = cell_type == BLANK or counts[BLANK] == counts.total()
            cost += min(bits, _ODD_BLANK if is_about_blanks else ODD_CELL)
        return cost + _ODD_YEAR * self.odd_years(row)

    def odd_years(self, row: Row) -> int:
        """How many years a row that may be names has in columns of other numbers."""
        return sum(map(_is_odd_year, row.cells, self.columns)) if row.may_be_names else 0

    def values_in(self, cells: list[str]) -> dict[int, str]:
        """Those of a row's cells, by column, that are no words and are typed like half of their column or more."""
        values = {}
        for column, (cell, counts) in enumerate(zip(cells, self.types, strict=False)):
            half = max(1, (counts.total() - counts[BLANK]) / 2)
            if type_of(cell) not in (TEXT, BLANK) and counts[type_of(cell)] >= half:
                values[column] = cell
        return values

    def labels_in(self, row: Row) -> list[str]:
        """What the row has in the columns of quantities."""
        cells = map(row.cell, self.quantities)
        return [cell for cell in cells if type_of(cell) != BLANK]


def _is_odd_year(cell: str, column: list[str]) -> bool:
    if not YEAR.fullmatch(cell):
        return False
    numbers = list(filter(is_quantity, column))
    return 2 * len(list(filter(YEAR.fullmatch, numbers))) < len(numbers)


def _first_block(rows: list[Row]) -> list[Row]:
    """The rows above the first gap that has words below it, as those may be notes or belong to another table."""
    for number, (above, row) in enumerate(pairwise(rows), 1):
        if number > 1 and above.has_quantity and not above.touches(row) and row.may_be_names:
            return rows[:number]
    return rows


def usual_width(rows: Iterable[Row]) -> int:
    """The width of the rows that hold most of the cells, so that many short notes do not outvote a small table."""
    cells_by_width: Counter[int] = Counter()
    for row in rows:
        cells_by_width[row.width] += row.filled
    return max(cells_by_width, key=cells_by_width.__getitem__, default=1)
