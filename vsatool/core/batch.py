"""Records, column by column: what every reader yields, and every kind of column is given."""

from typing import NamedTuple, Protocol

import numpy as np
from msgspec import Struct

from vsatool.core.arrays import Floats, Ints

SkippedLine = tuple[str, str, int]  # the label of its source, what it is, and its number


class Cells(NamedTuple):
    """One column of a batch. Record i holds `distinct[codes[i]]`, and every distinct cell is held by some record.

    A cell is the text that a user would see, with no NUL and no white space around it; a blank is "". Where the source
    has types, `numbers` and `dates` give each distinct cell's own value, and NaN for a cell of another type.
    Only `UntrimmedReading` leaves the white space, and only in delimited text.
    """

    distinct: list[str]
    codes: Ints  # unsigned, and as narrow as they can be
    numbers: Floats | None = None
    dates: Floats | None = None  # seconds since 1970

    def expanded(self) -> list[str]:
        """Each record's cell."""
        return [self.distinct[code] for code in self.codes.tolist()]

    def chosen(self, codes: list[int]) -> "Cells":
        """Some of the distinct cells, as a column with one record for each."""
        numbers = None if self.numbers is None else self.numbers[codes]
        dates = None if self.dates is None else self.dates[codes]
        return Cells([self.distinct[code] for code in codes], np.arange(len(codes)), numbers, dates)


class Places(NamedTuple):
    """Where each record of a batch stands in its source."""

    labels: list[str]  # of the sources
    sources: Ints  # each record's, as an index into `labels`
    numbers: Ints  # each record's line, row or item, from 1
    nouns: list[str]  # for each source, what its numbers count: line, row or item
    skipped: tuple[SkippedLine, ...] = ()  # among the records

    def of(self, record: int) -> str:
        source = self.sources[record]
        return f"{self.labels[source]}, {self.nouns[source]} {self.numbers[record]}"


class Batch(Struct, frozen=True):
    """Some records. A column that none of them has may be absent, as in JSON."""

    columns: dict[str, Cells]
    places: Places

    @property
    def size(self) -> int:
        return len(self.places.numbers)


class Part(Protocol):
    """A piece of the input that a worker can read by itself. It can be pickled."""

    def read(self) -> Batch: ...
