"""The pieces of a corpus that workers read, and the entries that those hold before any text has been extracted."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from msgspec import Struct
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from vsatool.analysis.tokens import WHOLE_WORDS
from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.extraction import Request
from vsatool.readers.files import notes
from vsatool.readers.files.notes import FileNote
from vsatool.readers.files.sources import FileFacts, facts_of
from vsatool.readers.reader import PAGES, DocumentLayout, DocumentPart, Documents, Reader

_SPACE = re.compile(rb"\s")
_MOST_BYTES_IN_A_CHARACTER = 4

BYTES_A_FILE_COSTS = 1500  # as much work as so many bytes of text


class FileText(Struct, gc=False):
    """One file or message. It costs far less than `Documents`, and a folder may have a million."""

    key: str
    text: bytes
    first_line: int
    facts: FileFacts


class Unextracted(Struct, frozen=True):
    key: str
    request: Request
    digest: bytes  # of the request's data
    facts: FileFacts
    name_if_alone: str | None = None  # for the error, if the file is the whole input and so cannot be left out
    is_numbered: bool = False  # whether it is a mailbox's message
    holder: str = ""  # the label of the folder's file that it comes from, which may be an archive

    @property
    def task(self) -> tuple[bytes, str]:
        """The same bytes under another suffix may be read in another way."""
        return self.digest, self.request.extractor.type


Entry: TypeAlias = Documents | FileText | Unextracted | FileNote


class PartOfFiles(ABC):
    """A part that gives entries. It can be pickled."""

    size: int  # about how many bytes of input it covers
    stands_alone = False  # whether it shares its segment with no other piece

    @abstractmethod
    def entries(self) -> Iterator[Entry]: ...

    def clues(self) -> Iterable[bytes]:
        """What finds the extracts of an earlier build that may serve again: digests of content, or of a path."""
        return ()

    @abstractmethod
    def identity(self) -> tuple[object, object]:
        """What decides the documents' text, and what else decides their keys and fields."""


Cutting: TypeAlias = Callable[[], Iterator[PartOfFiles]]


def clue_to_path(label: str) -> bytes:
    return xxh3_128_digest(label.encode())


def pieces_of(reader: Reader, part_bytes: int, layout: DocumentLayout) -> Iterator[PartOfFiles]:
    facts = None
    if reader.unit == "file":
        facts = facts_of(reader.source)
    elif reader.unit == "record" and layout.key_prefix:  # the file is one of several
        facts = FileFacts(reader.source.label)
    for part in reader.document_parts(part_bytes, layout):
        yield part if isinstance(part, PartOfFiles) else _WithFacts(part, facts)


def checked_entries(piece: PartOfFiles) -> list[Entry]:
    """Raises now what would otherwise be raised when the file could no longer be left out."""
    entries = list(piece.entries())
    for entry in entries:
        if isinstance(entry, Documents):
            check_documents(entry)
    return entries


class _WithFacts(PartOfFiles):
    """Documents that are given their file. Records are given their line too, where the format has lines."""

    def __init__(self, part: DocumentPart, facts: FileFacts | None) -> None:
        self._part = part
        self._facts = facts
        self.size = part.size

    def identity(self) -> tuple[object, object]:
        facts, status = self._facts.identity() if self._facts else (None, None)
        return (self._part, facts), status

    def entries(self) -> Iterator[Entry]:
        documents = self._part.read()
        places = documents.fields.places
        if self._facts and not documents.files:
            documents = documents._replace(files=[self._facts] * len(documents.keys))
        if self._facts and not self._facts.type and places.nouns == ["line"]:
            documents = documents._replace(first_lines=[PAGES - line for line in places.numbers.tolist()])
        yield documents


class GuardedPiece(PartOfFiles):
    """A piece of a large file in a folder. A fault only marks the file, and the build then starts again without it."""

    def __init__(self, piece: PartOfFiles, label: str) -> None:
        self._piece = piece
        self._label = label
        self.size = piece.size

    def identity(self) -> tuple[object, object]:
        return self._piece, None

    def clues(self) -> Iterable[bytes]:
        return self._piece.clues()

    def entries(self) -> Iterator[Entry]:
        try:
            yield from checked_entries(self._piece)
        except VsaError as error:
            yield partial_fault(self._label, error)


class NotePiece(PartOfFiles):
    """Stands where a file's documents would."""

    size = 0

    def __init__(self, note: FileNote) -> None:
        self._note = note

    def identity(self) -> tuple[object, object]:
        return self._note, None

    def entries(self) -> Iterator[Entry]:
        yield self._note


def partial_fault(label: str, error: VsaError) -> FileNote:
    return notes.skipped(label, error.message.marked)._replace(is_partial=True)


def ends_a_group(name: bytes, cost: int, group_cost: int, usual_cost: int) -> bool:
    """Whether a run of small files or messages ends after this one.

    Its name decides, so that a new or deleted file moves no boundary but its own group's.
    """
    if group_cost < usual_cost // 2:
        return False
    chance = 2 * cost / usual_cost
    return group_cost >= 2 * usual_cost or xxh3_64_intdigest(name) < chance * 2**64


def check_words(text: bytes, place: str) -> None:
    """Refuses a word that is past the limit, as indexing would, while its file can still be left out."""
    if _may_hold_a_long_word(text):
        WHOLE_WORDS.tokenize([text], lambda _: place)


def check_field(cell: str, place: str) -> None:
    if _MOST_BYTES_IN_A_CHARACTER * len(cell) > limits.WORD_CHARACTERS:
        check_words(cell.encode(), place)


def check_documents(documents: Documents) -> None:
    if max(map(len, documents.texts), default=0) > limits.WORD_CHARACTERS:
        for number, text in enumerate(documents.texts):
            check_words(text, documents.place_of(number))
    for cells in documents.fields.columns.values():
        for cell in cells.distinct:
            check_field(cell, documents.name)


def _may_hold_a_long_word(text: bytes) -> bool:
    """A word past the limit would cover the whole of a window that is half as long."""
    if len(text) <= limits.WORD_CHARACTERS:
        return False
    window = limits.WORD_CHARACTERS // 2
    starts = range(0, len(text) - window + 1, window)
    return not all(_SPACE.search(text, start, start + window) for start in starts)
