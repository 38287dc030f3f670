"""A table's stored cells. In each group of rows, a column is its distinct cells and each row's number among them."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from vsatool.core.arrays import Array
from vsatool.core.errors import NotFound, VsaError, closest, shown
from vsatool.store.reader import Store
from vsatool.store.strings import decompress
from vsatool.table.columns import Column, code_of, column_number, find_column

if TYPE_CHECKING:
    from vsatool.text.ranking import TextIndex

_ROWS_NAMED = 5


class Rows:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.columns = [Column.from_header(entry) for entry in store.untyped["columns"]]
        self.names = [column.name for column in self.columns]
        self.bounds: list[int] = store.part("groups").tolist()
        if self.bounds != sorted({0, *self.bounds}) or self.bounds[-1] != store.untyped["items"]:
            raise store.damage("its groups of rows do not add up")
        self.groups = range(len(self.bounds) - 1)
        self.key = next((number for number, column in enumerate(self.columns) if column.is_key), None)
        self.stored = [number for number in range(len(self.columns)) if store.count(f"codes.{number}")]
        kept = max(256, 2 * len(self.columns))
        self.cells: Callable[[int, int], list[str]] = lru_cache(kept)(self._cells)
        self.codes: Callable[[int, int], Array] = lru_cache(kept)(self._codes)
        self.text: Callable[[int], TextIndex] = cache(self._text)

    def number(self, name: str, option: str) -> int:
        return column_number(self.names, name, option)

    def size(self, group: int) -> int:
        return self.bounds[group + 1] - self.bounds[group]

    def locate(self, row: int) -> tuple[int, int]:
        group = bisect_right(self.bounds, row) - 1
        return group, row - self.bounds[group]

    def _cells(self, column: int, group: int) -> list[str]:
        return decompress(self._store, f"cells.{column}", group).decode().split("\0")

    def _codes(self, column: int, group: int) -> Array:
        raw = self._store.part(f"codes.{column}", group)
        return raw.view(f"<u{len(raw) // self.size(group)}")

    def _text(self, column: int) -> "TextIndex":
        from vsatool.text.ranking import TextIndex

        return TextIndex(self._store, f"text.{column}", self.columns[column].text or {})

    def values(self, column: int, group: int) -> Array:
        return self._store.part(f"values.{column}", group)

    def cell(self, column: int, row: int) -> str:
        group, at = self.locate(row)
        return self.cells(column, group)[self.codes(column, group).item(at)]

    def value(self, column: int, row: int) -> float:
        group, at = self.locate(row)
        return self.values(column, group).item(self.codes(column, group).item(at))

    def whole_column(self, column: int) -> list[str]:
        pieces = ((self._cells(column, group), self._codes(column, group)) for group in self.groups)
        return [cells[code] for cells, codes in pieces for code in codes.tolist()]

    def key_of(self, row: int) -> str:
        return str(row + 1) if self.key is None else self.cell(self.key, row)

    def fields(self, row: int) -> dict[str, str]:
        group, at = self.locate(row)
        return {self.names[n]: self.cells(n, group)[self.codes(n, group).item(at)] for n in self.stored}

    def split(self, text: str, signs: tuple[str, ...] = ("=",)) -> tuple[int, str, str] | None:
        """COL, sign and value, cut at the first sign that follows a column's name, which may itself hold signs."""
        for at in range(len(text)):
            sign = next((sign for sign in signs if text.startswith(sign, at)), None)
            if sign and (column := find_column(self.names, unquoted(text[:at]))) is not None:
                return column, sign, unquoted(text[at + len(sign) :])
        return None

    def find(self, text: str) -> int:
        """The one row picked out by a key, by `row=N`, by `COL=VALUE`, or by any cell's value."""
        text = text.strip()
        for rows in self._candidates(text):
            if len(rows) == 1:
                return rows[0]
            if rows:
                listed = "; ".join(f"row={row + 1} ({self._glimpse(row)})" for row in rows[:_ROWS_NAMED])
                raise VsaError(
                    f"{self._store.path}: {len(rows):,} rows fit {shown(text)}: {listed}; "
                    f"choose one with row={rows[0] + 1}, or with COL=VALUE"
                )
        searched = [self.key] if self.key is not None else [n for n in self.stored if not self.columns[n].graded]
        known = (cell for column in searched for group in self.groups for cell in self._cells(column, group))
        hint = (
            closest(text, known)
            if self.key is not None or not text.isdigit()
            else f"; rows run from 1 to {self.bounds[-1]:,}"
        )
        raise NotFound(f"{self._store.path}: no row has the key or value {shown(text)}{hint}")

    def unknown_string(self, column: int, text: str) -> str | None:
        """A note if the column holds strings, and this is none of them."""
        if not text or self.columns[column].graded or any(code_of(text) in self.values(column, g) for g in self.groups):
            return None
        known = (cell for group in self.groups for cell in self._cells(column, group))
        return f"no row has {shown(text)} in the column {self.names[column]!r}{closest(text, known)}"

    def _candidates(self, text: str) -> Iterator[list[int]]:
        """The rows that fit each reading of `text`, in order of precedence."""
        if self.key is not None:
            yield self._holding(self.key, text, as_typed=True)
            yield self._holding(self.key, text)
        number = text if self.key is None and "=" not in text else text[4:] if text.lower().startswith("row=") else ""
        if number.isascii() and number.isdigit() and len(number) < 19 and 1 <= int(number) <= self.bounds[-1]:
            yield [int(number) - 1]
        if (named := self.split(text)) and named[0] in self.stored:
            yield self._holding(named[0], named[2])
        yield sorted({row for column in self.stored for row in self._holding(column, text)})

    def _holding(self, column: int, text: str, as_typed: bool = False) -> list[int]:
        period = self.columns[column].period(text)
        rows: list[int] = []
        for group in self.groups:
            values = self.values(column, group)
            fits = (values >= period[0]) & (values <= period[1]) if period else np.isnan(values) & as_typed
            if as_typed:
                for code in np.flatnonzero(fits).tolist():
                    fits[code] = self.cells(column, group)[code] == text
            if fits.any():
                rows += (self.bounds[group] + np.flatnonzero(fits.take(self.codes(column, group)))).tolist()
        return rows

    def _glimpse(self, row: int) -> str:
        return ", ".join(cell[:20] for cell in list(self.fields(row).values())[:4])


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
