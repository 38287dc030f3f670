"""Finding rows again by their cells, in a table that may have been sorted, added to, cut or saved anew."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec import structs

from vsatool.analysis.dates import format_date
from vsatool.columns.kinds.date import DateColumn
from vsatool.core.arrays import Ints
from vsatool.core.batch import Cells
from vsatool.linkage.grams import Hashes, combined, hashes_of
from vsatool.linkage.pairs import NOBODY
from vsatool.linkage.tables import Table, TableColumn
from vsatool.query.conditions import ColumnNames

_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:\.0+)?")


def identities(table: Table, remembered: Mapping[str, Cells], ignore: Sequence[str]) -> Iterator[tuple[Hashes, Hashes]]:
    """Hashes of the table's rows and of the remembered ones, in ever looser ways. `remembered` is by column.

    A table may be numbered afresh after a sort, a spreadsheet respells numbers and dates, and a column in `ignore` may
    hold anything now.
    """
    columns = [table.columns[name] for name in remembered]
    typed = zip(columns, remembered.values(), strict=True)
    yield _of_rows([(_hashed(now.cells, now.cells.distinct), _hashed(then, then.distinct)) for now, then in typed])
    spelt = _spelt_hashes(table, remembered)
    yield _of_rows(spelt)
    unnumbered = [hashes for hashes, column in zip(spelt, columns, strict=True) if not column.is_serial]
    if 0 < len(unnumbered) < len(spelt):
        yield _of_rows(unnumbered)
    ignored = set(map(ColumnNames(table.columns).find, ignore))
    heeded = {name: cells for name, cells in remembered.items() if name not in ignored}
    if 0 < len(heeded) < len(remembered):
        yield from identities(table, heeded, ())


def edited_rows(table: Table, remembered: Mapping[str, Cells], places: Mapping[int, int]) -> Iterator[tuple[int, int]]:
    """Remembered rows, each with the one that it has become: one cell of several differs, but not its id or its place.

    `places` has the place in the table at which each remembered row stood.
    """
    spelt = _spelt_hashes(table, remembered)
    remembered_columns = [table.columns[name] for name in remembered]
    is_id = np.array([column.holds_ids and not column.is_serial for column in remembered_columns])
    for number, place in places.items() if len(spelt) > 2 else ():
        differences = np.array([now != then[number] for now, then in spelt])
        is_edited = (differences.sum(axis=0) == 1) & ~differences[is_id].any(axis=0)
        rows = np.flatnonzero(is_edited).tolist()
        if place in rows:
            yield number, place
        elif len(rows) == 1 and is_id.any():
            yield number, rows[0]


def _spelt_hashes(table: Table, remembered: Mapping[str, Cells]) -> list[tuple[Hashes, Hashes]]:
    """For each column, of the table's cells and of the remembered ones."""
    hashes = []
    for name, cells in remembered.items():
        now = table.columns[name]
        then = read_like(now, cells)
        hashes.append((_hashed(now.cells, _spellings(now)), _hashed(cells, _spellings(then))))
    return hashes


def read_like(column: TableColumn, cells: Cells) -> TableColumn:
    """Cells that were once the column's. Their dates are read in whichever way gives most of its own."""
    kind = column.kind
    readings = [TableColumn(cells, kind)]
    if isinstance(kind, DateColumn) and not np.isnan(column.values).all():
        latest_year = int(format_date(float(np.nanmax(column.values)))[:4])
        kinds = [structs.replace(kind, order=order, latest_year=latest_year) for order in ("dmy", "mdy")]
        readings += [TableColumn(cells, other) for other in kinds]
        return max(readings, key=lambda reading: np.count_nonzero(np.isin(reading.values, column.values)))
    return readings[0]


def _spellings(column: TableColumn) -> list[str]:
    """A code of digits may have lost its leading zeros, or gained a decimal point."""
    if column.is_graded:
        return column.texts
    numbers = map(_WHOLE_NUMBER.fullmatch, column.cells.distinct)
    return [number[1] if number else text for number, text in zip(numbers, column.texts, strict=True)]


def _hashed(cells: Cells, texts: list[str]) -> Hashes:
    return hashes_of(texts).take(cells.codes)


def _of_rows(columns: list[tuple[Hashes, Hashes]]) -> tuple[Hashes, Hashes]:
    now, then = columns[0]
    for more_now, more_then in columns[1:]:
        now, then = combined(now, more_now), combined(then, more_then)
    return now, then


def counterparts(table: Table, remembered: Mapping[str, Cells], size: int, ignore: Sequence[str]) -> Ints:
    """For each of `size` remembered rows, its own row of the table, or `NOBODY`. Equal rows go by their order."""
    found = np.full(size, NOBODY)
    for now, then in identities(table, remembered, ignore):
        is_taken = np.zeros(table.size, bool)
        is_taken[found[found != NOBODY]] = True
        free, lost = np.flatnonzero(~is_taken), np.flatnonzero(found == NOBODY)
        _, of_free, of_lost = np.intersect1d(_told_apart(now[free]), _told_apart(then[lost]), True, True)
        found[lost[of_lost]] = free[of_free]
        if len(of_free) == min(len(free), len(lost)):
            break
    return found


def _told_apart(hashes: Hashes) -> Hashes:
    """Each hash with the count of those before it that equal it."""
    order = np.argsort(hashes, kind="stable")
    ordered = hashes[order]
    counts = np.empty(len(hashes), np.uint64)
    counts[order] = np.arange(len(hashes)) - np.searchsorted(ordered, ordered)
    return combined(hashes, counts)


def fingerprints(table: Table, names: list[str]) -> Hashes:
    """For each row, a hash of its cells as typed, in which the order of the columns does not count."""
    hashes = np.zeros(table.size, np.uint64)
    for name in names:
        column = table.columns[name]
        hashes += _hashed(column.cells, [f"{name}\0{cell}" for cell in column.cells.distinct])
    return hashes


def as_word(fingerprint: int) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number or a date."""
    return f"r{fingerprint:016x}"
