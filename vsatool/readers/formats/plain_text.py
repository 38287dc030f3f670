"""Text with no structure, in which a document is a file, a line or a paragraph."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vsatool.core.errors import VsaError
from vsatool.readers.batch import Batch
from vsatool.readers.batching import places_in
from vsatool.readers.reader import DocumentPart, DocumentReader, Documents, Format, Layout, Probe, Rank
from vsatool.readers.shards import Cut, Shard, after_last_line, cut_into_shards, never, unix_lines

_PARAGRAPH = re.compile(rb"(?m)(?:^[^\S\n]*+\S.*+\n?)++")
_MOST_LINES_IN_A_PARAGRAPH = 60  # on average, in wrapped prose
_NARROWEST_MARGIN, _WIDEST_MARGIN = 30, 132
_NEARLY_FULL = 0.7  # of the margin
_SEARCH_BYTES = 4096
_MOST_LINES_IN_A_PART = 1 << 18
_LEAST_LINE_BYTES = 16  # a document costs memory even if it is empty


def recognises(probe: Probe) -> bool:
    return probe.for_corpus


class PlainTextReader(DocumentReader):
    def __init__(self, probe: Probe) -> None:
        super().__init__(probe.source)
        self.unit = probe.unit or _guess_unit(probe)

    def document_parts(self, part_bytes: int, layout: Layout) -> Iterator[DocumentPart]:
        source = self.source
        empty = True
        for shard in cut_into_shards(source, _CUTS[self.unit], part_bytes):
            empty = False
            pieces = shard.split(_MOST_LINES_IN_A_PART) if self.unit == "line" else [shard]
            for piece in pieces:
                yield _TextPart(piece, self.unit, source.label, layout.key_prefix)
        if empty and self.unit != "file":
            raise VsaError(f"{source.name}: the file is empty")
        if empty:
            yield _TextPart(Shard(source.name, 1, b""), self.unit, source.label, layout.key_prefix)


def _guess_unit(probe: Probe) -> str:
    if not probe.alone:
        return "file"
    return "paragraph" if _is_hard_wrapped(probe.head) else "line"


def _is_hard_wrapped(text: str) -> bool:
    """Whether lines were broken to fit a margin: within paragraphs, most are nearly full and end mid-sentence."""
    lines = [line.rstrip() for line in re.split(r"\r\n?|\n", text.strip())]
    inner_lines = [line for line, following in pairwise(lines) if line and following]
    last_lines = [line for line, following in pairwise(lines) if line and not following]
    if not inner_lines or len(inner_lines) > _MOST_LINES_IN_A_PARAGRAPH * len(last_lines):
        return False
    lengths = sorted(map(len, inner_lines))
    margin = lengths[len(lengths) * 9 // 10]
    if not _NARROWEST_MARGIN <= margin <= _WIDEST_MARGIN:
        return False
    full_lines = [line for line in inner_lines if len(line) >= _NEARLY_FULL * margin]
    broken_lines = [line for line in full_lines if line[-1] not in ".!?"]
    return len(broken_lines) >= len(inner_lines) / 2


def _after_last_paragraph(data: bytes) -> int:
    """Searches backwards for a blank line."""
    end = after_last_line(data)
    while end:
        start = _start_of_line(data, end)
        is_whole_line = start == 0 or data[start - 1] in b"\r\n"
        if is_whole_line and not data[start:end].strip():
            return end
        end = start
    return 0


def _start_of_line(data: bytes, end: int) -> int:
    """Where the line that ends at `end` starts; or, in a long line, a point some way back."""
    earliest = max(end - _SEARCH_BYTES, 0)
    before_break = data[earliest:end].removesuffix(b"\n").removesuffix(b"\r")
    return earliest + after_last_line(before_break + b" ")  # the space lets a last CR count


_CUTS: dict[str, Cut] = {"file": never, "line": after_last_line, "paragraph": _after_last_paragraph}


class _TextPart(NamedTuple):
    shard: Shard
    unit: str
    label: str
    key_prefix: str

    @property
    def size(self) -> int:
        if self.unit == "line":
            return max(self.shard.size, _LEAST_LINE_BYTES * self.shard.line_breaks)
        return self.shard.size

    def read(self) -> Documents:
        data = unix_lines(self.shard.read())
        first_line = self.shard.first_line
        lines: Sequence[int]
        if self.unit == "file":
            texts, lines = [data], [1]
        elif self.unit == "paragraph":
            texts, lines = _paragraphs(data, first_line)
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


def _paragraphs(data: bytes, first_line: int) -> tuple[list[bytes], list[int]]:
    """The paragraphs, and the line on which each starts."""
    texts = []
    lines = []
    line, counted_to = first_line, 0
    for paragraph in _PARAGRAPH.finditer(data):
        line += data.count(b"\n", counted_to, paragraph.start())
        counted_to = paragraph.start()
        texts.append(paragraph[0])
        lines.append(line)
    return texts, lines


FORMAT = Format(Rank.FALLBACK, recognises, PlainTextReader)
