"""`index_table`, in three passes over the segments: profile the cells, store them, and make the rows' vectors."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np
from msgspec.structs import replace

from vsatool.algebra import make_space
from vsatool.analysis.stop_words import ENGLISH
from vsatool.analysis.terms import Analyzer
from vsatool.build.job import Job
from vsatool.build.options import RunOptions
from vsatool.build.session import BuildReport, run_build
from vsatool.core.arrays import Vectors, offsets_of
from vsatool.core.errors import VsaError
from vsatool.core.messages import setting
from vsatool.fields.column import Column, Encodable
from vsatool.fields.encoding import ColumnRows, row_vectors
from vsatool.fields.kinds.id import as_id
from vsatool.fields.kinds.number import NumberColumn
from vsatool.fields.profile import FILLED
from vsatool.query.columns import ColumnNames
from vsatool.readers.batch import Part
from vsatool.readers.gathering import Input, Path
from vsatool.readers.naming import check_width
from vsatool.readers.skipped import Skipped, skipped_in, skipped_notes
from vsatool.readers.tables import SHARD_BYTES, TableInput
from vsatool.readers.totals import without_totals
from vsatool.records.building.cells import CellsBuild, cells_in
from vsatool.records.building.grading import with_scales
from vsatool.records.building.schema import Profiled, Schema, kept_names, profiled
from vsatool.records.header import TableContents
from vsatool.records.layout import SEGMENTS
from vsatool.records.settings import TableSettings
from vsatool.search.text_vectors import vector_batches


def index_table(
    source: Input, store: Path, settings: TableSettings | None = None, run: RunOptions | None = None
) -> BuildReport:
    """Builds a table store from a path, a list of paths, or a data frame."""
    settings = settings or TableSettings()
    analyzer = Analyzer(ENGLISH, settings.stem)

    def body(job: Job) -> TableContents:
        return _TableBuild(job, settings, analyzer).run()

    return run_build("table", source, store, settings, run, analyzer.settings(), body)


class _TableBuild:
    def __init__(self, job: Job, settings: TableSettings, analyzer: Analyzer) -> None:
        self._job = job
        self._settings = settings
        self._analyzer = analyzer
        self._input = TableInput(job.sources, settings, job.scratch)
        self._cells = CellsBuild(job)
        self._skipped: list[Skipped] = []

    def run(self) -> TableContents:
        job, settings, cells = self._job, self._settings, self._cells
        self._read()
        columns = self._columns()
        cells.write(columns, self._analyzer, settings.vectors_only)
        columns = self._with_running_numbers_as_ids(columns)
        columns = with_scales(columns, cells, settings.scale, settings.same_scale)
        for vectors in job.map("encoding", partial(_encode, settings), self._vector_tasks(columns), len(cells.sizes)):
            job.writer.add("vectors", vectors)
        job.writer.add(SEGMENTS, offsets_of(cells.sizes))
        return TableContents(items=sum(cells.sizes), noun="rows", columns=tuple(columns))

    def _read(self) -> None:
        job = self._job
        if self._input.names_are_complete:
            self._kept_names(self._input.names)  # so that a slip in a setting is refused at once
        tasks = ((part,) for part in self._input.parts())
        work = partial(_read_part, self._settings, self._input.names)
        parts = job.map("reading", work, tasks, job.expected_shards(SHARD_BYTES))
        without_rows = {source.label: source.name for source in job.sources}
        with_rows = self._with_rows(parts)
        for label, parts_of_source in groupby(with_rows, lambda part: part.batch.places.labels[0]):
            self._add_source(parts_of_source)
            without_rows.pop(label, None)
        job.notes[:0] = self._input.notes + skipped_notes(self._skipped)
        for name in without_rows.values():
            raise VsaError(f"{name}: has a header but no rows")

    def _with_rows(self, parts: Iterable[tuple[Profiled, tuple[Skipped, ...]]]) -> Iterator[Profiled]:
        for part, skipped in parts:
            self._skipped += skipped
            if part.batch.size:
                yield part

    def _add_source(self, parts: Iterator[Profiled]) -> None:
        """Adds all that one source holds, but for a row of totals at its end."""
        first_segment = len(self._cells.sizes)
        last = next(parts)
        for following in parts:
            self._cells.add(last)
            last = following
        earlier = (self._cells.batches[segment] for segment in range(first_segment, len(self._cells.sizes)))
        batch, notes = without_totals(last.batch, earlier)
        self._job.notes += notes
        if batch.size < last.batch.size:
            last = profiled(batch, self._settings, self._input.names)
        if last.batch.size:
            self._cells.add(last)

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
        schema = Schema(profiles, settings, self._input.suggests_decimal_comma, self._job.notes)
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
        """A column that a setting grades stays a number, and so does the only one that is compared."""
        names = ColumnNames(column.name for column in columns)
        named = self._settings.named_columns()
        graded_by_request = {names.find(typed) for typed in named["scale"] + named["weight"] + named["same_scale"]}
        changed = list(columns)
        if sum(self._cells.sizes) <= 2:
            return changed
        for number, column in enumerate(columns):
            counts_rows = column.name in self._cells.running_numbers
            if not (counts_rows and column.inferred and isinstance(column, NumberColumn)):
                continue
            is_alone = column.is_compared and sum(other.is_compared for other in changed) == 1
            if column.name not in graded_by_request and not is_alone:
                changed[number] = as_id(column)
        return changed

    def _vector_tasks(self, columns: Sequence[Column]) -> Iterator[tuple[list[ColumnRows], int]]:
        settings = self._settings
        space = make_space(settings.field, settings.dim, settings.seed)
        for segment, batch in enumerate(self._cells.batches):
            whole_columns = []
            summands_per_row = np.full(batch.size, len(columns))
            for number, column in enumerate(columns):
                if not column.is_compared:
                    continue
                cells = cells_in(batch, column.name)
                values, _, terms = self._cells.valued(segment, number)
                texts = cells.distinct if column.ENCODES_TEXT else []  # which would only weigh down a cluster's task
                whole_columns.append(ColumnRows(column, Encodable(texts, values, terms), cells.codes))
                if terms is not None:
                    summands_per_row += np.diff(terms.tokens.starts).take(cells.codes)
            for start, stop in vector_batches(space, offsets_of(summands_per_row)):
                yield [rows._replace(codes=rows.codes[start:stop]) for rows in whole_columns], stop - start


def _read_part(settings: TableSettings, known_names: list[str], part: Part) -> tuple[Profiled, tuple[Skipped, ...]]:
    batch = part.read()
    return profiled(batch, settings, known_names), skipped_in(batch)


def _encode(settings: TableSettings, columns: list[ColumnRows], rows: int) -> Vectors:
    space = make_space(settings.field, settings.dim, settings.seed)
    return row_vectors(space, columns, rows, settings.cell_vectors)
