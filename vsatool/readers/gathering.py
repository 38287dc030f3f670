"""A build's inputs: paths, a data frame or texts, as sources with a digest of all that they hold; and stop words."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product, starmap
from typing import TypeAlias

import msgspec
from xxhash import xxh3_128_hexdigest

from vsatool.analysis.stop_words import ENGLISH
from vsatool.analysis.tokens import WHOLE_WORDS, Tokenizer
from vsatool.core.access import Audience, audience_of_path, common_audience
from vsatool.core.errors import VsaError, setting
from vsatool.readers.files.archives import ARCHIVE_SUFFIXES
from vsatool.readers.files.notes import FileNote, encoding_notes, merged, skipped, some_of
from vsatool.readers.files.shards import read_lines
from vsatool.readers.files.sources import Scratch, Source, one_source, suffix_of
from vsatool.readers.folder_listing import Folder, LargeFile, exclusion_by, folder_of_label
from vsatool.readers.folder_reading import Mapper, examine
from vsatool.readers.formats.frame import FrameSource, is_frame
from vsatool.readers.formats.json_files import texts_source
from vsatool.readers.watching import UNTRUSTED, WatchedFile

Path: TypeAlias = str | os.PathLike[str]
# A path; a list of `os.PathLike`; a pandas DataFrame; or texts, as strings, (key, text) pairs, a mapping or a Series.
Input: TypeAlias = Path | Iterable[object] | Source

_CHANGED = "changed while it was being read; build again once it is complete"
_UNSETTLED = b"unsettled"
_STANDARD_INPUT = "/dev/stdin"


class InputMoved(VsaError):
    """Some of a folder's files changed under a build that could not just read them again."""

    def __init__(self, labels: Sequence[str]) -> None:
        super().__init__(f"{some_of(labels)}: {_CHANGED}")
        self.labels = labels


class Inputs:
    def __init__(
        self,
        given: Input,
        encoding: str | None,
        scratch: Scratch,
        own_files: set[str],
        text: bool,
        now: int = 0,
        exclude: Sequence[str] = (),
    ) -> None:
        """`own_files` are the store's. `text` admits folders and texts, which only a corpus can be made of.

        `now` is the file system's time, before which a file must have last changed for its times to be trusted.
        """
        self._encoding = encoding
        self._scratch = scratch
        self._own_files = own_files
        self._now = now
        self._is_excluded = exclusion_by(exclude)
        self.sources: list[Source | Folder] = []
        self._named_files: list[str] = []  # those that are regular files, with permissions to go by
        paths = _paths(given, strings_are_paths=not text)
        if is_frame(given):
            self.sources.append(FrameSource(given))
        elif isinstance(given, Source):
            self.sources.append(given)
        elif paths:
            for path in paths:
                self._add_path(path, alone=len(paths) == 1, may_be_folder=text)
        elif text and isinstance(given, Iterable):
            self.sources.append(texts_source(given, scratch))
        else:
            raise VsaError("the input must be a path, a list of paths or a data frame")
        self.files = [source for source in self.sources if isinstance(source, Source)]
        self.folders = [source for source in self.sources if isinstance(source, Folder)]
        self._watched = [WatchedFile(source) for source in self.files]

    def _add_path(self, path: str, alone: bool, may_be_folder: bool) -> None:
        """Where there are several paths, labels start with the path as given, so that they tell files apart."""
        prefix = "" if alone else path
        if may_be_folder and os.path.isdir(path):
            self.sources.append(Folder(path, prefix, self._encoding, self._own_files, self._now, self._is_excluded))
        elif os.path.realpath(path) in self._own_files:
            raise VsaError(f"{path}: is both an input and the output; give {setting('store')} another name")
        else:
            self.sources.append(one_source(path, self._encoding, self._scratch, prefix, may_be_folder))
            file = _STANDARD_INPUT if path == "-" else path
            if os.path.isfile(file):
                self._named_files.append(file)

    def audience(self, output: str) -> Audience:
        """Those who may read all the files. `output` is the path of what is made from them."""
        of_files = [audience_of_path(path, output) for path in self._named_files]
        return common_audience(of_files + [folder.audience(output) for folder in self.folders])

    @property
    def has_unknown_origin(self) -> bool:
        """Whether some input came through a pipe or from memory, which does not show who may read it."""
        return len(self._named_files) < len(self.files)

    def has_archives(self) -> bool:
        in_folders = {suffix_of(os.fsdecode(file.name)) for folder in self.folders for file in folder.files}
        return not ARCHIVE_SUFFIXES.isdisjoint(in_folders.union(source.suffix for source in self.files))

    def files_in_folders(self) -> Counter[str]:
        """How many files lie directly in each folder, by its label."""
        labels = (folder.label(file.name) for folder in self.folders for file in folder.files)
        return Counter(map(folder_of_label, labels))

    def examine_folders(self, known: Mapping[int, bytes], mapper: Mapper = starmap) -> dict[int, bytes]:
        """Finds the digests of the folders' files, before all else. `known` and the result give digests by stamp."""
        digests: dict[int, bytes] = {}
        for folder in self.folders:
            digests |= examine(folder, known, mapper)
        return digests

    def renew(self, moved: Collection[str], left_out: Collection[str]) -> None:
        """Takes some large files as they are now, for another attempt. Both arguments are labels."""
        for folder in self.folders:
            for label in folder.large_files.keys() & moved:
                watched, file, _ = folder.large_files[label]
                file.stamp = UNTRUSTED
                file.digest = watched.present_digest()
                if label in left_out or not file.digest:
                    folder.files.remove(file)

    def start_again(self) -> None:
        for folder in self.folders:
            folder.large_files.clear()

    def set_aside(self, partial_faults: Iterable[FileNote]) -> None:
        """Leaves large files out of the next attempt, each for its first fault."""
        for note, folder in product(partial_faults, self.folders):
            if large := folder.large_files.get(note.label):
                folder.faults.setdefault(large.key, note._replace(is_partial=False))

    def recall_faults(self, causes: Mapping[bytes, str]) -> None:
        """`causes` are the `lasting_faults` of an earlier build."""
        for folder in self.folders:
            folder.faults = {key: skipped("", cause) for key, cause in causes.items()}

    def lasting_faults(self) -> dict[bytes, str]:
        faults = {large.key: folder.faults.get(large.key) for folder, large in self._large_files()}
        return {key: fault.text for key, fault in faults.items() if fault and not fault.may_pass}

    def _large_files(self) -> list[tuple[Folder, LargeFile]]:
        return [(folder, large) for folder in self.folders for large in folder.large_files.values()]

    def check_something_was_read(self, file_notes: Iterable[FileNote]) -> None:
        causes = {note.label: note.text for note in file_notes if note.is_skipped}
        for folder in self.folders:
            labels = (folder.label(file.name) for file in folder.files)
            if folder.files and all(label in causes for label in labels):
                first = folder.label(folder.files[0].name)
                raise VsaError(f"{folder.name}: holds no text that can be read; skipped {first} ({causes[first]})")

    def digest(self, is_settled: bool = True) -> str:
        """A digest of what can change a store: content, format, skipped files, and names where they make keys.

        If files moved during the build, it must equal that of no later state of the input.
        """
        digests = (watched.digest.hex() for watched in self._watched)
        described: list[object] = [] if is_settled else [_UNSETTLED]
        for source in self.sources:
            if isinstance(source, Folder):
                described.append([(file.name, file.digest) for file in source.files])
                described.append(os.fsencode(source.prefix))
            else:
                label = source.label if len(self.sources) > 1 else ""
                described.append((label, os.fsencode(source.suffix), next(digests)))
        return xxh3_128_hexdigest(msgspec.msgpack.encode([described, self._skipped()]))

    def status_digest(self, with_times: bool) -> str:
        """A digest of what else can change a store whose documents have the fields of files."""
        described: list[object] = [source.label for source in self.files]
        if with_times:
            described += [source.modified for source in self.files]
            described += [file.modified for folder in self.folders for file in folder.files]
        return xxh3_128_hexdigest(msgspec.msgpack.encode(described))

    def _skipped(self) -> list[FileNote]:
        return [skipped(folder.label(name), cause) for folder in self.folders for name, cause in sorted(folder.skipped)]

    def file_notes(self) -> list[FileNote]:
        """The notes on the entries of folders that no worker has read whole. Encodings are known only after reading."""
        large_files = [large.watched.source for _, large in self._large_files()]
        return self._skipped() + [note for source in large_files for note in encoding_notes(source)]

    def notes(self) -> list[str]:
        """The notes on zips and encodings, for the sources that lie in no folder."""
        notes = []
        for source in self.files:
            if source.member and source.member.passed_over:
                passed_over = some_of(source.member.passed_over)
                notes.append(f"{source.label}: read only {source.member.name}, and skipped {passed_over}")
        return notes + merged(note for source in self.files for note in encoding_notes(source))

    def check_unchanged(self) -> None:
        for watched in self._watched:
            if watched.source.path and (watched.was_touched() or watched.has_changed(self._now)):
                raise VsaError(f"{watched.source.name}: {_CHANGED}")
        self.check_folders()

    def check_folders(self) -> None:
        """Workers see to the small files."""
        for folder in self.folders:
            if not folder.has_files_still():
                raise VsaError(f"{folder.name}: was emptied while it was being read")
        moved = [large.watched.source.label for _, large in self._large_files() if large.watched.has_changed(self._now)]
        if moved:
            raise InputMoved(moved)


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


def read_stop_words(choice: str, tokenizer: Tokenizer = WHOLE_WORDS) -> frozenset[str]:
    """`english`, `none`, or the words of a file, in which a line that starts with # is a comment."""
    if choice == "english":
        return ENGLISH
    if choice == "none":
        return frozenset()
    try:
        lines = read_lines(choice)
    except VsaError as error:
        raise VsaError(f"{setting('stop_words')} takes english, none or a file; {error.message.marked}") from None
    listed = [line for line in lines if not line.startswith("#")]
    found = WHOLE_WORDS.find_words("\n".join(listed))  # a word of kana must not stop each of its letters
    return frozenset(tokenizer.normalised(word[0]) for word in found)
