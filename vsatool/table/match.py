"""match: which rows are the same thing, retyped. That is another question than `--like`, and has its own score."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from vsatool.errors import VsaError, shown
from vsatool.hits import Hit, Hits
from vsatool.inputs.dialect import parse_delimiter
from vsatool.inputs.frames import as_text_table
from vsatool.inputs.numbers import is_missing
from vsatool.inputs.tables import TableFiles
from vsatool.pipeline.gathering import Inputs
from vsatool.settings import TableSettings
from vsatool.table.columns import find_column
from vsatool.table.grams import Matcher
from vsatool.table.rows import Rows

Table = dict[str, list[str]]


def match(rows: Rows, other: Any, k: int, threshold: float | None, reading: dict[str, Any]) -> Iterator[Hits]:
    if threshold is not None and not 0 <= threshold <= 1:
        raise VsaError(f"--threshold must be from 0 to 1, not {threshold}")
    stored = {name: rows.whole_column(number) for number, name in enumerate(rows.names)}
    asked, notes = (stored, []) if other is None else _read(other, TableSettings(**reading))
    pairs = _paired(rows, list(asked))
    if unpaired := [
        shown(name) for name in asked if find_column(rows.names, name) is None and name not in pairs.values()
    ]:
        notes.append(f"not compared, as the store has no such column: {', '.join(unpaired)}")
    columns = [stored[rows.names[number]] + ([] if other is None else asked[name]) for number, name in pairs.items()]
    for at, number in enumerate(pairs):
        if rows.columns[number].graded and (missing := set(filter(is_missing, set(columns[at]))) - {""}):
            columns[at] = ["" if cell in missing else cell for cell in columns[at]]
    known = rows.bounds[-1]
    found = Matcher(columns, known).best(range(0 if other is None else known, len(columns[0])), k)
    stored_rows = list(zip(*stored.values(), strict=True))
    keys = None if rows.key is None else stored[rows.names[rows.key]]

    def answers() -> Iterator[Hits]:
        for number, (candidates, scores) in enumerate(found):
            hits = Hits(
                Hit(
                    keys[row] if keys else str(row + 1),
                    score,
                    row,
                    dict(zip(stored, stored_rows[row], strict=True)),
                )
                for row, score in zip(candidates, scores, strict=True)
                if score > 0 and round(score, 9) >= (threshold or 0)
            )
            hits.query_fields = {name: cells[number] for name, cells in asked.items()}
            hits.notes = () if number else tuple(notes)
            yield hits

    return answers()


def _read(other: Any, settings: TableSettings) -> tuple[Table, list[str]]:
    notes: list[str] = []
    with ExitStack() as stack:

        def scratch() -> Any:
            return stack.enter_context(tempfile.TemporaryFile())

        inputs = Inputs(other, settings.encoding, scratch, set(), text=False)
        sources = [as_text_table(source, settings.sheet, scratch, notes) for source in inputs.sources]
        files = TableFiles(sources, parse_delimiter(settings.delimiter), settings.header_row)
        table: Table = {name: [] for name in files.names}
        for shard in files.shards():
            for cells, column in zip(table.values(), shard.read().columns, strict=True):
                cells += column.expanded()
    if not table[files.names[0]]:
        raise VsaError(f"{sources[0].name}: has a header but no rows; give --header-row 0 if that line is a row")
    named = zip(table.items(), files.unnamed, strict=True)
    return {
        name: cells for (name, cells), unnamed in named if any(cells) or not unnamed
    }, inputs.notes() + notes + files.notes()


def _paired(rows: Rows, names: list[str]) -> dict[int, str]:
    """The store's columns to compare, each with its name in the other table.

    Keys and ids are compared only if nothing else is shared. Two tables of one column pair up whatever the names.
    """
    shared = {n: names[at] for n, name in enumerate(rows.names) if (at := find_column(names, name)) is not None}
    if pairs := {number: name for number, name in shared.items() if rows.columns[number].encoded}:
        return pairs
    compared = [number for number, column in enumerate(rows.columns) if column.encoded] or list(range(len(rows.names)))
    if len(names) == len(compared) == 1 and not shared:
        return {compared[0]: names[0]}
    if pairs := {number: name for number, name in shared.items() if rows.columns[number].kind != "id"}:
        return pairs
    raise VsaError(f"the tables share no column to compare; the store has {', '.join(map(shown, rows.names[:12]))}")
