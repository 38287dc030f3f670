"""The stored vectors of passages and cells, and how near each record is to what a query means."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vsatool.columns.field import Field
from vsatool.core.arrays import Floats, Ints, Vectors
from vsatool.core.parallel import spread
from vsatool.kernels.bits import hamming, pack, unpack
from vsatool.records.stored import MEANING, meaning_section
from vsatool.search import scorers
from vsatool.search.scorers import Filter, Scorer, Scores, Segments
from vsatool.store.encoder_model import stored_encoder_model
from vsatool.store.sections import read_narrowed

if TYPE_CHECKING:
    from vsatool.meaning.encoder import Encoder
    from vsatool.records.stored import Records

_PLANES = 4  # bits kept of each of a query's floats
_DEVIATIONS_KEPT = 2.5

_VECTORS_AT_ONCE = 1 << 15
_SHARE_OF_THE_BEST_FIELD = 0.7
_TRUST_IN_A_KIND = {"text": 0.8, "category": 0.65}  # a word or two is near to more things than a sentence is

# Unrelated texts have cosines of about 0 ± 0.07, so the more there are, the nearer the best is by chance.
_LEAST_BEST_COSINE, _MORE_FOR_TEN_TIMES_THE_RECORDS = 0.17, 0.05
_MORE_FOR_CELLS = 0.06  # which are short
_NEAR_IN_ANY_STORE = 0.4
_LEAST_COSINE = 0.15
# For rows, and where something else ranks too and so could lift a weak hit to the top.
_STRICT_LEAST_COSINE, _STRICT_SHARE_OF_THE_BEST = 0.25, 0.7
_IMAGINED_UNRELATED_RECORDS = 20  # since a few records may all be near
FEEDBACK_RECORDS = 5


def signs_of(vectors: Vectors) -> Floats:
    """The vectors with each bit as 1 or −1."""
    return 2 * unpack(vectors).astype(np.float32) - 1


class FloatProbe:
    """A query that is not rounded to signs ranks better. Its bit planes let the Hamming kernel take the products."""

    def __init__(self, vector: Floats) -> None:
        self.vector = vector / np.linalg.norm(vector)
        dim = len(vector)
        level_count = 1 << _PLANES
        step = 2 * _DEVIATIONS_KEPT / np.sqrt(dim) / level_count
        levels = np.floor(self.vector / step + level_count / 2).clip(0, level_count - 1).astype(np.uint8)
        self._planes = pack(np.array([levels >> plane & 1 for plane in range(_PLANES)]))
        product_of_a_vector_with_its_signs = np.sqrt(2 * dim / np.pi)
        plane_weights = step / 2 * 2.0 ** np.arange(_PLANES) / product_of_a_vector_with_its_signs
        self._cosine_at_no_distance = np.float32(dim * plane_weights.sum())
        self._cost_of_a_bit = (2 * plane_weights).astype(np.float32)

    def cosines(self, vectors: Vectors) -> Floats:
        distances = hamming(vectors, self._planes).astype(np.float32)
        return np.minimum(self._cosine_at_no_distance - distances @ self._cost_of_a_bit, 1)


class BitProbe:
    """A stored text, by the majority of its passages. The share of bits that differ is the angle, as a share of π."""

    def __init__(self, passages: Vectors) -> None:
        signs = signs_of(passages)
        votes = signs.sum(axis=0) + signs[0] / 2  # the opening breaks a tie
        self._bits = pack(votes > 0)[None]
        self._angle_of_a_bit = np.float32(np.pi / len(votes))

    def cosines(self, vectors: Vectors) -> Floats:
        return np.cos(hamming(vectors, self._bits)[:, 0].astype(np.float32) * self._angle_of_a_bit)


MeaningProbe = FloatProbe | BitProbe  # either estimates the cosine that the encoder's own floats would give


class MeaningField:
    """A *text* is a document, or one of a column's distinct cells. It has any number of passages."""

    def __init__(self, records: Records, name: str, field: Field | None = None) -> None:
        """Opens the passages of `field`, or of a corpus's own text if there is none."""
        self.name = name
        self.is_body = field is None
        self._records = records
        self._field = field
        self._section = MEANING if field is None else meaning_section(field.cells.number)
        self.weight = 1.0 if field is None else field.column.weight
        self.trust = 1.0 if field is None else _TRUST_IN_A_KIND.get(field.column.kind, 1.0)

    def cosines(self, segment: int, probe: MeaningProbe) -> Floats:
        """For each record, the cosine of its best passage; NaN if it has none."""
        store = self._records.store
        offsets = self._offsets(segment)

        def scan(start: int) -> Floats:
            return probe.cosines(store.checked(self._section, segment, start, start + _VECTORS_AT_ONCE))

        of_passages = np.concatenate(spread(scan, range(0, max(offsets.item(-1), 1), _VECTORS_AT_ONCE)))
        of_texts = _best_of_each(of_passages, offsets)
        return of_texts if self._field is None else of_texts.take(self._codes(segment))

    def passages(self, record: int) -> Vectors:
        segment, start, stop = self._span(record)
        return self._records.store.checked(self._section, segment, start, stop)

    def best_passage(self, record: int, probe: MeaningProbe) -> slice:
        """The bytes of a document's passage that is nearest to the probe."""
        segment, start, stop = self._span(record)
        if stop - start <= 1:
            return slice(0, None)
        best = start + int(probe.cosines(self.passages(record)).argmax())
        starts = self._records.store.array(f"{self._section}.starts", np.uint32, segment)
        is_last = best + 1 == stop
        end = None if is_last else starts.item(best + 1)
        return slice(starts.item(best), end)

    def _span(self, record: int) -> tuple[int, int, int]:
        segment, member = self._records.segments.address(record)
        text = member if self._field is None else self._codes(segment).item(member)
        start, stop = self._offsets(segment)[text : text + 2].tolist()
        return segment, start, stop

    def _offsets(self, segment: int) -> Ints:
        return self._records.store.array(f"{self._section}.bounds", np.uint32, segment)

    def _codes(self, segment: int) -> Ints:
        records = self._records
        if self._field is not None and self._field.cells.is_kept:
            return self._field.cells.codes(segment)
        return read_narrowed(records.store, f"{self._section}.codes", segment, records.segments.size(segment))


def _best_of_each(values: Floats, offsets: Ints) -> Floats:
    sizes = np.diff(offsets)
    if np.all(sizes == 1):
        return values
    best = np.full(len(sizes), np.nan, np.float32)
    filled = np.flatnonzero(sizes)
    best[filled] = np.maximum.reduceat(values, offsets[filled])
    return best


class Meanings:
    """A store's encoder, and the fields that it has encoded."""

    def __init__(self, records: Records) -> None:
        self._records = records
        store = records.store
        encoded = [field for field in records.fields.values() if store.count(meaning_section(field.cells.number))]
        self.columns = {field.name: MeaningField(records, field.name, field) for field in encoded}
        self.body = MeaningField(records, records.body.text.name) if records.body else None
        self.fields = [*filter(None, [self.body]), *self.columns.values()]

    @cached_property
    def encoder(self) -> Encoder:
        from vsatool.meaning.encoder import open_encoder  # which a query by `like` need not wait for

        return open_encoder(stored_encoder_model(self._records.store), self._records.store.path)

    def searched(self, weights: Mapping[str, float]) -> list[tuple[MeaningField, float]]:
        """Each field that counts, with its weight as a share of the greatest."""
        weighted = [(field, weights.get(field.name, field.weight) * field.trust) for field in self.fields]
        greatest = max((weight for _, weight in weighted), default=0)
        return [(field, weight / greatest) for field, weight in weighted if weight > 0]


def across_fields(cosines: list[Floats]) -> Floats:
    """The field that fits best counts most. The others part the many rows that share a category."""
    if len(cosines) == 1:
        return np.nan_to_num(cosines[0])
    best = np.nan_to_num(np.fmax.reduce(cosines))
    mean = np.nansum(cosines, axis=0) / np.maximum(np.sum(~np.isnan(cosines), axis=0), 1)
    return _SHARE_OF_THE_BEST_FIELD * best + (1 - _SHARE_OF_THE_BEST_FIELD) * mean


class MeaningNearness:
    """How near each record is to a probe, and which are near enough to be hits."""

    def __init__(
        self,
        fields: Sequence[tuple[MeaningField, float]],
        probe: MeaningProbe,
        segments: Segments,
        filters: Sequence[Filter],
    ) -> None:
        """Only records that pass the filters can be the best."""
        self.probe = probe
        self._fields = fields
        self._segments = segments
        self._filters = filters
        self._cosines = []
        for segment in segments:
            self._cosines.append(across_fields([weight * field.cosines(segment, probe) for field, weight in fields]))
        self._best = scorers.best_score(self.cosines, filters, segments)
        by_chance = _LEAST_BEST_COSINE + _MORE_FOR_TEN_TIMES_THE_RECORDS * math.log10(segments.offsets[-1])
        if not any(field.is_body for field, _ in fields):
            by_chance += _MORE_FOR_CELLS
        self._least_best = min(by_chance, _NEAR_IN_ANY_STORE)
        self.finds_anything = self._best >= self._least_best

    def cosines(self, segment: int) -> Scores:
        return Scores(self._cosines[segment])

    def likeness(self, segment: int) -> Scores:
        """Each record's cosine, kept from 0 to 1, whatever the other records are."""
        return Scores(self._cosines[segment].clip(0, 1).astype(float))

    def scorer(self) -> Scorer:
        """Scores the best record 1 and the mean 0. If nothing is near, even the best gets less."""
        total = sum(float(cosines.sum(dtype=float)) for cosines in self._cosines)
        mean = total / (self._segments.offsets[-1] + _IMAGINED_UNRELATED_RECORDS)
        span = max(self._best - mean, self._least_best)
        return lambda segment: Scores((self._cosines[segment].astype(float) - mean) / span)

    def filter(self, is_strict: bool) -> Filter:
        least = max(_STRICT_SHARE_OF_THE_BEST * self._best, _STRICT_LEAST_COSINE) if is_strict else _LEAST_COSINE
        least = min(least, self._best)
        return lambda segment: (self._cosines[segment] >= least) & self.finds_anything

    def with_feedback(self, best_records: Sequence[int]) -> MeaningNearness:
        """Adds to the query the mean of what the best hits say."""
        assert isinstance(self.probe, FloatProbe)
        field, _ = self._fields[0]  # a corpus's own text
        passages = [field.passages(record) for record in best_records[:FEEDBACK_RECORDS]]
        best_passages = [vectors[self.probe.cosines(vectors).argmax()] for vectors in passages if len(vectors)]
        if not best_passages or not self.finds_anything:
            return self
        mean = signs_of(np.array(best_passages)).mean(axis=0) / np.sqrt(len(self.probe.vector))
        return MeaningNearness(self._fields, FloatProbe(self.probe.vector + mean), self._segments, self._filters)
