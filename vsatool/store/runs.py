"""Many small parts of one section, handled as one piece of the file. A corpus has a part for every 8 KiB of text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Ints, offsets_of
from vsatool.store.blocks import CheckedFile
from vsatool.store.layout import ALIGNMENT, DIRECTORY_ENTRY
from vsatool.store.reader import Store

_PADDINGS = [bytes(size) for size in range(ALIGNMENT)]


class PartRun(NamedTuple):
    """One or more parts of bytes, with the padding between them that a store has."""

    data: bytes | memoryview
    sizes: Ints

    @classmethod
    def of(cls, parts: Sequence[bytes]) -> "PartRun":
        pieces = []
        for part in parts:
            pieces.append(part)
            pieces.append(_PADDINGS[-len(part) % ALIGNMENT])
        return cls(b"".join(pieces[:-1]), np.array([len(part) for part in parts], np.int64))

    def directory(self, offset: int) -> bytes:
        """The parts' entries, if the run starts at `offset`."""
        padded_sizes = self.sizes + -self.sizes % ALIGNMENT
        offsets = offset + offsets_of(padded_sizes)[:-1]
        return np.column_stack([offsets, self.sizes]).astype("<u8").tobytes()


def read_run(store: Store, name: str, first: int, count: int) -> PartRun:
    """A run that was written to a store, checked. It has a map of its own, so its pages leave memory when it does."""
    file = CheckedFile(store.path)
    if file.checksum != store.checksum:
        raise store.damage("it was replaced while it was being read")
    if not 0 <= first < first + count <= store.count(name):
        raise store.damage(f"its section {name} is too short")
    entries_start = store.header.sections[name].directory + first * DIRECTORY_ENTRY.size
    entries = file.read(entries_start, entries_start + count * DIRECTORY_ENTRY.size)
    offsets, sizes = np.frombuffer(entries, "<i8").reshape(count, 2).T
    start, stop = offsets.item(0), offsets.item(-1) + sizes.item(-1)
    run = PartRun(file.read(start, stop), sizes)
    if run.directory(start) != entries:
        raise store.damage(f"the parts of its section {name} lie apart")
    return run
