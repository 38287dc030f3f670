"""What calamine does not tell of an .xlsx sheet: how its numbers are shown, and which cells hold formulas.

Merged cells are noted on the way, since calamine would parse the sheet once more for them.
"""

import re
from datetime import datetime
from functools import cache
from string import digits
from xml.etree import ElementTree
from xml.parsers import expat

from vsatool.readers.extractors.packages import Package
from vsatool.readers.workbooks.labels import label_in, side_in
from vsatool.readers.workbooks.markup import Markup, Merge, NumberFormat, Position

_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')  # quoted, escaped, padding, filling, or a colour or locale
_DIGIT_MASK = re.compile(r"0+(?:[- ]0+)*")  # as for a postcode: 00000, or 00000-0000
_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])+')  # for positive numbers, negative ones, zero and text
_SHOWN = re.compile(  # [$€-407] is a sign with a locale
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<sign>[^\]-]*)[^\]]*\]|[_*].|\[[^\]]*\]|(?P<digits>[0#?][0#?.,]*|General)'
)
_SCALING = re.compile(r"(?<=[0#?]),+(?![0#?,])")  # each comma after the digits divides by a thousand
_MOMENT = re.compile(r"(?i)\W*[ymdhs](?:[ymdhs\W0]|AM/PM)*")
_RANGE = re.compile(r"([A-Za-z]{1,3})([0-9]{1,9}):([A-Za-z]{1,3})([0-9]{1,9})")
_BUILT_IN_PERCENTAGES = {9, 10}
_BUILT_IN_DOLLARS = {5, 6, 7, 8, 42, 44}
_BUILT_IN_DATES = {*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)}
_BUILT_IN_TIMES = {*range(18, 22), *range(32, 36), 45, 46, 47}
EPOCH_1900, EPOCH_1904 = datetime(1899, 12, 30), datetime(1904, 1, 1)


class Book:
    """The parts of an .xlsx workbook, which are found by their relationships."""

    def __init__(self, package: Package, part: str) -> None:
        self._package = package
        workbook = ElementTree.fromstring(package.read(part))
        self._sheets = {sheet.get("name"): sheet for sheet in workbook.iterfind("{*}sheets/{*}sheet")}
        self._links = package.links(part)
        styles = next((link.part for link in self._links if link.kind == "styles"), "xl/styles.xml")
        self._formats = _formats_by_style(package.read(styles), _epoch_of(workbook)) if styles in package else {}

    def markup(self, sheet_name: str) -> Markup:
        [link_id] = [value for key, value in self._sheets[sheet_name].items() if key.endswith("}id")]
        parts = {link.id: link.part for link in self._links}
        scanner = _Scanner(self._formats)
        parser = expat.ParserCreate()
        parser.StartElementHandler = scanner.start
        with self._package.open(parts[link_id]) as file:
            parser.ParseFile(file)
        return scanner.markup


def _epoch_of(workbook: ElementTree.Element) -> datetime:
    flags = {properties.get("date1904") for properties in workbook.iterfind("{*}workbookPr")}
    return EPOCH_1904 if flags & {"1", "true"} else EPOCH_1900


def _formats_by_style(part: bytes, epoch: datetime) -> dict[str, NumberFormat]:
    """The number formats that change what is read, by the index of their style."""
    styles = ElementTree.fromstring(part)
    codes = {entry.get("numFmtId"): entry.get("formatCode") for entry in styles.iterfind("{*}numFmts/{*}numFmt")}
    formats = {}
    for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        format_id = style.get("numFmtId", "0")
        code = codes.get(format_id)
        number_format = format_of(code, epoch) if code else _built_in_format(int(format_id), epoch)
        if number_format != NumberFormat():
            formats[str(index)] = number_format
    return formats


def _built_in_format(format_id: int, epoch: datetime) -> NumberFormat:
    if format_id in _BUILT_IN_DATES | _BUILT_IN_TIMES:
        return NumberFormat(epoch=epoch, is_time=format_id in _BUILT_IN_TIMES)
    if format_id in _BUILT_IN_DOLLARS:
        return NumberFormat(label="$")
    return NumberFormat(is_percentage=format_id in _BUILT_IN_PERCENTAGES)


def format_of(code: str, epoch: datetime) -> NumberFormat:
    """What a format code, such as 0.0" kg", says of its numbers."""
    pattern = _LITERAL.sub("", code.replace("\\-", "-"))
    for_positives, _, _ = pattern.partition(";")
    if "%" in for_positives:
        return NumberFormat(is_percentage=True)
    if _MOMENT.fullmatch(for_positives):
        return NumberFormat(epoch=epoch, is_time=not re.search("(?i)[yd]|mmm", for_positives))
    positive, negative, *_ = 2 * [_literal_text(section) for section in _SECTION.findall(code) or [""]]
    commas = "".join(_SCALING.findall(for_positives))
    label, factor = label_in(positive, 1000 ** len(commas))
    sides = side_in(positive), side_in(negative)
    if label or any(sides):
        return NumberFormat(label=label, factor=factor, sides=sides)
    if len(for_positives) > 1 and _DIGIT_MASK.fullmatch(for_positives):
        return NumberFormat(digit_mask=for_positives)
    return NumberFormat()


def _literal_text(section: str) -> str:
    """What a section of a format shows besides the number, with a space in the number's place."""

    def shown(token: re.Match[str]) -> str:
        return " " if token["digits"] else token["quoted"] or token["escaped"] or token["sign"] or ""

    return _SHOWN.sub(shown, section)


@cache
def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


class _Scanner:
    """Follows the elements of a sheet. A row or cell that does not give its place comes after the last."""

    def __init__(self, formats: dict[str, NumberFormat]) -> None:
        self.markup = Markup()
        self._formats = formats
        self._row = 0
        self._column = 0
        self._cell: dict[str, str] = {}

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if ":" in tag:
            _, _, tag = tag.partition(":")
        if tag == "c":
            self._start_cell(attributes)
        elif tag in ("v", "is"):
            self._note_value()
        elif tag == "row":
            self._row = int(attributes.get("r", self._row + 1))
            self._column = 0
        elif tag == "f" and self._cell and self._cell.get("t") != "str":
            self.markup.formulas.append(Position(self._row, self._column))
        elif tag == "mergeCell":
            self._note_merge(attributes.get("ref", ""))
        elif tag == "extLst":  # whose formulas belong to no cell
            self._cell = {}

    def _start_cell(self, attributes: dict[str, str]) -> None:
        self._cell = {"s": "0", **attributes}
        if reference := attributes.get("r"):
            letters = reference.rstrip(digits)
            self._column = _column_number(letters)
            self._row = int(reference.removeprefix(letters))
        else:
            self._column += 1

    def _note_merge(self, reference: str) -> None:
        if corners := _RANGE.fullmatch(reference):
            left, top, right, bottom = corners.groups()
            first = Position(int(top), _column_number(left))
            last = Position(int(bottom), _column_number(right))
            self.markup.merges.append(Merge(first, last))

    def _note_value(self) -> None:
        markup = self.markup
        markup.last_row = max(markup.last_row, self._row)
        markup.last_column = max(markup.last_column, self._column)
        if number_format := self._formats.get(self._cell.get("s", "")):
            markup.formats[self._row, self._column] = number_format
