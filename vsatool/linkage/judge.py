"""The judge of pairs: two small forests that were trained on many other tables. `make judge` makes them.

One table cannot say whether its closest pairs are duplicates or look-alikes, but many tables can. The first forest
sees each pair's features. The second also sees what the first found in the rest of this table.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from vsatool.core.arrays import ArrayOf, Floats, Ints, offsets_of, ratio
from vsatool.core.parallel import Progress, spread, spread_with_progress
from vsatool.kernels.forest import forest_sums
from vsatool.kernels.halves import halved, widened
from vsatool.kernels.sparse import sparse_dots
from vsatool.linkage.attributes import NAME_ROLES
from vsatool.linkage.comparisons import EQUAL, LEVELS, NO_EVIDENCE, Levels
from vsatool.linkage.contradictions import ceilings
from vsatool.linkage.features import NAME_WORDS, Feature, PairFeatures, squashed
from vsatool.linkage.fellegi_sunter import Weighed
from vsatool.linkage.numerics import expit, logit
from vsatool.linkage.pairs import Ranking
from vsatool.linkage.rows import DistinctRows
from vsatool.linkage.tables import FEW_ROWS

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
        groups = [attribute.group for attribute in rows.attributes]
        return cls(pairs.right, pairs.left, pairs.levels, groups, rows.size, rows.has_other)

    def only(self, kept: Ints) -> "PairGraph":
        return self._replace(right=self.right[kept], left=self.left[kept], levels=self.levels[:, kept])


class FirstLook(NamedTuple):
    """What the first forest found in a run of pairs."""

    log_odds: Floats
    hopeful: Ints  # the places in the run of the pairs that get a second look
    halves: ArrayOf[np.float16]  # their features, with a single row for all those that are 0 throughout
    row_of_feature: Ints

    @classmethod
    def of(cls, features: Floats, log_odds: Floats) -> "FirstLook":
        own_log_odds = features[:, 0]
        hopeful = np.flatnonzero((log_odds > WORTH_A_SECOND_LOOK) | (own_log_odds > 0))
        halves = halved(features.T)
        is_present = halves.view(np.uint16).max(axis=1, initial=0) > 0
        sources = np.where(is_present, np.arange(len(halves)), is_present.argmin())
        kept, row_of_feature = np.unique(sources, return_inverse=True)
        return cls(log_odds, hopeful, halves[kept].take(hopeful, axis=1), row_of_feature)

    def features(self, numbers: slice | list[int] = slice(None)) -> Floats:
        """(features, hopeful pairs)."""
        return widened(self.halves[self.row_of_feature[numbers]])


def judged(rows: DistinctRows, weighed: Weighed, progress: Progress | None) -> Floats:
    """The probability that each pair is one thing."""
    judge = load_judge(PATH)
    features = PairFeatures(rows, weighed)
    looks = _first_looks(features, len(weighed.pairs), judge.first, progress)
    del features  # before the second look takes its own memory
    log_odds = second_look(PairGraph.of(rows, weighed), looks, judge.second)
    probabilities = expit(with_vote(rows, log_odds, weighed.probabilities))
    return np.minimum(probabilities, ceilings(rows, weighed.pairs, probabilities >= 0.5))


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


def _first_looks(features: PairFeatures, pair_count: int, forest: Forest, progress: Progress | None) -> list[FirstLook]:
    def look_at(start: int) -> FirstLook:
        some = features.of(slice(start, start + _PAIRS_AT_ONCE))
        return FirstLook.of(some, forest.log_odds(some))

    return spread_with_progress("judging", look_at, range(0, max(pair_count, 1), _PAIRS_AT_ONCE), progress)


def second_look(graph: PairGraph, looks: Sequence[FirstLook], forest: Forest) -> Floats:
    """The final log-odds of every pair."""
    context = context_features(graph, looks)
    starts = offsets_of([len(look.hopeful) for look in looks])

    def look_again(number: int) -> Floats:
        look, some = looks[number], slice(starts[number], starts[number + 1])
        by_feature = np.vstack([widened(look.halves), *(feature[some] for feature in context)])
        places = np.append(look.row_of_feature, len(look.halves) + np.arange(len(context)))
        its_forest = forest._replace(features=places.take(forest.features))
        log_odds = look.log_odds.copy()
        log_odds[look.hopeful] += its_forest.log_odds(by_feature.T)
        return log_odds

    return np.concatenate(spread(look_again, range(len(looks))))


def context_features(graph: PairGraph, looks: Sequence[FirstLook]) -> list[Floats]:
    """What the first forest's findings elsewhere in the table say of each hopeful pair."""
    starts = offsets_of([len(look.log_odds) for look in looks])
    graph = graph.only(np.concatenate([start + look.hopeful for start, look in zip(starts, looks, strict=False)]))
    log_odds = np.maximum(np.concatenate([look.log_odds[look.hopeful] for look in looks]), WORTH_A_SECOND_LOOK)
    probabilities = expit(log_odds)
    generators: list[Iterator[Feature]] = [
        iter([log_odds / 4, graph.is_join]),
        _rival_features(graph, log_odds, probabilities),
        _shared_neighbour_features(graph, probabilities),
        _usual_disagreement_features(graph, probabilities),
        _consensus_features(looks, probabilities),
        _usual_wording_features(looks, probabilities),
        _refitted_features(graph, probabilities),
    ]

    def for_each_pair(features: Iterator[Feature]) -> list[Floats]:
        return [np.broadcast_to(np.asarray(feature, np.float32), len(log_odds)) for feature in features]

    return list(chain.from_iterable(spread(for_each_pair, generators)))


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


def _consensus_features(looks: Sequence[FirstLook], probabilities: Floats) -> Iterator[Feature]:
    """How far the first forest bears out the tables' own model, in all and among the pairs that it rates alike."""
    own_log_odds, own_probabilities = np.hstack([look.features([0, 1]) for look in looks])
    both = own_probabilities @ probabilities
    yield (both + 0.5) / (own_probabilities.sum() + 1)
    yield (both + 0.5) / (probabilities.sum() + 1)
    bands = np.floor(4 * (own_log_odds - own_log_odds.min(initial=0))).astype(int)
    yield (np.bincount(bands, probabilities).take(bands) - probabilities + 0.5) / np.bincount(bands).take(bands)


def _usual_wording_features(looks: Sequence[FirstLook], probabilities: Floats) -> Iterator[Feature]:
    """How the names of the other likely matches differ. Whoever replaces a word of a name also mistypes some."""
    weights = (probabilities**2).astype(np.float32)
    others = np.maximum(weights.sum() - weights, 0) + 0.5
    numbers = [NAME_WORDS[name] for name in _WORDINGS]
    for has_it in np.hstack([look.features(numbers) > 0 for look in looks]):
        yield (weights @ has_it - weights * has_it) / others


def _refitted_features(graph: PairGraph, probabilities: Floats) -> Iterator[Feature]:
    """The columns' evidence again, with the first forest's findings for labels and the other pairs for look-alikes."""
    evidence = np.zeros(len(probabilities), np.float32)
    for levels in graph.levels:
        matches, pairs = np.bincount(levels, probabilities, LEVELS), np.bincount(levels, minlength=LEVELS)
        m, u = matches + 1, pairs - matches + 1
        weights = np.log(m / m.sum() * u.sum() / u)
        evidence += weights.astype(np.float32).take(levels)
    yield squashed(evidence)
    expected = probabilities.sum()
    prior_odds = (expected + 1) / (len(probabilities) - expected + 1)
    yield squashed(evidence + np.log(prior_odds))
