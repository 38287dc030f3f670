"""What calamine does not tell of an .ods sheet: how its numbers are shown, its formulas and its merged cells."""

import re
from itertools import product
from typing import IO
from xml.parsers import expat

from vsatool.analysis.numbers import parse_number
from vsatool.analysis.quantities import NUMERAL
from vsatool.core.errors import VsaError
from vsatool.readers.workbooks.number_formats import NumberFormat, label_in, side_in
from vsatool.readers.workbooks.sheets import Markup, Merge

CONTENT_PART = "content.xml"
_CELL_TAGS = ("table:table-cell", "table:covered-table-cell")
_PADDED = re.compile(r"0[0-9]+")
_LONGEST_NUMBER = 60  # characters, with its label; a cell's comment may be far longer
_PERCENTAGE = NumberFormat(is_percentage=True)


def read_markup(name: str, content: IO[bytes], most_cells: int) -> dict[str, Markup]:
    """The markup of every sheet, by its name."""
    scanner = _Scanner(name, most_cells)
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = scanner.start
    parser.CharacterDataHandler = scanner.text
    parser.ParseFile(content)
    return scanner.sheets


class _Scanner:
    """Follows the elements of the sheets. An element may stand for a run of equal rows or cells."""

    def __init__(self, name: str, most_cells: int) -> None:
        self.sheets: dict[str, Markup] = {}
        self.markup = Markup()  # of the sheet that is being read
        self._name = name
        self._most_cells = self._cells_left = most_cells
        self._rows = range(1, 1)
        self._columns = range(1, 1)
        self._value_type: str | None = None
        self._cell: dict[str, str] = {}
        self._shown = ""  # the text of the cell, so far

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.markup = self.sheets.setdefault(attributes.get("table:name", ""), Markup())
            self._rows = range(1, 1)
            self._value_type = None
        elif tag == "table:table-row":
            self._rows = _run_after(self._rows, attributes.get("table:number-rows-repeated"))
            self._columns = range(1, 1)
        elif tag in _CELL_TAGS:
            self._start_cell(attributes)

    def text(self, as_shown: str) -> None:
        if self._value_type == "float" and _PADDED.fullmatch(as_shown):
            self._set_format(NumberFormat(digit_mask="0" * len(as_shown)))
        elif self._value_type in ("float", "currency") and len(self._shown) < _LONGEST_NUMBER:
            self._shown += as_shown
            self._note_label()

    def _note_label(self) -> None:
        number = NUMERAL.search(self._shown)
        literal = self._shown.replace(number[0], " ", 1) if number else self._shown
        label, factor = label_in(literal)
        if number and label:
            label, factor = label_in(literal, _divisor(number[0], float(self._cell.get("office:value", 0))))
        label = self._cell.get("office:currency") or label
        side = side_in(literal)
        if label or side:
            self._set_format(NumberFormat(label=label, factor=factor, sides=(side, side)))

    def _start_cell(self, attributes: dict[str, str]) -> None:
        self._columns = _run_after(self._columns, attributes.get("table:number-columns-repeated"))
        self._value_type = attributes.get("office:value-type")
        if self._value_type or "table:formula" in attributes:
            self._count_cells()
        if self._value_type:
            self.markup.last_row = self._rows.stop - 1
            self.markup.last_column = max(self.markup.last_column, self._columns.stop - 1)
        elif "table:formula" in attributes:
            self.markup.formulas.append((self._rows.start, self._columns.start))
        if self._value_type == "percentage":
            self._set_format(_PERCENTAGE)
        self._cell, self._shown = attributes, ""
        if "office:currency" in attributes:
            self._note_label()
        if self._value_type and "table:number-rows-spanned" in attributes:
            self._note_merge(attributes)

    def _count_cells(self) -> None:
        self._cells_left -= len(self._rows) * len(self._columns)
        if self._cells_left < 0:
            raise VsaError(
                f"{self._name}: its repeated cells pass the limit of {self._most_cells:,} for a file of its size; "
                "if it is genuine, save it as CSV"
            )

    def _note_merge(self, attributes: dict[str, str]) -> None:
        top = self._rows[-1]
        bottom = top + int(attributes["table:number-rows-spanned"]) - 1
        width = int(attributes.get("table:number-columns-spanned", 1))
        for left in self._columns:
            self.markup.merges.append(Merge(top, left, bottom, left + width - 1))

    def _set_format(self, number_format: NumberFormat) -> None:
        for row, column in product(self._rows, self._columns) if self._value_type else ():
            self.markup.formats.append(number_format)
            self.markup.formatted_rows.append(row)
            self.markup.formatted_columns.append(column)


def _divisor(numeral: str, value: float) -> int:
    """The power of a thousand by which a value was divided, to be shown as the numeral."""
    for divisor, mark in product((1, 10**3, 10**6, 10**9), ".,"):
        if abs(parse_number(numeral, mark) - abs(value) / divisor) <= 0.5:
            return divisor
    return 1


def _run_after(previous: range, repeats: str | None) -> range:
    return range(previous.stop, previous.stop + int(repeats or 1))
