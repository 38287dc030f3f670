"""A row of cells as it stands in a file, and what can be told from it before any column has a kind."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vsatool.analysis.dates import read_date
from vsatool.analysis.numbers import is_missing, read_number

_LONGEST_QUANTITY = 59
_DIGIT = re.compile(r"\d")
_YEAR = re.compile(r"(?:1[789]|2[01])\d\d")
_NO_VALUE = re.compile(r"[*.:x-]{0,7}")
_NO_VALUE_IN_WORDS = re.compile(
    r"unknown|absent|missing|pending|refused|declined|withheld|withdrawn|suppressed|cancell?ed|closed|exempt|excused"
    r"|un(?:available|rated|ranked|specified|reported)|tb[acd]|dn[fsq]|(?:did )?not \w+|no (?:data|answer|show|reply)",
    re.IGNORECASE,
)
_PERIOD = re.compile(r"\d{4}[ -]?[^\W\d]{,2}\d\d?|\d?[^\W\d]+\d?[ .'-]*\d{2,4}")  # a date with no day


class Row(NamedTuple):
    first_line: int  # in a sheet, both are the row's number
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))

    @property
    def has_quantity(self) -> bool:
        return any(map(is_quantity, self.cells))

    @property
    def starts_with_hash(self) -> bool:
        return self.cells[0].startswith("#")

    @property
    def is_like_comment(self) -> bool:
        return self.cells[0].startswith("# ")

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def touches(self, below: "Row") -> bool:
        """Whether no blank line lies between the two."""
        return below.first_line == self.last_line + 1


def is_quantity(cell: str) -> bool:
    """Whether the cell is a number or a date."""
    if len(cell) > _LONGEST_QUANTITY or not _DIGIT.search(cell):
        return False
    return is_number(cell) or any(read_date(cell))


def is_number(cell: str) -> bool:
    return any(read_number(cell, mark) is not None for mark in ".,")


def is_period(cell: str) -> bool:
    """Whether the cell is a week, a month or a quarter."""
    return bool(_PERIOD.fullmatch(cell)) and is_quantity(cell) and not is_number(cell)


def tells_of_no_value(cell: str) -> bool:
    """Whether the cell is blank, or what people type where they have no number."""
    return is_missing(cell) or bool(_NO_VALUE_IN_WORDS.fullmatch(cell))


def is_year(cell: str) -> bool:
    return bool(_YEAR.fullmatch(cell))


def is_absent(cell: str) -> bool:
    """Whether the cell is blank, or one of the signs that statistical offices print for no value."""
    return is_missing(cell) or bool(_NO_VALUE.fullmatch(cell))


def all_quantities(cells: Iterable[str]) -> bool:
    """Whether every cell is a number, a date or blank."""
    return all(is_quantity(cell) for cell in cells if cell)


def columns_of_quantities(rows: Sequence[Row], width: int) -> dict[int, list[str]]:
    """The values of each column that holds only numbers or dates."""
    columns = {}
    for column in range(width):
        cells = [row.cell(column) for row in rows]
        present = [cell for cell in cells if not is_absent(cell)]
        if present and all_quantities(present):
            columns[column] = present
    return columns


def usual_width(rows: Iterable[Row]) -> int:
    """The width of the rows that hold most of the cells, so that many short notes do not outvote a small table."""
    cells_by_width: Counter[int] = Counter()
    for row in rows:
        cells_by_width[len(row.cells)] += row.filled
    return max(cells_by_width, key=cells_by_width.__getitem__, default=1)
