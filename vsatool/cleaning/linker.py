"""Linking with a user at hand, who is asked questions and whose answers count."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from vsatool.cleaning.answers import Answer, Pair, Question, consistent, pairs_answered
from vsatool.cleaning.learning import taught, worth_asking
from vsatool.core.arrays import Floats, Ints
from vsatool.core.parallel import Progress
from vsatool.linkage.clusters import Bonds
from vsatool.linkage.judge import judged
from vsatool.linkage.linking import (
    Candidates,
    ColumnPair,
    Linkage,
    LinkSettings,
    begin,
    bound,
    decide,
    described,
    find_candidates,
    nothing_linked,
)
from vsatool.linkage.tables import Table


class Linker:
    """Joins the second table to the first, or de-duplicates the only one.

    The pairs are judged once, and can then be decided under any answers. `earlier` is as in `Bonds`.
    """

    def __init__(
        self,
        tables: Sequence[Table],
        settings: LinkSettings,
        answers: Sequence[Answer] = (),
        progress: Progress | None = None,
        earlier: Ints | None = None,
    ) -> None:
        self._tables, self._settings, self._earlier = tables, settings, earlier
        self._candidates: Candidates | None = None
        self.compared: list[ColumnPair] = []
        if not all(table.size for table in tables):
            return
        self._candidates = find_candidates(tables, settings, progress, self._labels(answers))
        self._judged = judged(self._candidates.rows, self._candidates.weighed, progress)
        self.compared = [attribute.names for attribute in self._candidates.rows.attributes]
        begin("deciding", progress)

    def _labels(self, answers: Sequence[Answer]) -> Ints | None:
        """Even equal rows of one table may have been told apart, by an answer or by the earlier run."""
        if len(self._tables) == 2:
            return None
        size = self._tables[0].size
        labels = np.zeros(size, int) if self._earlier is None else self._earlier + 1
        answered = np.array([answer.pair for answer in answers], int)
        labels[answered] = labels.max() + 1 + answered
        return labels

    def _taught(self, candidates: Candidates, answers: Sequence[Answer]) -> tuple[Floats, Bonds, list[str]]:
        """The pairs' probabilities in the light of the answers, what these bind, and notes on those set aside."""
        rows, weighed = candidates.rows, candidates.weighed
        left_size = self._tables[0].size if rows.has_other else None
        answers, notes = consistent(answers, rows.blocks[:, rows.of_row], left_size, self._settings.one_to_one)
        bonds = Bonds(pairs_answered(answers, True), pairs_answered(answers, False), self._earlier)
        probabilities = taught(weighed, self._judged, *bonds.places(rows, weighed.pairs))
        return bound(candidates, probabilities, self._settings, bonds), bonds, notes

    def linkage(self, answers: Sequence[Answer] = ()) -> Linkage:
        if self._candidates is None:
            return nothing_linked(self._tables, self._settings)
        probabilities, bonds, notes = self._taught(self._candidates, answers)
        decisions = decide(self._candidates, probabilities, self._settings, bonds)
        linkage = described(self._tables, self._settings, self._candidates, decisions)
        confirmed = [(left, right) for left, right in bonds.same.T.tolist()]
        return replace(linkage, notes=[*notes, *linkage.notes], confirmed=confirmed)

    def questions(self, answers: Sequence[Answer], listed: Collection[Pair]) -> Iterator[Question]:
        """The most instructive first, but for those that are `listed` or that follow from the answers."""
        if self._candidates is None:
            return
        rows, pairs = self._candidates.rows, self._candidates.weighed.pairs
        probabilities, bonds, _ = self._taught(self._candidates, answers)
        first_of_other = self._tables[0].size * rows.has_other
        for place in worth_asking(rows, pairs, probabilities, bonds.on_distinct(rows), len(listed)):
            left, right = rows.first_copies.take([pairs.left[place], pairs.right[place]]).tolist()
            pair = left, right - first_of_other
            is_listed_reversed = not rows.has_other and pair[::-1] in listed
            if pair not in listed and not is_listed_reversed:
                yield Question(pair, float(probabilities[place]))
