"""The input of a corpus: sources in any format, as parts that hold documents."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, groupby

from xxhash import xxh3_128_digest

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.assembly import CorpusPart
from vsatool.readers.batching import all_names
from vsatool.readers.extraction import Extraction
from vsatool.readers.files.archives import ARCHIVE_SUFFIXES
from vsatool.readers.files.notes import FileNote, skipped, skipped_for
from vsatool.readers.files.sources import Scratch, Source, suffix_of
from vsatool.readers.folder_listing import CutFile, Folder, FolderFile
from vsatool.readers.folder_reading import FileGroup, FolderPlace, cost_of
from vsatool.readers.formats import open_reader, record_suffixes
from vsatool.readers.formats.corpus.whole_files import FileReading
from vsatool.readers.pieces import (
    Cutting,
    PartOfFiles,
    checked_entries,
    groups,
    guarded_piece,
    note_piece,
    partial_fault,
    pieces_of,
)
from vsatool.readers.reader import (
    DocumentLayout,
    Probe,
    Reader,
    notes_on_unused,
)
from vsatool.readers.settings import TextSettings

SHARD_BYTES = 1 << 23
_SMALL_ARCHIVE_BYTES = 1 << 16  # thousands of these would make too many segments
_FILES_THAT_NAME_FIELDS = 100  # each is read twice, so a folder of small JSON files cannot all do so


class CorpusInput:
    def __init__(
        self,
        sources: Sequence[Source | Folder],
        settings: TextSettings,
        scratch: Scratch,
        with_fields: bool = False,
        shrink: int = 1,
        extraction: Extraction | None = None,
        recall: Callable[[bytes, Cutting], Iterator[PartOfFiles]] = lambda key, cut: cut(),
    ) -> None:
        """`with_fields` keeps a record's other keys or columns. `shrink` makes the parts so many times smaller.

        `recall` may give a source's pieces without cutting it, if it knows their key.
        """
        self._sources = sources
        self._settings = settings
        self._scratch = scratch
        self._with_fields = with_fields
        self._extraction = extraction or Extraction()
        self._recall = recall
        self.part_bytes = max(SHARD_BYTES // shrink, 1)
        self._alone = len(sources) == 1 and isinstance(sources[0], Source)
        self._record_suffixes = record_suffixes()
        suffixes = [_files_by_suffix(source) for source in sources]
        # A table among a folder's text files is one more document; a folder of nothing but tables holds records.
        self._has_text_files = not (self._record_suffixes | ARCHIVE_SUFFIXES).issuperset(chain.from_iterable(suffixes))
        self._readers: dict[str, Reader] = {}  # of the sources that are cut here, by label
        self._samples: list[Reader] = []  # which show what a document is, and what fields there are
        self._units_of_text_files: set[str] = set()
        for source, files_by_suffix in zip(sources, suffixes, strict=True):
            if isinstance(source, Folder):
                self._sample_folder(source, files_by_suffix)
            else:
                self._samples.append(self._reader(source))

    @property
    def unit(self) -> str:
        """What a document is, such as `line`, or `file or record`."""
        units = self._units_of_text_files.union(reader.unit for reader in self._samples)
        return " or ".join(sorted(units))

    @property
    def suggests_decimal_comma(self) -> bool:
        return any(reader.suggests_decimal_comma for reader in self._samples)

    @property
    def notes(self) -> list[str]:
        """What was skipped or guessed, but for what the parts say. It is complete once they have been listed."""
        notes = [note for reader in self._readers.values() for note in reader.notes]
        return notes + notes_on_unused(self._settings, [*self._samples, *self._readers.values()])

    def parts(self) -> Iterator[CorpusPart]:
        """The parts in order, with small files together in one."""
        usual_size = self.part_bytes // 2

        def measure(named: tuple[bytes, PartOfFiles]) -> tuple[bytes, int]:
            name, piece = named
            is_whole = isinstance(piece, FileGroup) or piece.stands_alone or piece.size >= usual_size
            return name, self.part_bytes if is_whole else piece.size

        for _, run in groupby(self._pieces(), lambda named: named[1].stands_alone):
            for group in groups(run, measure, usual_size):
                yield CorpusPart([piece for _, piece in group], self.field_names, self._with_fields, self._extraction)

    def _pieces(self) -> Iterator[tuple[bytes, PartOfFiles]]:
        """All the pieces, each with the name of its source."""
        for source in self._sources:
            pieces = self._folder_pieces(source) if isinstance(source, Folder) else self._recalled(source, self._cut)
            name = b"" if isinstance(source, Folder) else source.label.encode()
            for piece in pieces:
                yield name, piece

    def _cut(self, source: Source) -> Iterator[PartOfFiles]:
        layout = self._layout("" if self._alone else f"{source.label}:")
        return pieces_of(self._reader(source), self.part_bytes, layout)

    def _recalled(
        self, source: Source, cut: Callable[[Source], Iterator[PartOfFiles]], digest: bytes = b""
    ) -> Iterator[PartOfFiles]:
        """Only archives and mailboxes are recalled: other readers learn their notes and encoding while they cut."""
        reader = self._reader(source)
        if source.stored_size <= _SMALL_ARCHIVE_BYTES or not (reader.holds_files or reader.unit == "message"):
            return cut(source)
        names = (source.label, source.within, source.suffix)
        circumstances = (self._layout(""), self._alone, self._has_text_files, self.part_bytes)
        key = repr((digest or source.digest(), names, circumstances))
        return self._recall(xxh3_128_digest(key.encode()), partial(cut, source))

    def _cut_guarded(self, source: Source) -> Iterator[PartOfFiles]:
        return (guarded_piece(piece, source.label) for piece in self._cut(source))

    def _cut_large_file(self, folder: Folder, file: FolderFile) -> Iterator[PartOfFiles]:
        source = folder.source(file)
        key = xxh3_128_digest(source.label.encode() + file.digest, seed=self._has_text_files)
        if key in folder.earlier_faults:
            folder.faults[key] = skipped(source.label, folder.earlier_faults[key])
        if key in folder.faults:
            yield note_piece(folder.faults[key])
            return
        if source.label in self._readers:
            source = self._readers[source.label].source
        else:
            folder.opened.append(CutFile(source, file, key, partial(self._first_fault, source)))
        try:
            yield from self._recalled(source, self._cut_guarded, file.digest)
        except VsaError as error:
            yield note_piece(partial_fault(source.label, error))

    def _first_fault(self, source: Source) -> FileNote | None:
        try:
            for piece in self._cut(source):
                checked_entries(piece)
        except VsaError as error:
            return skipped_for(error, source)
        return None

    def _folder_pieces(self, folder: Folder) -> Iterator[PartOfFiles]:
        place = FolderPlace(folder.name, folder.path, folder.prefix)
        reading = FileReading(self._settings, self._layout(""), self._has_text_files)

        def treatment(file: FolderFile) -> tuple[bool, bool]:
            return file.size > self.part_bytes and self._may_hold_many(folder.source(file)), _is_sizeable_archive(file)

        for (are_cut, are_apart), files in groupby(folder.files, treatment):
            if are_cut:
                yield from chain.from_iterable(self._cut_large_file(folder, file) for file in files)
                continue
            usual_cost = 0 if are_apart else self.part_bytes // 2
            for group in groups(files, lambda file: (file.name, cost_of(file)), usual_cost):
                yield FileGroup(place, reading, group)

    def _may_hold_many(self, source: Source) -> bool:
        """Whether a file may be more than one document."""
        try:
            reader = self._open(source)
        except VsaError:  # which cutting it will meet again
            return True
        return reader.holds_files or reader.unit != "file"

    def _sample_folder(self, folder: Folder, files_by_suffix: dict[str, list[FolderFile]]) -> None:
        """Only files of records are opened. Any other is one document, unless the user says otherwise."""
        if not self._record_suffixes.issuperset(files_by_suffix):
            self._units_of_text_files.add(self._settings.unit or "file")
        for suffix in sorted(self._record_suffixes.intersection(files_by_suffix)):
            for file in files_by_suffix[suffix][:_FILES_THAT_NAME_FIELDS]:
                with suppress(VsaError):  # which whoever reads the file will meet again
                    self._samples.append(self._open(folder.source(file)))

    def _reader(self, source: Source) -> Reader:
        if source.label not in self._readers:
            self._readers[source.label] = self._open(source)
        return self._readers[source.label]

    def _open(self, source: Source) -> Reader:
        among_text = source.in_folder and self._has_text_files
        return open_reader(Probe(source, self._settings, self._scratch, True, self._alone, among_text))

    def _layout(self, key_prefix: str) -> DocumentLayout:
        settings = self._settings
        return DocumentLayout(
            key_prefix, settings.id_field, settings.text_fields, self._with_fields, bool(settings.unit)
        )

    @cached_property
    def field_names(self) -> list[str]:
        """The names of the fields that are known before reading."""
        if not self._with_fields:
            return []
        readers = [reader for reader in self._samples if reader.unit == "record"]
        names = all_names(reader.field_names for reader in readers[:_FILES_THAT_NAME_FIELDS])
        return names[: limits.COLUMNS]


def _is_sizeable_archive(file: FolderFile) -> bool:
    """Such a file gets a part of its own, so that a change to its neighbour does not have it read again."""
    return file.size > _SMALL_ARCHIVE_BYTES and suffix_of(os.fsdecode(file.name)) in ARCHIVE_SUFFIXES


def _files_by_suffix(source: Source | Folder) -> dict[str, list[FolderFile]]:
    """Files are first sorted by all that follows a dot, which is many times quicker than finding each one's suffix."""
    if isinstance(source, Source):
        return {source.suffix: []}
    by_ending = defaultdict(list)
    for file in source.files:
        ending = file.name.rpartition(b"/")[2].partition(b".")[2]
        by_ending[ending].append(file)
    by_suffix: dict[str, list[FolderFile]] = defaultdict(list)
    for ending, files in by_ending.items():
        by_suffix[suffix_of(f"name.{os.fsdecode(ending)}")] += files
    return by_suffix
