"""A table that fits a terminal: which columns are shown, how wide each is, and where the snippet goes."""

import os
import shutil
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import click
from msgspec import Struct

from vsatool.cli.cells import OutputColumn, Role, table_text
from vsatool.cli.wrapping import ShownText, clipped, wrapped
from vsatool.core.messages import counted

_GAP = "  "
_NARROWEST_TERMINAL = 10
_NARROWEST_TEXT = 24  # for a cell that wraps, if its column is to be worth showing
_NARROWEST_NAMED = 14
_NARROWEST_KEY = 8
_NARROWEST_PASSAGE = 50  # beside the other columns; with less room, it goes below them
_LONGEST_NAME = 24
_MOST_LINES = 3  # of a field
_FAVOURED = (Role.NAMED, Role.MATCHED, Role.MAIN)
_FIELDS = (*_FAVOURED, Role.FIELD, Role.MINOR)
_REMEDY = "--format csv shows all"


class _Measured(Struct):
    name: ShownText
    cells: list[ShownText]
    role: Role
    holds_text: bool
    full_width: int
    width: int  # at first the least at which it is worth showing

    @classmethod
    def of(cls, column: OutputColumn) -> "_Measured":
        texts = [table_text(column.name, value) for value in column.values]
        highlights = column.highlights or [()] * len(texts)
        cells = list(map(ShownText.of, texts, highlights))
        name = clipped(ShownText.of(column.name), _LONGEST_NAME)
        holds_text = any(isinstance(value, str | dict) for value in column.values)
        full_width = max(text.width for text in (name, *cells))
        width = full_width
        if column.role == Role.PASSAGE:
            width = min(full_width, _NARROWEST_PASSAGE)
        elif column.role != Role.WHOLE and holds_text and not column.brief:
            width = min(full_width, _NARROWEST_TEXT)
        return cls(name, cells, column.role, holds_text, full_width, width)

    def lines(self, row: int) -> list[ShownText]:
        return wrapped(self.cells[row], self.width, _MOST_LINES if self.role in _FIELDS else None)


def fitted(columns: Sequence[OutputColumn]) -> list[str]:
    """A line for the names, some for each row, and one that says what is left out."""
    room = max(shutil.get_terminal_size().columns, _NARROWEST_TERMINAL)
    has_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    shown = [_Measured.of(column) for column in columns]
    below: list[_Measured] = []
    left_out: list[_Measured] = []
    if _total_width(shown) > room:
        below = [column for column in shown if column.role == Role.PASSAGE]
        beside = [column for column in shown if column.role != Role.PASSAGE]
        if _total_width(beside) > room:
            beside = [_Measured.of(_in_brief(column)) for column in columns if column.role != Role.PASSAGE]
        shown, left_out = _chosen(beside, room)
    _share_out(shown, room)

    header = _line(shown, [clipped(column.name, column.width) for column in shown], has_colour)
    lines = [click.style(header, bold=True) if has_colour else header]
    indent = min(shown[0].width + len(_GAP), room // 8)
    for row in range(len(shown[0].cells)):
        for texts in zip_longest(*(column.lines(row) for column in shown), fillvalue=ShownText("")):
            lines.append(_line(shown, texts, has_colour))
        for column in below:
            lines += _lines_below(column.cells[row], indent, room, has_colour)
    if left_out:
        note = _note(left_out, room)
        lines.append(click.style(note, dim=True) if has_colour else note)
    return lines


def _in_brief(column: OutputColumn) -> OutputColumn:
    return column._replace(values=column.brief) if column.brief else column


def _total_width(columns: Sequence[_Measured]) -> int:
    gaps = len(_GAP) * (len(columns) - 1)
    return gaps + sum(column.width for column in columns)


def _chosen(columns: Sequence[_Measured], room: int) -> tuple[list[_Measured], list[_Measured]]:
    """Those that are shown and those that are left out. If any are, those that matter most come first."""
    if _total_width(columns) <= room:
        return list(columns), []
    by_role = sorted(columns, key=lambda column: column.role)
    shown = [column for column in by_role if column.role == Role.WHOLE]
    others = by_role[len(shown) :]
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
        is_outranked = column.role == Role.MINOR and bool(left_out)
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
        if column.role in _FAVOURED and needed <= spare:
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
    for roles in ((Role.WHOLE,), (Role.PASSAGE,), _FIELDS):
        wanting = [column for column in columns if column.role in roles and column.width < column.full_width]
        if not wanting:
            continue
        most = _fair_width([column.full_width - column.width for column in wanting], room - _total_width(columns))
        for column in wanting:
            column.width = min(column.width + most, column.full_width)


def _line(columns: Sequence[_Measured], texts: Sequence[ShownText], has_colour: bool) -> str:
    """Text stands to the left, and numbers to the right."""
    cells = []
    for column, text in zip(columns, texts, strict=True):
        cell = text.styled() if has_colour else text.plain
        padding = " " * (column.width - text.width)
        cells.append(cell + padding if column.holds_text else padding + cell)
    return _GAP.join(cells).rstrip()


def _lines_below(text: ShownText, indent: int, room: int, has_colour: bool) -> Iterator[str]:
    if text.plain:
        for line in wrapped(text, room - indent):
            yield " " * indent + (line.styled() if has_colour else line.plain)


def _note(left_out: Sequence[_Measured], room: int) -> str:
    count = counted(len(left_out), "more column")
    room_for_names = room - len(f"{count} (); {_REMEDY}")
    if room_for_names < _NARROWEST_KEY:
        return clipped(ShownText(f"{count}; {_REMEDY}"), room).plain
    names = ShownText(", ".join(column.name.plain for column in left_out))
    return f"{count} ({clipped(names, room_for_names).plain}); {_REMEDY}"
