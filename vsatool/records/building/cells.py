"""Storing the cells of a table's columns or a corpus's fields, once their kinds are known."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vsatool.analysis.numbers import is_missing
from vsatool.analysis.terms import Analyzer
from vsatool.analysis.tokens import tokenize
from vsatool.build.job import Job, Spill
from vsatool.core.arrays import Floats, Ints
from vsatool.core.errors import shown
from vsatool.core.messages import setting
from vsatool.fields.column import Column
from vsatool.fields.kinds.number import NumberColumn
from vsatool.fields.profile import Profile
from vsatool.fields.profiling import place_of_cell
from vsatool.fields.stored import cell_sections, words_section
from vsatool.readers.batch import Batch, Cells
from vsatool.records.building.schema import Profiled
from vsatool.search.indexing import WeightedTerms, index_words
from vsatool.store.sections import Sections, write_sections

_ODD_CELLS_NAMED = 3


class Valued(NamedTuple):
    """One column of a segment, read as its kind."""

    values: Floats  # of each distinct cell
    counts: Ints
    terms: WeightedTerms | None  # if its vectors are made of words


class _Findings(NamedTuple):
    odd_rows: int  # whose cell could not be read
    odd_examples: list[str]
    steps: set[float]  # the least and greatest of value − row, which are equal for a running number


class _ColumnSegment(NamedTuple):
    sections: Sections
    valued: Valued
    findings: _Findings


class CellsBuild:
    """Batches wait on disk until all have been profiled."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.batches: Spill[Batch] = job.spill()
        self.sizes: list[int] = []
        self.profiles: dict[str, Profile] = {}
        self._valued: Spill[Valued] = job.spill()
        self._width = 0
        self.running_numbers: set[str] = set()  # the columns that count the rows, from 0 or 1; years do not

    def add(self, part: Profiled) -> None:
        self.batches.append(part.batch)
        self.sizes.append(part.batch.size)
        for name, profile in part.profiles.items():
            self.profiles.setdefault(name, Profile()).add(profile)

    def write(self, columns: Sequence[Column], analyzer: Analyzer, vectors_only: bool) -> None:
        self._width = len(columns)
        findings: list[list[_Findings]] = [[] for _ in columns]
        work = partial(_column_segments, columns, analyzer, vectors_only)
        for segment in self._job.map("typing", work, self._tasks(), len(self.sizes)):
            for number, column_segment in enumerate(segment):
                write_sections(self._job.writer, column_segment.sections)
                self._valued.append(column_segment.valued)
                findings[number].append(column_segment.findings)
        for column, column_findings in zip(columns, findings, strict=True):
            self._note_odd_cells(column, column_findings)
            steps = {step for found in column_findings for step in found.steps}
            if steps in ({0}, {1}):
                self.running_numbers.add(column.name)

    def valued(self, segment: int, number: int) -> Valued:
        return self._valued[segment * self._width + number]

    def all_values(self, numbers: Sequence[int]) -> tuple[Floats, Ints]:
        """The distinct values of some columns in each segment, end to end, and their counts."""
        parts = [self.valued(segment, number) for number in numbers for segment in range(len(self.sizes))]
        return np.concatenate([part.values for part in parts]), np.concatenate([part.counts for part in parts])

    def _tasks(self) -> Iterator[tuple[Batch, int]]:
        first_row = 0
        for batch in self.batches:
            yield batch, first_row
            first_row += batch.size

    def _note_odd_cells(self, column: Column, findings: Sequence[_Findings]) -> None:
        rows = sum(found.odd_rows for found in findings)
        if not rows:
            return
        examples = [example for found in findings for example in found.odd_examples]
        count = f"{rows:,} cells are" if rows > 1 else "1 cell is"
        self._job.notes.append(
            f"column {column.name!r}: {count} no {column.reads} and so blank in queries: "
            f"{', '.join(examples[:_ODD_CELLS_NAMED])}; {setting('type')} overrides the kind"
        )


def cells_in(batch: Batch, name: str) -> Cells:
    """A column that the batch lacks is blank."""
    if name in batch.columns:
        return batch.columns[name]
    return Cells([""], np.zeros(batch.size, np.uint8))


def _column_segments(
    columns: Sequence[Column], analyzer: Analyzer, vectors_only: bool, batch: Batch, first_row: int
) -> list[_ColumnSegment]:
    column_segments = []
    for number, column in enumerate(columns):
        cells = cells_in(batch, column.name)
        values = column.values(cells)
        counts = np.bincount(cells.codes, minlength=len(values))
        sections = cell_sections(number, cells, values) if column.is_key or not vectors_only else {}
        terms = None
        if column.ENCODES_WORDS or (column.HAS_WORDS and not vectors_only):
            texts = [cell.encode() for cell in cells.distinct]
            tokens = tokenize(texts, partial(place_of_cell, cells, batch.places))
            indexed = index_words(words_section(number), tokens, analyzer, not vectors_only, counts)
            sections |= indexed.sections
            terms = indexed.terms if column.ENCODES_WORDS else None
        valued = Valued(values, counts, terms)
        findings = _findings(column, cells, valued, batch, first_row)
        column_segments.append(_ColumnSegment(sections, valued, findings))
    return column_segments


def _findings(column: Column, cells: Cells, valued: Valued, batch: Batch, first_row: int) -> _Findings:
    unread = np.flatnonzero(np.isnan(valued.values)).tolist()
    odd = [code for code in unread if not is_missing(cells.distinct[code])]
    if isinstance(column, NumberColumn) and column.missing:
        odd = [code for code in odd if column.read(cells.distinct[code]) not in column.missing]
    examples = []
    for code in odd[:_ODD_CELLS_NAMED]:
        examples.append(f"{shown(cells.distinct[code])} ({place_of_cell(cells, batch.places, code)})")
    steps = _steps(cells, valued, first_row) if column.reads == "number" else set()
    return _Findings(int(valued.counts[odd].sum()), examples, steps)


def _steps(cells: Cells, valued: Valued, first_row: int) -> set[float]:
    counts = valued.counts[~np.isnan(valued.values)]
    if not len(counts):
        return set()
    if counts.max() > 1:
        return {-np.inf, np.inf}
    rows = first_row + np.arange(len(cells.codes))
    steps = valued.values.take(cells.codes) - rows
    return {float(np.nanmin(steps)), float(np.nanmax(steps))}
