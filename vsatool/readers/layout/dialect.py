"""Telling the syntax and the header of delimited text from its first lines."""

import math
import re
from collections import Counter
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from vsatool.core import limits
from vsatool.core.errors import VsaError, setting, shown
from vsatool.readers.batching import check_width
from vsatool.readers.layout.headers import TableHeader, find_header, sample
from vsatool.readers.layout.rows import Row, columns_of_quantities, is_quantity, usual_width
from vsatool.readers.layout.splits import NEAR_TIE
from vsatool.readers.layout.syntax import END_OF_FILE, RULE, SPACES, WIDE_SPACES, BrokenQuote, Syntax, find_gutters

_DELIMITERS = ",\t;|"
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACES}
_EXCEL_HINT = re.compile(r'"?sep=(?P<delimiter>[^"\r\n])"?[\r\n]')
_SPACED_NUMBERS = re.compile(r" *(?:[-\d.]+ {2,}){2}")
_LINES_ABOVE_RULE = 30
_TYPED_ROWS = 10
_ALIGNED_LINES = 1000  # from which the columns' positions are told

# A separator's costs are in bits, as in `splits.py`, and chosen in the same way.
_MISFIT = 48  # for a row of another width, so that one header outweighs nearly anything in the cells
_DOUBLING = 8  # of the marks that are left in a row, or of its columns of quantities
_LEFT_OVER = re.compile(r'[,;|](?! )|\t|"')  # with a space after it, a mark is punctuation
_WEIGHTS = {"\t": 20, '"': 4}  # which cells seldom hold


class Dialect(NamedTuple):
    syntax: Syntax
    header: TableHeader
    first_rows: list[Row]  # below the header

    def notes(self, label: str) -> list[str]:
        notes = self.header.notes(label)
        if self.syntax.backslashes:
            notes.append(f"{label}: read backslashes as escapes, since the rows fit only then")
        if self.syntax.is_drawn:
            kind = "bars and rules" if self.syntax.ruled else "spaces"
            notes.append(f"{label}: read columns that are set apart by {kind}; {setting('delimiter')} overrides this")
        return notes


class _Cut(NamedTuple):
    """What a separator makes of a text's first rows."""

    syntax: Syntax
    share: float  # of the rows that it cuts into the usual number of cells
    whole_rows: list[Row]  # which are those rows


def sniff(name: str, text: str, delimiter: str | None, header_row: int | None) -> Dialect:
    """Whatever the settings `delimiter` and `header_row` leave open is told from `text`."""
    for candidate in _DELIMITERS + SPACES if delimiter is None else _checked_delimiter(delimiter):
        check_first_record(name, Syntax(candidate), text.encode())
    if delimiter is None:
        syntax = _guess_syntax(name, text, header_row)
    else:
        syntax = Syntax(_checked_delimiter(delimiter))
        if syntax.delimiter == SPACES:
            syntax = _best_spacing(text, header_row)
    if not syntax.is_drawn:
        syntax = _with_quoting(syntax, text, header_row)
    first_row = next(syntax.filled_rows(text), None)
    if first_row is None and len(text.strip()) > limits.CELL_CHARACTERS:
        raise VsaError(f"{name}: a cell of its first row passes the limit of {limits.CELL_CHARACTERS:,} characters")
    if first_row and not header_row:
        check_width(name, len(first_row.cells))
    rows = sample(syntax.filled_rows(text), header_row)
    like_prose = not syntax.is_drawn and _is_like_prose(text, syntax.delimiter)
    as_r_writes = text.startswith('"') or syntax.delimiter in ("\t", SPACES, WIDE_SPACES)
    header = find_header(name, "line", rows, header_row, like_prose, as_r_writes)
    return Dialect(syntax, header, [row for row in rows if row.first_line >= header.data_line])


def check_first_record(name: str, syntax: Syntax, data: bytes) -> None:
    if syntax.starts_too_wide(data):
        check_width(name, limits.SEPARATORS)


def _checked_delimiter(delimiter: str) -> str:
    if delimiter in _NAMED_DELIMITERS:
        return _NAMED_DELIMITERS[delimiter]
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise VsaError(
            f"{setting('delimiter')} must be one ASCII character or the word tab or space, not {shown(delimiter)}"
        )
    return delimiter


def _guess_syntax(name: str, text: str, header_row: int | None) -> Syntax:
    hint = _EXCEL_HINT.match(text)
    if hint:
        return Syntax(_checked_delimiter(hint["delimiter"]))
    cuts = {delimiter: _cut_by(Syntax(delimiter), text, header_row) for delimiter in _DELIMITERS}
    if cuts["|"].share > 0 and _is_ruled(text):
        return Syntax("|", ruled=True)
    fitting = [cut for cut in cuts.values() if cut.share >= 0.5]
    most_even = max(cuts.values(), key=lambda cut: cut.share)
    best = _cheapest(name, text, fitting) if fitting else most_even
    has_stray_tabs = best.syntax.delimiter == "\t" and _SPACED_NUMBERS.match(text)
    if not fitting or has_stray_tabs:
        spaced = _best_spacing(text, header_row)
        if spaced.gutters or _has_spaced_columns(spaced, text, header_row):
            return spaced
    return best.syntax


def _is_ruled(text: str) -> bool:
    """Whether the first line with a bar has a rule below it, and no line above opens a quote."""
    lines = text.split("\n", _LINES_ABOVE_RULE)[:_LINES_ABOVE_RULE]
    for line, below in pairwise(lines):
        if "|" in line:
            return bool(RULE.fullmatch(below))
        if '"' in line:
            break
    return False


def _uncommented(syntax: Syntax, text: str, header_row: int | None) -> list[Row]:
    rows = sample(syntax.filled_rows(text), header_row)
    plain = [row for row in rows if not row.starts_with_hash]
    return plain if len(plain) > 1 else rows


def _best_spacing(text: str, header_row: int | None) -> Syntax:
    """Cells are cut by position only where spaces give rows of different widths, or join columns that line up."""
    best = max(Syntax(SPACES), Syntax(WIDE_SPACES), key=lambda syntax: _cut_by(syntax, text, header_row).share)
    lines = _longest_block(text, header_row)
    widths = {len(row.cells) for row in best.rows("\n".join(lines))}
    gutters = find_gutters(lines)
    if not gutters:
        return best
    width = len(gutters) + 1
    word_counts = {len(line.split()) for line in lines[1:]}
    joins_columns = word_counts == {width} and max(widths) < width
    if len(widths) > 1 or joins_columns:
        return Syntax(WIDE_SPACES, gutters=gutters)
    return best


def _longest_block(text: str, header_row: int | None) -> list[str]:
    """The longest run of lines with no blank one, short of comments and rules."""
    start = (header_row or 1) - 1
    lines = re.split(r"\r\n?|\n", text.rstrip(END_OF_FILE))[start : start + _ALIGNED_LINES]
    uncommented = [line.rstrip() for line in lines if not line.startswith("#")]
    unruled = [line for line in uncommented if not RULE.fullmatch(line)]
    blocks = [list(block) for is_filled, block in groupby(unruled, bool) if is_filled]
    return max(blocks, key=len, default=[])


def _has_spaced_columns(syntax: Syntax, text: str, header_row: int | None) -> bool:
    """One column of names, dates or addresses has spaces too, so it takes more than rows of one width."""
    rows = _uncommented(syntax, text, header_row)
    width = usual_width(rows)
    whole = [row for row in rows if len(row.cells) == width]
    fewest_whole = max(2, 0.6 * len(rows))
    if width < 2 or len(whole) < fewest_whole:
        return False
    first, second = rows[:2]
    lines = re.split(r"\r\n?|\n", text)
    typed = [lines[row.first_line - 1].strip() for row in whole]
    if len(first.cells) == 1 and first.touches(second) and second is whole[0]:
        return False
    quotes_meet_spaces = all(re.search('" | "', line) for line in typed)
    if quotes_meet_spaces and text.startswith('"'):
        return True
    quantities = _quantities_in(whole)
    padded = [line for line in typed if "  " in line]
    if len(padded) > len(typed) / 2:
        return bool(quantities) or syntax.delimiter == WIDE_SPACES or width > 2
    if is_quantity(typed[-1]) and len(quantities) < width:
        return False
    is_headed = len(first.cells) in (width, width - 1)
    if len(quantities) == width:
        return True
    misfits = len(rows) - len(whole)
    return is_headed and len(quantities) > 1 and misfits <= 1


def _with_quoting(syntax: Syntax, text: str, header_row: int | None) -> Syntax:
    if syntax.delimiter == "\t":
        width = usual_width(_uncommented(syntax, text, header_row))
        syntax = syntax._replace(tabbed_width=width if width > 1 else 0)
    if any("\\" + character in text for character in ('"', syntax.delimiter)):
        escaped = syntax._replace(backslashes=True)
        if _whole_rows(escaped, text) > _whole_rows(syntax, text):
            return escaped
    return syntax


def _whole_rows(syntax: Syntax, text: str) -> int:
    """How many rows have the usual width, before any broken quote."""
    widths: Counter[int] = Counter()
    try:
        for row in islice(syntax.rows(text, strict=True), 20_000):
            widths[len(row.cells)] += bool(row.cells)
    except BrokenQuote:
        pass
    return max(widths.values(), default=0)


def _is_like_prose(text: str, delimiter: str) -> bool:
    return text.count(delimiter + " ") == text.count(delimiter)


def _cut_by(syntax: Syntax, text: str, header_row: int | None) -> _Cut:
    rows = _uncommented(syntax, text, header_row) if syntax.delimiter in text else []
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    width = max(widths, key=widths.__getitem__, default=0)
    whole = [row for row in rows if len(row.cells) == width]
    share = len(whole) / max(len(rows), 1)
    touching = (row.touches(below) for row, below in pairwise(whole[1:]))
    are_adjacent = len(whole) > 2 and all(touching)
    are_few = share < 0.5 and min(width, len(whole)) < 3
    is_rare = are_few and not (are_adjacent and _quantities_in(whole))
    if whole and len(rows[0].cells) == 1 and is_rare:  # one column, with the odd separator in its text
        return _Cut(syntax, -1, [])
    return _Cut(syntax, share, whole)


def _cost(cut: _Cut, text: str) -> float:
    """A cut pays for misfit rows, broken quotes and marks that are left in cells of text, and gains by quantities."""
    rows = cut.whole_rows[len(cut.whole_rows) // 2 :][:_TYPED_ROWS]
    suspects = [cell for row in rows for cell in row.cells if _LEFT_OVER.search(cell)]
    marks = [mark for cell in suspects if not is_quantity(cell) for mark in _LEFT_OVER.findall(cell)]
    left_over = sum(_WEIGHTS.get(mark, 1) for mark in marks) / len(rows)
    left_over += _is_like_prose(text, cut.syntax.delimiter)
    quantities = len(_quantities_in(cut.whole_rows))
    misfits = len(cut.whole_rows) * (1 / cut.share - 1)
    breaks_quotes = '"' in text and _whole_rows(cut.syntax, text) < len(rows)
    evenness = math.log2(1 + quantities) - math.log2(1 + left_over)
    return _MISFIT * (misfits + breaks_quotes) - _DOUBLING * evenness


def _cheapest(name: str, text: str, cuts: list[_Cut]) -> _Cut:
    """The best of the cuts that suit most rows. A near tie is refused."""
    if len(cuts) == 1:
        return cuts[0]
    costs = {cut.syntax: _cost(cut, text) for cut in cuts}
    best, rival, *_ = sorted(cuts, key=lambda cut: costs[cut.syntax])
    if costs[rival.syntax] - costs[best.syntax] < NEAR_TIE:
        first, second = (setting("delimiter", cut.syntax.delimiter.replace("\t", "tab")) for cut in (best, rival))
        raise VsaError(f"{name}: two separators fit its rows about equally well; give {first} or {second}")
    return best


def _quantities_in(rows: list[Row]) -> list[int]:
    """The columns of numbers or dates among rows of one width, told from the middle ones to avoid any header."""
    return columns_of_quantities(rows[len(rows) // 2 :][:_TYPED_ROWS], len(rows[0].cells))
