"""Reading a folder's files on workers: first for their digests, and then in groups for their text."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from msgspec import msgpack
from xxhash import xxh3_128_digest

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.extraction import too_large
from vsatool.readers.files import notes
from vsatool.readers.files.notes import FileNote, cause_in
from vsatool.readers.files.sources import Source, is_surely_text, temporary_files, whole_seconds
from vsatool.readers.folder_listing import UNTRUSTED, Folder, FolderFile, label_in, source_in
from vsatool.readers.formats import can_be_read
from vsatool.readers.formats.corpus.whole_files import FileReading
from vsatool.readers.pieces import BYTES_A_FILE_COSTS, Entry, PartOfFiles, clue_to_path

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
        has_turn = self._wait()
        try:
            yield
        finally:
            if has_turn:
                self._lock.release()

    def _wait(self) -> bool:
        """Gives up only if one turn lasts too long, and not because others keep coming first."""
        taken_before = None
        while taken_before != self._taken:
            taken_before = self._taken
            if self._lock.acquire(timeout=_LONGEST_TURN):
                self._taken += 1
                return True
        return False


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
    runs = list(_runs(unknown))
    tasks = [(folder.path, folder.encoding, run) for run in runs]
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


def _runs(files: list[FolderFile]) -> Iterator[list[FolderFile]]:
    run: list[FolderFile] = []
    size = 0
    for file in files:
        run.append(file)
        size += file.size
        if len(run) == _FILES_IN_A_TASK or size >= _BYTES_IN_A_TASK:
            yield run
            run, size = [], 0
    if run:
        yield run


def _record(folder: Folder, file: FolderFile, finding: bytes | str | None) -> None:
    if isinstance(finding, bytes):
        file.digest = finding
    elif finding is not None:
        folder.skipped.append((file.name, finding))
    elif folder.is_as_listed(file):
        path = os.path.join(folder.name, os.fsdecode(file.name))
        raise VsaError(f"{path}: a worker cannot find it; put the folder on shared storage")


def _digests(folder: str, encoding: str | None, files: list[FolderFile]) -> list[bytes | str | None]:
    """For each file its digest; or why it cannot be read; or None if it is gone."""
    root = os.fsencode(folder) + b"/"
    with turn_to_read():
        digests = [_digest_if_small_text(root + file.name, file.size) for file in files]
    return [
        digest or _finding(source_in(folder, folder, "", file, encoding))
        for file, digest in zip(files, digests, strict=True)
    ]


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
        return cause_in(error, source) if _may_exist(source.name) else None


def _may_exist(path: str) -> bool:
    """False only if the file is surely gone, and not if its folder may not be searched."""
    try:
        os.stat(path)
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return True


class FolderPlace(NamedTuple):
    name: str
    path: str
    prefix: str


class FileGroup(PartOfFiles):
    def __init__(self, place: FolderPlace, reading: FileReading, files: list[FolderFile]) -> None:
        self.place = place
        self.reading = reading
        self.files = files
        self.size = sum(map(cost_of, files))

    def __getstate__(self) -> dict[str, Any]:
        """Pickling each file would take many times as long."""
        return vars(self) | {"files": msgpack.encode(self.files)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, files=msgpack.decode(state["files"], type=list[FolderFile]))

    def identity(self) -> tuple[object, object]:
        """What decides the documents, wherever the folder lies; and what else decides their fields."""
        contents = [(file.name, file.digest) for file in self.files]
        return (self.place.prefix, self.reading, contents), [file.modified for file in self.files]

    def clues(self) -> Iterable[bytes]:
        """What a mailbox, an archive or a compressed file holds has digests of its own, and so is found by the path."""
        for file in self.files:
            yield file.digest
            yield clue_to_path(label_in(self.place.prefix, file.name))

    def entries(self) -> Iterator[Entry]:
        sources = [source_in(*self.place, file, self.reading.settings.encoding) for file in self.files]
        with turn_to_read():
            contents = list(map(_settled_content, sources, self.files))
        with temporary_files() as scratch:
            for source, (data, note) in zip(sources, contents, strict=True):
                if note:
                    yield note
                if data is not None:
                    yield from self.reading.entries(source, data, scratch)


def _settled_content(source: Source, file: FolderFile) -> tuple[bytes | None, FileNote | None]:
    """The bytes that the build planned for; or, if the file has changed, those that two readings in a row agree on."""
    label = source.label
    if file.size > limits.RECORD_BYTES:
        return None, notes.skipped(label, too_large())
    expected = file.digest
    for attempt in range(_READINGS):
        try:
            data = read_whole(str(source.path), file.size)
        except FileNotFoundError:
            return None, FileNote(label, notes.VANISHED)
        except OSError as error:
            return None, notes.skipped(label, f"cannot be read: {error.strerror}", may_pass=True)
        digest = xxh3_128_digest(data)
        if digest == expected and not attempt:
            return data, None
        if digest == expected:
            source.stored_size = len(data)
            with suppress(OSError):
                source.modified = whole_seconds(os.stat(str(source.path)).st_mtime_ns)
            return data, FileNote(label, notes.CHANGED)
        expected = digest
    return None, FileNote(label, notes.KEPT_CHANGING)


def cost_of(file: FolderFile) -> int:
    return file.size + BYTES_A_FILE_COSTS
