"""Finding the header among a table's first rows, in delimited text and in workbooks."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import islice, pairwise
from typing import NamedTuple

from vsatool.analysis.dates import read_date
from vsatool.analysis.numbers import is_missing, parse_number, read_number
from vsatool.analysis.tokens import fold
from vsatool.core.errors import VsaError, shown
from vsatool.core.messages import setting
from vsatool.readers.naming import check_width

_SAMPLE_ROWS = 200
_TITLE_ROWS = 30
_BODY_ROWS = 20  # that a header is compared with
_LONGEST_QUANTITY = 59


class Row(NamedTuple):
    first_line: int  # in a sheet, both are the row's number
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_quantity(self) -> bool:
        return any(map(_is_quantity, self.cells))

    def touches(self, below: "Row") -> bool:
        """Whether no blank line lies between the two."""
        return below.first_line == self.last_line + 1


class Header(NamedTuple):
    names: tuple[str, ...]  # as typed, so perhaps blank or repeated
    data_line: int  # the first line below the header
    title: str = ""  # what was skipped above the header

    def notes(self, label: str) -> list[str]:
        if not self.title:
            return []
        remedy = f"{setting('header_row')} overrides this"
        return [f"{label}: skipped the title {shown(self.title)} above the header; {remedy}"]


def sample(rows: Iterable[Row], header_row: int | None) -> list[Row]:
    """The first rows that are not blank, from the header on if its line is given."""
    first_line = header_row or 0
    wanted = (row for row in rows if row.first_line >= first_line and any(row.cells))
    return list(islice(wanted, _SAMPLE_ROWS))


def find_header(name: str, noun: str, rows: list[Row], header_row: int | None, like_prose: bool = False) -> Header:
    """The header of the source `name`, from a `sample` of its rows, which are counted in `noun`s.

    `header_row` is the header's line, or 0 for a table with none. `like_prose` says that a space follows every
    separator, so that the rows may be sentences in one column.
    """
    if not rows and header_row:
        raise VsaError(f"{name}: has no {noun} {header_row}; check {setting('header_row')}")
    if not rows:
        raise VsaError(f"{name}: the file is empty")
    widths = Counter(len(row.cells) for row in rows)
    [(width, _)] = widths.most_common(1)
    check_width(name, max(width, len(rows[0].cells)))
    if header_row == 0:
        return Header(("",) * width, 1)
    title_count = 0
    if header_row is None:
        title_count = _count_titles(rows)
        _Guess(f"{name}, {noun}", rows, title_count).check(like_prose)
    header = rows[title_count]
    return Header(tuple(header.cells), header.last_line + 1, _title(rows[:title_count]))


def _title(titles: list[Row]) -> str:
    if not titles:
        return ""
    title = " ".join(filter(None, titles[0].cells))
    only_separator_hint = len(titles) == 1 and title.startswith("sep=")
    return "" if only_separator_hint else title


def _is_quantity(cell: str) -> bool:
    """Whether the cell is a number or a date."""
    if len(cell) > _LONGEST_QUANTITY:
        return False
    is_number = any(read_number(cell, mark) is not None for mark in ".,")
    return is_number or any(read_date(cell))


def _all_quantities(cells: Iterable[str]) -> bool:
    """Whether every cell is a number, a date or blank."""
    return all(_is_quantity(cell) for cell in cells if cell)


def _count_titles(rows: list[Row]) -> int:
    """How many rows stand above the header: titles, comments and lines such as `Exported by:,Ann`."""
    if len(rows) < 2:
        return 0
    fills = sorted(row.filled for row in rows)
    usual_fill = max(fills[len(rows) // 2], rows[1].filled)
    count = 0
    for number, (row, below) in enumerate(pairwise(rows[: _TITLE_ROWS + 1])):
        lone = _is_lone_cell(row, usual_fill)
        if lone and _heads_unnamed_columns(row, below):
            break
        over_one_column = number == 0 and usual_fill == 1 and _starts_with_set_off_phrase(rows)
        remark = _is_remark(row) and row.filled < usual_fill
        if lone or remark or over_one_column or _is_comment_over_names(row, below, rows[-1]):
            count = number + 1
        elif row.filled >= usual_fill:
            break
        elif _ends_block_of_details(row, below):
            count = number + 1
    return count


def _is_lone_cell(row: Row, usual_fill: int) -> bool:
    """Whether the row fills one cell where others fill more. `,name` is rather a header over an index and a column."""
    if row.filled != 1 or usual_fill == 1:
        return False
    return bool(row.cells[0]) or len(row.cells) > 2


def _heads_unnamed_columns(row: Row, below: Row) -> bool:
    return len(row.cells) == len(below.cells) and row.touches(below) and below.has_quantity


def _is_remark(row: Row) -> bool:
    first_cell = row.cells[0]
    return first_cell.startswith(("#", "//", "sep=")) or first_cell.endswith(":")


def _starts_with_set_off_phrase(rows: list[Row]) -> bool:
    """Whether the first row has several words, and a blank line below it though the next row has none."""
    if len(rows) < 3:
        return False
    first, second, third = rows[:3]
    second_runs_on = third.first_line == second.first_line + 1
    return " " in first.cells[0] and not first.touches(second) and second_runs_on


def _is_comment_over_names(row: Row, below: Row, last: Row) -> bool:
    """A comment may hold as many separators as the header, and a header may itself start with `# `."""
    return row.cells[0].startswith("# ") and last.has_quantity and not below.has_quantity


def _ends_block_of_details(row: Row, below: Row) -> bool:
    """Whether a blank line sets the row off from a fuller one of names."""
    return not row.touches(below) and row.filled < below.filled and not below.has_quantity


class _Guess:
    """A row that was taken for the header, and the reasons to doubt it."""

    def __init__(self, place: str, rows: list[Row], title_count: int) -> None:
        self._place = place  # for a message, but for the number
        self._titles = rows[:title_count]
        self._header = rows[title_count]
        self._body = rows[title_count + 1 :][:_BODY_ROWS]
        self._quantities = self._columns_of_quantities()

    def check(self, like_prose: bool) -> None:
        """Refuses a header that could as well be data, or that goes on for a second row."""
        line = self._header.first_line
        if self._header_is_data():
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

    def _columns_of_quantities(self) -> dict[int, list[str]]:
        """The cells of each column that holds only numbers or dates. The body's first row is in doubt, and left out."""
        width = min(len(row.cells) for row in [self._header, *self._body])
        columns = {}
        for column in range(width):
            cells = [row.cells[column] for row in self._body[1:]]
            present = [cell for cell in cells if not is_missing(cell)]
            if present and _all_quantities(present):
                columns[column] = present
        return columns

    def _names_over_quantities(self) -> list[str]:
        return [self._header.cells[column] for column in self._quantities]

    def _header_is_data(self) -> bool:
        if not self._body:
            return False
        if _all_quantities(self._header.cells):
            return True
        return not self._titles and self._header_is_like_body()

    def _header_is_like_body(self) -> bool:
        """Whether columns of numbers or dates start with one more such value. Names like 2019, 2020 are none."""
        names = self._names_over_quantities()
        if not _all_quantities(names) or _count_upwards(names):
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
            return any(map(_is_quantity, self._names_over_quantities()))
        return like_prose

    def _has_second_header(self) -> bool:
        if not self._quantities or len(self._body) < 3:
            return False
        row = self._body[0]
        if row.has_quantity:
            return False
        over_quantities = [row.cells[column] for column in self._quantities]
        labels = {fold(cell) for cell in over_quantities if not is_missing(cell)}
        fills_no_other_column = row.filled == sum(map(bool, over_quantities))
        only_units = bool(labels) and len(self._header.cells) > 1 and fills_no_other_column
        only_dashes = len(self._quantities) > 1 and set(row.cells) - {""} == {"-"}
        return len(labels) > 1 or only_units or only_dashes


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
