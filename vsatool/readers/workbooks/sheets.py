"""The sheets of a workbook, as cells. calamine reads the values of every kind of workbook."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from vsatool.core import limits
from vsatool.core.errors import VsaError, shown
from vsatool.readers.batches.cells import BLANK, Cell, cell_of
from vsatool.readers.files.archives import ZIP_MAGIC, check_unpacked_size
from vsatool.readers.workbooks import ods, xlsx
from vsatool.readers.workbooks.markup import Markup, Merge, NumberFormat, Position

_OPEN_DOCUMENT_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")  # which calamine leaves as text past a day
_LARGEST_SHOWN_IN_FULL = 1e18


class Sheet(NamedTuple):
    name: str
    rows: dict[int, list[Cell]]  # those that are not blank, by number
    unsaved_formulas: list[Position]
    merges: list[Merge]
    currencies: dict[int, dict[int, str]]  # those of number formats, by column and then by row


class Workbook:
    def __init__(self, name: str, data: bytes) -> None:
        self._name = name
        self._archive = _checked_archive(name, data) if data.startswith(ZIP_MAGIC) else None
        self._parts = self._archive.namelist() if self._archive else []
        try:
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        except PasswordError:
            raise VsaError(f"{name}: is protected by a password; save it without one") from None
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self.hidden = {sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible}

    def sheet(self, name: str) -> Sheet:
        markup = self._markup(name)
        self._check_area(name, markup.last_row, markup.last_column)  # before calamine sets aside room for it all
        is_binary = xlsx.WORKBOOK_PART not in self._parts and ods.CONTENT_PART not in self._parts
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=is_binary)
        if sheet.end:
            last_row, last_column = sheet.end
            self._check_area(name, last_row + 1, last_column + 1)
        rows = {}
        grid: Sequence[Sequence[object]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        for number, values in enumerate(grid, 1):
            cells = [self._cell(value, markup.formats.get((number, column))) for column, value in enumerate(values, 1)]
            if any(cell.text for cell in cells):
                rows[number] = cells
        unsaved_formulas = [position for position in markup.formulas if _is_blank(rows, position)]
        merges = _merges_in(sheet) if is_binary else markup.merges
        return Sheet(name, rows, unsaved_formulas, merges, _currencies_in(markup))

    def _markup(self, name: str) -> Markup:
        if self._archive and xlsx.WORKBOOK_PART in self._parts:
            return xlsx.read_markup(self._archive, name)
        if self._archive and ods.CONTENT_PART in self._parts:
            return ods.read_markup(self._archive, name)
        return Markup()

    def _check_area(self, sheet_name: str, rows: int, columns: int) -> None:
        if rows * columns > limits.SHEET_CELLS:
            raise VsaError(
                f"{self._name}: the sheet {shown(sheet_name)} spans {rows:,} rows and {columns:,} columns, past the "
                f"limit of {limits.SHEET_CELLS:,} cells; clear any stray cell far from the table, or save it as CSV"
            )

    def _cell(self, value: object, number_format: NumberFormat | None) -> Cell:
        if isinstance(value, str):
            return self._text_cell(value)
        if isinstance(value, CellError):
            return Cell(value.value)
        if isinstance(value, bool) or not isinstance(value, int | float):
            return cell_of(value)
        if number_format and (cell := number_format.show(value)):
            return cell
        if value % 1 == 0 and abs(value) < _LARGEST_SHOWN_IN_FULL:
            return cell_of(int(value))
        return cell_of(value)

    def _text_cell(self, text: str) -> Cell:
        if not text:
            return BLANK
        duration = _OPEN_DOCUMENT_DURATION.fullmatch(text)
        if duration and ods.CONTENT_PART in self._parts:
            sign, hours, minutes, seconds = duration.groups()
            length = timedelta(hours=int(hours), minutes=int(minutes), seconds=float(seconds))
            return cell_of(-length if sign else length)
        return cell_of(text.replace("\r\n", "\n").replace("\r", "\n"))


def _checked_archive(name: str, data: bytes) -> ZipFile:
    """Checksums are tested too, as calamine would read on past a size that is declared falsely."""
    archive = ZipFile(io.BytesIO(data))
    check_unpacked_size(name, archive.infolist(), len(data))
    if damaged := archive.testzip():
        raise BadZipFile(f"its part {damaged} is damaged")
    return archive


def _merges_in(sheet: CalamineSheet) -> list[Merge]:
    merges = []
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        merges.append(Merge(Position(top + 1, left + 1), Position(bottom + 1, right + 1)))
    return merges


def _currencies_in(markup: Markup) -> dict[int, dict[int, str]]:
    currencies: dict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), number_format in markup.formats.items():
        if number_format.currency:
            currencies[column][row] = number_format.currency
    return currencies


def _is_blank(rows: dict[int, list[Cell]], position: Position) -> bool:
    cells = rows.get(position.row, [])
    return position.column > len(cells) or not cells[position.column - 1].text
