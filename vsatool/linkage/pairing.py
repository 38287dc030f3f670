"""Which columns of two tables hold the same thing: by what the user says, by name, and then by their words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from vsatool.analysis.tokens import name_key
from vsatool.core.arrays import Floats, Ints
from vsatool.core.errors import VsaError, setting
from vsatool.linkage.attributes import OWN_NAME_ROLES, Group, Pairing, are_phones, have_opposite_signs, trailing_digits
from vsatool.linkage.date_parts import dates_in_parts, whole_date
from vsatool.linkage.grams import Tokens
from vsatool.linkage.spelling import replaced_in_each
from vsatool.linkage.tables import FEW_ROWS, Table, TableColumn, earlier_verdicts
from vsatool.query.conditions import ColumnNames

_LEAST_OVERLAP = 0.3
_LEAST_GAIN = 0.03  # of overlap, for which one more column joins a group
_LEAST_COVER_GAIN, _MOST_DILUTION = 0.15, 0.2  # for which it does so too: of a cell's words, and of the overlap
_CODE = re.compile(r"\b([a-z]{2,})(\d{3,})\b")  # INV1001, which is also written INV-1001
_VALUE_BINS = 16
_MOST_LOOSE_COLUMNS = 60  # of each table, that are tried against each other

Sides = Sequence[Sequence[TableColumn]]  # some columns of each table


def pair_columns(tables: Sequence[Table], on: Sequence[str], ignore: Sequence[str]) -> list[Pairing]:
    if on:
        return named_pairings(tables, on, ignore, "on")
    usable = usable_columns(tables, ignore)
    parts_of = _whole_dates(usable)
    whole_of = {part: whole for whole, parts in parts_of.items() for part in parts}
    sides = []
    for columns in usable:
        sides.append(list(dict.fromkeys(whole_of.get(column, column) for column in columns)))

    def in_parts(group: Group) -> Group:
        return tuple(part for column in group for part in parts_of.get(column, [column]))

    pairings = by_name(sides)
    if len(sides) == 2:
        pairings = _Overlaps(sides).completed(pairings)
    return [replace(pairing, groups=tuple(map(in_parts, pairing.groups))) for pairing in pairings]


def by_name(sides: Sides) -> list[Pairing]:
    """Each column of the first table that has a namesake in the last, which may be the same table."""
    others = {column.name: column for column in sides[-1]}
    names = ColumnNames(others)
    pairings = []
    for column in sides[0]:
        if (name := names.find(column.name)) is not None:
            groups = (column,), (others[name],)
            pairings.append(Pairing(groups[: len(sides)]))
    return pairings


def _whole_dates(usable: Sides) -> dict[TableColumn, list[TableColumn]]:
    """Each date that is given in parts, with its year, month and day. None, unless every table has a date."""
    dates = list(map(dates_in_parts, usable))
    for columns, its_dates in zip(usable, dates, strict=True):
        readings = {column.kind.reads for column in columns}
        if not its_dates and "date" not in readings:
            return {}
    return {whole_date(parts): parts for parts in chain(*dates)}


def usable_columns(tables: Sequence[Table], ignore: Sequence[str]) -> Sides:
    """Those that are compared without being asked for, if they find a partner."""
    ignored = _ignored_keys(tables, ignore)
    usable = []
    for table in tables:
        verdicts = earlier_verdicts(table)
        own = (column for name, column in table.columns.items() if name not in verdicts)
        usable.append([column for column in own if name_key(column.name) not in ignored])
    return usable


def _ignored_keys(tables: Sequence[Table], ignore: Sequence[str]) -> set[str]:
    all_names = ColumnNames(dict.fromkeys(name for table in tables for name in table.columns))
    return {name_key(all_names.require(name, setting("ignore"))) for name in ignore}


def unpaired(columns: Sequence[TableColumn], pairings: Sequence[Pairing]) -> list[TableColumn]:
    paired = {column for pairing in pairings for column in pairing.columns}
    return [column for column in columns if column not in paired]


def named_pairings(tables: Sequence[Table], texts: Sequence[str], ignore: Sequence[str], asker: str) -> list[Pairing]:
    """Pairs that share a column make one group, as `name=first` and `name=last` do. `asker` is the setting."""
    ignored = _ignored_keys(tables, ignore)
    pairings: list[Pairing] = []
    for text in texts:
        groups: list[Group] = []
        for table, typed in zip(tables, _name_for_each(tables, text), strict=True):
            name = ColumnNames(table.columns).require(typed.strip(), f"{setting(asker)}, in {table.name}")
            if name_key(name) in ignored:
                raise VsaError(f"{setting(asker)} names the column {name!r}, which {setting('ignore')} leaves out")
            groups.append((table.columns[name],))
        for earlier in list(pairings):
            if set(earlier.columns).intersection(chain(*groups)):
                groups = [tuple(dict.fromkeys(old + new)) for old, new in zip(earlier.groups, groups, strict=True)]
                pairings.remove(earlier)
        pairings.append(Pairing(tuple(groups), is_named=True))
    return pairings


def _name_for_each(tables: Sequence[Table], text: str) -> list[str]:
    """`COL=OTHER_COL` names one of each table, unless the first has a column of just that name."""
    names = ColumnNames(tables[0].columns)
    cuts = [at for at, character in enumerate(text) if character == "="]
    if len(tables) == 1 or not cuts or names.find(text) is not None:
        return [text] * len(tables)
    after_a_name = (at for at in cuts if names.find(text[:at]) is not None)
    cut = next(after_a_name, cuts[0])
    return [text[:cut], text[cut + 1 :]]


class _WordCounts(NamedTuple):
    """How often each word occurs in some columns."""

    words: Ints
    counts: Floats
    total: float

    def shared_with(self, other: "_WordCounts") -> tuple[Floats, Floats]:
        """Its counts and the other's, of the words that both have."""
        _, own, others = np.intersect1d(self.words, other.words, assume_unique=True, return_indices=True)
        return self.counts[own], other.counts[others]


class _Overlaps:
    """Columns overlap by Σ √(a word's share in one × its share in the other), the Bhattacharyya coefficient."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._overlap = cache(self._find_overlap)
        self._word_overlap = cache(self._find_word_overlap)
        self._word_counts = cache(self._count_words)

    def completed(self, pairings: list[Pairing]) -> list[Pairing]:
        loose = self._loose(pairings)
        has_one_column_each = all(len(columns) == 1 for columns in loose)
        if has_one_column_each and all(pairing.columns[0].is_serial for pairing in pairings):
            return [*pairings, Pairing(tuple(map(tuple, loose)))]
        while (best := self._best_new_pairing(self._loose(pairings))) is not None:
            pairings.append(best)
        for number, pairing in enumerate(pairings):
            pairings[number] = self._grown(pairing, self._loose(pairings))
        return pairings

    def _loose(self, pairings: Sequence[Pairing]) -> Sides:
        """The columns that are in no group yet."""
        loose = []
        for columns in self._sides:
            free = [column for column in unpaired(columns, pairings) if not column.is_serial]
            loose.append(free[:_MOST_LOOSE_COLUMNS])
        return loose

    def _best_new_pairing(self, loose: Sides) -> Pairing | None:
        """A pair that overlaps too little may still do so once a group has grown around it."""
        seeds = [Pairing(((first,), (second,)), is_guessed=True) for first, second in product(*loose)]
        seeds = [seed for seed in seeds if self._overlap(seed) > _LEAST_OVERLAP / 3]
        for seed in sorted(seeds, key=self._promise, reverse=True):
            if self._overlap(seed) >= _LEAST_OVERLAP or _are_names_in_a_short_list(seed.columns):
                return seed
            grown = self._grown(seed, loose)
            if self._overlap(grown) >= _LEAST_OVERLAP:
                return grown
        return None

    def _promise(self, seed: Pairing) -> float:
        return self._overlap(seed) * (1 + seed.likeness_of_names)

    def _grown(self, pairing: Pairing, loose: Sides) -> Pairing:
        """With the loose columns that hold pieces of what one cell of the other table holds."""
        while True:
            better = [grown for grown in self._extensions(pairing, loose) if self._is_better(grown, pairing)]
            if not better:
                return pairing
            pairing = max(better, key=self._word_overlap)

    def _is_better(self, grown: Pairing, pairing: Pairing) -> bool:
        """Against a short list, a column of rare words hardly adds to the overlap, even if it has half of them."""
        overlap, earlier_overlap = self._word_overlap(grown), self._word_overlap(pairing)
        if overlap >= earlier_overlap + _LEAST_GAIN:
            return True
        whole_side = 0 if len(grown.groups[0]) == 1 else 1
        covers_more = self._cover(grown, whole_side) >= self._cover(pairing, whole_side) + _LEAST_COVER_GAIN
        return covers_more and overlap >= (1 - _MOST_DILUTION) * earlier_overlap

    def _cover(self, pairing: Pairing, side: int) -> float:
        """The share of one side's words that occur on the other."""
        own, other = self._word_counts(pairing.groups[side]), self._word_counts(pairing.groups[1 - side])
        shared, _ = own.shared_with(other)
        return float(shared.sum() / own.total)

    def _extensions(self, pairing: Pairing, loose: Sides) -> Iterator[Pairing]:
        for side, columns in enumerate(loose):
            whole, *more = pairing.groups[1 - side]
            if more or whole.is_graded or are_phones([whole]):
                continue
            for column in unpaired(columns, [pairing]):
                groups = list(pairing.groups)
                groups[side] = tuple(sorted([*groups[side], column], key=self._sides[side].index))
                yield replace(pairing, groups=tuple(groups))

    def _find_overlap(self, pairing: Pairing) -> float:
        first, second, *more = pairing.columns
        if not more and are_phones([first, second]):
            return _overlap_of_phones(first, second)
        if more or not (first.is_graded and second.is_graded) or first.kind.reads != second.kind.reads:
            return self._word_overlap(pairing) / _most_possible(*map(self._word_counts, pairing.groups))
        same_days = self._word_overlap(pairing) if first.kind.reads == "date" else 0  # in periods that partly overlap
        return max(_overlap_of_values(first, second), same_days)

    def _find_word_overlap(self, pairing: Pairing) -> float:
        first, second = map(self._word_counts, pairing.groups)
        return _bhattacharyya(*first.shared_with(second), first.total * second.total)

    def _count_words(self, group: Group) -> _WordCounts:
        if len(group) > 1:
            parts = [self._word_counts((column,)) for column in group]
            words = np.concatenate([part.words for part in parts])
            return _summed(words, np.concatenate([part.counts for part in parts]))
        (column,) = group
        grams = Tokens.of(replaced_in_each(_CODE, r"\1 \2", column.texts)).words()
        rows_of_cell = np.bincount(column.cells.codes, minlength=len(column.texts))
        return _summed(grams.indices, np.repeat(rows_of_cell, np.diff(grams.indptr)))


def _summed(words: Ints, counts: Floats | Ints) -> _WordCounts:
    distinct, places = np.unique(words, return_inverse=True)
    sums = np.bincount(places, counts, len(distinct)).astype(float)
    return _WordCounts(distinct, sums, max(float(sums.sum()), 1))


def _are_names_in_a_short_list(columns: Sequence[TableColumn]) -> bool:
    """A few rows may have only a word or two in the other table, so the roles must vouch for the rest."""
    is_short = min(len(column.cells.codes) for column in columns) <= FEW_ROWS
    return is_short and {column.role for column in columns} <= OWN_NAME_ROLES


def _overlap_of_phones(first: TableColumn, second: TableColumn) -> float:
    """The root of the share of the fewer numbers that the other column has too. Few are shared by chance."""
    fewer, more = sorted((set(numbers) - {""} for numbers in trailing_digits([first, second])), key=len)
    return float(np.sqrt(len(fewer & more) / max(len(fewer), 1)))


def _bhattacharyya(first: Floats | Ints, second: Floats | Ints, product_of_totals: float) -> float:
    return float(np.sqrt(first * second).sum() / np.sqrt(product_of_totals))


def _most_possible(first: _WordCounts, second: _WordCounts) -> float:
    """A short list cannot overlap much with a long one, even if it is a part of it."""
    smaller, larger = sorted([first, second], key=lambda counts: len(counts.words))
    if not len(smaller.words):
        return 1
    commonest = np.sort(larger.counts)[-len(smaller.words) :]
    return float(np.sqrt(commonest.sum() / larger.total))


def _overlap_of_values(first: TableColumn, second: TableColumn) -> float:
    """In bins that hold equal shares of both columns together."""
    samples = [column.values.take(column.cells.codes) for column in (first, second)]
    if first.kind.reads == "number" and have_opposite_signs(first, second):
        samples[1] = -samples[1]
    samples = [values[~np.isnan(values)] for values in samples]
    if not all(map(len, samples)):
        return 0
    edges = np.unique([np.quantile(values, np.linspace(0, 1, _VALUE_BINS)) for values in samples])
    one, other = (np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1) for values in samples)
    return _bhattacharyya(one, other, one.sum() * other.sum()) ** 2
