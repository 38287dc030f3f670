"""Reading a file of a folder or an archive, in whatever format, once its bytes are in memory."""

from typing import NamedTuple

from msgspec.structs import replace

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.files import notes
from vsatool.readers.files.sources import Scratch, Source
from vsatool.readers.formats import open_reader
from vsatool.readers.formats.corpus.plain_text import PlainTextReader
from vsatool.readers.pieces import Entry, Unextracted, checked_entries, pieces_of
from vsatool.readers.reader import DocumentLayout, Documents, Probe
from vsatool.readers.settings import TextSettings


class FileReading(NamedTuple):
    """How all the files of one folder or archive are read."""

    settings: TextSettings
    layout: DocumentLayout
    among_text: bool

    def entries(self, source: Source, data: bytes, scratch: Scratch) -> list[Entry]:
        """All of a file's entries, or only the note that skips it."""
        source.hold(data)
        try:
            return self._entries(source, data, scratch)
        except VsaError as error:
            return [notes.skipped_for(error, source)]

    def _entries(self, source: Source, data: bytes, scratch: Scratch) -> list[Entry]:
        reader = open_reader(Probe(source, self.settings, scratch, True, False, self.among_text))
        if isinstance(reader, PlainTextReader) and (entries := reader.entries_if_simple(data)):
            return entries
        layout = self.layout._replace(key_prefix=f"{source.label}:")
        entries = []
        for piece in pieces_of(reader, limits.RECORD_BYTES, layout):
            entries += [_traced_to(source.label, entry) for entry in checked_entries(piece)]
        return [*entries, *notes.encoding_notes(source), *notes.about(source.label, reader.notes)]


def _traced_to(label: str, entry: Entry) -> Entry:
    """Ties extracts and notes to their file, by which the next build finds them."""
    if isinstance(entry, Unextracted):
        return replace(entry, holder=label)
    if not isinstance(entry, Documents) or not entry.notes:
        return entry
    on_the_file = [note for note in entry.notes if note.startswith(label)]
    general = tuple(note for note in entry.notes if note not in on_the_file)
    return entry._replace(notes=general, file_notes=(*entry.file_notes, *notes.about(label, on_the_file)))
