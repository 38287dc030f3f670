"""Lays out a store in one forward pass."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from xxhash import xxh3_64, xxh3_64_intdigest

from vsatool.core.arrays import Array
from vsatool.store.layout import ALIGNMENT, BLOCK, EXTENT, MAGIC, PREAMBLE, SEAL, VERSION


class Writer:
    """A store is named sections, each a list of arrays (its parts). Sections may be written in turns."""

    def __init__(self, write: Callable[[Any], object]) -> None:
        self._write = write
        self._size = 0
        self._block = xxh3_64()
        self._checksums: list[int] = []
        self._sections: dict[str, dict[str, Any]] = {}
        self._spans: dict[str, list[int]] = {}
        self._append(PREAMBLE.pack(MAGIC, VERSION))

    def add(self, name: str, part: Array | bytes) -> None:
        """Appends a part to a section. All its parts share a type, and a shape but for the first axis."""
        array = np.frombuffer(part, np.uint8) if isinstance(part, bytes) else part
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        self._sections.setdefault(name, {"dtype": array.dtype.str, "shape": array.shape[1:]})
        self._spans.setdefault(name, []).extend([self._aligned(array), array.nbytes])

    def finish(self, header: dict[str, Any]) -> None:
        for name, spans in self._spans.items():
            self._sections[name].update(parts=len(spans) // 2, directory=self._aligned(np.array(spans, "<u8")))
        start = self._size
        self._append(json.dumps({**header, "sections": self._sections}, sort_keys=True, allow_nan=False).encode())
        if self._size % BLOCK:
            self._checksums.append(self._block.intdigest())
        footer = np.array(self._checksums, "<u8").tobytes() + EXTENT.pack(start, self._size)
        self._write(footer + SEAL.pack(xxh3_64_intdigest(footer), MAGIC))

    def _aligned(self, array: Array) -> int:
        self._append(bytes(-self._size % ALIGNMENT))
        start = self._size
        self._append(array.reshape(-1).view(np.uint8).data)
        return start

    def _append(self, data: bytes | memoryview) -> None:
        self._write(data)
        rest = memoryview(data)
        while rest:
            piece = rest[: BLOCK - self._size % BLOCK]
            self._block.update(piece)
            self._size += len(piece)
            rest = rest[len(piece) :]
            if self._size % BLOCK == 0:
                self._checksums.append(self._block.intdigest())
                self._block.reset()
