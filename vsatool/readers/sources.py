"""Where input comes from: files, folders and pipes, compressed or not, as a stream of UTF-8."""

import bz2
import codecs
import gzip
import lzma
import os
import stat
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

from xxhash import xxh3_128

from vsatool.core.errors import VsaError

Scratch = Callable[[], IO[bytes]]  # makes a file with no name, which lasts as long as the reading

_MAGIC_BYTES = 16
_READ_BYTES = 1 << 20
_COMPRESSIONS: dict[str, tuple[tuple[bytes, ...], Callable[[Any], Any]]] = {
    ".gz": ((b"\x1f\x8b\x08",), gzip.open),
    ".xz": ((b"\xfd7zXZ\0",), lzma.open),
    ".bz2": (tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)), bz2.open),
}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference
_NOT_TEXT = (b"%PDF", b"\x89PNG", b"GIF87a", b"GIF89a", b"\xff\xd8\xff", b"PK\3\4", b"\x89VSA")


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
        suffix = os.path.splitext(stem)[1] if suffix in _COMPRESSIONS else suffix
        label = os.fsencode(label).decode(errors="replace")
        return cls(path, label, os.path.abspath(path), None, in_folder, suffix, encoding)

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
            raise VsaError(f"{self.name}: cannot be read: {getattr(error, 'strerror', None) or error}") from None

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The file's bytes, decompressed."""
        with self.open_raw() as raw, ExitStack() as stack:
            start = raw.read(10)
            raw.seek(0)
            opener = next((opener for magic, opener in _COMPRESSIONS.values() if start.startswith(magic)), None)
            self.verbatim = not opener and not self.spool
            yield stack.enter_context(opener(raw)) if opener else raw

    def digest(self) -> str:
        state = xxh3_128()
        with self.open_raw() as file:
            while block := file.read(_READ_BYTES):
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
            start = file.read(8192)
        self.magic = start[:_MAGIC_BYTES]  # saves opening each file of a folder once more
        wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in "a".encode(
            self.encoding or "ascii"
        )
        return not start.startswith(_NOT_TEXT) and (wide or b"\0" not in start)

    def blocks(self) -> Iterator[bytes]:
        """The text as UTF-8. Text that claims to be UTF-8 passes unchecked, and `Shard.read` checks it."""
        decoder, done = None, 0
        with self.open() as file:
            while True:
                block = file.read(_READ_BYTES)
                if not self.encoding and not block.isascii():
                    while (tail := file.peek(1)[:1]) and 0x80 <= tail[0] < 0xC0 and len(block) < _READ_BYTES + 3:
                        block += file.read(1)  # so that the sample ends on a whole character
                    self.encoding = self._encoding_of(block)
                if self.encoding and not self.is_utf8:
                    decoder, self.verbatim = decoder or codecs.getincrementaldecoder(self.encoding)(), False
                try:
                    yield decoder.decode(block, not block).encode() if decoder else block
                except UnicodeError as error:
                    raise undecodable(
                        f"{self.name}, byte {done + getattr(error, 'start', 0):,}", self.encoding
                    ) from None
                if not block:
                    return
                done += len(block)

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding or "utf-8").name == "utf-8"

    def _encoding_of(self, sample: bytes) -> str:
        from charset_normalizer import from_bytes

        even = sample + b" " * (len(sample) % 2)
        matches = from_bytes(even, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
        fitting = {name for match in matches for name in match.could_be_from_charset}
        if not fitting:
            raise undecodable(self.name, "UTF-8, UTF-16 or cp1252")
        return min(fitting, key=_ENCODINGS.index).replace("_", "-")


def undecodable(place: str, encoding: str | None) -> VsaError:
    return VsaError(f"{place}: not valid as {encoding} text; name the file's encoding with --encoding")


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "ascii")
    except (LookupError, UnicodeError):
        raise VsaError(
            f"--encoding: there is no text encoding called {encoding!r}; try utf-8, utf-16 or cp1252"
        ) from None


def spooled(name: str, blocks: Iterable[bytes], scratch: Scratch, encoding: str | None, suffix: str = "") -> Source:
    """A source for input that can be read only once."""
    spool = scratch()
    spool.writelines(blocks)
    spool.flush()
    return Source(name, name, spool=spool, suffix=suffix, encoding=encoding)


def _drained(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(_READ_BYTES), b"")


def one_source(path: str, encoding: str | None, scratch: Callable[[], IO[bytes]], label: str | None = None) -> Source:
    """A file, a pipe, or `-` for standard input."""
    if path == "-":
        return spooled("standard input", _drained(sys.stdin.buffer), scratch, encoding=encoding)
    source = Source.from_path(path, label or os.path.basename(path), encoding)
    with source.open_raw() as file:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            return source
        return spooled("a pipe", _drained(file), scratch, encoding=encoding, suffix=source.suffix)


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


def list_folder(folder: str, own_files: set[str]) -> tuple[list[str], list[str]]:
    """The files below a folder, and the entries passed over with the reason, relative to it and in a fixed order."""

    def refuse(error: OSError) -> None:
        raise VsaError(f"{error.filename}: cannot be read: {error.strerror}")

    files, skipped = [], []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        for name in [*folders, *names]:
            path = os.path.join(parent, name)
            relative = os.path.relpath(path, folder)
            if os.path.realpath(path) in own_files:
                continue
            if name.startswith("."):
                skipped.append(f"{relative} (hidden)")
            elif os.path.isfile(path):
                files.append(relative)
            elif os.path.islink(path) or not os.path.isdir(path):
                skipped.append(f"{relative} (not a regular file)")
        folders[:] = [name for name in folders if not name.startswith(".")]
    return sorted(files, key=os.fsencode), sorted(skipped, key=os.fsencode)
