"""The rows of join and dedupe on standard output, some at a time."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any

import msgspec

from vsatool.build.job import tracked
from vsatool.build.options import Progress
from vsatool.cli.cells import OutputColumn, Role, aligned, delimited
from vsatool.cli.fitting import fitted
from vsatool.cli.output import Output, Piece, write
from vsatool.core.arrays import Ints
from vsatool.linkage.flat import TableCells, flat_names
from vsatool.linkage.results import Explanation, Result

_CELLS_AT_ONCE = 1 << 15
_CELLS_ESCAPED_TOGETHER = 64  # few, since one that needs care slows all of them
_ROWS_ALIGNED_TOGETHER = 1000


def write_rows(result: Result, format_: str | None, progress: Progress | None) -> None:
    output = Output(format_)
    if output.format == "table":
        _write_tables(_Rows(result), _runs(result.rows, _ROWS_ALIGNED_TOGETHER, progress))
        return
    width = sum(len(table.columns) for table in result.tables)
    runs = _runs(result.rows, _CELLS_AT_ONCE // (width + 1) + 1, progress)
    if output.is_json:
        _write_json(_Rows(result), runs, output)
    else:
        _write_delimited(result, runs, "," if output.format == "csv" else "\t")


def _write_tables(rows: "_Rows", runs: Iterable[Ints]) -> None:
    for run in runs:
        if sys.stdout.isatty():
            _write_lines(fitted(rows.for_a_reader(run)))
        else:
            _write_lines(aligned(rows.for_a_table(run)))


def _write_json(rows: "_Rows", runs: Iterable[Ints], output: Output) -> None:
    for run in runs:
        output.add(Piece(list(map(_to_json, rows.records(run)))))
    output.close()


def _write_delimited(result: Result, runs: Iterable[Ints], delimiter: str) -> None:
    def escaped(cells: list[str]) -> Iterator[str]:
        for start in range(0, len(cells), _CELLS_ESCAPED_TOGETHER):
            yield from delimited({"": cells[start : start + _CELLS_ESCAPED_TOGETHER]}, delimiter)[1:]

    rows = _Rows(result, escaped)
    _write_lines(delimited(rows.flat(result.rows[:0]), delimiter))
    for run in filter(len, runs):
        _header, *verdicts = delimited(rows.flat_verdicts(run), delimiter)
        _write_lines(map(delimiter.join, zip(verdicts, *rows.flat_cells(run), strict=True)))


def _runs(rows: Ints, length: int, progress: Progress | None) -> Iterator[Ints]:
    """At least one, so that a header is written even if there are no rows."""
    starts = range(0, max(len(rows), 1), length)
    for start in tracked("writing", starts, len(starts), progress):
        yield rows[start : start + length]


def _write_lines(lines: Iterable[str]) -> None:
    write("\n".join(lines) + "\n")


def _to_json(record: Mapping[str, object]) -> str:
    """msgspec is far quicker, but leaves some controls as they are, which could steer a terminal."""
    text = msgspec.json.format(msgspec.json.encode(record), indent=0).decode()
    return text if text.isprintable() else json.dumps(record)


class _Rows:
    def __init__(self, result: Result, escaped: Callable[[list[str]], Iterable[str]] = iter) -> None:
        self._result = result
        self._cells = [TableCells(table, "", escaped) for table in result.tables]
        self._own_names = [list(table.columns) for table in result.tables]
        self._verdict_names = list(result.verdicts(result.rows[:0]))
        self._flat_names = flat_names(self._verdict_names, self._own_names)

    def _columns_of_tables(self, rows: Ints) -> list[list[list[str | None]]]:
        pairs = zip(self._cells, self._result.rows_in_tables(rows), strict=True)
        return [cells.columns(its_rows) for cells, its_rows in pairs]

    def records(self, rows: Ints) -> Iterator[dict[str, Any]]:
        """As in match, `fields` is the row that `key` names, and `query_fields` the row that was asked about."""
        columns = self._result.verdicts(rows)
        tables = zip(self._own_names, self._columns_of_tables(rows), strict=True)
        *asked, found = [list(_as_records(names, cells)) for names, cells in tables]
        keyed_rows = zip(columns["key"], found, strict=True)
        columns["fields"] = [None if key is None else row for key, row in keyed_rows]
        if asked:
            columns["query_fields"] = asked[0]
        return _as_records(list(columns), list(columns.values()))

    def flat_verdicts(self, rows: Ints) -> dict[str, list[Any]]:
        return {name: _flattened(name, values) for name, values in self._result.verdicts(rows).items()}

    def flat_cells(self, rows: Ints) -> Iterator[list[str | None]]:
        return chain.from_iterable(self._columns_of_tables(rows))

    def flat(self, rows: Ints) -> dict[str, list[Any]]:
        names = chain.from_iterable(self._flat_names)
        return self.flat_verdicts(rows) | dict(zip(names, self.flat_cells(rows), strict=True))

    def for_a_table(self, rows: Ints) -> dict[str, list[Any]]:
        columns = self.flat(rows)
        return columns | {"score": [f"{score:.4f}" for score in columns["score"]]}

    def for_a_reader(self, rows: Ints) -> list[OutputColumn]:
        """The columns that were compared come first, each beside its partner, and the explanation last."""
        columns = self.for_a_table(rows)
        roles = {name: Role.WHOLE for name in self._verdict_names if name != "explain"}
        roles |= dict.fromkeys(self._compared_names(), Role.NAMED)
        roles |= {name: Role.FIELD for name in chain.from_iterable(self._flat_names) if name not in roles}
        roles |= {name: Role.PASSAGE for name in self._verdict_names if name not in roles}
        return [OutputColumn(name, columns[name], role) for name, role in roles.items()]

    def _compared_names(self) -> Iterator[str]:
        """In the order of TABLE, which most likely starts with what says most."""
        place_in_table = self._own_names[-1].index
        for groups in sorted(self._result.linkage.columns, key=lambda groups: place_in_table(groups[0][0])):
            for group, own_names, flat in zip(reversed(groups), self._own_names, self._flat_names, strict=True):
                yield from (flat[own_names.index(name)] for name in group)


def _as_records(names: Sequence[str], columns: Sequence[Sequence[Any]]) -> Iterator[dict[str, Any]]:
    return map(dict, map(zip, repeat(names), zip(*columns, strict=True)))


def _flattened(name: str, values: list[Any]) -> list[Any]:
    if name == "explain":
        return list(map(_explanation_text, values))
    return ["" if value is None else value for value in values]


def _explanation_text(explanation: Explanation) -> str:
    """A label may hold `=`, as in `name=buyer`."""
    parts = (
        f"{label} {bits}" if isinstance(bits, str) else f"{label} {bits:+.1f}" for label, bits in explanation.items()
    )
    return "; ".join(parts)
