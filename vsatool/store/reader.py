"""An open store: its header, and its sections as arrays that look straight into the file.

The file is mapped, and each block is checked the first time that it is read.
"""

import gc
import mmap
import os
import stat
import struct
import weakref
from collections.abc import Callable
from typing import Any, Self, TypeVar

import msgspec
import numpy as np
from bitarray import bitarray
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from vsatool.core.arrays import ArrayOf, Bytes, Element
from vsatool.core.errors import Damaged, Message, VsaError

MAGIC = b"\x89VSA\r\n\x1a\n"
VERSION = 3
ALIGNMENT = 64
BLOCK = 1 << 16  # bytes under one checksum

PREAMBLE = struct.Struct("<8sI")  # magic, format version
DIRECTORY_ENTRY = struct.Struct("<QQ")  # a part's offset and size
CHECKSUM_BYTES = 8
EXTENT = struct.Struct("<QQ")  # where the header starts, and where the body ends
SEAL = struct.Struct("<Q8s")  # checksum of the block checksums and the extent; magic

_SMALLEST_STORE = PREAMBLE.size + EXTENT.size + SEAL.size

Structure = TypeVar("Structure")

_MOST_REMEMBERED = 4096  # parts


class Section(Struct, frozen=True):
    """A named list of arrays, which are its parts."""

    dtype: str
    shape: tuple[int, ...]  # of one element
    parts: int
    directory: int  # the offset of the parts' offsets and sizes


class Contents(Struct, frozen=True, kw_only=True):
    """What a model's build has made. Each model extends this."""

    items: int
    noun: str  # what the items are: rows, documents or words


class Header(Contents, frozen=True, kw_only=True):
    """The keys that every store has."""

    kind: str
    settings: dict[str, Any]  # each model reads its own with `Store.settings_as`
    inputs: str  # a digest of all that was read
    recipe: str  # a digest of the inputs, the settings and vsatool's version
    notes: tuple[str, ...]  # with their marks; see `core.messages`
    sections: dict[str, Section]


def looks_like_store(path: str) -> bool:
    """Whether a file is a store, or what is left of one: it has the magic at either end, or ends inside it."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        if MAGIC.startswith(file.read(len(MAGIC))):
            return True
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - len(MAGIC), 0))
        return file.read() == MAGIC


def damage(path: str, symptom: str) -> Damaged:
    return Damaged(f"{path}: the store is damaged ({symptom}); build it again or restore a copy")


class CheckedFile:
    """The file is a body, then a footer that holds a checksum for each block of the body, then a seal on the footer."""

    def __init__(self, path: str) -> None:
        self._path = path
        mapping = _map(path)
        self._mapping = weakref.ref(mapping)  # the views keep it alive
        view = memoryview(mapping)
        self.size = len(view)

        _magic, self.version = PREAMBLE.unpack_from(view)
        if self.version > VERSION:
            raise VsaError(
                f"{path}: has format version {self.version}, newer than the {VERSION} that this vsatool reads, "
                "or is damaged; upgrade vsatool or build the store again"
            )

        seal_offset = self.size - SEAL.size
        extent_offset = seal_offset - EXTENT.size
        self.checksum, magic = SEAL.unpack_from(view, seal_offset)
        self.header_offset, self.body_size = EXTENT.unpack_from(view, extent_offset)
        blocks = _blocks_in(self.body_size)
        if magic != MAGIC or self.body_size + CHECKSUM_BYTES * blocks != extent_offset:
            raise damage(path, "it is truncated or has the wrong length")
        if xxh3_64_intdigest(view[self.body_size : seal_offset]) != self.checksum:
            raise damage(path, "its footer fails its checksum")

        self._body: memoryview | None = view[: self.body_size]
        self._checksums = np.frombuffer(view, "<u8", blocks, self.body_size)
        self._is_checked = bitarray(blocks)
        self.check(0, PREAMBLE.size)

    def read(self, start: int, stop: int) -> memoryview:
        self.check(start, stop)
        return self.unchecked(start, stop)

    def unchecked(self, start: int, stop: int) -> memoryview:
        """Bytes of the body that must go through `check` before they are trusted."""
        if self._body is None:
            raise VsaError(f"{self._path}: the store is closed; open it again")
        return self._body[start:stop]

    def check(self, start: int, stop: int) -> None:
        if not 0 <= start <= stop <= self.body_size:
            raise damage(self._path, "an offset is out of range")
        end_block = _blocks_in(stop)
        block = self._is_checked.find(0, start // BLOCK, end_block)
        while block >= 0:
            self._check_block(block)
            block = self._is_checked.find(0, block, end_block)

    def close(self) -> None:
        """Lets go of the map, which ends, with its descriptor, as soon as no array looks into it."""
        if self._body is None:
            return
        self._body = None
        self._checksums = np.zeros(0, "<u8")
        self._is_checked.setall(0)  # so that any later check meets the closed body
        if self._mapping() is not None:
            gc.collect()  # the arrays that are left may be garbage in reference cycles

    def _check_block(self, block: int) -> None:
        start = block * BLOCK
        data = self.unchecked(start, start + BLOCK)
        if xxh3_64_intdigest(data) != self._checksums.item(block):
            raise damage(self._path, f"the block at byte {start:,} fails its checksum")
        self._is_checked[block] = 1


def _blocks_in(size: int) -> int:
    return (size + BLOCK - 1) // BLOCK


def _map(path: str) -> mmap.mmap:
    try:
        is_regular_file = stat.S_ISREG(os.stat(path).st_mode)
        if not is_regular_file or not looks_like_store(path):
            raise VsaError(f"{path}: not a vsatool store; make one with index-table, index-corpus or build-te")
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size < _SMALLEST_STORE:
                raise damage(path, "it is truncated")
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:
        raise VsaError(f"{path}: cannot open the store: {error.strerror}") from None


class Store:
    """One version of a store. It takes no lock, and stays valid when a build replaces the file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        self._file = CheckedFile(self.path)
        self.size = self._file.size
        self.version: int = self._file.version  # of the format
        self.checksum: int = self._file.checksum  # covers every byte, so it tells one build's store from another's
        self._checked_parts: dict[tuple[str, int], ArrayOf[Any]] = {}
        self._directories: dict[str, memoryview] = {}  # checked, by section
        self._header_json = bytes(self._file.read(self._file.header_offset, self._file.body_size))
        self.header = self.header_as(Header)
        self.kind = self.header.kind

    def close(self) -> None:
        """Unmaps the file and frees its descriptor. If a caller still holds an array, they go when that does.

        The header can still be read, and closing again does nothing.
        """
        self._checked_parts.clear()
        self._directories.clear()
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def header_as(self, structure: type[Structure]) -> Structure:
        """The keys of the header that `structure` has, checked against its types."""
        try:
            return msgspec.json.decode(self._header_json, type=structure)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise self.damage(f"its header cannot be read: {error}") from None

    def settings_as(self, structure: type[Structure]) -> Structure:
        """The build's settings that `structure` has, checked against its types."""
        try:
            return msgspec.convert(self.header.settings, structure)
        except msgspec.ValidationError as error:
            raise self.damage(f"its settings cannot be read: {error}") from None

    def summary(self) -> dict[str, Any]:
        """The header without its map of the file, and with the file's size and format version."""
        summary = self.header_as(dict[str, Any])
        del summary["sections"]
        summary["notes"] = [Message(note) for note in self.header.notes]
        return {**summary, "format_version": self.version, "bytes": self.size}

    def array(self, name: str, element: type[Element], index: int = 0) -> ArrayOf[Element]:
        """A part whose elements must be of one type, or of one family such as `np.integer`."""
        part = self.part(name, index)
        if not issubclass(part.dtype.type, element):
            raise self.damage(f"its section {name} has the wrong type")
        return part

    def count(self, name: str) -> int:
        """The number of parts in a section; 0 if there is no such section."""
        section = self.header.sections.get(name)
        return 0 if section is None else section.parts

    def part(self, name: str, index: int = 0) -> ArrayOf[Any]:
        """A whole part, checked. Parts are remembered, since each query of a batch asks for the same few."""
        part = self._checked_parts.get((name, index))
        if part is None:
            part = self.checked(name, index, 0, None)
            if len(self._checked_parts) >= _MOST_REMEMBERED:
                self._checked_parts.clear()
            self._checked_parts[name, index] = part
        return part

    def checked(self, name: str, index: int, start: int, stop: int | None) -> ArrayOf[Any]:
        """Some rows of a part, checked without reading the others."""
        offset, part = self._locate(name, index)
        rows = part[start:stop]
        row_bytes = part.strides[0]
        offset += min(start, len(part)) * row_bytes
        self._file.check(offset, offset + rows.nbytes)
        return rows

    def raw(self, name: str, index: int) -> memoryview:
        """A whole part's bytes, checked but not remembered."""
        offset, size = self._extent(name, index)
        return self._file.read(offset, offset + size)

    def sparse_part(self, name: str, index: int) -> tuple[Bytes, Callable[[int, int], None]]:
        """A whole part of bytes, unchecked, and a function that must check a range of it before that is read."""
        offset, part = self._locate(name, index)
        size = len(part)

        def check(start: int, stop: int) -> None:
            if not 0 <= start <= stop <= size:
                raise self.damage(f"an offset into {name} is out of range")
            self._file.check(offset + start, offset + stop)

        return part, check

    def length(self, name: str, index: int) -> int:
        """The number of rows in a part, which is not read."""
        _offset, part = self._locate(name, index)
        return len(part)

    def verify(self) -> None:
        self._file.check(0, self._file.body_size)

    def damage(self, symptom: str) -> Damaged:
        return damage(self.path, symptom)

    def _locate(self, name: str, index: int) -> tuple[int, ArrayOf[Any]]:
        """A part's offset in the file, and the part, unchecked."""
        offset, size = self._extent(name, index)
        section = self.header.sections[name]
        data = self._file.unchecked(offset, offset + size)
        try:
            return offset, np.frombuffer(data, section.dtype).reshape(-1, *section.shape)
        except (ValueError, TypeError):
            raise self._unreadable(name) from None

    def _extent(self, name: str, index: int) -> tuple[int, int]:
        """A part's offset in the file, and its size."""
        section = self.header.sections.get(name)
        if section is None or not 0 <= index < section.parts:
            raise self._unreadable(name)
        if name not in self._directories:
            end = section.directory + section.parts * DIRECTORY_ENTRY.size
            self._directories[name] = self._file.read(section.directory, end)
        offset, size = DIRECTORY_ENTRY.unpack_from(self._directories[name], index * DIRECTORY_ENTRY.size)
        if offset % ALIGNMENT or offset + size > self._file.body_size:
            raise self._unreadable(name)
        return offset, size

    def _unreadable(self, name: str) -> Damaged:
        return self.damage(f"its section {name} cannot be read")
