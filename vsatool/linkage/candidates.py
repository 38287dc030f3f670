"""Finding the few rows that could be the same as a given one, without looking at all the others."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

from vsatool.build.options import Progress
from vsatool.core.arrays import Bools, Floats, Ints, group_sums, offsets_of
from vsatool.core.threads import spread
from vsatool.kernels.sparse import ENTRY, SparseRows, nearest_rows
from vsatool.linkage import grams
from vsatool.linkage.attributes import BLANK, Attribute
from vsatool.linkage.comparisons import smooth_ranks
from vsatool.linkage.progress import spread_with_progress

POSTINGS = 4000  # that are read for each row
_USUAL_GRAMS = 60  # a cell with more has its weights lowered, or a description would drown a title
_RANK_BUCKETS = (16, 128)
_ROWS_AT_ONCE = 1 << 14
_QUERIES_IN_A_TASK = 2048


class Neighbours(NamedTuple):
    """For each of some rows, the nearest first. Where there are too few, the row is -1 and its cosine 0."""

    rows: Ints
    cosines: Floats


class RowVectors:
    """Each row as a unit vector of its cells' grams, in which the rarest come first."""

    def __init__(self, attributes: Sequence[Attribute]) -> None:
        self._attributes = attributes
        self._size = len(attributes[0].codes)
        features = [_cell_features(attribute, is_alone=len(attributes) == 1) for attribute in attributes]
        frequencies = np.zeros(1 << grams.BITS, np.int64)
        for attribute, of_cells in zip(attributes, features, strict=True):
            frequencies += of_cells.astype(bool).T @ attribute.counts
        used = np.flatnonzero(frequencies)
        used = used[np.argsort(frequencies[used], kind="stable")]
        self._frequencies = frequencies[used]
        self._weights = grams.gram_weights(self._frequencies, self._size).astype(np.float32)
        renumbered = np.zeros(len(frequencies), np.int32)
        renumbered[used] = np.arange(len(used))
        self._features = [_renumbered(of_cells, renumbered, len(used)) for of_cells in features]
        pieces = spread(self._some_rows, range(0, self._size, _ROWS_AT_ONCE))
        del self._features
        sizes = np.concatenate([np.diff(piece.offsets) for piece in pieces])
        self._rows = SparseRows(offsets_of(sizes), np.concatenate([piece.entries for piece in pieces]))

    def _some_rows(self, start: int) -> SparseRows:
        pairs = zip(self._attributes, self._features, strict=True)
        cells = (of_cells[attribute.codes[start : start + _ROWS_AT_ONCE]] for attribute, of_cells in pairs)
        matrix = reduce(operator.add, cells)
        weights = matrix.data * self._weights.take(matrix.indices)
        lengths = np.sqrt(group_sums(np.square(weights), matrix.indptr, float))
        weights /= np.repeat(lengths, np.diff(matrix.indptr))
        is_shared: Bools = self._frequencies.take(matrix.indices) > 1
        entries = np.empty(np.count_nonzero(is_shared), ENTRY)
        entries["id"] = matrix.indices[is_shared]
        entries["weight"] = weights[is_shared]
        return SparseRows(offsets_of(is_shared)[matrix.indptr], entries)

    def nearest(self, queries: Ints, among: range, k: int, progress: Progress | None = None) -> Neighbours:
        index = self._index(among)

        def search(start: int) -> Neighbours:
            shortlists = nearest_rows(self._rows, index, queries[start : start + _QUERIES_IN_A_TASK], 2 * k, POSTINGS)
            order = np.lexsort((shortlists["id"], -shortlists["weight"]))[:, :k]
            best = np.take_along_axis(shortlists, order, axis=1)
            return Neighbours(best["id"], best["weight"])

        pieces = spread_with_progress("searching", search, range(0, len(queries), _QUERIES_IN_A_TASK), progress)
        return Neighbours(*map(np.concatenate, zip(*pieces, strict=True)))

    def _index(self, among: range) -> SparseRows:
        """For each feature, the rows that have it."""
        offsets = self._rows.offsets.clip(self._rows.offsets[among.start], self._rows.offsets[among.stop])
        entries = self._rows.entries[offsets[0] : offsets[-1]]
        shape = self._size, len(self._weights)
        by_feature = sparse.csr_array((entries["weight"], entries["id"], offsets - offsets[0]), shape).tocsc()
        postings = np.empty(by_feature.nnz, ENTRY)
        postings["id"] = by_feature.indices
        postings["weight"] = by_feature.data
        return SparseRows(by_feature.indptr.astype(np.int64), postings)


def _renumbered(features: sparse.csr_array, numbers: Ints, count: int) -> sparse.csr_array:
    renumbered = sparse.csr_array(
        (features.data, numbers.take(features.indices), features.indptr), (features.shape[0], count)
    )
    renumbered.sort_indices()
    return renumbered


def _cell_features(attribute: Attribute, is_alone: bool) -> sparse.csr_array:
    """For each distinct cell, its grams, itself, and its pairs of words or its neighbourhoods along the scale."""
    filled = np.arange(BLANK + 1, len(attribute.texts))
    if attribute.values is not None:
        return (attribute.grams + _neighbourhoods(attribute, attribute.values)).astype(np.float32)
    whole = grams.incidence(filled, attribute.hashes[filled], len(attribute.texts))
    features = attribute.grams + whole + grams.word_pair_grams(attribute.texts)
    if is_alone:
        features = features + grams.short_text_grams(attribute.texts)
    scales = np.maximum(1, np.diff(attribute.grams.indptr) / _USUAL_GRAMS) ** -0.75
    features.data = np.repeat(scales, np.diff(features.indptr)).astype(np.float32)
    return features


def _neighbourhoods(attribute: Attribute, values: Floats) -> grams.Incidence:
    """Buckets of ranks, on two grids that overlap by half, so that near values share one."""
    ranks = smooth_ranks(values, attribute.codes)
    known = np.flatnonzero(~np.isnan(ranks))
    hashes = []
    for count in _RANK_BUCKETS:
        for shift in (0, 0.5):
            grid = grams.hashes_of([f"{attribute.label} {count} {shift}"])
            hashes.append(grams.combined(grid, (ranks[known] * count + shift).astype(np.uint64)))
    return grams.incidence(np.tile(known, len(hashes)), np.concatenate(hashes), len(values))
