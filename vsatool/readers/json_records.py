"""JSON objects, read as rows or as documents. Nested keys become columns such as `a.b`."""

import io
import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import msgspec
import numpy as np

from vsatool.analysis.tokens import name_key
from vsatool.core import limits
from vsatool.core.batch import Batch, Places
from vsatool.core.errors import VsaError, first_few, setting, shown
from vsatool.readers.batching import check_width, distinct_names, first_spellings, places_in
from vsatool.readers.files.shards import Shard, after_last_line, cut_into_shards, unix_lines
from vsatool.readers.reader import (
    ID_FIELDS,
    MOST_FIELDS,
    RECORD_SETTINGS,
    TOO_MANY_FIELDS,
    DocumentLayout,
    DocumentPart,
    Documents,
    LazyPart,
    Reader,
    TablePart,
    spelt_as_in,
)
from vsatool.readers.typed_cells import json_cell_of, scattered, typed_cells

JsonObject = dict[str, object]

DEEPEST = 32
_MOST_KEYS = 100  # an object with more is a map, whose keys are data and not the names of columns

_SAMPLE_BYTES = 1 << 20  # of the first records, which give the names of the columns
_MOST_CELLS = 1 << 27  # in a part; only records that share next to no keys come near it
_KEYS_LISTED = 8
_TRIM = "keep the keys that matter"
_UP_TO_A_COMMA = rb'(?:"(?:[^"\\]++|\\.)*+"|[^",]++)*+,'  # that is in no string


class _Flattener:
    """Gathers records into columns. Past a limit it carries on, and sets a flag for the caller to judge."""

    def __init__(self, most_columns: int) -> None:
        self.too_wide = False  # some columns were left out
        self.too_deep = False  # some object stayed JSON text because of its depth
        self.columns: dict[str, dict[int, object]] = {}  # each one's values, by their records' indexes
        self._most_columns = most_columns

    def add(self, index: int, record: JsonObject, prefix: str = "", depth: int = 1) -> None:
        for key, value in record.items():
            if isinstance(value, dict) and 0 < len(value) <= _MOST_KEYS:
                if depth < DEEPEST:
                    self.add(index, value, f"{prefix}{key}.", depth + 1)
                    continue
                self.too_deep = True
            name = prefix + key
            while (column := self.columns.get(name)) and index in column:  # as `a.b`, and a `b` within `a`
                name += " (2)"
            if column:
                column[index] = value
            elif len(self.columns) < self._most_columns:
                self.columns[name] = {index: value}
            else:
                self.too_wide = True

    def batch(self, places: Places) -> Batch:
        """A null in place of an object leaves `a.b` blank, and is no reason for a column `a`."""
        names = distinct_names([name if name.strip() else "(blank)" for name in self.columns])
        parents = {name[: dot.start()] for name in names for dot in re.finditer(r"\.", name)}
        size = len(places.numbers)
        columns = {}
        for name, values in zip(names, self.columns.values(), strict=True):
            cells = typed_cells(list(values.values()), json_cell_of)
            if len(values) < size:
                cells = scattered([(np.array(list(values)), cells)], size)
            if name not in parents or any(cells.distinct):
                columns[name] = cells
        return Batch(columns, places)


def parsed(data: bytes) -> object:
    """What `json.loads` gives.

    That takes four times as long as msgspec, or 0.2 s more of a 2.6 s build of OHSUMED x 10. But msgspec refuses NaN
    and half a surrogate pair, which real files hold.
    """
    try:
        return msgspec.json.decode(data)
    except ValueError:
        return json.loads(data)


def has_more_values(data: bytes, limit: int) -> bool:
    """Tells without decoding, since each value takes many times its own size in memory."""
    return data.count(b",") >= limit and re.match(rb"(?:%s){%d}+" % (_UP_TO_A_COMMA, limit), data) is not None


def invalid_json(place: str, error: Exception) -> VsaError:
    if isinstance(error, RecursionError):
        return VsaError(f"{place}: the JSON is nested too deeply to read; {_TRIM}")
    cause = getattr(error, "msg", error)
    return VsaError(f"{place}: not valid JSON ({cause}); write one object a line")


class JsonReader(Reader):
    """Reads JSON Lines. A reader of other JSON cuts it into shards that have a record on each line."""

    fixed_columns = False
    noun = "line"  # what the records' numbers count
    settings_used = RECORD_SETTINGS

    def cut(self, part_bytes: int) -> Iterator[Shard]:
        return cut_into_shards(self.source, after_last_line, part_bytes)

    @cached_property
    def names(self) -> list[str]:
        first_records = next(self.table_parts(_SAMPLE_BYTES))
        names = first_spellings(first_records.read())
        if not names:
            raise VsaError(f"{self.source.name}: has no columns, as it starts with no object that has a key")
        return names

    @property
    def field_names(self) -> list[str]:
        flattener = _Flattener(2 * MOST_FIELDS)
        numbers: list[int] = []
        with suppress(VsaError):  # the real reading names the faults
            for number, record in next(self._records(_SAMPLE_BYTES)).decoded():
                flattener.add(len(numbers), record)
                numbers.append(number)
        return first_spellings(flattener.batch(places_in(self.source.label, self.noun, numbers)))

    def table_parts(self, part_bytes: int) -> Iterator[TablePart]:
        for records in self._records(part_bytes):
            yield LazyPart(records.shard.size, partial(_as_rows, records))

    def document_parts(self, part_bytes: int, layout: DocumentLayout) -> Iterator[DocumentPart]:
        # A record may lack one of several fields, but a field that the whole file lacks was misspelt.
        unseen = []
        if len(layout.text_fields) > 1:
            unseen = [name for name in layout.text_fields if name.isascii()]
        for records in self._records(part_bytes):
            unseen = [name for name in unseen if not _mentions(records.shard.fetch(), name)]
            yield LazyPart(records.shard.size, partial(_as_documents, records, layout))
        if unseen:
            raise VsaError(f"{self.source.name}: no record has the field {unseen[0]!r}; check {setting('text_field')}")

    def _records(self, part_bytes: int) -> Iterator["_Records"]:
        empty = True
        for shard in self.cut(part_bytes):
            empty = False
            yield _Records(shard, self.source.label, self.noun)
        if empty:
            raise VsaError(f"{self.source.name}: the file is empty")


def _mentions(data: bytes, field: str) -> bool:
    words = map(re.escape, name_key(field).split())
    key = "[ _]+".join(words).encode()
    return bool(re.search(key + rb'[ _]*"\s*:', data, re.IGNORECASE))


class _Records(NamedTuple):
    shard: Shard
    label: str
    noun: str

    def place(self, number: int) -> str:
        return f"{self.shard.name}, {self.noun} {number}"

    def decoded(self, remedy: str = "write one object for each row") -> Iterator[tuple[int, JsonObject]]:
        """Each record and its number. `remedy` is the advice for a value that is no object."""
        for number, text in enumerate(io.BytesIO(unix_lines(self.shard.read())), self.shard.first_line):
            if text.isspace():
                continue
            if len(text) > limits.JSON_VALUES and has_more_values(text, limits.JSON_VALUES):
                limit = f"{limits.JSON_VALUES:,} values in one record"
                raise VsaError(f"{self.place(number)}: passes the limit of {limit}; {_TRIM}")
            try:
                record = parsed(text)
            except (ValueError, RecursionError) as error:
                raise invalid_json(self.place(number), error) from None
            if not isinstance(record, dict):
                raise VsaError(f"{self.place(number)}: is not a JSON object; {remedy}")
            yield number, record


def _as_rows(records: _Records) -> Batch:
    flattener = _Flattener(limits.COLUMNS + 1)
    numbers: list[int] = []
    for number, record in records.decoded():
        flattener.add(len(numbers), record)
        numbers.append(number)
        if flattener.too_deep:
            raise VsaError(f"{records.place(number)}: objects are nested past the limit of {DEEPEST} levels; {_TRIM}")
    name, width = records.shard.name, len(flattener.columns)
    check_width(name, width)
    if width * len(numbers) > _MOST_CELLS:
        raise VsaError(f"{name}: {len(numbers):,} records make {width:,} columns that are nearly all blank; {_TRIM}")
    return flattener.batch(places_in(records.label, records.noun, numbers))


def _as_documents(records: _Records, layout: DocumentLayout) -> Documents:
    """This loop is most of a large corpus's reading, so a record of just an id and a text calls no function."""
    id_field = layout.id_field or "id"
    text_field = layout.text_fields[0] if len(layout.text_fields) == 1 else "\0"  # which no record has
    usual_fields = {id_field, text_field}
    with_fields = layout.with_fields
    flattener = _Flattener(MOST_FIELDS)
    keys: list[str] = []
    texts: list[bytes] = []
    numbers: list[int] = []
    for number, record in records.decoded(f"give {setting('unit', 'line')} to read lines as text"):
        key = record.get(id_field)
        text = record.get(text_field)
        used_fields = usual_fields
        if not (isinstance(key, str) and isinstance(text, str)):
            key, text, used_fields = _key_and_text(records, layout, number, record)
        if with_fields and len(record) > len(used_fields):
            flattener.add(len(numbers), {name: value for name, value in record.items() if name not in used_fields})
        keys.append(key.replace("\0", " ").strip())
        texts.append(text.encode("utf-8", "replace").replace(b"\0", b" "))
        numbers.append(number)
    fields = flattener.batch(places_in(records.label, records.noun, numbers))
    notes = (TOO_MANY_FIELDS,) if flattener.too_wide else ()
    return Documents(
        layout.keys(keys, numbers), texts, fields, records.shard.name, notes, has_numbered_keys=not all(keys)
    )


def _key_and_text(
    records: _Records, layout: DocumentLayout, number: int, record: JsonObject
) -> tuple[str, str, set[str]]:
    """A record's key and text, whatever their types and the case of their names; and the fields that gave them."""
    id_fields, text_fields = _fields_among(tuple(record), layout)
    if not text_fields or (layout.id_field and not id_fields):
        name, option = (layout.id_field, "id_field") if text_fields else (layout.text_fields[0], "text_field")
        listed = first_few(list(map(shown, record)), _KEYS_LISTED) or "none"
        raise VsaError(f"{records.place(number)}: has no field {name!r}, but {listed}; see {setting(option)}")
    key = _as_text(record[id_fields[0]]) if id_fields else ""
    text = _as_text([record[name] for name in text_fields])
    return key, text, {*id_fields, *text_fields}


@lru_cache(maxsize=256)
def _fields_among(names: tuple[str, ...], layout: DocumentLayout) -> tuple[list[str], list[str]]:
    """Those that give the id and the text. Most records of a file have the same names."""
    ids = spelt_as_in(names, [layout.id_field] if layout.id_field else ID_FIELDS)
    return ids[:1], spelt_as_in(names, layout.text_fields)


def _as_text(value: object) -> str:
    """Every value within, each on a line."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list):
        return "\n".join(map(_as_text, value.values() if isinstance(value, dict) else value))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(value)
