"""A stored column, ready to be asked: what its kind says of distinct cells, spread over the records that hold them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vsatool.analysis.periods import Period
from vsatool.columns.column import CellTest, Column, Nearness, comparison
from vsatool.columns.stored import StoredCells
from vsatool.core.errors import VsaError, setting
from vsatool.search.scorers import CellScorer, Filter, Scorer, Scores, bounded

if TYPE_CHECKING:
    from collections.abc import Iterable

    from vsatool.columns.graded import GradedColumn
    from vsatool.core.batch import Cells
    from vsatool.query.tree import Condition, Value


class Field(NamedTuple):
    column: Column
    cells: StoredCells

    @property
    def name(self) -> str:
        return self.column.name

    def role(self, all_names: Iterable[str]) -> str:
        """The recorded role, or else one inferred from the first segment, as for a store of format 1 or 2."""
        if self.column.role is not None:
            return self.column.role
        from vsatool.analysis.roles import Values, infer_role

        values = Values(self.column.kind, [], 1)
        if self.cells.is_kept and len(self.cells.segments):
            values = Values.of(self.column.kind, self.cells.distinct(0), self.cells.codes(0))
        return infer_role(self.name, values, all_names)

    def graded(self, asker: str) -> GradedColumn:
        """`asker` is the setting or command that needs an order, for the error."""
        from vsatool.columns.graded import GradedColumn

        column = self.column
        if not isinstance(column, GradedColumn):
            raise VsaError(
                f"{asker}: the column {column.name!r} is of kind {column.kind}, and has no order; see {setting('type')}"
            )
        return column

    def is_blank(self, record: int) -> bool:
        return math.isnan(self.cells.value(record))

    def whole_column(self) -> Cells:
        """All segments end to end, with the numbers or dates as the build read them."""
        from vsatool.core.batch import Cells

        distinct: list[str] = []
        codes, values = [], []
        for segment in self.cells.segments:
            codes.append(self.cells.codes(segment).astype(np.int64) + len(distinct))
            values.append(self.cells.values(segment))
            distinct += self.cells.distinct(segment)
        numbers = np.concatenate(values) if self.column.reads == "number" else None
        dates = np.concatenate(values) if self.column.reads == "date" else None
        return Cells(distinct, np.concatenate(codes), numbers, dates)

    def where(self, condition: Condition) -> Filter:
        return self._filter(self.column.test(self.cells, condition.sign, condition.value))

    def beyond(self, record: int, higher: bool) -> Filter:
        """The records whose value is higher, or lower, than this one's."""
        value = self.cells.value(record)
        return self._filter(comparison(self.cells, ">" if higher else "<", Period(value, value)))

    def near(self, wanted: Value) -> Scorer:
        return self._scorer(self.column.nearness(self.cells, wanted))

    def like(self, record: int) -> Scorer:
        return self._scorer(self.column.likeness(self.cells, record))

    def extreme(self, high: bool) -> Scorer:
        column = self.graded(setting("high" if high else "low"))
        return bounded(self._scorer(column.height(self.cells, high)))

    def unknown_string(self, text: str, noun: str, exactly: bool = True) -> str | None:
        """A note if no record has such a string, which is then likely a slip."""
        lacking = self.column.why_unknown(self.cells, text, exactly) if text else None
        if lacking is None or self.column.unread_cells(self.cells, text):  # `=` finds a blank such as NA by its text
            return None
        return f"no {noun} has {lacking}"

    def records_passing(self, test: CellTest) -> list[int]:
        segments = self.cells.segments
        records: list[int] = []
        for segment in segments:
            passed = test(segment)
            if passed.any():
                members = np.flatnonzero(passed.take(self.cells.codes(segment)))
                records += (segments.offsets[segment] + members).tolist()
        return records

    def _filter(self, test: CellTest) -> Filter:
        return lambda segment: test(segment).take(self.cells.codes(segment))

    def _scorer(self, nearness: Nearness) -> Scorer:
        def of_distinct_cells(segment: int) -> Scores:
            is_blank = np.isnan(self.cells.values(segment))
            values = np.where(is_blank, nearness.blank, nearness.scores(segment))
            return Scores(values, ~is_blank if is_blank.any() else None)

        return CellScorer(of_distinct_cells, self.cells.codes)
