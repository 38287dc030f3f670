"""An open table or corpus, and where its parts lie in the store.

A corpus is a table with a body: a key and a text for each record.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from msgspec import UNSET, Struct, UnsetType
from xxhash import xxh3_64_intdigest

from vsatool.analysis.terms import Analyzer
from vsatool.core.errors import VsaError, setting
from vsatool.query.conditions import ColumnNames
from vsatool.search.scorers import Segments
from vsatool.store.reader import VERSION, Contents, Store, damage
from vsatool.store.sections import StoredVectors, Strings, decompress

if TYPE_CHECKING:
    from vsatool.algebra import ArraySpace
    from vsatool.columns.column import Column
    from vsatool.columns.field import Field
    from vsatool.columns.pair import PlacePair
    from vsatool.columns.stored import StoredCells
    from vsatool.query.tree import Condition
    from vsatool.records.old_formats import Format1Layout
    from vsatool.search.scorers import Filter
    from vsatool.search.word_index import TextField

SEGMENTS = "segments"  # the first record of each, and then the number of records
KEYS = "keys"
KEY_HASHES = "keys.hashes"  # the low 32 bits of each key's XXH3-64
HASHES = "hashes"  # of each record, by which a build tells what has changed
PLACES = "places"  # where each document's text starts in its file
SOURCE = "source"
TEXT = "text"  # the word index of a corpus's own text
MEANING = "meaning"  # the vectors of that text's passages


class MeaningContents(Struct, frozen=True, kw_only=True):
    passages: int
    columns: tuple[str, ...]  # those that are encoded, as a corpus's own text always is


class TableContents(Contents, frozen=True, kw_only=True):
    columns: tuple[Any, ...] = ()  # each is checked by its own kind's class
    has_numbered_keys: bool = True  # whether a key may be a record's number, and so change when another is added
    meaning: MeaningContents | UnsetType = UNSET


class CorpusContents(TableContents, frozen=True, kw_only=True):
    tokens: int
    unit: str  # what was taken as one document
    common_terms: tuple[str, ...] = ()  # those that `max_count` keeps out of the vectors


class ColumnOutline(Struct, frozen=True):
    """The keys of a column's entry that mean the same for every kind."""

    name: str
    kind: str
    reads: str = "string"
    is_key: bool = False


class _Columns(Struct):
    columns: tuple[dict[str, Any], ...] = ()


class RecordStoreSettings(Struct, frozen=True, kw_only=True):
    """The settings of a build that matter when asking."""

    field: str
    dim: int
    seed: int
    vectors_only: bool
    stem: str | None
    stop_list: frozenset[str]
    stemmer: str | None = None  # its version
    encoder_model: dict[str, Any] | None = None  # of a store with meaning; `stored_encoder_model` checks it
    base_vectors: str | None = None  # their digest, if the build was given any
    cell_vectors: str = "full"  # of a table
    positions: bool = False  # of a corpus
    text_field: tuple[str, ...] = ()  # of a corpus


def meaning_section(column_number: int) -> str:
    return f"{MEANING}.{column_number}"


class Layout:
    """What lies elsewhere in an older store. A query without words never loads the code for them."""

    keeps_spellings = True  # whether the word indexes hold words, and not only their stems
    columns_own_bits = True  # whether a binary row gives each column bits of its own, and is no bundle

    def __init__(self, store: Store, stop_words: frozenset[str], stem: str | None) -> None:
        self.store = store
        self.analyzer = Analyzer.for_search(stop_words, stem)

    def segment_offsets(self) -> list[int]:
        return self.store.array(SEGMENTS, np.int64).tolist()

    def documents_with_key(self, keys: Strings, key: str) -> list[int]:
        wanted = xxh3_64_intdigest(key.encode(errors="replace"))
        candidates: list[int] = []
        for segment, first in enumerate(self.segment_offsets()[:-1]):
            hashes = self.store.array(KEY_HASHES, np.uint32, segment)
            candidates += (first + np.flatnonzero(hashes == wanted % (1 << 32))).tolist()
        return [document for document in candidates if keys.text(document) == key]

    def text(self, name: str, common_terms: frozenset[str]) -> TextField:
        from vsatool.search.word_index import TextField, WordIndex

        return TextField(name, WordIndex(self.store, TEXT, self.analyzer, common_terms))

    def column_words(self, column: Column, cells: StoredCells) -> TextField:
        from vsatool.columns.stored import paths_section, words_section
        from vsatool.search.word_index import TextField, WordIndex

        index = WordIndex(self.store, words_section(cells.number), self.analyzer)
        paths = paths_section(cells.number)
        whole_paths = WordIndex(self.store, paths, self.analyzer) if self.store.count(f"{paths}.words") else None
        return TextField(column.name, index, column.weight, cells.codes, whole_paths)


class Body:
    """The keys and texts of a corpus's documents."""

    def __init__(self, layout: Layout | Format1Layout, name: str, segments: Segments) -> None:
        self._layout = layout
        self._segments = segments
        self._store = layout.store
        self.places = cache(partial(_places_in, self._store, segments))  # each `first_line` of a segment
        contents = self._store.header_as(CorpusContents)
        self.unit = contents.unit
        self.keys = Strings(self._store, KEYS)
        self.text = layout.text(name, frozenset(contents.common_terms))

    def with_key(self, key: str) -> list[int]:
        return self._layout.documents_with_key(self.keys, key)

    @cached_property
    def source(self) -> Strings:
        return Strings(self._store, SOURCE)

    def first_line(self, record: int) -> int:
        """The line of its file on which a document's text starts, from 1.

        It is -1 if the text is pages with form feeds between them, and 0 if it has neither lines nor pages.
        For a record, whose text does not follow the lines of its file, it is -1 minus the record's line.
        """
        segment, member = self._segments.address(record)
        return self.places(segment)[member]

    def first_lines(self, segment: int, members: list[int]) -> list[int]:
        return list(map(self.places(segment).__getitem__, members))


def _places_in(store: Store, segments: Segments, segment: int) -> memoryview:
    size = 8 * segments.size(segment)
    differences = decompress(store, PLACES, segment) if store.count(PLACES) else bytes(size)
    if len(differences) != size:
        raise store.damage(f"its section {PLACES} has the wrong length")
    return np.frombuffer(differences, "<i8").cumsum().data


class StoredColumns(Mapping[str, "Column"]):
    """A store's columns by name. Each is made when it is first asked for, since its kind's code is slow to load.

    It does not hold the store, so hits may keep it and be pickled.
    """

    def __init__(self, path: str, entries: dict[str, dict[str, Any]]) -> None:
        self._path = path
        self._entries = entries
        self._columns: dict[str, Column] = {}

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = _column_of(self._path, self._entries[name])
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


class Fields(Mapping[str, "Field"]):
    """Each column with its cells, by name. `outlines` and `cells` can be read without making a column."""

    def __init__(self, layout: Layout | Format1Layout, entries: Sequence[dict[str, Any]], segments: Segments) -> None:
        store = layout.store
        outlines = [_outline_of(store, entry) for entry in entries]
        self.outlines = {outline.name: outline for outline in outlines}
        self.columns = StoredColumns(store.path, {entry["name"]: entry for entry in entries})
        self.cells: dict[str, StoredCells] = {}
        for number, outline in enumerate(outlines):
            from vsatool.columns.stored import StoredCells  # which a corpus without fields need not wait for

            open_words = partial(_words_of, layout, self.columns, outline.name)
            self.cells[outline.name] = StoredCells(store, number, segments, open_words)
        self._fields: dict[str, Field] = {}

    def __getitem__(self, name: str) -> Field:
        if name not in self._fields:
            column = self.columns[name]  # first, so that asking for a name that is no field loads nothing
            from vsatool.columns.field import Field

            self._fields[name] = Field(column, self.cells[name])
        return self._fields[name]

    def __contains__(self, name: object) -> bool:
        return name in self.outlines

    def __iter__(self) -> Iterator[str]:
        return iter(self.outlines)

    def __len__(self) -> int:
        return len(self.outlines)

    def first(self, is_wanted: Callable[[ColumnOutline], bool]) -> Field | None:
        return next((self[outline.name] for outline in self.outlines.values() if is_wanted(outline)), None)

    def with_words(self) -> list[Field]:
        """The fields that words are looked for in. Numbers and dates never are, and so need not be made."""
        names = [outline.name for outline in self.outlines.values() if outline.reads not in ("number", "date")]
        return [self[name] for name in names if self[name].column.HAS_WORDS]


class Records:
    """The rows of a table or the documents of a corpus, with their fields and vectors."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.settings = store.settings_as(RecordStoreSettings)
        self.has_source = not self.settings.vectors_only
        self.has_meaning = self.settings.encoder_model is not None
        layout, columns = _adapted(store, self.settings)
        self.layout = layout
        self.analyzer = layout.analyzer
        self.segments = _checked_segments(store, layout.segment_offsets())
        self.fields = Fields(layout, columns, self.segments)
        self._kept_cells = {name: cells for name, cells in self.fields.cells.items() if cells.is_kept}
        self.key_field = self.fields.first(lambda outline: outline.is_key)
        self.path_field = self.fields.first(lambda outline: outline.kind == "path")
        self.body = Body(layout, self._body_name(), self.segments) if store.kind == "corpus" else None
        self.noun = "document" if self.body else "row"

    def __len__(self) -> int:
        return self.store.header.items

    def _body_name(self) -> str:
        """What a query calls the text, as in `text:storm`."""
        text_fields = self.settings.text_field
        return self.label(text_fields[0] if len(text_fields) == 1 else "text")

    def label(self, name: str) -> str:
        """A name for something that is no column. A column of the same name comes first."""
        while name in self.fields:
            name += "_"
        return name

    @cached_property
    def kept_fields(self) -> list[Field]:
        """The fields whose cells the store has, which without its source is only the key."""
        return [self.fields[name] for name in self._kept_cells]

    @cached_property
    def names(self) -> ColumnNames:
        body = [self.body.text.name] if self.body else []
        with_words = [field.name for field in self.fields.with_words()]
        lost_fields = self.body and not self.has_source
        caveat = f"; a corpus built with {setting('vectors_only')} keeps no fields" if lost_fields else ""
        outlines = self.fields.outlines.values() if self.has_source else ()
        categories = [outline.name for outline in outlines if outline.kind in ("category", "label")]
        all_names = [*self.fields, *body, *self.place_pairs]
        return ColumnNames(all_names, [*with_words, *body], caveat, categories, self._holds)

    def _holds(self, column: str, value: str) -> bool:
        return self.fields[column].unknown_string(value, self.noun) is None

    @cached_property
    def place_pairs(self) -> dict[str, PlacePair]:
        """Each latitude and longitude that go together, under a name such as `lat,lon`."""
        if all(outline.kind != "longitude" for outline in self.fields.outlines.values()):
            return {}
        from vsatool.columns.pair import pairs_among

        return pairs_among(self.fields)

    @cached_property
    def space(self) -> ArraySpace:
        from vsatool.algebra import make_space

        settings, base = self.settings, None
        if settings.base_vectors is not None:
            from vsatool.records.base_vectors import read_base

            base = read_base(self.store, settings.base_vectors)
        return make_space(settings.field, settings.dim, settings.seed, base)

    @cached_property
    def vectors(self) -> StoredVectors:
        return StoredVectors(self.store)

    def field(self, name: str, asker: str) -> Field:
        """`name` is one of `names`. `asker` is the setting or command that gave it, for the error."""
        if name in self.place_pairs:
            raise VsaError(f"{asker}: {name!r} is two columns; name one of them")
        if name not in self.fields:
            raise VsaError(f"{asker}: {name!r} is the documents' own text; ask for it in words, phrases and prefixes")
        return self.fields[name]

    def filter_of(self, condition: Condition, asker: str) -> Filter:
        if condition.column in self.place_pairs:
            return self.place_pairs[condition.column].where(condition)
        return self.field(condition.column, asker).where(condition)

    def text_fields(self) -> list[TextField]:
        """The fields in which words can be looked for, in a store that has its source."""
        in_columns = [field.cells.words for field in self.fields.with_words()]
        return [self.body.text, *in_columns] if self.body else in_columns

    def key_of(self, record: int) -> str:
        if self.body:
            return self.body.keys.text(record)
        return str(record + 1) if self.key_field is None else self.key_field.cells.cell(record)

    def all_keys(self) -> list[str]:
        if self.body:
            return list(self.body.keys)
        if self.key_field is None:
            return [str(number) for number in range(1, len(self) + 1)]
        return self.key_field.cells.all_cells()

    def cells_of(self, record: int) -> dict[str, str]:
        segment, member = self.segments.address(record)
        return {name: cells.cell_in(segment, member) for name, cells in self._kept_cells.items()}

    def need_source(self, what: str) -> None:
        if not self.has_source:
            remedy = f"build the store without {setting('vectors_only')}"
            raise VsaError(f"{self.store.path}: {what} needs the source; {remedy}")


def _adapted(store: Store, settings: RecordStoreSettings) -> tuple[Layout | Format1Layout, Sequence[dict[str, Any]]]:
    """A store's layout and its columns' entries. Past this point, no code asks which format it has."""
    columns = store.header_as(_Columns).columns
    if store.version == VERSION:
        return Layout(store, settings.stop_list, settings.stem), columns
    from vsatool.records.old_formats import Format1Layout, upgraded_column

    layout_class = Format1Layout if store.version == 1 else Layout
    upgraded = [upgraded_column(entry, store.version) for entry in columns]
    return layout_class(store, settings.stop_list, settings.stem), upgraded


def _checked_segments(store: Store, offsets: list[int]) -> Segments:
    rise_from_zero = offsets == sorted({0, *offsets})
    if not rise_from_zero or offsets[-1] != store.header.items:
        raise store.damage("its segments do not add up")
    return Segments(offsets)


def _outline_of(store: Store, entry: dict[str, Any]) -> ColumnOutline:
    try:
        outline = msgspec.convert(entry, ColumnOutline)
    except msgspec.ValidationError as error:
        raise store.damage(f"a column cannot be read: {error}") from None
    if not outline.kind.isidentifier():
        raise store.damage("a column has no kind")
    return outline


def _words_of(layout: Layout | Format1Layout, columns: StoredColumns, name: str, cells: StoredCells) -> TextField:
    return layout.column_words(columns[name], cells)


def _column_of(path: str, entry: dict[str, Any]) -> Column:
    from vsatool.columns.kinds import column_class

    kind = entry["kind"]
    try:
        return column_class(kind).from_header(entry)
    except ImportError:
        raise VsaError(f"{path}: has a column of the unknown kind {kind!r}; upgrade vsatool") from None
    except msgspec.ValidationError as error:
        raise damage(path, f"a column cannot be read: {error}") from None
