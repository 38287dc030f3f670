"""A user's answers about pairs of rows, and what follows from them for other pairs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vsatool.core.arrays import Ints
from vsatool.core.errors import first_few, setting
from vsatool.linkage.pairs import differ

Pair = tuple[int, int]  # rows from 0. In a join, the first is of TABLE and the second of OTHER


class Answer(NamedTuple):
    pair: Pair
    is_same: bool
    line: int  # of the review file


class Question(NamedTuple):
    pair: Pair
    score: float


def pairs_answered(answers: Iterable[Answer], is_same: bool) -> Ints:
    """(2, pairs)."""
    pairs = [answer.pair for answer in answers if answer.is_same == is_same]
    return np.array(pairs, int).reshape(-1, 2).T


def consistent(
    answers: Sequence[Answer], blocks: Ints, left_size: int | None, one_to_one: bool
) -> tuple[list[Answer], list[str]]:
    """The answers that are followed, and notes on the others.

    A wrong link does more harm than a missed one, so a yes gives way to any no, and to an earlier yes.
    `blocks` is (columns that must match, rows of all tables). `left_size` is that of TABLE in a join.
    """
    noes = [answer for answer in answers if not answer.is_same]
    kept: list[Answer] = []
    notes = []
    groups: dict[int, frozenset[int]] = {}
    for answer in answers:
        if not answer.is_same:
            continue
        left, right = answer.pair
        if left_size is None:
            rows = groups.get(left, frozenset([left])) | groups.get(right, frozenset([right]))
            rivals = _rivals_in_one_table(rows, kept, noes)
        else:
            rows = frozenset([left, left_size + right])
            rivals = list(_rivals_in_a_join(answer, kept, noes, one_to_one))
        codes = blocks[:, list(rows)]
        if rivals:
            lines = first_few([str(rival.line) for rival in rivals], 8)
            notes.append(f"the yes on line {answer.line} contradicts line {lines}, and was not followed")
        elif differ(codes, codes.max(axis=1, keepdims=True)).any():
            notes.append(f"the yes on line {answer.line} contradicts {setting('must_match')}, and was not followed")
        else:
            kept.append(answer)
            groups |= dict.fromkeys(rows, rows)
    return kept + noes, notes


def _rivals_in_one_table(rows: frozenset[int], yeses: Sequence[Answer], noes: Sequence[Answer]) -> list[Answer]:
    """Any no between these rows, and then the yeses that lead to it."""
    broken = [no for no in noes if rows.issuperset(no.pair)]
    return broken + [yes for yes in yeses if broken and rows.issuperset(yes.pair)]


def _rivals_in_a_join(
    answer: Answer, yeses: Sequence[Answer], noes: Sequence[Answer], one_to_one: bool
) -> Iterator[Answer]:
    left, right = answer.pair
    yield from (no for no in noes if no.pair == answer.pair)
    for yes in yeses:
        shares_left = one_to_one and yes.pair[0] == left
        shares_a_row = shares_left or yes.pair[1] == right
        if shares_a_row and yes.pair != answer.pair:
            yield yes
