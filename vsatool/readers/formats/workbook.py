"""Excel and OpenDocument workbooks, and tables in HTML, with formulas by their saved values.

One sheet is read as a table. Among a folder's files or attached to a message, a workbook is one document.
"""

import pickle
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

import numpy as np

from vsatool.core import limits
from vsatool.core.batch import Batch
from vsatool.core.errors import VsaError, setting, shown
from vsatool.core.isolation import IsolatedProcess, ReaderLost
from vsatool.readers.batching import HEADER, places_in, ready_parts, skipped_notes
from vsatool.readers.extracts import Extract, Extractor, Unreadable
from vsatool.readers.files.archives import COMPOUND_FILE_MAGIC, ZIP_MAGIC, check_not_locked
from vsatool.readers.files.sources import Source
from vsatool.readers.layout.body import RowHabits, habits_of, skipped_below
from vsatool.readers.layout.headers import find_header, sample
from vsatool.readers.layout.rows import is_listed
from vsatool.readers.layout.totals import without_totals
from vsatool.readers.reader import RECORD_SETTINGS, Format, Probe, Rank, RowReader, TablePart, explaining_faults
from vsatool.readers.typed_cells import Cell
from vsatool.readers.workbooks.values import DamagedWorkbook

if TYPE_CHECKING:
    from vsatool.readers.workbooks.binary_books import Workbook
    from vsatool.readers.workbooks.sheets import Sheet
    from vsatool.readers.workbooks.text_books import TextBook

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_LIBRARY_PROCESS = IsolatedProcess()  # which serves every workbook of an extractor's process, and ends with that
_MOST_COVER_ROWS = 30
_TAIL_ROWS = 1000  # in which notes below the table are sought
_SENTENCE_WORDS = 6
_BINARY_MAGIC = (ZIP_MAGIC, COMPOUND_FILE_MAGIC)
_START_BYTES = 1 << 16  # in which markup must show itself
_BEFORE_MARKUP = b"\xef\xbb\xbf\xfe\xff \t\r\n"  # byte order marks and white space
_MARKUP = re.compile(rb"(?is)(?=<|MIME-Version:).*?<(?:\?xml|!doctype|html|table|(?:\w+:)?workbook)[\s>]")


def recognises(probe: Probe) -> bool:
    """To a corpus a page is a document, unless it is the whole input and is named as a workbook."""
    source = probe.source
    if source.magic.startswith(_BINARY_MAGIC):
        return True
    if probe.for_corpus and not (source.suffix in SUFFIXES and probe.may_guess and not source.in_folder):
        return False
    with source.open() as file:
        start = file.read(_START_BYTES).replace(b"\0", b"")  # so that UTF-16 looks like ASCII
    return _MARKUP.match(start.lstrip(_BEFORE_MARKUP)) is not None


class WorkbookReader(RowReader):
    """The sheet's width, and so its header, is known only at its end. So it is read at once, and waits on disk."""

    has_sheets = True
    settings_used = RECORD_SETTINGS | {"header_row"}

    def __init__(self, probe: Probe) -> None:
        source, settings = probe.source, probe.settings
        wanted = settings.sheets[probe.sheet_number] if settings.sheets else None
        with explaining_faults(source, "an Excel or OpenDocument workbook"), probe.library_process as process:
            book = _open_workbook(source, process)
            sheet = _first_table(book, source) if wanted is None else _named(book, source, wanted)
        self._which_sheet = f", sheet {shown(sheet.name)}" if len(settings.sheets) > 1 else ""
        self._label = source.label + self._which_sheet
        plain = sheet.with_labels_as(_bare_number)  # which show the layout, and add up to any totals
        first_rows = sample(plain.rows(), settings.header_row)
        split, guesses = find_header(source.name + self._which_sheet, "row", first_rows, settings.header_row)
        super().__init__(source, split.names)
        guesses = _notes_on(book, sheet, was_named=wanted is not None) + guesses
        self.notes = [f"{self._label}: {guess}" for guess in guesses]
        body = plain.of_rows(plain.numbers >= split.data_line)
        if settings.all_rows:
            batch = self._batch_of(body)
        else:  # before merged cells are filled, since a total counts each of them once
            records = self._only_records(body, habits_of(split, first_rows))
            batch, notes = without_totals(self._batch_of(records), earlier=[])
            self.notes = [*self.notes, *notes]
        if plain is not sheet or sheet.merges:
            records = sheet.of_rows(np.isin(sheet.numbers, batch.places.numbers)).with_merges_filled(split.names)
            batch = self._batch_of(records.with_labels_as(lambda cell: Cell(cell.text)))
        self._spool = probe.scratch()
        pickle.dump(batch, self._spool)

    @property
    def name(self) -> str:
        return self.source.name + self._which_sheet

    def may_end_in_totals(self, last: TablePart) -> bool:
        return False  # they are gone by now

    def _only_records(self, sheet: "Sheet", habits: RowHabits) -> "Sheet":
        """The rows without the notes below them, and without repeats of the header."""
        tail = sheet.of_rows(slice(-_TAIL_ROWS, None))
        if notes := habits.notes_below(list(tail.rows())):
            self.add_note(f"{self._label}: {skipped_below(notes, 'row')}")
            sheet = sheet.of_rows(sheet.numbers < notes[0].first_line)
        repeats = []
        for stretch in _around_possible_headers(sheet, habits.header_cells):
            checked = habits.refusing_second_table(stretch.rows(), f"{self.name}, row")
            repeats += [row.first_line for row in checked if habits.is_header(row)]
        self.notes = [*self.notes, *skipped_notes((self._label, HEADER, number) for number in repeats)]
        return sheet.of_rows(~np.isin(sheet.numbers, repeats))

    def _batch_of(self, sheet: "Sheet") -> Batch:
        columns = {name: sheet.column(index) for index, name in enumerate(self.names)}
        noun = f"{self._which_sheet}, row".removeprefix(", ")
        return Batch(columns, places_in(self.source.label, noun, sheet.numbers))

    def table_parts(self, part_bytes: int) -> Iterator[TablePart]:
        self._spool.seek(0)
        return ready_parts(pickle.load(self._spool), part_bytes)


def _around_possible_headers(sheet: "Sheet", header_cells: list[str]) -> list["Sheet"]:
    """The rows in and beside which a header may be: one that starts as the first does, or follows a gap or a title."""
    if not len(sheet.numbers):
        return []
    is_filled = np.array([bool(cell.text) for cell in sheet.cells])
    is_corner = np.array([cell.text in header_cells[:1] for cell in sheet.cells])
    may_be_header = is_corner[sheet.codes[:, 0]]
    follows_gap = np.diff(sheet.numbers) > 1
    follows_lone_cell = is_filled[sheet.codes[:-1]].sum(axis=1) == 1
    may_be_header[1:] |= follows_gap | follows_lone_cell
    rows = np.flatnonzero(np.convolve(may_be_header, [True, True, True])[1:-1])
    return list(map(sheet.of_rows, np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)))


def _bare_number(cell: Cell) -> Cell:
    return Cell(f"{cell.number:.15g}", cell.number)


def _open_workbook(source: Source, process: IsolatedProcess) -> "Workbook | TextBook":
    data = source.whole(limits.WORKBOOK_BYTES, f"passes the limit of {limits.WORKBOOK_BYTES >> 20} MiB; save it as CSV")
    if not data.startswith(_BINARY_MAGIC):
        from vsatool.readers.workbooks.text_books import TextBook

        return TextBook(source.name, data, source.encoding)
    process.start()
    from vsatool.readers.workbooks.binary_books import Workbook

    return Workbook(source.name, data, process)


def _first_table(book: "Workbook | TextBook", source: Source) -> "Sheet":
    """The first visible sheet that is no cover note; failing that, the first that holds anything."""
    visible = [name for name, is_visible in book.is_visible.items() if is_visible]
    cover = None
    for sheet in map(book.sheet, visible):
        if len(sheet.numbers) and not _is_cover(sheet):
            return sheet
        if len(sheet.numbers) and not cover:
            cover = sheet
    if cover:
        return cover
    hidden = ", ".join(shown(name) for name in book.is_visible if name not in visible)
    if hidden:
        raise VsaError(f"{source.name}: its visible sheets are empty; {setting('sheet')} takes the hidden {hidden}")
    raise VsaError(f"{source.name}: the file is empty")


def _is_cover(sheet: "Sheet") -> bool:
    """A cover is short, and is either named as one, or is labels, scattered lines, or a title above sentences."""
    if len(sheet.numbers) > _MOST_COVER_ROWS:
        return False
    if len(sheet.numbers) == 1 or is_listed(sheet.name.strip(), "cover_sheet"):
        return True
    rows = [list(filter(None, row.cells)) for row in sheet.rows()]
    wide_rows = [texts for texts in rows if len(texts) > 1]
    if len(wide_rows) > 1:
        return all(label.endswith(":") for label, *_ in wide_rows)
    has_gaps = sheet.numbers[-1] - sheet.numbers[0] >= len(rows)
    [heading, *_], *_ = rows
    has_sentence = any(len(text.split()) >= _SENTENCE_WORDS for texts in rows for text in texts)
    is_title = " " in heading and (has_sentence or len(rows) == 2)
    return has_gaps or is_title


def _named(book: "Workbook | TextBook", source: Source, wanted: str) -> "Sheet":
    for name in book.is_visible:
        if name.casefold() == wanted.casefold():
            return book.sheet(name)
    listed = ", ".join(map(shown, book.is_visible))
    raise VsaError(f"{source.label}: has no sheet {shown(wanted)}; {setting('sheet')} takes {listed}")


def _notes_on(book: "Workbook | TextBook", sheet: "Sheet", was_named: bool) -> list[str]:
    notes = []
    count = len(book.is_visible)
    if count > 1 and not was_named:
        notes.append(f"read only the sheet {shown(sheet.name)} of {count}; {setting('sheet')} picks another")
    if sheet.unsaved_formulas:
        row, column = sheet.unsaved_formulas[0]
        notes.append(
            f"formulas with no saved value were read as blank ({len(sheet.unsaved_formulas):,}, from row "
            f"{row}, column {column}); open the workbook in a spreadsheet and save it"
        )
    return notes


def extract(data: bytes, encoding: str | None) -> Extract:
    try:
        return _visible_sheets(data)
    except ReaderLost:
        raise
    except VsaError as error:
        raise Unreadable(_cause_in(error)) from None
    except (BadZipFile, DamagedWorkbook, ExpatError):
        raise Unreadable("damaged, or not a workbook") from None


def _visible_sheets(data: bytes) -> Extract:
    from vsatool.readers.workbooks.binary_books import Workbook

    check_not_locked(data)
    book = Workbook("", data, _LIBRARY_PROCESS)
    lines = []
    notes = []
    for name, is_visible in book.is_visible.items():
        if not is_visible:
            notes.append(f"left out the hidden sheet {shown(name)}")
            continue
        try:
            rows = ["\t".join(filter(None, row.cells)) for row in book.sheet(name).rows()]
        except ReaderLost:
            raise
        except VsaError as error:
            notes.append(f"left out a sheet: {_cause_in(error)}")
            continue
        if rows:
            lines += [name, *rows]
    return Extract("\n".join(lines), notes=tuple(notes))


def _cause_in(error: VsaError) -> str:
    """The workbook was given no name, but its errors still start with the place for one."""
    return error.message.marked.removeprefix(": ").removeprefix("is ")


EXTRACTOR = Extractor("workbook", extract)
FORMAT = Format(Rank.MAGIC, recognises, WorkbookReader, SUFFIXES)
