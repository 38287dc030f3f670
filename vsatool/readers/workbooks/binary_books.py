"""Workbooks that calamine reads: .xlsx, .xlsb, .xls and .ods."""

import re
from collections.abc import Sequence
from datetime import timedelta
from zipfile import BadZipFile

import numpy as np

from vsatool.core import limits
from vsatool.core.arrays import Bools, Ints
from vsatool.core.errors import VsaError
from vsatool.core.isolation import IsolatedProcess
from vsatool.readers.extraction import call_library, memory_for
from vsatool.readers.extractors.packages import Package
from vsatool.readers.files.archives import ZIP_MAGIC, check_unpacked_size
from vsatool.readers.typed_cells import BLANK, Cell, cell_of, numbered
from vsatool.readers.workbooks import ods, xlsx
from vsatool.readers.workbooks.number_formats import NumberFormat
from vsatool.readers.workbooks.sheets import Markup, Merge, Sheet, check_area
from vsatool.readers.workbooks.values import SheetValues, open_workbook, read_sheet

_OPEN_DOCUMENT_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")  # which calamine leaves as text past a day
_LARGEST_SHOWN_IN_FULL = 1e18
_SPANNED_CELL_BYTES = 40  # calamine takes 32 for each cell up to the last row and column, blank or not
_FILLED_CELL_BYTES = 200  # about what a cell with a value takes, once it is read


class Workbook:
    """An open workbook. Its markup is scanned first, so that most sheets past a limit never reach calamine."""

    def __init__(self, name: str, data: bytes, process: IsolatedProcess) -> None:
        self._name = name
        self._data = data
        self._process = process
        self._memory = memory_for(len(data))
        self._open_document: dict[str, Markup] = {}
        self._xlsx: xlsx.Book | None = None
        if data.startswith(ZIP_MAGIC):
            self._scan(Package(data, "a workbook"))
        self._open()

    def sheet(self, name: str) -> Sheet:
        markup = self._xlsx.markup(name) if self._xlsx else self._open_document.get(name, Markup())
        self._check_area(name, markup)
        values = self._values(name, with_merges=not (self._xlsx or self._open_document))
        for (top, left), (bottom, right) in values.merges:
            markup.merges.append(Merge(top + 1, left + 1, bottom + 1, right + 1))
        numbers = np.array(values.numbers, np.int64)
        codes = np.frombuffer(values.codes, np.int32).reshape(len(numbers), values.width)
        cells = self._cells(values.distinct, numbers, codes, markup)
        is_filled = np.array([bool(cell.text) for cell in cells])[codes]
        formulas = np.array(markup.formulas, np.int64).reshape(-1, 2)
        is_saved, saved = _in_matrix(numbers, values.width, formulas[:, 0], formulas[:, 1])
        is_saved[is_saved] = is_filled[saved]
        width = max(np.flatnonzero(is_filled.any(axis=0)), default=-1) + 1
        sheet = Sheet(name, numbers, codes[:, :width], cells, markup.merges, formulas[~is_saved].tolist())
        return sheet.of_rows(np.flatnonzero(is_filled.any(axis=1)))

    def _cells(self, values: list[object], numbers: Ints, codes: Ints, markup: Markup) -> list[Cell]:
        """A cell for each value. Where a value is in a format, `codes` are changed to a further cell for that pair."""
        formats, format_codes = numbered(markup.formats)
        is_within, places = _in_matrix(numbers, codes.shape[1], markup.formatted_rows, markup.formatted_columns)
        pairs = format_codes[is_within].astype(np.int64) * len(values) + codes[places]
        pairs, pair_codes = np.unique(pairs, return_inverse=True)
        codes[places] = len(values) + pair_codes
        is_held = np.zeros(len(values) + len(pairs), bool)
        is_held[codes] = True
        held_values = zip(values, is_held.tolist(), strict=False)
        cells = [self._cell(value) if held else BLANK for value, held in held_values]
        for pair in pairs.tolist():
            format_code, value_code = divmod(pair, len(values))
            cells.append(self._cell(values[value_code], formats[format_code]))
        return cells

    def _cell(self, value: object, number_format: NumberFormat | None = None) -> Cell:
        if isinstance(value, str):
            if self._open_document and (duration := _OPEN_DOCUMENT_DURATION.fullmatch(value)):
                sign, hours, minutes, seconds = duration.groups()
                length = timedelta(hours=int(hours), minutes=int(minutes), seconds=float(seconds))
                return cell_of(-length if sign else length)
            return cell_of(value.replace("\r\n", "\n").replace("\r", "\n"))
        if not isinstance(value, float | int):
            return cell_of(value)
        if number_format and (cell := number_format.show(value)):
            return cell
        is_whole = value % 1 == 0 and abs(value) < _LARGEST_SHOWN_IN_FULL
        return cell_of(int(value) if is_whole else value)

    def _open(self) -> None:
        self.is_visible = call_library(self._process, self._name, self._memory, open_workbook, self._name, self._data)
        self._is_open = True

    def _values(self, sheet_name: str, with_merges: bool) -> SheetValues:
        if not self._is_open:
            self._open()
        try:
            return call_library(self._process, self._name, self._memory, read_sheet, sheet_name, with_merges)
        except VsaError:
            self._is_open = False  # as its process is gone
            raise

    def _scan(self, package: Package) -> None:
        """Checksums are tested, as calamine would read on past a size that is declared falsely."""
        entries = package.archive.infolist()
        check_unpacked_size(self._name, entries, len(self._data))
        if damaged := package.archive.testzip():
            raise BadZipFile(f"its part {damaged} is damaged")
        self._memory = memory_for(len(self._data), sum(entry.file_size for entry in entries))
        part = package.top_part("officeDocument", "xl/workbook.xml")
        if part in package and not part.endswith(".bin"):
            self._xlsx = xlsx.Book(package, part)
        elif ods.CONTENT_PART in package:
            with package.open(ods.CONTENT_PART) as content:
                self._open_document = ods.read_markup(self._name, content, self._memory // _FILLED_CELL_BYTES)
            for sheet_name, markup in self._open_document.items():  # calamine unfolds them all as it opens the file
                self._check_area(sheet_name, markup)

    def _check_area(self, sheet_name: str, markup: Markup) -> None:
        most_cells = min(self._memory // _SPANNED_CELL_BYTES, limits.SHEET_CELLS)
        check_area(self._name, sheet_name, markup.last_row, markup.last_column, most_cells)


def _in_matrix(
    numbers: Ints, width: int, rows: Sequence[int] | Ints, columns: Sequence[int] | Ints
) -> tuple[Bools, tuple[Ints, Ints]]:
    """Which of some cells lie within a matrix of the rows with these numbers, and the indexes of those that do."""
    row_numbers, column_numbers = np.array(rows, np.int64), np.array(columns, np.int64)
    is_within = np.isin(row_numbers, numbers) & (column_numbers <= width)
    return is_within, (np.searchsorted(numbers, row_numbers[is_within]), column_numbers[is_within] - 1)
