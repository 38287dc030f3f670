"""One record for each cluster, in which no cell is blank that any of its rows had."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from vsatool.analysis.numbers import BOUNDS
from vsatool.analysis.placeholders import is_missing
from vsatool.columns.kinds.number import NumberColumn
from vsatool.core.arrays import Bools, Floats, Ints, Numbering
from vsatool.core.errors import VsaError, setting, shown
from vsatool.linkage.date_parts import dates_in_parts
from vsatool.linkage.money import currencies_of
from vsatool.linkage.tables import Table, TableColumn
from vsatool.query.conditions import ColumnNames

RULES = ("newest:DATE_COL", "first", "longest", "sum", "all")
_COMBINING = ("sum", "all")  # the others choose a row
_PARTS_OF_ONE = (("given-name", "surname"), ("address", "place"))  # roles


class Rule(NamedTuple):
    name: str
    date: str | None = None  # the column by which a row is the newest


def checked_rules(table: Table, given: Mapping[str, str]) -> dict[str, Rule]:
    names = ColumnNames(table.columns)
    rules = {}
    for typed, text in given.items():
        name = names.require(typed, setting("rule"))
        rule, _, date = text.partition(":")
        rule = rule.strip().lower()
        if (f"{rule}:DATE_COL" if date else rule) not in RULES:
            raise VsaError(f"{setting('rule')} for {shown(name)} must be one of {', '.join(RULES)}, not {shown(text)}")
        date_column = names.require(date.strip(), setting("rule")) if date else None
        rules[name] = Rule(rule, date_column)
        if date or rule == "sum":
            _check_values(table.columns[rules[name].date or name], rule)
    return rules


def _check_values(column: TableColumn, rule: str) -> None:
    asker = f"{setting('rule')} {rule}"
    if column.doubt:
        raise VsaError(f"{asker}: {column.doubt}")
    if column.kind.reads not in (("number",) if rule == "sum" else ("date", "number")):
        wanted = "numbers of one unit or currency" if rule == "sum" else "dates"
        raise VsaError(f"{asker} needs {wanted} in {shown(column.name)}")
    if column.has_doubtful_order:
        raise VsaError(
            f"{asker}: the dates in {shown(column.name)} do not say whether the day or the month comes first; "
            f"give {setting('date_order')}"
        )
    for cell, text, value in zip(column.cells.distinct, column.texts, column.values.tolist(), strict=True):
        if text and np.isnan(value):
            causes = "is no value, is a code for a missing one, or has another unit or currency than the rest"
            raise VsaError(f"{asker}: {shown(cell)} in {shown(column.name)} {causes}")
        if rule == "sum" and (cell.startswith(BOUNDS) or cell.endswith("+")):
            raise VsaError(f"{asker}: {shown(cell)} in {shown(column.name)} is only a bound or an estimate")


class Merged:
    """The clusters are numbered from 0, in the order of their first rows."""

    def __init__(self, table: Table, partners: Ints, rules: Mapping[str, Rule]) -> None:
        self._table = table
        self.rules = rules
        self.first_rows, self.clusters, self.sizes = np.unique(partners, return_inverse=True, return_counts=True)
        self._ballots = {name: _Ballot(column, self.clusters) for name, column in table.columns.items()}
        self.sources: dict[str, Ints] = {}  # for each column that is chosen, the row that each cluster takes it from
        self._borrowed: dict[str, Bools] = {}  # for each cluster, whether a part came from another name or address
        for names in self._groups():
            self.sources |= self._chosen(names)

    def _groups(self) -> Iterator[list[str]]:
        """The columns that are chosen, with the parts of one name, address or date together."""
        columns = [column for name, column in self._table.columns.items() if not self._is_combined(name)]
        wholes = [[column for column in columns if column.role in roles] for roles in _PARTS_OF_ONE]
        left = [column.name for column in columns]
        for parts in (*wholes, *dates_in_parts(columns)):
            names = [part.name for part in parts if part.name in left]
            left = [name for name in left if name not in names]
            rules = {self.rules[name] for name in names if name in self.rules}
            if len(rules) < 2:
                yield names
            else:
                yield from ([name] for name in names)
        yield from ([name] for name in left)

    def _is_combined(self, name: str) -> bool:
        return name in self.rules and self.rules[name].name in _COMBINING

    def _chosen(self, names: Sequence[str]) -> dict[str, Ints]:
        """All from the best row. What that lacks comes from the row that agrees with it most."""
        if not names:
            return {}
        ballots = [self._ballots[name] for name in names]
        summed = np.sum([ballot.merits for ballot in ballots], axis=0)
        says_something = np.any([ballot.says_something for ballot in ballots], axis=0)
        merits = [says_something, *self._merits_by_rule(names), *summed]
        best = self._best(merits)
        if len(names) == 1:
            return {names[0]: best}
        of_best = best.take(self.clusters)
        clashes = np.sum([ballot.clashes(of_best) for ballot in ballots], axis=0)
        is_best = of_best == np.arange(len(of_best))
        sources = {}
        for name, ballot in zip(names, ballots, strict=True):
            sources[name] = self._best([ballot.says_something, ballot.is_typed, is_best, -clashes, *merits])
            self._borrowed[name] = ((clashes > 0) & ballot.says_something).take(sources[name])
        return sources

    def _merits_by_rule(self, names: Sequence[str]) -> Iterator[Floats]:
        for name in names:
            rule = self.rules.get(name, Rule(""))
            if rule.date is not None:
                date = self._table.columns[rule.date]
                yield np.nan_to_num(date.values.take(date.cells.codes), nan=-np.inf)
            elif rule.name == "first":
                yield -np.arange(self._table.size, dtype=float)
            elif rule.name == "longest":
                column = self._table.columns[name]
                yield column.per_row(map(len, column.cells.distinct), float)

    def _best(self, merits: Sequence[np.ndarray]) -> Ints:
        """Each cluster's row with the greatest first merit, then second, and so on, and then the earliest."""
        descending = [-np.asarray(merit, float) for merit in reversed(merits)]
        order = np.lexsort([*descending, self.clusters])
        return order.take(np.cumsum(self.sizes) - self.sizes)

    def cells(self, name: str) -> list[str]:
        """Each cluster's cell in one column."""
        column = self._table.columns[name]
        if name in self.sources:
            return column.cells._replace(codes=column.cells.codes[self.sources[name]]).expanded()
        combine = _sum if self.rules[name].name == "sum" else _all
        codes, values = column.cells.codes.tolist(), _values(column)
        combined = []
        for rows in self.members():
            combined.append(combine(column, values, [codes[row] for row in rows]))
        return combined

    def members(self) -> Iterator[list[int]]:
        rows = np.argsort(self.clusters, kind="stable").tolist()
        stops = np.cumsum(self.sizes).tolist()
        return (rows[stop - size : stop] for stop, size in zip(stops, self.sizes.tolist(), strict=True))

    def conflicts(self) -> list[list[str]]:
        """For each cluster, the columns in which a row said something else, or that came from a row that did."""
        conflicts: list[list[str]] = [[] for _ in self.sizes]
        for name in self._table.columns:
            for cluster in self._in_conflict(name).tolist():
                conflicts[cluster].append(name)
        return conflicts

    def _in_conflict(self, name: str) -> Ints:
        """The clusters with a conflict in one column. A sum has one if it leaves out a cell such as `tbd`."""
        column, ballot = self._table.columns[name], self._ballots[name]
        if self.rules.get(name) == Rule("sum"):
            is_left_out = ~ballot.says_something & ~column.per_row(map(is_missing, column.cells.distinct))
            return np.intersect1d(self.clusters[is_left_out], self.clusters[ballot.says_something])
        if name not in self.sources or column.is_serial:
            return np.zeros(0, int)
        clashes = ballot.clashes(self.sources[name].take(self.clusters))
        borrowed = np.flatnonzero(self._borrowed.get(name, False))
        return np.union1d(self.clusters[clashes], borrowed)


class _Ballot:
    """What speaks for each row's cell in one column."""

    def __init__(self, column: TableColumn, clusters: Ints) -> None:
        cells, texts = column.cells, column.texts
        unspaced = [text.replace(" ", "") for text in _values(column)]
        self._meanings = Numbering().of(unspaced).take(cells.codes)
        spellings = Numbering().of(cells.distinct).take(cells.codes)
        self.says_something: Bools = column.per_row(map(bool, texts))
        self.is_typed: Bools = column.per_row(map(bool, cells.distinct))
        votes = [_copies(clusters, codes) * self.says_something for codes in (self._meanings, spellings)]
        lengths = column.per_row((len(cell.encode(errors="replace")) for cell in cells.distinct), int)
        has_one_case = column.per_row(cell.isupper() or cell.islower() for cell in cells.distinct)
        self.merits = [self.says_something * 1, *votes, lengths, 1 - has_one_case]

    def clashes(self, others: Ints) -> Bools:
        """For each row, whether it and its row of `others` say different things."""
        both_say = self.says_something & self.says_something.take(others)
        return both_say & (self._meanings != self._meanings.take(others))


def _values(column: TableColumn) -> list[str]:
    """The distinct cells in their one spelling, with the currency if the column has several."""
    (currencies,) = currencies_of([column])
    if len(set(currencies) - {""}) < 2:
        return column.texts
    return [text + currency for text, currency in zip(column.texts, currencies, strict=True)]


def _copies(clusters: Ints, codes: Ints) -> Ints:
    """For each row, how many of its cluster have its code."""
    keys = clusters.astype(np.int64) << 32 | codes
    _, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts.take(numbers)


def _all(column: TableColumn, values: Sequence[str], codes: Sequence[int]) -> str:
    """Each different value once. A placeholder is given only if there is nothing else."""
    spellings: dict[str, str] = {}
    for code in codes:
        if column.cells.distinct[code]:
            spellings.setdefault(values[code], column.cells.distinct[code])
    placeholder = spellings.pop("", "")
    return "; ".join(spellings.values()) or placeholder


def _sum(column: TableColumn, values: Sequence[str], codes: Sequence[int]) -> str:
    """In the column's unit or currency, and with its decimal mark."""
    filled = [code for code in codes if values[code]]
    kind = column.kind
    if len(filled) < 2 or not isinstance(kind, NumberColumn):
        return _all(column, values, filled or codes)
    total = sum(Decimal(f"{column.values[code]:.15g}") for code in filled)
    typed = [column.cells.distinct[code] for code in filled]
    decimals = [len(digits) for cell in typed for digits in re.findall(rf"{re.escape(kind.mark)}(\d+)", cell)]
    places = max(-int(Decimal(total).normalize().as_tuple().exponent), *decimals, 0)
    number = f"{total:.{places}f}".replace(".", kind.mark)
    all_typed = "\n".join(typed)
    signs = [sign for sign in ("%", *kind.currencies) if sign in all_typed]
    sign = signs[0] if signs else kind.unit * (not kind.currencies)
    unsigned = (cell.lstrip("-(") for cell in typed)
    if sign and any(cell.startswith(sign) for cell in unsigned):
        return f"-{sign}{number[1:]}" if total < 0 else f"{sign}{number}"
    return f"{number} {sign}".rstrip()
