"""A build's inputs: paths, a data frame or texts, as sources, with a digest of all that they hold."""

import json
import os
from collections.abc import Iterable
from typing import Any, TypeAlias

from xxhash import xxh3_128

from vsatool.core.errors import VsaError
from vsatool.readers.formats import is_read_in_folders
from vsatool.readers.formats.frame import FrameSource, is_frame
from vsatool.readers.formats.texts import texts_source
from vsatool.readers.reader import Probe
from vsatool.readers.settings import TextSettings
from vsatool.readers.sources import Scratch, Source, list_folder, one_source

Path: TypeAlias = str | os.PathLike[str]
# A path; a list of `os.PathLike`; a pandas DataFrame; or texts, as strings, (key, text) pairs, a mapping or a Series.
Input: TypeAlias = Path | Iterable[Any]

_NAMED_IN_A_NOTE = 100
_BY_PRODUCTS = (".vsa.lock", ".vsatool-draft")  # of other builds into a folder that is being indexed


class Inputs:
    def __init__(self, given: Input, encoding: str | None, scratch: Scratch, own_files: set[str], text: bool) -> None:
        """`own_files` are the store's. `text` admits folders and texts, which only a corpus can be made of."""
        self._own_files, self._encoding = own_files, encoding
        self._scratch = scratch
        self._listings: dict[str, tuple[list[str], list[str]]] = {}
        self.sources: list[Source] = []
        self.skipped: list[str] = []
        if is_frame(given):
            self.sources.append(FrameSource(given))
        elif paths := _paths(given, strings_are_paths=not text):
            for path in paths:
                if os.path.isdir(path) and text:
                    self._add_folder(path, "" if len(paths) == 1 else path, encoding)
                elif os.path.realpath(path) in own_files:
                    raise VsaError(f"{path}: is both an input and the output; give -o another name")
                else:
                    self.sources.append(one_source(path, encoding, scratch, path if len(paths) > 1 else None))
        elif text and not isinstance(given, str | os.PathLike):
            self.sources.append(texts_source(given, scratch))
        else:
            raise VsaError("the input must be a path, a list of paths or a data frame")
        self._stamps = [_stamp(source) for source in self.sources]
        self._digests = [source.digest() for source in self.sources]

    def _add_folder(self, folder: str, prefix: str, encoding: str | None) -> None:
        files, skipped = self._listings[folder] = list_folder(folder, self._own_files)
        self.skipped += [os.path.join(prefix, entry) for entry in skipped]
        before = len(self.sources)
        for name in files:
            source = Source.from_path(os.path.join(folder, name), os.path.join(prefix, name), encoding, in_folder=True)
            if name.endswith(_BY_PRODUCTS):
                continue
            if source.is_text() or is_read_in_folders(Probe(source, TextSettings(), self._scratch, True, False, True)):
                self.sources.append(source)
            else:
                self.skipped.append(f"{source.label} (not text)")
        if len(self.sources) == before:
            raise VsaError(f"{folder}: the folder holds no text files")

    def digest(self) -> str:
        """Covers what can change a store: content, format, skipped files, and names where they make keys."""
        named = len(self.sources) > 1 or self.sources[0].in_folder
        described = [(source.label if named else "", source.suffix) for source in self.sources]
        return xxh3_128(json.dumps([described, self._digests, self.skipped]).encode()).hexdigest()

    def notes(self) -> list[str]:
        """What was skipped or guessed. Encodings are known only once the sources have been read."""
        notes = [f"skipped {_some_of(self.skipped)}"] if self.skipped else []
        guessed = [source for source in self.sources if not self._encoding and not source.is_utf8]
        for encoding in sorted({str(source.encoding) for source in guessed}):
            labels = [source.label for source in guessed if source.encoding == encoding]
            notes.append(f"{_some_of(labels)}: not UTF-8, read as {encoding}; --encoding overrides this")
        return notes

    def check_unchanged(self) -> None:
        for source, stamp, digest in zip(self.sources, self._stamps, self._digests, strict=True):
            if source.path and (_stamp(source) != stamp or source.digest() != digest):
                raise VsaError(f"{source.name}: changed while it was being read; build again once it is complete")
        for folder, (files, _) in self._listings.items():
            now = list_folder(folder, self._own_files)[0]
            if any(not name.endswith((".vsa", *_BY_PRODUCTS)) for name in set(now) - set(files)):
                raise VsaError(f"{folder}: gained a file while it was being read; build again once it is complete")


def _some_of(names: list[str]) -> str:
    more = len(names) - _NAMED_IN_A_NOTE
    return ", ".join(names[:_NAMED_IN_A_NOTE]) + (f" and {more:,} more" if more > 0 else "")


def _stamp(source: Source) -> tuple[int, ...] | None:
    """The change time shows an edit that was undone again, which a second digest would miss."""
    if not source.path or not os.path.exists(source.path):
        return None
    found = os.stat(source.path)
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _paths(given: Input, strings_are_paths: bool) -> list[str]:
    if isinstance(given, str | os.PathLike):
        return [os.fspath(given)]
    kinds = (str, os.PathLike) if strings_are_paths else os.PathLike
    if isinstance(given, list | tuple) and all(isinstance(one, kinds) for one in given):
        return [os.fspath(one) for one in given]
    return []
