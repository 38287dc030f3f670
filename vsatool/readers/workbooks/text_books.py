"""Workbooks that are text, and that many programs name .xls: HTML tables, and Excel 2003's XML (SpreadsheetML)."""

import io
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from lxml import etree

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.batching import check_width, distinct_names
from vsatool.readers.extractors.web_pages import declared_charset
from vsatool.readers.files.decoding import decoded
from vsatool.readers.typed_cells import BLANK, Cell, cell_of
from vsatool.readers.workbooks.number_formats import EPOCH_1900, EPOCH_1904, NumberFormat, format_of
from vsatool.readers.workbooks.sheets import Merge, Sheet, check_area

Element = Any  # lxml has no types

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"
_SPREADSHEET_ML = re.compile(r"<(?:\w+:)?Workbook\s")
_SPREADSHEET_START = 4096  # characters, within which the root element opens
_DAY_OF_TIMES = datetime(1899, 12, 31)  # which SpreadsheetML gives to a time of day
_NAMED_FORMATS = {
    "Percent": "0%",
    "Euro Currency": "€0",
    **dict.fromkeys(["General Date", "Long Date", "Medium Date", "Short Date"], "yyyy-mm-dd"),
    **dict.fromkeys(["Long Time", "Medium Time", "Short Time"], "hh:mm"),
}
_MOST_COLSPAN, _MOST_ROWSPAN = 1000, 65534  # as in the HTML standard
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_LINE_BREAKS = {"br", "p", "div", "li"}
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class _Box(NamedTuple):
    """A cell, and the rows and columns that it covers."""

    cell: Cell
    width: int = 1
    height: int = 1
    column: int = 0  # from 1; or 0 for the next free one


class _Grid:
    """Lays out the rows of one sheet, past the cells that reach down from above."""

    def __init__(self, title: str = "") -> None:
        self.title = title
        self.is_visible = True
        self.last_row = 0
        self.cells: list[Cell] = []  # that are filled
        self.rows, self.columns = array("q"), array("q")  # of those cells
        self.merges: list[Merge] = []
        self._covered_to: dict[int, int] = {}  # the last covered row of each column

    def add_row(self, boxes: Iterable[_Box]) -> None:
        self.last_row += 1
        column = 1
        for cell, width, height, given_column in boxes:
            column = given_column or column
            while self._covered_to.get(column, 0) >= self.last_row:
                column += 1
            if cell.text:
                self.cells.append(cell)
                self.rows.append(self.last_row)
                self.columns.append(column)
            if height > 1:
                merge = Merge(self.last_row, column, self.last_row + height - 1, column + width - 1)
                self.merges.append(merge)
                self._covered_to |= dict.fromkeys(range(column, min(merge.right, limits.COLUMNS) + 1), merge.bottom)
            column += width


class TextBook:
    """An open workbook, as `Workbook` is. Each table of a page is a sheet."""

    def __init__(self, name: str, data: bytes, encoding: str | None) -> None:
        self._name = name
        self._most_cells = min(max(len(data), limits.SMALL_SHEET_CELLS), limits.SHEET_CELLS)
        grids: list[_Grid] = []
        for page in _pages_in(data) if data.startswith(b"MIME-Version:") else [data]:
            markup = decoded(page, encoding, declared_charset(page)).text.strip()
            file = io.BytesIO(markup.encode())
            grids += _worksheets(file) if _SPREADSHEET_ML.search(markup, 0, _SPREADSHEET_START) else _tables(name, file)
        if not grids:
            raise VsaError(f"{name}: is HTML or XML that holds no table; save it as CSV or as .xlsx")
        names = distinct_names([grid.title or f"Table {number}" for number, grid in enumerate(grids, 1)])
        self._grids = dict(zip(names, grids, strict=True))
        self.is_visible = {title: grid.is_visible for title, grid in self._grids.items()}

    def sheet(self, name: str) -> Sheet:
        grid = self._grids[name]
        numbers, rows = np.unique(grid.rows, return_inverse=True)
        width = max(grid.columns, default=0)
        check_width(self._name, width)
        check_area(self._name, name, len(numbers), width, self._most_cells)
        codes = np.zeros((len(numbers), width), np.int32)
        codes[rows, np.asarray(grid.columns) - 1] = np.arange(len(rows)) + 1
        return Sheet(name, numbers, codes, [BLANK, *grid.cells], grid.merges)


def _tables(name: str, file: io.BytesIO) -> list[_Grid]:
    """A row is dropped once it is read, so a table within a cell is no part of that cell's text."""
    grids: dict[Element, _Grid] = {}
    footers = []  # which HTML 4 puts before the body
    tags = ["tr", "thead"]  # the latter may hold cells with no row around them
    rows = etree.iterparse(file, tag=tags, html=True, encoding="utf-8", huge_tree=True, remove_comments=True)
    for _, row in rows:
        table = next(row.iterancestors("table"), row.getroottree().getroot())
        if table not in grids:
            caption = table.find("caption")
            grids[table] = _Grid("" if caption is None else _html_box(caption).cell.text)
        boxes = list(map(_html_box, row.iter("td", "th")))
        if row.getparent().tag == "tfoot":
            footers.append((grids[table], boxes))
        elif boxes or row.tag == "tr":
            grids[table].add_row(boxes)
        row.clear()
    for fault in rows.error_log.filter_from_fatals():  # after which the parser drops the rest
        raise VsaError(f"{name}, line {fault.line}: cannot be read as HTML ({fault.message}); save it as CSV")
    for grid, boxes in footers:
        grid.add_row(boxes)
    return [grid for grid in grids.values() if grid.cells]


def _worksheets(file: io.BytesIO) -> Iterator[_Grid]:
    grid = _Grid()
    formats: dict[str, NumberFormat] = {}  # by the id of their style
    column_styles: dict[int, str] = {}
    epoch = EPOCH_1900
    tags = ["{*}Date1904", "{*}Style", "{*}Column", "{*}Row", "{*}Worksheet"]
    for _, element in etree.iterparse(file, tag=tags, encoding="utf-8", resolve_entities=False):
        tag = etree.QName(element).localname
        if tag == "Row":
            grid.last_row = (_count(element, "Index") or grid.last_row + 1) - 1
            grid.add_row(_xml_boxes(element, column_styles, formats))
            grid.last_row += _count(element, "Span")
        elif tag == "Worksheet":
            grid.title = _attribute(element, "Name")
            grid.is_visible = "Hidden" not in element.findtext("{*}WorksheetOptions/{*}Visible", "")
            yield grid
            grid, column_styles = _Grid(), {}
        elif tag == "Column":
            first = _count(element, "Index") or next(reversed(column_styles), 0) + 1
            last = min(first + _count(element, "Span"), limits.COLUMNS)
            column_styles |= dict.fromkeys(range(first, last + 1), _attribute(element, "StyleID"))
        elif tag == "Date1904":
            epoch = EPOCH_1904
        else:
            style = _attribute(element, "ID")
            formats[style] = formats.get(_attribute(element, "Parent"), NumberFormat())
            for number_format in element.iterfind("{*}NumberFormat"):
                code = _attribute(number_format, "Format")
                formats[style] = format_of(_NAMED_FORMATS.get(code, code), epoch)
        element.clear()


def _pages_in(data: bytes) -> Iterator[bytes]:
    """Excel's "single file web page" is a MIME message, with a page for each sheet."""
    from email import message_from_bytes

    for part in message_from_bytes(data).walk():
        page = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(page, bytes) and page.strip():
            yield page


def _html_box(element: Element) -> _Box:
    lines = (" ".join(line.split()) for line in _shown_text(element).split("\0"))
    cell = cell_of("\n".join(filter(None, lines)))
    if not element.attrib:
        return _Box(cell)
    return _Box(cell, _span(element.get("colspan"), _MOST_COLSPAN), _span(element.get("rowspan"), _MOST_ROWSPAN))


def _span(attribute: str | None, most: int) -> int:
    digits = re.match(r"\s*0*([1-9][0-9]{0,8})", attribute) if attribute else None
    return min(int(digits[1]), most) if digits else 1


def _shown_text(element: Element) -> str:
    """The text with a NUL for each line break. Raised digits stay raised, so that a note's mark joins no number."""
    pieces = [element.text or ""]
    for child in element:
        is_unseen = child.tag in ("script", "style", "td", "th") or _HIDDEN.search(child.get("style", ""))
        if child.tag in _LINE_BREAKS and not is_unseen:
            pieces += ["\0", _shown_text(child), "\0"]
        elif not is_unseen:
            pieces.append(_shown_text(child))
        pieces.append(child.tail or "")
    text = "".join(pieces)
    is_exponent = element.tag == "sup" and text.isdigit()
    return text.translate(_RAISED) if is_exponent else text


def _attribute(element: Element, name: str) -> str:
    return element.get(_SS + name) or element.get(name, "")


def _count(element: Element, name: str) -> int:
    return max(int(_attribute(element, name) or 0), 0)


def _xml_boxes(row: Element, column_styles: dict[int, str], formats: dict[str, NumberFormat]) -> Iterator[_Box]:
    """A cell with no style has that of its row, or else of its column."""
    column = 1
    for element in row.iterfind("{*}Cell"):
        index, width = _count(element, "Index"), 1 + _count(element, "MergeAcross")
        column = index or column
        style = _attribute(element, "StyleID") or _attribute(row, "StyleID") or column_styles.get(column, "")
        data = element.find("{*}Data")
        cell = BLANK if data is None else _xml_cell(data, formats.get(style, NumberFormat()))
        yield _Box(cell, width, 1 + _count(element, "MergeDown"), index)
        column += width


def _xml_cell(data: Element, number_format: NumberFormat) -> Cell:
    """A cell that belies its type, as those of home-made writers do, is read as in CSV."""
    text, data_type = "".join(data.itertext()), _attribute(data, "Type")
    with suppress(ValueError):
        if data_type == "Number":
            number = int(text) if text.isdecimal() else float(text)
            return number_format.show(number) or cell_of(number)
        if data_type == "DateTime":
            moment = datetime.fromisoformat(text)
            is_time = moment.date() == _DAY_OF_TIMES.date()
            return cell_of(moment - _DAY_OF_TIMES if is_time else moment)
        if data_type == "Boolean":
            return cell_of(bool(int(text)))
    return cell_of(text)
