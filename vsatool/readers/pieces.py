"""The pieces of a corpus that workers read, and the entries that those hold before any text has been extracted."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias, TypeVar

from msgspec import Struct
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from vsatool.analysis.tokens import WHOLE_WORDS
from vsatool.core import limits
from vsatool.readers.extraction import Request
from vsatool.readers.files.notes import FileNote
from vsatool.readers.files.sources import FileFacts
from vsatool.readers.reader import Documents

_SPACE = re.compile(rb"\s")
_MOST_BYTES_IN_A_CHARACTER = 4

Item = TypeVar("Item")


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


class Piece:
    """Some input that a worker can read by itself. Its functions are `partial`s, so that it can be pickled."""

    def __init__(
        self,
        size: int,
        read: Callable[[], Iterable[Entry]],
        identity: tuple[object, object],
        clues: Callable[[], Iterable[bytes]] = list,
        stands_alone: bool = False,
    ) -> None:
        self.size = size  # about how many bytes of input it covers
        self.read = read
        self.clues = clues  # digests of content, or of a path, that find an earlier build's extracts
        self.stands_alone = stands_alone  # whether it shares its segment with no other piece
        self._identity = identity

    def identity(self) -> tuple[object, object]:
        """What decides the documents' text, and what else decides their keys and fields."""
        return self._identity


Cutting: TypeAlias = Callable[[], Iterator[Piece]]


def ready(items: list[Item]) -> Callable[[], list[Item]]:
    """A piece's `read` or `clues`, for items that are known already."""
    return partial(list, items)


def clue_to_path(label: str) -> bytes:
    return xxh3_128_digest(label.encode())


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
    if len(text) <= limits.WORD_CHARACTERS:
        return
    window = limits.WORD_CHARACTERS // 2  # such a word would cover the whole of one
    starts = range(0, len(text) - window + 1, window)
    if not all(_SPACE.search(text, start, start + window) for start in starts):
        WHOLE_WORDS.tokenize([text], lambda _: place)


def check_cells(cells: Iterable[str], place: str) -> None:
    for cell in cells:
        if _MOST_BYTES_IN_A_CHARACTER * len(cell) > limits.WORD_CHARACTERS:
            check_words(cell.encode(), place)


def checked_entries(piece: Piece) -> list[Entry]:
    """A piece's entries. What indexing them would raise is raised now."""
    entries = list(piece.read())
    for documents in (entry for entry in entries if isinstance(entry, Documents)):
        if max(map(len, documents.texts), default=0) > limits.WORD_CHARACTERS:
            for number, text in enumerate(documents.texts):
                check_words(text, documents.place_of(number))
        for cells in documents.fields.columns.values():
            check_cells(cells.distinct, documents.name)
    return entries
