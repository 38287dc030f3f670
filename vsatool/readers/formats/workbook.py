"""Excel workbooks. One sheet is read, with its cells as they are shown and its formulas by their saved values."""

import pickle
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

from vsatool.core.errors import VsaError, need, shown
from vsatool.core.messages import setting
from vsatool.readers.batch import Batch
from vsatool.readers.batching import places_in, ready_parts
from vsatool.readers.cells import BLANK, Cell, cell_of, typed_cells
from vsatool.readers.headers import Row, find_header, sample
from vsatool.readers.reader import Format, Probe, Rank, RowReader, TablePart, explaining_faults
from vsatool.readers.sources import Source

if TYPE_CHECKING:
    import openpyxl

_ZIP = b"PK\3\4"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_LITERAL = re.compile(r'"[^"]*"|\\.')  # in a number format


class _Sheet(NamedTuple):
    rows: dict[int, list[Cell]]  # those that are not blank, by number
    notes: list[str]


def recognises(probe: Probe) -> bool:
    return probe.source.magic.startswith((_ZIP, _COMPOUND_FILE))


class WorkbookReader(RowReader):
    """The sheet's width, and so its header, is known only at its end. So it is read at once, and waits on disk."""

    def __init__(self, probe: Probe) -> None:
        source, settings = probe.source, probe.settings
        if source.magic.startswith(_COMPOUND_FILE):
            raise VsaError(f"{source.name}: is an old .xls or an encrypted workbook; save it as .xlsx or CSV")
        sheet = _read_sheet(source, settings.sheet)
        first_rows = sample(_as_text(sheet.rows), settings.header_row)
        header = find_header(source.name, "row", first_rows, settings.header_row)
        super().__init__(source, header.names)
        self.notes = sheet.notes + header.notes(source.label)
        body = {number: row for number, row in sheet.rows.items() if number >= header.data_line}
        self._spool = probe.scratch()
        pickle.dump(self._batch_of(body), self._spool)

    def _batch_of(self, rows: dict[int, list[Cell]]) -> Batch:
        columns = {}
        cells_of_columns = zip_longest(*rows.values(), fillvalue=BLANK)
        for name in self.names:
            cells = next(cells_of_columns, None) or [BLANK] * len(rows)  # only the header may reach the last columns
            columns[name] = typed_cells(cells)
        return Batch(columns, places_in(self.source.label, "row", list(rows)))

    def table_parts(self, part_bytes: int) -> Iterator[TablePart]:
        self._spool.seek(0)
        return ready_parts(pickle.load(self._spool), part_bytes)


def _as_text(rows: dict[int, list[Cell]]) -> Iterator[Row]:
    """The rows as CSV would have them: all of one width."""
    width = max(map(len, rows.values()), default=0)
    for number, cells in rows.items():
        texts = [cell.text for cell in cells]
        padding = [""] * (width - len(cells))
        yield Row(number, number, texts + padding)


def _read_sheet(source: Source, wanted: str | None) -> _Sheet:
    load_workbook = need("openpyxl", "excel", "reading a workbook").load_workbook
    with (
        source.open() as file,
        explaining_faults(source, "an Excel workbook"),
        warnings.catch_warnings(action="ignore"),
        closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book,
    ):
        if wanted is None:
            return _first_filled_sheet(book, source.label)
        return _named_sheet(book, source.label, wanted)


def _first_filled_sheet(book: "openpyxl.Workbook", label: str) -> _Sheet:
    count = len(book.worksheets)
    for sheet in book.worksheets:
        rows = _rows_of(sheet)
        if not rows:
            continue
        note = f"{label}: read only the sheet {shown(sheet.title)} of {count}; {setting('sheet')} picks another"
        return _Sheet(rows, [note] if count > 1 else [])
    return _Sheet({}, [])


def _named_sheet(book: "openpyxl.Workbook", label: str, wanted: str) -> _Sheet:
    for sheet in book.worksheets:
        if sheet.title.casefold() == wanted.casefold():
            return _Sheet(_rows_of(sheet), [])
    listed = ", ".join(shown(sheet.title) for sheet in book.worksheets)
    raise VsaError(f"{label}: has no sheet {shown(wanted)}; {setting('sheet')} takes {listed}")


def _rows_of(sheet: "openpyxl.worksheet.worksheet.Worksheet") -> dict[int, list[Cell]]:
    sheet.reset_dimensions()  # which some programs record wrongly
    rows = {}
    for number, row in enumerate(sheet.rows, 1):
        cells = list(map(_as_shown, row))
        if any(cell.text for cell in cells):
            rows[number] = cells
    return rows


def _as_shown(cell: "openpyxl.cell.Cell") -> Cell:
    """A workbook keeps 15% as 0.15, and 00501 as 501."""
    value = cell.value
    if type(value) not in (int, float):
        return cell_of(value)
    pattern = _LITERAL.sub("", cell.number_format or "")
    if "%" in pattern:
        percentage = f"{value * 100:.15g}"
        return Cell(f"{percentage}%", cell_of(float(percentage)).number)
    if value % 1 != 0:
        return cell_of(value)
    if len(pattern) > 1 and set(pattern) == {"0"}:
        return Cell(str(int(value)).zfill(len(pattern)))
    return cell_of(int(value))


FORMAT = Format(Rank.MAGIC, recognises, WorkbookReader, (".xlsx", ".xlsm"))
