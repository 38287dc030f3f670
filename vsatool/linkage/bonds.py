"""What decisions must keep to: a user's answers about pairs of rows, and the clusters of an earlier run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from vsatool.core.arrays import Bools, Ints, first_of_each
from vsatool.core.errors import first_few, setting
from vsatool.linkage.clusters import Links, clusters_of, components, shared_codes
from vsatool.linkage.pairs import NOBODY, Pairs, differ
from vsatool.linkage.rows import DistinctRows

_BRIDGING = 0.99  # how sure a new row must be of two old clusters. At 0.5, nightly runs merged strangers

Pair = tuple[int, int]  # rows from 0. In a join, the first is of TABLE and the second of OTHER


class Answer(NamedTuple):
    pair: Pair
    is_same: bool
    line: int  # of the review file


class Question(NamedTuple):
    pair: Pair
    score: float


class Bonds(NamedTuple):
    same: Ints  # (2, pairs) of rows
    different: Ints
    earlier: Ints | None  # for each row, a number for its cluster in an earlier run, or `NOBODY`

    @property
    def rows(self) -> Ints:
        """Those that an answer or the earlier run is about."""
        old_rows = np.zeros(0, int) if self.earlier is None else np.flatnonzero(self.earlier != NOBODY)
        return np.concatenate([self.same.ravel(), self.different.ravel(), old_rows])

    def on_distinct(self, rows: DistinctRows) -> "Bonds":
        """The same bonds, which are on rows of the input, between the distinct rows."""
        first_rows = np.array([[0], [rows.start_of_other]])  # of each side's table
        earlier = None if self.earlier is None else self.earlier.take(rows.first_copies)
        return Bonds(rows.of_row.take(self.same + first_rows), rows.of_row.take(self.different + first_rows), earlier)

    def places(self, rows: DistinctRows, pairs: Pairs) -> tuple[Ints, Ints]:
        """Among the candidates, those that are answered yes and those that are answered no."""
        bonds = self.on_distinct(rows)
        same, different = (pairs.places_of(*np.sort(answered, axis=0)) for answered in (bonds.same, bonds.different))
        return same[same != NOBODY], different[different != NOBODY]


def bonds_of(
    answers: Sequence[Answer], rows: DistinctRows, one_to_one: bool, earlier: Ints | None
) -> tuple[Bonds, list[str]]:
    """The answers that are followed, and notes on the others.

    A wrong link does more harm than a missed one, so a yes gives way to any no, and to an earlier yes.
    """
    noes = [answer for answer in answers if not answer.is_same]
    yeses: list[Answer] = []
    notes = []
    groups: dict[int, frozenset[int]] = {}
    for answer in (answer for answer in answers if answer.is_same):
        left, right = answer.pair
        if rows.has_other:
            united = frozenset([left, rows.start_of_other + right])
            rivals = [no for no in noes if no.pair == answer.pair]
            rivals += [yes for yes in yeses if _claim_one_row(yes.pair, answer.pair, one_to_one)]
        else:
            united = groups.get(left, frozenset([left])) | groups.get(right, frozenset([right]))
            broken = [no for no in noes if united.issuperset(no.pair)]
            rivals = broken + [yes for yes in yeses if broken and united.issuperset(yes.pair)]
        codes = rows.blocks[:, rows.of_row.take(list(united))]
        if rivals:
            lines = first_few([str(rival.line) for rival in rivals], 8)
            notes.append(f"the yes on line {answer.line} contradicts line {lines}, and was not followed")
        elif differ(codes, codes.max(axis=1, keepdims=True)).any():
            notes.append(f"the yes on line {answer.line} contradicts {setting('must_match')}, and was not followed")
        else:
            yeses.append(answer)
            groups |= dict.fromkeys(united, united)
    return Bonds(_pairs_in(yeses), _pairs_in(noes), earlier), notes


def _claim_one_row(one: Pair, other: Pair, one_to_one: bool) -> bool:
    """Whether two pairs of a join cannot both be links."""
    shares_left = one_to_one and one[0] == other[0]
    shares_right = one[1] == other[1]
    return one != other and (shares_left or shares_right)


def _pairs_in(answers: Sequence[Answer]) -> Ints:
    return np.array([answer.pair for answer in answers], int).reshape(-1, 2).T


def bound_clusters(links: Links, threshold: float, blocks: Ints, bonds: Bonds) -> Ints:
    """For each row, the first of its cluster.

    A yes unites two whole clusters. Where that would unite rows that must differ, or one cluster has such rows,
    they are clustered afresh. Other clusters only take in new rows, and merge where one of those is like both.
    """
    size = blocks.shape[1]
    earlier = clusters_of(links, threshold, blocks) if bonds.earlier is None else bonds.earlier
    if bonds.earlier is None and not (bonds.same.size or bonds.different.size):
        return earlier
    is_new = earlier == NOBODY
    kept = np.array([np.flatnonzero(~is_new), first_of_each(earlier)[~is_new]])
    united = components(size, *np.hstack([kept, bonds.same]))
    is_reopened = are_mixed(united, blocks) | _hold_a_pair(united, bonds.different)
    start = components(size, *np.hstack([kept[:, ~is_reopened[kept[0]]], bonds.same]))
    is_free = is_new | is_reopened
    counts = is_free.take(links.firsts) | is_free.take(links.seconds) | _are_bridged(links, start, is_new)
    open_links = links._replace(probabilities=links.probabilities * counts)
    return clusters_of(open_links, threshold, blocks, start, bonds.different)


def are_mixed(groups: Ints, blocks: Ints) -> Bools:
    """For each row, whether its group has two values in a column that must match."""
    firsts = first_of_each(groups)
    return np.isin(groups, groups[differ(blocks, shared_codes(blocks, firsts)[:, firsts])])


def _hold_a_pair(groups: Ints, pairs: Ints) -> Bools:
    ones, others = groups.take(pairs)
    return np.isin(groups, ones[ones == others])


def _are_bridged(links: Links, clusters: Ints, is_new: Bools) -> Bools:
    """For each link, whether some new row is surely the same as rows of both its clusters."""
    size = len(clusters)
    likely = np.array([links.firsts, links.seconds])[:, links.probabilities >= _BRIDGING]
    rows, others = np.hstack([likely, likely[::-1]])
    from_new = is_new.take(rows)
    if not from_new.any():
        return np.zeros(len(links.firsts), bool)
    reach = sparse.csr_array((np.ones(from_new.sum()), (rows[from_new], clusters[others[from_new]])), (size, size))
    return (reach.T @ reach).tocsr()[clusters.take(links.firsts), clusters.take(links.seconds)] > 0
