"""Making the profile of one column in one batch."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import compress, islice

import numpy as np

from vsatool.analysis.numbers import parse_number
from vsatool.analysis.placeholders import PROGRAMS_MARKS, is_missing
from vsatool.analysis.quantities import NUMERAL, shape_of
from vsatool.columns import profile as tags
from vsatool.columns.column import labels_of
from vsatool.columns.kinds import kinds_by_precedence
from vsatool.columns.kinds.number import mark_tags
from vsatool.columns.profile import MOST_DISTINCT, Profile
from vsatool.core.arrays import Floats, Ints
from vsatool.core.batch import Cells, Places
from vsatool.core.errors import shown
from vsatool.kernels.strings import plain_numbers

_SAMPLE = 300
_LONGEST_TAGGED = 60  # characters; a longer cell is a string, whatever it holds
_LONGEST_LABEL = 100
_NEUTRAL = re.compile(r"(?i)[-+]?(?:inf(?:inity)?|∞|\d+(?:_\d+)+|\d+e\d+)|#[a-z/0]+[!?]?")
_UNSPACED_SCRIPT = "[\u3040-\u9fff]"  # slow to compile, and seldom needed

# Bare numbers are tagged all at once, from their cells joined by line ends.
_MARKED_NUMBERS = {
    tags.EITHER_MARK: re.compile(r"(?m)^-?[1-9][0-9]{0,2}\.[0-9]{3}$"),
    tags.POINT: re.compile(r"(?m)^-?(?:[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})|(?:0|[0-9]{4,})\.[0-9]+)$"),
}
_COMPACT_DATE = re.compile(r"(?m)^(?:1[89]|2[01])\d\d(?:0[1-9]|1[0-2])[0-3]\d$")
_COMPACT_DATE_WIDTH = 8


def profile_of(cells: Cells, places: Places, thorough: bool) -> Profile:
    """Unless `thorough`, a column whose sample no kind claims is taken for strings without reading all of it."""
    return _Profiler(cells, places).profile(thorough)


class _Profiler:
    def __init__(self, cells: Cells, places: Places) -> None:
        self._cells = cells
        self._places = places
        self._profile = Profile()
        self._counts = np.bincount(cells.codes, minlength=len(cells.distinct))
        self._rows_with: dict[str, int] = {}  # for the cells that must be read as text
        self._taggers: list[Callable[[str], tuple[str, ...]]] = [kind.tags for kind in kinds_by_precedence().values()]

    def profile(self, thorough: bool) -> Profile:
        typed = self._count_typed_cells()
        texts = list(self._rows_with)
        rows = np.fromiter(self._rows_with.values(), np.int64, len(texts))
        values = plain_numbers(texts)
        is_bare = ~np.isnan(values)
        others = list(compress(texts, (~is_bare).tolist()))
        self._profile.add_to_sample(others)
        bare_numbers = list(compress(texts, is_bare.tolist()))
        self._profile.rows[tags.FILLED] += int(rows.sum())
        first_cells = islice(filter(None, self._cells.distinct), tags.ROLE_CELLS)
        self._profile.first_cells = [cell[:_LONGEST_LABEL] for cell in first_cells]
        self._profile.marks = {mark for mark in PROGRAMS_MARKS if mark in self._rows_with}
        self._count_widths()
        self._keep_distinct([*bare_numbers, *typed], others)
        self._count_bare_numbers(bare_numbers, values[is_bare], rows[is_bare])
        self._profile.words += sum(self._rows_with[cell] * _word_count(cell) for cell in others)
        if thorough or not self._are_strings(others):
            self._tag_each(others)
        else:
            self._count_as_strings(others)
        return self._profile

    def _count_typed_cells(self) -> list[str]:
        """Counts the cells whose types the source gives, and returns them. The others go into `_rows_with`.

        A whole number stays among the others: its digits cannot be misread, and may yet be a date or a code.
        """
        cells = self._cells
        if cells.dates is None and cells.numbers is None:  # and so no two of the cells are spelt alike
            self._rows_with = dict(zip(cells.distinct, self._counts.tolist(), strict=True))
            self._rows_with.pop("", None)
            return []
        is_typed = np.zeros(len(cells.distinct), bool)
        if cells.dates is not None:
            is_typed |= ~np.isnan(cells.dates)
            self._profile.rows[tags.DATE] += int(self._counts[is_typed].sum())
        if cells.numbers is not None:
            are_digits = np.array([cell.lstrip("-").isdigit() for cell in cells.distinct], bool)
            is_number = ~np.isnan(cells.numbers) & ~are_digits
            is_fraction = is_number & (cells.numbers != cells.numbers.round())
            self._profile.rows[tags.NUMBER] += int(self._counts[is_number].sum())
            self._profile.rows[tags.TYPED_FRACTION] += int(self._counts[is_fraction].sum())
            self._profile.spread.count(cells.numbers[is_number], self._counts[is_number])
            is_typed |= is_number
        typed_rows = int(self._counts[is_typed].sum())
        self._profile.rows[tags.FILLED] += typed_rows
        self._profile.words += typed_rows

        counts = np.where(is_typed, 0, self._counts).tolist()
        for cell, count in zip(cells.distinct, counts, strict=True):
            if cell and count:
                self._rows_with[cell] = self._rows_with.get(cell, 0) + count
        return [cells.distinct[code] for code in np.flatnonzero(is_typed).tolist()]

    def _count_widths(self) -> None:
        widths = np.fromiter(map(len, self._cells.distinct), np.int64, len(self._counts))
        rows_by_width = np.bincount(widths.clip(max=_LONGEST_TAGGED), self._counts).tolist()
        for width, rows in enumerate(rows_by_width):
            if width and rows:
                self._profile.widths[width] = int(rows)

    def _rows(self, cells: Sequence[str]) -> int:
        return sum(map(self._rows_with.__getitem__, cells))

    def _keep_distinct(self, exact: list[str], strings: list[str]) -> None:
        if len(exact) + len(strings) > MOST_DISTINCT:
            self._profile.distinct = None
        else:
            labels = labels_of([cell[:_LONGEST_LABEL] for cell in strings])
            self._profile.distinct = {*exact, *labels}

    def _count_bare_numbers(self, cells: list[str], values: Floats, rows: Ints) -> None:
        profile = self._profile
        profile.rows[tags.NUMBER] += int(rows.sum())
        profile.words += int(rows.sum())
        profile.spread.count(values, rows)
        lines = "\n".join(cells)
        if _COMPACT_DATE_WIDTH in profile.widths:
            profile.rows[tags.COMPACT_DATE] += self._rows(_COMPACT_DATE.findall(lines))
        if "." not in lines:
            return
        for tag, pattern in _MARKED_NUMBERS.items():
            marked = pattern.findall(lines)
            if marked:
                profile.rows[tag] += self._rows(marked)
                self._keep_example(tag, marked[0])

    def _are_strings(self, cells: list[str]) -> bool:
        if len(cells) <= _SAMPLE:
            return False
        sample = cells[:: len(cells) // _SAMPLE + 1]
        unclaimed = len(sample)
        for cell in sample:
            unclaimed -= self._tags_of(cell) != (tags.OTHER,)
            if unclaimed <= 0.9 * len(sample):
                return False
        return True

    def _count_as_strings(self, cells: list[str]) -> None:
        missing = self._rows([cell for cell in cells if is_missing(cell)])
        self._profile.rows[tags.MISSING] += missing
        self._profile.rows[tags.OTHER] += self._rows(cells) - missing
        self._profile.add_others(cells)

    def _tag_each(self, cells: list[str]) -> None:
        profile = self._profile
        tags_by_cell = {cell: self._tags_of(cell) for cell in cells}
        self._count_shapes(tags_by_cell)
        cells_by_tags = defaultdict(list)
        for cell, cell_tags in tags_by_cell.items():
            cells_by_tags[cell_tags].append(cell)
        for cell_tags, alike in cells_by_tags.items():
            for tag in cell_tags:
                profile.rows[tag] += self._rows(alike)
                profile.tag_widths.setdefault(tag, set()).update(map(len, alike))
                if tag == tags.OTHER:
                    profile.add_others(alike)
                if tag not in profile.examples:
                    self._keep_example(tag, alike[0])

    def _count_shapes(self, tags_by_cell: dict[str, tuple[str, ...]]) -> None:
        shapes: Counter[str] = Counter()
        number_shapes = set()
        values, rows = [], []
        for cell, cell_tags in tags_by_cell.items():
            if tags.DATE in cell_tags or tags.OTHER in cell_tags:
                continue
            shape = shape_of(cell)
            if shape is None:
                continue
            shapes[shape] += self._rows_with[cell]
            if tags.NUMBER in cell_tags:
                number_shapes.add(shape)
            values.append(parse_number(cell if tags.NUMBER in cell_tags else _first_number(cell), "."))
            rows.append(self._rows_with[cell])
        self._profile.add_shapes(shapes, number_shapes)
        self._profile.spread.count(np.array(values, float), np.array(rows, np.int64))

    def _tags_of(self, cell: str) -> tuple[str, ...]:
        if is_missing(cell):
            return (tags.MISSING,)
        if len(cell) <= _LONGEST_TAGGED:
            for tagger in self._taggers:
                claimed = tagger(cell)
                if claimed:
                    return claimed
            if shape_of(cell) and not _NEUTRAL.fullmatch(cell):
                return tags.SHAPED, *(mark_tags(_first_number(cell)) or ())
        return (tags.NEUTRAL,) if _NEUTRAL.fullmatch(cell) else (tags.OTHER,)

    def _keep_example(self, tag: str, cell: str) -> None:
        place = place_of_cell(self._cells, self._places, self._cells.distinct.index(cell))
        self._profile.examples[tag] = f"{place}: {shown(cell)}"


def place_of_cell(cells: Cells, places: Places, code: int) -> str:
    """Where a distinct cell first stands."""
    return places.of(int(np.argmax(cells.codes == code)))


def _first_number(cell: str) -> str:
    found = NUMERAL.search(cell)
    sign = "-" if cell.startswith(("-", "−")) else ""
    return sign + found[0] if found else ""


def _word_count(cell: str) -> int:
    """Scripts without spaces have about a word to every two characters."""
    spaced_words = cell.count(" ") + 1
    if cell.isascii():
        return spaced_words
    return spaced_words + len(re.findall(_UNSPACED_SCRIPT, cell)) // 2
