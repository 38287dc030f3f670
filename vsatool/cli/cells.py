"""Columns as lines of text. Users' text stays text in a terminal and in a spreadsheet."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from vsatool.cli.terminal import printable

Columns = Mapping[str, Sequence[Any]]

_WIDEST_CELL = 40
_WIDEST_LAST_CELL = 120
_NEVER_SHORTENED = ("key", "explain", "snippet", "scores")
_NEVER_ROUNDED = ("gap", "gap_days")  # which are in their columns' own units
_DIGITS = 6
_TABLE_DIGITS = 4
_UNROUNDED_DIGITS = 12
_format_float = "{:.9g}".format  # in TSV and CSV

_FORMULA_SIGNS = "-=+@－＝＋＠﹣﹦﹢﹫"  # also in full width and small, which Excel may take for the plain ones
_NUMBER = r"[-+][\d.,]+[eE][-+]?\d+"  # whose exponent is neither a sum nor a reference
_CALL_OR_LINK = r"[^\W\d][\d.]*\s*\(|\||![^\s!]|[\w']\s*!\s*[\w$']+\d|\[[^\[\]]*\]\S|://|\\\\"
_OPERATION = r"""[\w)"%]\s*[+*^&=<>]+\s*[-\d($"]|\w[+*^&=<>]\w"""
_REFERENCE = r"(?i)[-+@/*^&=<>:,(]\s{0,9}\$?[a-z]{1,3}(?:\$?\d+\b|:\$?[a-z]{1,3}\b)"
_QUANTITY = r"[-+][\d.,]+ ?[^\W\d]"  # no formula starts so, and the s2 of m/s2 is no reference
_CELL_START = "¦"  # put before each cell, when a whole column is searched at once
_SUSPECT_START = f"{_CELL_START} *[{_FORMULA_SIGNS}]"
_NEEDS_CARE = {"\t": f'{_SUSPECT_START}|{_CELL_START}"', ",": f'{_SUSPECT_START}|[,;"]'}


class Role(IntEnum):
    """What a column is to a reader. Where room is short, the first matters most."""

    WHOLE = 0  # such as the rank, key and score
    NAMED = 1  # a field that the query named
    MATCHED = 2
    MAIN = 3  # what tells one file or message from another, such as its title
    FIELD = 4
    MINOR = 5  # shown only if all else is
    PASSAGE = 6  # which is never left out, since it can go below its row


class OutputColumn(NamedTuple):
    name: str
    values: Sequence[Any]
    role: Role
    highlights: Sequence[Sequence[tuple[int, int]]] = ()  # for each value, or for none
    brief: Sequence[str] = ()  # what stands for the values, uncut, where room is short


def delimited(columns: Columns, delimiter: str) -> list[str]:
    """A line for the names, then one for each row."""
    names = _delimited_cells(list(columns), delimiter)
    cells = [_delimited_cells(column, delimiter) for column in columns.values()]
    rows = zip(*cells, strict=True)
    return [delimiter.join(names), *map(delimiter.join, rows)]


def _delimited_cells(column: Sequence[Any], delimiter: str) -> Iterable[str]:
    """Looking over a whole column at once is far quicker than taking care with each cell, which few need."""
    types = set(map(type, column))
    if types == {int}:
        return map(str, column)
    if types == {float}:
        return map(_format_float, column)
    if types == {str}:
        joined = _CELL_START + _CELL_START.join(column)
        if joined.isprintable() and not re.search(_NEEDS_CARE[delimiter], joined):
            return column
    return map(_tsv_cell if delimiter == "\t" else _csv_cell, column)


def _tsv_cell(value: object) -> str:
    if isinstance(value, float):
        return _format_float(value)
    text = _inert(printable(_as_text(value)))
    return _quoted(text) if text.startswith('"') else text


def _csv_cell(value: object) -> str:
    if isinstance(value, float):
        return _format_float(value)
    text = _as_text(value)
    if not text.isprintable():
        lines = re.split("\r\n?|\n", text)
        text = "\n".join(map(printable, lines))
    text = _inert(text)
    return _quoted(text) if re.search('[,;"\n]', text) else text


def _inert(text: str) -> str:
    """A spreadsheet does not run a cell that starts with an apostrophe."""
    return "'" + text if _would_run(text) else text


def _would_run(text: str) -> bool:
    """Every spreadsheet runs what follows `=`. Excel also tries what follows + - or @, where most text does nothing."""
    text = text.strip()
    if len(text) < 2 or text[0] not in _FORMULA_SIGNS:
        return False
    text = unicodedata.normalize("NFKC", text)
    if text.startswith("="):
        return True
    if re.fullmatch(_NUMBER, text):
        return False
    if re.search(_CALL_OR_LINK, text) or re.search(_OPERATION, text):
        return True
    is_quantity = re.match(_QUANTITY, text) and not re.match(_NUMBER, text)
    return not is_quantity and re.search(_REFERENCE, text) is not None


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _as_text(value: object, digits: int = _DIGITS) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        return _rounded(value, digits)
    if isinstance(value, dict):
        return "; ".join(f"{name}={_as_text(share, digits)}" for name, share in value.items())
    return str(value)


def _rounded(value: float, digits: int) -> str:
    """In a table, numbers of ordinary size have equally many decimals, so that their points line up."""
    if digits == _TABLE_DIGITS and 1e-3 <= abs(value) < 1e6:
        return f"{value:.{digits}f}"
    return f"{value:.{digits}g}"


def table_text(column: str, value: object) -> str:
    return _as_text(value, _UNROUNDED_DIGITS if column in _NEVER_ROUNDED else _TABLE_DIGITS)


def aligned(columns: Columns) -> list[str]:
    """For a table in a pipe, which has no width to fit: a line for the names, then one for each row."""
    last_name = list(columns)[-1]
    padded = [_aligned_cells(name, values, is_last=name == last_name) for name, values in columns.items()]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def _aligned_cells(name: str, values: Sequence[object], is_last: bool) -> list[str]:
    """The name and the values, at one width: text to the left, and numbers to the right."""
    cells = [printable(table_text(name, value)) for value in (name, *values)]
    if name not in _NEVER_SHORTENED:
        longest = _WIDEST_LAST_CELL if is_last else _WIDEST_CELL
        cells = [shortened(cell, longest) for cell in cells]
    holds_text = any(isinstance(value, str | dict) for value in values)
    column_width = max(map(width_of, cells))
    padded = []
    for cell in cells:
        padding = " " * (column_width - width_of(cell))
        padded.append(cell + padding if holds_text else padding + cell)
    return padded


def shortened(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    return text[: longest - 1] + "…"


def width_of(text: str) -> int:
    """How many of a terminal's columns the text takes."""
    if text.isascii():
        return len(text)
    return sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):  # combining marks and invisible controls
        return 0
    if unicodedata.east_asian_width(character) in ("W", "F"):  # wide and full-width
        return 2
    return 1
