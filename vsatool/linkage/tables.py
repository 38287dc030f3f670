"""A table to be linked, from a file, a data frame or a store."""

import dataclasses
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from vsatool.analysis.roles import NO_ROLE, Values, infer_role
from vsatool.columns.column import Column
from vsatool.columns.graded import GradedColumn
from vsatool.columns.kinds.date import DateColumn
from vsatool.columns.profiling import profile_of
from vsatool.core.arrays import ArrayOf, Floats, Ints
from vsatool.core.batch import Batch, Cells
from vsatool.core.errors import VsaError
from vsatool.linkage.spelling import spelt_texts, spelt_values
from vsatool.query.conditions import ColumnNames
from vsatool.readers.settings import ReadingSettings, UntrimmedReading
from vsatool.readers.tables import read_table
from vsatool.readers.typed_cells import is_filled, text_cells
from vsatool.records.building.schema import Schema
from vsatool.records.settings import RecordSettings
from vsatool.records.stored import Records

CELLS_SAMPLED = 1000
FEWEST = 3  # rows, texts or pairs that are more than an accident. The judge was trained with this
FEW_ROWS = 50  # up to which a table's own counts say little of what is rare or what repeats
NEARLY_ALL = 0.9  # of a column's cells
_CODE = r"[^\s\d@]*\d[^\s@]*"
_LETTER_CODE = re.compile("[A-Z]{2,3}")  # as ISO and IATA have them
_NOWHERE = re.compile(r"(?i)(point)?\W*0[0\W]*")  # what a failed geocoder writes
_VERDICTS = (["key", "cluster", "score"], ["query", "key", "score"])
_EXPLANATION = ["compared_with", "explain"]
_RENAMING = re.compile(r"^match_|_+$")  # by `flat_names`, in a later run


@dataclasses.dataclass(eq=False)
class TableColumn:
    cells: Cells
    kind: Column
    has_doubtful_order: bool = False  # of day and month
    padded_cells: Cells | None = None  # as they were typed, with any spaces around them
    notes: tuple[str, ...] = ()  # what was guessed in reading its cells
    has_one_form: bool = True  # whether `kind` reads them all, which it may not if they come from several files
    doubt: str = ""  # why it is text, if its cells could be read in two ways

    @property
    def name(self) -> str:
        return self.kind.name

    @property
    def role(self) -> str:
        return self.kind.role or NO_ROLE

    @property
    def sure_kind(self) -> Column:
        """The kind in which cells are given back. Dates stay text where their order is only a guess."""
        is_sure = self.has_one_form and not self.has_doubtful_order
        return self.kind if is_sure else Column(name=self.name, kind="text")

    @property
    def is_graded(self) -> bool:
        return isinstance(self.kind, GradedColumn) and self.kind.kind != "id"

    @cached_property
    def is_serial(self) -> bool:
        """Whether it only numbers the rows, in any order."""
        if self.kind.reads != "number" or len(self.cells.distinct) != len(self.cells.codes):
            return False
        ordered = np.sort(self.values)
        starts_low = len(ordered) > 2 and ordered[0] in (0, 1)
        is_consecutive = bool(np.all(np.diff(ordered) == 1))
        return is_consecutive and (starts_low or self.kind.kind == "id")

    @cached_property
    def holds_ids(self) -> bool:
        """Whether its cells are codes that hardly repeat, to which another table's may be unrelated."""
        sample = [cell for cell in self.cells.distinct[:CELLS_SAMPLED] if cell]
        filled_rows = np.count_nonzero(is_filled(self.cells))
        if self.kind.kind == "id" or not sample:
            return bool(sample)
        if self.kind.reads not in ("number", "string"):
            return False
        distinct_count = len(set(self.cells.distinct) - {""})
        if distinct_count < NEARLY_ALL * filled_rows:
            return False
        if self.kind.reads == "string":
            codes = [cell for cell in sample if re.fullmatch(_CODE, cell)]
            return len(codes) >= NEARLY_ALL * len(sample)
        may_be_chance = filled_rows < FEW_ROWS and self.role not in ("id", "phone")
        return all(map(str.isdigit, sample)) and not may_be_chance and self.role != "amount"

    @cached_property
    def letter_code_length(self) -> int | None:
        """The length of its cells, if nearly all that say something are codes of equally many capitals."""
        if self.is_graded:
            return None
        sample = zip(self.cells.distinct[:CELLS_SAMPLED], self.texts, strict=False)
        cells = [cell for cell, text in sample if text]
        lengths = Counter(map(len, filter(_LETTER_CODE.fullmatch, cells)))
        for length, count in lengths.items():
            if count >= NEARLY_ALL * len(cells):
                return length
        return None

    @cached_property
    def values(self) -> Floats:
        """Of the distinct cells, if the column is graded."""
        return self.kind.values(self._telling_cells)

    @cached_property
    def texts(self) -> list[str]:
        """The distinct cells, in their one spelling."""
        if not self.is_graded:
            return spelt_texts(self._telling_cells.distinct)
        texts = spelt_values(self.values, self.kind.reads)
        unread = np.flatnonzero(np.isnan(self.values)).tolist()
        for code, text in zip(unread, spelt_texts(self._telling_cells.chosen(unread).distinct), strict=True):
            texts[code] = text
        return texts

    @cached_property
    def _telling_cells(self) -> Cells:
        """The cells, in which a place of nothing but zeros is blank."""
        if self.role != "place":
            return self.cells
        distinct = ["" if _NOWHERE.fullmatch(cell) else cell for cell in self.cells.distinct]
        return self.cells if distinct == self.cells.distinct else Cells(distinct, self.cells.codes)

    def per_row(self, of_distinct: Iterable[Any], dtype: type = bool) -> ArrayOf[Any]:
        """Gives each row what is given for its cell."""
        return np.fromiter(of_distinct, dtype, len(self.cells.distinct)).take(self.cells.codes)

    def as_typed(self, rows: Ints) -> list[str | None]:
        """Some rows' cells with any spaces around them, and None for the row -1."""
        distinct, codes = self._typed
        return distinct[codes[rows]].tolist()

    @cached_property
    def _typed(self) -> tuple[ArrayOf[np.object_], Ints]:
        cells = self.padded_cells or self.cells
        return np.array([*cells.distinct, None], object), np.append(cells.codes, -1)

    def of_rows(self, rows: Ints) -> "TableColumn":
        """Some rows, which are read as they are in the whole column."""
        kept, codes = np.unique(self.cells.codes.take(rows), return_inverse=True)
        some = TableColumn(self.cells.chosen(kept.tolist())._replace(codes=codes), self.kind)
        some.is_serial, some.holds_ids = self.is_serial, self.holds_ids
        if "texts" in vars(self):  # as they are in a stacked column, which `kind` alone could not read
            some.texts = [self.texts[code] for code in kept.tolist()]
        if "values" in vars(self):
            some.values = self.values.take(kept)
        return some

    def readings(self) -> Iterator["TableColumn"]:
        """Itself, and itself with day and month the other way round if that could be meant."""
        yield self
        if self.has_doubtful_order and isinstance(self.kind, DateColumn):
            yield TableColumn(self.cells, replace(self.kind, order="mdy"))


class Origins(NamedTuple):
    """Where the rows of a table came from, if it was stacked from several."""

    names: list[str]
    of_rows: Ints  # into `names`
    columns: list[dict[str, str]]  # for each, what its columns are now called
    paired: list[str]  # the columns of different names that were taken for one, such as `name=first+last`


@dataclasses.dataclass
class Table:
    name: str  # for messages
    columns: dict[str, TableColumn]
    size: int
    notes: list[str]
    stored_keys: list[str] | None = None
    origins: Origins | None = None

    def of_rows(self, rows: Ints) -> "Table":
        return Table(self.name, {name: column.of_rows(rows) for name, column in self.columns.items()}, len(rows), [])

    def as_typed(self, rows: Ints) -> dict[str, list[str | None]]:
        return {name: column.as_typed(rows) for name, column in self.columns.items()}

    @property
    def kinds(self) -> dict[str, Column]:
        """Those in which its cells are given back."""
        return {name: column.sure_kind for name, column in self.columns.items()}

    @property
    def guesses(self) -> list[str]:
        """What was guessed in reading its cells."""
        return [note for column in self.columns.values() for note in column.notes]

    def series_in(self, frame: Any) -> dict[str, Any]:
        """The columns of the data frame that it was read from, by its own names. A named index stands before them."""
        if self.origins:
            names = list(frame.columns)
        else:
            index_width = len(self.columns) - frame.shape[1]
            names = list(self.columns)[index_width:]
        return {name: frame.iloc[:, place] for place, name in enumerate(names)}

    def keys(self) -> list[str]:
        """A store's keys, or else the rows' numbers."""
        return self.stored_keys or list(map(str, range(1, self.size + 1)))


def table_in_store(records: Records, asker: str) -> Table:
    records.need_source(asker)
    columns = {}
    for name, field in records.fields.items():
        columns[name] = TableColumn(field.whole_column(), replace(field.column, role=field.role(records.fields)))
    return Table(records.store.path, columns, len(records), [], records.all_keys())


def table_in_file(source: Any, settings: ReadingSettings, told: RecordSettings | None = None) -> Table:
    """`source` is a path or a data frame. `told` is what the user says of columns, which may be another table's."""
    told = told or RecordSettings()
    whole = read_table(source, UntrimmedReading(**dataclasses.asdict(settings)))
    typed = whole.batch.columns
    batch = Batch({name: _trimmed(cells) for name, cells in typed.items()}, whole.batch.places)
    kinds, roles = given_for(batch.columns, told.type), given_for(batch.columns, told.role)
    columns = {}
    for name, cells in batch.columns.items():
        its_own = dataclasses.replace(told, type=_only(name, kinds), role=_only(name, roles))
        column = _recognised(name, its_own, batch, whole.suggests_decimal_comma)
        values = Values.of(column.kind.kind, cells.distinct, cells.codes)
        column.kind = replace(column.kind, role=roles.get(name) or infer_role(name, values, batch.columns))
        column.padded_cells = typed[name]
        columns[name] = column
    return Table(name_of(source), columns, batch.size, whole.notes)


def given_for(column_names: Iterable[str], by_column: Mapping[str, str]) -> dict[str, str]:
    """What a setting such as `role` says of these columns, under the columns' own names."""
    names = ColumnNames(column_names)
    found = ((names.find(typed), value) for typed, value in by_column.items())
    return {name: value for name, value in found if name is not None}


def _only(name: str, by_column: Mapping[str, str]) -> dict[str, str]:
    return {name: by_column[name]} if name in by_column else {}


def _trimmed(cells: Cells) -> Cells:
    is_padded = list(map(str.strip, cells.distinct)) != cells.distinct
    return text_cells(cells.distinct, cells.codes) if is_padded else cells


def name_of(source: Any) -> str:
    if not isinstance(source, str | os.PathLike):
        return "the data frame"
    path = os.fspath(source)
    return "standard input" if path == "-" else path


def _recognised(name: str, told: RecordSettings, batch: Batch, suggests_decimal_comma: bool) -> TableColumn:
    """A doubt must not stop a join: the other table settles the order of a date, and anything else is text."""
    cells = batch.columns[name]
    if len(cells.distinct) > 2 * CELLS_SAMPLED:  # reading each would take longer than linking them
        sampled = _recognised(name, told, _sample_of(name, batch), suggests_decimal_comma)
        if sampled.kind.kind == "text":
            return TableColumn(cells, sampled.kind, doubt=sampled.doubt)
    profiles = {name: profile_of(cells, batch.places, thorough=bool(told.type))} if batch.size else {}
    doubt = ""
    for date_order in (None, "dmy") if profiles else ():
        settings = dataclasses.replace(told, date_order=told.date_order or date_order)
        notes: list[str] = []
        try:
            kind = Schema(profiles, settings, suggests_decimal_comma, notes).column(name)
        except VsaError as error:
            if told.type and date_order:
                raise
            doubt = str(error).partition("; ")[0]
            continue
        guesses = tuple(note.partition("; ")[0] for note in notes)  # the rest names settings that only builds have
        return TableColumn(cells, kind, has_doubtful_order=date_order is not None, notes=guesses)
    return TableColumn(cells, Column(name=name, kind="text"), doubt=doubt)


def _sample_of(name: str, batch: Batch) -> Batch:
    """Some of one column's filled rows, evenly spaced."""
    cells = batch.columns[name]
    filled = np.flatnonzero(is_filled(cells))
    rows = filled[:: len(filled) // CELLS_SAMPLED + 1]
    chosen, codes = np.unique(cells.codes[rows], return_inverse=True)
    places = batch.places._replace(sources=batch.places.sources[rows], numbers=batch.places.numbers[rows])
    return Batch({name: cells.chosen(chosen.tolist())._replace(codes=codes)}, places)


def earlier_verdicts(table: Table) -> list[str]:
    """The columns that an earlier `join` or `dedupe` added. They stand together, unlike a table's own `score`."""
    names = list(table.columns)
    written = [_RENAMING.sub("", name) for name in names]
    found = []
    for start in range(len(names)):
        stop = start + len(_VERDICTS[0])
        is_named_so = written[start:stop] in _VERDICTS
        if not is_named_so or not _holds_probabilities(table.columns[names[stop - 1]]):
            continue
        if written[stop : stop + len(_EXPLANATION)] == _EXPLANATION:
            stop += len(_EXPLANATION)
        found += names[start:stop]
    return found if len(found) < len(names) else []


def _holds_probabilities(column: TableColumn) -> bool:
    try:
        scores = np.array([float(cell.replace(",", ".")) for cell in column.cells.distinct if cell])
    except ValueError:
        return False
    return bool(np.all((scores >= 0) & (scores <= 1)))
