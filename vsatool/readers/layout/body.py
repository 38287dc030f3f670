"""What the lines below a header are: rows, comments, the header again, or notes below the table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from vsatool.core.errors import VsaError, setting, shown
from vsatool.readers.layout.evidence import ODD_CELL, Body, table_among
from vsatool.readers.layout.headers import TableHeader
from vsatool.readers.layout.rows import (
    TEXT,
    YEAR,
    Row,
    any_of,
    columns_of_quantities,
    first_block,
    is_quantity,
    is_usual_name,
    type_of,
)

_TYPICAL_ROWS = 20
_SENTENCE_WORDS = 8
_YEARS_APART = 5  # in a header, on average; numbers further apart only look like years
_ODDITIES_OF_A_NOTE = 2  # a row of data may well have one, such as a long name
_NOTE_START = re.compile(rf"{any_of('note_heading')} ?\d* ?:|{any_of('note_mark')}")
_NOTE_HEADING = re.compile(rf"{any_of('note_heading')}$|[*†]|.*:$")


class RowHabits(NamedTuple):
    """The habits of a table's rows. They are told from its first ones, so that every part reads by the same rules."""

    width: int
    fewest_cells: int  # in a row; less than the width if rows leave off empty cells
    header_cells: list[str]
    quantities: tuple[int, ...]  # the columns of numbers or dates
    has_hash_rows: bool  # data that starts with #
    has_gaps: bool  # blank lines between most rows
    has_lone_cells: bool  # rows that fill only one cell
    most_words: int  # in a cell of the first column

    def is_comment(self, cells: Sequence[str]) -> bool:
        """A row that starts with # but fits the table is data."""
        if not cells[0].startswith("#"):
            return False
        is_spaced = cells[0].startswith("# ")
        if len(cells) != self.width:
            could_be_row = self.has_hash_rows or self.fewest_cells <= len(cells) <= self.width
            return is_spaced or not could_be_row
        if not is_spaced or self.has_hash_rows:
            return False
        if 0 in self.quantities:
            return True
        is_padded = self.width > 1 and not any(cells[1:])
        has_quantity = any(is_quantity(cell.strip()) for cell in cells)
        lacks_quantities = bool(self.quantities) and not has_quantity
        return is_padded or lacks_quantities

    def is_header(self, cells: Sequence[str]) -> bool:
        if len(self.header_cells) < 2:
            return False
        if cells[0].strip() != self.header_cells[0]:
            return False
        return [cell.strip() for cell in cells] == self.header_cells

    def is_other_header(self, row: Row) -> bool:
        """Whether the row has words where the rows have quantities, or else names that are usual or the header's."""
        if row.filled < 2 or row.starts_with_hash or not row.may_be_names:
            return False
        if row.has_quantity:
            years = [int(cell) for cell in row.cells if YEAR.fullmatch(cell)]
            are_close = max(years) - min(years) < _YEARS_APART * len(years)
            return are_close and any(map(YEAR.fullmatch, self.header_cells))
        if self.quantities:
            types = {type_of(row.cell(column)) for column in self.quantities if row.cell(column)}
            return types == {TEXT}
        words = [cell.strip() for cell in row.cells if cell]
        new_words = (word for word in words if word not in self.header_cells)
        return all(" " not in word and is_usual_name(word) for word in new_words)

    def notes_below(self, rows: Sequence[Row], ends_in_newline: bool) -> Sequence[Row]:
        """Those of a file's last rows that are notes. The first of `rows` is never one."""
        start = len(rows)
        while start > 1 and self._may_be_note(rows[start - 1]):
            start -= 1
        for number in range(start, len(rows)):
            row = rows[number]
            set_off = not rows[number - 1].touches(row) and not self.has_gaps
            may_be_cut = number == len(rows) - 1 and not ends_in_newline
            if self._opens_notes(row, set_off, may_be_cut):
                return [] if table_among(rows[number:], number) else rows[number:]
        return []

    def _fits(self, row: Row) -> bool:
        return self.fewest_cells <= len(row.cells) and not any(row.cells[self.width :])

    def _may_be_note(self, row: Row) -> bool:
        is_labelled = row.filled == 2 and _NOTE_START.match(row.cell(0))
        if row.filled == 1 or is_labelled:
            return True
        if not self._fits(row):
            return sum(map(is_quantity, row.cells)) < 2 or row.filled == 2
        measures = [column for column in self.quantities if column]
        if measures:
            return not any(is_quantity(row.cell(column)) for column in measures)
        return row.filled == 2 and self.width > 3

    def _opens_notes(self, row: Row, set_off: bool, may_be_cut: bool) -> bool:
        """Whether the row is marked as a note, or is too odd for data. `set_off` says that a blank line is above it."""
        first_cell = next(filter(None, row.cells))
        is_marked = bool(_NOTE_START.match(first_cell))
        if self.width == 1:
            return is_marked and (set_off or bool(self.quantities))
        if set_off and (is_marked or _NOTE_HEADING.match(first_cell)):
            return True
        if self._fits(row) and row.filled > 1:
            return False
        if is_marked:
            return True
        is_stray = set_off and not self._fits(row)
        is_cut_row = may_be_cut and len(first_cell.split()) <= self.most_words
        oddities = [set_off, is_stray and not is_cut_row]
        if is_stray or (row.filled == 1 and not self.has_lone_cells):
            oddities += self._oddities_of_key(row)
        return sum(oddities) >= _ODDITIES_OF_A_NOTE and not row.starts_with_hash

    def _oddities_of_key(self, row: Row) -> list[bool]:
        """Whether the first cell is a word among quantities, is longer than any other, and is prose."""
        key = row.cells[0]
        words = len(key.split())
        is_sentence = words >= _SENTENCE_WORDS and key.endswith(".")
        is_far_longer = words > 2 * self.most_words + 3
        return [
            0 in self.quantities and key[:1].isalpha(),
            words > max(2, self.most_words),
            is_far_longer and (is_sentence or not self._fits(row)),
        ]


def refusing_second_table(rows: Iterable[Row], habits: RowHabits, place: str) -> Iterator[Row]:
    """The rows that are not blank. Names that stand above a row, and start a table, are an error."""
    above = None
    header = None
    for row in rows:
        if not any(map(str.strip, row.cells)):
            continue
        if header and header.touches(row) and row.filled > 1 and row.has_quantity == bool(habits.quantities):
            raise VsaError(
                f"{place} {header.first_line}: a second table starts, with {shown(header.text)}; put each in a file "
                f"of its own, or give {setting('header_row', header.first_line)} for this one, "
                f"or {setting('all_rows')} if the row is data"
            )
        header = row if above and _starts_table(row, above, habits) else None
        above = row
        yield row


def _starts_table(row: Row, above: Row, habits: RowHabits) -> bool:
    """The same header again only starts a page, unless it has a title. Another needs a gap, a title or its corner."""
    has_title = above.filled == 1 and not above.starts_with_hash
    is_set_off = not above.touches(row) and not habits.has_gaps
    starts_alike = row.cells[:1] == habits.header_cells[:1]
    has_same_corner = starts_alike and bool(row.cells[0] or row.has_quantity)
    is_new_header = has_same_corner and not habits.is_header(above.cells)
    if not (has_title or is_set_off or is_new_header):
        return False
    return has_title if habits.is_header(row.cells) else habits.is_other_header(row)


def skipped_below(notes: Sequence[Row], noun: str) -> str:
    """What the user is told of the notes below a table, whose rows are counted in `noun`s."""
    first, last = notes[0].first_line, notes[-1].last_line
    extent = f"{noun}s {first} to {last}" if last > first else f"{noun} {first}"
    start = shown(notes[0].text)
    return f"skipped the notes below the table ({extent}, from {start}); {setting('all_rows')} overrides this"


def habits_of(header: TableHeader, first_rows: Sequence[Row], may_stop_short: bool) -> RowHabits:
    width = len(header.names)
    header_cells = list(header.typed)
    rows = [row for row in first_rows if row.cells != header_cells]
    uncommented = [row for row in rows if not row.is_like_comment]
    plain = [row for row in uncommented if row.cell(0) != "#"] or rows
    whole = [row for row in plain if len(row.cells) >= width]
    typical = [row for row in whole if row.filled >= min(3, width)]
    last_line = typical[-1].first_line if typical else 0
    inner = [row for row in plain if row.first_line <= last_line]
    gaps = sum(not row.touches(below) for row, below in pairwise(inner))
    lone = [row for row in inner if row.filled == 1]
    first_cells = [row.cell(0) for row in typical or plain[:1]]
    records = [row for row in typical if not row.cells[0] or row.cells[:1] != header_cells[:1]]
    body = RowHabits(
        width=width,
        fewest_cells=width,
        header_cells=header_cells,
        quantities=tuple(columns_of_quantities(first_block(records)[:_TYPICAL_ROWS], width)),
        has_hash_rows=any(row.starts_with_hash for row in typical),
        has_gaps=gaps > max(1, len(inner) / 2),
        has_lone_cells=any(len(row.cells) > 1 for row in lone),
        most_words=max((len(cell.split()) for cell in first_cells), default=0),
    )
    if not may_stop_short:
        return body
    notes = body.notes_below(plain, ends_in_newline=True)
    table = plain[: len(plain) - len(notes)]
    data = [row for row in table if not body.is_comment(row.cells)]
    return body._replace(fewest_cells=_fewest_cells(data, width))


def _fewest_cells(rows: Sequence[Row], width: int) -> int:
    """The last row is no evidence of a habit, as the file may have been cut there."""
    widths = [len(row.cells) for row in rows[:-1]]
    short = [cells for cells in widths if cells < width]
    whole = [row for row in rows if len(row.cells) == width]
    writes_empty_cells = not all(row.cells[-1] for row in whole)
    least_share = 0.25 if writes_empty_cells else 0.05
    if len(short) < max(2, least_share * len(rows)):
        return width
    if _lines_of_broken_rows(rows, Body(whole, width)) > len(short) / 2:
        return width
    return min(short)


def _lines_of_broken_rows(rows: Sequence[Row], whole: Body) -> int:
    """How many short rows give one like the whole rows, if they are joined as if a cell held a line break."""
    record: list[str] = []
    short_lines = count = 0
    for row in rows:
        if record and len(record) + len(row.cells) - 1 <= whole.width:
            broken_cell = f"{record[-1]} {row.cells[0]}"
            record = [*record[:-1], broken_cell, *row.cells[1:]]
        else:
            record, short_lines = row.cells, 0
        short_lines += len(row.cells) < whole.width
        is_complete = short_lines and len(record) == whole.width
        if is_complete and whole.surprise(row._replace(cells=record)) < ODD_CELL - 1:
            count += short_lines
            short_lines = 0
    return count
