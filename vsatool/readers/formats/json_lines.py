"""JSON Lines: an object on each line."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vsatool.readers.files.shards import Shard, after_last_line, cut_into_shards, unix_lines
from vsatool.readers.json.records import SUFFIXES, Encoded, JsonReader, has_json_suffix, may_be_json
from vsatool.readers.reader import Format, Probe, Rank

_OBJECT_START = re.compile(r'\s*\{\s*"[^"\n]*"\s*:')


def recognises(probe: Probe) -> bool:
    """An array and an envelope have been ruled out by now, as their modules come first."""
    if has_json_suffix(probe):
        return True
    return may_be_json(probe) and bool(_OBJECT_START.match(probe.head))


class JsonLinesReader(JsonReader):
    noun = "line"

    def __init__(self, probe: Probe) -> None:
        super().__init__(probe.source)

    def cut(self, part_bytes: int) -> Iterator[Encoded]:
        return map(_Lines, cut_into_shards(self.source, after_last_line, part_bytes))


class _Lines(NamedTuple):
    shard: Shard

    @property
    def size(self) -> int:
        return self.shard.size

    def numbered(self) -> Iterable[tuple[int, bytes]]:
        lines = io.BytesIO(unix_lines(self.shard.read()))
        return enumerate(lines, self.shard.first_line)

    def raw(self) -> bytes:
        return self.shard.data or b""


FORMAT = Format(Rank.FIRST_LINES, recognises, JsonLinesReader, SUFFIXES)
