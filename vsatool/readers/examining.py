"""Finding out what a folder's files hold, without reading those whose stamps are known from an earlier build."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from vsatool.core.errors import VsaError
from vsatool.readers.folders import UNTRUSTED, Folder, FolderFile, source_in
from vsatool.readers.formats import is_read_in_folders
from vsatool.readers.reader import Probe
from vsatool.readers.settings import TextSettings
from vsatool.readers.sources import Source, temporary_files

# Runs a function on each tuple of arguments, perhaps on workers, and gives the results in order.
Mapper = Callable[[Callable[..., Any], list[tuple[Any, ...]]], Iterable[Any]]

NOT_TEXT = b"not text".ljust(16)  # in place of a digest

_SMALL_FILE_BYTES = 1 << 16
_FILES_IN_A_TASK = 1000
_BYTES_IN_A_TASK = 1 << 26


def examine(folder: Folder, known: Mapping[int, bytes], mapper: Mapper) -> dict[int, bytes]:
    """Gives each file its digest, and moves those that cannot be read to the skipped. Returns the digests by stamp."""
    unknown = []
    for file in folder.files:
        file.digest = known.get(file.stamp, b"")
        if not file.digest:
            unknown.append(file)
    runs = list(_runs(unknown))
    tasks = [(folder.path, folder.encoding, [file.name for file in run]) for run in runs]
    for run, findings in zip(runs, mapper(_digests, tasks), strict=True):
        for file, finding in zip(run, findings, strict=True):
            _record(folder, file, finding)
    digests = {file.stamp: file.digest for file in folder.files if file.digest}
    digests.pop(UNTRUSTED, None)
    folder.skipped += [(file.name, "not text") for file in folder.files if file.digest == NOT_TEXT]
    folder.files = [file for file in folder.files if file.digest and file.digest != NOT_TEXT]
    if not folder.files:
        raise VsaError(f"{folder.name}: the folder holds no text files")
    return digests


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
    elif _is_as_listed(folder, file):
        path = os.path.join(folder.name, os.fsdecode(file.name))
        raise VsaError(f"{path}: a worker cannot find it; put the folder on shared storage")


def _is_as_listed(folder: Folder, file: FolderFile) -> bool:
    """Which a file that was only being replaced is not."""
    try:
        status = os.stat(os.path.join(os.fsencode(folder.path), file.name))
    except OSError:
        return False
    return file.stamp != UNTRUSTED and status.st_mtime_ns == file.modified


def _digests(folder: str, encoding: str | None, names: list[bytes]) -> list[bytes | str | None]:
    """For each file its digest; or why it cannot be read; or None if it is gone."""
    findings: list[bytes | str | None] = []
    for name in names:
        source = source_in(folder, folder, "", name, encoding)
        try:
            _hold_if_small(source)
            findings.append(bytes.fromhex(source.digest()) if _can_be_read(source) else NOT_TEXT)
        except VsaError as error:
            findings.append(cause_in(error, source) if os.path.exists(source.name) else None)
    return findings


def _hold_if_small(source: Source) -> None:
    """Saves opening the file a second time."""
    with source.open_raw() as file:
        start = file.read(_SMALL_FILE_BYTES)
    if len(start) < _SMALL_FILE_BYTES:
        source.hold(start)


def _can_be_read(source: Source) -> bool:
    if source.is_text():
        return True
    with temporary_files() as scratch:
        return is_read_in_folders(Probe(source, TextSettings(), scratch, for_corpus=True, alone=False, among_text=True))


def cause_in(error: VsaError, source: Source) -> str:
    """An error about one file, without the path that depends on where the build was run."""
    return error.message.marked.removeprefix(source.name).lstrip(":, ")
