"""JSON Lines, and a file that is one array or object: a record, or a table in one of the ways of `json_shapes.py`.

Such a file is held in memory whole while it is cut into items. Texts in memory are kept on disk as JSON Lines, since an
iterator can be read only once.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Raw

from vsatool.analysis.tokens import name_key
from vsatool.core import limits
from vsatool.core.arrays import batches, offsets_of
from vsatool.core.errors import VsaError, first_few, shown
from vsatool.readers.files.shards import Shard, cut_into_shards, never
from vsatool.readers.files.sources import Scratch, Source, spooled
from vsatool.readers.json_records import JsonReader, has_more_values, invalid_json, parsed
from vsatool.readers.json_shapes import JsonTable, split, table_in_array, table_in_object
from vsatool.readers.reader import ID_FIELDS, Format, Probe, Rank, spelt_as_in
from vsatool.readers.settings import TextSettings

_LINES_SUFFIXES = (".jsonl", ".ndjson")
_SUFFIXES = (*_LINES_SUFFIXES, ".json")
_TEXTS_SUFFIX = "texts"  # which no file has, as it lacks the dot

_MOST_VALUES = limits.RECORD_BYTES // 8  # in a file that is read whole; a key and its value seldom take fewer bytes
_READ_BYTES = 1 << 22
_KEYS_LISTED = 8
_ON_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")  # a line break within a string is escaped
_ARRAY_START = re.compile(r"\s*\[")
_ARRAY_OF_OBJECTS_START = re.compile(r'\s*\[\s*\{\s*"')
_OBJECT_START = re.compile(r'\s*\{\s*"[^"\n]*"\s*:')
_NEXT_OBJECT = re.compile(r"\}[ \t]*+[\r\n]\s*+\{")  # as in JSON Lines, which must not be read whole
_INDENTED_START = re.compile(r"\s*\{[ \t]*[\r\n]")
_USUAL_KEYS = {"results", "data", "items", "records", "rows", "value", "entries", "hits", "features"}


def recognises(probe: Probe) -> bool:
    if probe.source.suffix in (_LINES_SUFFIXES if probe.among_text else _SUFFIXES) and not probe.unit:
        return not probe.among_text or _may_hold_documents(probe)
    called_delimited = probe.settings.delimiter is not None or probe.settings.header_row is not None
    if called_delimited or not probe.may_guess:
        return False
    return _is_array(probe) or bool(_OBJECT_START.match(probe.head))


def _may_hold_documents(probe: Probe) -> bool:
    """False if the first lines are sound and none has a text, as in a log. A broken line is left to be reported."""
    assert isinstance(probe.settings, TextSettings)
    for line in filter(bytes.strip, probe.head.encode().splitlines()):
        try:
            record = parsed(line)
        except (ValueError, RecursionError):
            return True
        if isinstance(record, dict) and spelt_as_in(record, probe.settings.text_fields):
            return True
    return False


def _is_array(probe: Probe) -> bool:
    start = _ARRAY_START if probe.source.suffix == ".json" else _ARRAY_OF_OBJECTS_START
    return not probe.among_text and bool(start.match(probe.head))


def open_json(probe: Probe) -> JsonReader:
    if _is_array(probe):
        return JsonListReader(probe, _items_in)
    if not _may_be_one_object(probe):
        return JsonReader(probe.source)
    table = _table_in(probe.source) if probe.alone or not probe.for_corpus else None
    if table is None or _is_a_record(probe, table):
        return JsonListReader(probe, _items_in) if _INDENTED_START.match(probe.head) else JsonReader(probe.source)
    reader = JsonListReader(probe, _table_in, table)
    if table.key is not None:
        note = f"{probe.source.label}: read the list {shown(table.key)} as the records"
        left_out = first_few(list(map(shown, table.other_keys)), _KEYS_LISTED)
        reader.notes = [f"{note}, and left out {left_out}" if left_out else note]
    return reader


class JsonListReader(JsonReader):
    """A file that is the whole input is split once, and kept until it has been read. One of several is not kept."""

    noun = "item"

    def __init__(
        self, probe: Probe, read: Callable[[Source], JsonTable | None], records: JsonTable | None = None
    ) -> None:
        super().__init__(probe.source)
        self._read = read
        self._is_alone = probe.alone
        self._kept = records if probe.alone else None

    def cut(self, part_bytes: int) -> Iterator[Shard]:
        records = self._kept or self._read(self.source)
        if records is None:
            raise VsaError(f"{self.source.name}: changed while it was read; build again")
        self._kept = records if self._is_alone else None
        offsets = offsets_of(list(map(len, records.items)))
        for start, stop in list(batches(offsets, part_bytes)) or [(0, 0)]:
            lines = [bytes(item).translate(_ON_ONE_LINE) for item in records.items[start:stop]]
            yield Shard(self.source.name, start + 1, b"\n".join(lines))
        self._kept = None


def _whole_file(source: Source) -> bytes:
    [shard] = cut_into_shards(source, never, _READ_BYTES)
    return shard.read()


def _check_value_count(source: Source, data: bytes) -> None:
    if has_more_values(data, _MOST_VALUES):
        raise VsaError(
            f"{source.name}: passes the limit of {_MOST_VALUES:,} values in a JSON file; write one object a line"
        )


def _items_in(source: Source) -> JsonTable:
    """Those of an array, or an object as the only one."""
    data = _whole_file(source)
    _check_value_count(source, data)
    try:
        items = split(data)
        return table_in_array(items) if isinstance(items, list) else JsonTable([Raw(data)])
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise invalid_json(f"{source.name}, line {line}", error) from None


def _may_be_one_object(probe: Probe) -> bool:
    if probe.source.suffix in _LINES_SUFFIXES:
        return False
    return probe.head.lstrip().startswith("{") and not _NEXT_OBJECT.search(probe.head)


def _table_in(source: Source) -> JsonTable | None:
    """None unless the whole file holds a table. Its faults are left to the reader of JSON Lines, which names them."""
    try:
        data = _whole_file(source)
    except VsaError:
        return None
    _check_value_count(source, data)
    try:
        return table_in_object(split(data))
    except (ValueError, RecursionError):
        return None


def _is_a_record(probe: Probe, table: JsonTable) -> bool:
    """A document may have a list of comments. Each of several files may be an order, with a list of its lines."""
    if table.key is None:
        return False
    keys = [table.key, *table.other_keys]
    if isinstance(probe.settings, TextSettings):
        return bool(spelt_as_in(keys, probe.settings.text_fields))
    is_page = name_key(table.key) in _USUAL_KEYS and not spelt_as_in(keys, ID_FIELDS)
    return not (probe.alone or is_page)


def texts_source(texts: Iterable[object], scratch: Scratch) -> Source:
    """`texts` are strings, (key, text) pairs, a mapping or a Series."""
    return spooled("the texts", _json_lines(texts), scratch, "utf-8", _TEXTS_SUFFIX)


def _json_lines(texts: Iterable[object]) -> Iterator[bytes]:
    """None and NaN are empty documents."""
    items = texts.items() if hasattr(texts, "items") else texts
    for item in items:
        key, text = item if isinstance(item, tuple) else (None, item)
        if text is None or text != text:
            text = ""
        if not isinstance(text, str):
            raise VsaError(f"a text must be a string, not {type(text).__name__}; give several paths as a list")
        record = {"id": None if key is None else str(key), "text": text}
        yield json.dumps(record).encode() + b"\n"


def holds_texts(probe: Probe) -> bool:
    return probe.source.suffix == _TEXTS_SUFFIX


FORMAT = Format(Rank.FIRST_LINES, recognises, open_json, _SUFFIXES)
TEXTS_FORMAT = Format(Rank.CERTAIN, holds_texts, lambda probe: JsonReader(probe.source))
