"""Making a column of `Cells` from typed values, and from other columns. Cells are numbered in order of first sight."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import count, repeat
from types import NoneType
from typing import NamedTuple, TypeVar

import numpy as np

from vsatool.analysis.numbers import LARGEST
from vsatool.core.arrays import Bools, Floats, Ints
from vsatool.core.batch import Cells

Item = TypeVar("Item", bound=Hashable)

_LARGEST_EXACT_INTEGER = 1 << 53  # in a float
_ESCAPED_CONTROL = re.compile(r"(?P<backslash>\\\\)|\\[bfnrt]|\\u00[01][0-9a-f]")
_NESTED = (list, tuple, dict, np.ndarray)
_PLAIN_TYPES = {bool, int, float, date}  # two equal values of one of these make the same cell


class Cell(NamedTuple):
    text: str
    number: float | None = None
    date: float | None = None  # seconds since 1970


class Labelled(Cell):
    """A cell whose text has a currency or a unit that its number lacks."""

    __slots__ = ()


BLANK = Cell("")


def clean(text: str) -> str:
    """Text that a store can hold: JSON and Python strings may have a NUL, or half a surrogate pair."""
    if not text.isascii():
        text = text.encode(errors="replace").decode()
    return text.replace("\0", " ").strip()


def cell_of(value: object) -> Cell:
    """What a user would see of a Python or NumPy value, with the number or date that it is."""
    if isinstance(value, str):
        return Cell(clean(value))
    if isinstance(value, float):
        return _float_cell(float(value))
    if value is None:
        return BLANK
    if isinstance(value, bool | np.timedelta64):  # both pass for integers
        return Cell(str(value))
    if isinstance(value, int | np.integer):
        return _exact_cell(int(value))
    if isinstance(value, date):
        return _date_cell(value)
    if isinstance(value, timedelta):
        return Cell(_duration_text(value))
    if isinstance(value, np.floating):
        return _float_cell(float(str(value)))  # a float32 of 0.1 is meant as 0.1, not as 0.10000000149
    if isinstance(value, Decimal):
        return BLANK if value.is_nan() else _exact_cell(value)
    if isinstance(value, _NESTED):
        return _nested_cell(value)
    if isinstance(value, bytes | bytearray):
        return Cell(clean(value.decode(errors="backslashreplace")))
    return Cell(clean(str(value)))


def json_cell_of(value: object) -> Cell:
    if isinstance(value, bool):
        return Cell("true" if value else "false")
    return cell_of(value)


def _float_cell(value: float) -> Cell:
    if math.isnan(value):
        return BLANK
    return Cell(repr(value), value if abs(value) <= LARGEST else None)


def _exact_cell(value: int | Decimal) -> Cell:
    """A number that a float cannot hold is only text, so that two long ids never become equal."""
    is_exact = -_LARGEST_EXACT_INTEGER <= value <= _LARGEST_EXACT_INTEGER
    return Cell(str(value), float(value) if is_exact else None)


def _date_cell(value: date) -> Cell:
    """A time without a zone is in UTC, and midnight is not shown."""
    text = str(value).removesuffix(" 00:00:00")
    if not isinstance(value, datetime):
        value = datetime(value.year, value.month, value.day)
    moment = value if value.tzinfo else value.replace(tzinfo=UTC)
    return Cell(text, date=moment.timestamp())


def _duration_text(value: timedelta) -> str:
    """As a spreadsheet shows it, with hours that run past a day: 26:10:00."""
    sign = "-" if value < timedelta(0) else ""
    length = abs(value)
    minutes, seconds = divmod(length.seconds, 60)
    hours, minutes = divmod(minutes, 60)
    fraction = f".{length.microseconds:06}".rstrip("0.")
    return f"{sign}{24 * length.days + hours:02}:{minutes:02}:{seconds:02}{fraction}"


def _nested_cell(value: list[object] | tuple[object, ...] | dict[object, object] | np.ndarray) -> Cell:
    """A list of scalars is its items with commas between them. Anything deeper is JSON."""
    items = _as_builtin(value) if isinstance(value, np.ndarray) else value
    if not isinstance(items, list | tuple | dict):
        return cell_of(items)
    if not items:
        return BLANK
    if isinstance(items, dict) or any(isinstance(item, _NESTED) for item in items):
        return Cell(clean(_json_text(items)))
    texts = [json_cell_of(item).text for item in items]
    return Cell(", ".join(filter(None, texts)))


def _json_text(value: object) -> str:
    """JSON with a space for each escaped line break or the like, which would hide the word after it."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=_as_builtin)
    except RecursionError:
        return "..."
    except (TypeError, ValueError):  # keys that JSON cannot have, or a value that holds itself
        return str(value)
    return _ESCAPED_CONTROL.sub(lambda escape: escape["backslash"] or " ", text)


def _as_builtin(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, bytes):
        return cell_of(value).text
    return str(value)


def narrow(codes: Ints, distinct_count: int) -> Ints:
    largest_code = max(distinct_count - 1, 0)
    return np.array(codes, np.min_scalar_type(largest_code))


def numbered(items: Sequence[Item]) -> tuple[list[Item], Ints]:
    """The distinct items, and each item's number among them."""
    index: dict[Item, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(index.__getitem__, items), np.int32, len(items))
    return list(index), codes


def text_cells(texts: list[str], codes: Ints) -> Cells:
    """A column without types, from distinct texts that may have white space around them."""
    return _merged(texts, [text.strip() for text in texts], codes)


def _merged(values: Sequence[object], texts: list[str], codes: Ints) -> Cells:
    """A column of the `texts` that distinct `values` were tidied into, which may have made some of them equal."""
    if texts != values:
        texts, new_codes = numbered(texts)
        codes = new_codes[codes]
    return Cells(texts, narrow(codes, len(texts)))


def typed_cells(values: Sequence[object], convert: Callable[[object], Cell] = cell_of) -> Cells:
    """A column from each record's value."""
    types = set(map(type, values)) - {str, NoneType}
    if not types:  # the commonest column, which needs no `Cell` for each value
        distinct, codes = numbered(values)
        texts = [clean(value) if isinstance(value, str) else "" for value in distinct]
        return _merged(distinct, texts, codes)
    if len(types) == 1 and types <= _PLAIN_TYPES:
        distinct, codes = numbered(values)
    else:  # 1, 1.0 and True are equal but look different, and lists cannot be hashed
        distinct, codes = list(values), np.arange(len(values))
    return packed([convert(value) for value in distinct], codes)


def packed(cells: Sequence[Cell], codes: Ints) -> Cells:
    """The column in which record i holds `cells[codes[i]]`. Cells may repeat, or be held by no record."""
    distinct, new_codes = numbered(cells)
    numbers = np.array([cell.number for cell in distinct], np.float64)  # None becomes NaN
    dates = np.array([cell.date for cell in distinct], np.float64)
    return compacted(Cells([cell.text for cell in distinct], new_codes[codes], numbers, dates))


def _unpacked(cells: Cells) -> Iterator[Cell]:
    return map(Cell, cells.distinct, _optional_floats(cells.numbers), _optional_floats(cells.dates))


def _optional_floats(values: Floats | None) -> Iterable[float | None]:
    if values is None:
        return repeat(None)
    optional = values.astype(object)
    optional[np.isnan(values)] = None
    return optional.tolist()


def compacted(cells: Cells) -> Cells:
    """The column without the cells that no record holds, and with the others in order of first sight."""
    size = len(cells.codes)
    first_record = np.full(len(cells.distinct), size)
    np.minimum.at(first_record, cells.codes, np.arange(size))
    held = np.flatnonzero(first_record < size)
    kept = held[np.argsort(first_record[held])]
    new_codes = np.zeros(len(cells.distinct), np.int64)
    new_codes[kept] = np.arange(len(kept))
    texts = [cells.distinct[code] for code in kept.tolist()]
    codes = narrow(new_codes, len(kept))[cells.codes]
    return Cells(texts, codes, _chosen(cells.numbers, kept), _chosen(cells.dates, kept))


def _chosen(values: Floats | None, kept: Ints) -> Floats | None:
    if values is None or np.isnan(values[kept]).all():
        return None
    return values[kept]


def scattered(pieces: Iterable[tuple[Ints, Cells]], size: int) -> Cells:
    """A column of `size` records, from pieces that each give the cells of some records. The other records are blank."""
    cells = [BLANK]
    codes = np.zeros(size, np.int32)
    for records, piece in pieces:
        codes[records] = piece.codes.astype(np.int32) + len(cells)
        cells += _unpacked(piece)
    return packed(cells, codes)


def is_filled(cells: Cells) -> Bools:
    """For each record, whether its cell is not blank."""
    filled = np.array(list(map(bool, cells.distinct)), bool)
    return filled[cells.codes]
