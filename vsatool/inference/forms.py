"""Writing a value as its column writes the others: to as many decimals, with its unit, or in its form of date."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from vsatool.analysis.dates import format_date
from vsatool.analysis.durations import SECONDS
from vsatool.analysis.numbers import parse_number
from vsatool.columns.column import Column
from vsatool.core.arrays import Floats
from vsatool.core.batch import Cells
from vsatool.linkage.tables import TableColumn

Writer = Callable[[float], str]

_CELLS_SAMPLED = 200
_MOST_DIGITS = 12  # significant ones, past which a float's last digits are noise
_STEPS_OF_TIME = (86_400, 3600, 60, 1)  # seconds
_NUMBER = re.compile(r"[-−]?(\D*?)[-−]?(\d(?:[\d.,'’\s]*\d)?)(\D*)")  # what stands before, its digits, and after
_ZONED_CLOCK = re.compile(r"(?i):\d\d[\d.,]*(?: ?[ap]m)?(?P<zone> ?(?:z|utc|gmt)?(?:[-+][\d:]+)?)$")
_CLOCKS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M%p", "%I:%M:%S %p")
_DAYS = ("%Y", "%Y-%m", "%b %Y", "%B %Y", "%b-%y", "%d-%b-%y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%y")


class Form(NamedTuple):
    kind: Column
    step: float  # of which every value in the column is a multiple
    writer: Writer
    plain_writer: Writer  # for a value that `writer` cannot tell from another, such as a year of another century

    def written(self, values: Floats, errors: Floats) -> tuple[list[str], Floats, Floats]:
        """The values as cells, what those cells read as, and errors that allow for the rounding.

        No error is under half a step, as the column's own cells say no more than that.
        """
        rounded, codes = np.unique(np.round(values / self.step) * self.step + 0.0, return_inverse=True)
        cells = list(map(self.writer, rounded.tolist()))
        is_date = self.kind.reads == "date"
        relative_tolerance = np.abs(rounded) / 10 + self.step
        tolerance = 366 * _STEPS_OF_TIME[0] if is_date else relative_tolerance
        read = _read(self.kind, cells)
        for place in np.flatnonzero(~(np.abs(read - rounded) <= tolerance)).tolist():
            cells[place], read[place] = self.plain_writer(rounded[place]), rounded[place]
        steps = np.floor((errors + np.abs(read[codes] - values)) / self.step + 1e-6)
        return [cells[code] for code in codes.tolist()], read[codes], steps.clip(0.5) * self.step


def _read(kind: Column, cells: list[str]) -> Floats:
    return kind.values(Cells(cells, np.arange(len(cells))))


def form_of(column: TableColumn) -> Form:
    """Tries each likely way to write the column's own values, and keeps the one that gives the most cells back."""
    readable = np.flatnonzero(~np.isnan(column.values))
    sample = readable[:: len(readable) // _CELLS_SAMPLED + 1]
    cells = [column.cells.distinct[code] for code in sample.tolist()]
    values = column.values[sample].tolist()
    plain: Writer
    writers: list[Writer]
    if column.kind.reads == "number":
        decimals = _decimals(column.values[readable])
        step = 10.0**-decimals
        plain = partial(_number, decimals=max(decimals, 0), mark=getattr(column.kind, "mark", "."))
        writers = [plain, *_number_writers(column.kind, cells, values, max(decimals, 0))]
        if column.kind.kind == "duration":
            writers += [partial(_duration, SECONDS[getattr(column.kind, "unit", "s")], *way) for way in _DURATIONS]
    else:
        step = _step_of_time(column.values[readable])
        writers = _time_writers(column.kind, cells)
        plain = writers[0]

    def cells_given_back(writer: Writer) -> int:
        return sum(writer(value) == cell for value, cell in zip(values, cells, strict=True))

    return Form(column.kind, step, max(writers, key=cells_given_back), plain)


def _step_of_time(seconds: Floats) -> int:
    for step in _STEPS_OF_TIME:
        if not np.any(seconds % step):
            break
    return step


def _decimals(values: Floats) -> int:
    """The fewest that hold every value. They are negative only where the values have too many digits to be whole."""
    most = _MOST_DIGITS - int(np.log10(np.abs(values).max()))
    holding = (count for count in range(most) if np.allclose(values, values.round(count), rtol=1e-13, atol=0))
    return next(holding, most)


def _number_writers(kind: Column, cells: list[str], values: list[float], decimals: int) -> Iterator[Writer]:
    """Ways to write a number between the signs or units that most of the cells have."""
    mark = getattr(kind, "mark", ".")
    matches = zip(map(_NUMBER.fullmatch, cells), values, strict=True)
    parsed = [(parts, value) for parts, value in matches if parts]
    for (before, after), _ in Counter((parts[1], parts[3]) for parts, _ in parsed).most_common(2):
        alike = [(parts[2], value) for parts, value in parsed if (parts[1], parts[3]) == (before, after)]
        digits, value = max(alike, key=lambda pair: abs(pair[1]))
        unit = abs(value / (parse_number(digits, mark) or 1)) or 1  # as 1,000 is for the k of 12k
        separators = [*sorted(set(re.findall(r"\D", digits)) - {mark}), ""]
        written_decimals = Counter(len(digits.partition(mark)[2]) for digits, _ in alike)
        counts = dict.fromkeys([max(written_decimals), *written_decimals, decimals])
        for separator, count, trims in product(separators, counts, (False, True)):
            number = partial(_number, decimals=count, mark=mark, separator=separator, trims=trims)
            yield partial(_with_signs, number, before, after, unit)


def _number(value: float, decimals: int, mark: str, separator: str = "", trims: bool = False) -> str:
    whole, _, fraction = f"{value:,.{decimals}f}".partition(".")
    fraction = fraction.rstrip("0") if trims else fraction
    return whole.replace(",", separator) + (mark + fraction if fraction else "")


def _with_signs(number: Writer, before: str, after: str, unit: float, value: float) -> str:
    sign = "-" if value < 0 else ""
    return f"{sign}{before}{number(abs(value) / unit)}{after}"


_DURATIONS = (  # a pattern, and the seconds in each of its fields
    ("{}:{:02}", (60, 1)),
    ("{}:{:02}", (3600, 60)),
    ("{:02}:{:02}", (60, 1)),
    ("{}:{:02}:{:02}", (3600, 60, 1)),
    ("{:02}:{:02}:{:02}", (3600, 60, 1)),
    ("{}h {}m", (3600, 60)),
    ("{}h{:02}", (3600, 60)),
)


def _duration(unit: float, pattern: str, field_seconds: tuple[int, ...], value: float) -> str:
    rest = round(value * unit)
    fields = []
    for seconds in field_seconds:
        field, rest = divmod(rest, seconds)
        fields.append(field)
    return pattern.format(*fields)


def _time_writers(kind: Column, cells: list[str]) -> list[Writer]:
    """Ways to write a date or a time, in the zone that most of the cells name. The first is the plainest."""
    zone, offset = _usual_zone(kind, cells)
    plain: Writer = partial(_moment, "%H:%M:%S", str)
    if kind.reads == "date":
        plain = partial(_moment, "%Y-%m-%d %H:%M:%S", str) if zone else format_date
    writers = [plain]
    for pattern in _date_patterns([cell.removesuffix(zone) for cell in cells if cell.endswith(zone)]):
        writers += [partial(_moment, pattern, str), partial(_moment, pattern, str.lower)]
    return [partial(_in_zone, writer, zone, offset) for writer in writers]


def _usual_zone(kind: Column, cells: list[str]) -> tuple[str, float]:
    """The zone as most of the cells write it, if they do, and the seconds by which it is ahead of UTC."""
    zones = [found["zone"] if found else "" for found in map(_ZONED_CLOCK.search, cells)]
    ((zone, _),) = Counter(zones).most_common(1)
    example = cells[zones.index(zone)]
    local, universal = _read(kind, [example.removesuffix(zone), example]).tolist()
    offset = local - universal
    ends_a_span = offset == 0 and re.search("[1-9]", zone)  # as in 10:00-14:00
    return ("", 0) if np.isnan(offset) or ends_a_span else (zone, offset)


def _in_zone(writer: Writer, zone: str, offset: float, seconds: float) -> str:
    return writer(seconds + offset) + zone


def _date_patterns(cells: list[str]) -> Iterator[str]:
    from pandas.tseries.api import guess_datetime_format

    with warnings.catch_warnings(action="ignore"):  # that a cell's day does not come first after all
        guesses = [guess_datetime_format(cell, dayfirst) for cell in cells[:10] for dayfirst in (False, True)]
    for pattern in dict.fromkeys([*filter(None, guesses), *_CLOCKS, *_DAYS]):
        yield pattern
        for unpadded in ("dm", "d", "HI", "dmHI"):
            yield re.sub(f"%([{unpadded}])", r"%-\1", pattern)


def _moment(pattern: str, case: Callable[[str], str], seconds: float) -> str:
    try:
        return case((datetime(1970, 1, 1) + timedelta(seconds=seconds)).strftime(pattern))
    except OverflowError:
        return format_date(seconds)
