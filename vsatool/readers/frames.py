"""Workbooks, Parquet files and data frames, turned into CSV so that one reader types them all."""

import re
import warnings
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import IO, Any

from vsatool.core.errors import VsaError, need, shown
from vsatool.readers.sources import Source, spooled

Scratch = Callable[[], IO[bytes]]
_BATCH_ROWS = 1 << 16


def is_frame(data: Any) -> bool:
    return hasattr(data, "to_csv") and hasattr(data, "columns")


def frame_source(frame: Any, scratch: Scratch) -> Source:
    """A named index becomes a column; an unnamed one is dropped."""
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    pieces = (frame.iloc[start : start + _BATCH_ROWS] for start in range(0, max(len(frame), 1), _BATCH_ROWS))
    return spooled("the data frame", _as_csv(pieces, header=True), scratch, encoding="utf-8", suffix=".frame")


def as_text_table(source: Source, sheet: str | None, scratch: Scratch, notes: list[str]) -> Source:
    """`source` itself, unless it is a workbook or a Parquet file."""
    with source.open() as file:
        magic = file.read(4)
        file.seek(0)
        if magic == b"\xd0\xcf\x11\xe0":
            raise VsaError(f"{source.name}: is an old .xls or an encrypted workbook; save it as .xlsx or CSV")
        if magic == b"PK\3\4":
            what, suffix, blocks = "an Excel workbook", ".sheet", _sheet(file, source.label, sheet, notes)
        elif magic == b"PAR1" and not source.is_text():
            what, suffix, blocks = "a Parquet file", ".frame", _parquet(file)
        else:
            return source
        converted = spooled(
            source.name, _explained(blocks, source.name, what), scratch, encoding="utf-8", suffix=suffix
        )
    converted.label = source.label
    return converted


def _explained(blocks: Iterator[bytes], name: str, what: str) -> Iterator[bytes]:
    try:
        yield from blocks
    except (VsaError, MemoryError):
        raise
    except Exception as error:  # the readers raise all manner of types on a broken file
        raise VsaError(f"{name}: cannot be read as {what} ({error}); save it again, or as CSV") from None


def _as_csv(frames: Iterator[Any], header: bool) -> Iterator[bytes]:
    for frame in frames:
        yield frame.to_csv(index=False, header=header, lineterminator="\r\n").encode(errors="replace")
        header = False


def _sheet(file: IO[bytes], label: str, sheet: str | None, notes: list[str]) -> Iterator[bytes]:
    import pandas as pd

    need("openpyxl", "excel", "reading a workbook")
    with warnings.catch_warnings(action="ignore"), pd.ExcelFile(file, engine="openpyxl") as book:
        names = [str(name) for name in book.sheet_names]
        chosen = [name for name in names if sheet is None or name.casefold() == sheet.casefold()]
        if not chosen:
            raise VsaError(f"{label}: has no sheet {shown(str(sheet))}; --sheet takes {', '.join(map(shown, names))}")
        for name in chosen:
            book.book[name].reset_dimensions()  # which some programs record wrongly
            rows = [list(map(_as_typed, row)) for row in book.book[name].rows]  # `book.parse` would drop the formats
            if any(map(any, rows)):
                break
        if sheet is None and len(names) > 1:
            notes.append(f"{label}: read only the sheet {shown(name)} of {len(names)}; --sheet picks another")
    yield from _as_csv(iter([pd.DataFrame(zip_longest(*rows, fillvalue="")).T]), header=False)


def _as_typed(cell: Any) -> str:
    """A workbook keeps 15% as 0.15, 00501 as 501, and every date with a time."""
    value = cell.value
    if type(value) not in (int, float):
        return "" if value is None else str(value).removesuffix(" 00:00:00")
    pattern = re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")
    if "%" in pattern:
        return f"{value * 100:.15g}%"
    return f"{value:0{len(pattern) if set(pattern) == {'0'} else 1}.0f}" if value % 1 == 0 else str(value)


def _parquet(file: IO[bytes]) -> Iterator[bytes]:
    batches = need("pyarrow.parquet", "parquet", "reading Parquet").ParquetFile(file).iter_batches(_BATCH_ROWS)
    frames = (batch.to_pandas(integer_object_nulls=True, ignore_metadata=True) for batch in batches)
    yield from _as_csv((frame.drop(columns="__index_level_0__", errors="ignore") for frame in frames), header=True)
