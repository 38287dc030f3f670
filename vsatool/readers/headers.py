"""Finding the header among a table's first rows, in delimited text and in workbooks."""

import math
from collections.abc import Iterable
from itertools import islice, pairwise
from typing import NamedTuple

from vsatool.analysis.numbers import is_missing, parse_number
from vsatool.analysis.tokens import fold
from vsatool.core.errors import VsaError, shown
from vsatool.core.messages import setting
from vsatool.readers.naming import check_width
from vsatool.readers.rows import Row, all_quantities, columns_of_quantities, is_quantity, is_year, usual_width
from vsatool.readers.subheaders import completes_names, is_unit, joined_names, subheaders
from vsatool.readers.titles import are_years, count_titles, leading_comments

__all__ = ["Header", "Row", "find_header", "sample"]

_SAMPLE_ROWS = 200
_COMMENT_ROWS = 2000
_BODY_ROWS = 20  # that a header is compared with
_MOST_UNITS = 40  # in a note


class Header(NamedTuple):
    names: tuple[str, ...]  # as typed, so perhaps blank or repeated
    data_line: int  # the first line below the header
    guesses: tuple[str, ...] = ()  # what was skipped or assumed
    typed: tuple[str, ...] = ()  # the header's own row, which a long table may repeat

    def notes(self, label: str) -> list[str]:
        return [f"{label}: {guess}" for guess in self.guesses]


def sample(rows: Iterable[Row], header_row: int | None) -> list[Row]:
    """The first rows that are not blank, from the header on if its line is given."""
    first_line = header_row or 0
    wanted = (row for row in rows if row.first_line >= first_line and any(row.cells))
    rows = list(islice(wanted, _SAMPLE_ROWS))
    while rows and rows[-1].starts_with_hash and len(rows) < _COMMENT_ROWS:  # a long preamble must not fill the sample
        more = list(islice(wanted, _SAMPLE_ROWS))
        if not more:
            break
        rows += more
    return rows


def find_header(
    name: str, noun: str, rows: list[Row], header_row: int | None, like_prose: bool = False, row_names: bool = False
) -> Header:
    """The header of the source `name`, from a `sample` of its rows, which are counted in `noun`s.

    `header_row` is the header's line, or 0 for a table with none. `like_prose` says that a space follows every
    separator, so that the rows may be sentences in one column. `row_names` says that the header may leave out the
    first column, as R's does.
    """
    if not rows and header_row:
        raise VsaError(f"{name}: has no {noun} {header_row}; check {setting('header_row')}")
    if not rows:
        raise VsaError(f"{name}: the file is empty")
    width = usual_width(rows)
    check_width(name, max(width, len(rows[0].cells)))
    if header_row == 0:
        return Header(("",) * width, 1)
    if header_row:
        return _header_at(rows[0], rows[1:], row_names)
    return _guess_header(name, noun, rows, like_prose, row_names)


def _guess_header(name: str, noun: str, rows: list[Row], like_prose: bool, row_names: bool) -> Header:
    comments = leading_comments(rows)
    rest = rows[len(comments) :]
    titles = rest[: count_titles(rest)]
    first, *below = rest[len(titles) :]
    skipped = comments + titles
    header = _header_at(first, below, row_names)
    first = first._replace(cells=list(header.names))
    body = [row for row in below if tuple(row.cells) != header.typed and not row.cells[0].startswith("# ")]
    lower = subheaders(first, body)
    guess = _Guess(f"{name}, {noun}", titles, first, body[len(lower) :])
    if lower:
        header = _with_subheaders(header, first, lower, noun)
    elif guess.is_surely_data(below_names=_ends_in_names(comments, first)):
        return _header_above_data(skipped, [first, *body], noun)
    else:
        guess.check(like_prose)
    return header._replace(guesses=_title_note(skipped, noun) + header.guesses)


def _header_at(header: Row, body: list[Row], row_names: bool) -> Header:
    typed = tuple(header.cells)
    if row_names and _leaves_out_row_names(header, body):
        return Header(("", *typed), header.last_line + 1, ("took the first cell of each row for its name",), typed)
    return Header(typed, header.last_line + 1, (), typed)


def _leaves_out_row_names(header: Row, body: list[Row]) -> bool:
    if len(body) < 2 or any(len(row.cells) != len(header.cells) + 1 for row in body):
        return False
    names_differ = len({row.cells[0] for row in body}) == len(body)
    return names_differ and any(row.cells[-1] for row in body)


def _with_subheaders(header: Header, upper: Row, lower: list[Row], noun: str) -> Header:
    remedy = f"{setting('header_row', upper.first_line)} reads it as data"
    names, guesses = list(header.names), list(header.guesses)
    for row in lower:
        place = f"{noun} {row.first_line}"
        if row is lower[0] and completes_names(upper, row):
            names = joined_names(upper, row)
            guesses.append(f"read {place} as a second row of names; {remedy}")
            continue
        described = [f"{name} {shown(cell)}" for name, cell in zip(names, row.cells, strict=False) if cell]
        listed = ", ".join(described[:_MOST_UNITS]) + (" and more" if len(described) > _MOST_UNITS else "")
        guesses.append(f"skipped {place}, of units or labels ({listed}); {remedy}")
    return Header(tuple(names), lower[-1].last_line + 1, tuple(guesses), header.typed)


def _header_above_data(skipped: list[Row], data: list[Row], noun: str) -> Header:
    """The names are in one of the last comments, or there are none."""
    width, data_line = usual_width(data), data[0].first_line
    comments = [_without_hash(row) for row in skipped[-2:] if row.starts_with_hash]
    fitting = [row for row in comments if len(row.cells) == width > 1 and not row.has_quantity]
    if not fitting:
        remedy = f"{setting('header_row', data_line)} overrides this"
        guess = f"found no header, and named the columns 'column 1' and so on; {remedy}"
        return Header(("",) * width, data_line, (*_title_note(skipped, noun), guess))
    ends_in_units = sum(map(is_unit, fitting[-1].cells)) >= width / 2
    names = fitting[0] if ends_in_units else fitting[-1]
    guess = f"took the names from the comment on {noun} {names.first_line}; {setting('header_row')} overrides this"
    above = [row for row in skipped if row.first_line < names.first_line]
    header = Header(tuple(names.cells), data_line, (*_title_note(above, noun), guess))
    units = [row for row in comments if row.first_line > names.first_line]
    return _with_subheaders(header, names, units, noun)._replace(data_line=data_line) if units else header


def _ends_in_names(comments: list[Row], below: Row) -> bool:
    if not comments:
        return False
    last = _without_hash(comments[-1])
    return len(last.cells) == len(below.cells) > 1 and not last.has_quantity


def _without_hash(row: Row) -> Row:
    first_cell = row.cells[0].lstrip("# ")
    return row._replace(cells=[first_cell, *row.cells[1:]] if first_cell else row.cells[1:])


def _title_note(titles: list[Row], noun: str) -> tuple[str, ...]:
    if not titles:
        return ()
    title = shown(titles[0].text)
    if len(titles) == 1 and titles[0].text.startswith("sep="):
        return ()
    extent = f" ({noun}s {titles[0].first_line} to {titles[-1].last_line})" if len(titles) > 1 else ""
    return (f"skipped the title {title} above the header{extent}; {setting('header_row')} overrides this",)


class _Guess:
    """A row that was taken for the header, and the reasons to doubt it."""

    def __init__(self, place: str, titles: list[Row], header: Row, body: list[Row]) -> None:
        self._place = place  # for a message, but for the number
        self._titles = titles
        self._header = header
        self._long_body = body
        self._body = [row for row in body[:_BODY_ROWS] if row.filled > 1 or header.filled == 1]
        # The body's first row is in doubt too, and left out.
        self._quantities = columns_of_quantities(self._body[1:], len(header.cells))

    def is_surely_data(self, below_names: bool) -> bool:
        """`below_names` says that the comment above could be the header."""
        names = [name for name in self._names_over_quantities() if not is_missing(name)]
        if not self._body or not all_quantities(names) or _count_upwards(names) or are_years(names):
            return False
        if self._titles and self._titles[-1].touches(self._header):  # which may be the header, misread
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
        words = {column: cell for column, cell in enumerate(self._header.cells) if cell and not is_quantity(cell)}
        recurring = 0
        for column, word in words.items():
            recurring += any(row.cell(column) == word for row in self._long_body)
        has_other_signs = len(words) > 2 or bool(self._quantities)
        return has_other_signs and recurring > len(words) * 0.7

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

    def _names_over_quantities(self) -> list[str]:
        return [self._header.cells[column] for column in self._quantities]

    def _header_is_data(self) -> bool:
        if not self._body:
            return False
        if not self._header.cells[0] and all(row.cells[0] for row in self._body):  # the corner of a cross table
            return False
        filled = list(filter(None, self._header.cells))
        if are_years(filled) or (_count_upwards(filled) and filled[0] == "0"):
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
        labels = {fold(cell) for cell in over_quantities if not is_missing(cell)}
        fills_no_other_column = row.filled == sum(map(bool, over_quantities))
        only_units = bool(labels) and len(self._header.cells) > 1 and fills_no_other_column
        only_dashes = len(self._quantities) > 1 and set(row.cells) - {""} == {"-"}
        return len(labels) > 1 or only_units or only_dashes


def _rise(names: list[str]) -> bool:
    if len(names) < 2 or not all(map(str.isdecimal, names)):
        return False
    return all(int(name) < int(following) for name, following in pairwise(names))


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
