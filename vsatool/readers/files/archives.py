"""Zip files: which member is the data, and whether it is safe to unpack."""

import lzma
import re
import zlib
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

from vsatool.core import limits
from vsatool.core.errors import VsaError, shown
from vsatool.readers.extracts import LOCKED, Unreadable

ZIP_MAGIC = b"PK\3\4"
COMPOUND_FILE_MAGIC = b"\xd0\xcf\x11\xe0"  # which old or encrypted Office files have in its place
ARCHIVE_SUFFIXES = frozenset([".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst"])
_MARKS_OF_A_DOCUMENT = {"[Content_Types].xml", "mimetype", "xl/workbook.xml", "META-INF/manifest.xml"}
_PAPERWORK = re.compile(r"(read[ _-]?me|licen[cs]e|copying|copyright|notice|citation)(?![a-z])", re.IGNORECASE)
_TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".parquet", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini"}
_MOST_LISTED = 20
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
ENCRYPTED, UTF8_NAME = 1, 1 << 11  # among a member's flags
ZIP_FAULTS = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, OverflowError, RuntimeError, ValueError)


class Member(NamedTuple):
    name: str
    passed_over: list[str]


class SeveralFiles(VsaError):
    """A zip that holds more than one file of data, as only a corpus's may."""


def only_member(name: str, file: IO[bytes]) -> Member | None:
    """The one file of data in a zip. None for any other file, and for a document that is a zip, such as a workbook."""
    if file.read(len(ZIP_MAGIC)) != ZIP_MAGIC:
        return None
    try:
        with ZipFile(file) as archive:
            entries = archive.infolist()
    except (BadZipFile, NotImplementedError, UnicodeError):
        raise VsaError(f"{name}: cannot be read as a zip or an Excel workbook; it is damaged or cut short") from None
    if any(entry.filename in _MARKS_OF_A_DOCUMENT for entry in entries):
        return None
    files = [entry for entry in entries if not entry.is_dir()]
    chosen = _the_data(name, files)
    if chosen.flag_bits & ENCRYPTED:
        raise VsaError(f"{name}: is protected by a password; unpack it first")
    check_unpacked_size(name, [chosen], file.seek(0, 2))
    return Member(chosen.filename, [entry.filename for entry in files if entry is not chosen])


def _the_data(name: str, files: list[ZipInfo]) -> ZipInfo:
    visible = [entry for entry in files if not _is_clutter(entry)]
    candidates = [entry for entry in visible if not _is_paperwork(entry)] or visible
    if not candidates:
        raise VsaError(f"{name}: the zip holds no table or text file")
    if len(candidates) > 1:
        listed = ", ".join(shown(entry.filename) for entry in candidates[:_MOST_LISTED])
        raise SeveralFiles(
            f"{name}: the zip holds {len(candidates):,} files, among them {listed}; unpack it, and name those to read"
        )
    return candidates[0]


def _is_clutter(entry: ZipInfo) -> bool:
    parts = PurePosixPath(entry.filename.lower()).parts
    return any(part in _CLUTTER or part.startswith(".") for part in parts)


def _is_paperwork(entry: ZipInfo) -> bool:
    """`license_plates.csv` is a table, whatever its name begins with."""
    path = PurePosixPath(entry.filename.lower())
    return bool(_PAPERWORK.match(path.name)) and _TABLE_SUFFIXES.isdisjoint(path.suffixes)


def check_not_locked(data: bytes) -> None:
    """Refuses an Office file that has a password, and so is no zip."""
    if data.startswith(COMPOUND_FILE_MAGIC) and _ENCRYPTED_STREAM in data:
        raise Unreadable(LOCKED)


def check_unpacked_size(name: str, entries: Iterable[ZipInfo], packed_bytes: int) -> None:
    """Goes by the sizes that the zip declares, past which `zipfile` never reads."""
    unpacked_bytes = sum(entry.file_size for entry in entries)
    if unpacked_bytes > max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * packed_bytes):
        raise VsaError(
            f"{name}: unpacks to {unpacked_bytes >> 20:,} MiB, past the limit of {limits.UNPACKED_BYTES >> 20} MiB "
            f"or {limits.UNPACKED_RATIO} times its own size; if it is genuine, give its table as a CSV file"
        )
