"""A JSON array of objects. The whole file is held in memory while it is cut into items."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from vsatool.core.arrays import batches, offsets_of
from vsatool.readers.files.shards import Shard, cut_into_shards, never, unix_lines
from vsatool.readers.json.records import SUFFIXES, Encoded, JsonReader, invalid_json, may_be_json
from vsatool.readers.reader import Format, Probe, Rank

_ARRAY_START = re.compile(r"\s*\[")
_ARRAY_OF_OBJECTS_START = re.compile(r'\s*\[\s*\{\s*"')


def recognises(probe: Probe) -> bool:
    if probe.among_text or not may_be_json(probe):
        return False
    start = _ARRAY_START if probe.source.suffix == ".json" else _ARRAY_OF_OBJECTS_START
    return bool(start.match(probe.head))


class JsonArrayReader(JsonReader):
    noun = "item"

    def __init__(self, probe: Probe) -> None:
        super().__init__(probe.source)

    def cut(self, part_bytes: int) -> Iterator[Encoded]:
        [whole_file] = cut_into_shards(self.source, never, part_bytes)
        return cut_items(_items_of(whole_file), part_bytes)


def cut_items(items: list[msgspec.Raw], part_bytes: int) -> Iterator[Encoded]:
    if not items:
        yield _Items(1, [])
    offsets = offsets_of([len(item) for item in items])
    for start, stop in batches(offsets, part_bytes):
        yield _Items(start + 1, list(map(bytes, items[start:stop])))


def _items_of(whole_file: Shard) -> list[msgspec.Raw]:
    """Each item's JSON. Decoding them is left to the workers, unless the file holds NaN or is at fault."""
    data = whole_file.read()
    try:
        return msgspec.json.decode(data, type=list[msgspec.Raw])
    except (ValueError, RecursionError):
        pass
    try:
        return [msgspec.Raw(json.dumps(item)) for item in json.loads(unix_lines(data))]
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise invalid_json(whole_file.at(line - 1), error) from None


class _Items(NamedTuple):
    first_number: int
    items: list[bytes]

    @property
    def size(self) -> int:
        return sum(map(len, self.items))

    def numbered(self) -> Iterable[tuple[int, bytes]]:
        return enumerate(self.items, self.first_number)

    def raw(self) -> bytes:
        return b"\n".join(self.items)


FORMAT = Format(Rank.FIRST_LINES, recognises, JsonArrayReader, SUFFIXES)
