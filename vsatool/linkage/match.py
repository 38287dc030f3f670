"""match: which rows are the same thing, retyped. That is another question than likeness, and has its own score."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from vsatool.analysis.dates import format_date
from vsatool.analysis.numbers import is_missing
from vsatool.analysis.tokens import name_key
from vsatool.core.arrays import Floats
from vsatool.core.errors import VsaError, shown
from vsatool.core.messages import Message, setting
from vsatool.fields.column import Column
from vsatool.fields.kinds.date import DateColumn
from vsatool.linkage.old_grams import Matcher
from vsatool.query.columns import ColumnNames
from vsatool.readers.batch import Cells
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table
from vsatool.records.stored import Records
from vsatool.search.hits import Hit, Hits

_AMOUNT_NAME = re.compile(r"price|cost|amount")
_KEY_NAME = re.compile(r"(?:^| )(?:u?u?id|key|ref|code|sku)$")


class _Pair(NamedTuple):
    """A column of the store, and its cells on each side: the store's, and then the other table's if there is one."""

    column: Column
    sides: list[Cells]


def match(records: Records, other: Any, k: int, threshold: float | None, reading: dict[str, Any]) -> Iterator[Hits]:
    records.need_source("match")
    if threshold is not None and not 0 <= threshold <= 1:
        raise VsaError(f"{setting('threshold')} must be from 0 to 1, not {threshold}")
    stored = {name: field.whole_column() for name, field in records.fields.items()}
    asked = stored
    notes: list[str] = []
    if other is not None:
        batch, notes, _ = read_table(other, ReadingSettings(**reading))
        if not batch.size:
            raise VsaError(f"the table has a header but no rows; give {setting('header_row', 0)} if that line is a row")
        asked = batch.columns
    partners = _partners(records, stored, ColumnNames(asked))
    unpaired = [name for name in asked if records.names.find(name) is None and name not in partners.values()]
    if unpaired:
        notes.append(f"not compared, as the store has no such column: {', '.join(map(shown, unpaired))}")

    pairs = []
    for name, partner in partners.items():
        sides = [stored[name]] if other is None else [stored[name], asked[partner]]
        pairs.append(_Pair(records.fields[name].column, sides))
    rows = sum(len(cells.codes) for cells in pairs[0].sides)
    queries = range(0 if other is None else len(records), rows)
    best = _matcher(pairs, len(records)).best(queries, k)
    return _answers(records, stored, asked, best, threshold or 0, notes)


def _answers(
    records: Records,
    stored: Mapping[str, Cells],
    asked: Mapping[str, Cells],
    best: Iterator[tuple[list[int], list[float]]],
    threshold: float,
    notes: list[str],
) -> Iterator[Hits]:
    keys = records.all_keys()
    stored_rows = list(_rows(stored))
    for asked_row, (candidates, scores) in zip(_rows(asked), best, strict=True):
        hits = Hits()
        for row, score in zip(candidates, scores, strict=True):
            if score > 0 and round(score, 9) >= threshold:
                hits.append(Hit(keys[row], score, row, dict(zip(stored, stored_rows[row], strict=True))))
        hits.query_fields = dict(zip(asked, asked_row, strict=True))
        hits.notes = tuple(map(Message, notes))
        notes = []  # they go with the first row only
        yield hits


def _rows(table: Mapping[str, Cells]) -> Iterator[tuple[str, ...]]:
    return zip(*(cells.expanded() for cells in table.values()), strict=True)


def _matcher(pairs: list[_Pair], known: int) -> Matcher:
    only_numbers = all(pair.column.reads == "number" for pair in pairs)
    spelt_columns, quantities = [], []
    for column, sides in pairs:
        if not only_numbers and _holds_quantities(column, sides[0]):
            quantities.append(np.concatenate([column.values(cells).take(cells.codes) for cells in sides]))
        else:
            spelt_columns.append([cell for cells in sides for cell in _respelt(column, cells)])
    return Matcher(spelt_columns, quantities, known)


def _holds_quantities(column: Column, cells: Cells) -> bool:
    """Prices and measures differ by amounts. Bare digits may be a year or a house number, which differ by typos."""
    if column.reads != "number":
        return False
    filled = [cell for cell in set(cells.distinct) if not is_missing(cell)]
    are_bare_digits = sum(map(str.isdigit, filled)) >= 0.9 * len(filled)
    return bool(_AMOUNT_NAME.search(name_key(column.name))) or not are_bare_digits


def _respelt(column: Column, cells: Cells) -> list[str]:
    """Each row's cell, with numbers and dates in one spelling, whichever table they come from."""
    if column.reads not in ("number", "date"):
        return cells.expanded()
    spellings = list(cells.distinct)
    codes = [code for code, cell in enumerate(spellings) if not cell.isdigit()]
    for code, value in zip(codes, _values(column, cells.chosen(codes)).tolist(), strict=True):
        if not math.isnan(value):
            spellings[code] = format_date(value).replace("-", "") if column.reads == "date" else f"{value:.15g}"
        elif is_missing(spellings[code]):
            spellings[code] = ""
    return cells._replace(distinct=spellings).expanded()


def _values(column: Column, cells: Cells) -> Floats:
    """The other table may put day and month in another order than the store's."""
    if not isinstance(column, DateColumn):
        return column.values(cells)
    readings = [replace(column, order=order).values(cells) for order in (column.order, "dmy", "mdy")]
    return min(readings, key=lambda values: np.isnan(values).sum())


def _partners(records: Records, stored: Mapping[str, Cells], other_names: ColumnNames) -> dict[str, str]:
    """The store's columns to compare, each with its name in the other table.

    Two tables of one column pair up whatever the names. A key of codes is compared only if nothing else is shared.
    """
    columns = {name: field.column for name, field in records.fields.items()}
    namesakes = {name: other_names.find(name) for name in columns}
    shared = {name: namesake for name, namesake in namesakes.items() if namesake is not None}
    telling = [name for name, column in columns.items() if column.is_compared or _holds_names(column, stored[name])]
    candidates = telling or list(columns)
    if not shared and len(candidates) == len(other_names.names) == 1:
        return {candidates[0]: other_names.names[0]}
    chosen = [name for name in shared if name in telling]
    if not chosen:
        chosen = [name for name in shared if columns[name].kind != "id"]
    if not chosen:
        listed = ", ".join(map(shown, list(columns)[:12]))
        raise VsaError(f"the tables share no column to compare; the store has {listed}")
    return {name: shared[name] for name in chosen}


def _holds_names(column: Column, cells: Cells) -> bool:
    """Whether a key is evidence as well as a label: a person's name or a title is, but `rec-12-org` is not."""
    if not column.IS_SPELT or not column.weight or _KEY_NAME.search(name_key(column.name)):
        return False
    are_names = np.array([" " in cell or not re.search(r"\d", cell) for cell in cells.distinct])
    return bool(are_names.take(cells.codes).mean() > 0.5)
