"""What a worker does to one group of rows, in each pass of a table's build."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vsatool.algebra import make_space
from vsatool.analysis.numbers import is_missing
from vsatool.analysis.terms import Analyzer
from vsatool.analysis.tokens import Tokens, tokenize
from vsatool.core.arrays import Array, ragged
from vsatool.core.errors import shown
from vsatool.readers.batch import Cells, Part
from vsatool.records.settings import TableSettings
from vsatool.table.columns import Column
from vsatool.table.encoding import Field, row_vectors
from vsatool.table.inference import Profile, profile
from vsatool.words.lexicon import Counted, counted

ODD_CELLS_NAMED = 3


class Group(NamedTuple):
    """A shard's rows. Each column is its distinct cells, joined by NUL, and each row's number among them."""

    label: str
    lines: Array
    cells: list[bytes]
    codes: list[Array]

    def column(self, number: int) -> Cells:
        return Cells(self.cells[number].decode().split("\0"), self.codes[number])

    def place_of(self, cells: Cells, code: int) -> str:
        return f"{self.label}, line {self.lines[np.argmax(cells.codes == code)]}"

    def only(self, numbers: Sequence[int]) -> "Group":
        return self._replace(cells=[self.cells[n] for n in numbers], codes=[self.codes[n] for n in numbers])


class Valued(NamedTuple):
    """One column of a group, read as its kind."""

    values: Array  # of each distinct cell
    counts: Array
    odd: int  # rows whose cell could not be read
    odd_examples: list[str]
    offsets: tuple[float, ...]  # the least and greatest of value − row; equal for a running number
    words: Counted | None


def read_group(part: Part, names: list[str], thorough: list[bool]) -> tuple[Group, list[Profile]]:
    batch = part.read()
    blank = Cells([""], np.zeros(batch.size, np.uint8))
    columns = [batch.columns.get(name, blank) for name in names]
    joined = ["\0".join(cells.distinct).encode() for cells in columns]
    group = Group(batch.places.labels[0], batch.places.numbers, joined, [cells.codes for cells in columns])
    return group, profiles_of(group, thorough)


def profiles_of(group: Group, thorough: list[bool]) -> list[Profile]:
    def of(cells: Cells, is_thorough: bool) -> Profile:
        def place_of(cell: str) -> str:
            return group.place_of(cells, cells.distinct.index(cell))

        return profile(cells.distinct, np.bincount(cells.codes), place_of, is_thorough)

    return [of(group.column(number), one) for number, one in enumerate(thorough)] if len(group.lines) else []


def read_values(group: Group, columns: list[Column], analyzer: Analyzer) -> list[Valued]:
    return [_valued(group, group.column(number), column, analyzer) for number, column in enumerate(columns)]


def _valued(group: Group, cells: Cells, column: Column, analyzer: Analyzer) -> Valued:
    place_of = partial(group.place_of, cells)
    values, counts = column.values(cells.distinct), np.bincount(cells.codes)
    unread = np.isnan(values)
    odd = [code for code in np.flatnonzero(unread).tolist() if not is_missing(cells.distinct[code])]
    examples = [f"{shown(cells.distinct[code])} ({place_of(code)})" for code in odd[:ODD_CELLS_NAMED]]
    offsets: tuple[float, ...] = ()
    if column.reads == "number" and not unread.all():
        offsets = (0, 1)
        if counts[~unread].max() == 1:
            steps = values.take(cells.codes) - np.arange(len(cells.codes))
            offsets = (float(np.nanmin(steps)), float(np.nanmax(steps)))
    words = None
    if column.kind in ("text", "document", "category"):
        tokens = analyzer.apply(tokenize([cell.encode() for cell in cells.distinct], place_of))
        if column.kind != "category":  # whose few distinct cells are indexed in place of its rows
            places, starts = ragged(tokens.starts[:-1][cells.codes], tokens.starts[1:][cells.codes])
            tokens = Tokens(tokens.words, tokens.ids[places], starts)
        words = counted(tokens)
    return Valued(values, counts, int(counts[odd].sum()), examples, offsets, words)


def encode(settings: TableSettings, fields: list[Field], rows: int) -> Array:
    return row_vectors(make_space(settings.field, settings.dim, settings.seed), fields, rows, settings.cell_vectors)
