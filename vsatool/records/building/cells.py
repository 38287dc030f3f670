"""Storing the cells of a table's columns or a corpus's fields once their kinds are known, and finding their ranges."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from posixpath import splitext
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from vsatool.analysis.file_names import name_hashes, with_words_apart
from vsatool.analysis.placeholders import is_missing
from vsatool.analysis.terms import Analyzer
from vsatool.build.job import Job
from vsatool.build.reuse import BuiltSegment, Fingerprint, SegmentBuilder
from vsatool.build.workers import Spill, itself
from vsatool.columns.column import Column
from vsatool.columns.graded import GradedColumn, fit_scale
from vsatool.columns.kinds import kinds_by_precedence
from vsatool.columns.kinds.number import NumberColumn
from vsatool.columns.profile import Profile
from vsatool.columns.profiling import place_of_cell
from vsatool.columns.stored import PackedCells, names_section, paths_section, words_section
from vsatool.core.arrays import Floats, Ints, offsets_of
from vsatool.core.batch import Batch, Cells
from vsatool.core.errors import VsaError, setting, shown
from vsatool.query.conditions import ColumnNames
from vsatool.records.building.file_fields import FieldsBatch, with_file_fields
from vsatool.search.indexing import index_parts, index_words
from vsatool.store.sections import Sections

_ODD_CELLS_NAMED = 3

_BYTES_OF_A_CELL = 80  # besides its characters
_BYTES_OF_A_PLACE = 12


class _Findings(NamedTuple):
    """What storing one column of one segment found out about its cells."""

    odd_rows: int  # whose cell could not be read
    odd_examples: list[str]
    steps: set[float]  # the least and greatest of value − row, which are equal for a running number


class CellsBuild:
    """Holds segments until all have been profiled, and then stores their cells."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._waiting_inputs = Spill(job.scratch())
        self._inputs: list[Callable[[], Any]] = []  # each gives a segment's batch, or a part to read it from
        self.fingerprints: list[Fingerprint | None] = []
        self.sizes: list[int] = []
        self.profiles: dict[str, Profile] = {}
        self._waiting_cells = Spill(job.scratch())
        self._packed: list[list[Callable[[], PackedCells]]] = []  # by segment and column
        self.running_numbers: set[str] = set()  # the columns that count the rows, from 0 or 1; years do not

    def add(self, source: Any, fingerprint: Fingerprint | None, size: int, profiles: Mapping[str, Profile]) -> None:
        """`source` is the segment's batch, or a part to read it from."""
        batch_bytes = _bytes_of_batch(source) if isinstance(source, Batch) else None
        self._inputs.append(self._waiting_inputs.keep(source, batch_bytes))
        self.fingerprints.append(fingerprint)
        self.sizes.append(size)
        for name, profile in profiles.items():
            self.profiles.setdefault(name, Profile()).add(profile)

    def write(
        self,
        columns: Sequence[Column],
        analyzer: Analyzer,
        vectors_only: bool,
        homes: Mapping[str, str] | None = None,
        prepare: Callable[[Any], Any] = itself,
    ) -> None:
        """Stores every segment's cells. `homes` are the columns that hold the fields of files.

        `prepare` gives a source what was too large to wait with it. A store of vectors only has no cells, and so
        nothing of them is remembered either.
        """
        builder = SegmentBuilder(
            partial(_store_cells, columns, homes, analyzer, vectors_only), is_remembered=not vectors_only
        )
        tasks = list(zip(self._inputs, self.fingerprints, strict=True))
        by_segment: list[list[_Findings]] = []
        for _, _, (built,) in self._job.produce("typing", [builder], tasks, len(tasks), lambda load: prepare(load())):
            self._keep_packed(built, len(columns))
            by_segment.append(built.summary)
        first_rows = offsets_of(self.sizes).tolist()
        for column, *findings in zip(columns, *by_segment, strict=True):
            self._note_odd_cells(column, findings)
            steps = {step - first for first, found in zip(first_rows, findings, strict=False) for step in found.steps}
            if steps in ({0}, {1}):
                self.running_numbers.add(column.name)

    def packed(self, segment: int, number: int) -> PackedCells:
        return self._packed[segment][number]()

    def all_values(self, number: int) -> tuple[Floats, Ints]:
        """The distinct values of a column in each segment, end to end, and their counts."""
        segments = (self.packed(segment, number) for segment in range(len(self.sizes)))
        return _end_to_end([(packed.values, packed.counts()) for packed in segments])

    def _keep_packed(self, built: BuiltSegment, width: int) -> None:
        """Reused cells stay where they are, in the last store."""
        if built.is_reused:
            sections = dict(built.sections)
            size = self.sizes[len(self._packed)]
            self._packed.append([partial(PackedCells.among, sections, number, size) for number in range(width)])
        else:
            keep = self._waiting_cells.keep
            self._packed.append([keep(packed, _bytes_of_packed(packed)) for packed in built.by_product])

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


def _end_to_end(counted: Sequence[tuple[Floats, Ints]]) -> tuple[Floats, Ints]:
    values, counts = zip(*counted, strict=True)
    return np.concatenate(values), np.concatenate(counts)


def _cells_in(batch: Batch, name: str) -> Cells:
    """A column's cells, which are blank if the batch lacks it."""
    if name in batch.columns:
        return batch.columns[name]
    return Cells([""], np.zeros(batch.size, np.uint8))


def _store_cells(
    columns: Sequence[Column], homes: Mapping[str, str] | None, analyzer: Analyzer, vectors_only: bool, batch: Batch
) -> BuiltSegment:
    containers = batch.containers if isinstance(batch, FieldsBatch) else frozenset()
    if homes:
        batch = with_file_fields(homes, batch)
    sections: Sections = {}
    findings, all_packed = [], []
    for number, column in enumerate(columns):
        cells = _cells_in(batch, column.name)
        meant = _without_blanks(column, cells)
        packed = PackedCells.of(cells, column.values(meant))
        counts = packed.counts()
        if column.is_key or not vectors_only:
            sections |= packed.sections(number)
        if column.ENCODES_WORDS or (column.HAS_WORDS and not vectors_only):
            for name, texts in _searched_texts(column, number, meant.distinct, containers).items():
                encoded = [text.encode() for text in texts]
                tokens = analyzer.tokenizer.tokenize(encoded, partial(place_of_cell, cells, batch.places))
                sections |= index_words(name, tokens, analyzer, not vectors_only, counts).sections
                if not vectors_only:
                    sections |= index_parts(name, encoded)
        if column.kind == "path" and not vectors_only:
            sections[names_section(number)] = name_hashes(_nameable(cells.distinct, containers))
        findings.append(_findings(column, meant, packed.values, counts, batch))
        all_packed.append(packed)
    names_no_line = not any(found.odd_examples for found in findings)
    return BuiltSegment([*sections.items()], findings, is_portable=names_no_line, by_product=all_packed)


def _without_blanks(column: Column, cells: Cells) -> Cells:
    """A key is never blank, as its row could not be asked for."""
    if not column.blanks or column.is_key:
        return cells
    distinct = ["" if cell in column.blanks else cell for cell in cells.distinct]
    return cells._replace(distinct=distinct)


def _searched_texts(column: Column, number: int, cells: list[str], containers: Collection[str]) -> dict[str, list[str]]:
    """The texts of each of a column's word indexes. A mailbox's name, as a bare word, finds none of its messages."""
    if column.kind != "path":
        return {words_section(number): column.searched_texts(cells)}
    single_files = ["" if path in containers else path for path in cells]
    return {words_section(number): column.searched_texts(single_files), paths_section(number): with_words_apart(cells)}


def _nameable(paths: list[str], containers: Collection[str]) -> list[str]:
    """Blanks the paths of mailboxes that have no suffix, whose names are most often everyday words."""
    without_suffix = {path for path in containers if not splitext(path)[1]}
    return ["" if path in without_suffix else path for path in paths]


def _findings(column: Column, cells: Cells, values: Floats, counts: Ints, batch: Batch) -> _Findings:
    unread = np.flatnonzero(np.isnan(values)).tolist()
    odd = [code for code in unread if not is_missing(cells.distinct[code])]
    if isinstance(column, NumberColumn) and column.missing:
        odd = [code for code in odd if column.read(cells.distinct[code]) not in column.missing]
    examples = []
    for code in odd[:_ODD_CELLS_NAMED]:
        examples.append(f"{shown(cells.distinct[code])} ({place_of_cell(cells, batch.places, code)})")
    steps = _steps(cells, values, counts) if column.reads == "number" else set()
    return _Findings(int(counts[odd].sum()), examples, steps)


def _steps(cells: Cells, values: Floats, counts: Ints) -> set[float]:
    filled_counts = counts[~np.isnan(values)]
    if not len(filled_counts):
        return set()
    if filled_counts.max() > 1:
        return {-np.inf, np.inf}
    steps = values.take(cells.codes) - np.arange(len(cells.codes))
    return {float(np.nanmin(steps)), float(np.nanmax(steps))}


def with_scales(
    columns: Sequence[Column], cells: CellsBuild, scales: Mapping[str, str], same_scale: Sequence[Sequence[str]]
) -> list[Column]:
    """Gives each column what it must know of all its values, as the settings `scale` and `same_scale` ask."""
    scale_names = {_graded_number(columns, name, "scale"): scale for name, scale in scales.items()}
    graded = list(columns)
    for group in _scale_groups(columns, same_scale):
        chosen = {scale_names[number] for number in group if number in scale_names}
        if len(chosen) > 1:
            raise VsaError(f"{setting('scale')} differs between columns that {setting('same_scale')} joins")
        counted = list(map(cells.all_values, group))
        scale = fit_scale(chosen.pop() if chosen else "linear", *_end_to_end(counted))
        for number, (values, _) in zip(group, counted, strict=True):
            graded[number] = replace(columns[number], scale=scale, scale_group=group[0], extent=_extent(values))
    for kind in kinds_by_precedence().values():
        graded = kind.revised(graded)
    return [column.fitted(partial(cells.all_values, number)) for number, column in enumerate(graded)]


def _extent(values: Floats) -> tuple[float, ...]:
    filled = values[~np.isnan(values)]
    return (float(filled.min()), float(filled.max())) if len(filled) else ()


def _scale_groups(columns: Sequence[Column], same_scale: Sequence[Sequence[str]]) -> list[list[int]]:
    """The numbers of the graded columns, in groups that share a range."""
    groups = [{number} for number, column in enumerate(columns) if isinstance(column, GradedColumn)]
    for names in same_scale:
        numbers = {_graded_number(columns, name, "same_scale") for name in names}
        readings = {columns[number].reads for number in numbers}
        if len(numbers) < 2 or len(readings) > 1:
            raise VsaError(
                f"{setting('same_scale', [list(names)])}: needs two or more columns, all numbers or all dates; "
                f"{setting('type', {'COL': 'date'})} reads bare years as dates"
            )
        joined = numbers.union(*(group for group in groups if group & numbers))
        groups = [group for group in groups if not group & numbers]
        groups.append(joined)
    return [sorted(group) for group in groups]


def _graded_number(columns: Sequence[Column], typed: str, setting_name: str) -> int:
    names = ColumnNames(column.name for column in columns)
    number = names.names.index(names.require(typed, setting(setting_name)))
    if not isinstance(columns[number], GradedColumn):
        raise VsaError(
            f"{setting(setting_name)}: the column {typed!r} holds neither numbers nor dates; see {setting('type')}"
        )
    return number


def _bytes_of_batch(batch: Batch) -> int:
    """An estimate of the memory that a batch takes."""
    size = _BYTES_OF_A_PLACE * batch.size
    for cells in batch.columns.values():
        characters = sum(map(len, cells.distinct))
        size += characters + _BYTES_OF_A_CELL * len(cells.distinct) + cells.codes.nbytes
    return size


def _bytes_of_packed(packed: PackedCells) -> int:
    return len(packed.compressed) + packed.codes.nbytes + packed.values.nbytes
