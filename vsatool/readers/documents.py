"""Corpora as shards of documents: files, lines, paragraphs, JSON Lines or CSV records."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec

from vsatool.analysis.tokens import name_key
from vsatool.core.errors import VsaError, shown
from vsatool.readers.settings import TextSettings
from vsatool.readers.shards import Cut, Shard, after_last_line, cut_into_shards, head, unix_lines
from vsatool.readers.sources import Source
from vsatool.readers.tables import TableFiles, TableShard

SHARD_BYTES = 1 << 23
_SHARD_FILES = 20_000
_SUFFIXES = {
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "csv",
    ".frame": "csv",
    ".sheet": "csv",
}
_ID_FIELDS = ("id", "doc id", "docid")
_PARAGRAPH = re.compile(rb"(?m)(?:^[^\S\n]*+\S.*+\n?)++")


class Documents(NamedTuple):
    keys: list[str]
    texts: list[bytes]  # UTF-8 with no NUL
    name: str = ""  # of their file, if they share one

    def place_of(self, number: int) -> str:
        return f"{self.name}, " * bool(self.name) + f"document {shown(self.keys[number])}"


@dataclass
class Piece:
    """A shard of one source, and how to read it."""

    shard: Shard
    unit: str
    label: str
    prefix: str  # before a line number, to make a key
    id_field: str | None = None
    text_fields: tuple[str, ...] = ()
    table: TableShard | None = None  # whose columns are the id, if any, and then the text

    def read(self) -> Documents:
        if self.table:
            return self._csv(self.table)
        data, first = unix_lines(self.shard.read()), self.shard.first_line
        if self.unit == "file":
            return Documents([self.label], [data])
        if self.unit == "paragraph":
            keys, texts, done = [], [], 0
            for found in _PARAGRAPH.finditer(data):
                first, done = first + data.count(b"\n", done, found.start()), found.start()
                keys.append(f"{self.prefix}{first}")
                texts.append(found[0])
            return Documents(keys, texts)
        if self.unit == "line":
            lines = list(io.BytesIO(data))
            return Documents([f"{self.prefix}{line}" for line in range(first, first + len(lines))], lines)
        return self._json(data)

    def _csv(self, table: TableShard) -> Documents:
        rows = table.read()
        columns = [cells.expanded() for cells in rows.columns]
        ids = columns.pop(0) if self.id_field else [""] * len(rows.lines)
        keys = [key or f"{self.prefix}{line}" for key, line in zip(ids, rows.lines.tolist(), strict=True)]
        return Documents(keys, ["\n".join(cells).encode() for cells in zip(*columns, strict=True)])

    def _json(self, data: bytes) -> Documents:
        keys, texts = [], []
        id_field, text_field = self.id_field or "id", self.text_fields[0] if len(self.text_fields) == 1 else None
        for number, record in self._records(data):
            if not isinstance(record, dict):
                raise VsaError(f"{self._place(number)}: is not a JSON object; give --unit line to read lines as text")
            key, text = record.get(id_field), record.get(text_field)
            if not (isinstance(key, str) and isinstance(text, str)):
                key, text = self._fields(number, record)
            keys.append(key.replace("\0", " ").strip() or f"{self.prefix}{number}")
            texts.append(text.encode(errors="replace").replace(b"\0", b" "))
        return Documents(keys, texts)

    def _fields(self, number: int, record: dict[str, Any]) -> tuple[str, str]:
        """A record's key and text, whatever their types and the case of their names."""
        fields = {name_key(name): value for name, value in record.items()} if record.keys() - {"id", "text"} else record
        ids, texts = (
            [record.get(name, fields.get(name_key(name))) for name in names if name_key(name) in fields]
            for names in ([self.id_field] if self.id_field else _ID_FIELDS, self.text_fields)
        )
        if not texts or (self.id_field and not ids):
            option, name = ("id", self.id_field) if texts else ("text", self.text_fields[0])
            listed = ", ".join(map(shown, list(record)[:8])) or "none"
            raise VsaError(f"{self._place(number)}: has no field {name!r}, but {listed}; see --{option}-field")
        return _as_text(ids[:1]), _as_text(texts)

    def _records(self, data: bytes) -> Iterator[tuple[int, Any]]:
        line = 0
        try:
            if self.unit == "array":
                yield from enumerate(json.loads(data), 1)
                return
            for line, text in enumerate(io.BytesIO(data)):
                try:
                    yield self.shard.first_line + line, msgspec.json.decode(text)  # a third of the time of `json`
                except msgspec.DecodeError:  # but it refuses NaN and half a surrogate pair, which real files hold
                    if not text.isspace():
                        yield self.shard.first_line + line, json.loads(text)
        except (ValueError, RecursionError) as error:
            place = self.shard.at(getattr(error, "lineno", 1) - 1 if self.unit == "array" else line)
            cause = getattr(error, "msg", error)
            raise VsaError(f"{place}: not valid JSON ({cause}); write one object a line") from None

    def _place(self, number: int) -> str:
        return f"{self.shard.name}, {'item' if self.unit == 'array' else 'line'} {number}"


def _as_text(value: Any) -> str:
    if isinstance(value, list | dict):
        return "\n".join(map(_as_text, value.values() if isinstance(value, dict) else value))
    return "" if value is None or value != value else str(value)


def _mentions(data: bytes, field: str) -> bool:
    return bool(re.search("[ _]+".join(map(re.escape, name_key(field).split())).encode() + rb'[ _]*"\s*:', data, re.I))


def read_documents(pieces: Sequence[Piece]) -> Documents:
    read = [piece.read() for piece in pieces]
    keys, texts = [key for one in read for key in one.keys], [text for one in read for text in one.texts]
    return Documents(keys, texts, pieces[0].shard.name if pieces[0].shard.name == pieces[-1].shard.name else "")


def is_hard_wrapped(text: str) -> bool:
    """Whether lines were broken to fit a margin: within paragraphs, most are nearly full and end mid-sentence."""
    lines = [line.rstrip() for line in re.split(r"\r\n?|\n", text.strip())]
    inner = [line for line, following in pairwise(lines) if line and following]
    breaks = sum(bool(line) and not following for line, following in pairwise(lines))
    if not inner or not breaks or len(inner) > 60 * breaks:
        return False
    margin = sorted(map(len, inner))[len(inner) * 9 // 10]
    broken = [line for line in inner if len(line) >= 0.7 * margin and line[-1] not in ".!?"]
    return 30 <= margin <= 132 and len(broken) >= len(inner) / 2


def _after_last_paragraph(data: bytes) -> int:
    """Searches backwards for a blank line."""
    end = after_last_line(data)
    while end:
        start = after_last_line(data[max(end - 4096, 0) : end].removesuffix(b"\n").removesuffix(b"\r") + b" ")
        start += max(end - 4096, 0)
        if not data[start:end].strip() and (start == 0 or data[start - 1] in b"\r\n"):
            return end
        end = start
    return 0


_CUTS: dict[str, Cut] = {"line": after_last_line, "json": after_last_line, "paragraph": _after_last_paragraph}


class CorpusFiles:
    def __init__(self, sources: Sequence[Source], settings: TextSettings) -> None:
        self._sources, self._settings = sources, settings
        self._id_field, self._text_fields = settings.id_field, tuple(settings.text_field) or ("text",)
        self._alone = len(sources) == 1 and not sources[0].in_folder
        # A table among a folder's text files is one more document; a folder of nothing else holds records.
        self._mixed = any(source.suffix not in _SUFFIXES for source in sources)
        self._units = [settings.unit or self._unit_of(source) for source in sources]
        self.notes: list[str] = []

    @property
    def unit(self) -> str:
        return " or ".join(
            sorted({unit if unit in ("file", "line", "paragraph") else "record" for unit in self._units})
        )

    def _unit_of(self, source: Source) -> str:
        unit = None if source.in_folder and self._mixed else _SUFFIXES.get(source.suffix)
        if unit == "csv":
            return unit
        if not unit and not self._alone:
            return "json" if source.suffix in (".jsonl", ".ndjson") else "file"
        start = head(source)
        if re.match(r"\s*\[\s*\{\s*\"", start):
            return "array"
        if unit or re.match(r'\s*\{\s*"[^"\n]*"\s*:', start):
            return "json"
        first = re.split(r"[\r\n]", start[:2000])[0]
        names = {name_key(name.strip('" ')) for name in re.split(r"[,;|\t]", first)}
        is_header = len(names) > 1 and name_key(self._text_fields[0]) in names
        if source.suffix != ".txt" and is_header and (names & {*_ID_FIELDS} or not re.search("[,;] ", first)):
            return "csv"
        return "paragraph" if is_hard_wrapped(start) else "line"

    def _pieces(self, source: Source, unit: str) -> Iterator[Piece]:
        prefix = "" if self._alone else f"{source.label}:"
        if unit == "csv":
            table = TableFiles([source], self._settings.delimiter, self._settings.header_row)
            self.notes += table.notes()
            names = list(map(name_key, table.names))
            id_field = self._id_field or next((name for name in _ID_FIELDS if name in names), None)
            wanted = [("id", id_field)] * bool(id_field) + [("text", name) for name in self._text_fields]
            for option, name in wanted:
                if name_key(str(name)) not in names:
                    raise VsaError(
                        f"{source.name}: has no column {name!r}; name one of {', '.join(map(shown, table.names[:8]))} "
                        f"with --{option}-field, or give --unit line"
                    )
            columns = [names.index(name_key(str(name))) for _, name in wanted]
            for part in table.shards():
                yield Piece(part.shard, unit, source.label, prefix, id_field, table=part.only(columns))
            return
        empty = True
        # A record may lack one of several fields, but a field that the whole file lacks was misspelt.
        unseen = [name for name in self._text_fields if name.isascii()] if unit in ("json", "array") else []
        for shard in cut_into_shards(source, _CUTS.get(unit, lambda _: 0), SHARD_BYTES):
            empty, unseen = False, [name for name in unseen if not _mentions(shard.data or b"", name)]
            yield Piece(shard, unit, source.label, prefix, self._id_field, self._text_fields)
        if empty and unit == "file":
            yield Piece(Shard(source.name, 1, b""), unit, source.label, prefix)
        elif empty:
            raise VsaError(f"{source.name}: the file is empty")
        elif unseen and len(self._text_fields) > 1:
            raise VsaError(f"{source.name}: no record has the field {unseen[0]!r}; check --text-field")

    def shards(self) -> Iterator[list[Piece]]:
        """Small files travel together."""
        pieces: list[Piece] = []
        size = 0
        for source, unit in zip(self._sources, self._units, strict=True):
            for piece in self._pieces(source, unit):
                pieces.append(piece)
                size += len(piece.shard.data or b"")
                if size >= SHARD_BYTES // 2 or len(pieces) == _SHARD_FILES:
                    yield pieces
                    pieces, size = [], 0
        if pieces:
            yield pieces
