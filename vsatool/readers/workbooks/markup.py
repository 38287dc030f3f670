"""What a sheet says of its cells besides their values: number formats, formulas and merged cells."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from vsatool.core.batch import Cells
from vsatool.readers.typed_cells import Cell, cell_of, compacted
from vsatool.readers.workbooks.labels import labelled

_LAST_DAY = 2_957_000  # near the end of the year 9999
_DAY_SECONDS = 86_400


class Position(NamedTuple):
    row: int  # both from 1
    column: int


class Merge(NamedTuple):
    """Cells that are shown as one, from the top left to the bottom right."""

    first: Position
    last: Position


class Labelled(Cell):
    """A cell whose text has a currency or a unit that its number lacks."""

    __slots__ = ()


def with_labels_as(rows: dict[int, list[Cell]], convert: Callable[[Cell], Cell]) -> dict[int, list[Cell]]:
    """The rows with each labelled cell converted; the very same rows if they have none."""
    if not any(Labelled in map(type, cells) for cells in rows.values()):
        return rows
    converted = {}
    for number, cells in rows.items():
        converted[number] = [convert(cell) if isinstance(cell, Labelled) else cell for cell in cells]
    return converted


class NumberFormat(NamedTuple):
    """A workbook keeps 15% as 0.15, and 00501 as 501."""

    is_percentage: bool = False
    digit_mask: str = ""
    epoch: datetime | None = None  # for a date that calamine takes for a number
    is_time: bool = False  # for a time that calamine takes for a number
    label: str = ""  # a currency or a unit
    factor: float = 1  # that turns the stored number into a count of the label
    sides: tuple[str, str] = ("", "")  # the CR or DR of a positive number, and of a negative one

    def show(self, value: float) -> Cell | None:
        """The cell as this format shows the value, or None if the format makes no difference."""
        if self.is_percentage:
            percentage = f"{value * 100:.15g}"
            return Cell(f"{percentage}%", cell_of(float(percentage)).number)
        if self.digit_mask:
            return self._padded(value)
        side = self.sides[value < 0]
        if self.label or side:
            return Labelled(labelled(value * self.factor, self.label, side), value)
        if not 0 <= value < _LAST_DAY:
            return None
        elapsed = timedelta(seconds=round(value * _DAY_SECONDS))
        if self.is_time and value < 1:
            return cell_of(elapsed)
        return cell_of(self.epoch + elapsed) if self.epoch else None

    def _padded(self, value: float) -> Cell | None:
        if value < 0 or value % 1 != 0:
            return None
        width = self.digit_mask.count("0")
        text = str(int(value)).zfill(width)
        if len(text) > width:
            return Cell(text)
        return Cell(self.digit_mask.replace("0", "{}").format(*text))


@dataclass
class Markup:
    formats: dict[tuple[int, int], NumberFormat] = field(default_factory=dict)  # by row and column
    formulas: list[Position] = field(default_factory=list)  # but for those that gave text, which may be empty
    merges: list[Merge] = field(default_factory=list)
    last_row: int = 0  # that holds a value
    last_column: int = 0


def merged_records(merges: Iterable[Merge], rows: Sequence[int], header: Sequence[str]) -> dict[int, list[slice]]:
    """For each column, from 0, the runs of records that share a cell. `rows` are the records' numbers in the sheet."""
    runs: dict[int, list[slice]] = defaultdict(list)
    for merge in sorted(merges):
        column = merge.first.column - 1
        if not 0 <= column < len(header) or _is_side_note(merge, header[column]):
            continue
        start = bisect_left(rows, merge.first.row)
        stop = bisect_left(rows, merge.last.row + 1)
        if stop - start < 2 or rows[start] != merge.first.row:  # the latter starts in the header, or in a blank row
            continue
        overlaps = column in runs and start < runs[column][-1].stop  # as only a damaged file does
        if not overlaps:
            runs[column].append(slice(start, stop))
    return runs


def _is_side_note(merge: Merge, column_name: str) -> bool:
    """A box of several columns under no name stands beside the rows, and says nothing of each."""
    return merge.last.column > merge.first.column and not column_name


def filled_down(cells: Cells, runs: Iterable[slice]) -> Cells:
    """The column with each merged cell in all its rows, as it is shown. A workbook keeps it in the first alone."""
    codes = cells.codes.copy()
    for run in runs:
        codes[run] = codes[run.start]
    return compacted(cells._replace(codes=codes))
