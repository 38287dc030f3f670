"""Which columns of two tables hold the same thing: by what the user says, by name, and then by their words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from operator import itemgetter

import numpy as np
from rapidfuzz.distance import Indel

from vsatool.analysis.tokens import name_key
from vsatool.core.arrays import Floats, Ints
from vsatool.core.errors import VsaError, setting
from vsatool.linkage.attributes import OWN_NAME_ROLES, are_phones, have_opposite_signs, trailing_digits
from vsatool.linkage.date_parts import dates_in_parts, whole_date
from vsatool.linkage.grams import word_grams
from vsatool.linkage.tables import FEW_ROWS, Table, TableColumn, earlier_verdicts
from vsatool.query.conditions import ColumnNames

_LEAST_OVERLAP = 0.3
_LEAST_GAIN = 0.03  # of overlap, for which one more column joins a group
_LEAST_COVER_GAIN, _MOST_DILUTION = 0.15, 0.2  # for which it does so too: of a cell's words, and of the overlap
_CODE = re.compile(r"\b([a-z]{2,})(\d{3,})\b")  # INV1001, which is also written INV-1001
_VALUE_BINS = 16
_MOST_LOOSE_COLUMNS = 60  # of each table, that are tried against each other


@dataclass(frozen=True)
class Pairing:
    """A group of columns for each table."""

    groups: tuple[tuple[str, ...], ...]
    is_ordered: bool = False  # by the user, and so never left out
    is_guessed: bool = False  # from the values alone


def pair_columns(tables: Sequence[Table], on: Sequence[str], ignore: Sequence[str]) -> list[Pairing]:
    if on:
        return _as_ordered(tables, on, _not_ignored(tables, ignore))
    usable = usable_columns(tables, ignore)
    parts = _parts_of_dates(tables, usable)
    joined = [_with_whole_dates(*side) for side in zip(tables, usable, parts, strict=True)]
    pairings = _paired(joined)
    return [replace(pairing, groups=tuple(map(_in_parts, pairing.groups, parts))) for pairing in pairings]


def _parts_of_dates(tables: Sequence[Table], usable: Sequence[Sequence[str]]) -> list[dict[str, list[str]]]:
    """For each table, the year, month and day by the name of the whole. None, unless every table has a date."""
    parts = []
    for table, names in zip(tables, usable, strict=True):
        columns = [table.columns[name] for name in names]
        dates = [[part.name for part in date] for date in dates_in_parts(columns)]
        readings = {column.kind.reads for column in columns}
        if not dates and "date" not in readings:
            return [{} for _ in tables]
        parts.append({"+".join(date): date for date in dates})
    return parts


def _with_whole_dates(table: Table, usable: Sequence[str], parts: dict[str, list[str]]) -> Table:
    """The table's usable columns, with each date in place of its parts."""
    wholes: dict[str, TableColumn] = {}
    for names in parts.values():
        wholes |= dict.fromkeys(names, whole_date([table.columns[name] for name in names]))
    columns = [wholes.get(name, table.columns[name]) for name in usable]
    return replace(table, columns={column.name: column for column in columns})


def _in_parts(group: Sequence[str], parts: dict[str, list[str]]) -> tuple[str, ...]:
    return tuple(part for name in group for part in parts.get(name, [name]))


def _paired(tables: Sequence[Table]) -> list[Pairing]:
    usable = [list(table.columns) for table in tables]
    if len(tables) == 1:
        return [Pairing(((name,),)) for name in usable[0]]
    other_names = ColumnNames(usable[1])
    namesakes = [(name, other_names.find(name)) for name in usable[0]]
    pairings = [Pairing(((name,), (namesake,))) for name, namesake in namesakes if namesake is not None]
    return _Overlaps(tables, usable).completed(pairings)


def check_names(tables: Sequence[Table], on: Sequence[str], ignore: Sequence[str]) -> None:
    """Raises what `pair_columns` would about the names, for tables that have no rows to pair them by."""
    _as_ordered(tables, on, _not_ignored(tables, ignore))


def usable_columns(tables: Sequence[Table], ignore: Sequence[str]) -> list[list[str]]:
    """For each table, those that are compared without being asked for, if they find a partner."""
    usable = []
    for table, names in zip(tables, _not_ignored(tables, ignore), strict=True):
        verdicts = earlier_verdicts(table)
        usable.append([name for name in names if name not in verdicts])
    return usable


def _not_ignored(tables: Sequence[Table], ignore: Sequence[str]) -> list[list[str]]:
    all_names = ColumnNames(dict.fromkeys(name for table in tables for name in table.columns))
    ignored = {name_key(all_names.require(name, setting("ignore"))) for name in ignore}
    kept = []
    for table in tables:
        kept.append([name for name in table.columns if name_key(name) not in ignored])
    return kept


def _as_ordered(tables: Sequence[Table], on: Sequence[str], usable: Sequence[Sequence[str]]) -> list[Pairing]:
    """Pairs that share a column make one group, as `name=first` and `name=last` do."""
    pairings: list[Pairing] = []
    for text in on:
        groups: list[tuple[str, ...]] = [(name,) for name in _named_columns(tables, text)]
        for (name,), names in zip(groups, usable, strict=True):
            if name not in names:
                raise VsaError(f"{setting('on')} names the column {name!r}, which {setting('ignore')} leaves out")
        for earlier in list(pairings):
            sides = zip(earlier.groups, groups, strict=True)
            if any(set(old) & set(new) for old, new in sides):
                groups = [tuple(dict.fromkeys(old + new)) for old, new in zip(earlier.groups, groups, strict=True)]
                pairings.remove(earlier)
        pairings.append(Pairing(tuple(groups), is_ordered=True))
    return pairings


def _named_columns(tables: Sequence[Table], text: str) -> list[str]:
    names = [ColumnNames(table.columns) for table in tables]
    typed = [text] * len(tables)
    may_name_two = len(tables) == 2 and "=" in text
    if may_name_two and names[0].find(text) is None:
        cuts = [at for at, character in enumerate(text) if character == "="]
        after_a_name = (at for at in cuts if names[0].find(text[:at]) is not None)
        cut = next(after_a_name, cuts[0])
        typed = [text[:cut], text[cut + 1 :]]
    askers = [f"{setting('on')}, in {table.name}" for table in tables]
    return [its_names.require(name.strip(), asker) for its_names, name, asker in zip(names, typed, askers, strict=True)]


class _WordCounts:
    """How often each word occurs in some columns. It is built from words that may repeat, each with a count."""

    def __init__(self, words: Ints, counts: Floats | Ints) -> None:
        self.words, places = np.unique(words, return_inverse=True)
        self.counts = np.bincount(places, counts, len(self.words)).astype(float)
        self.total = max(float(self.counts.sum()), 1)

    @cached_property
    def commonest_shares(self) -> Floats:
        """The share of the total that the commonest word has, then the two commonest, and so on."""
        return np.cumsum(np.sort(self.counts)[::-1]) / self.total

    def shared_with(self, other: "_WordCounts") -> tuple[Floats, Floats]:
        """Its counts and the other's, of the words that both have."""
        _, own, others = np.intersect1d(self.words, other.words, assume_unique=True, return_indices=True)
        return self.counts[own], other.counts[others]


class _Overlaps:
    """Columns overlap by Σ √(a word's share in one × its share in the other), the Bhattacharyya coefficient."""

    def __init__(self, tables: Sequence[Table], usable: Sequence[Sequence[str]]) -> None:
        self._tables = tables
        self._usable = usable
        self._overlap = cache(self._find_overlap)
        self._word_overlap = cache(self._find_word_overlap)
        self._word_counts = cache(self._count_words)
        self._seed = cache(self._find_seed)

    def completed(self, by_name: list[Pairing]) -> list[Pairing]:
        pairings = list(by_name)
        while (best := self._best_new_pairing(pairings)) is not None:
            pairings.append(best)
        for number, pairing in enumerate(pairings):
            pairings[number] = self._grown(pairing, self._loose(pairings))
        loose = self._loose(pairings)
        has_one_column_each = all(len(names) == 1 for names in loose)
        first_columns = (self._column(0, pairing.groups[0][0]) for pairing in pairings)
        if has_one_column_each and all(column.is_serial for column in first_columns):
            pairings.append(Pairing(tuple(tuple(names) for names in loose)))
        return pairings

    def _column(self, side: int, name: str) -> TableColumn:
        return self._tables[side].columns[name]

    def _loose(self, pairings: Sequence[Pairing]) -> list[list[str]]:
        """For each table, the columns that are in no group yet."""
        loose = []
        for side, names in enumerate(self._usable):
            taken = {name for pairing in pairings for name in pairing.groups[side]}
            untaken = [name for name in names if name not in taken]
            free = [name for name in untaken if not self._column(side, name).is_serial]
            loose.append(free[:_MOST_LOOSE_COLUMNS])
        return loose

    def _best_new_pairing(self, pairings: Sequence[Pairing]) -> Pairing | None:
        """A pair that overlaps too little may still do so once a group has grown around it."""
        loose = self._loose(pairings)
        seeds = filter(None, (self._seed(first, second) for first in loose[0] for second in loose[1]))
        for _, seed in sorted(seeds, key=itemgetter(0), reverse=True):
            if self._overlap(seed) >= _LEAST_OVERLAP or self._are_names_in_a_short_list(seed):
                return seed
            grown = self._grown(seed, loose)
            if self._overlap(grown) >= _LEAST_OVERLAP:
                return grown
        return None

    def _are_names_in_a_short_list(self, seed: Pairing) -> bool:
        """A few rows may have only a word or two in the other table, so the roles must vouch for the rest."""
        is_short = min(table.size for table in self._tables) <= FEW_ROWS
        roles = {self._column(side, name).role for side, (name,) in enumerate(seed.groups)}
        return is_short and roles <= OWN_NAME_ROLES

    def _find_seed(self, first: str, second: str) -> tuple[float, Pairing] | None:
        """How promising two columns are, and their pairing, unless they hardly overlap."""
        seed = Pairing(((first,), (second,)), is_guessed=True)
        if self._overlap(seed) <= _LEAST_OVERLAP / 3:
            return None
        likeness_of_names = Indel.normalized_similarity(name_key(first), name_key(second))
        return self._overlap(seed) * (1 + likeness_of_names), seed

    def _grown(self, pairing: Pairing, loose: Sequence[Sequence[str]]) -> Pairing:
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
        counts = self._counts_of(pairing)
        shared, _ = counts[side].shared_with(counts[1 - side])
        return float(shared.sum() / counts[side].total)

    def _extensions(self, pairing: Pairing, loose: Sequence[Sequence[str]]) -> Iterator[Pairing]:
        for side, names in enumerate(loose):
            opposite = pairing.groups[1 - side]
            whole = self._column(1 - side, opposite[0])
            if len(opposite) > 1 or whole.is_graded or are_phones([whole]):
                continue
            for name in (name for name in names if name not in pairing.groups[side]):
                members = {name, *pairing.groups[side]}
                groups = list(pairing.groups)
                groups[side] = tuple(column for column in self._usable[side] if column in members)
                yield replace(pairing, groups=tuple(groups))

    def _find_overlap(self, pairing: Pairing) -> float:
        first, second = (self._column(side, group[0]) for side, group in enumerate(pairing.groups))
        are_single = all(len(group) == 1 for group in pairing.groups)
        if are_single and are_phones([first, second]):
            return _overlap_of_phones(first, second)
        if are_single and first.is_graded and second.is_graded and first.kind.reads == second.kind.reads:
            return _overlap_of_values(first, second)
        return self._word_overlap(pairing) / _most_possible(*self._counts_of(pairing))

    def _find_word_overlap(self, pairing: Pairing) -> float:
        first, second = self._counts_of(pairing)
        return _bhattacharyya(*first.shared_with(second), first.total * second.total)

    def _counts_of(self, pairing: Pairing) -> list[_WordCounts]:
        return [self._word_counts(side, group) for side, group in enumerate(pairing.groups)]

    def _count_words(self, side: int, group: tuple[str, ...]) -> _WordCounts:
        if len(group) > 1:
            parts = [self._word_counts(side, (name,)) for name in group]
            words = np.concatenate([part.words for part in parts])
            return _WordCounts(words, np.concatenate([part.counts for part in parts]))
        column = self._column(side, group[0])
        grams = word_grams(_with_codes_apart(column.texts))
        rows_of_cell = np.bincount(column.cells.codes, minlength=len(column.texts))
        return _WordCounts(grams.indices, np.repeat(rows_of_cell, np.diff(grams.indptr)))


def _with_codes_apart(texts: Sequence[str]) -> list[str]:
    return _CODE.sub(r"\1 \2", "\n".join(texts)).split("\n")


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
    return float(np.sqrt(larger.commonest_shares[len(smaller.words) - 1]))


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
