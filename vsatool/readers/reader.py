"""What a file format provides. `formats/__init__.py` says how to add one.

A format holds either rows or documents. Rows serve a corpus too, where each is a document.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property, partial
from itertools import islice
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

from msgspec import Struct

from vsatool.analysis.tokens import name_key
from vsatool.core.batch import Batch
from vsatool.core.errors import VsaError, setting, shown
from vsatool.core.isolation import IsolatedProcess
from vsatool.readers.batching import ReadyPart, check_width, distinct_names, skipped_notes
from vsatool.readers.extraction import Outcome
from vsatool.readers.extracts import Extractor
from vsatool.readers.files.notes import FileNote
from vsatool.readers.files.shards import head
from vsatool.readers.files.sources import FileFacts, Scratch, Source
from vsatool.readers.layout.totals import without_totals
from vsatool.readers.settings import ReadingSettings, TextSettings

Content = TypeVar("Content", covariant=True)

ID_FIELDS = ("id", "doc id", "docid")  # in order of preference, as `name_key` spells them
MOST_FIELDS = 200  # in one batch of documents
TOO_MANY_FIELDS = f"the documents have over {MOST_FIELDS} fields; kept only the first {MOST_FIELDS} in each batch"

RECORD_SETTINGS = frozenset({"text_field", "id_field"})
_WHAT_A_SETTING_NEEDS = {
    "sheet": "a workbook's table",
    "delimiter": "delimited text",
    "header_row": "a table with a header row",
    "skip_bad_rows": "delimited text",
    "text_field": "records",
    "id_field": "records",
}

# In place of the line on which a document's text starts.
NO_LINES = 0
PAGES = -1  # which form feeds separate; a lower number is a record's line, counted down from here


class KeptExtract(Struct, frozen=True, array_like=True):
    """What a later build needs if it is not to extract the same bytes again."""

    digest: bytes  # of those bytes
    path_clue: bytes
    document: int  # which has the text, counted within its batch
    outcome: Outcome  # without the text


class Documents(NamedTuple):
    keys: list[str]
    texts: list[bytes]  # UTF-8 with no NUL
    fields: Batch  # a record for each document
    name: str = ""  # of their file, if they share one
    notes: tuple[str, ...] = ()  # what was left out; other batches may say the same
    file_notes: tuple[FileNote, ...] = ()
    has_numbered_keys: bool = True  # whether a key may be a record's number, and so change when another is added
    first_lines: Sequence[int] = ()  # of its file, for each document; empty if all have `NO_LINES`
    files: Sequence[FileFacts | None] = ()  # for each document, unless it is a line or the like; or empty
    extracts: Sequence[KeptExtract] = ()

    def place_of(self, number: int) -> str:
        document = f"document {shown(self.keys[number])}"
        return f"{self.name}, {document}" if self.name else document


class SizedPart(Protocol[Content]):
    """A piece of the input that a worker can read by itself. It can be pickled."""

    @property
    def size(self) -> int:
        """About how many bytes of input it covers."""

    @property
    def read(self) -> Callable[[], Content]: ...


class LazyPart(NamedTuple, Generic[Content]):
    size: int
    read: Callable[[], Content]  # a `partial` of a module's function, which a build can pickle and fingerprint


TablePart: TypeAlias = SizedPart[Batch]
DocumentPart: TypeAlias = SizedPart[Documents]


class DocumentLayout(NamedTuple):
    """How a source's records become documents."""

    key_prefix: str = ""  # goes before the number of a record that has no id
    id_field: str | None = None
    text_fields: tuple[str, ...] = ("text",)
    with_fields: bool = False
    whole_rows: bool = False  # every column is text, as a line of CSV is when lines are the unit

    def keys(self, ids: Iterable[str], numbers: Iterable[int]) -> list[str]:
        return [key or f"{self.key_prefix}{number}" for key, number in zip(ids, numbers, strict=True)]


def spelt_as_in(names: Collection[str], wanted: Sequence[str]) -> list[str]:
    """Those of the wanted fields that are among the names, whatever their case and spacing."""
    by_key = {name_key(name): name for name in reversed(list(names))}
    present = [name for name in wanted if name_key(name) in by_key]
    return [name if name in names else by_key[name_key(name)] for name in present]


@dataclass
class Probe:
    """A source whose format is sought, and what it is wanted for."""

    source: Source
    settings: ReadingSettings
    scratch: Scratch
    for_corpus: bool = False
    alone: bool = True  # whether it is the whole input
    among_text: bool = False  # whether it lies in a folder of text files, where a table is one more document
    sheet_number: int = 0  # which of the sheets that the settings name is wanted
    library_process: IsolatedProcess = field(default_factory=IsolatedProcess)

    @cached_property
    def head(self) -> str:
        """The first whole lines. It is an error to ask this of a file that is not text."""
        return head(self.source)

    @property
    def unit(self) -> str | None:
        """What the user says that a document is. Text is then read as plain text, whatever it looks like."""
        if self.for_corpus and isinstance(self.settings, TextSettings):
            return self.settings.unit
        return None

    @property
    def may_guess(self) -> bool:
        """Whether the first lines may decide the format. Among a corpus's several files, only a suffix does."""
        return not self.for_corpus or (self.alone and not self.unit)


class Reader(ABC):
    """An opened source. It holds no open file and little memory, as a corpus may have a million of them."""

    unit = "record"  # what one document is
    holds_files = False  # as an archive does
    fixed_columns = True  # False if records may bring columns that `names` lacks, or lack some
    suggests_decimal_comma = False
    has_sheets = False
    settings_used: frozenset[str] = frozenset()  # of those that only some formats use; `has_sheets` stands for `sheet`
    unnamed: frozenset[str] = frozenset()  # the names that were made up for a blank header cell
    notes: Sequence[str] = ()  # what was skipped or guessed; complete once the parts have been listed

    def __init__(self, source: Source) -> None:
        self.source = source

    @property
    def name(self) -> str:
        """For an error. It tells one of several sheets from the others."""
        return self.source.name

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The columns that are known before reading."""

    @property
    def field_names(self) -> list[str]:
        """The fields that are known before reading. A fault that only a table would mind must not stop a corpus."""
        return self.names

    @abstractmethod
    def table_parts(self, part_bytes: int) -> Iterator[TablePart]:
        """Parts of about `part_bytes` each. Where they are cut must depend on the content alone."""

    def data_parts(self, part_bytes: int) -> Iterator[TablePart]:
        """The parts of the table, without any row that is no record."""
        return self.table_parts(part_bytes)

    @abstractmethod
    def document_parts(self, part_bytes: int, layout: DocumentLayout) -> Iterator[SizedPart[Any]]:
        """Parts of about `part_bytes` each, cut by content alone, that give `Documents` or are each a `Piece`."""


class RowReader(Reader):
    """For a format with a header and rows, which writes `table_parts`."""

    settings_used = RECORD_SETTINGS | {"delimiter", "header_row", "skip_bad_rows"}

    def __init__(self, source: Source, header: Sequence[str]) -> None:
        """`header` is as typed, so its names may be blank or repeated."""
        super().__init__(source)
        check_width(source.name, len(header))
        if not header:
            raise VsaError(f"{source.name}: has no columns")
        self._names = distinct_names(header)
        pairs = zip(self._names, header, strict=True)
        self.unnamed = frozenset(name for name, typed in pairs if not typed.strip())

    @property
    def names(self) -> list[str]:
        return self._names

    def document_parts(self, part_bytes: int, layout: DocumentLayout) -> Iterator[DocumentPart]:
        ids, texts = [], self.names
        if not layout.whole_rows:
            ids = spelt_as_in(self.names, ID_FIELDS)[:1]
            if layout.id_field:
                ids = [self._required_column(layout.id_field, "id_field")]
            texts = [self._required_column(name, "text_field") for name in layout.text_fields]
        layout = layout._replace(id_field=next(iter(ids), None), text_fields=tuple(texts))
        for part in self.data_parts(part_bytes):
            yield LazyPart(part.size, partial(_rows_as_documents, part, layout, self.unnamed, self.source.name))

    def add_note(self, note: str) -> None:
        """Adds a note once, however often the parts are listed."""
        if note not in self.notes:
            self.notes = [*self.notes, note]

    def may_end_in_totals(self, last: TablePart) -> bool:
        """Whether the last part is worth reading here, and not on a worker, to look for a row of totals."""
        return isinstance(last, ReadyPart)

    def data_parts(self, part_bytes: int) -> Iterator[TablePart]:
        """The parts of the table, without a row of totals at the end."""
        last = None
        count = 0
        for part in self.table_parts(part_bytes):
            if last is not None:
                yield last
                count += 1
            last = part
        if last is None:
            return
        if not self.may_end_in_totals(last):
            yield last
            return
        whole = last.read()
        earlier = (part.read() for part in islice(self.table_parts(part_bytes), count))
        batch, notes = without_totals(whole, earlier)
        for note in notes:
            self.add_note(note)
        yield ReadyPart(batch, last.size)

    def _required_column(self, wanted: str, setting_name: str) -> str:
        names = spelt_as_in(self.names, [wanted])
        if not names:
            listed = ", ".join(map(shown, self.names[:8]))
            raise VsaError(
                f"{self.source.name}: has no column {wanted!r}; name one of {listed} "
                f"with {setting(setting_name)}, or give {setting('unit', 'line')}"
            )
        return names[0]


class DocumentReader(Reader):
    """For a format that holds documents, which writes `document_parts`."""

    unit = "file"

    @property
    def names(self) -> list[str]:
        return []

    def table_parts(self, part_bytes: int) -> Iterator[TablePart]:
        raise VsaError(f"{self.name}: holds documents, and no table; read it as a corpus")


class Rank(IntEnum):
    """How much a format's test proves. Formats are asked in this order, and the first that says yes is used."""

    CERTAIN = 1  # for example, by looking inside a zip file, whose magic bytes many formats share
    MAGIC = 2
    SUFFIX = 3
    FIRST_LINES = 4
    FALLBACK = 5


class Format(NamedTuple):
    rank: Rank
    recognises: Callable[[Probe], bool]
    open: Callable[[Probe], Reader]
    record_suffixes: tuple[str, ...] = ()  # a folder of nothing but such files holds records, not one document a file
    read_in_folders: bool = False  # for a format that is not text; a folder's other such files are skipped
    extractor: Extractor | None = None  # if a file is one document, which an attachment may then be too


def notes_on_unused(settings: ReadingSettings, readers: Sequence[Reader]) -> list[str]:
    """A warning for each setting that was given, but that none of the readers uses."""
    used = {name for reader in readers for name in reader.settings_used}
    if any(reader.has_sheets for reader in readers):
        used.add("sheet")
    notes = []
    for name, needed in _WHAT_A_SETTING_NEEDS.items():
        value = getattr(settings, name, None)
        is_given = value is not None if name == "header_row" else bool(value)  # 0 says that there is no header
        if is_given and name not in used:
            notes.append(f"{setting(name)} has no effect, as no input is read as {needed}")
    return notes


@contextmanager
def explaining_faults(source: Source, what: str) -> Iterator[None]:
    """Turns whatever a library raises on a broken file into an error that names the file."""
    try:
        yield
    except (VsaError, MemoryError):
        raise
    except Exception as error:
        raise VsaError(f"{source.name}: cannot be read as {what} ({error}); save it again, or as CSV") from None


def _rows_as_documents(part: TablePart, layout: DocumentLayout, unnamed: frozenset[str], name: str) -> Documents:
    """`layout` spells the columns as the table does."""
    batch = part.read()
    text_columns = [batch.columns[column].expanded() for column in layout.text_fields]
    texts = ["\n".join(cells).encode() for cells in zip(*text_columns, strict=True)]
    ids = batch.columns[layout.id_field].expanded() if layout.id_field else [""] * batch.size
    fields = {}
    for column, cells in batch.columns.items():
        is_field = layout.with_fields and column != layout.id_field and column not in layout.text_fields
        if is_field and (column not in unnamed or any(cells.distinct)):
            fields[column] = cells
    keys = layout.keys(ids, batch.places.numbers.tolist())
    notes = tuple(skipped_notes(batch.places.skipped))
    return Documents(keys, texts, Batch(fields, batch.places), name, notes, has_numbered_keys=not all(ids))
