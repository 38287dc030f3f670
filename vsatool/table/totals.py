"""The row of totals below a spreadsheet's data, which would otherwise top every query for high values."""

import math
import re
from collections.abc import Iterable
from itertools import chain

import numpy as np

from vsatool.analysis.numbers import is_missing, parse_number
from vsatool.analysis.tokens import fold
from vsatool.readers.batch import Cells
from vsatool.table.passes import Group

_LABEL = re.compile(r"(?:grand |sub-?)?(?:total[se]?|totaal|sum(?:me|ma)?|gesamt\w*|итого|合計|合计)\b.{,20}")


def _last_row(group: Group) -> list[str]:
    return [cells.distinct[cells.codes[-1]] for cells in map(group.column, range(len(group.cells)))]


def is_called_total(last: Group) -> bool:
    """Whether the last row starts with such a word, and holds nothing else but numbers."""
    label, *rest = list(filter(None, _last_row(last))) or [""]
    numbers = [not math.isnan(parse_number(cell, ".")) for cell in rest if not is_missing(cell)]
    return bool(_LABEL.fullmatch(fold(label)) and numbers) and all(numbers)


def adds_up(last: Group, earlier: Iterable[Group]) -> bool:
    """Whether a cell of a file's last row is the sum of its column: a firm named Total may come last as well."""
    row = _last_row(last)
    readings = [(n, mark) for n, cell in enumerate(row) for mark in ".," if abs(parse_number(cell, mark)) > 0]
    sums, rows = np.zeros(len(readings)), 0
    for group in chain(earlier, [last]):
        sums += [_sum(group.column(number), mark) for number, mark in readings]
        rows += len(group.lines)
    claimed = (parse_number(row[number], mark) for number, mark in readings)
    return rows > 2 and any(math.isclose(2 * a, b, rel_tol=1e-3) for a, b in zip(claimed, sums, strict=True))


def _sum(cells: Cells, mark: str) -> float:
    return float(np.nansum(np.array([parse_number(cell, mark) for cell in cells.distinct])[cells.codes]))


def without_last_row(group: Group) -> Group:
    """Cells are numbered in order of first sight, so one that only the last row had is the last."""
    codes = [one[:-1] for one in group.codes]
    counts = [int(one.max()) + 1 if len(one) else 0 for one in codes]
    cells = [b"\0".join(joined.split(b"\0")[:count]) for joined, count in zip(group.cells, counts, strict=True)]
    return Group(group.label, group.lines[:-1], cells, codes)
