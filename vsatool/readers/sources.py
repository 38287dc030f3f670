"""Where input comes from: files and pipes, compressed or not, as a stream of UTF-8."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import stat
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO, Any, NamedTuple

from xxhash import xxh3_128

from vsatool.core.errors import VsaError
from vsatool.core.messages import setting

Scratch = Callable[[], IO[bytes]]  # makes a file with no name, which lasts as long as the reading

_MAGIC_BYTES = 16
_READ_BYTES = 1 << 20
_SAMPLE_BYTES = 8192  # that tell text from other files
_LONGEST_CHARACTER = 4  # in UTF-8
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference
_NOT_TEXT = (b"%PDF", b"\x89PNG", b"GIF87a", b"GIF89a", b"\xff\xd8\xff", b"PK\3\4", b"\x89VSA")


class _Compression(NamedTuple):
    magic: tuple[bytes, ...]
    open: Callable[[IO[bytes]], Any]  # the three file classes are not typed as `IO`


_BZIP2_MAGIC = tuple(b"BZh%d1AY&SY" % level for level in range(1, 10))
_COMPRESSIONS = {
    ".gz": _Compression((b"\x1f\x8b\x08",), gzip.open),
    ".xz": _Compression((b"\xfd7zXZ\0",), lzma.open),
    ".bz2": _Compression(_BZIP2_MAGIC, bz2.open),
}


@dataclass
class Source:
    """One input. `name` is for messages; `label` goes into the store, and so never depends on the current folder."""

    name: str
    label: str
    path: str | None = None
    spool: IO[bytes] | None = None  # what came through a pipe or from memory
    in_folder: bool = False
    suffix: str = ""  # in lower case, without that of the compression
    encoding: str | None = None  # given, or else found while reading
    verbatim: bool = True  # whether the UTF-8 read so far is the file's own bytes

    @classmethod
    def from_path(cls, path: str, label: str, encoding: str | None, in_folder: bool = False) -> "Source":
        stem, suffix = os.path.splitext(path.lower())
        if suffix in _COMPRESSIONS:
            _, suffix = os.path.splitext(stem)
        label = os.fsencode(label).decode(errors="replace")
        return cls(path, label, os.path.abspath(path), in_folder=in_folder, suffix=suffix, encoding=encoding)

    @contextmanager
    def open_raw(self) -> Iterator[IO[bytes]]:
        try:
            if self.spool:
                self.spool.seek(0)
                yield self.spool
            else:
                with open(str(self.path), "rb") as file:
                    yield file
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise VsaError(f"{self.name}: cannot be read: {cause}") from None

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The file's bytes, decompressed, as a binary file that can `peek`."""
        with self.open_raw() as raw:
            compression = _compression_of(raw)
            self.verbatim = not compression and not self.spool
            if not compression:
                yield raw
                return
            with compression.open(raw) as file:
                yield file

    def digest(self) -> str:
        state = xxh3_128()
        with self.open_raw() as file:
            for block in _blocks_of(file):
                state.update(block)
        return state.hexdigest()

    def size(self) -> int | None:
        """The number of bytes that `blocks` will give, about, if that is known."""
        with self.open():
            return os.path.getsize(str(self.path)) if self.verbatim else None

    @cached_property
    def magic(self) -> bytes:
        """The first few bytes, decompressed."""
        with self.open() as file:
            return file.read(_MAGIC_BYTES)

    def is_text(self) -> bool:
        with self.open() as file:
            start = file.read(_SAMPLE_BYTES)
        self.magic = start[:_MAGIC_BYTES]  # saves opening each file of a folder once more
        if start.startswith(_NOT_TEXT):
            return False
        return b"\0" not in start or self._has_wide_characters(start)

    def _has_wide_characters(self, start: bytes) -> bool:
        """Whether the encoding puts NUL bytes within ordinary letters."""
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return True
        return b"\0" in "a".encode(self.encoding or "ascii")

    def blocks(self) -> Iterator[bytes]:
        """The text as UTF-8. Text that claims to be UTF-8 passes unchecked, and `Shard.read` checks it."""
        decoder = None
        offset = 0
        with self.open() as file:
            while True:
                block = file.read(_READ_BYTES)
                if not self.encoding and not block.isascii():
                    block += _rest_of_character(file)
                    self.encoding = self._encoding_of(block)
                if not decoder and not self.is_utf8:
                    decoder = codecs.getincrementaldecoder(str(self.encoding))()
                    self.verbatim = False
                yield self._recoded(block, offset, decoder) if decoder else block
                if not block:
                    return
                offset += len(block)

    def _recoded(self, block: bytes, offset: int, decoder: codecs.IncrementalDecoder) -> bytes:
        """An empty block is the end of the file."""
        try:
            return decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            fault = offset + getattr(error, "start", 0)
            raise undecodable(f"{self.name}, byte {fault:,}", self.encoding) from None

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding or "utf-8").name == "utf-8"

    def _encoding_of(self, sample: bytes) -> str:
        from charset_normalizer import from_bytes

        if len(sample) % 2:  # which alone would rule out UTF-16
            sample += b" "
        matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
        fitting = {name for match in matches for name in match.could_be_from_charset}
        if not fitting:
            raise undecodable(self.name, "UTF-8, UTF-16 or cp1252")
        return min(fitting, key=_ENCODINGS.index).replace("_", "-")


def _compression_of(file: IO[bytes]) -> _Compression | None:
    start = file.read(_MAGIC_BYTES)
    file.seek(0)
    for compression in _COMPRESSIONS.values():
        if start.startswith(compression.magic):
            return compression
    return None


def _blocks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, _READ_BYTES), b"")


def _rest_of_character(file: io.BufferedReader) -> bytes:
    """Reads on to where a UTF-8 character could end, so that a sample is not judged by half of one."""
    rest = b""
    while len(rest) < _LONGEST_CHARACTER - 1:
        following = file.peek(1)[:1]
        continues = b"\x80" <= following < b"\xc0"
        if not continues:
            break
        rest += file.read(1)
    return rest


def undecodable(place: str, encoding: str | None) -> VsaError:
    return VsaError(f"{place}: not valid as {encoding} text; name the file's encoding with {setting('encoding')}")


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "ascii")
    except (LookupError, UnicodeError):
        raise VsaError(
            f"{setting('encoding')}: there is no text encoding called {encoding!r}; try utf-8, utf-16 or cp1252"
        ) from None


def spooled(name: str, blocks: Iterable[bytes], scratch: Scratch, encoding: str | None, suffix: str = "") -> Source:
    """A source for input that can be read only once."""
    spool = scratch()
    spool.writelines(blocks)
    spool.flush()
    return Source(name, name, spool=spool, suffix=suffix, encoding=encoding)


def one_source(path: str, encoding: str | None, scratch: Scratch, label: str | None = None) -> Source:
    """A file, a pipe, or `-` for standard input."""
    if path == "-":
        return spooled("standard input", _blocks_of(sys.stdin.buffer), scratch, encoding=encoding)
    source = Source.from_path(path, label or os.path.basename(path), encoding)
    with source.open_raw() as file:
        mode = os.fstat(file.fileno()).st_mode
        if stat.S_ISREG(mode):
            return source
        return spooled("a pipe", _blocks_of(file), scratch, encoding=encoding, suffix=source.suffix)


@contextmanager
def temporary_files() -> Iterator[Scratch]:
    """Scratch files outside a build."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(tempfile.TemporaryFile())


@contextmanager
def opened(path: str | os.PathLike[str], encoding: str | None = None) -> Iterator[Source]:
    """One source, outside a build."""
    check_encoding(encoding)
    with temporary_files() as scratch:
        yield one_source(os.fspath(path), encoding, scratch)
