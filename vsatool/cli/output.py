"""Results on standard output, in each format."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from vsatool.cli.cells import Columns, aligned, delimited
from vsatool.cli.terminal import printable
from vsatool.search.hits import Hits

Answer = tuple[str, Hits]  # a query's name and its hits
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def write(text: str) -> None:
    sys.stdout.write(text)


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_json(record: Any) -> str:
    text = _encode(record)
    return text if text.isprintable() else _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class Piece(NamedTuple):
    """Part of the output: its lines, or the answers themselves where they must wait for all the rest."""

    lines: Sequence[str] = ()
    header: str | None = None
    waiting: Sequence[Answer] = ()


class Output:
    """Writes pieces as they come, but a table needs every row to align, and `mixed` answers to know their columns."""

    def __init__(self, format_: str | None, name_queries: bool = False, mixed: bool = False) -> None:
        self.format = format_ or ("table" if sys.stdout.isatty() else "tsv")
        self.is_json = self.format in ("json", "jsonl")
        self._name_queries = name_queries
        self._waits = self.format == "table" or mixed
        self._waiting: list[Answer] = []
        self._started = False

    def flat(self, records: Sequence[dict[str, Any]]) -> None:
        """All of the output, as records that read the same as rows."""
        if self.is_json:
            self.add(Piece(list(map(to_json, records))))
        elif records:
            self.add(self._laid_out({name: [record[name] for record in records] for name in records[0]}))
        self.close()

    def piece(self, answers: Iterable[Answer]) -> Piece:
        """Changes nothing, so another process may make it."""
        found = [answer for answer in answers if answer[1]]
        if self.format == "trec":
            return Piece([line for answer in found for line in _trec(*answer)])
        if self.is_json:
            return Piece([to_json(record) for answer in found for record in _records(*answer)])
        return Piece(waiting=found) if self._waits or not found else self._laid_out(self._columns(found))

    def add(self, piece: Piece) -> None:
        self._waiting += piece.waiting
        if not piece.lines:
            return
        if self.format == "json":
            write("[,"[self._started] + "\n" + ",\n".join(piece.lines))
        else:
            header = [] if self._started or piece.header is None else [piece.header]
            write("\n".join([*header, *piece.lines, ""]))
        self._started = True

    def close(self) -> None:
        if self.format == "json":
            write("\n]\n" if self._started else "[]\n")
        elif self._waiting:
            self.add(self._laid_out(self._columns(self._waiting)))

    def _laid_out(self, columns: Columns) -> Piece:
        gap = "\t" if self.format == "tsv" else ","
        header, *lines = aligned(columns) if self.format == "table" else delimited(columns, gap)
        return Piece(lines, header)

    def _columns(self, answers: Sequence[Answer]) -> Columns:
        keys, scores, _, fields, snippets, extras = zip(*(hit for _, hits in answers for hit in hits), strict=True)
        named: list[tuple[str, Sequence[Any]]] = []
        if self._name_queries:
            named.append(("query", [query for query, hits in answers for _ in hits]))
        ranks = [rank for _, hits in answers for rank in range(1, len(hits) + 1)]
        named += [("rank", ranks), ("key", keys), ("score", scores)]
        for name in dict.fromkeys(chain.from_iterable(filter(None, extras))):
            named.append((name, [extra.get(name) if extra else None for extra in extras]))
        if snippets[0] is not None:
            named.append(("snippet", snippets))
        if fields[0]:
            first = answers[0][1]
            asked = [hits.query_fields or {} for _, hits in answers for _ in hits]
            named += [(f"query_{name}", [cells[name] for cells in asked]) for name in asked[0]]
            shown = (name for name in fields[0] if self.format != "table" or name != first.key_column)
            named += [(name, [cells[name] for cells in fields]) for name in shown]
        columns: dict[str, Sequence[Any]] = {}
        for name, values in named:
            while name in columns:  # a table's own column called `score` or `key` becomes `score_` or `key_`
                name += "_"
            columns[name] = values
        return columns


def _records(query: str, hits: Hits) -> Iterable[dict[str, Any]]:
    for rank, hit in enumerate(hits, 1):
        record = {"query": query, "rank": rank, "key": hit.key, "score": hit.score, **(hit.extra or {})}
        for name, value in (("fields", hit.fields), ("query_fields", hits.query_fields), ("snippet", hit.snippet)):
            if value is not None:
                record[name] = value
        yield record


def _trec(query: str, hits: Hits) -> Iterable[str]:
    """Scorers ignore the rank and sort by score, often as float32, so each score is put below the one before."""
    ceiling, name = np.float32(np.inf), _trec_name(query)
    for rank, hit in enumerate(hits, 1):
        score = -hit.score if hits.ascending else hit.score
        if np.float32(score) >= ceiling:
            score = float(np.nextafter(ceiling, np.float32(-np.inf)))
        ceiling = np.float32(score)
        yield f"{name} Q0 {_trec_name(hit.key)} {rank} {score!r} vsatool"


def _trec_name(text: str) -> str:
    return printable("_".join(text.split())) or "_"
