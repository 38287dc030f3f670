"""Telling a column's kind from its cells. Each shard gives a profile, and profiles add up."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from vsatool.analysis.dates import read_date
from vsatool.analysis.numbers import is_missing, not_plain, read_number
from vsatool.analysis.tokens import name_key
from vsatool.core.arrays import Array
from vsatool.core.errors import VsaError, shown
from vsatool.records.settings import TableSettings
from vsatool.table.columns import Column, label_of

_MOST_DISTINCT = 20_000  # a column with more is no category
_SAMPLE = 300
_YEAR_2040 = 2_208_988_800
_DOCUMENT_WORDS = 6  # on average, in a cell
_NEUTRAL = re.compile(r"(?i)[-+]?(?:inf(?:inity)?|∞|\d+(?:_\d+)+|\d+e\d+)|#[a-z/0]+[!?]?")  # odd, but no sign of text
_CODE = re.compile(r"0\d\d+|\d{16,}")  # but 09 is more likely an hour or a month
_CODE_NAME = re.compile(
    r"(?:.* )?(?:zip|zipcode|postcode|plz|phone|telephone|fax|ssn|isbn|ean|upc|sku|id)"
    r"|.* (?:code|no\.?)|(?:account|order|invoice|phone|serial) number"
)
_ID_NAME = re.compile(r"(?:row ?)?id|uuid|guid|#|no\.")
_PLAIN_MARKS = {
    "either mark": r"(?m)^-?[1-9][0-9]{0,2}\.[0-9]{3}$",
    "point": r"(?m)^-?(?:[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})|(?:0|[0-9]{4,})\.[0-9]+)$",
}
_MARKS = {"point": ".", "comma": ","}


@dataclass
class Profile:
    """`rows` counts rows by what their cell is; `examples` keeps the first cell of some sorts, with its place."""

    rows: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    widths: Counter[int] = field(default_factory=Counter)  # of distinct cells
    code_widths: set[int] = field(default_factory=set)
    distinct: set[str] | None = field(default_factory=set)  # None once there are too many

    def add(self, other: "Profile") -> None:
        self.rows.update(other.rows)
        self.widths.update(other.widths)
        self.code_widths |= other.code_widths
        self.examples = other.examples | self.examples
        if self.distinct is not None and other.distinct is not None:
            self.distinct |= other.distinct
        if other.distinct is None or len(self.distinct or ()) > _MOST_DISTINCT:
            self.distinct = None


def profile(cells: list[str], counts: Array, place_of: Callable[[str], str], thorough: bool) -> Profile:
    """Unless `thorough`, a column whose sample has hardly a number or date is taken for strings without reading all."""
    found = Profile()
    rows = found.rows
    times = dict.fromkeys(cells, 0)
    for cell, count in zip(cells, counts.tolist(), strict=True):
        times[cell] += count
    times.pop("", 0)
    cells = list(times)
    rows["filled"] = sum(times.values())
    found.widths.update(map(len, cells))
    others = not_plain(cells) if cells else []
    if len(cells) <= _MOST_DISTINCT:
        found.distinct = set(cells).difference(others) | {label_of(cell[:100]) for cell in others}
    else:
        found.distinct = None
    rows["number"] = rows["filled"] - sum(times[cell] for cell in others)
    rows["words"] = rows["number"] + sum(times[cell] * _word_count(cell) for cell in others)
    text = "\n".join(cells) if rows["number"] else ""
    for sort, pattern in _PLAIN_MARKS.items() if "." in text else ():
        if marked := re.findall(pattern, text):
            rows[sort] = sum(times.get(cell, 0) for cell in marked)
            if marked[0] in times:
                found.examples[sort] = f"{place_of(marked[0])}: {shown(marked[0])}"
    if re.search(r"(?m)^[12][0-9]{7}$", text):
        rows["compact date"] = sum(
            times.get(cell, 0) for cell in re.findall(r"(?m)^(?:1[89]|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d$", text)
        )
    sample = others[:: len(others) // _SAMPLE + 1]
    if not thorough and len(others) > _SAMPLE and sum(_sorts(cell) == ["other"] for cell in sample) > 0.9 * len(sample):
        rows["missing"] = sum(times[cell] for cell in others if is_missing(cell))
        rows["other"] = rows["filled"] - rows["number"] - rows["missing"]
        rows["distinct other"] = len(others)
        return found
    for cell in others:
        for sort in _sorts(cell):
            rows[sort] += times[cell]
            rows["distinct other"] += sort == "other"
            if sort == "code":
                found.code_widths.add(len(cell))
            if sort not in found.examples:
                found.examples[sort] = f"{place_of(cell)}: {shown(cell)}"
    return found


def _word_count(cell: str) -> int:
    """Scripts without spaces have about a word to every two characters."""
    return cell.count(" ") + 1 + (0 if cell.isascii() else len(re.findall("[\u3040-\u9fff]", cell)) // 2)


def _sorts(cell: str) -> list[str]:
    if is_missing(cell):
        return ["missing"]
    if len(cell) <= 60 and any(map(str.isdigit, cell)):
        if _CODE.fullmatch(cell):
            return ["number", "code"]
        day_first, month_first = read_date(cell) if len(cell) > 5 else (None, None)
        if period := day_first or month_first:
            sorts = ["date", "short year"] if period[0] >= _YEAR_2040 and not re.search(r"\d{4}", cell) else ["date"]
            if day_first != month_first:
                sorts.append("either order" if day_first and month_first else "dmy" if day_first else "mdy")
            return sorts
        point, comma = read_number(cell, "."), read_number(cell, ",")
        if point == comma is not None:
            return ["number"]
        if point is not None or comma is not None:
            return ["number", "comma" if point is None else "point" if comma is None else "either mark"]
        if re.fullmatch(r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}-\d\d-\d\d", cell):  # such as 31/02/2020 or 0000-00-00
            return ["neutral"]
    return ["neutral" if _NEUTRAL.fullmatch(cell) else "other"]


def infer_kind(name: str, found: Profile) -> str:
    """`id` for a running number comes later, once the values are read."""
    rows = found.rows
    numbers, dates = rows["number"], rows["date"]
    judged = rows["filled"] - rows["missing"] - rows["neutral"]
    repeats = rows["filled"] / max(len(found.distinct), 1) if found.distinct is not None else 1

    def mostly(count: int) -> bool:
        odd = judged - count
        return count > odd and (odd <= max(2, judged / 10) or (odd == rows["other"] and rows["distinct other"] <= 2))

    whole = not (rows["point"] or rows["comma"])
    if _ID_NAME.fullmatch(name_key(name)) and repeats == 1 and whole:
        return "id"
    if mostly(dates) or (dates >= numbers / 4 and mostly(dates + numbers)) or rows["compact date"] >= 0.95 * judged > 0:
        return "date"  # numbers among dates may be bare years
    if mostly(numbers):
        as_wide_as_codes = sum(found.widths[width] for width in found.code_widths) >= 0.8 * found.widths.total()
        coded = rows["code"] > numbers / 4 or as_wide_as_codes or _CODE_NAME.fullmatch(name_key(name))
        return "category" if whole and coded else "number"
    if rows["words"] - rows["missing"] >= _DOCUMENT_WORDS * (rows["filled"] - rows["missing"]) > 0 and repeats < 10:
        return "document"
    return (
        "category"
        if not rows["filled"] or repeats >= 10 or (repeats >= 1.5 and len(found.distinct or ()) <= 60)
        else "text"
    )


def make_columns(
    profiles: dict[str, Profile], kinds: dict[str, str], settings: TableSettings, semicolons: bool, notes: list[str]
) -> list[Column]:
    """`kinds` are those that the user gave."""
    table = sum((one.rows for one in profiles.values() if one.rows["number"] > one.rows["other"]), Counter[str]())
    columns = []
    for name, found in profiles.items():
        rows = found.rows
        column = Column(name, kinds.get(name) or infer_kind(name, found), "string", inferred=name not in kinds)
        if column.kind == "number" or (
            column.kind == "id" and rows["number"] > rows["filled"] / 2 and not rows["code"]
        ):
            mark = settings.decimal or _decimal_mark(rows if rows["point"] or rows["comma"] else table, semicolons)
            if not mark and rows["either mark"]:
                raise VsaError(
                    f"{found.examples['either mark']} in column {name!r} could have a decimal or a thousands mark; "
                    "give --decimal point or --decimal comma"
                )
            mark = mark or ("comma" if rows["comma"] else "point")
            if (other := "comma" if mark == "point" else "point") in found.examples:
                notes.append(f"{found.examples[other]} was read with a decimal {other}, unlike the rest of {name!r}")
            column = column._replace(reads="number", mark=_MARKS[mark])
        elif column.kind == "date":
            column = column._replace(reads="date", order=_date_order(name, found, settings.date_order))
            if rows["short year"]:
                notes.append(f"{found.examples['short year']} in column {name!r} was read as 20xx; write years in full")
        columns.append(column)
    return columns


def _decimal_mark(rows: Counter[str], semicolons: bool) -> str | None:
    """None where it is unclear. Semicolons between cells often go with decimal commas, but not always.

    A stray cell must not overturn the expected mark: that would divide every 12,500 by a thousand.
    """
    mark = max(_MARKS, key=lambda one: rows[one])
    if mark == ("comma" if semicolons else "point"):
        return mark
    return mark if rows[mark] >= max(min(rows["either mark"], 2), rows["either mark"] / 20, 1) else None


def _date_order(name: str, found: Profile, given: str | None) -> str | None:
    """A column whose cells mostly show their order keeps it even against `given`, so one table may hold both."""
    rows = found.rows
    most, fewest = sorted(("dmy", "mdy"), key=lambda order: -rows[order])
    if rows[most] > 10 * rows[fewest] and not (given and rows[most] <= rows["either order"]):
        return most
    if given or not (rows[most] or rows["either order"]):
        return given
    if rows[fewest]:
        fault = f"{found.examples[fewest]} in column {name!r} has another day-month order than {found.examples[most]}"
    else:
        fault = f"{found.examples['either order']} in column {name!r} could have its day or its month first"
    raise VsaError(f"{fault}; give --date-order dmy or --date-order mdy")
