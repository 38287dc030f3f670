"""The sheets of a workbook, as cells."""

import io
import re
from datetime import timedelta
from functools import cache
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from vsatool.core import limits
from vsatool.core.errors import VsaError, shown
from vsatool.readers.extractors.packages import Package
from vsatool.readers.files.archives import ZIP_MAGIC, check_unpacked_size
from vsatool.readers.files.library_process import LibraryProcess, memory_for
from vsatool.readers.typed_cells import BLANK, Cell, cell_of, clean
from vsatool.readers.workbooks import ods, xlsx
from vsatool.readers.workbooks.markup import Markup, Merge, NumberFormat, Position
from vsatool.readers.workbooks.values import Corner, SheetValues, open_workbook, read_sheet

_OPEN_DOCUMENT_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")  # which calamine leaves as text past a day
_LARGEST_SHOWN_IN_FULL = 1e18
_SPANNED_CELL_BYTES = 40  # calamine takes 32 for each cell up to the last row and column, blank or not
_FILLED_CELL_BYTES = 200  # about what a cell with a value takes, once it is read


class Sheet(NamedTuple):
    name: str
    rows: dict[int, list[Cell]]  # those that are not blank, by number
    unsaved_formulas: list[Position]
    merges: list[Merge]


class Workbook:
    """An open workbook. Its markup is scanned first, so that most sheets past a limit never reach calamine."""

    def __init__(self, name: str, data: bytes, process: LibraryProcess) -> None:
        self._name = name
        self._data = data
        self._process = process
        self._archive = _checked_archive(name, data) if data.startswith(ZIP_MAGIC) else None
        entries = self._archive.infolist() if self._archive else []
        self._parts = {entry.filename for entry in entries}
        self._memory = memory_for(len(data), sum(entry.file_size for entry in entries))
        self._open_document_markup = self._scan_open_document()
        is_visible = self._open()
        self._xlsx = _xlsx_in(data) if self._archive else None
        self.names = list(is_visible)
        self.hidden = {sheet for sheet in self.names if not is_visible[sheet]}

    def sheet(self, name: str) -> Sheet:
        markup = self._xlsx.markup(name) if self._xlsx else self._open_document_markup.get(name, Markup())
        self._check_area(name, markup)
        is_binary = not self._xlsx and ods.CONTENT_PART not in self._parts
        values = self._values(name, with_merges=is_binary)
        rows = self._rows_of(values, markup)
        unsaved_formulas = [position for position in markup.formulas if _is_blank(rows, position)]
        merges = _merges_between(values.merges) if is_binary else markup.merges
        return Sheet(name, rows, unsaved_formulas, merges)

    def _rows_of(self, values: SheetValues, markup: Markup) -> dict[int, list[Cell]]:
        """Empties `values` on the way, so that the sheet is not held twice."""
        text_cell = cache(self._text_cell)  # so that the cells which share a long text do not each copy it
        rows = {}
        for number in list(values.rows):
            cells = []
            for column, value in enumerate(values.rows.pop(number), 1):
                if isinstance(value, str):
                    cells.append(text_cell(value))
                else:
                    cells.append(_typed_cell(value, markup.formats.get((number, column))))
            if any(cell.text for cell in cells):
                rows[number] = cells
        return rows

    def _open(self) -> dict[str, bool]:
        is_visible = self._process.call(self._name, self._memory, open_workbook, self._name, self._data)
        self._is_open = True
        return is_visible

    def _values(self, sheet_name: str, with_merges: bool) -> SheetValues:
        if not self._is_open:
            self._open()
        try:
            return self._process.call(self._name, self._memory, read_sheet, sheet_name, with_merges)
        except VsaError:
            self._is_open = False  # as its process is gone
            raise

    def _scan_open_document(self) -> dict[str, Markup]:
        """calamine unfolds all the sheets of such a workbook as it opens it."""
        if not self._archive or ods.CONTENT_PART not in self._parts:
            return {}
        most_cells = self._memory // _FILLED_CELL_BYTES
        try:
            sheets = ods.read_markup(self._archive, most_cells)
        except ods.TooManyCells:
            raise VsaError(
                f"{self._name}: its repeated cells pass the limit of {most_cells:,} for a file of its size; "
                "if it is genuine, save it as CSV"
            ) from None
        for sheet_name, markup in sheets.items():
            self._check_area(sheet_name, markup)
        return sheets

    def _check_area(self, sheet_name: str, markup: Markup) -> None:
        rows, columns = markup.last_row, markup.last_column
        most_cells = min(self._memory // _SPANNED_CELL_BYTES, limits.SHEET_CELLS)
        if rows * columns > most_cells:
            raise VsaError(
                f"{self._name}: the sheet {shown(sheet_name)} spans {rows:,} rows and {columns:,} columns, past the "
                f"limit of {most_cells:,} cells for a file of its size; clear any stray cell far from the table, "
                "or save it as CSV"
            )

    def _text_cell(self, text: str) -> Cell:
        if not text:
            return BLANK
        if self._open_document_markup and (duration := _OPEN_DOCUMENT_DURATION.fullmatch(text)):
            sign, hours, minutes, seconds = duration.groups()
            length = timedelta(hours=int(hours), minutes=int(minutes), seconds=float(seconds))
            return cell_of(-length if sign else length)
        return Cell(clean(text.replace("\r\n", "\n").replace("\r", "\n")))


def _typed_cell(value: object, number_format: NumberFormat | None) -> Cell:
    if type(value) is not float and type(value) is not int:
        return cell_of(value)
    if number_format and (cell := number_format.show(value)):
        return cell
    if value % 1 == 0 and abs(value) < _LARGEST_SHOWN_IN_FULL:
        return cell_of(int(value))
    return cell_of(value)


def _xlsx_in(data: bytes) -> xlsx.Book | None:
    package = Package(data, "a workbook")
    part = package.top_part("officeDocument", "xl/workbook.xml")
    return xlsx.Book(package, part) if part in package and not part.endswith(".bin") else None


def _checked_archive(name: str, data: bytes) -> ZipFile:
    """Checksums are tested too, as calamine would read on past a size that is declared falsely."""
    archive = ZipFile(io.BytesIO(data))
    check_unpacked_size(name, archive.infolist(), len(data))
    if damaged := archive.testzip():
        raise BadZipFile(f"its part {damaged} is damaged")
    return archive


def _merges_between(corners: list[tuple[Corner, Corner]]) -> list[Merge]:
    merges = []
    for (top, left), (bottom, right) in corners:
        merges.append(Merge(Position(top + 1, left + 1), Position(bottom + 1, right + 1)))
    return merges


def _is_blank(rows: dict[int, list[Cell]], position: Position) -> bool:
    cells = rows.get(position.row, [])
    return position.column > len(cells) or not cells[position.column - 1].text
