"""Parquet files."""

import importlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from vsatool.core import limits
from vsatool.core.errors import need
from vsatool.readers.extraction import call_library, memory_for
from vsatool.readers.files.parquet_trial import try_reading
from vsatool.readers.files.sources import Source
from vsatool.readers.formats.frame import block_rows, parts_of_blocks
from vsatool.readers.reader import RECORD_SETTINGS, Format, Probe, Rank, RowReader, TablePart, explaining_faults

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow.parquet

_INDEX_LEVEL = re.compile(r"__index_level_\d+__")  # as pandas saves one that has no name, or a column's name


def recognises(probe: Probe) -> bool:
    return probe.source.magic.startswith(b"PAR1") and not probe.source.is_text()


@contextmanager
def _opened(source: Source) -> Iterator["pyarrow.parquet.ParquetFile"]:
    from pyarrow.parquet import ParquetFile

    # Importing this registers pandas' own types, without which a period would be read as a bare count.
    with suppress(ImportError):
        importlib.import_module("pandas.core.arrays.arrow.extension_types")
    with source.open() as file, explaining_faults(source, "a Parquet file"):
        yield ParquetFile(file, coerce_int96_timestamp_unit="us")  # nanoseconds reach only from 1677 to 2262


def _path_or_bytes(source: Source) -> str | bytes:
    most_bytes = max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * source.stored_size)
    if source.size() is not None:
        return str(source.path)
    return source.whole(most_bytes, f"unpacks past the limit of {most_bytes >> 20:,} MiB; unpack it first")


class ParquetReader(RowReader):
    settings_used = RECORD_SETTINGS

    def __init__(self, probe: Probe) -> None:
        """Whatever would crash pyarrow, or take too much memory, does so first in the other process."""
        name, size = probe.source.name, probe.source.stored_size
        with probe.library_process as process, explaining_faults(probe.source, "a Parquet file"):
            process.start()
            need("pyarrow.parquet", "parquet", "reading Parquet")
            call_library(process, name, memory_for(size), try_reading, name, _path_or_bytes(probe.source), size)
        with _opened(probe.source) as file:
            self._kept = _stored_columns(file.schema_arrow)
            self._ranges = _named_ranges(file.schema_arrow, file.metadata.num_rows)
        super().__init__(probe.source, [*self._kept.values(), *self._ranges])

    def table_parts(self, part_bytes: int) -> Iterator[TablePart]:
        with _opened(self.source) as file:
            blocks = self._blocks(file, block_rows(part_bytes, len(self.names)))
            yield from parts_of_blocks(blocks, self.names, self.source.label, part_bytes)

    def _blocks(self, file: "pyarrow.parquet.ParquetFile", rows: int) -> Iterator[list["pd.Series"]]:
        import pandas as pd

        blocks = file.iter_batches(rows) if file.metadata.num_rows else [file.schema_arrow.empty_table()]
        start = 0
        for block in blocks:
            # Integers with blanks among them would otherwise become floats, and lose digits.
            stored = [block.column(column).to_pandas(integer_object_nulls=True) for column in self._kept]
            stop = start + block.num_rows
            yield stored + [pd.Series(numbers[start:stop]) for numbers in self._ranges.values()]
            start = stop


def _stored_columns(schema: "pyarrow.Schema") -> dict[int, str]:
    """The names, by position. A level of pandas' index goes by its own name, and is left out if it has none."""
    described = (schema.pandas_metadata or {}).get("columns", [])
    own_names = {column.get("field_name"): column.get("name") for column in described}
    names = {}
    for position, field in enumerate(schema.names):
        name = own_names.get(field) if _INDEX_LEVEL.fullmatch(field) else field
        if name is not None and not _INDEX_LEVEL.fullmatch(str(name)):
            names[position] = str(name)
    return names


def _named_ranges(schema: "pyarrow.Schema", rows: int) -> dict[str, range]:
    """pandas saves a range index as its ends alone. They no longer fit if another program has since dropped rows."""
    ranges = {}
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] is not None:
            numbers = range(index["start"], index["stop"], index["step"])
            if len(numbers) == rows:
                ranges[str(index["name"])] = numbers
    return ranges


FORMAT = Format(Rank.MAGIC, recognises, ParquetReader, (".parquet",))
