"""Answers, and keeping the best k of scores that arrive in pieces."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vsatool.core.arrays import Array, ratio

if TYPE_CHECKING:
    import pandas as pd


class Hit(NamedTuple):
    key: str
    score: float
    item: int  # its place in the store, from 0
    fields: dict[str, str] | None = None  # a row's cells, as typed
    snippet: str | None = None
    extra: dict[str, Any] | None = None  # such as `count`, `gap` or `explain`


class Hits(list[Hit]):
    """Hits, best first, and what the search has to say about them."""

    measure = "exact"
    notes: tuple[str, ...] = ()  # words that were left out, or why nothing was found
    added: tuple[tuple[str, float], ...] = ()  # words that expansion added, with their weights
    key_column: str | None = None  # the field that the keys come from
    query_fields: dict[str, str] | None = None  # for `match`, the row that was looked for
    axes: tuple[tuple[str, str, str], ...] = ()  # label, role and name of what can be drawn on the αω plane

    @property
    def ascending(self) -> bool:
        """Whether a smaller score is better."""
        return self.measure == "ed"

    def to_frame(self) -> "pd.DataFrame":
        """Columns `rank`, `key` and `score`, any extras, then the snippet or the cells. A repeated name gets a `_`."""
        import pandas as pd

        rows = []
        for rank, hit in enumerate(self, 1):
            row: dict[str, Any] = {"rank": rank, "key": hit.key, "score": hit.score, **(hit.extra or {})}
            for name, cell in ({"snippet": hit.snippet} if hit.snippet is not None else hit.fields or {}).items():
                while name in row:
                    name += "_"
                row[name] = cell
            rows.append(row)
        return pd.DataFrame(rows, columns=None if rows else ["rank", "key", "score"])


def top(scores: Array, k: int) -> Array:
    """The places of the k highest scores, best first; ties go to the earlier place."""
    if len(scores) > max(2 * k, 256):
        places = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
        return places[np.argsort(-scores[places], kind="stable")[:k]]
    return np.argsort(-scores, kind="stable")[:k]


class Best:
    """The k best items so far. Its memory does not grow with the number of scores."""

    def __init__(self, k: int, ascending: bool = False, z_scores: bool = False) -> None:
        self._k, self._sign = k, -1 if ascending else 1
        self._items, self._scores = np.zeros(0, np.int64), np.zeros(0)
        self._moments = np.zeros(3) if z_scores else None

    def add(self, base: int, scores: Array, eligible: Array | None = None) -> None:
        """Items `base`, `base + 1` and so on, in rising order from call to call."""
        if self._moments is not None:
            self._moments += len(scores), scores.sum(), np.square(scores).sum()
        scores = scores if self._sign > 0 else -scores
        better = scores > (self._scores[-1] if len(self._scores) == self._k else -np.inf)
        places = np.flatnonzero(better if eligible is None else better & eligible)
        if len(places):
            items, kept = np.concatenate([self._items, base + places]), np.concatenate([self._scores, scores[places]])
            order = top(kept, self._k)
            self._items, self._scores = items[order], kept[order]

    def result(self) -> tuple[list[int], list[float]]:
        """With `z_scores`, scores are standard deviations above the mean of every item, eligible or not."""
        scores = self._scores * self._sign
        if self._moments is not None and len(scores):
            mean, square = self._moments[1:] / self._moments[0]
            scores = ratio(scores - mean, max(square - mean * mean, 0) ** 0.5)
        return self._items.tolist(), scores.tolist()


def shares(named: dict[str, float], most: int = 10) -> dict[str, float]:
    """The largest shares of a score, and the sum of the rest."""
    ranked = sorted((item for item in named.items() if item[1]), key=lambda item: -abs(item[1]))
    if len(ranked) > most + 1:
        ranked[most:] = [(f"({len(ranked) - most:,} others)", sum(share for _, share in ranked[most:]))]
    return dict(ranked)
