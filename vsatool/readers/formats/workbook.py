"""Excel and OpenDocument workbooks, and tables in HTML. One sheet is read, with its formulas by their saved values."""

import pickle
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np

from vsatool.core import limits
from vsatool.core.batch import Batch, Cells
from vsatool.core.errors import VsaError, setting, shown
from vsatool.readers.batching import HEADER, Skipped, places_in, ready_parts, skipped_notes
from vsatool.readers.files.archives import COMPOUND_FILE_MAGIC, ZIP_MAGIC
from vsatool.readers.files.library_process import LibraryProcess
from vsatool.readers.files.sources import Source
from vsatool.readers.layout.body import habits_of, refusing_second_table, skipped_below
from vsatool.readers.layout.headers import TableHeader, find_header, sample
from vsatool.readers.layout.rows import Row, any_of
from vsatool.readers.layout.totals import without_totals
from vsatool.readers.reader import RECORD_SETTINGS, Format, Probe, Rank, RowReader, TablePart, explaining_faults
from vsatool.readers.typed_cells import BLANK, Cell, packed
from vsatool.readers.workbooks.markup import filled_down, merged_records, with_labels_as

if TYPE_CHECKING:
    from vsatool.readers.workbooks.sheets import Sheet, Workbook
    from vsatool.readers.workbooks.text_books import TextBook

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_MOST_COVER_ROWS = 30
_TAIL_ROWS = 1000  # in which notes below the table are sought
_SENTENCE_WORDS = 6
_COVER_NAME = re.compile(any_of("cover_sheet"))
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
        plain = with_labels_as(sheet.rows, _bare_number)  # which show the layout, and add up to any totals
        first_rows = sample(_as_text(plain), settings.header_row)
        header = find_header(source.name + self._which_sheet, "row", first_rows, settings.header_row)
        super().__init__(source, header.names)
        self.notes = _notes_on(book, sheet, self._label, was_named=wanted is not None) + header.notes(self._label)
        body = {number: row for number, row in plain.items() if number >= header.data_line}
        if settings.all_rows:
            batch = self._batch_of(body)
        else:  # before merged cells are filled, since a total counts each of them once
            batch = self._without_totals(self._batch_of(self._only_records(body, header, first_rows)))
        if plain is not sheet.rows:
            records = {number: sheet.rows[number] for number in batch.places.numbers.tolist()}
            batch = self._batch_of(with_labels_as(records, lambda cell: Cell(cell.text)))
        self._spool = probe.scratch()
        pickle.dump(self._with_merges_filled(batch, sheet, header), self._spool)

    @property
    def name(self) -> str:
        return self.source.name + self._which_sheet

    def may_end_in_totals(self, last: TablePart) -> bool:
        return False  # they are gone by now

    def _without_totals(self, batch: Batch) -> Batch:
        data, notes = without_totals(batch, earlier=[])
        for note in notes:
            self.add_note(note)
        return data

    def _with_merges_filled(self, batch: Batch, sheet: "Sheet", header: TableHeader) -> Batch:
        columns = dict(batch.columns)
        for column, runs in merged_records(sheet.merges, batch.places.numbers.tolist(), header.names).items():
            name = self.names[column]
            columns[name] = filled_down(columns[name], runs)
        return Batch(columns, batch.places)

    def _only_records(
        self, rows: dict[int, list[Cell]], header: TableHeader, first_rows: list[Row]
    ) -> dict[int, list[Cell]]:
        """The rows without the notes below them, and without repeats of the header."""
        below_header = [row for row in first_rows if row.first_line >= header.data_line]
        body = habits_of(header, below_header, may_stop_short=False)
        tail = {number: rows[number] for number in list(rows)[-_TAIL_ROWS:]}
        if notes := body.notes_below(list(_as_text(tail)), ends_in_newline=True):
            self.add_note(f"{self._label}: {skipped_below(notes, 'row')}")
            rows = {number: cells for number, cells in rows.items() if number < notes[0].first_line}
        checked = refusing_second_table(_as_text(rows), body, f"{self.name}, row")
        repeats = [row.first_line for row in checked if body.is_header(row.cells)]
        for number in repeats:
            del rows[number]
        if repeats:
            self.notes = [*self.notes, *skipped_notes([Skipped(self._label, HEADER, repeats)])]
        return rows

    def _batch_of(self, rows: dict[int, list[Cell]]) -> Batch:
        columns = {}
        cells_of_columns = zip_longest(*rows.values(), fillvalue=BLANK)
        for name in self.names:
            cells = next(cells_of_columns, None) or [BLANK] * len(rows)  # only the header may reach the last columns
            columns[name] = _column_of(cells)
        noun = f"{self._which_sheet}, row".removeprefix(", ")
        return Batch(columns, places_in(self.source.label, noun, list(rows)))

    def table_parts(self, part_bytes: int) -> Iterator[TablePart]:
        self._spool.seek(0)
        return ready_parts(pickle.load(self._spool), part_bytes)


def _bare_number(cell: Cell) -> Cell:
    return Cell(f"{cell.number:.15g}", cell.number)


def _column_of(cells: Sequence[Cell]) -> Cells:
    if cells.count(BLANK) == len(cells):  # as thousands are, between a table and a stray cell
        return packed([BLANK], np.zeros(len(cells), np.int32))
    return packed(cells, np.arange(len(cells)))


def _as_text(rows: dict[int, list[Cell]]) -> Iterator[Row]:
    """The rows as CSV would have them: all of one width."""
    width = max(map(len, rows.values()), default=0)
    for number, cells in rows.items():
        texts = [cell.text for cell in cells]
        padding = [""] * (width - len(cells))
        yield Row(number, number, texts + padding)


def _open_workbook(source: Source, process: LibraryProcess) -> "Workbook | TextBook":
    with source.open() as file:
        data = file.read(limits.WORKBOOK_BYTES + 1)
    if len(data) > limits.WORKBOOK_BYTES:
        raise VsaError(f"{source.name}: passes the limit of {limits.WORKBOOK_BYTES >> 20} MiB; save it as CSV")
    if not data.startswith(_BINARY_MAGIC):
        from vsatool.readers.workbooks.text_books import TextBook

        return TextBook(source.name, data, source.encoding)
    process.start()
    from vsatool.readers.workbooks.sheets import Workbook

    return Workbook(source.name, data, process)


def _first_table(book: "Workbook | TextBook", source: Source) -> "Sheet":
    """The first visible sheet that is no cover note; failing that, the first that holds anything."""
    visible = [name for name in book.names if name not in book.hidden]
    fallback = None
    for sheet in map(book.sheet, visible):
        if not sheet.rows:
            continue
        if not _is_cover(sheet):
            return sheet
        fallback = fallback or sheet
    if fallback:
        return fallback
    if book.hidden:
        listed = ", ".join(map(shown, sorted(book.hidden)))
        raise VsaError(f"{source.name}: its visible sheets are empty; {setting('sheet')} takes the hidden {listed}")
    raise VsaError(f"{source.name}: the file is empty")


def _is_cover(sheet: "Sheet") -> bool:
    """A cover is short, and is either named as one, or is labels, scattered lines, or a title above sentences."""
    if len(sheet.rows) > _MOST_COVER_ROWS:
        return False
    if len(sheet.rows) == 1 or _COVER_NAME.fullmatch(sheet.name.strip()):
        return True
    rows = [[cell.text for cell in cells if cell.text] for cells in sheet.rows.values()]
    wide_rows = [texts for texts in rows if len(texts) > 1]
    if len(wide_rows) > 1:
        return all(label.endswith(":") for label, *_ in wide_rows)
    has_gaps = max(sheet.rows) - min(sheet.rows) >= len(rows)
    [heading, *_], *_ = rows
    has_sentence = any(len(text.split()) >= _SENTENCE_WORDS for texts in rows for text in texts)
    is_title = " " in heading and (has_sentence or len(rows) == 2)
    return has_gaps or is_title


def _named(book: "Workbook | TextBook", source: Source, wanted: str) -> "Sheet":
    for name in book.names:
        if name.casefold() == wanted.casefold():
            return book.sheet(name)
    listed = ", ".join(map(shown, book.names))
    raise VsaError(f"{source.label}: has no sheet {shown(wanted)}; {setting('sheet')} takes {listed}")


def _notes_on(book: "Workbook | TextBook", sheet: "Sheet", label: str, was_named: bool) -> list[str]:
    notes = []
    count = len(book.names)
    if count > 1 and not was_named:
        notes.append(f"{label}: read only the sheet {shown(sheet.name)} of {count}; {setting('sheet')} picks another")
    if sheet.unsaved_formulas:
        first = sheet.unsaved_formulas[0]
        notes.append(
            f"{label}: formulas with no saved value were read as blank ({len(sheet.unsaved_formulas):,}, from row "
            f"{first.row}, column {first.column}); open the workbook in a spreadsheet and save it"
        )
    return notes


FORMAT = Format(Rank.MAGIC, recognises, WorkbookReader, SUFFIXES)
