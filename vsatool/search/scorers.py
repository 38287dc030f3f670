"""Scorers, filters and the one top-k.

Each part of a query becomes a scorer or a filter, and is asked about each segment.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from vsatool.core.arrays import Bools, Floats, Ints, ratio
from vsatool.query.tree import AnyOf, Clauses, Condition, Node, Options, Term

_SORTED_WHOLE = 256  # so few scores are sorted sooner than they are partitioned

_SEGMENTS_AT_ONCE = 16
_OVERSHOOT = 0.01  # the most that a bounded score lies below 0 or above 1


class Address(NamedTuple):
    segment: int
    record: int  # within the segment


class Segments:
    """Which records each segment holds. Segments go by their numbers, and records by theirs in the whole store."""

    def __init__(self, offsets: list[int]) -> None:
        self.offsets = offsets  # each segment's first record, and then the number of records

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def size(self, segment: int) -> int:
        return self.offsets[segment + 1] - self.offsets[segment]

    def address(self, record: int) -> Address:
        segment = bisect_right(self.offsets, record) - 1
        return Address(segment, record - self.offsets[segment])

    def grouped(self, records: Iterable[int]) -> dict[int, list[int]]:
        """For each segment that has some of these records, their numbers within it."""
        groups = defaultdict(list)
        for record in records:
            segment = bisect_right(self.offsets, record) - 1
            groups[segment].append(record - self.offsets[segment])
        return groups


class Ranking(NamedTuple):
    """Items and their scores, best first."""

    items: list[int]
    scores: list[float]


def top(scores: Floats, k: int) -> Ints:
    """The indexes of the k highest scores, best first. Ties go to the earlier one."""
    if len(scores) <= max(2 * k, _SORTED_WHOLE):
        return np.argsort(-scores, kind="stable")[:k]
    kth_best = np.partition(scores, -k)[-k]
    contenders = np.flatnonzero(scores >= kth_best)
    order = np.argsort(-scores[contenders], kind="stable")
    return contenders[order[:k]]


class Collector:
    """The k best items so far. Its memory does not grow with the number of scores."""

    def __init__(self, k: int, ascending: bool = False, z_scores: bool = False) -> None:
        self._k = k
        self._ascending = ascending
        self._moments = np.zeros(3) if z_scores else None  # the scores' count, sum and sum of squares
        self._items: list[Ints] = [np.zeros(0, np.int64)]
        self._merits: list[Floats] = [np.zeros(0)]  # the scores, negated if a smaller one is better
        self._waiting = 0  # items that have come since the best were last picked
        self._least = -np.inf  # the merit to beat

    def add(self, first_item: int, scores: Floats, eligible: Bools | None = None) -> None:
        """Takes the scores of a run of items. The runs must come in rising order."""
        if self._moments is not None:
            self._moments += (len(scores), scores.sum(), np.square(scores).sum())
        merits = -scores if self._ascending else scores
        is_contender = merits > self._least
        if eligible is not None:
            is_contender &= eligible
        contenders = np.flatnonzero(is_contender)
        if len(contenders):
            self._items.append(first_item + contenders)
            self._merits.append(merits[contenders])
            self._waiting += len(contenders)
        if self._waiting >= self._k:
            self._pick_best()

    def _pick_best(self) -> None:
        merits = np.concatenate(self._merits)
        best = top(merits, self._k)
        self._items, self._merits, self._waiting = [np.concatenate(self._items)[best]], [merits[best]], 0
        if len(best) == self._k:
            self._least = merits.item(best[-1])

    def ranking(self) -> Ranking:
        """With `z_scores`, scores are standard deviations above the mean of every item, eligible or not."""
        self._pick_best()
        (items,), (merits,) = self._items, self._merits
        scores = -merits if self._ascending else merits
        if self._moments is not None and len(scores):
            _, mean, mean_square = (self._moments / self._moments[0]).tolist()
            scores = ratio(scores - mean, math.sqrt(max(mean_square - mean * mean, 0)))
        return Ranking(items.tolist(), scores.tolist())


class Scores(NamedTuple):
    """The scores of one segment's records."""

    values: Floats
    scored: Bools | None = None  # which records have anything to score; None if all do


Scorer: TypeAlias = Callable[[int], Scores]
Filter: TypeAlias = Callable[[int], Bools]
Shortcut: TypeAlias = Callable[[int], Ranking | None]  # from k to the k best; None if it declines


class CellScorer(Struct, frozen=True):
    """A scorer that gives each record the score of its cell."""

    of_distinct_cells: Scorer
    codes: Callable[[int], Ints]

    def __call__(self, segment: int) -> Scores:
        values, scored = self.of_distinct_cells(segment)
        codes = self.codes(segment)
        return Scores(values.take(codes), None if scored is None else scored.take(codes))


class QueryPart(Struct, frozen=True):
    """One of the things that a query asks for. A score of 1 is a perfect fit."""

    name: str
    weight: float
    scorer: Scorer
    shortcut: Shortcut | None = None  # to what `rank` makes of the scorer, with no filter


def passing(filters: Sequence[Filter], segment: int, candidates: Bools | None = None) -> Bools | None:
    """The candidates that pass every filter; None if there is nothing to fail."""
    for passes in filters:
        passed = passes(segment)
        candidates = passed if candidates is None else candidates & passed
    return candidates


def rank(
    scorer: Scorer, filters: Sequence[Filter], segments: Segments, options: Options, threaded: bool = False
) -> Ranking:
    """Threads pay only for a scorer that spends long in the kernels, as one with many words does."""
    if threaded:
        from vsatool.core.parallel import spread  # which a query of words need not load
    collector = Collector(options.k, ascending=options.measure == "ed", z_scores=options.z_scores)
    numbers = list(segments)
    step = _SEGMENTS_AT_ONCE if threaded else 1
    for first in numbers[::step]:
        run = numbers[first : first + step]
        scores = spread(scorer, run) if threaded else map(scorer, run)
        for segment, (values, scored) in zip(run, scores, strict=True):
            collector.add(segments.offsets[segment], values, passing(filters, segment, scored))
    return collector.ranking()


def rank_parts(
    parts: Sequence[QueryPart], filters: Sequence[Filter], segments: Segments, options: Options, threaded: bool = False
) -> Ranking:
    """Ranks by the weighted mean of the parts."""
    shortcut = parts[0].shortcut
    if shortcut and len(parts) == 1 and not filters and not options.z_scores:
        ranking = shortcut(options.k)
        if ranking is not None:
            return ranking
    return rank(weighted_mean(parts), filters, segments, options, threaded)


def mask_of(filters: Sequence[Filter], segments: Segments, segment: int) -> Bools:
    """Whether each of a segment's records passes every filter."""
    passed = passing(filters, segment)
    return np.ones(segments.size(segment), bool) if passed is None else passed


def all_but(record: int, segments: Segments) -> Filter:
    address = segments.address(record)

    def passes(segment: int) -> Bools:
        passed = np.ones(segments.size(segment), bool)
        if segment == address.segment:
            passed[address.record] = False
        return passed

    return passes


def constant(segments: Segments) -> Scorer:
    """Scores every record 1, for a query that only filters."""
    return lambda segment: Scores(np.ones(segments.size(segment)))


def bounded(scorer: Scorer) -> Scorer:
    """Past 0 and 1, scores keep their order but gain next to nothing, or one outlier would drown the query's rest."""

    def score(segment: int) -> Scores:
        values, scored = scorer(segment)
        within = values.clip(0, 1)
        beyond = values - within
        return Scores(within + _OVERSHOOT * beyond / (1 + np.abs(beyond)), scored)

    return score


def best_score(scorer: Scorer, filters: Sequence[Filter], segments: Segments) -> float:
    """The highest score among the records that pass the filters, and at least 0."""
    passed = (scorer(segment).values[mask_of(filters, segments, segment)] for segment in segments)
    return max((float(values.max(initial=0)) for values in passed), default=0)


def share_of_best(scorer: Scorer, filters: Sequence[Filter], segments: Segments) -> Scorer:
    """Brings scores that have no upper limit to the span from 0 to 1."""
    kept = list(map(scorer, segments))
    best = best_score(kept.__getitem__, filters, segments)
    return lambda segment: Scores(ratio(kept[segment].values, best), kept[segment].scored)


def scaled(values: Callable[[int], Floats | Bools], factor: float) -> Scorer:
    return lambda segment: Scores(factor * values(segment).astype(float))


def summed(scorers: Sequence[Scorer]) -> Scorer:
    def score(segment: int) -> Scores:
        each = [scorer(segment).values for scorer in scorers]
        return Scores(reduce(np.add, each))

    return score


def weighted_mean(parts: Sequence[QueryPart]) -> Scorer:
    """A record that has nothing to score under any part is no hit."""
    if len(parts) == 1:
        return parts[0].scorer
    from vsatool.kernels.ranking import add_coded  # which brings the kernels of word search with it

    total_weight = sum(part.weight for part in parts)

    def score(segment: int) -> Scores:
        values, scored_by_any = parts[0].scorer(segment)
        total = values * parts[0].weight
        for part in parts[1:]:
            if scored_by_any is None and isinstance(part.scorer, CellScorer):  # no score need be spread over records
                cell_values = part.scorer.of_distinct_cells(segment).values
                add_coded(part.weight * cell_values, part.scorer.codes(segment), total)
                continue
            values, scored = part.scorer(segment)
            total += part.weight * values
            scored_by_any = _either(scored_by_any, scored)
        total /= total_weight
        return Scores(total, scored_by_any)

    return score


def averaged(queries: Sequence[Sequence[QueryPart]]) -> list[QueryPart]:
    """The parts of one query that scores the mean of several, and weighs what they do on average."""
    totals = [sum(part.weight for part in parts) for parts in queries]
    counting = [total for total in totals if total]
    joined = []
    for parts, total in zip(queries, totals, strict=True):
        scale = sum(counting) / len(counting) ** 2 / total if total else 0
        joined += [QueryPart(part.name, part.weight * scale, part.scorer) for part in parts]
    return joined


def any_of(filters: Sequence[Filter]) -> Filter:
    return lambda segment: np.logical_or.reduce([passes(segment) for passes in filters])


def _either(first: Bools | None, second: Bools | None) -> Bools | None:
    if first is None or second is None:
        return None
    either = first | second
    return None if either.all() else either


def shares_of_mean(parts: Sequence[QueryPart], records: Sequence[int], segments: Segments) -> list[dict[str, float]]:
    """For each record, what each part adds to its weighted mean."""
    return shares_of_sum(parts, records, segments, sum(part.weight for part in parts))


def shares_of_sum(
    parts: Sequence[QueryPart], records: Sequence[int], segments: Segments, divisor: float = 1
) -> list[dict[str, float]]:
    shares = {record: dict.fromkeys((part.name for part in parts), 0.0) for record in records}
    for segment, members in segments.grouped(records).items():
        for part in parts:
            values = part.scorer(segment).values
            for member in members:
                shares[segments.offsets[segment] + member][part.name] += values.item(member) * part.weight / divisor
    return [shares[record] for record in records]


def tree_filter(node: Node, leaf_filter: Callable[[Term | Condition], Filter], segments: Segments) -> Filter:
    """The logic of a query's tree, as a filter."""
    if isinstance(node, AnyOf) and len(node.options) == 1:
        return tree_filter(node.options[0], leaf_filter, segments)
    if isinstance(node, AnyOf):
        node = Clauses(optional=node.options)
    if not isinstance(node, Clauses):
        return leaf_filter(node)
    required = [tree_filter(child, leaf_filter, segments) for child in node.required]
    excluded = [tree_filter(child, leaf_filter, segments) for child in node.excluded]
    # Beside something that is required, optional clauses only add to the score.
    alternatives = [] if required else [tree_filter(child, leaf_filter, segments) for child in node.optional]

    def passes(segment: int) -> Bools:
        passed = np.full(segments.size(segment), not alternatives)
        for alternative in alternatives:
            passed |= alternative(segment)
        for requirement in required:
            passed &= requirement(segment)
        for exclusion in excluded:
            passed &= ~exclusion(segment)
        return passed

    return passes
