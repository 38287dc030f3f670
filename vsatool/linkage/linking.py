"""`join` and `dedupe`, from two tables or one to a decision for each row."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from vsatool.core.arrays import Floats, Ints
from vsatool.core.errors import VsaError, setting
from vsatool.core.parallel import Progress
from vsatool.linkage.attributes import Pairing
from vsatool.linkage.bonds import Answer, Bonds, Pair, Question, bonds_of
from vsatool.linkage.coincidence import is_coincidence
from vsatool.linkage.column_selection import UNRELATED, select_columns
from vsatool.linkage.copies import Copies, telling_columns
from vsatool.linkage.decisions import Decisions, dedupe_decisions, join_decisions
from vsatool.linkage.grams import combined
from vsatool.linkage.judge import judged
from vsatool.linkage.learning import taught, worth_asking
from vsatool.linkage.numerics import ALL_BUT_CERTAIN
from vsatool.linkage.pairing import named_pairings, pair_columns, unpaired, usable_columns
from vsatool.linkage.pairs import NOBODY, candidate_pairs
from vsatool.linkage.rows import blocks_of, row_hashes
from vsatool.linkage.tables import Table, earlier_verdicts
from vsatool.linkage.weighing import weighed
from vsatool.query.conditions import ColumnNames

_FEW_MATCHED = 0.2  # of the rows


@dataclass
class LinkSettings:
    on: Sequence[str] = ()
    ignore: Sequence[str] = ()
    must_match: Sequence[str] = ()
    threshold: float = 0.5
    one_to_one: bool = False
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise VsaError(f"{setting('threshold')} must be above 0 and at most 1, not {self.threshold}")
        self.on, self.ignore, self.must_match = map(_as_names, (self.on, self.ignore, self.must_match))


def _as_names(given: Sequence[object] | Mapping[object, object] | None) -> tuple[str, ...]:
    """One string stands for a list of one, and a mapping for its pairs. A data frame's labels may be numbers."""
    if given is None:
        return ()
    if isinstance(given, str | int):
        return (str(given),)
    if isinstance(given, Mapping):
        return tuple(f"{name}={other_name}" for name, other_name in given.items())
    return tuple(map(str, given))


@dataclass
class Linkage:
    decisions: Decisions
    compared: Sequence[Pairing] = ()  # one for each column of the evidence
    left_out: dict[str, str] = field(default_factory=dict)  # the reason for each label, but for the user's own choices
    notes: list[str] = field(default_factory=list)
    confirmed: Sequence[Pair] = ()  # the rows that the user's answers have linked
    cluster_ids: list[str] | None = None  # for each row, where an earlier run's are kept
    previous: dict[str, int] | None = None  # how many rows are `kept`, `new` and `gone` since that run
    review: dict[str, int] | None = None  # how many questions are `answered` and `unanswered`


class Linker:
    """Joins the second table to the first, or de-duplicates the only one.

    The pairs are judged once, and can then be decided under any answers. `earlier` is as in `Bonds`.
    """

    def __init__(
        self,
        tables: Sequence[Table],
        settings: LinkSettings,
        answers: Sequence[Answer] = (),
        earlier: Ints | None = None,
    ) -> None:
        self._tables, self._settings, self._earlier = tables, settings, earlier
        self.compared: list[Pairing] = []  # none, if a table has no rows
        required = named_pairings(tables, settings.must_match, settings.ignore, "must_match")
        named = named_pairings(tables, settings.on, settings.ignore, "on")
        if not all(table.size for table in tables):
            return
        self._begin("pairing columns")
        pairings = _with_required(named or pair_columns(tables, (), settings.ignore), required)
        blocks = blocks_of(required, sum(table.size for table in tables))
        while True:
            _check_something_is_paired(tables, pairings)
            self.rows, self._left_out = select_columns(pairings, blocks, self._labels(answers))
            if not is_coincidence(self.rows):
                break
            pairings = [pairing for pairing in pairings if pairing.label in self._left_out]
        self.compared = [attribute.pairing for attribute in self.rows.attributes]
        self._loose = [unpaired(columns, pairings) for columns in usable_columns(tables, settings.ignore)]
        self.weighed = weighed(self.rows, candidate_pairs(self.rows, settings.progress), settings.one_to_one)

    def _begin(self, stage: str) -> None:
        """Reports a stage that is one step."""
        if self._settings.progress is not None:
            self._settings.progress(stage, 0, 1)

    def _labels(self, answers: Sequence[Answer]) -> Ints | None:
        """Even equal rows of one table may have been told apart, by an answer or by the earlier run."""
        if len(self._tables) == 2:
            return None
        labels = np.zeros(self._tables[0].size, int) if self._earlier is None else self._earlier + 1
        answered = np.array([answer.pair for answer in answers], int)
        labels[answered] = labels.max() + 1 + answered
        return labels

    @cached_property
    def _judged(self) -> Floats:
        probabilities = judged(self.rows, self.weighed, self._settings.progress)
        self._begin("deciding")
        return probabilities

    def _probabilities(self, bonds: Bonds) -> Floats:
        """An answered pair takes its answer, and otherwise equal rows match."""
        rows, pairs = self.rows, self.weighed.pairs
        same, different = bonds.places(rows, pairs)
        probabilities = taught(self.weighed, self._judged, same, different)
        if rows.has_other or not rows.may_be_equal_by_chance:
            hashes = row_hashes(rows.attributes, rows.size)
            if rows.has_other and not self._settings.on:  # columns that the user named are all that counts
                hashes = combined(hashes, row_hashes(rows.aside, len(rows.of_row)).take(rows.first_copies))
            are_equal = (hashes.take(pairs.right) == hashes.take(pairs.left)) & (pairs.right != pairs.left)
            probabilities[are_equal] = np.maximum(probabilities[are_equal], ALL_BUT_CERTAIN)
        probabilities[same], probabilities[different] = 1, 0
        return probabilities

    def questions(self, answers: Sequence[Answer], listed: Collection[Pair]) -> Iterator[Question]:
        """The most instructive first, but for those that are `listed` or that follow from the answers."""
        if not self.compared:
            return
        rows, pairs = self.rows, self.weighed.pairs
        bonds, _ = bonds_of(answers, rows, self._settings.one_to_one, self._earlier)
        probabilities = self._probabilities(bonds)
        for place in worth_asking(rows, pairs, probabilities, bonds.on_distinct(rows), len(listed)):
            left, right = rows.first_copies.take([pairs.left[place], pairs.right[place]]).tolist()
            pair = left, right - rows.start_of_other
            is_listed_reversed = not rows.has_other and pair[::-1] in listed
            if pair not in listed and not is_listed_reversed:
                yield Question(pair, float(probabilities[place]))

    def linkage(self, answers: Sequence[Answer] = ()) -> Linkage:
        if not self.compared:
            return Linkage(Decisions.blank(self._tables[-1].size, 0))
        rows, settings = self.rows, self._settings
        bonds, notes = bonds_of(answers, rows, settings.one_to_one, self._earlier)
        probabilities = self._probabilities(bonds)
        if rows.has_other:
            telling = telling_columns(self._tables[0], self._loose[0])
            decisions, copies = join_decisions(
                rows, self.weighed, probabilities, settings.threshold, settings.one_to_one, telling, bonds.same
            )
            notes += self._notes_on_a_join(decisions, copies)
        else:
            decisions = dedupe_decisions(rows, self.weighed, probabilities, settings.threshold, bonds)
        return Linkage(decisions, self.compared, self._all_left_out(), notes, bonds.same.T.tolist())

    def _all_left_out(self) -> dict[str, str]:
        left_out = dict(self._left_out)
        if not self._settings.on:
            for table, columns in zip(self._tables, self._loose, strict=True):
                left_out |= {column.name: f"only in {table.name}" for column in columns}
            for table in self._tables:
                left_out |= dict.fromkeys(earlier_verdicts(table), "from an earlier run")
        return left_out

    def _notes_on_a_join(self, decisions: Decisions, copies: Copies) -> Iterator[str]:
        is_matched = decisions.partners != NOBODY
        is_likely = decisions.scores * copies.things >= 0.5
        several = f"{self._tables[0].name} has several that are equal in the paired columns"
        if shared := np.count_nonzero(is_likely & (copies.things > 1)):
            yield (
                f"for {shared:,} of the rows, {several} and differ in others, so they share the probability; "
                f"pair more columns with {setting('on')}, or name those that do not matter with {setting('ignore')}"
            )
        if taken := np.count_nonzero(is_matched & (copies.counts > 1)):
            yield (
                f"for {taken:,} of the matched rows, {several}, and the earliest was taken; "
                f"if they are different things, pair more columns with {setting('on')}"
            )
        has_unrelated = any(reason.startswith(UNRELATED) for reason in self._left_out.values())
        could_pair_more = not self._settings.on and (all(self._loose) or has_unrelated)
        if could_pair_more and is_matched.mean() < _FEW_MATCHED:
            yield f"few rows match, and some columns were not compared; if any belong together, use {setting('on')}"


def _with_required(pairings: list[Pairing], required: list[Pairing]) -> list[Pairing]:
    """A column that must match is compared too, so that its agreement counts."""
    paired = {column for pairing in pairings for column in pairing.groups[0]}
    required_groups = [pairing.groups for pairing in required]
    kept = list(pairings)
    for place, pairing in enumerate(pairings):
        if pairing.groups in required_groups:
            kept[place] = replace(pairing, is_named=True)
    return kept + [pairing for pairing in required if paired.isdisjoint(pairing.groups[0])]


def _check_something_is_paired(tables: Sequence[Table], pairings: Sequence[Pairing]) -> None:
    if len(tables) == 1 and not pairings:
        raise VsaError(f"{setting('ignore')} leaves no column to compare")
    is_any_telling = any(pairing.is_named or not pairing.are_row_numbers for pairing in pairings)
    if len(tables) == 2 and not is_any_telling:
        lists = [f"{table.name} has {ColumnNames(table.columns).listed()}" for table in tables]
        raise VsaError(
            f"no columns pair up, by name or by their values; pair them with {setting('on')}: {'; '.join(lists)}"
        )
