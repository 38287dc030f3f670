"""Columns as lines of text. Users' text stays text in a terminal and in a spreadsheet."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vsatool.cli.terminal import printable

Columns = Mapping[str, Sequence[Any]]
_WIDEST_CELL = 40  # in a table, but for its last column
_NUMBER = re.compile(r"[-+]?[$€£]?[\d.,]*(?:[eE][-+]?\d+)?%?")
_NEEDS_CARE = {"\t": re.compile('¦[-=+@"]').search, ",": re.compile('¦[-=+@]|[,;"]').search}


def _text(value: Any, digits: int = 6) -> str:
    if isinstance(value, float):
        return f"{value:.{digits}f}" if digits < 6 and 1e-3 <= abs(value) < 1e6 else f"{value:.{digits}g}"
    if isinstance(value, dict):
        return "; ".join(f"{name}={_text(share, digits)}" for name, share in value.items())
    return "" if value is None else str(value)


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return "'" + text if text[:1] in "=+-@" and not _NUMBER.fullmatch(text) else text


def delimited(columns: Columns, gap: str) -> list[str]:
    """A line for the names, then one for each row."""
    rows = zip(*(_cells(column, gap) for column in columns.values()), strict=True)
    return [gap.join(_cells(list(columns), gap)), *map(gap.join, rows)]


def _cells(column: Sequence[Any], gap: str) -> Iterable[str]:
    """Looking over a whole column at once is far quicker than taking care with each cell, which few need."""
    types = set(map(type, column))
    if types == {str} and (marked := "¦" + "¦".join(column)).isprintable() and not _NEEDS_CARE[gap](marked):
        return column
    if types in ({int}, {float}):
        return map(str if types == {int} else "{:.9g}".format, column)
    return map(_tsv_cell if gap == "\t" else _csv_cell, column)


def _tsv_cell(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:.9g}" if isinstance(value, float) else str(value)
    text = _inert(printable(value if isinstance(value, str) else _text(value)))
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text


def _csv_cell(value: Any) -> str:
    if isinstance(value, int | float):
        return _tsv_cell(value)
    text = _text(value)
    text = _inert(text if text.isprintable() else "\n".join(map(printable, re.split("\r\n?|\n", text))))
    return '"' + text.replace('"', '""') + '"' if re.search('[,;"\n]', text) else text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.category(c) in ("Mn", "Me", "Cf") else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def aligned(columns: Columns) -> list[str]:
    """A line for the names, then one for each row."""
    padded = []
    for number, (name, values) in enumerate(columns.items(), 1):
        digits = 12 if name in ("gap", "gap_days") else 4  # a gap is in its columns' own units, and is not rounded
        cells = [printable(_text(value, digits)) for value in (name, *values)]
        if name not in ("key", "explain", "snippet", "scores"):
            most = _WIDEST_CELL * (3 if number == len(columns) else 1)
            cells = [cell if len(cell) <= most else cell[: most - 1] + "…" for cell in cells]
        width, right = max(map(_width, cells)), not any(isinstance(value, str | dict) for value in values)
        gaps = [" " * (width - _width(cell)) for cell in cells]
        padded.append([gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    return ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]
