"""The row of totals below a spreadsheet's data, which would otherwise top every query for high values."""

import math
import re
from collections.abc import Iterable
from itertools import chain

import numpy as np

from vsatool.analysis.numbers import is_missing, parse_number
from vsatool.analysis.tokens import fold
from vsatool.readers.batch import Batch, Cells
from vsatool.readers.batching import between

_LABEL = re.compile(r"(?:grand |sub-?)?(?:total[se]?|totaal|sum(?:me|ma)?|gesamt\w*|итого|合計|合计)\b.{,20}")


def is_label(cell: str) -> bool:
    return bool(_LABEL.fullmatch(fold(cell)))


def without_totals(last: Batch, earlier: Iterable[Batch]) -> tuple[Batch, list[str]]:
    """A source's last batch without its row of totals, if it has one, and the notes on that."""
    if not last.size or not _is_called_total(last):
        return last, []
    place = last.places.of(last.size - 1)
    if _adds_up(last, earlier):
        return between(last, 0, last.size - 1), [f"{place}: skipped a row of totals"]
    return last, [f"{place}: kept a row that is called a total, as it adds up no column"]


def _is_called_total(last: Batch) -> bool:
    """Whether the last row starts with such a word, and holds nothing else but numbers."""
    filled = [cell for cell in _last_row(last).values() if cell]
    if not filled or not is_label(filled[0]):
        return False
    values = [parse_number(cell, ".") for cell in filled[1:] if not is_missing(cell)]
    return bool(values) and not any(map(math.isnan, values))


def _adds_up(last: Batch, earlier: Iterable[Batch]) -> bool:
    """Whether a cell of a file's last row is the sum of its column: a firm named Total may come last as well."""
    claimed = {}  # by column and decimal mark
    for name, cell in _last_row(last).items():
        for mark in ".,":
            value = parse_number(cell, mark)
            if abs(value) > 0:
                claimed[name, mark] = value
    sums = dict.fromkeys(claimed, 0.0)
    rows = 0
    for batch in chain(earlier, [last]):
        rows += batch.size
        for name, mark in claimed:
            if name in batch.columns:
                sums[name, mark] += _sum(batch.columns[name], mark)
    # The sums take in the last row itself.
    return rows > 2 and any(math.isclose(2 * claimed[reading], sums[reading], rel_tol=1e-3) for reading in claimed)


def _last_row(batch: Batch) -> dict[str, str]:
    return {name: cells.distinct[cells.codes[-1]] for name, cells in batch.columns.items()}


def _sum(cells: Cells, mark: str) -> float:
    values = np.array([parse_number(cell, mark) for cell in cells.distinct])
    return float(np.nansum(values[cells.codes]))
