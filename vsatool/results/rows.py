"""A result's rows, the formats that they are written in, and their writer. A new format is an entry of `FORMATS`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from vsatool.core.errors import VsaError, need, setting
from vsatool.results.cell_text import Columns, delimited_cells, printable, to_json

if TYPE_CHECKING:
    import pandas as pd

    from vsatool.results.fitting import ShownColumn
    from vsatool.results.typed_frames import ColumnKind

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

    def only(self, names: Iterable[str]) -> Rows:
        columns = self.columns()
        return Rows({name: columns[name] for name in names})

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
        return Rows({name: [value for chunk in chunks for value in chunk[name]] for name in chunks[0]})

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


# The formats


class Chunk(Struct, frozen=True):
    """Rows that are ready to be written: their lines, or the rows themselves where they must wait for the rest."""

    lines: Sequence[str] = ()
    header: str | None = None  # written only before the first chunk
    waiting: Rows | None = None


def _delimited(delimiter: str, rows: Rows) -> Chunk:
    columns = rows.columns()
    names = delimited_cells(list(columns), delimiter)
    cells = [delimited_cells(column, delimiter) for column in columns.values()]
    lines = map(delimiter.join, zip(*cells, strict=True))
    return Chunk(list(lines), delimiter.join(names) if columns else None)


def _json_lines(rows: Rows) -> Chunk:
    return Chunk(list(map(to_json, rows.records())))


def _trec_run(rows: Rows) -> Chunk:
    return Chunk([line for query, scored in rows.rankings() for line in _trec_lines(_trec_name(query), scored)])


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


def _grep_lines(rows: Rows) -> Chunk:
    """The columns are a path, a line's number and its text, whose tabs need no spelling out."""
    lines = zip(*rows.columns().values(), strict=True)
    return Chunk([printable(f"{path}:{line}:{text.expandtabs(1)}") for path, line, text in lines])


def _table(rows: Rows, on_terminal: bool = False, remedy: str = "", has_header: bool = True) -> Chunk:
    """Each chunk has its own widths, and so its own header."""
    from vsatool.results.fitting import table_lines  # which the other formats need not wait for

    lines = table_lines(rows.for_a_table(on_terminal), on_terminal, remedy)
    return Chunk(lines if has_header else lines[1:])


def _parquet(rows: Rows) -> bytes:
    from vsatool.results.typed_frames import parquet_file

    return parquet_file(rows.columns(), rows.kinds())


def _workbook(rows: Rows) -> bytes:
    from vsatool.results.typed_frames import workbook_file

    return workbook_file(rows.columns(), rows.kinds())


class Format(Struct, frozen=True):
    """Lines of text that are written a chunk at a time, or else a file that is made from all the rows at once."""

    lines: Callable[[Rows], Chunk] | None = None
    whole_file: Callable[[Rows], bytes] | None = None
    library: tuple[str, str] | None = None  # a module that it needs, and the extra that installs it
    is_array: bool = False  # whether its lines are the items of one JSON array


FORMATS = {  # by name, which is also the suffix of a file
    "table": Format(_table),
    "tsv": Format(partial(_delimited, "\t")),
    "csv": Format(partial(_delimited, ",")),
    "json": Format(_json_lines, is_array=True),
    "jsonl": Format(_json_lines),
    "trec": Format(_trec_run),
    "grep": Format(_grep_lines),
    "parquet": Format(whole_file=_parquet, library=("pyarrow", "parquet")),
    "xlsx": Format(whole_file=_workbook, library=("xlsxwriter", "excel")),
}


# Writing


class Output:
    """Where a result goes and in which format. A bad choice is refused at once, before any work is done.

    With no `path` it is standard output. A file is replaced atomically, and is no more readable than `sources`.
    `remedy` ends the line that counts the columns for which a terminal has no room.
    """

    def __init__(
        self,
        path: str | None = None,
        format: str | None = None,
        sources: Sequence[str] = (),
        remedy: str = "",
        has_header: bool = True,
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
            check_target(path, sources)
        self.on_terminal = self.is_watched and self.format == "table"
        self.is_json = self.format in ("json", "jsonl")
        self._format = FORMATS[self.format]
        if self.format == "table":
            self._format = Format(partial(_table, on_terminal=self.on_terminal, remedy=remedy, has_header=has_header))
        if self._format.whole_file and not has_header:
            raise VsaError(f"{setting('no_header')} is for lines of text, and not for {self.format}")
        if self._format.library:
            need(*self._format.library, f"writing {self.format}")

    def chunk(self, rows: Rows, waits: bool = False) -> Chunk:
        """Changes nothing, so another process may call it. Chunks that wait are written as one, at the end."""
        if waits or self._format.lines is None:
            return Chunk(waiting=rows)
        return self._format.lines(rows)

    def write(self, rows: Rows) -> None:
        if self.path is not None and self.format not in ("table", "trec", "grep"):
            rows = rows.with_header()
        self.write_chunks([self.chunk(rows)])

    def write_summary(self, record: Record, rows: Rows) -> None:
        """For a result that is one object in JSON, and rows in any other format."""
        if not self.is_json:
            self.write(rows)
            return
        with self._opened() as write:
            write(to_json(record) + "\n")

    def write_chunks(self, chunks: Iterable[Chunk]) -> None:
        """If `chunks` raises an error, a file stays as it was."""
        if self._format.whole_file is None:
            with self._opened() as write:
                for text in self._texts(chunks):
                    write(text)
            return
        first, *others = [chunk.waiting for chunk in chunks if chunk.waiting] or [Rows({})]
        content = self._format.whole_file(first.followed_by(others))
        with self._opened() as write:
            write(content)

    def _texts(self, chunks: Iterable[Chunk]) -> Iterator[str]:
        has_started = False
        for chunk in self._without_waiting(chunks):
            header = [] if has_started or chunk.header is None or not self._has_header else [chunk.header]
            if not (header or chunk.lines):
                continue
            if self._format.is_array:
                yield ",\n" if has_started else "[\n"
                yield ",\n".join(chunk.lines)
            else:
                yield "\n".join([*header, *chunk.lines, ""])
            has_started = True
        if self._format.is_array:
            yield "\n]\n" if has_started else "[]\n"

    def _without_waiting(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        waiting = []
        for chunk in chunks:
            if chunk.waiting is None:
                yield chunk
            else:
                waiting.append(chunk.waiting)
        if waiting:
            yield self.chunk(waiting[0].followed_by(waiting[1:]))

    @contextmanager
    def _opened(self) -> Iterator[Callable[[Any], object]]:
        if self.path is None:
            yield sys.stdout.write
            return
        from vsatool.results.saving import saving

        with saving(self.path, self._sources) as write:
            yield write
