"""The pieces of a corpus that workers read, and the entries that those hold before any text has been extracted."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias, TypeVar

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

Item = TypeVar("Item")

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


class Piece(PartOfFiles):
    """A part whose entries come from a `partial` of a module's function."""

    def __init__(
        self,
        size: int,
        entries: Callable[[], Iterable[Entry]],
        identity: tuple[object, object],
        clues: Iterable[bytes] = (),
    ) -> None:
        self.size = size
        self._entries = entries
        self._identity = identity
        self._clues = list(clues)

    def entries(self) -> Iterator[Entry]:
        return iter(self._entries())

    def clues(self) -> Iterable[bytes]:
        return self._clues

    def identity(self) -> tuple[object, object]:
        return self._identity


Cutting: TypeAlias = Callable[[], Iterator[PartOfFiles]]


def clue_to_path(label: str) -> bytes:
    return xxh3_128_digest(label.encode())


def pieces_of(reader: Reader, part_bytes: int, layout: DocumentLayout) -> Iterator[PartOfFiles]:
    facts = None
    if reader.unit == "file":
        facts = facts_of(reader.source)
    elif reader.unit == "record" and layout.key_prefix:  # the file is one of several
        facts = FileFacts(reader.source.label)
    content, status = facts.identity() if facts else (None, None)
    for part in reader.document_parts(part_bytes, layout):
        if isinstance(part, PartOfFiles):
            yield part
        else:
            yield Piece(part.size, partial(_with_facts, part, facts), ((part, content), status))


def checked_entries(piece: PartOfFiles) -> list[Entry]:
    """Raises now what would otherwise be raised when the file could no longer be left out."""
    entries = list(piece.entries())
    for entry in entries:
        if isinstance(entry, Documents):
            check_documents(entry)
    return entries


def _with_facts(part: DocumentPart, facts: FileFacts | None) -> list[Entry]:
    """Gives documents their file. Records are given their line too, where the format has lines."""
    documents = part.read()
    places = documents.fields.places
    if facts and not documents.files:
        documents = documents._replace(files=[facts] * len(documents.keys))
    if facts and not facts.type and places.nouns == ["line"]:
        documents = documents._replace(first_lines=[PAGES - line for line in places.numbers.tolist()])
    return [documents]


def guarded_piece(piece: PartOfFiles, label: str) -> Piece:
    """A piece of a large file in a folder. A fault only marks the file, and the build then starts again without it."""
    return Piece(piece.size, partial(_entries_or_fault, piece, label), (piece, None), piece.clues())


def _entries_or_fault(piece: PartOfFiles, label: str) -> list[Entry]:
    try:
        return checked_entries(piece)
    except VsaError as error:
        return [partial_fault(label, error)]


def note_piece(note: FileNote) -> Piece:
    """Stands where a file's documents would."""
    return Piece(0, partial(list, [note]), (note, None))


def partial_fault(label: str, error: VsaError) -> FileNote:
    return notes.skipped(label, error.message.marked)._replace(is_partial=True)


def groups(
    items: Iterable[Item], measure: Callable[[Item], tuple[bytes, int]], usual_cost: int
) -> Iterator[list[Item]]:
    """Runs of small files or messages. `measure` gives an item's name and cost; twice the usual cost ends a run.

    A name decides whether a run ends, so that a new or deleted file moves no boundary but its own group's.
    """
    group = []
    group_cost = 0
    for item in items:
        name, cost = measure(item)
        group.append(item)
        group_cost += cost
        is_chosen = xxh3_64_intdigest(name) / 2**64 * usual_cost < 2 * cost
        least_cost = usual_cost // 2 if is_chosen else 2 * usual_cost
        if group_cost >= least_cost:
            yield group
            group, group_cost = [], 0
    if group:
        yield group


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
