"""What a sheet says of its cells, besides their values."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from vsatool.readers.batches.cells import Cell, cell_of

_LAST_DAY = 2_957_000  # near the end of the year 9999
_DAY_SECONDS = 86_400


class Position(NamedTuple):
    row: int  # both from 1
    column: int


class Merge(NamedTuple):
    """Cells that are shown as one, from the top left to the bottom right."""

    first: Position
    last: Position


class NumberFormat(NamedTuple):
    """A workbook keeps 15% as 0.15, and 00501 as 501."""

    is_percentage: bool = False
    digit_mask: str = ""
    epoch: datetime | None = None  # for a date that calamine takes for a number
    is_time: bool = False  # likewise
    currency: str = ""  # its sign or code, which only a column of several currencies shows

    def show(self, value: float) -> Cell | None:
        """None if the format makes no difference to this value."""
        if self.is_percentage:
            percentage = f"{value * 100:.15g}"
            return Cell(f"{percentage}%", cell_of(float(percentage)).number)
        if self.digit_mask:
            return self._padded(value)
        if self.currency or not 0 <= value < _LAST_DAY:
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
