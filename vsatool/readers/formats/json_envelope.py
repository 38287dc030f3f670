"""A JSON object that only wraps its records, as an API gives them: `{"count": 2, "results": [{...}, {...}]}`."""

import json
import re
from collections.abc import Iterable, Iterator

import msgspec

from vsatool.analysis.tokens import name_key
from vsatool.core.errors import VsaError, shown
from vsatool.readers.files.shards import cut_into_shards, never
from vsatool.readers.files.sources import Source
from vsatool.readers.formats.json_array import cut_items
from vsatool.readers.json.records import LINES_SUFFIXES, SUFFIXES, Encoded, JsonReader, may_be_json
from vsatool.readers.reader import ID_FIELDS, Format, Probe, Rank
from vsatool.readers.settings import TextSettings

Members = dict[str, msgspec.Raw]

_READ_BYTES = 1 << 22
_KEYS_LISTED = 8
_OBJECT_START = re.compile(r'\s*\{\s*"')
_NEXT_OBJECT = re.compile(r"\}[ \t]*+[\r\n]\s*+\{")  # as in JSON Lines, which must not be read whole
_USUAL_KEYS = {"results", "data", "items", "records", "rows", "value", "entries", "hits", "features"}


def recognises(probe: Probe) -> bool:
    if probe.source.suffix in LINES_SUFFIXES or (probe.for_corpus and not probe.alone):
        return False
    if not may_be_json(probe) or not _OBJECT_START.match(probe.head) or _NEXT_OBJECT.search(probe.head):
        return False
    members = _members_of(probe.source)
    key = _key_of_records(members)
    return key is not None and not _is_a_record(probe, members, key)


def _members_of(source: Source) -> Members:
    """Empty unless the whole file is one object. Its faults are left to the reader of JSON Lines, which names them."""
    try:
        [whole_file] = cut_into_shards(source, never, _READ_BYTES)
        return _decoded(whole_file.read())
    except (VsaError, ValueError, RecursionError):
        return {}


def _decoded(data: bytes) -> Members:
    try:
        return msgspec.json.decode(data, type=Members)
    except ValueError:  # msgspec refuses NaN, which real files hold
        return {key: msgspec.Raw(json.dumps(value)) for key, value in json.loads(data).items()}


def _items_in(value: msgspec.Raw) -> list[msgspec.Raw]:
    try:
        return msgspec.json.decode(value, type=list[msgspec.Raw])
    except ValueError:
        return [msgspec.Raw(json.dumps(item)) for item in json.loads(bytes(value))]


def _starts_with(value: msgspec.Raw, bracket: bytes) -> bool:
    return memoryview(value)[:1] == bracket


def _key_of_records(members: Members) -> str | None:
    """That of the only list of objects."""
    lists = {key: _items_in(value) for key, value in members.items() if _starts_with(value, b"[")}
    keys = [key for key, items in lists.items() if _are_objects(items)]
    return keys[0] if len(keys) == 1 else None


def _are_objects(items: list[msgspec.Raw]) -> bool:
    return bool(items) and all(_starts_with(item, b"{") for item in items)


def _is_a_record(probe: Probe, members: Members, key: str) -> bool:
    """A document may have a list of comments. Each of several files may be an order, with a list of its lines."""
    if isinstance(probe.settings, TextSettings):
        return _has_any(members, probe.settings.text_fields)
    if probe.alone:
        return False
    return _has_any(members, ID_FIELDS) or name_key(key) not in _USUAL_KEYS


def _has_any(members: Members, names: Iterable[str]) -> bool:
    return not set(map(name_key, members)).isdisjoint(map(name_key, names))


class JsonEnvelopeReader(JsonReader):
    noun = "item"

    def __init__(self, probe: Probe) -> None:
        super().__init__(probe.source)
        members = _members_of(probe.source)
        self._key = _key_of_records(members) or ""
        others = [shown(key) for key in members if key != self._key]
        note = f"{probe.source.label}: read the list {shown(self._key)} as the records"
        if others:
            note += f", and left out {', '.join(others[:_KEYS_LISTED])}"
        if len(others) > _KEYS_LISTED:
            note += " and more"
        self.notes = [note]

    def cut(self, part_bytes: int) -> Iterator[Encoded]:
        members = _members_of(self.source)
        if self._key not in members:
            raise VsaError(f"{self.source.name}: changed while it was read; build again")
        return cut_items(_items_in(members[self._key]), part_bytes)


FORMAT = Format(Rank.FIRST_LINES, recognises, JsonEnvelopeReader, SUFFIXES)
