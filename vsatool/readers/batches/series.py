"""pandas columns as cells, for data frames and for Parquet."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from vsatool.analysis.numbers import LARGEST
from vsatool.readers.batches.batch import Batch, Cells
from vsatool.readers.batches.batching import ReadyPart, places_in, ready_parts
from vsatool.readers.batches.cells import BLANK, cell_of, compacted, packed, typed_cells

if TYPE_CHECKING:
    import pandas as pd

MOST_BLOCK_ROWS = 1 << 16
_CELL_BYTES = 8  # a guess, made before any cell is seen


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
    if _has_whole_seconds(series):
        return _second_cells(series)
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
    texts = list(map(repr, numbers.tolist()))
    if texts and texts[-1] == "nan":  # which sorts last
        texts[-1] = ""
    numbers[np.abs(numbers) > LARGEST] = np.nan
    return compacted(Cells(texts, codes, numbers))


def _has_whole_seconds(series: "pd.Series") -> bool:
    """Whether the series is of dates and times with no zone and no fraction of a second, as most are."""
    if not isinstance(series.dtype, np.dtype) or series.dtype.kind != "M":
        return False
    moments = series.to_numpy()
    return np.array_equal(moments, moments.astype("datetime64[s]"), equal_nan=True)


def _second_cells(series: "pd.Series") -> Cells:
    """The cells that `_time_cells` would give, without an object for each time."""
    moments = series.to_numpy().astype("datetime64[s]")
    distinct, codes = np.unique(moments, return_inverse=True)
    iso_texts = np.datetime_as_string(distinct).tolist()
    texts = [text.removesuffix("T00:00:00").replace("T", " ") for text in iso_texts]
    seconds = (distinct - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if texts and np.isnat(distinct[-1]):  # which sorts last
        texts[-1] = ""
    return compacted(Cells(texts, codes, dates=seconds))


def _time_cells(series: "pd.Series") -> Cells:
    """Numbers the values first, as making an object of each is slow."""
    codes, distinct = series.factorize()
    cells = [BLANK, *map(cell_of, distinct)]
    return packed(cells, codes + 1)  # a missing value has the code -1
