"""A row of cells as it stands in a file, and the types of its cells before any column has a kind."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from vsatool.analysis.currencies import SIGNS
from vsatool.analysis.dates import read_date
from vsatool.analysis.numbers import read_number
from vsatool.analysis.placeholders import is_missing
from vsatool.analysis.roles import Header

BLANK, TEXT, NUMBER, DATE = "blank", "text", "number", "date"
QUANTITIES = (NUMBER, DATE)

_WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
_LONGEST_QUANTITY = 59
_LONGEST_SHAPE = 2000
_DIGIT = re.compile(r"\d")
_SHAPES = {
    "mail": re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+"),
    "url": re.compile(r"(?:[a-z]+://|www\.)\S+", re.IGNORECASE),
    "uuid": re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE),
    "ip address": re.compile(r"\d{1,3}(?:\.\d{1,3}){3}"),
    "phone": re.compile(r"\+?\(?(?:\d[ ()./-]{0,3}){8,14}\d|\d{3}-\d{4}"),
    "time": re.compile(r"\d{1,3}:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?: ?[ap]m)?", re.IGNORECASE),
    "measure": re.compile(r"-?\d+(?:[.,]\d+)? °?[^\W\d]{1,4}"),
    "postcode": re.compile(r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4} ?[A-Z]{2}"),
}
# Names have digits too, as Q1 and ICD-10 do, but seldom three.
_CODE = re.compile(r"(?=(?:\D*\d){3})#?[A-Za-z\d]+(?:[-_/][A-Za-z\d]+)*")


def any_of(entry: str) -> str:
    """A regular expression for the words that an entry of `words.toml` lists."""
    words = "|".join(_WORDS[entry]).replace(r"\p{Sc}", f"[{SIGNS}]")
    return f"(?i:{words})"


_NO_VALUE = re.compile(any_of("no_value"))
_THOUSANDS = re.compile(any_of("thousands"))
_COLUMN_NAME = re.compile(any_of("column_name"))
YEAR = re.compile(r"(?:1[789]|2[01])\d\d")


class Row(NamedTuple):
    first_line: int  # in a sheet, both are the row's number
    last_line: int
    cells: list[str]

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
    return type_of(cell) in QUANTITIES


def is_usual_name(cell: str) -> bool:
    return bool(_COLUMN_NAME.fullmatch(cell) or Header(cell).proposed_roles)


def is_number(cell: str) -> bool:
    return any(read_number(cell, mark) is not None for mark in ".,")


def type_of(cell: str) -> str:
    """One of the four plain types, the name of a shape, or a code's pattern, such as `AAA-9` for INV-001."""
    return TEXT if len(cell) > _LONGEST_SHAPE else _type_of_short(cell)


@lru_cache(maxsize=1 << 16)  # enough for the first rows of a wide table, which every split looks at
def _type_of_short(cell: str) -> str:
    if is_missing(cell) or _NO_VALUE.fullmatch(cell):
        return BLANK
    if cell.isalpha() or _THOUSANDS.fullmatch(cell):
        return TEXT
    if len(cell) <= _LONGEST_QUANTITY and _DIGIT.search(cell):
        if is_number(cell):
            return NUMBER
        if any(read_date(cell)):
            return DATE
    for name, pattern in _SHAPES.items():
        if pattern.fullmatch(cell):
            return name
    if not _CODE.fullmatch(cell):
        return TEXT
    without_digits = re.sub(r"\d+", "9", cell)
    return re.sub("[A-Z]", "A", without_digits)  # small letters stay, so that sales2020 is unlike north2020


def columns_of_quantities(rows: Sequence[Row], width: int) -> list[int]:
    """The columns that hold numbers or dates, and nothing else."""
    columns = []
    for column in range(width):
        types = (type_of(row.cell(column)) for row in rows)
        are_quantities = (cell_type in QUANTITIES for cell_type in types if cell_type != BLANK)
        if next(are_quantities, False) and all(are_quantities):
            columns.append(column)
    return columns


def first_block(rows: list[Row]) -> list[Row]:
    """The rows above the first gap that has words below it, as those may be notes or belong to another table."""
    for number, (above, row) in enumerate(pairwise(rows), 1):
        if number > 1 and above.has_quantity and not above.touches(row) and row.may_be_names:
            return rows[:number]
    return rows


def usual_width(rows: Iterable[Row]) -> int:
    """The width of the rows that hold most of the cells, so that many short notes do not outvote a small table."""
    cells_by_width: Counter[int] = Counter()
    for row in rows:
        cells_by_width[len(row.cells)] += row.filled
    return max(cells_by_width, key=cells_by_width.__getitem__, default=1)
