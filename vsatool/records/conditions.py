"""A query's conditions on cells, as filters, and what to say when they let nothing through."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from vsatool.core.errors import shown
from vsatool.core.messages import setting
from vsatool.query.tree import Condition, Node, Term, leaves, spelling
from vsatool.search.matching import tree_filter
from vsatool.search.scorers import Filter, passing

if TYPE_CHECKING:
    from vsatool.core.arrays import Bools
    from vsatool.records.stored import Records


class CountingFilter:
    """Several filters as one, which counts the records that it lets through."""

    def __init__(self, filters: Sequence[Filter]) -> None:
        self._filters = filters
        self._counts: dict[int, int] = {}  # by segment

    def __call__(self, segment: int) -> Bools:
        passed = passing(self._filters, segment)
        assert passed is not None
        self._counts[segment] = int(np.count_nonzero(passed))
        return passed

    @property
    def count(self) -> int:
        return sum(self._counts.values())


class Conditions:
    def __init__(self, records: Records, trees: Sequence[Node]) -> None:
        if trees:
            records.need_source(setting("where"))
        self._records = records
        self._trees = trees
        self.filters = [tree_filter(tree, self._leaf_filter, records.segments) for tree in trees]

    def notes(self, found_any: bool) -> list[str]:
        """A string that no record has is likely a slip, and is named even where `!=` lets every record through."""
        notes = []
        for tree, passes in zip(self._trees, self.filters, strict=True):
            conditions = [leaf for leaf in leaves(tree) if isinstance(leaf, Condition)]
            slips = [note for note in map(self._unknown_string, conditions) if note]
            notes += slips
            if not slips and not found_any and not self._lets_any_through([passes]):
                notes.append(f"no {self._records.noun} has {shown(spelling(tree))}")
        if not notes and not found_any and not self._lets_any_through(self.filters):
            notes.append(f"no {self._records.noun} passes every {setting('where')}")
        return notes

    def _leaf_filter(self, leaf: Term | Condition) -> Filter:
        assert isinstance(leaf, Condition)
        return self._records.filter_of(leaf, setting("where"))

    def _unknown_string(self, condition: Condition) -> str | None:
        if condition.sign not in ("=", "!=") or condition.column not in self._records.fields:
            return None
        return self._records.fields[condition.column].unknown_string(condition.value, self._records.noun)

    def _lets_any_through(self, filters: Sequence[Filter]) -> bool:
        masks = (passing(filters, segment) for segment in self._records.segments)
        return any(mask is None or mask.any() for mask in masks)
