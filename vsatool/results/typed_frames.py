"""Columns as a data frame, with numbers as numbers and dates as dates, and the files that are made from one."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from types import NoneType
from typing import Any, Protocol

import numpy as np
import pandas as pd

from vsatool.analysis.currencies import SIGNS
from vsatool.analysis.placeholders import is_missing
from vsatool.core.arrays import Floats
from vsatool.core.batch import Cells
from vsatool.core.errors import VsaError
from vsatool.results.cell_text import Columns, as_text

_ZERO_PADDED = r"0\d+"
_PLAIN = {"number": r"-?\d+(?:\.\d+)?", "date": r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?"}
_SIGN = f"[%{SIGNS}]"
_LOSSLESS = {  # a number with no unit, multiplier or bound, and a date that shows its century
    "number": rf"(?:[-+−()\d.,'’\s]|{_SIGN})+(?:[eE][-+]?\d+)?",
    "date": r".*\d{4}.*",
}
_BOOLEANS = {"True": True, "False": False}  # as a data frame's are stored
_FRAME_INDEX = "index"  # the column in which a store keeps a data frame's unnamed index
_LARGEST_EXACT = 10**15  # a float, and so a spreadsheet, keeps 15 digits
_WHOLE_NUMBERS = ("line", "page")  # even where every one is blank
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits
_FIRST_SHEET_DAY = pd.Timestamp("1900-03-01")  # Excel has no dates before 1900, and is a day out until this one


class ColumnKind(Protocol):
    """What a `Column` knows of how its cells are read."""

    @property
    def kind(self) -> str: ...

    @property
    def reads(self) -> str: ...

    @property
    def role(self) -> str | None: ...

    def values(self, cells: Cells) -> Floats: ...


def to_frame(columns: Columns, kinds: Mapping[str, ColumnKind], only_plain: bool = False) -> pd.DataFrame:
    """The frame's `attrs["units"]` has the sign of currency or percent that each column of numbers has lost."""
    series = {}
    units = {}
    for name, values in columns.items():
        if name not in kinds:
            series[name] = _own_values(name, values)
            continue
        series[name] = _index_labels(values) if name == _FRAME_INDEX else _typed(values, kinds[name], only_plain)
        if series[name].dtype.kind in "if" and (signs := _signs(values)):
            units[name] = signs.pop()
    frame = pd.DataFrame(series)
    frame.attrs["units"] = units
    return frame


def _signs(cells: Sequence[str | None]) -> set[str]:
    return set(re.findall(_SIGN, "".join(filter(None, cells))))


def _index_labels(cells: Sequence[str | None]) -> pd.Series:
    texts = pd.Series(cells, dtype=str)
    if texts.str.fullmatch(r"0|-?[1-9]\d{0,17}", na=False).all():
        return texts.astype("int64")
    if texts.str.fullmatch(_PLAIN["date"], na=False).all():
        moments = pd.to_datetime(texts, format="ISO8601", errors="coerce")
        return texts if moments.hasnans else moments
    return texts


def _own_values(name: str, values: Sequence[Any]) -> pd.Series:
    types = set(map(type, values))
    if types == {int, NoneType} or (name in _WHOLE_NUMBERS and types <= {int, NoneType}):
        return pd.Series(values, dtype="Int64")
    return pd.Series(values)


def _typed(cells: Sequence[str | None], kind: ColumnKind, only_plain: bool) -> pd.Series:
    """A column's numbers or dates. It stays text if it holds codes, or any cell that would lose some meaning."""
    texts = pd.Series(cells, dtype=str)
    stripped = (cell.strip() for cell in set(cells) if cell)
    filled = [cell for cell in stripped if not is_missing(cell)]
    if filled and _BOOLEANS.keys() >= set(cells) - {None, ""}:
        return texts.map(_BOOLEANS).astype("boolean")
    if kind.reads not in _PLAIN or _are_codes(filled, kind):
        return texts
    if len(_signs(filled)) > 1 or not _all_match(_LOSSLESS[kind.reads], filled):
        return texts
    if only_plain and not _all_match(_PLAIN[kind.reads], set(cells)):
        return texts
    codes, unique = pd.factorize(np.array([cell or "" for cell in cells], object))
    distinct = [cell.strip() for cell in unique]
    values = kind.values(Cells(distinct, codes))
    unread = [distinct[code] for code in np.flatnonzero(np.isnan(values))]
    if any(cell and not is_missing(cell) for cell in unread):
        return texts
    if kind.reads == "date":
        microseconds = np.round(values * 1e6)
        return pd.Series(microseconds.astype("datetime64[us]")[codes])
    return _numbers(values[codes], has_fractions=any("." in cell for cell in distinct))


def _all_match(pattern: str, cells: Iterable[str | None]) -> bool:
    return all(re.fullmatch(pattern, cell) for cell in cells if cell)


def _are_codes(cells: Sequence[str], kind: ColumnKind) -> bool:
    if kind.reads != "number":
        return False
    if kind.kind == "id" or kind.role in ("id", "phone"):
        return True
    are_postcodes = kind.role == "place" and kind.kind == "number" and all(map(str.isdigit, cells))
    is_padded = any(re.fullmatch(_ZERO_PADDED, cell) for cell in cells)
    return bool(cells) and (are_postcodes or is_padded)


def _numbers(values: Floats, has_fractions: bool) -> pd.Series:
    known = values[~np.isnan(values)]
    are_whole = np.all(known == np.round(known)) and np.all(np.abs(known) < _LARGEST_EXACT)
    if has_fractions or not are_whole:
        return pd.Series(values)
    return pd.Series(values).astype("int64" if len(known) == len(values) else "Int64")


def _frame_for_a_file(columns: Columns, kinds: Mapping[str, ColumnKind]) -> pd.DataFrame:
    """A file may replace its source, so a column is typed only if that drops no unit, currency, zone or code."""
    frame = to_frame(columns, kinds, only_plain=True)
    for name, values in columns.items():
        if any(isinstance(value, dict | list | tuple) for value in values):
            frame[name] = pd.Series(map(as_text, values), dtype=str)
    frame.attrs.clear()
    return frame


def parquet_file(columns: Columns, kinds: Mapping[str, ColumnKind]) -> bytes:
    return _frame_for_a_file(columns, kinds).to_parquet(index=False)


def workbook_file(columns: Columns, kinds: Mapping[str, ColumnKind]) -> bytes:
    import xlsxwriter

    frame = _frame_for_a_file(columns, kinds)
    if len(frame) >= _SHEET_ROWS or len(frame.columns) > _SHEET_COLUMNS:
        raise VsaError(f"a workbook holds {_SHEET_ROWS - 1:,} rows of {_SHEET_COLUMNS:,} columns; write .csv instead")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.add_write_handler(str, _write_text)
        day = workbook.add_format({"num_format": "yyyy-mm-dd"})
        moment = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for number, name in enumerate(columns):
            values = frame[name].dropna()
            style = None
            if values.dtype.kind == "M" and values.min() < _FIRST_SHEET_DAY:
                values = pd.Series(columns[name])[values.index]
            elif values.dtype.kind == "M":
                style = day if values.dt.normalize().equals(values) else moment
                sheet.set_column(number, number, len(style.num_format) + 1)  # a narrower date shows as ####
            sheet.write(0, number, name)
            for row, value in zip(values.index.tolist(), values.tolist(), strict=True):
                sheet.write(row + 1, number, value, style)
    return file.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, *_style: object) -> int:
    """Left to itself, the library would take some strings for formulas or links, and cut a long one short."""
    if len(text) > _CELL_CHARACTERS:
        raise VsaError(f"a workbook's cell holds {_CELL_CHARACTERS:,} characters, and one has more; write .csv instead")
    return sheet.write_string(row, column, text) if text else 0
