"""Results on standard output, in each format. Users' text stays text in a terminal and in a spreadsheet."""

import json
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from vsatool.cli.terminal import printable
from vsatool.hits import Hits

_WIDEST_CELL = 40  # in a table, but for its last column
_NUMBER = re.compile(r"[-+]?[$€£]?[\d.,]*(?:[eE][-+]?\d+)?%?")
_ROWS_AT_ONCE = 512
_NEEDS_CARE = {"\t": re.compile('¦[-=+@"]').search, ",": re.compile('¦[-=+@]|[,;"]').search}
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def write(text: str) -> None:
    sys.stdout.write(text)


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_json(record: Any) -> str:
    text = _encode(record)
    return text if text.isprintable() else _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class Output:
    """Takes records for JSON, or rows for the other formats. All but `table` are written as they come."""

    def __init__(self, format_: str | None) -> None:
        self.format = format_ or ("table" if sys.stdout.isatty() else "tsv")
        self.is_json = self.format in ("json", "jsonl")
        self._names: list[str] = []
        self._rows: list[Sequence[Any]] = []
        self._started = False

    def records(self, records: Iterable[dict[str, Any]]) -> None:
        lines = list(map(to_json, records))
        if lines:
            write(
                "\n".join(lines) + "\n" if self.format == "jsonl" else ("[,"[self._started] + "\n" + ",\n".join(lines))
            )
            self._started = True

    def rows(self, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        self._names = self._names or _distinct(names)
        self._rows += rows
        if self.format != "table" and len(self._rows) >= _ROWS_AT_ONCE:
            self._flush()

    def _flush(self) -> None:
        gap = "\t" if self.format == "tsv" else ","
        columns = [_cells(column, gap) for column in zip(*self._rows, strict=True)]
        header = [] if self._started else [gap.join(_cells(self._names, gap))]
        write("\n".join([*header, *map(gap.join, zip(*columns, strict=True)), ""]))
        self._rows, self._started = [], True

    def flat(self, records: Sequence[dict[str, Any]]) -> None:
        """Records that read the same as rows."""
        if self.is_json:
            self.records(records)
        elif records:
            self.rows(list(records[0]), [list(record.values()) for record in records])

    def hits(self, query: str, hits: Hits, name_query: bool) -> None:
        if self.format == "trec":
            write(_trec(query, hits))
        elif self.is_json:
            self.records(_records(query, hits))
        elif hits:
            self._hit_rows(query, hits, name_query)

    def _hit_rows(self, query: str, hits: Hits, name_query: bool) -> None:
        keys, scores, _, fields, snippets, extras = zip(*hits, strict=True)
        columns = [("query", [query] * len(hits))] * name_query
        named: list[tuple[str, Sequence[Any]]] = [
            *columns,
            ("rank", range(1, len(hits) + 1)),
            ("key", keys),
            ("score", scores),
        ]
        named += [(name, [extra[name] for extra in extras]) for name in extras[0] or ()]
        if snippets[0] is not None:
            named.append(("snippet", snippets))
        names, values = zip(*named, strict=True)
        rows: Iterable[tuple[Any, ...]] = zip(*values, strict=True)
        if fields[0] and self.format == "table":  # where the key need not stand twice
            fields = tuple({name: cell for name, cell in one.items() if name != hits.key_column} for one in fields)
        if fields[0]:
            asked = hits.query_fields or {}
            names += () if self._names else (*(f"query_{name}" for name in asked), *fields[0])
            rows = [(*row, *asked.values(), *cells.values()) for row, cells in zip(rows, fields, strict=True)]
        self.rows(names, rows)

    def close(self) -> None:
        if self.format == "json":
            write("\n]\n" if self._started else "[]\n")
        elif self.format == "table":
            write(_aligned([self._names, *self._rows]) if self._rows else "")
        elif self._rows:
            self._flush()


def _records(query: str, hits: Hits) -> Iterable[dict[str, Any]]:
    for rank, hit in enumerate(hits, 1):
        record = {"query": query, "rank": rank, "key": hit.key, "score": hit.score, **(hit.extra or {})}
        for name, value in (("fields", hit.fields), ("query_fields", hits.query_fields), ("snippet", hit.snippet)):
            if value is not None:
                record[name] = value
        yield record


def _trec(query: str, hits: Hits) -> str:
    """Scorers ignore the rank and sort by score, often as float32, so each score is put below the one before."""
    lines, ceiling, name = [], np.float32(np.inf), _trec_name(query)
    for rank, hit in enumerate(hits, 1):
        score = -hit.score if hits.ascending else hit.score
        if np.float32(score) >= ceiling:
            score = float(np.nextafter(ceiling, np.float32(-np.inf)))
        ceiling = np.float32(score)
        lines.append(f"{name} Q0 {_trec_name(hit.key)} {rank} {score!r} vsatool\n")
    return "".join(lines)


def _trec_name(text: str) -> str:
    return printable("_".join(text.split())) or "_"


def _distinct(names: Sequence[str]) -> list[str]:
    """A table's own column called `score` or `key` becomes `score_` or `key_`."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)


def _text(value: Any, digits: int = 6) -> str:
    if isinstance(value, float):
        return f"{value:.{digits}f}" if digits < 6 and 1e-3 <= abs(value) < 1e6 else f"{value:.{digits}g}"
    if isinstance(value, dict):
        return "; ".join(f"{name}={_text(share, digits)}" for name, share in value.items())
    return "" if value is None else str(value)


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return "'" + text if text[:1] in "=+-@" and not _NUMBER.fullmatch(text) else text


def _cells(column: Sequence[Any], gap: str) -> Iterable[str]:
    """Looking over a whole column at once is far quicker than taking care with each cell, which few need."""
    types = set(map(type, column))
    if types == {str} and (marked := "¦" + "¦".join(column)).isprintable() and not _NEEDS_CARE[gap](marked):
        return column
    if types in ({int}, {float}):
        return map(str if types == {int} else "{:.9g}".format, column)
    return map(_tsv_cell if gap == "\t" else _csv_cell, column)


def _tsv_cell(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:.9g}" if isinstance(value, float) else str(value)
    text = _inert(printable(value if isinstance(value, str) else _text(value)))
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text


def _csv_cell(value: Any) -> str:
    if isinstance(value, int | float):
        return _tsv_cell(value)
    text = _text(value)
    text = _inert(text if text.isprintable() else "\n".join(map(printable, re.split("\r\n?|\n", text))))
    return '"' + text.replace('"', '""') + '"' if re.search('[,;"\n]', text) else text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.category(c) in ("Mn", "Me", "Cf") else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def _aligned(rows: Sequence[Sequence[Any]]) -> str:
    columns = []
    for number, (name, *values) in enumerate(zip(*rows, strict=True), 1):
        digits = 12 if name in ("gap", "gap_days") else 4  # a gap is in its columns' own units, and is not rounded
        cells = [printable(_text(value, digits)) for value in (name, *values)]
        if name not in ("key", "explain", "snippet", "scores"):
            most = _WIDEST_CELL * (3 if number == len(rows[0]) else 1)
            cells = [cell if len(cell) <= most else cell[: most - 1] + "…" for cell in cells]
        width, right = max(map(_width, cells)), not any(isinstance(value, str | dict) for value in values)
        gaps = [" " * (width - _width(cell)) for cell in cells]
        columns.append([gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    return "".join("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))
