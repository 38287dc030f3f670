"""The interface of a kind of column. As it stands here it is a column of strings, compared by equality.

Whatever its kind, each cell has a *value*: one float64, which is NaN for a blank.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from vsatool.analysis.periods import Period
from vsatool.analysis.tokens import fold, without_accents
from vsatool.core.arrays import Bools, Floats, Ints, Vectors
from vsatool.core.errors import VsaError, closest, setting, shown

if TYPE_CHECKING:
    from vsatool.algebra import ArraySpace
    from vsatool.analysis.roles import Header
    from vsatool.columns.profile import Hints, Profile
    from vsatool.columns.stored import StoredCells
    from vsatool.core.batch import Cells
    from vsatool.query.tree import Sign, Value
    from vsatool.search.indexing import WeightedTerms

# Each is called with a segment, and answers for the column's distinct cells there.
CellTest: TypeAlias = Callable[[int], Bools]
CellScores: TypeAlias = Callable[[int], Floats]

# Gives a column's distinct values in each segment, end to end, and how many rows have each.
AllValues: TypeAlias = Callable[[], tuple[Floats, Ints]]

# What is asked for stands for a period, so `<= 1990` takes in all of 1990. NaN, a blank, fails every comparison.
COMPARISONS: dict[Sign, Callable[[Floats, Period], Bools]] = {
    "<": lambda values, period: values < period.first,
    "<=": lambda values, period: values <= period.last,
    ">": lambda values, period: values > period.last,
    ">=": lambda values, period: values >= period.first,
    "=": lambda values, period: (values >= period.first) & (values <= period.last),
    "!=": lambda values, period: (values < period.first) | (values > period.last),
}

_SPARE_BITS = 11  # of a 64-bit hash, beyond the 53 that a float64 holds exactly


class Nearness(msgspec.Struct, frozen=True):
    """How near cells are to what was asked for. 1 is a perfect fit."""

    scores: CellScores
    blank: float = 0.0


class Encodable(msgspec.Struct, frozen=True):
    """Some distinct cells, to be given vectors."""

    cells: list[str]
    values: Floats
    terms: WeightedTerms | None = None  # for a kind that encodes its words


class Column(msgspec.Struct, frozen=True, kw_only=True):
    """A subclass's fields go into the store's header, so they are all that it needs to read a query."""

    PRECEDENCE: ClassVar[int]  # kinds are offered a cell, and then a column, from the lowest number up
    HAS_WORDS: ClassVar[bool] = False  # whether it gets a word index, and so is searched by a query's words
    ENCODES_WORDS: ClassVar[bool] = False  # whether its vectors are made of those words
    ENCODES_TEXT: ClassVar[bool] = False  # whether they are made of its cells as typed, and not of their values
    IS_SPELT: ClassVar[bool] = False  # whether a cell can be near a string that it does not equal
    NEEDS: ClassVar[str] = "a value"  # what a query must give, as an error words it

    name: str
    kind: str
    reads: str = "string"  # what its values are; only columns that agree in this can be set against each other
    role: str | None = None  # what its values say, from `analysis/roles.toml`; None where the store has none recorded
    inferred: bool = True
    is_key: bool = False
    weight: float = 1.0
    blanks: tuple[str, ...] = ()  # strings that have no value, such as NA in a table whose numbers have it too

    # Recognising

    @staticmethod
    def tags(cell: str) -> tuple[str, ...]:
        """What to count in the profile, if the cell is of this kind. A bare number is never offered."""
        return ()

    @staticmethod
    def recognises(name: str, profile: Profile) -> bool:
        return False

    @classmethod
    def settled(cls, name: str, kind: str, profile: Profile, hints: Hints) -> Column:
        """A column that knows how its cells are written. Raises `VsaError` if that cannot be told."""
        from vsatool.columns.date_evidence import undecided_notes

        hints.notes.extend(undecided_notes(profile))
        return cls(name=name, kind=kind)

    @staticmethod
    def revised(columns: Sequence[Column]) -> list[Column]:
        """Once their ranges are known, each kind sees all the columns, and may claim some without changing a value."""
        return list(columns)

    def fitted(self, all_values: AllValues) -> Column:
        """The column with what it must know of all its values."""
        return self

    @classmethod
    def from_header(cls, entry: dict[str, Any]) -> Column:
        return msgspec.convert(entry, cls)

    @property
    def header(self) -> Header:
        from vsatool.analysis.roles import Header  # which few queries need

        return Header(self.name, self.role)

    @property
    def is_compared(self) -> bool:
        """Whether the column is part of the row's vector, and of what makes two rows alike."""
        is_mere_key = self.is_key and self.inferred
        return self.weight > 0 and self.kind != "id" and not is_mere_key

    def details(self) -> list[str]:
        """What a user should know of how the column was read."""
        return [f"{' and '.join(self.blanks)} read as missing"] if self.blanks else []

    def conversion_to(self, other: Column) -> tuple[float, float] | None:
        """The factor and offset that turn its values into another column's unit; None if there are none."""
        return 1, 0

    # Parsing

    def read(self, text: str) -> float:
        """The value of a cell, or of what a query gives; NaN for what cannot be read."""
        return code_of(text)

    def values(self, cells: Cells) -> Floats:
        """One for each distinct cell."""
        if self.reads == "string":
            return codes_of(cells.distinct)
        return np.array(list(map(self.read, cells.distinct)), float)

    def period(self, wanted: Value) -> Period | None:
        """The values that a query stands for: usually one, but for a date all that lie in its year, month or day."""
        value = self.read(str(wanted))
        return Period(value, value) if math.isfinite(value) else None

    def period_as_cell(self, text: str) -> Period | None:
        """Holds the value of a cell that has this text; None if such a cell has no value."""
        return None if text in self.blanks else self.period(text)

    def required_period(self, wanted: Value) -> Period:
        period = self.period(wanted)
        if period is None:
            raise VsaError(self.why_unreadable(str(wanted)))
        return period

    def why_unreadable(self, text: str) -> str:
        return f"the column {self.name!r} needs {self.NEEDS}, not {shown(text)}"

    def why_unknown(self, stored: StoredCells, text: str, exactly: bool) -> str | None:
        """What no record has, if the column holds strings and this is none of them. Accents count only if `exactly`."""
        if self.reads != "string":
            return None
        code = code_of(text)
        if any(code in stored.values(segment) for segment in stored.segments):
            return None
        if not exactly and plain_label_of(text) in map(plain_label_of, stored.all_distinct()):
            return None
        return f"{shown(text)} in the column {self.name!r}{closest(text, stored.all_distinct())}"

    def searched_texts(self, cells: list[str]) -> list[str]:
        """For a kind that has words: the part of each cell in which they are looked for."""
        return cells

    # Filtering

    def test(self, stored: StoredCells, sign: Sign, text: str) -> CellTest:
        if sign in ("~", "!~"):
            return _contains(stored, text, () if self.is_key else self.blanks, negated=sign == "!~")
        if sign in ("=", "!=") and not text:
            wants_blanks = sign == "="
            return lambda segment: np.isnan(stored.values(segment)) == wants_blanks
        if self.reads != "place" and re.search(r"(?i)\d.*\swithin\s+[\d.]+ ?(?:km|m|mi|miles?)$", text):
            raise VsaError(
                f"{setting('where')}: within needs places, but the column {self.name!r} is of kind {self.kind}; "
                f"see {setting('type', {self.name: 'place'})}"
            )
        unread = self.unread_cells(stored, text) if sign in ("=", "!=") else None
        if unread is None:
            return self.comparing(stored, sign, text)
        from vsatool.analysis.placeholders import is_missing  # which a table of strings need not wait for

        is_equal = comparison(stored, "=", self.period(text) or Period(math.nan, math.nan))
        if sign == "=":
            return lambda segment: unread(segment) | is_equal(segment)
        is_blank = stored.each(is_missing)
        return lambda segment: ~(unread(segment) | is_equal(segment) | is_blank(segment))

    def unread_cells(self, stored: StoredCells, text: str) -> CellTest | None:
        """The cells that have this text and no value, as the flat 12B has among numbers; None if there are none."""
        if not text or self.period_as_cell(text) is not None:
            return None
        test = _with_text(stored, text, _without_value(stored))
        return test if passes_any(stored, test) else None

    def whole_cells(self, stored: StoredCells, text: str) -> CellTest:
        """The cells that a query's word is the whole of. So a year does not stand for its days, nor 5k for 5000."""
        period = self.period_as_cell(text)
        candidates = _without_value(stored) if period is None else comparison(stored, "=", period)
        return _with_text(stored, text, candidates)

    def comparing(self, stored: StoredCells, sign: Sign, text: str) -> CellTest:
        """The test for one of =, !=, <, <=, > and >=, with a value."""
        if sign not in ("=", "!="):
            raise VsaError(
                f"{setting('where')}: the column {self.name!r} is of kind {self.kind}, which takes only =, !=, ~ and !~"
            )
        return comparison(stored, sign, self.required_period(text))

    # Counting

    def groups(self, cell: str, value: float) -> Iterable[tuple[Hashable, str]]:
        """What a cell is counted under, as an identity and a spelling. Cells count together if `=` finds them equal."""
        if not math.isnan(value):
            return [(value, cell)]
        from vsatool.analysis.placeholders import is_missing  # which a table of strings need not wait for

        if is_missing(cell) or cell in self.blanks:
            return [(None, "")]
        return [(label_of(cell), cell)]

    # Scoring

    def nearness(self, stored: StoredCells, wanted: Value) -> Nearness:
        return self.nearness_to_period(stored, self.required_period(wanted))

    def likeness(self, stored: StoredCells, record: int) -> Nearness:
        """The nearness to one record's cell, which is not blank."""
        if self.IS_SPELT:
            return self.nearness(stored, stored.cell(record))
        value = stored.value(record)
        return self.nearness_to_period(stored, Period(value, value))

    def nearness_to_period(self, stored: StoredCells, period: Period) -> Nearness:
        return Nearness(lambda segment: (stored.values(segment) == period.first).astype(float))

    # Encoding

    def place_in_range(self, values: Floats) -> Floats | None:
        """For a kind whose vectors are D(position): each value's, from 0 to 1. Any other has `cell_vectors`."""
        return None

    def cell_vectors(self, space: ArraySpace, source: Encodable, chosen: Ints, style: str) -> Vectors:
        """The vectors of the chosen cells. `style` is `full`, or `paper` for the paper's own form."""
        return value_vectors(space, source.values[chosen])


def comparison(stored: StoredCells, sign: Sign, period: Period) -> CellTest:
    return lambda segment: COMPARISONS[sign](stored.values(segment), period)


def passes_any(stored: StoredCells, test: CellTest) -> bool:
    return any(test(segment).any() for segment in stored.segments)


def _without_value(stored: StoredCells) -> CellTest:
    return lambda segment: np.isnan(stored.values(segment))


def _with_text(stored: StoredCells, text: str, candidates: CellTest) -> CellTest:
    """A segment's cells are unpacked only if it has a candidate."""
    label = label_of(text)

    def passes(segment: int) -> Bools:
        passed = candidates(segment)
        for code in np.flatnonzero(passed).tolist():
            passed[code] = label_of(stored.distinct(segment)[code]) == label
        return passed

    return passes


def value_vectors(space: ArraySpace, values: Floats) -> Vectors:
    """An elemental vector for each value, so that unequal values are unrelated."""
    return space.elemental("value", list(map(repr, values.tolist())))


def _contains(stored: StoredCells, text: str, blanks: tuple[str, ...], negated: bool) -> CellTest:
    """A blank passes neither way, as with the other signs."""
    if not text:
        raise VsaError(f"{setting('where')}: ~ needs some text to look for")
    wanted = _searchable(text)

    def passes(cell: str) -> bool:
        holds_it = wanted in _searchable(cell)
        return cell not in ("", *blanks) and holds_it != negated

    return stored.each(passes)


def _searchable(text: str) -> str:
    return without_accents(" ".join(fold(text).split()))


def label_of(cell: str) -> str:
    """What strings are compared by: case, width, spacing and a final full stop make no difference."""
    label = fold(cell).strip()
    if "  " in label or not label.isprintable():  # splitting a long text costs more than this test
        label = " ".join(label.split())
    return label.removesuffix(".") or label


def labels_of(cells: list[str]) -> list[str]:
    """`label_of` for each cell. In most columns only the case changes, which is done for all at once."""
    lines = "\n".join(cells)
    one_line = " ".join(cells)
    is_plain = one_line.isascii() and one_line.isprintable()
    padded = f"\n{lines}\n"
    untidy_spots = (untidy in padded for untidy in ("  ", "\n ", " \n", ".\n"))
    if cells and is_plain and not any(untidy_spots):
        return lines.lower().split("\n")
    return [label_of(cell) for cell in cells]


def plain_label_of(cell: str) -> str:
    """What nearness goes by: accents make no difference either."""
    return without_accents(label_of(cell))


def signed_label_of(cell: str) -> str:
    """`label_of`, with the printer's minus and dash as a keyboard has them."""
    return label_of(cell).replace("−", "-").replace("–", "-")


def code_of(cell: str) -> float:
    """A string as a value, so that equality is one comparison of numbers. A blank is NaN."""
    if not cell:
        return math.nan
    digest = xxh3_64_intdigest(label_of(cell).encode(errors="replace"))
    return float(digest >> _SPARE_BITS)


def codes_of(cells: list[str]) -> Floats:
    """`code_of` for each cell."""
    digests = [xxh3_64_intdigest(label.encode(errors="replace")) for label in labels_of(cells)]
    codes = np.array(digests, np.uint64) >> np.uint64(_SPARE_BITS)
    is_filled = np.fromiter(map(bool, cells), bool, len(cells))
    return np.where(is_filled, codes, np.nan)
