"""Telling the separator and the header of delimited text from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from vsatool.core import limits
from vsatool.core.errors import VsaError, shown
from vsatool.core.messages import setting
from vsatool.readers.headers import Header, Row, find_header, sample

_DELIMITERS = ",\t;|"
_EXCEL_HINT = re.compile(r'"?sep=(?P<delimiter>[^"\r\n])"?[\r\n]')


class Dialect(NamedTuple):
    delimiter: str
    header: Header


class CsvReader(Protocol):
    @property
    def line_num(self) -> int: ...

    def __iter__(self) -> Iterator[list[str]]: ...


class _Fit(NamedTuple):
    """How well a separator suits a text. The greater is the better."""

    share: float  # of the rows that it cuts into the usual number of cells
    unlike_prose: bool
    width: int


def csv_reader(text: str, delimiter: str, strict: bool = True) -> CsvReader:
    csv.field_size_limit(limits.CELL_CHARACTERS)
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)


def sniff(name: str, text: str, delimiter: str | None, header_row: int | None) -> Dialect:
    """Whatever the settings `delimiter` and `header_row` leave open is told from `text`."""
    delimiter = _guess_delimiter(text, header_row) if delimiter is None else _checked_delimiter(delimiter)
    rows = sample(_rows(text, delimiter), header_row)
    header = find_header(name, "line", rows, header_row, _is_like_prose(text, delimiter))
    return Dialect(delimiter, header)


def _checked_delimiter(delimiter: str) -> str:
    if delimiter in ("tab", "\\t"):
        return "\t"
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise VsaError(f"{setting('delimiter')} must be one ASCII character or the word tab, not {shown(delimiter)}")
    return delimiter


def _guess_delimiter(text: str, header_row: int | None) -> str:
    hint = _EXCEL_HINT.match(text)
    if hint:
        return _checked_delimiter(hint["delimiter"])
    return max(_DELIMITERS, key=lambda delimiter: _fit(text, delimiter, header_row))


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """Reads leniently: the real reading names the faults."""
    reader = csv_reader(text, delimiter, strict=False)
    first_line = 1
    try:
        for cells in reader:
            yield Row(first_line, reader.line_num, [cell.strip() for cell in cells])
            first_line = reader.line_num + 1
    except csv.Error:
        return


def _is_like_prose(text: str, delimiter: str) -> bool:
    return text.count(delimiter + " ") == text.count(delimiter)


def _fit(text: str, delimiter: str, header_row: int | None) -> _Fit:
    widths = [len(row.cells) for row in sample(_rows(text, delimiter), header_row)]
    cut_widths = Counter(width for width in widths if width > 1)
    if not cut_widths:
        return _Fit(0, delimiter == ",", 0)
    [(width, count)] = cut_widths.most_common(1)
    share = count / len(widths)
    if widths[0] == 1 and share < 0.5:  # one column, with the odd separator in its text
        return _Fit(-1, False, 0)
    return _Fit(share, delimiter == "\t" or not _is_like_prose(text, delimiter), width)
