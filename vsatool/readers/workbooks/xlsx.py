"""What calamine does not tell of an .xlsx sheet: how its numbers are shown, and which cells hold formulas.

Merged cells are noted too, since calamine would parse the sheet once more for them. The sheet is searched, not parsed:
a parser's call for each element takes four times as long as calamine's whole reading.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import IO
from xml.etree import ElementTree

from vsatool.readers.extractors.packages import Package
from vsatool.readers.workbooks.number_formats import EPOCH_1900, EPOCH_1904, NumberFormat, format_of
from vsatool.readers.workbooks.sheets import Markup, Merge

_READ_BYTES = 1 << 20
_PREFIX = re.compile(rb"(?<=<)[\w.-]++:|(?<=</)[\w.-]++:")
_UNUSUAL_CELL = re.compile(rb'<c(?! r="[A-Z])[\s/>]')
_ROW_OR_CELL = re.compile(rb"<(row|c)(?=[\s/>])([^<>]*+)")
_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""")
# These take a cell's reference to be its first attribute, as `_with_references` sees to.
_CELL = rb'<c r="([A-Z]++)(\d++)"'
_NOT_EMPTY = rb"[^<>]*+(?<!/)>(?!\s*+</c)"
_LAST_FILLED_CELL = re.compile(rb"(?s).*" + _CELL + _NOT_EMPTY)
_FORMULA = re.compile(_CELL + rb"""(?![^<>]*\st=["']str)[^<>]*+>\s*+<f[\s/>]""")
_MERGE = re.compile(rb"""<mergeCell\s[^<>]*?ref=["']([A-Za-z]{1,3})(\d{1,9}):([A-Za-z]{1,3})(\d{1,9})["']""")
_BUILT_IN_CODES = {  # by their ids; each says as much as the standard's own code
    **dict.fromkeys([9, 10], "0%"),
    **dict.fromkeys([5, 6, 7, 8, 42, 44], "$0"),
    **dict.fromkeys([*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd"),
    **dict.fromkeys([*range(18, 22), *range(32, 36), 45, 46, 47], "hh:mm"),
}


class Book:
    """The parts of an .xlsx workbook, which are found by their relationships."""

    def __init__(self, package: Package, part: str) -> None:
        self._package = package
        workbook = ElementTree.fromstring(package.read(part))
        self._sheets = {sheet.get("name"): sheet for sheet in workbook.iterfind("{*}sheets/{*}sheet")}
        self._links = package.links(part)
        styles = next((link.part for link in self._links if link.kind == "styles"), "xl/styles.xml")
        flags = {properties.get("date1904") for properties in workbook.iterfind("{*}workbookPr")}
        epoch = EPOCH_1904 if flags & {"1", "true"} else EPOCH_1900
        self._formats = _formats_by_style(package.read(styles), epoch) if styles in package else {}

    def markup(self, sheet_name: str) -> Markup:
        [link_id] = [value for key, value in self._sheets[sheet_name].items() if key.endswith("}id")]
        parts = {link.id: link.part for link in self._links}
        markup = Markup()
        with self._package.open(parts[link_id]) as file:
            for xml in _with_references(_whole_rows(file)):
                _note_extent(markup, xml)
                self._note_formats(markup, xml)
                if b"<f" in xml:
                    markup.formulas += [(int(row), _column_number(letters)) for letters, row in _FORMULA.findall(xml)]
                for left, top, right, bottom in _MERGE.findall(xml):
                    markup.merges.append(Merge(int(top), _column_number(left), int(bottom), _column_number(right)))
        return markup

    def _note_formats(self, markup: Markup, xml: bytes) -> None:
        """Only the cells whose style matters are looked for. One that names no style has the first."""
        if b"0" in self._formats:
            style = rb"""(?:[^<>]*?\ss=["'](\d+))?"""
        else:
            style = rb"""[^<>]*?\ss=["'](%s)["']""" % b"|".join(self._formats)
        cells = re.findall(_CELL + style + _NOT_EMPTY, xml) if self._formats else []
        if cells:
            letters, rows, styles = zip(*cells, strict=True)
            markup.formatted_rows += map(int, rows)
            markup.formatted_columns += map(_column_number, letters)
            markup.formats += [self._formats.get(style or b"0") for style in styles]


def _formats_by_style(part: bytes, epoch: datetime) -> dict[bytes, NumberFormat]:
    """The number formats that change what is read, by the index of their style."""
    styles = ElementTree.fromstring(part)
    codes = {entry.get("numFmtId"): entry.get("formatCode") for entry in styles.iterfind("{*}numFmts/{*}numFmt")}
    formats = {}
    for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        format_id = style.get("numFmtId", "0")
        number_format = format_of(codes.get(format_id) or _BUILT_IN_CODES.get(int(format_id), ""), epoch)
        if number_format != NumberFormat():
            formats[b"%d" % index] = number_format
    return formats


@cache
def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number


def _whole_rows(file: IO[bytes]) -> Iterator[bytes]:
    """A sheet's XML in blocks that end with a row, and with no prefixes on its tags."""
    rest = b""
    while more := file.read(max(_READ_BYTES, len(rest))):
        rows, tag_end, rest = (rest + more).rpartition(b"row>")
        yield _PREFIX.sub(b"", rows + tag_end) if rows.endswith(b":") else rows + tag_end
    yield _PREFIX.sub(b"", rest)


def _with_references(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Puts each cell's reference first. A row or cell that does not give its place comes after the last."""
    row = column = 0

    def placed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        name, attributes = tag.groups()
        reference = _REFERENCE.search(attributes)
        if name == b"row":
            row, column = int(reference[2]) if reference else row + 1, 0
            return tag[0]
        if reference:
            row, column = int(reference[2]), _column_number(reference[1])
        else:
            column += 1
        return b'<c r="%s%d"%s' % (_column_letters(column), row, attributes)

    for xml in blocks:
        last = _LAST_FILLED_CELL.match(xml)
        if last and not _UNUSUAL_CELL.search(xml):
            row = int(last[2])
        else:
            xml = _ROW_OR_CELL.sub(placed, xml)
        yield xml


def _column_letters(number: int) -> bytes:
    before, last = divmod(number - 1, 26)
    if number <= 0:
        return b""
    return _column_letters(before) + bytes([ord("A") + last])


def _note_extent(markup: Markup, xml: bytes) -> None:
    last_cells = [cell.groups() for cell in map(_LAST_FILLED_CELL.match, xml.split(b"</row>")) if cell]
    markup.last_row = max([markup.last_row, *(int(row) for _, row in last_cells)])
    markup.last_column = max([markup.last_column, *(_column_number(letters) for letters, _ in last_cells)])
