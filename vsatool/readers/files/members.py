"""The files in a zip or a tar, in order and within the limits. Nothing is written to disk."""

import calendar
import lzma
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.extracts import LOCKED, Unreadable
from vsatool.readers.files.archives import ZIP_MAGIC
from vsatool.readers.files.sources import Source

_READ_BYTES = 1 << 16
_ENCRYPTED, _UTF8_NAME = 1, 1 << 11  # among a zip member's flags
_ZIP_FAULTS = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, OverflowError)


class PastTheLimit(VsaError):
    """The whole archive is refused, however deep within it the limit was passed."""


class Budget:
    """What one archive may unpack to, with all that is packed within it."""

    def __init__(self, archive: Source) -> None:
        self._name = archive.name
        self._left = max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * archive.stored_size)

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise PastTheLimit(
                f"{self._name}: unpacks past the limit of {limits.UNPACKED_BYTES >> 20} MiB "
                f"or {limits.UNPACKED_RATIO} times its own size; if it is genuine, unpack it first"
            )


class Metered(NamedTuple):
    """A file whose bytes count against a budget as they are read."""

    file: IO[bytes]
    budget: Budget

    def read(self, size: int) -> bytes:
        data = self.file.read(size)
        self.budget.spend(len(data))
        return data

    def whole(self) -> bytes:
        data = bytearray()
        while block := self.read(_READ_BYTES):
            data += block
            _check_size(len(data))
        return bytes(data)


class Packed(NamedTuple):
    name: str
    modified: int | None  # seconds since 1970
    read: Callable[[], bytes] | None  # may raise `Unreadable`; a link has none


def packed_files(archive: Source, budget: Budget) -> Iterator[Packed]:
    is_zip = archive.magic.startswith(ZIP_MAGIC) or archive.suffix == ".zip"
    with archive.open() as file:
        try:
            yield from _in_zip(file, budget) if is_zip else _in_tar(file, budget)
        except Unreadable as cause:
            raise VsaError(f"{archive.name}: {cause}") from None


def _check_size(size: int) -> None:
    if size > limits.RECORD_BYTES:
        raise Unreadable(f"passes the limit of {limits.RECORD_BYTES >> 20} MiB for one file of an archive")


def _in_zip(file: IO[bytes], budget: Budget) -> Iterator[Packed]:
    try:
        archive = ZipFile(file)
    except (*_ZIP_FAULTS, NotImplementedError):
        raise Unreadable("damaged, or not a zip") from None
    for entry in archive.infolist():
        if not entry.filename.endswith(("/", "\\")):
            is_link = stat.S_ISLNK(entry.external_attr >> 16)
            read = None if is_link else partial(_unzipped, archive, entry, budget)
            yield Packed(_name_in_zip(entry), _time_in_zip(entry), read)


def _name_in_zip(entry: ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 without saying so, and some Windows programs write backslashes."""
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _time_in_zip(entry: ZipInfo) -> int | None:
    """A zip names no zone, so its times are taken for UTC."""
    try:
        return calendar.timegm(entry.date_time)
    except ValueError:
        return None


def _unzipped(archive: ZipFile, entry: ZipInfo, budget: Budget) -> bytes:
    if entry.flag_bits & _ENCRYPTED:
        raise Unreadable(LOCKED)
    _check_size(entry.file_size)
    try:
        with archive.open(entry) as file:
            return Metered(file, budget).whole()
    except NotImplementedError:
        raise Unreadable("zipped by a method that cannot be read") from None
    except _ZIP_FAULTS:
        raise Unreadable("damaged") from None


def _within_limit(data: bytes, size: int) -> bytes:
    _check_size(size)
    return data


def _in_tar(file: IO[bytes], budget: Budget) -> Iterator[Packed]:
    """A tar is one stream, so damage anywhere is a fault of the whole."""
    import tarfile

    stream: Any = Metered(file, budget)
    try:
        archive: Any = tarfile.TarFile.open(fileobj=stream, mode="r|", encoding="utf-8", errors="replace")
        for entry in archive:
            if entry.isfile():
                budget.spend(entry.size if entry.issparse() else 0)
                data = archive.extractfile(entry).read() if entry.size <= limits.RECORD_BYTES else b""
                yield Packed(entry.name, int(entry.mtime), partial(_within_limit, data, entry.size))
            elif not entry.isdir():
                yield Packed(entry.name, None, None)
        # tarfile takes a header that is cut short or damaged for the end, which is in truth whole blocks of zeros.
        is_cut_short = archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE
        rest = iter(partial(archive.fileobj.read, _READ_BYTES), b"")
        if is_cut_short or any(block.strip(b"\0") for block in rest):
            raise tarfile.ReadError
    except (tarfile.TarError, ValueError, OverflowError, RecursionError):
        raise Unreadable("damaged, or not a tar") from None
