"""The rows of totals and subtotals in a spreadsheet's data, which would otherwise top every query for high values."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from vsatool.analysis.numbers import parse_number, read_all
from vsatool.analysis.placeholders import is_missing
from vsatool.analysis.tokens import fold
from vsatool.core.arrays import Floats
from vsatool.core.batch import Batch
from vsatool.core.errors import setting, shown
from vsatool.readers.batching import of_records
from vsatool.readers.layout.rows import TEXT, Row, any_of, is_number, type_of

_GRAND_TOTAL = re.compile(rf"{any_of('grand_total')} ?:?")
_BARE_TOTAL = re.compile(rf"(?:{any_of('total')}|{any_of('grand_total')}) ?:?")
_CALLED_TOTAL = re.compile(rf"{_BARE_TOTAL.pattern}(?:\W.{{,30}})?|.{{,30}} {_BARE_TOTAL.pattern}|gesamt\w+")
_TOTAL = re.compile(f"{_CALLED_TOTAL.pattern}|{any_of('overall')}")
_STATISTIC = re.compile(rf"{any_of('statistic')} ?:?")
_LONGEST_LABEL = 50
_FIRST_ROWS, _LAST_ROWS = 200, 8  # among which a table must have a total, if it is to be searched for more
_MOST_GROUPS = 64  # that one subtotal may add up
_MOST_QUOTED = 3
_LEAST_TELLING_SUM = 20  # smaller counts often add up by chance
_LEAST_SUM_ON_ITS_OWN = 100


class _Reading(NamedTuple):
    column: str
    decimal_mark: str


class _Summary(NamedTuple):
    """A row with a word such as Total, and with numbers."""

    record: int
    label: str  # folded; empty in a last row that has nothing but numbers, and no key
    numbers: dict[str, str]  # by column
    text: str
    has_other_words: bool  # such as the name of its group

    @property
    def is_bare(self) -> bool:
        """Further words may make the label a name, as in Total Recall."""
        return bool(_BARE_TOTAL.fullmatch(self.label))

    @property
    def is_called_total(self) -> bool:
        return bool(_CALLED_TOTAL.fullmatch(self.label))

    @property
    def is_total(self) -> bool:
        return not self.label or bool(_TOTAL.fullmatch(self.label))


def _is_label(cell: str) -> bool:
    if len(cell) > _LONGEST_LABEL or cell.isdigit():
        return False
    label = fold(cell)
    return bool(_TOTAL.fullmatch(label) or _STATISTIC.fullmatch(label))


def is_like_subtotal(row: Row) -> bool:
    label, *others = filter(None, row.cells)
    return bool(_CALLED_TOTAL.fullmatch(fold(label))) and row.has_quantity and TEXT not in map(type_of, others)


def is_like_last_total(row: Row) -> bool:
    cells = list(filter(None, row.cells))
    if _is_label(cells[0]):
        return True
    return not row.cells[0] and all(map(is_number, cells))


def without_totals(last: Batch, earlier: Iterable[Batch]) -> tuple[Batch, list[str]]:
    """A source's last batch without its totals and the averages and such beside them, and the notes on that.

    Some such row must hold nothing but its label and numbers. Otherwise `Total` is one of a column's categories.
    """
    records = range(last.size)
    outer = _summaries_at(last, {*records[:_FIRST_ROWS], *records[-_LAST_ROWS:]})
    totals_alone = [row for row in outer if row.is_total and not row.has_other_words]
    if not totals_alone:
        return last, []
    summaries = _summaries_at(last, {*_labelled_records(last), records[-1]})
    totals = [row for row in summaries if row.is_total]
    readings = sorted({_Reading(column, mark) for row in totals for column in row.numbers for mark in ".,"})
    before = np.zeros((len(readings), 2))
    for batch in earlier:
        before = before + _sums_above(batch, readings, [batch.size])[0]
    skipped = _proven(summaries, last, readings, before)
    if not skipped and not before.any():
        skipped = _proven_from_below(summaries[0], last, readings)
    gone = {row.record for row in skipped}
    kept = [row for row in totals if row.record not in gone and row.is_called_total and not row.has_other_words]
    notes = [_note_on_kept(last, row) for row in kept[-_MOST_QUOTED:]]
    notes += [_note_on_skipped(last, row) for row in skipped[-_MOST_QUOTED:]]
    if len(skipped) > _MOST_QUOTED:
        notes.append(f"{last.places.of(skipped[0].record)} and on: skipped {len(skipped):,} such rows in all")
    return of_records(last, np.delete(np.arange(last.size), list(gone))), notes


def _note_on_kept(batch: Batch, row: _Summary) -> str:
    place = batch.places.of(row.record)
    return f"{place}: kept a row that is called a total, {shown(row.text)}, as too little of it adds up"


def _note_on_skipped(batch: Batch, row: _Summary) -> str:
    place = batch.places.of(row.record)
    kind = "totals" if row.is_total else "statistics"
    return f"{place}: skipped a row of {kind}, {shown(row.text)}; {setting('all_rows')} keeps it"


def _labelled_records(batch: Batch) -> list[int]:
    has_label = np.zeros(batch.size, bool)
    for cells in batch.columns.values():
        has_label |= np.array([_is_label(cell.strip()) for cell in cells.distinct], bool)[cells.codes]
    return np.flatnonzero(has_label).tolist()


def _summaries_at(batch: Batch, records: set[int]) -> list[_Summary]:
    summaries = (_summary_at(batch, record) for record in sorted(records))
    return [summary for summary in summaries if summary]


def _summary_at(batch: Batch, record: int) -> _Summary | None:
    row = {name: cells.distinct[cells.codes[record]].strip() for name, cells in batch.columns.items()}
    filled = {name: cell for name, cell in row.items() if not is_missing(cell)}
    label = next(filter(_is_label, filled.values()), "")
    is_last = record == batch.size - 1
    key = next(iter(row.values()))
    if not label and (key or not is_last):
        return None
    numbers = {name: _without_unit(cell) for name, cell in filled.items() if is_number(_without_unit(cell))}
    if not numbers:
        return None
    text = ", ".join(filled.values())
    is_sure = is_last and _GRAND_TOTAL.fullmatch(label)
    explained = len(numbers) + bool(label)
    has_other_words = len(filled) > explained and not is_sure
    return _Summary(record, fold(label), numbers, text, has_other_words or not text.startswith(label))


def _without_unit(cell: str) -> str:
    if " " in cell and type_of(cell) == "measure":
        return cell.partition(" ")[0]
    return cell


def _sums_above(batch: Batch, readings: list[_Reading], records: list[int]) -> Floats:
    """For each record and reading, the sum of the numbers above it and the count of those that are not zero."""
    sums = np.zeros((len(records), len(readings), 2))
    for number, (column, mark) in enumerate(readings):
        if cells := batch.columns.get(column):
            distinct = read_all(
                [_without_unit(cell.strip()) for cell in cells.distinct], partial(parse_number, mark=mark)
            )
            values = np.append(0, np.nan_to_num(distinct)[cells.codes])
            sums[:, number] = np.column_stack([values, values != 0]).cumsum(axis=0)[records]
    return sums


def _proven(rows: list[_Summary], batch: Batch, readings: list[_Reading], before: Floats) -> list[_Summary]:
    """The totals that add up the rows of data since the start or since an earlier total, and the statistics beside."""
    sums = _sums_above(batch, readings, [row.record + step for row in rows for step in (0, 1)])
    above, own = before + sums[::2], sums[1::2] - sums[::2]
    dropped = np.zeros_like(before)
    starts = [dropped]  # the sums of the data above each group
    skipped: list[int] = []
    proofs = []
    for number, row in enumerate(rows):
        follows_skipped = bool(skipped) and rows[skipped[-1]].record == row.record - 1
        is_in_last_run = batch.size - row.record == len(rows) - number
        run = [number] if follows_skipped and is_in_last_run and not row.is_total else []
        for first in _firsts_of_run(rows, number) if row.is_total else ():
            data = above[first] - dropped
            latest_starts = starts[1:][-_MOST_GROUPS:]
            groups = data - np.array([starts[0], *reversed(latest_starts)])
            if proof := _proof(row, readings, groups):
                run = list(range(first, number + 1))
                starts.append(data)
                proofs.append(proof)
                break
        skipped += run
        dropped = dropped + own[run].sum(axis=0)
    if sum(proofs) >= 1:
        return [rows[number] for number in skipped]
    return []


def _proven_from_below(row: _Summary, batch: Batch, readings: list[_Reading]) -> list[_Summary]:
    """The row, if it is the table's first, and adds up all the others."""
    if row.record or not row.is_total or row.has_other_words:
        return []
    below = np.diff(_sums_above(batch, readings, [1, batch.size]), axis=0)
    return [row] if _proof(row, readings, below) == 1 else []


def _firsts_of_run(rows: list[_Summary], number: int) -> Iterator[int]:
    """A total, and then the statistics right above it, which are tried as data first."""
    yield number
    while number:
        above = rows[number - 1]
        if above.is_total or above.record != rows[number].record - 1:
            return
        number -= 1
        yield number


def _proof(row: _Summary, readings: list[_Reading], groups: Floats) -> float:
    """1 if the row agrees with a group's sums better than a firm named Total would by chance; half if it agrees."""
    if _GRAND_TOTAL.fullmatch(row.label) and not row.has_other_words:
        return 1
    stated = [parse_number(row.numbers.get(column, ""), mark) for column, mark in readings]
    tolerance = 1e-3 if row.is_bare else 1e-6
    for sums in groups.tolist():
        agreeing = {}
        for (column, _), number, (total, terms) in zip(readings, stated, sums, strict=True):
            if math.isclose(number, total, rel_tol=tolerance, abs_tol=1e-9):
                agreeing[column] = abs(total), terms
        if proof := _weight_of(row, list(agreeing.values())):
            return proof
    return 0


def _weight_of(row: _Summary, agreeing: list[tuple[float, float]]) -> float:
    """`agreeing` has the size of each sum that the row states, and the count of its terms."""
    real_sums = [(size, terms) for size, terms in agreeing if terms > 1]
    largest, terms = max(real_sums, default=(0, 0))
    if not any(size for size, _ in agreeing):
        return 0
    if row.is_bare:
        half_agree = 2 * len(agreeing) >= len(row.numbers)
        if largest >= _LEAST_TELLING_SUM or (half_agree and real_sums):
            return 1
        return 0.5 if half_agree else 0
    if len(agreeing) < len(row.numbers):
        return 0
    if len(real_sums) > 1:
        return 1 if largest >= _LEAST_TELLING_SUM else 0.5
    return 1 if terms > 2 and largest >= _LEAST_SUM_ON_ITS_OWN else 0.5
