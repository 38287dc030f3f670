"""Clusters whose ids last: an earlier run's output says which rows were together, and only the new ones are linked."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from vsatool.cleaning.answers import Answer, Pair, Question
from vsatool.cleaning.linked_rows import flat_names
from vsatool.cleaning.linker import Linker
from vsatool.cleaning.refinding import counterparts, fingerprints
from vsatool.cleaning.stacking import with_rows_added
from vsatool.core.arrays import Floats, Ints, first_of_each
from vsatool.core.batch import Cells
from vsatool.core.errors import VsaError, setting, shown
from vsatool.core.parallel import Progress
from vsatool.linkage.candidates import RowVectors
from vsatool.linkage.clusters import are_mixed
from vsatool.linkage.column_selection import are_row_numbers, attribute_for
from vsatool.linkage.decisions import Decisions
from vsatool.linkage.grams import combined, hashes_of
from vsatool.linkage.linking import ColumnPair, Linkage, LinkSettings, blocks_in
from vsatool.linkage.pairing import pair_columns
from vsatool.linkage.pairs import NOBODY
from vsatool.linkage.tables import Table, name_of
from vsatool.readers.formats.frame import is_frame
from vsatool.readers.settings import ReadingSettings
from vsatool.readers.tables import read_table
from vsatool.readers.typed_cells import compacted

_NEIGHBOURS = 6  # old rows that are linked beside each new one
_LEAST_LINKED = 2000  # rows, since the model learns what is usual from those that it sees


class Previous(NamedTuple):
    name: str
    clusters: Cells
    scores: Floats
    cells: dict[str, Cells]  # by the columns of today's table


def read_previous(source: Any, table: Table) -> Previous:
    if not (is_frame(source) or isinstance(source, str | os.PathLike)):
        raise VsaError(f"{setting('previous')} must be a path or a data frame, not {type(source).__name__!r}")
    name = name_of(source)
    columns = read_table(source, ReadingSettings(all_rows=True)).batch.columns
    if "cluster" not in columns or "score" not in columns or "key" not in columns:
        raise VsaError(
            f"{name}: {setting('previous')} needs the output of dedupe, with each row's key, cluster and score"
        )
    if "" in columns["cluster"].distinct:
        raise VsaError(f"{name}: a row has no cluster")
    verdicts = ["key", "cluster", "score", *["file"] * bool(table.origins)]
    verdicts += [verdict for verdict in ("compared_with", "explain") if "compared_with" in columns]
    (written,) = flat_names(verdicts, [list(table.columns)])
    cells = {}
    for own, flat in zip(table.columns, written, strict=True):
        found = next((header for header in (f"fields.{own}", flat) if header in columns), None)
        if found is not None:
            cells[own] = columns[found]
    if not cells:
        raise VsaError(f"{name}: has none of the columns of {table.name}; is it another table's output?")
    return Previous(name, columns["cluster"], _scores(columns["score"], name), cells)


def _scores(cells: Cells, name: str) -> Floats:
    scores = []
    for cell in cells.distinct:
        try:
            scores.append(float(cell.replace(",", ".")))
        except ValueError:
            raise VsaError(f"{name}: a row has the score {shown(cell)}, which is no number") from None
    return np.array(scores).take(cells.codes)


class Updater:
    """Does what `Linker` does, for the new rows of one table, those that answers are about, and their neighbours.

    Rows that are gone take part too, after the table's own, so that an edited row can inherit its cluster.
    """

    def __init__(
        self,
        table: Table,
        previous: Previous,
        settings: LinkSettings,
        answers: Sequence[Answer],
        progress: Progress | None,
    ) -> None:
        self._table = table
        self._previous = previous
        places = counterparts(table, previous.cells, len(previous.scores))
        gone = np.flatnonzero(places == NOBODY)
        if 0 < len(gone) == len(places):
            raise VsaError(f"{previous.name}: none of its rows is in {table.name}, so every id would be lost")
        places[gone] = table.size + np.arange(len(gone))
        self._earlier = np.full(table.size + len(gone), NOBODY)
        self._earlier[places] = previous.clusters.codes
        self._scores = np.zeros(len(self._earlier))
        self._scores[places] = previous.scores
        of_gone = {name: compacted(cells._replace(codes=cells.codes[gone])) for name, cells in previous.cells.items()}
        whole = with_rows_added(table, of_gone, len(gone))
        self._rows = self._rows_to_link(whole, settings, answers)
        some = whole.of_rows(self._rows)
        self._linker = Linker([some], settings, self._among_linked(answers), progress, self._earlier[self._rows])

    def _rows_to_link(self, table: Table, settings: LinkSettings, answers: Sequence[Answer]) -> Ints:
        earlier = self._earlier
        is_new = earlier == NOBODY
        answered = [row for answer in answers for row in answer.pair]
        may_split = np.isin(earlier, earlier[answered]) | are_mixed(earlier + 1, blocks_in([table], settings))
        is_linked = is_new | may_split
        is_linked[_neighbours(table, settings, np.flatnonzero(is_new))] = True
        others = np.flatnonzero(~is_linked)
        by_cluster = others[np.argsort(earlier[others], kind="stable")]
        is_linked[by_cluster[: max(_LEAST_LINKED - np.count_nonzero(is_linked), 0)]] = True
        return np.flatnonzero(is_linked)

    def _among_linked(self, answers: Sequence[Answer]) -> list[Answer]:
        return [answer._replace(pair=pair) for answer in answers if (pair := self._renumbered(answer.pair))]

    def _renumbered(self, pair: Pair) -> Pair:
        left, right = np.searchsorted(self._rows, pair).tolist()
        return left, right

    @property
    def compared(self) -> Sequence[ColumnPair]:
        return self._linker.compared

    def questions(self, answers: Sequence[Answer], listed: Collection[Pair]) -> Iterator[Question]:
        """Never on rows that are gone, nor on two of one old cluster, of which only a part may have been linked."""
        listed = set(filter(None, map(self._renumbered, listed)))
        for question in self._linker.questions(self._among_linked(answers), listed):
            left, right = self._rows.take(question.pair).tolist()
            were_together = self._earlier[left] == self._earlier[right] != NOBODY
            if max(left, right) < self._table.size and not were_together:
                yield question._replace(pair=(left, right))

    def linkage(self, answers: Sequence[Answer]) -> Linkage:
        linked = self._linker.linkage(self._among_linked(answers))
        size = self._table.size
        groups = self._groups(linked.decisions.partners)
        ids, notes = self._ids(groups)
        decisions = self._decisions(linked.decisions, first_of_each(groups[:size]))
        new = int(np.count_nonzero(self._earlier == NOBODY))
        changes = {"kept": size - new, "new": new, "gone": len(self._earlier) - size}
        confirmed = [(int(self._rows[left]), int(self._rows[right])) for left, right in linked.confirmed]
        return replace(
            linked,
            decisions=decisions,
            notes=[*linked.notes, *notes],
            confirmed=confirmed,
            cluster_ids=ids,
            changes=changes,
        )

    def _groups(self, partners: Ints) -> Ints:
        """A number for each row's cluster. One that was not linked follows the rows of its old cluster that were."""
        of_old_clusters = len(partners) + np.arange(len(self._previous.clusters.distinct) + 1)
        of_old_clusters[self._earlier[self._rows]] = partners
        groups = of_old_clusters.take(self._earlier)
        groups[self._rows] = partners
        return groups

    def _ids(self, groups: Ints) -> tuple[list[str], list[str]]:
        """Each row's id, and notes on the old clusters that merged or split. An id stays with most of its rows."""
        size, old_ids = self._table.size, self._previous.clusters.distinct
        old_rows = np.flatnonzero(self._earlier != NOBODY)
        keys = groups[old_rows] * len(old_ids) + self._earlier[old_rows]
        keys, numbers = np.unique(keys, return_inverse=True)
        rows_still_there = np.bincount(numbers, old_rows < size)
        is_in_use = np.isin(keys // len(old_ids), groups[:size])
        overlaps = np.divmod(keys[is_in_use][np.argsort(-rows_still_there[is_in_use], kind="stable")], len(old_ids))
        ids: dict[int, str] = {}
        given, moves = set(), []
        for group, old in zip(*(side.tolist() for side in overlaps), strict=True):
            if group in ids or old in given:
                moves.append((old, group))
            else:
                ids[group] = old_ids[old]
                given.add(old)
        ids |= self._fresh_ids(groups[:size], ids)
        notes = []
        for old, group in moves:
            change = "split, and some of its rows are now in" if old in given else "merged into"
            notes.append(f"cluster {old_ids[old]} {change} cluster {ids[group]}")
        return [ids[group] for group in groups[:size].tolist()], notes

    def _fresh_ids(self, groups: Ints, ids: Collection[int]) -> dict[int, str]:
        """Hashes, since the output does not say which numbers were used by clusters that have gone since."""
        distinct, rows = np.unique(groups, return_index=True)
        is_fresh = ~np.isin(distinct, list(ids))
        rows = rows[is_fresh]
        cells = fingerprints(self._table.of_rows(rows), list(self._table.columns))
        history = hashes_of([" ".join(self._previous.clusters.distinct)])
        hashes = combined(combined(cells, rows.astype(np.uint64)), history)
        words = (f"c{value:016x}"[:13] for value in combined(hashes, hashes).tolist())
        return dict(zip(distinct[is_fresh].tolist(), words, strict=True))

    def _decisions(self, linked: Decisions, partners: Ints) -> Decisions:
        """A row keeps its score while its cluster has the same rows."""
        size = self._table.size
        earlier = self._earlier[:size]
        is_changed = (earlier == NOBODY) | (partners != first_of_each(earlier))
        is_changed |= np.bincount(partners, minlength=size)[partners] != np.bincount(self._earlier + 1)[earlier + 1]
        places = np.flatnonzero(self._rows < size)
        places = places[is_changed[self._rows[places]]]
        rows = self._rows[places]
        evidence = np.zeros((size, linked.evidence.shape[1]), np.float32)
        decisions = Decisions(partners, self._scores[:size].copy(), np.full(size, NOBODY), evidence, np.zeros(size))
        compared_with = np.append(np.where(self._rows < size, self._rows, NOBODY), NOBODY)
        decisions.scores[rows] = linked.scores[places]
        decisions.compared_with[rows] = compared_with[linked.compared_with[places]]
        decisions.evidence[rows] = linked.evidence[places]
        decisions.overruling[rows] = linked.overruling[places]
        return decisions


def _neighbours(table: Table, settings: LinkSettings, rows: Ints) -> Ints:
    if not len(rows):
        return rows
    pairings = pair_columns([table], settings.on, settings.ignore)
    telling = [pairing for pairing in pairings if not are_row_numbers([table], pairing)] or pairings
    vectors = RowVectors([attribute_for([table], pairing) for pairing in telling])
    nearest = vectors.nearest(rows, range(table.size), _NEIGHBOURS).rows
    return nearest[nearest != NOBODY]
