"""JSON objects as columns. Nested keys become `a.b`."""

from typing import NamedTuple

import numpy as np

from vsatool.readers.batches.batch import Cells
from vsatool.readers.batches.cells import json_cell_of, scattered, typed_cells
from vsatool.readers.batches.naming import distinct_names

JsonObject = dict[str, object]

DEEPEST = 32
_MOST_KEYS = 100  # an object with more is a map, whose keys are data and not the names of columns


class _Column(NamedTuple):
    records: list[int]  # that have the key
    values: list[object]


class Flattener:
    """Gathers records into columns. Past a limit it carries on, and sets a flag for the caller to judge."""

    def __init__(self, most_columns: int) -> None:
        self.too_wide = False  # some columns were left out
        self.too_deep = False  # some object stayed JSON text because of its depth
        self._most_columns = most_columns
        self._columns: dict[str, _Column] = {}

    @property
    def width(self) -> int:
        return len(self._columns)

    def add(self, number: int, record: JsonObject, prefix: str = "", depth: int = 1) -> None:
        """Adds the record with this number in the batch. Numbers must rise, and may skip a record with no keys."""
        for key, value in record.items():
            if isinstance(value, dict) and 0 < len(value) <= _MOST_KEYS:
                if depth < DEEPEST:
                    self.add(number, value, f"{prefix}{key}.", depth + 1)
                    continue
                self.too_deep = True
            self._put(number, prefix + key, value)

    def _put(self, number: int, name: str, value: object) -> None:
        column = self._columns.get(name)
        if column is None:
            self._start_column(number, name, value)
        elif column.records[-1] == number:  # the record has both the key `a.b` and a `b` within `a`
            self._put(number, f"{name} (2)", value)
        else:
            column.records.append(number)
            column.values.append(value)

    def _start_column(self, number: int, name: str, value: object) -> None:
        if self.width < self._most_columns:
            self._columns[name] = _Column([number], [value])
        else:
            self.too_wide = True

    def columns(self, size: int) -> dict[str, Cells]:
        """The columns of a batch of `size` records."""
        typed_names = [name if name.strip() else "(blank)" for name in self._columns]
        columns = {}
        for name, column in zip(distinct_names(typed_names), self._columns.values(), strict=True):
            cells = typed_cells(column.values, json_cell_of)
            if len(column.records) < size:
                cells = scattered([(np.array(column.records), cells)], size)
            columns[name] = cells
        return _without_empty_parents(columns)


def _without_empty_parents(columns: dict[str, Cells]) -> dict[str, Cells]:
    """A null in place of an object leaves `a.b` blank, and is no reason for a column `a`."""
    parents = set()
    for name in columns:
        while "." in name:
            name = name.rpartition(".")[0]
            parents.add(name)
    kept = {}
    for name, cells in columns.items():
        if name not in parents or any(cells.distinct):
            kept[name] = cells
    return kept
