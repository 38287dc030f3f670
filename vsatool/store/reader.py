"""An open store: its header, and its sections as arrays that look straight into the file."""

import os
from collections.abc import Callable
from typing import Any, Self, TypeVar

import msgspec
import numpy as np

from vsatool.core.arrays import ArrayOf, Bytes, Element
from vsatool.core.errors import Damaged
from vsatool.core.messages import Message
from vsatool.store.blocks import CheckedFile, damage
from vsatool.store.header import Header
from vsatool.store.layout import ALIGNMENT, DIRECTORY_ENTRY

Structure = TypeVar("Structure")

_MOST_REMEMBERED = 4096  # parts


class Store:
    """One version of a store. It takes no lock, and stays valid when a build replaces the file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        self._file = CheckedFile(self.path)
        self.size = self._file.size
        self.version: int = self._file.version  # of the format
        self.checksum: int = self._file.checksum  # covers every byte, so it tells one build's store from another's
        self._checked_parts: dict[tuple[str, int], ArrayOf[Any]] = {}
        self._header_json = bytes(self._file.read(self._file.header_offset, self._file.body_size))
        self.header = self.header_as(Header)
        self.kind = self.header.kind

    def close(self) -> None:
        """Unmaps the file and frees its descriptor. If a caller still holds an array, they go when that does.

        The header can still be read, and closing again does nothing.
        """
        self._checked_parts.clear()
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
        entry_offset = section.directory + index * DIRECTORY_ENTRY.size
        entry = self._file.read(entry_offset, entry_offset + DIRECTORY_ENTRY.size)
        offset, size = DIRECTORY_ENTRY.unpack(entry)
        if offset % ALIGNMENT or offset + size > self._file.body_size:
            raise self._unreadable(name)
        return offset, size

    def _unreadable(self, name: str) -> Damaged:
        return self.damage(f"its section {name} cannot be read")
