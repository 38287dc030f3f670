"""CSV and its kin. No cell is shifted, and no line is dropped without a note. A row that does not fit is an error."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from vsatool.analysis.tokens import name_key
from vsatool.core import limits
from vsatool.core.arrays import Ints, Numbering
from vsatool.core.batch import Batch, Cells, SkippedLine
from vsatool.core.errors import VsaError, setting, shown
from vsatool.kernels.strings import split_cells
from vsatool.readers.batching import BAD_ROW, COMMENT, HEADER, check_width, places_in
from vsatool.readers.files.shards import Shard, count_lines, cut_into_shards
from vsatool.readers.layout.body import RowHabits, habits_of, skipped_below
from vsatool.readers.layout.dialect import find_syntax
from vsatool.readers.layout.headers import find_header, sample
from vsatool.readers.layout.rows import Row
from vsatool.readers.layout.syntax import END_OF_FILE, BrokenQuote, Syntax
from vsatool.readers.layout.totals import is_like_last_total, is_like_subtotal
from vsatool.readers.reader import ID_FIELDS, Format, Probe, Rank, RowReader, TablePart
from vsatool.readers.settings import ReadingSettings, TextSettings
from vsatool.readers.typed_cells import narrow, text_cells

SUFFIXES = (".csv", ".tsv")
_ROWS_AT_ONCE = 4096
_TAIL_BYTES = 1 << 17  # in which notes below the table are sought
_REPORT_BYTES = 1 << 25  # the same for subtotals, in a table whose first rows have one


def recognises(probe: Probe) -> bool:
    if not probe.for_corpus:
        return True
    if probe.unit or probe.among_text:
        return False
    if probe.source.suffix in SUFFIXES:
        return True
    return probe.may_guess and probe.source.suffix != ".txt" and _starts_with_corpus_header(probe)


def _starts_with_corpus_header(probe: Probe) -> bool:
    """Whether the first line names the text's column, and is no sentence that happens to hold that word."""
    assert isinstance(probe.settings, TextSettings)
    text_field = probe.settings.text_fields[0]
    first_line = re.split(r"[\r\n]", probe.head[:2000])[0]
    names = {name_key(name.strip('" ')) for name in re.split(r"[,;|\t]", first_line)}
    if len(names) < 2 or name_key(text_field) not in names:
        return False
    return not names.isdisjoint(ID_FIELDS) or not re.search("[,;] ", first_line)


class DelimitedReader(RowReader):
    def __init__(self, probe: Probe) -> None:
        source, settings, text = probe.source, probe.settings, probe.head
        syntax = find_syntax(source.name, text, settings.delimiter, settings.header_row)
        first_row = next(syntax.filled_rows(text), None)
        if first_row is None and len(text.strip()) > limits.CELL_CHARACTERS:
            raise VsaError(f"{source.name}: {_cause_of('limit')}")
        if first_row and not settings.header_row:
            check_width(source.name, len(first_row.cells))
        rows = sample(syntax.filled_rows(text), settings.header_row)
        as_r_writes = text.startswith('"') or syntax.delimiter.isspace()
        like_prose = syntax.is_punctuation_in(text)
        split, guesses = find_header(source.name, "line", rows, settings.header_row, like_prose, as_r_writes)
        super().__init__(source, split.names)
        self._settings = settings
        self._syntax = syntax._replace(keeps_spaces=settings.keep_spaces and not syntax.is_drawn)
        self._data_line = 1 if settings.header_row == 0 else split.data_line
        # In a drawn table, a short row does not show which of its cells is the empty one.
        self._habits = habits_of(split, rows, may_stop_short=not syntax.is_drawn)
        self._may_end_in_totals = any(is_like_subtotal(row) for row in rows if row.first_line >= self._data_line)
        self._held_bytes = _REPORT_BYTES if self._may_end_in_totals else _TAIL_BYTES
        self.suggests_decimal_comma = syntax.delimiter == ";"
        if syntax.backslashes:
            guesses.append("read backslashes as escapes, since the rows fit only then")
        if syntax.is_drawn:
            kind = "bars and rules" if syntax.ruled else "spaces"
            guesses.append(f"read columns that are set apart by {kind}; {setting('delimiter')} overrides this")
        if self._habits.fewest_cells < len(split.names) and all(split.names):
            guesses.append("many rows stop short; took their last cells to be empty")
        self.notes = [f"{source.label}: {guess}" for guess in guesses]

    def table_parts(self, part_bytes: int) -> Iterator[TablePart]:
        """The last shards wait until the notes below the table have been found, as those may lie across a cut."""
        waiting: deque[Shard] = deque()
        held = 0
        for shard in cut_into_shards(self.source, self._after_last_record, part_bytes):
            waiting.append(shard)
            held += shard.size
            while held - waiting[0].size >= self._held_bytes:
                held -= waiting[0].size
                yield self._part(waiting.popleft(), None)
        tail = b"".join(shard.read() for shard in waiting)
        end_line = self._end_of_table(tail, waiting[0].first_line) if waiting else None
        if self._may_end_in_totals and len(waiting) > 1:  # which may be several rows, and must be in one part
            waiting = deque([Shard(self.source.name, waiting[0].first_line, tail)])
        for shard in waiting:
            if end_line is None or shard.first_line < end_line:
                yield self._part(shard, end_line)

    def _after_last_record(self, data: bytes) -> int:
        """A record that is longer than a shard comes first in `data`, and is checked while it is still being read."""
        self._syntax.check_first_record(self.source.name, data)
        return self._syntax.after_last_record(data)

    def may_end_in_totals(self, last: TablePart) -> bool:
        return self._may_end_in_totals and not self._settings.all_rows

    def _part(self, shard: Shard, end_line: int | None) -> "_DelimitedPart":
        above = max(self._data_line - shard.first_line, 0)
        within = None if end_line is None else end_line - shard.first_line
        label = self.source.label
        return _DelimitedPart(shard, label, self._syntax, self._habits, self.names, self._settings, above, within)

    def _end_of_table(self, tail: bytes, first_line: int) -> int | None:
        """The line on which the notes below the table start, if there are any."""
        if self._settings.all_rows:
            return None
        start = self._syntax.after_last_record(tail[:-_TAIL_BYTES])
        last_rows = self._syntax.filled_rows(tail[start:].decode(), first_line + count_lines(tail[:start]))
        rows = [row for row in last_rows if row.first_line >= self._data_line]
        notes = self._habits.notes_below(rows, may_be_cut=not tail.endswith((b"\n", b"\r")))
        table = rows[: len(rows) - len(notes)]
        self._may_end_in_totals |= any(map(is_like_last_total, table[-3:]))
        if not self._settings.skip_bad_rows:  # before a part can blame a second table's title
            list(self._habits.refusing_second_table(table, f"{self.source.name}, line"))
        if not notes:
            return None
        self.add_note(f"{self.source.label}: {skipped_below(notes, 'line')}")
        return notes[0].first_line


def _with_one_line_end(data: bytes) -> bytes:
    """Nearly every shard ends so already, and is not copied."""
    if data.endswith(b"\n") and not data.endswith((b"\n\n", b"\n\r\n", b"\r\r\n")) and len(data) > 2:
        return data
    return data.rstrip(b"\r\n") + b"\n"


def _after_lines(data: bytes, count: int) -> int:
    lines = re.match(rb"(?:[^\r\n]*+(?:\r\n?|\n|\Z)){,%d}+" % max(count, 0), data)
    assert lines
    return lines.end()


@dataclass
class _DelimitedPart:
    shard: Shard
    label: str
    syntax: Syntax
    habits: RowHabits
    names: list[str]
    settings: ReadingSettings
    lines_above: int  # the first row of data
    lines_within: int | None  # up to the notes below the table, if there are any

    @property
    def size(self) -> int:
        return self.shard.size

    def read(self) -> Batch:
        data = self.shard.read().rstrip(END_OF_FILE.encode())
        if self.lines_within is not None:
            data = data[: _after_lines(data, self.lines_within)]
        data = data[_after_lines(data, self.lines_above) :]
        first_line = self.shard.first_line + self.lines_above
        return self._read_plain(data, first_line) or self._read_any(data, first_line)

    def _read_plain(self, data: bytes, first_line: int) -> Batch | None:
        """Reads by the kernel, which knows only one record on each line. None leaves the shard to `_read_any`."""
        syntax = self.syntax
        if len(data) >= limits.CELL_CHARACTERS or syntax.is_drawn or (syntax.backslashes and b"\\" in data):
            return None
        split = split_cells(_with_one_line_end(data), syntax.delimiter, len(self.names), syntax.keeps_spaces)
        if not split:
            return None
        codes, distinct = split
        columns = list(map(text_cells, distinct, codes.T))
        keys = columns[0].distinct
        may_have_comment = b"#" in data and any(key.startswith("# ") for key in keys)
        may_have_header = any(corner in keys for corner in self.habits.header_cells[:1])
        if may_have_comment or may_have_header or _has_blank_row(columns):
            return None
        if syntax.keeps_spaces:
            columns = list(map(_untrimmed_cells, distinct, codes.T))
        places = places_in(self.label, "line", first_line + np.arange(len(codes)))
        return Batch(dict(zip(self.names, columns, strict=True)), places)

    def _read_any(self, data: bytes, first_line: int) -> Batch:
        numberings = [Numbering() for _ in self.names]
        codes: list[list[Ints]] = [[np.zeros(0, np.int32)] for _ in self.names]
        lines: list[int] = []
        skipped: list[SkippedLine] = []
        records = self._records(data, first_line, lines, skipped)
        while rows := list(islice(records, _ROWS_AT_ONCE)):
            for column, texts in enumerate(zip(*rows, strict=True)):
                codes[column].append(numberings[column].of(texts))
        cells_of = _untrimmed_cells if self.syntax.keeps_spaces else text_cells
        columns = map(cells_of, map(list, numberings), map(np.concatenate, codes))
        places = places_in(self.label, "line", lines)._replace(skipped=tuple(skipped))
        return Batch(dict(zip(self.names, columns, strict=True)), places)

    def _records(
        self, data: bytes, first_line: int, lines: list[int], skipped: list[SkippedLine]
    ) -> Iterator[list[str]]:
        """The rows of data. The line on which each starts is added to `lines`, and other lines to `skipped`."""
        habits, settings, width = self.habits, self.settings, len(self.names)
        all_rows = self.syntax.rows(data.decode(), first_line, strict=True)
        rows: Iterator[Row] = (row for row in all_rows if any(map(str.strip, row.cells)))
        if not (settings.all_rows or settings.skip_bad_rows):
            rows = habits.refusing_second_table(rows, f"{self.shard.name}, line")
        try:
            for row in rows:
                if not settings.all_rows and habits.is_comment(row):
                    skipped.append((self.label, COMMENT, row.first_line))
                elif not settings.all_rows and habits.is_header(row):
                    skipped.append((self.label, HEADER, row.first_line))
                elif len(row.cells) == width:
                    lines.append(row.first_line)
                    yield row.cells
                elif habits.fits(row):
                    lines.append(row.first_line)
                    yield list(map(row.cell, range(width)))
                elif settings.skip_bad_rows:
                    skipped.append((self.label, BAD_ROW, row.first_line))
                else:
                    raise self._misfit(row)
        except BrokenQuote as error:
            line, words = error.args
            raise VsaError(f"{self.shard.name}, line {line}: {_cause_of(words)}") from None

    def _misfit(self, row: Row) -> VsaError:
        cells = "1 cell" if len(row.cells) == 1 else f"{len(row.cells)} cells"
        return VsaError(
            f"{self.shard.name}, line {row.first_line}: the row {shown(self.syntax.delimiter.join(row.cells))} "
            f"has {cells} but the header has {len(self.names)}; quote any cell with a separator or line break, "
            f"set {setting('delimiter')} or {setting('header_row')}, "
            f"or give {setting('skip_bad_rows')} to skip and list such rows"
        )


def _untrimmed_cells(texts: list[str], codes: Ints) -> Cells:
    return Cells(texts, narrow(codes, len(texts)))


def _has_blank_row(columns: list[Cells]) -> bool:
    if not all("" in cells.distinct for cells in columns):
        return False
    are_blank = [cells.codes == cells.distinct.index("") for cells in columns]
    return bool(np.all(are_blank, axis=0).any())


def _cause_of(words: str) -> str:
    if "limit" in words:
        return f"a cell passes the limit of {limits.CELL_CHARACTERS:,} characters, or a quote is never closed"
    return 'a quote is not closed where its cell ends; close it, and write "" for a quote within a cell'


FORMAT = Format(Rank.FALLBACK, recognises, DelimitedReader, SUFFIXES)
