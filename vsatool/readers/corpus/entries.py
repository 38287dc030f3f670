"""What a part holds before its files' text has been extracted, which is then done for all of them at once."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from msgspec import Struct
from xxhash import xxh3_128_digest

from vsatool.readers.extraction import Request
from vsatool.readers.files.file_facts import FileFacts
from vsatool.readers.files.notes import FileNote
from vsatool.readers.reader import DocumentPart, Documents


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


Entry: TypeAlias = Documents | FileText | Unextracted | FileNote


class PartOfFiles(ABC):
    """A part that gives entries. It can be pickled."""

    @property
    @abstractmethod
    def size(self) -> int:
        """In bytes of input, about."""

    @abstractmethod
    def entries(self) -> Iterator[Entry]: ...

    @abstractmethod
    def clues(self) -> Iterable[bytes]:
        """What finds the extracts of an earlier build that may serve again: digests of content, or of a path."""

    @abstractmethod
    def identity(self) -> tuple[object, object]:
        """What decides the documents' text, and what else decides their keys and fields."""


Piece: TypeAlias = DocumentPart | PartOfFiles


def entries_of(piece: Piece) -> Iterator[Entry]:
    return piece.entries() if isinstance(piece, PartOfFiles) else iter([piece.read()])


def clues_of(piece: Piece) -> Iterable[bytes]:
    return piece.clues() if isinstance(piece, PartOfFiles) else ()


def clue_to_path(label: str) -> bytes:
    return xxh3_128_digest(label.encode())
