"""Rows between a table's names and its data: units, questions, formats, or the lower half of the names."""

import re
from collections.abc import Sequence

from vsatool.readers.layout.rows import Row, columns_of_quantities, is_absent, is_quantity, tells_of_no_value

_MOST_ROWS = 3
_MOST_DETAILS = 10
_BODY_ROWS = 20
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%°$€£µ²³‰].*|[a-z]{1,4}\d?(?:[/ .][a-z]{1,4}-?\d|/[a-z]{1,4})|deg\w*|\w+_(?:north|east)"
    r"|[kcmn]?[mg]|[mk]?[lsw]|[kmg]wh?|[hk]?pa|m?bar|pp[mbt]|psu|utc|ft|lbs?|mph|ha|hr?|min|sec|yr|mo|usd|eur|gbp"
    r"|(?:meter|metre|year|day|hour|second|unit|dollar|person|tonne|thousand|million)s?|percent|number|count|anzahl"
    r"|celsius|kelvin|int|integer|float|double|numeric|date|datetime",
    re.IGNORECASE,
)
_FORMAT = re.compile(r"\d+[sdn]|[-=_]{2,}")  # of a column in an RDB file, or a rule
_AMOUNT = re.compile(r"-?[$€£¥₹] ?\d+[.,]\d\d\b")  # but £000 and $1,000s are units
_RULE = re.compile(r"-{3,}|={3,}")
_SURVEY_LABEL = re.compile(r'(?:Open-Ended )?Response|\{"ImportId".*')


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell))


def first_block(rows: Sequence[Row]) -> list[Row]:
    """The first rows of data, short of any notes below a small table."""
    block = list(rows[:2])
    for row in rows[2:_BODY_ROWS]:
        if row.filled == 1 and block[0].filled > 1:
            break
        block.append(row)
    return block


def subheaders(header: Row, body: Sequence[Row]) -> list[Row]:
    """The first rows of `body` that describe the columns. A row that could be data with odd cells is none."""
    width = len(header.cells)
    if width < 2:
        return [row for row in body[:1] if _RULE.fullmatch(row.text)]
    details = _details_of_series(header, body)
    if details:
        return details
    for count in range(min(_MOST_ROWS, len(body) - 1), 0, -1):
        rows, data = body[:count], first_block(body[count:])
        with_quantities = [row for row in rows[1:] if row.has_quantity]
        if not all(map(_is_formats, with_quantities)):
            continue
        if _all_describe(header, rows, data):
            return list(rows)
    return []


def _all_describe(header: Row, rows: Sequence[Row], data: Sequence[Row]) -> bool:
    if all(map(_is_formats, rows)):
        return True
    if any(row.has_quantity for row in rows):
        return False
    quantities = list(columns_of_quantities(data, len(header.cells)))
    if not quantities:
        return False
    first = rows[0]
    is_unlike_data = not first.cell(0) or bool(_labels(first, quantities))
    if is_unlike_data and completes_names(header, first):
        rows = rows[1:]
    return all(_describes(header, row, quantities) for row in rows)


def _is_formats(row: Row) -> bool:
    cells = list(filter(None, row.cells))
    if len(cells) < 2:
        return False
    if set("".join(cells)) == {"-"}:  # a rule is as long as its name, which may be one letter
        return set(cells) != {"-"}
    return all(map(_FORMAT.fullmatch, cells))


def _labels(row: Row, quantities: Sequence[int]) -> list[str]:
    return [row.cell(column) for column in quantities if not is_absent(row.cell(column))]


def _describes(header: Row, row: Row, quantities: Sequence[int]) -> bool:
    labels = _labels(row, quantities)
    is_out_of_place = not row.cells[0] or len(labels) > 1
    if is_out_of_place and any(map(_SURVEY_LABEL.fullmatch, row.cells)):
        return True
    if not labels or any(map(_starts_like_number, labels)):
        return False
    names = [_letters(header.cell(column)) for column in quantities]
    if names == [_letters(row.cell(column)) for column in quantities]:
        return True
    if all(map(tells_of_no_value, labels)):
        return False
    telling = [label for label in labels if is_unit(label) or label.endswith("?")]
    if len(telling) >= len(labels) / 2:
        return True
    all_differ = len(set(labels)) == len(labels) == len(quantities)
    phrases = [label for label in labels if " " in label]
    mostly_phrases = len(phrases) > len(labels) / 2
    return all_differ and len(labels) > 2 and mostly_phrases


def _starts_like_number(cell: str) -> bool:
    return cell[0].isdigit() or cell.startswith(("<", ">")) or bool(_AMOUNT.match(cell))


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def completes_names(header: Row, below: Row) -> bool:
    """Whether the header spans columns, as merged cells do, and the row below tells those apart."""
    names = header.cells
    if below.filled < 2:
        return False
    for column in range(2, len(names)):
        goes_on = names[column] in ("", names[column - 1])
        is_spanned = goes_on and any(names[1:column])
        if is_spanned and below.cell(column) and below.cell(column - 1):
            return True
    return _spans_first_columns(header, below)


def _spans_first_columns(header: Row, below: Row) -> bool:
    """A blank second name alone is weak evidence, so the row below must name every column, each differently."""
    if len(header.cells) < 3 or not header.cell(0) or header.cell(1) or header.filled < 2:
        return False
    lower_names = [below.cell(column) for column in range(len(header.cells))]
    if any(map(tells_of_no_value, lower_names)):
        return False
    return all(lower_names) and len(set(lower_names)) == len(lower_names)


def joined_names(header: Row, below: Row) -> list[str]:
    """The upper row is needed only where the lower one does not tell the columns apart."""
    lower_names = [below.cell(column) for column in range(len(header.cells))]
    if all(lower_names) and len(set(lower_names)) == len(lower_names):
        return lower_names
    names = []
    group = ""
    for column, upper in enumerate(header.cells):
        lower = below.cell(column)
        group = upper or group
        if lower and not _SURVEY_LABEL.fullmatch(lower):
            names.append(f"{group} {lower}".strip())
        else:
            names.append(upper)
    return names


def _details_of_series(header: Row, body: Sequence[Row]) -> list[Row]:
    """A time series may have rows such as `Unit,%` and `Release date,...` above its first period."""
    details = []
    for row in body[: _MOST_DETAILS + 1]:
        if is_quantity(row.cells[0]):
            break
        details.append(row)
    data = body[len(details) :][:_BODY_ROWS]
    if not 3 <= len(details) <= _MOST_DETAILS or len(data) < 3:
        return []
    periods = [row.cell(0) for row in data]
    if not all(period[:1].isdigit() for period in periods):
        return []
    quantities = [column for column in columns_of_quantities(data, len(header.cells)) if column]
    worded = [row for row in details if _labels(row, quantities) and not row.has_quantity]
    return details if len(worded) >= len(details) / 3 else []
