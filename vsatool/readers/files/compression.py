"""Compressed files. Every stream is read, and anything else in the file is an error.

`lzma.open` and `bz2.open` stop in silence at a later stream that is padded or damaged, and zstandard's reader at one
that is cut short. So those three are driven from here.
"""

import bz2
import gzip
import io
import lzma
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple

_MAGIC_BYTES = 10
_STEP_BYTES = 1 << 16
_ZSTD_STEP_BYTES = 1 << 10  # its output cannot be capped, and may be 32,768 times its input
_ZSTD_WINDOW_BYTES = 1 << 31  # the most that `zstd --long` uses
_XZ_PADDING_UNIT = 4
_CUT_SHORT = "the compressed data is cut short, or has trailing junk"

Unpack = Callable[[IO[bytes]], Iterator[bytes]]  # reads one stream, and leaves the file just after it


def _stream(file: IO[bytes], decompressor: bz2.BZ2Decompressor | lzma.LZMADecompressor) -> Iterator[bytes]:
    while not decompressor.eof:
        packed = _more(file, _STEP_BYTES) if decompressor.needs_input else b""
        try:
            yield decompressor.decompress(packed, _STEP_BYTES)
        except (OSError, lzma.LZMAError) as error:
            raise _damaged(error) from None
    file.seek(-len(decompressor.unused_data), io.SEEK_CUR)


def _bzip2_stream(file: IO[bytes]) -> Iterator[bytes]:
    return _stream(file, bz2.BZ2Decompressor())


def _xz_stream(file: IO[bytes]) -> Iterator[bytes]:
    yield from _stream(file, lzma.LZMADecompressor(lzma.FORMAT_XZ))
    padding = bytes(_XZ_PADDING_UNIT)
    while (following := file.read(_XZ_PADDING_UNIT)) == padding:
        pass
    file.seek(-len(following), io.SEEK_CUR)


def _zstd_stream(file: IO[bytes]) -> Iterator[bytes]:
    import zstandard

    decompressor = zstandard.ZstdDecompressor(max_window_size=_ZSTD_WINDOW_BYTES).decompressobj()
    while not decompressor.eof:
        try:
            yield decompressor.decompress(_more(file, _ZSTD_STEP_BYTES))
        except zstandard.ZstdError as error:
            raise _damaged(error) from None
    file.seek(-len(decompressor.unused_data), io.SEEK_CUR)


def _more(file: IO[bytes], size: int) -> bytes:
    packed = file.read(size)
    if not packed:
        raise EOFError(_CUT_SHORT)
    return packed


def _damaged(error: Exception) -> OSError:
    return OSError(f"the compressed data is damaged, or has trailing junk ({error})")


class _Streams(io.RawIOBase):
    """The streams of a file, unpacked, end to end. Seeking backwards starts again."""

    def __init__(self, file: IO[bytes], unpack: Unpack) -> None:
        self._file = file
        self._unpack = unpack
        self._rewind()

    def _rewind(self) -> None:
        self._file.seek(0)
        self._blocks = filter(None, self._all_blocks())
        self._pending = memoryview(b"")
        self._position = 0

    def _all_blocks(self) -> Iterator[bytes]:
        while self._file.read(1):
            self._file.seek(-1, io.SEEK_CUR)
            yield from self._unpack(self._file)

    def _take(self, most: int) -> memoryview:
        if not self._pending:
            self._pending = memoryview(next(self._blocks, b""))
        taken, self._pending = self._pending[:most], self._pending[most:]
        self._position += len(taken)
        return taken

    def _skip_to(self, position: int) -> None:
        while self._position < position and self._take(position - self._position):
            pass

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        taken = self._take(len(buffer))
        buffer[: len(taken)] = taken
        return len(taken)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            self._skip_to(sys.maxsize)
        target = offset if whence == io.SEEK_SET else self._position + offset
        if target < self._position:
            self._rewind()
        self._skip_to(target)
        return self._position


def _open_streams(unpack: Unpack, file: IO[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Streams(file, unpack))


class Compression(NamedTuple):
    magic: tuple[bytes, ...]
    open: Callable[[IO[bytes]], Any]  # the file classes are not typed as `IO`


_BZIP2_BLOCK, _BZIP2_END = b"1AY&SY", b"\x17rE8P\x90"
_BZIP2_MAGIC = tuple(b"BZh%d%s" % (level, first) for level in range(1, 10) for first in (_BZIP2_BLOCK, _BZIP2_END))
_ZSTD_FRAME, _ZSTD_SKIPPABLE_FRAME = b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"
COMPRESSIONS = {
    ".gz": Compression((b"\x1f\x8b\x08",), gzip.open),
    ".xz": Compression((b"\xfd7zXZ\0",), partial(_open_streams, _xz_stream)),
    ".bz2": Compression(_BZIP2_MAGIC, partial(_open_streams, _bzip2_stream)),
    ".zst": Compression((_ZSTD_FRAME, _ZSTD_SKIPPABLE_FRAME), partial(_open_streams, _zstd_stream)),
}


def compression_of(file: IO[bytes]) -> Compression | None:
    start = file.read(_MAGIC_BYTES)
    file.seek(0)
    for compression in COMPRESSIONS.values():
        if start.startswith(compression.magic):
            return compression
    return None
