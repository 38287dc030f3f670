"""Lays out a store in one forward pass."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from xxhash import xxh3_64, xxh3_64_intdigest

from vsatool.core.arrays import ArrayOf, Ints, offsets_of
from vsatool.store.reader import (
    ALIGNMENT,
    BLOCK,
    DIRECTORY_ENTRY,
    EXTENT,
    MAGIC,
    PREAMBLE,
    SEAL,
    VERSION,
    CheckedFile,
    Section,
    Store,
)

_PADDINGS = [bytes(size) for size in range(ALIGNMENT)]

_BYTE = np.dtype(np.uint8).str


class PartRun(NamedTuple):
    """Many small parts of bytes, padded as in a store and handled as one. A corpus has one for each 8 KiB of text."""

    data: bytes | memoryview
    sizes: Ints

    @classmethod
    def of(cls, parts: Sequence[bytes]) -> "PartRun":
        pieces = []
        for part in parts:
            pieces.append(part)
            pieces.append(_PADDINGS[-len(part) % ALIGNMENT])
        lengths = np.array([len(part) for part in parts], np.int64)
        return cls(b"".join(pieces[:-1]), lengths)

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


class _OpenSection(msgspec.Struct):
    dtype: str
    shape: tuple[int, ...]
    directory: bytearray = bytearray()

    @property
    def parts(self) -> int:
        return len(self.directory) // DIRECTORY_ENTRY.size


class Writer:
    """A store is named sections, each a list of arrays (its parts). Sections may be written in turns."""

    def __init__(self, write: Callable[[bytes | memoryview], object]) -> None:
        self._write = write
        self._size = 0
        self._block_hash = xxh3_64()
        self._checksums: list[int] = []
        self._sections: dict[str, _OpenSection] = {}
        self._append(PREAMBLE.pack(MAGIC, VERSION))

    def add(self, name: str, part: ArrayOf[Any] | bytes) -> int:
        """Appends a part to a section, and returns its index there.

        All the section's parts share a type, and a shape but for the first axis.
        """
        data: bytes | memoryview
        if isinstance(part, bytes):
            data, dtype, shape = part, _BYTE, ()
        else:
            little_endian = np.ascontiguousarray(part, part.dtype.newbyteorder("<"))
            data = little_endian.reshape(-1).view(np.uint8).data
            dtype, shape = little_endian.dtype.str, little_endian.shape[1:]
        section = self._sections.setdefault(name, _OpenSection(dtype, shape))
        offset = self._append_aligned(data)
        section.directory += DIRECTORY_ENTRY.pack(offset, len(data))
        return section.parts - 1

    def add_run(self, name: str, run: PartRun) -> int:
        """Appends each of a run's parts to a section, and returns the index of the first."""
        section = self._sections.setdefault(name, _OpenSection(_BYTE, ()))
        first = section.parts
        offset = self._append_aligned(run.data)
        section.directory += run.directory(offset)
        return first

    def finish(self, header: Mapping[str, object]) -> None:
        """Writes each section's directory, then the header with its map of the sections, then the footer."""
        sections = {name: self._append_directory(section) for name, section in self._sections.items()}
        whole_header = {**header, "sections": msgspec.to_builtins(sections)}
        header_offset = self._size
        self._append(json.dumps(whole_header, sort_keys=True, allow_nan=False).encode())
        if self._size % BLOCK:
            self._end_block()
        footer = np.array(self._checksums, "<u8").tobytes() + EXTENT.pack(header_offset, self._size)
        self._write(footer + SEAL.pack(xxh3_64_intdigest(footer), MAGIC))

    def _append_directory(self, section: _OpenSection) -> Section:
        offset = self._append_aligned(bytes(section.directory))
        return Section(section.dtype, section.shape, parts=section.parts, directory=offset)

    def _append_aligned(self, data: bytes | memoryview) -> int:
        """Returns the offset at which the data starts."""
        padding = -self._size % ALIGNMENT
        self._append(bytes(padding))
        offset = self._size
        self._append(data)
        return offset

    def _append(self, data: bytes | memoryview) -> None:
        self._write(data)
        unhashed = memoryview(data)
        while unhashed:
            room = BLOCK - self._size % BLOCK
            piece, unhashed = unhashed[:room], unhashed[room:]
            self._block_hash.update(piece)
            self._size += len(piece)
            if len(piece) == room:
                self._end_block()

    def _end_block(self) -> None:
        self._checksums.append(self._block_hash.intdigest())
        self._block_hash.reset()
