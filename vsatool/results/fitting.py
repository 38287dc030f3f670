"""The format `table`: which columns are shown, how wide each is, and where the snippet goes."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from itertools import zip_longest
from typing import Any, NamedTuple

from msgspec import Struct

from vsatool.core.errors import counted
from vsatool.results.cell_text import Columns, as_text, printable
from vsatool.results.wrapping import BOLD, DIM, RESET, ShownText, Span, clipped, width_of, wrapped


class Priority(IntEnum):
    """What a column is to a reader. Where room is short, the first matters most."""

    WHOLE = 0  # such as the rank, key and score
    NAMED = 1  # a field that the query named
    MATCHED = 2
    MAIN = 3  # what tells one file or message from another, such as its title
    FIELD = 4
    MINOR = 5  # shown only if all else is
    PASSAGE = 6  # which is never left out, since it can go below its row


class ShownColumn(NamedTuple):
    name: str
    values: Sequence[Any]
    priority: Priority = Priority.WHOLE
    highlights: Sequence[Sequence[Span]] = ()  # for each value, or for none
    brief: Sequence[str] = ()  # what stands for the values, uncut, where room is short
    clip: Callable[[ShownText, int], ShownText] | None = None  # cuts a cell to one line, in place of wrapping it
    runs_on: bool = False  # whether it stands to the right, with no gap before the next column


_GAP = "  "
_NARROWEST_TERMINAL = 10
_NARROWEST_TEXT = 24  # for a cell that wraps, if its column is to be worth showing
_NARROWEST_NAMED = 14
_NARROWEST_KEY = 8
_NARROWEST_PASSAGE = 50  # beside the other columns; with less room, it goes below them
_LONGEST_NAME = 24
_MOST_LINES = 3  # of a field
_FAVOURED = (Priority.NAMED, Priority.MATCHED, Priority.MAIN)
_FIELDS = (*_FAVOURED, Priority.FIELD, Priority.MINOR)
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


class _Cells(NamedTuple):
    """A column's `ShownText`, in parts. Making one for each cell would take longer than all the rest of a table."""

    plain: list[str]
    widths: list[int]
    highlights: list[tuple[Span, ...]]  # for each cell, or for none

    @classmethod
    def of(cls, column: ShownColumn) -> "_Cells":
        format_float = "{:.12g}".format if column.name in _NEVER_ROUNDED else _rounded
        texts = [value if isinstance(value, str) else as_text(value, format_float) for value in column.values]
        highlights = []
        if column.highlights:
            cells = list(map(ShownText.of, texts, column.highlights))
            texts = [cell.plain for cell in cells]
            highlights = [cell.highlights for cell in cells]
        elif not "".join(texts).isprintable():
            texts = list(map(printable, texts))
        return cls(texts, list(map(width_of, texts)), highlights)

    def at(self, row: int) -> ShownText:
        return ShownText(self.plain[row], self.highlights[row] if self.highlights else ())

    def written(self, has_colour: bool) -> list[str]:
        if has_colour and self.highlights:
            return [self.at(row).styled() for row in range(len(self.plain))]
        return self.plain


class _Measured(Struct):
    name: ShownText
    cells: _Cells
    priority: Priority
    holds_text: bool
    full_width: int
    width: int  # at first the least at which it is worth showing
    clip: Callable[[ShownText, int], ShownText] | None
    runs_on: bool

    @classmethod
    def of(cls, column: ShownColumn, longest_name: int = _LONGEST_NAME) -> "_Measured":
        cells = _Cells.of(column)
        name = clipped(ShownText.of(column.name), longest_name)
        holds_text = any(isinstance(value, str | dict | list | tuple) for value in column.values)
        full_width = max([name.width, *cells.widths])
        width = full_width
        if column.priority == Priority.PASSAGE:
            width = min(full_width, _NARROWEST_PASSAGE)
        elif column.priority != Priority.WHOLE and holds_text and not column.brief:
            width = min(full_width, _NARROWEST_TEXT)
        return cls(name, cells, column.priority, holds_text, full_width, width, column.clip, column.runs_on)

    def lines(self, has_colour: bool) -> tuple[list[str], dict[int, list[str]]]:
        """Each cell's first line, and by row the further lines of those that wrap. All are padded."""
        first_lines = self._padded(self.cells.written(has_colour), self.cells.widths)
        further_lines = {}
        too_wide = [row for row, width in enumerate(self.cells.widths) if width > self.width]
        for row in too_wide:
            first_lines[row], *rest = self.padded(self._narrowed(self.cells.at(row)), has_colour)
            if rest:
                further_lines[row] = rest
        return first_lines, further_lines

    def padded(self, lines: Sequence[ShownText], has_colour: bool) -> list[str]:
        texts = [line.styled() if has_colour else line.plain for line in lines]
        return self._padded(texts, [line.width for line in lines])

    def _narrowed(self, cell: ShownText) -> list[ShownText]:
        if self.clip:
            return [self.clip(cell, self.width)]
        return wrapped(cell, self.width, _MOST_LINES if self.priority in _FIELDS else None)

    def _padded(self, texts: Sequence[str], widths: Sequence[int]) -> list[str]:
        """Text stands to the left, and numbers to the right."""
        paddings = [" " * (self.width - width) for width in widths]
        pairs = zip(texts, paddings, strict=True)
        if self.runs_on:
            return [padding + text for text, padding in pairs]
        if self.holds_text:
            return [text + padding + _GAP for text, padding in pairs]
        return [padding + text + _GAP for text, padding in pairs]


class _Layout(NamedTuple):
    beside: list[_Measured]
    below: Sequence[_Measured] = ()
    left_out: Sequence[_Measured] = ()


def table_lines(columns: Sequence[ShownColumn], on_terminal: bool, remedy: str = "") -> list[str]:
    """A line for the names, some for each row, and one that says what is left out, followed by `remedy`."""
    if not columns:
        return []
    room = max(shutil.get_terminal_size().columns, _NARROWEST_TERMINAL)
    has_colour = on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    shown, below, left_out = _fitted(columns, room) if on_terminal else _unfitted(columns)

    header = _line(shown, [clipped(column.name, column.width) for column in shown], has_colour)
    lines = [BOLD + header + RESET if has_colour else header]
    indent = min(shown[0].width + len(_GAP), room // 8)
    first_lines, further_lines = zip(*(column.lines(has_colour) for column in shown), strict=True)
    wrapping_rows = set().union(*further_lines)
    for row, cells in enumerate(zip(*first_lines, strict=True)):
        lines.append("".join(cells).rstrip())
        if row in wrapping_rows:
            lines += _continued(shown, [by_row.get(row, []) for by_row in further_lines])
        for column in below:
            lines += _lines_below(column.cells.at(row), indent, room, has_colour)
    if left_out and len(lines) > 1:
        note = _note(left_out, room, remedy)
        lines.append(DIM + note + RESET if has_colour else note)
    return lines


def _unfitted(columns: Sequence[ShownColumn]) -> _Layout:
    """A pipe has no width to fit, so it gets every column and a line a row, with long cells shortened."""
    shown = [_Measured.of(column, _WIDEST_IN_A_PIPE) for column in columns]
    for column, measured in zip(columns, shown, strict=True):
        measured.width = measured.full_width
        if column.clip is None and column.name not in _NEVER_SHORTENED:
            widest = _WIDEST_LAST_IN_A_PIPE if column is columns[-1] else _WIDEST_IN_A_PIPE
            measured.width = min(measured.width, widest)
            measured.clip = clipped
    return _Layout(shown)


def _fitted(columns: Sequence[ShownColumn], room: int) -> _Layout:
    layout = _Layout([_Measured.of(column) for column in columns])
    if _total_width(layout.beside) > room:
        below = [column for column in layout.beside if column.priority == Priority.PASSAGE]
        beside = [column for column in layout.beside if column.priority != Priority.PASSAGE]
        if _total_width(beside) > room:
            beside = [_Measured.of(_in_brief(column)) for column in columns if column.priority != Priority.PASSAGE]
        shown, left_out = _chosen(beside, room)
        layout = _Layout(shown, below, left_out)
    _share_out(layout.beside, room)
    return layout


def _in_brief(column: ShownColumn) -> ShownColumn:
    return column._replace(values=column.brief) if column.brief else column


def _total_width(columns: Sequence[_Measured]) -> int:
    gaps = len(_GAP) * (len(columns) - 1)
    return gaps + sum(column.width for column in columns)


def _chosen(columns: Sequence[_Measured], room: int) -> tuple[list[_Measured], list[_Measured]]:
    """Those that are shown and those that are left out. If any are, those that matter most come first."""
    if _total_width(columns) <= room:
        return list(columns), []
    by_priority = sorted(columns, key=lambda column: column.priority)
    shown = [column for column in by_priority if column.priority == Priority.WHOLE]
    others = by_priority[len(shown) :]
    favoured = _favoured(shown, others, room)
    _narrow(shown, room - sum(len(_GAP) + column.width for column in favoured), _NARROWEST_TEXT)
    _narrow(shown + favoured, room, _NARROWEST_NAMED)
    _narrow(shown, room, _NARROWEST_KEY)
    while len(shown) > 1 and _total_width(shown) > room:
        others.insert(0, shown.pop())
    _narrow(shown, room, 2)
    left_out: list[_Measured] = []
    for column in others:
        spare = room - _total_width(shown) - len(_GAP)
        is_outranked = column.priority == Priority.MINOR and bool(left_out)
        if column.width <= spare and not is_outranked:
            shown.append(column)
        else:
            left_out.append(column)
    return shown, left_out


def _favoured(whole: Sequence[_Measured], others: Sequence[_Measured], room: int) -> list[_Measured]:
    """The fields that are worth wrapping the key and each other for, as far as that makes room for them."""
    gaps = len(_GAP) * (len(whole) - 1)
    spare = room - gaps - sum(map(_least_width, whole))
    favoured = []
    for column in others:
        needed = len(_GAP) + _least_width(column)
        if column.priority in _FAVOURED and needed <= spare:
            favoured.append(column)
            spare -= needed
    return favoured


def _least_width(column: _Measured) -> int:
    return min(column.width, _NARROWEST_NAMED) if column.holds_text else column.width


def _narrow(columns: Sequence[_Measured], room: int, narrowest: int) -> None:
    """Takes what is lacking from the widest text. Numbers stay whole, unless one is all that is left."""
    texts = [column for column in columns if column.holds_text or len(columns) == 1]
    excess = _total_width(columns) - room
    if excess <= 0 or not texts:
        return
    widths = [column.width for column in texts]
    cap = _fair_width(widths, sum(widths) - excess)
    for column in texts:
        column.width = min(column.width, max(cap, narrowest))


def _fair_width(widths: Sequence[int], room: int) -> int:
    """The most that any may have, for all to fit."""
    for index, width in enumerate(sorted(widths)):
        share = room // (len(widths) - index)
        if width > share:
            return share
        room -= width
    return max(widths)


def _share_out(columns: Sequence[_Measured], room: int) -> None:
    """Spare room goes to the key, then to the snippet, and then evenly to whatever else would wrap."""
    for priorities in ((Priority.WHOLE,), (Priority.PASSAGE,), _FIELDS):
        wanting = [column for column in columns if column.priority in priorities and column.width < column.full_width]
        if not wanting:
            continue
        most = _fair_width([column.full_width - column.width for column in wanting], room - _total_width(columns))
        for column in wanting:
            column.width = min(column.width + most, column.full_width)


def _line(columns: Sequence[_Measured], texts: Sequence[ShownText], has_colour: bool) -> str:
    cells = [column.padded([text], has_colour)[0] for column, text in zip(columns, texts, strict=True)]
    return "".join(cells).rstrip()


def _continued(columns: Sequence[_Measured], further_lines: Sequence[list[str]]) -> Iterator[str]:
    """A row's lines after its first. A cell that has ended is blank in them."""
    blanks = [column.padded([ShownText("")], has_colour=False)[0] for column in columns]
    for cells in zip_longest(*further_lines):
        yield "".join(cell or blank for cell, blank in zip(cells, blanks, strict=True)).rstrip()


def _lines_below(text: ShownText, indent: int, room: int, has_colour: bool) -> Iterator[str]:
    if text.plain:
        for line in wrapped(text, room - indent):
            yield " " * indent + (line.styled() if has_colour else line.plain)


def _note(left_out: Sequence[_Measured], room: int, remedy: str) -> str:
    count = counted(len(left_out), "more column")
    room_for_names = room - len(f"{count} (){remedy}")
    if room_for_names < _NARROWEST_KEY:
        return clipped(ShownText(f"{count}{remedy}"), room).plain
    names = ShownText(", ".join(column.name.plain for column in left_out))
    return f"{count} ({clipped(names, room_for_names).plain}){remedy}"
