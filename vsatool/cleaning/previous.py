"""Clusters whose ids last: an earlier run's output says which rows were together, and only the new ones are linked."""

import os
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from vsatool.cleaning.linked_rows import flat_names
from vsatool.cleaning.refinding import counterparts, fingerprints
from vsatool.cleaning.stacking import with_rows_added
from vsatool.core.arrays import Floats, Ints, first_of_each
from vsatool.core.batch import Cells
from vsatool.core.errors import VsaError, setting, shown
from vsatool.linkage.attributes import attribute_of
from vsatool.linkage.bonds import Answer, Pair, Question, are_mixed
from vsatool.linkage.candidates import RowVectors
from vsatool.linkage.decisions import Decisions
from vsatool.linkage.grams import combined, hashes_of
from vsatool.linkage.linking import Linkage, Linker, LinkSettings
from vsatool.linkage.pairing import named_pairings, pair_columns
from vsatool.linkage.pairs import NOBODY
from vsatool.linkage.rows import blocks_of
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
    if not columns.keys() >= {"key", "cluster", "score"}:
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


class Updater(Linker):
    """Links only the new rows of one table, those that answers are about, and their neighbours.

    Rows that are gone take part too, after the table's own, so that an edited row can inherit its cluster.
    """

    def __init__(self, table: Table, previous: Previous, settings: LinkSettings, answers: Sequence[Answer]) -> None:
        self._table = table
        self._previous = previous
        places = counterparts(table, previous.cells, len(previous.scores), settings.ignore)
        gone = np.flatnonzero(places == NOBODY)
        if 0 < len(gone) == len(places):
            raise VsaError(
                f"{previous.name}: none of its rows is in {table.name}, so every id would be lost; "
                f"if a column changes in every row, name it with {setting('ignore')}"
            )
        places[gone] = table.size + np.arange(len(gone))
        self._old_clusters = np.full(table.size + len(gone), NOBODY)
        self._old_clusters[places] = previous.clusters.codes
        self._scores = np.zeros(len(self._old_clusters))
        self._scores[places] = previous.scores
        of_gone = {name: compacted(cells._replace(codes=cells.codes[gone])) for name, cells in previous.cells.items()}
        whole = with_rows_added(table, of_gone, len(gone))
        self._linked = self._to_link(whole, settings, answers)
        earlier = self._old_clusters[self._linked]
        super().__init__([whole.of_rows(self._linked)], settings, self._among_linked(answers), earlier)

    def _to_link(self, table: Table, settings: LinkSettings, answers: Sequence[Answer]) -> Ints:
        earlier = self._old_clusters
        is_new = earlier == NOBODY
        answered = [row for answer in answers for row in answer.pair]
        required = named_pairings([table], settings.must_match, settings.ignore, "must_match")
        may_split = np.isin(earlier, earlier[answered]) | are_mixed(earlier + 1, blocks_of(required, table.size))
        is_linked = is_new | may_split
        is_linked[_neighbours(table, settings, np.flatnonzero(is_new))] = True
        others = np.flatnonzero(~is_linked)
        by_cluster = others[np.argsort(earlier[others], kind="stable")]
        is_linked[by_cluster[: max(_LEAST_LINKED - np.count_nonzero(is_linked), 0)]] = True
        return np.flatnonzero(is_linked)

    def _among_linked(self, answers: Sequence[Answer]) -> list[Answer]:
        return [answer._replace(pair=self._renumbered(answer.pair)) for answer in answers]

    def _renumbered(self, pair: Pair) -> Pair:
        left, right = np.searchsorted(self._linked, pair).tolist()
        return left, right

    def _in_table(self, pair: Pair) -> Pair:
        return int(self._linked[pair[0]]), int(self._linked[pair[1]])

    def questions(self, answers: Sequence[Answer], listed: Collection[Pair]) -> Iterator[Question]:
        """Never on rows that are gone, nor on two of one old cluster, of which only a part may have been linked."""
        listed = set(map(self._renumbered, listed))
        for question in super().questions(self._among_linked(answers), listed):
            left, right = self._in_table(question.pair)
            were_together = self._old_clusters[left] == self._old_clusters[right] != NOBODY
            if max(left, right) < self._table.size and not were_together:
                yield question._replace(pair=(left, right))

    def linkage(self, answers: Sequence[Answer] = ()) -> Linkage:
        linkage = super().linkage(self._among_linked(answers))
        size = self._table.size
        groups = self._groups(linkage.decisions.partners)
        linkage.cluster_ids, notes = self._ids(groups)
        linkage.notes += notes
        linkage.decisions = self._decisions(linkage.decisions, first_of_each(groups[:size]))
        linkage.confirmed = list(map(self._in_table, linkage.confirmed))
        new = int(np.count_nonzero(self._old_clusters == NOBODY))
        linkage.previous = {"kept": size - new, "new": new, "gone": len(self._old_clusters) - size}
        return linkage

    def _groups(self, partners: Ints) -> Ints:
        """A number for each row's cluster. One that was not linked follows the rows of its old cluster that were."""
        of_old_clusters = len(partners) + np.arange(len(self._previous.clusters.distinct) + 1)
        of_old_clusters[self._old_clusters[self._linked]] = partners
        groups = of_old_clusters.take(self._old_clusters)
        groups[self._linked] = partners
        return groups

    def _ids(self, groups: Ints) -> tuple[list[str], list[str]]:
        """Each row's id, and notes on the old clusters that merged or split. An id stays with most of its rows."""
        size, old_ids = self._table.size, self._previous.clusters.distinct
        old_rows = np.flatnonzero(self._old_clusters != NOBODY)
        keys = groups[old_rows] * len(old_ids) + self._old_clusters[old_rows]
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
        earlier = self._old_clusters[:size]
        is_changed = (earlier == NOBODY) | (partners != first_of_each(earlier))
        is_changed |= (
            np.bincount(partners, minlength=size)[partners] != np.bincount(self._old_clusters + 1)[earlier + 1]
        )
        places = np.flatnonzero(self._linked < size)
        places = places[is_changed[self._linked[places]]]
        rows = self._linked[places]
        decisions = Decisions.blank(size, len(self.compared))._replace(partners=partners)
        decisions.scores[:] = self._scores[:size]
        compared_with = np.append(np.where(self._linked < size, self._linked, NOBODY), NOBODY)
        decisions.scores[rows] = linked.scores[places]
        decisions.compared_with[rows] = compared_with[linked.compared_with[places]]
        decisions.evidence[rows] = linked.evidence[places]
        decisions.overruling[rows] = linked.overruling[places]
        return decisions


def _neighbours(table: Table, settings: LinkSettings, rows: Ints) -> Ints:
    if not len(rows):
        return rows
    pairings = pair_columns([table], settings.on, settings.ignore)
    telling = [pairing for pairing in pairings if not pairing.are_row_numbers] or pairings
    vectors = RowVectors(list(map(attribute_of, telling)))
    nearest = vectors.nearest(rows, range(table.size), _NEIGHBOURS).rows
    return nearest[nearest != NOBODY]
