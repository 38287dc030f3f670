"""The input of a corpus: sources in any format, as parts that hold documents."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.batch import Batch
from vsatool.readers.batching import joined
from vsatool.readers.file_groups import FileGroup, FolderReading, cost_of, ends_a_group
from vsatool.readers.folders import Folder, FolderFile
from vsatool.readers.formats import all_formats, open_reader
from vsatool.readers.naming import all_names, respelt
from vsatool.readers.reader import (
    MOST_FIELDS,
    NO_LINES,
    TOO_MANY_FIELDS,
    DocumentPart,
    Documents,
    Layout,
    Probe,
    Reader,
)
from vsatool.readers.settings import TextSettings
from vsatool.readers.sources import Scratch, Source, suffix_of

__all__ = ["SHARD_BYTES", "CorpusInput", "CorpusPart", "Documents"]

SHARD_BYTES = 1 << 23
_FILES_THAT_NAME_FIELDS = 100  # each is read twice, so a folder of small JSON files cannot all do so


class CorpusPart(NamedTuple):
    """A piece of one large source, or several small ones, that a worker can read by itself. It can be pickled."""

    pieces: list[DocumentPart | FileGroup]
    field_names: list[str]  # that are known before reading
    with_fields: bool

    def read(self) -> Documents:
        pieces = list(chain.from_iterable(map(_read_piece, self.pieces)))
        notes = [note for piece in pieces for note in piece.notes]
        fields = [self._fields_of(piece) for piece in pieces]
        names = list(dict.fromkeys(name for batch in fields for name in batch.columns))
        if len(names) > MOST_FIELDS:
            kept = set(names[:MOST_FIELDS])
            fields = [_only(batch, kept) for batch in fields]
            notes.append(TOO_MANY_FIELDS)
        first, last = pieces[0], pieces[-1]
        return Documents(
            keys=list(chain.from_iterable(piece.keys for piece in pieces)),
            texts=list(chain.from_iterable(piece.texts for piece in pieces)),
            fields=joined(fields),
            name=first.name if first.name == last.name else "",
            notes=tuple(dict.fromkeys(notes)),
            file_notes=tuple(note for piece in pieces for note in piece.file_notes),
            has_numbered_keys=any(piece.has_numbered_keys for piece in pieces),
            first_lines=list(chain.from_iterable(map(_first_lines, pieces))),
        )

    def _fields_of(self, piece: Documents) -> Batch:
        if self.with_fields and piece.fields.columns:
            return respelt(piece.fields, self.field_names)
        return Batch({}, piece.fields.places)


def _read_piece(piece: DocumentPart | FileGroup) -> Iterator[Documents]:
    return piece.read_each() if isinstance(piece, FileGroup) else iter([piece.read()])


def _first_lines(piece: Documents) -> Sequence[int]:
    return piece.first_lines or [NO_LINES] * len(piece.keys)


def _only(batch: Batch, names: set[str]) -> Batch:
    columns = {name: cells for name, cells in batch.columns.items() if name in names}
    return Batch(columns, batch.places)


class CorpusInput:
    def __init__(
        self,
        sources: Sequence[Source | Folder],
        settings: TextSettings,
        scratch: Scratch,
        with_fields: bool = False,
        shrink: int = 1,
    ) -> None:
        """`with_fields` keeps a record's other keys or columns. `shrink` makes the parts so many times smaller."""
        self._sources = sources
        self._settings = settings
        self._scratch = scratch
        self._with_fields = with_fields
        self.part_bytes = max(SHARD_BYTES // shrink, 1)
        self._alone = len(sources) == 1 and isinstance(sources[0], Source)
        self._record_suffixes = {suffix for format_ in all_formats() for suffix in format_.record_suffixes}
        suffixes = [_files_by_suffix(source) for source in sources]
        # A table among a folder's text files is one more document; a folder of nothing but tables holds records.
        self._has_text_files = not self._record_suffixes.issuperset(chain.from_iterable(suffixes))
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
        return [note for reader in self._readers.values() for note in reader.notes]

    def parts(self) -> Iterator[CorpusPart]:
        """Small files travel together."""
        field_names = self.field_names
        usual_size = self.part_bytes // 2
        pieces: list[DocumentPart | FileGroup] = []
        size = 0
        for name, piece in self._pieces():
            pieces.append(piece)
            size += piece.size
            is_whole = isinstance(piece, FileGroup) or piece.size >= usual_size
            if is_whole or ends_a_group(name, piece.size, size, usual_size):
                yield CorpusPart(pieces, field_names, self._with_fields)
                pieces, size = [], 0
        if pieces:
            yield CorpusPart(pieces, field_names, self._with_fields)

    def _pieces(self) -> Iterator[tuple[bytes, DocumentPart | FileGroup]]:
        """Each with the name of its source."""
        for source in self._sources:
            pieces = self._folder_pieces(source) if isinstance(source, Folder) else self._cut(source)
            name = b"" if isinstance(source, Folder) else source.label.encode()
            for piece in pieces:
                yield name, piece

    def _cut(self, source: Source) -> Iterator[DocumentPart]:
        layout = self._layout("" if self._alone else f"{source.label}:")
        return self._reader(source).document_parts(self.part_bytes, layout)

    def _folder_pieces(self, folder: Folder) -> Iterator[DocumentPart | FileGroup]:
        layout = self._layout("")
        reading = FolderReading(folder.name, folder.path, folder.prefix, self._settings, layout, self._has_text_files)
        group: list[FolderFile] = []
        group_cost = 0
        for file in folder.files:
            large_source = self._source_to_cut(folder, file) if file.size > self.part_bytes else None
            if large_source is None:
                cost = cost_of(file)
                group.append(file)
                group_cost += cost
                if not ends_a_group(file.name, cost, group_cost, self.part_bytes // 2):
                    continue
            if group:
                yield FileGroup(reading, group)
                group, group_cost = [], 0
            if large_source is not None:
                yield from self._cut(large_source)
        if group:
            yield FileGroup(reading, group)

    def _source_to_cut(self, folder: Folder, file: FolderFile) -> Source | None:
        """A large file that holds many documents."""
        source = folder.source(file)
        if source.label in self._readers:
            return self._readers[source.label].source
        if self._open(source).unit == "file":
            return None
        folder.opened.append((source, file))
        return self._reader(source).source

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

    def _layout(self, key_prefix: str) -> Layout:
        settings = self._settings
        return Layout(key_prefix, settings.id_field, settings.text_fields, self._with_fields, bool(settings.unit))

    @cached_property
    def field_names(self) -> list[str]:
        """Those that are known before reading."""
        if not self._with_fields:
            return []
        readers = [reader for reader in self._samples if reader.unit == "record"]
        names = all_names(reader.field_names for reader in readers[:_FILES_THAT_NAME_FIELDS])
        return names[: limits.COLUMNS]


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
