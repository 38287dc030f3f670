"""match: which rows are the same thing, retyped. That is another question than likeness, and has its own score."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice
from typing import Any

from vsatool.analysis.tokens import without_accents
from vsatool.core.errors import Message, VsaError, setting, shown
from vsatool.linkage.attributes import Pairing
from vsatool.linkage.column_selection import select_columns
from vsatool.linkage.match_search import BestRows, MatchSearch
from vsatool.linkage.pairing import by_name, unpaired
from vsatool.linkage.rows import DistinctRows
from vsatool.linkage.tables import Table, TableColumn, table_in_file, table_in_store
from vsatool.query.conditions import ColumnNames
from vsatool.query.tree import USUAL_HITS
from vsatool.readers.settings import ReadingSettings
from vsatool.records.stored import Records
from vsatool.search.hits import Hit, Hits

Row = tuple[str, ...]


def match(
    records: Records, other: Any, k: int | None, threshold: float | None, reading: dict[str, Any]
) -> Iterator[Hits]:
    tables = [table_in_store(records, "match")]
    if threshold is not None and not 0 <= threshold <= 1:
        raise VsaError(f"{setting('threshold')} must be from 0 to 1, not {threshold}")
    if k is None and threshold is None:
        k = USUAL_HITS
    if other is not None:
        tables.append(table_in_file(other, ReadingSettings(**reading)))
        if not tables[1].size:
            raise VsaError(f"the table has a header but no rows; give {setting('header_row', 0)} if that line is a row")
    stored, asking = tables[0], tables[-1]
    pairings = _pairings(tables)
    if len(pairings) == 1:
        for column in pairings[0].columns:
            _keep_lone_words(column)
    rows, left_out = select_columns(pairings, imagined_rows=0)
    notes = [*asking.notes, *_notes_on_columns(records, asking, pairings, left_out)]
    rankings = MatchSearch(rows, k, threshold or 0).rankings(rows.of_row[-asking.size :])
    scored = (islice(some, k) for some in _with_copies(rows, pairings, rankings))
    return _as_hits(stored, asking, scored, notes)


def _notes_on_columns(
    records: Records, asking: Table, pairings: list[Pairing], left_out: dict[str, str]
) -> Iterator[str]:
    unknown = [column for name, column in asking.columns.items() if records.names.find(name) is None]
    names = [shown(column.name) for column in unpaired(unknown, pairings)]
    if names:
        yield f"not compared, as the store has no such column: {', '.join(names)}"
    for label, reason in left_out.items():
        if reason not in ("blank", "row numbers"):
            yield f"not compared ({reason}): {shown(label)}"


def _with_copies(
    rows: DistinctRows, pairings: list[Pairing], rankings: Iterable[BestRows]
) -> Iterator[Iterator[tuple[int, float]]]:
    """For each asking row, the store's own rows and their scores. Of equal rows, those typed as it is come first."""
    stored_cells = _rows_of(pairing.columns[0] for pairing in pairings)
    copies: dict[int, list[int]] = defaultdict(list)
    typed_alike: dict[tuple[int, Row], dict[int, None]] = defaultdict(dict)  # only of rows that have copies
    for row, (cells, distinct) in enumerate(zip(stored_cells, rows.of_row.tolist(), strict=False)):
        copies[distinct].append(row)
        if rows.copies[distinct] > 1:
            typed_alike[distinct, cells][row] = None

    def scored(number: int, cells: Row, ranking: BestRows) -> Iterator[tuple[int, float]]:
        own = int(rows.of_row[number])
        if not rows.has_other and not rows.is_blank[own]:
            ranking = [(own, 1.0), *ranking]
        for distinct, score in ranking:
            first = typed_alike.get((distinct, cells), {})
            in_order = chain(first, filterfalse(first.__contains__, copies[distinct]))
            yield from ((row, score) for row in in_order if rows.has_other or row != number)

    asking_cells = _rows_of(pairing.columns[-1] for pairing in pairings)
    for number, (cells, ranking) in enumerate(zip(asking_cells, rankings, strict=True)):
        yield scored(number, cells, ranking)


def _as_hits(
    stored: Table, asking: Table, scored: Iterable[Iterable[tuple[int, float]]], notes: list[str]
) -> Iterator[Hits]:
    keys, stored_rows = stored.keys(), list(_rows_of(stored.columns.values()))
    kinds, query_kinds = {name: column.kind for name, column in stored.columns.items()}, asking.kinds
    for cells, its_rows in zip(_rows_of(asking.columns.values()), scored, strict=True):
        hits = Hits()
        hits.kinds, hits.query_kinds = kinds, query_kinds
        hits.query_fields = dict(zip(asking.columns, cells, strict=True))
        for row, score in its_rows:
            hits.append(Hit(keys[row], score, row, dict(zip(stored.columns, stored_rows[row], strict=True))))
        hits.notes = tuple(map(Message, notes))
        notes = []  # they go with the first row only
        yield hits


def _rows_of(columns: Iterable[TableColumn]) -> Iterator[Row]:
    return zip(*(column.cells.expanded() for column in columns), strict=True)


def _pairings(tables: list[Table]) -> list[Pairing]:
    """By name. The first table is the store's. Two tables of one column pair up whatever the names."""
    sides = [list(table.columns.values()) for table in tables]
    shared = by_name(sides)
    telling = [column for column in sides[0] if column.kind.is_compared or _is_telling_key(column)]
    candidates = telling or sides[0]
    if not shared and len(candidates) == len(sides[-1]) == 1:
        return [Pairing((tuple(candidates), tuple(sides[-1])))]
    chosen = [pairing for pairing in shared if pairing.columns[0] in telling]
    chosen = chosen or [pairing for pairing in shared if pairing.columns[0].kind.kind != "id"]
    if not chosen:
        names = ColumnNames(tables[0].columns).listed()
        raise VsaError(f"the tables share no column to compare; the store has {names}")
    return chosen


def _is_telling_key(column: TableColumn) -> bool:
    """Whether it is evidence as well as a label: a name is, and so is a date that repeats, but `rec-12-org` is not."""
    if not column.kind.weight or column.kind.kind == "id" or column.role == "id":
        return False
    cells = column.cells
    if len(set(cells.distinct)) < len(cells.codes):
        return True
    are_names = column.per_row(map(_may_be_a_name, cells.distinct))
    return column.kind.reads == "string" and bool(are_names.mean() > 0.5)


def _may_be_a_name(cell: str) -> bool:
    return " " in cell or not re.search(r"\d", cell)


def _keep_lone_words(column: TableColumn) -> None:
    """In a list of words, `missing` is no placeholder, and `company` is not to be shortened."""
    pairs = zip(column.cells.distinct, column.texts, strict=True)
    column.texts = [without_accents(cell.casefold()) if cell.isalpha() else text for cell, text in pairs]
