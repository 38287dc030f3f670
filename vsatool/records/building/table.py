"""`index_table`, in three passes over the segments: profile the cells, store them, and make the rows' vectors.

The vectors are made from the stored cells, so that a range may move without the input being read again.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec import UNSET
from msgspec.structs import replace

from vsatool.algebra import ArraySpace
from vsatool.analysis.stop_words import ENGLISH
from vsatool.analysis.terms import Analyzer
from vsatool.build.options import RunOptions, with_keywords
from vsatool.build.reuse import BuiltSegment, SegmentBuilder, as_task
from vsatool.build.session import BuildReport, run_build
from vsatool.columns.column import Column, Encodable
from vsatool.columns.encoding import ColumnRows, owned_row_vectors, owned_spaces, row_vectors
from vsatool.columns.graded import GradedColumn
from vsatool.columns.kinds.id import as_id
from vsatool.columns.kinds.number import NumberColumn
from vsatool.columns.profile import FILLED, Profile
from vsatool.columns.stored import PackedCells
from vsatool.core.arrays import Vectors, offsets_of
from vsatool.core.batch import Batch, SkippedLine
from vsatool.core.errors import VsaError, setting
from vsatool.query.conditions import ColumnNames
from vsatool.readers.batching import check_width, skipped_notes
from vsatool.readers.formats.frame import is_frame
from vsatool.readers.gathering import Input, Path
from vsatool.readers.tables import TableInput
from vsatool.records.base_vectors import named_stack, with_space_of
from vsatool.records.building.cells import with_scales
from vsatool.records.building.hashes import record_hashes
from vsatool.records.building.recipe import Encoding, RecordsBuild
from vsatool.records.building.schema import kept_names, profiled
from vsatool.records.settings import TableSettings
from vsatool.records.stored import HASHES, SEGMENTS, TableContents
from vsatool.search.indexing import vector_batches, weighted_terms


def index_table(
    source: Input,
    store: Path,
    settings: TableSettings | None = None,
    run: RunOptions | None = None,
    *,
    base_vectors: Any = None,
    **keywords: Any,
) -> BuildReport:
    """Builds a table store from a path, a list of paths, or a data frame.

    Keywords are the fields of `TableSettings` and `RunOptions`. `base_vectors` replace elemental ones, by name.
    """
    stack = named_stack(base_vectors)
    settings, run = with_keywords(TableSettings, settings, run, with_space_of(stack, settings, keywords))
    source, settings = _with_index_as_column(source, settings)
    return run_build(_TableBuild.recipe(settings, run, stack, ENGLISH), source, store, run)


def _with_index_as_column(source: Any, settings: TableSettings) -> tuple[Any, TableSettings]:
    """A data frame's unnamed index becomes the id column `index`, unless it only numbers the rows from 0."""
    if not is_frame(source):
        return source, settings
    if any(name is not None for name in source.index.names):
        return source, settings
    if source.index.equals(source.reset_index(drop=True).index):
        return source, settings
    taken = {str(column).lower() for column in source.columns}
    name = "index"
    while name in taken:
        name += "_"
    named = source.set_axis(source.index.to_flat_index().rename(name))
    return named, dataclasses.replace(settings, type={name: "id", **settings.type})


_PackedRows = tuple[int, list[PackedCells]]  # the number of rows, and the cells of each column that is compared


class _Outline(NamedTuple):
    """What the first pass learns of a segment."""

    label: str  # of its source
    size: int
    profiles: dict[str, Profile]
    skipped: tuple[SkippedLine, ...]


class _TableBuild(RecordsBuild[TableSettings]):
    KIND = "table"

    def run(self) -> TableContents:
        job, settings, cells = self._job, self._settings, self._cells
        self._input = TableInput(job.files, settings, job.scratch, settings.segment_shrink)
        self._read()
        columns = self._columns()
        cells.write(columns, self._encoding.analyzer, settings.vectors_only)
        columns = self._with_running_numbers_as_ids(columns)
        columns = with_scales(columns, cells, settings.scale, settings.same_scale)
        self._write_vectors(columns)
        job.writer.add(SEGMENTS, offsets_of(cells.sizes))
        if self._meaning:
            self._meaning.add_columns(columns, cells, homes={})
        return TableContents(
            items=sum(cells.sizes),
            noun="rows",
            columns=tuple(columns),
            has_numbered_keys=settings.key is None,
            meaning=self._meaning.finish() if self._meaning else UNSET,
        )

    def _read(self) -> None:
        """Profiles each segment. A cluster's workers send no cells here, and read them again for the next pass."""
        job, settings = self._job, self._settings
        if self._input.names_are_complete:
            self._kept_names(self._input.names)  # so that a slip in a setting is refused at once
        work = partial(_outline, settings, self._input.names, job.workers.is_local)
        is_remembered = not settings.vectors_only  # as a profile holds samples of the cells
        builder = SegmentBuilder(work, is_remembered=is_remembered)
        without_rows = {source.label: source.name for source in job.files}
        skipped: list[SkippedLine] = []
        expected = job.expected_shards(self._input.part_bytes)
        tasks = map(as_task, self._input.parts())
        for part, fingerprint, (built,) in job.produce("reading", [builder], tasks, expected):
            outline: _Outline = built.summary
            skipped += outline.skipped
            if outline.size:
                self._cells.add(built.by_product or part, fingerprint, outline.size, outline.profiles)
                without_rows.pop(outline.label, None)
        job.notes[:0] = self._input.notes + skipped_notes(skipped)
        for name in without_rows.values():
            raise VsaError(f"{name}: has a header but no rows")

    def _kept_names(self, names: Iterable[str]) -> list[str]:
        kept = kept_names(names, self._settings)
        if not kept:
            raise VsaError(f"{setting('ignore')} leaves no column to index")
        return kept

    def _columns(self) -> list[Column]:
        settings, all_profiles = self._settings, self._cells.profiles
        check_width(self._job.sources[-1].name, len(all_profiles))
        profiles = {}
        for name in self._kept_names(dict.fromkeys([*self._input.names, *all_profiles])):
            if all_profiles[name].rows[FILLED] or name not in self._input.unnamed:
                profiles[name] = all_profiles[name]
        schema = self._schema(profiles, self._input.suggests_decimal_comma)
        columns = {name: schema.column(name) for name in profiles}
        names = ColumnNames(columns)
        if settings.key is not None:
            key = names.require(settings.key, setting("key"))
            columns[key] = replace(columns[key], is_key=True)
        for typed, weight in settings.weight.items():
            name = names.require(typed, setting("weight"))
            columns[name] = replace(columns[name], weight=float(weight))
        return list(columns.values())

    def _with_running_numbers_as_ids(self, columns: Sequence[Column]) -> list[Column]:
        """Makes an id of each column that counts the rows, unless a setting grades it or no other is compared."""
        names = ColumnNames(column.name for column in columns)
        named = self._settings.named_columns()
        typed_names = named["scale"] + named["weight"] + named["same_scale"]
        graded_by_request = set(map(names.find, typed_names))
        changed = list(columns)
        if sum(self._cells.sizes) <= 2:
            return changed
        for number, column in enumerate(columns):
            counts_rows = column.name in self._cells.running_numbers
            if not (counts_rows and column.inferred and isinstance(column, NumberColumn)) or column.unit:
                continue
            is_alone = column.is_compared and sum(other.is_compared for other in changed) == 1
            if column.name not in graded_by_request and not is_alone:
                changed[number] = as_id(column)
        return changed

    def _write_vectors(self, columns: Sequence[Column]) -> None:
        cells = self._cells
        numbers = [number for number, column in enumerate(columns) if column.is_compared]
        compared = [_without_extent(columns[number]) for number in numbers]

        def rows_of(segment: int) -> _PackedRows:
            return cells.sizes[segment], [cells.packed(segment, number) for number in numbers]

        builder = SegmentBuilder(partial(encode_rows, self._encoding, compared))
        for _ in self._job.produce("encoding", [builder], enumerate(cells.fingerprints), len(cells.sizes), rows_of):
            pass


def _without_extent(column: Column) -> Column:
    """Leaves out what no vector depends on, so that a new greatest value within the range costs no encoding."""
    return replace(column, extent=()) if isinstance(column, GradedColumn) else column


def _outline(settings: TableSettings, known_names: list[str], keeps_batch: bool, whole: Batch) -> BuiltSegment:
    batch, profiles = profiled(whole, settings, known_names)
    summary = _Outline(whole.places.labels[0], batch.size, profiles, whole.places.skipped)
    built = BuiltSegment([], summary, is_portable=False, by_product=batch if keeps_batch else None)
    if batch.size:
        built.sections.append((HASHES, record_hashes(batch)))
    return built


def encode_rows(encoding: Encoding[TableSettings], columns: Sequence[Column], rows: _PackedRows) -> BuiltSegment:
    size, cells = rows
    unpacked = [_unpacked(column, packed, encoding.analyzer) for column, packed in zip(columns, cells, strict=True)]
    batches = _in_batches(encoding.space(), unpacked, size, encoding.settings)
    return BuiltSegment([("vectors", vectors) for vectors in batches])


def _unpacked(column: Column, packed: PackedCells, analyzer: Analyzer) -> ColumnRows:
    cells = packed.distinct() if column.ENCODES_TEXT or column.ENCODES_WORDS else []
    terms = None
    if column.ENCODES_WORDS:
        tokens = analyzer.tokenizer.tokenize([cell.encode() for cell in cells], str)
        terms = weighted_terms(tokens, analyzer, packed.counts())
    return ColumnRows(column, Encodable(cells, packed.values, terms), packed.codes)


def _in_batches(space: ArraySpace, columns: list[ColumnRows], size: int, settings: TableSettings) -> Iterator[Vectors]:
    summands_per_row = np.full(size, max(len(columns), 1))
    for _, source, codes in columns:
        if source.terms is not None:
            summands_per_row += np.diff(source.terms.tokens.starts).take(codes)
    owned = owned_spaces(space, [rows.column for rows in columns], settings.cell_vectors)
    for start, stop in vector_batches(space, offsets_of(summands_per_row)):
        batch = [rows._replace(codes=rows.codes[start:stop]) for rows in columns]
        if owned:
            yield owned_row_vectors(space, owned, batch)
        else:
            yield row_vectors(space, batch, stop - start, settings.cell_vectors)
