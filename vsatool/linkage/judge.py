"""The judge of pairs: two small forests that were trained on many other tables. `make judge` makes them.

One table cannot say whether its closest pairs are duplicates or look-alikes, but many tables can. The first forest
sees each pair's features. The second also sees what the first found in the rest of this table.
"""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from vsatool.core.arrays import ArrayOf, Floats, Ints, ratio
from vsatool.core.parallel import Progress, spread, threaded_map, tracked
from vsatool.kernels.forest import forest_sums
from vsatool.kernels.halves import halved, widened
from vsatool.kernels.sparse import sparse_dots
from vsatool.linkage.comparisons import EQUAL, LEVELS, NO_EVIDENCE, Levels
from vsatool.linkage.contradictions import ceilings
from vsatool.linkage.features import NAME_WORDS, Feature, PairFeatures, as_matrix, group_of_attribute, squashed
from vsatool.linkage.numerics import expit, logit
from vsatool.linkage.ranks import Ranking
from vsatool.linkage.rows import NAME_ROLES, DistinctRows
from vsatool.linkage.tables import FEW_ROWS
from vsatool.linkage.weighing import Weighed

PATH = Path(__file__).with_name("judge.npz")

WORTH_A_SECOND_LOOK = -7  # log-odds, by the first forest
_SUREST_VOTE = 4  # log-odds. At 7, the own model's vote merged relatives in made-up families
_PAIRS_AT_ONCE = 1 << 14  # with fewer, threads mostly wait for the GIL
_WORDINGS = ("count_min", "count_max", "typo", "short_form", "nickname", "marks_clash", "order_changed")
_TELLING_GROUPS = (NAME_ROLES, ("id",), ("birth", "time"), ("address", "place", "phone", "email"))


class Forest(NamedTuple):
    """Boosted oblivious trees. Each asks the same few questions in all its branches, so the answers number its leaf."""

    features: Ints  # (trees, depth)
    thresholds: Floats  # (trees, depth)
    leaves: Floats  # (trees, 2 ** depth), in log-odds

    def log_odds(self, features: Floats) -> Floats:
        """`features` is (pairs, features)."""
        return forest_sums(self.features, self.thresholds, self.leaves, features.T)


class Judge(NamedTuple):
    first: Forest
    second: Forest  # which adds to the first one's log-odds

    def save(self, path: Path) -> None:
        arrays: list[ArrayOf[Any]] = []
        for features, thresholds, leaves in self:
            arrays += [features.astype(np.int16), thresholds.astype(np.float32), leaves.astype(np.float16)]
        np.savez_compressed(path, *arrays)


@cache
def load_judge(path: Path) -> Judge:
    with np.load(path) as file:
        arrays = list(file.values())
    forests = arrays[:3], arrays[3:]
    return Judge(*(Forest(features, thresholds, leaves.astype(np.float32)) for features, thresholds, leaves in forests))


class PairGraph(NamedTuple):
    """All that the second forest needs of a table's pairs, beside the first one's findings."""

    right: Ints
    left: Ints
    levels: Levels
    groups: list[str]  # of the attributes
    size: int  # of the rows
    is_join: bool

    @classmethod
    def of(cls, rows: DistinctRows, weighed: Weighed) -> "PairGraph":
        pairs = weighed.pairs
        groups = list(map(group_of_attribute, rows.attributes))
        return cls(pairs.right, pairs.left, pairs.levels, groups, rows.size, rows.has_other)

    def only(self, kept: Ints) -> "PairGraph":
        return self._replace(right=self.right[kept], left=self.left[kept], levels=self.levels[:, kept])


class FirstLook(NamedTuple):
    log_odds: Floats
    hopeful: Ints  # the pairs that get a second look
    features: ArrayOf[Any]  # of those, in half precision

    @classmethod
    def of(cls, features: Floats, log_odds: Floats, start: int = 0) -> "FirstLook":
        own_log_odds = features[:, 0]
        hopeful = np.flatnonzero((log_odds > WORTH_A_SECOND_LOOK) | (own_log_odds > 0))
        return cls(log_odds, start + hopeful, halved(features.T).take(hopeful, axis=1).T)


def judged(rows: DistinctRows, weighed: Weighed, progress: Progress | None) -> Floats:
    """The probability that each pair is one thing."""
    judge = load_judge(PATH)
    features = PairFeatures(rows, weighed)
    first_look = _first_look(features, len(weighed.pairs), judge.first, progress)
    aligned = features.aligned
    del features  # before the second look takes its own memory
    log_odds = second_look(PairGraph.of(rows, weighed), first_look, judge.second)
    probabilities = expit(with_vote(rows, log_odds, weighed.probabilities))
    return np.minimum(probabilities, ceilings(rows, weighed.pairs, probabilities >= 0.5, aligned))


def with_vote(rows: DistinctRows, log_odds: Floats, own_probabilities: Floats) -> Floats:
    """The tables' own model gets up to half the vote, as far as the two find the same matches, and many.

    It knows these columns better than the judge does, unless it has taken look-alikes for the matches. In a join with
    no words to go by it gets its full half, since there the judge misses numbers that are a little off.
    """
    probabilities = expit(log_odds)
    found = max(probabilities.sum(), own_probabilities.sum())
    agreement = (probabilities @ own_probabilities) / (found + FEW_ROWS)
    has_no_words = rows.has_other and rows.attributes[rows.main].values is not None
    share = 0.5 if has_no_words else agreement**2 / 2
    own_log_odds = np.clip(logit(own_probabilities), WORTH_A_SECOND_LOOK, _SUREST_VOTE)
    return (1 - share) * log_odds + share * own_log_odds


def _first_look(features: PairFeatures, pair_count: int, forest: Forest, progress: Progress | None) -> FirstLook:
    def look_at(start: int) -> FirstLook:
        some = features.of(slice(start, start + _PAIRS_AT_ONCE))
        return FirstLook.of(some, forest.log_odds(some), start)

    starts = range(0, max(pair_count, 1), _PAIRS_AT_ONCE)
    return _joined(tracked("judging", threaded_map(look_at, starts), len(starts), progress), pair_count)


def _joined(looks: Iterator[FirstLook], pair_count: int) -> FirstLook:
    """Zeros take no memory until they are written, so features that this table lacks are not written."""
    first = next(looks)
    by_feature = np.zeros((first.features.shape[1], pair_count), np.float16)
    log_odds, hopeful, stop = [], [], 0
    for look in chain([first], looks):
        start, stop = stop, stop + len(look.hopeful)
        present = np.flatnonzero(look.features.view(np.uint16).max(axis=0, initial=0))
        by_feature[present, start:stop] = look.features.T[present]
        log_odds.append(look.log_odds)
        hopeful.append(look.hopeful)
    return FirstLook(np.concatenate(log_odds), np.concatenate(hopeful), by_feature[:, :stop].T)


def second_look(graph: PairGraph, first_look: FirstLook, forest: Forest) -> Floats:
    """The final log-odds of every pair."""
    log_odds = first_look.log_odds.copy()
    context = _context(graph, first_look)

    def look_at(start: int) -> None:
        some = slice(start, start + _PAIRS_AT_ONCE)
        by_feature = np.vstack([widened(first_look.features[some].T), *(feature[some] for feature in context)])
        log_odds[first_look.hopeful[some]] += forest.log_odds(by_feature.T)

    spread(look_at, range(0, len(first_look.hopeful), _PAIRS_AT_ONCE))
    return log_odds


def context_features(graph: PairGraph, first_look: FirstLook) -> Floats:
    """(hopeful pairs, features): what the first forest's findings elsewhere in the table say of each."""
    return as_matrix(_context(graph, first_look), len(first_look.hopeful))


def _context(graph: PairGraph, first_look: FirstLook) -> list[Floats]:
    """A feature of the whole table is broadcast, and so takes no memory."""
    graph = graph.only(first_look.hopeful)
    log_odds = np.maximum(first_look.log_odds[first_look.hopeful], WORTH_A_SECOND_LOOK)
    probabilities = expit(log_odds)
    generators = [
        _rival_features(graph, log_odds, probabilities),
        _shared_neighbour_features(graph, probabilities),
        _usual_disagreement_features(graph, probabilities),
        _consensus_features(first_look.features, probabilities),
        _usual_wording_features(first_look.features, probabilities),
        _refitted_features(graph, probabilities),
    ]
    features: list[Feature] = [log_odds / 4, graph.is_join]
    for some in spread(_in_single_precision, generators):
        features += some
    return [np.broadcast_to(np.asarray(feature, np.float32), len(log_odds)) for feature in features]


def _in_single_precision(features: Iterator[Feature]) -> list[Floats]:
    return [np.asarray(feature, np.float32) for feature in features]


def _rival_features(graph: PairGraph, log_odds: Floats, probabilities: Floats) -> Iterator[Feature]:
    """How each row's other pairs were judged, and those of all rows."""
    ranking = Ranking(graph.right, graph.left, log_odds - WORTH_A_SECOND_LOOK, graph.size)
    ends = graph.right, graph.left
    partners = np.bincount(np.concatenate(ends), np.tile(probabilities, 2), graph.size)
    leads, others = [], []
    for rows, ranks in zip(ends, ranking.ranks, strict=True):
        leads.append(squashed(log_odds - WORTH_A_SECOND_LOOK - ranking.value_at(rows, ranks == 0)))
        others.append(squashed(4 * (partners.take(rows) - probabilities)))
    for of_right, of_left in (leads, others):
        yield of_right if graph.is_join else np.minimum(of_right, of_left)
        yield of_left if graph.is_join else np.maximum(of_right, of_left)
    best = expit(ranking.value_at(np.arange(graph.size), 0) + WORTH_A_SECOND_LOOK)
    yield best.mean()
    yield squashed(50 * best.mean())
    yield (best @ best) / best.sum()
    yield squashed(partners.mean())


def _shared_neighbour_features(graph: PairGraph, probabilities: Floats) -> Iterator[Feature]:
    """How many of the rows that are likely the same as one of a pair are likely the same as the other too."""
    likely = probabilities > 0.5
    ends = graph.right[likely], graph.left[likely]
    links = sparse.csr_array((np.ones(len(ends[0]), bool), ends), (graph.size, graph.size))
    links = links + links.T
    shared = sparse_dots(links.indptr, links.indices, np.ones(graph.size), graph.right, graph.left)
    degrees = [np.diff(links.indptr).take(rows) - likely for rows in (graph.right, graph.left)]
    yield from (squashed(shared), ratio(shared, np.minimum(*degrees)), ratio(shared, np.maximum(*degrees)))


def _usual_disagreement_features(graph: PairGraph, probabilities: Floats) -> Iterator[Feature]:
    """How surprising it is that the columns agree so little, going by this table's other likely matches."""
    weights = probabilities**2
    surprises = np.zeros(graph.levels.shape, np.float32)
    for number, levels in enumerate(graph.levels):
        counts = np.bincount(levels, weights, LEVELS)[:NO_EVIDENCE]
        no_better = np.append(np.cumsum(counts), 0).take(levels) - weights
        share = (np.maximum(no_better, 0) + 0.5) / (np.maximum(counts.sum() - weights, 0) + 1)
        surprises[number] = -np.log(share) * (levels < EQUAL)
    yield squashed(np.minimum(weights.sum() - weights, 100))
    yield from (surprises.max(axis=0) / 3, squashed(surprises.sum(axis=0)))
    for groups in _TELLING_GROUPS:
        yield surprises[np.isin(graph.groups, groups)].max(axis=0, initial=0) / 3


def _consensus_features(features: Floats, probabilities: Floats) -> Iterator[Feature]:
    """How far the first forest bears out the tables' own model, in all and among the pairs that it rates alike."""
    own_log_odds, own_probabilities = features[:, :2].T.astype(np.float32)
    both = own_probabilities @ probabilities
    yield (both + 0.5) / (own_probabilities.sum() + 1)
    yield (both + 0.5) / (probabilities.sum() + 1)
    bands = np.floor(4 * (own_log_odds - own_log_odds.min(initial=0))).astype(int)
    yield (np.bincount(bands, probabilities).take(bands) - probabilities + 0.5) / np.bincount(bands).take(bands)


def _usual_wording_features(features: Floats, probabilities: Floats) -> Iterator[Feature]:
    """How the names of the other likely matches differ. Whoever replaces a word of a name also mistypes some."""
    weights = (probabilities**2).astype(np.float32)
    others = np.maximum(weights.sum() - weights, 0) + 0.5
    for name in _WORDINGS:
        has_it = features[:, NAME_WORDS[name]] > 0
        yield (weights @ has_it - weights * has_it) / others


def _refitted_features(graph: PairGraph, probabilities: Floats) -> Iterator[Feature]:
    """The columns' evidence again, with the first forest's findings for labels and the other pairs for look-alikes."""
    evidence = np.zeros(len(probabilities), np.float32)
    for levels in graph.levels:
        matches, pairs = np.bincount(levels, probabilities, LEVELS), np.bincount(levels, minlength=LEVELS)
        m, u = matches + 1, pairs - matches + 1
        evidence += np.log(m / m.sum() * u.sum() / u).astype(np.float32).take(levels)
    yield squashed(evidence)
    expected = probabilities.sum()
    prior_odds = (expected + 1) / (len(probabilities) - expected + 1)
    yield squashed(evidence + np.log(prior_odds))
