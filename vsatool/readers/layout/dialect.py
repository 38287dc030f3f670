"""Telling the syntax of delimited text from its first lines."""

import io
import math
import re
from collections import Counter
from contextlib import suppress
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from vsatool.core.errors import VsaError, setting, shown
from vsatool.readers.layout.headers import sample
from vsatool.readers.layout.rows import Body, Row, is_quantity
from vsatool.readers.layout.splits import NEAR_TIE
from vsatool.readers.layout.syntax import (
    END_OF_FILE,
    RULE,
    SPACES,
    WIDE_SPACES,
    BrokenQuote,
    Syntax,
    find_flush_right_gutters,
    find_gutters,
)

_DELIMITERS = ",\t;|"
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACES}
_EXCEL_HINT = re.compile(r'"?sep=(?P<delimiter>[^"\r\n])"?[\r\n]')
_SPACED_NUMBERS = re.compile(r" *(?:[-\d.]+ {2,}){2}")
_TYPED_ROWS = 10
_RULED_LINES = 30  # among which a drawn table has its header and its rule
_ALIGNED_LINES = 1000  # from which the columns' positions are told
_QUOTED_ROWS = 20_000  # in which quotes are checked

# A separator's costs are in bits, as in `splits.py`, and chosen in the same way.
_MISFIT = 48  # for a row of another width, so that one header outweighs nearly anything in the cells
_DOUBLING = 8  # of the marks that are left in a row, or of its columns of quantities
_LEFT_OVER = re.compile(r'[,;|](?! )|\t|"')  # with a space after it, a mark is punctuation
_WEIGHTS = {"\t": 20, '"': 4}  # which cells seldom hold


class _Cut(NamedTuple):
    """What a separator makes of a text's first rows."""

    syntax: Syntax
    rows: list[Row]
    whole: list[Row]  # which have the usual number of cells, and more than one

    @property
    def middle(self) -> Body:
        """Some whole rows from below any header."""
        return Body(self.whole[len(self.whole) // 2 :][:_TYPED_ROWS], self.whole[0].width)

    @property
    def share(self) -> float:
        """Of the rows that are whole. It is negative for one column with the odd separator in its text."""
        if not self.whole:
            return 0
        share = len(self.whole) / len(self.rows)
        are_few = share < 0.5 and min(self.whole[0].width, len(self.whole)) < 3
        if not are_few or self.rows[0].width > 1:
            return share
        touching = (row.touches(below) for row, below in pairwise(self.whole[1:]))
        are_adjacent = len(self.whole) > 2 and all(touching)
        return share if are_adjacent and self.middle.quantities else -1


def find_syntax(name: str, text: str, delimiter: str | None, header_row: int | None) -> Syntax:
    """Whatever the setting `delimiter` leaves open is told from `text`, from the line `header_row` on."""
    if delimiter is None and (hint := _EXCEL_HINT.match(text)):
        delimiter = hint["delimiter"]
    candidates = _DELIMITERS + SPACES if delimiter is None else _checked_delimiter(delimiter)
    for candidate in candidates:
        Syntax(candidate).check_first_record(name, text.encode())
    if header_row:
        text = "".join(io.StringIO(text, newline="").readlines()[header_row - 1 :])
    if candidates == SPACES:
        return _best_spacing(text)
    syntax = _guess_syntax(name, text) if delimiter is None else Syntax(candidates)
    if syntax.delimiter == "\t" and (whole := _cut_by(syntax, text).whole):
        syntax = syntax._replace(tabbed_width=whole[0].width)
    has_escapes = '\\"' in text or "\\" + syntax.delimiter in text
    if has_escapes and not syntax.is_drawn:
        return max(syntax, syntax._replace(backslashes=True), key=lambda rival: _sound_rows(rival, text))
    return syntax


def _checked_delimiter(delimiter: str) -> str:
    if delimiter in _NAMED_DELIMITERS:
        return _NAMED_DELIMITERS[delimiter]
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise VsaError(
            f"{setting('delimiter')} must be one ASCII character or the word tab or space, not {shown(delimiter)}"
        )
    return delimiter


def _guess_syntax(name: str, text: str) -> Syntax:
    if _is_ruled(text) and _cut_by(Syntax("|"), text).share > 0:
        return Syntax("|", ruled=True)
    cuts = [_cut_by(Syntax(delimiter), text) for delimiter in _DELIMITERS]
    fitting = [cut for cut in cuts if cut.share >= 0.5]
    most_even = max(cuts, key=lambda cut: cut.share)
    best = _cheapest(name, text, fitting) if len(fitting) > 1 else most_even
    has_stray_tabs = best.syntax.delimiter == "\t" and _SPACED_NUMBERS.match(text)
    if not fitting or has_stray_tabs:
        spaced = _best_spacing(text)
        if spaced.gutters or _has_spaced_columns(_cut_by(spaced, text), text):
            return spaced
    return best.syntax


def _is_ruled(text: str) -> bool:
    """Whether the first line with a bar comes early and has a rule below it, and no line above opens a quote."""
    lines = text.split("\n", _RULED_LINES)[:_RULED_LINES]
    for line, below in pairwise(lines):
        if "|" in line:
            return bool(RULE.fullmatch(below))
        if '"' in line:
            break
    return False


def _cut_by(syntax: Syntax, text: str) -> _Cut:
    rows = sample(syntax.filled_rows(text)) if syntax.delimiter in text else []
    uncommented = [row for row in rows if not row.starts_with_hash]
    if len(uncommented) > 1:
        rows = uncommented
    widths = Counter(row.width for row in rows if row.width > 1)
    width = max(widths, key=widths.__getitem__, default=0)
    return _Cut(syntax, rows, [row for row in rows if row.width == width])


def _cheapest(name: str, text: str, cuts: list[_Cut]) -> _Cut:
    """The best of several cuts that suit most rows. A near tie is refused."""
    costs = {cut.syntax: _cost(cut, text) for cut in cuts}
    best, rival, *_ = sorted(cuts, key=lambda cut: costs[cut.syntax])
    if costs[rival.syntax] - costs[best.syntax] < NEAR_TIE:
        first, second = (setting("delimiter", cut.syntax.delimiter.replace("\t", "tab")) for cut in (best, rival))
        raise VsaError(f"{name}: two separators fit its rows about equally well; give {first} or {second}")
    return best


def _cost(cut: _Cut, text: str) -> float:
    """A cut pays for misfit rows, broken quotes and marks that are left in cells of text, and gains by quantities."""
    middle = cut.middle
    words = [cell for row in middle.rows for cell in row.cells if not is_quantity(cell)]
    marks = [mark for cell in words for mark in _LEFT_OVER.findall(cell)]
    left_over = sum(_WEIGHTS.get(mark, 1) for mark in marks) / len(middle.rows)
    left_over += cut.syntax.is_punctuation_in(text)
    misfits = len(cut.rows) - len(cut.whole)
    breaks_quotes = '"' in text and _sound_rows(cut.syntax, text) < len(middle.rows)
    evenness = math.log2(1 + len(middle.quantities)) - math.log2(1 + left_over)
    return _MISFIT * (misfits + breaks_quotes) - _DOUBLING * evenness


def _sound_rows(syntax: Syntax, text: str) -> int:
    """How many rows have the usual width, before any broken quote."""
    widths: Counter[int] = Counter()
    with suppress(BrokenQuote):
        widths.update(row.width for row in islice(syntax.rows(text, strict=True), _QUOTED_ROWS))
    return max(widths.values(), default=0)


def _best_spacing(text: str) -> Syntax:
    """Cells are cut by position only where spaces give rows of different widths, or miscut columns that line up."""
    best = max(Syntax(SPACES), Syntax(WIDE_SPACES), key=lambda syntax: _cut_by(syntax, text).share)
    lines = _longest_block(text)
    flush = Syntax(WIDE_SPACES, gutters=find_flush_right_gutters(lines))
    if flush.gutters:
        cut_alike = _filled_cells(flush, lines) == _filled_cells(best, lines)
        spaces_suffice = cut_alike and _has_spaced_columns(_cut_by(best, text), text)
        return best if spaces_suffice else flush
    gutters = find_gutters(lines)
    if not gutters:
        return best
    widths = {row.width for row in best.rows("\n".join(lines))}
    word_counts = {len(line.split()) for line in lines[1:]}
    width = len(gutters) + 1
    joins_columns = word_counts == {width} and max(widths) < width
    if len(widths) > 1 or joins_columns:
        return Syntax(WIDE_SPACES, gutters=gutters)
    return best


def _filled_cells(syntax: Syntax, lines: list[str]) -> list[str]:
    return [cell for row in syntax.rows("\n".join(lines)) for cell in row.cells if cell]


def _longest_block(text: str) -> list[str]:
    """The longest run of lines with no blank one, short of comments and rules."""
    lines = re.split(r"\r\n?|\n", text.rstrip(END_OF_FILE))[:_ALIGNED_LINES]
    uncommented = [line.rstrip() for line in lines if not line.startswith("#")]
    plain = [line for line in uncommented if not RULE.fullmatch(line)]
    blocks = [list(block) for is_filled, block in groupby(plain, bool) if is_filled]
    return max(blocks, key=len, default=[])


def _has_spaced_columns(cut: _Cut, text: str) -> bool:
    """One column of names, dates or addresses has spaces too, so it takes more than rows of one width."""
    if len(cut.whole) < max(2, 0.6 * len(cut.rows)):
        return False
    first, width, quantities = cut.rows[0], cut.whole[0].width, len(cut.middle.quantities)
    if first.width == 1 and first.touches(cut.whole[0]):
        return False
    lines = re.split(r"\r\n?|\n", text)
    typed = [lines[row.first_line - 1].strip() for row in cut.whole]
    quotes_meet_spaces = all(re.search('" | "', line) for line in typed)
    are_quoted = quotes_meet_spaces and text.startswith('"')
    if are_quoted or quantities == width:
        return True
    padded = [line for line in typed if "  " in line]
    if len(padded) > len(typed) / 2:
        return quantities > 0 or width > 2 or cut.syntax.delimiter == WIDE_SPACES
    misfits = len(cut.rows) - len(cut.whole)
    is_headed = first.width in (width, width - 1) and misfits <= 1
    return is_headed and quantities > 1 and not is_quantity(typed[-1])
