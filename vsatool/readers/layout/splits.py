"""The ways to split a table's first rows into titles, names, descriptions and data, and what each way costs.

A split pays for every row. A row of data pays for each cell whose type is rare in the column below it, so the split
that leaves the most evenly typed columns is the cheapest. Other rows pay for being unlike their part. Costs are in
bits of surprise. They are fitted to no data, but chosen so as to rank the layouts in the tests.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from vsatool.readers.layout import evidence
from vsatool.readers.layout.rows import ODD_CELL, TEXT, Body, Row, is_listed, is_quantity, type_of, usual_width

NEAR_TIE = 2  # splits that differ by less are not told apart

_TITLES = 3  # for having any
_TITLE_CELL = 5  # for each but a heading, in a row that runs on into the table
_REMARK_CELL = 0.1  # for each in a row that is marked as a remark, or set off by a blank line
_FULL_COMMENT = 2.5  # one that has a cell for every column
_GAP = 10  # a blank line within a table whose other rows run on
_MISSING_NAMES = 8  # for a header that stops short of its rows
_LOWER_NAMES = 4

_MOST_TITLES = 60
_MOST_SUBHEADERS = 10
_MOST_DETAILS = 2  # rows that are as full as the narrow table below them; more would be a table of their own


class Split(NamedTuple):
    titles: list[Row]
    top: Row  # the header, or else the first row of data
    names: list[str]  # as typed, so perhaps blank or repeated
    has_header: bool = True
    is_in_comment: bool = False
    lower_names: Sequence[Row] = ()
    descriptions: Sequence[Row] = ()
    cost: float = 0

    @property
    def outcome(self) -> tuple[int, int, int]:
        """Splits that agree in this differ only in whether a row is a title, or the names of groups of columns."""
        lowest_names = [self.top, *self.lower_names][-1]
        return lowest_names.first_line, len(self.names), self.data_line

    @property
    def data_line(self) -> int:
        if not self.has_header:
            return self.top.first_line
        return [self.top, *self.lower_names, *self.descriptions][-1].last_line + 1


class Scorer:
    """Rows are known by their index. The flags are those of `find_header`."""

    def __init__(self, rows: list[Row], like_prose: bool, row_names: bool) -> None:
        self._rows = rows
        self._like_prose = like_prose
        self._row_names = row_names
        plain = [row for row in rows if not row.starts_with_hash] or rows
        self._width = usual_width(plain)
        # The row of the median cell counts, so that many titles do not outvote a small table.
        fills = [row.filled for row in plain]
        self._usual_fill = max(int(np.median(np.repeat(fills, fills))), min(fills[-1], 2))
        self._body = cache(self._body_from)

    def ranked_splits(self) -> list[Split]:
        """The cheapest comes first. Each pays for its rows down to the lowest start of data, below which all agree."""
        starts = [(split, start) for top in self._possible_tops() for split, start in self._splits_at(top)]
        end = max(start for _, start in starts)
        data_cost = cache(self._data_cost)
        splits = []
        for split, start in starts:
            cost = split.cost + self._titles_cost(split) + sum(map(data_cost, range(start, end)))
            splits.append(split._replace(cost=cost))
        return sorted(splits, key=lambda split: split.cost)

    def _possible_tops(self) -> Iterator[int]:
        """The table starts no earlier than the last two leading comments, and no later than its first full row.

        But a title may fill a row of a narrow table. The header is then a later row that is unlike those below it.
        """
        rows = self._rows
        comments = next((number for number, row in enumerate(rows) if not self._is_comment(row)), 0)
        full_rows = 0
        for top in range(max(comments - 2, 0), min(comments + _MOST_TITLES + 1, len(rows))):
            row, *below = rows[top : top + 2]
            fill_below = max((lower.filled for lower in below), default=0)
            is_full = row.width == self._width and row.filled >= max(self._usual_fill, min(fill_below, 2))
            is_worded = is_full and row.may_be_names and TEXT in map(type_of, row.cells)
            if not full_rows or (is_worded and self._surprise(top) >= ODD_CELL - 1):
                yield top
            is_set_off = not any(map(row.touches, below))
            if _is_remark(row) or (_is_heading(row) and is_set_off):
                continue
            full_rows += row.filled >= self._usual_fill if full_rows else is_full
            runs_on = self._is_like_header(row) and not self._is_above_a_gap(top)
            if runs_on or full_rows > _MOST_DETAILS or (is_full and is_quantity(row.key)):
                break

    def _is_comment(self, row: Row) -> bool:
        return row.is_like_comment or (row.starts_with_hash and row.width != self._width)

    def _is_like_header(self, row: Row) -> bool:
        return row.width == self._width and row.filled > max(2, self._width / 2)

    def _is_above_a_gap(self, number: int) -> bool:
        """Whether a blank line follows the row, though none follows the next."""
        touching = [row.touches(below) for row, below in pairwise(self._rows[number : number + 3])]
        return touching == [False, True]

    def _body_from(self, start: int) -> Body:
        """The rows from `start` on, without any repeats of the rows above, as a long table may repeat its header."""
        above = [row.cells for row in self._rows[:start][-_MOST_SUBHEADERS:] if not row.has_quantity]
        return Body([row for row in self._rows[start:] if row.cells not in above], self._width)

    def _surprise(self, number: int) -> float:
        row = self._rows[number]
        return ODD_CELL if row.is_like_comment else self._body(number + 1).surprise(row)

    def _data_cost(self, number: int) -> float:
        return self._surprise(number) + _GAP * self._is_above_a_gap(number)

    def _titles_cost(self, split: Split) -> float:
        cost: float = _TITLES if split.titles else 0
        body = self._body(len(split.titles) + 1)
        is_set_off = False
        for below, row in pairwise([split.top, *reversed(split.titles[-_MOST_TITLES:])]):
            is_set_off = is_set_off or not row.touches(below)
            is_apart = is_set_off and not self._is_like_header(row)
            if row.starts_with_hash and row.filled == row.width == self._width > 1:
                cost += _FULL_COMMENT
            elif _is_remark(row) or row.filled > self._width > 1 or is_apart:
                cost += _REMARK_CELL * min(row.filled, 3)
            else:
                is_bare_name = self._width == 1 and not _is_heading(row)
                cost += _TITLE_CELL * (row.filled - 1 + is_bare_name) + _REMARK_CELL
                cost += 2 * evidence.values_cost(row.cells[:1], body)  # a row of data may have nothing but its key
        return cost

    def _splits_at(self, top: int) -> Iterator[tuple[Split, int]]:
        """The splits of a table that starts at the row `top`, each with its first row of data."""
        titles, row = self._rows[:top], self._rows[top]
        body = self._body(top + 1)
        if titles and not body.rows and row.has_quantity:
            return
        # Values right below a title are suspect, since that title may be their header.
        touches_title = bool(titles) and titles[-1].touches(row)
        is_below_title = touches_title and not _is_remark(titles[-1])
        doubt = evidence.NO_HEADER * is_below_title
        if body.rows and not self._is_comment(row):
            is_short = row.width < self._width
            cost = evidence.NO_HEADER + doubt + evidence.blanks_cost(row.cells, body) + _MISSING_NAMES * is_short
            yield Split(titles, row, [""] * self._width, has_header=False, cost=cost), top
        split = Split(titles, row, row.cells)
        if self._is_comment_over_values(top):
            split = Split(titles, _without_hash(row), _without_hash(row).cells, is_in_comment=True)
        elif self._row_names and leaves_out_row_names(row, self._rows[top + 1 :]) and row.filled > 1:
            split = split._replace(names=["", *row.cells])
        has_values = evidence.values_cost(split.names, body) > 0
        yield split._replace(cost=self._names_cost(split, top + 1) + doubt * has_values), top + 1
        for start in range(top + 2, min(top + 2 + _MOST_SUBHEADERS, len(self._rows))):
            if self._is_surely_data(start - 1):
                break
            headed = _with_subheaders(split, self._rows[top + 1 : start], self._body(start))
            if headed.cost < math.inf:
                yield headed._replace(cost=headed.cost + self._names_cost(headed, start)), start

    def _is_comment_over_values(self, top: int) -> bool:
        """Whether the row's # is no part of a name. `#,name`, `#id` and `# of rooms` are names."""
        row, *rest = self._rows[top:]
        if not row.starts_with_hash or row.key.startswith("# of "):
            return False
        hashed = list(takewhile(lambda below: below.starts_with_hash, rest))
        is_comment = self._is_comment(row) or (bool(hashed) and row.key != "#")
        return is_comment and bool(self._body(top + 1 + len(hashed)).quantities)

    def _is_surely_data(self, number: int) -> bool:
        """Whether the row has a quantity, and is neither formats nor a detail above a series' first period."""
        row, *following = self._rows[number:][:_MOST_SUBHEADERS]
        if is_quantity(row.key):
            return True
        if row.may_be_names or evidence.is_formats(row) or not row.key:
            return False
        return not any(is_quantity(below.key) for below in following)

    def _names_cost(self, split: Split, start: int) -> float:
        top, names, body = split.top, split.names, self._body(start)
        if not body.rows:
            return 0
        cost = 0.0
        if any(map(any, body.columns[len(names) :])):
            may_be_one_column = self._like_prose and len(names) == 1 and not body.quantities
            cost += _TITLES if may_be_one_column else _MISSING_NAMES
            cost += _MISSING_NAMES * (_is_remark(top) or not top.touches(self._rows[start]))
        is_over_one_quantity = len(names) == 1 and bool(body.quantities)
        is_hashed = split.is_in_comment or top.is_like_comment
        if is_hashed and (len(names) != self._width or is_over_one_quantity):
            cost += 2 * _MISSING_NAMES  # a comment, and no list of the columns
        # A header that is unlike a title may have a blank line below it at no cost.
        below = self._rows[len(split.titles) + 1]
        is_over_names = top.filled < below.filled and not below.has_quantity
        if _is_heading(top) or _is_remark(top) or is_over_names or top.filled > self._width:
            cost += _GAP * sum(map(self._is_above_a_gap, range(len(split.titles), start)))
        names_cost = evidence.names_cost(names, body)
        return cost + max(names_cost, 0) if cost else names_cost


def _with_subheaders(split: Split, rows: list[Row], body: Body) -> Split:
    """The split that takes the rows to be about the columns. Its cost is infinite if one of them cannot be."""
    if split.is_in_comment:
        rows = list(map(_without_hash, rows))
        is_possible = all(evidence.are_units(row.cells) for row in rows)  # or the names are in a later comment
    else:
        is_too_wide = split.top.filled > len(body.columns)
        is_possible = not is_too_wide and not any(row.is_like_comment for row in rows)
    if not is_possible:
        return split._replace(cost=math.inf)
    if evidence.are_details_of_series(rows, body):
        return split._replace(descriptions=rows)
    for row in rows:
        # pandas writes an index's names in a row of their own, below the blank corner of the others.
        is_below_blanks = all(row.cells[: row.filled]) and not any(split.names[: row.filled])
        fills_corner = bool(split.lower_names) and is_below_blanks
        if not split.descriptions and (fills_corner or evidence.completes_names(split.names, row, body)):
            names = evidence.joined_names(split.names, row)
            split = split._replace(names=names, lower_names=[*split.lower_names, row], cost=_LOWER_NAMES)
        else:
            cost = split.cost + evidence.description_cost(split.names, row, body)
            split = split._replace(descriptions=[*split.descriptions, row], cost=cost)
    return split


def _is_heading(row: Row) -> bool:
    return row.filled == 1 and (" " in row.text or row.width > 2)


def _is_remark(row: Row) -> bool:
    """A header in which every name ends in a colon is none."""
    end_in_colons = all(cell.endswith(":") for cell in row.cells)
    are_labels = row.filled > 1 and end_in_colons
    return is_listed(row.key, "remark") and not are_labels


def _without_hash(row: Row) -> Row:
    first_cell = row.key.lstrip("# ")
    cells = [first_cell, *row.cells[1:]] if first_cell else row.cells[1:]
    return row._replace(cells=cells or [""])


def leaves_out_row_names(header: Row, rows: list[Row]) -> bool:
    """Whether each row starts with a name of its own, for which the header has no cell, as R writes."""
    widths = {row.width for row in rows}
    if len(rows) < 2 or widths != {header.width + 1} or header.is_like_comment:
        return False
    names_differ = len({row.key for row in rows}) == len(rows)
    return names_differ and any(row.cells[-1] for row in rows)
