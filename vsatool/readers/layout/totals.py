"""The rows of totals and subtotals in a spreadsheet's data, which would otherwise top every query for high values."""

import math
import re
from collections.abc import Iterable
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

# The kinds of label, the surest first. Further words may make a total's label a name, as in Total Recall.
_TOTAL = f"(?:{any_of('total')}|{any_of('grand_total')}) ?:?"
_LABEL = (
    rf"(?P<grand>{any_of('grand_total')} ?:?)|(?P<bare>{_TOTAL})"
    rf"|(?P<worded>{_TOTAL}\W.{{,30}}|.{{,30}} {_TOTAL}|gesamt\w+)"
    rf"|(?P<overall>{any_of('overall')})|(?P<statistic>{any_of('statistic')} ?:?)"
)
_CALLED_TOTAL = ("grand", "bare", "worded")
_MEASURE = r"(-?[\d.,]+) (?![CD]R$)(?:°|[^\W\d])[\w/]{,7}"
_LONGEST_LABEL = 50
_FIRST_ROWS, _LAST_ROWS = 200, 8  # among which a table must have a total, if it is to be searched for more
_MOST_GROUPS = 64  # that one subtotal may add up
_MOST_QUOTED = 3
_LEAST_TELLING_SUM = 20  # smaller counts often add up by chance
_LEAST_SUM_ON_ITS_OWN = 100

_Reading = tuple[str, str]  # a column, and a decimal mark


class _Summary(NamedTuple):
    """A row with a word such as Total, and with numbers."""

    record: int
    kind: str  # of its label; empty in a last row that has nothing but numbers, and no key
    numbers: dict[str, str]  # by column
    text: str
    is_alone: bool  # with no other words, such as the name of its group


def _kind_of(cell: str) -> str:
    if len(cell) > _LONGEST_LABEL or cell.isdigit():
        return ""
    label = re.fullmatch(_LABEL, fold(cell))
    return str(label.lastgroup) if label else ""


def is_like_subtotal(row: Row) -> bool:
    label, *others = filter(None, row.cells)
    return _kind_of(label) in _CALLED_TOTAL and row.has_quantity and TEXT not in map(type_of, others)


def is_like_last_total(row: Row) -> bool:
    cells = list(filter(None, row.cells))
    has_only_numbers = not row.key and all(map(is_number, cells))
    return has_only_numbers or bool(_kind_of(cells[0]))


def without_totals(last: Batch, earlier: Iterable[Batch]) -> tuple[Batch, list[str]]:
    """A source's last batch without its totals and the averages and such beside them, and the notes on that.

    Some such row must hold nothing but its label and numbers. Otherwise `Total` is one of a column's categories.
    """
    records = range(last.size)
    outer = _summaries_at(last, {*records[:_FIRST_ROWS], *records[-_LAST_ROWS:]})
    kinds_alone = {row.kind for row in outer if row.is_alone}
    if kinds_alone <= {"statistic"}:
        return last, []
    has_label = np.zeros(last.size, bool)
    for cells in last.columns.values():
        kinds = [_kind_of(cell.strip()) for cell in cells.distinct]
        has_label |= np.fromiter(map(bool, kinds), bool)[cells.codes]
    rows = _summaries_at(last, {*np.flatnonzero(has_label).tolist(), records[-1]})
    readings = sorted({(column, mark) for row in rows for column in row.numbers for mark in ".,"})
    before = np.zeros((len(readings), 2))
    for batch in earlier:
        before += _sums_above(batch, readings, [batch.size])[0]
    skipped = _proven(rows, last, readings, before)
    gone = {row.record for row in skipped}
    kept = [row for row in rows if row.record not in gone and row.kind in _CALLED_TOTAL and row.is_alone]
    place = last.places.of
    notes = [
        f"{place(row.record)}: kept a row that is called a total, {shown(row.text)}, as too little of it adds up"
        for row in kept[-_MOST_QUOTED:]
    ]
    for row in skipped[-_MOST_QUOTED:]:
        what = "statistics" if row.kind == "statistic" else "totals"
        notes.append(f"{place(row.record)}: skipped a row of {what}, {shown(row.text)}; {setting('all_rows')} keeps it")
    if len(skipped) > _MOST_QUOTED:
        notes.append(f"{place(skipped[0].record)} and on: skipped {len(skipped):,} such rows in all")
    return of_records(last, np.delete(np.arange(last.size), list(gone))), notes


def _summaries_at(batch: Batch, records: set[int]) -> list[_Summary]:
    summaries = []
    for record in sorted(records):
        row = {name: cells.distinct[cells.codes[record]].strip() for name, cells in batch.columns.items()}
        filled = {name: cell for name, cell in row.items() if not is_missing(cell)}
        label = next(filter(_kind_of, filled.values()), "")
        is_last = record == batch.size - 1
        key, *_ = row.values()
        if not label and (key or not is_last):
            continue
        numbers = {name: _without_unit(cell) for name, cell in filled.items() if is_number(_without_unit(cell))}
        kind, text = _kind_of(label), ", ".join(filled.values())
        explained = len(numbers) + bool(label)
        is_alone = len(filled) == explained or (is_last and kind == "grand")
        if numbers:
            summaries.append(_Summary(record, kind, numbers, text, is_alone and text.startswith(label)))
    return summaries


def _without_unit(cell: str) -> str:
    measure = " " in cell and re.fullmatch(_MEASURE, cell)
    return measure[1] if measure else cell


def _sums_above(batch: Batch, readings: list[_Reading], records: list[int]) -> Floats:
    """For each record and reading, the sum of the numbers above it and the count of those that are not zero."""
    sums = np.zeros((len(records), len(readings), 2))
    for number, (column, mark) in enumerate(readings):
        if cells := batch.columns.get(column):
            texts = [_without_unit(cell.strip()) for cell in cells.distinct]
            distinct = read_all(texts, partial(parse_number, mark=mark))
            values = np.append(0, np.nan_to_num(distinct)[cells.codes])
            sums[:, number] = np.column_stack([values, values != 0]).cumsum(axis=0)[records]
    return sums


def _proven(rows: list[_Summary], batch: Batch, readings: list[_Reading], before: Floats) -> list[_Summary]:
    """The totals that add up the rows of data since the start or since an earlier total, and the statistics beside.

    A total in the first row adds up the data below it. Statistics right above a total are tried as data first.
    """
    edges = [row.record + step for step in (0, 1) for row in rows]
    sums = before + _sums_above(batch, readings, [*edges, batch.size])
    above, through = np.split(sums[:-1], 2)
    dropped = np.zeros_like(before)
    starts = [dropped]  # the sums of the data above each group
    skipped: list[_Summary] = []
    proof = 0.0
    run = 0  # the first of the statistics right above the row, or else the row itself
    for number, row in enumerate(rows):
        if row.record - rows[run].record > number - run:
            run = number
        if row.kind == "statistic":
            continue
        for first in range(number, run - 1, -1):
            data = above[first] - dropped
            groups = data - np.array([starts[0], *reversed(starts[-_MOST_GROUPS:])])
            if row.record == 0 and row.is_alone and not before.any():
                groups = _sums_below_first(rows, through - above, sums[-1])
            if weight := _proof(row, readings, groups):
                skipped += rows[first : number + 1]
                dropped = dropped + through[number] - above[first]
                starts.append(data)
                proof += weight
                break
        run = number + 1
    if proof < 1:
        return []
    last_statistics = rows[run:]
    if skipped[-1].record + len(last_statistics) == batch.size - 1:
        skipped += last_statistics
    return skipped


def _sums_below_first(rows: list[_Summary], own: Floats, whole: Floats) -> Floats:
    """The sums of a table without its first row; without all that is called a total too; and without any of `rows`."""
    is_total = [row.record == 0 or row.kind in _CALLED_TOTAL for row in rows]
    left_out = [own[0], own[is_total].sum(axis=0), own.sum(axis=0)]
    return whole - np.array(left_out)


def _proof(row: _Summary, readings: list[_Reading], groups: Floats) -> float:
    """1 if the row agrees with a group's sums better than a firm named Total would by chance; half if it agrees."""
    if row.kind == "grand" and row.is_alone:
        return 1
    is_bare = row.kind in ("grand", "bare")
    stated = [parse_number(row.numbers.get(column, ""), mark) for column, mark in readings]
    for sums in groups.tolist():
        agreeing = {}
        for (column, _), number, (total, terms) in zip(readings, stated, sums, strict=True):
            if math.isclose(number, total, rel_tol=1e-3 if is_bare else 1e-6, abs_tol=1e-9):
                agreeing[column] = abs(total), terms
        if weight := _weight_of(list(agreeing.values()), len(row.numbers), is_bare):
            return weight
    return 0


def _weight_of(agreeing: list[tuple[float, float]], stated_count: int, is_bare: bool) -> float:
    """`agreeing` has the size of each sum that the row states rightly, and the count of its terms."""
    real_sums = [(size, terms) for size, terms in agreeing if terms > 1]
    largest, terms = max(real_sums, default=(0, 0))
    is_telling = largest >= _LEAST_TELLING_SUM
    least_share = 0.5 if is_bare else 1
    has_size = any(size for size, _ in agreeing)
    if len(agreeing) < least_share * stated_count or not has_size:
        return is_bare and is_telling
    stands_out = terms > 2 and largest >= _LEAST_SUM_ON_ITS_OWN
    are_several = is_telling and len(real_sums) > 1
    is_sure = bool(real_sums) if is_bare else stands_out or are_several
    return 1 if is_sure else 0.5
