"""What the rows of data say of a row above them: whether it is more data, their names, or a description of them.

Costs are in bits of surprise, as in `splits.py`, which adds them up.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from vsatool.analysis.currencies import COMMON_CODE, SIGNS
from vsatool.analysis.numbers import parse_number
from vsatool.readers.layout.rows import (
    BLANK,
    QUANTITIES,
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

ODD_CELL = 6  # the most that a cell of data pays
_ODD_BLANK = 2
_ODD_YEAR = 3  # in a row of years, above numbers that are none
_USUAL_NAME = 2  # gained by each of the first two
_UNSEEN = 0.05  # the count of a type that a column has not shown
NO_HEADER = 4
_BLANK_NAMES = 9  # if all but the first are blank
VALUE_AS_NAME = 8
_REPEATED_NAME = 2  # for each of the first two
_RECURRING_NAME = 7
_NEW_WORD = 3  # in a column whose words recur
_BODY_ROWS = 20  # from which the columns' types are told

_UNIT = re.compile(f"{any_of('unit')}|(?i:{COMMON_CODE})")
_SURVEY_LABEL = re.compile(any_of("survey_label"))
_COLUMN_FORMAT = re.compile(any_of("column_format"))
_LIKE_A_NUMBER = re.compile(rf"(?!.{{0,3}}000s?$)[-+−]?(?:[{SIGNS}] ?)?[\d<>]")  # but £000 and $1,000s are units


class Body:
    """The rows that a split leaves for data, and the types in their columns."""

    def __init__(self, rows: list[Row], width: int) -> None:
        self.rows = [row for row in rows if not row.is_like_comment] or rows
        first_rows = first_block(self.rows[:_BODY_ROWS])
        self._typical = [row for row in first_rows if row.filled > 1] or first_rows
        self.width = width

    @cached_property
    def types(self) -> list[Counter[str]]:
        return [Counter(map(type_of, self.cells(column))) for column in range(self.width)]

    @cached_property
    def quantities(self) -> list[int]:
        return columns_of_quantities(self._typical, self.width)

    def cells(self, column: int) -> list[str]:
        return [row.cell(column) for row in self._typical]

    def has_values(self, column: int) -> bool:
        return any(self.cells(column))

    def surprise(self, row: Row) -> float:
        """What it costs to take the row for one more row of this data."""
        cost = 0.0
        for column, counts in enumerate(self.types):
            cell_type = type_of(row.cell(column))
            commonest = max(counts.values(), default=0)
            bits = math.log2((commonest + _UNSEEN) / (counts[cell_type] + _UNSEEN))
            is_about_blanks = cell_type == BLANK or counts[BLANK] == counts.total()
            cost += min(bits, _ODD_BLANK if is_about_blanks else ODD_CELL)
        return cost + _ODD_YEAR * len(self.odd_years(row))

    def odd_years(self, row: Row) -> list[int]:
        """The columns of other numbers in which a row that may be names has a year."""
        if not row.may_be_names:
            return []
        columns = [column for column in range(self.width) if YEAR.fullmatch(row.cell(column))]
        return [column for column in columns if not self._holds_years(column)]

    def _holds_years(self, column: int) -> bool:
        numbers = list(filter(is_quantity, self.cells(column)))
        return 2 * len(list(filter(YEAR.fullmatch, numbers))) >= len(numbers)

    def is_usual(self, cell: str, column: int) -> bool:
        """Whether at least half of the column's values have the cell's type."""
        counts = self.types[column]
        values = counts.total() - counts[BLANK]
        return counts[type_of(cell)] >= max(1, values / 2)

    def is_of_like_size(self, number: str, column: int) -> bool:
        sizes = np.abs([parse_number(cell, ".") for cell in self.cells(column)])
        size = abs(parse_number(number, "."))
        is_not_far_above = (size <= sizes * 4).any()
        is_not_far_below = (sizes / 4 <= size).any()
        return bool(is_not_far_above and is_not_far_below)


def blanks_cost(names: list[str], body: Body) -> float:
    """Columns with values should have names, but for the first, which is the corner of a cross table."""
    unnamed = [column for column, name in enumerate(names) if column and not name]
    with_values = sum(map(body.has_values, unnamed))
    return _BLANK_NAMES * (with_values / max(len(names) - 1, 1)) ** 2


def repeats_cost(names: list[str], body: Body) -> float:
    """Columns of quantities should have names of their own."""
    of_quantities = [names[column] for column in body.quantities if column < len(names)]
    named = list(filter(None, of_quantities))
    return _REPEATED_NAME * min(len(named) - len(set(named)), 2)


def values_cost(names: list[str], body: Body) -> float:
    """Names should not be numbers, dates or codes like those below them, unless they make a series."""
    alike = {}
    for column, name in enumerate(names[: body.width]):
        if type_of(name) not in (TEXT, BLANK) and body.is_usual(name, column):
            alike[column] = name
    is_cross_table = not names[0] and all(body.cells(0))
    if not alike or is_cross_table:
        return 0
    full_cost = VALUE_AS_NAME + len(alike) - 1
    if not all(name.isdecimal() and is_quantity(name) for name in alike.values()):
        return full_cost
    steps = {following - number for number, following in pairwise(map(int, alike.values()))}
    has_words = any(type_of(name) == TEXT for name in names)
    are_years = all(map(YEAR.fullmatch, alike.values()))
    rises = bool(steps) and min(steps) > 0
    falls = bool(steps) and max(steps) < 0
    if are_years and (rises or falls):
        return 0
    if steps == {1} or (are_years and len(names) == 1):
        return 0 if has_words or names[0] == "0" else NO_HEADER
    if has_words and (rises or (are_years and not steps)):  # sizes, ages or one year, if they stand out
        like_size = sum(body.is_of_like_size(name, column) for column, name in alike.items())
        return NO_HEADER * (like_size > len(alike) / 2)
    return full_cost


def recurrence_cost(names: list[str], body: Body) -> float:
    """Names should not come again in their columns. One repeat may be chance."""
    repeats = new_words = 0
    for column, name in enumerate(names):
        if not name or type_of(name) in QUANTITIES:
            continue
        counts = Counter(row.cell(column) for row in body.rows)
        is_tick_box = counts.keys() == {name, ""}  # of a survey, which holds its own name
        del counts[""]
        if name in counts and not is_tick_box:
            repeats += min(counts[name], 2)
        elif len(counts) < counts.total():
            new_words += 1
    return max(_RECURRING_NAME * (repeats - 1) - _NEW_WORD * new_words, 0)


def usual_names_gain(names: list[str]) -> float:
    """Single words such as `name` and `price` speak for a header."""
    single_words = [name for name in names[:_BODY_ROWS] if " " not in name]
    usual = list(filter(is_usual_name, single_words))
    return _USUAL_NAME * min(len(usual), 2)


def table_among(margin: Sequence[Row], table_size: int) -> Row | None:
    """The header of a table among titles or notes. Two columns are rather details, unless they rival the table."""
    blocks: list[list[Row]] = []
    for row in margin:
        above = blocks[-1][-1] if blocks else None
        if above is not None and above.touches(row) and above.filled == row.filled:
            blocks[-1].append(row)
        else:
            blocks.append([row])
    for top, *rows in blocks:
        is_long = 2 * len(rows) >= table_size
        is_large = top.filled > 2 or (top.filled == 2 and is_long)
        is_marked = top.starts_with_hash or top.cells[0].endswith(":")
        is_headed = len(rows) > 1 and top.may_be_names and not is_marked
        if is_large and is_headed and columns_of_quantities(rows, len(top.cells)):
            return top
    return None


def _labels(row: Row, body: Body) -> list[str]:
    """The row's words in the columns of quantities."""
    cells = [row.cell(column) for column in body.quantities]
    return [cell for cell in cells if type_of(cell) != BLANK]


def is_formats(row: Row) -> bool:
    """Single dashes are rather a row of no values, unless its key is blank."""
    cells = list(filter(None, row.cells))
    if len(row.cells) == 1:
        return row.text.startswith(("---", "===")) and bool(_COLUMN_FORMAT.fullmatch(row.text))
    if set(cells) == {"-"}:
        return not row.cells[0]
    return len(cells) > 1 and all(map(_COLUMN_FORMAT.fullmatch, cells))


def describes(names: list[str], row: Row, body: Body) -> bool:
    """Whether the row plainly holds formats, units, questions, phrases or the names again."""
    if is_formats(row):
        return True
    if row.has_quantity or not body.quantities or len(names) < 2:
        return False
    labels = _labels(row, body)
    is_out_of_place = not row.cells[0] or len(labels) > 1
    if is_out_of_place and any(map(_SURVEY_LABEL.fullmatch, row.cells)):
        return True
    if not labels or any(map(_LIKE_A_NUMBER.match, labels)):
        return False
    header = row._replace(cells=names)
    are_names = _letters(header, body.quantities) == _letters(row, body.quantities)
    phrases = [label for label in labels if " " in label]
    all_differ = len(set(labels)) == len(body.quantities) > 2
    are_phrases = all_differ and len(phrases) > len(labels) / 2
    has_only_labels = len(labels) == row.filled > 1
    lacks_key = not row.cells[0] and all(body.cells(0)) and has_only_labels
    return are_names or are_phrases or lacks_key or are_units(labels)


def are_units(cells: list[str]) -> bool:
    """Whether at least half of the cells are units or formats."""
    units = [cell for cell in cells if _UNIT.fullmatch(cell) or _COLUMN_FORMAT.fullmatch(cell)]
    return len(units) >= len(cells) / 2


def could_describe(row: Row, body: Body) -> bool:
    """Whether the row is as likely to hold unknown units or names as data with odd cells."""
    if row.has_quantity or len(body.rows) < 2 or row.filled < 2:
        return False
    labels = _labels(row, body)
    only_dashes = len(body.quantities) > 1 and set(row.cells) - {""} == {"-"}
    labels_differ = len(set(map(str.casefold, labels))) > 1
    return labels_differ or len(labels) == row.filled or only_dashes


def _letters(row: Row, columns: list[int]) -> list[str]:
    return [re.sub(r"[\W_]", "", row.cell(column).casefold()) for column in columns]


def are_details_of_series(rows: list[Row], body: Body) -> bool:
    """A time series may have rows such as `Unit,%` and `Release date,...` above its first period."""
    if min(len(rows), len(body.rows)) < 3:
        return False
    periods = body.cells(0)
    start_with_digits = all(period[:1].isdigit() for period in periods)
    if not start_with_digits or not is_quantity(periods[0]):
        return False
    measures = [row._replace(cells=["", *row.cells[1:]]) for row in rows]
    worded = [row for row in measures if _labels(row, body) and not row.has_quantity]
    return len(worded) >= len(rows) / 3


def completes_names(names: list[str], below: Row, body: Body) -> bool:
    """Whether the names span columns, as merged cells do, and the row below tells those apart."""
    is_unlike_data = not below.cell(0) or bool(_labels(below, body))
    quantities = [(cell, column) for column, cell in enumerate(below.cells[: body.width]) if is_quantity(cell)]
    is_usual = any(body.is_usual(cell, column) for cell, column in quantities)
    has_values = is_usual and not body.odd_years(below)
    if below.filled < 2 or has_values or not body.quantities or not is_unlike_data:
        return False
    start = 1  # of the span
    for column in range(2, len(names)):
        if names[column] not in ("", names[column - 1]):
            start = column
        elif names[start] and below.cell(start) and below.cell(column) not in ("", below.cell(start)):
            return True
    # A blank second name alone is weak evidence, so the row below must name every column.
    spans_first_columns = any(names[2:]) and bool(names[0]) and not names[1]
    has_no_blanks = BLANK not in map(type_of, below.cells)
    return spans_first_columns and has_no_blanks and _names_all(below, len(names))


def _names_all(row: Row, width: int) -> bool:
    names = {row.cell(column) for column in range(width)}
    return len(names - {""}) == width


def joined_names(names: list[str], below: Row) -> list[str]:
    """The upper names are needed only where the lower ones do not tell the columns apart."""
    if _names_all(below, len(names)):
        return below.cells[: len(names)]
    joined = []
    group = ""
    for column, upper in enumerate(names):
        lower = below.cell(column)
        group = upper or group
        is_telling = lower not in ("", upper) and not _SURVEY_LABEL.fullmatch(lower)
        joined.append(f"{group} {lower}".strip() if is_telling else upper)
    return joined
