"""Exact row similarity: the model without crosstalk. A row's score is the weighted mean of a query's criteria."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from vsatool.analysis.dates import Period
from vsatool.core.arrays import Array, ratio
from vsatool.table.columns import label_of
from vsatool.table.rows import Rows

Scored = tuple[Array, Array | None]  # a group's scores, and which rows have anything to score; None if all do
_OVERSHOOT = 0.01


class Criterion(NamedTuple):
    name: str
    weight: float
    scores: Callable[[int], Scored]  # for a group; 1 is a perfect fit


def _by_cell(rows: Rows, number: int, score: Callable[[int], Array], blank: float = 0) -> Criterion:
    """`score` rates a group's distinct cells."""

    def scores(group: int) -> Scored:
        empty, codes = np.isnan(rows.values(number, group)), rows.codes(number, group)
        return np.where(empty, blank, score(group)).take(codes), (~empty).take(codes) if empty.any() else None

    return Criterion(rows.names[number], rows.columns[number].weight, scores)


def near_value(rows: Rows, number: int, period: Period) -> Criterion:
    """1 − |Δ| / range for a graded column, and equality for any other."""
    column = rows.columns[number]
    if not column.graded:
        return _by_cell(rows, number, lambda group: rows.values(number, group) == period[0])
    scale = column.scale
    first, last = scale.transform(np.array(period))

    def closeness(values: Array) -> Array:
        return 1 - np.maximum(np.maximum(first - values, values - last), 0) / scale.span

    # A blank must not beat a value within the range, however far outside it the query lies.
    blank = min(0, closeness(np.array([scale.low, scale.high])).min())
    return _by_cell(rows, number, lambda group: closeness(scale.transform(rows.values(number, group))), blank)


def near_text(rows: Rows, number: int, text: str) -> Criterion:
    """1 − edit distance / length for a text column, and the cosine of weighted words for a document column."""
    if rows.columns[number].kind == "document":
        index = rows.text(number)
        weighted = index.weighted(index.terms(text), cosine=True)
        filled = _by_cell(rows, number, lambda _: np.zeros(1))
        return filled._replace(scores=lambda group: (index.scores(group, weighted), filled.scores(group)[1]))
    from rapidfuzz import distance, process

    def similarity(group: int) -> Array:
        labels = list(map(label_of, rows.cells(number, group)))
        return process.cdist([label_of(text)], labels, scorer=distance.OSA.normalized_similarity, dtype=np.float64)[0]

    return _by_cell(rows, number, similarity)


def near(rows: Rows, number: int, text: str) -> Criterion:
    column = rows.columns[number]
    if column.kind in ("text", "document"):
        return near_text(rows, number, text)
    return near_value(rows, number, column.required_period(text))


def extreme(rows: Rows, number: int, high: bool) -> Criterion:
    """The value's place in the range, from the other end."""
    scale = rows.columns[number].scale

    def height(group: int) -> Array:
        position = scale.position(rows.values(number, group))
        return position if high else 1 - position

    return bounded(_by_cell(rows, number, height))


def bounded(criterion: Criterion) -> Criterion:
    """Past 0 and 1, scores keep their order but gain next to nothing, or one outlier would drown the query's rest."""

    def scores(group: int) -> Scored:
        found, filled = criterion.scores(group)
        within = found.clip(0, 1)
        beyond = found - within
        return within + _OVERSHOOT * beyond / (1 + np.abs(beyond)), filled

    return criterion._replace(scores=scores)


def like_row(rows: Rows, row: int) -> dict[int, Criterion]:
    """A criterion for each encoded column that the row fills."""
    found = {}
    for number, column in enumerate(rows.columns):
        if column.encoded and not np.isnan(value := rows.value(number, row)):
            worded = column.kind in ("text", "document")
            found[number] = (
                near_text(rows, number, rows.cell(number, row)) if worded else near_value(rows, number, (value, value))
            )
    return found


def words(rows: Rows, numbers: Sequence[int], text: str, eligible: Callable[[int], Array | None]) -> Criterion:
    """BM25 as a share of the best eligible row's, so that it runs from 0 to 1 like the rest.

    Cells are short, and BM25 alone would put "Bride Wars" above a long title with both of "star wars". So it is
    multiplied by the number of words that the row holds, and a word counts once, in the column where it fits best,
    and is only as rare as in the column where it is commonest.
    """
    indexes = [rows.text(number) for number in numbers]
    queries = []  # for each word, its query in each column that holds it
    for terms, times in Counter(zip(*(index.terms(text) for index in indexes), strict=True)).items():
        own = {n: index.weighted([term]) for n, index, term in zip(numbers, indexes, terms, strict=True)}
        if own := {n: query for n, query in own.items() if len(query.ids)}:
            rarity = times * min(query.weights for query in own.values())
            queries.append({n: query._replace(weights=rarity * rows.columns[n].weight) for n, query in own.items()})

    def in_column(number: int, group: int, query: Any) -> Array:
        found = rows.text(number).scores(group, query)
        return found.take(rows.codes(number, group)) if rows.columns[number].kind == "category" else found

    def bm25(group: int) -> Array:
        total, held = np.zeros((2, rows.size(group)))
        for word in queries:
            found = np.max([in_column(number, group, query) for number, query in word.items()], axis=0)
            total += found
            held += found > 0
        return total * held

    best = 0.0
    for group in rows.groups:
        mask = eligible(group)
        best = max(best, bm25(group).max(initial=0, where=True if mask is None else mask))

    def scores(group: int) -> Scored:
        found = ratio(bm25(group), best)
        return found, found > 0

    return Criterion("words", max(rows.columns[number].weight for number in numbers), scores)


def weighted_mean(criteria: Sequence[Criterion], group: int) -> Scored:
    """A row that has nothing to score under any criterion is no hit."""
    total, filled = criteria[0].scores(group)
    total = total * criteria[0].weight
    for criterion in criteria[1:]:
        scores, present = criterion.scores(group)
        total += scores if criterion.weight == 1 else criterion.weight * scores
        filled = None if filled is None or present is None else filled | present
    total /= sum(criterion.weight for criterion in criteria)
    return total, filled
