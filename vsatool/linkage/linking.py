"""`join` and `dedupe`, from two tables or one to a decision for each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Floats, Ints
from vsatool.core.errors import VsaError, setting
from vsatool.core.parallel import Progress
from vsatool.linkage.clusters import Bonds
from vsatool.linkage.column_selection import UNRELATED, are_row_numbers, attribute_for, select_columns
from vsatool.linkage.decisions import Decisions, dedupe_decisions, join_decisions, things_among_copies
from vsatool.linkage.grams import combined
from vsatool.linkage.numerics import ALL_BUT_CERTAIN
from vsatool.linkage.pairing import Pairing, check_names, pair_columns, usable_columns
from vsatool.linkage.pairs import NOBODY, candidate_pairs
from vsatool.linkage.rows import DistinctRows, blocks_of, row_hashes
from vsatool.linkage.tables import Table, earlier_verdicts
from vsatool.linkage.weighing import Weighed, weighed
from vsatool.query.conditions import ColumnNames

_FEW_MATCHED = 0.2  # of the rows

ColumnPair = tuple[tuple[str, ...], ...]  # the columns of each table that are compared with each other


@dataclass(frozen=True, kw_only=True)
class LinkSettings:
    on: Sequence[str] = ()
    ignore: Sequence[str] = ()
    must_match: Sequence[str] = ()
    threshold: float = 0.5
    one_to_one: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise VsaError(f"{setting('threshold')} must be above 0 and at most 1, not {self.threshold}")
        object.__setattr__(self, "on", _as_names(self.on))
        object.__setattr__(self, "ignore", _as_names(self.ignore))
        object.__setattr__(self, "must_match", _as_names(self.must_match))


def _as_names(given: Sequence[object] | Mapping[object, object] | None) -> tuple[str, ...]:
    """One string stands for a list of one, and a mapping for its pairs. A data frame's labels may be numbers."""
    if given is None:
        return ()
    if isinstance(given, str | int):
        return (str(given),)
    if isinstance(given, Mapping):
        return tuple(f"{name}={other_name}" for name, other_name in given.items())
    return tuple(map(str, given))


@dataclass(frozen=True)
class Linkage:
    decisions: Decisions
    compared: list[str]  # a label for each column of the evidence, such as `name=first+last`
    left_out: dict[str, str]  # the reason for each label, but for what the user left out
    columns: Sequence[ColumnPair] = ()  # for each of `compared`
    notes: Sequence[str] = ()
    confirmed: Sequence[tuple[int, int]] = ()  # by the user's answers
    cluster_ids: list[str] | None = None  # for each row, where an earlier run's are kept
    changes: dict[str, int] | None = None  # how many rows are `kept`, `new` and `gone` since that run
    review: dict[str, int] | None = None  # how many questions are `answered` and `unanswered`


class Candidates(NamedTuple):
    """All that is known of the tables before the judge sees them."""

    rows: DistinctRows
    weighed: Weighed
    loose: list[list[str]]  # for each table, the columns that are neither paired nor ignored
    left_out: dict[str, str]
    things: Ints  # in a join, how many different ones each distinct row of TABLE stands for


def find_candidates(
    tables: Sequence[Table], settings: LinkSettings, progress: Progress | None = None, labels: Ints | None = None
) -> Candidates:
    begin("pairing columns", progress)
    required = _required_pairings(tables, settings)
    pairings = _with_required(pair_columns(tables, settings.on, settings.ignore), required)
    has_only_row_numbers = all(are_row_numbers(tables, pairing) and not pairing.is_ordered for pairing in pairings)
    if not pairings or (len(tables) == 2 and has_only_row_numbers):
        raise _nothing_to_compare(tables)
    rows, left_out = select_columns(tables, pairings, required=required, labels=labels)
    loose = _loose_columns(tables, pairings, settings.ignore)
    things = things_among_copies(tables[0], rows, loose[0] if rows.has_other else ())
    return Candidates(
        rows, weighed(rows, candidate_pairs(rows, progress), settings.one_to_one), loose, left_out, things
    )


def decide(candidates: Candidates, probabilities: Floats, settings: LinkSettings, bonds: Bonds) -> Decisions:
    rows, weighed = candidates.rows, candidates.weighed
    if not rows.has_other:
        return dedupe_decisions(rows, weighed, probabilities, settings.threshold, bonds)
    threshold, one_to_one = settings.threshold, settings.one_to_one
    return join_decisions(rows, weighed, probabilities, threshold, one_to_one, candidates.things, bonds.same)


def bound(candidates: Candidates, probabilities: Floats, settings: LinkSettings, bonds: Bonds) -> Floats:
    """An answered pair takes its answer, and otherwise equal rows match."""
    rows, pairs = candidates.rows, candidates.weighed.pairs
    probabilities = probabilities.copy()
    if rows.has_other or not rows.may_be_equal_by_chance:
        hashes = row_hashes(rows.attributes, rows.size)
        if rows.has_other and not settings.on:  # columns that the user named are all that counts
            hashes = combined(hashes, row_hashes(rows.aside, len(rows.of_row)).take(rows.first_copies))
        are_equal = (hashes.take(pairs.right) == hashes.take(pairs.left)) & (pairs.right != pairs.left)
        probabilities[are_equal] = np.maximum(probabilities[are_equal], ALL_BUT_CERTAIN)
    same, different = bonds.places(rows, pairs)
    probabilities[same], probabilities[different] = 1, 0
    return probabilities


def nothing_linked(tables: Sequence[Table], settings: LinkSettings) -> Linkage:
    """For tables of which one has no rows. The settings are checked all the same."""
    check_names(tables, settings.on, settings.ignore)
    _required_pairings(tables, settings)
    size = tables[-1].size
    nobody = np.full(size, NOBODY)
    return Linkage(Decisions(nobody, np.zeros(size), nobody, np.zeros((size, 0)), np.zeros(size)), [], {})


def blocks_in(tables: Sequence[Table], settings: LinkSettings) -> Ints:
    required = [attribute_for(tables, pairing) for pairing in _required_pairings(tables, settings)]
    return blocks_of(required, sum(table.size for table in tables))


def _required_pairings(tables: Sequence[Table], settings: LinkSettings) -> list[Pairing]:
    """The columns that must match are named as those of `on` are, and so have the same errors under another name."""
    if not settings.must_match:
        return []
    try:
        return pair_columns(tables, settings.must_match, settings.ignore)
    except VsaError as error:
        raise VsaError(error.message.marked.replace(setting("on"), setting("must_match"))) from None


def _with_required(pairings: list[Pairing], required: list[Pairing]) -> list[Pairing]:
    """A column that must match is compared too, so that its agreement counts."""
    paired = {name for pairing in pairings for name in pairing.groups[0]}
    required_groups = [pairing.groups for pairing in required]
    kept = list(pairings)
    for place, pairing in enumerate(pairings):
        if pairing.groups in required_groups:
            kept[place] = replace(pairing, is_ordered=True)
    return kept + [pairing for pairing in required if paired.isdisjoint(pairing.groups[0])]


def described(tables: Sequence[Table], settings: LinkSettings, candidates: Candidates, decisions: Decisions) -> Linkage:
    rows, left_out = candidates.rows, dict(candidates.left_out)
    notes = _notes_on_ties(tables[0], rows, decisions, candidates.things) if rows.has_other else []
    if rows.has_other and not settings.on:
        notes += _notes_on_few_matches(decisions, left_out, candidates.loose)
        for table, names in zip(tables, candidates.loose, strict=True):
            left_out |= dict.fromkeys(names, f"only in {table.name}")
    if not settings.on:
        for table in tables:
            left_out |= dict.fromkeys(earlier_verdicts(table), "from an earlier run")
    labels = [attribute.label for attribute in rows.attributes]
    columns = [attribute.names for attribute in rows.attributes]
    return Linkage(decisions, labels, left_out, columns, notes)


def _notes_on_ties(table: Table, rows: DistinctRows, decisions: Decisions, things: Ints) -> list[str]:
    has_candidate = decisions.compared_with != NOBODY
    chosen = rows.of_row[decisions.compared_with[has_candidate]]
    is_likely = decisions.scores[has_candidate] * things[chosen] >= 0.5
    shared = np.count_nonzero(is_likely & (things[chosen] > 1))
    taken = np.count_nonzero((decisions.partners[has_candidate] != NOBODY) & (rows.copies[chosen] > 1))
    notes = []
    if shared:
        notes.append(
            f"for {shared:,} of the rows, {table.name} has several that are equal in the paired columns and differ in "
            f"others, so they share the probability; pair more columns with {setting('on')}, or name those that do "
            f"not matter with {setting('ignore')}"
        )
    if taken:
        notes.append(
            f"for {taken:,} of the matched rows, {table.name} has several that are equal in the paired columns, and "
            f"the earliest was taken; if they are different things, pair more columns with {setting('on')}"
        )
    return notes


def _notes_on_few_matches(decisions: Decisions, left_out: Mapping[str, str], loose: Sequence[list[str]]) -> list[str]:
    has_unrelated = any(reason.startswith(UNRELATED) for reason in left_out.values())
    could_pair_more = all(loose) or has_unrelated
    if not could_pair_more or np.mean(decisions.partners != NOBODY) >= _FEW_MATCHED:
        return []
    return [f"few rows match, and some columns were not compared; if any belong together, use {setting('on')}"]


def begin(stage: str, progress: Progress | None) -> None:
    """For a stage that is one step."""
    if progress is not None:
        progress(stage, 0, 1)


def _loose_columns(tables: Sequence[Table], pairings: Sequence[Pairing], ignore: Sequence[str]) -> list[list[str]]:
    """For each table, those that are neither paired nor ignored."""
    loose = []
    for side, names in enumerate(usable_columns(tables, ignore)):
        paired = {name for pairing in pairings for name in pairing.groups[side]}
        loose.append([name for name in names if name not in paired])
    return loose


def _nothing_to_compare(tables: Sequence[Table]) -> VsaError:
    if len(tables) == 1:
        return VsaError(f"{setting('ignore')} leaves no column to compare")
    lists = [f"{table.name} has {ColumnNames(table.columns).listed()}" for table in tables]
    return VsaError(
        f"no columns pair up, by name or by their values; pair them with {setting('on')}: {'; '.join(lists)}"
    )
