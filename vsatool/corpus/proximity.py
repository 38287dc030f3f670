"""Documents in which words stand close, from their stored positions."""

from typing import NamedTuple

import numpy as np

from vsatool.arrays import Array
from vsatool.hits import top
from vsatool.text.ranking import Term, TextIndex


class Windows(NamedTuple):
    documents: Array
    scores: Array
    spans: Array  # the last word's position less the first's
    positions: Array  # (documents, words)


def closest_windows(text: TextIndex, terms: list[Term], within: int | None, k: int) -> Windows:
    """The k best documents that hold every term: tightest first, then in the typed order, then by BM25.

    The score carries that order: 1 / (1 + words in between + ½ if out of order + up to ¼ for low relevance).
    """
    distinct = list(dict.fromkeys(term.id for term in terms))
    ids, words = np.array(distinct, np.int32), [distinct.index(term.id) for term in terms]
    weights = text.idf(ids)[words] * [not term.is_stop for term in terms]
    count = len(words)
    best, scores = np.zeros((0, 3 + 2 * count), np.int64), np.zeros(0)
    for segment, base in enumerate(text.bases[:-1]):
        rows = text.windows(segment, ids, words)
        if within is not None:
            rows = rows[rows[:, 1] <= within]
        if not len(rows):
            continue
        relevance = (text.saturated(segment, rows[:, :1], rows[:, 3 + count :]) * weights).sum(axis=1)
        scores = np.concatenate([scores, 1 / (rows[:, 1] + (2 - count) + 0.5 * rows[:, 2] + 0.25 / (1 + relevance))])
        best = np.concatenate([best, rows])
        best[-len(rows) :, 0] += base
        if len(best) > 4 * k + 1000:
            kept = top(scores, k)
            best, scores = best[kept], scores[kept]
    kept = top(scores, k)
    best = best[kept]
    return Windows(best[:, 0], scores[kept], best[:, 1], best[:, 3 : 3 + count])
