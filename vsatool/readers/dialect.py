"""Telling a CSV file's separator and header from its first lines."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

from vsatool.analysis.dates import read_date
from vsatool.analysis.numbers import is_missing, parse_number, read_number
from vsatool.analysis.tokens import fold
from vsatool.core import limits
from vsatool.core.errors import VsaError, shown

_DELIMITERS = ",\t;|"
_SAMPLE_ROWS = 200
_TITLE_ROWS = 30

Record = tuple[int, int, list[str]]  # first line, last line, cells


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    names: tuple[str, ...]  # as typed, so perhaps blank or repeated
    data_line: int  # the first line below the header
    title: str = ""  # what was skipped above the header


def reader(text: str, delimiter: str, strict: bool = True) -> Any:
    csv.field_size_limit(limits.CELL_CHARACTERS)
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)


def parse_delimiter(delimiter: str | None) -> str | None:
    delimiter = "\t" if delimiter in ("tab", "\\t") else delimiter
    if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0'):
        raise VsaError(f"--delimiter must be one ASCII character or the word tab, not {shown(delimiter)}")
    return delimiter


def sniff(name: str, text: str, delimiter: str | None, header_row: int | None) -> Dialect:
    """`header_row` is the header's line, or 0 for a file with none."""
    if delimiter is None and header_row is None and re.match(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:', text):
        raise VsaError(f"{name}: is JSON, and a table must be CSV, a workbook or Parquet; convert it first")
    if not delimiter:
        hint = re.match(r'"?sep=([^"\r\n])"?[\r\n]', text)  # Excel's
        delimiter = parse_delimiter(hint[1]) if hint else max(_DELIMITERS, key=lambda one: _fit(text, one, header_row))
    assert delimiter
    rows = _sample(text, delimiter, header_row)
    if not rows:
        raise VsaError(
            f"{name}: " + (f"has no line {header_row}; check --header-row" if header_row else "the file is empty")
        )
    width = Counter(len(cells) for _, _, cells in rows).most_common(1)[0][0]
    if max(width, len(rows[0][2])) > limits.COLUMNS:
        raise VsaError(f"{name}: has more than the limit of {limits.COLUMNS:,} columns; keep those that matter")
    if header_row == 0:
        return Dialect(delimiter, ("",) * width, 1)
    skipped = 0 if header_row else _title_rows(rows)
    if not header_row:
        _check_header(name, rows, skipped, text, delimiter)
    _, last_line, names = rows[skipped]
    title = " ".join(filter(None, rows[0][2])) if skipped else ""
    only_hint = skipped == 1 and title.startswith("sep=")
    return Dialect(delimiter, tuple(names), last_line + 1, "" if only_hint else title)


def _records(text: str, delimiter: str) -> Iterator[Record]:
    """Reads leniently: the real reading names the faults."""
    rows, first = reader(text, delimiter, strict=False), 1
    try:
        for cells in rows:
            yield first, rows.line_num, [cell.strip() for cell in cells]
            first = rows.line_num + 1
    except csv.Error:
        return


def _sample(text: str, delimiter: str, header_row: int | None) -> list[Record]:
    wanted = (record for record in _records(text, delimiter) if record[0] >= (header_row or 0) and any(record[2]))
    return list(islice(wanted, _SAMPLE_ROWS))


def _fit(text: str, delimiter: str, header_row: int | None) -> tuple[float, bool, int]:
    """The share of rows that a separator cuts into the usual number of cells; then whether that looks like prose."""
    rows = _sample(text, delimiter, header_row)
    widths = Counter(len(cells) for _, _, cells in rows if len(cells) > 1)
    if not widths:
        return 0, delimiter == ",", 0
    width, count = widths.most_common(1)[0]
    if len(rows[0][2]) == 1 and count < len(rows) / 2:  # one column, with the odd separator in its text
        return -1, False, 0
    return count / len(rows), delimiter == "\t" or text.count(delimiter + " ") < text.count(delimiter), width


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_quantity(cell: str) -> bool:
    return len(cell) < 60 and (any(read_number(cell, mark) is not None for mark in ".,") or any(read_date(cell)))


def _title_rows(rows: list[Record]) -> int:
    """How many rows stand above the header: titles, comments and lines such as `Exported by:,Ann`."""
    usual = max(sorted(_filled(cells) for _, _, cells in rows)[len(rows) // 2], _filled(rows[min(1, len(rows) - 1)][2]))
    skipped = 0
    for number, (_, last, cells) in enumerate(rows[:-1][:_TITLE_ROWS]):
        next_line, _, below = rows[number + 1]
        gap = next_line > last + 1
        lone = _filled(cells) == 1 and usual > 1 and (bool(cells[0]) or len(cells) > 2)
        remark = cells[0].startswith(("#", "//", "sep=")) or cells[0].endswith(":")
        if lone and len(cells) == len(below) and not gap and any(map(_is_quantity, below)):
            break  # a header that leaves some columns unnamed
        over_one_column = number == 0 and gap and usual == 1 and len(rows) > 2 and rows[2][0] == next_line + 1
        over_names = (
            cells[0].startswith("# ") and any(map(_is_quantity, rows[-1][2])) and not any(map(_is_quantity, below))
        )
        if lone or over_names or (remark and _filled(cells) < usual) or (over_one_column and " " in cells[0]):
            skipped = number + 1
        elif _filled(cells) >= usual:
            break
        elif gap and _filled(cells) < _filled(below) and not any(map(_is_quantity, below)):
            skipped = number + 1  # a block of details, set off by a blank line
    return skipped


def _is_like_its_body(header: list[str], typed: dict[int, list[str]]) -> bool:
    """Whether columns of numbers or dates start with one more such value. Names like 2019, 2020 are none."""
    names = [header[column] for column in typed]
    if not all(map(_is_quantity, filter(None, names))):
        return False
    if len(names) > 1 and all(a.isdecimal() and b == str(int(a) + 1) for a, b in pairwise(names)):
        return False
    alike = 0
    for name, cells in zip(names, typed.values(), strict=True):
        value, *values = (parse_number(cell, ".") for cell in (name, *cells))
        if name and (math.isnan(value) or math.isnan(values[0])):
            alike += math.isnan(value) and math.isnan(values[0])  # both are dates
        else:
            alike += min(map(abs, values)) / 4 <= abs(value) <= max(map(abs, values)) * 4 or value == min(values) - 1
    return alike > len(names) / 2


def _check_header(name: str, rows: list[Record], skipped: int, text: str, delimiter: str) -> None:
    """Refuses a header that could as well be data, or that goes on for a second row."""
    line, _, header = rows[skipped]
    body = [cells for _, _, cells in rows[skipped + 1 : skipped + 21]]
    typed = {
        column: cells
        for column in range(min(map(len, [header, *body])))
        if (cells := [row[column] for row in body[1:] if not is_missing(row[column])]) and all(map(_is_quantity, cells))
    }
    if body and (all(map(_is_quantity, filter(None, header))) or (not skipped and _is_like_its_body(header, typed))):
        hint = f"--header-row {rows[0][0]} --delimiter tab if the file has one column, " if skipped else ""
        raise VsaError(
            f"{name}, line {line}: holds values where column names should be; give {hint}"
            f"--header-row 0 if there is no header, or --header-row {line} if this is it"
        )
    bare_title = skipped == 1 and len(rows[0][2]) == 1 and line == rows[0][1] + 1 and rows[0][2][0][0].isalnum()
    prose = text.count(delimiter + " ") == text.count(delimiter)
    if bare_title and (any(_is_quantity(header[column]) for column in typed) or (prose and not typed)):
        raise VsaError(
            f"{name}, line {rows[0][0]}: could be a title or the header of one column; give --header-row {line} for "
            f"a title, or --header-row {rows[0][0]} --delimiter tab for one column"
        )
    if not typed or len(body) < 3 or any(_is_quantity(cell) for cell in body[0]):
        return
    labels = {fold(body[0][column]) for column in typed if not is_missing(body[0][column])}
    only_units = labels and len(header) > 1 and _filled(body[0]) == _filled([body[0][column] for column in typed])
    if len(labels) > 1 or only_units or (len(typed) > 1 and set(body[0]) - {""} == {"-"}):
        second = rows[skipped + 1][0]
        raise VsaError(
            f"{name}, line {second}: looks like a second header row, of names or units; give --header-row {second} "
            f"if it holds the names, delete it if it holds units, or give --header-row {line} if it is data"
        )
