"""Where a corpus's files are now.

A store names its files only as its keys do, so that it tells nobody where they lie, and is the same on every machine.
The private cache beside it says where they were. Failing that, they are looked for near the store and near the user.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, islice, takewhile
from pathlib import PurePath
from typing import TYPE_CHECKING

from vsatool.build.cache import Origin, read_origin
from vsatool.core.errors import VsaError

if TYPE_CHECKING:
    from vsatool.records.stored import Records

_WITNESSES = 16  # documents whose files are checked, to tell the right folder from one with a README.md of its own
_MOST_PLACES = 2000  # that are tried, which takes a blink
_HEAD_BYTES = 1 << 16

_Placing = Callable[[str], str]  # from a file's label to its path


def label_of(records: Records, record: int) -> str:
    """The path by which the store knows a document's file; empty for the lines or records of a single file."""
    assert records.body
    if records.path_field and (path := records.path_field.cells.cell(record)):
        return path
    key, units = records.key_of(record), records.body.unit.split(" or ")
    if "message" in units:
        return re.sub(r"#\d+$", "", key)
    if "file" in units:
        return key
    return "" if units == ["record"] else key.rpartition(":")[0]


class Origins:
    def __init__(self, records: Records, store_path: str) -> None:
        self._records = records
        self._store_folder = os.path.dirname(os.path.realpath(store_path))
        self._origin = read_origin(os.path.realpath(store_path), records.store.checksum)

    @property
    def were_found(self) -> bool:
        return self._placing is not None

    def file_of(self, label: str) -> tuple[str, str]:
        """A path that opens from the current folder; and if that is an archive, the path within it."""
        if self._placing is None:
            return label, ""
        path = self._placing(label)
        file = _file_holding(path) or path
        return _from_here(file), path[len(file) + 1 :]

    @cached_property
    def _placing(self) -> _Placing | None:
        if origin := self._origin:  # files may have moved along with the store, or have stayed behind
            store_folders = [self._store_folder, os.fsdecode(origin.store_folder)]
            if placing := self._best((partial(_as_built, origin, folder) for folder in store_folders), least=1):
                return placing
        folders = islice(_folders_around([self._store_folder, os.getcwd()]), _MOST_PLACES)
        if "" in self._witnesses:
            return self._by_content(folders)
        # Keys begin with the paths that the build was given, whose first folders may have changed since.
        levels = zip(*(PurePath(label).parent.parts for label in self._witnesses), strict=False)
        shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        placings = (partial(_under, folder, dropped) for folder in folders for dropped in range(shared + 1))
        return self._best(placings, least=len(self._witnesses) // 2 + 1)

    @cached_property
    def _witnesses(self) -> dict[str, str | None]:
        """Some files' labels, each with its size if the store has that."""
        records = self._records
        sizes = records.fields.cells.get("size") if records.path_field else None
        chosen = range(0, len(records), len(records) // _WITNESSES + 1)
        return {label_of(records, record): sizes.cell(record) if sizes else None for record in chosen}

    def _best(self, placings: Iterable[_Placing], least: int) -> _Placing | None:
        """The first that finds the most witnesses, and the most of them unchanged. It must find at least `least`."""
        best, best_score = None, 0
        for placing in placings:
            found = unchanged = 0
            for label, size in self._witnesses.items():
                if file := _file_holding(placing(label)):
                    found += 1
                    unchanged += not size or size == str(os.path.getsize(file))
            if unchanged == len(self._witnesses):
                return placing
            if found >= least and found + unchanged > best_score:
                best, best_score = placing, found + unchanged
        return best

    def _by_content(self, folders: Iterable[str]) -> _Placing | None:
        """The store of a single file does not know its name, but has its digest."""
        assert self._records.body
        first_word = re.search(rb"[A-Za-z0-9]+|$", self._records.body.source.raw(0))
        assert first_word
        digest, _, _ = self._records.store.header.inputs.partition("+")
        files = filter(os.path.isfile, _within(folders, "*"))
        for file in islice(files, _MOST_PLACES):
            with suppress(OSError, VsaError):
                if _opens_with(file, first_word[0]) and _digest_of(file) == digest:
                    return partial(_as_built, Origin(b"", os.fsencode(file), is_file=True), "")
        return None


def _opens_with(file: str, word: bytes) -> bool:
    with open(file, "rb") as opened:
        return word in opened.read(_HEAD_BYTES)


def _digest_of(file: str) -> str:
    from vsatool.readers.files.sources import temporary_files  # the readers are slow to import
    from vsatool.readers.gathering import Inputs

    with temporary_files() as scratch:
        return Inputs(file, None, scratch, set(), text=True).digest()


def _as_built(origin: Origin, store_folder: str, label: str) -> str:
    """Where a file would be if it had moved as the store has, to `store_folder`."""
    path = os.fsdecode(origin.path)
    if origin.is_file:
        label = label.removeprefix(os.path.basename(path)).removeprefix("/")
    path = os.path.join(path, label) if label else path
    built_in = os.fsdecode(origin.store_folder)
    if store_folder == built_in:
        return path
    return os.path.normpath(os.path.join(store_folder, os.path.relpath(path, built_in)))


def _under(folder: str, dropped: int, label: str) -> str:
    return os.path.join(folder, *PurePath(label).parts[dropped:])


def _file_holding(path: str) -> str | None:
    """The file at this path, or the archive that the path leads into."""
    while path and not os.path.exists(path):
        path = os.path.dirname(path)
    return path if os.path.isfile(path) else None


def _from_here(file: str) -> str:
    """Relative, unless that would climb to the root; and never to be taken for an option."""
    folder, name = os.path.split(file)
    file = os.path.join(os.path.realpath(folder), name)
    here = os.getcwd()
    if here != os.sep and os.path.commonpath([file, here]) == os.sep:
        return file
    path = os.path.relpath(file)
    return os.path.join(os.curdir, path) if path.startswith(("-", "+")) else path


def _folders_around(starts: list[str]) -> Iterator[str]:
    """Nearest first: the folders themselves, their subfolders, their ancestors, their siblings, and one level down."""
    starts = list(dict.fromkeys(starts))
    yield from starts
    children = list(_within(starts, "*/"))
    yield from children
    yield from map(str, chain.from_iterable(PurePath(start).parents for start in starts))
    yield from _within(map(os.path.dirname, starts), "*/")
    yield from _within(children, "*/")


def _within(folders: Iterable[str], pattern: str) -> Iterator[str]:
    for folder in folders:
        yield from sorted(glob.glob(os.path.join(glob.escape(folder), pattern)))
