"""A folder's small files, in groups that a worker opens and reads by itself."""

import codecs
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct, msgpack
from xxhash import xxh3_128_digest

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.corpus.entries import Entry, FileText, PartOfFiles, clue_to_path
from vsatool.readers.corpus.long_words import check_words
from vsatool.readers.corpus.pieces import checked_entries, pieces_of
from vsatool.readers.extraction import too_large
from vsatool.readers.files import notes
from vsatool.readers.files.file_facts import facts_of
from vsatool.readers.files.notes import FileNote
from vsatool.readers.files.shards import unix_lines
from vsatool.readers.files.sources import Scratch, Source, temporary_files, whole_seconds
from vsatool.readers.folders.listing import FolderFile, label_in, source_in
from vsatool.readers.folders.small_files import read_whole, turn_to_read
from vsatool.readers.formats import open_reader
from vsatool.readers.formats.plain_text import PlainTextReader
from vsatool.readers.reader import DocumentLayout, Documents, Probe, Reader
from vsatool.readers.settings import TextSettings

_READINGS = 4  # of a file that is changing, before it is left for the next build
_BYTES_A_FILE_COSTS = 1500  # as much work as so many bytes of text


class FolderReading(NamedTuple):
    """How all the files of one folder are read."""

    name: str
    path: str
    prefix: str
    settings: TextSettings
    layout: DocumentLayout
    among_text: bool


class _Content(Struct):
    data: bytes | None
    note: FileNote | None = None


class FileGroup(PartOfFiles):
    def __init__(self, reading: FolderReading, files: list[FolderFile]) -> None:
        self.reading = reading
        self.files = files

    def __getstate__(self) -> tuple[FolderReading, bytes]:
        """Pickling each file would take many times as long."""
        return self.reading, msgpack.encode(self.files)

    def __setstate__(self, state: tuple[FolderReading, bytes]) -> None:
        self.reading, files = state
        self.files = msgpack.decode(files, type=list[FolderFile])

    @property
    def size(self) -> int:
        return sum(map(cost_of, self.files))

    def identity(self) -> tuple[object, object]:
        """What decides the documents, wherever the folder lies; and what else decides their fields."""
        _, _, *how = self.reading
        contents = [(file.name, file.digest) for file in self.files]
        return (how, contents), [file.modified for file in self.files]

    def clues(self) -> Iterable[bytes]:
        """What a mailbox or a compressed file holds has digests of its own, and so is found by the path."""
        for file in self.files:
            yield file.digest
            yield clue_to_path(label_in(self.reading.prefix, file.name))

    def entries(self) -> Iterator[Entry]:
        folder, path, prefix, settings, *_ = self.reading
        sources = [source_in(folder, path, prefix, file, settings.encoding) for file in self.files]
        with turn_to_read():
            contents = list(map(_settled_content, sources, self.files))
        with temporary_files() as scratch:
            for source, content in zip(sources, contents, strict=True):
                if content.note:
                    yield content.note
                if content.data is None:
                    continue
                try:
                    yield from self._parse(source, content.data, scratch)
                except VsaError as error:
                    yield notes.skipped_for(error, source)

    def _parse(self, source: Source, data: bytes, scratch: Scratch) -> list[Entry]:
        """All of a file's entries, or none."""
        reading = self.reading
        source.hold(data)
        reader = open_reader(Probe(source, reading.settings, scratch, True, False, reading.among_text))
        if _is_one_text_as_it_is(reader, data):
            check_words(data, source.name)
            return [FileText(source.label, unix_lines(data), 1, facts_of(source))]
        layout = reading.layout._replace(key_prefix=f"{source.label}:")
        entries: list[Entry] = []
        for piece in pieces_of(reader, limits.RECORD_BYTES, layout):
            entries += [_with_notes_on(source.label, entry) for entry in checked_entries(piece)]
        return [*entries, *notes.encoding_notes(source), *notes.about(source.label, reader.notes)]


def _is_one_text_as_it_is(reader: Reader, data: bytes) -> bool:
    """Most files are, and taking them so costs a fraction of what recoding and cutting would."""
    source = reader.source
    if not isinstance(reader, PlainTextReader) or reader.unit != "file" or source.encoding:
        return False
    if source.is_compressed or data.startswith(codecs.BOM_UTF8) or b"\0" in data:
        return False
    if reader.is_json and b"\\" in data:
        return False
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _with_notes_on(label: str, entry: Entry) -> Entry:
    """Notes that name a file are kept with it, so that the next build can tell that they have been reported."""
    if not isinstance(entry, Documents) or not entry.notes:
        return entry
    on_the_file = [note for note in entry.notes if note.startswith(label)]
    general = tuple(note for note in entry.notes if note not in on_the_file)
    return entry._replace(notes=general, file_notes=(*entry.file_notes, *notes.about(label, on_the_file)))


def _settled_content(source: Source, file: FolderFile) -> _Content:
    """The bytes that the build planned for; or, if the file has changed, those that two readings in a row agree on."""
    label = source.label
    if file.size > limits.RECORD_BYTES:
        return _Content(None, notes.skipped(label, too_large()))
    expected = file.digest
    for attempt in range(_READINGS):
        try:
            data = read_whole(str(source.path), file.size)
        except FileNotFoundError:
            return _Content(None, FileNote(label, notes.VANISHED))
        except OSError as error:
            return _Content(None, notes.skipped(label, f"cannot be read: {error.strerror}", may_pass=True))
        digest = xxh3_128_digest(data)
        if digest == expected and not attempt:
            return _Content(data)
        if digest == expected:
            source.stored_size = len(data)
            with suppress(OSError):
                source.modified = whole_seconds(os.stat(str(source.path)).st_mtime_ns)
            return _Content(data, FileNote(label, notes.CHANGED))
        expected = digest
    return _Content(None, FileNote(label, notes.KEPT_CHANGING))


def cost_of(file: FolderFile) -> int:
    return file.size + _BYTES_A_FILE_COSTS
