"""Plain text and Markdown, in which a document is a file, a line or a paragraph."""

import codecs
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from vsatool.analysis.tokens import name_key
from vsatool.core.batch import Batch
from vsatool.core.errors import VsaError
from vsatool.readers.batching import places_in
from vsatool.readers.extractors.front_matter import BROKEN, split_front_matter
from vsatool.readers.extractors.markdown import read_markdown
from vsatool.readers.extractors.typesetting import with_unix_lines, without_colours
from vsatool.readers.extracts import Unreadable
from vsatool.readers.files.decoding import JSON_TEXT_SUFFIXES, unescaped
from vsatool.readers.files.notes import about
from vsatool.readers.files.shards import Cut, Shard, after_last_line, cut_into_shards, never, unix_lines
from vsatool.readers.files.sources import NOTE_FIELDS, FileFacts, facts_of
from vsatool.readers.pieces import Entry, FileText, Piece, check_words
from vsatool.readers.reader import DocumentLayout, DocumentReader, Documents, Probe

_MARKDOWN_SUFFIXES = {".md", ".markdown", ".mdown", ".mkd", ".mdx", ".rmd", ".qmd"}
_FIELDS_OF_EVERY_FILE = {"path", "type", "size", "modified"}

_MOST_LINES_IN_A_PARAGRAPH = 60  # on average, in wrapped prose
_NARROWEST_MARGIN, _WIDEST_MARGIN = 30, 132
_NEARLY_FULL = 0.7  # of the margin
_FEWEST_SOLID_LINES = 6
_SEARCH_BYTES = 4096

_SENTENCE_END = rb"[.!?](?:[\"')]|\xe2\x80[\x99\x9d])?[^\S\n]*"  # perhaps within quotes
_FILLED_LINE = rb"^[^\S\n]*+\S.*+\n?"

_MOST_LINES_IN_A_PART = 1 << 18
_LEAST_LINE_BYTES = 16  # a document costs memory even if it is empty


class Paragraphs(NamedTuple):
    """A blank line ends a paragraph. In solid text, which has none, so does a line that ends a sentence."""

    is_solid: bool = False

    def after_last(self, data: bytes) -> int:
        """The length of the whole paragraphs at the start of some bytes."""
        end = after_last_line(data)
        while end:
            start = _start_of_line(data, end)
            is_whole_line = start == 0 or data[start - 1] in b"\r\n"
            line = data[start:end]
            is_blank = is_whole_line and not line.strip()
            if is_blank or self._is_last_line(line):
                return end
            end = start
        return 0

    def split(self, data: bytes, first_line: int) -> tuple[list[bytes], list[int]]:
        """The paragraphs, and the line on which each starts."""
        goes_on = rb"(?!.*" + _SENTENCE_END + rb"$)" if self.is_solid else b""
        pattern = rb"(?m)(?=%s)(?:%s%s)*+(?:%s)?" % (_FILLED_LINE, goes_on, _FILLED_LINE, _FILLED_LINE)
        texts = []
        lines = []
        line, counted_to = first_line, 0
        for paragraph in re.finditer(pattern, data):
            line += data.count(b"\n", counted_to, paragraph.start())
            counted_to = paragraph.start()
            texts.append(paragraph[0])
            lines.append(line)
        return texts, lines

    def _is_last_line(self, line: bytes) -> bool:
        return self.is_solid and re.search(_SENTENCE_END + rb"$", line) is not None


def _start_of_line(data: bytes, end: int) -> int:
    """Where the line that ends at `end` starts; or, in a long line, a point some way back."""
    earliest = max(end - _SEARCH_BYTES, 0)
    before_break = data[earliest:end].removesuffix(b"\n").removesuffix(b"\r")
    return earliest + after_last_line(before_break + b" ")  # the space lets a last CR count


def wrapped_paragraphs(text: str) -> Paragraphs | None:
    """None unless, within paragraphs, most lines are nearly full and end mid-sentence."""
    lines = [line.rstrip() for line in re.split(r"\r\n?|\n", text.strip())]
    inner_lines = [line for line, following in pairwise(lines) if line and following]
    last_lines = [line for line, following in pairwise(lines) if line and not following]
    if not inner_lines or not _are_broken_at_a_margin(inner_lines):
        return None
    if len(inner_lines) <= _MOST_LINES_IN_A_PARAGRAPH * len(last_lines):
        return Paragraphs()
    return Paragraphs(is_solid=True) if _do_sentences_run_on(inner_lines) else None


def _are_broken_at_a_margin(lines: list[str]) -> bool:
    lengths = sorted(map(len, lines))
    margin = lengths[len(lengths) * 9 // 10]
    if not _NARROWEST_MARGIN <= margin <= _WIDEST_MARGIN:
        return False
    full_lines = [line for line in lines if len(line) >= _NEARLY_FULL * margin]
    broken_lines = [line for line in full_lines if line[-1] not in ".!?"]
    return len(broken_lines) >= len(lines) / 2


def _do_sentences_run_on(lines: list[str]) -> bool:
    """Unlike titles or log entries, lines of prose start in lower case just where a sentence has not ended."""
    after_an_end: list[bool] = []
    after_a_break: list[bool] = []
    for line, following in pairwise(lines):
        ends_a_sentence = re.search(_SENTENCE_END + rb"$", line.encode()) is not None
        (after_an_end if ends_a_sentence else after_a_break).append(following.lstrip()[0].islower())
    has_long_paragraphs = len(lines) > _MOST_LINES_IN_A_PARAGRAPH * len(after_an_end)
    if len(lines) < _FEWEST_SOLID_LINES or has_long_paragraphs:
        return False
    breaks_run_on = sum(after_a_break) >= len(after_a_break) / 2
    ends_start_afresh = sum(after_an_end) <= len(after_an_end) / 5
    return breaks_run_on and ends_start_afresh


class _Text(NamedTuple):
    """A file's text without what is no part of it, and with each word still on its line."""

    data: bytes
    facts: FileFacts | None  # None where the documents do not have the file's fields, and front matter is text
    notes: Sequence[str] = ()
    links: Mapping[int, list[str]] = {}

    def facts_at(self, first_line: int, text: bytes) -> FileFacts:
        """The file's facts, with the links that are in some of its text."""
        assert self.facts
        if not self.links:
            return self.facts
        fields = self.facts.extracted or {}
        lines = range(first_line, first_line + text.removesuffix(b"\n").count(b"\n") + 1)
        targets = [fields.get("links"), *(target for line in lines for target in self.links.get(line, ()))]
        return replace(self.facts, extracted=fields | {"links": ", ".join(filter(None, dict.fromkeys(targets)))})


def _cleaned(data: bytes, suffix: str, facts: FileFacts | None) -> _Text:
    data = unix_lines(data)
    if suffix in JSON_TEXT_SUFFIXES:
        data = unescaped(data)
    if b"\x1b" in data or b"\b" in data:
        data = without_colours(data.decode()).encode()
    if suffix not in _MARKDOWN_SUFFIXES:
        return _Text(data, facts)
    text = data.decode()
    notes = []
    links: dict[int, list[str]] = {}
    if facts:
        fields, text, is_broken = split_front_matter(text)
        facts = _with_fields(facts, fields)
        notes += [BROKEN] if is_broken else []
    try:
        text, links = read_markdown(text)
    except Unreadable as cause:
        notes.append(f"{cause}, so it was read as plain text")
    return _Text(text.encode(), facts, notes, links)


def _with_fields(facts: FileFacts, fields: dict[str, str]) -> FileFacts:
    extracted, properties = {}, {}
    for name, value in fields.items():
        if name in NOTE_FIELDS:
            extracted[name] = value
        else:
            properties[f"note_{name}" if name_key(name) in _FIELDS_OF_EVERY_FILE else name] = value
    return replace(facts, extracted=extracted, properties=properties)


class PlainTextReader(DocumentReader):
    def __init__(self, probe: Probe) -> None:
        super().__init__(probe.source)
        self.unit = probe.unit or ("line" if probe.alone else "file")
        is_guessed = probe.alone and not probe.unit
        wrapped = wrapped_paragraphs(probe.head) if is_guessed or self.unit == "paragraph" else None
        self._paragraphs = wrapped or Paragraphs()
        has_fields = self.unit != "line"
        if is_guessed:
            self.unit = "line" if wrapped is None else "paragraph"
            is_markdown = self.source.suffix in _MARKDOWN_SUFFIXES
            has_fields = is_markdown and bool(split_front_matter(with_unix_lines(probe.head)).fields)
        self._facts = facts_of(self.source) if has_fields else None

    def entries_if_simple(self) -> list[Entry]:
        """The entries of a held file that is one document in plain UTF-8, as most are. It needs no recoding."""
        source, data = self.source, self.source.data
        if self.unit != "file" or data is None or source.encoding or source.is_compressed:
            return []
        if data.startswith(codecs.BOM_UTF8) or b"\0" in data:
            return []
        try:
            data.decode()
        except UnicodeDecodeError:
            return []
        return _whole_file(_cleaned(data, source.suffix, self._facts), source.label, source.name)

    def document_parts(self, part_bytes: int, layout: DocumentLayout) -> Iterator[Piece]:
        source = self.source
        splitting = _Splitting(source.label, source.suffix, self.unit, self._paragraphs, layout.key_prefix)
        lasting_facts, status = self._facts.identity() if self._facts else (None, None)
        for shard in self._shards(part_bytes):
            size = max(shard.size, _LEAST_LINE_BYTES * shard.line_breaks) if self.unit == "line" else shard.size
            identity = (shard, splitting, lasting_facts), status
            yield Piece(size, partial(splitting.entries, shard, self._facts), identity)

    def _shards(self, part_bytes: int) -> Iterator[Shard]:
        source = self.source
        cuts: dict[str, Cut] = {"file": never, "line": after_last_line, "paragraph": self._paragraphs.after_last}
        cut = never if source.suffix in _MARKDOWN_SUFFIXES else cuts[self.unit]  # its lines depend on each other
        shard = None
        for shard in cut_into_shards(source, cut, part_bytes):
            yield from shard.split(_MOST_LINES_IN_A_PART) if cut is after_last_line else [shard]
        if shard is None and self.unit != "file":
            raise VsaError(f"{source.name}: the file is empty")
        if shard is None:
            yield Shard(source.name, 1, b"")


def _whole_file(text: _Text, label: str, name: str) -> list[Entry]:
    check_words(text.data, name)
    return [FileText(label, text.data, 1, text.facts_at(1, text.data)), *about(label, text.notes)]


class _Splitting(NamedTuple):
    """How a worker makes documents of a file's shards."""

    label: str
    suffix: str
    unit: str
    paragraphs: Paragraphs
    key_prefix: str

    def entries(self, shard: Shard, facts: FileFacts | None) -> list[Entry]:
        text = _cleaned(shard.read(), self.suffix, facts)
        if self.unit == "file":
            return _whole_file(text, self.label, shard.name)
        lines: Sequence[int]
        if self.unit == "paragraph":
            texts, lines = self.paragraphs.split(text.data, shard.first_line)
        else:
            texts = list(io.BytesIO(text.data))
            lines = range(shard.first_line, shard.first_line + len(texts))
        if not texts and text.facts and (text.facts.extracted or text.facts.properties):  # nothing but front matter
            texts, lines = [b""], [1]
        prefix = self.key_prefix
        documents = Documents(
            keys=[f"{prefix}{line}" for line in lines],
            texts=texts,
            fields=Batch({}, places_in(self.label, "line", np.fromiter(lines, np.int64))),
            name=shard.name,
            first_lines=lines,
            files=list(map(text.facts_at, lines, texts)) if facts else (),
        )
        return [documents, *about(self.label, text.notes)]
