"""What the lines below a header are: rows, comments, the header again, another table, or notes below the table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from vsatool.core.errors import VsaError, setting, shown
from vsatool.readers.layout.headers import table_among
from vsatool.readers.layout.rows import ODD_CELL, TEXT, YEAR, Body, Row, any_of, is_quantity, is_usual_name, type_of
from vsatool.readers.layout.splits import Split

_SENTENCE_WORDS = 8
_YEARS_APART = 5  # in a header, on average; numbers further apart only look like years
_ODDITIES_OF_A_NOTE = 2  # a row of data may well have one, such as a long name
_NOTE_START = rf"{any_of('note_heading')} ?\d* ?:|{any_of('note_mark')}"
_NOTE_HEADING = rf"{any_of('note_heading')}$|[*†]|.*:$"


class RowHabits(NamedTuple):
    """The habits of a table's rows. They are told from its first ones, so that every part reads by the same rules."""

    width: int
    fewest_cells: int  # in a row; less than the width if rows leave off empty cells, or columns have no name
    header_cells: list[str]
    quantities: list[int]  # the columns of numbers or dates
    has_hash_rows: bool  # data that starts with #
    has_gaps: bool  # blank lines between most rows
    has_lone_cells: bool  # rows that fill only one cell
    most_words: int  # in a cell of the first column

    def fits(self, row: Row) -> bool:
        """A row may have blank cells past the header's end."""
        return self.fewest_cells <= row.width and not any(map(str.strip, row.cells[self.width :]))

    def is_comment(self, row: Row) -> bool:
        """A row that starts with # but fits the table is data."""
        if not row.starts_with_hash:
            return False
        if not row.is_like_comment:
            return not (self.has_hash_rows or self.fits(row))
        if row.width != self.width:
            return True
        is_padded = self.width > 1 and row.filled == 1
        has_quantity = any(is_quantity(cell.strip()) for cell in row.cells)
        lacks_quantities = 0 in self.quantities or (bool(self.quantities) and not has_quantity)
        return (is_padded or lacks_quantities) and not self.has_hash_rows

    def is_header(self, row: Row) -> bool:
        starts_alike = len(self.header_cells) > 1 and row.key.strip() == self.header_cells[0]
        return starts_alike and list(map(str.strip, row.cells)) == self.header_cells

    def refusing_second_table(self, rows: Iterable[Row], place: str) -> Iterator[Row]:
        """Passes on rows that are not blank. Names that stand above a row, and start a table, are an error."""
        above = header = None
        for row in rows:
            if header and header.touches(row) and row.filled > 1 and row.has_quantity == bool(self.quantities):
                raise VsaError(
                    f"{place} {header.first_line}: a second table starts, with {shown(header.text)}; put each in a "
                    f"file of its own, or give {setting('header_row', header.first_line)} for this one, "
                    f"or {setting('all_rows')} if the row is data"
                )
            header = row if above and self._starts_table(row, above) else None
            above = row
            yield row

    def _starts_table(self, row: Row, above: Row) -> bool:
        """The same header again only starts a page, unless it has a title. Another needs a gap, title or its corner."""
        has_title = above.filled == 1 and not above.starts_with_hash
        is_set_off = not above.touches(row) and not self.has_gaps
        starts_alike = row.cells[:1] == self.header_cells[:1]
        has_same_corner = starts_alike and bool(row.key or row.has_quantity)
        if not (has_title or is_set_off or (has_same_corner and not self.is_header(above))):
            return False
        return has_title if self.is_header(row) else self._is_other_header(row)

    def _is_other_header(self, row: Row) -> bool:
        """Whether the row has words where the rows have quantities, or else names that are usual or the header's."""
        if row.filled < 2 or row.starts_with_hash or not row.may_be_names:
            return False
        if row.has_quantity:
            years = [int(cell) for cell in row.cells if YEAR.fullmatch(cell)]
            are_close = max(years) - min(years) < _YEARS_APART * len(years)
            return are_close and any(map(YEAR.fullmatch, self.header_cells))
        if self.quantities:
            return {type_of(cell) for cell in map(row.cell, self.quantities) if cell} == {TEXT}
        new_words = set(map(str.strip, row.cells)) - {"", *self.header_cells}
        return all(" " not in word and is_usual_name(word) for word in new_words)

    def notes_below(self, rows: Sequence[Row], may_be_cut: bool = False) -> Sequence[Row]:
        """Those of a file's last rows that are notes. The first of `rows` is never one."""
        start = len(rows)
        while start > 1 and self._may_be_note(rows[start - 1]):
            start -= 1
        for number, row in enumerate(rows[start:], start):
            set_off = not rows[number - 1].touches(row) and not self.has_gaps
            if self._opens_notes(row, set_off, may_be_cut and row is rows[-1]):
                return [] if table_among(rows[number:], number) else rows[number:]
        return []

    def _may_be_note(self, row: Row) -> bool:
        if row.filled == 1 or (row.filled == 2 and re.match(_NOTE_START, row.key)):
            return True
        if not self.fits(row):
            return row.filled == 2 or sum(map(is_quantity, row.cells)) < 2
        if measures := [column for column in self.quantities if column]:
            return not any(is_quantity(row.cell(column)) for column in measures)
        return row.filled == 2 and self.width > 3

    def _opens_notes(self, row: Row, set_off: bool, may_be_cut: bool) -> bool:
        """Whether the row is marked as a note, or is too odd for data. `set_off` says that a blank line is above it."""
        first_cell = next(filter(None, row.cells))
        is_marked = bool(re.match(_NOTE_START, first_cell))
        if self.width == 1:
            return is_marked and (set_off or bool(self.quantities))
        if set_off and (is_marked or re.match(_NOTE_HEADING, first_cell)):
            return True
        if self.fits(row) and row.filled > 1:
            return False
        key = row.key
        words = len(key.split())
        is_stray = set_off and not self.fits(row)
        oddities = [set_off, is_stray and not (may_be_cut and words <= self.most_words)]
        if is_stray or (row.filled == 1 and not self.has_lone_cells):
            is_sentence = words >= _SENTENCE_WORDS and key.endswith(".")
            is_far_longer = words > 2 * self.most_words + 3
            is_prose = is_far_longer and (is_sentence or not self.fits(row))
            oddities += [0 in self.quantities and key[:1].isalpha(), words > max(2, self.most_words), is_prose]
        return is_marked or (sum(oddities) >= _ODDITIES_OF_A_NOTE and not row.starts_with_hash)


def skipped_below(notes: Sequence[Row], noun: str) -> str:
    """What the user is told of the notes below a table, whose rows are counted in `noun`s."""
    first, last = notes[0].first_line, notes[-1].last_line
    extent = f"{noun}s {first} to {last}" if last > first else f"{noun} {first}"
    start = shown(notes[0].text)
    return f"skipped the notes below the table ({extent}, from {start}); {setting('all_rows')} overrides this"


def habits_of(split: Split, first_rows: list[Row], may_stop_short: bool = False) -> RowHabits:
    width = len(split.names)
    header_cells = split.top.cells if split.has_header else []
    rows = [row for row in first_rows if row.first_line >= split.data_line and row.cells != header_cells]
    uncommented = [row for row in rows if not row.is_like_comment]
    plain = [row for row in uncommented if row.key != "#"] or rows
    whole = [row for row in plain if row.width >= width]
    typical = [row for row in whole if row.filled >= min(3, width)]
    last_line = typical[-1].first_line if typical else 0
    inner = [row for row in plain if row.first_line <= last_line]
    gaps = sum(not row.touches(below) for row, below in pairwise(inner))
    corner = split.top.key if split.has_header else ""
    records = [row for row in typical if not corner or row.key != corner]
    keys = [row.key for row in typical or plain[:1]]
    habits = RowHabits(
        width=width,
        fewest_cells=max((column for column, name in enumerate(split.names, 1) if name), default=width),
        header_cells=header_cells,
        quantities=Body(records, width).quantities,
        has_hash_rows=any(row.starts_with_hash for row in typical),
        has_gaps=gaps > max(1, len(inner) / 2),
        has_lone_cells=any(row.filled == 1 < row.width for row in inner),
        most_words=max((len(key.split()) for key in keys), default=0),
    )
    if not may_stop_short:
        return habits
    table = plain[: len(plain) - len(habits.notes_below(plain))]
    data = [row for row in table if not habits.is_comment(row)]
    return habits._replace(fewest_cells=min(habits.fewest_cells, _fewest_cells(data, width)))


def _fewest_cells(rows: list[Row], width: int) -> int:
    """The last row is no evidence of a habit, as the file may have been cut there."""
    short = [row.width for row in rows[:-1] if row.width < width]
    whole = [row for row in rows if row.width == width]
    writes_empty_cells = not all(row.cells[-1] for row in whole)
    least_share = 0.25 if writes_empty_cells else 0.05
    if len(short) < max(2, least_share * len(rows)):
        return width
    are_broken = _lines_of_broken_rows(rows, Body(whole, width)) > len(short) / 2
    return width if are_broken else min(short)


def _lines_of_broken_rows(rows: list[Row], whole: Body) -> int:
    """How many short rows give one like the whole rows, if they are joined as if a cell held a line break."""
    width = len(whole.columns)
    record: list[str] = []
    short_lines = count = 0
    for row in rows:
        if record and len(record) + row.width - 1 <= width:
            broken_cell = f"{record[-1]} {row.key}"
            record = [*record[:-1], broken_cell, *row.cells[1:]]
        else:
            record, short_lines = row.cells, 0
        short_lines += row.width < width
        is_complete = short_lines and len(record) == width
        if is_complete and whole.surprise(row._replace(cells=record)) < ODD_CELL - 1:
            count += short_lines
            short_lines = 0
    return count
