"""The input of a corpus: sources in any format, as parts that hold documents."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, groupby, repeat

from msgspec import msgpack
from xxhash import xxh3_128_digest

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.assembly import CorpusPart
from vsatool.readers.batching import all_names
from vsatool.readers.extraction import Extraction
from vsatool.readers.files.archives import ARCHIVE_SUFFIXES
from vsatool.readers.files.notes import FileNote, skipped_for
from vsatool.readers.files.shards import NotShared
from vsatool.readers.files.sources import Scratch, Source, suffix_of
from vsatool.readers.folder_listing import Folder, FolderFile, FolderPlace, LargeFile
from vsatool.readers.folder_reading import cost_of, held_sources
from vsatool.readers.formats import record_suffixes
from vsatool.readers.formats.corpus.whole_files import FileReading
from vsatool.readers.pieces import Cutting, Entry, Piece, checked_entries, clue_to_path, groups, ready
from vsatool.readers.reader import Reader, notes_on_unused
from vsatool.readers.settings import TextSettings
from vsatool.readers.watching import WatchedFile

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
        recall: Callable[[bytes, Cutting], Iterator[Piece]] = lambda key, cut: cut(),
    ) -> None:
        """`with_fields` keeps a record's other keys or columns. `shrink` makes the parts so many times smaller.

        `recall` may give a source's pieces without cutting it, if it knows their key.
        """
        self._sources = sources
        self._scratch = scratch
        self._extraction = extraction or Extraction()
        self._recall = recall
        self.part_bytes = max(SHARD_BYTES // shrink, 1)
        suffixes = [_files_by_suffix(source) for source in sources]
        has_text_files = not (record_suffixes() | ARCHIVE_SUFFIXES).issuperset(chain.from_iterable(suffixes))
        alone = len(sources) == 1 and isinstance(sources[0], Source)
        self._reading = FileReading(settings, with_fields, has_text_files, alone)
        self._readers: dict[str, Reader] = {}  # of the sources that are cut here, by label
        self._samples: list[Reader] = []  # which show what a document is, and what fields there are
        units = set()
        for source, files_by_suffix in zip(sources, suffixes, strict=True):
            if isinstance(source, Source):
                self._samples.append(self._reader(source))
                continue
            self._sample_records(source, files_by_suffix)
            if not record_suffixes().issuperset(files_by_suffix):
                units.add(settings.unit or "file")
        units.update(reader.unit for reader in self._samples)
        self.unit = " or ".join(sorted(units))  # what a document is, such as `line`, or `file or record`
        of_records = [reader for reader in self._samples if with_fields and reader.unit == "record"]
        names = all_names(reader.field_names for reader in of_records[:_FILES_THAT_NAME_FIELDS])
        self.field_names = names[: limits.COLUMNS]  # those that are known before reading

    @property
    def suggests_decimal_comma(self) -> bool:
        return any(reader.suggests_decimal_comma for reader in self._samples)

    @property
    def notes(self) -> list[str]:
        """What was skipped or guessed, but for what the parts say. It is complete once they have been listed."""
        notes = [note for reader in self._readers.values() for note in reader.notes]
        return notes + notes_on_unused(self._reading.settings, [*self._samples, *self._readers.values()])

    def parts(self) -> Iterator[CorpusPart]:
        """The parts in order, with small files together in one."""
        with_fields = self._reading.with_fields
        for stands_alone, run in groupby(self._pieces(), lambda named: named[1].stands_alone):
            usual_size = 0 if stands_alone else self.part_bytes // 2
            for group in groups(run, lambda named: (named[0], named[1].size), usual_size):
                yield CorpusPart([piece for _, piece in group], self.field_names, with_fields, self._extraction)

    def _pieces(self) -> Iterator[tuple[bytes, Piece]]:
        """All the pieces, each with the label of its source."""
        for source in self._sources:
            if isinstance(source, Folder):
                yield from zip(repeat(b""), self._folder_pieces(source))
            else:
                yield from zip(repeat(source.label.encode()), self._recalled(source))

    def _folder_pieces(self, folder: Folder) -> Iterator[Piece]:
        def treatment(file: FolderFile) -> tuple[bool, bool]:
            return file.size > self.part_bytes and self._may_hold_many(folder.source(file)), _is_sizeable_archive(file)

        for (are_cut, are_apart), files in groupby(folder.files, treatment):
            if are_cut:
                yield from chain.from_iterable(self._cut_large_file(folder, file) for file in files)
                continue
            usual_cost = 0 if are_apart else self.part_bytes // 2
            for group in groups(files, lambda file: (file.name, cost_of(file)), usual_cost):
                yield _piece_of_folder(self._reading, folder.place(), group)

    def _may_hold_many(self, source: Source) -> bool:
        """Whether a file may be more than one document."""
        try:
            reader = self._reading.open(source, self._scratch)
        except VsaError:  # which cutting it will meet again
            return True
        return reader.holds_files or reader.unit != "file"

    def _cut_large_file(self, folder: Folder, file: FolderFile) -> Iterator[Piece]:
        """A fault only marks the file, and the build then starts again without it."""
        label = folder.label(file.name)
        key = xxh3_128_digest(label.encode() + file.digest, seed=self._reading.among_text)
        large = LargeFile(WatchedFile(folder.source(file), file.digest), file, key)
        source = folder.large_files.setdefault(label, large).watched.source  # the same in each pass
        if key in folder.faults:
            yield _note_piece(folder.faults[key]._replace(label=label))
            return
        try:
            yield from self._recalled(source, file.digest)
        except VsaError as error:
            yield _note_piece(skipped_for(error, source)._replace(is_partial=True))

    def _recalled(self, source: Source, digest: bytes = b"") -> Iterator[Piece]:
        """Only archives and mailboxes are recalled: other readers learn their notes and encoding while they cut."""
        reader = self._reader(source)
        if source.stored_size <= _SMALL_ARCHIVE_BYTES or not (reader.holds_files or reader.unit == "message"):
            return self._cut(reader)
        names = (source.label, source.within, source.suffix)
        key = repr((digest or source.digest(), names, self._reading, self.part_bytes))
        return self._recall(xxh3_128_digest(key.encode()), partial(self._cut, reader))

    def _cut(self, reader: Reader) -> Iterator[Piece]:
        for piece in self._reading.pieces(reader, self.part_bytes):
            if reader.source.in_folder:
                piece = Piece(piece.size, partial(_entries_or_fault, piece, reader.source), (piece, None), piece.clues)
            yield piece

    def _sample_records(self, folder: Folder, files_by_suffix: dict[str, list[FolderFile]]) -> None:
        """Only files of records are opened. Any other is one document, unless the user says otherwise."""
        for suffix in sorted(record_suffixes().intersection(files_by_suffix)):
            for file in files_by_suffix[suffix][:_FILES_THAT_NAME_FIELDS]:
                with suppress(VsaError):  # which whoever reads the file will meet again
                    self._samples.append(self._reading.open(folder.source(file), self._scratch))

    def _reader(self, source: Source) -> Reader:
        if source.label not in self._readers:
            self._readers[source.label] = self._reading.open(source, self._scratch)
        return self._readers[source.label]


def _piece_of_folder(reading: FileReading, place: FolderPlace, files: list[FolderFile]) -> Piece:
    """Some of a folder's files, each to be read whole. Where the folder lies is no part of their identity."""
    packed = msgpack.encode(files)  # pickling each would take many times as long
    contents = xxh3_128_digest(msgpack.encode([(file.name, file.digest) for file in files]))
    times = xxh3_128_digest(msgpack.encode([file.modified for file in files]))
    entries = partial(_entries_in_folder, reading, place, packed)
    identity = (place.prefix, reading, contents), times
    return Piece(sum(map(cost_of, files)), entries, identity, partial(_clues, place, packed), stands_alone=True)


def _entries_in_folder(reading: FileReading, place: FolderPlace, packed: bytes) -> Iterator[Entry]:
    return reading.entries(held_sources(place, msgpack.decode(packed, type=list[FolderFile])))


def _clues(place: FolderPlace, packed: bytes) -> Iterator[bytes]:
    """What a mailbox, an archive or a compressed file holds has digests of its own, and so is found by the path."""
    for file in msgpack.decode(packed, type=list[FolderFile]):
        yield file.digest
        yield clue_to_path(place.label(file.name))


def _entries_or_fault(piece: Piece, source: Source) -> list[Entry]:
    try:
        return checked_entries(piece)
    except NotShared:
        raise
    except VsaError as error:
        return [skipped_for(error, source)._replace(is_partial=True)]


def _note_piece(note: FileNote) -> Piece:
    """Stands where a file's documents would."""
    return Piece(0, ready([note]), (note, None))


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
