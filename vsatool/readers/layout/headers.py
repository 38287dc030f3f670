"""Finding the header among a table's first rows, in delimited text and in workbooks."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from vsatool.core.errors import VsaError, shown
from vsatool.core.messages import setting
from vsatool.readers.batches.naming import check_width
from vsatool.readers.layout.header_guess import Guess
from vsatool.readers.layout.rows import Row, usual_width
from vsatool.readers.layout.subheaders import completes_names, is_unit, joined_names, subheaders
from vsatool.readers.layout.titles import count_titles, leading_comments

__all__ = ["Row", "TableHeader", "find_header", "sample"]

_SAMPLE_ROWS = 200
_COMMENT_ROWS = 2000
_MOST_UNITS = 40  # in a note


class TableHeader(NamedTuple):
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
) -> TableHeader:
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
        return TableHeader(("",) * width, 1)
    if header_row:
        return _header_at(rows[0], rows[1:], row_names)
    return _guess_header(name, noun, rows, like_prose, row_names)


def _guess_header(name: str, noun: str, rows: list[Row], like_prose: bool, row_names: bool) -> TableHeader:
    comments = leading_comments(rows)
    rest = rows[len(comments) :]
    titles = rest[: count_titles(rest)]
    first, *below = rest[len(titles) :]
    skipped = comments + titles
    header = _header_at(first, below, row_names)
    first = first._replace(cells=list(header.names))
    uncommented = [row for row in below if not row.is_like_comment]
    body = [row for row in uncommented if tuple(row.cells) != header.typed]
    lower = subheaders(first, body)
    guess = Guess(f"{name}, {noun}", titles, first, body[len(lower) :])
    if lower:
        header = _with_subheaders(header, first, lower, noun)
    elif guess.is_surely_data(below_names=_ends_in_names(comments, first)):
        return _header_above_data(skipped, [first, *body], noun)
    else:
        guess.check(like_prose)
    return header._replace(guesses=_title_note(skipped, noun) + header.guesses)


def _header_at(header: Row, body: list[Row], row_names: bool) -> TableHeader:
    typed = tuple(header.cells)
    if row_names and _leaves_out_row_names(header, body):
        return TableHeader(("", *typed), header.last_line + 1, ("took the first cell of each row for its name",), typed)
    return TableHeader(typed, header.last_line + 1, (), typed)


def _leaves_out_row_names(header: Row, body: list[Row]) -> bool:
    widths = {len(row.cells) for row in body}
    if len(body) < 2 or widths != {len(header.cells) + 1}:
        return False
    names_differ = len({row.cells[0] for row in body}) == len(body)
    last_cells = [row.cells[-1] for row in body]
    return names_differ and any(last_cells)


def _with_subheaders(header: TableHeader, upper: Row, lower: list[Row], noun: str) -> TableHeader:
    remedy = f"{setting('header_row', upper.first_line)} reads it as data"
    names, guesses = list(header.names), list(header.guesses)
    for row in lower:
        place = f"{noun} {row.first_line}"
        if row is lower[0] and completes_names(upper, row):
            names = joined_names(upper, row)
            guesses.append(f"read {place} as a second row of names; {remedy}")
            continue
        described = [f"{name} {shown(cell)}" for name, cell in zip(names, row.cells, strict=False) if cell]
        listed = ", ".join(described[:_MOST_UNITS])
        if len(described) > _MOST_UNITS:
            listed += " and more"
        guesses.append(f"skipped {place}, of units or labels ({listed}); {remedy}")
    return TableHeader(tuple(names), lower[-1].last_line + 1, tuple(guesses), header.typed)


def _header_above_data(skipped: list[Row], data: list[Row], noun: str) -> TableHeader:
    """The names are in one of the last comments, or there are none."""
    width, data_line = usual_width(data), data[0].first_line
    comments = [_without_hash(row) for row in skipped[-2:] if row.starts_with_hash]
    worded = [row for row in comments if not row.has_quantity]
    fitting = [row for row in worded if len(row.cells) == width]
    if width == 1 or not fitting:
        remedy = f"{setting('header_row', data_line)} overrides this"
        guess = f"found no header, and named the columns 'column 1' and so on; {remedy}"
        return TableHeader(("",) * width, data_line, (*_title_note(skipped, noun), guess))
    ends_in_units = sum(map(is_unit, fitting[-1].cells)) >= width / 2
    names = fitting[0] if ends_in_units else fitting[-1]
    guess = f"took the names from the comment on {noun} {names.first_line}; {setting('header_row')} overrides this"
    above = [row for row in skipped if row.first_line < names.first_line]
    header = TableHeader(tuple(names.cells), data_line, (*_title_note(above, noun), guess))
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
    first, last = titles[0].first_line, titles[-1].last_line
    extent = f" ({noun}s {first} to {last})" if len(titles) > 1 else ""
    return (f"skipped the title {title} above the header{extent}; {setting('header_row')} overrides this",)
