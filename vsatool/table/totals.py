"""The row of totals below a spreadsheet's data, which would otherwise top every query for high values."""

import math
import re
from collections.abc import Iterable
from itertools import chain

import numpy as np

from vsatool.inputs.numbers import parse_number
from vsatool.inputs.tables import Cells
from vsatool.inputs.tokens import fold
from vsatool.table.passes import Group

_LABEL = re.compile(r"(?:grand |sub-?)?(?:total[se]?|totaal|sum(?:me|ma)?|gesamt\w*|итого|合計|合计)\b.{,20}")


def ends_in_totals(last: Group, earlier: Iterable[Group]) -> bool:
    """Whether a file's last row is called a total, and is one: a firm named Total may come last as well."""
    columns = [last.column(number) for number in range(len(last.cells))]
    row = [cells.distinct[cells.codes[-1]] for cells in columns]
    if not _LABEL.fullmatch(fold(next(filter(None, row), ""))):
        return False
    readings = [(n, mark) for n, cell in enumerate(row) for mark in ".," if abs(parse_number(cell, mark)) > 0]
    sums, rows = np.zeros(len(readings)), 0
    for group in chain(earlier, [last]):
        sums += [_sum(group.column(number), mark) for number, mark in readings]
        rows += len(group.lines)
    claimed = (parse_number(row[number], mark) for number, mark in readings)
    return rows > 2 and any(math.isclose(2 * a, b, rel_tol=1e-4) for a, b in zip(claimed, sums, strict=True))


def _sum(cells: Cells, mark: str) -> float:
    return float(np.nansum(np.array([parse_number(cell, mark) for cell in cells.distinct])[cells.codes]))


def without_last_row(group: Group) -> Group:
    """Cells are numbered in order of first sight, so one that only the last row had is the last."""
    codes = [one[:-1] for one in group.codes]
    counts = [int(one.max()) + 1 if len(one) else 0 for one in codes]
    cells = [b"\0".join(joined.split(b"\0")[:count]) for joined, count in zip(group.cells, counts, strict=True)]
    return Group(group.label, group.lines[:-1], cells, codes)
