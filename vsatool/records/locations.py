"""Matches as an editor wants them: a path that opens, the line of the match, and that line's text."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.files.compression import COMPRESSIONS, compression_of
from vsatool.records.answers import place_after
from vsatool.records.origins import Origins, label_of

if TYPE_CHECKING:
    from vsatool.core.arrays import Ints
    from vsatool.records.stored import Records
    from vsatool.search.hits import Hit

_NOT_FOUND = "the store's files were not found, so paths are as in its keys; build it again to say where they are"

_LONGEST_LINE = 300  # characters; a longer one gives way to the match's context, lest the match be off the screen
_HEAD_BYTES = 1024  # in which a file that is not text has a NUL
_CONTEXTS = [(4, 4), (2, 2), (0, 3), (3, 0), (1, 1), (0, 1), (1, 0), (0, 0)]  # words before and after, surest first
_BETWEEN_WORDS = rb"(?><[^<>]*>|&#?\w+;|\\[nrt]|\W){0,80}?"  # markup, escapes and punctuation
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")  # in which a text has no line breaks, and a quote may be escaped


class Location(NamedTuple):
    path: str
    line: int  # from 1; in a PDF, the page
    text: str


class Match(NamedTuple):
    record: int
    line: int | None
    page: int | None
    left: str
    right: str  # from the match on

    @classmethod
    def of_hit(cls, hit: Hit) -> Match:
        snippet = hit.snippet or ""
        start = hit.highlights[0][0] if hit.highlights else 0
        return cls(hit.item, hit.line, hit.page, snippet[:start], snippet[start:])

    @classmethod
    def of_occurrence(cls, record: int, found: Any) -> Match:
        return cls(record, found.line, found.page, found.left, found.match + found.right)


class Locations:
    """An iterable of `Location`, which are worked out as they are asked for, once."""

    def __init__(self, records: Records, origins: Origins, matches: Iterable[Match]) -> None:
        records.need_source("a match's line")
        self._records = records
        self._origins = origins
        self._matches = matches
        if not origins.were_found and not label_of(records, 0):
            raise VsaError(f"{records.store.path}: its file was not found; build it again from a named file")
        self.notes = () if origins.were_found else (_NOT_FOUND,)

    def __iter__(self) -> Iterator[Location]:
        by_file = groupby(self._matches, lambda match: label_of(self._records, match.record))
        for label, in_file in by_file:
            path, member = self._origins.file_of(label)
            file = _File(path, member, is_readable=self._origins.were_found and not member)
            for record, matches in groupby(in_file, lambda match: match.record):
                yield from map(_Document(self._records, record, file).location, matches)


@dataclass
class _File:
    """A file as it is now, which is read only for a document whose text does not follow its lines."""

    path: str
    member: str  # the path within it, if it is an archive
    is_readable: bool

    @cached_property
    def data(self) -> bytes:
        """The bytes after decompression; empty unless they are text."""
        if not (self.is_readable and os.path.isfile(self.path) and os.access(self.path, os.R_OK)):
            return b""
        with open(self.path, "rb") as file:
            if compression := compression_of(file):
                return _unpacked_text(compression.open(file))
            return _text_in(file)

    @cached_property
    def is_json(self) -> bool:
        stem, suffix = os.path.splitext(self.path)
        return (stem if suffix in COMPRESSIONS else self.path).endswith(_JSON_SUFFIXES)

    @cached_property
    def line_starts(self) -> Ints:
        """And then the end of the file."""
        breaks = np.flatnonzero(np.frombuffer(self.data, np.uint8)[:-1] == ord("\n"))
        return np.concatenate([[0], breaks + 1, [len(self.data)]])

    @cached_property
    def row_lines(self) -> Ints:
        """The lines that are neither empty nor within a quoted cell, and then the one past the last."""
        data, starts = np.frombuffer(self.data, np.uint8), self.line_starts[:-1]
        starts_row = ~np.isin(data[starts], list(b"\r\n"))
        if not self.is_json:
            quotes_before = np.searchsorted(np.flatnonzero(data == ord('"')), starts)
            starts_row &= quotes_before % 2 == 0
        return np.append(np.flatnonzero(starts_row), len(starts)) + 1

    @cached_property
    def message_starts(self) -> list[int]:
        return [0, *(found.start() + 1 for found in re.finditer(rb"\nFrom \S+ .*\d\d:\d\d", self.data))]

    def start_of(self, line: int) -> int:
        return self.line_starts.item(min(line, len(self.line_starts)) - 1)

    def line_at(self, offset: int) -> int:
        return int(np.searchsorted(self.line_starts[:-1], offset, side="right"))


def _text_in(file: IO[bytes], most: int = -1) -> bytes:
    head = file.read(_HEAD_BYTES)
    return b"" if b"\0" in head else head + file.read(most)


def _unpacked_text(unpacked: IO[bytes]) -> bytes:
    """Empty if the file is damaged, or too large to hold."""
    try:
        text = _text_in(unpacked, limits.RECORD_BYTES)
    except (OSError, EOFError, zlib.error):
        return b""
    return text if len(text) <= limits.RECORD_BYTES else b""


class _Document:
    def __init__(self, records: Records, record: int, file: _File) -> None:
        assert records.body
        self.record = record
        self._records = records
        self._body = records.body
        self._file = file
        self._first_line = self._body.first_line(record)
        self._searched_to = 0

    def location(self, match: Match) -> Location:
        text = (match.left + match.right).strip()
        if match.page:
            line = match.page
        elif match.line and self._first_line > 0:
            line = match.line
            whole_line = self._lines[line - self._first_line].strip()
            text = whole_line if 0 < len(whole_line) <= _LONGEST_LINE else text
        else:
            line = self._line_in_file(match)
        if self._file.member:
            return Location(self._file.path, 1, f"{self._file.member}:{line}: {text}")
        return Location(self._file.path, line, text)

    @cached_property
    def _lines(self) -> list[str]:
        return self._body.source.text(self.record).split("\n")

    def _line_in_file(self, match: Match) -> int:
        """Looks for the match among its neighbours, first after the document's last match. Else the first line."""
        first, last = self._span
        if first == last or not self._file.data:
            return first
        start, stop = self._file.start_of(first), self._file.start_of(last + 1)
        for pattern in _patterns(match):
            found = pattern.search(self._file.data, max(start, self._searched_to), stop)
            found = found or pattern.search(self._file.data, start, stop)
            if found:
                self._searched_to = found.end("match")
                return self._file.line_at(found.start("match"))
        return first

    @cached_property
    def _span(self) -> tuple[int, int]:
        """The first and last line of the file on which the document may have words."""
        file, records = self._file, self._records
        key = records.key_of(self.record)
        line, _ = place_after(self._first_line, 0)
        if line:
            return line, line if file.is_json else line + len(self._lines) - 1
        if self._body.unit == "line":  # of format 1, which has no places
            line = int(key.rpartition(":")[2])
            return line, line
        if not file.data:
            return 1, 1
        lines = len(file.line_starts) - 1
        if number := re.search(r"#(\d+)$", key):
            starts = [*file.message_starts[int(number[1]) - 1 :][:2], len(file.data), len(file.data)]
            return file.line_at(starts[0]), file.line_at(starts[1] - 1)
        if label_of(records, self.record) or len(file.row_lines) <= len(records):
            return 1, lines
        others = len(file.row_lines) - 1 - len(records)  # rows that are no record; a single one is the header
        first, last = self.record + (others == 1), self.record + others
        return file.row_lines.item(first), file.row_lines.item(last + 1) - 1


def _patterns(match: Match) -> Iterator[re.Pattern[bytes]]:
    before = [word.encode() for word in re.findall(r"\w+", match.left)]
    word, *after = [word.encode() for word in re.findall(r"\w+", match.right)] or [b""]
    for left, right in _CONTEXTS:
        words = [*before[max(len(before) - left, 0) :], rb"(?P<match>%s)(?!\w)" % word, *after[:right]]
        yield re.compile(_BETWEEN_WORDS.join(words))
