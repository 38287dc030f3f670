"""Where input comes from: files and pipes, compressed or not, as a stream of UTF-8."""

import codecs
import io
import lzma
import os
import re
import stat
import sys
import tempfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from msgspec import Struct
from xxhash import xxh3_128

from vsatool.core.errors import VsaError, setting
from vsatool.readers.files.archives import Member, SeveralFiles, only_member
from vsatool.readers.files.compression import COMPRESSIONS, compression_of
from vsatool.readers.files.decoding import Recoder, check_encoding

Scratch = Callable[[], IO[bytes]]  # makes a file with no name, which lasts as long as the reading

SECOND = 1_000_000_000  # in the unit of a file's times
_MAGIC_BYTES = 16
_READ_BYTES = 1 << 20
_SAMPLE_BYTES = 8192  # that tell text from other files
_NOT_TEXT = (b"%PDF", b"\x89PNG", b"GIF87a", b"GIF89a", b"\xff\xd8\xff", b"PK\3\4", b"\x89VSA")
_TAR_MAGIC, _TAR_MAGIC_AT = (b"ustar\0", b"ustar  \0"), 257
_COMPRESSED = tuple(magic for compression in COMPRESSIONS.values() for magic in compression.magic)

_SUFFIX = re.compile(r"\.\d?[^\W\d].*")  # such as .7z, but not the end of a version, as in LGPL-2.1 or v1.10-rc
PLAIN_TEXT = "text"  # the type of a file that has no suffix
# The fields of a note whose kinds are fixed.
NOTE_FIELDS = {
    "title": "text",
    "author": "text",
    "date": "date",
    "tags": "tags",
    "categories": "tags",
    "keywords": "tags",
    "aliases": "tags",
    "links": "text",
}


@dataclass
class Source:
    """One input. `name` is for messages; `label` goes into the store, and so never depends on the current folder."""

    name: str
    label: str
    path: str | None = None
    spool: IO[bytes] | None = None  # what came through a pipe or from memory
    data: bytes | None = None  # its bytes, if they are held in memory
    within: str = ""  # its path within a folder or an archive, if it lies in one
    suffix: str = ""  # in lower case, without that of the compression
    encoding: str | None = None  # as the user named it
    member: Member | None = None  # what is read, if this is a zip
    stored_size: int = 0  # before any unpacking
    modified: int | None = None  # seconds since 1970
    # These are learnt while reading.
    is_compressed: bool = False
    encoding_used: str = "utf-8"
    has_stray_bytes: bool = False

    @classmethod
    def from_path(cls, path: str, label: str, encoding: str | None) -> "Source":
        label = os.fsencode(label).decode(errors="replace")
        return cls(path, label, os.path.abspath(path), suffix=suffix_of(path), encoding=encoding)

    @property
    def in_folder(self) -> bool:
        return bool(self.within)

    @property
    def verbatim(self) -> bool:
        """Whether the UTF-8 read so far is the file's own bytes."""
        if self.spool or self.data is not None or self.member or self.is_compressed:
            return False
        return self.encoding_used == "utf-8" and not self.has_stray_bytes

    def place_at(self, offset: int) -> tuple[str, int] | None:
        """Where a worker can find what `open` gave at this offset, if the file holds it as it is."""
        return (self.path, offset) if self.path and self.verbatim else None

    def hold(self, data: bytes) -> None:
        """Makes these the file's bytes, whatever becomes of the file."""
        self.data = data
        self.is_compressed = data.startswith(_COMPRESSED)
        if not self.is_compressed:
            self.magic = data[:_MAGIC_BYTES]

    @contextmanager
    def open_raw(self) -> Iterator[IO[bytes]]:
        try:
            if self.data is not None:
                yield io.BytesIO(self.data)
            elif self.spool:
                self.spool.seek(0)
                yield self.spool
            else:
                with open(str(self.path), "rb") as file:
                    yield file
        except (OSError, EOFError, lzma.LZMAError, zlib.error, BadZipFile) as error:
            cause = getattr(error, "strerror", None) or error
            raise VsaError(f"{self.name}: cannot be read: {cause}") from None

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The file's bytes, decompressed, as a binary file."""
        with ExitStack() as stack:
            file = stack.enter_context(self.open_raw())
            if self.member:
                file = stack.enter_context(self._open_member(file, self.member))
            if compression := compression_of(file):
                self.is_compressed = True
                file = stack.enter_context(compression.open(file))
            yield file

    def _open_member(self, file: IO[bytes], member: Member) -> IO[bytes]:
        try:
            return ZipFile(file).open(member.name)
        except NotImplementedError:
            raise VsaError(f"{self.name}: is zipped by a method that cannot be read; unpack it first") from None

    def whole(self, most_bytes: int, refusal: str) -> bytes:
        """The file's bytes, within a limit, since a compressed file may unpack to any size."""
        with self.open() as file:
            data = b"".join(islice(_blocks_of(file), most_bytes // _READ_BYTES + 1))
        if len(data) > most_bytes:
            raise VsaError(f"{self.name}: {refusal}")
        return data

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

    def start(self, size: int) -> bytes:
        """So many of the first bytes, decompressed."""
        with self.open() as file:
            return file.read(size)

    @cached_property
    def magic(self) -> bytes:
        return self.start(_MAGIC_BYTES)

    def is_text(self) -> bool:
        start = self.start(_SAMPLE_BYTES)
        self.magic = start[:_MAGIC_BYTES]  # saves opening each file of a folder once more
        if start.startswith(_NOT_TEXT):
            return False
        return b"\0" not in start or self._has_wide_characters(start)

    def _has_wide_characters(self, start: bytes) -> bool:
        """Whether the encoding puts NUL bytes within ordinary letters."""
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return True
        return b"\0" in "a".encode(Recoder(self.encoding).encoding)

    def blocks(self) -> Generator[bytes, None, None]:
        """The text as valid UTF-8, without a byte order mark."""
        recoder = Recoder(self.encoding)
        offset = 0
        with self.open() as file:
            for block in chain(_blocks_of(file), [b""]):
                try:
                    text = recoder.recode(block)
                except UnicodeError as error:
                    fault = offset + getattr(error, "start", 0)
                    raise undecodable(f"{self.name}, byte {fault:,}", self.encoding or "utf-16") from None
                self.encoding_used = recoder.encoding
                self.has_stray_bytes |= recoder.met_stray
                yield text
                offset += len(block)


def is_surely_text(data: bytes) -> bool:
    """Answers for most files what `Source.is_text` would, at a fraction of its cost."""
    return not data.startswith(_NOT_TEXT + _COMPRESSED) and data.find(b"\0", 0, _SAMPLE_BYTES) < 0


def suffix_of(path: str) -> str:
    stem, suffix = os.path.splitext(path.lower())
    if suffix in COMPRESSIONS:
        _, suffix = os.path.splitext(stem)
    return suffix if _SUFFIX.fullmatch(suffix) else ""


def _blocks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, _READ_BYTES), b"")


def undecodable(place: str, encoding: str | None) -> VsaError:
    return VsaError(f"{place}: not valid as {encoding} text; name the file's encoding with {setting('encoding')}")


def spooled(name: str, blocks: Iterable[bytes], scratch: Scratch, encoding: str | None, suffix: str = "") -> Source:
    """A source for input that can be read only once."""
    spool = scratch()
    spool.writelines(blocks)
    spool.flush()
    return Source(name, name, spool=spool, suffix=suffix, encoding=encoding, stored_size=spool.tell())


def one_source(
    path: str, encoding: str | None, scratch: Scratch, label: str | None = None, may_hold_files: bool = False
) -> Source:
    """A file, a pipe, or `-` for standard input. A zip that holds one file of data stands for that file."""
    source = _file_or_pipe(path, encoding, scratch, label)
    try:
        with source.open_raw() as file:
            source.member = only_member(source.name, file)
    except SeveralFiles:
        if not may_hold_files:
            raise
        source.suffix = ".zip"
    if source.member:
        source.suffix = suffix_of(source.member.name)
    if may_hold_files and not source.suffix and source.start(_SAMPLE_BYTES).startswith(_TAR_MAGIC, _TAR_MAGIC_AT):
        source.suffix = ".tar"
    return source


def _file_or_pipe(path: str, encoding: str | None, scratch: Scratch, label: str | None) -> Source:
    if path == "-":
        return spooled("standard input", _blocks_of(sys.stdin.buffer), scratch, encoding=encoding)
    source = Source.from_path(path, label or os.path.basename(path), encoding)
    with source.open_raw() as file:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            source.stored_size = status.st_size
            source.modified = status.st_mtime_ns // SECOND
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


class FileFacts(Struct, frozen=True, gc=False):
    """What is known of the file that a document comes from. These become its fields."""

    path: str
    type: str | None = None  # a record has nothing but a path
    size: int | None = None  # bytes
    modified: int | None = None  # seconds since 1970
    extracted: dict[str, str] | None = None  # such as its title
    properties: dict[str, str] | None = None  # whatever else it says of itself; their kinds are inferred

    def identity(self) -> tuple[object, object]:
        """A new size or modification time alone must not have the text indexed again."""
        return (self.path, self.type, self.extracted, self.properties), (self.size, self.modified)


def facts_of(source: Source, type_: str | None = None) -> FileFacts:
    """Unless a format names it, the type is the file's suffix."""
    path = source.label if source.path else ""
    return FileFacts(path, type_ or source.suffix[1:] or PLAIN_TEXT, source.stored_size, source.modified)
