"""The ways to split a table's first rows into titles, names, descriptions and data, and what each way costs.

A split pays for every row. A row of data pays for each cell whose type is rare in the column below it, so the split
that leaves the most evenly typed columns is the cheapest. Other rows pay for being unlike their part. Costs are in
bits of surprise. They are fitted to no data, but chosen so as to rank the layouts in the tests.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from vsatool.readers.layout.evidence import (
    NO_HEADER,
    ODD_CELL,
    VALUE_AS_NAME,
    Body,
    are_details_of_series,
    are_units,
    blanks_cost,
    completes_names,
    could_describe,
    describes,
    is_formats,
    joined_names,
    recurrence_cost,
    repeats_cost,
    usual_names_gain,
    values_cost,
)
from vsatool.readers.layout.rows import Row, any_of, is_quantity, usual_width

NEAR_TIE = 2  # splits that differ by less are not told apart

_TITLES = 3  # for having any
_TITLE_CELL = 5  # for each but the first, in a row that runs on into the table
_REMARK_CELL = 0.1  # for each in a row that is marked as a remark, or set off by a blank line
_FULL_COMMENT = 2.5  # one that has a cell for every column
_GAP = 10  # a blank line within a table whose other rows run on
_MISSING_NAMES = 8  # for a header that stops short of its rows
_LOWER_NAMES = 4

_MOST_TITLES = 60
_MOST_SUBHEADERS = 10
_MOST_DETAILS = 2  # rows that are as full as the narrow table below them; more would be a table of their own

_REMARK = re.compile(any_of("remark"))


class Split(NamedTuple):
    titles: list[Row]
    top: Row  # the header, or else the first row of data
    names: list[str]
    has_header: bool = True
    is_in_comment: bool = False
    lower_names: Sequence[Row] = ()
    descriptions: Sequence[Row] = ()
    cost: float = 0

    @property
    def subheaders(self) -> list[Row]:
        return [*self.lower_names, *self.descriptions]

    @property
    def outcome(self) -> tuple[int, int, int]:
        """Splits that agree in this differ only in whether a row is a title, or the names of groups of columns."""
        lowest_names = [self.top, *self.lower_names][-1]
        return lowest_names.first_line, len(self.names), self.data_line

    @property
    def data_line(self) -> int:
        if not self.has_header:
            return self.top.first_line
        return [self.top, *self.subheaders][-1].last_line + 1


def ranked_splits(rows: list[Row], like_prose: bool, row_names: bool) -> list[Split]:
    """Every split of a table's first rows, the cheapest first. The flags are those of `find_header`."""
    return sorted(_Scorer(rows, like_prose, row_names).splits(), key=lambda split: split.cost)


class _Scorer:
    def __init__(self, rows: list[Row], like_prose: bool, row_names: bool) -> None:
        self._rows = rows
        self._like_prose = like_prose
        self._row_names = row_names
        plain = [row for row in rows if not row.starts_with_hash] or rows
        self._width = usual_width(plain)
        self._usual_fill = max(_usual_fill(plain), min(plain[-1].filled, 2))
        self._bodies: dict[int, Body] = {}
        self._tops = self._possible_tops()

    def _possible_tops(self) -> range:
        """The table starts no later than its first full row, and no earlier than the last two leading comments."""
        rows = self._rows
        comments = next((number for number, row in enumerate(rows) if not self._is_comment(row)), 0)
        first = max(comments - 2, 0)
        last = min(comments + _MOST_TITLES, len(rows) - 1)
        for number in range(first, last):
            row, below = rows[number : number + 2]
            is_set_off = _is_heading(row) and not row.touches(below)
            is_full = len(row.cells) == self._width and row.filled >= max(self._usual_fill, min(below.filled, 2))
            runs_on = self._is_like_header(row) and row.touches(below)
            if (is_full or runs_on) and not is_set_off and not _is_remark(row):
                return range(first, self._below_details(number) + 1)
        return range(first, last + 1)

    def _below_details(self, top: int) -> int:
        """In a narrow table a title fills the row. The header may then be a later row that is unlike those below."""
        for number in range(top + 1, min(top + _MOST_DETAILS + 1, len(self._rows) - 1)):
            above, row = self._rows[number - 1 : number + 1]
            if above.filled != 2 and not _is_heading(above):
                break
            if self._is_like_header(above) or row.filled < self._width or row.has_quantity:
                continue
            if self._surprise(number) >= ODD_CELL - 1:
                return number
        return top

    def _is_comment(self, row: Row) -> bool:
        return row.is_like_comment or (row.starts_with_hash and len(row.cells) != self._width)

    def _is_like_header(self, row: Row) -> bool:
        return len(row.cells) == self._width and row.filled > max(2, self._width / 2)

    def _body(self, start: int) -> Body:
        """The rows from `start` on, without any repeats of the rows above, as a long table may repeat its header."""
        if start not in self._bodies:
            above = [row.cells for row in self._rows[:start][-_MOST_SUBHEADERS:] if not row.has_quantity]
            rows = [row for row in self._rows[start:] if row.cells not in above]
            self._bodies[start] = Body(rows, self._width)
        return self._bodies[start]

    def _surprise(self, number: int) -> float:
        row = self._rows[number]
        return ODD_CELL if row.is_like_comment else self._body(number + 1).surprise(row)

    def splits(self) -> Iterator[Split]:
        """Each pays for its rows down to the lowest start of data, below which all splits agree."""
        starts = [(split, start) for top in self._tops for split, start in self._splits_at(top)]
        end = max(start for _, start in starts)
        surprises = {number: self._surprise(number) for number in range(self._tops.start, end)}
        for split, start in starts:
            data_cost = sum(surprises[number] for number in range(start, end))
            first_gap = len(split.titles) if self._is_like_title(len(split.titles)) else start
            gaps = sum(map(self._is_above_a_gap, range(first_gap, end)))
            yield split._replace(cost=split.cost + self._titles_cost(split) + data_cost + _GAP * gaps)

    def _is_like_title(self, number: int) -> bool:
        """Any other header may have a blank line below it at no cost."""
        row, *rest = self._rows[number : number + 2]
        is_over_names = any(row.filled < below.filled and not below.has_quantity for below in rest)
        return _is_heading(row) or _is_remark(row) or is_over_names or row.filled > self._width

    def _is_above_a_gap(self, number: int) -> bool:
        """Whether a blank line follows the row, though none follows the next."""
        touching = [row.touches(below) for row, below in pairwise(self._rows[number : number + 3])]
        return touching == [False, True]

    def _splits_at(self, top: int) -> Iterator[tuple[Split, int]]:
        """The splits of a table that starts at the row `top`, each with the number of its first row of data."""
        titles, row = self._rows[:top], self._rows[top]
        body = self._body(top + 1)
        # Values right below a title are suspect, since that title may be their header.
        touches_title = bool(titles) and titles[-1].touches(row)
        is_below_title = touches_title and not _is_remark(titles[-1])
        doubt = NO_HEADER * is_below_title
        if body.rows and not self._is_comment(row):
            is_short = len(row.cells) < self._width
            cost = NO_HEADER + doubt + blanks_cost(row.cells, body) + _MISSING_NAMES * is_short
            yield Split(titles, row, [""] * self._width, has_header=False, cost=cost), top
        split = Split(titles, row, row.cells)
        may_omit_row_names = self._row_names and row.filled > 1 and not row.is_like_comment
        if self._is_comment_over_values(top):
            split = Split(titles, _without_hash(row), _without_hash(row).cells, is_in_comment=True)
        elif may_omit_row_names and leaves_out_row_names(row, self._rows[top + 1 :]):
            split = split._replace(names=["", *row.cells])
        has_values = values_cost(split.names, body) > 0
        yield split._replace(cost=self._names_cost(split, top + 1) + doubt * has_values), top + 1
        for start in range(top + 2, min(top + 2 + _MOST_SUBHEADERS, len(self._rows))):
            if self._is_surely_data(start - 1):
                break
            headed = self._with_subheaders(split, range(top + 1, start))
            if headed:
                yield headed._replace(cost=headed.cost + self._names_cost(headed, start)), start

    def _is_comment_over_values(self, top: int) -> bool:
        """Whether the row's # is no part of a name. `#,name`, `#id` and `# of rooms` are names."""
        row, *rest = self._rows[top:]
        hashed = list(takewhile(lambda below: below.starts_with_hash, rest))
        if not row.starts_with_hash or row.cells[0].startswith("# of "):
            return False
        is_above_units = bool(hashed) and row.cells[0] != "#"
        is_comment = self._is_comment(row) or is_above_units
        return is_comment and bool(self._body(top + 1 + len(hashed)).quantities)

    def _is_surely_data(self, number: int) -> bool:
        """Whether the row has a quantity, and is neither formats nor a detail above a series' first period."""
        row = self._rows[number]
        if is_quantity(row.cells[0]):
            return True
        if row.may_be_names or is_formats(row) or not row.cells[0]:
            return False
        following = self._rows[number + 1 :][:_MOST_SUBHEADERS]
        return not any(is_quantity(below.cells[0]) for below in following)

    def _titles_cost(self, split: Split) -> float:
        cost: float = _TITLES if split.titles else 0
        body = self._body(len(split.titles) + 1)
        is_set_off = False
        below = split.top
        for row in reversed(split.titles[-_MOST_TITLES:]):
            is_set_off = is_set_off or not row.touches(below)
            if row.starts_with_hash and row.filled == len(row.cells) == self._width > 1:
                cost += _FULL_COMMENT
            elif _is_remark(row) or row.filled > self._width > 1 or (is_set_off and not self._is_like_header(row)):
                cost += _REMARK_CELL * min(row.filled, 3)
            else:
                cost += _TITLE_CELL * (row.filled - 1) + _REMARK_CELL
                cost += 2 * values_cost(row.cells[:1], body)  # a row of data may have nothing but its key
            below = row
        return cost

    def _names_cost(self, split: Split, start: int) -> float:
        names, body = split.names, self._body(start)
        if not body.rows:
            return VALUE_AS_NAME if split.titles and split.top.has_quantity else 0
        below = self._rows[start]
        is_apart = not split.top.touches(below) or _is_remark(split.top)
        is_hashed = split.is_in_comment or split.top.is_like_comment
        cost = blanks_cost(names, body) + values_cost(names, body) + recurrence_cost(names, body)
        cost += repeats_cost(names, body)
        is_over_one_quantity = len(names) == 1 and bool(body.quantities)
        if any(map(body.has_values, range(len(names), self._width))):
            may_be_one_column = self._like_prose and len(names) == 1 and not body.quantities
            cost += _TITLES if may_be_one_column else _MISSING_NAMES
            cost += _MISSING_NAMES * is_apart
        if is_hashed and (len(names) != self._width or is_over_one_quantity):
            cost += 2 * _MISSING_NAMES  # a comment, and no list of the columns
        return cost or -usual_names_gain(names)

    def _with_subheaders(self, split: Split, numbers: range) -> Split | None:
        """The split that takes those rows to be about the columns, or None if one of them cannot be."""
        body = self._body(numbers.stop)
        rows = [self._rows[number] for number in numbers]
        if split.is_in_comment:
            rows = list(map(_without_hash, rows))
            if not all(are_units(row.cells) for row in rows):  # the names are then in a later comment
                return None
        elif any(row.is_like_comment or len(row.cells) == self._width < split.top.filled for row in rows):
            return None
        if are_details_of_series(rows, body):
            return split._replace(descriptions=rows)
        for number, row in zip(numbers, rows, strict=True):
            names_the_key = bool(split.lower_names) and _fills_the_corner(row, split.names)
            if not split.descriptions and (names_the_key or completes_names(split.names, row, body)):
                names = joined_names(split.names, row)
                split = split._replace(names=names, lower_names=[*split.lower_names, row], cost=_LOWER_NAMES)
                continue
            if describes(split.names, row, body):
                cost = 0.0
            elif len(rows) == 1 and could_describe(row, body):
                cost = self._surprise(number)  # as much as it pays as data, so that the user is asked
            else:
                return None
            split = split._replace(descriptions=[*split.descriptions, row], cost=split.cost + cost)
        return split


def _usual_fill(rows: list[Row]) -> int:
    """How many cells are filled in the row of the median cell, so that many titles do not outvote a small table."""
    fills = sorted(row.filled for row in rows)
    fill_by_cell = np.repeat(fills, fills)
    return int(fill_by_cell[len(fill_by_cell) // 2])


def _fills_the_corner(row: Row, names: list[str]) -> bool:
    """Whether the row has cells only in the first columns, which lack names, as pandas writes an index's names."""
    return all(row.cells[: row.filled]) and not any(names[: row.filled])


def _is_heading(row: Row) -> bool:
    if row.filled != 1:
        return False
    return " " in row.text or len(row.cells) > 2


def _is_remark(row: Row) -> bool:
    """A header in which every name ends in a colon is none."""
    end_in_colons = all(cell.endswith(":") for cell in row.cells)
    are_labels = row.filled > 1 and end_in_colons
    return bool(_REMARK.fullmatch(row.cells[0])) and not are_labels


def _without_hash(row: Row) -> Row:
    first_cell = row.cells[0].lstrip("# ")
    cells = [first_cell, *row.cells[1:]] if first_cell else row.cells[1:]
    return row._replace(cells=cells or [""])


def leaves_out_row_names(header: Row, rows: list[Row]) -> bool:
    """Whether each row starts with a name of its own, for which the header has no cell, as R writes."""
    widths = {len(row.cells) for row in rows}
    if len(rows) < 2 or widths != {len(header.cells) + 1}:
        return False
    names_differ = len({row.cells[0] for row in rows}) == len(rows)
    return names_differ and any(row.cells[-1] for row in rows)
