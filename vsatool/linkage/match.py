"""match: which rows are the same thing, retyped. That is another question than likeness, and has its own score."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from vsatool.analysis.tokens import without_accents
from vsatool.core.errors import Message, VsaError, setting, shown
from vsatool.linkage.column_selection import select_columns
from vsatool.linkage.match_search import BestRows, MatchSearch
from vsatool.linkage.pairing import Pairing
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
    pairings = _paired_by_name(tables)
    if len(pairings) == 1:
        for table, (name,) in zip(tables, pairings[0].groups, strict=True):
            _keep_lone_words(table.columns[name])
    rows, left_out = select_columns(tables, pairings, imagined_rows=0)
    notes = [*tables[-1].notes, *_notes_on_columns(records, tables[-1], pairings, left_out)]
    queries = rows.of_row[-tables[-1].size :]
    rankings = MatchSearch(rows, k, threshold or 0).rankings(queries)
    return _Answers(tables, pairings, rows).each(rankings, k, notes)


def _notes_on_columns(
    records: Records, right: Table, pairings: list[Pairing], left_out: dict[str, str]
) -> Iterator[str]:
    paired = {pairing.groups[-1][0] for pairing in pairings}
    unknown = [name for name in right.columns if records.names.find(name) is None]
    unpaired = [name for name in unknown if name not in paired]
    if unpaired:
        yield f"not compared, as the store has no such column: {', '.join(map(shown, unpaired))}"
    for label, reason in left_out.items():
        if reason not in ("blank", "row numbers"):
            yield f"not compared ({reason}): {shown(label)}"


class _Answers:
    """From distinct rows back to the tables' own."""

    def __init__(self, tables: list[Table], pairings: list[Pairing], rows: DistinctRows) -> None:
        self._stored, self._right = tables[0], tables[-1]
        self._rows = rows
        self._stored_rows = list(_rows_of(self._stored, list(self._stored.columns)))
        self._right_names = [pairing.groups[-1][0] for pairing in pairings]
        self._copies: dict[int, list[int]] = defaultdict(list)
        self._typed_alike: dict[Row, list[int]] = defaultdict(list)  # only of rows that have copies
        copy_counts = rows.copies.tolist()
        compared_cells = _rows_of(self._stored, [pairing.groups[0][0] for pairing in pairings])
        for row, (cells, distinct) in enumerate(zip(compared_cells, rows.of_row.tolist(), strict=False)):
            self._copies[distinct].append(row)
            if copy_counts[distinct] > 1:
                self._typed_alike[cells].append(row)

    def each(self, rankings: Iterator[BestRows], k: int | None, notes: list[str]) -> Iterator[Hits]:
        keys = self._stored.keys()
        right_rows = _rows_of(self._right, list(self._right.columns))
        kinds = {name: column.kind for name, column in self._stored.columns.items()}
        query_kinds = self._right.kinds
        for number, (cells, ranking) in enumerate(zip(right_rows, rankings, strict=True)):
            hits = Hits()
            hits.kinds, hits.query_kinds = kinds, query_kinds
            hits.query_fields = dict(zip(self._right.columns, cells, strict=True))
            compared = tuple(hits.query_fields[name] for name in self._right_names)
            for row, score in islice(self._scored_rows(number, compared, ranking), k):
                fields = dict(zip(self._stored.columns, self._stored_rows[row], strict=True))
                hits.append(Hit(keys[row], score, row, fields))
            hits.notes = tuple(map(Message, notes))
            notes = []  # they go with the first row only
            yield hits

    def _scored_rows(self, number: int, cells: Row, ranking: BestRows) -> Iterator[tuple[int, float]]:
        if not self._rows.has_other:
            own = int(self._rows.of_row[number])
            if not self._rows.is_blank[own]:
                yield from ((row, 1.0) for row in self._equals(own, cells) if row != number)
        for distinct, score in ranking:
            for row in self._equals(distinct, cells) if score == 1 else self._copies[distinct]:
                yield row, score

    def _equals(self, distinct: int, cells: Row) -> Iterator[int]:
        """The copies of a row that equals the right one, first those that are even typed the same."""
        typed_alike = self._typed_alike.get(cells, [])
        if not typed_alike or self._rows.of_row[typed_alike[0]] != distinct:
            typed_alike = []
        yield from typed_alike
        given = set(typed_alike)
        yield from (row for row in self._copies[distinct] if row not in given)


def _rows_of(table: Table, names: list[str]) -> Iterator[Row]:
    return zip(*(table.columns[name].cells.expanded() for name in names), strict=True)


def _paired_by_name(tables: list[Table]) -> list[Pairing]:
    """The first table is the store's. Two tables of one column pair up whatever the names."""
    columns = tables[0].columns
    other_names = ColumnNames(tables[-1].columns)
    namesakes = {name: other_names.find(name) for name in columns}
    shared = {name: namesake for name, namesake in namesakes.items() if namesake is not None}
    telling = [name for name, column in columns.items() if column.kind.is_compared or _is_telling_key(column)]
    candidates = telling or list(columns)
    if not shared and len(candidates) == len(other_names.names) == 1:
        return [Pairing(((candidates[0],), (other_names.names[0],)))]
    chosen = [name for name in shared if name in telling]
    if not chosen:
        chosen = [name for name in shared if columns[name].kind.kind != "id"]
    if not chosen:
        raise VsaError(f"the tables share no column to compare; the store has {ColumnNames(columns).listed()}")
    return [Pairing(((name,), (shared[name],))[: len(tables)]) for name in chosen]


def _is_telling_key(column: TableColumn) -> bool:
    """Whether it is evidence as well as a label: a name is, and so is a date that repeats, but `rec-12-org` is not."""
    if not column.kind.weight or column.kind.kind == "id" or column.role == "id":
        return False
    cells = column.cells
    if len(set(cells.distinct)) < len(cells.codes):
        return True
    are_names = np.array(list(map(_may_be_a_name, cells.distinct)))
    return column.kind.reads == "string" and bool(are_names.take(cells.codes).mean() > 0.5)


def _may_be_a_name(cell: str) -> bool:
    return " " in cell or not re.search(r"\d", cell)


def _keep_lone_words(column: TableColumn) -> None:
    """In a list of words, `missing` is no placeholder, and `company` is not to be shortened."""
    pairs = zip(column.cells.distinct, column.texts, strict=True)
    column.texts = [without_accents(cell.casefold()) if cell.isalpha() else text for cell, text in pairs]
