"""Making, cutting and joining batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Ints, batches, offsets_of
from vsatool.readers.batches.batch import Batch, Cells, Places
from vsatool.readers.batches.cells import compacted, scattered


class ReadyPart(NamedTuple):
    """A part that has been read already, for a format that a worker cannot open in the middle."""

    batch: Batch
    size: int

    def read(self) -> Batch:
        return self.batch


def places_in(label: str, noun: str, numbers: Ints | Sequence[int]) -> Places:
    """The places of records that all come from one source."""
    sources = np.zeros(len(numbers), np.int32)
    return Places([label], sources, np.asarray(numbers, np.int64), [noun])


def ready_parts(batch: Batch, part_bytes: int) -> Iterator[ReadyPart]:
    """Cuts a batch into one part or more, of about `part_bytes` of text each."""
    offsets = offsets_of(_record_sizes(batch))
    total = int(offsets[-1])
    if total <= part_bytes * 3 // 2:  # cutting would only leave a scrap
        yield ReadyPart(batch, total)
        return
    for start, stop in batches(offsets, part_bytes):
        size = int(offsets[stop] - offsets[start])
        yield ReadyPart(between(batch, start, stop), size)


def _record_sizes(batch: Batch) -> Ints:
    """How long each record would be as a line of CSV."""
    sizes = np.zeros(batch.size, np.int64)
    for cells in batch.columns.values():
        lengths = np.fromiter(map(len, cells.distinct), np.int64)
        sizes += lengths[cells.codes] + 1
    return sizes


def between(batch: Batch, start: int, stop: int) -> Batch:
    columns = {}
    for name, cells in batch.columns.items():
        columns[name] = compacted(cells._replace(codes=cells.codes[start:stop]))
    places = batch.places
    return Batch(columns, places._replace(sources=places.sources[start:stop], numbers=places.numbers[start:stop]))


def joined(pieces: Sequence[Batch]) -> Batch:
    """One or more batches, end to end. A record is blank in the columns that its own batch lacks."""
    if len(pieces) == 1:
        return pieces[0]
    by_name: dict[str, list[tuple[Ints, Cells]]] = defaultdict(list)
    size = 0
    for piece in pieces:
        records = np.arange(size, size + piece.size)
        for name, cells in piece.columns.items():
            by_name[name].append((records, cells))
        size += piece.size
    columns = {name: scattered(column, size) for name, column in by_name.items()}
    return Batch(columns, _joined_places([piece.places for piece in pieces]))


def _joined_places(pieces: Sequence[Places]) -> Places:
    labels: list[str] = []
    nouns: list[str] = []
    sources = []
    for piece in pieces:
        sources.append(piece.sources + len(labels))
        labels += piece.labels
        nouns += piece.nouns
    numbers = np.concatenate([piece.numbers for piece in pieces])
    return Places(labels, np.concatenate(sources), numbers, nouns)
