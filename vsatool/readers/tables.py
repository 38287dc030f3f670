"""The input of a table: sources in any format, as parts that have the same columns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from vsatool.analysis.tokens import name_key
from vsatool.core import limits
from vsatool.core.batch import Batch
from vsatool.core.errors import VsaError, shown
from vsatool.core.isolation import IsolatedProcess
from vsatool.readers.batching import all_names, check_width, joined, respelt, skipped_notes
from vsatool.readers.files.sources import Scratch, Source, temporary_files
from vsatool.readers.formats import open_reader
from vsatool.readers.gathering import Input, Inputs
from vsatool.readers.reader import LazyPart, Probe, Reader, TablePart, notes_on_unused
from vsatool.readers.settings import ReadingSettings

SHARD_BYTES = 1 << 22


class TableInput:
    """One or more sources that hold the same columns, in any order. JSON may lack some, or bring more."""

    def __init__(self, sources: Sequence[Source], settings: ReadingSettings, scratch: Scratch, shrink: int = 1) -> None:
        """`shrink` makes the parts so many times smaller."""
        self.part_bytes = max(SHARD_BYTES // shrink, 1)
        self._all_rows = settings.all_rows
        alone = len(sources) == 1 and len(settings.sheets) < 2
        with IsolatedProcess() as process:
            probes = [Probe(source, settings, scratch, alone=alone, library_process=process) for source in sources]
            self._readers = [reader for probe in probes for reader in _readers_of(probe)]
        self.unused = notes_on_unused(settings, self._readers)
        fixed = [reader for reader in self._readers if reader.fixed_columns]
        for reader in fixed[1:]:
            _check_same_columns(reader, fixed[0])
        self.names = all_names(reader.names for reader in self._readers)  # those that are known before reading
        self.names_are_complete = len(fixed) == len(self._readers)
        check_width(sources[-1].name, len(self.names))
        self.unnamed = set(fixed[0].unnamed if fixed else ())  # made up for a blank header cell
        self.suggests_decimal_comma = any(reader.suggests_decimal_comma for reader in self._readers)

    @property
    def notes(self) -> list[str]:
        """What was skipped or guessed. It is complete once the parts have been listed."""
        return [note for reader in self._readers for note in reader.notes] + self.unused

    def parts(self) -> Iterator[TablePart]:
        """One or more for each source, in order. A part may have no rows."""
        for reader in self._readers:
            list_parts = reader.table_parts if self._all_rows else reader.data_parts
            for part in list_parts(self.part_bytes):
                yield LazyPart(part.size, partial(_read_respelt, part, self.names))


def _read_respelt(part: TablePart, names: list[str]) -> Batch:
    batch = part.read()
    for name, cells in batch.columns.items():
        if max(map(len, cells.distinct), default=0) > limits.CELL_CHARACTERS:
            raise VsaError(
                f"{', '.join(batch.places.labels)}: a cell of {shown(name)} passes the limit of "
                f"{limits.CELL_CHARACTERS:,} characters; shorten it"
            )
    return respelt(batch, names)


def _readers_of(probe: Probe) -> Iterator[Reader]:
    """One, or one for each of the sheets that are named."""
    first = open_reader(probe)
    yield first
    if first.has_sheets:
        for number in range(1, len(probe.settings.sheets)):
            yield open_reader(replace(probe, sheet_number=number))


def _check_same_columns(reader: Reader, first: Reader) -> None:
    keys = list(map(name_key, reader.names))
    wanted_keys = list(map(name_key, first.names))
    if keys == wanted_keys:
        return
    can_be_reordered = len(set(keys)) == len(keys)
    if can_be_reordered and sorted(keys) == sorted(wanted_keys):
        return
    odd = min(set(keys) ^ set(wanted_keys), default=keys[0])
    raise VsaError(f"{reader.name}: its columns differ from those of {first.name}, as in {shown(odd)}")


class WholeTable(NamedTuple):
    batch: Batch  # which may have no rows
    notes: list[str]
    suggests_decimal_comma: bool


def read_table(given: Input, settings: ReadingSettings) -> WholeTable:
    """A table in memory, outside a build. `given` is a path, paths or a data frame."""
    with temporary_files() as scratch:
        inputs = Inputs(given, settings.encoding, scratch, set(), text=False)
        table = TableInput(inputs.files, settings, scratch)
        pieces = [part.read() for part in table.parts()]
    check_width(inputs.sources[0].name, len({column for piece in pieces for column in piece.columns}))
    notes = skipped_notes(skipped for piece in pieces for skipped in piece.places.skipped)
    whole = joined([piece for piece in pieces if piece.size] or pieces[:1])
    columns = {}
    for column, cells in whole.columns.items():
        if column not in table.unnamed or any(map(str.strip, cells.distinct)):
            columns[column] = cells
    # In a join, a setting that this table does not use may serve the other.
    on_layout = [note for note in table.notes if note not in table.unused]
    return WholeTable(Batch(columns, whole.places), inputs.notes() + on_layout + notes, table.suggests_decimal_comma)
