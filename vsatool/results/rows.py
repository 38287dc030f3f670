"""A result's rows, the formats that they are written in, and their writer. A new format is an entry of `FORMATS`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from msgspec import Struct

from vsatool.core.errors import VsaError, need, setting
from vsatool.results.cell_text import Columns, delimited_cells, printable, to_json

if TYPE_CHECKING:
    import pandas as pd

    from vsatool.results.fitting import ShownColumn
    from vsatool.results.typed_frames import ColumnKind

ROWS_AT_ONCE = 1000  # and so under one header of a table

Item = TypeVar("Item")
Record = Mapping[str, object]
ScoredKeys = tuple[str, list[tuple[str, float]]]  # a query's name, and its keys with scores that fall


class Rows:
    """Some or all of a result's rows. A subclass overrides the views in which its rows are more than their columns."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns

    @staticmethod
    def of_records(records: Sequence[Record]) -> Rows:
        return Rows(transposed(records))

    @staticmethod
    def of_tuples(names: Sequence[str], tuples: Iterable[Sequence[Any]]) -> Rows:
        columns = list(zip(*tuples, strict=True)) or [()] * len(names)
        return Rows(dict(zip(names, columns, strict=True)))

    def with_header(self) -> Rows:
        """The same rows, which name their columns even if there are none."""
        return self

    def columns(self) -> Columns:
        """The flat table. A value is a string, a number, None, a list of words or a dictionary of shares."""
        return self._columns

    def kinds(self) -> Mapping[str, ColumnKind]:
        """For each column that holds a user's cells as typed, how their numbers or dates are read."""
        return {}

    def records(self) -> Iterable[Record]:
        """The rows as JSON has them."""
        return as_records(self.columns())

    def for_a_table(self, on_terminal: bool) -> Sequence[ShownColumn]:
        from vsatool.results.fitting import plain_columns

        return plain_columns(self.columns())

    def rankings(self) -> Iterable[ScoredKeys]:
        raise VsaError("only the hits of a search can be written as trec")

    def followed_by(self, others: Sequence[Any]) -> Rows:
        """These rows and those of later chunks of the same result, as one chunk."""
        chunks = [rows.columns() for rows in (self, *others)]
        chunks = [chunk for chunk in chunks if chunk] or [{}]
        joined = {}
        for name in chunks[0]:
            joined[name] = [value for chunk in chunks for value in chunk[name]]
        return Rows(joined)

    def to_frame(self) -> pd.DataFrame:
        from vsatool.results.typed_frames import to_frame

        return to_frame(self.columns(), self.kinds())


def transposed(records: Sequence[Record | None]) -> dict[str, list[Any]]:
    """A column for each name that any record has, with None where a record lacks it."""
    mappings = [record or {} for record in records]
    columns = {}
    for name in dict.fromkeys(chain.from_iterable(mappings)):
        columns[name] = [mapping.get(name) for mapping in mappings]
    return columns


def as_records(columns: Columns) -> Iterator[dict[str, Any]]:
    rows = zip(*columns.values(), strict=True)
    return map(dict, map(zip, repeat(list(columns)), rows))


def in_runs(items: Iterable[Item]) -> Iterator[list[Item]]:
    """As many at a time as make a chunk."""
    remaining = iter(items)
    while run := list(islice(remaining, ROWS_AT_ONCE)):
        yield run


# The formats


def _delimited(delimiter: str, rows: Rows) -> list[str]:
    """The line of names, and then a line for each row."""
    columns = rows.columns()
    cells = [delimited_cells(column, delimiter) for column in columns.values()]
    names = delimited_cells(list(columns), delimiter)
    return [delimiter.join(names), *map(delimiter.join, zip(*cells, strict=True))]


def _json_lines(rows: Rows) -> list[str]:
    return list(map(to_json, rows.records()))


def _trec_run(rows: Rows) -> list[str]:
    return [line for query, scored in rows.rankings() for line in _trec_lines(_trec_name(query), scored)]


def _trec_lines(query: str, scored: Iterable[tuple[str, float]]) -> Iterator[str]:
    """Scorers ignore the rank and sort by score, often as float32, so each score is put below the one before.

    They also refuse a run that names a document twice for a query, so of hits with one name only the best is given.
    """
    best_scores: dict[str, float] = {}
    for key, score in scored:
        best_scores.setdefault(_trec_name(key), score)
    ceiling = np.float32(np.inf)
    for rank, (name, score) in enumerate(best_scores.items(), 1):
        if np.float32(score) >= ceiling:
            score = float(np.nextafter(ceiling, np.float32(-np.inf)))
        ceiling = np.float32(score)
        yield f"{query} Q0 {name} {rank} {score!r} vsatool"


def _trec_name(text: str) -> str:
    return printable("_".join(text.split())) or "_"


def _grep_lines(rows: Rows) -> list[str]:
    """The columns are a path, a line's number and its text, whose tabs need no spelling out."""
    lines = zip(*rows.columns().values(), strict=True)
    return [printable(f"{path}:{line}:{text.expandtabs(1)}") for path, line, text in lines]


def _table(rows: Rows, on_terminal: bool = False, remedy: str = "") -> list[str]:
    from vsatool.results.fitting import table_lines  # which the other formats need not wait for

    return table_lines(rows.for_a_table(on_terminal), on_terminal, remedy) or [""]


class Format(Struct, frozen=True):
    """Lines of text that are written a chunk at a time, or else a file that is made from all the rows at once."""

    lines: Callable[[Rows], list[str]] | None = None
    has_names: bool = False  # whether the first of its lines names the columns
    is_array: bool = False  # whether its lines are the items of one JSON array
    whole_file: str | None = None  # the function of `typed_frames` that makes it, which is slow to import
    library: tuple[str, str] | None = None  # a module that it needs, and the extra that installs it


FORMATS = {  # by name, which is also the suffix of a file
    "table": Format(_table, has_names=True),
    "tsv": Format(partial(_delimited, "\t"), has_names=True),
    "csv": Format(partial(_delimited, ","), has_names=True),
    "json": Format(_json_lines, is_array=True),
    "jsonl": Format(_json_lines),
    "trec": Format(_trec_run),
    "grep": Format(_grep_lines),
    "parquet": Format(whole_file="parquet_file", library=("pyarrow", "parquet")),
    "xlsx": Format(whole_file="workbook_file", library=("xlsxwriter", "excel")),
}


# Writing


class Chunk(Struct, frozen=True):
    """Rows that are ready to be written: their text, or the rows themselves where they must wait for the rest."""

    text: bytes = b""
    names: bytes = b""  # the line that names the columns; or a whole file that has no rows
    waiting: Rows | None = None


class Output:
    """Where a result goes and in which format. A bad choice is refused at once, before any work is done.

    With no `path` it is standard output. A file is replaced atomically, and is no more readable than `sources`.
    `remedy` ends the line that counts the columns for which a terminal has no room.
    `updated` is a file that the run reads in order to replace it.
    """

    def __init__(
        self,
        path: str | None = None,
        format: str | None = None,
        sources: Sequence[str] = (),
        remedy: str = "",
        has_header: bool = True,
        updated: str | None = None,
    ) -> None:
        self.path = path
        self._has_header = has_header
        self._sources = sources
        self.is_watched = path is None and sys.stdout.isatty()
        if path is None:
            self.format = format or ("table" if self.is_watched else "tsv")
        else:
            from vsatool.results.saving import check_target, format_by_suffix

            self.format = format or format_by_suffix(path, FORMATS)
            check_target(path, sources, updated)
        self.on_terminal = self.is_watched and self.format == "table"
        self.is_json = self.format in ("json", "jsonl")
        self.has_a_line_a_row = self.format in ("tsv", "csv", "json", "jsonl")
        self._format = FORMATS[self.format]
        if self.format == "table":
            self._format = Format(partial(_table, on_terminal=self.on_terminal, remedy=remedy), has_names=True)
        if self._format.whole_file and not has_header:
            raise VsaError(f"{setting('no_header')} is for lines of text, and not for {self.format}")
        if self._format.library:
            need(*self._format.library, f"writing {self.format}")

    def chunk(self, rows: Rows, waits: bool = False) -> Chunk:
        """Changes nothing, so another process may call it. Chunks that wait are written as one, at the end."""
        if waits or self._format.lines is None:
            return Chunk(waiting=rows)
        if not self._format.has_names:
            return self.packed(self._format.lines(rows))
        names, *lines = self._format.lines(rows.with_header())
        return self.packed(lines, names if self._has_header else "")

    def lines(self, rows: Rows) -> list[str]:
        """For a caller that orders the lines itself, and then has them `packed`."""
        assert self._format.lines and self.has_a_line_a_row
        return self._format.lines(rows)[self._format.has_names :]

    def packed(self, lines: list[str], names: str = "") -> Chunk:
        text = ",\n".join(lines) if self._format.is_array else "\n".join([*lines, ""])
        return Chunk(_encoded(text), _encoded(names and names + "\n"))

    def write(self, rows: Rows) -> bool:
        return self.write_parts([rows])

    def write_parts(self, parts: Iterable[Rows], keeps_header: bool = False) -> bool:
        return self.write_chunks(map(self.chunk, parts), keeps_header)

    def write_summary(self, record: Record, rows: Rows) -> None:
        """For a result that is one object in JSON, and rows in any other format."""
        if not self.is_json:
            self.write(rows)
            return
        with self._opened() as write:
            write(_encoded(to_json(record) + "\n"))

    def write_chunks(self, chunks: Iterable[Chunk], keeps_header: bool = False) -> bool:
        """Returns whether there were any rows. If not, the columns are named only in a file, or with `keeps_header`.

        If `chunks` raises an error, a file stays as it was.
        """
        has_rows = False
        names = b""
        with self._opened() as write:
            for chunk in self._without_waiting(chunks):
                names = chunk.names or names
                if not chunk.text:
                    continue
                if self._format.is_array:
                    write(b",\n" if has_rows else b"[\n")
                if not has_rows or self.format == "table":  # in which each chunk has its own widths
                    write(names)
                write(chunk.text)
                has_rows = True
            if self._format.is_array:
                write(b"\n]\n" if has_rows else b"[]\n")
            elif not has_rows and (keeps_header or self.path):
                write(names)
        return has_rows

    def _without_waiting(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        waiting = []
        for chunk in chunks:
            if chunk.waiting is None:
                yield chunk
            else:
                waiting.append(chunk.waiting)
        first, *others = waiting or [Rows({})]
        rows = first.followed_by(others) if others else first
        if self._format.whole_file:
            yield _whole_file(rows.with_header(), self._format.whole_file)
        elif waiting:
            yield self.chunk(rows)

    def _opened(self) -> AbstractContextManager[Callable[[bytes], object]]:
        if self.path is None:
            return nullcontext(_print)
        from vsatool.results.saving import saving_result

        return saving_result(self.path, self._sources)


def _whole_file(rows: Rows, function: str) -> Chunk:
    from vsatool.results import typed_frames

    columns = rows.columns()
    content = getattr(typed_frames, function)(columns, rows.kinds())
    return Chunk(content) if any(map(len, columns.values())) else Chunk(names=content)


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _print(content: bytes) -> None:
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()
