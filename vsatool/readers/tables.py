"""Tables as shards of cells. Nothing is dropped, padded or shifted: a row that does not fit is an error."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from vsatool.analysis.tokens import name_key
from vsatool.core import limits
from vsatool.core.arrays import Array, Numbering
from vsatool.core.errors import VsaError, shown
from vsatool.kernels.strings import split_cells
from vsatool.readers import dialect
from vsatool.readers.shards import Shard, after_last_line, cut_into_shards, head
from vsatool.readers.sources import Source

SHARD_BYTES = 1 << 22
_BATCH_ROWS = 4096


class Cells(NamedTuple):
    """A column of one shard: row i holds `distinct[codes[i]]`, without the white space around it."""

    distinct: list[str]
    codes: Array

    def expanded(self) -> list[str]:
        return [self.distinct[code] for code in self.codes.tolist()]


class Rows(NamedTuple):
    columns: list[Cells]
    lines: Array


@dataclass
class TableShard:
    shard: Shard
    label: str
    dialect: dialect.Dialect
    order: list[int]  # where each of the table's columns is in this file

    def only(self, columns: Sequence[int]) -> "TableShard":
        return replace(self, order=[self.order[column] for column in columns])

    def read(self) -> Rows:
        data, first_line = self.shard.read(), self.shard.first_line
        if first_line < self.dialect.data_line:
            above = re.match(rb"(?:[^\r\n]*+(?:\r\n?|\n|\Z)){,%d}" % (self.dialect.data_line - first_line), data)
            assert above
            data, first_line = data[above.end() :], self.dialect.data_line
        rows = self._read_plain(data, first_line) or self._read_any(data, first_line)
        columns = (rows.columns[place] for place in self.order)
        return Rows([Cells([cell.strip() for cell in cells], codes) for cells, codes in columns], rows.lines)

    def _read_plain(self, data: bytes, first_line: int) -> Rows | None:
        width = len(self.dialect.names)
        found = len(data) < limits.CELL_CHARACTERS and split_cells(
            data.rstrip(b"\r\n") + b"\n", self.dialect.delimiter, width
        )
        if not found:
            return None
        codes, distinct = found
        columns = [Cells(cells, _narrow(codes[:, column], len(cells))) for column, cells in enumerate(distinct)]
        rows = Rows(columns, first_line + np.arange(len(codes)))
        # The two readers must number cells alike, and only the other knows how to pass over a blank row.
        return None if self._has_blank_row(rows) else rows

    @staticmethod
    def _has_blank_row(rows: Rows) -> bool:
        blank = np.ones(len(rows.lines), bool)
        for cells in rows.columns:
            blank &= np.array([not cell.strip() for cell in cells.distinct])[cells.codes]
            if not blank.any():
                return False
        return True

    def _read_any(self, data: bytes, first_line: int) -> Rows:
        names = self.dialect.names
        width = len(names)
        needed = max(place for place, name in enumerate(names, 1) if name) if any(names) else width
        indexes = [Numbering() for _ in names]
        codes = [[np.zeros(0, np.int32)] for _ in names]
        lines: list[int] = []
        batch: list[list[str]] = []

        def number_batch() -> None:
            for index, numbers, column in zip(indexes, codes, zip(*batch, strict=True), strict=False):
                numbers.append(index.of(column))
            batch.clear()

        reader, line = dialect.reader(data.decode(), self.dialect.delimiter), first_line
        try:
            for row in reader:
                if row and (row[0].strip() or "".join(row).strip()):
                    if len(row) != width:
                        if len(row) < needed or "".join(row[width:]).strip():
                            raise self._misfit(line, row)
                        row = row[:width] + [""] * (width - len(row))
                    batch.append(row)
                    lines.append(line)
                    if len(batch) == _BATCH_ROWS:
                        number_batch()
                line = first_line + reader.line_num
        except csv.Error as error:
            if "limit" in str(error):
                cause = f"a cell passes the limit of {limits.CELL_CHARACTERS:,} characters, or a quote is never closed"
            else:
                cause = 'a quote is not closed where its cell ends; close it, and write "" for a quote within a cell'
            raise VsaError(f"{self.shard.name}, line {line}: {cause}") from None
        number_batch()
        columns = [
            Cells(list(index), _narrow(np.concatenate(numbers), len(index)))
            for index, numbers in zip(indexes, codes, strict=True)
        ]
        return Rows(columns, np.array(lines, np.int64))

    def _misfit(self, line: int, row: list[str]) -> VsaError:
        return VsaError(
            f"{self.shard.name}, line {line}: the row {shown(self.dialect.delimiter.join(row))} has {len(row)} "
            f"cell{'s' * (len(row) != 1)} but the header has {len(self.dialect.names)}; mend or quote it, "
            "or set --delimiter or --header-row"
        )


def _narrow(codes: Array, count: int) -> Array:
    return np.array(codes, np.min_scalar_type(max(count - 1, 0)))


def distinct_names(names: Sequence[str]) -> list[str]:
    """Gives a blank name its column's number, and a repeated one a count: x, x (2)."""
    taken: dict[str, None] = {}
    typed = set(names)
    for number, name in enumerate(names, 1):
        base = candidate = " ".join(name.split()) or f"column {number}"
        count = 1
        while candidate in taken or (count > 1 and candidate in typed):
            count += 1
            candidate = f"{base} ({count})"
        taken[candidate] = None
    return list(taken)


def after_last_record(delimiter: str, data: bytes) -> int:
    """Where the last whole record ends. As in the `csv` module, a quote counts only at the start of a cell."""
    end = after_last_line(data)
    if b'"' not in data:
        return end
    gap = re.escape(delimiter).encode()
    cell = rb' *+(?:"[^"]*+(?:""[^"]*+)*+"|(?!"))[^%s\r\n]*+' % gap
    records = re.compile(rb"(?:\xef\xbb\xbf)?(?:%s(?:%s%s)*+(?:\r\n?|\n))*+" % (cell, gap, cell)).match(data, 0, end)
    return records.end() if records and records.end() > 3 else 0


class TableFiles:
    """One or more files that hold the same columns, in any order."""

    def __init__(self, sources: Sequence[Source], delimiter: str | None, header_row: int | None) -> None:
        self.sources = sources
        self.dialects = [
            dialect.sniff(
                source.name,
                head(source),
                "," if source.converted else dialect.parse_delimiter(delimiter),
                1 if source.suffix == ".frame" else header_row,
            )
            for source in sources
        ]
        self.names = distinct_names(self.dialects[0].names)
        self.unnamed = [not name for name in self.dialects[0].names]
        self._orders = [self._order(source, found) for source, found in zip(sources, self.dialects, strict=True)]

    def _order(self, source: Source, found: dialect.Dialect) -> list[int]:
        own, wanted = (list(map(name_key, names)) for names in (distinct_names(found.names), self.names))
        if own == wanted:
            return list(range(len(own)))
        if sorted(own) != sorted(wanted) or len(set(own)) < len(own):
            odd = min(set(own) ^ set(wanted), default=own[0])
            raise VsaError(
                f"{source.name}: its columns differ from those of {self.sources[0].name}, as in {shown(odd)}"
            )
        return [own.index(name) for name in wanted]

    def notes(self) -> list[str]:
        return [
            f"{source.label}: skipped the title {shown(found.title)} above the header; --header-row overrides this"
            for source, found in zip(self.sources, self.dialects, strict=True)
            if found.title
        ]

    def shards(self) -> Iterator[TableShard]:
        for source, found, order in zip(self.sources, self.dialects, self._orders, strict=True):
            for shard in cut_into_shards(source, partial(after_last_record, found.delimiter), SHARD_BYTES):
                yield TableShard(shard, source.label, found, order)
