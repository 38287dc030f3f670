"""A sheet as a matrix of numbered cells, so that each distinct value is converted once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from vsatool.core.arrays import Bools, Ints
from vsatool.core.batch import Cells
from vsatool.core.errors import VsaError, shown
from vsatool.readers.layout.rows import Row
from vsatool.readers.typed_cells import Cell, Labelled, packed
from vsatool.readers.workbooks.number_formats import NumberFormat


class Merge(NamedTuple):
    """Cells that are shown as one. Rows and columns count from 1."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Markup:
    """What a sheet says of its cells besides their values."""

    formats: list[NumberFormat | None] = field(default_factory=list)  # the last one for a cell holds
    formatted_rows: list[int] = field(default_factory=list)  # this and the next have an item for each format
    formatted_columns: list[int] = field(default_factory=list)
    formulas: list[tuple[int, int]] = field(default_factory=list)  # but for those that gave text, which may be empty
    merges: list[Merge] = field(default_factory=list)
    last_row: int = 0  # that holds a value
    last_column: int = 0


class Sheet(NamedTuple):
    name: str
    numbers: Ints  # of the rows that are not blank, from 1
    codes: Ints  # for those rows and every column, an index into `cells`
    cells: list[Cell]
    merges: Sequence[Merge] = ()
    unsaved_formulas: Sequence[tuple[int, int]] = ()  # by row and column

    def of_rows(self, rows: Ints | Bools | slice) -> Self:
        return self._replace(numbers=self.numbers[rows], codes=self.codes[rows])

    def rows(self) -> Iterator[Row]:
        """The rows as CSV would have them: all of one width."""
        for number, codes in zip(self.numbers.tolist(), self.codes, strict=True):
            yield Row(number, number, [self.cells[code].text for code in codes.tolist()])

    def column(self, index: int) -> Cells:
        held, codes = np.unique(self.codes[:, index], return_inverse=True)
        return packed([self.cells[code] for code in held.tolist()], codes)

    def with_labels_as(self, convert: Callable[[Cell], Cell]) -> Self:
        """The sheet with each labelled cell converted; the very same sheet if it has none."""
        if Labelled not in map(type, self.cells):
            return self
        return self._replace(cells=[convert(cell) if isinstance(cell, Labelled) else cell for cell in self.cells])

    def with_merges_filled(self, header: Sequence[str]) -> Self:
        """Puts each merged cell in all its rows, as it is shown. A workbook keeps it in the first alone."""
        codes = self.codes.copy()
        filled_to: dict[int, int] = {}  # for each column, since the merges of a damaged file may overlap
        for top, left, bottom, right in sorted(self.merges):
            if not 0 < left <= min(len(header), codes.shape[1]):
                continue
            is_side_note = right > left and not header[left - 1]  # a box beside the rows, which says nothing of each
            start, stop = np.searchsorted(self.numbers, [top, bottom + 1])
            if filled_to.get(left, 0) <= start < stop and self.numbers[start] == top and not is_side_note:
                codes[start:stop, left - 1] = codes[start, left - 1]
                filled_to[left] = stop
        return self._replace(codes=codes)


def check_area(name: str, sheet_name: str, rows: int, columns: int, most_cells: int) -> None:
    if rows * columns > most_cells:
        raise VsaError(
            f"{name}: the sheet {shown(sheet_name)} spans {rows:,} rows and {columns:,} columns, past the limit of "
            f"{most_cells:,} cells for a file of its size; clear any stray cell far from the table, or save it as CSV"
        )
