"""Cells whose shape shows them to be values and not names: addresses, phone numbers, postcodes and codes."""

import re
from collections import Counter
from collections.abc import Iterable

from vsatool.readers.layout.rows import is_quantity, tells_of_no_value

_LONGEST = 2000
_USUAL_SHARE = 0.75
_SHAPES = {
    "mail": re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+"),
    "url": re.compile(r"(?:[a-z]+://|www\.)\S+", re.IGNORECASE),
    "uuid": re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE),
    "ip address": re.compile(r"\d{1,3}(?:\.\d{1,3}){3}"),
    "phone": re.compile(r"\+?\(?(?:\d[ ()./-]{0,3}){8,14}\d|\d{3}-\d{4}"),
    "postcode": re.compile(r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4} ?[A-Z]{2}"),
}
# Names have digits too, as Q1 and ICD-10 do, but seldom three.
_CODE = re.compile(r"(?=(?:\D*\d){3})#?[A-Za-z\d]+(?:[-_/][A-Za-z\d]+)*")


def shape_of_value(cell: str) -> str | None:
    """The name of a shape; or for a code its pattern, such as `AAA-9` for INV-001."""
    if len(cell) > _LONGEST or is_quantity(cell):
        return None
    for name, pattern in _SHAPES.items():
        if pattern.fullmatch(cell):
            return name
    return _pattern_of(cell) if _CODE.fullmatch(cell) else None


def _pattern_of(code: str) -> str:
    """Small letters stay, so that `sales2020` is not like `north2020`."""
    without_digits = re.sub(r"\d+", "9", code)
    return re.sub("[A-Z]", "A", without_digits)


def usual_shape(cells: Iterable[str]) -> str | None:
    """That of most of a column's values."""
    shapes = Counter(shape_of_value(cell) for cell in cells if not tells_of_no_value(cell))
    for shape, count in shapes.items():
        if count >= _USUAL_SHARE * shapes.total():
            return shape
    return None
