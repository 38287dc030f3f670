"""From the probabilities of pairs to a decision for each row of the input."""

from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from vsatool.core.arrays import Floats, Ints, group_of
from vsatool.linkage.bonds import Bonds, bound_clusters
from vsatool.linkage.copies import Copies, copies_of
from vsatool.linkage.fellegi_sunter import Weighed
from vsatool.linkage.numerics import logit
from vsatool.linkage.pairs import NOBODY
from vsatool.linkage.rows import DistinctRows
from vsatool.linkage.tables import TableColumn
from vsatool.linkage.thinning import reunited


class Decisions(NamedTuple):
    """For each row of OTHER, or of the one table. Rows are numbered as in the input, from 0."""

    partners: Ints  # its row of TABLE, or `NOBODY`; or the first row of its cluster
    scores: Floats  # the probability of that; or, for a row that stands alone, that of its likeliest partner
    compared_with: Ints  # the row that `evidence` is about, or `NOBODY`
    evidence: Floats  # (rows, attributes), in nats
    overruling: Floats  # the nats that the judge added, where it and the tables' own model disagree on that pair

    @classmethod
    def blank(cls, size: int, width: int) -> "Decisions":
        """For rows that were compared with none."""
        evidence = np.zeros((size, width), np.float32)
        return cls(np.full(size, NOBODY), np.zeros(size), np.full(size, NOBODY), evidence, np.zeros(size))


def join_decisions(
    rows: DistinctRows,
    weighed: Weighed,
    probabilities: Floats,
    threshold: float,
    one_to_one: bool,
    telling: Sequence[TableColumn],
    same: Ints,
) -> tuple[Decisions, Copies]:
    """`same` is (2, pairs) of rows of TABLE and of OTHER that the user has matched."""
    pairs = weighed.pairs
    right_rows = rows.of_row[rows.of_row >= rows.right.start]
    # Between two rows that the judge is about as sure of, the tables' own model knows which is the closer.
    merits = probabilities + weighed.probabilities / 10
    best = _best_of_each(pairs.right, merits, rows.size).take(right_rows)
    copies = copies_of(_taken(pairs.left, best, NOBODY), rows, telling)
    scores = _taken(probabilities, best, 0) / copies.things
    partners = np.where(scores >= threshold, copies.earliest, NOBODY)
    partners[same[1]] = NOBODY
    if one_to_one:
        claim_order = np.argsort(-_taken(merits, best, 0), kind="stable")
        partners, scores = _each_partner_once(rows, partners, scores, claim_order, set(same[0].tolist()))
    partners[same[1]], scores[same[1]] = same[0], 1
    return Decisions(partners, scores, copies.earliest, *_explained(weighed, probabilities, best)), copies


def _each_partner_once(
    rows: DistinctRows, partners: Ints, scores: Floats, claim_order: Ints, taken: set[int]
) -> tuple[Ints, Floats]:
    """Where a partner is taken, its copies are handed out in their order."""
    free: dict[int, OrderedDict[int, None]] = defaultdict(OrderedDict)
    for row, distinct in enumerate(rows.of_row[rows.of_row < rows.left.stop].tolist()):
        if row not in taken:
            free[distinct][row] = None
    granted, scores = np.full(len(partners), NOBODY), scores.copy()
    for row in claim_order[partners[claim_order] != NOBODY].tolist():
        partner = partners.item(row)
        copies = free[rows.of_row.item(partner)]
        if partner in copies:
            copies.move_to_end(partner, last=False)
        if copies:
            granted[row], _ = copies.popitem(last=False)
        else:
            scores[row] = 0
    return granted, scores


def dedupe_decisions(
    rows: DistinctRows, weighed: Weighed, probabilities: Floats, threshold: float, bonds: Bonds
) -> Decisions:
    """`bonds` are on rows of the input."""
    pairs = weighed.pairs
    with_own_copies = pairs.right == pairs.left
    of_copies = np.ones(rows.size)  # the probability that a row's copies are one thing
    if rows.may_be_equal_by_chance:
        of_copies[pairs.right[with_own_copies]] = probabilities[with_own_copies]
    of_copies[rows.is_blank] = 0
    is_bound = np.zeros(rows.size, bool)
    is_bound[rows.of_row.take(bonds.rows)] = True
    of_copies[is_bound & (rows.copies > 1)] = 1
    # A row that stands for several things cannot be the same as another.
    probabilities = np.minimum(probabilities, np.minimum(of_copies.take(pairs.right), of_copies.take(pairs.left)))
    distinct_bonds = bonds.on_distinct(rows)
    clusters = bound_clusters(weighed.links(probabilities), threshold, rows.blocks, distinct_bonds)
    if bonds.earlier is None:  # or its clusters last
        clusters = reunited(rows, clusters, threshold, distinct_bonds.different)

    between_two = np.tile(np.flatnonzero(~with_own_copies), 2)
    ends = np.concatenate([pairs.right[~with_own_copies], pairs.left[~with_own_copies]])
    other_ends = np.roll(ends, len(ends) // 2)
    both_ways = probabilities.take(between_two)
    likeliest_cluster, scores = _likeliest_clusters(clusters, ends, other_ends, both_ways)
    into_it = np.flatnonzero(clusters.take(other_ends) == likeliest_cluster.take(ends))
    best = _taken(into_it, _best_of_each(ends[into_it], both_ways[into_it], rows.size), NOBODY).take(rows.of_row)
    decisions = Decisions(
        rows.first_copies.take(clusters).take(rows.of_row),
        scores.take(rows.of_row),
        _taken(rows.first_copies.take(other_ends), best, NOBODY),
        *_explained(weighed, probabilities, _taken(between_two, best, NOBODY)),
    )
    _settle_copies(rows, clusters, np.maximum(of_copies, is_bound), threshold, decisions)
    decisions.scores[bonds.same.ravel()] = 1
    return decisions


def _likeliest_clusters(clusters: Ints, ends: Ints, other_ends: Ints, probabilities: Floats) -> tuple[Ints, Floats]:
    """For each row its own cluster, or the nearest if it is alone; and its mean probability with the rows there."""
    size = len(clusters)
    sums = sparse.csr_array((probabilities + 1j, (ends, clusters.take(other_ends))), (size, size))
    row, cluster = group_of(sums.indptr), sums.indices
    means = sums.data.real / sums.data.imag
    best = _best_of_each(row, means + (cluster == clusters.take(row)), size)
    return _taken(cluster, best, NOBODY), _taken(means, best, 0)


def _settle_copies(
    rows: DistinctRows, clusters: Ints, of_copies: Floats, threshold: float, decisions: Decisions
) -> None:
    """Rows that are equal in every column are duplicates for certain, unless they are blank."""
    is_blank = (rows.is_blank & (of_copies == 0)).take(rows.of_row)
    are_several = (of_copies < threshold).take(rows.of_row)
    decisions.partners[are_several] = rows.first_identicals[are_several]
    decisions.partners[is_blank] = np.flatnonzero(is_blank)
    is_alone = np.bincount(clusters).take(clusters) == 1
    has_only_copies = (is_alone & (rows.copies > 1)).take(rows.of_row) & ~is_blank
    decisions.scores[has_only_copies] = of_copies.take(rows.of_row)[has_only_copies]
    decisions.scores[are_several & (np.bincount(decisions.partners).take(decisions.partners) > 1)] = 1
    decisions.compared_with[has_only_copies] = NOBODY
    decisions.evidence[has_only_copies] = 0


def _explained(weighed: Weighed, probabilities: Floats, chosen: Ints) -> tuple[Floats, Floats]:
    """The chosen pairs' evidence, and how far the judge overruled it."""
    final, own = _taken(probabilities, chosen, 0), _taken(weighed.probabilities, chosen, 0)
    disagree = (final >= 0.5) != (own >= 0.5)
    return _taken(weighed.evidence.T, chosen, 0), (logit(final) - logit(own)) * disagree


def _best_of_each(groups: Ints, values: Floats, group_count: int) -> Ints:
    """Where each group's greatest value first stands; `NOBODY` for a group that has none."""
    greatest = np.full(group_count, -np.inf)
    np.maximum.at(greatest, groups, values)
    leaders = np.flatnonzero(values == greatest.take(groups))[::-1]
    best = np.full(group_count, NOBODY)
    best[groups[leaders]] = leaders
    return best


def _taken(values: np.ndarray, places: Ints, otherwise: int) -> np.ndarray:
    taken = np.full((len(places), *values.shape[1:]), otherwise, values.dtype)
    taken[places != NOBODY] = values[places[places != NOBODY]]
    return taken
