"""What tables and corpora share: a graded vector for each item, and by default the source beside it."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vsatool.core.arrays import Array
from vsatool.core.errors import VsaError
from vsatool.index import Index, Query
from vsatool.search.hits import Best, Hits
from vsatool.store.reader import Store

if TYPE_CHECKING:
    from vsatool.algebra import Space
    from vsatool.store.vectors import StoredVectors

Ranking = tuple[list[int], list[float]]
Stretch = tuple[int, int, Array | None]  # a range of items, and which of them may be hits


class GradedIndex(Index):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.has_source = not store.settings["vectors_only"]
        self._exact = ("exact",) if self.has_source else ()
        self._similarities = ("hamming", "cosine") if store.settings["field"] == "binary" else ("cosine",)

    @cached_property
    def space(self) -> "Space":
        from vsatool.algebra import make_space

        return make_space(*(self.store.settings[name] for name in ("field", "dim", "seed")))

    @cached_property
    def vectors(self) -> "StoredVectors":
        from vsatool.store.vectors import StoredVectors

        return StoredVectors(self.store)

    def plane(self, hits: Hits) -> Array:
        if not hits.axes:
            raise VsaError(
                "--plot takes proximity, but not of stop words, or a query on one column of numbers or dates"
            )
        keys = np.concatenate([self.space.elemental(role, [name]) for _, role, name in hits.axes])
        return self.space.projections(self.vectors.take([hit.item for hit in hits]), keys)

    def _scan(
        self, score: Callable[[Array], Array], query: Query, stretches: Iterable[Stretch], skip: int | None
    ) -> Ranking:
        """Ranks items by a function of their vectors, leaving out `skip`."""
        best = Best(query.k, query.measure == "ed", query.z_scores)
        for start, stop, eligible in stretches:
            at = start
            for piece in self.vectors.between(start, stop):
                mask = np.ones(len(piece), bool) if eligible is None else eligible[at - start :][: len(piece)].copy()
                if skip is not None and 0 <= skip - at < len(piece):
                    mask[skip - at] = False
                best.add(at, score(piece), mask)
                at += len(piece)
        return best.result()

    def _nearest(self, probe: Array, query: Query, skip: int | None) -> Ranking:
        """Ranks all items by their similarity to one vector."""
        if "hamming" not in self._similarities or query.z_scores:
            return self._scan(
                lambda part: self.space.similarity(part, probe)[:, 0], query, [(0, len(self), None)], skip
            )
        from vsatool.kernels.bits import hamming_nearest

        rows = hamming_nearest(list(self.vectors.parts()), probe, query.k + 1)[0][0].tolist()
        rows = [row for row in rows if row != skip][: query.k]
        return rows, self.space.similarity(self.vectors.take(rows), probe)[:, 0].tolist() if rows else []

    def _need_source(self, what: str) -> None:
        if not self.has_source:
            raise VsaError(f"{self.store.path}: {what} needs the source; build the store without --vectors-only")
