"""`by`: what was found, counted under each value of a field, with its rate."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vsatool.core.errors import VsaError, setting
from vsatool.results.rows import Rows
from vsatool.search.hits import unused_name
from vsatool.search.scorers import Filter, mask_of

if TYPE_CHECKING:
    import pandas as pd

    from vsatool.columns.field import Field
    from vsatool.core.arrays import Floats, Ints
    from vsatool.records.stored import Records
    from vsatool.results.fitting import ShownColumn

BLANK = "(blank)"  # as a terminal and a chart show it
_MILLION = 1_000_000
_ISO_LENGTHS = {"year": len("2024"), "month": len("2024-03"), "day": len("2024-03-15")}

_Groups = Iterable[tuple[Hashable, str]]  # under which something is counted, each as an identity and a spelling
_Coded = tuple["Ints", Callable[[int], _Groups]]  # each record's code, and each code's groups
_Grouping = Callable[[int], _Coded]  # of a segment


class Tally(NamedTuple):
    value: str | None  # in its commonest spelling; None for the blanks
    total: int  # of what was found
    size: int  # the words of all the documents that have this value, or the number of such rows
    rate: float | None  # per million of `size`; or where nothing was searched for, the percentage of all records


class Breakdown(list[Tally]):
    """Numbers and dates in rising order, and other values with the commonest first. Blanks come last."""

    by = ""
    counted = "hits"  # or occurrences, rows or documents
    unit = "words"  # of `Tally.size`; or rows
    has_rates = True  # per million, and not percentages
    notes: tuple[str, ...] = ()
    added: tuple[tuple[str, float], ...] = ()  # words that expansion added, with their weights

    def rows(self, query: str | None = None) -> Rows:
        """In a batch, each row names its `query`."""
        return _TallyRows(self, query)

    def to_frame(self) -> pd.DataFrame:
        return self.rows().to_frame()

    def keep_largest(self, k: int) -> None:
        totals = [tally.total for tally in self]
        largest = sorted(range(len(totals)), key=totals.__getitem__, reverse=True)[:k]
        self[:] = [self[place] for place in sorted(largest)]


class _TallyRows(Rows):
    def __init__(self, tallies: Breakdown, query: str | None) -> None:
        figures: dict[str, Sequence[object]] = {"count": [tally.total for tally in tallies]}
        if tallies.has_rates or tallies.unit == "words":
            figures[tallies.unit] = [tally.size for tally in tallies]
        figures["per_million" if tallies.has_rates else "percent"] = [tally.rate for tally in tallies]
        queries = {} if query is None else {"query": [query] * len(tallies)}
        self._by = unused_name(tallies.by, {**queries, **figures})
        super().__init__({**queries, self._by: [tally.value for tally in tallies], **figures})

    def for_a_table(self, on_terminal: bool) -> Sequence[ShownColumn]:
        columns = self.columns()
        labels = [value or BLANK for value in columns[self._by]]
        return Rows({**columns, self._by: labels}).for_a_table(on_terminal)


def breakdown(
    records: Records,
    by: str,
    found: Iterable[tuple[int, Ints, Ints | int]] | None,
    filters: Sequence[Filter] = (),
    counted: str = "hits",
) -> Breakdown:
    """Sums `found`, which gives a segment, some records' numbers within it, and their counts. A record may repeat.

    Rates are of all the records that pass `filters`. If `found` is None, those records themselves are counted.
    """
    records.need_source(setting("by"))
    name, grouping, is_ordered = _grouping(records, by)
    counts = _counts_by_segment(records, found or ())
    totals: Counter[Hashable] = Counter()
    sizes: Counter[Hashable] = Counter()
    spellings: dict[Hashable, Counter[str]] = defaultdict(Counter)
    all_records = 0
    for segment in records.segments:
        passed = mask_of(filters, records.segments, segment)
        codes, groups_of = grouping(segment)
        members = np.bincount(codes, passed)
        total = members if found is None else np.bincount(codes, counts.get(segment, passed * 0))
        size = np.bincount(codes, passed * _sizes(records, segment))
        all_records += int(passed.sum())
        for code in np.flatnonzero(members).tolist():
            for group, spelling in groups_of(code):
                totals[group] += int(total.item(code))
                sizes[group] += int(size.item(code))
                spellings[group][spelling] += int(members.item(code))

    tallies = Breakdown()
    tallies.by = name
    tallies.counted = f"{records.noun}s" if found is None else counted
    tallies.unit = "words" if records.body else "rows"
    tallies.has_rates = found is not None
    for group in _in_order(+totals, is_ordered):
        spelling = max(spellings[group], key=spellings[group].__getitem__)
        scale, whole = (100, all_records) if found is None else (_MILLION, sizes[group])
        rate = scale * totals[group] / whole if whole else None
        tallies.append(Tally(spelling or None, totals[group], sizes[group], rate))
    return tallies


def _counts_by_segment(records: Records, found: Iterable[tuple[int, Ints, Ints | int]]) -> dict[int, Ints]:
    counts: dict[int, Ints] = {}
    for segment, members, member_counts in found:
        if segment not in counts:
            counts[segment] = np.zeros(records.segments.size(segment), np.int64)
        np.add.at(counts[segment], members, member_counts)
    return counts


def _sizes(records: Records, segment: int) -> Ints | int:
    return np.diff(records.body.text.index.postings[segment].starts) if records.body else 1


def _in_order(totals: Counter[Hashable], is_ordered: bool) -> Iterator[Hashable]:
    """Equal counts stay in the order of the store."""
    values = sorted(group for group in totals if is_ordered and isinstance(group, float))
    yield from values
    placed = {*values, None}
    yield from (group for group, _ in totals.most_common() if group not in placed)
    if None in totals:
        yield None


def _grouping(records: Records, by: str) -> tuple[str, _Grouping, bool]:
    """What `by` is called in the output, how it groups records, and whether its values have an order."""
    from vsatool.columns.graded import GradedColumn

    asker, names = setting("by"), records.names
    if names.find(by) is None:
        column, _, period = by.lower().rpartition(":")
        if column and period in _ISO_LENGTHS:
            field = records.field(names.require(by.rpartition(":")[0], asker), asker)
            return f"{field.name}:{period}", _by_period(field, period), True
        if by.lower() == "key":
            return "key", partial(_by_text, records, records.key_of), False
        if by.lower() in ("file", "path") and records.body:
            return by.lower(), _by_file(records), False
    field = records.field(names.require(by, asker), asker)
    return field.name, partial(_by_cell, field, field.column.groups), isinstance(field.column, GradedColumn)


def _by_cell(
    field: Field,
    groups: Callable[[str, float], _Groups],
    segment: int,
    values_of: Callable[[int], Floats] | None = None,
) -> _Coded:
    cells = field.cells.distinct(segment)
    values = (values_of or field.cells.values)(segment).tolist()
    return field.cells.codes(segment), lambda code: groups(cells[code], values[code])


def _by_period(field: Field, period: str) -> _Grouping:
    from vsatool.analysis.dates import format_date
    from vsatool.columns.kinds.date import DateColumn

    column = field.column
    if not isinstance(column, DateColumn):
        raise VsaError(f"{setting('by')}: {field.name!r} is of kind {column.kind}, and has no {period}")

    def groups(cell: str, value: float) -> _Groups:
        if np.isnan(value):
            return column.groups(cell, value)
        spelling = format_date(value // 1)[: _ISO_LENGTHS[period]]
        return [(float(spelling.replace("-", "")), spelling)]

    return partial(_by_cell, field, groups, values_of=partial(column.clocks, field.cells))


def _by_file(records: Records) -> _Grouping:
    if records.path_field:
        return partial(_by_cell, records.path_field, records.path_field.column.groups)
    from vsatool.records.origins import Origins, label_of

    if label_of(records, 0):
        return partial(_by_text, records, lambda record: label_of(records, record))
    only_file, _ = Origins(records, records.store.path).file_of("")
    return partial(_by_text, records, lambda record: os.path.basename(only_file))


def _by_text(records: Records, text_of: Callable[[int], str], segment: int) -> _Coded:
    numbering: dict[str, int] = {}
    members = range(*records.segments.offsets[segment : segment + 2])
    codes = [numbering.setdefault(text_of(record), len(numbering)) for record in members]
    texts = list(numbering)
    return np.array(codes), lambda code: [(texts[code] or None, texts[code])]
