"""A pandas data frame. A named index becomes a column; an unnamed one is dropped."""

import io
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from xxhash import xxh3_128

from vsatool.readers.batches.series import MOST_BLOCK_ROWS, block_rows, cells_of_series, parts_of_blocks
from vsatool.readers.files.sources import Source
from vsatool.readers.reader import Format, Probe, Rank, RowReader, TablePart

if TYPE_CHECKING:
    import pandas as pd

_NAME = "the data frame"


def is_frame(data: object) -> bool:
    """Tells without importing pandas."""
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
        """At least one block, even if there are no rows."""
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


def recognises(probe: Probe) -> bool:
    return isinstance(probe.source, FrameSource)


class FrameReader(RowReader):
    source: FrameSource

    def __init__(self, probe: Probe) -> None:
        assert isinstance(probe.source, FrameSource)
        super().__init__(probe.source, probe.source.header)
        if probe.source.frame.index.dtype.kind not in "iu":
            self.notes = [f"{_NAME}: its index has no name, and was left out; name it to make it a column"]

    def table_parts(self, part_bytes: int) -> Iterator[TablePart]:
        blocks = self.source.blocks_of_rows(block_rows(part_bytes, len(self.names)))
        return parts_of_blocks(blocks, self.names, self.source.label, part_bytes)


FORMAT = Format(Rank.CERTAIN, recognises, FrameReader)
