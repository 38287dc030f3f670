"""CSV and its kin. Nothing is dropped, padded or shifted: a row that does not fit is an error."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from vsatool.analysis.tokens import name_key
from vsatool.core import limits
from vsatool.core.arrays import Ints, Numbering
from vsatool.core.errors import VsaError, shown
from vsatool.core.messages import setting
from vsatool.kernels.strings import split_cells
from vsatool.readers.batch import Batch, Cells
from vsatool.readers.batching import places_in
from vsatool.readers.cells import text_cells
from vsatool.readers.dialect import Dialect, csv_reader, sniff
from vsatool.readers.reader import ID_FIELDS, Format, Probe, Rank, RowReader, TablePart
from vsatool.readers.settings import TextSettings
from vsatool.readers.shards import Shard, after_last_line, cut_into_shards

SUFFIXES = (".csv", ".tsv")
_ROWS_AT_ONCE = 4096
_BOM_BYTES = 3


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
        self._dialect = sniff(source.name, probe.head, settings.delimiter, settings.header_row)
        super().__init__(source, self._dialect.header.names)
        self.suggests_decimal_comma = self._dialect.delimiter == ";"
        self.notes = self._dialect.header.notes(source.label)

    def table_parts(self, part_bytes: int) -> Iterator[TablePart]:
        cut = partial(_after_last_record, self._dialect.delimiter)
        for shard in cut_into_shards(self.source, cut, part_bytes):
            yield _DelimitedPart(shard, self.source.label, self._dialect, self.names)


def _after_last_record(delimiter: str, data: bytes) -> int:
    """Where the last whole record ends. As in the `csv` module, a quote counts only at the start of a cell."""
    end = after_last_line(data)
    if b'"' not in data:
        return end
    gap = re.escape(delimiter).encode()
    quoted = rb'"[^"]*+(?:""[^"]*+)*+"'
    cell = rb' *+(?:%s|(?!"))[^%s\r\n]*+' % (quoted, gap)
    record = rb"%s(?:%s%s)*+(?:\r\n?|\n)" % (cell, gap, cell)
    records = re.compile(rb"(?:\xef\xbb\xbf)?(?:%s)*+" % record).match(data, 0, end)
    assert records
    return records.end() if records.end() > _BOM_BYTES else 0


@dataclass
class _DelimitedPart:
    shard: Shard
    label: str
    dialect: Dialect
    names: list[str]

    @property
    def size(self) -> int:
        return self.shard.size

    def read(self) -> Batch:
        data, first_line = self._below_header()
        return self._read_plain(data, first_line) or self._read_any(data, first_line)

    def _below_header(self) -> tuple[bytes, int]:
        """The shard's rows of data, and the line on which they start."""
        data = self.shard.read()
        data_line = self.dialect.header.data_line
        lines_above = data_line - self.shard.first_line
        if lines_above <= 0:
            return data, self.shard.first_line
        above = re.match(rb"(?:[^\r\n]*+(?:\r\n?|\n|\Z)){,%d}" % lines_above, data)
        assert above
        return data[above.end() :], data_line

    def _batch(self, columns: list[Cells], lines: Ints | list[int]) -> Batch:
        return Batch(dict(zip(self.names, columns, strict=True)), places_in(self.label, "line", lines))

    def _read_plain(self, data: bytes, first_line: int) -> Batch | None:
        """By the kernel, which knows only one record on each line. None leaves the shard to `_read_any`."""
        if len(data) >= limits.CELL_CHARACTERS:
            return None
        split = split_cells(data.rstrip(b"\r\n") + b"\n", self.dialect.delimiter, len(self.names))
        if not split:
            return None
        codes, distinct = split
        columns = [text_cells(texts, codes[:, column]) for column, texts in enumerate(distinct)]
        if _has_blank_row(columns):  # the two readers must number cells alike, and only the other passes over one
            return None
        return self._batch(columns, first_line + np.arange(len(codes)))

    def _read_any(self, data: bytes, first_line: int) -> Batch:
        numberings = [Numbering() for _ in self.names]
        codes: list[list[Ints]] = [[np.zeros(0, np.int32)] for _ in self.names]
        lines: list[int] = []
        rows = self._rows(data, first_line, lines)
        while some_rows := list(islice(rows, _ROWS_AT_ONCE)):
            for column, texts in enumerate(zip(*some_rows, strict=True)):
                codes[column].append(numberings[column].of(texts))
        columns = []
        for numbering, pieces in zip(numberings, codes, strict=True):
            columns.append(text_cells(list(numbering), np.concatenate(pieces)))
        return self._batch(columns, lines)

    def _rows(self, data: bytes, first_line: int, lines: list[int]) -> Iterator[list[str]]:
        """The rows that are not blank. The line on which each starts is added to `lines`."""
        width = len(self.names)
        reader = csv_reader(data.decode(), self.dialect.delimiter)
        line = first_line
        try:
            for row in reader:
                if any(map(str.strip, row)):
                    lines.append(line)
                    yield row if len(row) == width else self._fitted(row, line)
                line = first_line + reader.line_num
        except csv.Error as error:
            raise VsaError(f"{self.shard.name}, line {line}: {_cause_of(error)}") from None

    def _fitted(self, row: list[str], line: int) -> list[str]:
        """A row may have blank cells past the header's end, or stop short of columns that have no name."""
        typed_names = self.dialect.header.names
        width = len(typed_names)
        lacking = typed_names[len(row) :]
        lacks_a_column = any(lacking) if any(typed_names) else bool(lacking)
        if lacks_a_column or any(map(str.strip, row[width:])):
            raise self._misfit(row, line)
        return row[:width] + [""] * len(lacking)

    def _misfit(self, row: list[str], line: int) -> VsaError:
        cells = "1 cell" if len(row) == 1 else f"{len(row)} cells"
        return VsaError(
            f"{self.shard.name}, line {line}: the row {shown(self.dialect.delimiter.join(row))} has {cells} "
            f"but the header has {len(self.names)}; mend or quote it, "
            f"or set {setting('delimiter')} or {setting('header_row')}"
        )


def _has_blank_row(columns: list[Cells]) -> bool:
    blank = np.ones(len(columns[0].codes), bool)
    for cells in columns:
        if "" not in cells.distinct:
            return False
        blank &= cells.codes == cells.distinct.index("")
    return bool(blank.any())


def _cause_of(error: csv.Error) -> str:
    if "limit" in str(error):
        return f"a cell passes the limit of {limits.CELL_CHARACTERS:,} characters, or a quote is never closed"
    return 'a quote is not closed where its cell ends; close it, and write "" for a quote within a cell'


FORMAT = Format(Rank.FALLBACK, recognises, DelimitedReader, SUFFIXES)
