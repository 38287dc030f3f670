"""A date whose year, month and day each have a column, as one column."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from vsatool.analysis.dates import parse_date
from vsatool.analysis.roles import Header
from vsatool.columns.kinds.date import DateColumn
from vsatool.core.arrays import Ints
from vsatool.core.batch import Cells
from vsatool.linkage.tables import TableColumn

_RANGES = {"year-part": range(1000, 2200), "month-part": range(1, 13), "day-part": range(1, 32)}  # by header clue


def dates_in_parts(columns: Sequence[TableColumn]) -> list[list[TableColumn]]:
    """The year, month and day of each date. Their headers differ only in those words, and most of their cells fit."""
    by_rest: dict[str, dict[str, list[TableColumn]]] = defaultdict(lambda: {clue: [] for clue in _RANGES})
    for column in columns:
        header = Header(column.name)
        for clue in filter(header.says, _RANGES):
            rest = header.without(clue)
            if rest is not None and _fits(column, _RANGES[clue]):
                by_rest[rest.strip()][clue].append(column)
    dates = [parts.values() for parts in by_rest.values()]
    complete = [parts for parts in dates if set(map(len, parts)) == {1}]
    return [[column for (column,) in parts] for parts in complete]


def whole_date(parts: Sequence[TableColumn]) -> TableColumn:
    """A date that lacks its day or month lies at the start of what is known. One that lacks its year is blank.

    An impossible month or day runs on into the next year or month.
    """
    years, months, days = map(_numbers, parts)
    yyyymmdd = (years * 100 + months % 100) * 100 + days % 100
    digits, codes = np.unique(np.where(years, yyyymmdd, 0), return_inverse=True)
    texts = [str(number or "") for number in digits.tolist()]
    roles = {part.role for part in parts}
    role = "birth" if "birth" in roles else "time"
    kind = DateColumn(name="+".join(part.name for part in parts), kind="date", role=role)
    column = TableColumn(Cells(texts, codes), kind)
    column.texts = texts
    month_of_year = np.maximum(digits // 100 % 100, 1)
    since_1970 = 12 * (digits // 10_000 - 1970) + month_of_year - 1  # months
    dates = since_1970.astype("datetime64[M]").astype("datetime64[D]") + np.maximum(digits % 100, 1) - 1
    column.values = np.where(digits, dates.astype("datetime64[s]").astype(float), np.nan)
    return column


def _fits(column: TableColumn, allowed: range) -> bool:
    numbers = _numbers(column)
    filled = numbers[numbers > 0]
    return len(filled) > 0 and int(np.median(filled)) in allowed


def _numbers(column: TableColumn) -> Ints:
    """For each row; 0 where it has neither a number nor a month's name."""
    return np.array(list(map(_number, column.cells.distinct)), np.int64).take(column.cells.codes)


def _number(cell: str) -> int:
    digits = cell.removesuffix(".0")
    if digits.isdecimal():
        return int(digits) if len(digits) <= len("yyyy") else 0
    in_1970 = parse_date(f"1 {cell} 1970", "dmy") if cell else None
    if in_1970 is None:
        return 0
    month = np.datetime64(int(in_1970.first), "s").astype("datetime64[M]")
    return int(month.astype(int)) + 1
