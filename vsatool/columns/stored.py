"""A stored column. In each segment it is its distinct cells, a value for each, and each record's code among them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import zstandard
from msgspec import Struct

from vsatool.store.sections import Sections, compress, decompress, narrowed, read_narrowed

if TYPE_CHECKING:
    from vsatool.core.arrays import Floats, Ints
    from vsatool.core.batch import Cells
    from vsatool.search.scorers import Segments
    from vsatool.search.word_index import TextField
    from vsatool.store.reader import Store

_SEGMENTS_KEPT = 32  # unpacked, for each column


def words_section(number: int) -> str:
    return f"text.{number}"


def paths_section(number: int) -> str:
    """The word index of a path column's whole cells."""
    return f"paths.{number}"


def names_section(number: int) -> str:
    return f"names.{number}"


class PackedCells(Struct, frozen=True):
    """One segment of a column, as it goes into the store."""

    compressed: bytes  # the distinct cells
    codes: Ints
    values: Floats

    @classmethod
    def of(cls, cells: Cells, values: Floats) -> PackedCells:
        return cls(compress("\0".join(cells.distinct).encode(errors="replace")), cells.codes, values)

    @classmethod
    def among(cls, sections: Mapping[str, Any], number: int, records: int) -> PackedCells:
        codes = sections[f"codes.{number}"]
        widened = codes.view(f"<u{len(codes) // records}")
        return cls(bytes(sections[f"cells.{number}"]), widened, sections[f"values.{number}"])

    def sections(self, number: int) -> Sections:
        return {
            f"cells.{number}": self.compressed,
            f"codes.{number}": narrowed(self.codes),
            f"values.{number}": self.values,
        }

    def distinct(self) -> list[str]:
        return zstandard.decompress(self.compressed).decode().split("\0")

    def counts(self) -> Ints:
        """How many records hold each distinct cell."""
        return np.bincount(self.codes, minlength=len(self.values))


class StoredCells:
    def __init__(
        self, store: Store, number: int, segments: Segments, open_words: Callable[[StoredCells], TextField]
    ) -> None:
        self.number = number
        self.segments = segments
        self._store = store
        self._open_words = open_words
        self._unpacked: dict[int, list[str]] = {}
        self._codes: dict[int, Ints] = {}

    @property
    def is_kept(self) -> bool:
        """A store of vectors only has no cells but its key's."""
        return self._store.count(f"codes.{self.number}") > 0

    @cached_property
    def words(self) -> TextField:
        """The word index, which only a kind with words has."""
        return self._open_words(self)

    def distinct(self, segment: int) -> list[str]:
        if segment not in self._unpacked:
            if len(self._unpacked) == _SEGMENTS_KEPT:
                self._unpacked.clear()
            joined = decompress(self._store, f"cells.{self.number}", segment)
            self._unpacked[segment] = joined.decode().split("\0")
        return self._unpacked[segment]

    def values(self, segment: int) -> Floats:
        """One for each distinct cell; NaN for a blank."""
        return self._store.array(f"values.{self.number}", np.float64, segment)

    def codes(self, segment: int) -> Ints:
        if segment not in self._codes:
            name = f"codes.{self.number}"
            self._codes[segment] = read_narrowed(self._store, name, segment, self.segments.size(segment))
        return self._codes[segment]

    def each(self, function: Callable[[str], Any]) -> Callable[[int], Any]:
        """A function from a segment to an array, of what `function` gives for each of its distinct cells."""
        return lambda segment: np.array(list(map(function, self.distinct(segment))))

    def cell(self, record: int) -> str:
        return self.cell_in(*self.segments.address(record))

    def cell_in(self, segment: int, member: int) -> str:
        return self.distinct(segment)[self.codes(segment).item(member)]

    def value(self, record: int) -> float:
        segment, member = self.segments.address(record)
        return self.values(segment).item(self.codes(segment).item(member))

    def all_distinct(self) -> Iterator[str]:
        """A cell comes once for each segment that has it."""
        for segment in self.segments:
            yield from self.distinct(segment)

    def all_cells(self) -> list[str]:
        """The cell of every record, in order."""
        cells: list[str] = []
        for segment in self.segments:
            cells += map(self.distinct(segment).__getitem__, self.codes(segment).tolist())
        return cells
