"""A build's inputs: paths, a data frame or texts, as sources, with a digest of all that they hold."""

import json
import os
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from xxhash import xxh3_128

from vsatool.core.errors import VsaError
from vsatool.core.messages import setting
from vsatool.readers.folders import list_folder
from vsatool.readers.formats import is_read_in_folders
from vsatool.readers.formats.frame import FrameSource, is_frame
from vsatool.readers.formats.texts import texts_source
from vsatool.readers.reader import Probe
from vsatool.readers.settings import TextSettings
from vsatool.readers.sources import Scratch, Source, one_source

Path: TypeAlias = str | os.PathLike[str]
# A path; a list of `os.PathLike`; a pandas DataFrame; or texts, as strings, (key, text) pairs, a mapping or a Series.
Input: TypeAlias = Path | Iterable[object]

_NAMED_IN_A_NOTE = 100
_BY_PRODUCTS = (".vsa.lock", ".vsatool-draft")  # of other builds into a folder that is being indexed
_OF_OTHER_BUILDS = (".vsa", *_BY_PRODUCTS)


class _Stamp(NamedTuple):
    inode: int
    size: int
    modified: int
    changed: int  # shows an edit that was undone again, which a second digest would miss


class Inputs:
    def __init__(self, given: Input, encoding: str | None, scratch: Scratch, own_files: set[str], text: bool) -> None:
        """`own_files` are the store's. `text` admits folders and texts, which only a corpus can be made of."""
        self._encoding = encoding
        self._scratch = scratch
        self._own_files = own_files
        self._files_of_folders: dict[str, list[str]] = {}
        self.sources: list[Source] = []
        self.skipped: list[str] = []
        paths = _paths(given, strings_are_paths=not text)
        if is_frame(given):
            self.sources.append(FrameSource(given))
        elif paths:
            for path in paths:
                self._add_path(path, alone=len(paths) == 1, may_be_folder=text)
        elif text and isinstance(given, Iterable):
            self.sources.append(texts_source(given, scratch))
        else:
            raise VsaError("the input must be a path, a list of paths or a data frame")
        self._stamps = [_stamp(source) for source in self.sources]
        self._digests = [source.digest() for source in self.sources]

    def _add_path(self, path: str, alone: bool, may_be_folder: bool) -> None:
        """Where there are several paths, labels start with the path as given, so that they tell files apart."""
        prefix = "" if alone else path
        if may_be_folder and os.path.isdir(path):
            self._add_folder(path, prefix)
        elif os.path.realpath(path) in self._own_files:
            raise VsaError(f"{path}: is both an input and the output; give {setting('store')} another name")
        else:
            self.sources.append(one_source(path, self._encoding, self._scratch, prefix))

    def _add_folder(self, folder: str, prefix: str) -> None:
        listing = list_folder(folder, self._own_files)
        self._files_of_folders[folder] = listing.files
        self.skipped += [os.path.join(prefix, entry) for entry in listing.skipped]
        sources = []
        for name in listing.files:
            if name.endswith(_BY_PRODUCTS):
                continue
            label = os.path.join(prefix, name)
            source = Source.from_path(os.path.join(folder, name), label, self._encoding, in_folder=True)
            if self._can_be_read(source):
                sources.append(source)
            else:
                self.skipped.append(f"{source.label} (not text)")
        if not sources:
            raise VsaError(f"{folder}: the folder holds no text files")
        self.sources += sources

    def _can_be_read(self, source: Source) -> bool:
        if source.is_text():
            return True
        probe = Probe(source, TextSettings(), self._scratch, for_corpus=True, alone=False, among_text=True)
        return is_read_in_folders(probe)

    def digest(self) -> str:
        """Covers what can change a store: content, format, skipped files, and names where they make keys."""
        labels_make_keys = len(self.sources) > 1 or self.sources[0].in_folder
        described = [(source.label if labels_make_keys else "", source.suffix) for source in self.sources]
        everything = json.dumps([described, self._digests, self.skipped])
        return xxh3_128(everything.encode()).hexdigest()

    def notes(self) -> list[str]:
        """What was skipped or guessed. Encodings are known only once the sources have been read."""
        notes = []
        if self.skipped:
            notes.append(f"skipped {_some_of(self.skipped)}")
        for source in self.sources:
            if source.member and source.member.passed_over:
                passed_over = _some_of(source.member.passed_over)
                notes.append(f"{source.label}: read only {source.member.name}, and skipped {passed_over}")
        return notes + self._encoding_notes()

    def _encoding_notes(self) -> list[str]:
        notes = []
        with_strays = [source.label for source in self.sources if source.has_stray_bytes]
        if with_strays:
            notes.append(
                f"{_some_of(with_strays)}: bytes that are not UTF-8 were read as cp1252; "
                f"{setting('encoding')} overrides this"
            )
        marked = [source.label for source in self.sources if source.encoding_used != "utf-8"]
        if marked and not self._encoding:
            notes.append(f"{_some_of(marked)}: read as utf-16, as the byte order mark says")
        return notes

    def check_unchanged(self) -> None:
        for source, stamp, digest in zip(self.sources, self._stamps, self._digests, strict=True):
            if not source.path:
                continue
            if _stamp(source) != stamp or source.digest() != digest:
                raise VsaError(f"{source.name}: changed while it was being read; build again once it is complete")
        for folder, files in self._files_of_folders.items():
            gained = set(list_folder(folder, self._own_files).files) - set(files)
            if not all(name.endswith(_OF_OTHER_BUILDS) for name in gained):
                raise VsaError(f"{folder}: gained a file while it was being read; build again once it is complete")


def _some_of(names: list[str]) -> str:
    listed = ", ".join(names[:_NAMED_IN_A_NOTE])
    more = len(names) - _NAMED_IN_A_NOTE
    return f"{listed} and {more:,} more" if more > 0 else listed


def _stamp(source: Source) -> _Stamp | None:
    if not source.path or not os.path.exists(source.path):
        return None
    status = os.stat(source.path)
    return _Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _paths(given: Input, strings_are_paths: bool) -> list[str]:
    """The paths that `given` is, or none. Strings in a list may be texts instead."""
    if isinstance(given, str | os.PathLike):
        return [os.fspath(given)]
    if not isinstance(given, list | tuple):
        return []
    path_types = (str, os.PathLike) if strings_are_paths else os.PathLike
    if not all(isinstance(item, path_types) for item in given):
        return []
    return [os.fspath(item) for item in given]
