"""The verdicts and the cells of one table or two, as one flat table."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from vsatool.core.arrays import Ints
from vsatool.linkage.decisions import NOBODY
from vsatool.linkage.tables import Table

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


class TableCells:
    """Picks the cells of some rows, and gives `absent` for those of `NOBODY`."""

    def __init__(self, table: Table, absent: str | None, escaped: Callable[[list[str]], Iterable[str]] = iter) -> None:
        """`escaped` is given each column's distinct cells, once."""
        typed = [column.padded_cells or column.cells for column in table.columns.values()]
        self._codes = [cells.codes for cells in typed]
        self._cells = [np.array([*escaped(cells.distinct), absent], object) for cells in typed]

    def columns(self, rows: Ints) -> list[list[str | None]]:
        exists = rows != NOBODY
        existing = rows[exists]
        chosen = np.full(len(rows), NOBODY)
        columns = []
        for codes, cells in zip(self._codes, self._cells, strict=True):
            chosen[exists] = codes[existing]
            columns.append(cells[chosen].tolist())
        return columns
