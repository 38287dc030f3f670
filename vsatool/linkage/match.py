"""match: which rows are the same thing, retyped. That is another question than `--like`, and has its own score."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from vsatool.analysis.dates import format_date
from vsatool.analysis.numbers import is_missing
from vsatool.analysis.tokens import name_key
from vsatool.core.errors import VsaError, shown
from vsatool.linkage.grams import Matcher
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table
from vsatool.search.hits import Hit, Hits
from vsatool.table.columns import Column, find_column
from vsatool.table.rows import Rows

Table = dict[str, list[str]]
_AMOUNT_NAME = re.compile(r"price|cost|amount")
_KEY_NAME = re.compile(r"(?:^| )(?:u?u?id|key|ref|code|sku)$")


def match(rows: Rows, other: Any, k: int, threshold: float | None, reading: dict[str, Any]) -> Iterator[Hits]:
    if threshold is not None and not 0 <= threshold <= 1:
        raise VsaError(f"--threshold must be from 0 to 1, not {threshold}")
    stored = {name: rows.whole_column(number) for number, name in enumerate(rows.names)}
    asked, notes = (stored, []) if other is None else _read(other, ReadingSettings(**reading))
    pairs = _paired(rows, stored, list(asked))
    if unpaired := [
        shown(name) for name in asked if find_column(rows.names, name) is None and name not in pairs.values()
    ]:
        notes.append(f"not compared, as the store has no such column: {', '.join(unpaired)}")
    known, columns, quantities = rows.bounds[-1], [], []
    only_numbers = all(rows.columns[number].reads == "number" for number in pairs)
    for number, name in pairs.items():
        column = rows.columns[number]
        sides = [stored[column.name]] + ([] if other is None else [asked[name]])
        if not only_numbers and _holds_quantities(column, sides[0]):
            quantities.append(np.concatenate([column.values(cells) for cells in sides]))
        else:
            columns.append([cell for cells in sides for cell in _respelt(column, cells)])
    found = Matcher(columns, quantities, known).best(range(0 if other is None else known, len(columns[0])), k)
    stored_rows = list(zip(*stored.values(), strict=True))
    keys = None if rows.key is None else stored[rows.names[rows.key]]

    def answers() -> Iterator[Hits]:
        for number, (candidates, scores) in enumerate(found):
            hits = Hits(
                Hit(
                    keys[row] if keys else str(row + 1),
                    score,
                    row,
                    dict(zip(stored, stored_rows[row], strict=True)),
                )
                for row, score in zip(candidates, scores, strict=True)
                if score > 0 and round(score, 9) >= (threshold or 0)
            )
            hits.query_fields = {name: cells[number] for name, cells in asked.items()}
            hits.notes = () if number else tuple(notes)
            yield hits

    return answers()


def _holds_quantities(column: Column, cells: list[str]) -> bool:
    """Prices and measures differ by amounts. Bare digits may be a year or a house number, which differ by typos."""
    if column.reads != "number":
        return False
    filled = [cell for cell in set(cells) if not is_missing(cell)]
    return bool(_AMOUNT_NAME.search(name_key(column.name))) or sum(map(str.isdigit, filled)) < 0.9 * len(filled)


def _respelt(column: Column, cells: list[str]) -> list[str]:
    """Numbers and dates in one spelling, whichever table they come from."""
    if not column.graded:
        return cells
    odd = [cell for cell in set(cells) if not cell.isdigit()]
    if column.reads == "date":
        orders = (column._replace(order=order).values(odd) for order in (column.order, "dmy", "mdy"))
        values = min(orders, key=lambda values: np.isnan(values).sum())
    else:
        values = column.values(odd)
    spelt = {cell: "" for cell in odd if is_missing(cell)}
    for cell, value in zip(odd, values.tolist(), strict=True):
        if not math.isnan(value):
            spelt[cell] = format_date(value).replace("-", "") if column.reads == "date" else f"{value:.15g}"
    return list(map(spelt.get, cells, cells))


def _read(other: Any, settings: ReadingSettings) -> tuple[Table, list[str]]:
    columns, notes = read_table(other, settings)
    return {name: cells.expanded() for name, cells in columns.items()}, notes


def _paired(rows: Rows, stored: Table, names: list[str]) -> dict[int, str]:
    """The store's columns to compare, each with its name in the other table.

    Two tables of one column pair up whatever the names. A key of codes is compared only if nothing else is shared.
    """
    shared = {n: names[at] for n, name in enumerate(rows.names) if (at := find_column(names, name)) is not None}
    compared = [
        n for n, column in enumerate(rows.columns) if column.encoded or _holds_names(column, stored[column.name])
    ]
    if len(names) == len(compared or rows.names) == 1 and not shared:
        return {compared[0] if compared else 0: names[0]}
    pairs = {number: name for number, name in shared.items() if number in compared}
    pairs = pairs or {number: name for number, name in shared.items() if rows.columns[number].kind != "id"}
    if not pairs:
        raise VsaError(f"the tables share no column to compare; the store has {', '.join(map(shown, rows.names[:12]))}")
    return pairs


def _holds_names(column: Column, cells: list[str]) -> bool:
    """Whether a key is evidence as well as a label: a person's name or a title is, but `rec-12-org` is not."""
    if column.kind not in ("text", "document") or not column.weight or _KEY_NAME.search(name_key(column.name)):
        return False
    return sum(" " in cell or not re.search(r"\d", cell) for cell in cells) > len(cells) / 2
