"""What `join` and `dedupe` give back: some rows of the input, what was decided about each, and a summary."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from vsatool.analysis.roles import NO_ROLE
from vsatool.core.arrays import ArrayOf, Floats, Ints
from vsatool.core.errors import Message
from vsatool.linkage.linking import Linkage
from vsatool.linkage.pairs import NOBODY
from vsatool.linkage.tables import Table

_DOUBTFUL_FROM, _DOUBTFUL_TO = 0.1, 0.9

Labels = ArrayOf[np.object_]  # one for each row, and then None, which is where `NOBODY` points
Explanation = dict[str, float | str]


class Result:
    """It is asked for a few rows at a time, so that the output need never be held whole."""

    def __init__(self, tables: Sequence[Table], linkage: Linkage, explain: bool, is_narrowed: bool) -> None:
        """`is_narrowed` gives back only a join's matched rows, or each cluster's fullest."""
        self.tables = tables[::-1]  # first the one whose rows are given back, and then any that stands beside it
        self.linkage = linkage
        self._decisions = linkage.decisions
        self._partners = partners = linkage.decisions.partners
        self._explain = explain
        self._is_join = len(tables) == 2
        self._is_matched = partners != NOBODY if self._is_join else np.bincount(partners)[partners] > 1
        self.rows: Ints = np.arange(self.tables[0].size)  # those that are given back
        if is_narrowed:
            self.rows = np.flatnonzero(self._is_matched) if self._is_join else _fullest_rows(tables[0], partners)

    def rows_in_tables(self, rows: Ints) -> list[Ints]:
        """For each of `tables`, its rows that go with these, or `NOBODY`."""
        return [rows, self._partners[rows]] if self._is_join else [rows]

    def cluster_ids(self, rows: Ints) -> list[str]:
        if self.linkage.cluster_ids is not None:
            return [self.linkage.cluster_ids[row] for row in rows.tolist()]
        return list(self._partner_keys[self._partners[rows]])

    def verdicts(self, rows: Ints) -> dict[str, list[Any]]:
        """The columns that are added to the tables' own."""
        columns: dict[str, list[Any]]
        if self._is_join:
            numbers = list(map(str, (rows + 1).tolist()))
            columns = {"query": numbers, "key": self._partner_keys[self._partners[rows]].tolist()}
        else:
            columns = {"key": self._keys[rows].tolist(), "cluster": self.cluster_ids(rows)}
        columns["score"] = self._decisions.scores[rows].tolist()
        if origins := self.tables[0].origins:
            columns["file"] = [origins.names[number] for number in origins.of_rows[rows].tolist()]
        if self._explain:
            columns["compared_with"] = self._distinct_keys[self._compared_with[rows]].tolist()
            columns["explain"] = list(self._explanations(rows))
        return columns

    def summary(self) -> dict[str, Any]:
        """The counts are of all the rows, also those that are not given back. docs/python.md names the entries."""
        scores, linkage, tables = self._decisions.scores, self.linkage, self.tables[::-1]
        matched = int(np.count_nonzero(self._is_matched))
        columns = [column for table in tables for column in table.columns.values()]
        notes = [note for table in tables for note in table.notes]
        origins = tables[0].origins
        extras = {"paired": origins and origins.paired, "review": linkage.review, "previous": linkage.previous}
        return {
            "rows": len(scores),
            "matched": matched,
            "unmatched": len(scores) - matched,
            "doubtful": int(np.count_nonzero((scores > _DOUBTFUL_FROM) & (scores < _DOUBTFUL_TO))),
            "clusters": None if self._is_join else len(np.unique(self._partners[self._is_matched])),
            "compared": [pairing.label for pairing in linkage.compared],
            "left_out": linkage.left_out,
            "roles": {column.name: column.role for column in columns if column.role != NO_ROLE},
            "notes": list(map(Message, notes + linkage.notes)),
            **{name: value for name, value in extras.items() if value},
        }

    @cached_property
    def _confirmed(self) -> dict[int, int]:
        """For each row that the user has matched, its partner in that answer."""
        pairs = self.linkage.confirmed
        partners = {right: left for left, right in pairs}
        return partners if self._is_join else partners | dict(pairs)

    @cached_property
    def _compared_with(self) -> Ints:
        """The model weighs only the first of equal rows, and a one-to-one join may hand out another.

        In a cluster of equal rows, the first is compared with the last, and the others with the first.
        """
        weighed_with, partners = self._decisions.compared_with, self._partners
        if self._is_join:
            return np.where(self._is_matched, partners, weighed_with)
        rows = np.arange(len(partners))
        last_rows = np.zeros(len(rows), int)
        np.maximum.at(last_rows, partners, rows)
        copies = np.where(rows == partners, last_rows, partners)
        compared_with = np.where(self._is_matched & (weighed_with == NOBODY), copies, weighed_with)
        compared_with[list(self._confirmed)] = list(self._confirmed.values())
        return compared_with

    @cached_property
    def _partner_keys(self) -> Labels:
        """In a join, a blank key would read as no match. In one table, no two clusters may have one name."""
        return self._told_apart(np.flatnonzero(self._keys == "") if self._is_join else np.unique(self._partners))

    @cached_property
    def _keys(self) -> Labels:
        return np.array([*self.tables[-1].keys(), None], object)

    @cached_property
    def _distinct_keys(self) -> Labels:
        return self._told_apart(range(self.tables[-1].size))

    def _told_apart(self, rows: Iterable[int]) -> Labels:
        """The keys, where any of `rows` whose key is blank or that of an earlier one has its number added."""
        stored_keys = self.tables[-1].stored_keys
        if stored_keys is None:
            return self._keys
        labels = self._keys.copy()
        all_keys, seen = set(stored_keys), {""}
        for row in rows:
            key = stored_keys[row]
            if key in seen:
                labels[row] = f"{key} (row {row + 1})".lstrip()
                while labels[row] in all_keys:
                    labels[row] += "_"
            seen.add(key)
        return labels

    def _explanations(self, rows: Ints) -> Iterator[Explanation]:
        labels = [pairing.label for pairing in self.linkage.compared]
        all_bits = _in_bits(self._decisions.evidence[rows])
        overrulings = _in_bits(self._decisions.overruling[rows])
        for row, bits, overruling in zip(rows.tolist(), all_bits, overrulings, strict=True):
            if row in self._confirmed:
                yield {"(review)": "same"}
            elif self._decisions.compared_with[row] != NOBODY:
                yield dict(zip(labels, bits, strict=True)) | ({"(judge)": overruling} if overruling else {})
            elif self._compared_with[row] == NOBODY:
                yield {}
            else:  # it is a duplicate without being weighed
                yield {"(previous)": "kept"} if self.linkage.previous else dict.fromkeys(labels, "equal")


def _in_bits(nats: Floats) -> Any:
    bits = nats.astype(float) / math.log(2)
    return (bits.round(2) + 0.0).tolist()  # adding turns -0.0 into 0.0


def _fullest_rows(table: Table, clusters: Ints) -> Ints:
    """Of each cluster, the first row with the most cells that are neither blank nor a placeholder."""
    filled = np.sum([column.per_row(map(bool, column.texts)) for column in table.columns.values()], axis=0)
    fullest_first = np.argsort(-filled, kind="stable")
    _, leaders = np.unique(clusters[fullest_first], return_index=True)
    return np.sort(fullest_first[leaders])
