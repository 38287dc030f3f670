"""Cutting a source into shards: runs of whole records that a worker can read by itself."""

import codecs
import os
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.sources import Source, opened, undecodable

Cut = Callable[[bytes], int]  # the length of the whole records at the start of some bytes
_HEAD_BYTES = 1 << 18


@dataclass
class Shard:
    name: str
    first_line: int
    data: bytes | None
    place: tuple[str, int, int, int] | None = None  # path, offset, size and checksum, if the file holds `data` as it is

    def __getstate__(self) -> dict[str, Any]:
        """A worker on another machine reads the bytes from shared storage, where it can."""
        return {**self.__dict__, "data": None if self.place else self.data}

    @property
    def size(self) -> int:
        return self.place[2] if self.place else len(self.data or b"")

    def read(self) -> bytes:
        """The bytes, which are valid UTF-8 with no NUL."""
        data = self._fetch() if self.data is None else self.data
        if b"\0" in data:
            raise VsaError(
                f"{self.at(count_lines(data[: data.index(0)]))}: holds a NUL byte, so this is not text; "
                "remove it, or give --encoding utf-16-le if the file is UTF-16"
            )
        try:
            if not data.isascii():
                data.decode()
        except UnicodeDecodeError as error:
            raise undecodable(self.at(count_lines(data[: error.start])), "UTF-8") from None
        return data

    def at(self, lines_in: int) -> str:
        return f"{self.name}, line {self.first_line + lines_in}"

    def _fetch(self) -> bytes:
        assert self.place
        path, offset, size, checksum = self.place
        try:
            with open(path, "rb") as file:
                data = os.pread(file.fileno(), size, offset)
        except OSError as error:
            raise VsaError(f"{path}: a worker cannot read it ({error.strerror}); put it on shared storage") from None
        if xxh3_64_intdigest(data) != checksum:
            raise VsaError(f"{path}: a worker read other bytes; the file changed, or is not on shared storage")
        return data


def unix_lines(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(unix_lines(data), np.uint8) == ord("\n")))


def after_last_line(data: bytes) -> int:
    """A CR at the very end may be half of a CRLF, so it ends no line yet."""
    newline = data.rfind(b"\n")
    return max(newline, data.rfind(b"\r", newline + 1, -1)) + 1


def never(data: bytes) -> int:
    """The cut for a source that must be read whole."""
    return 0


def cut_into_shards(source: Source, cut: Cut, size: int) -> Iterator[Shard]:
    """Shards of about `size` bytes. Their bounds depend on the text alone, never on the number of workers."""
    offset, line = 0, 1
    pending: list[bytes] = []
    held, wanted = 0, size

    def shard(data: bytes) -> Shard:
        nonlocal offset, line
        if offset == 0 and data.startswith(codecs.BOM_UTF8):
            data, offset = data[3:], 3
        place = (source.path, offset, len(data), xxh3_64_intdigest(data)) if source.verbatim and source.path else None
        made = Shard(source.name, line, data, place)
        offset, line = offset + len(data), line + count_lines(data)
        return made

    for block in source.blocks():
        for start in range(0, len(block), size):
            pending.append(block[start : start + size])
            held += len(pending[-1])
            if held < wanted:
                continue
            data = b"".join(pending)
            pending.clear()
            if end := cut(data):
                yield shard(data[:end])
            elif held > limits.RECORD_BYTES:
                raise VsaError(
                    f"{source.name}, line {line}: one record passes the limit of {limits.RECORD_BYTES >> 20} MiB; "
                    "split it, or look for a quote that is never closed"
                )
            pending, held = [data[end:]], held - end
            wanted = size if end else min(4 * held, limits.RECORD_BYTES + 1)
            del data
    if held:
        yield shard(b"".join(pending))


def head(source: Source) -> str:
    """The first whole lines of a source, from which to tell its layout."""
    with closing(cut_into_shards(source, after_last_line, _HEAD_BYTES)) as shards:  # type: ignore[type-var]
        first = next(shards, None)
    return first.read().decode() if first else ""


def lines_of(source: Source) -> list[str]:
    shards = cut_into_shards(source, after_last_line, _HEAD_BYTES)
    return [line.decode() for shard in shards for line in shard.read().splitlines()]


def read_lines(path: str | os.PathLike[str]) -> list[str]:
    """The lines of a small file, such as a batch of queries."""
    with opened(path) as source:
        return lines_of(source)
