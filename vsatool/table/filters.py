"""--where: hard filters, parsed and never evaluated."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from bitarray import bitarray

from vsatool.core.arrays import Array
from vsatool.core.errors import VsaError, shown
from vsatool.table.rows import Rows, unquoted

_SIGNS = ("<=", ">=", "!=", "<>", "==", "≤", "≥", "≠", "<", ">", "=")
_SYNONYMS = {"<>": "!=", "≠": "!=", "==": "=", "≤": "<=", "≥": ">="}
# A value stands for a period, so `<= 1990` takes in all of 1990. NaN, a blank, fails every test.
_TESTS: dict[str, Callable[[Array, float, float], Array]] = {
    "<": lambda values, first, last: values < first,
    "<=": lambda values, first, last: values <= last,
    ">": lambda values, first, last: values > last,
    ">=": lambda values, first, last: values >= first,
    "=": lambda values, first, last: (values >= first) & (values <= last),
    "!=": lambda values, first, last: (values < first) | (values > last),
}


class Filter:
    """The rows that pass every condition, at a bit a row."""

    def __init__(self, rows: Rows, conditions: Sequence[str]) -> None:
        self._rows = rows
        self._passed: bitarray | None = None
        self.notes: list[str] = []
        for condition in conditions:
            number, sign, text = self._parse(condition)
            test, passed = self._test(number, sign, text), bitarray()
            for group in rows.groups:
                passed.pack(test(rows.values(number, group)).take(rows.codes(number, group)).tobytes())
            if note := rows.unknown_string(number, text):
                self.notes.append(note)
            elif not passed.any():
                self.notes.append(f"no row has {shown(condition)}")
            self._passed = passed if self._passed is None else self._passed & passed
        if self._passed is not None and not self._passed.any() and not self.notes:
            self.notes.append("no row passes every --where")

    def mask(self, group: int) -> Array | None:
        """Which rows of a group pass; None if there is no condition."""
        if self._passed is None:
            return None
        return np.frombuffer(self._passed[self._rows.bounds[group] : self._rows.bounds[group + 1]].unpack(), bool)

    def _parse(self, condition: str) -> tuple[int, str, str]:
        parts = self._rows.split(condition, _SIGNS)
        if not parts:
            name, *rest = re.split("|".join(_SIGNS), condition, maxsplit=1)
            if rest:
                self._rows.number(unquoted(name), "--where")
            raise VsaError(f"--where takes a column, one of = != < <= > >=, and a value, not {shown(condition)}")
        number, sign, text = parts
        column, sign = self._rows.columns[number], _SYNONYMS.get(sign, sign)
        if sign not in ("=", "!=") and not column.graded:
            raise VsaError(f"--where: the column {column.name!r} is of kind {column.kind}, which takes only = and !=")
        return number, sign, text

    def _test(self, number: int, sign: str, text: str) -> Callable[[Array], Array]:
        if not text and sign in ("=", "!="):
            return lambda values: np.isnan(values) == (sign == "=")
        first, last = self._rows.columns[number].required_period(text)
        return lambda values: _TESTS[sign](values, first, last)
