"""A pandas data frame, and pandas columns as cells. A named index becomes a column."""

import io
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np
from xxhash import xxh3_128

from vsatool.analysis.numbers import LARGEST
from vsatool.core.batch import Batch, Cells
from vsatool.readers.batching import ReadyPart, places_in, ready_parts
from vsatool.readers.files.sources import Source
from vsatool.readers.reader import RECORD_SETTINGS, Format, Probe, Rank, RowReader, TablePart
from vsatool.readers.typed_cells import BLANK, Cell, cell_of, compacted, packed, typed_cells

if TYPE_CHECKING:
    import pandas as pd

MOST_BLOCK_ROWS = 1 << 16
_CELL_BYTES = 8  # a guess, made before any cell is seen

_NAME = "the data frame"


def block_rows(part_bytes: int, column_count: int) -> int:
    """How many rows to convert at once. A block whose cells prove to be long is cut again."""
    rows = part_bytes // (_CELL_BYTES * column_count)
    return min(max(rows, 1), MOST_BLOCK_ROWS)


def parts_of_blocks(
    blocks: Iterable[Sequence["pd.Series"]], names: list[str], label: str, part_bytes: int
) -> Iterator[ReadyPart]:
    """Each block is the columns of some rows. A blank row is kept, so that the rows' numbers are the source's own."""
    next_row = 1
    for block in blocks:
        rows = np.arange(next_row, next_row + len(block[0]))
        columns = dict(zip(names, map(cells_of_series, block), strict=True))
        yield from ready_parts(Batch(columns, places_in(label, "row", rows)), part_bytes)
        next_row += len(rows)


def cells_of_series(series: "pd.Series") -> Cells:
    if series.dtype.kind == "f":
        return _float_cells(series)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind == "M" and not series.dt.nanosecond.any():
        return _moment_cells(series)
    if series.dtype.kind in "mM":
        return _time_cells(series)
    values = series.tolist()
    for row in np.flatnonzero(series.isna()).tolist():
        values[row] = None
    return typed_cells(values)


def _float_cells(series: "pd.Series") -> Cells:
    """Keeps the floats' own width, on which their shortest spelling depends."""
    width = getattr(series.dtype, "itemsize", 8)
    values = series.to_numpy(dtype=f"f{width}", na_value=np.nan)
    distinct, codes = np.unique(values, return_inverse=True)
    if width < 8:
        distinct = distinct.astype(str)  # so that 0.1 becomes 0.1, and not 0.10000000149
    numbers = distinct.astype(np.float64)
    texts = ["" if math.isnan(number) else repr(number) for number in numbers.tolist()]
    numbers[np.abs(numbers) > LARGEST] = np.nan
    return compacted(Cells(texts, codes, numbers))


def _moment_cells(series: "pd.Series") -> Cells:
    """The cells that `_time_cells` would give for times with no zone, without an object for each."""
    distinct, codes = np.unique(series.to_numpy("datetime64[us]"), return_inverse=True)
    spelled = np.where(np.isnat(distinct), "", np.datetime_as_string(distinct))
    iso_texts = [text.removesuffix(".000000") for text in spelled.tolist()]
    texts = [text.removesuffix("T00:00:00").replace("T", " ") for text in iso_texts]
    seconds = (distinct - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return compacted(Cells(texts, codes, dates=seconds))


def _time_cells(series: "pd.Series") -> Cells:
    """Numbers the values first, as making an object of each is slow."""
    codes, distinct = series.factorize()
    convert = _duration_cell if series.dtype.kind == "m" else cell_of
    cells = [BLANK, *map(convert, distinct)]
    return packed(cells, codes + 1)  # a missing value has the code -1


def _duration_cell(length: timedelta) -> Cell:
    """With its days, as pandas shows it, so that it cannot be taken for a time of day: 0 days 03:00:00."""
    import pandas as pd

    sign = "-" if length < timedelta(0) else ""
    return Cell(f"{sign}{pd.Timedelta(abs(length))}")


def is_frame(data: object) -> bool:
    """Whether this is a data frame, told without importing pandas."""
    return hasattr(data, "to_csv") and hasattr(data, "columns")


class FrameSource(Source):
    """A source that has no bytes."""

    def __init__(self, frame: "pd.DataFrame") -> None:
        super().__init__(_NAME, _NAME, spool=io.BytesIO(), suffix="frame")
        if any(name is not None for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        self.frame = frame

    @property
    def header(self) -> list[str]:
        return [_column_name(label) for label in self.frame.columns]

    def blocks_of_rows(self, rows: int) -> Iterator[list["pd.Series"]]:
        """The columns of so many rows at a time. There is one block even if there are no rows."""
        for start in range(0, max(len(self.frame), 1), rows):
            block = self.frame.iloc[start : start + rows]
            yield [series for _, series in block.items()]

    def digest(self) -> str:
        """Covers names, types and values. pandas' own hash takes 1 for "1" among objects, and refuses lists."""
        types = list(map(str, self.frame.dtypes))
        state = xxh3_128(json.dumps([self.header, types, len(self.frame)]).encode())
        for block in self.blocks_of_rows(MOST_BLOCK_ROWS):
            for series in block:
                state.update(_digest_of(series))
        return state.hexdigest()


def _column_name(label: object) -> str:
    levels = label if isinstance(label, tuple) else [label]
    return " ".join(str(level) for level in levels if level is not None)


def _digest_of(series: "pd.Series") -> bytes:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biufmM":
        return xxh3_128(series.to_numpy().tobytes()).digest()
    cells = cells_of_series(series)
    state = xxh3_128("\0".join(cells.distinct).encode())
    for values in (cells.codes, cells.numbers, cells.dates):
        state.update(b"none" if values is None else values.tobytes())
    return state.digest()


class FrameReader(RowReader):
    source: FrameSource
    settings_used = RECORD_SETTINGS

    def __init__(self, probe: Probe) -> None:
        assert isinstance(probe.source, FrameSource)
        super().__init__(probe.source, probe.source.header)
        if probe.source.frame.index.dtype.kind not in "iu":
            self.notes = [f"{_NAME}: its index has no name, and was left out; name it to make it a column"]

    def table_parts(self, part_bytes: int) -> Iterator[TablePart]:
        blocks = self.source.blocks_of_rows(block_rows(part_bytes, len(self.names)))
        return parts_of_blocks(blocks, self.names, self.source.label, part_bytes)


FORMAT = Format(Rank.CERTAIN, lambda probe: isinstance(probe.source, FrameSource), FrameReader)
