"""The names of columns: distinct within a source, and spelt alike in every batch."""

from collections.abc import Iterable, Sequence

import numpy as np

from vsatool.analysis.tokens import fold, name_key
from vsatool.core import limits
from vsatool.core.errors import VsaError
from vsatool.readers.batches.batch import Batch, Cells
from vsatool.readers.batches.cells import clean, compacted, is_filled, scattered


def check_width(source_name: str, column_count: int) -> None:
    if column_count > limits.COLUMNS:
        raise VsaError(f"{source_name}: has more than the limit of {limits.COLUMNS:,} columns; keep those that matter")


def distinct_names(typed_names: Sequence[str]) -> list[str]:
    """Gives a blank name its column's number, and a repeated one a count: x, x (2)."""
    taken: dict[str, None] = {}
    typed = set(typed_names)
    for number, name in enumerate(typed_names, 1):
        base = " ".join(clean(name).split()) or f"column {number}"
        candidate = base
        count = 1
        while candidate in taken or (count > 1 and candidate in typed):
            count += 1
            candidate = f"{base} ({count})"
        taken[candidate] = None
    return list(taken)


def all_names(names_of_sources: Iterable[Sequence[str]]) -> list[str]:
    """The columns of several sources, each as the first source that has it spells it."""
    names: list[str] = []
    keys: set[str] = set()
    for source_names in names_of_sources:
        new_names = [name for name in source_names if name_key(name) not in keys]
        names += new_names
        keys.update(map(name_key, new_names))
    return names


def first_spellings(batch: Batch) -> list[str]:
    """A batch's columns, where names that differ only by case count as one unless some record fills both."""
    names = all_names([name] for name in batch.columns)
    return list(respelt(batch, names).columns)


def respelt(batch: Batch, known_names: Sequence[str]) -> Batch:
    """The batch with its columns spelt and ordered as `known_names`, and any others after them.

    The others are put in lower case. Workers cannot tell each other which spelling they met first, and `Size` in one
    batch must be the same column as `SIZE` in the next.
    """
    if list(batch.columns) == list(known_names):
        return batch
    known = set(known_names)
    by_key = {name_key(name): name for name in reversed(known_names)}
    columns = {name: batch.columns[name] for name in known_names if name in batch.columns}
    for name, cells in batch.columns.items():
        if name not in known:
            usual_name = by_key.get(name_key(name), fold(name))
            _add_column(columns, usual_name, name, cells)
    in_order = {name: columns[name] for name in known_names if name in columns}
    return Batch(in_order | columns, batch.places)


def _add_column(columns: dict[str, Cells], usual_name: str, typed_name: str, cells: Cells) -> None:
    if usual_name not in columns:
        columns[usual_name] = cells
        return
    namesake = columns[usual_name]
    if np.any(is_filled(namesake) & is_filled(cells)):  # one record has both, so they are two columns
        free_name = distinct_names([*columns, typed_name])[-1]
        columns[free_name] = cells
    else:
        columns[usual_name] = overlaid(namesake, cells)


def overlaid(first: Cells, second: Cells) -> Cells:
    """Each record's cell in the second column, or where that is blank, in the first."""
    pieces = []
    for cells in (first, second):
        records = np.flatnonzero(is_filled(cells))
        pieces.append((records, compacted(cells._replace(codes=cells.codes[records]))))
    return scattered(pieces, len(first.codes))
