"""The calls to calamine, which reads the values of every kind of workbook. They run in an `IsolatedProcess`."""

import io
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from vsatool.core.errors import VsaError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_book: "CalamineWorkbook | None" = None  # the one that this process has open


class DamagedWorkbook(Exception):
    """calamine's own exceptions cannot be pickled."""


class SheetValues(NamedTuple):
    distinct: list[object]  # the first is the blank
    numbers: list[int]  # of the rows that hold a value, from 1
    codes: "array[int]"  # for those rows, end to end, each cell's index among the distinct values
    width: int
    merges: list[tuple[tuple[int, int], tuple[int, int]]]  # the row and column of two corners, from 0


@contextmanager
def _plain_faults() -> Iterator[None]:
    try:
        yield
    except (VsaError, MemoryError):
        raise
    except BaseException as error:  # a panic in Rust is no `Exception`
        raise DamagedWorkbook(str(error)) from None


def open_workbook(name: str, data: bytes) -> dict[str, bool]:
    """Returns whether each worksheet is visible, by its name."""
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    global _book
    _book = None  # whose memory is wanted for the next
    with _plain_faults():
        try:
            _book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        except PasswordError:
            raise VsaError(f"{name}: is protected by a password; save it without one") from None
    sheets = [sheet for sheet in _book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}


def read_sheet(name: str, with_merges: bool) -> SheetValues:
    """Reads a sheet of the workbook that was opened last."""
    assert _book is not None
    with _plain_faults():
        sheet = _book.get_sheet_by_name(name, load_merged_cells=with_merges)
        return _numbered(sheet)._replace(merges=sheet.merged_cell_ranges if with_merges else [])


def _numbered(sheet: "CalamineSheet") -> SheetValues:
    from python_calamine import CellError

    if sheet.start is None:
        return SheetValues([""], [], array("i"), 0, [])
    _, first_column = sheet.start
    margin = [0] * first_column  # which calamine leaves out, though it gives the rows above
    index: dict[object, int] = defaultdict(count(1).__next__, {"": 0})
    types_as_text = {bool, CellError}  # True would be taken for 1
    numbers = []
    codes = array("i")
    grid: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, values in enumerate(grid, 1):
        if values[0] == "" and values.count("") == len(values):
            continue
        if not types_as_text.isdisjoint(map(type, values)):
            values = [_as_text(value) if type(value) in types_as_text else value for value in values]
        numbers.append(number)
        codes.fromlist([*margin, *map(index.__getitem__, values)])
    return SheetValues(list(index), numbers, codes, first_column + sheet.width, [])


def _as_text(value: Any) -> str:
    return str(value) if isinstance(value, bool) else value.value
