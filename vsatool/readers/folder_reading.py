"""Reading a folder's files on workers: first for their digests, and then in groups for their text."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from xxhash import xxh3_128_digest

from vsatool.core import limits
from vsatool.core.arrays import batches, offsets_of
from vsatool.core.errors import VsaError
from vsatool.readers.extraction import too_large
from vsatool.readers.files import notes
from vsatool.readers.files.notes import FileNote, cause_in
from vsatool.readers.files.sources import SECOND, Source, is_surely_text
from vsatool.readers.folder_listing import BYTES_A_FILE_COSTS, Folder, FolderFile, FolderPlace
from vsatool.readers.formats import can_be_read
from vsatool.readers.watching import UNTRUSTED

_LONGEST_TURN = 0.2  # seconds; a longer one is spent waiting for a disk or a server, which threads can do together

# Runs a function on each tuple of arguments, perhaps on workers, and gives the results in order.
Mapper = Callable[[Callable[..., Any], list[tuple[Any, ...]]], Iterable[Any]]

NOT_TEXT = b"not text".ljust(16)  # in place of a digest

_SMALL_FILE_BYTES = 1 << 16
_FILES_IN_A_TASK = 1000
_BYTES_IN_A_TASK = 1 << 26

_READINGS = 4  # of a file that is changing, before it is left for the next build


class _Turns:
    """Lets one thread at a time read small files.

    Each system call hands the GIL to another thread, and passing it three times a file costs more than the reading.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._taken = 0

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Goes ahead without a turn if one lasts too long, but not because others keep coming first."""
        has_turn, taken_before = False, None
        while not has_turn and taken_before != self._taken:
            taken_before = self._taken
            has_turn = self._lock.acquire(timeout=_LONGEST_TURN)
        self._taken += has_turn
        try:
            yield
        finally:
            if has_turn:
                self._lock.release()


turn_to_read = _Turns().turn


def read_whole(path: str | bytes, listed_size: int) -> bytes:
    """Reads a file with three system calls, if the size is still as it was listed."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        data = os.read(descriptor, listed_size + 1)
        if len(data) != listed_size:
            with open(descriptor, "rb", buffering=0, closefd=False) as rest:
                data += rest.readall()
        return data
    finally:
        os.close(descriptor)


def examine(folder: Folder, known: Mapping[int, bytes], mapper: Mapper) -> dict[int, bytes]:
    """Gives each file its digest, and moves those that cannot be read to the skipped. Returns the digests by stamp."""
    unknown = []
    for file in folder.files:
        file.digest = known.get(file.stamp, b"")
        if not file.digest:
            unknown.append(file)
    offsets = offsets_of([file.size for file in unknown])
    runs = [unknown[start:stop] for start, stop in batches(offsets, _BYTES_IN_A_TASK, _FILES_IN_A_TASK)]
    tasks = [(folder.place(), run) for run in runs]
    for run, findings in zip(runs, mapper(_digests, tasks), strict=True):
        for file, finding in zip(run, findings, strict=True):
            _record(folder, file, finding)
    digests = {file.stamp: file.digest for file in folder.files if file.digest}
    digests.pop(UNTRUSTED, None)
    folder.leave_out([file for file in folder.files if file.digest == NOT_TEXT], "not text")
    folder.files = [file for file in folder.files if file.digest and file.digest != NOT_TEXT]
    if not folder.files:
        remedy = "if it is a drive, mount it, and otherwise leave it out"
        raise VsaError(f"{folder.name}: the folder holds no text files{_first_skipped(folder)}; {remedy}")
    return digests


def _first_skipped(folder: Folder) -> str:
    if not folder.skipped:
        return ""
    name, cause = min(folder.skipped)
    return f"; skipped {len(folder.skipped):,}, such as {folder.label(name)} ({cause})"


def _record(folder: Folder, file: FolderFile, finding: bytes | str | None) -> None:
    if isinstance(finding, bytes):
        file.digest = finding
    elif finding is not None:
        folder.skipped.append((file.name, finding))
    elif folder.is_as_listed(file):
        raise VsaError(f"{folder.source(file).name}: a worker cannot find it; put the folder on shared storage")


def _digests(place: FolderPlace, files: list[FolderFile]) -> list[bytes | str | None]:
    """For each file its digest; or why it cannot be read; or None if it is gone."""
    root = os.fsencode(place.path) + b"/"
    with turn_to_read():
        digests = [_digest_if_small_text(root + file.name, file.size) for file in files]
    return [digest or _finding(place.source(file)) for file, digest in zip(files, digests, strict=True)]


def _digest_if_small_text(path: bytes, size: int) -> bytes | None:
    """A failure is met again, and explained, when the file is opened as any other is."""
    if size >= _SMALL_FILE_BYTES:
        return None
    try:
        data = read_whole(path, size)
    except OSError:
        return None
    return xxh3_128_digest(data) if is_surely_text(data) else None


def _finding(source: Source) -> bytes | str | None:
    try:
        return bytes.fromhex(source.digest()) if can_be_read(source) else NOT_TEXT
    except VsaError as error:
        is_gone = isinstance(error.__context__, FileNotFoundError | NotADirectoryError)
        return None if is_gone else cause_in(error, source)


def held_sources(place: FolderPlace, files: list[FolderFile]) -> list[Source | FileNote]:
    """The files with their bytes in memory, and notes on those that have changed or cannot be read."""
    sources = [place.source(file) for file in files]
    held: list[Source | FileNote] = []
    with turn_to_read():
        for source, file in zip(sources, files, strict=True):
            held += _held(source, file)
    return held


def _held(source: Source, file: FolderFile) -> list[Source | FileNote]:
    """Holds the bytes that the build planned for; or, if the file has changed, those that two readings agree on."""
    label = source.label
    if file.size > limits.RECORD_BYTES:
        return [notes.skipped(label, too_large())]
    expected = file.digest
    for attempt in range(_READINGS):
        try:
            data = read_whole(str(source.path), file.size)
        except FileNotFoundError:
            return [FileNote(label, notes.VANISHED)]
        except OSError as error:
            return [notes.skipped(label, f"cannot be read: {error.strerror}", may_pass=True)]
        digest = xxh3_128_digest(data)
        if digest == expected:
            source.hold(data)
            if not attempt:
                return [source]
            source.stored_size = len(data)
            with suppress(OSError):
                source.modified = os.stat(str(source.path)).st_mtime_ns // SECOND
            return [FileNote(label, notes.CHANGED), source]
        expected = digest
    return [FileNote(label, notes.KEPT_CHANGING)]


def cost_of(file: FolderFile) -> int:
    return file.size + BYTES_A_FILE_COSTS
