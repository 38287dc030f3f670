"""Maps a store, and checks each block the first time that it is read."""

import mmap
import os
import stat
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
import numpy as np
from bitarray import bitarray
from xxhash import xxh3_64_intdigest

from vsatool.core.arrays import Array, ArrayOf, Element
from vsatool.core.errors import Damaged, VsaError
from vsatool.core.messages import Message
from vsatool.store.header import Header
from vsatool.store.layout import BLOCK, EXTENT, MAGIC, PREAMBLE, SEAL, VERSION

T = TypeVar("T")


def looks_like_store(path: str) -> bool:
    """Whether a file is a store, or what is left of one: it has the magic at either end, or ends inside it."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        if MAGIC.startswith(file.read(len(MAGIC))):
            return True
        file.seek(max(file.seek(0, os.SEEK_END) - len(MAGIC), 0))
        return file.read() == MAGIC


class Store:
    """One version of a store. It takes no lock, and stays valid when a build replaces the file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        self._view = self._map()
        self.size = len(self._view)
        self.version = PREAMBLE.unpack_from(self._view)[1]
        if self.version > VERSION:
            raise VsaError(
                f"{self.path}: has format version {self.version}, newer than the {VERSION} that this vsatool reads, "
                "or is damaged; upgrade vsatool or build the store again"
            )
        seal_at = self.size - SEAL.size
        checksum, magic = SEAL.unpack_from(self._view, seal_at)
        header_at, self._body_size = EXTENT.unpack_from(self._view, seal_at - EXTENT.size)
        blocks = -(-self._body_size // BLOCK)
        if magic != MAGIC or self._body_size + 8 * blocks + EXTENT.size != seal_at:
            raise self.damage("it is truncated or has the wrong length")
        if xxh3_64_intdigest(self._view[self._body_size : seal_at]) != checksum:
            raise self.damage("its footer fails its checksum")
        self._checksums = np.frombuffer(self._view, "<u8", blocks, self._body_size)
        self._checked = bitarray(blocks)
        self._directories: dict[str, Array] = {}
        self._check(0, PREAMBLE.size)
        self._header_json = bytes(self._check(header_at, self._body_size))
        self.header = self.header_as(Header)
        self._sections = self.header.sections
        self.kind = self.header.kind
        self.settings = self.header.settings
        self.untyped = self.header_as(dict[str, Any])

    def header_as(self, structure: type[T]) -> T:
        """The keys of the header that `structure` has, checked against its types."""
        try:
            return msgspec.json.decode(self._header_json, type=structure)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise self.damage(f"its header cannot be read: {error}") from None

    def settings_as(self, structure: type[T]) -> T:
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
        return self._sections[name].parts if name in self._sections else 0

    def part(self, name: str, index: int = 0) -> Array:
        return self.checked(name, index, 0, None)

    def checked(self, name: str, index: int, start: int, stop: int | None) -> Array:
        """Some rows of a part, checked without reading the others."""
        offset, whole = self._locate(name, index)
        rows = whole[start:stop]
        offset += min(start, len(whole)) * whole.strides[0]
        self._check(offset, offset + rows.nbytes)
        return rows

    def sparse_part(self, name: str, index: int) -> tuple[Array, Callable[[int, int], None]]:
        """A whole part of bytes, unchecked, and a function that must check a range of it before that is read."""
        offset, whole = self._locate(name, index)

        def check(start: int, stop: int) -> None:
            if not 0 <= start <= stop <= len(whole):
                raise self.damage(f"an offset into {name} is out of range")
            self._check(offset + start, offset + stop)

        return whole, check

    def length(self, name: str, index: int) -> int:
        return len(self._locate(name, index)[1])

    def verify(self) -> None:
        self._check(0, self._body_size)

    def damage(self, symptom: str) -> Damaged:
        return Damaged(f"{self.path}: the store is damaged ({symptom}); build it again or restore a copy")

    def _map(self) -> memoryview:
        try:
            if not stat.S_ISREG(os.stat(self.path).st_mode) or not looks_like_store(self.path):
                raise VsaError(f"{self.path}: not a vsatool store; make one with index-table, index-corpus or build-te")
            with open(self.path, "rb") as file:
                if os.fstat(file.fileno()).st_size < PREAMBLE.size + EXTENT.size + SEAL.size:
                    raise self.damage("it is truncated")
                return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except OSError as error:
            raise VsaError(f"{self.path}: cannot open the store: {error.strerror}") from None

    def _locate(self, name: str, index: int) -> tuple[int, Array]:
        try:
            section = self._sections[name]
            if name not in self._directories:
                table = self._check(section.directory, section.directory + 16 * section.parts)
                self._directories[name] = np.frombuffer(table, "<u8").reshape(-1, 2)
            offset, size = self._directories[name][index].tolist()
            if offset + size > self._body_size:
                raise ValueError
            array = np.frombuffer(self._view[offset : offset + size], section.dtype)
            return offset, array.reshape(-1, *section.shape)
        except (ValueError, LookupError, TypeError):
            raise self.damage(f"its section {name} cannot be read") from None

    def _check(self, start: int, stop: int) -> memoryview:
        if not 0 <= start <= stop <= self._body_size:
            raise self.damage("an offset is out of range")
        block, end = start // BLOCK, -(-stop // BLOCK)
        while (block := self._checked.find(0, block, end)) >= 0:
            data = self._view[block * BLOCK : min((block + 1) * BLOCK, self._body_size)]
            if xxh3_64_intdigest(data) != self._checksums.item(block):
                raise self.damage(f"the block at byte {block * BLOCK:,} fails its checksum")
            self._checked[block] = 1
        return self._view[start:stop]
