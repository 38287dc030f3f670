"""Results on standard output, in each format."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

import numpy as np
from msgspec import Struct

from vsatool import Hit
from vsatool.cli.answers import NamedHits
from vsatool.cli.cells import Columns, OutputColumn, Role, aligned, delimited
from vsatool.cli.hit_columns import HitColumns, transposed
from vsatool.cli.terminal import printable

_UNSAFE_IN_JSON = "[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"
_DELIMITERS = {"tsv": "\t", "csv": ","}


def write(text: str) -> None:
    sys.stdout.write(text)


def write_json(record: Mapping[str, object]) -> None:
    write(to_json(record) + "\n")


@cache
def _json_encoder() -> Callable[[object], str]:
    import json  # which the other formats need not wait for

    return json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_json(record: Mapping[str, object]) -> str:
    text = _json_encoder()(record)
    if text.isprintable():
        return text
    return re.sub(_UNSAFE_IN_JSON, _json_escape, text)


def _json_escape(character: re.Match[str]) -> str:
    return f"\\u{ord(character.group()):04x}"


class Piece(Struct, frozen=True):
    """Part of the output: its lines, or the answers themselves where they must wait for all the rest."""

    lines: Sequence[str] = ()
    header: str | None = None
    waiting: Sequence[NamedHits] = ()


class Output:
    """Writes pieces as they come, but a table needs every row to align, and `mixed` answers to know their columns."""

    def __init__(self, format_: str | None, name_queries: bool = False, mixed: bool = False) -> None:
        self.format = format_ or _default_format()
        self.is_json = self.format in ("json", "jsonl")
        self._is_for_a_reader = self.format == "table" and sys.stdout.isatty()
        self._name_queries = name_queries
        self._must_wait = self.format == "table" or mixed
        self._waiting: list[NamedHits] = []
        self._has_started = False

    def flat(self, records: Sequence[Mapping[str, object]]) -> None:
        """All of the output, as records that read the same as rows."""
        if self.is_json:
            self.add(Piece([to_json(record) for record in records]))
        elif records and self._is_for_a_reader:
            columns = transposed(records).items()
            self.add(_fitted([OutputColumn(name, values, _role_in_a_record(values)) for name, values in columns]))
        elif records:
            self.add(self._laid_out(transposed(records)))
        self.close()

    def piece(self, answers: Iterable[NamedHits]) -> Piece:
        """Changes nothing, so another process may make it."""
        with_hits = [answer for answer in answers if answer.hits]
        if self.format == "trec":
            lines = chain.from_iterable(map(_trec_lines, with_hits))
            return Piece(list(lines))
        if self.is_json:
            records = chain.from_iterable(map(_json_records, with_hits))
            return Piece([to_json(record) for record in records])
        if self._must_wait or not with_hits:
            return Piece(waiting=with_hits)
        return self._hits_laid_out(with_hits)

    def add(self, piece: Piece) -> None:
        self._waiting += piece.waiting
        if not piece.lines:
            return
        if self.format == "json":
            write(",\n" if self._has_started else "[\n")
            write(",\n".join(piece.lines))
        else:
            if piece.header is not None and not self._has_started:
                write(piece.header + "\n")
            write("\n".join(piece.lines) + "\n")
        self._has_started = True

    def close(self) -> None:
        if self.format == "json":
            write("\n]\n" if self._has_started else "[]\n")
        elif self._waiting:
            self.add(self._hits_laid_out(self._waiting))

    def _hits_laid_out(self, answers: Sequence[NamedHits]) -> Piece:
        columns = HitColumns(answers, self._name_queries)
        if self._is_for_a_reader:
            return _fitted(columns.for_a_reader())
        return self._laid_out(columns.for_scripts(with_key_column=self.format != "table"))

    def _laid_out(self, columns: Columns) -> Piece:
        if self.format == "table":
            header, *lines = aligned(columns)
        else:
            header, *lines = delimited(columns, _DELIMITERS[self.format])
        return Piece(lines, header)


def _default_format() -> str:
    return "table" if sys.stdout.isatty() else "tsv"


def _fitted(columns: Sequence[OutputColumn]) -> Piece:
    from vsatool.cli.fitting import fitted  # which a pipe need not wait for

    return Piece(fitted(columns))


def _role_in_a_record(values: Sequence[object]) -> Role:
    """Shares and scores by name are long, and so may go below their row."""
    return Role.PASSAGE if any(isinstance(value, dict) for value in values) else Role.WHOLE


def _json_records(answer: NamedHits) -> Iterator[dict[str, object]]:
    query, hits = answer
    for rank, hit in enumerate(hits, 1):
        record: dict[str, object] = {"query": query, "rank": rank, "key": hit.key, "score": hit.score}
        if hit.extra:
            record.update(hit.extra)
        if hit.fields:
            record["fields"] = hit.fields
        if hits.query_fields is not None:
            record["query_fields"] = hits.query_fields
        if hit.snippet is not None:
            record["snippet"] = hit.snippet
        if hit.line is not None:
            record["line"] = hit.line
        if hit.page is not None:
            record["page"] = hit.page
        yield record


def _trec_lines(answer: NamedHits) -> Iterator[str]:
    """Scorers ignore the rank and sort by score, often as float32, so each score is put below the one before.

    They also refuse a run that names a document twice for a query, so of hits with one name only the best is given.
    """
    query = _trec_name(answer.query)
    ceiling = np.float32(np.inf)
    best_hits: dict[str, Hit] = {}
    for hit in answer.hits:
        best_hits.setdefault(_trec_name(hit.key), hit)
    for rank, (name, hit) in enumerate(best_hits.items(), 1):
        score = -hit.score if answer.hits.ascending else hit.score
        if np.float32(score) >= ceiling:
            score = float(np.nextafter(ceiling, np.float32(-np.inf)))
        ceiling = np.float32(score)
        yield f"{query} Q0 {name} {rank} {score!r} vsatool"


def _trec_name(text: str) -> str:
    return printable("_".join(text.split())) or "_"
