"""Text with no structure, in which a document is a file, a line or a paragraph."""

import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vsatool.core.errors import VsaError
from vsatool.readers.batches.batch import Batch
from vsatool.readers.batches.batching import places_in
from vsatool.readers.corpus.paragraphs import Paragraphs, wrapped_paragraphs
from vsatool.readers.files.json_escapes import JSON_TEXT_SUFFIXES, unescaped
from vsatool.readers.files.shards import Cut, Shard, after_last_line, cut_into_shards, never, unix_lines
from vsatool.readers.reader import DocumentLayout, DocumentPart, DocumentReader, Documents, Format, Probe, Rank

_MOST_LINES_IN_A_PART = 1 << 18
_LEAST_LINE_BYTES = 16  # a document costs memory even if it is empty


def recognises(probe: Probe) -> bool:
    return probe.for_corpus


class PlainTextReader(DocumentReader):
    def __init__(self, probe: Probe) -> None:
        super().__init__(probe.source)
        wrapped = wrapped_paragraphs(probe.head) if probe.may_hold_many and not probe.unit else None
        self._paragraphs = wrapped or Paragraphs()
        guessed_unit = "line" if wrapped is None else "paragraph"
        self.unit = probe.unit or (guessed_unit if probe.may_hold_many else "file")
        self.is_json = probe.source.suffix in JSON_TEXT_SUFFIXES

    def document_parts(self, part_bytes: int, layout: DocumentLayout) -> Iterator[DocumentPart]:
        source = self.source
        empty = True
        cuts: dict[str, Cut] = {"file": never, "line": after_last_line, "paragraph": self._paragraphs.after_last}
        for shard in cut_into_shards(source, cuts[self.unit], part_bytes):
            empty = False
            pieces = shard.split(_MOST_LINES_IN_A_PART) if self.unit == "line" else [shard]
            for piece in pieces:
                yield _TextPart(piece, self.unit, self._paragraphs, source.label, layout.key_prefix, self.is_json)
        if empty and self.unit != "file":
            raise VsaError(f"{source.name}: the file is empty")
        if empty:
            yield _TextPart(Shard(source.name, 1, b""), self.unit, self._paragraphs, source.label, layout.key_prefix)


class _TextPart(NamedTuple):
    shard: Shard
    unit: str
    paragraphs: Paragraphs
    label: str
    key_prefix: str
    is_json: bool = False

    @property
    def size(self) -> int:
        if self.unit == "line":
            return max(self.shard.size, _LEAST_LINE_BYTES * self.shard.line_breaks)
        return self.shard.size

    def read(self) -> Documents:
        data = unix_lines(self.shard.read())
        if self.is_json:
            data = unescaped(data)
        first_line = self.shard.first_line
        lines: Sequence[int]
        if self.unit == "file":
            texts, lines = [data], [1]
        elif self.unit == "paragraph":
            texts, lines = self.paragraphs.split(data, first_line)
        else:
            texts = list(io.BytesIO(data))
            lines = range(first_line, first_line + len(texts))
        no_fields = Batch({}, places_in(self.label, "line", np.fromiter(lines, np.int64)))
        keys = self._keys(lines)
        is_numbered = self.unit != "file"
        return Documents(keys, texts, no_fields, self.shard.name, has_numbered_keys=is_numbered, first_lines=lines)

    def _keys(self, lines: Sequence[int]) -> list[str]:
        if self.unit == "file":
            return [self.label]
        prefix = self.key_prefix
        return [f"{prefix}{line}" for line in lines]


FORMAT = Format(Rank.FALLBACK, recognises, PlainTextReader)
