"""index-table, in four passes over groups of rows: cells, values, word positions, vectors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from vsatool.algebra import make_space
from vsatool.analysis.stop_words import ENGLISH
from vsatool.analysis.terms import Analyzer
from vsatool.build.options import RunOptions
from vsatool.build.session import BuildReport, Job, Spill, run_build
from vsatool.core.arrays import Array, offsets_of
from vsatool.core.errors import VsaError
from vsatool.readers.gathering import Input, Path
from vsatool.readers.tables import SHARD_BYTES, TableInput
from vsatool.records.settings import TableSettings
from vsatool.store.strings import compress
from vsatool.table import passes
from vsatool.table.columns import Column, Scale, column_number
from vsatool.table.encoding import Field, needs_cells
from vsatool.table.inference import Profile, make_columns
from vsatool.table.totals import adds_up, is_called_total, without_last_row
from vsatool.text import indexing
from vsatool.text.vectors import vector_batches
from vsatool.words.lexicon import Lexicon, Numbered

Profiled = tuple[passes.Group, list[Profile]]


def index_table(
    source: Input, store: Path, settings: TableSettings | None = None, run: RunOptions | None = None
) -> BuildReport:
    """Builds a table store from a path, a list of paths, or a data frame."""
    settings = settings or TableSettings()
    analyzer = Analyzer(ENGLISH, settings.stem)
    return run_build("table", source, store, settings, run, analyzer.settings(), partial(_build, settings, analyzer))


def _build(settings: TableSettings, analyzer: Analyzer, job: Job) -> dict[str, Any]:
    build = _Build(settings, job)
    build.read_cells()
    build.read_values(analyzer)
    build.fit_scales()
    build.index_words()
    for vectors in job.map("encoding", passes.encode, build.vector_tasks(), len(build.sizes)):
        job.writer.add("vectors", vectors)
    job.writer.add("groups", offsets_of(build.sizes))
    return {"items": sum(build.sizes), "noun": "rows", "columns": [column.to_header() for column in build.columns]}


class _Build:
    def __init__(self, settings: TableSettings, job: Job) -> None:
        self.settings, self.job = settings, job
        self.columns: list[Column] = []
        self.sizes: list[int] = []
        self._groups: Spill[passes.Group] = job.spill()
        self._kept: list[int] = []  # which columns of a spilled group the store has
        self._values: Spill[tuple[Array, Array]] = job.spill()  # for each group, each column's values and their counts
        self._words: Spill[Numbered] = job.spill()
        self._words_at: dict[tuple[int, int], int] = {}  # by column and group
        self._lexicons = defaultdict[int, Lexicon](Lexicon)
        self._weights: dict[int, indexing.TermWeights] = {}

    def read_cells(self) -> None:
        settings, job = self.settings, self.job
        sources = job.sources
        files = TableInput(sources, settings, job.scratch)
        job.notes += files.notes
        wanted = self._wanted(files.names)
        kinds = {files.names[column_number(files.names, name, "--type")]: kind for name, kind in settings.type.items()}
        thorough = [kinds.get(files.names[number]) in ("number", "date") for number in wanted]
        profiles = [Profile() for _ in wanted]
        tasks = ((part, [files.names[number] for number in wanted], thorough) for part in files.parts())
        read = job.map("reading", passes.read_group, tasks, job.expected_shards(SHARD_BYTES))
        unread = {source.label: source.name for source in sources}
        for group, found in self._without_totals(read, thorough):
            self._groups.append(group)
            self.sizes.append(len(group.lines))
            unread.pop(group.label, None)
            for total, one in zip(profiles, found, strict=True):
                total.add(one)
        if unread:
            raise VsaError(f"{next(iter(unread.values()))}: has a header but no rows")
        self._kept = [
            at
            for at, number in enumerate(wanted)
            if profiles[at].rows["filled"] or files.names[number] not in files.unnamed
        ]
        named = {files.names[wanted[at]]: profiles[at] for at in self._kept}
        semicolons = files.suggests_decimal_comma
        self.columns = make_columns(named, kinds, settings, semicolons, job.notes)
        if settings.key is not None:
            self._change(self._number(settings.key, "--key"), is_key=True)
        for name, weight in settings.weight.items():
            self._change(self._number(name, "--weight"), weight=weight)

    def _without_totals(self, read: Iterable[Profiled], thorough: list[bool]) -> Iterator[Profiled]:
        """The groups that have rows, and without a row of totals at the end of a file."""
        for label, own in groupby((one for one in read if one[1]), lambda one: one[0].label):
            start, (group, found) = len(self._groups), next(own)
            for following in own:  # noqa: B031 (the rest of it)
                yield group, found
                group, found = following
            place, earlier = f"{label}, line {group.lines[-1]}", range(start, len(self._groups))
            if (called := is_called_total(group)) and adds_up(group, map(self._groups.__getitem__, earlier)):
                self.job.notes.append(f"{place}: skipped a row of totals")
                group = without_last_row(group)
                found = passes.profiles_of(group, thorough)
            elif called:
                self.job.notes.append(f"{place}: kept a row that is called a total, as it adds up no column")
            if found:
                yield group, found

    def _wanted(self, names: list[str]) -> list[int]:
        settings = self.settings
        ignored = {column_number(names, name, "--ignore") for name in settings.ignore}
        if len(ignored) == len(names):
            raise VsaError("--ignore leaves no column to index")
        named = {
            "--key": [] if settings.key is None else [settings.key],
            "--type": settings.type,
            "--weight": settings.weight,
        }
        named |= {"--scale": settings.scale, "--same-scale": [name for group in settings.same_scale for name in group]}
        for option, given in named.items():
            for name in given:
                if column_number(names, name, option) in ignored:
                    raise VsaError(f"{option} names the column {name!r}, which --ignore leaves out")
        return [number for number in range(len(names)) if number not in ignored]

    def _number(self, name: str, option: str) -> int:
        return column_number([column.name for column in self.columns], name, option)

    def _change(self, number: int, **changes: Any) -> None:
        self.columns[number] = self.columns[number]._replace(**changes)

    def read_values(self, analyzer: Analyzer) -> None:
        odd, examples = [0] * len(self.columns), [list[str]() for _ in self.columns]
        offsets = [set[float]() for _ in self.columns]
        tasks = ((group.only(self._kept), self.columns, analyzer) for group in self._groups)
        read = self.job.map("typing", passes.read_values, tasks, len(self.sizes))
        for at, (base, found) in enumerate(zip(offsets_of(self.sizes[:-1]).tolist(), read, strict=True)):
            group = self._groups[at].only(self._kept)
            for number, valued in enumerate(found):
                self._values.append((valued.values, valued.counts))
                odd[number] += valued.odd
                examples[number] = (examples[number] + valued.odd_examples)[: passes.ODD_CELLS_NAMED]
                offsets[number] |= {offset - base for offset in valued.offsets}
                if valued.words:
                    self._words_at[number, at] = self._words.append(self._lexicons[number].add(valued.words))
                if self.columns[number].is_key or not self.settings.vectors_only:
                    self.job.writer.add(f"cells.{number}", compress(group.cells[number]))
                    self.job.writer.add(f"codes.{number}", group.codes[number].view(np.uint8))
                    self.job.writer.add(f"values.{number}", valued.values)
        for number, column in enumerate(self.columns):
            if odd[number]:
                count = f"{odd[number]:,} cells are" if odd[number] > 1 else "1 cell is"
                self.job.notes.append(
                    f"column {column.name!r}: {count} no {column.reads} and so blank in queries: "
                    f"{', '.join(examples[number])}; --type overrides the kind"
                )
            if offsets[number] in ({0}, {1}) and self._may_be_an_id(number):  # it counts the rows; years do not
                self._change(number, kind="id")

    def _may_be_an_id(self, number: int) -> bool:
        """A column that an option grades stays a number, and so does the only one."""
        settings = self.settings
        named = [*settings.scale, *settings.weight, *(name for group in settings.same_scale for name in group)]
        alone = sum(column.encoded for column in self.columns) == 1 and self.columns[number].encoded
        free = self.columns[number].inferred and number not in [self._number(name, "") for name in named]
        return sum(self.sizes) > 2 and free and not alone

    def fit_scales(self) -> None:
        scales = {self._graded(name, "--scale"): scale for name, scale in self.settings.scale.items()}
        groups = [{number} for number, column in enumerate(self.columns) if column.graded]
        for names in self.settings.same_scale:
            numbers = {self._graded(name, "--same-scale") for name in names}
            if len(numbers) < 2 or len({self.columns[number].reads for number in numbers}) > 1:
                raise VsaError(
                    f"--same-scale {','.join(names)}: needs two or more columns, all numbers or all dates; "
                    "--type COL=date reads bare years as dates"
                )
            joined = set[int]().union(*(group for group in groups if group & numbers))
            groups = [group for group in groups if not group & numbers] + [joined]
        for group in groups:
            chosen = {scales[number] for number in group if number in scales} or {"linear"}
            if len(chosen) > 1:
                raise VsaError("--scale differs between columns that --same-scale joins")
            columns = {number: self._all_values(number) for number in sorted(group)}
            scale = Scale.fit(chosen.pop(), *map(np.concatenate, zip(*columns.values(), strict=True)))
            for number, (values, _) in columns.items():
                extent = () if np.isnan(values).all() else (float(np.nanmin(values)), float(np.nanmax(values)))
                self._change(number, scale=scale, scale_group=min(group), extent=extent)

    def _all_values(self, number: int) -> list[Array]:
        """A column's distinct values in each group, end to end, and their counts."""
        parts = (self._values[at] for at in range(number, len(self._values), len(self.columns)))
        return list(map(np.concatenate, zip(*parts, strict=True)))

    def _graded(self, name: str, option: str) -> int:
        number = self._number(name, option)
        if not self.columns[number].graded:
            raise VsaError(f"{option}: the column {name!r} holds neither numbers nor dates; see --type")
        return number

    def _words_of(self, number: int, group: int) -> Numbered:
        return self._words[self._words_at[number, group]]

    def index_words(self) -> None:
        for number, lexicon in self._lexicons.items():
            if self.settings.vectors_only and self.columns[number].kind != "document":
                continue
            weights, name = indexing.TermWeights(lexicon), f"text.{number}"
            self._change(number, text=weights.write(self.job.writer, name))
            if self.columns[number].kind == "document":
                self._weights[number] = weights
            if not self.settings.vectors_only:
                shards = (self._words_of(number, group) for group in range(len(self.sizes)))
                tasks = ((shard, weights.ranking[shard.known]) for shard in shards)
                for segment in self.job.map("indexing", indexing.make_segment, tasks, len(self.sizes)):
                    indexing.write_segment(self.job.writer, name, segment)

    def vector_tasks(self) -> Iterator[tuple[TableSettings, Sequence[Field], int]]:
        settings = self.settings
        space = make_space(settings.field, settings.dim, settings.seed)
        for at, size in enumerate(self.sizes):
            group = self._groups[at].only(self._kept)
            fields, load = [], np.arange(size + 1) * len(self.columns)
            for number, column in enumerate(self.columns):
                if column.encoded:
                    cells = group.column(number).distinct if needs_cells(column, settings.cell_vectors) else []
                    words = (
                        self._weights[number].for_vectors(self._words_of(number, at))
                        if number in self._weights
                        else None
                    )
                    values = self._values[at * len(self.columns) + number][0]
                    fields.append(Field(column, group.codes[number], values, cells, words))
                    load += words[0].starts if words else 0
            for first, stop in vector_batches(space, load):
                yield settings, [field.between(first, stop) for field in fields], stop - first
