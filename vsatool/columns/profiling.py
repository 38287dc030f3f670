"""Making the profile of one column in one batch."""

import re
from collections import Counter, defaultdict
from functools import cache
from itertools import compress, islice

import numpy as np

from vsatool.analysis.numbers import by_template, parse_number, read_all
from vsatool.analysis.placeholders import PROGRAMS_MARKS, is_missing
from vsatool.analysis.quantities import NUMERAL, shape_of
from vsatool.columns import profile as tags
from vsatool.columns.column import labels_of
from vsatool.columns.kinds import kinds_by_precedence
from vsatool.columns.kinds.number import mark_tags
from vsatool.columns.profile import MOST_DISTINCT, Profile
from vsatool.core.arrays import Bools, Floats, Ints
from vsatool.core.batch import Cells, Places
from vsatool.core.errors import shown
from vsatool.kernels.strings import plain_numbers

Tags = tuple[str, ...]

_SAMPLE = 100
_PROBES = 20  # cells of one template, which must agree to speak for the rest
_LONGEST_TAGGED = 60  # characters; a longer cell is a string, whatever it holds
_LONGEST_LABEL = 100
_LONGEST_COUNTED = 1000  # characters, which hold far more words than it takes to be a document
_NEUTRAL = re.compile(r"(?i)[-+]?(?:inf(?:inity)?|∞|\d+(?:_\d+)+|\d+e\d+)|#[a-z/0]+[!?]?")
_UNSPACED_SCRIPT = "[\u3040-\u9fff]"  # slow to compile, and seldom needed
_COMPACT_DATE = re.compile(r"(?:1[89]|2[01])\d\d(?:0[1-9]|1[0-2])[0-3]\d")
_ISO_OFFSET = re.compile(r"[-+](?!00:00)")
_ISO_SECONDS = len("2020-12-31 10:30:00")
_PLAIN_CLOCK = (  # respellings that keep a time of day as valid as it was
    (r":(?!00)[0-5][0-9]", ":01"),
    (r"(?<![0-9:])(?:0[2-9]|1[0-2]):", "01:"),
    (r"(?<![0-9:])(?:1[4-9]|2[0-3]):", "13:"),
)
_POWERS_OF_TEN = 10.0 ** np.arange(1, 16)


def profile_of(cells: Cells, places: Places, thorough: bool) -> Profile:
    """Unless `thorough`, a column whose sample no kind claims is taken for strings without reading all of it."""
    return _Profiler(cells, places).profile(thorough)


class _Profiler:
    """Works on the distinct cells, which it picks by their codes."""

    def __init__(self, cells: Cells, places: Places) -> None:
        self._cells = cells
        self._places = places
        self._profile = Profile()
        self._counts = np.bincount(cells.codes, minlength=len(cells.distinct))
        self._widths = np.fromiter(map(len, cells.distinct), np.int64, len(cells.distinct))

    def profile(self, thorough: bool) -> Profile:
        profile, distinct = self._profile, self._cells.distinct
        is_filled = self._widths > 0
        is_typed = self._count_typed_cells()
        is_text = is_filled & ~is_typed
        values = np.where(is_text, plain_numbers(distinct), np.nan)
        self._count_bare_numbers(values)
        is_other = is_text & np.isnan(values)
        codes = np.flatnonzero(is_other)
        others = list(compress(distinct, is_other.tolist()))

        self._count(tags.FILLED, is_filled)
        rows_by_width = np.bincount(self._widths.clip(max=_LONGEST_TAGGED), self._counts).tolist()
        profile.widths.update({width: int(rows) for width, rows in enumerate(rows_by_width) if width and rows})
        further_words = np.fromiter(map(_further_words, others), np.int64, len(others))
        profile.words = profile.rows[tags.FILLED] + int(further_words @ self._counts[codes])
        profile.add_to_sample(others)
        profile.first_cells = [cell[:_LONGEST_LABEL] for cell in islice(filter(None, distinct), tags.ROLE_CELLS)]
        profile.marks = set(PROGRAMS_MARKS.intersection(others))
        if np.count_nonzero(is_filled) > MOST_DISTINCT:
            profile.distinct = None
        else:
            labels = labels_of([cell[:_LONGEST_LABEL] for cell in others])
            text_values = values[is_text & ~is_other].tolist()
            typed_cells = compress(distinct, is_typed.tolist())
            profile.distinct = {*labels, *text_values, *typed_cells}
        if thorough or not _are_strings(others):
            self._count_tags(codes.tolist(), _tags_of_all(others))
        else:
            plain_tags: list[Tags] = [(tags.MISSING if is_missing(cell) else tags.OTHER,) for cell in others]
            self._count_tags(codes.tolist(), plain_tags)
        return profile

    def _count(self, tag: str, chosen: Bools | Ints) -> None:
        self._profile.rows[tag] += int(self._counts[chosen].sum())

    def _count_with_example(self, tag: str, codes: Ints) -> None:
        self._count(tag, codes)
        if len(codes) and tag not in self._profile.examples:
            place = place_of_cell(self._cells, self._places, codes[0])
            self._profile.examples[tag] = f"{place}: {shown(self._cells.distinct[codes[0]])}"

    def _count_typed_cells(self) -> Bools:
        """Counts the cells whose types the source gives, and tells which they are.

        A whole number is left as text: its digits cannot be misread, and may yet be a date or a code.
        """
        cells = self._cells
        is_date = np.zeros(len(cells.distinct), bool)
        if cells.dates is not None:
            is_date = ~np.isnan(cells.dates)
            long_cells = compress(cells.distinct, (is_date & (self._widths > _ISO_SECONDS)).tolist())
            endings = "".join(cell[_ISO_SECONDS:] for cell in long_cells)
            self._profile.rows[tags.OFFSET] += len(_ISO_OFFSET.findall(endings))
        self._count(tags.DATE, is_date)
        if cells.numbers is None:
            return is_date
        are_digits = np.array([cell.lstrip("-").isdigit() for cell in cells.distinct], bool)
        is_number = ~np.isnan(cells.numbers) & ~are_digits
        self._count(tags.NUMBER, is_number)
        self._count(tags.ZERO, is_number & (cells.numbers == 0))
        self._count(tags.TYPED_FRACTION, is_number & (cells.numbers != cells.numbers.round()))
        self._profile.spread.count(cells.numbers[is_number], self._counts[is_number])
        return is_date | is_number

    def _count_bare_numbers(self, all_values: Floats) -> None:
        """A bare number's width and value show how it is written, so that none is read again."""
        codes = np.flatnonzero(~np.isnan(all_values))
        values, widths = all_values[codes], self._widths[codes]
        self._count(tags.NUMBER, codes)
        self._count(tags.ZERO, codes[values == 0])
        self._profile.spread.count(values, self._counts[codes])
        sizes = np.abs(values)
        whole_digits = 1 + np.searchsorted(_POWERS_OF_TEN, sizes, side="right")
        decimals = widths - np.signbit(values) - whole_digits - 1
        is_either = (decimals == 3) & (sizes >= 1) & (sizes < 1000)
        self._count_with_example(tags.EITHER_MARK, codes[is_either])
        self._count_with_example(tags.POINT, codes[(decimals > 0) & ~is_either])
        long_codes = codes[(whole_digits == len("20201231")) & (decimals < 0)]
        are_dates = [bool(_COMPACT_DATE.fullmatch(self._cells.distinct[code])) for code in long_codes.tolist()]
        self._count(tags.COMPACT_DATE, long_codes[np.array(are_dates, bool)])

    def _count_tags(self, codes: list[int], all_tags: list[Tags]) -> None:
        codes_by_tags = defaultdict(list)
        for code, cell_tags in zip(codes, all_tags, strict=True):
            codes_by_tags[cell_tags].append(code)
        for cell_tags, alike in codes_by_tags.items():
            for tag in cell_tags:
                self._count_with_example(tag, np.array(alike))
            if tags.OTHER in cell_tags:
                self._profile.add_others(self._cells.distinct[code] for code in alike)
            elif tags.DATE not in cell_tags:
                self._count_shapes(alike, are_numbers=tags.NUMBER in cell_tags)

    def _count_shapes(self, codes: list[int], are_numbers: bool) -> None:
        cells, counts = [self._cells.distinct[code] for code in codes], self._counts[codes]
        shapes: Counter[str] = Counter()
        for template, places in by_template(cells).items():
            if shape := shape_of(template):
                shapes[shape] += int(counts[places].sum())
        self._profile.add_shapes(shapes, set(shapes) if are_numbers else set())

        def number_in(cell: str) -> float:
            if not shape_of(cell):
                return np.nan
            return parse_number(cell if are_numbers else _first_number(cell), ".")

        self._profile.spread.count(read_all(cells, number_in), counts)


def _are_strings(cells: list[str]) -> bool:
    """Whether the cells are too many to tag them all, and kinds claim less than a tenth of a sample."""
    if len(cells) <= 3 * _SAMPLE:
        return False
    sample = cells[:: len(cells) // _SAMPLE + 1]
    tagged = sum(_tags_of(cell) != (tags.OTHER,) for cell in sample)
    return tagged < len(sample) / 10


def _tags_of_all(cells: list[str]) -> list[Tags]:
    """Numbers and quantities are tagged by a few with their template, and dates once for all hours of a half day."""
    joined = "\0".join(cell[: _LONGEST_TAGGED + 1] for cell in cells)
    for pattern, replacement in _PLAIN_CLOCK:
        joined = re.sub(pattern, replacement, joined) if ":" in joined else joined
    texts = joined.split("\0") if cells else []
    tags_of = cache(_tags_of)
    alike_tags: dict[int, Tags] = {}
    for places in by_template(texts).values():
        probes = places[:: len(places) // _PROBES + 1]
        shared, *rivals = {tags_of(texts[place]) for place in probes}
        if not rivals and shared[0] in (tags.NUMBER, tags.SHAPED):
            alike_tags |= dict.fromkeys(places, shared)
    return [alike_tags.get(place) or tags_of(text) for place, text in enumerate(texts)]


def _tags_of(cell: str) -> Tags:
    if is_missing(cell):
        return (tags.MISSING,)
    if len(cell) <= _LONGEST_TAGGED:
        for kind in kinds_by_precedence().values():
            if claimed := kind.tags(cell):
                return claimed
        if shape_of(cell) and not _NEUTRAL.fullmatch(cell):
            return tags.SHAPED, *(mark_tags(_first_number(cell)) or ())
    return (tags.NEUTRAL,) if _NEUTRAL.fullmatch(cell) else (tags.OTHER,)


def place_of_cell(cells: Cells, places: Places, code: int) -> str:
    """Where a distinct cell first stands."""
    return places.of(int(np.argmax(cells.codes == code)))


def _first_number(cell: str) -> str:
    found = NUMERAL.search(cell)
    sign = "-" if cell.startswith(("-", "−")) else ""
    return sign + found[0] if found else ""


def _further_words(cell: str) -> int:
    """The words after the first. Scripts without spaces have about one to every two characters."""
    if cell.isascii():
        return cell.count(" ")
    return cell.count(" ") + len(re.findall(_UNSPACED_SCRIPT, cell[:_LONGEST_COUNTED])) // 2
