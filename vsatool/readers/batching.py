"""Making, cutting and joining batches, naming their columns, and noting the lines that they skip."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vsatool.analysis.tokens import fold, name_key
from vsatool.core import limits
from vsatool.core.arrays import Ints, batches, offsets_of
from vsatool.core.batch import Batch, Cells, Places, SkippedLine
from vsatool.core.errors import VsaError, first_few, setting
from vsatool.readers.typed_cells import clean, compacted, is_filled, scattered

COMMENT, HEADER, BAD_ROW = "comment", "repeated header", "bad row"
_MOST_LISTED = {COMMENT: 5, HEADER: 5, BAD_ROW: 100}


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
    sizes = np.zeros(batch.size, np.int64)  # of each record, as a line of CSV
    for cells in batch.columns.values():
        sizes += np.fromiter(map(len, cells.distinct), np.int64)[cells.codes] + 1
    offsets = offsets_of(sizes)
    total = int(offsets[-1])
    if total <= part_bytes * 3 // 2:  # cutting would only leave a scrap
        yield ReadyPart(batch, total)
        return
    for start, stop in batches(offsets, part_bytes):
        size = int(offsets[stop] - offsets[start])
        yield ReadyPart(of_records(batch, slice(start, stop)), size)


def of_records(batch: Batch, records: slice | Ints) -> Batch:
    columns = {}
    for name, cells in batch.columns.items():
        columns[name] = compacted(cells._replace(codes=cells.codes[records]))
    places = batch.places
    return Batch(columns, places._replace(sources=places.sources[records], numbers=places.numbers[records]))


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
    places = [piece.places for piece in pieces]
    first_sources = offsets_of([len(place.labels) for place in places]).tolist()
    sources = np.concatenate([place.sources + first for place, first in zip(places, first_sources, strict=False)])
    labels = [label for place in places for label in place.labels]
    nouns = [noun for place in places for noun in place.nouns]
    return Batch(columns, Places(labels, sources, np.concatenate([place.numbers for place in places]), nouns))


def check_width(source_name: str, column_count: int) -> None:
    if column_count > limits.COLUMNS:
        raise VsaError(f"{source_name}: has more than the limit of {limits.COLUMNS:,} columns; keep those that matter")


def distinct_names(typed_names: Sequence[str]) -> list[str]:
    """Gives a blank name its column's number, and a repeated one a count: x, x (2)."""
    taken: dict[str, None] = {}
    typed = set(typed_names)
    for number, name in enumerate(typed_names, 1):
        base = " ".join(clean(name).split()) or f"column {number}"
        candidate = base
        count = 1
        while candidate in taken or (count > 1 and candidate in typed):
            count += 1
            candidate = f"{base} ({count})"
        taken[candidate] = None
    return list(taken)


def all_names(names_of_sources: Iterable[Sequence[str]]) -> list[str]:
    """The columns of several sources, each as the first source that has it spells it."""
    names: list[str] = []
    keys: set[str] = set()
    for source_names in names_of_sources:
        new_names = [name for name in source_names if name_key(name) not in keys]
        names += new_names
        keys.update(map(name_key, new_names))
    return names


def first_spellings(batch: Batch) -> list[str]:
    """A batch's columns, where names that differ only by case count as one unless some record fills both."""
    names = all_names([name] for name in batch.columns)
    return list(respelt(batch, names).columns)


def respelt(batch: Batch, known_names: Sequence[str]) -> Batch:
    """The batch with its columns spelt and ordered as `known_names`, and any others after them.

    The others are put in lower case. Workers cannot tell each other which spelling they met first, and `Size` in one
    batch must be the same column as `SIZE` in the next.
    """
    if list(batch.columns) == list(known_names):
        return batch
    known = set(known_names)
    by_key = {name_key(name): name for name in reversed(known_names)}
    columns = {name: batch.columns[name] for name in known_names if name in batch.columns}
    for name, cells in batch.columns.items():
        if name in known:
            continue
        usual_name = by_key.get(name_key(name), fold(name))
        if usual_name not in columns:
            columns[usual_name] = cells
        elif np.any(is_filled(columns[usual_name]) & is_filled(cells)):  # one record has both, so they are two columns
            columns[distinct_names([*columns, name])[-1]] = cells
        else:
            columns[usual_name] = overlaid(columns[usual_name], cells)
    in_order = {name: columns[name] for name in known_names if name in columns}
    return Batch(in_order | columns, batch.places)


def overlaid(first: Cells, second: Cells) -> Cells:
    """Each record's cell in the second column, or where that is blank, in the first."""
    pieces = []
    for cells in (first, second):
        records = np.flatnonzero(is_filled(cells))
        pieces.append((records, compacted(cells._replace(codes=cells.codes[records]))))
    return scattered(pieces, len(first.codes))


def skipped_notes(skipped: Iterable[SkippedLine]) -> list[str]:
    """The notes on the lines that `Places.skipped` lists."""
    lines_by_kind = defaultdict(list)
    for label, kind, line in skipped:
        lines_by_kind[label, kind].append(line)
    notes = []
    for (label, kind), lines in lines_by_kind.items():
        plural = "s" if len(lines) > 1 else ""
        listed = first_few(list(map(str, lines)), _MOST_LISTED[kind])
        note = f"{label}: skipped {len(lines):,} {kind}{plural}, on line{plural} {listed}"
        notes.append(note if kind == BAD_ROW else f"{note}; {setting('all_rows')} overrides this")
    return notes
