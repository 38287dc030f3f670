"""A zip or a tar, which is read as the folder that it would unpack to. Nothing is written to disk."""

import calendar
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple
from zipfile import ZipFile, ZipInfo

from xxhash import xxh3_128_digest

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.extracts import LOCKED, Unreadable
from vsatool.readers.files import notes
from vsatool.readers.files.archives import ARCHIVE_SUFFIXES, ENCRYPTED, UTF8_NAME, ZIP_FAULTS, ZIP_MAGIC
from vsatool.readers.files.notes import FileNote
from vsatool.readers.files.sources import Source, suffix_of
from vsatool.readers.folder_listing import BYTES_A_FILE_COSTS, HIDDEN, exclusion_by
from vsatool.readers.formats import can_be_read, record_suffixes
from vsatool.readers.formats.corpus.whole_files import FileReading
from vsatool.readers.pieces import Piece, groups, ready
from vsatool.readers.reader import RECORD_SETTINGS, DocumentLayout, DocumentReader, Probe
from vsatool.readers.settings import TextSettings

_HIDDEN = re.compile(f"__MACOSX|{HIDDEN.pattern.decode()}", re.ASCII)
_READ_BYTES = 1 << 16
_MOST_LEVELS = 3  # of archives within one another, since a zip can hold itself

_Member = Source | FileNote  # a file whose bytes are held, or the note that skips one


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
    except ZIP_FAULTS:
        raise Unreadable("damaged, or not a zip") from None
    for entry in archive.infolist():
        if not entry.filename.endswith(("/", "\\")):
            is_link = stat.S_ISLNK(entry.external_attr >> 16)
            read = None if is_link else partial(_unzipped, archive, entry, budget)
            yield Packed(_name_in_zip(entry), _time_in_zip(entry), read)


def _name_in_zip(entry: ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 without saying so, and some Windows programs write backslashes."""
    name = entry.filename
    if not entry.flag_bits & UTF8_NAME:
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
    if entry.flag_bits & ENCRYPTED:
        raise Unreadable(LOCKED)
    _check_size(entry.file_size)
    try:
        with archive.open(entry) as file:
            return Metered(file, budget).whole()
    except NotImplementedError:
        raise Unreadable("zipped by a method that cannot be read") from None
    except ZIP_FAULTS:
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


class ArchiveReader(DocumentReader):
    holds_files = True
    settings_used = RECORD_SETTINGS

    def __init__(self, probe: Probe) -> None:
        super().__init__(probe.source)
        assert isinstance(probe.settings, TextSettings)
        self.unit = probe.unit or "file"
        self._settings = probe.settings
        self._among_text = probe.among_text
        self._is_excluded = exclusion_by(probe.settings.exclude)

    def document_parts(self, part_bytes: int, layout: DocumentLayout) -> Iterator[Piece]:
        reading = FileReading(self._settings, layout.with_fields, self._among_text or self._has_text_files())
        for run in groups(self._members(), _measure, part_bytes // 2):
            files = [member for member in run if isinstance(member, Source)]
            skipped = list(dict.fromkeys(member for member in run if isinstance(member, FileNote)))
            digests = [xxh3_128_digest(file.data or b"") for file in files]
            content = (reading, [file.label for file in files], digests, skipped)
            status = [(file.stored_size, file.modified) for file in files]
            size = sum(cost for _, cost in map(_measure, run))
            yield Piece(size, partial(reading.entries, [*skipped, *files]), (content, status), ready(digests))

    def _has_text_files(self) -> bool:
        of_records = record_suffixes()
        return any(member.suffix not in of_records for member in self._members() if isinstance(member, Source))

    def _members(self) -> Iterator[_Member]:
        return self._members_of(self.source, Budget(self.source), depth=1)

    def _members_of(self, archive: Source, budget: Budget, depth: int) -> Iterator[_Member]:
        for packed in packed_files(archive, budget):
            names = [name for name in packed.name.split("/") if name not in ("", ".", "..")] or ["_"]
            hidden = next((count for count, name in enumerate(names, 1) if _HIDDEN.match(name)), 0)
            source = _source_in(archive, "/".join(names[: hidden or None]), packed.modified)
            if self._is_left_out(archive, names):
                continue
            try:
                if hidden or packed.read is None:
                    raise Unreadable("hidden" if hidden else "not a regular file")
                yield from self._unpacked(source, packed.read(), budget, depth)
            except Unreadable as cause:
                yield notes.skipped(source.label, str(cause))
            except PastTheLimit:
                raise
            except VsaError as error:
                yield notes.skipped_for(error, source)

    def _is_left_out(self, archive: Source, names: list[str]) -> bool:
        """Patterns see an archive as a folder, and nothing comes back from a folder that they exclude."""
        if self._is_excluded is None:
            return False
        path = PurePosixPath(archive.within, *names)
        folders = [f"{folder}/" for folder in path.parents[: len(names) - 1]]
        return any(map(self._is_excluded, [str(path), *folders]))

    def _unpacked(self, source: Source, data: bytes, budget: Budget, depth: int) -> list[_Member]:
        source.stored_size = len(data)
        source.hold(data)
        if source.suffix in ARCHIVE_SUFFIXES:
            if depth == _MOST_LEVELS:
                raise Unreadable(f"nested past the limit of {_MOST_LEVELS} archives")
            return list(self._members_of(source, budget, depth + 1))
        if source.is_compressed:
            with source.open() as file:
                source.hold(Metered(file, budget).whole())
        if source.is_compressed or not can_be_read(source):
            raise Unreadable("not text")
        return [source]


def _source_in(archive: Source, name: str, modified: int | None) -> Source:
    return Source(
        name=f"{archive.name}/{name}",
        label=f"{archive.label}/{name}",
        path=f"{archive.label}/{name}",  # which is never opened, since the bytes are held
        within=f"{archive.within}/{name}".lstrip("/"),
        suffix=suffix_of(name),
        encoding=archive.encoding,
        modified=modified,
    )


def _measure(member: _Member) -> tuple[bytes, int]:
    data = member.data if isinstance(member, Source) else None
    return member.label.encode(), len(data or b"") + BYTES_A_FILE_COSTS
