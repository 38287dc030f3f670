"""The format `table`: which columns are shown, how wide each is, and where the snippet goes."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from itertools import zip_longest
from operator import attrgetter
from typing import Any

from msgspec import Struct

from vsatool.core.errors import counted
from vsatool.results import wrapping
from vsatool.results.cell_text import Columns, as_text, printable
from vsatool.results.wrapping import BOLD, DIM, RESET, Span, clipped, highlighted, width_of, wrapped


class Priority(IntEnum):
    """What a column is to a reader. Where room is short, the first matters most."""

    WHOLE = 0  # such as the rank, key and score
    NAMED = 1  # a field that the query named
    MATCHED = 2
    MAIN = 3  # what tells one file or message from another, such as its title
    FIELD = 4
    PASSAGE = 5  # which is never left out, since it can go below its row


class ShownColumn(Struct):
    name: str
    values: Sequence[Any]
    priority: Priority = Priority.WHOLE
    highlights: Sequence[Sequence[Span]] = ()  # for each value, or for none
    clip: Callable[[str, int], str] | None = None  # cuts a cell to one line, in place of wrapping it
    runs_on: bool = False  # whether it stands to the right, with no gap before the next column


_GAP = "  "
_NARROWEST_TERMINAL = 10
_USUAL_FIELD_WIDTH = 24  # at which a field that wraps is worth showing; also that of the longest name
_USUAL_PASSAGE_WIDTH = 50  # beside the other columns; with less room, it goes below them
# How narrow all text may become, to make room for a column that matters so much.
_SQUEEZED_WIDTHS = {Priority.WHOLE: 8, Priority.NAMED: 14, Priority.MATCHED: 14, Priority.MAIN: 14}
_MOST_LINES = 3  # of a field
_WIDEST_IN_A_PIPE = 40
_WIDEST_LAST_IN_A_PIPE = 120
_NEVER_SHORTENED = ("key", "explain", "snippet", "scores")
_NEVER_ROUNDED = ("gap", "gap_days")  # which are in their columns' own units


def plain_columns(columns: Columns) -> list[ShownColumn]:
    """Shares and scores by name are long, and so may go below their row."""
    shown = []
    for name, values in columns.items():
        is_long = any(isinstance(value, dict) for value in values)
        shown.append(ShownColumn(name, values, Priority.PASSAGE if is_long else Priority.WHOLE))
    return shown


def _rounded(value: float) -> str:
    """Numbers of ordinary size have equally many decimals, so that their points line up."""
    return f"{value:.4f}" if 1e-3 <= abs(value) < 1e6 else f"{value:.4g}"


class _Measured:
    """A column as text, and the width that it is given."""

    def __init__(self, column: ShownColumn, longest_name: int) -> None:
        format_float = "{:.12g}".format if column.name in _NEVER_ROUNDED else _rounded
        texts = [value if isinstance(value, str) else as_text(value, format_float) for value in column.values]
        if column.highlights:
            texts = list(map(highlighted, texts, column.highlights))
        elif not "".join(texts).isprintable():
            texts = list(map(printable, texts))
        self.cells = texts
        self.name = clipped(printable(column.name), longest_name)
        self.priority, self.clip, self._runs_on = column.priority, column.clip, column.runs_on
        self.holds_text = any(isinstance(value, str | dict | list | tuple) for value in column.values)
        is_plain = not column.highlights and all(map(str.isascii, texts))
        self._widths = list(map(len if is_plain else width_of, texts))
        self.width = self.full_width = max([width_of(self.name), *self._widths])

    def lines(self) -> tuple[list[str], dict[int, list[str]]]:
        """Each cell's first line, and by row the further lines of those that wrap. All are padded."""
        first_lines = list(map(self.padded, self.cells, self._widths))
        further_lines = {}
        most_lines = None if self.priority in (Priority.WHOLE, Priority.PASSAGE) else _MOST_LINES
        for row in [row for row, width in enumerate(self._widths) if width > self.width]:
            cell = self.cells[row]
            if self.clip:
                first_lines[row] = self.padded(self.clip(cell, self.width))
            else:
                first_lines[row], *further_lines[row] = map(self.padded, wrapped(cell, self.width, most_lines))
        return first_lines, further_lines

    def padded(self, text: str, width: int = 0) -> str:
        """Text stands to the left, and numbers to the right. `width` is the text's, if that is known."""
        padding = " " * (self.width - (width or width_of(text)))
        if self._runs_on:
            return padding + text
        return text + padding + _GAP if self.holds_text else padding + text + _GAP


def table_lines(columns: Sequence[ShownColumn], on_terminal: bool, remedy: str = "") -> list[str]:
    """A line for the names, some for each row, and one that says what is left out, followed by `remedy`."""
    if not columns:
        return []
    room = max(shutil.get_terminal_size().columns, _NARROWEST_TERMINAL)
    beside, below, left_out = _fitted(columns, room) if on_terminal else (_unfitted(columns), [], [])
    header = "".join(column.padded(clipped(column.name, column.width)) for column in beside).rstrip()
    lines = list(_lines_of_rows(beside, below, room))
    notes = [_note(left_out, room, remedy)] if left_out and lines else []
    if not on_terminal or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return [header, *map(wrapping.uncoloured, lines), *notes]
    dimmed = [DIM + note + RESET for note in notes]
    return [BOLD + header + RESET, *map(wrapping.coloured, lines), *dimmed]


def _lines_of_rows(beside: Sequence[_Measured], below: Sequence[_Measured], room: int) -> Iterator[str]:
    indent = min(beside[0].width + len(_GAP), room // 8)
    first_lines, further_lines = zip(*(column.lines() for column in beside), strict=True)
    wrapping_rows = set().union(*further_lines)
    blanks = [column.padded("") for column in beside]
    for row, cells in enumerate(zip(*first_lines, strict=True)):
        yield "".join(cells).rstrip()
        if row in wrapping_rows:
            for rest in zip_longest(*(by_row.get(row, ()) for by_row in further_lines)):
                yield "".join(cell or blank for cell, blank in zip(rest, blanks, strict=True)).rstrip()
        for column in below:
            yield from (" " * indent + line for line in wrapped(column.cells[row], room - indent))


def _note(left_out: Sequence[_Measured], room: int, remedy: str) -> str:
    count = counted(len(left_out), "more column")
    room_for_names = room - len(f"{count} (){remedy}")
    if room_for_names < _SQUEEZED_WIDTHS[Priority.WHOLE]:
        return clipped(f"{count}{remedy}", room)
    names = ", ".join(column.name for column in left_out)
    return f"{count} ({clipped(names, room_for_names)}){remedy}"


def _unfitted(columns: Sequence[ShownColumn]) -> list[_Measured]:
    """A pipe has no width to fit, so it gets every column and a line a row, with long cells shortened."""
    shown = [_Measured(column, _WIDEST_IN_A_PIPE) for column in columns]
    for column in shown:
        if column.clip is None and column.name not in _NEVER_SHORTENED:
            column.width = min(column.width, _WIDEST_LAST_IN_A_PIPE if column is shown[-1] else _WIDEST_IN_A_PIPE)
            column.clip = clipped
    return shown


def _fitted(columns: Sequence[ShownColumn], room: int) -> tuple[list[_Measured], list[_Measured], list[_Measured]]:
    """The columns that stand side by side, those that go below them, and those that are left out."""
    beside = [_Measured(column, _USUAL_FIELD_WIDTH) for column in columns]
    for column in beside:
        usual_width = _USUAL_PASSAGE_WIDTH if column.priority == Priority.PASSAGE else _USUAL_FIELD_WIDTH
        is_whole = column.priority == Priority.WHOLE or not column.holds_text
        column.width = min(column.width, room if is_whole else usual_width)
    below, left_out = [], []
    if _total_width(beside) > room:
        below = [column for column in beside if column.priority == Priority.PASSAGE]
        beside = [column for column in beside if column.priority != Priority.PASSAGE]
    if _total_width(beside) > room:
        first, *others = sorted(beside, key=attrgetter("priority"))
        beside = [first]
        for column in others:
            if _squeeze([*beside, column], room, _SQUEEZED_WIDTHS.get(column.priority, room)):
                beside.append(column)
            else:
                left_out.append(column)
    _share_out(beside, room)
    return beside, below, left_out


def _total_width(columns: Sequence[_Measured]) -> int:
    gaps = len(_GAP) * (len(columns) - 1)
    return gaps + sum(column.width for column in columns)


def _squeeze(columns: Sequence[_Measured], room: int, narrowest: int) -> bool:
    """Makes the columns fit by narrowing the widest text, and returns whether that could be done."""
    texts = [column for column in columns if column.holds_text and column.width > narrowest]
    excess = _total_width(columns) - room
    if excess > sum(column.width - narrowest for column in texts):
        return False
    for _ in range(excess):
        max(texts, key=attrgetter("width")).width -= 1
    return True


def _share_out(columns: Sequence[_Measured], room: int) -> None:
    """Spare room goes to the snippet, and then evenly to whatever else would wrap."""
    for _ in range(room - _total_width(columns)):
        wanting = [column for column in columns if column.width < column.full_width]
        passages = [column for column in wanting if column.priority == Priority.PASSAGE]
        if wanting:
            min(passages or wanting, key=attrgetter("width")).width += 1
