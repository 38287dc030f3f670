"""Whether a table's first row holds names or data."""

import math
from itertools import pairwise

from vsatool.analysis.numbers import is_missing, parse_number
from vsatool.analysis.tokens import fold
from vsatool.core.errors import VsaError
from vsatool.core.messages import setting
from vsatool.readers.layout.rows import (
    Row,
    all_quantities,
    columns_of_quantities,
    is_number,
    is_quantity,
    is_year,
    tells_of_no_value,
)
from vsatool.readers.layout.shapes import shape_of_value, usual_shape
from vsatool.readers.layout.titles import are_years

_BODY_ROWS = 20  # that a header is compared with


class Guess:
    """A row that was taken for the header, and the reasons to doubt it."""

    def __init__(self, place: str, titles: list[Row], header: Row, body: list[Row]) -> None:
        self._place = place  # for a message, but for the number
        self._titles = titles
        self._header = header
        self._long_body = body
        least_filled = 1 if header.filled == 1 else 2
        self._body = [row for row in body[:_BODY_ROWS] if row.filled >= least_filled]
        # The body's first row is in doubt too, and left out.
        self._quantities = columns_of_quantities(self._body[1:], len(header.cells))
        self._shaped_alike = _shaped_like_their_columns(header, self._body)

    def is_surely_data(self, below_names: bool) -> bool:
        """`below_names` says that the comment above could be the header."""
        names = [name for name in self._names_over_quantities() if not is_missing(name)]
        if not self._body or not all_quantities(names):
            return False
        if self._titles and self._titles[-1].touches(self._header):  # which may be the header, misread
            return False
        if sum(self._shaped_alike) > len(self._shaped_alike) / 2:
            return True
        if _count_upwards(names) or are_years(names) or self._dates_head_numbers():
            return False
        if self._names_recur() or (below_names and names):
            return True
        if len(names) == 1 and is_year(names[0]):
            return False
        if len(names) < self._header.filled and _rise(names):  # which may be sizes or ages that name the columns
            return False
        return bool(names) and self._header_is_data()

    def _names_recur(self) -> bool:
        """Whether most of the words in the row come again in their columns."""
        filled = {column: cell for column, cell in enumerate(self._header.cells) if cell}
        words = {column: cell for column, cell in filled.items() if not is_quantity(cell)}
        repeats = []  # of the word, in each column that could show some
        for column, word in words.items():
            cells = [row.cell(column) for row in self._long_body]
            present = list(filter(None, cells))
            if set(cells) == {word, ""}:  # a survey's tick box, which holds its own name
                repeats.append(0)
            elif word in present or len(set(present)) < len(present):
                repeats.append(present.count(word))
        recurring = sum(map(bool, repeats))
        has_other_signs = len(words) > 2 or bool(self._quantities)
        if has_other_signs and recurring > len(words) * 0.7:
            return True
        if not self._header.cells[0] or sum(repeats) < 2:
            return False
        return recurring > len(repeats) / 2

    def _dates_head_numbers(self) -> bool:
        """Whether the columns of numbers are named for periods, such as 2019 Q4."""
        names = []
        for column, cells in self._quantities.items():
            if all(map(is_number, cells)):
                names.append(self._header.cells[column])
        dates = [name for name in filter(is_quantity, names) if not is_number(name)]
        return len(dates) > len(names) / 2

    def check(self, like_prose: bool) -> None:
        """Refuses a header that could as well be data, or that goes on for a second row."""
        line = self._header.first_line
        if self._header_is_data() or self._has_shapes_of_values():
            hint = f"{self._as_one_column()} if the file has one column, " if self._titles else ""
            raise VsaError(
                f"{self._place} {line}: holds values where column names should be; give {hint}"
                f"{setting('header_row', 0)} if there is no header, or {setting('header_row', line)} if this is it"
            )
        if self._title_may_be_header(like_prose):
            raise VsaError(
                f"{self._place} {self._titles[0].first_line}: could be a title or the header of one column; "
                f"give {setting('header_row', line)} for a title, or {self._as_one_column()} for one column"
            )
        if self._has_second_header():
            second = self._body[0].first_line
            raise VsaError(
                f"{self._place} {second}: looks like a second header row, of names or units; "
                f"give {setting('header_row', second)} if it holds the names, delete it if it holds units, "
                f"or give {setting('header_row', line)} if it is data"
            )

    def _as_one_column(self) -> str:
        return f"{setting('header_row', self._titles[0].first_line)} {setting('delimiter', 'tab')}"

    def _names_over_quantities(self) -> list[str]:
        return [self._header.cells[column] for column in self._quantities]

    def _has_shapes_of_values(self) -> bool:
        """Whether at least as many names are shaped like their columns' values as stand out from them."""
        names = [name for name in self._names_over_quantities() if not tells_of_no_value(name)]
        words_over_quantities = sum(not is_quantity(name) for name in names)
        alike = sum(self._shaped_alike)
        unlike = len(self._shaped_alike) - alike + words_over_quantities
        return alike > 0 and alike >= unlike

    def _header_is_data(self) -> bool:
        if not self._body or self._dates_head_numbers():
            return False
        rows_have_names = all(row.cell(0) for row in self._body)
        if rows_have_names and not self._header.cell(0):  # the corner of a cross table
            return False
        filled = list(filter(None, self._header.cells))
        are_positions = _count_upwards(filled) and filled[0] == "0"
        if are_years(filled) or are_positions:
            return False
        if all_quantities(self._header.cells):
            return True
        return not self._titles and self._header_is_like_body()

    def _header_is_like_body(self) -> bool:
        """Whether columns of numbers or dates start with one more such value. Names like 2019, 2020 are none."""
        names = self._names_over_quantities()
        if not all_quantities(names) or _count_upwards(names) or are_years(names):
            return False
        alike = sum(map(_fits_among, names, self._quantities.values()))
        return alike > len(names) / 2

    def _title_may_be_header(self, like_prose: bool) -> bool:
        if len(self._titles) != 1:
            return False
        title = self._titles[0]
        if len(title.cells) > 1 or not title.touches(self._header):
            return False
        if not title.cells[0][0].isalnum():
            return False
        if self._quantities:
            return any(map(is_quantity, self._names_over_quantities()))
        return like_prose

    def _has_second_header(self) -> bool:
        if not self._quantities or len(self._body) < 3:
            return False
        row = self._body[0]
        if row.has_quantity:
            return False
        over_quantities = [row.cell(column) for column in self._quantities]
        labels = {fold(cell) for cell in over_quantities if not tells_of_no_value(cell)}
        fills_no_other_column = row.filled == sum(map(bool, over_quantities))
        only_units = bool(labels) and len(self._header.cells) > 1 and fills_no_other_column
        only_dashes = len(self._quantities) > 1 and set(row.cells) - {""} == {"-"}
        return len(labels) > 1 or only_units or only_dashes


def _shaped_like_their_columns(header: Row, body: list[Row]) -> list[bool]:
    """For each named column of addresses, codes or the like, whether its name is one more of them."""
    if not any(map(shape_of_value, header.cells)):  # as in nearly every header, whose columns then need no look
        return []
    are_alike = []
    for column, name in enumerate(header.cells):
        shape = usual_shape(row.cell(column) for row in body)
        if shape and not tells_of_no_value(name):
            are_alike.append(shape_of_value(name) == shape)
    return are_alike


def _rise(names: list[str]) -> bool:
    if len(names) < 2 or not all(map(str.isdecimal, names)):
        return False
    numbers = map(int, names)
    return all(number < following for number, following in pairwise(numbers))


def _count_upwards(names: list[str]) -> bool:
    for name, following in pairwise(names):
        if not name.isdecimal():
            return False
        if following != str(int(name) + 1):
            return False
    return len(names) > 1


def _fits_among(name: str, cells: list[str]) -> bool:
    """Whether a column's name could be one more of its values."""
    value = parse_number(name, ".")
    values = [parse_number(cell, ".") for cell in cells]
    name_is_date = math.isnan(value)
    cells_are_dates = math.isnan(values[0])
    if name and (name_is_date or cells_are_dates):
        return name_is_date and cells_are_dates
    magnitudes = list(map(abs, values))
    of_like_size = min(magnitudes) / 4 <= abs(value) <= max(magnitudes) * 4
    return of_like_size or value == min(values) - 1
