"""Reading a corpus's files in whatever format: cutting one into pieces, or reading many that are small as one."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.files import notes
from vsatool.readers.files.notes import FileNote
from vsatool.readers.files.sources import FileFacts, Scratch, Source, facts_of, temporary_files
from vsatool.readers.formats import open_reader
from vsatool.readers.formats.corpus.plain_text import PlainTextReader
from vsatool.readers.pieces import Entry, Piece, Unextracted, checked_entries
from vsatool.readers.reader import PAGES, DocumentLayout, DocumentPart, Documents, Probe, Reader
from vsatool.readers.settings import TextSettings


class FileReading(NamedTuple):
    """How all the files of one corpus or archive are read."""

    settings: TextSettings
    with_fields: bool  # whether a record's other keys or columns are kept
    among_text: bool  # whether there are files that hold no records, among which a table is one more document
    alone: bool = False  # whether one file is the whole input

    def open(self, source: Source, scratch: Scratch) -> Reader:
        among_text = self.among_text and source.in_folder
        return open_reader(Probe(source, self.settings, scratch, True, self.alone, among_text))

    def pieces(self, reader: Reader, part_bytes: int) -> Iterator[Piece]:
        source, settings = reader.source, self.settings
        prefix = "" if self.alone else f"{source.label}:"
        layout = DocumentLayout(prefix, settings.id_field, settings.text_fields, self.with_fields, bool(settings.unit))
        facts = None
        if reader.unit == "file":
            facts = facts_of(source)
        elif not self.alone:
            facts = FileFacts(source.label)
        content, status = facts.identity() if facts else (None, None)
        for part in reader.document_parts(part_bytes, layout):
            if not isinstance(part, Piece):
                part = Piece(part.size, partial(_with_facts, part, facts), ((part, content), status))
            yield part

    def entries(self, files: Iterable[Source | FileNote]) -> Iterator[Entry]:
        """For each file, whose bytes are held, all its entries or only the note that skips it."""
        with temporary_files() as scratch:
            for file in files:
                if isinstance(file, FileNote):
                    yield file
                    continue
                try:
                    yield from self._entries(self.open(file, scratch))
                except VsaError as error:
                    yield notes.skipped_for(error, file)

    def _entries(self, reader: Reader) -> list[Entry]:
        if isinstance(reader, PlainTextReader) and (entries := reader.entries_if_simple()):
            return entries
        label = reader.source.label
        entries = []
        for piece in self.pieces(reader, limits.RECORD_BYTES):
            entries += [_traced_to(label, entry) for entry in checked_entries(piece)]
        return [*entries, *notes.encoding_notes(reader.source), *notes.about(label, reader.notes)]


def _with_facts(part: DocumentPart, facts: FileFacts | None) -> list[Entry]:
    """Gives documents their file. Records are given their line too, where the format has lines."""
    documents = part.read()
    places = documents.fields.places
    if facts and not documents.files:
        documents = documents._replace(files=[facts] * len(documents.keys))
    if facts and not facts.type and places.nouns == ["line"]:
        documents = documents._replace(first_lines=[PAGES - line for line in places.numbers.tolist()])
    return [documents]


def _traced_to(label: str, entry: Entry) -> Entry:
    """Ties extracts and notes to their file, by which the next build finds them."""
    if isinstance(entry, Unextracted):
        return replace(entry, holder=label)
    if not isinstance(entry, Documents) or not entry.notes:
        return entry
    on_the_file = [note for note in entry.notes if note.startswith(label)]
    general = tuple(note for note in entry.notes if note not in on_the_file)
    return entry._replace(notes=general, file_notes=(*entry.file_notes, *notes.about(label, on_the_file)))
