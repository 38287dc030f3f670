"""CSV and its kin. No cell is shifted, and no line is dropped without a note. A row that does not fit is an error."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from vsatool.analysis.tokens import name_key
from vsatool.core import limits
from vsatool.core.arrays import Ints, Numbering
from vsatool.core.batch import Batch, Cells
from vsatool.core.errors import VsaError, setting, shown
from vsatool.kernels.strings import split_cells
from vsatool.readers.batching import BAD_ROW, COMMENT, HEADER, SiftedBatch, Skipped, places_in
from vsatool.readers.files.shards import Shard, count_lines, cut_into_shards
from vsatool.readers.layout.body import RowHabits, habits_of, refusing_second_table, skipped_below
from vsatool.readers.layout.dialect import check_first_record, sniff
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
        source, settings = probe.source, probe.settings
        dialect = sniff(source.name, probe.head, settings.delimiter, settings.header_row)
        super().__init__(source, dialect.header.names)
        self._settings = settings
        self._syntax, self._header = dialect.syntax, dialect.header
        # In a drawn table, a short row does not show which of its cells is the empty one.
        self._body = habits_of(dialect.header, dialect.first_rows, may_stop_short=not dialect.syntax.is_drawn)
        if settings.keep_spaces and not dialect.syntax.is_drawn:
            self._syntax = dialect.syntax._replace(keeps_spaces=True)
        self._may_end_in_totals = any(map(is_like_subtotal, dialect.first_rows))
        self._held_bytes = _REPORT_BYTES if self._may_end_in_totals else _TAIL_BYTES
        self.suggests_decimal_comma = dialect.syntax.delimiter == ";"
        self.notes = dialect.notes(source.label)
        if self._body.fewest_cells < self._body.width and all(self._header.names):
            self.add_note(f"{source.label}: many rows stop short; took their last cells to be empty")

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
        end_line = self._end_of_table(waiting) if waiting else None
        if self._may_end_in_totals and len(waiting) > 1:  # which may be several rows, and must be in one part
            tail = b"".join(shard.read() for shard in waiting)
            waiting = deque([Shard(self.source.name, waiting[0].first_line, tail)])
        for shard in waiting:
            if end_line is None or shard.first_line < end_line:
                yield self._part(shard, end_line)

    def _after_last_record(self, data: bytes) -> int:
        """A record that is longer than a shard comes first in `data`, and is checked while it is still being read."""
        check_first_record(self.source.name, self._syntax, data)
        return self._syntax.after_last_record(data)

    def may_end_in_totals(self, last: TablePart) -> bool:
        return self._may_end_in_totals and not self._settings.all_rows

    def _part(self, shard: Shard, end_line: int | None) -> "_DelimitedPart":
        lines_above = max(self._header.data_line - shard.first_line, 0)
        lines_within = None if end_line is None else end_line - shard.first_line
        return _DelimitedPart(
            shard=shard,
            label=self.source.label,
            syntax=self._syntax,
            body=self._body,
            names=self.names,
            typed_names=tuple(self._header.names),
            settings=self._settings,
            lines_above=lines_above,
            lines_within=lines_within,
        )

    def _end_of_table(self, shards: deque[Shard]) -> int | None:
        """The line on which the notes below the table start, if there are any."""
        data = b"".join(shard.read() for shard in shards)
        start = self._syntax.after_last_record(data[:-_TAIL_BYTES])
        first_line = shards[0].first_line + count_lines(data[:start])
        tail = self._syntax.filled_rows(data[start:].decode(), first_line)
        rows = [row for row in tail if row.first_line >= self._header.data_line]
        ends_in_newline = data.endswith((b"\n", b"\r"))
        notes = [] if self._settings.all_rows else self._body.notes_below(rows, ends_in_newline)
        table = rows[: len(rows) - len(notes)]
        self._may_end_in_totals |= any(map(is_like_last_total, table[-3:]))
        if not (self._settings.all_rows or self._settings.skip_bad_rows):  # before a part can blame its title
            deque(refusing_second_table(table, self._body, f"{self.source.name}, line"), maxlen=0)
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
    body: RowHabits
    names: list[str]
    typed_names: tuple[str, ...]  # which may be blank
    settings: ReadingSettings
    lines_above: int  # the first row of data
    lines_within: int | None  # up to the notes below the table, if there are any

    @property
    def size(self) -> int:
        return self.shard.size

    def read(self) -> Batch:
        data, first_line = self._within_table()
        return self._read_plain(data, first_line) or self._read_any(data, first_line)

    def _within_table(self) -> tuple[bytes, int]:
        """The shard's rows of data, and the line on which they start."""
        data = self.shard.read().rstrip(END_OF_FILE.encode())
        if self.lines_within is not None:
            data = data[: _after_lines(data, self.lines_within)]
        return data[_after_lines(data, self.lines_above) :], self.shard.first_line + self.lines_above

    def _batch(self, columns: list[Cells], lines: Ints | list[int]) -> Batch:
        return Batch(dict(zip(self.names, columns, strict=True)), places_in(self.label, "line", lines))

    def _read_plain(self, data: bytes, first_line: int) -> Batch | None:
        """Reads by the kernel, which knows only one record on each line. None leaves the shard to `_read_any`."""
        if len(data) >= limits.CELL_CHARACTERS or self.syntax.is_drawn:
            return None
        if self.syntax.backslashes and b"\\" in data:
            return None
        split = split_cells(_with_one_line_end(data), self.syntax.delimiter, len(self.names), self.syntax.keeps_spaces)
        if not split:
            return None
        codes, distinct = split
        columns = [text_cells(texts, codes[:, column]) for column, texts in enumerate(distinct)]
        if _has_blank_row(columns):  # the two readers must number cells alike, and only the other passes over one
            return None
        if self._may_hold_other_lines(columns, data):
            return None
        if self.syntax.keeps_spaces:
            columns = [_untrimmed_cells(texts, codes[:, column]) for column, texts in enumerate(distinct)]
        return self._batch(columns, first_line + np.arange(len(codes)))

    def _may_hold_other_lines(self, columns: list[Cells], data: bytes) -> bool:
        """Whether a comment or a header may be among the rows."""
        if b"#" in data and any(cell.startswith("# ") for cell in columns[0].distinct):
            return True
        typed = self.body.header_cells
        return bool(typed) and typed[0] in columns[0].distinct

    def _read_any(self, data: bytes, first_line: int) -> Batch:
        numberings = [Numbering() for _ in self.names]
        codes: list[list[Ints]] = [[np.zeros(0, np.int32)] for _ in self.names]
        lines: list[int] = []
        skipped: dict[str, list[int]] = defaultdict(list)
        rows = self._rows(data, first_line, lines, skipped)
        while some_rows := list(islice(rows, _ROWS_AT_ONCE)):
            for column, texts in enumerate(zip(*some_rows, strict=True)):
                codes[column].append(numberings[column].of(texts))
        columns = []
        cells_of = _untrimmed_cells if self.syntax.keeps_spaces else text_cells
        for numbering, pieces in zip(numberings, codes, strict=True):
            columns.append(cells_of(list(numbering), np.concatenate(pieces)))
        batch = self._batch(columns, lines)
        if not skipped:
            return batch
        kinds = tuple(Skipped(self.label, kind, numbers) for kind, numbers in skipped.items())
        return SiftedBatch(batch.columns, batch.places, kinds)

    def _rows(
        self, data: bytes, first_line: int, lines: list[int], skipped: dict[str, list[int]]
    ) -> Iterator[list[str]]:
        """The rows of data. The line on which each starts is added to `lines`, and other lines to `skipped`."""
        width = len(self.names)
        rows = self.syntax.rows(data.decode(), first_line, strict=True)
        if not (self.settings.all_rows or self.settings.skip_bad_rows):
            rows = refusing_second_table(rows, self.body, f"{self.shard.name}, line")
        try:
            for row in rows:
                cells = row.cells
                if not any(map(str.strip, cells)):
                    continue
                kind = self._reason_to_skip(row)
                if kind:
                    skipped[kind].append(row.first_line)
                    continue
                lines.append(row.first_line)
                if len(cells) == width:
                    yield cells
                else:
                    yield (cells + [""] * width)[:width]
        except BrokenQuote as error:
            line, words = error.args
            raise VsaError(f"{self.shard.name}, line {line}: {_cause_of(words)}") from None

    def _reason_to_skip(self, row: Row) -> str | None:
        if not self.settings.all_rows:
            if self.body.is_comment(row.cells):
                return COMMENT
            if self.body.is_header(row.cells):
                return HEADER
        if len(row.cells) == self.body.width or self._fits(row.cells):
            return None
        if self.settings.skip_bad_rows:
            return BAD_ROW
        raise self._misfit(row)

    def _fits(self, cells: list[str]) -> bool:
        """A row may have blank cells past the header's end, or stop short of columns that have no name."""
        if len(cells) >= self.body.fewest_cells:
            return not any(map(str.strip, cells[len(self.names) :]))
        return any(self.typed_names) and not any(self.typed_names[len(cells) :])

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
    blank = np.ones(len(columns[0].codes), bool)
    for cells in columns:
        if "" not in cells.distinct:
            return False
        blank &= cells.codes == cells.distinct.index("")
    return bool(blank.any())


def _cause_of(words: str) -> str:
    if "limit" in words:
        return f"a cell passes the limit of {limits.CELL_CHARACTERS:,} characters, or a quote is never closed"
    return 'a quote is not closed where its cell ends; close it, and write "" for a quote within a cell'


FORMAT = Format(Rank.FALLBACK, recognises, DelimitedReader, SUFFIXES)
