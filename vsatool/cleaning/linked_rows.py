"""The rows that `join` and `dedupe` give: what was decided, beside the cells of one table or two."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from vsatool.cleaning.merging import Merged
from vsatool.cleaning.results import Explanation, Result
from vsatool.columns.column import Column
from vsatool.core.arrays import Ints
from vsatool.linkage.tables import Table
from vsatool.results.cell_text import Columns
from vsatool.results.rows import Record, Rows, as_records

if TYPE_CHECKING:
    from vsatool.results.fitting import ShownColumn

Name = TypeVar("Name", bound=Hashable)  # a data frame's need not be strings

_PARTNER_PREFIX = "match_"


def flat_names(verdict_names: Iterable[str], names_in_tables: Sequence[Sequence[Name]]) -> list[list[Name | str]]:
    """A column called as a verdict gets a `_`, and one called as a column of the earlier table gets `match_`."""
    reserved = set(verdict_names)
    taken = {_folded(name) for names in (reserved, *names_in_tables) for name in names}
    earlier: set[str] = set()
    flat: list[list[Name | str]] = []
    for names in names_in_tables:
        flat.append([])
        for name in names:
            if _folded(name) in earlier:
                flat[-1].append(_claimed(f"{_PARTNER_PREFIX}{name}", taken))
            elif _folded(name) in reserved:
                flat[-1].append(_claimed(str(name), taken))
            else:
                flat[-1].append(name)
        earlier.update(map(_folded, names))
    return flat


def _folded(name: Hashable) -> str:
    """Databases and spreadsheets take `Name` for `name`."""
    return str(name).casefold()


def _claimed(name: str, taken: set[str]) -> str:
    while _folded(name) in taken:
        name += "_"
    taken.add(_folded(name))
    return name


class TypedRows(Rows):
    """Rows of which some columns hold a user's cells as typed."""

    def __init__(self, columns: Columns, kinds: Mapping[str, Column]) -> None:
        super().__init__(columns)
        self._kinds = kinds

    def kinds(self) -> Mapping[str, Column]:
        return self._kinds

    def followed_by(self, others: Sequence[Rows]) -> Rows:
        return TypedRows(super().followed_by(others).columns(), self._kinds)


class LinkedRows(Rows):
    """Some of a result's rows."""

    def __init__(self, result: Result, rows: Ints) -> None:
        self._result = result
        self._rows = rows
        self._own_names = [list(table.columns) for table in result.tables]
        self._verdict_names = list(result.verdicts(rows[:0]))
        self._flat_names = flat_names(self._verdict_names, self._own_names)

    def followed_by(self, others: Sequence["LinkedRows"]) -> "LinkedRows":
        return LinkedRows(self._result, np.concatenate([chunk._rows for chunk in (self, *others)]))

    def _cells_of_tables(self) -> list[dict[str, list[str | None]]]:
        return list(map(Table.as_typed, self._result.tables, self._result.rows_in_tables(self._rows)))

    def columns(self) -> dict[str, list[Any]]:
        columns = self._result.verdicts(self._rows)
        if "explain" in columns:
            columns["explain"] = list(map(_explanation_text, columns["explain"]))
        names = chain.from_iterable(self._flat_names)
        cells = (column for of_table in self._cells_of_tables() for column in of_table.values())
        return columns | dict(zip(names, cells, strict=True))

    def kinds(self) -> Mapping[str, Column]:
        names = chain.from_iterable(self._flat_names)
        kinds = [kind for table in self._result.tables for kind in table.kinds.values()]
        return dict(zip(names, kinds, strict=True))

    def records(self) -> Iterator[Record]:
        """As in match, `fields` is the row that `key` names, and `query_fields` the row that was asked about."""
        columns = self._result.verdicts(self._rows)
        *asked, found = map(as_records, self._cells_of_tables())
        keyed_rows = zip(columns["key"], found, strict=True)
        columns["fields"] = [None if key is None else row for key, row in keyed_rows]
        if asked:
            columns["query_fields"] = list(asked[0])
        return as_records(columns)

    def for_a_table(self, on_terminal: bool) -> list["ShownColumn"]:
        """On a terminal the columns that were compared come first, each beside its partner, and `explain` last."""
        from vsatool.results.fitting import Priority, ShownColumn

        columns: dict[str, list[Any]] = {}
        for name, cells in self.columns().items():
            columns[name] = ["" if cell is None else cell for cell in cells]
        columns["score"] = [f"{score:.4f}" for score in columns["score"]]
        if not on_terminal:
            return [ShownColumn(name, cells) for name, cells in columns.items()]
        priorities = {name: Priority.WHOLE for name in self._verdict_names if name != "explain"}
        priorities |= dict.fromkeys(self._compared_names(), Priority.NAMED)
        for name in chain.from_iterable(self._flat_names):
            priorities.setdefault(name, Priority.FIELD)
        for name in self._verdict_names:
            priorities.setdefault(name, Priority.PASSAGE)
        return [ShownColumn(name, columns[name], priority) for name, priority in priorities.items()]

    def _compared_names(self) -> Iterator[str]:
        """In the order of TABLE, which most likely starts with what says most."""
        place_in_table = self._own_names[-1].index
        paired_names = [pairing.names for pairing in self._result.linkage.compared]
        for groups in sorted(paired_names, key=lambda groups: place_in_table(groups[0][0])):
            for group, own_names, flat in zip(reversed(groups), self._own_names, self._flat_names, strict=True):
                yield from (flat[own_names.index(name)] for name in group)


def _explanation_text(explanation: Explanation) -> str:
    """A label may hold `=`, as in `name=buyer`."""
    parts = (
        f"{label} {bits}" if isinstance(bits, str) else f"{label} {bits:+.1f}" for label, bits in explanation.items()
    )
    return "; ".join(parts)


class MergedRows(TypedRows):
    """One row for each cluster."""

    def __init__(self, result: Result, merged: Merged) -> None:
        (table,) = result.tables
        self.leading = {"cluster": result.cluster_ids(merged.first_rows)}
        self.trailing: dict[str, list[Any]] = {"rows": merged.sizes.tolist(), "conflicts": merged.conflicts()}
        if origins := table.origins:
            files = (dict.fromkeys(origins.of_rows[rows].tolist()) for rows in merged.members())
            self.trailing = {"file": [[origins.names[number] for number in some] for some in files], **self.trailing}
        self.cells = {name: merged.cells(name) for name in table.columns}
        (names,) = flat_names([*self.leading, *self.trailing], [list(self.cells)])
        columns = self.leading | dict(zip(names, self.cells.values(), strict=True)) | self.trailing
        super().__init__(columns, dict(zip(names, table.kinds.values(), strict=True)))

    def records(self) -> Iterator[Record]:
        return as_records(self.leading | self.trailing | {"fields": list(as_records(self.cells))})
