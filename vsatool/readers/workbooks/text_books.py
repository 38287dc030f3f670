"""Workbooks that are text, and that many programs name .xls: HTML tables, and Excel 2003's XML (SpreadsheetML)."""

import io
import re
from collections.abc import Iterator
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
from vsatool.readers.workbooks.sheets import Merge, Sheet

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
_SHEET_COLUMNS = 16_384  # as in Excel
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_LINE_BREAKS = {"br", "p", "div", "li"}
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class _Box(NamedTuple):
    """A cell, and the rows and columns that it covers."""

    cell: Cell
    width: int = 1
    height: int = 1
    column: int | None = None  # from 1; None for the next free one


class _Grid:
    """Lays out the rows of one sheet, past the cells that reach down from above."""

    def __init__(self, book: "TextBook") -> None:
        self._book = book
        self.title = ""
        self.rows: dict[int, list[Cell]] = {}
        self.merges: list[Merge] = []
        self.last_row = 0
        self._covered_to: dict[int, int] = {}  # the last covered row of each column
        self._width = 0
        self._area = 0

    def add_row(self, boxes: list[_Box]) -> None:
        self.last_row += 1
        cells: list[Cell] = []
        column = 1
        for box in boxes:
            column = box.column or column
            while self._covered_to.get(column, 0) >= self.last_row:
                column += 1
            if box.cell.text or box.height > 1:
                check_width(self._book.name, column + box.width - 1)
            if box.cell.text:
                cells += [BLANK] * (column - 1 - len(cells))
                cells.append(box.cell)
            if box.height > 1:
                self._cover(column, box)
            column += box.width
        if cells:
            self.rows[self.last_row] = cells
            self._width = max(self._width, len(cells))
            area = self._width * len(self.rows)
            self._book.count_cells(area - self._area)
            self._area = area

    def _cover(self, column: int, box: _Box) -> None:
        merge = Merge(self.last_row, column, self.last_row + box.height - 1, column + box.width - 1)
        self.merges.append(merge)
        self._covered_to |= dict.fromkeys(range(column, merge.right + 1), merge.bottom)

    def sheet(self, name: str) -> Sheet:
        cells = [BLANK]
        codes = np.zeros((len(self.rows), self._width), np.int32)
        numbers = sorted(self.rows)
        for row_codes, row in zip(codes, map(self.rows.__getitem__, numbers), strict=True):
            row_codes[: len(row)] = range(len(cells), len(cells) + len(row))
            cells += row
        return Sheet(name, np.array(numbers, np.int64), codes, cells, self.merges)


class TextBook:
    """An open workbook, as `Workbook` is. Each table of a page is a sheet."""

    def __init__(self, name: str, data: bytes, encoding: str | None) -> None:
        self.name = name
        self.hidden: set[str] = set()
        self._most_cells = min(max(len(data), limits.SMALL_SHEET_CELLS), limits.SHEET_CELLS)
        self._cells = 0
        is_mime = data.startswith(b"MIME-Version:")
        grids = []
        for page in _pages_in(data) if is_mime else [data]:
            markup = decoded(page, encoding, declared_charset(page)).text.strip()
            is_xml = _SPREADSHEET_ML.search(markup, 0, _SPREADSHEET_START)
            read = self._worksheets if is_xml else self._tables
            grids += read(io.BytesIO(markup.encode()))
        if not grids:
            raise VsaError(f"{name}: is HTML or XML that holds no table; save it as CSV or as .xlsx")
        self.names = distinct_names([grid.title or f"Table {number}" for number, grid in enumerate(grids, 1)])
        self._grids = dict(zip(self.names, grids, strict=True))

    def sheet(self, name: str) -> Sheet:
        return self._grids[name].sheet(name)

    def count_cells(self, count: int) -> None:
        self._cells += count
        if self._cells > self._most_cells:
            raise VsaError(
                f"{self.name}: its tables pass the limit of {self._most_cells:,} cells for a file of its size; "
                "save it as CSV"
            )

    def _tables(self, file: io.BytesIO) -> list[_Grid]:
        """A row is dropped once it is read, so a table within a cell is no part of that cell's text."""
        grids: dict[Element, _Grid] = {}
        footers = []  # which HTML 4 puts before the body
        tags = ["tr", "thead"]  # the latter may hold cells with no row around them
        rows = etree.iterparse(file, tag=tags, html=True, encoding="utf-8", huge_tree=True, remove_comments=True)
        for _, row in rows:
            table = next(row.iterancestors("table"), None)
            if table not in grids:
                grids[table] = _Grid(self)
                grids[table].title = _caption_of(table)
            boxes = list(map(_html_box, row.iter("td", "th")))
            if row.getparent().tag == "tfoot":
                footers.append((grids[table], boxes))
            elif boxes or row.tag == "tr":
                grids[table].add_row(boxes)
            row.clear()
        for fault in rows.error_log.filter_from_fatals():  # after which the parser drops the rest
            raise VsaError(f"{self.name}, line {fault.line}: cannot be read as HTML ({fault.message}); save it as CSV")
        for grid, boxes in footers:
            grid.add_row(boxes)
        return [grid for grid in grids.values() if grid.rows]

    def _worksheets(self, file: io.BytesIO) -> list[_Grid]:
        grids = [_Grid(self)]
        formats: dict[str, NumberFormat] = {}  # by the id of their style
        columns: list[str] = []  # the id of each one's style
        epoch = EPOCH_1900
        tags = ["{*}Date1904", "{*}Style", "{*}Column", "{*}Row", "{*}Worksheet"]
        for _, element in etree.iterparse(file, tag=tags, encoding="utf-8", resolve_entities=False):
            grid = grids[-1]
            tag = etree.QName(element).localname
            if tag == "Row":
                grid.last_row = int(_attribute(element, "Index") or grid.last_row + 1) - 1
                grid.add_row(list(_xml_boxes(element, columns, formats)))
                grid.last_row += int(_attribute(element, "Span") or 0)
            elif tag == "Worksheet":
                grid.title = _attribute(element, "Name")
                if "Hidden" in element.findtext("{*}WorksheetOptions/{*}Visible", ""):
                    self.hidden.add(grid.title)
                grids.append(_Grid(self))
                columns = []
            elif tag == "Column":
                first = int(_attribute(element, "Index") or len(columns) + 1)
                count = 1 + int(_attribute(element, "Span") or 0)
                columns += [""] * min(first - 1 - len(columns), _SHEET_COLUMNS)
                columns += [_attribute(element, "StyleID")] * min(count, _SHEET_COLUMNS)
                del columns[_SHEET_COLUMNS:]
            elif tag == "Date1904":
                epoch = EPOCH_1904
            else:
                style = _attribute(element, "ID")
                formats[style] = formats.get(_attribute(element, "Parent"), NumberFormat())
                for number_format in element.iterfind("{*}NumberFormat"):
                    code = _attribute(number_format, "Format")
                    formats[style] = format_of(_NAMED_FORMATS.get(code, code), epoch)
            element.clear()
        return grids[:-1]


def _pages_in(data: bytes) -> Iterator[bytes]:
    """Excel's "single file web page" is a MIME message, with a page for each sheet."""
    from email import message_from_bytes

    for part in message_from_bytes(data).walk():
        page = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(page, bytes) and page.strip():
            yield page


def _caption_of(table: Element) -> str:
    caption = None if table is None else table.find("caption")
    return "" if caption is None else _html_box(caption).cell.text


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


def _xml_boxes(row: Element, columns: list[str], formats: dict[str, NumberFormat]) -> Iterator[_Box]:
    """A cell with no style has that of its row, or else of its column."""
    column = 1
    for element in row.iterfind("{*}Cell"):
        column = int(_attribute(element, "Index") or column)
        column_style = columns[column - 1] if 0 < column <= len(columns) else ""
        style = _attribute(element, "StyleID") or _attribute(row, "StyleID") or column_style
        number_format = formats.get(style, NumberFormat())
        data = element.find("{*}Data")
        cell = BLANK
        if data is not None:
            cell = _xml_cell("".join(data.itertext()), _attribute(data, "Type"), number_format)
        width = 1 + int(_attribute(element, "MergeAcross") or 0)
        height = 1 + int(_attribute(element, "MergeDown") or 0)
        yield _Box(cell, width, height, int(_attribute(element, "Index") or 0))
        column += width


def _xml_cell(text: str, data_type: str, number_format: NumberFormat) -> Cell:
    """A cell that belies its type, as those of home-made writers do, is read as in CSV."""
    try:
        if data_type == "Number":
            number = int(text) if text.isdecimal() else float(text)
            return number_format.show(number) or cell_of(number)
        if data_type == "DateTime":
            moment = datetime.fromisoformat(text)
            is_time = moment.date() == _DAY_OF_TIMES.date()
            return cell_of(moment - _DAY_OF_TIMES if is_time else moment)
        if data_type == "Boolean":
            return cell_of(bool(int(text)))
    except ValueError:
        pass
    return cell_of(text)
