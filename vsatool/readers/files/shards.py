"""Cutting a source into shards: runs of whole records that a worker can read by itself."""

import codecs
import os
import re
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from xxhash import xxh3_128_digest

from vsatool.core import limits
from vsatool.core.errors import VsaError, setting
from vsatool.kernels.lines import REACH_BACK, REACH_ON, least_line_end, line_feeds
from vsatool.readers.files.sources import Source, opened

Cut = Callable[[bytes], int]  # the length of the whole records at the start of some bytes
_HEAD_BYTES = 1 << 18
_LONGEST_HEAD = 1 << 25  # of a first line, which is then longer than any cell may be
_STRIDE = 1 << 19  # so many bytes are searched at a time, since they stay in the processor's cache
_SHORTEST, _LONGEST = 0.6, 1.3  # shard, as a share of the size that is asked for
_LINE_BREAK = re.compile(rb"\r\n?|\n")


class NotShared(VsaError):
    """A worker cannot read what the client did, which is no fault of the file's content."""


class HeldBytes:
    """Bytes for a worker. One on another machine reads them from shared storage, where it can."""

    def __init__(self, data: bytes, place: tuple[str, int] | None) -> None:
        """`place` is a path and an offset, if the file holds the data as it is."""
        self.data: bytes | None = data  # None once it has been pickled with a place
        self.size = len(data)
        self.digest = xxh3_128_digest(data)
        self.place = place

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "data": None if self.place else self.data}

    def fetch(self) -> bytes:
        if self.data is not None:
            return self.data
        assert self.place
        path, offset = self.place
        try:
            with open(path, "rb") as file:
                data = os.pread(file.fileno(), self.size, offset)
        except OSError as error:
            raise NotShared(f"{path}: a worker cannot read it ({error.strerror}); put it on shared storage") from None
        if xxh3_128_digest(data) != self.digest:
            raise NotShared(f"{path}: a worker read other bytes; the file changed, or is not on shared storage")
        return data


class Shard(HeldBytes):
    def __init__(self, name: str, first_line: int, data: bytes, place: tuple[str, int] | None = None) -> None:
        super().__init__(data, place)
        self.name = name
        self.first_line = first_line
        self.line_breaks = count_lines(data)

    def identity(self) -> tuple[object, object]:
        """What it holds, and where that stands."""
        return self.digest, self.first_line

    def read(self) -> bytes:
        """The bytes, which are valid UTF-8 with no NUL."""
        data = self.fetch()
        if b"\0" in data:
            lines_in = count_lines(data[: data.index(0)])
            raise VsaError(
                f"{self.at(lines_in)}: holds a NUL byte, so this is not text; "
                f"remove it, or give {setting('encoding', 'utf-16-le')} if the file is UTF-16"
            )
        return data

    def at(self, lines_in: int) -> str:
        """The place, for a message, that lies so many lines into the shard."""
        return f"{self.name}, line {self.first_line + lines_in}"

    def split(self, most_lines: int) -> Iterator["Shard"]:
        """Halves a shard of whole lines until no piece has too many."""
        if self.line_breaks <= most_lines:
            yield self
            return
        data = self.fetch()
        middle = _LINE_BREAK.search(data, len(data) // 2)
        cut = middle.end() if middle else len(data)
        if cut == len(data):  # the last line is the larger half
            cut = after_last_line(data[: len(data) // 2 + 1])
        first = self._slice(0, cut, self.first_line)
        yield from first.split(most_lines)
        yield from self._slice(cut, len(data), self.first_line + first.line_breaks).split(most_lines)

    def _slice(self, start: int, stop: int, first_line: int) -> "Shard":
        place = self.place and (self.place[0], self.place[1] + start)
        return Shard(self.name, first_line, self.fetch()[start:stop], place)


def unix_lines(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def count_lines(data: bytes) -> int:
    return line_feeds(unix_lines(data))


def after_last_line(data: bytes) -> int:
    """A CR at the very end may be half of a CRLF, so it ends no line yet."""
    last_lf = data.rfind(b"\n")
    later_cr = data.rfind(b"\r", last_lf + 1, -1)
    return max(last_lf, later_cr) + 1


def never(data: bytes) -> int:
    """The cut for a source that must be read whole."""
    return 0


class _Pending:
    """What has been read and is in no shard yet. It stays in pieces, so that a byte is copied once."""

    def __init__(self) -> None:
        self._pieces: deque[memoryview] = deque()
        self.size = 0

    def append(self, piece: bytes) -> None:
        self._pieces.append(memoryview(piece))
        self.size += len(piece)

    def between(self, start: int, stop: int) -> bytes:
        parts = []
        offset = 0
        for piece in self._pieces:
            if offset < stop:
                parts.append(piece[max(start - offset, 0) : stop - offset])
            offset += len(piece)
        return b"".join(parts)

    def drop(self, count: int) -> None:
        self.size -= count
        while count:
            piece = self._pieces.popleft()
            if len(piece) > count:
                self._pieces.appendleft(piece[count:])
                return
            count -= len(piece)


def cut_into_shards(source: Source, cut: Cut, size: int) -> Generator[Shard, None, None]:
    """Shards of about `size` bytes. Where they end depends on the text alone, never on the number of workers."""
    offset = len(codecs.BOM_UTF8) if source.magic.startswith(codecs.BOM_UTF8) else 0
    line = 1
    pending = _Pending()
    longest = round(_LONGEST * size)
    wanted = longest  # before the next attempt to cut
    for piece in _pieces(source, size):
        pending.append(piece)
        held = pending.size
        if held < wanted:
            continue
        records = _whole_records(pending, _landmark(pending, size), cut) or _whole_records(pending, held, cut)
        if records:
            pending.drop(len(records))
            shard = Shard(source.name, line, records, source.place_at(offset))
            offset, line = offset + shard.size, line + shard.line_breaks
            yield shard
            del shard
            wanted = longest
        elif held > limits.RECORD_BYTES:
            raise VsaError(
                f"{source.name}, line {line}: one record passes the limit of {limits.RECORD_BYTES >> 20} MiB; "
                "split it, or look for a quote that is never closed"
            )
        else:  # a long record, which must not be searched again after every piece
            wanted = min(4 * held, limits.RECORD_BYTES + 1)
        del records  # before more is read
    if pending.size:
        records = pending.between(0, pending.size)
        del pending  # whose pieces may be a whole file
        yield Shard(source.name, line, records, source.place_at(offset))


def _whole_records(pending: _Pending, stop: int, cut: Cut) -> bytes:
    data = pending.between(0, stop)
    return data[: cut(data)]


def _landmark(pending: _Pending, size: int) -> int:
    """The line end, at about `size`, whose surroundings have the least hash.

    Inserting a record before it leaves it the least, so only that record's shard changes.
    """
    stop = round(_LONGEST * size)
    first_end = max(round(_SHORTEST * size) + 1, REACH_BACK)
    candidates = []
    for start in range(first_end - REACH_BACK, stop, _STRIDE):
        data = pending.between(start, min(start + REACH_BACK + _STRIDE + REACH_ON, stop))
        if data.isspace():  # hashing every blank line is slow
            continue
        if least := least_line_end(data):
            candidates.append(least._replace(offset=start + least.offset))
    return min(candidates).offset if candidates else stop


def _pieces(source: Source, most_bytes: int) -> Generator[bytes, None, None]:
    for block in source.blocks():
        for start in range(0, len(block), most_bytes):
            yield block[start : start + most_bytes]


def head(source: Source) -> str:
    """The first whole lines of a source, from which to tell its layout. Of a huge first line, only the start."""
    data = b""
    with closing(source.blocks()) as blocks:
        for block in blocks:
            data += block
            is_enough = len(data) > _HEAD_BYTES and after_last_line(data)
            if is_enough or len(data) > _LONGEST_HEAD:
                data = data[: after_last_line(data) or None]
                break
    if len(data) > _HEAD_BYTES:
        data = data[: after_last_line(data[:_HEAD_BYTES]) or None]
    return Shard(source.name, 1, data).read().decode()


def lines_of(source: Source) -> list[str]:
    shards = cut_into_shards(source, after_last_line, _HEAD_BYTES)
    return [line.decode() for shard in shards for line in shard.read().splitlines()]


def read_lines(path: str | os.PathLike[str]) -> list[str]:
    """The lines of a small file, such as a batch of queries."""
    with opened(path) as source:
        return lines_of(source)
