"""Which records each segment holds. Segments go by their numbers, and records by theirs in the whole store."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Address(NamedTuple):
    segment: int
    record: int  # within the segment


class Segments:
    def __init__(self, offsets: list[int]) -> None:
        self.offsets = offsets  # each segment's first record, and then the number of records

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def size(self, segment: int) -> int:
        return self.offsets[segment + 1] - self.offsets[segment]

    def address(self, record: int) -> Address:
        segment = bisect_right(self.offsets, record) - 1
        return Address(segment, record - self.offsets[segment])

    def grouped(self, records: Iterable[int]) -> dict[int, list[int]]:
        """For each segment that has some of these records, their numbers within it."""
        groups = defaultdict(list)
        for record in records:
            segment = bisect_right(self.offsets, record) - 1
            groups[segment].append(record - self.offsets[segment])
        return groups
