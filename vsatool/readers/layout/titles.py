"""Telling the titles, comments and details above a header from the table."""

from itertools import chain, pairwise, takewhile

from vsatool.analysis.numbers import is_missing
from vsatool.readers.layout.rows import Row, columns_of_quantities, is_period, is_quantity, is_year, usual_width
from vsatool.readers.layout.subheaders import first_block

_TITLE_ROWS = 60
_BODY_ROWS = 20


def leading_comments(rows: list[Row]) -> list[Row]:
    """A header may start with #, and so may rows: `#,name` above `#1,Ann`."""
    hashed = list(takewhile(lambda row: row.starts_with_hash, rows))
    rest = rows[len(hashed) :]
    if not hashed or not rest:
        return []
    width = usual_width(rest)
    body_has_quantities = any(row.has_quantity for row in rest[:_BODY_ROWS])
    while hashed and _fits_table(hashed[-1], width):
        last = hashed[-1]
        if _starts_like_a_sentence(last) and body_has_quantities:
            break
        if len(hashed) > 1 and rest[0].has_quantity and not last.has_quantity:
            break
        hashed.pop()
    return hashed


def _fits_table(row: Row, width: int) -> bool:
    return len(row.cells) == width and row.filled >= min(2, width)


def _starts_like_a_sentence(row: Row) -> bool:
    """`# of rooms` is rather the name of a column."""
    first_cell = row.cells[0]
    return first_cell.startswith("# ") and not first_cell.startswith("# of ")


def _usual_fill(rows: list[Row]) -> int:
    """How many cells are filled in the row of the median cell."""
    fills = sorted(chain.from_iterable([row.filled] * row.filled for row in rows))
    median_row = sorted(row.filled for row in rows)[len(rows) // 2]
    fuller_rows = sum(row.filled > 1 for row in rows)
    is_one_column = median_row == 1 and fuller_rows < 3
    return max(1 if is_one_column else fills[len(fills) // 2], rows[1].filled)


def _is_names(row: Row) -> bool:
    """Whether the row holds only words, but for years in order or periods such as 2019 Q4."""
    quantities = list(filter(is_quantity, row.cells))
    periods = set(filter(is_period, quantities))
    are_periods = len(periods) == len(quantities) > 1
    return not quantities or are_years(quantities) or are_periods


def are_years(names: list[str]) -> bool:
    in_order = sorted(set(names))
    is_ordered = names in (in_order, in_order[::-1])
    return len(names) > 1 and is_ordered and all(map(is_year, names))


def count_titles(rows: list[Row]) -> int:
    """How many rows stand above the header: titles, comments and lines such as `Exported by:,Ann`."""
    if len(rows) < 2:
        return 0
    usual_fill, width = _usual_fill(rows), usual_width(rows)
    count = _rows_above_set_off_names(rows, width)
    if count:
        return count
    for number, (row, below) in enumerate(pairwise(rows[: _TITLE_ROWS + 1])):
        lone = _is_lone_cell(row, usual_fill)
        if lone and _heads_unnamed_columns(row, below):
            break
        over_one_column = number == 0 and usual_fill == 1 and _starts_with_set_off_phrase(rows)
        remark = _is_remark(row) and row.filled < usual_fill
        narrow = len(row.cells) < width - 1 and len(below.cells) == width and _is_names(below)
        if lone or remark or over_one_column or narrow or _is_comment_over_names(row, below, rows[-1]):
            count = number + 1
        elif row.filled >= usual_fill or _heads_data(row, below, width):
            break
        elif _ends_block_of_details(row, below):
            count = number + 1
    return count


def _rows_above_set_off_names(rows: list[Row], width: int) -> int:
    """A title may be as wide as the table. The header is then the row of names right above the first row of values."""
    candidates = enumerate(rows[:_TITLE_ROWS])
    first_data = next((number for number, row in candidates if len(row.cells) == width and row.has_quantity), 0)
    if first_data < 2:
        return 0
    above, names = rows[first_data - 2 : first_data]
    is_set_off = above.filled == 1 or not above.touches(names)
    if not is_set_off or len(above.cells) == width or names.filled != width:
        return 0
    data = [row for row in rows[first_data:] if row.cells != names.cells]
    quantities = columns_of_quantities(first_block(data), width)
    are_named = not any(is_missing(names.cells[column]) for column in quantities)
    return first_data - 1 if quantities and are_named else 0


def _heads_data(row: Row, below: Row, width: int) -> bool:
    """Whether the row is a header though it leaves some names blank, so that no title can lie below it."""
    is_whole = len(row.cells) == width and row.filled > max(2, width / 2)
    return is_whole and row.touches(below)


def _is_lone_cell(row: Row, usual_fill: int) -> bool:
    """Whether the row fills one cell where others fill more. `,name` is rather a header over an index and a column."""
    if row.filled != 1 or usual_fill == 1:
        return False
    return bool(row.cells[0]) or len(row.cells) > 2


def _heads_unnamed_columns(row: Row, below: Row) -> bool:
    if not below.cells[0] or len(row.cells) != len(below.cells):
        return False
    return row.touches(below) and not _is_names(below)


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
    return not row.touches(below) and row.filled < below.filled and _is_names(below)
