"""Choosing among the rows of TABLE that are compared as one, since they have the same words."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from vsatool.columns.column import labels_of
from vsatool.core.arrays import Ints, Numbering, first_of_each
from vsatool.linkage.attributes import BLANK, NAME_ROLES, Attribute
from vsatool.linkage.grams import Hashes, combined, hashes_of
from vsatool.linkage.pairs import NOBODY
from vsatool.linkage.rows import DistinctRows
from vsatool.linkage.tables import Table, TableColumn, earlier_verdicts

_TELLING_ROLES = (*NAME_ROLES, "birth", "address", "place", "phone", "email", "variant")

_Spelling = Callable[[list[str]], list[str]]


class Copies(NamedTuple):
    """For each row of OTHER, the rows of TABLE that fit it best and equally well."""

    earliest: Ints  # or `NOBODY`
    counts: Ints
    things: Ints  # how many different ones they stand for, which share the probability


def telling_columns(table: Table, unpaired: Collection[TableColumn]) -> list[TableColumn]:
    """Those in which copies differ only if they are different things. An earlier `dedupe` has settled that already."""
    clusters = [table.columns[name] for name in earlier_verdicts(table) if name == "cluster"]
    return clusters or [column for column in unpaired if column.role in _TELLING_ROLES]


def copies_of(chosen: Ints, rows: DistinctRows, telling: Sequence[TableColumn]) -> Copies:
    """`chosen` has a distinct row, or `NOBODY`, for each row of OTHER.

    Copies that also have its punctuation go first, as King's College is not King College; then those with its capitals,
    and then those that also equal it in the columns that were set aside.
    """
    size = rows.start_of_other
    keys = np.concatenate([rows.of_row[:size], chosen]).astype(np.uint64)
    copies = _with_equal_keys(keys, size, telling)
    if copies.counts.max() <= 1:
        return copies
    of_text = [attribute for attribute in rows.attributes if attribute.values is None]
    stages: list[tuple[Sequence[Attribute], _Spelling]] = [(of_text, labels_of), (of_text, list), (rows.aside, list)]
    for attributes, spelt in stages:
        for attribute in attributes:
            keys = combined(keys, _hashes_of_rows(attribute, spelt))
        closer = _with_equal_keys(keys, size, telling)
        copies = Copies(*np.where(closer.counts > 0, closer, copies))
    return copies


def _hashes_of_rows(attribute: Attribute, spelt: _Spelling) -> Hashes:
    by_table = []
    for group in attribute.pairing.groups:
        hashes = [hashes_of(spelt(column.cells.distinct)).take(column.cells.codes) for column in group]
        by_table.append(np.sum(hashes, axis=0))
    return np.concatenate(by_table)


def _with_equal_keys(keys: Hashes, size: int, telling: Sequence[TableColumn]) -> Copies:
    """The first `size` keys are TABLE's."""
    groups = first_of_each(keys)
    of_table, of_other = groups[:size], groups[size:]
    counts = np.bincount(of_table, minlength=len(keys))
    things = np.ones(len(keys), int)
    copies = np.flatnonzero(counts.take(of_table) > 1)
    for column in telling if len(copies) else ():
        codes = Numbering().of(["", *column.texts])[1:].take(column.cells.codes[copies])
        filled = codes != BLANK
        owners, _ = np.unique([of_table[copies[filled]], codes[filled]], axis=1)
        things = np.maximum(things, np.bincount(owners, minlength=len(things)))
    earliest = np.where(of_other < size, of_other, NOBODY)
    return Copies(earliest, counts.take(of_other), things.take(of_other))
