"""What it costs to take a row for the names of the data below it, or for a description of them.

Costs are in bits of surprise, as in `splits.py`, which adds them up.
"""

import math
import re
from collections import Counter
from itertools import pairwise

from vsatool.analysis.currencies import COMMON_CODE, SIGNS
from vsatool.analysis.numbers import parse_number
from vsatool.readers.layout.rows import BLANK, TEXT, YEAR, Body, Row, is_listed, is_quantity, is_usual_name, type_of

NO_HEADER = 4  # since most tables have one
_BLANK_NAMES = 9  # if all but the first are blank
_VALUE_AS_NAME = 8
_REPEATED_NAME = 2  # for each of the first two
_RECURRING_NAME = 7
_NEW_WORD = 3  # in a column whose words recur
_USUAL_NAME = 2  # gained by each of the first two
_NAMES_LOOKED_UP = 20

_LIKE_A_NUMBER = rf"(?!.{{0,3}}000s?$)[-+−]?(?:[{SIGNS}] ?)?[\d<>]"  # but £000 and $1,000s are units


def names_cost(names: list[str], body: Body) -> float:
    """Names should be filled in, differ, and be unlike their data. If they are, words such as `price` gain."""
    named = {column: name for column, name in enumerate(names) if name}
    of_quantities = [named[column] for column in body.quantities if column in named]
    repeats = len(of_quantities) - len(set(of_quantities))
    cost = blanks_cost(names, body) + values_cost(names, body) + _recurrence_cost(names, body)
    cost += _REPEATED_NAME * min(repeats, 2)
    single_words = [name for name in names[:_NAMES_LOOKED_UP] if " " not in name]
    return cost or -_USUAL_NAME * min(sum(map(is_usual_name, single_words)), 2)


def blanks_cost(names: list[str], body: Body) -> float:
    """Columns with values should have names, but for the first, which is the corner of a cross table."""
    pairs = zip(names[1:], body.columns[1:], strict=False)
    unnamed = sum(any(cells) for name, cells in pairs if not name)
    return _BLANK_NAMES * (unnamed / max(len(names) - 1, 1)) ** 2


def values_cost(names: list[str], body: Body) -> float:
    """Names should not be numbers, dates or codes like those below them, unless they make a series."""
    values = body.values_in(names)
    is_cross_table = not names[0] and all(body.columns[0])
    if not values or is_cross_table:
        return 0
    full_cost = _VALUE_AS_NAME + len(values) - 1
    are_whole = all(map(str.isdecimal, values.values()))
    if not are_whole or not all(map(is_quantity, values.values())):
        return full_cost
    steps = {following - number for number, following in pairwise(map(int, values.values()))}
    has_words = TEXT in map(type_of, names)
    are_years = all(map(YEAR.fullmatch, values.values()))
    rises = bool(steps) and min(steps) > 0
    falls = bool(steps) and max(steps) < 0
    if are_years and (rises or falls):
        return 0
    if steps == {1} or (are_years and len(names) == 1):
        return 0 if has_words or names[0] == "0" else NO_HEADER
    if has_words and (rises or (are_years and not steps)):  # sizes, ages or one year, if they stand out
        alike = [name for column, name in values.items() if _is_of_like_size(name, body.columns[column])]
        return NO_HEADER * (len(alike) > len(values) / 2)
    return full_cost


def _is_of_like_size(number: str, cells: list[str]) -> bool:
    sizes = [abs(parse_number(cell, ".")) for cell in cells]
    is_not_far_above = any(int(number) <= 4 * size for size in sizes)
    is_not_far_below = any(int(number) >= size / 4 for size in sizes)
    return is_not_far_above and is_not_far_below


def _recurrence_cost(names: list[str], body: Body) -> float:
    """Names should not come again in their columns. One repeat may be chance."""
    repeats = new_words = 0
    for column, name in enumerate(names):
        if not name or is_quantity(name):
            continue
        counts = Counter(row.cell(column) for row in body.rows)
        is_tick_box = counts.keys() == {name, ""}  # of a survey, which holds its own name
        del counts[""]
        if name in counts and not is_tick_box:
            repeats += min(counts[name], 2)
        elif len(counts) < counts.total():
            new_words += 1
    return max(_RECURRING_NAME * (repeats - 1) - _NEW_WORD * new_words, 0)


def description_cost(names: list[str], row: Row, body: Body) -> float:
    """Nothing if the row plainly describes the columns. If it only may, as much as it costs as data, which is a tie."""
    if is_formats(row):
        return 0
    labels = body.labels_in(row)
    values = [cell for cell in row.cells if row.key or not is_listed(cell, "one_thousand")]
    if any(map(is_quantity, values)) or not body.quantities or len(names) < 2:
        return math.inf
    has_only_labels = len(labels) == row.filled > 1
    is_out_of_place = not row.key or len(labels) > 1
    if is_out_of_place and any(is_listed(cell, "survey_label") for cell in row.cells):
        return 0
    has_numbers = any(re.match(_LIKE_A_NUMBER, label) for label in labels)
    if labels and not has_numbers:
        are_names = _letters(body.labels_in(row._replace(cells=names))) == _letters(labels)
        all_differ = len(set(labels)) == len(body.quantities) > 2
        phrases = [label for label in labels if " " in label]
        are_phrases = all_differ and len(phrases) > len(labels) / 2
        lacks_key = has_only_labels and not row.key and all(body.columns[0])
        if are_names or are_phrases or lacks_key or are_units(labels):
            return 0
    labels_differ = len(set(map(str.casefold, labels))) > 1
    only_dashes = min(len(body.quantities), row.filled) > 1 and set(row.text.split()) == {"-"}
    is_doubtful = len(body.rows) > 1 and (labels_differ or has_only_labels or only_dashes)
    return body.surprise(row) if is_doubtful else math.inf


def _letters(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.casefold()) for cell in cells]


def is_formats(row: Row) -> bool:
    """Single dashes are rather a row of no values, unless its key is blank."""
    cells = list(filter(None, row.cells))
    if set(cells) == {"-"}:
        return not row.key
    is_enough = len(cells) > 1 or row.cells[-1].startswith(("---", "==="))
    return is_enough and all(is_listed(cell, "column_format") for cell in cells)


def are_units(cells: list[str]) -> bool:
    """Whether at least half of the cells are units, formats or currencies."""
    listed = [cell for cell in cells if is_listed(cell, "unit") or is_listed(cell, "column_format")]
    currencies = [cell for cell in cells if re.fullmatch(COMMON_CODE, cell, re.IGNORECASE)]
    return len(listed) + len(currencies) >= len(cells) / 2


def are_details_of_series(rows: list[Row], body: Body) -> bool:
    """A time series may have rows such as `Unit,%` and `Release date,...` above its first period."""
    start_with_digits = all(key[:1].isdigit() for key in body.columns[0])
    has_periods = start_with_digits and 0 in body.quantities
    if min(len(rows), len(body.rows)) < 3 or not has_periods:
        return False
    labelled = [row for row in rows if body.labels_in(row)[1:]]
    worded = [row for row in labelled if not row.has_quantity]
    return len(worded) >= len(rows) / 3


def completes_names(names: list[str], below: Row, body: Body) -> bool:
    """Whether the names span columns, as merged cells do, and the row below tells those apart."""
    is_unlike_data = not below.key or bool(body.labels_in(below))
    has_values = any(map(is_quantity, body.values_in(below.cells).values())) and not body.odd_years(below)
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
    return spans_first_columns and BLANK not in map(type_of, below.cells) and _names_all(below, len(names))


def _names_all(row: Row, width: int) -> bool:
    return len(set(row.cells[:width]) - {""}) == width


def joined_names(names: list[str], below: Row) -> list[str]:
    """The upper names are needed only where the lower ones do not tell the columns apart."""
    if _names_all(below, len(names)):
        return below.cells[: len(names)]
    joined = []
    group = ""
    for column, upper in enumerate(names):
        lower = below.cell(column)
        group = upper or group
        is_telling = lower not in ("", upper) and not is_listed(lower, "survey_label")
        joined.append(f"{group} {lower}".strip() if is_telling else upper)
    return joined
