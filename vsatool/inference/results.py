"""The rows that `infer` gives: a list of cells, or the table with its blanks filled."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vsatool.columns.column import Column
from vsatool.core.arrays import Ints
from vsatool.inference.jobs import MARKS, Inference
from vsatool.results.cell_text import Columns
from vsatool.results.rows import Rows


def listed_rows(inference: Inference) -> Rows:
    keys = inference.table.stored_keys
    names = ["key", "column", "value", "inferred", "error", "probability"]
    tuples = []
    for cell in inference.cells:
        key = keys[cell.row] if keys else str(cell.row + 1)
        tuples.append((key, cell.column, cell.value, cell.inferred, cell.error, cell.probability))
    return Rows.of_tuples(names, tuples)


class FilledTable:
    """Every cell as it was typed, but for the blanks that were filled. The marks of an earlier run are kept."""

    def __init__(self, inference: Inference) -> None:
        self._table = table = inference.table
        self.marks = table.columns[MARKS].cells.expanded() if MARKS in table.columns else [""] * table.size
        self._fillings: dict[str, dict[int, str | None]] = {name: {} for name in table.columns}
        for cell in inference.cells:
            if cell.is_fit_to_fill:
                self._fillings[cell.column][cell.row] = cell.inferred
                self.marks[cell.row] += f", {cell.column}" if self.marks[cell.row] else cell.column

    def rows(self, rows: Ints | None = None) -> Rows:
        rows = np.arange(self._table.size) if rows is None else rows
        numbers = rows.tolist()
        columns: dict[str, list[Any]] = {}
        for (name, fillings), cells in zip(self._fillings.items(), self._table.as_typed(rows).values(), strict=True):
            columns[name] = list(map(fillings.get, numbers, cells)) if fillings else cells
        columns[MARKS] = [self.marks[row] for row in numbers]
        kinds = {name: column.sure_kind for name, column in self._table.columns.items() if name != MARKS}
        return _TypedRows(columns, kinds)


class _TypedRows(Rows):
    def __init__(self, columns: Columns, kinds: Mapping[str, Column]) -> None:
        super().__init__(columns)
        self._kinds = kinds

    def kinds(self) -> Mapping[str, Column]:
        return self._kinds

    def followed_by(self, others: Any) -> Rows:
        return _TypedRows(super().followed_by(others).columns(), self._kinds)
