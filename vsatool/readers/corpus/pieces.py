"""A reader's parts, with what a corpus adds: the facts of their file, and the catching of a large one's faults."""

from collections.abc import Iterable, Iterator

from vsatool.core.errors import VsaError
from vsatool.readers.corpus.entries import Entry, PartOfFiles, Piece, clues_of, entries_of
from vsatool.readers.corpus.long_words import check_documents
from vsatool.readers.files import notes
from vsatool.readers.files.file_facts import FileFacts, facts_of
from vsatool.readers.files.notes import FileNote
from vsatool.readers.reader import PAGES, DocumentLayout, DocumentPart, Documents, Reader


def pieces_of(reader: Reader, part_bytes: int, layout: DocumentLayout) -> Iterator[Piece]:
    is_one_of_several = bool(layout.key_prefix)
    for part in reader.document_parts(part_bytes, layout):
        if isinstance(part, PartOfFiles):
            yield part
        elif reader.unit == "file":
            yield _WithFacts(part, facts_of(reader.source))
        elif reader.unit == "record" and is_one_of_several:
            yield _TracedRecords(part, FileFacts(reader.source.label))
        else:
            yield part


def checked_entries(piece: Piece) -> list[Entry]:
    """Raises now what would otherwise be raised when the file could no longer be left out."""
    entries = list(entries_of(piece))
    for entry in entries:
        if isinstance(entry, Documents):
            check_documents(entry)
    return entries


class _WithFacts(PartOfFiles):
    def __init__(self, part: DocumentPart, facts: FileFacts) -> None:
        self._part = part
        self._facts = facts

    @property
    def size(self) -> int:
        return self._part.size

    def identity(self) -> tuple[object, object]:
        facts, modified = self._facts.identity()
        return (self._part, facts), modified

    def clues(self) -> Iterable[bytes]:
        return ()

    def entries(self) -> Iterator[Entry]:
        yield self._documents()

    def _documents(self) -> Documents:
        documents = self._part.read()
        return documents._replace(files=[self._facts] * len(documents.keys))


class _TracedRecords(_WithFacts):
    """An id does not say where its record is. Rows of a workbook and items of an array have no line."""

    def _documents(self) -> Documents:
        documents = super()._documents()
        places = documents.fields.places
        if places.nouns != ["line"]:
            return documents
        return documents._replace(first_lines=[PAGES - line for line in places.numbers.tolist()])


class GuardedPiece(PartOfFiles):
    """A piece of a large file in a folder. A fault only marks the file, and the build then starts again without it."""

    def __init__(self, piece: Piece, label: str) -> None:
        self._piece = piece
        self._label = label

    @property
    def size(self) -> int:
        return self._piece.size

    def identity(self) -> tuple[object, object]:
        return self._piece, None

    def clues(self) -> Iterable[bytes]:
        return clues_of(self._piece)

    def entries(self) -> Iterator[Entry]:
        try:
            yield from checked_entries(self._piece)
        except VsaError as error:
            yield partial_fault(self._label, error)


class NotePiece(PartOfFiles):
    """Stands where a file's documents would."""

    def __init__(self, note: FileNote) -> None:
        self._note = note

    @property
    def size(self) -> int:
        return 0

    def identity(self) -> tuple[object, object]:
        return self._note, None

    def clues(self) -> Iterable[bytes]:
        return ()

    def entries(self) -> Iterator[Entry]:
        yield self._note


def partial_fault(label: str, error: VsaError) -> FileNote:
    return notes.skipped(label, error.message.marked)._replace(is_partial=True)
