"""How delimited text is cut into records and cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, zip_longest
from typing import NamedTuple

from vsatool.core import limits
from vsatool.readers.batching import check_width
from vsatool.readers.files.shards import after_last_line
from vsatool.readers.layout.rows import TEXT, Row, is_quantity, type_of

SPACES = " "  # as a delimiter: any run of white space
WIDE_SPACES = "  "  # two or more, so that a cell may hold single ones
RULE = re.compile(r"[ |+:]*+[-=_]{2}[-=_ |+:]*+[\r\n]*")  # a line drawn across a table
END_OF_FILE = "\x1a"  # as DOS programs mark it

Gutters = tuple[tuple[int, int], ...]  # the start and stop of each gap between columns, which is blank in every line

_FEWEST_ALIGNED_LINES = 3
_END = r"(?:\r\n?|\n)"
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
_SPACED_CELL = re.compile(rf"{_QUOTED}(?!\S)|\S+")
_TABBED_CELL = re.compile(rf"\t( *+{_QUOTED} *+(?=\t|\Z)|[^\t]*+)")
_WHOLLY_QUOTED = re.compile(_QUOTED)


class BrokenQuote(Exception):
    """Its arguments are the record's line, and the `csv` module's words."""


class Syntax(NamedTuple):
    delimiter: str
    backslashes: bool = False  # escape quotes and delimiters
    ruled: bool = False  # a table drawn with bars and dashes, as by Markdown or psql
    tabbed_width: int = 0  # of a TSV's rows, by which a stray quote is told from one that opens a cell of many lines
    gutters: Gutters = ()  # between columns that are told by their position
    keeps_spaces: bool = False  # at the start of a cell

    @property
    def is_drawn(self) -> bool:
        """Whether the text was laid out for the eye. Each line is then one record."""
        return self.ruled or self.delimiter in (SPACES, WIDE_SPACES)

    def is_punctuation_in(self, text: str) -> bool:
        """Whether a space follows every separator, as in prose."""
        return not self.is_drawn and text.count(self.delimiter + " ") == text.count(self.delimiter)

    def rows(self, text: str, first_line: int = 1, strict: bool = False) -> Iterator[Row]:
        """The records, some perhaps blank, with cells as typed. Only a `strict` reading minds broken quotes."""
        text = text.rstrip(END_OF_FILE)
        if text.isspace():
            return iter(())
        if self.is_drawn:
            return self._drawn_rows(text, first_line)
        if self.tabbed_width and not self.backslashes and '"' in text:
            return self._tabbed_rows(text, first_line)
        return self._csv_rows(text, first_line, strict)

    def filled_rows(self, text: str, first_line: int = 1) -> Iterator[Row]:
        """The rows that are not blank, read leniently and trimmed, to tell the layout from."""
        with suppress(BrokenQuote):  # the real reading names the fault
            for first, last, cells in self.rows(text, first_line):
                trimmed = list(map(str.strip, cells))
                if any(trimmed):
                    yield Row(first, last, trimmed)

    def after_last_record(self, data: bytes) -> int:
        """Where the last whole record ends. As in the `csv` module, a quote counts only at the start of a cell."""
        end = after_last_line(data)
        has_escapes = self.backslashes and b"\\" in data
        if self.is_drawn or not (b'"' in data or has_escapes):
            return end
        is_tabbed = self.tabbed_width and not self.backslashes
        record = self._tabbed_record(_END) if is_tabbed else self._csv_record()
        records = re.compile(rb"(?:%s)++" % record.encode()).match(data, 0, end)
        return records.end() if records else 0

    def check_first_record(self, name: str, data: bytes) -> None:
        """Refuses a first record, whole or not, with so many separators that cutting it up would fill the memory."""
        gap = re.escape(self.delimiter[0])
        cell = rf'(?:{_QUOTED}|(?!"))[^{gap}\r\n]*+'
        if len(data) > limits.SEPARATORS and re.match(rf"(?:{cell}{gap}){{{limits.SEPARATORS}}}+".encode(), data):
            check_width(name, limits.SEPARATORS)

    def _csv_record(self) -> str:
        gap = re.escape(self.delimiter)
        quoted, bare = _QUOTED, rf"[^{gap}\r\n]*+"
        if self.backslashes:
            quoted = r'"(?:[^"\\]++|\\[\s\S]|"")*+"'
            bare = rf"(?:[^{gap}\r\n\\]++|\\[^\r]|\\)*+"
        cell = rf' *+(?:{quoted}|(?!")){bare}'
        return rf"(?:# [^\r\n]*+|{cell}(?:{gap}{cell})*+){_END}"

    def _tabbed_record(self, end: str) -> str:
        """A line is a record by itself if it and the next are whole rows, or if its quotes are not those of CSV."""
        whole_row = rf"(?:[^\t\r\n]*+\t){{{self.tabbed_width - 1}}}[^\t\r\n]*+"
        cell = rf'(?: *+{_QUOTED} *+|(?! *+")[^\t\r\n]*+)'
        by_itself = rf"{whole_row}{_END}(?=[\r\n]*+{whole_row}{end})"
        quoted = rf"{cell}(?:\t{cell})*+{end}"
        # In the middle of a file, a cell that is still open may be closed by bytes that are yet to come.
        still_open = rf'(?!(?:{cell}\t)*+ *+"[^"]*+(?:""[^"]*+)*+\Z)' if end == _END else ""
        return rf"{by_itself}|{quoted}|{still_open}[^\r\n]*+{end}"

    def _tabbed_rows(self, text: str, line: int) -> Iterator[Row]:
        for match in re.finditer(self._tabbed_record(rf"(?:{_END}|\Z)"), text):
            record = match[0].rstrip("\r\n")
            breaks = record.count("\n") + record.count("\r") - record.count("\r\n")
            cells = record.split("\t")
            if '"' in record:
                is_plain = not breaks and len(cells) == self.tabbed_width
                cells = list(map(_unquoted, cells if is_plain else _TABBED_CELL.findall("\t" + record)))
            yield Row(line, line + breaks, cells)
            line += breaks + 1

    def _drawn_rows(self, text: str, first_line: int) -> Iterator[Row]:
        for number, line in enumerate(io.StringIO(text, newline=""), first_line):
            if not RULE.fullmatch(line):
                yield Row(number, number, self._drawn_cells(line))

    def _drawn_cells(self, line: str) -> list[str]:
        if self.gutters and (cells := _cut_at(line, self.gutters)):
            return cells
        line = line.strip()
        if self.delimiter == SPACES:
            return list(map(_unquoted, _SPACED_CELL.findall(line)))
        if self.delimiter == WIDE_SPACES:
            return list(map(_unquoted, re.split(r"\s{2,}|\t", line)))
        return [cell.replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)]

    def _csv_rows(self, text: str, first_line: int, strict: bool) -> Iterator[Row]:
        csv.field_size_limit(limits.CELL_CHARACTERS)
        if self.backslashes:
            text = re.sub(r"(?s)\\(.)", self._escape, text)
        line = first_line
        escape = "\\" if self.backslashes else None

        def lines() -> Iterator[str]:
            for number, typed in enumerate(io.StringIO(text, newline=""), first_line):
                may_be_comment = number == line and typed.startswith("# ")
                yield self._with_closed_quotes(typed) if may_be_comment else typed

        source = lines() if "# " in text else io.StringIO(text, newline="")
        skip = not self.keeps_spaces or self._has_spaces_before_a_quote(text)
        reader = csv.reader(source, delimiter=self.delimiter, skipinitialspace=skip, strict=strict, escapechar=escape)
        try:
            for cells in reader:
                following = first_line + reader.line_num
                if cells:
                    yield Row(line, following - 1, cells)
                line = following
        except csv.Error as error:
            raise BrokenQuote(line, str(error)) from None

    def _has_spaces_before_a_quote(self, text: str) -> bool:
        """Such a quote opens a cell only if the spaces are skipped."""
        gap = re.escape(self.delimiter)
        up_to_it = rf'(?:(?:{_QUOTED}|(?! +"))[^{gap}\r\n]*+[{gap}\r\n])*+ +"'
        return ' "' in text and re.match(up_to_it, text) is not None

    def _with_closed_quotes(self, line: str) -> str:
        """A quote in a comment must not take in the rows below it."""
        try:
            next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            return line.replace('"', "'")
        return line

    def _escape(self, match: re.Match[str]) -> str:
        """The `csv` module would drop the backslash before any character. MySQL writes \\N for no value."""
        if match[1] in "\"'\\\n" + self.delimiter:
            return match[0]
        return "" if match[1] == "N" else "\\" + match[0]


def _unquoted(cell: str) -> str:
    trimmed = cell.strip()
    return trimmed[1:-1].replace('""', '"') if _WHOLLY_QUOTED.fullmatch(trimmed) else cell


def find_gutters(lines: list[str]) -> Gutters:
    """The gutters of a header and its rows, or none if the lines are not plainly a table."""
    if len(lines) < _FEWEST_ALIGNED_LINES or "\t" in "".join(lines):
        return ()
    header, *body = lines
    under_header, under_body = _inked([header]), _inked(body)
    gutters: Gutters = ()
    for gap in re.finditer(r"(?<=x)( +)(x+)", _inked(lines)):
        following = slice(*gap.span(2))
        is_second_word = "x" not in under_header[following] or "x" not in under_body[following]
        if len(gap[1]) > 1 or not is_second_word:
            gutters += (gap.span(1),)
    if not any(stop - start > 1 for start, stop in gutters):
        return ()
    names = _cut_at(header, gutters) or [""]
    spans_columns = any("  " in name for name in names)
    return gutters if all(names) and not spans_columns else ()


def find_flush_right_gutters(lines: list[str]) -> Gutters:
    """The gutters of a table whose cells end where their names do, as pandas prints it, or none for any other text."""
    are_even = len(lines) >= _FEWEST_ALIGNED_LINES and len(set(map(len, lines))) == 1
    if not are_even or "  " not in lines[0] or "\t" in "".join(lines):
        return ()
    header, *body = lines
    gaps = [gap.span() for gap in re.finditer(r"(?<=x) +", _inked(lines))]
    gutters: Gutters = ()
    for start, stop in gaps:
        name_ends, *cells_end = (line[start - 1] != " " for line in lines)
        if name_ends and all(cells_end):
            gutters += ((start, stop),)
        elif name_ends and any(cells_end):  # either a column with blanks, or a name of two words
            return ()
    first_stop = gutters[0][0] if gutters else len(header)
    first_cells = [line[:first_stop] for line in body]
    unnamed = [(start, stop) for start, stop in gaps if header[:start].isspace()]
    if after_index := [gap for gap in unnamed if _follows_index(gap, first_cells)]:
        gutters = (after_index[0], *gutters)
    if not gutters:
        return ()
    cells = [cell for line in lines for cell in _cut_at(line, gutters) or []]
    spans_columns = any("  " in cell for cell in cells)
    return () if spans_columns else gutters


def _follows_index(gap: tuple[int, int], cells: list[str]) -> bool:
    """Whether the gap parts the rows' names from their first values. One space does so only if it shows their type."""
    if any(cell.startswith(" ") for cell in cells):  # an index is flush left
        return False
    start, stop = gap
    names_differ = len({cell[:start] for cell in cells}) == len(cells)
    is_wide = any("  " in cell[start - 1 : stop + 1] for cell in cells)
    values = [cell[stop:] for cell in cells]
    return is_wide or (names_differ and _count_types(values) > _count_types(cells))


def _count_types(cells: list[str]) -> int:
    """How many cells are no plain text. A quantity counts twice, as `0 2024-01-01` has the shape of a phone number."""
    trimmed = map(str.strip, cells)
    return sum((type_of(cell) != TEXT) + is_quantity(cell) for cell in trimmed)


def _inked(lines: list[str]) -> str:
    """An x at each position where some line is not blank, and a space at any other."""
    positions = map("".join, zip_longest(*lines, fillvalue=" "))
    return "".join(" " if marks.isspace() else "x" for marks in positions)


def _cut_at(line: str, gutters: Gutters) -> list[str] | None:
    """The line's cells, or None if a word lies across a gutter. A long cell may reach into one."""
    padded = line.rstrip().ljust(gutters[-1][1])
    cuts = [0]
    for start, stop in gutters:
        gaps = re.findall(" +", padded[start:stop])
        if not gaps:
            return None
        cuts.append(padded.index(max(gaps), start))
    cuts.append(len(padded))
    return [padded[start:stop].strip() for start, stop in pairwise(cuts)]
