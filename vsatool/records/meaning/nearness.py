"""How near each record is to what a query means, and which are near enough to be hits."""

import math
from collections.abc import Sequence

import numpy as np

from vsatool.core.arrays import Bools, Floats
from vsatool.query.tree import Options
from vsatool.records.meaning.probes import FloatProbe, MeaningProbe, signs_of
from vsatool.records.meaning.stored import MeaningField, across_fields
from vsatool.search import scorers
from vsatool.search.scorers import Filter, Scorer, Scores
from vsatool.search.segments import Segments

# Unrelated texts have cosines of about 0 ± 0.07, so the more there are, the nearer the best is by chance.
_LEAST_BEST_COSINE, _MORE_FOR_TEN_TIMES_THE_RECORDS = 0.17, 0.05
_MORE_FOR_CELLS = 0.06  # which are short
_NEAR_IN_ANY_STORE = 0.4
_LEAST_COSINE = 0.15
# For rows, and where something else ranks too and so could lift a weak hit to the top.
_STRICT_LEAST_COSINE, _STRICT_SHARE_OF_THE_BEST = 0.25, 0.7
_IMAGINED_UNRELATED_RECORDS = 20  # since a few records may all be near
_FEEDBACK_RECORDS = 5

WeightedFields = Sequence[tuple[MeaningField, float]]


class MeaningNearness:
    def __init__(
        self, fields: WeightedFields, probe: MeaningProbe, segments: Segments, filters: Sequence[Filter]
    ) -> None:
        """Only records that pass the filters can be the best."""
        self.probe = probe
        self._fields = fields
        self._segments = segments
        self._filters = filters
        self._cosines = [self._of_segment(segment) for segment in segments]
        self._best = scorers.best_score(self.cosines, filters, segments)
        by_chance = _LEAST_BEST_COSINE + _MORE_FOR_TEN_TIMES_THE_RECORDS * math.log10(segments.offsets[-1])
        if not any(field.is_body for field, _ in fields):
            by_chance += _MORE_FOR_CELLS
        self._least_best = min(by_chance, _NEAR_IN_ANY_STORE)
        self.finds_anything = self._best >= self._least_best

    def _of_segment(self, segment: int) -> Floats:
        return across_fields([weight * field.cosines(segment, self.probe) for field, weight in self._fields])

    def cosines(self, segment: int) -> Scores:
        return Scores(self._cosines[segment])

    def likeness(self, segment: int) -> Scores:
        """From 0 to 1, whatever the other records are."""
        return Scores(self._cosines[segment].clip(0, 1).astype(float))

    def scorer(self) -> Scorer:
        """1 for the best and 0 for the mean. If nothing is near, even the best gets less."""
        total = sum(float(cosines.sum(dtype=float)) for cosines in self._cosines)
        mean = total / (self._segments.offsets[-1] + _IMAGINED_UNRELATED_RECORDS)
        span = max(self._best - mean, self._least_best)
        return lambda segment: Scores((self._cosines[segment].astype(float) - mean) / span)

    def filter(self, is_strict: bool) -> Filter:
        least = max(_STRICT_SHARE_OF_THE_BEST * self._best, _STRICT_LEAST_COSINE) if is_strict else _LEAST_COSINE

        least = min(least, self._best)

        def passes(segment: int) -> Bools:
            return (self._cosines[segment] >= least) & self.finds_anything

        return passes

    def with_feedback(self, best_records: Sequence[int]) -> "MeaningNearness":
        """Adds to the query the mean of what the best hits say."""
        assert isinstance(self.probe, FloatProbe)
        field, _ = self._fields[0]  # a corpus's own text
        passages = [field.passages(record) for record in best_records[:_FEEDBACK_RECORDS]]
        best_passages = [vectors[self.probe.cosines(vectors).argmax()] for vectors in passages if len(vectors)]
        if not best_passages or not self.finds_anything:
            return self
        mean = signs_of(np.array(best_passages)).mean(axis=0) / np.sqrt(len(self.probe.vector))
        return MeaningNearness(self._fields, FloatProbe(self.probe.vector + mean), self._segments, self._filters)

    def best_records(self) -> list[int]:
        options = Options(measure="meaning", k=_FEEDBACK_RECORDS)
        return scorers.rank(self.cosines, self._filters, self._segments, options).items
